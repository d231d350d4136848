//! The memory checker: `bad-pointer`, `uninitialised`, and stores to read-only streams.
//!
//! The compiler's [side table](spu_isa::checks) drives it. Beside each register is the [tag](spu_isa::Tag) of the
//! object that its pointer came from. Beside each quadword is the tag of its owner, and which of its
//! bytes are unwritten. A load or store whose tag covers its bytes, and that reads nothing unwritten,
//! passes on a short test that compiled code makes too. Any other is [examined](access).
//!
//! To read an unwritten byte is no mistake yet: it may be padding, or a lane that is thrown away. So
//! the register gets [poison](poison), which the interpreter follows until it is used or overwritten.
//! Code that touches no poisoned register runs at full speed meanwhile.

mod access;
mod effects;
mod objects;
mod poison;
mod reach;
mod steps;
mod unwritten;
mod wording;
mod work_buffer;

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use spu_isa::checks::SideTable;
use spu_isa::image::Image;

use poison::Poison;
pub(super) use poison::{Poisons, follow, follow_ending};
pub(super) use steps::{Step, can_have_after, run_step};
pub use work_buffer::{Arranged, Batch, WorkBuffer};

use crate::services::Services;

#[derive(Default)]
pub(crate) struct Shadow {
    /// The work's image, and the resident one. There are none while the checker is off.
    images: Vec<Arc<Image>>,
    /// Equal for images whose tables are.
    pub(super) tables: u64,
    services: Option<Arc<dyn Services>>,
    /// What blocks' ops run, by number.
    pub(super) steps: Vec<Step>,
    pub(super) poisons: Poisons,
    /// The poison of the load that is about to run.
    incoming: Option<Poison>,
    layout: objects::Layout,
    /// The elements of each stream's present batch, of which any may be null.
    batches: FxHashMap<u32, Vec<u32>>,
    detours: reach::Detours,
    /// Numbers the heap's blocks.
    allocations: u32,
}

impl Shadow {
    /// Prepares for other images. It says whether their code may have other checks.
    pub fn change_images(&mut self, image: &Arc<Image>, resident: Option<&Arc<Image>>) -> bool {
        self.images = [image].into_iter().chain(resident).cloned().collect();
        let tables: Vec<u64> =
            self.images.iter().map(|image| image.debug.checks.fingerprint).collect();
        let tables = FxBuildHasher.hash_one(tables);
        std::mem::replace(&mut self.tables, tables) != tables
    }

    pub fn is_on(&self) -> bool {
        !self.images.is_empty()
    }

    /// Whether instructions must be followed one by one.
    #[inline(always)]
    pub(super) fn is_following(&self) -> bool {
        self.poisons.registers != 0 || self.incoming.is_some()
    }

    /// The work's own table.
    fn table(&self) -> &SideTable {
        &self.images[0].debug.checks
    }

    /// The table that describes the instruction at `pc`, unless that is foreign.
    fn table_at(&self, pc: u32) -> Option<&SideTable> {
        self.images.iter().map(|image| &image.debug.checks).find(|table| table.describes(pc))
    }
}
