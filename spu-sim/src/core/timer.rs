//! What blocks cost, cached by the state in which they are entered.

use rustc_hash::FxHashMap;
use spu_isa::Instruction;

use super::block::Block;
use super::pipeline::{Outcome, Pipeline};
use super::tally::{Passage, PassageId, Tally};
use crate::machine::PipelineTiming;
use crate::stats::Cost;

/// A block entered in more states than this forgets its timings and starts again.
const MAX_TIMINGS: usize = 64;
/// The pipeline states kept before all are forgotten.
const MAX_STATES: usize = 1 << 18;

/// A pipeline state, by its place in [`Timer::states`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct StateId(u32);

/// One way through a block.
#[derive(Clone, Copy)]
pub(super) struct Timing {
    /// The entry state and the outcome.
    key: u32,
    exit: StateId,
    pub passage: PassageId,
    pub cost: Cost,
}

/// Runs the pipeline model, and gives each state that it meets a number.
pub(super) struct Timer {
    timing: PipelineTiming,
    /// If not, the pipeline stays empty and instructions are only counted.
    pub is_timed: bool,
    /// The first is the empty pipeline.
    states: Vec<Pipeline>,
    ids: FxHashMap<Pipeline, StateId>,
    pub current: StateId,
    /// Present while profiling, and for a program with marks. Blocks must be forgotten when it is replaced.
    pub tally: Option<Box<Tally>>,
}

impl Timer {
    pub fn new(timing: PipelineTiming, is_timed: bool) -> Timer {
        let mut timer = Timer {
            timing,
            is_timed,
            states: Vec::new(),
            ids: Default::default(),
            current: StateId::default(),
            tally: None,
        };
        timer.number(Pipeline::new(&timing));
        timer
    }

    pub fn reset(&mut self) {
        self.current = StateId(0);
        if let Some(tally) = &mut self.tally {
            tally.caller = None;
        }
    }

    /// Adds the cost of a whole block to `total`.
    #[inline(always)]
    pub fn charge(&mut self, block: &mut Block, outcome: Outcome, total: &mut Cost) -> PassageId {
        let timing = self.timing(block, self.current, outcome);
        self.pass(timing, total)
    }

    /// How a whole block goes from `entry`.
    #[inline(always)]
    pub fn timing<'b>(&mut self, block: &'b mut Block, entry: StateId, way: Outcome) -> &'b Timing {
        let key = entry.0 << Outcome::BITS | way.bits();
        match block.timings.iter().position(|timing| timing.key == key) {
            Some(index) => &block.timings[index],
            None => self.learn(block, key, entry, way),
        }
    }

    #[inline(always)]
    fn pass(&mut self, timing: &Timing, total: &mut Cost) -> PassageId {
        total.add(&timing.cost);
        self.current = timing.exit;
        if let Some(tally) = &mut self.tally {
            tally.count(timing.passage);
        }
        timing.passage
    }

    #[cold]
    fn learn<'b>(
        &mut self,
        block: &'b mut Block,
        key: u32,
        entry: StateId,
        way: Outcome,
    ) -> &'b Timing {
        let timing = Timing { key, ..self.issue(entry, block.start, &block.instructions, way) };
        if block.timings.len() == MAX_TIMINGS {
            block.timings.clear();
        }
        block.timings.push_mut(timing)
    }

    /// Adds the cost of a block's first `count` instructions, where it stopped early.
    pub fn charge_part(&mut self, block: &Block, count: usize, total: &mut Cost) -> PassageId {
        let code = &block.instructions[..count];
        let timing = self.issue(self.current, block.start, code, Outcome::default());
        self.pass(&timing, total)
    }

    /// The cost of a block's first `count` instructions, for a block that will go on.
    pub fn peek(&self, block: &Block, count: usize) -> Cost {
        if !self.is_timed {
            return Cost::untimed(count);
        }
        let mut pipeline = self.state(self.current).clone();
        let code = &block.instructions[..count];
        pipeline.run(&self.timing, block.start, code, Outcome::default(), drop)
    }

    /// Adds the cost of a jump to `target` between two instructions.
    pub fn interrupt(&mut self, target: u32, total: &mut Cost) -> PassageId {
        let mut pipeline = self.state(self.current).clone();
        let cost = pipeline.interrupt(&self.timing, target);
        let passage = self.add_passage(Passage { start: target, costs: vec![cost] }, None);
        let exit = self.number(pipeline);
        self.pass(&Timing { key: 0, exit, passage, cost }, total)
    }

    pub fn is_crowded(&self) -> bool {
        self.states.len() > MAX_STATES || self.tally.as_ref().is_some_and(|it| it.is_crowded())
    }

    /// Forgets all states but the present one. The caller must forget its blocks.
    pub fn forget(&mut self) {
        let current = self.state(self.current).clone();
        *self = Timer { tally: self.tally.take(), ..Timer::new(self.timing, self.is_timed) };
        if let Some(tally) = &mut self.tally {
            tally.forget_passages();
        }
        self.current = self.number(current);
    }

    pub fn state(&self, id: StateId) -> &Pipeline {
        &self.states[id.0 as usize]
    }

    pub fn number(&mut self, pipeline: Pipeline) -> StateId {
        *self.ids.entry(pipeline).or_insert_with_key(|pipeline| {
            self.states.push(pipeline.clone());
            StateId(self.states.len() as u32 - 1)
        })
    }

    fn issue(&mut self, entry: StateId, start: u32, code: &[Instruction], way: Outcome) -> Timing {
        if !self.is_timed {
            let cost = Cost::untimed(code.len());
            return Timing { key: 0, exit: StateId(0), passage: PassageId::default(), cost };
        }
        let mut costs = Vec::new();
        let profiling = self.tally.is_some();
        let mut pipeline = self.state(entry).clone();
        let cost = pipeline.run(&self.timing, start, code, way, |issued| {
            costs.extend(profiling.then_some(issued.cost))
        });
        let passage = self.add_passage(Passage { start, costs }, code.last());
        Timing { key: 0, exit: self.number(pipeline), passage, cost }
    }

    fn add_passage(&mut self, passage: Passage, last: Option<&Instruction>) -> PassageId {
        self.tally.as_mut().map(|tally| tally.add(passage, last)).unwrap_or_default()
    }
}
