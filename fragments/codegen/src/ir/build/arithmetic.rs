//! Operators on scalars.

use spu_isa::Opcode;

use super::{Binary, Builder, Compare, Scalar, Type};
use crate::ir::{Emit, Int, Op, Routine, Value, Width};

const SIGN: u32 = 1 << 31;

impl Builder {
    /// `a op b`, both of type `scalar`, except that a shift count is always a 32-bit integer.
    ///
    /// A `float` sum or difference is fused with a product that is its very operand, which is to say
    /// within one expression. A `double` one never is.
    pub fn binary(&mut self, op: Binary, scalar: Scalar, a: Value, b: Value) -> Value {
        let signed = scalar.is_signed();
        match scalar.ty() {
            Type::F32 => self.float_binary(op, Width::Word, a, b),
            Type::F64 => self.double_binary(op, a, b),
            Type::I64 => self.long_binary(op, signed, a, b),
            _ => {
                let result = self.int(word_operation(op, signed), a, b);
                self.extend(scalar, result)
            }
        }
    }

    /// `-value`
    pub fn negate(&mut self, scalar: Scalar, value: Value) -> Value {
        let sign = match scalar {
            Scalar::F32 => self.word(SIGN),
            Scalar::F64 => self.doubleword(1 << 63),
            _ => {
                let zero = self.word(0);
                return self.binary(Binary::Sub, scalar, zero, value);
            }
        };
        self.op(Opcode::Xor, scalar.ty().width(), &[value, sign])
    }

    /// `a op b`, as the 32-bit integer 1 or 0.
    pub fn compare(&mut self, op: Compare, scalar: Scalar, a: Value, b: Value) -> Value {
        let mask = self.compare_to_mask(op, scalar, a, b);
        self.int_with(Int::And, mask, 1)
    }

    /// `condition ? yes : no`, for a 32-bit integer condition and values already computed.
    pub fn select(&mut self, ty: Type, condition: Value, yes: Value, no: Value) -> Value {
        let mask = self.mask_of(condition);
        self.emit(Op::Select, ty.width(), &[mask, yes, no])
    }

    pub(super) fn compare_to_mask(&mut self, op: Compare, ty: Scalar, a: Value, b: Value) -> Value {
        if ty == Scalar::F64 {
            return self.compare_doubles(op, a, b);
        }
        let (is_equality, a, b, inverted) = op.normalise(a, b);
        let mask = match (ty.ty(), is_equality) {
            (Type::F32, true) => self.op(Opcode::Fceq, Width::Word, &[a, b]),
            (Type::F32, false) => self.op(Opcode::Fcgt, Width::Word, &[a, b]),
            (Type::I64, true) => self.long_equal(a, b),
            (Type::I64, false) => self.long_greater(ty.is_signed(), a, b),
            (_, true) => self.int(Int::Equal, a, b),
            _ if ty.is_signed() => self.int(Int::GreaterSigned, a, b),
            _ => self.int(Int::GreaterUnsigned, a, b),
        };
        if inverted { self.not(mask) } else { mask }
    }

    /// The SPU cannot compare doubles, so compare integers that are in the same order.
    fn compare_doubles(&mut self, op: Compare, a: Value, b: Value) -> Value {
        let [(a, a_is_nan), (b, b_is_nan)] = [a, b].map(|value| {
            let no_sign = self.doubleword(u64::MAX >> 1);
            let magnitude = self.long_binary(Binary::And, false, value, no_sign);
            let infinity = self.doubleword(f64::INFINITY.to_bits());
            let negated = self.negate(Scalar::I64, magnitude);
            let negative = self.int_with(Int::ShrSigned, value, 31);
            let key = self.emit(Op::Select, Width::Doubleword, &[negative, negated, magnitude]);
            (key, self.long_greater(false, magnitude, infinity))
        });
        let holds = self.compare_to_mask(op, Scalar::I64, a, b);
        let unordered = self.int(Int::Or, a_is_nan, b_is_nan);
        if op == Compare::Ne {
            return self.int(Int::Or, holds, unordered);
        }
        let ordered = self.not(unordered);
        self.int(Int::And, holds, ordered)
    }

    pub(super) fn float_binary(&mut self, op: Binary, width: Width, a: Value, b: Value) -> Value {
        let factors =
            |value| self.products.contains(&value).then(|| self.function[value].args.clone());
        match (op, factors(a), factors(b)) {
            (Binary::Add, Some(of), _) => self.op(Opcode::Fma, width, &[of[0], of[1], b]),
            (Binary::Add, _, Some(of)) => self.op(Opcode::Fma, width, &[of[0], of[1], a]),
            (Binary::Add, ..) => self.op(Opcode::Fa, width, &[a, b]),
            (Binary::Sub, Some(of), _) => self.op(Opcode::Fms, width, &[of[0], of[1], b]),
            (Binary::Sub, _, Some(of)) => self.op(Opcode::Fnms, width, &[of[0], of[1], a]),
            (Binary::Sub, ..) => self.op(Opcode::Fs, width, &[a, b]),
            (Binary::Mul, ..) => {
                let product = self.op(Opcode::Fm, width, &[a, b]);
                if self.contracts {
                    self.products.insert(product);
                }
                product
            }
            _ => self.divide_floats(width, a, b),
        }
    }

