//! Functions: blocks of instructions, joined by edges that carry arguments.

use std::ops::{Index, IndexMut};

use smallvec::{SmallVec, smallvec};

use super::{Asm, Bits, Int, Module, Op, Origin, Part, Remark, Scope, Width};

macro_rules! identifier {
    ($(#[$doc:meta])* $name:ident indexes $field:ident of $data:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// Its place in tables that have an entry for each.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$name> for Function {
            type Output = $data;

            fn index(&self, id: $name) -> &$data {
                &self.$field[id.index()]
            }
        }

        impl IndexMut<$name> for Function {
            fn index_mut(&mut self, id: $name) -> &mut $data {
                &mut self.$field[id.index()]
            }
        }
    };
}

identifier!(
    /// An instruction, and the register that it gives.
    Value indexes insts of Inst
);
identifier!(
    /// A basic block.
    Block indexes blocks of BlockData
);
identifier!(
    /// An object on the stack.
    Slot indexes slots of SlotData
);

/// A list of values. Most are short, and a long function is faster to walk if they are not scattered.
pub type Values = SmallVec<[Value; 4]>;

/// A line of the user's source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Line {
    /// An index into [`Module::files`](super::Module::files).
    pub file: u32,
    /// Counted from 1.
    pub number: u32,
    /// An index into [`Function::scopes`].
    pub scope: u32,
}

impl Line {
    /// The line of code in our headers and library. Once inlined, it takes the call's line.
    pub const NONE: Line = Line { file: 0, number: 0, scope: 0 };

    /// This line, or `other` if it is none.
    pub fn or(self, other: Line) -> Line {
        if self == Line::NONE { other } else { self }
    }
}

/// An operation and its arguments.
#[derive(Clone, Debug)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// How much of the result is defined.
    pub width: Width,
    /// What is known of the result's preferred word.
    pub known: Bits,
    /// What it does it to.
    pub args: Values,
    /// Where it came from.
    pub line: Line,
    /// What it is to the pointers that are made from it.
    pub origin: Origin,
    /// For a load or store, the source's accesses that it serves. An [`Op::Load`] or [`Op::Store`] that
    /// lists none serves itself.
    pub parts: Vec<Part>,
}

impl Inst {
    /// Whether a load, a store or a count has a mask that can turn it off.
    pub fn is_masked(&self) -> bool {
        self.args.len() > 1 + usize::from(self.op.is_store())
    }
}

/// A way from the end of one block to the start of another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// Where it leads.
    pub to: Block,
    /// The values of that block's parameters.
    pub args: Values,
}

impl From<Block> for Edge {
    fn from(to: Block) -> Edge {
        Edge { to, args: Values::new() }
    }
}

/// How a block chooses among its edges.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ExitKind {
    /// Control never gets here.
    #[default]
    Unreachable,
    /// It has one edge.
    Jump,
    /// It takes edge 0 if its argument, a word, is not zero, and otherwise edge 1.
    Branch {
        /// Which of these the source says to expect: true for edge 0.
        expected: Option<bool>,
    },
    /// It takes the edge listed with its argument's value, or else edge 0. The list is sorted.
    Switch(Vec<(u32, u32)>),
    /// It takes the edge listed at the index that its argument holds, which is in range.
    Table(Vec<u32>),
    /// It returns its arguments.
    Return,
}

/// The end of a block.
#[derive(Clone, Debug, Default)]
pub struct Exit {
    /// How it chooses an edge.
    pub kind: ExitKind,
    /// What it tests or returns.
    pub args: Values,
    /// Where it may go.
    pub edges: SmallVec<[Edge; 2]>,
    /// Where it came from.
    pub line: Line,
    /// What there is to say of the loop that it goes round.
    pub remarks: Vec<Remark>,
}

impl Exit {
    /// An exit that always takes `edge`.
    pub fn jump(edge: Edge, line: Line) -> Exit {
        Exit { kind: ExitKind::Jump, edges: smallvec![edge], line, ..Exit::default() }
    }

    /// An exit that takes the first edge if `condition` is not zero, and otherwise the second.
    pub fn branch(condition: Value, edges: [Edge; 2], line: Line) -> Exit {
        let kind = ExitKind::Branch { expected: None };
        Exit { kind, args: smallvec![condition], edges: edges.into(), line, remarks: Vec::new() }
    }

