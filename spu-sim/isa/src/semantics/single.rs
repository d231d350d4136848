//! Single precision, one lane at a time.
//!
//! The layout is IEEE's but the rules are not: results are truncated, exponent 0 is zero, exponent
//! 255 is an ordinary binade, and zero results are positive. Every such number, and every product of
//! two, is exact in an `f64`.

use super::Fpscr;
use crate::Quad;

pub(super) const SIGN: u32 = 0x8000_0000;
pub(super) const EXPONENT: u32 = 0x7F80_0000;
const FRACTION: u32 = 0x007F_FFFF;
/// A double's exponent bias less a single's.
pub(super) const REBIAS: u32 = 1023 - 127;

pub(super) const OVERFLOW: u32 = 4;
pub(super) const UNDERFLOW: u32 = 2;
/// An operand or the result is a number that IEEE reads otherwise.
pub(super) const DIFFERS: u32 = 1;

/// The results and the flags of four lanes.
#[inline(always)]
pub(super) fn with_flags(lane: impl Fn(usize) -> (u32, u32)) -> (Quad, Quad) {
    let lanes = [lane(0), lane(1), lane(2), lane(3)];
    (Quad::from_lanes::<u32, 4>(|i| lanes[i].0), Quad::from_lanes::<u32, 4>(|i| lanes[i].1))
}

/// The number that the SPU takes these bits for: denormals are zero, and there is no infinity or NaN.
#[inline(always)]
pub fn widen(x: u32) -> f64 {
    let magnitude = (u64::from(x & !SIGN) << 29) + (u64::from(REBIAS) << 52);
    if x & EXPONENT == 0 { 0.0 } else { f64::from_bits(u64::from(x & SIGN) << 32 | magnitude) }
}

#[inline(always)]
fn narrow(value: f64) -> (u32, u32) {
    let bits = value.to_bits();
    let sign = (bits >> 32) as u32 & SIGN;
    let magnitude = (bits << 1 >> 30) as i64 - (i64::from(REBIAS) << 23);
    match magnitude >> 23 {
        1..=254 => (sign | magnitude as u32, 0),
        255 => (sign | magnitude as u32, DIFFERS),
        256.. => (sign | !SIGN, OVERFLOW | DIFFERS),
        _ if value == 0.0 => (0, 0),
        _ => (0, UNDERFLOW | DIFFERS),
    }
}

#[inline(always)]
fn operand_flags(x: u32) -> u32 {
    let denormal = x & EXPONENT == 0 && x & FRACTION != 0;
    if denormal || x & EXPONENT == EXPONENT { DIFFERS } else { 0 }
}

#[inline(always)]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

#[inline(always)]
pub(super) fn multiply_add(a: u32, b: u32, c: u32) -> (u32, u32) {
    let product = widen(a) * widen(b);
    let addend = widen(c);
    // Knuth's TwoSum gives the rounding error. A sum that was rounded away from zero steps back,
    // or 1 - 2^-60 would truncate to 1.
    let sum = product + addend;
    let addend_part = sum - product;
    let error = (product - (sum - addend_part)) + (addend - addend_part);
    let (result, flags) = narrow(f64::from_bits(sum.to_bits() - u64::from(error * sum < 0.0)));
    (result, flags | operand_flags(a) | operand_flags(b) | operand_flags(c))
}

/// The magnitude as an integer that compares as the number does.
#[inline(always)]
pub(super) fn magnitude(x: u32) -> i32 {
    if x & EXPONENT == 0 { 0 } else { (x & !SIGN) as i32 }
}

/// An integer that compares as the number does.
#[inline(always)]
pub(super) fn rank(x: u32) -> i32 {
    if x & SIGN == 0 { magnitude(x) } else { -magnitude(x) }
}

/// `x * 2^scale`, for a saturating cast to an integer.
#[inline(always)]
pub(super) fn scaled(x: u32, scale: i32) -> f64 {
    widen(x) * power_of_two(scale.clamp(-255, 255))
}

/// `integer / 2^scale`.
#[inline(always)]
pub(super) fn from_integer(integer: f64, scale: i32) -> (u32, u32) {
    narrow(integer * power_of_two(-scale.clamp(-255, 255)))
}

