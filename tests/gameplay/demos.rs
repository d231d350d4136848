//! The demos, against their plain Rust versions.

use spu_demos::DEMOS;
use spu_jobs::harness::GameInfo;

use crate::common::Desk;
use crate::common::demos::{assert_noticed, on_every_machine, verified};

const GAMES: [&str; 5] = ["pickup", "jets", "drones", "effects", "skirmish"];

/// Each variant of these demos, as the arguments that choose it.
fn variants(names: &[&str]) -> Vec<String> {
    let of = |demo: &'static GameInfo| {
        crate::common::variants_of(demo).map(|it| format!("{} --variant {}", demo.name, it.name))
    };
    names
        .iter()
        .flat_map(|name| of(DEMOS.iter().find(|demo| demo.name == *name).unwrap()))
        .collect()
}

/// The number of SPUs changes nothing in main memory.
fn leaves_one_memory(flags: &str) {
    let digests = on_every_machine(flags).map(|run| run.stats["digest"].clone());
    assert!(digests.iter().all(|digest| *digest == digests[0]), "{flags}: {digests:?}");
}

#[test]
fn every_machine_gives_the_same_game() {
    for name in GAMES {
        leaves_one_memory(&format!("{name} --instances 300 --frames 10"));
    }
}

#[test]
#[ignore = "takes minutes"]
fn six_hundred_frames_verify_on_every_machine() {
    for variant in variants(&[&["truck"], &GAMES[..]].concat()) {
        leaves_one_memory(&format!("{variant} --frames 600"));
    }
}

#[test]
#[ignore = "takes minutes"]
fn a_million_instances_verify() {
    for variant in variants(&[&["truck"], &GAMES[..]].concat()) {
        verified(&format!("{variant} --instances 1000000 --frames 2"));
    }
}

#[test]
fn none_and_one_verify() {
    for variant in variants(&GAMES) {
        for count in [0, 1] {
            let score = verified(&format!("{variant} --instances {count} --frames 200")).score;
            assert_eq!(score[0], count, "{variant}");
        }
    }
}

#[test]
fn the_seed_chooses_the_game() {
    for name in GAMES {
        let [one, two] = [1, u64::MAX]
            .map(|seed| verified(&format!("{name} --instances 40 --frames 1 --seed {seed}")));
        assert_ne!(one.stats["digest"], two.stats["digest"], "{name}");
    }
}

#[test]
fn naive_variants_play_the_same_game_and_wait_for_it() {
    for name in ["pickup", "jets", "drones"] {
        let [tuned, naive] = ["", " --variant naive"]
            .map(|it| verified(&format!("{name}{it} --instances 5000 --frames 3")));
        assert_eq!((&tuned.stats["digest"], &tuned.score), (&naive.stats["digest"], &naive.score));
        // The tuned drones compute so little that they wait too, for the bus.
        let ratio = |key| naive.stats[key].as_f64().unwrap() / tuned.stats[key].as_f64().unwrap();
        assert!(
            ratio("cycles") > 1.3 && ratio("dma_wait_cycles") > 1.25,
            "{name}: {}, {}",
            ratio("cycles"),
            ratio("dma_wait_cycles")
        );
    }
}

#[test]
fn bolts_credited_equal_bolts_picked_up() {
    let score = verified("pickup --frames 40").score;
    let [_, bolts, packs, credited] = score[..] else { panic!("{score:?}") };
    assert!(bolts > 100 && packs > 0 && credited == bolts, "{score:?}");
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
        let flags = format!("{demo} --fragments {demo}");
        if !desk.path(demo).exists() {
            desk.spu(0, &format!("demo {flags} --verify --frames 2"));
        }
        assert_noticed(&desk, &flags, &format!("{demo}/{file}"), [from, to], complaint);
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
