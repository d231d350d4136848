//! Builds functions for the front end: blocks, control flow and memory.

mod arithmetic;
mod call;
mod checks;
mod convert;
mod long;
mod types;
mod vector;

use rustc_hash::FxHashSet;
use smallvec::smallvec;
use spu_isa::Opcode;

pub use call::{Argument, Callee, Parameter, Returned, Signature};
pub use types::{Binary, Compare, Memory, Scalar, Type};

use super::{
    Access, Asm, Block, Cargo, Edge, Effect, Emit, Exit, ExitKind, Function, Inlining, Int, Line,
    Op, Origin, Region, Scope, Slot, Symbol, Value, Width,
};

/// Copies and clears of more quadwords than this become loops.
const UNROLLED_QUADS: u32 = 16;

/// Makes one function, an instruction at a time, at the end of the current block.
///
/// Whatever ends a block starts a new one that nothing reaches, so dead code needs no care. A block
/// that is never ended is unreachable. A value may be used only where its definition has run: carry
/// one that depends on the path taken, such as a phi, through a slot.
/// Constants come from [`Emit`].
pub struct Builder {
    function: Function,
    current: Block,
    line: Line,
    returns: Option<Parameter>,
    /// Where a result too large for registers goes.
    result_address: Option<Value>,
    /// How many bytes of named parameters are on the stack.
    named_on_stack: u32,
    /// Results of `float` multiplication, which an addition of them may fuse with.
    products: FxHashSet<Value>,
    contracts: bool,
}

impl Emit for Builder {
    fn function(&self) -> &Function {
        &self.function
    }

    fn emit(&mut self, op: Op, width: Width, args: &[Value]) -> Value {
        let value = self.function.add_inst(op, width, args, self.line);
        self.function[self.current].insts.push(value);
        value
    }
}

impl Builder {
    /// Starts a function, and gives a value for each parameter: a scalar or vector itself, or the
    /// address of an aggregate's private copy.
    pub fn new(signature: &Signature, line: Line) -> (Builder, Vec<Value>) {
        let mut function = Function { line, scopes: vec![Scope::default()], ..Function::default() };
        let current = function.add_block();
        let mut builder = Builder {
            function,
            current,
            line,
            returns: signature.returns,
            result_address: None,
            named_on_stack: 0,
            products: FxHashSet::default(),
            contracts: true,
        };
        let parameters = builder.receive(signature);
        (builder, parameters)
    }

    /// Ends the function. If the current block is open it returns nothing.
    pub fn finish(mut self, inlining: Inlining) -> Function {
        self.ret(None);
        Function { inlining, ..self.function }
    }

    /// Sets the line of the instructions that follow.
    pub fn set_line(&mut self, line: Line) {
        self.line = line;
    }

    /// Adds a scope within `parent`, for lines to name.
    pub fn open_scope(&mut self, parent: u32) -> u32 {
        self.function.add_scope(parent, None)
    }

    /// The same for a call at this line that has been inlined already.
    pub fn open_call(&mut self, callee: Symbol, line: Line) -> u32 {
        self.function.add_scope(line.scope, Some((callee, line)))
    }

    /// The same for a zone, which is this one of [`Module::marks`](super::Module::marks).
    pub fn open_zone(&mut self, parent: u32, mark: u32) -> u32 {
        let scope = self.open_scope(parent);
        if scope != parent {
            self.function.scopes[scope as usize].zone = Some(mark);
        }
        scope
    }

    /// Gives a number to a counter, which is this one of [`Module::marks`](super::Module::marks).
    pub fn count(&mut self, mark: u32, value: Value) {
        self.emit(Op::Count(mark), Width::Word, &[value]);
    }

    /// Notes that the function calls `setjmp`, or another function that returns twice.
    pub fn calls_setjmp(&mut self) {
        self.function.calls_setjmp = true;
    }

    /// Says whether `float` products may fuse with sums, as they do at first.
    pub fn set_contraction(&mut self, contracts: bool) {
        self.contracts = contracts;
    }

    /// Makes an empty block.
    pub fn new_block(&mut self) -> Block {
        self.function.add_block()
    }

    /// Continues at the end of `block`. The current block does not fall into it.
    pub fn switch_to(&mut self, block: Block) {
        self.current = block;
    }

    fn end(&mut self, kind: ExitKind, args: Vec<Value>, edges: Vec<Edge>) {
        self.function[self.current].exit = Exit {
            kind,
            args: args.into(),
            edges: edges.into(),
            line: self.line,
            remarks: Vec::new(),
        };
        self.current = self.new_block();
    }

    /// Ends the block with a jump.
    pub fn jump(&mut self, to: Block) {
        self.end(ExitKind::Jump, Vec::new(), vec![to.into()]);
    }

