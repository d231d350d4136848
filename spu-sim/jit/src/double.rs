//! Double precision.
//!
//! Generated code runs with the host set to truncate, and doubles round to nearest. So each result is
//! first truncated, and the part that was cut off, which is a double too, says whether to step away from
//! zero. That holds while nothing overflows or underflows on the way. Operands for which it might, and
//! the other rounding modes, are left to the interpreter.

use std::mem::offset_of;
use std::ops::Range;

use cranelift_codegen::ir::Value;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::I32;
use spu_isa::semantics::Fpscr;
use spu_isa::{Instruction, Opcode, Quad};

use crate::block::Body;
use crate::frame::Frame;
use crate::ir::{DOUBLES, DOUBLEWORDS, Ir, WORDS};
use crate::registers::Content;

const SIGN: u64 = 1 << 63;
const EXPONENT: u64 = 0x7FF << 52;
/// A single's exponent, in the left word of a doubleword.
const SINGLE_EXPONENT: u64 = 0xFF << 55;
/// How much more a double has than a single: of exponent bias, and of fraction bits.
const REBIAS: u64 = 1023 - 127;
const EXTRA_BITS: u32 = 29;

/// Where an instruction's operands have their exponents, in the left word of each doubleword, and those
/// exponents that generated code takes besides zero.
fn exponents_of(opcode: Opcode) -> (u64, Range<u64>) {
    match opcode {
        Opcode::Fesd => (SINGLE_EXPONENT, 1 << 55..SINGLE_EXPONENT),
        // The normal singles below the last binade, which cannot round to infinity.
        Opcode::Frds => (EXPONENT, (REBIAS + 1) << 52..(REBIAS + 254) << 52),
        Opcode::Dfa | Opcode::Dfs => (EXPONENT, 128 << 52..2040 << 52),
        _ => (EXPONENT, 700 << 52..1350 << 52),
    }
}

/// Whether a double-precision instruction with these operands goes on in generated code. Both doubles
/// count, though a scalar's neighbour may be anything.
pub fn takes_doubles(opcode: Opcode, operands: &[Quad], fpscr: Fpscr) -> bool {
    let (field, exponents) = exponents_of(opcode);
    let mut doubles = operands.iter().flat_map(|it| [it.to_u128() >> 64, it.to_u128()]);
    fpscr.to_quad().preferred() & Fpscr::ROUNDING_MODES == 0
        && doubles
            .all(|bits| bits as u64 & field == 0 || exponents.contains(&(bits as u64 & field)))
}

/// A result that is rounded to nearest, and the lanes in which that changed it.
struct Rounded {
    doubles: Value,
    inexact: Value,
}

impl Body<'_, '_> {
    /// `None` if the instruction is of another kind.
    pub fn double(&mut self, instruction: &Instruction) -> Option<Content> {
        use Opcode::*;
        let opcode = instruction.opcode;
        let rounded = match opcode {
            Fesd => return Some(self.extend_single(instruction.ra).into()),
            Frds => self.round_to_single(instruction.ra),
            Dfa | Dfs | Dfm | Dfma | Dfms | Dfnms | Dfnma => {
                let mut operands: Vec<_> = instruction.reads().map(|it| self.vector(it)).collect();
                for &operand in &operands {
                    self.guard_exponents(operand, opcode);
                }
                if let (Dfs | Dfms | Dfnms, Some(addend)) = (opcode, operands.last_mut()) {
                    *addend = self.ir.float_negate(DOUBLES, *addend);
                }
                match opcode {
                    Dfa | Dfs => self.ir.nearest_sum(operands[0], operands[1]),
                    Dfm => self.ir.nearest_product(operands[0], operands[1]),
                    _ => self.ir.nearest_multiply_add([operands[0], operands[1], operands[2]]),
                }
            }
            _ => return None,
        };
        let modes = self.ir.load(I32, self.environment.frame.at(offset_of!(Frame, rounding_modes)));
        self.fail_if(modes);
        self.raise_in(rounded.inexact, Fpscr::INEXACT);
        Some(match opcode {
            Dfnms | Dfnma => self.ir.float_negate(DOUBLES, rounded.doubles).into(),
            _ => rounded.doubles.into(),
        })
    }

