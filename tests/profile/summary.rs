//! The verdict in the terminal, and the profile in `--stats`.

use serde_json::Value;
use spu_demos::DEMOS;

use crate::common::Desk;

fn total(rows: &Value, key: &str) -> u64 {
    rows.as_array().unwrap().iter().map(|row| row[key].as_u64().unwrap()).sum()
}

#[test]
fn every_demo_adds_up_and_runs_the_same_without_a_profile() {
    let desk = Desk::new(&[]);
    for demo in DEMOS {
        let line = format!("demo {} --frames 3 --instances {}", demo.name, demo.instances / 16 + 1);
        assert!(desk.spu(0, &format!("{line} --stats on")).stderr.starts_with("bound by "));
        assert!(
            !desk.spu(0, &format!("{line} --stats off --no-profile")).stderr.contains("bound by")
        );
        let mut on = desk.json("on");
        let (profile, _) = (on["profile"].take(), on["verdict"].take());
        assert_eq!(on, desk.json("off"));

        let idle = on["cycle_classes"]["idle"].as_u64().unwrap();
        assert_eq!(total(&profile, "cycles") + idle, 6 * on["cycles"].as_u64().unwrap());
        for fragment in profile.as_array().unwrap() {
            let unplaced = fragment["unplaced_cycles"].as_u64().unwrap();
            assert_eq!(total(&fragment["lines"], "cycles") + unplaced, fragment["cycles"]);
            assert_eq!(total(&fragment["functions"], "cycles") + unplaced, fragment["cycles"]);
        }
    }
}

#[test]
fn the_naive_trucks_are_told_which_wait_and_which_get() {
    let desk = Desk::new(&[]);
    let summary = desk.spu(0, "demo truck --variant naive --frames 1 --stats stats").stderr;
    let verdict = &desk.json("stats")["verdict"];
    assert!(verdict["bound"] == "dma-latency" && summary.starts_with("bound by DMA latency"));
    assert_eq!(verdict["lines"].as_array().unwrap().len(), 3);
    let (line, wait) = (&verdict["lines"][0], &verdict["lines"][0]["dma_waits"][0]);
    assert!(line["text"].as_str().unwrap().contains("dma_wait("), "{line}");
    assert!(wait["command"] == "get" && wait["waits"] == 1000, "{line}");
    let issued = wait["issued_at"]["line"].as_u64().unwrap();
    assert_eq!(line["line"], issued + 1);
    assert!(summary.contains(&format!("waits for the get of 64 bytes at naive.c:{issued}\n")));
}

#[test]
fn a_bic_program_is_profiled_by_its_own_lines() {
    let desk = Desk::new(&[]);
    desk.spu(0, "demo noise --instances 1 --stats stats");
    let line = &desk.json("stats")["verdict"]["lines"][0];
    let source = include_str!("../../demos/src/noise/terrain.bic");
    let text = source.lines().nth(line["line"].as_u64().unwrap() as usize - 1).unwrap();
    assert_eq!(line["text"], text.trim());
}
