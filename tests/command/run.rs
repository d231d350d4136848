//! `spu run`, and what all simulating commands share.

use crate::Desk;

const ADD: &str = r#"#include <spu_mfcio.h>
#include <stdio.h>
static unsigned char byte[16];
int main(unsigned long long spu, unsigned long long ea, unsigned long long size) {
    mfc_get(byte + spu, ea + spu, 1, 0, 0, 0);
#ifndef RACY
    mfc_write_tag_mask(1), mfc_read_tag_status_all();
#endif
    byte[spu] += size;
    mfc_put(byte + spu, ea + spu, 1, 0, 0, 0);
    printf("%llu\n", spu);
    return spu == 2 ? 3 : 0;
}
"#;

fn desk() -> Desk {
    Desk::new(&[
        ("add.c", ADD),
        ("in", "aaaaa"),
        ("slow.toml", "[dma]\r\nget_latency = 5000\r\n"),
        ("bad.toml", "[dma]\nqueue_depth = 0"),
    ])
}

#[test]
fn a_program_gets_its_input_and_gives_its_output_text_and_status() {
    let desk = desk();
    let output = desk.spu(3, "run add.c --spus 3 --input in --output out --stats stats.json");
    assert_eq!(
        (&output.stdout[..], desk.read("in"), desk.read("out")),
        ("0\n1\n2\n", b"aaaaa".into(), b"fffaa".into())
    );
    assert!(output.stderr.contains("on 3 SPUs"), "{}", output.stderr);

    let stats = desk.json("stats.json");
    let classes: u64 = stats["cycle_classes"]
        .as_object()
        .unwrap()
        .values()
        .map(|cycles| cycles.as_u64().unwrap())
        .sum();
    assert_eq!(classes, 3 * stats["cycles"].as_u64().unwrap());
    assert!(stats["fault"].is_null() && stats["digest"].is_string());
    assert!(
        stats["instructions"].as_u64().unwrap() > 60
            && stats["dma_wait_cycles"].as_u64().unwrap() > 3 * 400
    );
}

#[test]
fn an_elf_file_runs_as_its_source_does() {
    let desk = desk();
    desk.spu(0, "build add.c --program -o add.elf");
    desk.spu(0, "run add.c --input in --stats source.json");
    desk.spu(0, "run add.elf --input in --stats elf.json");
    assert_eq!(
        ["cycles", "digest"].map(|key| desk.json("source.json")[key].clone()),
        ["cycles", "digest"].map(|key| desk.json("elf.json")[key].clone())
    );
}

#[test]
fn flags_of_a_build_are_refused_with_an_elf_file() {
    let desk = desk();
    desk.spu(0, "build add.c --program -o add.elf");
    for command in ["run", "debug run", "disasm", "timing", "build --program -o copy.elf"] {
        for (flag, value) in [("-D", "RACY"), ("-I", "."), ("-O", "0"), ("--entry", "main")] {
            let error = desk.spu(2, &format!("{command} add.elf {flag} {value}")).stderr;
            assert!(error.contains(&format!("{flag} says how to build")), "{command}: {error}");
        }
    }
}

#[test]
fn only_a_good_run_updates_its_input() {
    let desk = desk();
    let run = "run add.c --input in --output ./in";
    let note = desk.spu(3, &format!("{run} --spus 3")).stderr;
    assert!(note.contains("./in is left as it was"), "{note}");
    desk.spu(125, &format!("{run} -DRACY"));
    desk.spu(1, &format!("{run} --stats no/such/stats.json"));
    assert_eq!(desk.read("in"), b"aaaaa");
    desk.spu(0, &format!("{run} --spus 2"));
    assert_eq!(desk.read("in"), b"ffaaa");
}

#[test]
fn a_fault_is_reported_and_spares_the_output_file() {
    let desk = desk();
    std::fs::write(desk.path("out"), "good").unwrap();
    let output = desk
        .spu(125, "run add.c -DRACY --input in --output out --stats stats.json --trace trace.json");
    assert!(
        output.stderr.contains("add.c:9 | byte[spu] += size;")
            && output.stderr.contains("add.c:5 | mfc_get"),
        "{}",
        output.stderr
    );
    let fault = &desk.json("stats.json")["fault"];
    assert_eq!(
        [&fault["kind"], &fault["file"], &fault["line"], &fault["spu"]].map(ToString::to_string),
        ["\"dma-race\"", "\"add.c\"", "9", "0"]
    );
    assert!(fault["pc"].is_u64() && fault["message"].as_str().unwrap().contains("add.c:5"));
    assert!(desk.read("out") == b"good" && desk.json("trace.json").is_array());

    desk.spu(0, "run add.c -DRACY --input in --no-check");
    assert!(desk.spu(125, "run add.c --input in --max-cycles 200").stderr.contains("cycle-limit"));
    assert!(desk.spu(125, "run add.c").stderr.contains("bad-address"));
}

#[test]
fn a_machine_file_changes_the_timing_alone() {
    let desk = desk();
    std::fs::write(desk.path("ps3.toml"), desk.spu(0, "machine").stdout).unwrap();
    let [default, ps3, slow] = ["", " --machine ps3.toml", " --machine slow.toml"].map(|flag| {
        desk.spu(0, &format!("run add.c --input in --stats stats.json{flag}"));
        desk.json("stats.json")
    });
    assert_eq!((&default, &default["digest"]), (&ps3, &slow["digest"]));
    assert!(slow["cycles"].as_u64().unwrap() > default["cycles"].as_u64().unwrap() + 4000);
}

#[test]
fn bad_input_exits_with_1_and_bad_usage_with_2() {
    let desk = desk();
    for (status, line, message) in [
        (1, "run missing.c", "missing.c"),
        (1, "run add.c --input missing", "cannot read missing"),
        (1, "run add.c --machine bad.toml", "`dma.queue_depth` is 0"),
        (1, "run add.c --trace no/such/trace.json", "cannot write no/such/trace.json"),
        (2, "run add.c --spus 65", "65"),
        (2, "run add.c --threads 0", "--threads"),
        (2, "run add.c --output out", "--input"),
        (2, "demo truck -o truck.png", "draws no picture"),
        (2, "demo noise --frames 0 -o noise.png", "draws no picture"),
        (2, "demo truck --instances 1000001", "1000000"),
        (2, "demo --trace trace.json", "<NAME>"),
        (2, "build -S add.c --entry main", "--entry"),
        (2, "demo turck", "did you mean `truck`"),
        (2, "demo truck --variant streamd", "did you mean `streamed`"),
    ] {
        let output = desk.spu(status, line);
        assert!(
            output.stderr.contains(message) && output.stdout.is_empty(),
            "spu {line}: {}",
            output.stderr
        );
    }
    assert_eq!(std::fs::read_dir(desk.path("")).unwrap().count(), 4, "no draft is left behind");
}