    /// Ends the block with a test of whether a 32-bit integer is other than zero. `expected` is what
    /// the source says to expect of that.
    pub fn branch(&mut self, condition: Value, yes: Block, no: Block, expected: Option<bool>) {
        self.end(ExitKind::Branch { expected }, vec![condition], vec![yes.into(), no.into()]);
    }

    /// Ends the block with a choice among distinct cases, of which only the bits of `ty` count.
    ///
    /// A computed `goto` is a switch too, with small integers as the labels' addresses.
    pub fn switch(&mut self, ty: Type, value: Value, cases: &[(u64, Block)], default: Block) {
        if ty == Type::I64 {
            return self.switch_long(value, cases, default);
        }
        let mut edges = vec![default];
        edges.extend(cases.iter().map(|&(_, block)| block).filter(|&block| block != default));
        edges[1..].sort_unstable();
        edges.dedup();
        let edge_to = |block| edges[1..].binary_search(&block).map_or(0, |index| index as u32 + 1);
        let mut list: Vec<_> = cases.iter().map(|&(case, to)| (case as u32, edge_to(to))).collect();
        list.sort_unstable();
        self.end(ExitKind::Switch(list), vec![value], edges.into_iter().map(Edge::from).collect());
    }

    /// Ends the block with a promise that control never gets here.
    pub fn unreachable(&mut self) {
        self.end(ExitKind::Unreachable, Vec::new(), Vec::new());
    }

    /// The address of a symbol.
    pub fn address(&mut self, symbol: Symbol) -> Value {
        self.emit(Op::Address(symbol, 0), Width::Word, &[])
    }

    /// Makes room on the stack for an object that lasts as long as the call.
    pub fn new_slot(&mut self, size: u32, align: u32) -> Slot {
        self.function.add_slot(size, align)
    }

    /// The address of a slot.
    pub fn slot_address(&mut self, slot: Slot) -> Value {
        self.emit(Op::SlotAddress(slot), Width::Word, &[])
    }

    /// A pointer, with the promise that it is a multiple of `align`. Pass it through here before
    /// adding a member's offset or an index, and the members' places in their quadwords are known.
    pub fn assume_aligned(&mut self, pointer: Value, align: u32) -> Value {
        if align >= 16 { self.emit(Op::Aligned, Width::Word, &[pointer]) } else { pointer }
    }

    /// A pointer, with the promise that it leads into a region. That says what `key` is.
    pub fn within(&mut self, region: Region, pointer: Value, key: Value) -> Value {
        self.emit(Op::Within(region), Width::Word, &[pointer, key])
    }

    fn temporary(&mut self, size: u32, align: u32) -> Value {
        let slot = self.new_slot(size, align);
        self.slot_address(slot)
    }

    fn load_as(&mut self, cargo: Cargo, size: u32, from: Memory) -> Value {
        self.emit(Op::Load(from.access(cargo, size)), Width::holding(size), &[from.address])
    }

    fn store_as(&mut self, cargo: Cargo, size: u32, to: Memory, value: Value) {
        self.emit(Op::Store(to.access(cargo, size)), Width::Word, &[to.address, value]);
    }

    /// Loads 1 to 16 bytes that are being copied, to their [position](Access::position).
    pub fn load_bytes(&mut self, size: u32, from: Memory) -> Value {
        self.load_as(Cargo::Bytes, size, from)
    }

    /// Stores such bytes.
    pub fn store_bytes(&mut self, size: u32, to: Memory, value: Value) {
        self.store_as(Cargo::Bytes, size, to, value);
    }

    /// Loads a scalar, extended to 32 bits if it is narrower.
    pub fn load(&mut self, scalar: Scalar, from: Memory) -> Value {
        let bytes = self.load_as(Cargo::Scalar, scalar.size(), from);
        self.extend(scalar, bytes)
    }

    /// The same for bits that are only to be stored again, such as those around a bit-field.
    pub fn load_to_keep(&mut self, scalar: Scalar, from: Memory) -> Value {
        let bytes = self.load_bytes(scalar.size(), from);
        self.extend(scalar, bytes)
    }

    /// Stores a scalar, or as much of a 32-bit value as a narrower one holds.
    pub fn store(&mut self, scalar: Scalar, to: Memory, value: Value) {
        self.store_as(Cargo::Scalar, scalar.size(), to, value);
    }

    /// Loads a vector.
    pub fn load_vector(&mut self, from: Memory) -> Value {
        self.load_as(Cargo::Vector, 16, from)
    }

    /// Stores a vector.
    pub fn store_vector(&mut self, to: Memory, value: Value) {
        self.store_as(Cargo::Vector, 16, to, value);
    }

