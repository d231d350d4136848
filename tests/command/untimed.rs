//! `--no-timing`.

use spu_demos::DEMOS;

use crate::Desk;

#[test]
fn every_variant_of_every_demo_verifies() {
    let desk = Desk::new(&[]);
    for demo in DEMOS {
        for variant in crate::common::variants_of(demo).filter(|it| it.name != "internal") {
            let size = demo.instances.min(600);
            let flags = format!("--variant {} --instances {size} --frames 4", variant.name);
            let said = desk.spu(0, &format!("demo {} {flags} --verify --no-timing", demo.name));
            assert!(said.stderr.starts_with("without timing: "), "{}", said.stderr);
        }
    }
}

#[test]
fn statistics_have_the_same_memory_and_no_cycles() {
    let desk = Desk::new(&[]);
    desk.spu(0, "demo truck --frames 5 --stats timed");
    desk.spu(0, "demo truck --frames 5 --stats untimed --no-timing");
    let [timed, untimed] = ["timed", "untimed"].map(|name| desk.json(name));
    assert!(untimed["cycles"].is_null() && untimed["verdict"].is_null());
    assert_eq!(untimed["instructions"], timed["instructions"]);
    desk.spu(0, "compare timed untimed --same-memory");
    let error = desk.spu(3, "compare timed untimed --threshold 5").stderr;
    assert!(error.contains("--no-timing"), "{error}");
}

#[test]
fn what_needs_cycles_refuses_it_by_name() {
    let desk = Desk::new(&[("a.c", "int main(void) { return 0; }")]);
    for (line, name) in [
        ("run a.c --trace out", "--trace"),
        ("demo truck --report out", "--report"),
        ("sweep truck", "`sweep`"),
        ("tune truck", "`tune`"),
    ] {
        let error = desk.spu(2, &format!("{line} --no-timing")).stderr;
        assert!(error.contains(&format!("{name} needs cycles, and --no-timing")), "{error}");
        assert!(!desk.path("out").exists());
    }
}

#[test]
fn a_runaway_still_ends() {
    let desk = Desk::new(&[("a.c", "int main(void) {\n    for (volatile int i = 0;; i++) {}\n}")]);
    let error = desk.spu(125, "run a.c --spus 3 --max-cycles 500000 --no-timing").stderr;
    assert!(error.contains("cycle-limit") && error.contains("a.c:2"), "{error}");
}
