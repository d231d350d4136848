//! The numbers that tell a slot's members apart, and one pool's members from another's.

use std::ops::Range;

use spu_sim::{MainMemory, identity};

/// A pool takes twice as many numbers each time that it runs out, up to this power of two.
const LARGEST_BLOCK: usize = 16;

/// One pool's generations, which each of its slots goes through in order. They come from main memory,
/// so no other pool there has any of them, not even one that has been dropped, and they are the same on
/// every run.
pub(super) struct Generations {
    memory: MainMemory,
    /// In rising order.
    blocks: Vec<Range<u32>>,
}

impl Generations {
    pub fn new(memory: &MainMemory) -> Generations {
        Generations { memory: memory.clone(), blocks: Vec::new() }
    }

    /// The one that follows `last`, which is 0 for a new slot, unless main memory has run out of them.
    pub fn after(&mut self, last: u32) -> Option<u32> {
        let place = self.blocks.partition_point(|block| block.end <= last + 1);
        if place == self.blocks.len() {
            self.blocks
                .push(identity::unique_numbers(&self.memory, 1 << place.min(LARGEST_BLOCK))?);
        }
        Some(self.blocks[place].start.max(last + 1))
    }
}
