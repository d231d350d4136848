//! The ABI's rules for arguments and results. Past here a call passes plain quadwords.

use super::{Builder, Memory, Scalar, Type};
use crate::ir::{
    ARGUMENT_REGISTERS, Access, Emit, ExitKind, Function, Int, Op, STACK_ARGUMENTS, Symbol, Value,
    Width,
};

/// The type of a parameter or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// An integer, pointer or floating-point number. Its receiver extends a narrow one.
    Scalar(Scalar),
    /// A vector.
    Vector,
    /// A struct or union, which the builder takes and gives by its address.
    Aggregate {
        /// In bytes.
        size: u32,
        /// What its address is a multiple of.
        align: u32,
    },
}

/// The named parameters and the result of a function.
#[derive(Clone, Debug, Default)]
pub struct Signature {
    /// In order.
    pub parameters: Vec<Parameter>,
    /// `None` for `void`.
    pub returns: Option<Parameter>,
}

/// What a call calls.
#[derive(Clone, Copy, Debug)]
pub enum Callee {
    /// A function by name.
    Direct(Symbol),
    /// The function at an address.
    Indirect(Value),
}

/// An argument, named or not: its type, and its value or an aggregate's address.
pub type Argument = (Parameter, Value);

/// A call's result: a value, the address of a temporary copy of an aggregate, or nothing.
pub type Returned = Option<Value>;

impl Parameter {
    fn quads(self) -> u32 {
        match self {
            Parameter::Aggregate { size, .. } => size.div_ceil(16),
            _ => 1,
        }
    }

    fn stack_size(self) -> u32 {
        self.quads().saturating_mul(16)
    }

    fn width(self) -> Width {
        match self {
            Parameter::Scalar(scalar) => scalar.ty().width(),
            _ => Width::Quad,
        }
    }
}

/// Whether a result goes through a hidden first argument.
fn is_returned_in_memory(returns: Option<Parameter>) -> bool {
    returns.is_some_and(|result| result.quads() > ARGUMENT_REGISTERS)
}

/// How many arguments go in registers: all before the first that does not fit whole.
fn count_in_registers(hidden: bool, arguments: impl Iterator<Item = Parameter>) -> usize {
    let ends = arguments.scan(u32::from(hidden), |end, argument| {
        *end = end.saturating_add(argument.quads());
        Some(*end)
    });
    ends.take_while(|&end| end <= ARGUMENT_REGISTERS).count()
}

impl Builder {
    pub(super) fn receive(&mut self, signature: &Signature) -> Vec<Value> {
        let hidden = is_returned_in_memory(signature.returns);
        let count = count_in_registers(hidden, signature.parameters.iter().copied());
        let (in_registers, on_stack) = signature.parameters.split_at(count);
        let next = |this: &mut Builder, width| this.function.add_param(Function::ENTRY, width);
        self.result_address = hidden.then(|| next(self, Width::Word));
        let mut values = Vec::new();
        for &ty in in_registers {
            let quads: Vec<_> = (0..ty.quads()).map(|_| next(self, ty.width())).collect();
            values.push(self.assemble(ty, &quads));
        }
        for &ty in on_stack {
            let entry = self.emit(Op::EntryStack, Width::Word, &[]);
            let address = self.offset(entry, STACK_ARGUMENTS.wrapping_add(self.named_on_stack));
            values.push(self.fetch(ty, address));
            self.named_on_stack = self.named_on_stack.saturating_add(ty.stack_size());
        }
        values
    }

    /// The argument that is on the stack at `address`.
    fn fetch(&mut self, ty: Parameter, address: Value) -> Value {
        if matches!(ty, Parameter::Aggregate { .. }) {
            return address;
        }
        let quad = self.load_vector(Memory::new(address, 16));
        self.assemble(ty, &[quad])
    }

    /// Stores the arguments that do not fit in registers.
    fn pass_on_stack(&mut self, arguments: &[Argument]) {
        let mut used = 0u32;
        for &(ty, value) in arguments {
            let stack = self.save_stack();
            let to = Memory::new(self.offset(stack, STACK_ARGUMENTS.wrapping_add(used)), 16);
            match ty {
                Parameter::Aggregate { size, align } => {
                    self.copy(to, Memory::new(value, align), size)
                }
                _ => self.store_vector(to, value),
            }
            used = used.saturating_add(ty.stack_size());
        }
        self.function.outgoing_bytes = self.function.outgoing_bytes.max(used);
    }

