//! The specific intrinsics: `si_` and a mnemonic. Their operands come from the instruction table.

use std::ops::RangeInclusive;

use bumpalo::Bump;
use spu_codegen::ir::AsmInput;
use spu_isa::{Class, LOCAL_STORE_SIZE, Opcode, Operand};
use spu_source::{Diagnostic, Span};

use super::call::check_count;
use super::{Builtin, Checker};
use crate::report::{Result, fail};
use crate::tree::{Asm, AsmPart, ExprKind, ExprRef, Stmt, StmtKind, Storage};
use crate::types::{Int, Lane, Qualifiers, Type};

/// The intrinsic whose name is `si_` and then `name`.
pub fn find<'a>(name: &str, arena: &'a Bump) -> Option<Builtin<'a>> {
    if let Some(ty) = name.strip_prefix("from_") {
        return scalar_type(ty, arena).map(Builtin::From);
    }
    if let Some(ty) = name.strip_prefix("to_") {
        return scalar_type(ty, arena).map(Builtin::To);
    }
    let opcode = Opcode::from_mnemonic(name)?;
    (!opcode.is_branch() && opcode.class() != Class::Hint).then_some(Builtin::Specific(opcode))
}

fn scalar_type<'a>(name: &str, arena: &'a Bump) -> Option<Type<'a>> {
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

fn is_register(operand: Operand) -> bool {
    matches!(operand, Operand::Rt | Operand::Ra | Operand::Rb | Operand::Rc)
}

/// What each argument is: the operands in assembly order, without a mere destination.
fn parameters(opcode: Opcode) -> Vec<Operand> {
    let mut parameters = Vec::new();
    for &operand in opcode.operands() {
        match operand {
            Operand::Rt if !opcode.reads_rt() => {}
            Operand::QuadOffset | Operand::ByteOffset => parameters.extend([Operand::Ra, operand]),
            _ => parameters.push(operand),
        }
    }
    if opcode.reads_rt() && opcode.writes_rt() && opcode != Opcode::Iohl {
        parameters.rotate_left(1);
    }
    parameters
}

/// The values that C may give an immediate.
fn range(operand: Operand) -> RangeInclusive<i128> {
    let local_store = i128::from(LOCAL_STORE_SIZE);
    match operand {
        Operand::S7 | Operand::ByteOffset => -64..=127,
        Operand::S10 => -512..=511,
        Operand::S16 => -32768..=32767,
        Operand::U16 => -32768..=65535,
        Operand::U18 => 0..=local_store - 1,
        Operand::QuadOffset => -8192..=8191,
        Operand::Address | Operand::Label => -local_store / 2..=local_store - 1,
        Operand::StopCode => 0..=0x3FFF,
        _ => 0..=127,
    }
}

/// A value in [`range`] as the instruction's field holds it.
fn field(opcode: Opcode, operand: Operand, value: i32) -> i32 {
    match operand {
        Operand::S7 | Operand::ByteOffset => value << 25 >> 25,
        Operand::S10 if opcode.mnemonic().ends_with("bi") => (value as i8).into(),
        Operand::U16 => value & 0xFFFF,
        Operand::QuadOffset => value & !15,
        Operand::Address | Operand::Label => value & (LOCAL_STORE_SIZE as i32 - 1),
        _ => value,
    }
}

/// The instruction that does the same with a register in place of the immediate, and the elements of that.
fn register_form(opcode: Opcode) -> Option<(Opcode, Lane)> {
    let is_simple =
        matches!(opcode.operands(), [Operand::Rt, Operand::Ra, Operand::S7 | Operand::S10]);
    let stem = opcode.mnemonic().strip_suffix('i').filter(|_| is_simple)?;
    let lane = match stem.trim_end_matches('m').chars().last()? {
        'b' => Lane::I8,
        'h' => Lane::I16,
        _ => Lane::I32,
    };
    // `andbi` and its like have one such form for all widths.
    let twin = Opcode::from_mnemonic(stem).or(Opcode::from_mnemonic(&stem[..stem.len() - 1]))?;
    Some((twin, lane))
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
        let mut inputs = vec![(AsmInput::Immediate, self.convert(immediate, Type::INT))];
        inputs.extend(registers.iter().map(|&(operand, value)| {
            (
                if operand == Operand::Rt && opcode.writes_rt() {
                    AsmInput::Tied(0)
                } else {
                    AsmInput::Register
                },
                value,
            )
        }));
        let input = |operand| {
            AsmPart::Input(
                registers.iter().position(|r| r.0 == operand).map_or(0, |index| index + 1),
            )
        };
        let mut template = vec![AsmPart::Text(opcode.mnemonic())];
        for (index, &operand) in opcode.operands().iter().enumerate() {
            template.push(AsmPart::Text(if index == 0 { " " } else { ", " }));
            match operand {
                Operand::Rt if opcode.writes_rt() => template.push(AsmPart::Output(0)),
                Operand::Rt if !opcode.reads_rt() => template.push(AsmPart::Text("$0")),
                Operand::Channel => template.extend([AsmPart::Text("$ch"), input(operand)]),
                Operand::QuadOffset | Operand::ByteOffset => {
                    template.extend([
                        input(operand),
                        AsmPart::Text("("),
                        input(Operand::Ra),
                        AsmPart::Text(")"),
                    ]);
                }
                _ => template.push(input(operand)),
            }
        }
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

/// Every `si_` intrinsic as a declaration of a C function, for editors.
pub fn prototypes() -> Vec<String> {
    let arena = Bump::new();
    let casts = "char uchar short ushort int uint llong ullong float double".split(' ');
    let casts = casts.filter_map(|name| {
        let ty = scalar_type(name, &arena)?;
        Some(format!("qword si_from_{name}({ty});\n{ty} si_to_{name}(qword);\n"))
    });
    let pointers = "qword si_from_ptr(const volatile void *);\nvoid *si_to_ptr(qword);\n";
    let instructions =
        Opcode::ALL.iter().filter(|opcode| find(opcode.mnemonic(), &arena).is_some());
    let instructions = instructions.map(|&opcode| {
        let declare = |operand| if is_register(operand) { "qword" } else { "int" };
        let list = parameters(opcode).into_iter().map(declare).collect::<Vec<_>>().join(", ");
        let result = if opcode.writes_rt() { "qword" } else { "void" };
        let list = if list.is_empty() { "void" } else { &list };
        format!("{result} si_{}({list});\n", opcode.mnemonic())
    });
    casts.chain([pointers.into()]).chain(instructions).collect()
}
