//! The SPU's core: registers, local store and pipeline. It runs until it needs a channel.

mod block;
mod checkpoint;
#[cfg(feature = "jit")]
mod compiled;
mod handlers;
mod local_store;
mod marks;
mod pipeline;
pub mod schedule;
mod shadow;
mod state;
mod step;
mod tally;
mod timer;

use std::ops::ControlFlow;
use std::sync::Arc;

use spu_isa::channel::WR_TAG_MASK;
use spu_isa::image::Image;
use spu_isa::{Instruction, Opcode, Quad};

use block::{BlockId, Blocks, Ending};
use checkpoint::Checkpoint;
#[cfg(feature = "jit")]
pub(crate) use compiled::Library;
pub(crate) use local_store::{ADDRESS_MASK, LocalStore, Span};
use marks::Marker;
use pipeline::Outcome;
pub use shadow::{Arranged, Batch, WorkBuffer};
use state::Hint;
pub(crate) use state::{Stack, State, Trap};
pub(crate) use step::Progress;
use tally::Tally;
pub(crate) use tally::{Counts, PassageId, PassageTable};
use timer::Timer;

use crate::config::Config;
use crate::engine::Engines;
use crate::stats::Cost;
use crate::work::Work;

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
    /// A tag status request may be pending, so a write of the tag mask needs the world outside.
    pub reports_tag_mask: bool,
    /// What has run since the owner last took it.
    pub cost: Cost,
    blocks: Blocks,
    timer: Timer,
    checkpoint: Option<Checkpoint>,
    /// The profile's counts that were set aside for a checkpoint, and have yet to be taken.
    earlier_counts: Counts,
    #[cfg(feature = "jit")]
    jit: Option<Box<compiled::Jit>>,
}

impl Core {
    #[cfg_attr(not(feature = "jit"), expect(unused_variables))]
    pub fn new(config: &Config, engines: &Engines) -> Core {
        let state = State::new();
        let blocks = Blocks::new(config.timing);
        let timer = Timer::new(config.machine.pipeline, config.timing);
        Core {
            state,
            pc: 0,
            srr0: 0,
            interrupts_enabled: false,
            reports_tag_mask: false,
            cost: Cost::default(),
            blocks,
            timer,
            checkpoint: None,
            earlier_counts: Counts::new(),
            #[cfg(feature = "jit")]
            jit: engines.library().map(compiled::Jit::new),
        }
    }

    /// Starts afresh at `entry`, with the local store as it is.
    pub fn reset(&mut self, entry: u32, stack: Stack) {
        self.state.reset(stack);
        self.timer.reset();
        if let Some(marker) = &mut self.state.marker {
            marker.progress = Default::default();
        }
        (self.pc, self.srr0, self.interrupts_enabled) = (instruction_address(entry), 0, false);
        self.reports_tag_mask = false;
        self.cost = Cost::default();
        self.close_checkpoint();
    }

    /// Prepares to run the code of `image`, and to count it if it is `profiled`.
    pub fn change_image(&mut self, image: &Arc<Image>, profiled: bool) {
        let end = image.debug.lines.last().map_or(0, |(range, _)| range.end.min(ADDRESS_MASK));
        self.state.has_line =
            (0..end).step_by(4).map(|pc| image.debug.line(pc).is_some()).collect();
        // Zones are followed by the profile's passages.
        let marker = Marker::new(image).filter(|_| self.timer.is_timed);
        let is_tallied = profiled || marker.is_some();
        if is_tallied || self.timer.tally.is_some() {
            self.forget();
            self.timer.tally = is_tallied.then(|| Tally::new(image));
        }
        self.state.marker = marker;
    }

    /// Lays out the objects of work that is to be checked, before the local store is reset.
    pub fn start_checks(&mut self, work: &Work, is_same_image: bool) {
        let State { shadow, store, .. } = &mut self.state;
        if !is_same_image && shadow.change_images(&work.image, work.resident_image()) {
            store.code_stale = true;
        }
        store.is_shadowed = true;
        shadow.start(work, is_same_image, store);
    }

    /// What has run since the last call, if it is counted and cannot be undone.
    pub fn take_counts(&mut self) -> Counts {
        let is_open = self.checkpoint.as_ref().is_some_and(|checkpoint| checkpoint.is_open);
        let mut counts = if is_open { Counts::new() } else { self.take_latest_counts() };
        counts.append(&mut self.earlier_counts);
        counts
    }

    fn take_latest_counts(&mut self) -> Counts {
        #[cfg(feature = "jit")]
        self.with_jit(compiled::Jit::report);
        self.timer.tally.as_mut().map(|tally| tally.take_counts()).unwrap_or_default()
    }

    /// Runs at least one block, and stops after the one that brings `cost` to `budget` cycles.
    #[inline(always)]
    pub fn run(&mut self, budget: u32) -> Exit {
        #[cfg(feature = "jit")]
        if self.state.marker.is_none() && self.jit.as_ref().is_some_and(|jit| jit.is_worth(budget))
        {
            self.make_room();
            let mut jit = self.jit.take().expect("it was just there");
            let exit = jit.run(self, budget);
            self.jit = Some(jit);
            return exit;
        }
        self.interpret(budget)
    }

