//! Compiled code with all that it takes for granted, and what ties it to one core.

use std::hash::BuildHasher;
use std::mem::take;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxBuildHasher;
use spu_isa::Instruction;
use spu_isa::checks::BlockCheck;
use spu_jit::{Code, Frame, Guest, Node, Options, Stop};

use super::Jit;
use super::graph::{Edge, EntryPoint, Key, Position, VisitId};
use crate::core::block::BlockId;
use crate::core::pipeline::{Outcome, Pipeline};
use crate::core::state::Hint;
use crate::core::tally::{Count, Tally};
use crate::core::{Core, instruction_address};
use crate::stats::Cost;

/// How many regions may start at one visit: one for each overlay that it is used with.
const MAX_ENTRIES: usize = 6;

/// The visit behind a node, in terms that mean the same on every core.
pub struct Origin {
    pub bytes: Arc<[u8]>,
    pub checks: Arc<[BlockCheck]>,
    pub pipeline: Pipeline,
    pub hint: Hint,
    pub caller: Option<u32>,
    /// For each edge.
    pub outcomes: Vec<Outcome>,
}

pub struct Region {
    /// Larger for later regions.
    pub number: u64,
    pub nodes: Vec<Node>,
    pub origins: Vec<Origin>,
    pub options: Options,
    /// It could not take all that belonged with it.
    pub is_full: bool,
    pub code: Arc<Code>,
    /// Code that runs at any address, compiled when the region is first wanted at a second one.
    pub movable: OnceLock<Option<Arc<Code>>>,
}

/// Equal for two regions of one core's `visits` if neither could do more than the other.
pub fn signature(visits: &[VisitId], nodes: &[Node], options: Options) -> u64 {
    let traits =
        visits.iter().zip(nodes).map(|(id, it)| (id, it.extreme, it.entry, it.edges.len()));
    let mut traits: Vec<_> = traits.collect();
    traits.sort_unstable();
    FxBuildHasher.hash_one((
        traits,
        options.watches_loads,
        options.heeds_poison,
        options.reads_host_flags,
    ))
}

/// What a core needs of a node where compiled code stops, all in one place.
#[derive(Clone, Copy)]
pub struct Station {
    pub visit: VisitId,
    pub position: Position,
    /// The last instruction of its block.
    pub last: Option<Instruction>,
}

/// A region on one core.
pub struct Installed {
    pub region: Arc<Region>,
    code: Arc<Code>,
    shift: u32,
    pub stations: Vec<Station>,
    blocks: Vec<BlockId>,
    /// The registers that they touch without a look for poison, which compiled code does not follow.
    registers: u128,
    /// The last epoch in which its blocks were looked for.
    checked_epoch: u64,
    /// All of them were live then.
    is_live: bool,
    /// While profiling, for each edge: how often it was taken, and what that counts as.
    times: Vec<u64>,
    counts: Vec<Count>,
    /// It has run since the last report, and since the last survey.
    pub unreported: bool,
    pub in_use: bool,
}

impl Installed {
    /// Whether the local store holds its code, and it looks at all the watches that are set.
    #[inline(always)]
    pub fn is_usable(&mut self, core: &mut Core) -> bool {
        if self.checked_epoch != core.blocks.epoch {
            self.checked_epoch = core.blocks.epoch;
            self.is_live = self.blocks.iter().all(|&id| core.revive(id));
        }
        self.is_live
            && self.registers & core.state.shadow.poisons.registers == 0
            && (self.region.options.watches_loads || !core.state.store.awaits_data())
    }

    /// Runs from `node`, and charges for the blocks that it completes.
    #[inline(always)]
    pub fn run(&mut self, node: usize, budget: u32, core: &mut Core, frame: &mut Frame) -> Stop {
        let state = &mut core.state;
        let guest = Guest {
            registers: &mut state.registers,
            fpscr: &mut state.fpscr,
            store: state.store.for_compiled_code(),
            latches: &mut state.latches.0,
            poisoned: state.shadow.poisons.registers,
            stack_limit: state.stack.limit,
            stack_in_use: state.stack.in_use,
            reports_tag_mask: core.reports_tag_mask,
            shift: self.shift,
            counts: &mut self.times,
        };
        let stop = self.code.run(node, budget, guest, frame);
        core.cost.add(&Cost::from_charge(stop.charge));
        self.in_use = true;
        stop
    }

    pub fn report(&mut self, tally: Option<&mut Tally>) {
        self.unreported = false;
        let Some(tally) = tally else { return };
        let taken = self.times.iter_mut().zip(&self.counts).filter(|(times, _)| **times > 0);
        tally.compiled.extend(taken.map(|(times, count)| Count { times: take(times), ..*count }));
    }
}

impl Core {
    /// The live block at `start`, if it has these bytes and checks.
    fn block_of(&mut self, start: u32, origin: &Origin) -> Option<BlockId> {
        let state = &mut self.state;
        let id =
            state.store.can_fetch(start, &origin.bytes).then(|| self.blocks.at(start, state))?;
        (self.blocks[id].bytes == origin.bytes && self.blocks[id].checks == origin.checks)
            .then_some(id)
    }

    /// Makes a block live if its bytes are in place, and says whether it is.
    pub(super) fn revive(&mut self, id: BlockId) -> bool {
        let block = &self.blocks[id];
        let state = &mut self.state;
        state.store.can_fetch(block.start, &block.bytes) && self.blocks.at(block.start, state) == id
    }
}

