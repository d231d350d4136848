//! 32-bit division, with no branch: by a reciprocal, fixed-point for constants and `float` otherwise.

use spu_isa::Opcode;

use super::multiply::multiply;
use crate::OptLevel;
use crate::ir::{Emit, Int, Op, Routine, Value, Width};
use crate::opt::rewrite::Rewriter;

pub fn divide(out: &mut Rewriter, op: Int, a: Value, b: Value, level: OptLevel) -> Value {
    let is_signed = matches!(op, Int::DivSigned | Int::RemSigned);
    let is_quotient = matches!(op, Int::DivSigned | Int::DivUnsigned);
    let constant = out.function.constant_word(b).filter(|&divisor| divisor != 0);
    if constant.is_none() {
        out.emit(Op::HaltIfZero, Width::Word, &[b]);
        if !level.is_for_speed() {
            let names = [["__umodsi3", "__udivsi3"], ["__modsi3", "__divsi3"]];
            let routine = Routine(names[usize::from(is_signed)][usize::from(is_quotient)]);
            return out.emit(Op::Runtime(routine), Width::Word, &[a, b]);
        }
    }
    let (least, greatest) = out.known(a).signed_range();
    let largest = if is_signed {
        least.unsigned_abs().max(greatest.unsigned_abs())
    } else {
        out.known(a).max()
    };
    if let Some(divisor) = constant
        && let Some(quotient) = by_easy_constant(out, a, largest, divisor, is_signed)
    {
        return if is_quotient { quotient } else { less_product(out, a, quotient, b) };
    }
    let [a_sign, b_sign] = [a, b].map(|value| sign_of(out, value, is_signed));
    let (mut dividend, divisor) = (negate_if(out, a, a_sign), negate_if(out, b, b_sign));
    if largest <= 0xFFFF {
        // This changes nothing, but shows that one multiply will do.
        dividend = out.int_with(Int::And, dividend, 0xFFFF);
    }
    let (quotient, remainder) =
        match out.function.constant_word(divisor).filter(|_| constant.is_some()) {
            Some(constant) => {
                let quotient = by_constant(out, dividend, largest, constant);
                (quotient, less_product(out, dividend, quotient, divisor))
            }
            None => by_variable(out, dividend, divisor),
        };
    if is_quotient {
        let sign = out.int(Int::Xor, a_sign, b_sign);
        negate_if(out, quotient, sign)
    } else {
        negate_if(out, remainder, a_sign)
    }
}

/// A mask of whether a number is negative.
fn sign_of(out: &mut Rewriter, value: Value, is_signed: bool) -> Value {
    let zero = out.word(0);
    if is_signed { out.int(Int::GreaterSigned, zero, value) } else { zero }
}

fn negate_if(out: &mut Rewriter, value: Value, mask: Value) -> Value {
    let zero = out.word(0);
    let negated = out.int(Int::Sub, zero, value);
    out.emit(Op::Select, Width::Word, &[mask, negated, value])
}

/// `from - a * b`
fn less_product(out: &mut Rewriter, from: Value, a: Value, b: Value) -> Value {
    let product = multiply(out, a, b);
    out.int(Int::Sub, from, product)
}

/// `2^shift / divisor`, rounded up.
fn reciprocal(divisor: u32, shift: u32) -> u128 {
    (1u128 << shift).div_ceil(divisor.into())
}

/// The least shift at which rounding the reciprocal changes the quotient of no dividend up to `largest`.
fn least_shift(divisor: u32, largest: u32) -> u32 {
    let excess = |shift: u32| reciprocal(divisor, shift) * u128::from(divisor) - (1 << shift);
    (0..64).find(|&shift| excess(shift) * u128::from(largest) < 1 << shift).unwrap_or(64)
}

