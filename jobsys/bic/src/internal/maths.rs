//! Elementary functions from operations that IEEE 754 rounds exactly.
//!
//! A host's own `sin` or `pow` differs from the next host's in the last bit. These do not, and
//! `external/c/maths.h` takes the same steps in the same order, so that the SPU agrees with them.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI, SQRT_2};

// What rounding to 53 bits took off each constant.
const LN_2_LOW: f64 = 2.3190468138462996e-17;
const FRAC_PI_2_LOW: f64 = 6.123233995736766e-17;
const FRAC_PI_2_LOWER: f64 = -1.4973849048591698e-33;
const TWO_THIRDS_LOW: f64 = 3.700743415417188e-17;

/// Adding and subtracting this rounds to an integer.
const ROUNDER: f64 = 6755399441055744.0;
/// Beyond 2^45, three doubles hold too little of pi to reduce an angle.
const LARGE_ANGLE: f64 = 35184372088832.0;

/// The bits of 2/pi, with the binary point after the first word.
#[rustfmt::skip]
pub const FRAC_2_PI_WORDS: [u32; 38] = [
    0x0000_0000, 0xA2F9_836E, 0x4E44_1529, 0xFC27_57D1, 0xF534_DDC0, 0xDB62_9599, 0x3C43_9041,
    0xFE51_63AB, 0xDEBB_C561, 0xB724_6E3A, 0x424D_D2E0, 0x0649_2EEA, 0x09D1_921C, 0xFE1D_EB1C,
    0xB129_A73E, 0xE882_35F5, 0x2EBB_4484, 0xE99C_7026, 0xB45F_7E41, 0x3991_D639, 0x8353_39F4,
    0x9C84_5F8B, 0xBDF9_283B, 0x1FF8_97FF, 0xDE05_980F, 0xEF2F_118B, 0x5A0A_6D1F, 0x6D36_7ECF,
    0x27CB_09B7, 0x4F46_3F66, 0x9E5F_EA2D, 0x7527_BAC7, 0xEBE5_F17B, 0x3D07_39F7, 0x8A52_92EA,
    0x6BFB_5FB1, 0x1F8D_5D08, 0x5603_3046,
];

/// 1/n!
const INVERSE_FACTORIALS: [f64; 19] = {
    let mut table = [1.0; 19];
    let mut n = 1;
    let mut factorial = 1.0;
    while n < table.len() {
        factorial *= n as f64;
        table[n] = 1.0 / factorial;
        n += 1;
    }
    table
};

/// 1/(2n + 1)
const INVERSE_ODDS: [f64; 22] = {
    let mut table = [1.0; 22];
    let mut n = 1;
    while n < table.len() {
        table[n] = 1.0 / (2 * n + 1) as f64;
        n += 1;
    }
    table
};

/// The polynomial in `x` whose coefficients are every `step`th of `table`, from `first` to `last`.
fn series(x: f64, table: &[f64], first: usize, last: usize, step: usize) -> f64 {
    table[first..=last].iter().rev().step_by(step).fold(0.0, |sum, term| sum * x + term)
}

