//! Rules of the channels and the MFC. Each holds for a program and for a job, with checks and without,
//! on both engines.

use spu_jobs::Engine;

use crate::{one_spu, passes, run_c, run_job};

const MACROS: &str = "
#define events() (spu_stat_event_status() ? spu_read_event_status() : 0)
#define listen(event) (spu_write_event_mask(event), spu_write_event_ack(-1), (void)events())
#define idle(mask) (mfc_write_tag_mask(mask), mfc_read_tag_status_immediate())
#define stalling(command, ls, tag) (element(0, STALL | 16, ea + 16), element(1, 16, ea + 32), dma_list(command, ls, 2, tag))
";

#[track_caller]
fn holds(body: &str) {
    let body = format!("{MACROS}#line 1\n{body}");
    for (check, engine) in
        [(true, Engine::Interpreter), (true, Engine::EagerJit), (false, Engine::Jit)]
    {
        let config = one_spu().check(check).engine(engine);
        passes(run_c(&body, config.clone()));
        if let Err(error) = run_job(&body, config) {
            panic!("as a job, with check({check}): {error}");
        }
    }
}

#[test]
fn only_a_read_clears_the_count_of_events() {
    holds(
        "spu_write_event_mask(-1); assert(!spu_stat_event_status());
         spu_write_event_mask(0); mfc_write_multi_src_sync_request(); assert(!spu_stat_event_status());
         spu_write_event_mask(MFC_MULTI_SRC_SYNC_EVENT); spu_write_event_mask(0);
         assert(spu_stat_event_status() && spu_read_event_status() == 0 && !spu_stat_event_status());
         spu_write_event_mask(MFC_MULTI_SRC_SYNC_EVENT | MFC_TAG_STATUS_UPDATE_EVENT);
         assert(spu_read_event_status() == MFC_MULTI_SRC_SYNC_EVENT && !spu_stat_event_status());
         wait(0); assert(spu_read_event_status() == spu_read_event_mask());
         /* One of the two is left over. */
         spu_write_event_ack(MFC_MULTI_SRC_SYNC_EVENT); assert(events() == MFC_TAG_STATUS_UPDATE_EVENT);
         wait(0); spu_write_event_ack(MFC_TAG_STATUS_UPDATE_EVENT);
         assert(spu_stat_event_status() && spu_read_event_status() == 0);",
    );
}

#[test]
fn the_decrementer_stops_when_its_masked_event_is_acknowledged() {
    holds(
        "spu_write_event_mask(MFC_DECREMENTER_EVENT); spu_write_decrementer(5000); spu_write_event_ack(-1);
         spin(100); assert(spu_read_decrementer() < 5000);
         spu_write_decrementer(9); spu_write_event_mask(0); spu_write_event_ack(MFC_DECREMENTER_EVENT);
         spu_write_event_mask(MFC_DECREMENTER_EVENT);
         unsigned stopped = spu_read_decrementer();
         spin(500); assert(stopped <= 9 && spu_read_decrementer() == stopped && !events());
         /* A write that sets the top bit is a rise too. */
         spu_write_decrementer(-5); assert(events() == MFC_DECREMENTER_EVENT);
         spin(100); assert((int)spu_read_decrementer() < -5);",
    );
}

#[test]
fn stall_and_queue_events_come_when_a_count_leaves_0() {
    holds(
        "listen(MFC_LIST_STALL_NOTIFY_EVENT | MFC_COMMAND_QUEUE_AVAILABLE_EVENT);
         stalling(getl, a, 1); spu_write_event_ack(spu_read_event_status());
         dma_list(getl, a + 8, 2, 4); spin(300);
         assert(!events() && mfc_read_list_stall_status() == (1 << 1 | 1 << 4));
         mfc_write_list_stall_ack(4); wait(4); assert(!events());
         for (int i = 0; i < 15; i++) dma(getf, b + 4 * i, ea, 16, 1);
         assert(mfc_stat_cmd_queue() == 0);
         mfc_write_list_stall_ack(1); wait(1);
         assert(events() == MFC_COMMAND_QUEUE_AVAILABLE_EVENT);",
    );
}

#[test]
fn an_spus_own_atomics_end_its_reservation_in_silence() {
    holds(
        "listen(MFC_LLR_LOST_EVENT);
         atomic(getllar, a, ea); atomic(putlluc, a, ea + 128); assert(atomic(putllc, a, ea) == 0);
         atomic(getllar, a, ea); atomic(putlluc, a, ea); assert(atomic(putllc, a, ea) == 1);
         atomic(getllar, a, ea); mfc_putqlluc(a, ea, 3, 0, 0); wait(3); assert(atomic(putllc, a, ea) == 1);
         atomic(getllar, a, ea); atomic(getllar, a, ea + 128); assert(atomic(putllc, a, ea) == 1);
         assert(!events());
         atomic(getllar, a, ea); dma(put, a + 31, ea + 124, 4, 3); wait(3);
         assert(events() == MFC_LLR_LOST_EVENT && atomic(putllc, a, ea) == 1);",
    );
}

