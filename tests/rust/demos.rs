//! The demos' variants in Rust.

use crate::common::demos::{assert_noticed, verified};
use crate::common::{Desk, has_rust_target, spu};

#[test]
fn they_verify_in_little_more_than_the_cycles_of_c() {
    for demo in ["pickup", "jets"].into_iter().filter(|_| has_rust_target()) {
        for flags in ["--frames 40", "--instances 10000 --frames 4 --spus 1"] {
            let [c, rust] = ["tuned", "rust"]
                .map(|variant| verified(&format!("{demo} --variant {variant} {flags}")));
            let ratio =
                rust.stats["cycles"].as_f64().unwrap() / c.stats["cycles"].as_f64().unwrap();
            println!("{demo} {flags}: {ratio:.3}");
            assert!(rust.score == c.score && ratio <= 1.15, "{demo} {flags}: {ratio}");
        }
    }
}

#[test]
fn an_edited_copy_is_built_and_debugged() {
    if !has_rust_target() {
        return;
    }
    let (desk, flags) = (Desk::new(&[]), "jets --variant rust --fragments jets --frames 2");
    let line = format!(
        "debug demo {flags} -O0 -e 'break jet_circle' -e run -e next -e 'print jet->fuel' -e 'print *jet'"
    );
    let words = shlex::split(&line).unwrap();
    let session = spu(&desk.path(""), &words.iter().map(String::as_str).collect::<Vec<_>>());
    assert!(
        session.stdout.contains("flight.rs:") && session.stdout.contains("jet->fuel = "),
        "{session:?}"
    );
    assert!(
        session.stdout.contains(" crate::flight::jet_circle ")
            && session.stdout.contains("{position = {lanes = {"),
        "{session:?}"
    );
    assert_noticed(&desk, flags, "jets/vectors.rs", ["extend(0.5)", "extend(90.0)"], "jets[");
}
