//! The arithmetic that the SPU lacks, held against Rust's on seeded and awkward operands.

use spu_sim::FaultKind;

use super::{LEVELS, run};

const PAIRS: usize = 4096;

/// SplitMix64.
fn numbers(mut state: u64) -> impl FnMut() -> u64 {
    move || {
        state = state.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (state ^ state >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }
}

/// Pairs of integers of every length up to `bits`, many near a power of two or a multiple of the other.
fn integers(bits: u32) -> Vec<[u64; 2]> {
    let mut next = numbers(bits.into());
    let mut pair = |index: usize| {
        let [a, b] = [(); 2].map(|()| {
            let (length, kind) = (next() % u64::from(bits), next() % 4);
            let value = if kind == 0 {
                (1u64 << length).wrapping_add(next() % 3) - 1
            } else {
                next() >> (63 - length)
            };
            (if kind == 1 { value.wrapping_neg() } else { value }) & u64::MAX >> (64 - bits)
        });
        let b = b.max(1);
        [if index.is_multiple_of(4) { (a / b * b).saturating_sub(next() % 2) } else { a }, b]
    };
    (0..PAIRS).map(&mut pair).collect()
}

/// Pairs of doubles' bits, with every class of number among them.
fn doubles() -> Vec<[u64; 2]> {
    let mut next = numbers(1);
    let mut number = || {
        let exponent =
            [0, 1, 2046, 2047, next() % 2048, 1023 + next() % 70, 1020 + next() % 8, 1000]
                [next() as usize % 8];
        let fraction = [0, u64::MAX, next() << (next() % 64), next(), next()][next() as usize % 5];
        next() << 63 | exponent << 52 | fraction >> 12
    };
    (0..PAIRS).map(|_| [number(), number()]).collect()
}

/// Evaluates a C expression of `a` and `b`, both `unsigned long long`, for each pair. `D` and `F` make a
/// `double` and a `float` of bits, and `BITS` undoes that. `expected` gives `None` where any result will do.
fn check(expression: &str, pairs: &[[u64; 2]], expected: impl Fn(u64, u64) -> Option<u64>) {
    let source = format!(
        "#include <spu_mfcio.h>
        typedef unsigned long long u64;
        #define D(x) ((union {{ u64 bits; double value; }}){{ x }}.value)
        #define F(x) ((union {{ unsigned bits; float value; }}){{ (unsigned)(x) }}.value)
        #define BITS(x) _Generic(x, float: (union {{ float value; unsigned bits; }}){{ x }}.bits, \\
                                    double: (union {{ double value; u64 bits; }}){{ x }}.bits)
        static u64 pairs[1024][2];
        int main(u64 spu, u64 ea, u64 size) {{
            for (u64 end = ea + size; ea < end; ea += sizeof pairs) {{
                mfc_get(pairs, ea, sizeof pairs, 0, 0, 0); mfc_write_tag_mask(1); mfc_read_tag_status_all();
                for (int i = 0; i < 1024; i++) {{ u64 a = pairs[i][0], b = pairs[i][1]; pairs[i][0] = (u64)({expression}); }}
                mfc_put(pairs, ea, sizeof pairs, 0, 0, 0); mfc_read_tag_status_all();
            }}
            return 0;
        }}"
    );
    let input: Vec<u8> = pairs.iter().flatten().flat_map(|number| number.to_be_bytes()).collect();
    for level in &LEVELS[1..] {
        let run = run(&source, *level, &input);
        assert_eq!(run.result, Ok(0), "{expression}");
        for (&[a, b], result) in pairs.iter().zip(run.output.chunks(16)) {
            let result = u64::from_be_bytes(result[..8].try_into().unwrap());
            let wanted = expected(a, b).unwrap_or(result);
            assert!(
                result == wanted,
                "{expression} at {level:?}, a = {a:#x}, b = {b:#x}: {result:#x}, not {wanted:#x}"
            );
        }
    }
}

#[test]
fn words_divide() {
    let pairs = integers(32);
    check("(unsigned)a / (unsigned)b", &pairs, |a, b| Some(a / b));
    check("(unsigned)a % (unsigned)b", &pairs, |a, b| Some(a % b));
    check("(unsigned short)a / (unsigned)b", &pairs, |a, b| Some((a & 0xFFFF) / b));
    check("(int)a / (int)b", &pairs, |a, b| (a as i32).checked_div(b as i32).map(|it| it as u64));
    check("(int)a % (int)b", &pairs, |a, b| (a as i32).checked_rem(b as i32).map(|it| it as u64));
}

