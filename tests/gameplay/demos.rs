//! The demos, against their plain Rust versions.

use serde_json::Value;
use spu_demos::{DEMOS, Demo};

use crate::common::Desk;

const GAMES: [&str; 4] = ["pickup", "jets", "drones", "effects"];

/// Each variant of these demos, as the arguments that choose it.
fn variants(names: &[&str]) -> Vec<String> {
    let of = |demo: &'static Demo| {
        demo.variants.iter().map(|it| format!("{} --variant {}", demo.name, it.name))
    };
    names
        .iter()
        .flat_map(|name| of(DEMOS.iter().find(|demo| demo.name == *name).unwrap()))
        .collect()
}

/// The statistics and the score of a run that verifies.
#[track_caller]
fn verified(desk: &Desk, flags: &str) -> (Value, String) {
    let output = desk.spu(0, &format!("demo {flags} --verify --stats stats.json"));
    let score = output.stdout.split_once(": ").unwrap().1;
    (
        desk.json("stats.json"),
        score.strip_suffix("; every frame matches the Rust version\n").unwrap().into(),
    )
}

fn numbers(score: &str) -> Vec<u64> {
    score.split(' ').filter_map(|word| word.parse().ok()).collect()
}

/// Host threads change nothing, and the number of SPUs changes no result.
fn on_every_machine(desk: &Desk, flags: &str, threads: &[usize]) {
    let results = [1, 6, 8].map(|spus| {
        let run = |threads| verified(desk, &format!("{flags} --spus {spus} --threads {threads}"));
        let first = run(1);
        assert!(threads.iter().all(|&threads| run(threads) == first), "{flags} on {spus} SPUs");
        (first.0["digest"].clone(), first.1)
    });
    assert!(results.iter().all(|result| *result == results[0]), "{flags}: {results:?}");
}

#[test]
fn every_machine_gives_the_same_game() {
    let desk = Desk::new(&[]);
    GAMES.iter().for_each(|name| {
        on_every_machine(&desk, &format!("{name} --instances 300 --frames 10"), &[3])
    });
}

#[test]
#[ignore = "takes minutes; .ci/release runs it"]
fn six_hundred_frames_verify_on_every_machine() {
    let desk = Desk::new(&[]);
    for variant in variants(&[&["truck"], &GAMES[..]].concat()) {
        on_every_machine(&desk, &format!("{variant} --frames 600"), &[4]);
    }
}

#[test]
#[ignore = "takes minutes; .ci/release runs it"]
fn a_million_instances_verify() {
    let desk = Desk::new(&[]);
    for variant in variants(&[&["truck"], &GAMES[..]].concat()) {
        verified(&desk, &format!("{variant} --instances 1000000 --frames 2"));
    }
}

#[test]
fn none_and_one_verify() {
    let desk = Desk::new(&[]);
    for variant in variants(&GAMES) {
        for count in [0, 1] {
            let (_, score) =
                verified(&desk, &format!("{variant} --instances {count} --frames 200"));
            assert_eq!(numbers(&score)[0], count, "{score}");
        }
    }
}

#[test]
fn the_seed_chooses_the_game() {
    let desk = Desk::new(&[]);
    for name in GAMES {
        let [one, two] = [1, u64::MAX].map(|seed| {
            verified(&desk, &format!("{name} --instances 40 --frames 1 --seed {seed}"))
        });
        assert_ne!(one.0["digest"], two.0["digest"], "{name}");
    }
}

#[test]
fn naive_variants_play_the_same_game_and_wait_for_it() {
    let desk = Desk::new(&[]);
    for name in ["pickup", "jets", "drones"] {
        let [tuned, naive] = ["", " --variant naive"]
            .map(|it| verified(&desk, &format!("{name}{it} --instances 5000 --frames 3")));
        assert_eq!((&tuned.0["digest"], &tuned.1), (&naive.0["digest"], &naive.1));
        let ratio = |key| naive.0[key].as_f64().unwrap() / tuned.0[key].as_f64().unwrap();
        assert!(
            ratio("cycles") > 1.3 && ratio("dma_wait_cycles") > 2.0,
            "{name}: {}, {}",
            ratio("cycles"),
            ratio("dma_wait_cycles")
        );
    }
}

