//! Arithmetic on constants, with the results that the SPU would compute.

use std::cmp::Ordering;

use spu_isa::{Instruction, Opcode, Quad};

use crate::tree::{BinaryOp, Comparison};
use crate::types::{Float, Int, Type};

/// `a op b` in `int`. Division by zero has no value.
pub fn integer(op: BinaryOp, int: Int, a: u64, b: u64) -> Option<u64> {
    let (left, right) = (int.value(a), int.value(b));
    let count = b.min(127) as u32;
    Some(int.wrap(match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div => left.checked_div(right)? as u64,
        BinaryOp::Rem => left.checked_rem(right)? as u64,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => (left << count) as u64,
        BinaryOp::Shr => (left >> count) as u64,
    }))
}

/// `a op b` in any scalar type.
pub fn binary(op: BinaryOp, ty: Type<'_>, a: u64, b: u64) -> Option<u64> {
    let Some(float) = ty.as_float() else { return integer(op, ty.as_int_or_address()?, a, b) };
    let (single, double) = match op {
        BinaryOp::Add => (Opcode::Fa, Opcode::Dfa),
        BinaryOp::Sub => (Opcode::Fs, Opcode::Dfs),
        BinaryOp::Mul => (Opcode::Fm, Opcode::Dfm),
        _ if float == Float::Single => return Some(divide_singles(a as u32, b as u32).into()),
        _ => {
            let quotient = f64::from_bits(a) / f64::from_bits(b);
            return Some(if quotient.is_nan() { 0x7FF8 << 48 } else { quotient.to_bits() });
        }
    };
    execute(if float == Float::Single { single } else { double }, float, float, [a, b])
}

pub fn negate(ty: Type<'_>, bits: u64) -> Option<u64> {
    match ty.as_float() {
        Some(float) => Some(bits ^ float.sign_bit()),
        None => integer(BinaryOp::Sub, ty.as_int()?, 0, bits),
    }
}

pub fn compare(op: Comparison, ty: Type<'_>, a: u64, b: u64) -> bool {
    order(ty, a, b).map_or(op == Comparison::Ne, |order| op.holds(order))
}

fn order(ty: Type<'_>, a: u64, b: u64) -> Option<Ordering> {
    match (ty.as_float(), ty.as_int_or_address()) {
        (Some(float), _) => value_of(float, a).partial_cmp(&value_of(float, b)),
        (_, int) => Some(int?.value(a).cmp(&int?.value(b))),
    }
}

pub fn is_true(ty: Type<'_>, bits: u64) -> bool {
    compare(Comparison::Ne, ty, bits, 0)
}

/// Converts between scalar types. A number too large for an integer type saturates.
pub fn convert(from: Type<'_>, to: Type<'_>, bits: u64) -> Option<u64> {
    if to.is_bool() {
        return Some(is_true(from, bits).into());
    }
    match (from.as_float(), to.as_float()) {
        (None, None) => Some(to.as_int_or_address()?.wrap(bits)),
        (None, Some(float)) => {
            let value = from.as_int()?.value(bits);
            Some(if float == Float::Single {
                truncate(value, 0).into()
            } else {
                (value as f64).to_bits()
            })
        }
        (Some(float), None) => {
            let (value, int) = (value_of(float, bits), to.as_int()?);
            Some(int.wrap(match (int.size(), int.promoted().is_signed()) {
                (8, true) => value as i64 as u64,
                (8, false) => value as u64,
                (_, true) => value as i32 as u64,
                (_, false) => (value as u32).into(),
            }))
        }
        (Some(a), Some(b)) if a.size() == b.size() => Some(bits),
        (Some(a), Some(b)) => {
            execute(if a < b { Opcode::Fesd } else { Opcode::Frds }, a, b, [bits, 0])
        }
    }
}

/// The same, but between `float` and `double` by the numbers that the bits stand for. GCC does that
/// with constants, where the SPU's instructions follow IEEE.
pub fn convert_as_gcc(from: Type<'_>, to: Type<'_>, bits: u64) -> Option<u64> {
    /// What `NAN` is as a single. Other singles with its exponent are numbers.
    const NAN: u64 = 0x7FC0_0000;
    match from.as_float().zip(to.as_float()) {
        Some((Float::Single, _)) if bits & !Float::Single.sign_bit() == NAN => {
            convert(from, to, bits)
        }
        Some((Float::Double | Float::LongDouble, _)) if f64::from_bits(bits).is_nan() => {
            convert(from, to, bits)
        }
        Some((Float::Single, Float::Double | Float::LongDouble)) => {
            Some(value_of(Float::Single, bits).to_bits() | bits >> 31 << 63)
        }
        Some((Float::Double | Float::LongDouble, Float::Single)) => {
            Some(truncate_double(bits).into())
        }
        _ => convert(from, to, bits),
    }
}

/// The single nearest to a double on the side of zero.
pub fn truncate_double(bits: u64) -> u32 {
    let mantissa = bits & ((1 << 52) - 1) | 1 << 52;
    let exponent = (bits >> 52 & 0x7FF) as i32 - 1075;
    truncate(mantissa.into(), exponent) | ((bits >> 63) as u32) << 31
}

/// The number that the SPU takes the bits for. A single is never denormal, infinite or NaN.
fn value_of(float: Float, bits: u64) -> f64 {
    if float != Float::Single {
        return f64::from_bits(bits);
    }
    let (mantissa, exponent) = split_single(bits as u32);
    mantissa as f64 * f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// A single as `mantissa * 2^exponent`.
fn split_single(bits: u32) -> (i128, i32) {
    let biased = (bits >> 23 & 0xFF) as i32;
    let magnitude = if biased == 0 { 0 } else { i128::from(bits & 0x7F_FFFF | 0x80_0000) };
    (if bits >> 31 == 0 { magnitude } else { -magnitude }, biased - 150)
}

/// The single nearest to `mantissa * 2^exponent` on the side of zero.
fn truncate(mantissa: i128, exponent: i32) -> u32 {
    let Some(top) = mantissa.unsigned_abs().checked_ilog2() else { return 0 };
    let fraction = (mantissa.unsigned_abs() << 23 >> top) as u32 & 0x7F_FFFF;
    let sign = u32::from(mantissa < 0) << 31;
    match exponent + top as i32 + 127 {
        ..=0 => 0,
        256.. => sign | 0x7FFF_FFFF,
        biased => sign | (biased as u32) << 23 | fraction,
    }
}

fn divide_singles(a: u32, b: u32) -> u32 {
    let ((dividend, high), (divisor, low)) = (split_single(a), split_single(b));
    match (dividend << 32).checked_div(divisor) {
        Some(quotient) => truncate(quotient, high - low - 32),
        None if dividend == 0 => 0,
        None => a ^ b | 0x7FFF_FFFF,
    }
}

/// Runs an instruction on scalars in their preferred slots.
fn execute(opcode: Opcode, from: Float, to: Float, operands: [u64; 2]) -> Option<u64> {
    let unused = |float: Float| 128 - 8 * float.size();
    let [a, b] = operands.map(|bits| Quad::from_u128(u128::from(bits) << unused(from)));
    let result = spu_isa::evaluate(&Instruction::new(opcode), a, b, Quad::ZERO, Quad::ZERO)?;
    Some((result.to_u128() >> unused(to)) as u64)
}