    /// Fails the segment unless [`takes_doubles`] holds of an operand. It gives the lanes whose exponent is
    /// zero: the SPU reads those as zeros.
    fn guard_exponents(&mut self, value: Value, opcode: Opcode) -> Value {
        let (field, exponents) = exponents_of(opcode);
        let ir = &mut *self.ir;
        let exponent = ir.mask_doublewords(value, field);
        let zero = ir.splat(0);
        let is_tiny = ir.compare(IntCC::Equal, DOUBLEWORDS, exponent, zero);
        // A difference is negative where the exponent lies beyond that end.
        let [least, most] =
            [exponents.start, exponents.end - (1 << 32)].map(|it| ir.doublewords(it));
        let above_least = ir.subtract(WORDS, exponent, least);
        let below_most = ir.subtract(WORDS, most, exponent);
        let outside = ir.or(above_least, below_most);
        let outside = ir.and_not(outside, is_tiny);
        let lanes = ir.signs(WORDS, outside);

        let magnitude = ir.mask_doublewords(value, !SIGN);
        let is_zero = ir.compare(IntCC::Equal, DOUBLEWORDS, magnitude, zero);
        let is_denormal = ir.and_not(is_tiny, is_zero);
        self.fail_if(lanes);
        self.raise_in(is_denormal, Fpscr::DENORMAL_OPERAND);
        is_tiny
    }

    /// Raises a flag of the doubles that have all ones in `lanes`.
    fn raise_in(&mut self, lanes: Value, flag: u32) {
        let places = self.ir.constant(WORDS, Quad::from_words([0, flag, flag, 0]));
        let flags = self.ir.and(places, lanes);
        self.raise(flags);
    }

    fn extend_single(&mut self, register: u8) -> Value {
        let words = self.vector(register);
        let singles = self.ir.mask_doublewords(words, u64::MAX << 32);
        let is_tiny = self.guard_exponents(singles, Opcode::Fesd);
        let ir = &mut *self.ir;
        let magnitude = ir.mask_doublewords(singles, !SIGN);
        let moved = ir.shift_right(DOUBLEWORDS, magnitude, 32 - EXTRA_BITS);
        let bias = ir.doublewords(REBIAS << 52);
        let magnitude = ir.add(DOUBLEWORDS, moved, bias);
        let magnitude = ir.and_not(magnitude, is_tiny);
        ir.with_sign_of(magnitude, singles)
    }

    fn round_to_single(&mut self, register: u8) -> Rounded {
        let doubles = self.vector(register);
        let is_tiny = self.guard_exponents(doubles, Opcode::Frds);
        let ir = &mut *self.ir;
        let magnitude = ir.mask_doublewords(doubles, !SIGN);
        let bias = ir.doublewords(REBIAS << 52);
        let rebiased = ir.subtract(DOUBLEWORDS, magnitude, bias);
        let rebiased = ir.and_not(rebiased, is_tiny);
        let kept = ir.shift_right(DOUBLEWORDS, rebiased, EXTRA_BITS);
        let is_odd = ir.mask_doublewords(kept, 1);
        let under_half = ir.doublewords((1 << (EXTRA_BITS - 1)) - 1);
        let step = ir.add(DOUBLEWORDS, under_half, is_odd);
        let stepped = ir.add(DOUBLEWORDS, rebiased, step);
        let moved = ir.shift_left(DOUBLEWORDS, stepped, 32 - EXTRA_BITS);
        let singles = ir.mask_doublewords(moved, u64::MAX << 32);
        let cut_off = ir.mask_doublewords(rebiased, (1 << EXTRA_BITS) - 1);
        let zero = ir.splat(0);
        let inexact = ir.compare(IntCC::NotEqual, DOUBLEWORDS, cut_off, zero);
        Rounded { doubles: ir.with_sign_of(singles, doubles), inexact }
    }
}

