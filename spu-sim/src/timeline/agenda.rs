//! When something is next due on each SPU.

use super::NEVER;
use crate::config::MAX_SPUS;

const SPU_BITS: u32 = MAX_SPUS.next_power_of_two().ilog2();
/// A later time than this is as good as never.
const LATEST: u64 = NEVER >> SPU_BITS;

/// Each time is kept above its SPU's number, so that the least entry is the earliest, and among equal times
/// that of the first SPU. They lie in eights, which the host compares without a loop.
pub(super) struct Agenda(Box<[[u64; 8]]>);

impl Agenda {
    pub fn new(spus: usize) -> Agenda {
        Agenda(vec![[NEVER; 8]; spus.div_ceil(8)].into())
    }

    #[inline(always)]
    pub fn of(&self, spu: usize) -> u64 {
        time_in(self.0.as_flattened()[spu])
    }

    #[inline(always)]
    pub fn set(&mut self, spu: usize, time: u64) {
        self.0.as_flattened_mut()[spu] = time.min(LATEST) << SPU_BITS | spu as u64;
    }

    /// The earliest time, and the first SPU that has it.
    #[inline(always)]
    pub fn earliest(&self) -> (u64, usize) {
        let least_of = |&[a, b, c, d, e, f, g, h]: &[u64; 8]| {
            a.min(b).min(c.min(d)).min(e.min(f).min(g.min(h)))
        };
        let least = match &*self.0 {
            [only] => least_of(only),
            several => several.iter().map(least_of).fold(NEVER, u64::min),
        };
        (time_in(least), least as usize % (1 << SPU_BITS))
    }
}

#[inline(always)]
fn time_in(entry: u64) -> u64 {
    let time = entry >> SPU_BITS;
    if time == LATEST { NEVER } else { time }
}
