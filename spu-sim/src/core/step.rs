//! Runs a block one instruction at a time, for a debugger. The block is timed as a whole all the same.

use super::{Core, Exit};

/// How far a block has run.
#[derive(Clone, Copy)]
pub(crate) struct Progress {
    start: u32,
    instructions: usize,
    ops: usize,
}

impl Core {
    /// Executes the instruction at the pc. Called until it gives an exit, it does just what
    /// [`Core::run`] does. `progress` is `None` between blocks.
    pub fn step(&mut self, progress: &mut Option<Progress>, budget: u32) -> Option<Exit> {
        let at = progress.get_or_insert_with(|| {
            if self.timer.shrink() {
                self.blocks.clear(&mut self.state.store);
            }
            self.blocks.at(self.pc, &mut self.state.store);
            Progress { start: self.pc, instructions: 0, ops: 0 }
        });
        let (start, block) = (at.start, self.blocks.decoded(at.start));
        let mut stopped = None;
        while stopped.is_none() && block.origins.get(at.ops) == Some(&(at.instructions as u8)) {
            stopped = (!block.ops[at.ops].run(&mut self.state)).then_some(at.ops);
            at.ops += 1;
        }
        at.instructions += 1;
        if stopped.is_none() && self.pc + 4 < block.end {
            self.pc += 4;
            return None;
        }
        *progress = None;
        let exit = self.end_block(|blocks, _| (blocks.decoded(start), stopped));
        exit.or_else(|| (self.cost.cycles() >= budget).then_some(Exit::Paused))
    }

    /// The cycles of what has run since the owner last took the cost.
    pub fn pending_cycles(&mut self, progress: Option<Progress>) -> u32 {
        let begun =
            progress.map(|at| self.timer.peek(self.blocks.decoded(at.start), at.instructions));
        self.cost.cycles() + begun.map_or(0, |cost| cost.cycles())
    }
}
