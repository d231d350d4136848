//! Double precision: IEEE in four rounding modes, except that denormal operands read as zero and
//! every NaN result is the default one.

use super::fpscr::{Fpscr, Rounding};
use crate::Quad;

const OVERFLOW: u32 = 0x2000;
const UNDERFLOW: u32 = 0x1000;
pub(super) const INEXACT: u32 = 0x0800;
const INVALID: u32 = 0x0400;
const NAN_OPERAND: u32 = 0x0200;
pub(super) const DENORMAL_OPERAND: u32 = 0x0100;

const SIGN: u64 = 1 << 63;
const ONE: u64 = 1f64.to_bits();
/// How much more a double has than a single: of exponent bias, and of fraction bits.
const REBIAS: u64 = 1023 - 127;
const EXTRA_BITS: u32 = DOUBLE.fraction_bits - SINGLE.fraction_bits;

#[derive(Clone, Copy)]
struct Layout {
    fraction_bits: u32,
    exponent_bits: u32,
}

const DOUBLE: Layout = Layout { fraction_bits: 52, exponent_bits: 11 };
const SINGLE: Layout = Layout { fraction_bits: 23, exponent_bits: 8 };

impl Layout {
    fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    fn infinity(self) -> u64 {
        ((1 << self.exponent_bits) - 1) << self.fraction_bits
    }

    fn quiet_bit(self) -> u64 {
        1 << (self.fraction_bits - 1)
    }

    fn sign_bit(self) -> u64 {
        1 << (self.fraction_bits + self.exponent_bits)
    }
}

/// `significand * 2^exponent`, with a significand above zero.
#[derive(Clone, Copy)]
struct Finite {
    significand: u128,
    exponent: i32,
}

impl Finite {
    /// The same number with its top bit at bit 125, which leaves room for a carry.
    fn normalized(self) -> Finite {
        let shift = self.significand.leading_zeros() - 2;
        Finite { significand: self.significand << shift, exponent: self.exponent - shift as i32 }
    }
}

#[derive(Clone, Copy)]
enum Magnitude {
    Zero,
    Finite(Finite),
    Infinite,
    Nan,
}

#[derive(Clone, Copy)]
struct Number {
    negative: bool,
    magnitude: Magnitude,
}

/// One half of the unit, computing one result.
struct Slice {
    rounding: Rounding,
    flags: u32,
}

impl Slice {
    fn unpack(&mut self, bits: u64, layout: Layout) -> Number {
        let fraction = bits & ((1 << layout.fraction_bits) - 1);
        let exponent = bits & layout.infinity();
        let magnitude = if exponent == 0 {
            self.flags |= if fraction == 0 { 0 } else { DENORMAL_OPERAND };
            Magnitude::Zero
        } else if exponent != layout.infinity() {
            let unit = layout.bias() + layout.fraction_bits as i32;
            Magnitude::Finite(Finite {
                significand: u128::from(fraction | 1 << layout.fraction_bits),
                exponent: (exponent >> layout.fraction_bits) as i32 - unit,
            })
        } else if fraction == 0 {
            Magnitude::Infinite
        } else {
            self.flags |=
                NAN_OPERAND | if fraction & layout.quiet_bit() == 0 { INVALID } else { 0 };
            Magnitude::Nan
        };
        Number { negative: bits & layout.sign_bit() != 0, magnitude }
    }

    fn invalid(&mut self) -> Number {
        self.flags |= INVALID;
        Number { negative: false, magnitude: Magnitude::Nan }
    }

    /// The exact product.
    fn multiply(&mut self, a: Number, b: Number) -> Number {
        use Magnitude::{Infinite, Nan, Zero};
        let magnitude = match (a.magnitude, b.magnitude) {
            (Nan, _) | (_, Nan) => Nan,
            (Infinite, Zero) | (Zero, Infinite) => return self.invalid(),
            (Infinite, _) | (_, Infinite) => Infinite,
            (Zero, _) | (_, Zero) => Zero,
            (Magnitude::Finite(a), Magnitude::Finite(b)) => Magnitude::Finite(Finite {
                significand: a.significand * b.significand,
                exponent: a.exponent + b.exponent,
            }),
        };
        Number { negative: a.negative != b.negative, magnitude }
    }

