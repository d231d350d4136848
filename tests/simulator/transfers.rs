//! What the MFC does for programs that keep the rules. The checker is on, and must stay quiet.

use spu_jobs::CycleClass;

use crate::{one_spu, passes, run_c, word};

#[test]
fn transfers_of_every_size_move_their_bytes_alone() {
    passes(run_c(
        "for (unsigned size = 1; size <= 16384; size *= 2) {
             volatile unsigned char *bytes = (volatile unsigned char *)a;
             unsigned at = size < 16 ? 16 - size : 0;
             memset((void *)a, 0xEE, 64);
             dma(get, bytes + at, ea + 16 + at, size, 1); wait(1);
             assert(bytes[at + size - 1] == (unsigned char)((at + size + 16) / 4 - 1));
             assert(size > 8 || (bytes[at - 1] == 0xEE && bytes[16] == 0xEE));
         }
         dma(get, 3, 5, 0, 1); wait(1);",
        one_spu(),
    ));
}

#[test]
fn local_store_addresses_wrap() {
    passes(run_c(
        "dma(put, 0x3FFF0, ea, 32, 0); dma(getf, (unsigned)a + 0x40000, ea + 16, 16, 0); wait(0);
         unsigned first; __asm__(\"lqa %0, 0\" : \"=r\"(first));
         assert(a[0] == first);",
        one_spu(),
    ));
}

#[test]
fn fences_and_barriers_order_and_exempt() {
    let run = passes(run_c(
        "dma(get, a, ea + 0x4000, 16384, 1); dma(putf, a, ea, 16384, 1); dma(getf, b, ea, 16, 1); wait(1);
         assert(b[1] == 0x1001);
         /* A barrier exempts the later commands of its tag from the earlier ones. */
         dma(get, a, ea + 0x8000, 128, 2); dma(getb, b, ea + 0x8000, 16, 2); dma(put, a, ea + 128, 128, 2); wait(2);
         dma(get, a, ea + 0x9000, 128, 2); mfc_sync(2); dma(put, a, ea + 256, 128, 2); wait(2);
         /* Seeing a command behind a queue barrier ends those of every tag before it. */
         dma(get, a, ea + 0xA000, 128, 3); mfc_barrier(4); dma(put, a, ea + 384, 128, 5); wait(5);
         a[0] = 0; wait(4);",
        one_spu(),
    ));
    assert_eq!([32, 64, 96].map(|index| word(&run, index)), [0x2000, 0x2400, 0x2800]);
}

#[test]
fn readers_may_share() {
    passes(run_c(
        "dma(put, a, ea, 128, 1); dma(put, a, ea + 128, 128, 2); assert(a[0] == 0);
         dma(get, b, ea + 256, 128, 3); dma(get, b + 32, ea + 256, 128, 4);
         /* Main memory conflicts are per byte. */
         dma(put, a + 32, ea + 512, 4, 5); dma(get, b + 65, ea + 516, 4, 5);
         a[36] = b[68];",
        one_spu(),
    ));
}

#[test]
fn the_three_tag_waits_report_what_is_idle() {
    passes(run_c(
        "dma(get, b, ea, 16, 2); dma(get, a, ea, 16384, 1);
         mfc_write_tag_mask(6);
         assert(mfc_read_tag_status_immediate() == 0 && mfc_read_tag_mask() == 6);
         assert(mfc_read_tag_status_any() == 4 && b[3] == 3);
         while (mfc_read_tag_status_immediate() != 6) {}
         assert(a[4095] == 4095 && mfc_read_tag_status_all() == 6);",
        one_spu(),
    ));
}

#[test]
fn the_queue_holds_sixteen() {
    let run = passes(run_c(
        "assert(mfc_stat_cmd_queue() == 16);
         for (int i = 0; i < 16; i++) dma(put, a, ea + 4096 * i, 4096, 0);
         assert(mfc_stat_cmd_queue() < 3);
         for (int i = 0; i < 4; i++) dma(getf, b, ea, 16, 0);
         wait(0);",
        one_spu(),
    ));
    assert!(run.stats.total().cycles[CycleClass::QueueFull] > 500);
}

#[test]
fn lists_gather_and_scatter() {
    let run = passes(run_c(
        "element(0, 32, ea + 64); element(1, 4, ea + 8); element(2, 0, 1); element(3, 16, ea + 400);
         dma_list(getl, a, 4, 0); wait(0);
         assert(a[7] == 23 && a[8] == 0 && a[10] == 2 && a[12] == 100);
         element(0, 32, ea + 1024); element(1, 4, ea + 2056); element(3, 16, ea + 4096);
         dma_list(putl, a, 4, 0); dma(put, list, ea + 8192, 32, 1); wait(0); wait(1);
         /* A list can be fetched by the get that its command is fenced behind. */
         memset((void *)list, 0, 32);
         dma(get, list, ea + 8192, 32, 2); dma_list(getlf, b, 4, 2); wait(2);
         assert(b[0] == 16 && b[12] == 100);",
        one_spu(),
    ));
    assert_eq!([256, 513, 514, 1024].map(|index| word(&run, index)), [16, 513, 2, 100]);
}

#[test]
fn a_stalled_list_can_be_used_edited_and_resumed() {
    passes(run_c(
        "element(0, STALL | 16, ea + 160); element(1, 0, 0); element(2, STALL | 16, ea + 32);
         dma_list(getl, a, 3, 7); dma(getf, b, ea, 16, 7);
         assert(mfc_read_list_stall_status() == 1 << 7 && !mfc_stat_list_stall_status());
         element(1, 16, ea + 4 * a[0] + 16);
         mfc_write_tag_mask(1 << 7); assert(mfc_read_tag_status_immediate() == 0);
         mfc_write_list_stall_ack(7); wait(7);
         assert(a[4] == 44 && a[8] == 8 && b[1] == 1 && !mfc_stat_list_stall_status());",
        one_spu(),
    ));
}

#[test]
fn reservations_decide_putllc() {
    let run = passes(run_c(
        "assert(atomic(putllc, a, ea) == 1);
         atomic(getllar, a + 3, ea + 140); assert(a[0] == 32 && atomic(putllc, a, ea) == 1 && atomic(putllc, a, ea + 128) == 1);
         atomic(getllar, a, ea); a[1] = 99; assert(atomic(putllc, a, ea) == 0 && atomic(putllc, a, ea) == 1);
         assert(atomic(putlluc, a, ea + 256) == 2);
         dma(get, b, ea, 128, 1); mfc_putqlluc(b, ea + 384, 1, 0, 0); mfc_sdcrz(ea + 512, 128, 1, 0, 0); wait(1);",
        one_spu(),
    ));
    assert_eq!([1, 33, 65, 97, 129].map(|index| word(&run, index)), [99, 33, 99, 99, 0]);
}

#[test]
fn atomic_increments_lose_nothing() {
    for spus in [2, 6, 64] {
        let body = "for (int i = 0; i < 20; i++) do { atomic(getllar, a, ea); a[0]++; } while (atomic(putllc, a, ea));";
        assert_eq!(word(&passes(run_c(body, one_spu().spus(spus))), 0), 20 * spus as u32);
    }
}

#[test]
fn spus_talk_through_local_stores_and_main_memory() {
    passes(run_c(
        "if (spu == 0) {
             a[0] = 5, a[4] = 1;
             dma(put, a, local_store(1) + (unsigned)b, 16, 0); dma(putf, a + 4, local_store(1) + (unsigned)(b + 4), 16, 0); wait(0);
             do { dma(get, a, ea, 16, 0); wait(0); } while (a[0] != 5);
             dma(get, a, local_store(1) + (unsigned)(b + 8), 16, 0); wait(0);
             assert(a[0] == 6);
         } else {
             while (!b[4]) {}
             b[8] = b[0] + 1; dma(put, b, ea, 16, 0);
         }",
        one_spu().spus(2),
    ));
}

#[test]
fn spus_slow_each_other_down() {
    let body = "for (int i = 0; i < 20; i++) { dma(get, a, ea, 16384, 0); wait(0); }";
    let [alone, together] =
        [1, 6].map(|spus| passes(run_c(body, one_spu().spus(spus))).stats.cycles);
    assert!(together > 3 * alone, "{alone} and {together}");
}

#[test]
fn without_checks_a_skipped_wait_reads_stale_data() {
    passes(run_c(
        "dma(get, a, ea + 16, 16, 0); assert(a[0] == 0); while (a[0] != 4) {}",
        one_spu().check(false),
    ));
}
