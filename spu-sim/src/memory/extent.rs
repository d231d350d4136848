//! What is known of some addresses as a whole.

use crate::processor::accelerated;

/// A summary of the addresses that are not null.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// With none, this is above `highest`.
    pub lowest: u32,
    /// With none, this is 0.
    pub highest: u32,
    /// Every bit that is set in any.
    pub bits: u32,
}

impl Extent {
    /// That of these, in one pass.
    pub fn of(addresses: &[u32]) -> Extent {
        // Taking 1 off makes null the highest, so that it is never the least.
        let with = |(below, highest, bits): (u32, u32, u32), &it: &u32| {
            (below.min(it.wrapping_sub(1)), highest.max(it), bits | it)
        };
        let (below, highest, bits) = accelerated(
            #[inline(always)]
            || addresses.iter().fold((u32::MAX, 0, 0), with),
        );
        Extent { lowest: below.saturating_add(1), highest, bits }
    }
}
