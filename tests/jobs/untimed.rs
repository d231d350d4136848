//! Without timing, jobs give the same results and the same faults.

use spu_jobs::{Config, FaultKind, JobSystem};

use crate::Rig;
use crate::visibility::LOCKED;

fn untimed() -> Config {
    Config::default().timing(false)
}

#[test]
fn locks_hold_and_threads_change_nothing() {
    for spus in [1, 3, 8] {
        let [alone, together] = [1, 4].map(|threads| {
            let rig = Rig::new(untimed().spus(spus).threads(threads), 30, LOCKED).passes();
            assert_eq!([rig.shared.get(0), rig.shared.get(32)], [0, 30 * 31 / 2], "{spus} SPUs");
            (rig.results.to_vec(), rig.system.simulator().stats())
        });
        assert_eq!(alone, together);
    }
}

#[test]
fn mistakes_stop_at_the_same_lines() {
    let many = "for (int i = 0; i < 300; i++) get(a, own, 16);\n";
    let mistakes = [
        (FaultKind::DmaRace, "gt->dma_get(b, own, 16, 3);\nput(b, own, 16);"),
        (FaultKind::DmaRace, "put(a, at->shared, 16);"),
        (FaultKind::DmaUnfinished, "gt->dma_get(b, own, 16, 3);"),
        (FaultKind::BadAddress, "put(a, at->constant, 16);"),
        (FaultKind::BadPointer, "a[32 + job] = 1;"),
        (FaultKind::Deadlock, "spu_readch(MFC_RdTagStat);"),
        (FaultKind::CycleLimit, "for (;;) { get(b, own, 16); }"),
    ];
    for (kind, mistake) in mistakes {
        let [timed, untimed] = [Config::default(), untimed()].map(|config| {
            let error = Rig::new(config, 4, &format!("{many}{mistake}")).run().unwrap_err();
            let fault = error.fault().unwrap_or_else(|| panic!("{error}"));
            (fault.kind, fault.place.line.clone())
        });
        assert_eq!(timed.0, kind, "{mistake}");
        assert_eq!(untimed, timed, "{mistake}");
    }
}

#[test]
fn transfers_are_complete_at_once_and_clocks_go_on() {
    let body = "const u32 start = gt->read_decrementer();
        gt->dma_get(b, at->constant, 128, 2); mfc_write_tag_mask(4);
        assert(mfc_read_tag_status_immediate() == 4);
        while (start - gt->read_decrementer() < 100) {}";
    Rig::new(untimed(), 2, body).passes();
}

#[test]
fn a_list_stalls_and_a_put_ends_a_reservation() {
    let body = "static mfc_list_element_t list[2] __attribute__((aligned(16)));
        for (int i = 0; i < 5; i++) get(a, own, 128);
        list[0] = (mfc_list_element_t){.notify = 1, .size = 16, .eal = own};
        list[1] = (mfc_list_element_t){.size = 16, .eal = own};
        mfc_getl(b, 0, list, sizeof list, 5, 0, 0);
        mfc_getf(a, own, 16, 5, 0, 0);
        assert(mfc_read_list_stall_status() == 1 << 5);
        mfc_write_tag_mask(1 << 5);
        assert(mfc_read_tag_status_immediate() == 0);
        mfc_write_list_stall_ack(5); gt->dma_wait(5);";
    let reserved = "atomic(getllar, at->shared); put(a, at->shared, 16);
        assert(atomic(putllc, at->shared) != 0);";
    for config in [Config::default(), untimed()] {
        Rig::new(config.clone(), 1, body).passes();
        Rig::new(config, 1, reserved).passes();
    }
}

#[test]
fn the_count_is_no_more_than_the_cycles() {
    let body = "for (int i = 0; i < 500; i++) { get(a, own, 128); a[0] += i; put(a, own, 128); }";
    let [timed, untimed] = [Config::default(), untimed()].map(|config| {
        let rig = Rig::new(config.spus(1), 3, body).passes();
        assert_eq!(rig.firsts(), [499 * 250; 3]);
        rig.system.simulator().stats()
    });
    assert!(untimed.cycles < timed.cycles && untimed.cycles >= untimed.total().instructions / 2);
    assert_eq!(untimed.total().instructions, timed.total().instructions);
    assert_eq!(untimed.total().bytes, timed.total().bytes);
}

#[test]
fn a_profile_and_a_trace_are_refused() {
    let error = JobSystem::<()>::new(untimed().profile(true)).unwrap_err().to_string();
    assert!(error.contains("`Config::profile` needs cycles"), "{error}");
    let mut system = JobSystem::<()>::new(untimed()).unwrap();
    system.simulator_mut().start_trace(std::io::sink());
    let error = system.simulator_mut().finish_trace().unwrap_err().to_string();
    assert!(error.contains("`Config::timing` is off"), "{error}");
}
