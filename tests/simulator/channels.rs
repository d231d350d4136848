//! Mailboxes, signals, the decrementer, events and interrupts.

use std::io;

use spu_jobs::sim::{Host, Launch, Mailbox, TextStream};
use spu_jobs::{Build, Simulator};

use crate::{faults, one_spu, passes, run_assembly, run_c, word};

#[test]
fn the_decrementer_ticks_every_40_cycles_and_raises_its_event() {
    let run = passes(run_c(
        "spu_write_event_mask(MFC_DECREMENTER_EVENT);
         spu_write_decrementer(1000);
         assert(spu_read_decrementer() >= 999 && spu_stat_event_status() == 0);
         assert(spu_read_event_status() == MFC_DECREMENTER_EVENT && (int)spu_read_decrementer() < 0);
         spu_write_event_ack(MFC_DECREMENTER_EVENT);
         assert(spu_stat_event_status() == 0 && spu_read_event_mask() == MFC_DECREMENTER_EVENT);",
        one_spu(),
    ));
    assert!((40_000..41_000).contains(&run.stats.cycles), "{}", run.stats.cycles);
}

#[test]
fn an_interrupt_enters_at_0_and_returns() {
    // One interrupt comes while the SPU spins, and one while it waits for mail that never comes.
    let run = run_assembly(
        "rdch $20, $SPU_RdMachStat; hgti $20, 0; rdch $20, $SPU_RdEventStat
         wrch $SPU_WrEventAck, $20; wrch $SPU_WrDec, $11
         ai $12, $12, 1; ceqi $20, $12, 2; brnz $20, 2f; irete
         2: rdch $20, $SPU_RdSRR0; ceqi $20, $20, mail; heqi $20, 0; stop 0x2005
         _start: il $10, 0x20; il $11, 50; wrch $SPU_WrEventMask, $10; wrch $SPU_WrDec, $11; ila $13, 1f; bie $13
         1: brz $12, 1b; rdch $20, $SPU_RdMachStat; heqi $20, 0
         mail: rdch $3, $SPU_RdInMbox",
    );
    assert_eq!(run.result, Ok(5));
    assert!((4000..4500).contains(&run.stats.cycles), "{}", run.stats.cycles);
}

/// Counts `interrupts`, and acknowledges their events and any stall of tag 2.
const HANDLER: &str = r#"__asm__(".section .interrupt, \"ax\"\n"
    "stqd $3, -2048($sp)\n rdch $3, $SPU_RdEventStat\n wrch $SPU_WrEventAck, $3\n"
    "il $3, 2\n wrch $MFC_WrListStallAck, $3\n"
    "lqa $3, interrupts\n ai $3, $3, 1\n stqa $3, interrupts\n lqd $3, -2048($sp)\n irete\n.text");
    volatile unsigned interrupts __attribute__((aligned(16)));
"#;

fn run_with_handler(body: &str, spus: usize) {
    let text = format!("{HANDLER}{}", crate::program_text(body));
    passes(crate::run("test.c", &text, one_spu().spus(spus)));
}

#[test]
fn interrupts_follow_the_count_of_events() {
    run_with_handler(
        "spu_write_event_mask(MFC_DECREMENTER_EVENT); spu_write_decrementer(1); spin(50);
         spu_write_event_ack(MFC_DECREMENTER_EVENT); spu_write_event_mask(0);
         spu_ienable(); spin(50); spu_idisable();
         assert(interrupts == 1);
         /* The event is pending, but has been read. */
         spu_write_event_mask(MFC_DECREMENTER_EVENT); spu_write_decrementer(1); spu_read_event_status();
         spu_ienable(); spin(50);
         assert(interrupts == 1 && spu_read_machine_status() == 1);",
        1,
    );
}

#[test]
fn an_interrupt_comes_while_the_queue_is_full() {
    run_with_handler(
        "element(0, STALL | 16, ea); element(1, 16, ea + 16); dma_list(getl, a, 2, 2);
         for (int i = 0; i < 15; i++) dma(getf, b + 4 * i, ea + 16 * i, 16, 2);
         spu_write_event_mask(MFC_DECREMENTER_EVENT); spu_write_decrementer(500); spu_ienable();
         dma(get, b + 60, ea + 240, 16, 2); wait(2);
         assert(interrupts == 1 && a[7] == 7 && b[63] == 63);",
        1,
    );
}

#[test]
fn a_signal_interrupts_an_spu_that_only_computes() {
    run_with_handler(
        "if (spu == 0) { spin(9000); mfc_sndsig(&a[3], local_store(1) + 0x5400C, 0, 0, 0); return 0; }
         spu_write_event_mask(MFC_SIGNAL_NOTIFY_1_EVENT); spu_ienable();
         while (!interrupts) a[0]++;",
        2,
    );
}

#[test]
fn a_second_signal_raises_no_event_until_the_first_is_read() {
    passes(run_c(
        "#define send(word) (a[3] = word, mfc_sndsig(&a[3], local_store(0) + 0x5C00C, 0, 0, 0), wait(0))
         spu_write_event_mask(MFC_SIGNAL_NOTIFY_2_EVENT);
         send(1); spu_write_event_ack(spu_read_event_status());
         send(2); assert(!spu_stat_event_status() && spu_read_signal2() == 2);
         send(0); assert(spu_stat_event_status() && spu_stat_signal2() && spu_read_signal2() == 0);",
        one_spu(),
    ));
}

