//! Where fragments lie in the local store. They are side by side as far as they fit, so that an SPU can keep
//! the code of a whole frame.

use std::ops::Range;

use spu_fragments::Fragment;
use spu_isa::image::Image;

use crate::abi::{ANNEX, FRAGMENTS, OWN_STREAMS_BEGIN};
use crate::job;
use crate::update_type::UpdateType;

/// The free parts of the two areas.
#[derive(Debug)]
pub(crate) struct Vacancies {
    main: Range<u32>,
    annex: Range<u32>,
}

impl Vacancies {
    pub fn new() -> Vacancies {
        Vacancies { main: FRAGMENTS, annex: ANNEX }
    }

    /// Gives a fragment its address. When there is no room left, it shares that with earlier ones.
    pub fn take(&mut self, update: &UpdateType, fragment: &Fragment) -> u32 {
        let size = fragment.size().next_multiple_of(Fragment::ALIGNMENT);
        let has_room = |free: &Range<u32>| size as usize <= free.len();
        let free = if has_room(&self.main) {
            &mut self.main
        } else if has_room(&self.annex) && may_lie_in_annex(update, fragment) {
            &mut self.annex
        } else {
            self.main = FRAGMENTS;
            &mut self.main
        };
        free.start += size;
        free.start - size
    }
}

/// Where a fragment goes that is meant for `address`. One that has been reloaded may have outgrown that.
pub(crate) fn settle(update: &UpdateType, fragment: &Fragment, address: u32) -> u32 {
    let area = if ANNEX.contains(&address) && may_lie_in_annex(update, fragment) {
        ANNEX
    } else {
        FRAGMENTS
    };
    if address + fragment.size() <= area.end { address } else { FRAGMENTS.start }
}

/// Whether a fragment's jobs keep out of the annex when they can. One with an entry of its own is taken to want
/// all the work buffer that there is.
pub(crate) fn spares_annex(image: &Image) -> bool {
    image.debug.symbol(OWN_STREAMS_BEGIN).is_some()
}

fn may_lie_in_annex(update: &UpdateType, fragment: &Fragment) -> bool {
    job::fits_below_annex(update) && fragment.load(ANNEX.start).is_ok_and(|it| spares_annex(&it))
}
