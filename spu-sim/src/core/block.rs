//! Straight runs of instructions, decoded once.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spu_isa::checks::BlockCheck;
use spu_isa::{Class, Instruction, LOCAL_STORE_SIZE, Opcode};

use super::handlers::{Level, Op};
use super::local_store::LocalStore;
use super::shadow::{self, Step};
use super::state::{Latches, State, Trap};
use super::timer::Timing;

/// Longer blocks would let an SPU overshoot the time that it was given.
const MAX_INSTRUCTIONS: usize = 128;
/// The blocks kept before all are forgotten.
const MAX_BLOCKS: usize = 1 << 16;
/// How many different blocks at one address are recognised when they come back.
const MAX_VERSIONS: usize = 16;
/// How many side tables a block remembers having been held against.
const MAX_TABLES: usize = 32;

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

pub(super) struct Block {
    pub ops: Box<[Op]>,
    pub ending: Ending,
    /// The address after its last instruction, not wrapped.
    pub end: u32,
    pub timings: Vec<Timing>,
    pub start: u32,
    /// For each of `ops`, its place in `instructions`.
    pub origins: Box<[u8]>,
    /// For each instruction, and for the end, how many ops come before it.
    #[cfg_attr(not(feature = "jit"), expect(dead_code))]
    pub first_ops: Box<[u32]>,
    pub instructions: Box<[Instruction]>,
    /// What it was decoded from.
    pub bytes: Arc<[u8]>,
    pub checks: Arc<[BlockCheck]>,
    /// The side tables that are known to give it just those.
    tables: SmallVec<[u64; 4]>,
    /// A bit for each register that it reads or writes, or may pass on.
    pub registers: u128,
}

impl Block {
    fn decode(state: &mut State, level: Level, keeps_hints: bool, start: u32) -> Block {
        let store = &state.store;
        let mut instructions = Vec::new();
        let mut pc = start;
        let mut bytes = Vec::new();
        let ending = loop {
            if instructions.len() == MAX_INSTRUCTIONS || pc == LOCAL_STORE_SIZE {
                break Ending::FallThrough;
            }
            if store.load(pc).is_err() {
                break Ending::Trap(Trap::Fetch);
            }
            bytes.extend(store.word(pc).to_be_bytes());
            let decoded = Instruction::decode(store.word(pc));
            let Some(instruction) = decoded.filter(|i| i.opcode.class() != Class::Absent) else {
                break Ending::Trap(Trap::Invalid);
            };
            let is_dropped = !keeps_hints && instruction.opcode.class() == Class::Hint;
            instructions.push(if is_dropped {
                Instruction::new(Opcode::Lnop)
            } else {
                instruction
            });
            pc += 4;
            if ends_block(&instruction) {
                break Ending::Control(instruction);
            }
        };
        let checks: Arc<[BlockCheck]> = state.checks_of(start, &instructions).into();
        let shadow = &mut state.shadow;
        let mut ops = Vec::new();
        let mut origins = Vec::new();
        let mut first_ops = vec![0];
        let mut waiting = checks.iter().peekable();
        for (index, &instruction) in (0..).zip(&instructions) {
            let pc = start + 4 * u32::from(index);
            let mut add_checks = |ops: &mut Vec<Op>, is_after: bool| {
                while let Some(next) =
                    waiting.next_if(|it| (it.index, it.is_after) == (index, is_after))
                {
                    ops.push(Op::memory_check(shadow.steps.len()));
                    shadow.steps.push(Step { check: next.check, instruction, pc });
                }
            };
            add_checks(&mut ops, false);
            if !ends_block(&instruction) {
                ops.extend(level.decode(&instruction, pc));
                ops.extend((instruction.writes() == Some(1)).then(Op::stack_check));
            }
            add_checks(&mut ops, true);
            origins.resize(ops.len(), index);
            first_ops.push(ops.len() as u32);
        }
        Block {
            ops: ops.into(),
            ending,
            end: pc,
            timings: Vec::new(),
            start,
            origins: origins.into(),
            first_ops: first_ops.into(),
            registers: instructions.iter().fold(0, |all, it| all | registers_of(it)),
            instructions: instructions.into(),
            bytes: bytes.into(),
            checks,
            tables: SmallVec::from_slice(&[shadow.tables]),
        }
    }

    /// Whether it is what decoding at its start would give now.
    fn is_back(&mut self, state: &State) -> bool {
        let State { store, shadow, .. } = state;
        if !store.can_fetch(self.start, &self.bytes) {
            return false;
        }
        if !self.tables.contains(&shadow.tables) {
            if *self.checks != *state.checks_of(self.start, &self.instructions) {
                return false;
            }
            self.tables.truncate(MAX_TABLES - 1);
            self.tables.push(shadow.tables);
        }
        true
    }

    /// Runs the ops from `first` on, and gives the one that stopped the block, if any.
    #[inline(always)]
    pub fn run(&self, first: usize, state: &mut State) -> Option<usize> {
        if state.shadow.poisons.registers & self.registers != 0 {
            return self.run_with_care(first, state);
        }
        let doubtful = first + self.ops[first..].iter().position(|op| !op.run(state))?;
        if self.must_stop(state) { Some(doubtful) } else { self.run_with_care(doubtful + 1, state) }
    }

