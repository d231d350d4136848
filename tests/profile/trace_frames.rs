//! `--trace-frames`.

use serde_json::Value;

use crate::common::Desk;

const DEMO: &str = "demo truck --frames 4 --instances 100 --trace trace";

/// The frames' names, and all slices, of a trace.
fn slices(desk: &Desk) -> (Vec<String>, Vec<Value>) {
    let trace = desk.json("trace");
    let events = trace.as_array().unwrap().iter().filter(|it| it["ph"] == "X");
    let names = events.clone().filter_map(|it| it["name"].as_str()?.strip_prefix("frame "));
    let essence = |it: &Value| serde_json::json!([it["name"], it["ts"], it["dur"], it["args"]]);
    (names.map(String::from).collect(), events.map(essence).collect())
}

#[test]
fn the_parts_of_a_trace_make_up_the_whole() {
    let desk = Desk::new(&[]);
    desk.spu(0, &format!("{DEMO} --stats all"));
    let (_, whole) = slices(&desk);
    let mut joined = Vec::new();
    for (range, frames) in [("..1", &["0"][..]), ("1..=2", &["1", "2"]), ("3..", &["3"])] {
        desk.spu(0, &format!("{DEMO} --trace-frames {range} --stats part"));
        let (names, part) = slices(&desk);
        assert_eq!(names, frames);
        assert_eq!(desk.read("part"), desk.read("all"));
        joined.extend(part);
    }
    assert!(joined == whole, "{} slices and {}", joined.len(), whole.len());
}

#[test]
fn a_range_without_frames_is_refused() {
    let desk = Desk::new(&[]);
    for (range, message) in [("2..2", "is empty"), ("4..9", "has only 4"), ("1-2", "write A..B")] {
        let error = desk.spu(2, &format!("{DEMO} --trace-frames {range}")).stderr;
        assert!(error.contains(message), "{error}");
    }
    assert!(desk.spu(2, "demo truck --trace-frames 0..1").stderr.contains("--trace <FILE>"));
    assert!(!desk.path("trace").exists());
}
