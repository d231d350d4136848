//! Where one core has been, and how often.

use std::hash::BuildHasher;
use std::ops::{Index, IndexMut};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spu_isa::{Class, Instruction};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::core::Core;
use crate::core::block::{Block, BlockId, Ending};
use crate::core::pipeline::Outcome;
use crate::core::state::Hint;
use crate::core::timer::StateId;
use crate::memory::LINE;

/// Further ways out of one visit are not recorded.
const MAX_EDGES: usize = 256;
/// The places that each block has in the cache of visits.
const CACHED_CALLERS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VisitId(pub u32);

/// A block, and all else that its cost and its place in the profile depend on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub block: BlockId,
    pub state: StateId,
    pub hint: Hint,
    /// The profile's caller, for a block that does not start in the user's code.
    pub caller: Option<u32>,
}

impl Key {
    #[inline(always)]
    fn place_in_cache(&self) -> usize {
        // Calls are a few instructions apart, at multiples of 4, so their addresses are mixed first.
        let mixed = self.caller.unwrap_or(0).wrapping_mul(0x9E37_79B9) >> 24;
        self.block.0 as usize * CACHED_CALLERS + mixed as usize % CACHED_CALLERS
    }
}

/// Where a core is between two blocks: all of a [`Key`] but which code is there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Position {
    pub pc: u32,
    pub state: StateId,
    pub hint: Hint,
    pub caller: Option<u32>,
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

#[derive(Clone, Copy)]
pub struct Edge {
    pub outcome: Outcome,
    pub to: VisitId,
    /// How often the interpreter has gone this way.
    pub count: u32,
}

pub struct Visit {
    pub key: Key,
    /// How many of its instructions can be compiled, and how many of those are no branch or request.
    pub length: usize,
    pub body: usize,
    /// That is all of them, so it can have edges.
    pub is_whole: bool,
    /// How often the interpreter has arrived here.
    pub heat: u32,
    /// Since the last survey.
    pub debt: u64,
    /// It has run with a get in flight.
    pub met_gets: bool,
    /// How often it has run while some register was poisoned.
    pub met_poison: u32,
    /// A region has been made to start here.
    pub is_entry: bool,
    pub edges: SmallVec<[Edge; 2]>,
    /// Where installed regions can start here; the best is last.
    pub entries: SmallVec<[EntryPoint; 2]>,
    /// The last installed region to include it.
    pub region: Option<u32>,
}

impl Visit {
    /// Notes what compiled code would have to look out for here.
    #[inline(always)]
    pub fn note_hazards(&mut self, core: &Core) {
        self.met_gets |= core.state.store.awaits_data();
        let is_poisoned = core.state.shadow.poisons.registers != 0;
        self.met_poison = self.met_poison.saturating_add(is_poisoned.into());
    }
}

/// A node at which an installed region can start.
#[derive(Clone, Copy)]
pub struct EntryPoint {
    pub region: u32,
    pub node: u32,
}

/// What is known of a block in any state.
#[derive(Clone, Copy)]
pub struct Facts {
    /// Equal for blocks that may share code.
    pub fingerprint: u64,
    /// A bit for each instruction that is a hint, and for each that has met extreme floats.
    pub hints: u128,
    pub extreme: u128,
    /// Its arithmetic has overflowed or underflowed in some lane, or is likely to.
    pub leaves_range: bool,
    /// It starts in code that the profile gives to the user.
    has_line: bool,
}

#[derive(Default)]
pub struct Graph {
    pub visits: Vec<Visit>,
    ids: FxHashMap<Key, VisitId>,
    /// By block.
    facts: Vec<Facts>,
    /// A cache in front of `ids`: how the core last arrived at a block from a caller, and the visit that
    /// this was. Library code such as a wait has several callers that take turns.
    latest: Vec<Option<(Key, VisitId)>>,
    /// The signatures of what has been compiled from it.
    pub compiled: FxHashSet<u64>,
}

impl Graph {
    pub fn clear(&mut self) {
        *self = Graph::default();
    }

    /// Notes that the core is about to run `block`, and which visit ended how before it.
    #[inline(always)]
    pub fn arrive(
        &mut self,
        block: BlockId,
        last: Option<(VisitId, Outcome)>,
        core: &Core,
    ) -> VisitId {
        let Position { state, hint, caller, .. } = Position::of(core);
        let key = Key { block, state, hint, caller };
        let id = match self.latest.get(key.place_in_cache()) {
            Some(&Some((known, id))) if known == key => id,
            _ => self.look_up(key, core),
        };
        self[id].heat = self[id].heat.saturating_add(1);
        if let Some((from, outcome)) = last {
            self.link(from, Edge { outcome, to: id, count: 1 });
        }
        id
    }

    #[inline(never)]
    fn look_up(&mut self, key: Key, core: &Core) -> VisitId {
        let id = self.visit(key, core);
        self.latest.resize(CACHED_CALLERS * self.facts.len(), None);
        self.latest[key.place_in_cache()] = Some((key, id));
        id
    }