#[test]
fn words_divide_by_constants() {
    let pairs = &integers(32)[..1024];
    for divisor in [3, 7, 10, 16, 641, 65_537, i32::MAX, -1, -4, -7, -i32::MAX] {
        let unsigned = u64::from(divisor as u32);
        check(&format!("(unsigned)a / {unsigned}u"), pairs, |a, _| Some(a / unsigned));
        check(&format!("(int)a / {divisor}"), pairs, |a, _| {
            (a as i32).checked_div(divisor).map(|it| it as u64)
        });
        check(&format!("((int)a >> 9) / {divisor}"), pairs, |a, _| {
            Some(((a as i32 >> 9) / divisor) as u64)
        });
        check(&format!("((unsigned)a >> 8) % {unsigned}u"), pairs, |a, _| {
            Some((a >> 8) % unsigned)
        });
        check(&format!("(short)a % {divisor}"), pairs, |a, _| {
            Some((i32::from(a as i16) % divisor) as u64)
        });
    }
}

#[test]
fn division_by_zero_halts_at_its_line() {
    for ty in ["int", "unsigned long long"] {
        for level in LEVELS {
            let source = format!("volatile {ty} zero;\nint main(void) {{\nreturn 7 / zero;\n}}");
            let fault = run(&source, level, &[]).result.unwrap_err();
            assert_eq!(
                (fault.kind, fault.place.line.map(|it| it.line)),
                (FaultKind::Halt, Some(3))
            );
        }
    }
}

#[test]
fn doublewords_multiply_divide_and_shift() {
    let pairs = integers(64);
    check("a * b", &pairs, |a, b| Some(a.wrapping_mul(b)));
    check("a / b", &pairs, |a, b| Some(a / b));
    check("a % b", &pairs, |a, b| Some(a % b));
    check("(long long)a / (long long)b", &pairs, |a, b| {
        (a as i64).checked_div(b as i64).map(|it| it as u64)
    });
    check("(long long)a % (long long)b", &pairs, |a, b| {
        (a as i64).checked_rem(b as i64).map(|it| it as u64)
    });
    check("a << b % 64 ^ a >> b / 64 % 64", &pairs, |a, b| {
        Some(a << (b % 64) ^ a >> (b / 64 % 64))
    });
    check("(long long)a >> b % 64", &pairs, |a, b| Some((a as i64 >> (b % 64)) as u64));
}

#[test]
fn doubles_divide_with_correct_rounding() {
    check("BITS(D(a) / D(b))", &doubles(), |a, b| {
        let quotient = f64::from_bits(a) / f64::from_bits(b);
        Some(if quotient.is_nan() { 0x7FF8 << 48 } else { quotient.to_bits() })
    });
}

#[test]
fn doubles_compare() {
    let expression =
        "(D(a) < D(b)) | (D(a) <= D(b)) << 1 | (D(a) == D(b)) << 2 | (D(a) != D(b)) << 3";
    check(expression, &doubles(), |a, b| {
        let (a, b) = (f64::from_bits(a), f64::from_bits(b));
        Some(
            [a != b, a == b, a <= b, a < b]
                .into_iter()
                .fold(0, |bits, holds| bits << 1 | u64::from(holds)),
        )
    });
}

/// The `float` nearest a number on the side of zero.
fn truncated(exact: f64) -> u64 {
    (f64::from_bits(exact.to_bits() >> 29 << 29) as f32).to_bits().into()
}

#[test]
fn numbers_convert() {
    let (whole, real) = (integers(64), doubles());
    let number = |bits: u64| Some(f64::from_bits(bits)).filter(|it| !it.is_nan());
    check("BITS((double)a)", &whole, |a, _| Some((a as f64).to_bits()));
    check("BITS((double)(long long)a)", &whole, |a, _| Some((a as i64 as f64).to_bits()));
    check("BITS((double)(int)a)", &whole, |a, _| Some(f64::from(a as i32).to_bits()));
    check("BITS((float)a)", &whole, |a, _| {
        let dropped = 40u32.saturating_sub(a.leading_zeros());
        Some(truncated((a >> dropped << dropped) as f64))
    });
    check("(long long)D(a)", &real, |a, _| number(a).map(|it| it as i64 as u64));
    check("(u64)D(a)", &real, |a, _| number(a).map(|it| it as u64));
    check("(int)D(a)", &real, |a, _| number(a).map(|it| it as i32 as u64));
    check("(unsigned)D(a)", &real, |a, _| number(a).map(|it| (it as u32).into()));
}

#[test]
fn floats_divide_to_the_truncated_quotient() {
    let mut next = numbers(2);
    let mut number = |bits: u64| {
        (next() & 1) << 31 | (100 + next() % 50) << 23 | next() >> (64 - bits) << (23 - bits)
    };
    let real = |bits: u64| f64::from(f32::from_bits(bits as u32));
    let pair = |index: usize| match index % 4 {
        0 => {
            let (quotient, divisor) = (number(11), number(11));
            [truncated(real(quotient) * real(divisor)), divisor]
        }
        _ => [if index % 64 == 1 { 0 } else { number(23) }, number(23)],
    };
    let pairs: Vec<_> = (0..8 * PAIRS).map(pair).collect();
    check("BITS(F(a) / F(b))", &pairs, |a, b| Some(truncated(real(a) / real(b) + 0.0)));
}
