//! What a job sees of memory, and that no host thread can change it.

use spu_jobs::Config;

use crate::Rig;

fn machine(spus: usize, threads: usize) -> Config {
    Config::default().spus(spus).threads(threads)
}

#[test]
fn a_job_sees_its_own_puts() {
    let body = "for (int i = 0; i < 32; i++) a[i] = i; put(a, own, 128);
        a[1] = 50; put(a + 1, own + 4, 4); a[0] = 60; put(a, own, 16); a[2] = 70; put(a + 2, own + 8, 4); put(a + 2, own + 8, 4);
        get(b, own, 128); assert(b[0] == 60 && b[1] == 50 && b[2] == 70 && b[31] == 31);";
    let rig = Rig::new(machine(2, 2), 3, body).passes();
    assert_eq!(rig.results.get(2)[..5], [60, 50, 70, 3, 4]);
}

#[test]
fn a_list_sees_the_puts_of_a_list() {
    let body = "static mfc_list_element_t list[4] __attribute__((aligned(16)));
        for (int i = 0; i < 32; i++) a[i] = 100 + i;
        for (int i = 0; i < 4; i++) list[i] = (mfc_list_element_t){.size = 16, .eal = own + 96 - 32 * i};
        mfc_putl(a, 0, list, sizeof list, 1, 0, 0); gt->dma_wait(1);
        for (int i = 0; i < 4; i++) list[i].eal = own + 16 * i;
        mfc_getl(b, 0, list, sizeof list, 1, 0, 0); gt->dma_wait(1);
        assert(b[0] == 112 && b[4] == 0 && b[11] == 111 && b[12] == 0);";
    assert_eq!(Rig::new(machine(1, 1), 3, body).passes().firsts(), [112; 3]);
}

#[test]
fn data_and_common_blocks_are_fresh_for_each_job() {
    let body = "static u32 counted = 5, zeroed; volatile u32 *work = (u32 *)work_buffer;
        a[0] += ++counted + ++zeroed + ++*work; put(a, own, 16);";
    // With checks it is a fault to read the work buffer first. Without, no earlier job shows through.
    let rig = Rig::new(machine(1, 1).check(false), 4, body);
    assert_eq!(rig.passes().passes().firsts(), [8; 4]);
}

#[test]
fn without_checks_a_get_takes_time_and_jobs_see_the_stages_start() {
    let body = "gt->dma_get(b, at->shared, 16, 3); a[0] = b[0]; gt->dma_wait(3);
        a[0] += 10 * b[0]; put(a, own, 16); b[0] = 7 + job; gt->dma_put(b, at->shared, 16, 4);";
    let mut rig = Rig::new(machine(1, 1).check(false), 3, body);
    rig.shared.set(0, &2);
    let rig = rig.passes();
    assert_eq!((rig.firsts(), rig.shared.get(0)), (vec![20; 3], 9));
}

/// Takes a lock, adds to a total with plain transfers, and releases the lock in one of three ways.
pub const LOCKED: &str = "spin(job * 37 % 200);
    do { do atomic(getllar, at->shared); while (a[0]); a[0] = 1; } while (atomic(putllc, at->shared));
    get(b, at->shared + 128, 16); b[0] += job + 1; b[1] = job; a[0] = 0;
    if (job % 3 == 0) { put(b, at->shared + 128, 16); atomic(putlluc, at->shared); }
    else if (job % 3 == 1) { gt->dma_put(b, at->shared + 128, 16, 1); mfc_putqlluc(a, at->shared, 1, 0, 0); gt->dma_wait(1); }
    else { put(b, at->shared + 128, 16); do { atomic(getllar, at->shared); a[0] = 0; } while (atomic(putllc, at->shared)); }
    put(b, own, 16);";

#[test]
fn puts_are_published_through_atomics() {
    for spus in [1, 3, 8] {
        let rig = Rig::new(machine(spus, 2), 30, LOCKED).passes();
        assert_eq!([rig.shared.get(0), rig.shared.get(32)], [0, 30 * 31 / 2], "{spus} SPUs");
    }
}

/// No job reads the line that all of them write, and each changes its own again after it has published that.
#[test]
fn the_last_put_stands_whether_or_not_a_job_has_read_it() {
    let body = "b[0] = 1000; put(b, own, 128);
        do { do atomic(getllar, at->shared); while (a[0]); a[0] = 1; } while (atomic(putllc, at->shared));
        b[0] = ++a[1]; put(b, at->shared + 256 + job % 2 * 16, 16); put(b, at->shared + 512, 16);
        a[0] = 0; atomic(putlluc, at->shared);
        put(b, own, 16);";
    for (spus, threads) in [(1, 1), (6, 1), (6, 2)] {
        let rig = Rig::new(machine(spus, threads), 30, body).passes();
        let turns = rig.firsts();
        let last_of = |parity: usize| *turns.iter().skip(parity).step_by(2).max().unwrap();
        let shared = [1, 64, 68, 128].map(|word| rig.shared.get(word));
        assert_eq!(shared, [30, last_of(0), last_of(1), 30], "{spus} SPUs");
        assert_eq!(turns.iter().sum::<u32>(), 30 * 31 / 2);
    }
}

#[test]
fn answers_that_depend_on_time_do_not_depend_on_threads() {
    let body = format!(
        "{LOCKED}
         u32 polls = 0; gt->dma_get(b, at->constant, 128, 2); mfc_write_tag_mask(4);
         while (!mfc_read_tag_status_immediate()) polls++;
         spin(job % 2 * 60000); a[4] = polls, a[5] = gt->read_decrementer(); put(a + 4, own + 16, 16);"
    );
    let [first, others @ ..] = [1, 2, 8].map(|threads| {
        let rig = Rig::new(machine(6, threads), 40, &body).passes();
        assert!(rig.results.iter().all(|line| line[4] > 0));
        (rig.results.to_vec(), rig.system.simulator().stats())
    });
    assert!(others.iter().all(|other| *other == first));
}

#[test]
fn lists_stall_and_events_come_in_jobs_too() {
    let body = "b[0] = 0x80000010, b[1] = at->constant; mfc_getl(a, 0, b, 16, 6, 0, 0);
        assert(mfc_read_list_stall_status() == 64); b[2] = 16, b[3] = at->constant + 4 * a[0];
        mfc_write_list_stall_ack(6); gt->dma_wait(6);
        spu_write_event_mask(MFC_DECREMENTER_EVENT); spu_write_decrementer(10); spu_read_event_status();
        put(a + 4, own, 16);";
    let mut rig = Rig::new(machine(2, 2), 5, body);
    rig.constant.copy_from(0, &[4, 0, 0, 0, 77]);
    assert_eq!(rig.passes().firsts(), [77; 5]);
}
