//! What lies where among effective addresses.

use std::ops::Range;

use crate::memory::HEAP_END;

/// Where the uploads of isolated work come from. Nothing else can read here.
pub(crate) const UPLOADS: u32 = HEAP_END;
/// The puts of isolated work to these addresses go to its [`Services`](crate::Services), and not to
/// main memory.
pub const SERVICE_WINDOW: Range<u32> = 0xE800_0000..SPUS;

/// As on a PS3, SPU n's local store is at this address plus n times [`SPU_STRIDE`].
const SPUS: u32 = 0xF000_0000;
const SPU_STRIDE: u32 = 0x10_0000;
/// The offsets of an SPU's two signal registers.
pub(crate) const SIGNALS: [u32; 2] = [0x5_400C, 0x5_C00C];

/// The effective addresses of an SPU's local store.
pub(crate) fn local_store(spu: usize) -> Range<u32> {
    let start = SPUS + spu as u32 * SPU_STRIDE;
    start..start + spu_isa::LOCAL_STORE_SIZE
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Target {
    Heap,
    /// Addresses that belong to one piece of work.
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
