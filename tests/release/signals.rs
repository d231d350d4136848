//! Ctrl-C, a closed terminal, and the SIGTERM of `timeout` or a job scheduler.

use serde_json::Value;

use crate::desk::{Desk, SIGHUP, SIGINT, SIGTERM, wait_until};
use crate::events;

/// Stops a run once its trace has begun to reach the disk, and gives its fault.
fn interrupt(arguments: &str, signal: i32) -> Value {
    let desk = Desk::new();
    let process = desk.start(&format!("{arguments} --trace trace.json --stats stats.json"));
    wait_until(|| desk.drafts().iter().any(|&size| size > 20_000));
    process.signal(signal);
    process.dies_of(signal, "interrupted");
    desk.assert_replaced(&["stats.json", "trace.json"]);
    let trace = desk.read("trace.json");
    assert!(events(&trace, "dma") > 10 && events(&trace, "job") > 0);
    serde_json::from_slice::<Value>(&desk.read("stats.json")).unwrap()["fault"].take()
}

#[test]
fn a_program_stops_with_its_line_and_a_valid_trace() {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        let fault = interrupt("run spin.c --input in --output out", signal);
        assert_eq!((&fault["kind"], &fault["file"]), (&"interrupted".into(), &"spin.c".into()));
    }
}

#[test]
fn a_demo_stops_with_a_valid_trace() {
    let fault = interrupt("demo truck --frames 4000000000 --threads 3", SIGINT);
    assert_eq!(fault["kind"], "interrupted");
}

#[test]
fn bic_stops_on_either_runner() {
    for runner in ["internal", "spu"] {
        let desk = Desk::new();
        let limit = format!("--max-commands {}", u64::MAX);
        let process = desk.start(&format!("bic spin.bic --runner {runner} {limit} --save 0=out"));
        wait_until(|| !desk.drafts().is_empty());
        process.signal(SIGINT);
        process.dies_of(SIGINT, "");
        desk.assert_replaced(&[]);
    }
}

#[test]
fn a_command_that_waits_for_its_input_ends_at_once() {
    let desk = Desk::new();
    let process = desk.start("run empty.c --input /dev/stdin --output out --trace trace.json");
    wait_until(|| desk.drafts().len() == 2);
    process.signal(SIGINT);
    process.dies_of(SIGINT, "");
    desk.assert_replaced(&[]);
}

#[test]
fn a_signal_that_the_parent_ignores_stays_ignored() {
    let desk = Desk::new();
    let run = "run empty.c --input /dev/stdin --output out";
    let mut process = desk.start_after("trap '' INT HUP", run);
    wait_until(|| desk.drafts().len() == 1);
    process.signal(SIGINT);
    process.signal(SIGHUP);
    drop(process.0.stdin.take());
    process.ends(0, "");
    desk.assert_replaced(&["out"]);
}
