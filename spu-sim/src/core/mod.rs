//! The SPU's core: registers, local store and pipeline. It runs until it needs a channel.

mod block;
mod handlers;
mod local_store;
mod pipeline;
pub mod schedule;
mod state;
mod step;
mod tally;

use std::sync::Arc;

use spu_isa::image::{DebugInfo, Image};
use spu_isa::{Instruction, Opcode, Quad};

use block::{Block, Blocks, Ending, Timer};
pub(crate) use local_store::{ADDRESS_MASK, LocalStore, Span};
use pipeline::Outcome;
use state::{Hint, State};
pub(crate) use state::{Stack, Trap};
pub(crate) use step::Progress;
pub(crate) use tally::Count;
use tally::Tally;

use crate::fault::Site;
use crate::machine::PipelineTiming;
use crate::stats::Cost;

/// Why the core stopped running.
pub(crate) enum Exit {
    /// Its cycles are used up, or it has just enabled interrupts.
    Paused,
    /// This instruction has issued and needs the world outside: a channel, a stop or `bisled`.
    /// The pc is already past it.
    External(Instruction),
    /// The instruction at the pc failed.
    Trap(Trap),
}

pub(crate) struct Core {
    pub state: State,
    pub pc: u32,
    pub srr0: u32,
    pub interrupts_enabled: bool,
    /// What has run since the owner last took it.
    pub cost: Cost,
    blocks: Blocks,
    timer: Timer,
}

impl Core {
    pub fn new(timing: PipelineTiming) -> Core {
        let (state, blocks, timer) = (State::new(), Blocks::new(), Timer::new(timing));
        Core {
            state,
            pc: 0,
            srr0: 0,
            interrupts_enabled: false,
            cost: Cost::default(),
            blocks,
            timer,
        }
    }

    /// Starts afresh at `entry`, with the local store as it is.
    pub fn reset(&mut self, entry: u32, stack: Stack) {
        self.state.reset(stack);
        self.timer.reset();
        (self.pc, self.srr0, self.interrupts_enabled) = (instruction_address(entry), 0, false);
        self.cost = Cost::default();
    }

    /// Counts the code that runs from now on, which is that of `image`.
    pub fn profile(&mut self, image: &Arc<Image>) {
        if !self.timer.tally.as_ref().is_some_and(|tally| Arc::ptr_eq(&tally.image, image)) {
            self.blocks.clear(&mut self.state.store);
            self.timer.tally = Some(Tally::new(image));
        }
    }

    /// What has run since the last call, if it is counted.
    pub fn take_counts(&mut self) -> Vec<Count> {
        self.timer.tally.as_mut().map(|tally| tally.take_counts()).unwrap_or_default()
    }

    /// Runs at least one block, and stops after the one that brings `cost` to `budget` cycles.
    pub fn run(&mut self, budget: u32) -> Exit {
        if self.timer.shrink() {
            self.blocks.clear(&mut self.state.store);
        }
        loop {
            if let Some(exit) = self.run_block() {
                return exit;
            }
            if self.cost.cycles() >= budget {
                return Exit::Paused;
            }
        }
    }

    #[inline(always)]
    fn run_block(&mut self) -> Option<Exit> {
        let pc = self.pc;
        self.end_block(|blocks, state| {
            let block = blocks.at(pc, &mut state.store);
            let stopped = block.ops.iter().position(|op| !op.run(state));
            (block, stopped)
        })
    }

    /// Branches and charges the cycles, once `run` has given a block and the op that stopped it, if any.
    #[inline(always)]
    fn end_block(
        &mut self,
        run: impl for<'b> FnOnce(&'b mut Blocks, &mut State) -> (&'b mut Block, Option<usize>),
    ) -> Option<Exit> {
        let state = &mut self.state;
        let (block, stopped) = run(&mut self.blocks, state);
        if let Some(stopped) = stopped {
            let trap = state.trap.take();
            let completed = usize::from(block.origins[stopped]) + usize::from(trap.is_none());
            self.cost.add(&self.timer.partial(block, completed));
            self.pc = instruction_address(block.start + 4 * completed as u32);
            return trap.map(Exit::Trap);
        }

        self.pc = instruction_address(block.end);
        let (mut outcome, mut exit) = (Outcome::default(), None);
        match block.ending {
            Ending::FallThrough => {}
            Ending::Trap(trap) => exit = Some(Exit::Trap(trap)),
            Ending::Control(instruction) => {
                match branch_target(state, &instruction, block.end - 4, self.srr0) {
                    Some(target) => {
                        let hint = state.hint.addresses.filter(|hint| hint.0 == block.end - 4);
                        outcome =
                            Outcome::new(target, hint.map(|hint| hint.1), state.hint.repeated);
                        if let Some(target) = target {
                            self.pc = target;
                            if switch_interrupts(&mut self.interrupts_enabled, &instruction) {
                                exit = Some(Exit::Paused);
                            }
                        }
                    }
                    None if instruction.opcode == Opcode::Sync => state.hint = Hint::default(),
                    None => exit = Some(Exit::External(instruction)),
                }
            }
        }
        self.timer.charge(block, outcome, &mut self.cost);
        exit
    }

