//! The main job: the truck demo and its trace.

use serde_json::Value;

use crate::{Desk, perfetto};

fn truck(desk: &Desk, flags: &str) -> Value {
    desk.spu(0, &format!("demo truck --stats stats.json {flags}"));
    desk.json("stats.json")
}

fn number(stats: &Value, key: &str) -> u64 {
    stats[key].as_u64().unwrap()
}

#[test]
fn streaming_halves_the_cycles_and_ends_most_waiting() {
    let desk = Desk::new(&[]);
    let variants = ["naive", "double-buffered", "streamed", "assembly"];
    let [naive, double, streamed, assembly] = variants.map(|name| {
        truck(&desk, &format!("--variant {name} --instances 4000 --frames 3 --verify"))
    });
    for fast in [&streamed, &assembly] {
        assert!(2 * number(fast, "cycles") <= number(&naive, "cycles"));
        assert!(5 * number(fast, "dma_wait_cycles") <= number(&naive, "dma_wait_cycles"));
    }
    assert!(
        (number(&streamed, "cycles")..number(&naive, "cycles"))
            .contains(&number(&double, "cycles"))
    );
    assert!(naive["digest"] == double["digest"] && naive["digest"] == streamed["digest"]);

    let computing: u64 =
        ["issue", "dependency"].iter().map(|class| number(&assembly["cycle_classes"], class)).sum();
    assert!(computing >= 300 * 3 * 4000, "the update has a realistic weight");
}

#[test]
fn host_threads_change_nothing_and_spus_change_no_result() {
    let desk = Desk::new(&[]);
    for variant in ["naive", "streamed"] {
        let flags = format!("--variant {variant} --instances 700 --frames 3");
        let [first, others @ ..] = [1, 2, 8].map(|threads| {
            (
                truck(&desk, &format!("{flags} --threads {threads} --trace trace.json")),
                desk.read("trace.json"),
            )
        });
        assert!(others.iter().all(|other| *other == first));
        for machine in ["--spus 1", "--spus 64", "--no-check"] {
            assert_eq!(truck(&desk, &format!("{flags} {machine}"))["digest"], first.0["digest"]);
        }
    }
}

#[test]
fn any_count_of_trucks_verifies() {
    let desk = Desk::new(&[]);
    for variant in ["naive", "double-buffered", "streamed", "assembly"] {
        for count in [0, 1, 401] {
            truck(&desk, &format!("--variant {variant} --instances {count} --frames 12 --verify"));
        }
    }
}

#[test]
fn the_host_trace_shows_the_replay() {
    let desk = Desk::new(&[]);
    truck(&desk, "--frames 1 --host-trace host.json");
    let host = desk.json("host.json");
    assert!(
        ["replay", "run ahead"].iter().all(|name| host
            .as_array()
            .unwrap()
            .iter()
            .any(|event| event["name"] == *name))
    );
}

#[test]
fn perfetto_loads_the_trace_and_finds_every_stall() {
    let desk = Desk::new(&[]);
    for variant in ["naive", "streamed"] {
        let stats = truck(
            &desk,
            &format!("--variant {variant} --instances 500 --frames 2 --trace trace.json"),
        );
        let waits = "from slice where name = 'DMA wait'";
        let Some(
            [problems, spus, waited, misplaced, unexplained, transfers, frames, uploads, counters],
        ) = perfetto::query(
            &desk.path("trace.json"),
            [
                "select group_concat(name) from stats where value > 0 and severity in ('error', 'data_loss')",
                "select count(*) from thread where name glob 'SPU [0-9]'",
                &format!("select cast(sum(extract_arg(arg_set_id, 'args.cycles')) as int) {waits}"),
                &format!(
                    "select count(*) {waits} and ifnull(parent_id, -1) not in (select id from slice where category = 'job')"
                ),
                &format!(
                    "select count(*) {waits} and id not in (select slice_in from flow join slice on slice.id = slice_out where category = 'dma')"
                ),
                "select count(*) from slice where category = 'dma' and extract_arg(arg_set_id, 'args.tag') is not null",
                "select count(*) from slice where category = 'frame'",
                "select count(*) from slice where name = 'code upload'",
                "select count(*) from counter_track",
            ],
        )
        else {
            return;
        };
        assert_eq!(
            [problems, spus, misplaced, unexplained, frames, uploads, counters],
            ["", "6", "0", "0", "2", "6", "7"]
        );
        assert_eq!(
            [waited, transfers],
            ["dma_wait_cycles", "dma_transfers"].map(|key| stats[key].to_string())
        );
    }
}
