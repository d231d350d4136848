//! The zombies demo, against its plain Rust version.

use serde_json::Value;

use crate::common::Desk;

const VARIANTS: [&str; 2] = ["tuned", "naive"];

/// The statistics of a run that verifies, and the numbers of its score.
#[track_caller]
fn verified(flags: &str) -> (Value, [u64; 5]) {
    let desk = Desk::new(&[]);
    let score = desk.spu(0, &format!("demo zombies {flags} --verify --stats stats.json")).stdout;
    let numbers: Vec<u64> = score.split(' ').filter_map(|word| word.parse().ok()).collect();
    (desk.json("stats.json"), numbers.try_into().expect(&score))
}

/// Host threads change nothing. The number of SPUs and the variant change only who gets which slot.
fn on_every_machine(flags: &str) {
    let mut scores = Vec::new();
    for (variant, spus) in VARIANTS.iter().flat_map(|variant| [1, 6, 8].map(|spus| (variant, spus)))
    {
        let flags = format!("{flags} --variant {variant} --spus {spus} --threads");
        let [one, four] = [1, 4].map(|threads| verified(&format!("{flags} {threads}")));
        assert!(one == four, "{flags}");
        scores.push(one.1);
    }
    assert!(scores.iter().all(|score| *score == scores[0] && score[2] > 0), "{scores:?}");
}

#[test]
fn every_machine_gives_the_same_game() {
    on_every_machine("--instances 60 --frames 70");
}

#[test]
#[ignore = "takes minutes; .ci/release runs it"]
fn six_hundred_frames_verify_on_every_machine() {
    on_every_machine("--frames 600");
}

#[test]
#[ignore = "takes minutes; .ci/release runs it"]
fn a_million_verify() {
    for variant in VARIANTS {
        verified(&format!("--variant {variant} --instances 1000000 --frames 5"));
    }
}

#[test]
fn a_limb_bounces_comes_to_rest_and_expires() {
    for variant in VARIANTS {
        assert_eq!(verified(&format!("--variant {variant} --instances 0")).1, [0; 5]);
        for seed in [1, u64::MAX] {
            let flags = format!("--variant {variant} --instances 1 --frames 1000 --seed {seed}");
            let [_, cleaved, bounces, rested, expired] = verified(&flags).1;
            assert!(expired >= 3 && (expired..=cleaved).contains(&rested) && bounces > 2 * rested);
        }
    }
}

#[test]
fn the_naive_variant_waits() {
    let [tuned, naive] = VARIANTS
        .map(|variant| verified(&format!("--variant {variant} --instances 2000 --frames 120")).0);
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
    let (desk, command) =
        (Desk::new(&[]), "demo zombies --fragments . --instances 8 --frames 400 --verify");
    desk.spu(0, command);
    for (file, from, to, complaint) in BREAKAGES {
        let original = String::from_utf8(desk.read(file)).unwrap();
        desk.write(file, &original.replace(from, to));
        let error = desk.spu(1, command).stderr;
        let difference = error.split_once("differs from the Rust version: ").map(|parts| parts.1);
        assert!(difference.is_some_and(|it| it.contains(complaint)), "`{from}`: {error}");
        desk.write(file, &original);
    }
}