/// What rounding took off `sum = a + b`.
fn sum_error(a: f64, b: f64, sum: f64) -> f64 {
    let b_part = sum - a;
    (a - (sum - b_part)) + (b - b_part)
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// An angle as some quarter turns, and a rest of at most an eighth of a turn either way.
fn reduce(x: f64) -> (i64, f64) {
    let k = (x * FRAC_2_PI + ROUNDER) - ROUNDER;
    let r = (-k).mul_add(FRAC_PI_2_LOWER, (-k).mul_add(FRAC_PI_2_LOW, (-k).mul_add(FRAC_PI_2, x)));
    (k as i64, r)
}

/// The same beyond [`LARGE_ANGLE`], by Payne and Hanek's method: the significand is multiplied by only
/// those 192 bits of 2/pi that give two bits of quarter turns and 190 of their fraction.
fn reduce_large(x: f64) -> (i64, f64) {
    let significand = x.to_bits() & ((1 << 52) - 1) | 1 << 52;
    let first_bit = (x.to_bits() >> 52 & 0x7FF) as usize - 1045;
    let mut product = [0; 6];
    let mut carry = 0;
    for (index, word) in product.iter_mut().enumerate().rev() {
        let pair = &FRAC_2_PI_WORDS[first_bit / 32 + index..];
        let factor = (u64::from(pair[0]) << 32 | u64::from(pair[1])) << (first_bit % 32) >> 32;
        let low = factor * (significand & 0xFFFF_FFFF) + (carry & 0xFFFF_FFFF);
        *word = low as u32;
        carry = factor * (significand >> 32) + (carry >> 32) + (low >> 32);
    }
    // A fraction above a half counts back from the next quarter turn.
    let counts_back = product[0] >> 29 & 1 != 0;
    let quarters = i64::from(product[0] >> 30) + i64::from(counts_back);
    if counts_back {
        product = product.map(|word| !word);
    }
    product[0] &= (1 << 30) - 1;
    let scaled = product.iter().rfold(0.0, |sum, &word| sum * power_of_two(-32) + f64::from(word));
    let fraction = scaled * power_of_two(-30);
    let rest = fraction.mul_add(FRAC_PI_2, fraction * FRAC_PI_2_LOW);
    let rest = if counts_back { -rest } else { rest };
    if x < 0.0 { (-quarters, -rest) } else { (quarters, rest) }
}

/// The sine of `x` plus some quarter turns.
fn turned_sine(x: f64, quarters: i64) -> f64 {
    if !x.is_finite() {
        return f64::NAN;
    }
    let (k, r) = if x.abs() > LARGE_ANGLE { reduce_large(x) } else { reduce(x) };
    let z = -(r * r);
    let quadrant = k + quarters;
    let value = if quadrant & 1 == 0 {
        r + r * z * series(z, &INVERSE_FACTORIALS, 3, 17, 2)
    } else {
        1.0 + z * series(z, &INVERSE_FACTORIALS, 2, 18, 2)
    };
    if quadrant & 2 == 0 { value } else { -value }
}

pub fn sin(x: f64) -> f64 {
    if x == 0.0 { x } else { turned_sine(x, 0) }
}

pub fn cos(x: f64) -> f64 {
    turned_sine(x, 1)
}

pub fn tan(x: f64) -> f64 {
    sin(x) / cos(x)
}

fn small_atan(t: f64) -> f64 {
    let z = -(t * t);
    t + t * z * series(z, &INVERSE_ODDS, 1, 21, 1)
}

/// For `t` from 0 to 1.
fn unit_atan(t: f64) -> f64 {
    if t < SQRT_2 - 1.0 {
        small_atan(t)
    } else {
        FRAC_PI_4 + (small_atan((t - 1.0) / (t + 1.0)) + 0.5 * FRAC_PI_2_LOW)
    }
}

pub fn atan2(y: f64, x: f64) -> f64 {
    let (rise, run) = (y.abs(), x.abs());
    let angle = if rise == run {
        if rise == 0.0 { 0.0 } else { FRAC_PI_4 }
    } else if rise < run {
        unit_atan(rise / run)
    } else {
        FRAC_PI_2 - (unit_atan(run / rise) - FRAC_PI_2_LOW)
    };
    (if x.is_sign_negative() { PI - (angle - 2.0 * FRAC_PI_2_LOW) } else { angle }).copysign(y)
}

fn other_side(x: f64) -> f64 {
    ((1.0 - x) * (1.0 + x)).sqrt()
}

pub fn asin(x: f64) -> f64 {
    atan2(x, other_side(x))
}

pub fn acos(x: f64) -> f64 {
    atan2(other_side(x), x)
}

/// e to the power `x + low`, where `low` is tiny.
fn exp_of_pair(x: f64, low: f64) -> f64 {
    if x.is_nan() {
        return x;
    }
    if x.abs() > 750.0 {
        return if x > 0.0 { f64::INFINITY } else { 0.0 };
    }
    let k = (x * LOG2_E + ROUNDER) - ROUNDER;
    let r = (-k).mul_add(LN_2, x);
    let r_low = low - k * LN_2_LOW;
    let head = 1.0 + r;
    let tail = r * r * series(r, &INVERSE_FACTORIALS, 2, 14, 1);
    let value = head + (sum_error(1.0, r, head) + r_low * (head + tail) + tail);
    // Two steps, since 2^k itself may be out of range.
    let k = k as i32;
    value * power_of_two(k / 2) * power_of_two(k - k / 2)
}

pub fn exp(x: f64) -> f64 {
    exp_of_pair(x, 0.0)
}

/// The logarithm of a positive, finite number, and what rounding took off it.
fn log_pair(x: f64) -> (f64, f64) {
    let (x, scale) = if x < f64::MIN_POSITIVE { (x * power_of_two(54), 54) } else { (x, 0) };
    let mut k = f64::from((x.to_bits() >> 52) as i32 - 1023 - scale);
    let mut m = f64::from_bits(x.to_bits() & ((1 << 52) - 1) | 1.0_f64.to_bits());
    if m > SQRT_2 {
        m *= 0.5;
        k += 1.0;
    }
    // log m = 2 (s + s^3/3 + s^5/5 + ...), with s = (m - 1) / (m + 1). Two terms are kept as pairs.
    let (above, below) = (m - 1.0, m + 1.0);
    let s = above / below;
    let s_low = ((-s).mul_add(below, above) - s * sum_error(m, 1.0, below)) / below;
    let z = s * s;
    let cube = z * s;
    let cube_low = z.mul_add(s, -cube) + s.mul_add(s, -z) * s + 3.0 * z * s_low;
    let third = cube * (2.0 / 3.0);
    let third_low =
        cube.mul_add(2.0 / 3.0, -third) + cube_low * (2.0 / 3.0) + cube * TWO_THIRDS_LOW;
    let rest = 2.0 * cube * z * series(z, &INVERSE_ODDS, 2, 13, 1);

    let whole = k * LN_2;
    let whole_low = k.mul_add(LN_2, -whole) + k * LN_2_LOW;
    let part = 2.0 * s + third;
    let high = whole + part;
    let low = sum_error(whole, part, high)
        + sum_error(2.0 * s, third, part)
        + whole_low
        + 2.0 * s_low
        + third_low
        + rest;
    let sum = high + low;
    (sum, sum_error(high, low, sum))
}

pub fn log(x: f64) -> f64 {
    if x == 0.0 {
        f64::NEG_INFINITY
    } else if x < 0.0 {
        f64::NAN
    } else if x.is_finite() {
        log_pair(x).0
    } else {
        x
    }
}

pub fn pow(x: f64, y: f64) -> f64 {
    if y == 0.0 || x == 1.0 {
        return 1.0;
    }
    let is_whole = y.trunc() == y;
    if x.is_nan() || y.is_nan() || (x < 0.0 && x.is_finite() && !is_whole) {
        return f64::NAN;
    }
    let base = x.abs();
    let magnitude = if base == 1.0 {
        1.0
    } else if base == 0.0 || base.is_infinite() {
        if (base > 1.0) == (y > 0.0) { f64::INFINITY } else { 0.0 }
    } else {
        let (log, log_low) = log_pair(base);
        let product = y * log;
        exp_of_pair(product, y.mul_add(log, -product) + y * log_low)
    };
    let is_odd = is_whole && (0.5 * y).trunc() != 0.5 * y;
    if is_odd { magnitude.copysign(x) } else { magnitude }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EDGES: [f64; 13] = [
        0.0,
        -0.0,
        1.0,
        -1.0,
        0.5,
        -0.5,
        2.0,
        -3.0,
        1e300,
        5e-324,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::NAN,
    ];

    fn assert_close(name: &str, inputs: &[f64], ours: f64, theirs: f64) {
        let ulps = ours.to_bits().abs_diff(theirs.to_bits());
        assert!(
            ulps <= 4 || (ours.is_nan() && theirs.is_nan()),
            "{name}{inputs:?}: {ours:e}, not {theirs:e}"
        );
    }

    /// Spread evenly but irregularly over `-scale..scale`.
    fn samples(scale: f64) -> impl Iterator<Item = f64> {
        (1..20_000).map(move |n| ((f64::from(n) * SQRT_2).fract() * 2.0 - 1.0) * scale)
    }

    #[test]
    fn functions_of_one_number_are_within_four_ulps_of_the_hosts() {
        type Function = fn(f64) -> f64;
        let functions: [(&str, Function, Function); 7] = [
            ("sin", sin, f64::sin),
            ("cos", cos, f64::cos),
            ("tan", tan, f64::tan),
            ("asin", asin, f64::asin),
            ("acos", acos, f64::acos),
            ("exp", exp, f64::exp),
            ("log", log, f64::ln),
        ];
        let scales = [1e-9, 1.0, 7.0, 760.0, LARGE_ANGLE, 1e15, 1e30, 1e150, f64::MAX];
        let inputs = scales.into_iter().flat_map(samples);
        let binades = (-1022..1024).map(|exponent| SQRT_2 * power_of_two(exponent));
        for x in inputs.chain(binades).chain(EDGES) {
            for (name, ours, theirs) in functions {
                assert_close(name, &[x], ours(x), theirs(x));
            }
        }
    }

    #[test]
    fn functions_of_two_numbers_are_within_four_ulps_of_the_hosts() {
        let scales = [(1.0, 1.0), (2.0, 2000.0), (1e6, 40.0)].into_iter();
        let spread = scales
            .flat_map(|(a, b)| samples(a).zip(samples(1.0).map(move |y| (y * 977.0).fract() * b)));
        for (a, b) in spread.chain(EDGES.into_iter().flat_map(|a| EDGES.map(|b| (a, b)))) {
            assert_close("atan2", &[a, b], atan2(a, b), a.atan2(b));
            assert_close("pow", &[a, b], pow(a, b), a.powf(b));
        }
    }

    #[test]
    fn whole_powers_are_exact() {
        for base in -40..=40_i64 {
            for exponent in 0..10 {
                assert_eq!(pow(base as f64, f64::from(exponent)), base.pow(exponent) as f64);
            }
        }
        assert_eq!(pow(49.0, 0.5), 7.0);
    }
}