#[test]
fn a_pending_tag_request_follows_the_mask() {
    holds(
        "mfc_write_tag_mask(0); mfc_write_tag_update_any(); spin(20); assert(!mfc_stat_tag_status());
         dma(get, a, ea, 128, 6); mfc_write_tag_mask(1 << 6);
         assert(mfc_read_tag_status() == 1 << 6 && a[9] == 9);
         /* A request that has been met does not. */
         dma(get, a, ea + 128, 128, 6); mfc_write_tag_update_all(); spin(500); mfc_write_tag_mask(3);
         assert(mfc_read_tag_status() == 1 << 6 && a[9] == 41 && mfc_read_tag_mask() == 3);
         stalling(getl, b, 1); mfc_write_tag_update_all(); spin(200); assert(!mfc_stat_tag_status());
         mfc_write_tag_mask(1); assert(mfc_read_tag_status() == 1);
         mfc_write_list_stall_ack(1); wait(1);",
    );
}

#[test]
fn an_unread_tag_status_is_read_first() {
    holds(
        "mfc_write_tag_mask(5); mfc_write_tag_update_all();
         dma(get, a, ea, 128, 1);
         assert(wait(1) == 5 && mfc_read_tag_status() == 2 && a[3] == 3 && !mfc_stat_tag_status());
         /* An immediate request cancels, whether the one before it has been met or not. */
         for (int met = 0; met < 2; met++) {
             if (!met) dma(get, a, ea, 1024, 1);
             mfc_write_tag_update_all(); mfc_write_tag_update_immediate();
             while (mfc_stat_tag_update() != 1) {}
             mfc_read_tag_status(); spin(500);
             assert(!mfc_stat_tag_status() && wait(1) == 2);
         }",
    );
}

#[test]
fn a_transfer_can_be_seen_complete_without_reading_its_status() {
    holds(
        "dma(get, a, ea + 16, 16, 3); while (mfc_stat_cmd_queue() < 16) {}
         assert(a[0] == 4);
         dma(get, a, ea + 32, 16, 3); mfc_write_tag_mask(8); mfc_write_tag_update_all();
         while (!mfc_stat_tag_status()) {}
         assert(a[0] == 8 && mfc_read_tag_status() == 8);
         listen(MFC_TAG_STATUS_UPDATE_EVENT);
         dma(get, a, ea + 48, 16, 3); mfc_write_tag_update_all(); spu_read_event_status();
         assert(mfc_stat_tag_status() && a[0] == 12 && mfc_read_tag_status() == 8);
         mfc_getllar(a, ea + 128, 0, 0); while (!mfc_stat_atomic_status()) {}
         assert(a[0] == 32 && mfc_read_atomic_status() == MFC_GETLLAR_STATUS);
         stalling(getl, a, 3); while (!mfc_stat_list_stall_status()) {}
         assert(a[0] == 4); mfc_write_list_stall_ack(3); wait(3);",
    );
}

#[test]
fn syncs_wait_for_every_tag_and_hold_back_only_their_own() {
    holds(
        "for (unsigned command = MFC_EIEIO_CMD; command <= MFC_SYNC_CMD; command += 4) {
             stalling(getl, a, 9); spu_mfcdma32(0, 0, 0, 2, command);
             dma(get, b, ea, 16, 3); wait(3); spin(200);
             assert(idle(1 << 2) == 0);
             mfc_write_list_stall_ack(9); wait(2);
             assert(a[4] == 8);
         }",
    );
}

#[test]
fn a_fenced_command_stays_behind_the_rest_of_a_stalled_list() {
    holds(
        "stalling(getl, a, 1); dma(putf, a + 4, ea + 32, 16, 1); dma(putf, a, ea + 512, 32, 1);
         mfc_read_list_stall_status(); mfc_write_list_stall_ack(1);
         dma(getf, b, ea + 512, 32, 1); wait(1);
         assert(b[0] == 4 && b[4] == 8);",
    );
}

#[test]
fn small_transfers_may_share_a_quadword() {
    holds(
        "for (int i = 0; i < 4; i++) dma(get, a + i, ea + 260 * i, 4, i);
         element(0, 4, ea + 16); element(1, 4, ea + 32); dma_list(getl, b, 2, 0);
         dma(get, b + 1, ea + 100, 4, 1); dma(put, b + 2, ea + 2056, 8, 1);
         mfc_write_tag_mask(15); mfc_read_tag_status_all();
         assert(a[1] == 65 && a[3] == 195 && b[0] == 4 && b[1] == 25 && b[4] == 8);",
    );
}

#[test]
fn the_performance_monitor_ignores_writes() {
    holds(
        r#"unsigned monitor, unassigned;
         __asm__("wrch $ch69, %2\n wrch $ch70, %2\n wrch $ch71, %2\n rchcnt %0, $ch69\n rchcnt %1, $ch72"
                 : "=r"(monitor), "=r"(unassigned) : "r"(9));
         assert(monitor == 1 && unassigned == 0 && spu_stat_out_mbox() == 1);"#,
    );
}

#[test]
fn without_checks_time_alone_brings_the_data() {
    let body = "element(0, STALL, 0); dma_list(getl, b, 2, 1);
        mfc_read_list_stall_status(); mfc_write_list_stall_ack(1); wait(1);
        dma(get, a, ea + 16, 16, 0); assert(a[0] == 0); while (a[0] != 4) {}
        dma(get, a, ea + 32, 16, 0);
        spu_write_event_mask(MFC_DECREMENTER_EVENT); spu_write_decrementer(100); spu_read_event_status();
        assert(a[0] == 8);";
    passes(run_c(body, one_spu().check(false)));
    run_job(body, one_spu().check(false)).unwrap();
}
