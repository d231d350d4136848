//! Arithmetic on integers of 1 to 128 bits.

use spu_codegen::ir::{Binary, Compare, Emit, Int, Op, Routine, Scalar, Value, Width};
use spu_isa::Opcode;

use super::function::Function;
use super::value::{Held, native_lane};
use crate::syntax::Typed;
use crate::{Result, unsupported};

/// How many bits the register has that holds so many.
pub fn room(bits: u32) -> u32 {
    bits.next_power_of_two().max(32)
}

/// The integer whose low bits are set.
pub fn ones(bits: u32) -> u128 {
    !u128::MAX.unbounded_shl(bits)
}

/// An instruction's operator, and whether it takes its operands to be signed.
fn operator(name: &str) -> Result<(Binary, bool)> {
    let op = match name {
        "add" => Binary::Add,
        "sub" => Binary::Sub,
        "mul" => Binary::Mul,
        "udiv" | "sdiv" => Binary::Div,
        "urem" | "srem" => Binary::Rem,
        "and" => Binary::And,
        "or" => Binary::Or,
        "xor" => Binary::Xor,
        "shl" => Binary::Shl,
        "lshr" | "ashr" => Binary::Shr,
        _ => return unsupported(format_args!("`{name}` of these operands")),
    };
    Ok((op, matches!(name, "sdiv" | "srem" | "ashr")))
}

impl<'a> Function<'a, '_, '_> {
    pub fn integer_binary(&mut self, name: &str, a: &Typed<'a>, b: &Typed<'a>) -> Result<Held> {
        if a.ty.wide_bits().is_some() {
            return self.wide_binary(name, a, b);
        }
        let (op, signed) = operator(name)?;
        let Some(lane) = native_lane(&a.ty) else {
            let bits = a.ty.lane().bits();
            return self
                .by_lane(&a.ty, [a, b], |this, [a, b]| Ok(this.binary(op, signed, bits, a, b)));
        };
        let (a, b) = (self.one(a)?, self.one(b)?);
        Ok(vec![self.builder.vector_binary(op, Scalar::integer(lane.size(), signed), a, b)])
    }

    /// What the instruction with this name gives.
    pub fn arithmetic(&mut self, name: &str, bits: u32, a: Value, b: Value) -> Result<Value> {
        operator(name).map(|(op, signed)| self.binary(op, signed, bits, a, b))
    }

    pub fn constant(&mut self, bits: u32, value: u128) -> Value {
        match (room(bits), value & ones(bits)) {
            (32, value) => self.builder.word(value as u32),
            (64, value) => self.builder.doubleword(value as u64),
            (_, value) => self.builder.quad(value),
        }
    }

    /// Clears the bits of a register above an integer's own.
    pub fn wrap(&mut self, bits: u32, value: Value) -> Value {
        if bits == room(bits) {
            return value;
        }
        let mask = self.constant(room(bits), ones(bits));
        self.whole(Binary::And, false, room(bits), value, mask)
    }

    /// Fills the bits of a register above an integer's own with its sign.
    pub fn extend_sign(&mut self, bits: u32, value: Value) -> Value {
        match (bits, room(bits)) {
            (8 | 16, _) => self.builder.extend(Scalar::integer(bits / 8, true), value),
            (1, _) => self.builder.negate(Scalar::I32, value),
            (_, room) if bits == room => value,
            (_, room) => {
                let spare = self.builder.word(room - bits);
                let top = self.whole(Binary::Shl, true, room, value, spare);
                self.whole(Binary::Shr, true, room, top, spare)
            }
        }
    }

    /// Converts between integers of two sizes.
    pub fn resize(&mut self, from: u32, to: u32, signed: bool, mut value: Value) -> Value {
        let extends_sign = signed && to > from;
        if extends_sign {
            value = self.extend_sign(from, value);
        }
        let mut size = room(from);
        while size > room(to) {
            (value, size) = (self.halves(size, value).1, size / 2);
        }
        while size < room(to) {
            let top = self.builder.word(size - 1);
            let high = if signed {
                self.whole(Binary::Shr, true, size, value, top)
            } else {
                self.builder.quad(0)
            };
            (value, size) = (self.join(2 * size, high, value), 2 * size);
        }
        if extends_sign || to < from { self.wrap(to, value) } else { value }
    }

    /// The high and the low half of a doubleword or a quadword.
    pub fn halves(&mut self, bits: u32, value: Value) -> (Value, Value) {
        let half = bits / 16;
        (self.builder.move_bytes(value, half, 0, 0), self.builder.move_bytes(value, half, half, 0))
    }