#[test]
fn bolts_credited_equal_bolts_picked_up() {
    let (_, score) = verified(&Desk::new(&[]), "pickup --frames 40");
    let [_, bolts, packs, credited] = numbers(&score)[..] else { panic!("{score}") };
    assert!(bolts > 100 && packs > 0 && credited == bolts, "{score}");
}

/// A demo, one of its files, a text there and its replacement, and what `--verify` then complains of.
const BREAKAGES: [(&str, &str, &str, &str, &str); 16] = [
    ("truck", "truck_update.h", "position + forward", "position", "centre"),
    ("truck", "truck_update.h", "{truck->cargo}", "{1}", "eliver"),
    ("pickup", "pickup_preupdate.inl", "MAGNET 6", "MAGNET 7", "pickups["),
    ("pickup", "pickup_update.inl", "SPEED 25", "SPEED 25.01f", "velocity"),
    ("pickup", "pickuphealth_postupdate.c", "0.125f", "0.126f", "glow"),
    ("pickup", "pickup_bolt.inl", "common->active_bolt_delta--;", "", "active_bolt_delta"),
    ("pickup", "pickup_bolt.inl", "pickup->value)", "pickup->value + 1)", "bolts credited"),
    ("pickup", "rcf2.c", "== base_class;", "!= base_class;", "bolts credited"),
    ("jets", "jet_follow_path.c", "goal - jet->position", "goal", "jets["),
    ("jets", "jet_circle.c", "JetEvent_Cleared", "JetEvent_Arrived", "event"),
    ("jets", "jet_crash.c", "growth = 12", "growth = 13", "explosions[0].growth"),
    ("jets", "jet_crash.c", "jet->events |= JetEvent_Crashed;", "", "Crashed"),
    ("drones", "drone.h", "*leader - moby->position + ", "", "drones["),
    ("drones", "drone.h", "m_frame +", "m_frame + 1 +", "wake_frame"),
    ("effects", "launcher.c", "bounce = 0.5f", "bounce = 0.6f", "bounce"),
    ("effects", "launcher.c", "    send_Effect(self, effect);", "", "request"),
];

#[test]
fn verify_fails_when_a_fragment_is_broken() {
    let desk = Desk::new(&[]);
    for (demo, file, from, to, complaint) in BREAKAGES {
        let (flags, file) = (format!("demo {demo} --fragments {demo}"), format!("{demo}/{file}"));
        if !desk.path(demo).exists() {
            desk.spu(0, &format!("{flags} --verify --frames 2"));
        }
        let original = String::from_utf8(desk.read(&file)).unwrap();
        desk.write(&file, &original.replace(from, to));
        let error = desk.spu(1, &format!("{flags} --verify")).stderr;
        let difference = error.split_once("differs from the Rust version: ").map(|parts| parts.1);
        assert!(difference.is_some_and(|it| it.contains(complaint)), "{file}, `{to}`: {error}");
        desk.write(&file, &original);
    }
}

#[test]
fn copying_out_fills_gaps_and_leaves_edits_alone() {
    let desk = Desk::new(&[("taken", "")]);
    assert!(
        desk.spu(0, "demo drones --fragments a/b --frames 0").stderr.contains("copied 3 files")
    );
    desk.write("a/b/drone.h", "#error mine");
    let error = desk.spu(1, "demo drones --variant naive --fragments a/b").stderr;
    assert!(error.contains("copied 1 file ") && error.contains("drone.h:1"), "{error}");
    assert!(desk.spu(1, "demo drones --fragments taken").stderr.contains("sources to taken"));
}
