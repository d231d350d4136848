//! The JIT, as a core sees it.
//!
//! The interpreter draws a [graph](graph) of the blocks that it goes through. Interpreting what could
//! have been compiled runs up *debt*, and now and then a [survey](survey) compiles the parts of the graph
//! whose debt would have paid for that. Each becomes a [region](region), which the [library](library)
//! offers to every core that has the same bytes, at any address. A core that has [installed](installed) one
//! tells it what an edge costs in some state of the pipeline, once the interpreter has first gone that way.
//!
//! Compiled code never ends a block but along an edge. Where it gives up, the interpreter finishes
//! the block, so pauses and faults have one implementation. Where it only lacks one instruction or check, the
//! interpreter runs that and hands back. A request to a channel is an edge too: the region hands it
//! to the SPU, and goes on from there with the answer.

mod graph;
mod installed;
mod library;
mod operands;
mod region;
mod survey;

use std::mem::take;
use std::ops::ControlFlow;
use std::sync::Arc;

use spu_isa::{Instruction, Opcode};
use spu_jit::{Frame, Stop};

use graph::{Edge, EntryPoint, Graph, low_bits};
use installed::{Installed, Position};
pub(crate) use library::Library;

use super::block::BlockId;
use super::pipeline::Outcome;
use super::{Core, Exit};
use crate::stats::Cost;

/// How readily code is compiled. Debt is counted in interpreted instructions.
#[derive(Clone, Copy)]
struct Policy {
    /// The debt that pays for compiling one instruction.
    price: u64,
    /// A block or an edge that was seen less often is left out.
    warm: u32,
    /// The least debt between two surveys.
    survey_every: u64,
    /// To enter compiled code for fewer instructions than this would cost more than it saves.
    shortest: usize,
    /// A budget of fewer cycles than this is not worth entering compiled code for either.
    least_budget: u32,
    /// A block is compiled alone before it first runs.
    eager: bool,
}

impl Policy {
    const THRIFTY: Policy = Policy {
        price: 1000,
        warm: 32,
        survey_every: 30_000,
        shortest: 12,
        least_budget: 100,
        eager: false,
    };
    const EAGER: Policy =
        Policy { price: 2, warm: 1, survey_every: 50, shortest: 1, least_budget: 0, eager: true };
}

/// What going from block to block costs the interpreter, and what a needless stop does.
const BLOCK_DEBT: u64 = 6;
const STOP_DEBT: u64 = 24;
/// One in this many interpreted runs of a block looks at its [operands](operands).
const SAMPLE_EVERY: u32 = 16;

/// With larger tables of costs than this a core forgets all, and starts again.
const MAX_WAYS: usize = 1 << 18;

/// One core's part of the JIT.
pub(super) struct Jit {
    library: Arc<Library>,
    policy: Policy,
    graph: Graph,
    installed: Vec<Installed>,
    /// Those of `installed` that have run since the last report.
    unreported: Vec<usize>,
    /// The instructions that they have executed.
    executed: u64,
    frame: Box<Frame>,
    /// The debt that brings on the next survey.
    until_survey: u64,
    /// How to go on from the request that ended its last run, if the core is still where that left it.
    asked: Option<Sequel>,
}

enum Sequel {
    /// The next block follows this one, at that position.
    After(BlockId, Position),
    Compiled(Visit),
}

/// What comes before the blocks that [`Jit::run_blocks`] runs.
enum Prelude {
    Nothing,
    Block(BlockId),
    /// This region has stopped, and not at a request.
    Stop(usize, Stop),
}

/// How far a region has come.
enum Progress {
    /// It is to be entered at this visit and instruction.
    At(usize, usize),
    Stopped(Stop),
}

/// One of the visits of an installed region.
#[derive(Clone, Copy)]
struct Visit {
    region: usize,
    number: usize,
}

/// A block whose ops have run, or one of which has `stopped` it.
struct Run {
    block: BlockId,
    stopped: Option<usize>,
    /// Compiled code began it.
    visit: Option<Visit>,
}

impl Jit {
    pub fn new(library: Arc<Library>) -> Box<Jit> {
        let policy = library.policy;
        let frame = Frame::new();
        let until_survey = policy.survey_every;
        Box::new(Jit {
            library,
            policy,
            graph: Graph::default(),
            installed: Vec::new(),
            unreported: Vec::new(),
            executed: 0,
            frame,
            until_survey,
            asked: None,
        })
    }

    #[inline(always)]
    pub fn is_worth(&self, budget: u32) -> bool {
        budget >= self.policy.least_budget
    }

    /// Hands on what compiled code has counted.
    pub fn report(&mut self, core: &mut Core) {
        for index in self.unreported.drain(..) {
            self.installed[index].report(core.timer.tally.as_deref_mut());
        }
        self.library.note_run(take(&mut self.executed));
    }

