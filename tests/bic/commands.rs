//! Each command's results, worked out by hand, on every runner.

use std::f64::consts::{E, FRAC_PI_2, FRAC_PI_4, PI};

use spu_bic::{Task, Value};

use crate::runners::{identical, on_every_runner};

const INFINITY: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

/// Runs `code` with the inputs of each case in registers 1, 2, ..., and checks register 0.
fn check(code: &str, cases: Vec<(Vec<Value>, Value)>) {
    let loads: String = (1..=cases[0].0.len()).map(|n| format!("sinr {n} {n}\n")).collect();
    let source = format!("{loads}{}\nsrout 0 0", code.replace(" / ", "\n"));
    let task = |inputs: &[Value]| {
        (1..).zip(inputs).fold(Task::new(), |task, (port, value)| task.port(port, value.clone()))
    };
    let tasks: Vec<_> = cases.iter().map(|(inputs, _)| task(inputs)).collect();
    for (result, (inputs, expected)) in on_every_runner(&source, &tasks).into_iter().zip(&cases) {
        let found = &result.unwrap().ports[&0];
        assert!(
            identical(found, expected),
            "`{code}` on {inputs:?} gave {found:?}, not {expected:?}"
        );
    }
}

macro_rules! table {
    ($($code:literal: $(($($input:expr),*) => $expected:expr),*;)*) => {
        $(check($code, vec![$((vec![$(Value::from($input)),*], Value::from($expected))),*]);)*
    };
}

#[test]
fn arithmetic() {
    table! {
        "radd 1 2": (2, 3) => 5, (i64::MAX, 1) => i64::MIN, (0.1, 0.2) => 0.30000000000000004;
        "rsub 1 2": (2, 3) => -1, (0.5, 2.0) => -1.5, (INFINITY, INFINITY) => NAN;
        "rmul 1 2": (-3, 1_i64 << 40) => -3_i64 << 40, (i64::MAX, 2) => -2, (1.5, -0.0) => -0.0;
        "rdiv 1 2": (-7, 2) => -3, (i64::MIN, -1) => i64::MIN, (1.0, 3.0) => 0.3333333333333333, (-1.0, 0.0) => -INFINITY;
        "rmod 1 2": (-7, 2) => -1, (i64::MIN, -1) => 0, (7.5, -2.0) => 1.5, (1.0, 0.0) => NAN;
        "rmin 1 2": (-1, 1) => -1, (2.0, 1.0) => 1.0, (1.0, NAN) => 1.0;
        "rmax 1 2": (-1, 1) => 1, (2.0, 1.0) => 2.0, (NAN, 1.0) => NAN;
        "rcmp 1 2": (i64::MIN, 1) => -1, (4, 4) => 0, (2.0, 1.0) => 1, (0.0, -0.0) => 0, (NAN, 1.0) => 0;
        "rneg 1": (5) => -5, (0.0) => -0.0;
        "rabs 1": (-5) => 5, (i64::MIN) => i64::MIN, (-2.5) => 2.5;
    }
}

#[test]
fn bits() {
    table! {
        "rand 1 2": (12, 10) => 8, (-3, 255) => 253;
        "ror 1 2": (12, 10) => 14;
        "rxor 1 2": (12, 10) => 6;
        "rnot 1": (0) => -1;
        "rshl 1 2": (3, 62) => -1_i64 << 62, (1, 65) => 2;
        "rshr 1 2": (-8, 1) => -4, (-8, -1) => -1;
        "rushr 1 2": (-8, 60) => 15;
    }
}