    /// The quotient, truncated like every other `float` result. At the ends of the range the estimate
    /// or the remainder underflows, as the manual says. Scaling the operands against that
    /// would put a compare, a select and a product ahead of every division.
    fn divide_floats(&mut self, width: Width, a: Value, b: Value) -> Value {
        if let Some(reciprocal) = self.exact_reciprocal(b) {
            let reciprocal = self.word(reciprocal);
            return self.op(Opcode::Fm, width, &[a, reciprocal]);
        }
        let one = self.word(1f32.to_bits());
        let table = self.op(Opcode::Frest, width, &[b]);
        let estimate = self.op(Opcode::Fi, width, &[b, table]);
        let error = self.op(Opcode::Fnms, width, &[b, estimate, one]);
        let reciprocal = self.op(Opcode::Fma, width, &[error, estimate, estimate]);
        let rough = self.op(Opcode::Fm, width, &[a, reciprocal]);
        let remainder = self.op(Opcode::Fnms, width, &[b, rough, a]);
        let close = self.op(Opcode::Fma, width, &[remainder, reciprocal, rough]);
        // Every step errs towards zero, so that is right or one unit short. Take the next float
        // unless its exact product with the divisor exceeds the dividend.
        let next = self.op_with(Opcode::Ai, width, close, 1);
        let sign = self.word(SIGN);
        let [a_size, b_size, next_size] =
            [a, b, next].map(|value| self.op(Opcode::Andc, width, &[value, sign]));
        let excess = self.op(Opcode::Fms, width, &[b_size, next_size, a_size]);
        let overshoots = self.op_with(Opcode::Cgti, width, excess, 0);
        let zero = self.word(0);
        // Zero has no next float, and the largest float's would change the sign.
        let at_limit = self.op(Opcode::Fceq, width, &[next, zero]);
        let keep = self.op(Opcode::Or, width, &[overshoots, at_limit]);
        self.op(Opcode::Selb, width, &[next, close, keep])
    }

    /// The bits of `1 / value`, if `value` is a constant power of two in every word.
    fn exact_reciprocal(&self, value: Value) -> Option<u32> {
        let bits = self.function.constant_word(value)?;
        let exponent = bits >> 23 & 0xFF;
        let is_power = bits << 9 == 0 && (1..254).contains(&exponent);
        (is_power && self.function[value].op == Op::word(bits))
            .then(|| bits & SIGN | (254 - exponent) << 23)
    }

    fn double_binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let op = match op {
            Binary::Add => Op::Spu(Opcode::Dfa, 0),
            Binary::Sub => Op::Spu(Opcode::Dfs, 0),
            Binary::Mul => Op::Spu(Opcode::Dfm, 0),
            _ => Op::Runtime(Routine("__divdf3")),
        };
        self.emit(op, Width::Doubleword, &[a, b])
    }
}

impl Compare {
    /// This comparison as `==` (true) or `>`, its operands, and whether to invert the answer.
    pub(super) fn normalise(self, a: Value, b: Value) -> (bool, Value, Value, bool) {
        match self {
            Compare::Eq => (true, a, b, false),
            Compare::Ne => (true, a, b, true),
            Compare::Gt => (false, a, b, false),
            Compare::Le => (false, a, b, true),
            Compare::Lt => (false, b, a, false),
            Compare::Ge => (false, b, a, true),
        }
    }
}

fn word_operation(op: Binary, signed: bool) -> Int {
    match (op, signed) {
        (Binary::Add, _) => Int::Add,
        (Binary::Sub, _) => Int::Sub,
        (Binary::Mul, _) => Int::Mul,
        (Binary::Div, true) => Int::DivSigned,
        (Binary::Div, false) => Int::DivUnsigned,
        (Binary::Rem, true) => Int::RemSigned,
        (Binary::Rem, false) => Int::RemUnsigned,
        (Binary::And, _) => Int::And,
        (Binary::Or, _) => Int::Or,
        (Binary::Xor, _) => Int::Xor,
        (Binary::Shl, _) => Int::Shl,
        (Binary::Shr, true) => Int::ShrSigned,
        (Binary::Shr, false) => Int::ShrUnsigned,
    }
}
