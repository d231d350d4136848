//! Tools for passes that copy blocks or add code to them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::cfg::defining_blocks;
use crate::ir::{Access, Block, BlockData, Cargo, Emit, Function, Inst, Op, Slot, Value, Width};

/// Adds instructions, as they are, at the end of a block.
pub struct Appender<'f>(pub &'f mut Function, pub Block);

impl Emit for Appender<'_> {
    fn function(&self) -> &Function {
        self.0
    }

    fn emit(&mut self, op: Op, width: Width, args: &[Value]) -> Value {
        self.0.append(self.1, op, width, args)
    }
}

impl Appender<'_> {
    /// Loads a slot that holds one value.
    pub fn load_slot(&mut self, slot: Slot) -> Value {
        let address = self.emit(Op::SlotAddress(slot), Width::Word, &[]);
        let access = self.whole(slot);
        self.emit(Op::Load(access), Width::holding(access.size.into()), &[address])
    }

    /// Stores a slot that holds one value.
    pub fn store_slot(&mut self, slot: Slot, value: Value) {
        let address = self.emit(Op::SlotAddress(slot), Width::Word, &[]);
        self.emit(Op::Store(self.whole(slot)), Width::Word, &[address, value]);
    }

    /// Adds a copy of an instruction, with other arguments.
    pub fn copy_of(&mut self, value: Value, args: SmallVec<[Value; 4]>) -> Value {
        let copy = Value(self.0.insts.len() as u32);
        self.0.insts.push(Inst { args, ..self.0[value].clone() });
        self.0[self.1].insts.push(copy);
        copy
    }

    fn whole(&self, slot: Slot) -> Access {
        Access { size: self.0[slot].size as u8, align: 16, volatile: false, cargo: Cargo::Bytes }
    }
}

/// Sends through a slot each value that is defined in one of the regions and used outside it, so that
/// the regions can be copied. Promoting the slots afterwards restores SSA form.
pub fn isolate<'a>(function: &mut Function, regions: impl Iterator<Item = &'a [Block]>) {
    let mut region_of = vec![None; function.blocks.len()];
    for (region, blocks) in regions.enumerate() {
        blocks.iter().for_each(|block| region_of[block.index()] = Some(region));
    }
    let home = defining_blocks(function);
    let mut slots: FxHashMap<Value, Slot> = FxHashMap::default();
    let mut exported = Vec::new();
    for block in function.block_ids() {
        let insts = std::mem::take(&mut function[block].insts);
        let mut import = |function: &mut Function, value: Value| {
            let region = region_of[home[value.index()].index()];
            if region.is_none() || region == region_of[block.index()] {
                return value;
            }
            let slot = *slots.entry(value).or_insert_with(|| {
                let slot = function.add_slot(function[value].width.bytes(), 16);
                exported.push((value, slot));
                slot
            });
            let imported = Appender(function, block).load_slot(slot);
            function[imported].known = function[value].known;
            imported
        };
        for &value in &insts {
            for position in 0..function[value].args.len() {
                function[value].args[position] = import(function, function[value].args[position]);
            }
        }
        let mut exit = std::mem::take(&mut function[block].exit);
        exit.uses_mut().for_each(|value| *value = import(function, *value));
        function[block].exit = exit;
        function[block].insts.extend(insts);
    }
    for (value, slot) in exported {
        Appender(function, home[value.index()]).store_slot(slot, value);
    }
}

/// A copy of some blocks. Edges among them lead to the copies.
pub struct Duplicate {
    blocks: FxHashMap<Block, Block>,
    values: FxHashMap<Value, Value>,
}

impl Duplicate {
    /// `blocks` lists each after those that dominate it.
    pub fn new(function: &mut Function, blocks: &[Block]) -> Duplicate {
        let new_blocks = blocks.iter().map(|&block| (block, function.add_block())).collect();
        let mut copy = Duplicate { blocks: new_blocks, values: FxHashMap::default() };
        for &block in blocks {
            let mut data: BlockData = function[block].clone();
            for value in data.params.iter_mut().chain(&mut data.insts) {
                let mut inst = function[*value].clone();
                inst.args.iter_mut().for_each(|arg| *arg = copy.value(*arg));
                function.insts.push(inst);
                let new = Value(function.insts.len() as u32 - 1);
                copy.values.insert(std::mem::replace(value, new), new);
            }
            data.exit.uses_mut().for_each(|value| *value = copy.value(*value));
            data.exit.edges.iter_mut().for_each(|edge| edge.to = copy.block(edge.to));
            function[copy.block(block)] = data;
        }
        copy
    }

    /// A copy that was made by other means: each block and value with its own.
    pub fn of_blocks(blocks: [(Block, Block); 2], values: FxHashMap<Value, Value>) -> Duplicate {
        Duplicate { blocks: blocks.into_iter().collect(), values }
    }

    pub fn block(&self, original: Block) -> Block {
        self.blocks.get(&original).copied().unwrap_or(original)
    }

    pub fn value(&self, original: Value) -> Value {
        self.values.get(&original).copied().unwrap_or(original)
    }
}
