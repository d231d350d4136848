//! Runs a block one instruction at a time, for a debugger. The block is timed as a whole all the same.

use super::block::BlockId;
use super::{Core, Exit};

/// How far a block has run.
#[derive(Clone, Copy)]
pub(crate) struct Progress {
    block: BlockId,
    instructions: usize,
    ops: usize,
}

impl Core {
    /// Executes the instruction at the pc. Called until it gives an exit, it does just what
    /// [`Core::run`] does. `progress` is `None` between blocks.
    pub fn step(&mut self, progress: &mut Option<Progress>, budget: u32) -> Option<Exit> {
        let at = progress.get_or_insert_with(|| {
            self.make_room();
            let block = self.blocks.at(self.pc, &mut self.state);
            Progress { block, instructions: 0, ops: 0 }
        });
        let id = at.block;
        let block = &self.blocks[at.block];
        let mut stopped = None;
        while stopped.is_none() && block.origins.get(at.ops) == Some(&(at.instructions as u8)) {
            stopped = block.stops_at(at.ops, &mut self.state).then_some(at.ops);
            at.ops += 1;
        }
        at.instructions += 1;
        if stopped.is_none() && self.pc + 4 < block.end {
            self.pc += 4;
            return None;
        }
        *progress = None;
        let exit = self.end_block(id, stopped).break_value();
        exit.or_else(|| (self.cost.cycles() >= budget).then_some(Exit::Paused))
    }

    /// The cycles of what has run since the owner last took the cost.
    pub fn pending_cycles(&mut self, progress: Option<Progress>) -> u32 {
        let begun = progress.map(|at| self.timer.peek(&self.blocks[at.block], at.instructions));
        self.cost.cycles() + begun.map_or(0, |cost| cost.cycles())
    }
}
