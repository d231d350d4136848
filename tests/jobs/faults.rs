//! What stops a job, and what is left afterwards.

use spu_jobs::{Config, Fault};

use crate::Rig;

/// Checks the kind, and the lines marked `FAULT` and `OTHER`; that memory is unchanged; and that
/// host threads make no difference.
#[track_caller]
fn faults(kind: &str, body: &str) -> Fault {
    let [fault, threaded] = [1, 3].map(|threads| {
        let mut rig = Rig::new(
            Config::default().spus(3).threads(threads),
            8,
            &format!("a[0] = 1; put(a, own, 16); {body}"),
        );
        let digest = rig.system.memory().digest();
        let fault = rig.run().expect_err(body).fault().unwrap().clone();
        let stats = rig.system.simulator().stats();
        assert!(
            rig.system.memory().digest() == digest
                && stats.spus.iter().all(|spu| spu.cycles.total() == stats.cycles)
        );
        fault
    });
    let marked = |mark| {
        body.lines()
            .position(|line| line.contains(mark))
            .map(|index| format!("test.c:{}", index + 1))
    };
    let found = (
        fault.kind.name(),
        Some(fault.place.to_string()),
        fault.other.as_ref().map(ToString::to_string),
    );
    assert_eq!(found, (kind, marked("FAULT"), marked("OTHER")), "{body}\n{fault}");
    assert_eq!(fault, threaded);
    fault
}

#[test]
fn a_race_between_jobs_names_both() {
    let fault = faults(
        "dma-race",
        "if (job == 1) put(a, at->shared + 32, 16); // OTHER\n if (job == 6) get(b, at->shared, 64); // FAULT",
    );
    let text = fault.to_string();
    for part in [
        "byte 32 of `shared`",
        "frame 0, stage update, job 1",
        "frame 0, stage update, job 6",
        "on SPU",
        "help: ",
    ] {
        assert!(text.contains(part), "{part} is not in: {text}");
    }
    for body in [
        "if (job == 0) get(b, at->shared, 16); // OTHER\n if (job == 7) put(a + 3, at->shared + 12, 4); // FAULT",
        "if (job == 0) put(a, at->shared, 16); // OTHER\n if (job == 7) put(a, at->shared, 16); // FAULT",
        "if (job == 0) atomic(putlluc, at->shared); // OTHER\n if (job == 7) get(b, at->shared, 16); // FAULT",
        // The put had not been seen to complete when it was to be published.
        "if (job == 0) { gt->dma_put(b, at->shared + 128, 16, 1); // OTHER\n atomic(putlluc, at->shared); gt->dma_wait(1); }
         if (job == 7) { atomic(getllar, at->shared); get(b, at->shared + 128, 16); } // FAULT",
        // It was published on another line.
        "if (job == 0) { put(b, at->shared + 128, 16); // OTHER\n atomic(putlluc, at->shared); }
         if (job == 7) { atomic(getllar, at->shared + 256); get(b, at->shared + 128, 16); } // FAULT",
    ] {
        faults("dma-race", body);
    }
}

#[test]
fn neighbouring_bytes_and_shared_reads_are_no_race() {
    let body = "get(b, at->shared + 128, 128); put((volatile u8 *)a + job, at->shared + job, 1);";
    Rig::new(Config::default(), 16, body).passes();
}

#[test]
fn addresses_outside_the_loans_say_what_is_there() {
    for (transfer, cause) in [
        ("put(a, at->constant, 16);", "`constant` was lent read-only"),
        ("atomic(getllar, own);", "`results` was not lent for atomic"),
        ("get(a, at->unlent + 16, 16);", "byte 16 of `unlent`, which was not lent"),
        ("get(a, at->freed, 16);", "`freed` was there, and has been freed"),
        ("get(a, at->shared + 4080, 32);", "16 bytes past the end of `shared`"),
        ("get(a, at->shared + 4096, 32);", "past the end of `shared`"),
        ("get(a, 16, 16);", "null"),
        ("get(a, 0xF0000000, 16);", "local store"),
    ] {
        let fault = faults("bad-address", &format!("\n{transfer} // FAULT"));
        assert!(fault.cause.contains(cause) && !fault.help.is_empty(), "{fault}");
    }
}

#[test]
fn other_mistakes_stop_at_their_lines() {
    faults("dma-race", "gt->dma_get(b, own, 16, 0); // OTHER\n a[0] = b[0]; // FAULT");
    faults("dma-unfinished", "\n gt->dma_get(b, own, 16, 0); // FAULT\n a[0] = 2;");
    faults("dma-size", "\n get(b, own, 12); // FAULT");
    faults("deadlock", "\n if (job == 4) mfc_read_tag_status(); // FAULT");
    faults("cycle-limit", "\n while (job == 4) a[0]++; // FAULT");
    faults("cycle-limit", "\n while (job == 4) put(a, own, 16); // FAULT");
    faults("stack-overflow", "\n volatile char large[40000 + job]; large[0] = 1; // FAULT");
    faults("halt", "\n assert(job != 5); // FAULT");
    assert!(
        faults("halt", "\n ((void (*)(void))b[0])(); // FAULT\n a[0] = 2;")
            .cause
            .contains("null function pointer")
    );
}

#[test]
fn the_earliest_fault_in_simulated_time_wins() {
    let fault = faults(
        "halt",
        "if (job == 0) { spin(20000); get(a, 0, 16); }\n assert(job != 6); // FAULT",
    );
    assert!(fault.job.unwrap().contains("job 6"));
    faults(
        "dma-race",
        "if (job == 0) put(a, at->shared, 16); // OTHER\n if (job == 3) put(a, at->shared, 16); // FAULT\n if (job == 7) { spin(5000); assert(0); }",
    );
}

#[test]
fn the_system_goes_on_after_a_fault() {
    let mut rig = Rig::new(
        Config::default(),
        20,
        "get(a, at->constant, 16); gt->dma_put(a, own, 16, 1); if (a[0] == 1) a[1] = 0; gt->dma_wait(1);",
    );
    rig.constant.set(0, &1);
    assert!(rig.run().is_err());
    rig.constant.set(0, &2);
    assert_eq!(rig.passes().firsts(), [2; 20]);
}

/// A command that looked at all that is in flight would make these take hours.
#[test]
fn a_job_that_never_waits_runs_out_of_cycles() {
    for commands in [
        "mfc_getlb(a, 0, b, 8, 0, 0, 0);",
        "mfc_barrier(0); mfc_getl(a, 0, b, 8, 1, 0, 0);",
        "mfc_putqlluc(a, at->shared, 0, 0, 0);",
        "mfc_getf(a, at->constant, 16, 0, 0, 0); mfc_put(gt, own, 0, 1, 0, 0);",
    ] {
        let body = format!("b[0] = 16; b[1] = at->constant; for (;;) {{ {commands} }}");
        let config = Config::default().spus(1).max_cycles(20_000_000);
        let error = Rig::new(config, 1, &body).run().unwrap_err();
        assert_eq!(error.fault().unwrap().kind.name(), "cycle-limit", "{commands}: {error}");
    }
}
