//! What lies where among effective addresses.

use crate::memory::HEAP_END;

/// Where a job's code and data come from. Nothing else can read here.
pub(crate) const TASK_INPUT: u32 = HEAP_END;
/// Puts to this address and above it, up to [`OUTBOX_SIZE`] bytes, go to the job's own outbox. Each
/// job has its own, so jobs never meet there.
pub const OUTBOX: u32 = 0xE800_0000;
/// The most that one job can send through its [`OUTBOX`].
pub const OUTBOX_SIZE: u32 = 16 << 20;

/// As on a PS3, SPU n's local store is at this address plus n times [`SPU_STRIDE`].
const SPUS: u32 = 0xF000_0000;
const SPU_STRIDE: u32 = 0x10_0000;
/// The offsets of an SPU's two signal registers.
pub(crate) const SIGNALS: [u32; 2] = [0x5_400C, 0x5_C00C];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Target {
    Heap,
    /// Main memory that belongs to one job.
    Private,
    Spu {
        spu: usize,
        offset: u32,
    },
}

#[inline]
pub(crate) fn target(ea: u32) -> Target {
    match ea {
        ..HEAP_END => Target::Heap,
        HEAP_END..SPUS => Target::Private,
        SPUS.. => Target::Spu { spu: ((ea - SPUS) / SPU_STRIDE) as usize, offset: ea % SPU_STRIDE },
    }
}
