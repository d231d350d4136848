//! Puts of several stand-alone SPUs to the same bytes: a race, unless something orders them.

use spu_jobs::Engine;

use crate::{faulted, one_spu, passes, run_c, word};

/// Three lines of the input, none of whose words starts as 0.
const PRELUDE: &str = "#define DATA (ea + 1024)
#define FLAG (ea + 2048)
#define LOCK (ea + 4096)
#define put(at) (dma(put, a, at, 16, 0), wait(0))
#define get(at) (dma(get, a, at, 16, 0), wait(0), a[0])
#define add(at) (get(at), a[0]++, put(at))
#define signal(n) (local_store(n) + 0x5400C)
";

fn right(body: &str, spus: usize) -> spu_jobs::sim::ProgramRun {
    let body = format!("{PRELUDE}{body}");
    let run = passes(run_c(&body, one_spu().spus(spus)));
    assert_eq!(run.stats, passes(run_c(&body, one_spu().spus(spus).check(false))).stats);
    run
}

/// The input's word n starts as n.
const DATA: u32 = 256;

#[test]
fn unordered_puts_race_and_name_both_lines() {
    for body in [
        "for (int i = 0; i < 9; i++) add(DATA); // FAULT OTHER",
        "if (spu == 0) put(DATA); // OTHER\n else { spin(5000); dma(put, (char *)a + 15, DATA + 15, 1, 3); } // FAULT",
        // The first has ended long before, and nothing says so.
        "if (spu == 0) dma(put, a, DATA, 4096, 0); // OTHER\n else { spin(5000); put(DATA + 512); } // FAULT",
        "element(0, 16, ea + 64 * spu); element(1, 16, DATA); dma_list(putl, a, 2, 0); // FAULT OTHER",
        "if (spu == 0) put(DATA); // OTHER\n else { spin(900); mfc_sdcrz(DATA, 128, 0, 0, 0); } // FAULT",
        // The signal does not wait for the put, or the second put for the signal.
        "if (spu == 0) { dma(put, a, DATA, 16, 0); // OTHER
         mfc_sndsig(&b[3], signal(1), 0, 0, 0); } else { spu_read_signal1(); spin(900);
         put(DATA); } // FAULT",
        "if (spu == 0) { put(DATA); // OTHER
         mfc_sndsig(&b[3], signal(1), 0, 0, 0); } else { spin(900);
         dma(put, a, DATA, 16, 0); // FAULT\n spu_read_signal1(); }",
        // A fence is for its own tag.
        "if (spu == 0) { dma(put, a, DATA, 16, 1); // OTHER
         dma(putf, a, FLAG, 16, 2); } else { while (get(FLAG)) {} spin(900);
         put(DATA); } // FAULT",
        // The flag says nothing of what comes after it.
        "if (spu == 0) { put(FLAG);\n put(DATA); } // OTHER
         else { while (get(FLAG)) {} spin(900);\n put(DATA); } // FAULT",
        "if (spu == 0) { spin(90); do { atomic(getllar, a, DATA); a[0]++; } while (atomic(putllc, a, DATA)); } // OTHER
         else { get(DATA); spin(900); put(DATA); } // FAULT",
        "for (int i = 0; i < 9; i++) { atomic(getllar, a, DATA); a[0] += 1 + spu; atomic(putlluc, a, DATA); } // FAULT OTHER",
    ] {
        let body = format!("{PRELUDE}{body}");
        let [first, second] = [Engine::Interpreter, Engine::EagerJit].map(|engine| {
            faulted(run_c(&body, one_spu().spus(2).engine(engine)), &body, "dma-race")
        });
        assert!(first == second && first.cause.contains("of `input`"), "{first}\n{second}");
        passes(run_c(&body, one_spu().spus(2).check(false)));
    }
}

#[test]
fn a_third_spus_local_store_is_checked_too() {
    let body = format!("{PRELUDE}if (spu) add(local_store(0) + (unsigned)b); // FAULT OTHER");
    let fault = faulted(run_c(&body, one_spu().spus(3)), &body, "dma-race");
    assert!(fault.cause.contains("SPU 0's local store"), "{fault}");
}