#[test]
fn tag_and_reservation_events_are_raised() {
    passes(run_c(
        "spu_write_event_mask(MFC_TAG_STATUS_UPDATE_EVENT | MFC_LLR_LOST_EVENT);
         assert(atomic(getllar, b, ea) == MFC_GETLLAR_STATUS);
         dma(put, a, ea, 16, 3);
         mfc_write_tag_mask(8); mfc_write_tag_update_all();
         assert(mfc_stat_tag_status() == 0);
         assert(spu_read_event_status() == (MFC_TAG_STATUS_UPDATE_EVENT | MFC_LLR_LOST_EVENT));
         assert(mfc_read_tag_status() == 8 && atomic(putllc, b, ea) == MFC_PUTLLC_STATUS);",
        one_spu(),
    ));
}

#[test]
fn signals_pass_a_token_round_the_spus() {
    let run = passes(run_c(
        "a[3] = spu ? 10 * spu_read_signal1() + spu : 7;
         mfc_sndsig(&a[3], local_store((spu + 1) % 4) + (spu == 3 ? 0x5C00C : 0x5400C), 0, 0, 0); wait(0);
         if (spu == 0) { a[0] = spu_read_signal2(); assert(!spu_stat_signal2()); dma(put, a, ea, 4, 0); }",
        one_spu().spus(4),
    ));
    assert_eq!(word(&run, 0), 7123);
}

#[test]
fn sonys_printf_and_exit_work() {
    let run = run_c(
        r#"assert(spu_stat_in_mbox() == 0);
         a[0] = (unsigned)"%d %s %.1f\n", a[4] = -3, a[8] = (unsigned)"m", *(volatile double *)&a[12] = 2.5;
         spu_write_out_mbox((unsigned)a); spu_write_out_intr_mbox(0x01000000);
         assert(spu_read_in_mbox() == 0 && spu_read_in_mbox() == 9);
         mfc_write_tag_update_immediate(); while (mfc_stat_tag_status() != 1) {} mfc_read_tag_status();
         mfc_write_tag_mask(-1); mfc_read_tag_status_all(); spu_write_out_mbox(4); spu_stop(0x102);"#,
        one_spu(),
    );
    assert_eq!((run.result, &run.text[..]), (Ok(4), "-3 m 2.5\n"));
}

#[test]
fn the_ppu_can_trade_mail() {
    struct Doubler;
    impl Host for Doubler {
        fn print(&mut self, _: usize, _: TextStream, _: &[u8]) -> io::Result<()> {
            Ok(())
        }
        fn mail(&mut self, _: usize, _: Mailbox, word: u32) -> Option<Vec<u32>> {
            Some(vec![2 * word])
        }
    }
    let text = "#include <spu_mfcio.h>
        int main(void) {
            int sum = 100 * spu_stat_in_mbox();
            for (int i = 0; i < 5; i++) spu_write_out_mbox(spu_read_in_mbox());
            while (spu_stat_in_mbox()) sum += spu_read_in_mbox();
            return sum - 400;
        }";
    let program = Build::new().source("mail.c", text).program().unwrap();
    let launch = Launch::new(program.image()).mail(&[1, 2, 3, 4, 5]);
    assert_eq!(Simulator::new(one_spu()).unwrap().run(launch, &mut Doubler).unwrap(), 30);
}

#[test]
fn waits_that_cannot_end_are_deadlocks() {
    for (body, cause) in [
        ("wait(0);\n mfc_read_tag_status(); // FAULT", "without having been requested"),
        ("mfc_write_tag_mask(0);\n mfc_read_tag_status_any(); // FAULT", "empty mask"),
        ("mfc_read_atomic_status(); // FAULT", "no atomic command"),
        ("mfc_read_list_stall_status(); // FAULT", "none will"),
        ("spu_read_in_mbox(); // FAULT", "inbound mail"),
        ("spu_read_signal1(); // FAULT", "signal"),
        (
            "spu_write_event_mask(1); wait(0); spu_read_event_status();\n spu_read_event_status(); // FAULT",
            "event",
        ),
        ("spu_read_event_status(); // FAULT", "event"),
        ("spu_write_out_mbox(1);\n spu_write_out_mbox(2); // FAULT", "outbound mailbox"),
        (
            "element(0, STALL | 16, ea); element(1, 16, ea); dma_list(getl, a, 2, 5);\n wait(5); // FAULT",
            "tag 5 has stalled",
        ),
    ] {
        assert!(faults("deadlock", body).cause.contains(cause), "{body}");
    }
    // It is found even though another SPU never stops.
    let fault = run_c("if (spu) mfc_read_tag_status(); for (;;) a[0]++;", one_spu().spus(2))
        .result
        .unwrap_err();
    assert_eq!((fault.kind.name(), fault.spu), ("deadlock", 1));
}

#[test]
fn the_cycle_limit_stops_a_loop_on_time() {
    let body = "a[0] = 1;\n for (;;) a[1]++; // FAULT";
    let run = run_c(body, one_spu().max_cycles(100_000));
    assert!((100_000..100_500).contains(&run.stats.cycles));
    crate::faulted(run, body, "cycle-limit");
}
