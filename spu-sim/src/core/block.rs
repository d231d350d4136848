//! Straight runs of instructions, decoded once, with their timing cached by entry state.

use rustc_hash::FxHashMap;
use spu_isa::{Class, Instruction, LOCAL_STORE_SIZE, Opcode};

use super::handlers::{Level, Op};
use super::local_store::LocalStore;
use super::pipeline::{Outcome, Pipeline};
use super::state::{Latches, Trap};
use super::tally::{Passage, PassageId, Tally};
use crate::machine::PipelineTiming;
use crate::stats::Cost;

/// Longer blocks would let an SPU overshoot the time that it was given.
const MAX_INSTRUCTIONS: usize = 128;
/// A block entered in more states than this forgets its timings and starts again.
const MAX_TIMINGS: usize = 64;
/// The pipeline states kept before all are forgotten.
const MAX_STATES: usize = 1 << 18;

/// A pipeline state, by its place in [`Timer::states`].
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct StateId(u32);

/// What follows a block's steps.
#[derive(Clone, Copy)]
pub(super) enum Ending {
    /// The next instruction.
    FallThrough,
    /// The last instruction: a branch, a sync, a stop, or a channel that is more than a latch.
    Control(Instruction),
    /// The word after the last instruction cannot run.
    Trap(Trap),
}

struct Timing {
    /// The entry state and the outcome.
    key: u32,
    exit: StateId,
    passage: PassageId,
    cost: Cost,
}

pub(super) struct Block {
    pub ops: Box<[Op]>,
    pub ending: Ending,
    /// The address after its last instruction, not wrapped.
    pub end: u32,
    timings: Vec<Timing>,
    pub start: u32,
    /// For each of `ops`, its place in `instructions`.
    pub origins: Box<[u8]>,
    instructions: Box<[Instruction]>,
}

impl Block {
    fn decode(store: &mut LocalStore, level: Level, start: u32) -> Block {
        let (mut instructions, mut ops, mut origins) = (Vec::new(), Vec::new(), Vec::new());
        let mut pc = start;
        let ending = loop {
            if instructions.len() == MAX_INSTRUCTIONS || pc == LOCAL_STORE_SIZE {
                break Ending::FallThrough;
            }
            if store.load(pc).is_err() {
                // The get will have landed by the next time, so this block must not be kept.
                store.code_stale = true;
                break Ending::Trap(Trap::Fetch);
            }
            store.mark_code(pc);
            let decoded = Instruction::decode(store.word(pc));
            let Some(instruction) = decoded.filter(|i| i.opcode.class() != Class::Absent) else {
                break Ending::Trap(Trap::Invalid);
            };
            instructions.push(instruction);
            pc += 4;
            if ends_block(&instruction) {
                break Ending::Control(instruction);
            }
            ops.extend(level.decode(&instruction, pc - 4));
            ops.extend((instruction.writes() == Some(1)).then(Op::stack_check));
            origins.resize(ops.len(), instructions.len() as u8 - 1);
        };
        let (ops, origins, instructions) = (ops.into(), origins.into(), instructions.into());
        Block { ops, ending, end: pc, timings: Vec::new(), start, origins, instructions }
    }
}

fn ends_block(instruction: &Instruction) -> bool {
    match instruction.opcode {
        Opcode::Wrch => !Latches::holds(instruction.imm as u8),
        Opcode::Rdch | Opcode::Rchcnt => true,
        opcode => opcode.class() == Class::Branch && opcode != Opcode::Dsync,
    }
}

/// The decoded blocks of one local store.
pub(super) struct Blocks {
    /// For each word of the store, one more than the place of the block that starts there, or 0.
    index: Box<[u32; LOCAL_STORE_SIZE as usize / 4]>,
    blocks: Vec<Block>,
    level: Level,
}

impl Blocks {
    pub fn new() -> Blocks {
        Blocks { index: bytemuck::zeroed_box(), blocks: Vec::new(), level: Level::detect() }
    }

    #[inline(always)]
    pub fn at(&mut self, pc: u32, store: &mut LocalStore) -> &mut Block {
        if store.code_stale {
            self.clear(store);
        }
        let slot = usize::from((pc / 4) as u16);
        if self.index[slot] == 0 {
            self.add(pc, store);
        }
        &mut self.blocks[self.index[slot] as usize - 1]
    }

    /// The block that [`Blocks::at`] last gave for `pc`, even if it has gone stale.
    pub fn decoded(&mut self, pc: u32) -> &mut Block {
        &mut self.blocks[self.index[pc as usize / 4] as usize - 1]
    }