    pub fn join(&mut self, bits: u32, high: Value, low: Value) -> Value {
        if bits == 64 {
            self.builder.join(high, low)
        } else {
            self.builder.vector(Scalar::U64, &[high, low])
        }
    }

    pub fn binary(
        &mut self,
        op: Binary,
        signed: bool,
        bits: u32,
        mut a: Value,
        mut b: Value,
    ) -> Value {
        if signed {
            a = self.extend_sign(bits, a);
        }
        if op.is_shift() {
            b = self.resize(bits, 32, false, b);
        } else if signed {
            b = self.extend_sign(bits, b);
        }
        let result = self.whole(op, signed, room(bits), a, b);
        let may_spill =
            signed || matches!(op, Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl);
        if may_spill { self.wrap(bits, result) } else { result }
    }

    /// An unsigned operation with a constant.
    pub fn binary_with(&mut self, op: Binary, bits: u32, a: Value, constant: u128) -> Value {
        let b = self.constant(bits, constant);
        self.binary(op, false, bits, a, b)
    }

    pub fn complement(&mut self, bits: u32, value: Value) -> Value {
        self.binary_with(Binary::Xor, bits, value, u128::MAX)
    }

    /// An operation on whole registers of 32, 64 or 128 bits. A shift's count is a word.
    fn whole(&mut self, op: Binary, signed: bool, bits: u32, a: Value, b: Value) -> Value {
        if bits <= 64 {
            return self.builder.binary(op, Scalar::integer(bits / 8, signed), a, b);
        }
        let routine = match (op, signed) {
            (Binary::And | Binary::Or | Binary::Xor, _) => {
                return self.builder.vector_binary(op, Scalar::U32, a, b);
            }
            (Binary::Add | Binary::Sub, _) => return self.add_quadwords(op, a, b),
            (Binary::Shl, _) => {
                let by_bytes = self.builder.op(Opcode::Shlqbybi, Width::Quad, &[a, b]);
                return self.builder.op(Opcode::Shlqbi, Width::Quad, &[by_bytes, b]);
            }
            (Binary::Shr, false) => {
                let bytes = self.builder.int_with(Int::ShrUnsigned, b, 3);
                let [bytes, bits] = [bytes, b].map(|count| self.builder.negate(Scalar::I32, count));
                let by_bytes = self.builder.op(Opcode::Rotqmby, Width::Quad, &[a, bytes]);
                return self.builder.op(Opcode::Rotqmbi, Width::Quad, &[by_bytes, bits]);
            }
            (Binary::Shr, true) => "__ashrti3",
            (Binary::Mul, _) => "__multi3",
            (Binary::Div, true) => "__divti3",
            (Binary::Div, false) => "__udivti3",
            (Binary::Rem, true) => "__modti3",
            (Binary::Rem, false) => "__umodti3",
        };
        self.builder.emit(Op::Runtime(Routine(routine)), Width::Quad, &[a, b])
    }

    fn add_quadwords(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let ((a_high, a_low), (b_high, b_low)) = (self.halves(128, a), self.halves(128, b));
        let low = self.builder.binary(op, Scalar::U64, a_low, b_low);
        let wrapped = if op == Binary::Add { Compare::Lt } else { Compare::Gt };
        let carry = self.builder.compare(wrapped, Scalar::U64, low, a_low);
        let carry = self.resize(1, 64, false, carry);
        let high = self.builder.binary(op, Scalar::U64, a_high, b_high);
        let high = self.builder.binary(op, Scalar::U64, high, carry);
        self.join(128, high, low)
    }

    /// `a op b`, as 1 or 0.
    pub fn compare(&mut self, op: Compare, signed: bool, bits: u32, a: Value, b: Value) -> Value {
        let [a, b] = [a, b].map(|it| if signed { self.extend_sign(bits, it) } else { it });
        if bits <= 64 {
            return self.builder.compare(op, Scalar::integer(room(bits) / 8, signed), a, b);
        }
        let ((a_high, a_low), (b_high, b_low)) = (self.halves(128, a), self.halves(128, b));
        let is_tied = self.compare(Compare::Eq, false, 64, a_high, b_high);
        let by_low = self.compare(op, false, 64, a_low, b_low);
        let by_high = self.compare(op, signed, 64, a_high, b_high);
        self.choose(1, is_tied, by_low, by_high)
    }