    /// Lets go of every block, state and passage.
    pub fn forget(&mut self, core: &mut Core) {
        self.report(core);
        self.installed.clear();
        self.graph = Graph::default();
        self.asked = None;
    }

    /// What [`Core::interpret`] does.
    #[inline(always)]
    pub fn run(&mut self, core: &mut Core, budget: u32) -> Exit {
        // A program that makes many requests mostly goes from each to the next in one region.
        let prelude = match self.asked.take() {
            Some(Sequel::Compiled(Visit { region, number }))
                if self.installed[region].positions[number] == Position::of(core)
                    && self.can_resume(region, core) =>
            {
                match self.enter(region, (number, 0), core, budget) {
                    ControlFlow::Break(request) => return Exit::External(request),
                    ControlFlow::Continue(stop) => Prelude::Stop(region, stop),
                }
            }
            Some(Sequel::After(block, position)) if position == Position::of(core) => {
                Prelude::Block(block)
            }
            _ => Prelude::Nothing,
        };
        self.run_blocks(prelude, core, budget)
    }

    #[inline(never)]
    fn run_blocks(&mut self, prelude: Prelude, core: &mut Core, budget: u32) -> Exit {
        let (mut last, mut resumed) = match prelude {
            Prelude::Nothing => (None, None),
            Prelude::Block(block) => (Some((block, false)), None),
            Prelude::Stop(region, stop) => (None, Some((region, Progress::Stopped(stop)))),
        };
        loop {
            let start = |Visit { region, number }| (region, Progress::At(number, 0));
            let Run { block, stopped, visit } =
                match resumed.take().map_or_else(|| self.arrive(last, core).map(start), Ok) {
                    Ok((region, from)) => match self.run_compiled(region, from, core, budget) {
                        ControlFlow::Break(request) => return Exit::External(request),
                        ControlFlow::Continue(run) => run,
                    },
                    Err(block) => Run { block, stopped: self.interpret(block, core), visit: None },
                };
            match core.end_block(block, stopped) {
                ControlFlow::Break(exit @ Exit::External(_)) => {
                    self.link(visit, Outcome::default(), core);
                    self.asked = Some(Sequel::After(block, Position::of(core)));
                    return exit;
                }
                ControlFlow::Break(exit) => return exit,
                ControlFlow::Continue(None) => last = None,
                ControlFlow::Continue(Some(outcome)) => {
                    self.link(visit, outcome, core);
                    last = Some((block, outcome.is_taken()));
                }
            }
            if core.cost.cycles() >= budget {
                return Exit::Paused;
            }
        }
    }

    #[inline(always)]
    fn link(&mut self, from: Option<Visit>, outcome: Outcome, core: &mut Core) {
        if let Some(Visit { region, number }) = from {
            self.installed[region].link(number, outcome, &mut self.graph, core);
        }
    }

    #[inline(always)]
    fn can_resume(&mut self, region: usize, core: &mut Core) -> bool {
        !core.state.store.code_stale && self.installed[region].is_usable(core)
    }

    /// Begins the block at the pc. `last` is the one before it, and whether its branch was taken. This gives
    /// compiled code that starts there, or else the block.
    #[inline(always)]
    fn arrive(
        &mut self,
        mut last: Option<(BlockId, bool)>,
        core: &mut Core,
    ) -> Result<Visit, BlockId> {
        if self.until_survey == 0 || self.graph.ways > MAX_WAYS {
            self.survey(core);
            last = None;
        }
        let block = core.blocks.at(core.pc, &mut core.state);
        self.graph.include(block, core);
        self.graph[block].heat = self.graph[block].heat.saturating_add(1);
        if let Some((from, taken)) = last {
            let from = &mut self.graph[from];
            from.link(Edge { taken, hinted: from.hinted(core), to: block }, 1);
        }
        let EntryPoint { region, node } = self.entry(block, core).ok_or(block)?;
        let region = region as usize;
        let number = self.installed[region].visit(node as usize, false, &mut self.graph, core);
        Ok(Visit { region, number })
    }

    /// A region that can start at this block, and its node there.
    #[inline(always)]
    fn entry(&mut self, id: BlockId, core: &mut Core) -> Option<EntryPoint> {
        if self.graph[id].length < self.policy.shortest && !self.graph[id].is_whole {
            return None;
        }
        self.usable_entry(id, core).or_else(|| self.compile_if_eager(id, core))
    }

    #[inline(always)]
    fn usable_entry(&mut self, id: BlockId, core: &mut Core) -> Option<EntryPoint> {
        let mut entries = self.graph[id].entries.iter().rev();
        entries.find(|entry| self.installed[entry.region as usize].is_usable(core)).copied()
    }

