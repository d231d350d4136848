//! Jobs that go on for so long that the host has to drop what it no longer needs of them.

use spu_jobs::{Config, Fault};

use crate::Rig;

/// A list that gets 128 quadwords of `shared`, none of them side by side, and a loop of them that is
/// long enough for several audits of the race checker.
const GATHER: &str = "
    static mfc_list_element_t list[128];
    static u8 room[2048] __attribute__((aligned(128)));
    for (int i = 0; i < 128; i++) list[i] = (mfc_list_element_t){.size = 16, .eal = at->shared + 2048 + 32 * (i % 64)};
    #define gather() for (int i = 0; i < 2500; i++) { mfc_getl(room, 0, list, sizeof list, 9, 0, 0); gt->dma_wait(9); }
    #define raise(line) (a[0] = 1, atomic(putlluc, at->shared + 128 * line))
    #define await(line) do { spin(300); atomic(getllar, at->shared + 128 * line); } while (!a[0])
    #line 1
";

fn rig(jobs: usize, body: &str) -> Rig {
    Rig::with_budget(Config::default().threads(2), jobs, 100_000_000, body)
}

#[track_caller]
fn fault(jobs: usize, body: &str) -> Fault {
    rig(jobs, body).run().expect_err(body).fault().unwrap().clone()
}

#[test]
fn races_are_found_across_audits() {
    for (first, second) in [
        ("put(b, at->shared + 512, 16);", "gather(); get(b, at->shared + 512, 16);"),
        ("put(b, at->shared + 512, 16);", "spin(99); get(b, at->shared + 512, 16); gather();"),
        // Only the gets before the release are ordered.
        ("gather(); raise(0); gather();", "await(0); spin(900000); put(b, at->shared + 2048, 16);"),
        // The put is in flight throughout.
        (
            "gt->dma_put(b, at->shared + 512, 16, 1); raise(0); gather(); gt->dma_wait(1);",
            "await(0); get(b, at->shared + 512, 16);",
        ),
    ] {
        let fault = fault(2, &format!("{GATHER}if (job == 0) {{ {first} }}\nelse {{ {second} }}"));
        assert_eq!(fault.kind.name(), "dma-race", "{first} | {second}");
        let mut lines = [fault.place, fault.other.unwrap()].map(|place| place.to_string());
        lines.sort();
        assert_eq!(lines, ["test.c:1", "test.c:2"]);
    }
}

#[test]
fn atomics_order_transfers_across_audits() {
    let body =
        "if (job == 0) { b[0] = 7; put(b, at->shared + 512, 16); raise(0); gather(); raise(1); }
        else { await(0); gather(); get(b, at->shared + 512, 16); put(b, own, 16);
               await(1); put(b, at->shared + 2048, 16); }";
    assert_eq!(rig(2, &format!("{GATHER}{body}")).passes().firsts(), [0, 7]);
}

/// Each job counts in the first and last words of windows that overlap, through main memory.
#[test]
fn megabytes_of_overlapping_puts_keep_their_last_values() {
    for between in [
        "",
        "atomic(putlluc, at->shared + 3968);",
        "atomic(putllc, at->shared + 3968);",
        "mfc_putqlluc(b, at->shared + 3968, 5, 0, 0); if (i % 64 == 0) atomic(putllc, at->shared + 3840);",
    ] {
        let body = format!(
            "static volatile u32 window[128] __attribute__((aligned(128)));
            for (int i = 0; i < 12000; i++) {{
                u32 ea = at->shared + 1024 * job + 256 * (i % 3);
                get(window, ea, 512); window[0]++; window[127]++; put(window, ea, 512);
                {between}
            }}
            gt->dma_wait(5);"
        );
        let words = rig(2, &body).passes().shared.to_vec();
        let counted =
            |word: usize| word < 512 && [0, 64, 128, 127, 191, 255].contains(&(word % 256));
        let expected: Vec<u32> = (0..1024).map(|word| 4000 * u32::from(counted(word))).collect();
        assert!(words == expected, "with `{between}`");
    }
}

#[test]
fn a_job_keeps_seeing_the_version_that_its_atomic_showed() {
    let body =
        "if (job == 0) for (int i = 1; i <= 80000; i++) { a[0] = i; atomic(putlluc, at->shared); }
        else { spin(500); mfc_getllar(a, at->shared, 0, 0); spin(900000); mfc_read_atomic_status();
               put(a, own, 16); }";
    let rig = rig(2, body).passes();
    assert!((1..1000).contains(&rig.firsts()[1]), "{:?}", rig.firsts());
    assert_eq!(rig.shared.get(0), 80_000);
}

#[test]
fn transfers_that_are_never_waited_for_still_arrive_and_race() {
    let puts = "b[0] = 5; gt->dma_put(b, own + 16, 16, 1);
        for (int i = 0; i < 30000; i++) { a[0] = 0; mfc_putf(b, own, 16, 2, 0, 0); }";
    let rig = rig(1, &format!("{puts} gt->dma_wait(1); gt->dma_wait(2);")).passes();
    assert_eq!(rig.results.get(0)[..5], [5, 0, 0, 0, 5]);
    for tag in [1, 2] {
        let racing = format!("{puts} gt->dma_wait({tag}); b[0] = 6;");
        assert_eq!(fault(1, &racing).kind.name(), "dma-race");
    }
}

#[test]
fn endless_text_is_a_fault_at_its_line() {
    let mut rig = rig(1, "\nfor (;;) gt->print(\"%60000d\", 1);");
    rig.system.on_print(|text| assert!(text.len() <= 16 << 20));
    let fault = rig.run().unwrap_err().fault().unwrap().clone();
    assert_eq!((fault.kind.name(), fault.place.to_string()), ("text-limit", "test.c:2".into()));
}