    /// One of two registers, by a condition that is 1 or 0.
    pub fn choose(&mut self, bits: u32, condition: Value, yes: Value, no: Value) -> Value {
        let mask = self.builder.mask_of(condition);
        self.builder.emit(Op::Select, Width::holding(room(bits) / 8), &[mask, yes, no])
    }

    /// The greater of two integers, or the lesser.
    pub fn extreme(&mut self, greater: bool, signed: bool, bits: u32, a: Value, b: Value) -> Value {
        let takes_first =
            self.compare(if greater { Compare::Gt } else { Compare::Lt }, signed, bits, a, b);
        self.choose(bits, takes_first, a, b)
    }

    pub fn is_negative(&mut self, bits: u32, value: Value) -> Value {
        let zero = self.builder.quad(0);
        self.compare(Compare::Lt, true, bits, value, zero)
    }

    /// A sum, difference or product, and whether it has overflowed.
    pub fn checked(
        &mut self,
        op: Binary,
        signed: bool,
        bits: u32,
        a: Value,
        b: Value,
    ) -> (Value, Value) {
        let result = self.binary(op, false, bits, a, b);
        let overflows = match (op, signed) {
            (Binary::Add, false) => self.compare(Compare::Lt, false, bits, result, a),
            (Binary::Sub, false) => self.compare(Compare::Lt, false, bits, a, b),
            (Binary::Add | Binary::Sub, true) => {
                let changed = self.binary(Binary::Xor, false, bits, a, result);
                let against = self.binary(
                    Binary::Xor,
                    false,
                    bits,
                    b,
                    if op == Binary::Add { result } else { a },
                );
                let both = self.binary(Binary::And, false, bits, changed, against);
                self.is_negative(bits, both)
            }
            _ if bits <= 64 => {
                let [a, b, kept] = [a, b, result].map(|it| self.resize(bits, 2 * bits, signed, it));
                let exact = self.binary(Binary::Mul, false, 2 * bits, a, b);
                self.compare(Compare::Ne, false, 2 * bits, exact, kept)
            }
            _ => self.wide_product_overflows(signed, bits, a, b),
        };
        (result, overflows)
    }

    /// Divides the greatest magnitude that the product may have by one factor's.
    fn wide_product_overflows(
        &mut self,
        signed: bool,
        bits: u32,
        mut a: Value,
        mut b: Value,
    ) -> Value {
        let mut limit = self.constant(bits, ones(bits - u32::from(signed)));
        if signed {
            let signs = self.binary(Binary::Xor, false, bits, a, b);
            let (is_negative, least) =
                (self.is_negative(bits, signs), self.constant(bits, 1 << (bits - 1)));
            limit = self.choose(bits, is_negative, least, limit);
            (a, b) = (self.magnitude(bits, a), self.magnitude(bits, b));
        }
        let one = self.constant(bits, 1);
        let divisor = self.extreme(true, false, bits, a, one);
        let most = self.binary(Binary::Div, false, bits, limit, divisor);
        let exceeds = self.compare(Compare::Gt, false, bits, b, most);
        let has_factor = self.compare(Compare::Ge, false, bits, a, one);
        self.builder.int(Int::And, exceeds, has_factor)
    }

    pub fn magnitude(&mut self, bits: u32, value: Value) -> Value {
        let (zero, is_negative) = (self.builder.quad(0), self.is_negative(bits, value));
        let negated = self.binary(Binary::Sub, false, bits, zero, value);
        self.choose(bits, is_negative, negated, value)
    }

    /// A sum, a difference or a left shift that stops at the ends of the range.
    pub fn saturating(&mut self, op: Binary, signed: bool, bits: u32, a: Value, b: Value) -> Value {
        let (result, overflows) = if op == Binary::Shl {
            let result = self.binary(op, false, bits, a, b);
            let back = self.binary(Binary::Shr, signed, bits, result, b);
            (result, self.compare(Compare::Ne, false, bits, back, a))
        } else {
            self.checked(op, signed, bits, a, b)
        };
        let limit = if signed {
            let [least, greatest] =
                [1 << (bits - 1), ones(bits - 1)].map(|it| self.constant(bits, it));
            let is_negative = self.is_negative(bits, a);
            self.choose(bits, is_negative, least, greatest)
        } else {
            self.constant(bits, if op == Binary::Sub { 0 } else { u128::MAX })
        };
        self.choose(bits, overflows, limit, result)
    }
}