#[test]
fn each_way_to_hand_over_orders_two_puts() {
    for (tell, hear) in [
        ("wait(1); put(FLAG)", "while (get(FLAG)) {}"),
        ("dma(putf, a, FLAG, 16, 1)", "while (get(FLAG)) {}"),
        ("mfc_barrier(5); dma(put, a, FLAG, 16, 2)", "while (get(FLAG)) {}"),
        ("", "while (get(DATA + 240)) {}"),
        ("wait(1); atomic(putlluc, a, FLAG)", "do atomic(getllar, a, FLAG); while (a[0])"),
        ("mfc_putqlluc(a, FLAG, 1, 0, 0)", "while (get(FLAG)) {}"),
        ("mfc_sndsigf(&a[3], signal(1), 1, 0, 0)", "spu_read_signal1()"),
        ("wait(1); mfc_sndsig(&a[3], signal(1), 2, 0, 0)", "while (!spu_stat_signal1()) {}"),
        (
            "mfc_sndsigf(&a[3], signal(1) + 0x8000, 1, 0, 0)",
            "spu_write_event_mask(MFC_SIGNAL_NOTIFY_2_EVENT); spu_read_event_status()",
        ),
        (
            "wait(1); spin(500); put(FLAG)",
            "spu_write_event_mask(MFC_LLR_LOST_EVENT); atomic(getllar, a, FLAG); spu_read_event_status()",
        ),
        ("b[0] = 1; dma(putf, b, local_store(1) + (unsigned)b, 16, 1)", "while (!b[0]) {}"),
        ("wait(1); b[0] = 1", "while (!get(local_store(0) + (unsigned)b)) {}"),
        (
            "mfc_write_tag_mask(6); while (!(mfc_read_tag_status_immediate() & 2)) {} put(FLAG)",
            "while (get(FLAG)) {}",
        ),
    ] {
        let body = format!(
            "if (spu == 0) {{ dma(put, a, DATA, 256, 1); {tell}; }}
             else {{ {hear}; a[0] = 9; put(DATA); }}"
        );
        assert_eq!(word(&right(&body, 2), DATA as usize), 9, "{tell}");
    }
}

#[test]
fn locks_keep_plain_updates_apart() {
    // Word 0 of the lock's line starts as 1024, and word 1 as 1025.
    let spin_lock = "do { do atomic(getllar, b, LOCK); while (b[0] != 1024); b[0] = 0; } while (atomic(putllc, b, LOCK))";
    let ticket_lock = "unsigned ticket;
        do { atomic(getllar, b, LOCK); ticket = ++b[0]; } while (atomic(putllc, b, LOCK));
        while (b[1] != ticket) atomic(getllar, b, LOCK)";
    for (lock, unlock) in [
        (spin_lock, "b[0] = 1024; atomic(putlluc, b, LOCK)"),
        (spin_lock, "b[0] = 1024; dma(put, b, LOCK, 4, 0); wait(0)"),
        (ticket_lock, "b[1]++; dma(put, b + 1, LOCK + 4, 4, 0); wait(0)"),
    ] {
        // Every other round puts without looking, so only the lock orders it.
        let body = format!(
            "for (int i = 0; i < 20; i++) {{ {lock}; if (i & 1) add(DATA); else put(FLAG); {unlock}; }}"
        );
        assert_eq!(word(&right(&body, 5), DATA as usize), DATA + 50);
    }
}

#[test]
fn a_barrier_lets_spus_swap_their_shares() {
    right(
        "for (unsigned round = 0; round < 12; round++) {
             put(DATA + 16 * ((spu + round) % 6));
             do { atomic(getllar, b, LOCK); b[0]++; } while (atomic(putllc, b, LOCK));
             while (b[0] < 1024 + 6 * (round + 1)) atomic(getllar, b, LOCK);
         }",
        6,
    );
}

#[test]
fn a_queue_hands_its_slots_from_producer_to_producer() {
    // SPU 0 empties one slot, and then tells the next producer through its signal.
    let run = right(
        "unsigned sum = 0;
         for (unsigned item = 0; item < 30; item++) {
             unsigned producer = 1 + item % 3;
             if (spu == 0) {
                 mfc_sndsig(&b[3], signal(producer), 1, 0, 0);
                 spu_read_signal1();
                 sum += get(FLAG);
                 wait(1);
             } else if (spu == producer) {
                 spu_read_signal1();
                 a[0] = item;
                 dma(put, a, FLAG, 16, 0); mfc_sndsigf(&b[3], signal(0), 0, 0, 0); wait(0);
             }
         }
         if (spu == 0) { a[0] = sum; put(DATA); }",
        4,
    );
    assert_eq!(word(&run, DATA as usize), 435);
}

#[test]
fn neighbouring_bytes_and_atomic_flags_are_no_race() {
    right("dma(put, (char *)a + spu, DATA + spu, 1, 0);", 8);
    right("a[0] = spu; atomic(putlluc, a, FLAG);", 4);
    right("atomic(getllar, a, FLAG); a[0] = 1; atomic(putlluc, a, FLAG);", 4);
}

#[test]
fn a_stall_shows_a_list_complete_so_far() {
    right(
        "if (spu == 0) {
             element(0, STALL | 16, DATA); element(1, 16, FLAG); dma_list(putl, a, 2, 1);
             mfc_read_list_stall_status(); mfc_sndsig(&b[3], signal(1), 2, 0, 0);
             mfc_write_list_stall_ack(1);
         } else { spu_read_signal1(); put(DATA); }",
        2,
    );
}