#[test]
fn conversions() {
    table! {
        "rftoi 1": (2.9) => 2, (-2.1) => -3, (-2.0) => -2, (-0.0) => 0, (-1e-9) => -1, (0.5) => 0,
            (4e18) => 4_000_000_000_000_000_000_i64, (1e19) => i64::MAX, (-INFINITY) => i64::MIN, (NAN) => 0;
        "ritof 1": (-3) => -3.0, ((1_i64 << 53) + 3) => 9007199254740996.0;
        "rfrac 1": (2.25) => 0.25, (-2.25) => -0.25, (INFINITY) => NAN;
        "rfloor 1": (-0.5) => -1.0, (1e300) => 1e300;
        "rceil 1": (-0.5) => -0.0, (1.25) => 2.0;
        "rround 1": (2.5) => 3.0, (-2.5) => -3.0, (0.49999999999999994) => 0.0;
    }
}

#[test]
fn maths() {
    table! {
        "rsqrt 1": (2.0) => std::f64::consts::SQRT_2, (-1.0) => NAN, (-0.0) => -0.0;
        "rsin 1": (FRAC_PI_2) => 1.0, (PI) => 1.2246467991473532e-16, (INFINITY) => NAN;
        "rcos 1": (0.0) => 1.0, (-PI) => -1.0;
        "rtan 1": (0.0) => 0.0, (PI) => -1.2246467991473532e-16;
        "rasin 1": (-1.0) => -FRAC_PI_2, (2.0) => NAN;
        "racos 1": (-1.0) => PI, (1.0) => 0.0;
        "ratan2 1 2": (3.0, 3.0) => FRAC_PI_4, (-0.0, -1.0) => -PI;
        "rexp 1": (1.0) => E, (1000.0) => INFINITY, (-1000.0) => 0.0;
        "rlog 1": (E) => 1.0, (0.0) => -INFINITY, (-1.0) => NAN;
        "rpow 1 2": (10.0, 15.0) => 1e15, (-2.0, -3.0) => -0.125, (-2.0, 0.5) => NAN, (0.0, -1.0) => INFINITY;
    }
}

#[test]
fn denormals() {
    const LEAST: f64 = 5e-324;
    const HALF: f64 = f64::MIN_POSITIVE / 2.0;
    table! {
        "radd 1 2": (HALF, HALF) => f64::MIN_POSITIVE, (LEAST, -0.0) => LEAST;
        "rmul 1 2": (HALF, 2.0) => f64::MIN_POSITIVE, (INFINITY, -LEAST) => -INFINITY, (LEAST, 1.5) => 1e-323;
        "rcmp 1 2": (LEAST, 0.0) => 1, (LEAST, HALF) => -1;
        "rlog 1": (LEAST) => -744.4400719213812;
    }
}

/// The second angle is the double that comes closest to a multiple of a quarter turn.
#[test]
fn large_angles() {
    table! {
        "rsin 1": (1e22) => -0.8522008497671888;
        "rcos 1": (6381956970095103.0 * 2.0_f64.powi(797)) => -4.687165924254628e-19;
    }
}

#[test]
fn jumps() {
    // Bits 0 to 5 of the result say which of the six jumps were taken.
    let names = ["jumpp", "jumppn", "jumpnn", "jumpnz", "jumpge", "jumple"];
    let steps = names.iter().enumerate().map(|(bit, name)| {
        format!(
            "rcpi 3 {} / rcpr 0 1 / {name} .{name} / rcpi 3 0 / .{name} ror 2 3 / rcpr 2 0\n",
            1 << bit
        )
    });
    let (zero, positive, negative) = (0b110001, 0b011010, 0b101100);
    let cases: [(Value, i32); 8] = [
        (0.into(), zero),
        ((1_i64 << 32).into(), positive),
        ((-1).into(), negative),
        (0.0.into(), zero),
        ((-0.0).into(), zero),
        (INFINITY.into(), positive),
        ((-0.5).into(), negative),
        (NAN.into(), 0b001000),
    ];
    check(
        &steps.collect::<String>(),
        cases.map(|(input, taken)| (vec![input], taken.into())).into(),
    );
    table! {
        "rcpi 2 6 / rstorloc / radd 0 2 / jump .double / rcpr 0 1 / jump .done / \
         .double rcpr 3 0 / radd 1 1 / rcpr 1 0 / rcpr 0 3 / jumpr / .done": (21) => 42;
        "rcpl 2 .table / radd 1 2 / jumpr / .table rneg 1 / rnot 1": (0) => -1, (2) => -3;
    }
}

