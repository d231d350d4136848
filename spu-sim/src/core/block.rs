//! Straight runs of instructions, decoded once.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spu_isa::{Class, Instruction, LOCAL_STORE_SIZE, Opcode};

use super::handlers::{Level, Op};
use super::local_store::LocalStore;
use super::state::{Latches, State, Trap};
use super::timer::Timing;

/// Longer blocks would let an SPU overshoot the time that it was given.
const MAX_INSTRUCTIONS: usize = 128;
/// The blocks kept before all are forgotten.
const MAX_BLOCKS: usize = 1 << 16;
/// How many different blocks at one address are recognised when they come back.
const MAX_VERSIONS: usize = 16;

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
    pub instructions: Box<[Instruction]>,
    /// What it was decoded from.
    pub bytes: Arc<[u8]>,
}

impl Block {
    fn decode(store: &LocalStore, level: Level, start: u32) -> Block {
        let mut instructions = Vec::new();
        let mut ops = Vec::new();
        let mut origins = Vec::new();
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
            instructions.push(instruction);
            pc += 4;
            if ends_block(&instruction) {
                break Ending::Control(instruction);
            }
            ops.extend(level.decode(&instruction, pc - 4));
            ops.extend((instruction.writes() == Some(1)).then(Op::stack_check));
            origins.resize(ops.len(), instructions.len() as u8 - 1);
        };
        let ops = ops.into();
        let origins = origins.into();
        let instructions = instructions.into();
        let timings = Vec::new();
        let bytes = bytes.into();
        Block { ops, ending, end: pc, timings, start, origins, instructions, bytes }
    }

    /// Runs the ops from `first` on, and gives the one that stopped the block, if any.
    #[inline(always)]
    pub fn run(&self, first: usize, state: &mut State) -> Option<usize> {
        self.ops[first..].iter().position(|op| self.stops_at(op, state)).map(|op| first + op)
    }

    /// Runs one of its ops.
    #[inline(always)]
    pub fn stops_at(&self, op: &Op, state: &mut State) -> bool {
        !op.run(state) && self.must_stop(state)
    }

    /// A store into other code does not stop it: what else has been decoded depends on the engine and
    /// on the core's earlier jobs, and where blocks end may not.
    #[cold]
    fn must_stop(&self, state: &State) -> bool {
        state.trap.is_some() || !state.store.holds(self.start, &self.bytes)
    }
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
}

impl Blocks {
    pub fn new() -> Blocks {
        Blocks {
            index: bytemuck::zeroed_box(),
            blocks: Vec::new(),
            live: Vec::new(),
            versions: FxHashMap::default(),
            epoch: 0,
            level: Level::detect(),
        }
    }

    /// The block that starts at `pc`.
    #[inline(always)]
    pub fn at(&mut self, pc: u32, store: &mut LocalStore) -> BlockId {
        if store.code_stale {
            self.retire(store);
        }
        let slot = usize::from((pc / 4) as u16);
        if self.index[slot] == 0 {
            self.add(pc, store);
        }
        BlockId(self.index[slot] - 1)
    }

    #[cold]
    fn add(&mut self, pc: u32, store: &mut LocalStore) {
        let versions = self.versions.entry(pc).or_default();
        let is_back = |id: &BlockId| store.can_fetch(pc, &self.blocks[id.0 as usize].bytes);
        let id = versions.iter().copied().rfind(is_back).unwrap_or_else(|| {
            let id = BlockId(self.blocks.len() as u32);
            let block = self.blocks.push_mut(Block::decode(store, self.level, pc));
            if let Ending::Trap(Trap::Fetch) = block.ending {
                // The get will have landed by the next time, so this block must not be kept.
                store.code_stale = true;
                return id;
            }
            if versions.len() == MAX_VERSIONS {
                versions.remove(0);
            }
            versions.push(id);
            id
        });
        store.mark_code(pc, self[id].bytes.len());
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
    pub fn forget(&mut self, store: &mut LocalStore) {
        self.retire(store);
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