    /// The value that arrives in `quads`.
    fn assemble(&mut self, ty: Parameter, quads: &[Value]) -> Value {
        match ty {
            Parameter::Scalar(scalar) => self.extend(scalar, quads[0]),
            Parameter::Vector => quads[0],
            Parameter::Aggregate { size, align } => {
                let copy = self.temporary(size, align);
                for (start, &quad) in (0..size).step_by(16).zip(quads) {
                    let piece = (size - start).min(16);
                    let bytes = self.move_bytes(quad, piece, 0, Access::position(piece));
                    let address = self.offset(copy, start);
                    self.store_bytes(piece, Memory::new(address, 16), bytes);
                }
                copy
            }
        }
    }

    /// Appends the quadwords in which a value travels.
    fn disassemble(&mut self, (ty, value): Argument, quads: &mut Vec<Value>) {
        let Parameter::Aggregate { size, align } = ty else { return quads.push(value) };
        for start in (0..size).step_by(16) {
            let piece = (size - start).min(16);
            let address = self.offset(value, start);
            let bytes = self.load_bytes(piece, Memory::new(address, align));
            quads.push(self.move_bytes(bytes, piece, Access::position(piece), 0));
        }
    }

    /// Calls a function. Unnamed arguments are passed like the others.
    pub fn call(
        &mut self,
        callee: Callee,
        arguments: &[Argument],
        returns: Option<Parameter>,
    ) -> Returned {
        let (symbol, mut quads) = match callee {
            Callee::Direct(symbol) => (Some(symbol), Vec::new()),
            Callee::Indirect(address) => (None, vec![address]),
        };
        let hidden = match returns {
            Some(Parameter::Aggregate { size, align }) if is_returned_in_memory(returns) => {
                Some(self.temporary(size, align))
            }
            _ => None,
        };
        quads.extend(hidden);
        let count = count_in_registers(hidden.is_some(), arguments.iter().map(|it| it.0));
        for &argument in &arguments[..count] {
            self.disassemble(argument, &mut quads);
        }
        self.pass_on_stack(&arguments[count..]);
        let call = self.emit(Op::Call(symbol), Width::Word, &quads);
        if hidden.is_some() {
            return hidden;
        }
        let ty = returns?;
        let results: Vec<_> = (0..ty.quads())
            .map(|index| self.emit(Op::Result(index as u8), ty.width(), &[call]))
            .collect();
        Some(self.assemble(ty, &results))
    }

    /// Ends the block by returning a value, the aggregate at an address, or nothing.
    pub fn ret(&mut self, result: Returned) {
        let mut quads = Vec::new();
        match (self.returns.zip(result), self.result_address) {
            (Some((Parameter::Aggregate { size, align }, from)), Some(to)) => {
                self.copy(Memory::new(to, align), Memory::new(from, align), size);
                quads.push(to);
            }
            (Some(result), _) => self.disassemble(result, &mut quads),
            (None, _) => {}
        }
        self.end(ExitKind::Return, quads, Vec::new());
    }

    /// Starts the `va_list` at `list`: two pointers, 16 bytes apart. `va_copy` is a plain copy.
    pub fn va_start(&mut self, list: Value) {
        let named = self.function[Function::ENTRY].params.len() as u32;
        let (named, first) = match self.named_on_stack {
            0 => (named, (16 * (ARGUMENT_REGISTERS - named)).wrapping_neg()),
            bytes => (ARGUMENT_REGISTERS, STACK_ARGUMENTS.wrapping_add(bytes)),
        };
        self.function.named_registers = Some(named);
        let entry = self.emit(Op::EntryStack, Width::Word, &[]);
        let next = self.offset(entry, first);
        self.store(Scalar::U32, Memory::new(list, 16), next);
        let skip_field = self.offset(list, 16);
        self.store(Scalar::U32, Memory::new(skip_field, 16), entry);
    }

    /// Takes the next argument from the `va_list` at `list`: its value, or an aggregate's address.
    pub fn va_arg(&mut self, list: Value, ty: Parameter) -> Value {
        let size = ty.stack_size();
        let next = self.load(Scalar::U32, Memory::new(list, 16));
        let skip_field = self.offset(list, 16);
        let skip = self.load(Scalar::U32, Memory::new(skip_field, 16));
        let left_in_registers = self.int(Int::Sub, skip, next);
        let needed = self.word(size);
        let overflows = self.int(Int::GreaterUnsigned, needed, left_in_registers);
        let on_stack = self.offset(skip, STACK_ARGUMENTS);
        let address = self.select(Type::I32, overflows, on_stack, next);
        let after = self.offset(address, size);
        self.store(Scalar::U32, Memory::new(list, 16), after);
        self.fetch(ty, address)
    }
}