#[test]
fn buffer_reads() {
    let bytes = &[0x80, 0xFF, 3, 4, 0, 0, 0xC0, 0xBF, 1, 0, 0, 0][..];
    table! {
        "rpgb 1 2": (bytes, 0) => 128, (bytes, 11) => 0;
        "rpgi8 1 2": (bytes, 0) => -128;
        "rpgu16 1 2": (bytes, 0) => 0xFF80, (bytes, 1) => 0x03FF;
        "rpgi16 1 2": (bytes, 0) => -128;
        "rpgu32 1 2": (bytes, 4) => 0xBFC0_0000_u32, (bytes, 1) => 0x0004_03FF;
        "rpgi32 1 2": (bytes, 4) => -0x4040_0000;
        "rpgi64 1 2": (bytes, 4) => 0x1_BFC0_0000_i64;
        "rpgf32 1 2": (bytes, 4) => -1.5, (bytes, 8) => 1.401298464324817e-45;
        "rpgf 1 2": (&(-0.125_f64).to_le_bytes()[..], 0) => -0.125;
        "rplen 1": (bytes) => 12, ("") => 0;
    }
}

#[test]
fn buffer_writes() {
    table! {
        "rpsb 1 2 3 / rcpr 0 1": ("abc", 1, 0x158) => "aXc";
        "rpsi16 1 2 3 / rcpr 0 1": ("abcd", 2, 0x5958) => "abXY", ("abcd", 1, 0x5958) => "aXYd";
        "rpsi32 1 2 3 / rcpr 0 1": ("abcde", 0, 0x3433_3231) => "1234e";
        "rpsi64 1 2 3 / rcpr 0 1": ("abcdefghi", 1, 0x3837_3635_3433_3231_i64) => "a12345678";
        "rpsf32 1 2 3 / rpgu32 1 2": ("abcd", 0, 0.1) => 0x3DCC_CCCD, ("abcd", 0, 1e39) => 0x7F80_0000,
            ("abcd", 0, -NAN) => 0x7FC0_0000, ("abcd", 0, 3e-45) => 2;
        "rpsf 1 2 3 / rpgi64 1 2": ("abcdefgh", 0, 1.0) => 0x3FF_i64 << 52, ("abcdefgh", 0, -NAN) => 0x7FF8_i64 << 48;
    }
}

#[test]
fn whole_buffers_and_strings() {
    table! {
        "rpalloc 0 1": (3) => "\0\0\0", (0) => "";
        "rpfree 1 / rcpr 0 1": ("abc") => 0;
        "rcpr 0 1 / rpsb 1 2 2": ("copied", 0) => "copied";
        "srout 5 1 / rpsb 1 2 2 / sinr 5 0": ("copied", 0) => "copied";
        "rpcopy 1 2 3 4 5 / rcpr 0 1": ("abcde", 1, "VWXYZ", 2, 3) => "aXYZe", ("ab", 2, "", 0, 0) => "ab";
        "rpcopy 1 2 1 3 4 / rcpr 0 1": ("abcde", 1, 0, 3) => "aabce", ("abcde", 0, 1, 3) => "bcdde";
        "rpcat 1 2": ("ab", "cd") => "abcd";
        "rpcmp 1 2": ("ab", "ab") => 0, ("ab", "abc") => -1, ("é", "zz") => 1;
        "rpgs 1 2": ("ab\0cd", 1) => "b", ("ab\0cd", 3) => "cd", ("ab", 2) => "";
        "rpss 1 2 3 / ritos 0 / rpcat 1 0": ("abcde", 1, "XY") => "aXY\0e4";
        "ritos 1": (0) => "0", (i64::MIN) => "-9223372036854775808";
        r#"rcps 0 "a; ??/ \"é\"\x41\n\01""#: () => "a; ??/ \"é\"A\n\u{0}1";
    }
}