/// The quotient by a positive constant, where a shift or one multiply gives it.
fn by_easy_constant(
    out: &mut Rewriter,
    dividend: Value,
    largest: u32,
    divisor: u32,
    is_signed: bool,
) -> Option<Value> {
    let shift_right = if is_signed { Int::ShrSigned } else { Int::ShrUnsigned };
    if divisor >= 1 << 31 {
        return None;
    }
    let sign = sign_of(out, dividend, is_signed);
    if divisor.is_power_of_two() {
        let raised = out.offset(dividend, divisor - 1);
        let rounded = out.emit(Op::Select, Width::Word, &[sign, raised, dividend]);
        return Some(out.int_with(shift_right, rounded, divisor.ilog2()));
    }
    let shift = least_shift(divisor, largest);
    let factor = u32::try_from(reciprocal(divisor, shift)).ok()?;
    if (u64::from(factor) * u64::from(largest)) >> (32 - u32::from(is_signed)) == 0 && largest != 0
    {
        let factor = out.word(factor);
        let product = multiply(out, dividend, factor);
        let floor = out.int_with(shift_right, product, shift.min(32));
        return Some(out.int(Int::Sub, floor, sign));
    }
    // Both are exact as floats, and the SPU's product and conversion truncate as integer division does.
    (factor.max(largest) < 1 << 24).then(|| {
        let [to_float, to_integer] =
            if is_signed { [Opcode::Csflt, Opcode::Cflts] } else { [Opcode::Cuflt, Opcode::Cfltu] };
        let real = out.op_with(to_float, Width::Word, dividend, shift as i32);
        let factor = out.word((factor as f32).to_bits());
        let product = out.op(Opcode::Fm, Width::Word, &[real, factor]);
        let quotient = out.op(to_integer, Width::Word, &[product]);
        if is_signed || largest / divisor > 0xFFFF {
            quotient
        } else {
            out.int_with(Int::And, quotient, 0xFFFF)
        }
    })
}

/// Takes the high word of a product with the reciprocal.
fn by_constant(out: &mut Rewriter, dividend: Value, largest: u32, divisor: u32) -> Value {
    if divisor.is_power_of_two() {
        return out.int_with(Int::ShrUnsigned, dividend, divisor.ilog2());
    }
    let shift = least_shift(divisor, largest).max(32);
    let factor = out.word(reciprocal(divisor, shift) as u32);
    let high = out.multiply_high(dividend, factor);
    if reciprocal(divisor, shift) >> 32 == 0 {
        return out.int_with(Int::ShrUnsigned, high, shift - 32);
    }
    // The factor has a 33rd bit, so add the dividend in, halving first so as not to overflow.
    let difference = out.int(Int::Sub, dividend, high);
    let half = out.int_with(Int::ShrUnsigned, difference, 1);
    let sum = out.int(Int::Add, half, high);
    out.int_with(Int::ShrUnsigned, sum, shift - 33)
}

/// The quotient and remainder. The reciprocal errs low by under 2^-20, so one product gives the
/// quotient's top 20 bits and a second, of what remains, leaves it at most one short.
fn by_variable(out: &mut Rewriter, dividend: Value, divisor: Value) -> (Value, Value) {
    let float = |out: &mut Rewriter, opcode, args: &[Value]| out.op(opcode, Width::Word, args);
    let one = out.word(1f32.to_bits());
    let real = float(out, Opcode::Cuflt, &[divisor]);
    let table = float(out, Opcode::Frest, &[real]);
    let estimate = float(out, Opcode::Fi, &[real, table]);
    let error = float(out, Opcode::Fnms, &[real, estimate, one]);
    let reciprocal = float(out, Opcode::Fma, &[error, estimate, estimate]);
    // Converting the divisor may have made it smaller, and so its reciprocal too great.
    let reciprocal = out.offset(reciprocal, 2u32.wrapping_neg());
    let (mut quotient, mut remainder) = (out.word(0), dividend);
    let is_short = out.known(dividend).max() < 1 << 19;
    for bound in [out.known(dividend).max(), 0x1FFF].into_iter().take(if is_short { 1 } else { 2 })
    {
        let real = float(out, Opcode::Cuflt, &[remainder]);
        let product = float(out, Opcode::Fm, &[real, reciprocal]);
        let mut part = float(out, Opcode::Cfltu, &[product]);
        if bound <= 0xFFFF {
            part = out.int_with(Int::And, part, 0xFFFF);
        }
        quotient = out.int(Int::Add, quotient, part);
        remainder = less_product(out, remainder, part, divisor);
    }
    let is_done = out.int(Int::GreaterUnsigned, divisor, remainder);
    let (more, less) = (out.offset(quotient, 1), out.int(Int::Sub, remainder, divisor));
    (
        out.int(Int::Add, more, is_done),
        out.emit(Op::Select, Width::Word, &[is_done, remainder, less]),
    )
}