    /// Finds or adds a visit.
    #[inline(always)]
    pub fn visit(&mut self, mut key: Key, core: &Core) -> VisitId {
        if key.block.0 as usize >= self.facts.len() {
            self.learn_blocks(key.block, core);
        }
        key.caller = self.caller_in_key(key.block, key.caller);
        self.ids.get(&key).copied().unwrap_or_else(|| self.add(key, &core.blocks[key.block]))
    }

    /// What the key of a visit to `block` has of this caller.
    #[inline(always)]
    pub fn caller_in_key(&self, block: BlockId, caller: Option<u32>) -> Option<u32> {
        caller.filter(|_| !self.facts(block).has_line)
    }

    #[inline(always)]
    pub fn link(&mut self, from: VisitId, new: Edge) {
        let Visit { edges, is_whole: true, .. } = &mut self[from] else { return };
        match edges.iter().position(|old| (old.to, old.outcome) == (new.to, new.outcome)) {
            Some(old) => edges[old].count = edges[old].count.saturating_add(new.count),
            None if edges.len() < MAX_EDGES => edges.push(new),
            None => {}
        }
    }

    #[inline(always)]
    pub fn facts(&self, block: BlockId) -> &Facts {
        &self.facts[block.0 as usize]
    }

    pub fn facts_mut(&mut self, block: BlockId) -> &mut Facts {
        &mut self.facts[block.0 as usize]
    }

    #[cold]
    fn learn_blocks(&mut self, last: BlockId, core: &Core) {
        let debug = core.timer.tally.as_ref().map(|tally| &tally.image.debug);
        for id in self.facts.len() as u32..=last.0 {
            let Block { start, bytes, instructions, checks, .. } = &core.blocks[BlockId(id)];
            self.facts.push(Facts {
                fingerprint: xxh3_64_with_seed(
                    bytes,
                    FxBuildHasher.hash_one((start % LINE, checks)),
                ),
                hints: instructions
                    .iter()
                    .rev()
                    .fold(0, |all, it| all << 1 | u128::from(is_hint(it))),
                extreme: 0,
                leaves_range: false,
                has_line: debug.is_some_and(|debug| debug.line(*start).is_some()),
            });
        }
    }

    #[cold]
    fn add(&mut self, key: Key, block: &Block) -> VisitId {
        let length = Graph::compilable(block);
        let is_whole =
            length == block.instructions.len() && !matches!(block.ending, Ending::Trap(_));
        let ends = |last: &Instruction| last.opcode.is_branch() || spu_jit::is_request(last);
        let branches = block.instructions[..length].last().is_some_and(ends);
        let id = VisitId(self.visits.len() as u32);
        let body = length - usize::from(branches);
        self.visits.push(Visit {
            key,
            length,
            body,
            is_whole,
            heat: 0,
            debt: 0,
            met_gets: false,
            met_poison: 0,
            is_entry: false,
            edges: SmallVec::new(),
            entries: SmallVec::new(),
            region: None,
        });
        self.ids.insert(key, id);
        id
    }

    /// Leaves the rest of a visit to the interpreter, from the first double that compiled code would stop at.
    pub fn end_at_extreme_doubles(&mut self, id: VisitId, block: &Block) {
        let extreme = self.facts(self[id].key.block).extreme;
        let visit = &mut self[id];
        let stops = |&index: &usize| {
            extreme >> index & 1 != 0 && block.instructions[index].opcode.class() == Class::Double
        };
        if extreme != 0
            && let Some(length) = (0..visit.length).find(stops)
        {
            (visit.length, visit.body, visit.is_whole) = (length, length, false);
            visit.edges.clear();
            visit.entries.clear();
        }
    }

    /// How many of a block's first instructions can be compiled. Edges tell apart only the targets of
    /// a block's last hint, so that may not repeat an earlier one.
    fn compilable(block: &Block) -> usize {
        let mut hinted = None;
        let compiles = |&(offset, it): &(i32, &Instruction)| {
            let branch = offset + i32::from(it.hinted);
            spu_jit::supports(it) && !(is_hint(it) && hinted.replace(branch) == Some(branch))
        };
        let count = (0..).step_by(4).zip(&block.instructions).take_while(compiles).count();
        let refused = block.checks.iter().find(|it| !spu_jit::supports_check(&it.check));
        refused.map_or(count, |check| count.min(check.index.into()))
    }
}

fn is_hint(instruction: &Instruction) -> bool {
    instruction.opcode.class() == Class::Hint && !instruction.is_prefetch()
}

impl Index<VisitId> for Graph {
    type Output = Visit;

    #[inline(always)]
    fn index(&self, id: VisitId) -> &Visit {
        &self.visits[id.0 as usize]
    }
}

impl IndexMut<VisitId> for Graph {
    #[inline(always)]
    fn index_mut(&mut self, id: VisitId) -> &mut Visit {
        &mut self.visits[id.0 as usize]
    }
}