// The estimate tables: a 13-bit base and a 10-bit step for each of the top five fraction bits. They
// are the same in RPCS3 and in a read-out from a console.
#[rustfmt::skip]
const RECIPROCAL: [u32; 32] = [
    0x7FFBE0, 0x7F87A6, 0x70EF72, 0x708B40, 0x638B12, 0x633AEA, 0x5792C4, 0x574AA0,
    0x4CCA7E, 0x4C9262, 0x430A44, 0x42D62A, 0x3A2E12, 0x39FDFA, 0x3215E4, 0x31F1D2,
    0x2AA9BE, 0x2A85AC, 0x23D59A, 0x23BD8E, 0x1D8576, 0x1D8576, 0x17AD5A, 0x17AD5A,
    0x124543, 0x124543, 0x0D392D, 0x0D392D, 0x08851A, 0x08851A, 0x041D07, 0x041D07,
];
/// For even exponents, then odd ones.
#[rustfmt::skip]
const RECIPROCAL_ROOT: [[u32; 32]; 2] = [[
    0x350160, 0x34E954, 0x2F993D, 0x2F993D, 0x2AA523, 0x2AA523, 0x26190D, 0x26190D,
    0x21E4F9, 0x21E4F9, 0x1E00E9, 0x1E00E9, 0x1A5CD9, 0x1A5CD9, 0x16F8CB, 0x16F8CB,
    0x13CCC0, 0x13CCC0, 0x10CCB3, 0x10CCB3, 0x0E00AA, 0x0E00AA, 0x0B58A1, 0x0B58A1,
    0x08D498, 0x08D498, 0x067491, 0x067491, 0x043089, 0x043089, 0x020C83, 0x020C83,
], [
    0x7FFDF4, 0x7FD1DE, 0x7859C8, 0x783DBA, 0x71559C, 0x71559C, 0x6AE57C, 0x6AE57C,
    0x64F561, 0x64F561, 0x5F7149, 0x5F7149, 0x5A4D33, 0x5A4D33, 0x55811F, 0x55811F,
    0x51050F, 0x51050F, 0x4CC8FE, 0x4CC8FE, 0x48D0F0, 0x48D0F0, 0x4510E4, 0x4510E4,
    0x4180D7, 0x4180D7, 0x3E24CC, 0x3E24CC, 0x3AF4C3, 0x3AF4C3, 0x37E8BA, 0x37E8BA,
]];

/// `frest`.
#[inline(always)]
pub(super) fn reciprocal_estimate(x: u32) -> u32 {
    let exponent = match x >> 23 & 255 {
        0 => 255,
        exponent => 253u32.saturating_sub(exponent),
    };
    x & SIGN | exponent << 23 | RECIPROCAL[(x >> 18) as usize & 31]
}

/// `frsqest`.
#[inline(always)]
pub(super) fn reciprocal_root_estimate(x: u32) -> u32 {
    let exponent = match x >> 23 & 255 {
        0 => 255,
        exponent => 190 - exponent.div_ceil(2),
    };
    exponent << 23 | RECIPROCAL_ROOT[(x >> 23) as usize & 1][(x >> 18) as usize & 31]
}

/// The divide-by-zero flags that an estimate of `operand` raises.
#[inline(always)]
pub(super) fn divide_by_zero_flags(operand: Quad) -> Quad {
    let zeros = operand.words().iter().fold(0, |bits, x| bits << 1 | u32::from(x & EXPONENT == 0));
    Quad::from_words([0, 0, 0, zeros << Fpscr::DIVIDE_BY_ZERO_SHIFT])
}

/// `fi`.
#[inline(always)]
pub(super) fn interpolate(x: u32, estimate: u32) -> (u32, u32) {
    let base = estimate >> 10 & 0x1FFF;
    let step = estimate & 0x3FF;
    let y = x & 0x7FFFF;
    let significand = (i64::from(0x2000 + base) << 19) - i64::from(step * y);
    let unit = widen(estimate & (SIGN | EXPONENT)) * power_of_two(-32);
    narrow(significand as f64 * unit)
}
