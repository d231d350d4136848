//! The skirmish demo: its graph against its stages, and both against its plain Rust version.

use crate::common::Desk;
use crate::common::demos::{Verified, assert_noticed, verified};

const VARIANTS: [&str; 2] = ["skirmish --variant graph", "skirmish --variant staged"];

/// The runs of `graph` and `staged`, which have one score.
fn both(flags: &str) -> [Verified; 2] {
    let [graph, staged] = VARIANTS.map(|variant| verified(&format!("{variant} {flags}")));
    assert_eq!(graph.score, staged.score, "{flags}");
    [graph, staged]
}

fn cycles(run: &Verified) -> u64 {
    run.stats["cycles"].as_u64().unwrap()
}

#[test]
fn the_graph_is_faster_than_the_stages_and_keeps_six_spus_busy() {
    let [graph, staged] = both("--instances 20000 --spus 6 --frames 4");
    assert!(cycles(&graph) < cycles(&staged), "{} and {}", cycles(&graph), cycles(&staged));
    let idle = graph.stats["cycle_classes"]["idle"].as_u64().unwrap();
    assert!(idle * 20 <= 6 * cycles(&graph), "{idle} of 6 times {}", cycles(&graph));
}

#[test]
fn a_few_units_find_and_hit_each_other() {
    let [graph, _] = both("--instances 6 --frames 400");
    assert!(graph.score[1] > 0, "{:?}", graph.score);
}

#[test]
fn the_battle_goes_on_and_neither_army_is_wiped_out() {
    let [early, late] = [300, 600].map(|frames| {
        let score =
            verified(&format!("skirmish --instances 200 --batch 100 --frames {frames}")).score;
        let [_, _, falls, red, blue] = score[..] else { panic!("{score:?}") };
        assert!(red > 50 && blue > 50, "{score:?}");
        falls
    });
    assert!(early > 20 && late > early + 20, "{early} and {late}");
}

/// One of the demo's files, a text there and its replacement, and what `--verify` then complains of.
const BREAKAGES: [(&str, &str, &str, &str); 13] = [
    ("locate.c", "unit->army", "0", "cells["),
    ("gather.c", "snapped(*position)", "*position", "blips["),
    ("fly.c", "return answer->m_hit;", "return 0;", "landed shell"),
    ("burst.c", "DAMAGE 20", "DAMAGE 21", "health"),
    ("target.c", "RANGE 20", "RANGE 19", "aims["),
    ("near.h", "ROW_MOST = 24", "ROW_MOST = 8", "["),
    ("steer.c", "0.0625f", "0.07f", "urges["),
    ("advance.c", "*wound = 0;", "", "wounds["),
    ("fire.c", "MUZZLE 2", "MUZZLE 3", "shells["),
    ("census.c", "if (members[i].health)", "if (1)", "tallies["),
    ("lead.c", "SPEED 5", "SPEED 6", "banner"),
    ("cull.c", "camera->reach", "camera->reach - 4", "visible unit"),
    ("animate.c", "TOPPLE 16", "TOPPLE 8", "figures["),
];

#[test]
fn verify_fails_when_a_fragment_is_broken() {
    let desk = Desk::new(&[]);
    let flags = "skirmish --fragments . --frames 30";
    desk.spu(0, &format!("demo {flags} --verify"));
    for (file, from, to, complaint) in BREAKAGES {
        assert_noticed(&desk, flags, file, [from, to], complaint);
    }
}