    /// Copies `size` bytes between places that are the same or do not overlap.
    pub fn copy(&mut self, to: Memory, from: Memory, size: u32) {
        self.for_each_piece(size, |builder, offset, size| {
            let address = builder.int(Int::Add, from.address, offset);
            let piece = builder.load_bytes(size, Memory { address, ..from });
            let address = builder.int(Int::Add, to.address, offset);
            builder.store_bytes(size, Memory { address, ..to }, piece);
        });
    }

    /// Sets `size` bytes to zero.
    pub fn clear(&mut self, to: Memory, size: u32) {
        self.for_each_piece(size, |builder, offset, size| {
            let zero = builder.quad(0);
            let address = builder.int(Int::Add, to.address, offset);
            builder.store_bytes(size, Memory { address, ..to }, zero);
        });
    }

    /// Runs `piece` on the offset and size of every 16 bytes, and of what is left over.
    fn for_each_piece(&mut self, size: u32, mut piece: impl FnMut(&mut Builder, Value, u32)) {
        let mut done = 0;
        if size / 16 > UNROLLED_QUADS {
            done = size & !15;
            let (body, after) = (self.new_block(), self.new_block());
            let offset = self.function.add_param(body, Width::Word);
            let first = Edge { to: body, args: smallvec![self.word(0)] };
            self.function[self.current].exit = Exit::jump(first, self.line);
            self.current = body;
            piece(self, offset, 16);
            let next = self.offset(offset, 16);
            let finished = self.int_with(Int::Equal, next, done);
            let edges = [after.into(), Edge { to: body, args: smallvec![next] }];
            self.function[body].exit = Exit::branch(finished, edges, self.line);
            self.current = after;
        }
        for start in (done..size).step_by(16) {
            let offset = self.word(start);
            piece(self, offset, (size - start).min(16));
        }
    }

    /// Makes room on the stack until the function returns or [`Builder::restore_stack`] takes it back.
    pub fn alloca(&mut self, size: Value, align: u32) -> Value {
        let align = align.max(16);
        let padded = self.offset(size, align - 1);
        let padded = self.int_with(Int::And, padded, !15);
        let old = self.save_stack();
        let new = self.int(Int::Sub, old, padded);
        self.restore_stack(new);
        let room = self.emit(Op::AboveCallArea, Width::Word, &[new]);
        let room = self.offset(room, align - 16);
        let room = self.int_with(Int::And, room, align.wrapping_neg());
        self.effect(Effect::Alloca, &[room, size]);
        // The pointer finds its object only once that exists.
        let room = self.emit(Op::Fence, Width::Word, &[room]);
        self.claim(room, Origin::Cast)
    }

    /// The stack pointer.
    pub fn save_stack(&mut self) -> Value {
        self.emit(Op::StackPointer, Width::Word, &[])
    }

    /// Frees what was allocated since `saved` was the stack pointer.
    pub fn restore_stack(&mut self, saved: Value) {
        self.emit(Op::SetStackPointer, Width::Word, &[saved]);
    }

    /// Any SPU instruction but a branch or hint. `sources` are those that it reads of `ra`, `rb`, `rc`
    /// and `rt`, in that order, so a store's value is last. `immediate` is in range, and in the units of
    /// [`spu_isa::Instruction::imm`]; `lqr` and `stqr` take it as an address.
    pub fn spu(&mut self, opcode: Opcode, immediate: i32, sources: &[Value]) -> Value {
        if opcode.class() != spu_isa::Class::LoadStore {
            return self.emit(Op::Spu(opcode, immediate), Width::Quad, sources);
        }
        let (terms, stored) = sources.split_at(sources.len() - usize::from(opcode.reads_rt()));
        let start = self.word(immediate as u32);
        let sum = terms.iter().fold(start, |sum, &term| self.int(Int::Add, term, sum));
        let place = Memory::new(self.int_with(Int::And, sum, !15), 16);
        match *stored {
            [value] => {
                self.store_vector(place, value);
                value
            }
            _ => self.load_vector(place),
        }
    }

    /// An `asm` statement, with a value for each of its inputs. It gives its outputs.
    pub fn asm(&mut self, asm: Asm, inputs: &[Value]) -> Vec<Value> {
        let outputs = asm.outputs;
        self.function.asms.push(asm);
        let index = self.function.asms.len() as u32 - 1;
        let statement = self.emit(Op::Asm(index), Width::Word, inputs);
        (0..outputs).map(|index| self.emit(Op::Result(index), Width::Quad, &[statement])).collect()
    }
}

impl Memory {
    fn access(self, cargo: Cargo, size: u32) -> Access {
        Access {
            size: size as u8,
            align: self.align.clamp(1, 16) as u8,
            volatile: self.volatile,
            cargo,
        }
    }
}