    /// The sum, exact but for a sticky bit far below the rounding position.
    fn add(&mut self, a: Number, b: Number) -> Number {
        use Magnitude::{Infinite, Nan, Zero};
        let opposed = a.negative != b.negative;
        let cancelled = Number { negative: self.rounding == Rounding::Down, magnitude: Zero };
        let (x, y) = match (a.magnitude, b.magnitude) {
            (Infinite, Infinite) if opposed => return self.invalid(),
            (Zero, Zero) if opposed => return cancelled,
            (Nan, _) => return a,
            (_, Nan) => return b,
            (Infinite, _) | (_, Zero) => return a,
            (_, Infinite) | (Zero, _) => return b,
            (Magnitude::Finite(x), Magnitude::Finite(y)) => (x.normalized(), y.normalized()),
        };
        let a_larger = (x.exponent, x.significand) >= (y.exponent, y.significand);
        let (large, small, negative) =
            if a_larger { (x, y, a.negative) } else { (y, x, b.negative) };
        let aligned = shift_sticky(small.significand, large.exponent - small.exponent);
        match if opposed { large.significand - aligned } else { large.significand + aligned } {
            0 => cancelled,
            significand => {
                Number { negative, magnitude: Magnitude::Finite(Finite { significand, ..large }) }
            }
        }
    }

    fn pack(&mut self, number: Number, layout: Layout) -> u64 {
        let sign = if number.negative { layout.sign_bit() } else { 0 };
        match number.magnitude {
            Magnitude::Zero => sign,
            Magnitude::Infinite => sign | layout.infinity(),
            Magnitude::Nan => layout.infinity() | layout.quiet_bit(),
            Magnitude::Finite(finite) => sign | self.round(finite, number.negative, layout),
        }
    }

    fn round(&mut self, value: Finite, negative: bool, layout: Layout) -> u64 {
        let top = value.exponent + value.significand.ilog2() as i32;
        let exponent = top.max(1 - layout.bias());
        // Keep two bits below the last place: the half, and whether anything lies under it.
        let shift = exponent - layout.fraction_bits as i32 - 2 - value.exponent;
        let extended = shift_sticky(value.significand, shift);
        let (kept, rest) = (extended >> 2, extended & 3);
        let outward = self.rounding == if negative { Rounding::Down } else { Rounding::Up };
        let nearest = self.rounding == Rounding::Nearest;
        let up = if nearest { rest + (kept & 1) > 2 } else { outward && rest != 0 };
        if rest != 0 {
            self.flags |= INEXACT | if top < exponent { UNDERFLOW } else { 0 };
        }
        // The leading one of `kept` adds the last 1 to the exponent field.
        let field = ((exponent + layout.bias() - 1) as u128) << layout.fraction_bits;
        let bits = field + kept + u128::from(up);
        if bits < u128::from(layout.infinity()) {
            return bits as u64;
        }
        self.flags |= OVERFLOW | INEXACT;
        layout.infinity() - u64::from(!nearest && !outward)
    }
}

/// Shifts right (left if `count` is negative), setting the lowest bit if any one is lost.
fn shift_sticky(value: u128, count: i32) -> u128 {
    if count <= 0 {
        return value << -count;
    }
    let shifted = value.unbounded_shr(count as u32);
    shifted | u128::from(shifted.unbounded_shl(count as u32) != value)
}

/// Runs `compute` for each slice, giving it the slice's lane in host order.
#[inline(always)]
fn each_slice(fpscr: &mut Fpscr, compute: impl Fn(&mut Slice, usize) -> u64) -> Quad {
    let mut left = Slice { rounding: fpscr.rounding(0), flags: fpscr.double_flags(0) };
    let mut right = Slice { rounding: fpscr.rounding(1), flags: fpscr.double_flags(1) };
    let results = [compute(&mut right, 0), compute(&mut left, 1)];
    fpscr.raise(Quad::from_words([0, left.flags, right.flags, 0]));
    Quad::from_lanes::<u64, 2>(|lane| results[lane])
}