impl Jit {
    /// Lets the core run `region`, `shift` bytes above where it was compiled, if all its code is there.
    pub(super) fn install(
        &mut self,
        region: &Arc<Region>,
        shift: u32,
        core: &mut Core,
    ) -> Option<()> {
        let is_this = |old: &Installed| (old.region.number, old.shift) == (region.number, shift);
        if self.installed.iter().any(is_this) {
            return None;
        }
        let visits = self.find_visits(region, shift, core)?;
        let counts = self.foresee_counts(region, &visits, core)?;
        let movable = || {
            let options = Options { movable: true, ..region.options };
            Some(Arc::new(self.library.compile(&region.nodes, options)?.0))
        };
        let code = match shift {
            0 => region.code.clone(),
            _ => region.movable.get_or_init(movable).clone()?,
        };
        self.graph.compiled.insert(signature(&visits, &region.nodes, region.options));
        let mut blocks: Vec<BlockId> = visits.iter().map(|&id| self.graph[id].key.block).collect();
        blocks.sort_unstable();
        blocks.dedup();
        let registers = region.nodes.iter().fold(0, |all, node| all | node.registers);
        let station = |&visit: &VisitId| {
            let Key { block, state, hint, caller } = self.graph[visit].key;
            let block = &core.blocks[block];
            let position = Position { pc: block.start, state, hint, caller };
            Station { visit, position, last: block.instructions.last().copied() }
        };
        self.installed.push(Installed {
            region: region.clone(),
            code,
            shift,
            stations: visits.iter().map(station).collect(),
            registers: if region.options.heeds_poison { 0 } else { registers },
            blocks,
            checked_epoch: core.blocks.epoch,
            is_live: true,
            times: vec![0; counts.len()],
            counts,
            unreported: false,
            in_use: false,
        });
        self.teach_graph(self.installed.len() - 1);
        Some(())
    }

    /// The visit behind each node.
    fn find_visits(
        &mut self,
        region: &Region,
        shift: u32,
        core: &mut Core,
    ) -> Option<Vec<VisitId>> {
        let moved = |address: u32| instruction_address(address.wrapping_add(shift));
        let nodes = || region.nodes.iter().zip(&region.origins);
        if !nodes().all(|(node, origin)| core.state.store.holds(moved(node.start), &origin.bytes)) {
            return None;
        }
        let visit = |(node, origin): (&Node, &Origin)| {
            let addresses = origin.hint.addresses.map(|(branch, to)| (moved(branch), moved(to)));
            let key = Key {
                block: core.block_of(moved(node.start), origin)?,
                state: core.timer.number(origin.pipeline.moved(shift)),
                hint: Hint { addresses, ..origin.hint },
                caller: origin.caller.map(moved),
            };
            Some(self.graph.visit(key, core))
        };
        nodes().map(visit).collect()
    }

    /// What each edge adds to the profile. `None` if this core's source lines would have it lead to
    /// another caller than it does.
    fn foresee_counts(
        &self,
        region: &Region,
        visits: &[VisitId],
        core: &mut Core,
    ) -> Option<Vec<Count>> {
        let mut counts = Vec::new();
        let nodes = region.nodes.iter().zip(&region.origins).zip(visits);
        for ((node, origin), &visit) in nodes.filter(|_| region.options.counts_edges) {
            let from = self.graph[visit].key;
            for (edge, &outcome) in node.edges.iter().zip(&origin.outcomes) {
                let passage =
                    core.timer.timing(&mut core.blocks[from.block], from.state, outcome).passage;
                let (count, caller) = core.timer.tally.as_ref()?.foresee(passage, from.caller);
                let to = self.graph[visits[edge.to]].key;
                (self.graph.caller_in_key(to.block, caller) == to.caller).then_some(())?;
                counts.push(count);
            }
        }
        Some(counts)
    }

    /// Gives the visits their entries, and all that another core saw of them, so that a later region
    /// made here is no worse.
    fn teach_graph(&mut self, index: usize) {
        let (Installed { region, code, stations, .. }, warm) =
            (&self.installed[index], self.policy.warm);
        let number = |installed: u32| self.installed[installed as usize].region.number;
        for (place, (node, origin)) in region.nodes.iter().zip(&region.origins).enumerate() {
            let id = stations[place].visit;
            for (edge, &outcome) in node.edges.iter().zip(&origin.outcomes) {
                self.graph.link(id, Edge { outcome, to: stations[edge.to].visit, count: warm });
            }
            let facts = self.graph.facts_mut(self.graph[id].key.block);
            facts.extreme |= node.extreme;
            facts.leaves_range |= !region.options.reads_host_flags;
            let visit = &mut self.graph[id];
            visit.heat = visit.heat.max(warm);
            visit.debt = 0;
            visit.is_entry |= node.entry;
            visit.met_gets |= region.options.watches_loads;
            visit.met_poison = visit.met_poison.max(warm * u32::from(region.options.heeds_poison));
            visit.region =
                visit.region.into_iter().chain([index as u32]).max_by_key(|&it| number(it));
            if code.has_entry(place) {
                visit.entries.push(EntryPoint { region: index as u32, node: place as u32 });
                visit.entries.sort_by_key(|entry| number(entry.region));
                visit.entries.drain(..visit.entries.len().saturating_sub(MAX_ENTRIES));
            }
        }
    }
}
