//! Results against independent references, and the SIMD levels against each other.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spu_isa::semantics::{Fpscr, Operands, Operation, Portable, Simd, Specializer, specialize};
use spu_isa::{Class, Instruction, Opcode, Quad};

/// The result and the FPSCR after it.
fn run<S: Simd>(
    simd: S,
    opcode: Opcode,
    imm: i32,
    inputs: [Quad; 4],
    fpscr: Quad,
) -> Option<[Quad; 2]> {
    struct Pointer<S>(S);
    impl<S: Simd> Specializer for Pointer<S> {
        type Output = for<'a> fn(Operands<'a, S>) -> Quad;
        fn make<O: Operation>() -> Self::Output {
            O::apply
        }
    }
    let ([a, b, c, t], fpscr) = (inputs, &mut Fpscr::from_quad(fpscr));
    let result = specialize::<Pointer<S>>(opcode)?(Operands { a, b, c, t, imm, fpscr, simd });
    Some([result, fpscr.to_quad()])
}

/// Words that crowd the edges of the float formats.
fn word() -> impl Strategy<Value = u32> {
    let exponent = prop_oneof![
        0..3u32,
        60..68u32,
        85..90u32,
        100..171u32,
        125..129u32,
        189..193u32,
        253..256u32
    ];
    let fraction = prop_oneof![0..2u32, 0x7F_FFFE..0x80_0000u32, 0..0x80_0000u32];
    let float = (0..2u32, exponent, fraction).prop_map(|(s, e, f)| s << 31 | e << 23 | f);
    prop_oneof![3 => float, 1 => any::<u32>()]
}

fn quad() -> impl Strategy<Value = Quad> {
    [word(), word(), word(), word()].prop_map(Quad::from_words)
}

/// Doubles with no denormal among them.
fn double() -> impl Strategy<Value = f64> {
    let exponent = prop_oneof![1..4u64, 480..520u64, 960..1090u64, 1021..1025u64, 2043..2047u64];
    let fraction = prop_oneof![0..2u64, (1 << 52) - 2..1u64 << 52, 0..1u64 << 52];
    let bits = (0..2u64, exponent, fraction).prop_map(|(s, e, f)| s << 63 | e << 52 | f);
    prop_oneof![12 => bits.prop_map(f64::from_bits), 1 => Just(0.0), 1 => Just(-0.0)]
}

fn doubles(value: f64) -> Quad {
    Quad::from_u128(u128::from(value.to_bits()) * (1 << 64 | 1))
}