/// The host's answer, where it must agree and no new flag can arise: ordinary numbers rounded to
/// nearest, with the inexact flag up already.
#[inline(always)]
fn on_host(slice: &Slice, a: u64, b: Option<u64>, c: Option<u64>) -> Option<u64> {
    let ordinary = |bits: u64| bits << 1 == 0 || (700..1350).contains(&(bits >> 52 & 0x7FF));
    let all_ordinary = ordinary(a) && b.is_none_or(ordinary) && c.is_none_or(ordinary);
    if slice.rounding != Rounding::Nearest || slice.flags & INEXACT == 0 || !all_ordinary {
        return None;
    }
    let a = f64::from_bits(a);
    let result = match (b.map(f64::from_bits), c.map(f64::from_bits)) {
        (Some(b), Some(c)) => a.mul_add(b, c),
        (Some(b), None) => a * b,
        (None, c) => a + c?,
    };
    Some(result.to_bits())
}

/// `a * b + c`, fused. Without `b` this is a sum, and without `c` a product.
#[inline(always)]
pub(super) fn multiply_add(fpscr: &mut Fpscr, a: Quad, b: Option<Quad>, c: Option<Quad>) -> Quad {
    each_slice(fpscr, |slice, lane| {
        let pick = |quad: Quad| quad.lanes::<u64, 2>()[lane];
        let (a, b, c) = (pick(a), b.map(pick), c.map(pick));
        on_host(slice, a, b, c).unwrap_or_else(|| in_software(slice, a, b.unwrap_or(ONE), c))
    })
}

fn in_software(slice: &mut Slice, a: u64, b: u64, c: Option<u64>) -> u64 {
    let (a, b) = (slice.unpack(a, DOUBLE), slice.unpack(b, DOUBLE));
    let mut result = slice.multiply(a, b);
    if let Some(c) = c {
        let c = slice.unpack(c, DOUBLE);
        result = slice.add(result, c);
    }
    slice.pack(result, DOUBLE)
}

/// Flips the sign of all but a NaN.
#[inline(always)]
pub(super) fn negate(value: Quad) -> Quad {
    let lanes = value.lanes::<u64, 2>();
    let is_nan = |bits: u64| bits & !SIGN > DOUBLE.infinity();
    Quad::from_lanes::<u64, 2>(|i| if is_nan(lanes[i]) { lanes[i] } else { lanes[i] ^ SIGN })
}

/// `frds`.
pub(super) fn round_to_single(fpscr: &mut Fpscr, value: Quad) -> Quad {
    each_slice(fpscr, |slice, lane| {
        let bits = value.lanes::<u64, 2>()[lane];
        let magnitude = bits & !SIGN;
        // The common case is a normal single, below the last binade so that it cannot round to infinity.
        let exponent = (magnitude >> DOUBLE.fraction_bits).wrapping_sub(REBIAS);
        if slice.rounding == Rounding::Nearest && (1..254).contains(&exponent) {
            let rebiased = magnitude - (REBIAS << DOUBLE.fraction_bits);
            let half = 1 << (EXTRA_BITS - 1);
            let to_even = half - 1 + (rebiased >> EXTRA_BITS & 1);
            if !rebiased.is_multiple_of(2 * half) {
                slice.flags |= INEXACT;
            }
            return bits & SIGN | (rebiased + to_even) >> EXTRA_BITS << 32;
        }
        let number = slice.unpack(bits, DOUBLE);
        slice.pack(number, SINGLE) << 32
    })
}

/// `fesd`.
pub(super) fn extend_single(fpscr: &mut Fpscr, value: Quad) -> Quad {
    each_slice(fpscr, |slice, lane| {
        let bits = value.lanes::<u64, 2>()[lane];
        let magnitude = (bits & !SIGN) >> 32;
        // A normal single is exact as a double, and raises no flag.
        if (1..255).contains(&(magnitude >> SINGLE.fraction_bits)) {
            return bits & SIGN | ((magnitude << EXTRA_BITS) + (REBIAS << DOUBLE.fraction_bits));
        }
        let number = slice.unpack(bits >> 32, SINGLE);
        slice.pack(number, DOUBLE)
    })
}