    /// Every value that it uses, its edges' included.
    pub fn uses(&self) -> impl Iterator<Item = Value> + '_ {
        self.args.iter().chain(self.edges.iter().flat_map(|edge| &edge.args)).copied()
    }

    /// The same, to change.
    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.args.iter_mut().chain(self.edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}

/// The contents of a block.
#[derive(Clone, Debug, Default)]
pub struct BlockData {
    /// The values that its edges supply.
    pub params: Values,
    /// Its instructions in order.
    pub insts: Values,
    /// Its end.
    pub exit: Exit,
}

/// The shape of a stack slot. No other object shares its quadwords.
#[derive(Clone, Copy, Debug)]
pub struct SlotData {
    /// In bytes.
    pub size: u32,
    /// At least 16.
    pub align: u32,
    /// Whether it must stay in memory.
    pub pinned: bool,
    /// Whether it is used after its scope has ended.
    pub is_outlived: bool,
    /// An index into [`Module::objects`](super::Module::objects).
    pub object: u32,
    /// Bit `n` is set if byte `n` is neither padding nor a vector's lane, so that a copy of it must stay
    /// unwritten. The top bit also stands for the bytes beyond.
    pub scalar_bytes: u64,
}

/// What the source says about inlining a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inlining {
    /// Nothing.
    #[default]
    Unspecified,
    /// That it would be good.
    Hinted,
    /// That it must be.
    Always,
    /// That it must not be.
    Never,
}

/// The code of a function.
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// Every instruction made so far, including those that no block holds any longer.
    pub insts: Vec<Inst>,
    /// The blocks, from [`Function::ENTRY`].
    pub blocks: Vec<BlockData>,
    /// The stack slots.
    pub slots: Vec<SlotData>,
    /// The scopes that its lines name. The first holds its parameters.
    pub scopes: Vec<Scope>,
    /// The `asm` statements.
    pub asms: Vec<Asm>,
    /// The most bytes of arguments that any of its calls passes on the stack.
    pub outgoing_bytes: u32,
    /// If it reads unnamed arguments, how many argument registers cannot hold any.
    pub named_registers: Option<u32>,
    /// Whether it calls `setjmp` or its like, so that its locals must stay in memory.
    pub calls_setjmp: bool,
    /// Whether it goes without a prologue and an epilogue, as start-up code may.
    pub is_naked: bool,
    /// Whether the memory checker is to leave it alone.
    pub is_unchecked: bool,
    /// What the source says about inlining it.
    pub inlining: Inlining,
    /// Where it starts.
    pub line: Line,
}

impl Function {
    /// Where a function starts. No edge leads there.
    pub const ENTRY: Block = Block(0);

