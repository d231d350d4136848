//! The zombies demo, against its plain Rust version.

use crate::common::Desk;
use crate::common::demos::{assert_noticed, on_every_machine, verified};

const VARIANTS: [&str; 2] = ["zombies --variant tuned", "zombies --variant naive"];

/// The number of SPUs and the variant change only who gets which slot.
fn gives_one_score(flags: &str) {
    let [[tuned, ..], [naive, ..]] = VARIANTS.map(|it| on_every_machine(&format!("{it} {flags}")));
    assert!(tuned.score == naive.score && tuned.score[2] > 0, "{:?}", tuned.score);
}

#[test]
fn every_machine_gives_the_same_game() {
    gives_one_score("--instances 60 --frames 70");
}

#[test]
#[ignore = "takes minutes; .ci/release runs it"]
fn six_hundred_frames_verify_on_every_machine() {
    gives_one_score("--frames 600");
}

#[test]
#[ignore = "takes minutes; .ci/release runs it"]
fn a_million_verify() {
    for variant in VARIANTS {
        verified(&format!("{variant} --instances 1000000 --frames 5"));
    }
}

#[test]
fn a_limb_bounces_comes_to_rest_and_expires() {
    for variant in VARIANTS {
        assert_eq!(verified(&format!("{variant} --instances 0")).score, [0; 5]);
        for seed in [1, u64::MAX] {
            let flags = format!("{variant} --instances 1 --frames 1000 --seed {seed}");
            let [_, cleaved, bounces, rested, expired] = verified(&flags).score.try_into().unwrap();
            assert!(expired >= 3 && (expired..=cleaved).contains(&rested) && bounces > 2 * rested);
        }
    }
}

#[test]
fn the_naive_variant_waits() {
    let [tuned, naive] =
        VARIANTS.map(|variant| verified(&format!("{variant} --instances 2000 --frames 120")).stats);
    let ratio = naive["cycles"].as_f64().unwrap() / tuned["cycles"].as_f64().unwrap();
    assert!(ratio > 1.5, "{ratio}");
}

/// A file, a text there and its replacement, and what `--verify` then complains of.
const BREAKAGES: [(&str, &str, &str, &str); 10] = [
    ("zombie.c", "x > z ?", "x < z ?", "zombies["),
    ("zombie.c", "yard->cleaved++;", "", "limbs cleaved"),
    ("zombie.c", "zombie->pose * ", "0 * ", "guppy.joints"),
    ("limb.c", "RADIUS 0.125f", "RADIUS 0.126f", "limbs["),
    ("limb.c", "RADIUS, 0)", "RADIUS, COLL_IGNORE_TRIS)", "limbs["),
    ("limb.c", "RESTITUTION 0.375f", "RESTITUTION 0.376f", ".body."),
    ("limb.c", "REST_SPEED 0.5f", "REST_SPEED 0.0f", "has_body"),
    ("limb.c", "tally->bounces += !rests;", "", "the tally"),
    ("limb.c", "guppy->flags |= GUPPY_RETIRED;", "", "limbs["),
    (
        "limb.c",
        "    return 1;\n}",
        "    sweep_sphere(self->gt, UP, UP, 1, 0);\n    return 1;\n}",
        "queries",
    ),
];

#[test]
fn verify_fails_when_a_fragment_is_broken() {
    let desk = Desk::new(&[]);
    let flags = "zombies --fragments . --instances 8 --frames 400";
    desk.spu(0, &format!("demo {flags} --verify"));
    for (file, from, to, complaint) in BREAKAGES {
        assert_noticed(&desk, flags, file, [from, to], complaint);
    }
}