/// `a * b + c` by the SPU's rules, in integers.
fn reference_fma(a: u32, b: u32, c: u32) -> u32 {
    let split = |x: u32| match (x >> 23 & 255) as i32 {
        0 => (0, -1000),
        e => (i128::from(x & 0x7F_FFFF | 1 << 23) * if x >> 31 == 1 { -1 } else { 1 }, e - 150),
    };
    let ((a, ea), (b, eb), addend) = (split(a), split(b), split(c));
    let mut terms = [(a * b, if a * b == 0 { -1000 } else { ea + eb }), addend];
    terms.sort_by_key(|&(_, exponent)| exponent);
    let [(small, small_exponent), (large, large_exponent)] = terms;
    // Past 75 places the small term only decides which way the large one is truncated.
    let gap = (large_exponent - small_exponent).min(75);
    let sum = (large << gap) + small;
    let exponent = large_exponent - gap;
    if sum == 0 {
        return 0;
    }
    let sign = u32::from(sum < 0) << 31;
    let top = sum.abs().ilog2() as i32;
    let fraction = (sum.unsigned_abs() << (127 - top) >> 104) as u32 & 0x7F_FFFF;
    match top + exponent + 127 {
        ..=0 => 0,
        256.. => sign | 0x7FFF_FFFF,
        biased => sign | (biased as u32) << 23 | fraction,
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn words_survive_decoding(word: u32) {
        if let Some(instruction) = Instruction::decode(word) {
            prop_assert_eq!(Instruction::decode(instruction.encode()), Some(instruction));
            prop_assert_eq!(instruction.encode() & !word, 0);
        }
    }

    #[test]
    fn single_precision_is_the_truncated_exact_result(a in quad(), b in quad(), c in quad()) {
        let [result, _] = run(Portable, Opcode::Fma, 0, [a, b, c, c], Quad::ZERO).unwrap();
        let expected = [0, 1, 2, 3].map(|i| reference_fma(a.words()[i], b.words()[i], c.words()[i]));
        prop_assert_eq!(result, Quad::from_words(expected));
    }

    #[test]
    fn double_precision_agrees_with_ieee(a in double(), b in double(), c in double()) {
        let inputs = [a, b, c, c].map(doubles);
        let inexact = Quad::from_words([0, 0x800, 0x800, 0]);
        for (opcode, expected) in [
            (Opcode::Dfa, a + b), (Opcode::Dfs, a - b), (Opcode::Dfm, a * b),
            (Opcode::Dfma, a.mul_add(b, c)), (Opcode::Dfnms, -a.mul_add(b, -c)),
        ] {
            let [result, flags] = run(Portable, opcode, 0, inputs, Quad::ZERO).unwrap();
            prop_assert_eq!(result, doubles(expected), "{:?}", opcode);
            // With the inexact flag already up, ordinary operands take the host's arithmetic.
            let flags = Quad::from_u128(flags.to_u128() | inexact.to_u128());
            prop_assert_eq!(run(Portable, opcode, 0, inputs, inexact), Some([result, flags]));
        }
        let [rounded, _] = run(Portable, Opcode::Frds, 0, inputs, Quad::ZERO).unwrap();
        prop_assert_eq!(rounded.preferred(), (a as f32).to_bits());
    }

    #[test]
    fn directed_rounding_brackets_the_nearest(a in double(), b in double(), c in double()) {
        let rounded = |mode: u32| {
            let fpscr = Quad::from_preferred(mode << 10);
            let [result, flags] = run(Portable, Opcode::Dfma, 0, [a, b, c, c].map(doubles), fpscr).unwrap();
            (f64::from_bits((result.to_u128() >> 64) as u64), flags.words()[1] & 0x800 != 0)
        };
        let [(nearest, inexact), (zero, _), (up, _), (down, _)] = [0, 1, 2, 3].map(rounded);
        prop_assert_eq!(up, if inexact { down.next_up() } else { down });
        prop_assert!(nearest == up || nearest == down);
        prop_assert_eq!(zero, if up <= 0.0 { up } else { down });
    }

    #[cfg(target_arch = "x86_64")]
    #[test]
    fn the_short_way_to_a_single_agrees_with_the_long(inputs in prop::collection::vec([word(), word(), word()], 64)) {
        // One lane that needs the long way takes all four there, so these have four of a kind.
        let Some(avx2) = spu_isa::semantics::Avx2::detect() else { return Ok(()) };
        let mut short = 0;
        for [a, b, c] in inputs.into_iter().map(|words| words.map(Quad::splat)) {
            let [zero, minus_zero] = [0, 1 << 31].map(|word| Some(Quad::splat(word)));
            for (b, c) in [Some(b), None, zero].into_iter().flat_map(|b| [Some(c), None, minus_zero].map(|c| (b, c))) {
                if let Some(result) = avx2.ordinary_multiply_add(a, b, c) {
                    prop_assert_eq!((result, Quad::ZERO), Portable.multiply_add(a, b, c));
                    short += 1;
                }
            }
        }
        prop_assert!(short > 0);
    }

    #[cfg(target_arch = "x86_64")]
    #[test]
    fn simd_levels_agree(inputs in [quad(), quad(), quad(), quad()], imm in -64..64i32) {
        if let Some(avx2) = spu_isa::semantics::Avx2::detect() {
            for &opcode in Opcode::ALL {
                let portable = run(Portable, opcode, imm, inputs, Quad::ZERO);
                prop_assert_eq!(run(avx2, opcode, imm, inputs, Quad::ZERO), portable, "{:?}", opcode);
            }
        }
    }
}

#[test]
fn the_cell_has_194_instructions() {
    assert_eq!(Opcode::ALL.iter().filter(|opcode| opcode.class() != Class::Absent).count(), 194);
}

#[test]
fn a_tiny_negative_addend_borrows() {
    let [one, tiny] = [1f32, -(2f32.powi(-60))].map(|x| Quad::splat(x.to_bits()));
    let sum = spu_isa::evaluate(&Instruction::new(Opcode::Fa), one, tiny, one, one);
    assert_eq!(sum, Some(Quad::splat(0x3F7F_FFFF)));
}

#[test]
fn an_estimate_of_zero_flags_its_lane() {
    let operand = Quad::from_words([0x3F80_0000, 1, 0x4000_0000, 0x8000_0000]);
    let [_, flags] = run(Portable, Opcode::Frest, 0, [operand; 4], Quad::ZERO).unwrap();
    assert_eq!(flags, Quad::from_words([0, 0, 0, 0x500]));
}
