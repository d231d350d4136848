//! The specific intrinsics: `si_` and a mnemonic. Their operands come from the instruction table.

use std::ops::RangeInclusive;

use bumpalo::Bump;
use spu_codegen::ir::AsmPiece;
use spu_codegen::ir::intrinsic::{self, field, is_register, parameters, range, register_form};
use spu_isa::{Class, Opcode, Operand};
use spu_source::{Diagnostic, Span};

use super::call::check_count;
use super::{Builtin, Checker};
use crate::report::{Result, fail};
use crate::tree::{Asm, AsmPart, ExprKind, ExprRef, Stmt, StmtKind, Storage};
use crate::types::{Int, Qualifiers, Type};

/// The intrinsic whose name is `si_` and then `name`.
pub fn find<'a>(name: &str, arena: &'a Bump) -> Option<Builtin<'a>> {
    if let Some(ty) = name.strip_prefix("from_") {
        return scalar_type(ty, arena).map(Builtin::From);
    }
    if let Some(ty) = name.strip_prefix("to_") {
        return scalar_type(ty, arena).map(Builtin::To);
    }
    intrinsic::find(name).map(Builtin::Specific)
}

pub(super) fn scalar_type<'a>(name: &str, arena: &'a Bump) -> Option<Type<'a>> {
    let any_object = Qualifiers { volatile: true, ..Qualifiers::CONST };
    Some(match name {
        "char" => Int::SignedChar.into(),
        "uchar" => Int::UnsignedChar.into(),
        "short" => Int::Short.into(),
        "ushort" => Int::UnsignedShort.into(),
        "int" => Type::INT,
        "uint" => Type::UNSIGNED,
        "llong" => Type::LONG_LONG,
        "ullong" => Type::UNSIGNED_LONG_LONG,
        "float" => Type::FLOAT,
        "double" => Type::DOUBLE,
        "ptr" => Type::VOID.qualified(any_object, arena).pointer(arena),
        _ => return None,
    })
}

impl<'a> Checker<'a, '_> {
    pub(super) fn specific_intrinsic(
        &mut self,
        opcode: Opcode,
        name: &str,
        values: &[ExprRef<'a>],
        at: Span,
    ) -> Result<ExprRef<'a>> {
        if opcode.class() == Class::Absent {
            return fail(
                at,
                format!("`{name}` needs a PowerXCell; the PS3's Cell lacks the instruction"),
            );
        }
        let parameters = parameters(opcode);
        check_count(name, parameters.len(), false, values.len(), at)?;
        let (mut registers, mut immediate) = (Vec::new(), None);
        for (index, (&operand, &value)) in parameters.iter().zip(values).enumerate() {
            if is_register(operand) {
                let role = format_args!("argument {} of `{name}`", index + 1);
                registers.push((operand, self.coerce(value, Type::QWORD, role)?));
            } else {
                immediate = Some((operand, value));
            }
        }
        let ty = if opcode.writes_rt() { Type::QWORD } else { Type::VOID };
        let immediate = match immediate {
            Some((_, value))
                if (self.in_inline_function || self.dialect.follows_gcc)
                    && value.ty.is_integer()
                    && value.constant().is_none() =>
            {
                if let Some((twin, lane)) = register_form(opcode) {
                    let sources = [registers[0].1, self.splat(value, lane)];
                    return Ok(self.instruction(twin, 0, &sources, ty, at));
                }
                return Ok(self.deferred_instruction(opcode, &registers, value, at));
            }
            Some((operand, value)) => {
                field(opcode, operand, self.immediate(value, range(operand), name)?)
            }
            None => 0,
        };
        registers.sort_by_key(|register| register.0 == Operand::Rt);
        let sources: Vec<_> = registers.iter().map(|register| register.1).collect();
        Ok(self.instruction(opcode, immediate, &sources, ty, at))
    }

    pub(super) fn immediate(
        &mut self,
        value: ExprRef<'a>,
        range: RangeInclusive<i128>,
        name: &str,
    ) -> Result<i32> {
        let number = self.integer_value(value, &format!("this argument of `{name}`"))?;
        // Masks such as `0xFFFFFFF0` stand for negative numbers.
        let signed = if value.ty.size() == Some(4) { (number as i32).into() } else { number };
        if range.contains(&signed) {
            return Ok(signed as i32);
        }
        let message = format!(
            "this argument of `{name}` must be from {} to {}, not {number}",
            range.start(),
            range.end()
        );
        Err(Diagnostic::error(value.at, message))
    }

    pub(super) fn instruction(
        &mut self,
        opcode: Opcode,
        immediate: i32,
        sources: &[ExprRef<'a>],
        ty: Type<'a>,
        at: Span,
    ) -> ExprRef<'a> {
        self.node(
            ExprKind::Instruction(opcode, immediate, self.arena.alloc_slice_copy(sources)),
            ty,
            at,
        )
    }

    /// The instruction as an `asm` statement, whose immediate need only be constant after inlining.
    fn deferred_instruction(
        &mut self,
        opcode: Opcode,
        registers: &[(Operand, ExprRef<'a>)],
        immediate: ExprRef<'a>,
        at: Span,
    ) -> ExprRef<'a> {
        let deferred = intrinsic::deferred(opcode);
        let values =
            [self.convert(immediate, Type::INT)].into_iter().chain(registers.iter().map(|it| it.1));
        let inputs: Vec<_> = deferred.inputs.into_iter().zip(values).collect();
        let part = |piece: &AsmPiece| match *piece {
            AsmPiece::Text(ref text) => AsmPart::Text(self.arena.alloc_str(text)),
            AsmPiece::Output(index) => AsmPart::Output(index),
            AsmPiece::Input(index) => AsmPart::Input(index),
            AsmPiece::Unique => AsmPart::Unique,
        };
        let template: Vec<_> = deferred.pieces.iter().map(part).collect();
        let result =
            opcode.writes_rt().then(|| self.new_object(None, Type::QWORD, Storage::Automatic, at));
        let output = result.map(|result| self.object(result, at));
        let asm = self.arena.alloc(Asm {
            template: self.arena.alloc_slice_copy(&template),
            outputs: self.arena.alloc_slice_copy(output.as_slice()),
            inputs: self.arena.alloc_slice_copy(&inputs),
            clobbers: &[],
        });
        let body = self.arena.alloc([Stmt { kind: StmtKind::Asm(asm), at }]);
        let value = result.map(|result| self.load_object(result, at));
        let depth = inputs.iter().map(|input| input.1.depth).max().unwrap_or(0);
        self.node(
            ExprKind::Statements { body, value, depth },
            value.map_or(Type::VOID, |value| value.ty),
            at,
        )
    }
}
