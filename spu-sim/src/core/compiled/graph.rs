//! Where one core has been, how often, and what it has met there.

use std::hash::BuildHasher;
use std::ops::{Index, IndexMut};

use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;
use spu_isa::{Class, Instruction, Opcode};
use spu_jit::{is_request, supports, supports_check};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::operands::Operands;
use crate::core::Core;
use crate::core::block::{Block, BlockId, Ending};

/// Further ways out of one block are not recorded.
const MAX_EDGES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Edge {
    pub taken: bool,
    /// The target of its block's last hint, unless that is relative.
    pub hinted: Option<u32>,
    pub to: BlockId,
}

/// A node at which an installed region can start.
#[derive(Clone, Copy)]
pub struct EntryPoint {
    pub region: u32,
    pub node: u32,
}

/// What is known of a block.
pub struct Facts {
    /// Equal for blocks that may share code.
    pub fingerprint: u64,
    /// How many of its instructions can be compiled, and how many of those are no branch or request.
    pub length: usize,
    pub body: usize,
    /// That is all of them, so it can have edges.
    pub is_whole: bool,
    /// A bit for each instruction that is a hint, and for each that compiled code hands to the interpreter.
    pub hints: u128,
    pub interpreted: u128,
    /// Its last hint is an `hbr` or an `hbra`.
    names_target: bool,
    /// It starts in code that the profile gives to the user, so that its caller does not matter.
    pub has_line: bool,
    pub operands: Operands,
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
    /// Each with how often the interpreter has gone that way.
    pub edges: SmallVec<[(Edge, u32); 2]>,
    /// Where installed regions can start here; the best is last.
    pub entries: SmallVec<[EntryPoint; 2]>,
    /// The last installed region to include it.
    pub region: Option<u32>,
}

impl Facts {
    fn of(block: &Block, has_line: bool) -> Facts {
        let Block { bytes, instructions, checks, ending, .. } = block;
        let bits = |is_set: fn(&Instruction) -> bool| {
            instructions.iter().rev().fold(0, |all, it| all << 1 | u128::from(is_set(it)))
        };
        let refused_checks = checks.iter().filter(|it| !supports_check(&it.check));
        let refused = refused_checks.fold(bits(|it| !supports(it)), |all, it| all | 1 << it.index);

        let mut length = before_repeated_hint(instructions);
        if matches!(ending, Ending::Control(_)) && refused >> (instructions.len() - 1) != 0 {
            length = length.min(instructions.len() - 1);
        }
        let ends = |last: &Instruction| last.opcode.is_branch() || is_request(last);
        let last_hint = instructions.iter().rfind(|it| it.is_hint());
        Facts {
            fingerprint: xxh3_64_with_seed(bytes, FxBuildHasher.hash_one(checks)),
            length,
            body: length - usize::from(instructions[..length].last().is_some_and(ends)),
            is_whole: length == instructions.len() && !matches!(ending, Ending::Trap(_)),
            hints: bits(Instruction::is_hint),
            interpreted: refused & low_bits(length),
            names_target: last_hint.is_some_and(|it| it.opcode != Opcode::Hbrr),
            has_line,
            operands: Operands::default(),
            heat: 0,
            debt: 0,
            met_gets: false,
            met_poison: 0,
            is_entry: false,
            edges: SmallVec::new(),
            entries: SmallVec::new(),
            region: None,
        }
    }

    /// What an edge has as `hinted`, if the core has just left the block along it.
    #[inline(always)]
    pub fn hinted(&self, core: &Core) -> Option<u32> {
        core.state.hint.addresses.filter(|_| self.names_target).map(|(_, target)| target)
    }

    /// Notes that an edge has been taken so many more times.
    #[inline(always)]
    pub fn link(&mut self, edge: Edge, times: u32) {
        match self.edges.iter().position(|(old, _)| *old == edge) {
            Some(old) => self.edges[old].1 = self.edges[old].1.saturating_add(times),
            None if self.is_whole && self.edges.len() < MAX_EDGES => self.edges.push((edge, times)),
            None => {}
        }
    }

    /// Notes what compiled code would have to look out for here.
    #[inline(always)]
    pub fn note_hazards(&mut self, core: &Core) {
        self.met_gets |= core.state.store.awaits_data();
        let is_poisoned = core.state.shadow.poisons.registers != 0;
        self.met_poison = self.met_poison.saturating_add(is_poisoned.into());
    }

    /// Leaves the rest of the block to the interpreter, from the first double that compiled code would stop at.
    pub fn end_at_extreme_doubles(&mut self, block: &Block) {
        let extreme = self.operands.extreme & !self.interpreted;
        let stops = |&index: &usize| {
            extreme >> index & 1 != 0 && block.instructions[index].opcode.class() == Class::Double
        };
        if extreme != 0
            && let Some(length) = (0..self.length).find(stops)
        {
            self.length = length;
            self.body = length;
            self.is_whole = false;
            self.interpreted &= low_bits(length);
            self.edges.clear();
            self.entries.clear();
        }
    }
}

/// Edges tell apart only the targets of a block's last hint, so that may not repeat an earlier one. This gives
/// how many instructions come before one that does.
fn before_repeated_hint(instructions: &[Instruction]) -> usize {
    let mut hinted = None;
    let is_new = |&(offset, it): &(i32, &Instruction)| {
        let branch = offset + i32::from(it.hinted);
        !(it.is_hint() && hinted.replace(branch) == Some(branch))
    };
    (0..).step_by(4).zip(instructions).take_while(is_new).count()
}

pub fn low_bits(count: usize) -> u128 {
    !u128::MAX.unbounded_shl(count as u32)
}

#[derive(Default)]
pub struct Graph {
    /// By block.
    pub facts: Vec<Facts>,
    /// The signatures of what has been compiled from it.
    pub compiled: FxHashSet<u64>,
    /// The size of all the installed regions' tables: one for each visit, and one for each of its edges.
    pub ways: usize,
}

impl Graph {
    /// Makes sure that it has the facts of a block.
    #[inline(always)]
    pub fn include(&mut self, block: BlockId, core: &Core) {
        if block.0 as usize >= self.facts.len() {
            self.learn_blocks(block, core);
        }
    }

    #[cold]
    fn learn_blocks(&mut self, last: BlockId, core: &Core) {
        let debug = core.timer.tally.as_ref().map(|tally| &tally.image.debug);
        for id in self.facts.len() as u32..=last.0 {
            let block = &core.blocks[BlockId(id)];
            let has_line = debug.is_some_and(|debug| debug.line(block.start).is_some());
            self.facts.push(Facts::of(block, has_line));
        }
    }

    /// The blocks that it has the facts of.
    pub fn blocks(&self) -> impl Iterator<Item = BlockId> + use<> {
        (0..self.facts.len() as u32).map(BlockId)
    }
}

impl Index<BlockId> for Graph {
    type Output = Facts;

    #[inline(always)]
    fn index(&self, id: BlockId) -> &Facts {
        &self.facts[id.0 as usize]
    }
}

impl IndexMut<BlockId> for Graph {
    #[inline(always)]
    fn index_mut(&mut self, id: BlockId) -> &mut Facts {
        &mut self.facts[id.0 as usize]
    }
}
