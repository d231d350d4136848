//! Conversions.

use spu_codegen::ir::{Binary, Compare, Emit, Op, Origin, Routine, Scalar, Value, Width};
use spu_isa::Opcode;

use super::float::float;
use super::function::Function;
use super::integer::{ones, room};
use super::value::{Held, leaves, native_lane};
use crate::Result;
use crate::syntax::{Type, Typed};

/// Every integer up to this is a `float`.
const EXACT_IN_FLOAT: u32 = 1 << 24;

impl<'a> Function<'a, '_, '_> {
    pub fn cast(&mut self, name: &str, value: &Typed<'a>, to: &Type) -> Result<Held> {
        if value.ty.wide_bits().or(to.wide_bits()).is_some() {
            return self.wide_cast(name, value, to);
        } else if matches!(name, "bitcast" | "addrspacecast") {
            return self.reinterpret(value, to);
        } else if name == "sext"
            && let Some(mask) = self.mask(value, to)?
        {
            return Ok(vec![mask]);
        }
        let whole = match (name, native_lane(&value.ty), native_lane(to)) {
            ("sitofp", Some(Scalar::U32), Some(Scalar::F32)) => Some(Opcode::Csflt),
            ("uitofp", Some(Scalar::U32), Some(Scalar::F32)) => Some(Opcode::Cuflt),
            ("fptosi", Some(Scalar::F32), Some(Scalar::U32)) => Some(Opcode::Cflts),
            ("fptoui", Some(Scalar::F32), Some(Scalar::U32)) => Some(Opcode::Cfltu),
            _ => None,
        };
        if let Some(opcode) = whole {
            let vector = self.one(value)?;
            return Ok(vec![self.builder.op(opcode, Width::Quad, &[vector])]);
        }
        let (from, into) = (value.ty.lane(), to.lane());
        self.by_lane(to, [value], |this, [value]| {
            let result = match name {
                "fptrunc" | "fpext" => this.builder.convert(float(from)?, float(into)?, value),
                "sitofp" | "uitofp" => {
                    this.integer_to_float(from.bits(), name == "sitofp", float(into)?, value)
                }
                "fptosi" | "fptoui" => {
                    this.float_to_integer(float(from)?, into.bits(), name == "fptosi", value)
                }
                _ => this.resize(from.bits(), into.bits(), name == "sext", value),
            };
            this.folded.extend((name.contains("fp") && this.is_folded(value)).then_some(result));
            Ok(if name == "inttoptr" { this.builder.claim(result, Origin::Cast) } else { result })
        })
    }

    fn integer_to_float(&mut self, bits: u32, signed: bool, to: Scalar, value: Value) -> Value {
        // A constant must be seen as one, so that dividing by it can be a multiplication.
        if let (Some(small @ ..=EXACT_IN_FLOAT), 32, Scalar::F32) =
            (self.builder.function().constant_word(value), bits, to)
        {
            return self.builder.word((small as f32).to_bits());
        }
        let value = self.resize(bits, room(bits), signed, value);
        if bits <= 64 {
            return self.builder.convert(
                Scalar::integer(room(bits) / 8, signed || bits < 32),
                to,
                value,
            );
        }
        let routine = Routine(if signed { "__floattidf" } else { "__floatuntidf" });
        let double = self.builder.emit(Op::Runtime(routine), Width::Doubleword, &[value]);
        self.builder.convert(Scalar::F64, to, double)
    }

    fn float_to_integer(&mut self, from: Scalar, bits: u32, signed: bool, value: Value) -> Value {
        let integer = if bits <= 64 {
            self.builder.convert(from, Scalar::integer(room(bits) / 8, signed || bits < 32), value)
        } else {
            let double = self.builder.convert(from, Scalar::F64, value);
            let routine = Routine(if signed { "__fixdfti" } else { "__fixunsdfti" });
            self.builder.emit(Op::Runtime(routine), Width::Quad, &[double])
        };
        self.wrap(bits, integer)
    }

    /// A conversion to an integer that stops at the ends of the range, and makes 0 of a NaN.
    pub fn saturate(&mut self, from: Scalar, bits: u32, signed: bool, value: Value) -> Value {
        let mut result = self.float_to_integer(from, bits, signed, value);
        if (from, bits) == (Scalar::F32, 32) {
            return result;
        }
        let digits = bits - u32::from(signed);
        let power = |this: &mut Self| match from {
            Scalar::F32 => this.builder.word((127 + digits) << 23),
            _ => this.builder.doubleword(u64::from(1023 + digits) << 52),
        };
        let (top, zero) = (power(self), self.builder.quad(0));
        let bottom = if signed { self.builder.negate(from, top) } else { zero };
        let [least, greatest] = [!ones(digits), ones(digits)].map(|it| self.constant(bits, it));
        for (op, limit, instead) in
            [(Compare::Ge, top, greatest), (Compare::Le, bottom, least), (Compare::Ne, value, zero)]
        {
            let is_beyond = self.builder.compare(op, from, value, limit);
            result = self.choose(bits, is_beyond, instead, result);
        }
        result
    }

    fn reinterpret(&mut self, value: &Typed<'a>, to: &Type) -> Result<Held> {
        let (from, held, bits) = (&value.ty, self.held(value)?, to.bits());
        let (old, new) = (leaves(from)?, leaves(to)?);
        let has_odd_lanes = |ty: &Type| ty.count() > 0 && ty.lane().bits() != 8 * ty.lane().size();
        if from.bits() != bits
            || bits == 0
            || bits > 128 && (has_odd_lanes(from) || has_odd_lanes(to))
        {
            return Err(format!("a `{from}` cannot be taken for a `{to}`"));
        } else if old.len() == new.len() {
            return Ok(held);
        } else if has_odd_lanes(from) || has_odd_lanes(to) {
            return self.rearrange_bits(from, held, to);
        }
        let scratch = self.scratch(from.size().max(to.size()));
        for ((offset, ty), register) in old.into_iter().zip(held) {
            let place = self.within(scratch, offset);
            self.store_register(ty, place, register);
        }
        let load = |(offset, ty)| {
            let place = self.within(scratch, offset);
            self.load_register(ty, place)
        };
        Ok(new.into_iter().map(load).collect())
    }

    /// By way of one integer, whose highest bits are the first element.
    fn rearrange_bits(&mut self, from: &Type, held: Held, to: &Type) -> Result<Held> {
        let (bits, old, new) = (to.bits(), from.lane().bits(), to.lane().bits());
        let mut all = self.builder.quad(0);
        for (index, lane) in (0..).zip(self.unpack(from, held).into_iter().rev()) {
            let wide = self.resize(old, bits, false, lane);
            let placed = self.binary_with(Binary::Shl, bits, wide, (index * old).into());
            all = self.binary(Binary::Or, false, bits, all, placed);
        }
        let lane = |index: u32| {
            let low = self.binary_with(Binary::Shr, bits, all, (index * new).into());
            self.resize(bits, new, false, low)
        };
        let lanes = (0..bits / new).rev().map(lane).collect();
        self.pack(to, lanes)
    }
}
