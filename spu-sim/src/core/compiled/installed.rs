//! A region on one core, with what its edges cost in each state that the core has entered them in.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use spu_isa::Instruction;
use spu_jit::{Charge, Code, Frame, Guest, Stop, Visits, is_request};

use super::graph::Graph;
use super::region::Region;
use crate::core::block::BlockId;
use crate::core::pipeline::Outcome;
use crate::core::state::Hint;
use crate::core::tally::{Count, Tally};
use crate::core::timer::StateId;
use crate::core::{Core, instruction_address};
use crate::stats::Cost;

/// Where a core is between two blocks, with all that the next one's cost and its place in the profile depend on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Position {
    pc: u32,
    state: StateId,
    hint: Hint,
    caller: Option<u32>,
}

impl Position {
    #[inline(always)]
    pub fn of(core: &Core) -> Position {
        let caller = core.timer.tally.as_ref().and_then(|tally| tally.caller);
        Position { pc: core.pc, state: core.timer.current, hint: core.state.hint, caller }
    }

    #[inline(always)]
    pub fn give_to(&self, core: &mut Core) {
        core.pc = self.pc;
        core.timer.current = self.state;
        core.state.hint = self.hint;
        if let Some(tally) = &mut core.timer.tally {
            tally.caller = self.caller;
        }
    }
}

pub struct Installed {
    pub region: Arc<Region>,
    /// How far above the region's own addresses its code lies.
    pub shift: u32,
    /// For each node, its block and the last instruction of that.
    pub blocks: Vec<(BlockId, Option<Instruction>)>,
    pub visits: Visits,
    /// The position of each visit, and the visit at each position.
    pub positions: Vec<Position>,
    numbers: FxHashMap<Position, u32>,
    /// While profiling, the ways that are linked, and what each counts as.
    counts: Vec<(usize, Count)>,
    /// The registers that its blocks touch without a look for poison, which compiled code does not follow.
    registers: u128,
    /// The last epoch in which its blocks were looked for.
    checked_epoch: u64,
    /// All of them were live then.
    is_live: bool,
    /// It has run since the last report, and since the last survey.
    pub unreported: bool,
    pub in_use: bool,
}

impl Installed {
    /// Each node's block must be live.
    pub fn new(
        region: &Arc<Region>,
        code: Arc<Code>,
        shift: u32,
        blocks: &[BlockId],
        core: &Core,
    ) -> Installed {
        let registers = region.nodes.iter().fold(0, |all, node| all | node.registers);
        let with_last = |&id: &BlockId| (id, core.blocks[id].instructions.last().copied());
        Installed {
            region: region.clone(),
            shift,
            blocks: blocks.iter().map(with_last).collect(),
            visits: Visits::new(code),
            positions: Vec::new(),
            numbers: FxHashMap::default(),
            counts: Vec::new(),
            registers: if region.options.heeds_poison { 0 } else { registers },
            checked_epoch: core.blocks.epoch,
            is_live: true,
            unreported: false,
            in_use: false,
        }
    }

    /// Whether the local store holds its code, and it looks at all the watches that are set.
    #[inline(always)]
    pub fn is_usable(&mut self, core: &mut Core) -> bool {
        if self.checked_epoch != core.blocks.epoch {
            self.checked_epoch = core.blocks.epoch;
            self.is_live = self.blocks.iter().all(|&(id, _)| core.revive(id));
        }
        self.is_live
            && self.registers & core.state.shadow.poisons.registers == 0
            && (self.region.options.watches_loads || !core.state.store.awaits_data())
    }

    /// The visit that the core is about to make to `node`. Visits that only their caller would tell apart
    /// are one, unless the core `may_be_interrupted` first.
    #[inline]
    pub fn visit(
        &mut self,
        node: usize,
        may_be_interrupted: bool,
        graph: &mut Graph,
        core: &Core,
    ) -> usize {
        let mut position = Position::of(core);
        if graph[self.blocks[node].0].has_line && !may_be_interrupted {
            position.caller = None;
        }
        let add = || {
            graph.ways += 1 + self.region.nodes[node].edges.len();
            self.positions.push(position);
            self.visits.add(node) as u32
        };
        *self.numbers.entry(position).or_insert_with(add) as usize
    }

    /// Has compiled code go, from now on, as the interpreter has just gone from a visit's end.
    pub fn link(&mut self, from: usize, outcome: Outcome, graph: &mut Graph, core: &mut Core) {
        let node = self.visits.node(from);
        let (block, last) = self.blocks[node];
        let nodes = &self.region.nodes;
        let moved = |address: u32| instruction_address(address.wrapping_add(self.shift));
        let is_this = |edge: &spu_jit::Edge| {
            edge.taken == outcome.is_taken()
                && moved(nodes[edge.to].start) == core.pc
                && edge.hinted.map(moved) == graph[block].hinted(core)
        };
        let edge = nodes[node].edges.iter().position(is_this);
        let Some(edge) = edge.filter(|&edge| !self.visits.is_linked(from, edge)) else { return };

        let Position { state, caller, .. } = self.positions[from];
        let timing = *core.timer.timing(&mut core.blocks[block], state, outcome);
        if timing.cost.cycles() < Charge::MOST_CYCLES {
            let to = self.visit(
                nodes[node].edges[edge].to,
                last.as_ref().is_some_and(is_request),
                graph,
                core,
            );
            let way = self.visits.link(from, edge, to, timing.cost.to_charge());
            if let Some(tally) = &core.timer.tally {
                self.counts.push((way, tally.empty_count(timing.passage, caller)));
            }
        }
    }

    /// Runs from a visit's instruction, and charges for the blocks that it completes.
    #[inline(always)]
    pub fn run(
        &mut self,
        start: (usize, usize),
        budget: u32,
        core: &mut Core,
        frame: &mut Frame,
    ) -> Stop {
        let state = &mut core.state;
        let guest = Guest {
            registers: &mut state.registers,
            fpscr: &mut state.fpscr,
            store: state.store.for_compiled_code(),
            latches: &mut state.latches.0,
            poisoned: state.shadow.poisons.registers,
            stack_limit: state.stack.limit,
            stack_in_use: &mut state.stack.in_use,
            reports_tag_mask: core.reports_tag_mask,
            shift: self.shift,
        };
        let stop = self.visits.run(start, budget, guest, frame);
        core.cost.add(&Cost::from_charge(stop.charge));
        self.in_use = true;
        stop
    }

    /// Hands on what its code has counted.
    pub fn report(&mut self, tally: Option<&mut Tally>) {
        self.unreported = false;
        let Some(tally) = tally else { return };
        for &(way, count) in &self.counts {
            let times = self.visits.take_times(way);
            if times > 0 {
                tally.compiled.push(Count { times, ..count });
            }
        }
    }
}