    /// The same for the ops of one instruction.
    #[cfg(feature = "jit")]
    pub fn run_instruction(&self, index: usize, state: &mut State) -> Option<usize> {
        let mut ops = self.first_ops[index] as usize..self.first_ops[index + 1] as usize;
        ops.find(|&op| self.stops_at(op, state))
    }

    #[cold]
    fn run_with_care(&self, first: usize, state: &mut State) -> Option<usize> {
        (first..self.ops.len()).find(|&op| self.stops_at(op, state))
    }

    /// Runs one of its ops, and follows any poison through it.
    #[inline(always)]
    pub fn stops_at(&self, op: usize, state: &mut State) -> bool {
        if state.shadow.is_following() && self.ops[op].is_instruction() {
            let index = self.origins[op];
            let pc = self.start + 4 * u32::from(index);
            if !shadow::follow(state, &self.instructions[usize::from(index)], pc) {
                return true;
            }
        }
        !self.ops[op].run(state) && self.must_stop(state)
    }

    /// A store into other code does not stop it: what else has been decoded depends on the engine and
    /// on the core's earlier jobs, and where blocks end may not.
    #[cold]
    fn must_stop(&self, state: &State) -> bool {
        state.trap.is_some() || !state.store.holds(self.start, &self.bytes)
    }
}

fn registers_of(instruction: &Instruction) -> u128 {
    let passed = if instruction.passes_arguments() { 0xFF << 3 } else { 0 };
    instruction
        .reads()
        .chain(instruction.writes())
        .fold(passed, |all, register| all | 1 << register)
}

fn ends_block(instruction: &Instruction) -> bool {
    match instruction.opcode {
        Opcode::Wrch => !Latches::is_parameter(instruction.imm as u8),
        Opcode::Rdch | Opcode::Rchcnt => true,
        opcode => opcode.class() == Class::Branch && opcode != Opcode::Dsync,
    }
}

/// A block, by its place in [`Blocks`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct BlockId(pub u32);

/// The decoded blocks of one local store.
///
/// A block is *live* while the store watches its bytes. When any code changes, all stop being live,
/// and each comes back with all that is known of it once its bytes are found in place again.
pub(super) struct Blocks {
    /// For each word of the store, one more than the id of the live block that starts there, or 0.
    index: Box<[u32; LOCAL_STORE_SIZE as usize / 4]>,
    blocks: Vec<Block>,
    live: Vec<BlockId>,
    versions: FxHashMap<u32, SmallVec<[BlockId; 2]>>,
    /// Counts the times that blocks have stopped being live.
    pub epoch: u64,
    level: Level,
    /// Without timing a hint does nothing, and would only tell apart visits that are the same.
    keeps_hints: bool,
}

impl Blocks {
    pub fn new(keeps_hints: bool) -> Blocks {
        Blocks {
            index: bytemuck::zeroed_box(),
            blocks: Vec::new(),
            live: Vec::new(),
            versions: FxHashMap::default(),
            epoch: 0,
            level: Level::detect(),
            keeps_hints,
        }
    }

    /// The block that starts at `pc`.
    #[inline(always)]
    pub fn at(&mut self, pc: u32, state: &mut State) -> BlockId {
        if state.store.code_stale {
            self.retire(&mut state.store);
        }
        let slot = usize::from((pc / 4) as u16);
        if self.index[slot] == 0 {
            self.add(pc, state);
        }
        BlockId(self.index[slot] - 1)
    }

    #[cold]
    fn add(&mut self, pc: u32, state: &mut State) {
        let versions = self.versions.entry(pc).or_default();
        let is_back = |id: &BlockId| self.blocks[id.0 as usize].is_back(state);
        let id = versions.iter().copied().rfind(is_back).unwrap_or_else(|| {
            let id = BlockId(self.blocks.len() as u32);
            let block =
                self.blocks.push_mut(Block::decode(state, self.level, self.keeps_hints, pc));
            if let Ending::Trap(Trap::Fetch) = block.ending {
                // The get will have landed by the next time, so this block must not be kept.
                state.store.code_stale = true;
                return id;
            }
            if versions.len() == MAX_VERSIONS {
                versions.remove(0);
            }
            versions.push(id);
            id
        });
        state.store.mark_code(pc, self[id].bytes.len());
        self.index[pc as usize / 4] = id.0 + 1;
        self.live.push(id);
    }

    #[cold]
    fn retire(&mut self, store: &mut LocalStore) {
        for id in self.live.drain(..) {
            self.index[self.blocks[id.0 as usize].start as usize / 4] = 0;
        }
        self.epoch += 1;
        store.forget_code();
    }

    pub fn is_crowded(&self) -> bool {
        self.blocks.len() > MAX_BLOCKS
    }

    /// Makes every id invalid.
    pub fn forget(&mut self, state: &mut State) {
        self.retire(&mut state.store);
        state.shadow.steps.clear();
        self.blocks.clear();
        self.versions.clear();
    }
}

impl Index<BlockId> for Blocks {
    type Output = Block;

    #[inline(always)]
    fn index(&self, id: BlockId) -> &Block {
        &self.blocks[id.0 as usize]
    }
}

impl IndexMut<BlockId> for Blocks {
    #[inline(always)]
    fn index_mut(&mut self, id: BlockId) -> &mut Block {
        &mut self.blocks[id.0 as usize]
    }
}
