//! The JIT, as a core sees it.
//!
//! The interpreter draws a [graph](graph) of where it goes. Its nodes are *visits*: a block together with
//! all that its cost depends on, so that the cost of each edge is a constant. Interpreting what could
//! have been compiled runs up *debt*, and now and then a [survey](survey) compiles the parts of the graph
//! whose debt would have paid for that. Each becomes a [region](region), which the [library](library)
//! offers to every core that has the same bytes, at any address.
//!
//! Compiled code never ends a block but along an edge. Wherever it stops, the interpreter finishes
//! the block, so pauses and faults have one implementation. A request to a channel is an edge too: the
//! region hands it to the SPU, and goes on from there with the answer.

mod graph;
mod library;
mod region;
mod survey;

use std::mem::take;
use std::ops::ControlFlow;
use std::sync::Arc;

use smallvec::SmallVec;
use spu_isa::{Class, Opcode};
use spu_jit::{Frame, Margins, Stop, is_guarded, is_ordinary, is_tiny, takes_doubles};

use graph::{EntryPoint, Facts, Graph, Position, VisitId};
pub(crate) use library::Library;
use region::{Installed, Station};

use super::block::{Block, BlockId};
use super::pipeline::Outcome;
use super::state::State;
use super::{Core, Exit};

/// How readily code is compiled. Debt is counted in interpreted instructions.
#[derive(Clone, Copy)]
struct Policy {
    /// The debt that pays for compiling one instruction.
    price: u64,
    /// A visit or an edge that was seen less often is left out.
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
/// One in this many interpreted visits looks for floats that compiled code would stop at.
const SAMPLE_EVERY: u32 = 16;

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
    /// Where its last run left the core with a request, and how to go on if it is still there.
    asked: Option<(Position, Sequel)>,
}

