//! `spu sweep`.

use std::collections::BTreeMap;

use crate::common::Desk;

const SMALL: &str = "truck --frames 1 --instances 200";

fn rows(csv: &str) -> Vec<BTreeMap<&str, &str>> {
    let mut lines = csv.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let header = lines.next().unwrap();
    let rows = lines.inspect(|cells| assert_eq!(cells.len(), header.len(), "{csv}"));
    rows.map(|cells| header.iter().copied().zip(cells).collect()).collect()
}

#[test]
fn each_row_is_what_the_demo_gives_with_those_settings() {
    let desk = Desk::new(&[("200", "dma.get_latency = 200"), ("900", "dma.get_latency = 900")]);
    let lists = "--variant naive,streamed --spus 2..=3 --batch 10 --set dma.get_latency=200,900";
    let csv = desk.spu(0, &format!("sweep {SMALL} {lists} --csv")).stdout;
    let rows = rows(&csv);
    assert_eq!(rows.len(), 8);
    let first: f64 = rows[0]["frame_cycles"].parse().unwrap();
    for row in &rows {
        let [variant, spus, machine] = ["variant", "spus", "dma.get_latency"].map(|key| row[key]);
        let flags = format!("--variant {variant} --spus {spus} --batch 10 --machine {machine}");
        desk.spu(0, &format!("demo {SMALL} {flags} --stats stats"));
        let stats = desk.json("stats");
        assert_eq!(row["frame_cycles"], stats["cycles"].to_string());
        assert_eq!(
            row["frame_cycles_without_dma_wait"],
            stats["verdict"]["cycles_without_dma_wait"].to_string()
        );
        assert!(stats["verdict"]["bound"] == row["bound"] && stats["digest"] == row["digest"]);
        assert_eq!(row["speed_up"], format!("{:.2}", first / stats["cycles"].as_f64().unwrap()));
        assert_eq!(row["jobs"], "20");
    }
}

#[test]
fn with_no_list_it_sweeps_the_spus() {
    let table = Desk::new(&[]).spu(0, &format!("sweep {SMALL}")).stdout;
    let spus: Vec<_> = table.lines().map(|line| line.split_whitespace().nth(1).unwrap()).collect();
    assert_eq!(spus, ["spus", "1", "2", "3", "4", "5", "6"]);
}

#[test]
fn a_fault_takes_its_row_and_the_others_go_on() {
    let output =
        Desk::new(&[]).spu(125, &format!("sweep {SMALL} --spus 1,6 --max-cycles 250000 --csv"));
    let faults: Vec<_> = rows(&output.stdout).iter().map(|row| row["fault"]).collect();
    assert_eq!(faults, ["cycle-limit", ""]);
    assert!(output.stderr.contains("spus 1: cycle-limit"), "{}", output.stderr);
}

#[test]
fn bad_lists_are_refused_before_any_run() {
    for (status, line, message) in [
        (2, "truk", "did you mean `truck`"),
        (2, "truck --variant naive,streemed", "did you mean `streamed`"),
        (2, "truck --spus 0..3", "from 1 to 64"),
        (2, "truck --spus 3..3", "is empty"),
        (2, "truck --batch 4,x", "`x` is not a whole number"),
        (2, "truck --set get_latency=5", "did you mean `dma.get_latency`"),
        (2, "truck --set dma.get_latency=5,slow", "dma.get_latency"),
        (1, "truck --set dma.get_latency=5 --set dma.get_latency=6", "set twice"),
        (1, "truck --batch 1..1000 --spus 1..=64", "more than 10000"),
    ] {
        let output = Desk::new(&[]).spu(status, &format!("sweep {line}"));
        assert!(output.stderr.contains(message) && output.stdout.is_empty(), "{output:?}");
    }
}
