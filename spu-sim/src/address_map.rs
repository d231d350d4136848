//! What lies where among effective addresses.

use std::ops::Range;

use crate::config::MAX_SPUS;
use crate::memory::HEAP_END;

/// Where the uploads of isolated work come from. Nothing else can read here.
pub(crate) const UPLOADS: u32 = HEAP_END;
/// The puts of isolated work to these addresses go to its [`Services`](crate::Services), and not to
/// main memory.
pub const SERVICE_WINDOW: Range<u32> = 0xE800_0000..SPUS;

/// SPU n's local store is at this address plus n times [`SPU_STRIDE`], once it is [resolved](resolve).
const SPUS: u32 = 0xF000_0000;
/// Where a PS3 maps raw SPUs. Shared work of any group finds SPU n there.
const RAW_SPUS: Range<u32> = 0xE000_0000..0xE000_0000 + MAX_SPUS as u32 * SPU_STRIDE;
const SPU_STRIDE: u32 = 0x10_0000;
/// The offsets of an SPU's two signal registers.
pub(crate) const SIGNALS: [u32; 2] = [0x5_400C, 0x5_C00C];

/// The effective addresses of an SPU's local store.
pub(crate) fn local_store(spu: usize) -> Range<u32> {
    let start = SPUS + spu as u32 * SPU_STRIDE;
    start..start + spu_isa::LOCAL_STORE_SIZE
}

/// The address by which the PPU and any shared work can name an SPU's local store.
pub(crate) fn raw_spu(spu: usize) -> u32 {
    RAW_SPUS.start + spu as u32 * SPU_STRIDE
}

/// What an address means to shared work whose lv2 `group` has these SPUs, or none. A group's threads
/// count one another from its first. The error is the number of a thread that it lacks.
#[inline]
pub(crate) fn resolve(ea: u32, group: &[usize]) -> Result<u32, usize> {
    match target(ea) {
        Target::Private if RAW_SPUS.contains(&ea) => Ok(ea - RAW_SPUS.start + SPUS),
        Target::Spu { spu: thread, offset } if !group.is_empty() => {
            group.get(thread).map(|&spu| local_store(spu).start + offset).ok_or(thread)
        }
        _ => Ok(ea),
    }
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
