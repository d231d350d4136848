//! `spu compare`.

use serde_json::{Value, json};

use crate::common::Desk;

const STORED: &str = include_str!("../release/samples/stats-v1.json");

/// A stored game's statistics, with other figures.
fn game(frames: &[u64], instructions: u64, digest: &str) -> String {
    let mut stats: Value = serde_json::from_str(STORED).unwrap();
    stats["cycles"] = json!(frames.iter().sum::<u64>());
    stats["frame_cycles"] = json!(frames);
    stats["instructions"] = json!(instructions);
    stats["digest"] = json!(digest);
    stats.to_string()
}

fn row<'a>(table: &'a str, label: &str) -> Vec<&'a str> {
    let line = table.lines().find_map(|line| line.trim().strip_prefix(label));
    line.unwrap_or_else(|| panic!("no {label} in\n{table}")).split_whitespace().collect()
}

#[test]
fn a_threshold_fails_only_what_exceeds_it() {
    let desk = Desk::new(&[
        ("a", &game(&[1000, 1000], 500, "1")),
        ("b", &game(&[900, 1140], 1000, "1")),
        ("longer", &game(&[1000; 8], 2000, "2")),
    ]);
    for (status, line) in [
        (0, "a b"),
        (0, "a b --threshold 2"),
        (3, "a b --threshold 1.9%"),
        (0, "b a --threshold 0"),
        (0, "a b --threshold 14 --metric worst-frame"),
        (3, "a b --threshold 13 --metric cycles,worst-frame"),
        (3, "a b --threshold 99 --metric instructions"),
        (0, "a longer --threshold 0 --metric cycles,instructions"),
        (0, "a b --same-memory"),
        (3, "a longer --same-memory"),
        (0, "a b --threshold 0 --metric dma-bytes,dma-wait"),
        (2, "a b --threshold -1"),
        (2, "a b --threshold NaN"),
        (2, "a b --metric cycles"),
    ] {
        desk.spu(status, &format!("compare {line}"));
    }
    let output = desk.spu(3, "compare a b --threshold 1");
    assert_eq!(row(&output.stdout, "cycles"), ["1,000", "1,020", "+2.00%"]);
    assert!(output.stderr.contains("cycles went from 1,000 to 1,020"), "{}", output.stderr);
}

#[test]
fn a_run_that_a_fault_cut_short_does_not_pass_as_faster() {
    let desk = Desk::new(&[]);
    desk.spu(0, "demo truck --frames 1 --instances 100 --stats good");
    desk.spu(125, "demo truck --frames 1 --instances 100 --stats bad --max-cycles 5000");
    assert_eq!(row(&desk.spu(3, "compare good bad").stdout, "fault"), ["-", "cycle-limit"]);
    assert!(
        desk.spu(3, "compare good bad --threshold 50")
            .stderr
            .contains("bad ended in a cycle-limit")
    );
}

#[test]
fn statistics_of_any_size_and_as_a_shell_saves_them_are_read() {
    let plain = game(&[1000, 1000], 500, "1");
    let desk = Desk::new(&[("plain", &plain), ("large", &(" ".repeat(17 << 20) + &plain))]);
    let utf16 = format!("\u{feff}{plain}\r\n");
    let utf16: Vec<u8> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(desk.path("utf16"), utf16).unwrap();
    desk.write("marked", &format!("\u{feff}{plain}"));
    for name in ["large", "utf16", "marked"] {
        desk.spu(0, &format!("compare plain {name} --threshold 0 --same-memory"));
    }
}

#[test]
fn it_finds_the_line_that_changed_though_it_has_moved() {
    let text = "volatile int n;\nint main(void) {\nfor (int i = 0; i < 50; i++) n += 3;\nfor (int i = 0; i < N; i++) n ^= i;\n}";
    let desk = Desk::new(&[("a.c", text), ("b.c", &format!("\n\n{text}"))]);
    desk.spu(0, "run a.c -O1 -DN=100 --stats a");
    desk.spu(0, "run b.c -O1 -DN=900 --stats b");
    let table = desk.spu(0, "compare a b").stdout;
    let lines = table.split_once("lines that changed most\n").unwrap().1;
    assert!(lines.starts_with("  b.c:6 | for (int i = 0; i < N; i++) n ^= i;"), "{table}");
    assert!(lines.lines().next().unwrap().ends_with('%'), "{table}");
}

#[test]
fn other_files_are_refused_by_name() {
    let desk = Desk::new(&[
        ("good", STORED),
        ("text", "hello"),
        ("trace", r#"[{"ph": "M"}]"#),
        ("future", r#"{"format": 99, "cycles": 1}"#),
        ("part", r#"{"format": 1, "cycles": 1}"#),
        ("odd", r#"{"cycles": 0, "profile": [7, {"lines": [[]]}], "spus": 3, "fault": 1}"#),
    ]);
    for (name, message) in [
        ("missing", "cannot read missing"),
        ("text", "text is not JSON"),
        ("trace", "trace is not from --stats"),
        ("future", "it has format 99, and this release reads up to format 1"),
        ("odd", "odd is not from --stats"),
        ("part", "missing field"),
    ] {
        let error = desk.spu(1, &format!("compare good {name}")).stderr;
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn the_first_release_s_digests_hold_unless_the_data_has_addresses() {
    let data = "sixteen bytes...";
    let hashed = [&0x1_0000u32.to_be_bytes(), &16u32.to_be_bytes(), data.as_bytes()].concat();
    let mut plain: Value = serde_json::from_str(STORED).unwrap();
    plain["digest"] = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&hashed)).into();
    let desk = Desk::new(&[
        ("trucks", STORED),
        ("plain", &plain.to_string()),
        ("data", data),
        ("idle.c", "int main(void) { return 0; }"),
    ]);
    desk.spu(0, "run idle.c --input data --stats new");
    desk.spu(0, "compare plain new --same-memory");

    // Each truck holds the address of its moby.
    desk.spu(0, "demo truck --frames 2 --instances 9 --spus 1 --stats new");
    let complaint = desk.spu(3, "compare trucks new --same-memory").stderr;
    assert!(complaint.contains("take the baseline again"), "{complaint}");
}

#[test]
fn the_first_release_s_statistics_have_their_endings_inferred() {
    let mut cut_short: Value = serde_json::from_str(STORED).unwrap();
    cut_short["frame_cycles"].as_array_mut().unwrap().pop();
    let desk = Desk::new(&[
        ("good", STORED),
        ("race", include_str!("../release/samples/stats-fault-v1.json")),
        ("cut", &cut_short.to_string()),
    ]);
    desk.spu(0, "demo truck --frames 2 --instances 9 --spus 1 --stats new");
    let table = desk.spu(0, "compare good new").stdout;
    assert_eq!(row(&table, "ending"), ["finished", "finished"]);
    assert_eq!(row(&desk.spu(3, "compare race cut").stdout, "ending"), ["fault", "error"]);
}