    /// Completes a `bisled`, now that it is known whether an event is pending.
    pub fn finish_bisled(&mut self, instruction: &Instruction, taken: bool) {
        let target = self.state.preferred(instruction.ra);
        self.state.set(instruction.rt, Quad::from_preferred(self.pc));
        if taken {
            self.jump(target);
            switch_interrupts(&mut self.interrupts_enabled, instruction);
        }
    }

    /// Enters the interrupt handler, which will return to the pc.
    pub fn interrupt(&mut self) {
        (self.srr0, self.interrupts_enabled) = (self.pc, false);
        self.jump(0);
    }

    fn jump(&mut self, target: u32) {
        self.pc = instruction_address(target);
        self.cost.add(&self.timer.interrupt(self.pc));
    }

    /// The address of the instruction that has just issued.
    pub fn previous_pc(&self) -> u32 {
        instruction_address(self.pc.wrapping_sub(4))
    }

    /// Finds the user's code behind the instruction at `pc`. Library code has no source lines, so
    /// from there this follows the link register, and then the stack's back chain.
    pub fn site(&self, pc: u32, debug: &DebugInfo) -> Site {
        const DEEPEST: usize = 16;
        let store = &self.state.store;
        let frames = std::iter::successors(Some(self.state.preferred(1)), |&frame| {
            Some(store.word(frame)).filter(|&caller| caller > frame)
        });
        let saved_links =
            frames.skip(1).take(DEEPEST).map(|frame| store.word(frame.wrapping_add(16)));
        let calls = [self.state.preferred(0)]
            .into_iter()
            .chain(saved_links)
            .map(|link| link.wrapping_sub(4));
        let user_pc = [pc].into_iter().chain(calls).find(|&pc| debug.line(pc).is_some());
        Site { pc, user_pc: user_pc.unwrap_or(pc) }
    }
}

#[inline(always)]
pub(crate) fn instruction_address(address: u32) -> u32 {
    address & ADDRESS_MASK & !3
}

/// Executes the branch at `pc`: `Some(None)` if it is not taken, and `None` if it is no branch that
/// the core can decide alone.
#[inline(always)]
fn branch_target(
    state: &mut State,
    instruction: &Instruction,
    pc: u32,
    srr0: u32,
) -> Option<Option<u32>> {
    use Opcode::*;
    let (relative, absolute) = (pc.wrapping_add_signed(instruction.imm), instruction.imm as u32);
    let (indirect, condition) = (state.preferred(instruction.ra), state.preferred(instruction.rt));
    let mut link = |target| {
        state.set(instruction.rt, Quad::from_preferred(instruction_address(pc + 4)));
        (true, target)
    };
    let (taken, target) = match instruction.opcode {
        Br => (true, relative),
        Bra => (true, absolute),
        Bi => (true, indirect),
        Iret => (true, srr0),
        Brsl => link(relative),
        Brasl => link(absolute),
        Bisl => link(indirect),
        Brz => (condition == 0, relative),
        Brnz => (condition != 0, relative),
        Brhz => (condition as u16 == 0, relative),
        Brhnz => (condition as u16 != 0, relative),
        Biz => (condition == 0, indirect),
        Binz => (condition != 0, indirect),
        Bihz => (condition as u16 == 0, indirect),
        Bihnz => (condition as u16 != 0, indirect),
        _ => return None,
    };
    Some(taken.then_some(instruction_address(target)))
}

/// Applies the D and E bits of a taken branch, and says whether they enabled interrupts.
#[inline(always)]
fn switch_interrupts(enabled: &mut bool, branch: &Instruction) -> bool {
    if branch.features != 0 {
        *enabled = branch.features & Instruction::DISABLE_INTERRUPTS == 0;
    }
    branch.features == Instruction::ENABLE_INTERRUPTS
}