    #[cold]
    fn add(&mut self, pc: u32, store: &mut LocalStore) {
        self.blocks.push(Block::decode(store, self.level, pc));
        self.index[pc as usize / 4] = self.blocks.len() as u32;
    }

    #[cold]
    pub fn clear(&mut self, store: &mut LocalStore) {
        for block in self.blocks.drain(..) {
            self.index[block.start as usize / 4] = 0;
        }
        store.forget_code();
    }
}

/// Runs the pipeline model, and gives each state that it meets a number.
pub(super) struct Timer {
    timing: PipelineTiming,
    /// The first is the empty pipeline.
    states: Vec<Pipeline>,
    ids: FxHashMap<Pipeline, StateId>,
    current: StateId,
    /// Present while profiling. Blocks must be forgotten when it is replaced.
    pub tally: Option<Box<Tally>>,
}

impl Timer {
    pub fn new(timing: PipelineTiming) -> Timer {
        let (states, ids, current, tally) = Default::default();
        let mut timer = Timer { timing, states, ids, current, tally };
        timer.enter(Pipeline::new(&timing));
        timer
    }

    pub fn reset(&mut self) {
        self.current = StateId(0);
        self.tally.iter_mut().for_each(|tally| tally.caller = None);
    }

    /// Adds the cost of a whole block to `total`.
    #[inline(always)]
    pub fn charge(&mut self, block: &mut Block, outcome: Outcome, total: &mut Cost) {
        let key = self.current.0 << Outcome::BITS | outcome.bits();
        match block.timings.iter().find(|timing| timing.key == key) {
            Some(timing) => {
                total.add(&timing.cost);
                self.current = timing.exit;
                if let Some(tally) = &mut self.tally {
                    tally.count(timing.passage);
                }
            }
            None => total.add(&self.learn(block, key, outcome)),
        }
    }

    #[cold]
    fn learn(&mut self, block: &mut Block, key: u32, outcome: Outcome) -> Cost {
        let (cost, passage) = self.issue(block.start, &block.instructions, outcome);
        if block.timings.len() == MAX_TIMINGS {
            block.timings.clear();
        }
        block.timings.push(Timing { key, exit: self.current, passage, cost });
        cost
    }

    /// The cost of a block's first `count` instructions, where it stopped early.
    pub fn partial(&mut self, block: &Block, count: usize) -> Cost {
        self.issue(block.start, &block.instructions[..count], Outcome::default()).0
    }

    /// The same, for a block that will go on.
    pub fn peek(&self, block: &Block, count: usize) -> Cost {
        let (mut pipeline, code) =
            (self.states[self.current.0 as usize].clone(), &block.instructions[..count]);
        pipeline.run(&self.timing, block.start, code, Outcome::default(), drop)
    }

    pub fn interrupt(&mut self, target: u32) -> Cost {
        let cost = self.step(|pipeline, timing| pipeline.interrupt(timing, target));
        self.count_new(Passage { start: target, costs: vec![cost] }, None);
        cost
    }

    /// Forgets old states if there are too many. The caller must then forget its blocks.
    pub fn shrink(&mut self) -> bool {
        let crowded = self.states.len() > MAX_STATES
            || self.tally.as_ref().is_some_and(|tally| tally.is_crowded());
        if crowded {
            let current = self.states[self.current.0 as usize].clone();
            *self = Timer { tally: self.tally.take(), ..Timer::new(self.timing) };
            self.tally.iter_mut().for_each(|tally| tally.forget_passages());
            self.enter(current);
        }
        crowded
    }

    fn issue(&mut self, start: u32, code: &[Instruction], outcome: Outcome) -> (Cost, PassageId) {
        let (mut costs, profiling) = (Vec::new(), self.tally.is_some());
        let cost = self.step(|pipeline, timing| {
            pipeline.run(timing, start, code, outcome, |issued| {
                costs.extend(profiling.then_some(issued.cost))
            })
        });
        (cost, self.count_new(Passage { start, costs }, code.last()))
    }

    fn count_new(&mut self, passage: Passage, last: Option<&Instruction>) -> PassageId {
        let Some(tally) = &mut self.tally else { return PassageId::default() };
        let id = tally.add(passage, last);
        tally.count(id);
        id
    }

    fn step(&mut self, run: impl FnOnce(&mut Pipeline, &PipelineTiming) -> Cost) -> Cost {
        let mut pipeline = self.states[self.current.0 as usize].clone();
        let cost = run(&mut pipeline, &self.timing);
        self.enter(pipeline);
        cost
    }

    fn enter(&mut self, pipeline: Pipeline) {
        self.current = *self.ids.entry(pipeline).or_insert_with_key(|pipeline| {
            self.states.push(pipeline.clone());
            StateId(self.states.len() as u32 - 1)
        });
    }
}
