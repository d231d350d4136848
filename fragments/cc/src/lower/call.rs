//! Calls, and `asm` statements.

use spu_codegen::ir::AsmPiece::{Input, Output, Text};
use spu_codegen::ir::{self, Callee, Emit, Memory, Parameter, Value};

use super::function::Function;
use super::{scalar, size};
use crate::tree::{Asm, ExprRef, Object};
use crate::types::Type;

/// A longer `memcpy` or `memset` is left to the library.
const MOST_INLINE_BYTES: u64 = 64;

/// How a value of a type is passed, unless it is `void`.
pub fn parameter(ty: Type<'_>) -> Option<Parameter> {
    if ty.is_quadword() {
        Some(Parameter::Vector)
    } else if ty.is_aggregate() {
        Some(Parameter::Aggregate { size: size(ty), align: ty.align() })
    } else {
        ty.is_scalar().then(|| Parameter::Scalar(scalar(ty)))
    }
}

fn returns_twice(function: &Object<'_>) -> bool {
    let name = function.symbol().unwrap_or("").trim_start_matches('_');
    function.attributes.get().returns_twice || matches!(name, "setjmp" | "sigsetjmp")
}

impl<'a> Function<'a, '_, '_> {
    pub fn call(
        &mut self,
        callee: ExprRef<'a>,
        arguments: &[ExprRef<'a>],
        e: ExprRef<'a>,
    ) -> Value {
        let function = callee.function();
        if let Some(result) =
            function.and_then(|function| self.inline_memory_call(function, arguments, e))
        {
            return result;
        }
        let callee = match function {
            Some(function) => Callee::Direct(self.unit.callee(function)),
            None => Callee::Indirect(self.value(callee)),
        };
        let arguments: Vec<_> =
            arguments.iter().filter_map(|e| Some((parameter(e.ty)?, self.value(e)))).collect();
        self.locate(e.at);
        let result = self.builder.call(callee, &arguments, parameter(e.ty));
        if function.is_some_and(returns_twice) {
            self.builder.calls_setjmp();
        }
        if function.is_some_and(|function| function.attributes.get().noreturn) {
            self.builder.unreachable();
        }
        let result = result.unwrap_or_else(|| self.builder.undefined());
        self.arrived(e.ty, result)
    }

    /// The library's `memcpy`, or `memset` to zero, of a small constant size.
    fn inline_memory_call(
        &mut self,
        function: &Object<'a>,
        arguments: &[ExprRef<'a>],
        e: ExprRef<'a>,
    ) -> Option<Value> {
        let (name, &[to, source, size]) = (function.symbol()?, arguments) else { return None };
        let size =
            size.constant().filter(|&bytes| bytes <= MOST_INLINE_BYTES && size.ty.is_integer())?
                as u32;
        let clears = name == "memset" && source.constant() == Some(0);
        let copies = name == "memcpy" && source.ty.is_pointer();
        if !(clears || copies)
            || !to.ty.is_pointer()
            || !e.ty.is_pointer()
            || self.unit.defined.contains_key(name)
        {
            return None;
        }
        let [to, source] = [to, source].map(|pointer| Memory::new(self.value(pointer), 1));
        self.locate(e.at);
        if copies {
            self.builder.copy(to, source, size)
        } else {
            self.builder.clear(to, size)
        }
        Some(to.address)
    }

    /// The whole of a register that a variable lives in.
    pub fn read_register(&mut self, number: u8) -> Value {
        let pieces = [Text("lr\t".into()), Output(0), Text(format!(",${number}"))].into();
        self.builder.asm(ir::Asm { pieces, outputs: 1, ..ir::Asm::default() }, &[])[0]
    }

    pub fn write_register(&mut self, number: u8, value: Value) {
        let pieces = [Text(format!("lr\t${number},")), Input(0)].into();
        let inputs = vec![ir::AsmInput::Register];
        self.builder.asm(ir::Asm { pieces, inputs, ..ir::Asm::default() }, &[value]);
    }

    pub fn asm(&mut self, asm: &Asm<'a>, at: spu_source::Span) {
        let places: Vec<_> = asm.outputs.iter().map(|output| self.place(output)).collect();
        let input = |&(how, value): &(ir::AsmInput, ExprRef<'a>)| match how {
            ir::AsmInput::Tied(output) if value.is_place() => self.read(value.ty, places[output]),
            _ => self.value(value),
        };
        let inputs: Vec<_> = asm.inputs.iter().map(input).collect();
        self.locate(at);
        let description = ir::Asm {
            pieces: asm.template.iter().map(Into::into).collect(),
            outputs: asm.outputs.len() as u8,
            inputs: asm.inputs.iter().map(|input| input.0).collect(),
            clobbers: asm.clobbers.to_vec(),
        };
        let results = self.builder.asm(description, &inputs);
        for ((output, place), result) in asm.outputs.iter().zip(places).zip(results) {
            let value = self.narrowed(output.ty, result);
            self.write(output.ty, place, value);
        }
    }
}