impl Ir<'_> {
    /// `bits` in both doublewords.
    fn doublewords(&mut self, bits: u64) -> Value {
        self.constant(DOUBLEWORDS, Quad::from_u128(u128::from(bits) << 64 | u128::from(bits)))
    }

    fn mask_doublewords(&mut self, value: Value, mask: u64) -> Value {
        let mask = self.doublewords(mask);
        self.and(mask, value)
    }

    fn with_sign_of(&mut self, magnitude: Value, signed: Value) -> Value {
        let sign = self.mask_doublewords(signed, SIGN);
        self.or(sign, magnitude)
    }

    fn is_not_zero(&mut self, doubles: Value) -> Value {
        let zero = self.splat(0);
        self.float_compare(FloatCC::NotEqual, DOUBLES, doubles, zero)
    }

    /// Rounds a truncated result, from which `cut_off` is missing. A tie goes to the even one.
    fn nearest(&mut self, truncated: Value, cut_off: Value) -> Rounded {
        let binade = self.mask_doublewords(truncated, EXPONENT);
        let half_of_last_place = self.doublewords((1023 - 53) << 52);
        let half = self.float_multiply(DOUBLES, binade, half_of_last_place);
        // The least increase of an odd result's remainder turns a tie, and nothing else.
        let remainder = self.mask_doublewords(cut_off, !SIGN);
        let is_odd = self.mask_doublewords(truncated, 1);
        let remainder = self.add(DOUBLEWORDS, remainder, is_odd);
        let steps = self.float_compare(FloatCC::GreaterThan, DOUBLES, remainder, half);
        let doubles = self.subtract(DOUBLEWORDS, truncated, steps);
        Rounded { doubles, inexact: self.is_not_zero(cut_off) }
    }

    /// What `sum`, which is `a + b` rounded either way, lacks: Dekker's method. The two parts are the
    /// smaller operand, and how much of it the sum has taken.
    fn parts_of_missing(&mut self, sum: Value, a: Value, b: Value) -> (Value, Value) {
        let [size_a, size_b] = [a, b].map(|it| self.mask_doublewords(it, !SIGN));
        let is_a_larger = self.float_compare(FloatCC::GreaterThan, DOUBLES, size_a, size_b);
        let larger = self.select(is_a_larger, a, b);
        let smaller = self.select(is_a_larger, b, a);
        (smaller, self.float_subtract(DOUBLES, sum, larger))
    }

    /// It is exact if the sum was rounded to nearest, and otherwise zero only if nothing is missing.
    fn missing_from_sum(&mut self, sum: Value, a: Value, b: Value) -> Value {
        let (smaller, taken) = self.parts_of_missing(sum, a, b);
        self.float_subtract(DOUBLES, smaller, taken)
    }

    /// Sets the last bit of the lanes that are `inexact`, so that they cannot pass for a tie.
    fn made_odd(&mut self, doubles: Value, inexact: Value) -> Value {
        let last_bit = self.mask_doublewords(inexact, 1);
        self.or(doubles, last_bit)
    }

    fn missing_from_product(&mut self, product: Value, a: Value, b: Value) -> Value {
        let negated = self.float_negate(DOUBLES, product);
        self.multiply_add(DOUBLES, [a, b, negated])
    }

    fn nearest_sum(&mut self, a: Value, b: Value) -> Rounded {
        let sum = self.float_add(DOUBLES, a, b);
        let (smaller, taken) = self.parts_of_missing(sum, a, b);
        // Where a tiny operand has taken a whole last place off, this is truncated in its turn.
        let cut_off = self.float_subtract(DOUBLES, smaller, taken);
        let restored = self.float_add(DOUBLES, cut_off, taken);
        let inexact = self.float_compare(FloatCC::NotEqual, DOUBLES, restored, smaller);
        let cut_off = self.made_odd(cut_off, inexact);
        self.nearest(sum, cut_off)
    }

    fn nearest_product(&mut self, a: Value, b: Value) -> Rounded {
        let product = self.float_multiply(DOUBLES, a, b);
        let cut_off = self.missing_from_product(product, a, b);
        self.nearest(product, cut_off)
    }

    /// Boldo and Melquiond's method: the result is exactly the sum of three doubles, and the two small
    /// ones may be added first if their sum is made odd where it is inexact.
    fn nearest_multiply_add(&mut self, [a, b, c]: [Value; 3]) -> Rounded {
        let product = self.nearest_product(a, b).doubles;
        let product_rest = self.missing_from_product(product, a, b);
        let sum = self.nearest_sum(product, c).doubles;
        let sum_rest = self.missing_from_sum(sum, product, c);

        let rest = self.float_add(DOUBLES, sum_rest, product_rest);
        let lost = self.missing_from_sum(rest, sum_rest, product_rest);
        let is_inexact = self.is_not_zero(lost);
        let rest = self.made_odd(rest, is_inexact);
        let Rounded { doubles, inexact } = self.nearest_sum(sum, rest);

        // Only the sign of a zero may be wrong by now, and the host's own result has that right.
        let truncated = self.multiply_add(DOUBLES, [a, b, c]);
        let magnitude = self.mask_doublewords(doubles, !SIGN);
        Rounded { doubles: self.with_sign_of(magnitude, truncated), inexact }
    }
}
