//! Input that is huge, deep, cut short or garbled gets an answer, and never a panic or an overflow.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::diagnostics::diagnose;
use crate::{c_files, own_folder};

#[track_caller]
fn assert_refused(text: &str, reason: &str) {
    let found = diagnose("a.c", text, &[("a.c", text)]);
    assert!(
        found.has_errors() && found.iter().any(|report| report.message.contains(reason)),
        "{reason} is not in\n{found}"
    );
}

/// Each is a text's start, a part that opens a level, the middle, a part that closes one, and the end.
const NESTINGS: &[[&str; 5]] = &[
    ["int f(int x) { return ", "(", "x", ")", "; }"],
    ["int f(int x) { return ", "-~", "x", "", "; }"],
    ["int f(int x) { return ", "(int)", "x", "", "; }"],
    ["int f(int x) { return ", "f(", "x", ")", "; }"],
    ["int f(int x) { return ", "x ? 1 : ", "x", "", "; }"],
    ["int f(int x) { return ", "x = ", "x", "", "; }"],
    ["int f(int *x) { return ", "x[", "0", "]", "; }"],
    ["int f(int x) { return ", "({", "x", ";})", "; }"],
    ["int f(int x) { return ", "(int){", "x", "}", "; }"],
    ["void f(int x) ", "{", "", "}", ""],
    ["void f(int x) { ", "if (x) ", ";", "", " }"],
    ["int x = ", "sizeof ", "1", "", ";"],
    ["int x = ", "{", "1", "}", ";"],
    ["int ", "(", "x", ")", ";"],
    ["int ", "*", "x", "", ";"],
    ["int x", "[1]", "", "", ";"],
    ["", "typeof(", "int", ")", " x;"],
    ["", "struct { ", "int x;", " } x;", ""],
    ["#if ", "(", "1", ")", "\n#endif"],
    ["#define F(x) x\nint x = ", "F(", "1", ")", ";"],
];

fn nest([start, open, middle, close, end]: &[&str; 5], depth: usize) -> String {
    [start, &*open.repeat(depth), middle, &close.repeat(depth), end].concat()
}

#[test]
fn deep_nesting_compiles() {
    for nesting in NESTINGS {
        let found = diagnose("a.c", &nest(nesting, 300), &[]);
        assert!(!found.has_errors(), "{nesting:?} gives\n{found}");
    }
}

#[test]
fn deeper_nesting_is_refused() {
    for nesting in NESTINGS {
        assert_refused(&nest(nesting, 3000), "more than");
    }
}

#[test]
fn long_chains_compile_up_to_their_limit() {
    let sum = |terms| format!("int f(int x) {{ return x{}; }}", " ^ 1".repeat(terms));
    assert!(diagnose("a.c", &sum(19_000), &[]).is_empty());
    assert_refused(&sum(100_000), "operators deep");
    let cases: String = (0..3000).map(|value| format!("case {value}: ")).collect();
    let arms = "if (0) x++; else ".repeat(3000);
    assert!(
        diagnose(
            "a.c",
            &format!("int f(int x) {{ switch (x) {cases} {arms} x--; return x; }}"),
            &[]
        )
        .is_empty()
    );
}

#[test]
fn runaway_expansion_is_refused() {
    let doubling = |body: &str| {
        let lines = (1..60).map(|level| {
            format!("#define M{level}(x) {}\n", body.replace('@', &format!("M{}", level - 1)))
        });
        format!("#define J(a, b) a##b\n#define M0(x) J(x, x)\n{}M59(a)", lines.collect::<String>())
    };
    assert_refused(&doubling("@(x) @(x)"), "expand to more than");
    assert_refused(&doubling("@(@(x))"), "expand to more than");
    assert_refused("#include \"a.c\"", "includes nest more than");
    assert_refused(
        "#if __INCLUDE_LEVEL__ < 50\n#include \"a.c\"\n#include \"a.c\"\n#endif",
        "expand to more than",
    );
}

#[test]
fn huge_objects_are_refused() {
    assert_refused("char a[1 << 20];", "a local store only");
    assert_refused("int a[] = { [100000000] = 1 };", "a local store only");
    assert_refused(
        "char a[9999][9999] = { [0 ... 9998][0 ... 9998] = 1 };",
        "far more than a local store",
    );
    assert_refused("typedef int a[1 << 20][1 << 20];", "too large");
    assert_refused("struct s { char a[0x7FFFFFFF], b; };", "too large");
}

fn case_texts() -> Vec<String> {
    let read = |path| std::fs::read_to_string(path).unwrap();
    let with_headers = |text: String| {
        let header = |name| read(own_folder("cases").join(name));
        text.replace("#include \"vector.h\"", &header("vector.h"))
            .replace("#include \"check.h\"", &header("check.h"))
    };
    c_files(&own_folder("cases")).into_iter().map(read).map(with_headers).collect()
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_garbled_program_compiles_or_gets_an_error_with_a_place(
        text in prop::sample::select(case_texts()).no_shrink(),
        edits in prop::collection::vec(any::<(prop::sample::Index, prop::sample::Index)>(), 1..4),
    ) {
        let mut words: Vec<_> = text.split_inclusive(|c: char| !c.is_alphanumeric()).collect();
        for (to, from) in edits {
            *to.get_mut(&mut words) = *from.get(&words);
        }
        let found = diagnose("a.c", &words.concat(), &[]);
        prop_assert!(found.iter().all(|report| report.location.is_some()), "{found}");
    }
}
