//! The ABI's rules for arguments and results. Past here a call passes plain quadwords.

use super::{Builder, Memory, Scalar, Type};
use crate::ir::{
    ARGUMENT_REGISTERS, Access, Call, Emit, ExitKind, Function, Int, Op, Symbol, Value, Width,
};

/// The type of a parameter or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// An integer, pointer or floating-point number. Its receiver extends a narrow one.
    Scalar(Scalar),
    /// A vector.
    Vector,
    /// A struct or union, which the builder takes and gives by its address.
    Aggregate { size: u32, align: u32 },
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

/// How many quadwords go in registers: all before the first argument that does not fit whole.
fn count_in_registers(hidden: bool, arguments: impl Iterator<Item = Parameter>) -> u8 {
    let ends = arguments.scan(u32::from(hidden), |end, argument| {
        *end = end.saturating_add(argument.quads());
        Some(*end)
    });
    ends.take_while(|&end| end <= ARGUMENT_REGISTERS).last().unwrap_or(hidden.into()) as u8
}

impl Builder {
    pub(super) fn receive(&mut self, signature: &Signature) -> Vec<Value> {
        let hidden = is_returned_in_memory(signature.returns);
        let parameters = signature.parameters.iter().copied();
        self.function.in_registers = count_in_registers(hidden, parameters.clone());
        let next = |this: &mut Builder, width| this.function.add_param(Function::ENTRY, width);
        self.result_address = hidden.then(|| next(self, Width::Word));
        let receive = |parameter: Parameter| {
            let quads: Vec<_> =
                (0..parameter.quads()).map(|_| next(self, parameter.width())).collect();
            self.assemble(parameter, &quads)
        };
        parameters.map(receive).collect()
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
        for &argument in arguments {
            self.disassemble(argument, &mut quads);
        }
        let in_registers = count_in_registers(hidden.is_some(), arguments.iter().map(|a| a.0));
        let call = self.emit(Op::Call(Call { symbol, in_registers }), Width::Word, &quads);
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
        self.function.reads_varargs = true;
        let named = self.function[Function::ENTRY].params.len() as u32;
        let in_registers = u32::from(self.function.in_registers);
        let first = if named > in_registers {
            32 + 16 * (named - in_registers)
        } else {
            (16 * (ARGUMENT_REGISTERS - named)).wrapping_neg()
        };
        let entry = self.emit(Op::EntryStack, Width::Word, &[]);
        let next = self.offset(entry, first);
        self.store(Scalar::U32, Memory::new(list, 16), next);
        let skip_field = self.offset(list, 16);
        self.store(Scalar::U32, Memory::new(skip_field, 16), entry);
    }

    /// Takes the next argument from the `va_list` at `list`: its value, or an aggregate's address.
    pub fn va_arg(&mut self, list: Value, ty: Parameter) -> Value {
        let size = ty.quads() * 16;
        let next = self.load(Scalar::U32, Memory::new(list, 16));
        let skip_field = self.offset(list, 16);
        let skip = self.load(Scalar::U32, Memory::new(skip_field, 16));
        let left_in_registers = self.int(Int::Sub, skip, next);
        let needed = self.word(size);
        let overflows = self.int(Int::GreaterUnsigned, needed, left_in_registers);
        let on_stack = self.offset(skip, 32);
        let address = self.select(Type::I32, overflows, on_stack, next);
        let after = self.offset(address, size);
        self.store(Scalar::U32, Memory::new(list, 16), after);
        if matches!(ty, Parameter::Aggregate { .. }) {
            return address;
        }
        let quad = self.load_vector(Memory::new(address, 16));
        self.assemble(ty, &[quad])
    }
}
