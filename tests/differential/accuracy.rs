//! Holds each mathematical function to the error that the manual states for it.

use std::fmt::Write;

use spu_fragments::OptLevel;

use crate::{host_has_compiler, run_on_host, run_on_spu};

const MANUAL: &str = include_str!("../../docs/c-mathematics.md");
const HEADING: &str = "| function | `float` | `double` | `f4` | `d2` | where |";

/// The table's columns of errors: the macro of `accuracy.c` for each, and the bits of its fraction.
const FORMS: [(&str, i32); 4] = [("FLOAT", 23), ("DOUBLE", 52), ("F4", 23), ("D2", 52)];

/// A cell of the table.
struct Claim {
    /// A call such as `hypot(x, y)`.
    call: &'static str,
    form: (&'static str, i32),
    /// A C expression, for the arguments that the claim covers.
    condition: &'static str,
    error: f64,
}

fn claims() -> Vec<Claim> {
    let rows = MANUAL.lines().skip_while(|&line| line != HEADING).skip(2);
    let mut claims = Vec::new();
    for row in rows.take_while(|line| line.starts_with('|')) {
        let cells: Vec<_> = row.split('|').map(|cell| cell.trim().trim_matches('`')).collect();
        let condition = if cells[6].is_empty() { "1" } else { cells[6] };
        for (form, cell) in FORMS.into_iter().zip(&cells[2..]).filter(|it| !it.1.is_empty()) {
            claims.push(Claim { call: cells[1], form, condition, error: cell.parse().unwrap() });
        }
    }
    claims
}

/// A program that prints a line of results for each claim.
fn program(claims: &[Claim], count: usize) -> String {
    let mut source = format!("#define COUNT {count}\n{}", include_str!("library/accuracy.c"));
    let mut calls = String::new();
    for (index, Claim { call, form: (form, _), condition, .. }) in claims.iter().enumerate() {
        let (name, arguments) = call.split_once('(').unwrap();
        writeln!(source, "{form}(claim_{index}, {name}, {condition}, {arguments}").unwrap();
        writeln!(calls, "claim_{index}();").unwrap();
    }
    format!("{source}int main(void) {{\n{calls}}}")
}

fn numbers(line: &str) -> Vec<f64> {
    let number = |word| f64::from_bits(u64::from_str_radix(word, 16).unwrap());
    line.split_whitespace().map(number).collect()
}

/// The largest error in units in the last place, its `x`, and how many results were judged.
fn worst(ours: &str, exact: &str, fraction_bits: i32) -> (f64, f64, usize) {
    let (ours, exact) = (numbers(ours), numbers(exact));
    assert_eq!(3 * ours.len(), exact.len());
    let judged = ours.iter().zip(exact.as_chunks().0).filter(|(_, [_, high, _])| !high.is_nan());
    let errors: Vec<_> = (judged.map(|(ours, &[x, high, low_ratio])| {
        let octave = f64::from_bits(high.to_bits() & f64::INFINITY.to_bits());
        let error = (ours - high) / octave - low_ratio * (high / octave);
        (error.abs() * 2f64.powi(fraction_bits), x)
    }))
    .collect();
    let (error, x) = errors.iter().copied().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    (error, x, errors.len())
}

/// `SPU_ACCURACY_COUNT` sets the number of arguments, of which a smaller count takes the first.
#[test]
fn each_function_is_within_the_manuals_error() {
    if !host_has_compiler() {
        return;
    }
    let wide =
        "#include <float.h>\n#include <stdio.h>\nint main() { printf(\"%d\", LDBL_MANT_DIG); }";
    if run_on_host(wide).parse::<u32>().unwrap() < 64 {
        return crate::common::skip("a host whose `long double` is wider than `double`");
    }
    let count = std::env::var("SPU_ACCURACY_COUNT").map_or(200, |count| count.parse().unwrap());
    let claims = claims();
    assert!(claims.len() > 50, "the manual's table was not found");
    let mut broken = Vec::new();
    // A run's cycles and text are limited.
    for claims in claims.chunks((100_000 / count).max(1)) {
        let source = program(claims, count);
        let ours = run_on_spu(&source, OptLevel::O1).unwrap_or_else(|error| panic!("{error}"));
        let exact = run_on_host(&source);
        assert_eq!((ours.lines().count(), exact.lines().count()), (claims.len(), claims.len()));
        for (claim, (ours, exact)) in claims.iter().zip(ours.lines().zip(exact.lines())) {
            let Claim { call, form: (form, bits), .. } = claim;
            let (error, x, judged) = worst(ours, exact, *bits);
            let line = format!("{call} {form}: {error:.4} at x = {x:e}, of {judged} results");
            println!("{line}");
            if error.is_nan() || error > claim.error || judged < count / 20 {
                broken.push(line);
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