enum Sequel {
    /// The next visit follows this one.
    After(VisitId),
    Compiled(EntryPoint),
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
        self.graph.clear();
        self.asked = None;
    }

    /// What [`Core::interpret`] does.
    pub fn run(&mut self, core: &mut Core, budget: u32) -> Exit {
        let mut last = None;
        let mut resumed = None;
        match self.asked.take().filter(|(position, _)| *position == Position::of(core)) {
            Some((_, Sequel::After(visit))) => last = Some((visit, Outcome::default())),
            Some((_, Sequel::Compiled(entry))) if !core.state.store.code_stale => {
                resumed = self.installed[entry.region as usize].is_usable(core).then_some(entry);
            }
            _ => {}
        }
        loop {
            let (visit, stopped) = match resumed.take().map_or_else(|| self.arrive(last, core), Ok)
            {
                Ok(entry) => {
                    let stop = self.run_compiled(entry, core, budget);
                    let stations = &self.installed[entry.region as usize].stations;
                    let Station { visit, position, .. } = stations[stop.node];
                    position.give_to(core);
                    if stop.is_out_of_range {
                        self.graph.facts_mut(self.graph[visit].key.block).leaves_range = true;
                    }
                    if let Some(request) = stop.request.and_then(|node| stations[node].last) {
                        let entry = EntryPoint { node: stop.node as u32, ..entry };
                        self.asked = Some((position, Sequel::Compiled(entry)));
                        return Exit::External(request);
                    }
                    (visit, self.finish(visit, stop.completed, core))
                }
                Err(visit) => (visit, self.interpret(visit, core)),
            };
            match core.end_block(self.graph[visit].key.block, stopped) {
                ControlFlow::Break(exit @ Exit::External(_)) => {
                    self.asked = Some((Position::of(core), Sequel::After(visit)));
                    return exit;
                }
                ControlFlow::Break(exit) => return exit,
                ControlFlow::Continue(outcome) => last = outcome.map(|outcome| (visit, outcome)),
            }
            if core.cost.cycles() >= budget {
                return Exit::Paused;
            }
        }
    }

    /// Begins the block at the pc. It gives compiled code that starts there, or else the visit.
    #[inline(always)]
    fn arrive(
        &mut self,
        mut last: Option<(VisitId, Outcome)>,
        core: &mut Core,
    ) -> Result<EntryPoint, VisitId> {
        if self.until_survey == 0 {
            self.survey(core);
            last = None;
        }
        let block = core.blocks.at(core.pc, &mut core.state);
        let visit = self.graph.arrive(block, last, core);
        self.entry(visit, core).ok_or(visit)
    }

    /// A region that can start at this visit, and its node there.
    #[inline(always)]
    fn entry(&mut self, id: VisitId, core: &mut Core) -> Option<EntryPoint> {
        if self.graph[id].length < self.policy.shortest && !self.graph[id].is_whole {
            return None;
        }
        self.usable_entry(id, core).or_else(|| self.compile_if_eager(id, core))
    }

    #[inline(always)]
    fn usable_entry(&mut self, id: VisitId, core: &mut Core) -> Option<EntryPoint> {
        let mut entries = self.graph[id].entries.iter().rev();
        entries.find(|entry| self.installed[entry.region as usize].is_usable(core)).copied()
    }

    #[inline(always)]
    fn run_compiled(&mut self, entry: EntryPoint, core: &mut Core, budget: u32) -> Stop {
        let installed = &mut self.installed[entry.region as usize];
        if !std::mem::replace(&mut installed.unreported, true) {
            self.unreported.push(entry.region as usize);
        }
        let budget = budget.saturating_sub(core.cost.cycles());
        let stop = installed.run(entry.node as usize, budget, core, &mut self.frame);
        self.executed += u64::from(stop.charge.instructions) + stop.completed as u64;
        stop
    }

    /// Puts in force the hints among the instructions of a block that compiled code has completed.
    #[inline(always)]
    fn follow_hints(&self, id: BlockId, completed: usize, core: &mut Core) {
        let block = &core.blocks[id];
        let mut hints = self.graph.facts(id).hints & low_bits(completed);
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
    fn finish(&mut self, id: VisitId, completed: usize, core: &mut Core) -> Option<usize> {
        let visit = &self.graph[id];
        self.follow_hints(visit.key.block, completed, core);
        let block = &core.blocks[visit.key.block];
        let gave_up = completed < visit.body;
        if gave_up || visit.is_whole {
            self.owe(id, STOP_DEBT + visit.body.saturating_sub(completed) as u64);
        }
        if block.origins.last().is_none_or(|&last| usize::from(last) < completed) {
            return None;
        }
        let first = block.origins.partition_point(|&origin| usize::from(origin) < completed);
        if gave_up { self.sample(id, first, core) } else { block.run(first, &mut core.state) }
    }

    #[inline(always)]
    fn interpret(&mut self, id: VisitId, core: &mut Core) -> Option<usize> {
        let visit = &mut self.graph[id];
        let block = visit.key.block;
        let heat = visit.heat;
        let length = visit.length;
        if visit.is_whole || length >= self.policy.shortest {
            self.owe(id, BLOCK_DEBT + length as u64);
        }
        self.graph[id].note_hazards(core);
        if heat.is_multiple_of(SAMPLE_EVERY) {
            return self.sample(id, 0, core);
        }
        core.blocks[block].run(0, &mut core.state)
    }

    #[inline(always)]
    fn owe(&mut self, id: VisitId, debt: u64) {
        self.graph[id].debt += debt;
        self.until_survey = self.until_survey.saturating_sub(debt);
    }

    /// Runs a block's ops from `first` on, and notes those that meet extreme floats.
    #[inline(never)]
    fn sample(&mut self, id: VisitId, first: usize, core: &mut Core) -> Option<usize> {
        let block_id = self.graph[id].key.block;
        let block = &core.blocks[block_id];
        let facts = self.graph.facts_mut(block_id);
        let stopped = (first..block.ops.len())
            .find(|&op| run_watching_floats(block, op, &mut core.state, facts));
        self.graph.end_at_extreme_doubles(id, block);
        stopped
    }
}

/// Says whether the op stops the block.
fn run_watching_floats(block: &Block, op: usize, state: &mut State, facts: &mut Facts) -> bool {
    let Facts { extreme, leaves_range, .. } = facts;
    let index = block.origins[op];
    let instruction = &block.instructions[usize::from(index)];
    let is_double = instruction.opcode.class() == Class::Double;
    if !(is_double || is_guarded(instruction.opcode)) || !block.ops[op].is_instruction() {
        return block.stops_at(op, state);
    }
    let operands: SmallVec<[_; 3]> = instruction.reads().map(|it| state.register(it)).collect();
    let stops = block.stops_at(op, state);
    if is_double {
        *extreme |= u128::from(!takes_doubles(instruction.opcode, &operands, state.fpscr)) << index;
        return stops;
    }
    let mut ordinary = operands.iter().all(|&operand| is_ordinary(operand));
    if instruction.opcode.class() == Class::Single {
        // An operand that has raised all that it can will not stop compiled code again.
        let margins = Margins::new(state.fpscr);
        ordinary &= operands.iter().all(|&operand| margins.admit(operand));
        ordinary &= is_ordinary(state.register(instruction.rt));
        *leaves_range |= ordinary && operands.iter().any(|&operand| is_tiny(operand));
    }
    *extreme |= u128::from(!ordinary) << index;
    stops
}

fn low_bits(count: usize) -> u128 {
    !u128::MAX.unbounded_shl(count as u32)
}