    /// Like [`Core::run`], but always in the interpreter.
    #[inline(never)]
    pub fn interpret(&mut self, budget: u32) -> Exit {
        self.make_room();
        loop {
            let block = self.blocks.at(self.pc, &mut self.state);
            let stopped = self.blocks[block].run(0, &mut self.state);
            if let ControlFlow::Break(exit) = self.end_block(block, stopped) {
                return exit;
            }
            if self.cost.cycles() >= budget {
                return Exit::Paused;
            }
        }
    }

    #[cfg(feature = "jit")]
    fn with_jit(&mut self, act: impl FnOnce(&mut compiled::Jit, &mut Core)) {
        if let Some(mut jit) = self.jit.take() {
            act(&mut jit, self);
            self.jit = Some(jit);
        }
    }

    /// Keeps what is known of code within bounds.
    #[inline(always)]
    fn make_room(&mut self) {
        if self.timer.is_crowded() || self.blocks.is_crowded() {
            self.forget();
        }
    }

    #[cold]
    fn forget(&mut self) {
        #[cfg(feature = "jit")]
        self.with_jit(compiled::Jit::forget);
        self.timer.forget();
        if let Some(marker) = &mut self.state.marker {
            marker.forget_passages();
        }
        self.blocks.forget(&mut self.state);
    }

    /// Branches and charges the cycles, once a block's ops have run or one has `stopped` it. Where the
    /// core goes on, this gives how the block ended if that was at its end.
    #[inline(always)]
    fn end_block(
        &mut self,
        id: BlockId,
        stopped: Option<usize>,
    ) -> ControlFlow<Exit, Option<Outcome>> {
        let state = &mut self.state;
        let block = &mut self.blocks[id];
        if let Some(stopped) = stopped {
            let trap = state.trap.take();
            let completed = usize::from(block.origins[stopped]) + usize::from(trap.is_none());
            let passage = self.timer.charge_part(block, completed, &mut self.cost);
            self.pc = instruction_address(block.start + 4 * completed as u32);
            self.mark(passage);
            return trap
                .map_or(ControlFlow::Continue(None), |it| ControlFlow::Break(Exit::Trap(it)));
        }

        self.pc = instruction_address(block.end);
        let mut outcome = Outcome::default();
        let mut exit = None;
        match block.ending {
            Ending::FallThrough => {}
            Ending::Trap(trap) => exit = Some(Exit::Trap(trap)),
            Ending::Control(instruction) => {
                if state.shadow.is_following()
                    && !shadow::follow_ending(state, &instruction, block.end - 4)
                {
                    state.trap = None;
                    let completed = block.instructions.len() - 1;
                    let passage = self.timer.charge_part(block, completed, &mut self.cost);
                    self.pc = block.end - 4;
                    self.mark(passage);
                    return ControlFlow::Break(Exit::Trap(Trap::Checker));
                }
                match branch_target(state, &instruction, block.end - 4, self.srr0) {
                    Some(target) => {
                        let hint =
                            state.hint.addresses.filter(|&(branch, _)| branch == block.end - 4);
                        outcome = Outcome::new(
                            target,
                            hint.map(|(_, hinted)| hinted),
                            state.hint.repeated,
                        );
                        if let Some(target) = target {
                            self.pc = target;
                            if switch_interrupts(&mut self.interrupts_enabled, &instruction) {
                                exit = Some(Exit::Paused);
                            }
                        }
                    }
                    None if instruction.opcode == Opcode::Sync => state.hint = Hint::default(),
                    None if writes_tag_mask(&instruction) => {
                        state.latches.set(WR_TAG_MASK, state.preferred(instruction.rt));
                        exit = self.reports_tag_mask.then_some(Exit::External(instruction));
                    }
                    None => exit = Some(Exit::External(instruction)),
                }
            }
        }
        let passage = self.timer.charge(block, outcome, &mut self.cost);
        self.mark(passage);
        exit.map_or(ControlFlow::Continue(Some(outcome)), ControlFlow::Break)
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
        let passage = self.timer.interrupt(self.pc, &mut self.cost);
        self.mark(passage);
    }

    /// The address of the instruction that has just issued.
    pub fn previous_pc(&self) -> u32 {
        instruction_address(self.pc.wrapping_sub(4))
    }
}

#[inline(always)]
pub(crate) fn instruction_address(address: u32) -> u32 {
    address & ADDRESS_MASK & !3
}

#[inline(always)]
fn writes_tag_mask(instruction: &Instruction) -> bool {
    instruction.opcode == Opcode::Wrch && instruction.imm as u8 == WR_TAG_MASK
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
    let indirect = state.preferred(instruction.ra);
    let condition = state.preferred(instruction.rt);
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
