//! The programs in `library/` must print the same with our C library as with the host's.

use spu_fragments::OptLevel;

use crate::{host_has_compiler, run_on_host, run_on_spu};

/// A word `TOLERANCE~BITS` is a floating-point result, which may be that many units in the last
/// place from the host's.
fn agree(ours: &str, theirs: &str) -> bool {
    let result = |word: &str| {
        let (tolerance, bits) = word.split_once('~')?;
        Some((tolerance.parse().ok()?, u64::from_str_radix(bits, 16).ok()?))
    };
    match (result(ours), result(theirs)) {
        (Some((tolerance, a)), Some((_, b))) => a.abs_diff(b) <= tolerance,
        _ => ours == theirs,
    }
}

fn compare(source: &str) {
    if !host_has_compiler() {
        return;
    }
    let (ours, theirs) = (run_on_spu(source, OptLevel::O1), run_on_host(source));
    let ours = ours.unwrap_or_else(|error| panic!("{error}"));
    let same = |a: &str, b: &str| {
        a.split(' ').count() == b.split(' ').count()
            && a.split(' ').zip(b.split(' ')).all(|(a, b)| agree(a, b))
    };
    let differences: Vec<_> =
        ours.lines().zip(theirs.lines()).filter(|(a, b)| !same(a, b)).collect();
    assert!(
        differences.is_empty(),
        "ours, then the host's: {:#?}",
        &differences[..differences.len().min(20)]
    );
    assert_eq!(ours.lines().count(), theirs.lines().count());
}

#[test]
fn strings() {
    compare(include_str!("library/string.c"));
}

#[test]
fn bsd_and_wide_strings() {
    compare(include_str!("library/extensions.c"));
}

#[test]
fn general_utilities_and_output() {
    compare(include_str!("library/stdlib.c"));
}

#[test]
fn mathematics() {
    compare(include_str!("library/math.c"));
}

#[test]
fn exact_vector_functions() {
    compare(include_str!("library/vectors.c"));
}

#[test]
fn newlibs_other_functions() {
    compare(include_str!("library/newlib.c"));
}

#[test]
fn dates() {
    compare(include_str!("library/dates.c"));
}