    /// Runs a region from a visit's instruction up to a request, or else to where it stops.
    #[inline(always)]
    fn enter(
        &mut self,
        region: usize,
        (number, first): (usize, usize),
        core: &mut Core,
        budget: u32,
    ) -> ControlFlow<Instruction, Stop> {
        let installed = &mut self.installed[region];
        if !std::mem::replace(&mut installed.unreported, true) {
            self.unreported.push(region);
        }
        let left = budget.saturating_sub(core.cost.cycles());
        let stop = installed.run((number, first), left, core, &mut self.frame);
        self.executed +=
            u64::from(Cost::from_charge(stop.charge).instructions()) + stop.completed as u64;
        self.executed -= first as u64;
        installed.positions[stop.visit].give_to(core);
        match stop.request.and_then(|node| installed.blocks[node].1) {
            Some(request) => {
                self.asked = Some(Sequel::Compiled(Visit { region, number: stop.visit }));
                ControlFlow::Break(request)
            }
            None => ControlFlow::Continue(stop),
        }
    }

    /// Runs compiled code up to a request, or else to a block that the interpreter must end.
    #[inline(always)]
    fn run_compiled(
        &mut self,
        region: usize,
        mut progress: Progress,
        core: &mut Core,
        budget: u32,
    ) -> ControlFlow<Instruction, Run> {
        loop {
            let stop = match progress {
                Progress::At(number, first) => self.enter(region, (number, first), core, budget)?,
                Progress::Stopped(stop) => stop,
            };
            let installed = &self.installed[region];
            let visit = Visit { region, number: stop.visit };
            let node = installed.visits.node(stop.visit);
            let (block, _) = installed.blocks[node];
            let is_interpreted = installed.region.nodes[node].is_interpreted(stop.completed);
            self.graph[block].operands.leaves_range |= stop.is_out_of_range;
            self.follow_hints(block, stop.completed, core);
            let mut completed = stop.completed;
            if is_interpreted {
                let stopped = core.blocks[block].run_instruction(completed, &mut core.state);
                if stopped.is_some() {
                    return ControlFlow::Continue(Run { block, stopped, visit: None });
                }
                completed += 1;
                if core.state.shadow.poisons.registers & core.blocks[block].registers == 0
                    && self.can_resume(region, core)
                {
                    progress = Progress::At(stop.visit, completed);
                    continue;
                }
            }
            let stopped = self.finish(block, completed, core);
            return ControlFlow::Continue(Run { block, stopped, visit: Some(visit) });
        }
    }

    /// Puts in force the hints among the instructions of a block that compiled code has completed.
    #[inline(always)]
    fn follow_hints(&self, id: BlockId, completed: usize, core: &mut Core) {
        let block = &core.blocks[id];
        let mut hints = self.graph[id].hints & low_bits(completed);
        while hints != 0 {
            let index = hints.trailing_zeros() as usize;
            let hint = &block.instructions[index];
            let pc = block.start + 4 * index as u32;
            let target = match hint.opcode {
                Opcode::Hbr => self.frame.hinted(index),
                Opcode::Hbra => hint.imm as u32,
                _ => pc.wrapping_add_signed(hint.imm),
            };
            core.state.hint.replace(pc.wrapping_add_signed(hint.hinted.into()), target);
            hints &= hints - 1;
        }
    }

    /// Runs what compiled code has left of a block's ops.
    #[inline(always)]
    fn finish(&mut self, id: BlockId, completed: usize, core: &mut Core) -> Option<usize> {
        let facts = &self.graph[id];
        let block = &core.blocks[id];
        let gave_up = completed < facts.body;
        if gave_up || facts.is_whole {
            self.owe(id, STOP_DEBT + facts.body.saturating_sub(completed) as u64);
        }
        let first = block.first_ops[completed] as usize;
        if gave_up { self.sample(id, first, core) } else { block.run(first, &mut core.state) }
    }

    #[inline(always)]
    fn interpret(&mut self, id: BlockId, core: &mut Core) -> Option<usize> {
        let facts = &mut self.graph[id];
        facts.note_hazards(core);
        let is_sampled = facts.heat.is_multiple_of(SAMPLE_EVERY);
        if facts.is_whole || facts.length >= self.policy.shortest {
            let debt = BLOCK_DEBT + facts.length as u64;
            self.owe(id, debt);
        }
        if is_sampled { self.sample(id, 0, core) } else { core.blocks[id].run(0, &mut core.state) }
    }

    #[inline(always)]
    fn owe(&mut self, id: BlockId, debt: u64) {
        self.graph[id].debt += debt;
        self.until_survey = self.until_survey.saturating_sub(debt);
    }

    /// Runs a block's ops from `first` on, and notes their operands.
    #[inline(never)]
    fn sample(&mut self, id: BlockId, first: usize, core: &mut Core) -> Option<usize> {
        let block = &core.blocks[id];
        let facts = &mut self.graph[id];
        let stopped =
            (first..block.ops.len()).find(|&op| facts.operands.run(block, op, &mut core.state));
        facts.end_at_extreme_doubles(block);
        stopped
    }
}
