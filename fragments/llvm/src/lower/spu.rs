//! The SPU's intrinsics. The crate's documentation lists them.

use spu_codegen::ir::intrinsic::{self, is_register};
use spu_codegen::ir::{
    Binary, Effect, Emit, Int, Line, Mark, MarkKind, Number, Origin, Parameter, Region, Scalar,
    Value,
};
use spu_isa::{Class, Opcode, Operand};

use super::function::Function;
use super::value::{Held, leaves, scalar};
use crate::syntax::{Argument, Attributes, Meta, Type, Typed};
use crate::{Result, unsupported};

fn constant(name: &str, value: &Typed) -> Result<u32> {
    value.bits().map(|bits| bits as u32).ok_or_else(|| format!("`spu.{name}` needs a constant"))
}

fn lane(ty: &Type) -> Result<Scalar> {
    scalar(ty).map_or_else(|| unsupported(format_args!("a vector of `{ty}`")), Ok)
}

impl<'a> Function<'a, '_, '_> {
    /// A call of `spu.` and then `name`.
    pub fn spu_intrinsic(
        &mut self,
        name: &str,
        result: &Type,
        arguments: &[Argument<'a>],
        attributes: &Attributes<'a>,
    ) -> Result<Held> {
        let (name, suffix) = name.split_once('.').unwrap_or((name, ""));
        if arguments.iter().any(|it| it.attributes.pointee.is_some() || it.value.ty.bits() > 128) {
            return Err(format!("`spu.{name}` takes and gives registers, and no struct"));
        }
        let operands: Vec<_> = arguments.iter().map(|it| &it.value).collect();
        let mut registers = Vec::new();
        for Argument { value, attributes } in arguments {
            self.one(value)?;
            registers.extend(self.passed(value, attributes.has("signext"))?);
        }
        let builder = &mut self.builder;
        let register = match (name, &operands[..], &registers[..]) {
            ("move", _, &[value]) if *result == Type::Pointer => builder.claim(value, Origin::Cast),
            ("move", _, &[value]) => value,
            ("splat", [element], &[value]) => builder.splat(lane(&element.ty)?, value),
            ("extract", _, &[vector, index]) => builder.extract(lane(result)?, vector, index),
            ("insert", [element, ..], &[value, vector, index]) => {
                builder.insert(lane(&element.ty)?, vector, index, value)
            }
            ("promote", [element, _], &[value, index]) => {
                let vector = builder.undefined();
                builder.insert(lane(&element.ty)?, vector, index, value)
            }
            ("divide", _, &[a, b]) => builder.vector_binary(Binary::Div, Scalar::F32, a, b),
            ("aligned", _, &[pointer]) => builder.assume_aligned(pointer, 16),
            ("instance", [_, size], &[pointer, _]) => {
                builder.claim(pointer, Origin::Instance(constant(name, size)?))
            }
            ("common", _, &[pointer]) => {
                let key = builder.undefined();
                builder.within(Region::Common, pointer, key)
            }
            ("element", [_, _, size, align, is_fetched], &[pointer, index, ..]) => {
                let (size, is_aligned) = (constant(name, size)?, constant(name, align)? >= 16);
                let is_fetched = constant(name, is_fetched)? != 0;
                let pointer = builder.assume_aligned(pointer, constant(name, align)?);
                builder.within(Region::Instance { size, is_aligned, is_fetched }, pointer, index)
            }
            ("va_start", _, &[list]) => {
                builder.va_start(list);
                list
            }
            ("va_arg", [_, size], &[list, _]) => builder
                .va_arg(list, Parameter::Aggregate { size: constant(name, size)?, align: 16 }),
            ("check", [effect, rest @ ..], [_, values @ ..]) => {
                self.check(constant(name, effect)?, rest, values)?
            }
            // The survey of the function has found it.
            ("zone", ..) => builder.undefined(),
            ("count" | "plot", [.., amount], &[_, _, value]) => {
                let number = number(&amount.ty, suffix == "unsigned")?;
                let kind =
                    if name == "plot" { MarkKind::Plot(number) } else { MarkKind::Count(number) };
                let mark = self.add_mark(kind, arguments, attributes.attached("dbg"))?;
                self.builder.count(mark, value);
                value
            }
            _ => self.instruction_named(name, &operands, &registers)?,
        };
        let count = leaves(result)?.len();
        self.narrowed(result, vec![register; count])
    }

    fn check(&mut self, effect: u32, operands: &[&Typed<'a>], values: &[Value]) -> Result<Value> {
        let mut values = values.to_vec();
        let effect = Effect::ALL.get(effect as usize).filter(|_| (1..=3).contains(&values.len()));
        let &effect = effect.ok_or("`spu.check` takes an effect's number and its operands")?;
        if let (Effect::Send, [sent]) = (effect, operands) {
            values.push(self.builder.doubleword(self.scalar_bytes(sent)));
        }
        self.builder.effect(effect, &values);
        Ok(self.builder.undefined())
    }

    pub fn zone(&mut self, arguments: &[Argument<'a>], at: &Meta<'a>) -> Result<()> {
        let mark = self.add_mark(MarkKind::Zone(None), arguments, at)?;
        if let Some(location) = self.unit.source.node(at) {
            self.add_zone(&location, mark);
        }
        Ok(())
    }

    /// Adds a mark to the module, and gives its index. The first two arguments are its name.
    fn add_mark(
        &mut self,
        kind: MarkKind,
        arguments: &[Argument<'a>],
        at: &Meta<'a>,
    ) -> Result<u32> {
        let line = self.unit.source.node(at).map_or(Line::NONE, |location| self.place_of(location));
        let name = match arguments {
            [text, length, ..] => {
                length.value.bits().and_then(|it| self.unit.string(&text.value, it as usize))
            }
            _ => None,
        };
        let Some(name) =
            name.filter(|it| (1..=Mark::LONGEST_NAME).contains(&it.len()) && !it.contains('\0'))
        else {
            self.unit.line = line;
            let most = Mark::LONGEST_NAME;
            return Err(format!(
                "the name of a zone or a counter must be a string literal of 1 to {most} bytes"
            ));
        };
        let module = &mut self.unit.module;
        let file = if line == Line::NONE {
            String::new()
        } else {
            module.files[line.file as usize].clone()
        };
        module.marks.push(Mark { name, file, line: line.number, kind });
        Ok(module.marks.len() as u32 - 1)
    }

    fn instruction_named(
        &mut self,
        name: &str,
        operands: &[&Typed<'a>],
        values: &[Value],
    ) -> Result<Value> {
        let opcode = intrinsic::find(name)
            .ok_or_else(|| format!("there is no intrinsic `spu.{name}` with these operands"))?;
        let parameters = intrinsic::parameters(opcode);
        if opcode.class() == Class::Absent {
            return Err(format!(
                "`si_{name}` needs a PowerXCell; the PS3's Cell lacks the instruction"
            ));
        } else if parameters.len() != values.len() {
            return Err(format!(
                "`si_{name}` takes {} arguments, not {}",
                parameters.len(),
                values.len()
            ));
        }
        let mut registers: Vec<_> =
            parameters.iter().copied().zip(values.iter().copied()).collect();
        let mut immediate = 0;
        if let Some(index) = parameters.iter().position(|&it| !is_register(it)) {
            let ((operand, value), given) = (registers.remove(index), operands[index]);
            let Some(bits) = given.bits() else {
                let sources: Vec<_> = registers.iter().map(|it| it.1).collect();
                return Ok(self.without_constant(opcode, value, &sources));
            };
            let (number, range) = (bits as i32, intrinsic::range(operand));
            if !range.contains(&number.into()) {
                let (least, most) = range.into_inner();
                return Err(format!(
                    "the constant of `si_{name}` must be from {least} to {most}, not {number}"
                ));
            }
            immediate = intrinsic::field(opcode, operand, number);
        }
        registers.sort_by_key(|register| register.0 == Operand::Rt);
        let sources: Vec<_> = registers.iter().map(|register| register.1).collect();
        Ok(self.builder.spu(opcode, immediate, &sources))
    }

    /// An instruction whose immediate is no constant, or not yet.
    fn without_constant(&mut self, opcode: Opcode, immediate: Value, sources: &[Value]) -> Value {
        let builder = &mut self.builder;
        if let Some((twin, lane)) = intrinsic::register_form(opcode) {
            let operand = builder.splat(lane, immediate);
            return builder.spu(twin, 0, &[sources[0], operand]);
        }
        let to_float = matches!(opcode, Opcode::Csflt | Opcode::Cuflt);
        if !to_float && !matches!(opcode, Opcode::Cflts | Opcode::Cfltu) {
            let outputs =
                builder.asm(intrinsic::deferred(opcode), &[&[immediate], sources].concat());
            return outputs.first().copied().unwrap_or(immediate);
        }
        // A scale costs a multiplication. 2^-127 is no float, so the instruction does one halving itself.
        let (op, bias) = if to_float { (Binary::Sub, 128) } else { (Binary::Add, 127) };
        let bias = builder.word(bias);
        let exponent = builder.binary(op, Scalar::I32, bias, immediate);
        let power = builder.int_with(Int::Shl, exponent, 23);
        let power = builder.splat(Scalar::I32, power);
        if to_float {
            let halved = builder.spu(opcode, 1, sources);
            builder.spu(Opcode::Fm, 0, &[halved, power])
        } else {
            let product = builder.spu(Opcode::Fm, 0, &[sources[0], power]);
            builder.spu(opcode, 0, &[product])
        }
    }
}

fn number(ty: &Type, is_unsigned: bool) -> Result<Number> {
    Ok(match (ty, is_unsigned) {
        (Type::Float, _) => Number::F32,
        (Type::Double, _) => Number::F64,
        (Type::Int(64), false) => Number::I64,
        (Type::Int(64), true) => Number::U64,
        (Type::Int(32), true) => Number::U32,
        (Type::Int(..=32), _) => Number::I32,
        _ => return Err(format!("a counter takes a number, not a `{ty}`")),
    })
}
