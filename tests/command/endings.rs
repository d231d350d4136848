//! Statistics say how a run ended, and only a good end passes `spu compare`.

use crate::Desk;

const TRUCK: &str = "demo truck --variant naive --instances 64";

fn desk() -> Desk {
    let desk = Desk::new(&[
        ("exit.c", "int main(void) { return STATUS; }"),
        ("thread.c", "#include <sys/spu_thread.h>\nint main(void) { sys_spu_thread_exit(256); }"),
        ("count.bic", "rcpi 1 1\nrcpi 0 5000\n.again rsub 0 1\njumppn .again\nsrout 0 1"),
        ("wrong.bic", "rcpi 1 1\nrcpi 2 0\nrdiv 1 2"),
    ]);
    desk.spu(0, &format!("{TRUCK} --frames 1 --fragments idle"));
    desk.write(
        "idle/naive.c",
        "#include \"update_type.h\"\nvoid fragment_main(FRAGMENT_PARAMETERS) {}",
    );
    desk
}

#[test]
fn any_ending_but_a_good_one_fails_a_comparison() {
    let desk = desk();
    desk.spu(0, "run exit.c -DSTATUS=0 --stats good");
    assert_eq!(desk.json("good")["ending"], "finished");
    for (line, status, ending) in [
        ("run exit.c -DSTATUS=1", 1, "exit-status"),
        ("run thread.c", 1, "exit-status"),
        ("run exit.c -DSTATUS=0 --max-cycles 1", 125, "fault"),
        ("debug run exit.c -DSTATUS=0 -e start -e quit", 0, "killed"),
        (&format!("{TRUCK} --frames 0"), 0, "no-frames"),
        (&format!("{TRUCK} --frames 1 --fragments idle --verify"), 1, "verify-failed"),
        ("bic wrong.bic", 125, "fault"),
        ("bic count.bic --max-cycles 1000", 125, "fault"),
        ("bic count.bic --save 9=port", 1, "error"),
    ] {
        desk.spu(status, &format!("{line} --stats bad"));
        assert_eq!(desk.json("bad")["ending"], ending, "{line}");
        for comparison in [
            "good bad",
            "good bad --threshold 1e9",
            "bad good --threshold 1e9",
            "bad bad --same-memory",
        ] {
            let error = desk.spu(3, &format!("compare {comparison}")).stderr;
            assert!(error.starts_with("failed: bad ended in"), "{line}: {error}");
        }
    }
}

#[test]
fn bic_has_cycles_unless_the_internal_runner_is_asked_for() {
    let desk = desk();
    desk.spu(0, "bic count.bic --stats spu");
    assert!(desk.json("spu")["cycles"].as_u64().unwrap() > 10_000);
    desk.spu(0, "compare spu spu --threshold 0");

    desk.spu(0, "bic count.bic --runner internal --stats internal");
    assert!(desk.json("internal")["cycles"].is_null());
    let error = desk.spu(3, "compare spu internal --threshold 0").stderr;
    assert!(error.contains("internal took no simulated time"), "{error}");
}

#[test]
fn the_verdict_of_a_faulted_run_is_about_the_time_before_the_fault() {
    let desk = desk();
    desk.spu(125, "demo truck --variant naive --max-cycles 20000 --stats stats");
    let stats = desk.json("stats");
    let verdict = &stats["verdict"];
    assert_ne!(verdict["bound"], "ppu", "{verdict}");
    assert!(verdict["cycles_without_dma_wait"].as_u64().unwrap() <= 20_000, "{verdict}");
}