    /// Adds an empty block.
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default());
        Block(self.blocks.len() as u32 - 1)
    }

    /// Makes an instruction that is in no block yet.
    pub fn add_inst(&mut self, op: Op, width: Width, args: &[Value], line: Line) -> Value {
        let args = SmallVec::from_slice(args);
        self.insts.push(Inst {
            op,
            width,
            known: Bits::UNKNOWN,
            args,
            line,
            origin: Origin::Unclaimed,
            parts: Vec::new(),
        });
        Value(self.insts.len() as u32 - 1)
    }

    /// Adds an instruction at the end of a block.
    pub fn append(&mut self, block: Block, op: Op, width: Width, args: &[Value]) -> Value {
        let value = self.add_inst(op, width, args, self[block].exit.line);
        self[block].insts.push(value);
        value
    }

    /// Turns an instruction into another name for `value`.
    pub fn replace(&mut self, inst: Value, value: Value) {
        self.claim(value, self[inst].origin);
        self[inst].op = Op::Copy;
        self[inst].args = SmallVec::from_slice(&[value]);
    }

    /// Puts a new block on an edge. It passes the edge's arguments.
    pub fn split_edge(&mut self, from: Block, index: usize) -> Block {
        let between = self.add_block();
        let edge = std::mem::replace(&mut self[from].exit.edges[index], between.into());
        self[between].exit = Exit::jump(edge, self[from].exit.line);
        between
    }

    /// Roughly how many machine instructions the function comes to.
    pub fn size(&self) -> usize {
        self.block_ids().map(|block| self.size_of(block)).sum()
    }

    /// Roughly how many machine instructions a block comes to.
    pub fn size_of(&self, block: Block) -> usize {
        let insts = self[block].insts.iter().map(|&value| self.size_of_inst(value));
        insts.sum::<usize>() + self[block].exit.edges.len()
    }

    /// Roughly how many machine instructions one of its own comes to.
    pub fn size_of_inst(&self, value: Value) -> usize {
        match self[value].op {
            op if op.is_leaf() => 0,
            Op::Result(_) | Op::Copy | Op::Aligned | Op::Within(_) | Op::Token | Op::Fence => 0,
            Op::Unwritten(_) | Op::Begin(_) | Op::End(_) | Op::Effect(_) | Op::Count(_) => 0,
            Op::Call(_) | Op::Runtime(_) => 2 + self[value].args.len(),
            Op::Store(access) if access.align < 16 => 3,
            Op::Int(Int::Mul) => 3,
            Op::Int(op) if op.is_division() => 10,
            _ => 1,
        }
    }

    /// The slots whose addresses it takes.
    pub fn used_slots(&self) -> impl Iterator<Item = Slot> {
        self.placed().filter_map(|inst| match inst.op {
            Op::SlotAddress(slot) => Some(slot),
            _ => None,
        })
    }

    /// Whether the function moves the stack pointer after its prologue.
    pub fn has_dynamic_stack(&self) -> bool {
        self.placed().any(|inst| inst.op == Op::SetStackPointer)
    }

    /// A value as a base plus a constant, which may be zero.
    pub fn split_offset(&self, value: Value) -> (Value, u32) {
        self.with_constant(value, Int::Add).unwrap_or((value, 0))
    }

    /// The value that one is, whatever has been promised of it.
    pub fn without_promises(&self, mut value: Value) -> Value {
        while self[value].op.is_promise() {
            value = self[value].args[0];
        }
        value
    }

    /// The operands of a value, if it is this integer operation.
    pub fn operands(&self, value: Value, op: Int) -> Option<(Value, Value)> {
        let inst = &self[value];
        (inst.op == Op::Int(op)).then(|| (inst.args[0], inst.args[1]))
    }

    /// The operands of a value, if it is this integer operation with a constant on the right.
    pub fn with_constant(&self, value: Value, op: Int) -> Option<(Value, u32)> {
        let (a, b) = self.operands(value, op)?;
        Some((a, self.constant_word(b)?))
    }

    /// The word whose complement a value is.
    pub fn complemented(&self, value: Value) -> Option<Value> {
        self.with_constant(value, Int::Xor).filter(|&(_, bits)| bits == u32::MAX).map(|(a, _)| a)
    }

    /// Whether computing a value where the source does not can do no harm.
    pub fn is_speculable(&self, value: Value) -> bool {
        match self[value].op {
            Op::Int(op) if op.is_division() => self[self[value].args[1]].known.ones != 0,
            Op::Runtime(_) => false,
            op => op.is_pure(),
        }
    }

    /// Adds a parameter to a block. Its edges are the caller's business.
    pub fn add_param(&mut self, block: Block, width: Width) -> Value {
        let param = self.add_inst(Op::Parameter, width, &[], Line::NONE);
        self[block].params.push(param);
        param
    }

    /// Adds a stack slot.
    pub fn add_slot(&mut self, size: u32, align: u32) -> Slot {
        self.slots.push(SlotData {
            size,
            align: align.max(16),
            pinned: false,
            is_outlived: false,
            object: Module::TEMPORARY,
            scalar_bytes: 0,
        });
        Slot(self.slots.len() as u32 - 1)
    }

    /// Every block, reachable or not.
    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = Block> + use<> {
        (0..self.blocks.len() as u32).map(Block)
    }

    /// The instructions of every block.
    pub fn placed(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts).map(|&value| &self[value])
    }

    /// The register that a value is, if it is a constant.
    pub fn constant(&self, value: Value) -> Option<u128> {
        match self[value].op {
            Op::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The preferred word of a value, if it is a constant.
    pub fn constant_word(&self, value: Value) -> Option<u32> {
        self.constant(value).map(|bits| (bits >> 96) as u32)
    }
}
