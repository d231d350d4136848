//! Each kind of mistake stops at its line, and a race names the other side's.

use crate::{faulted, faults, one_spu, passes, run_assembly, run_c, run_job};

#[test]
fn local_store_races() {
    for body in [
        "dma(get, a, ea, 128, 1); // OTHER\n return a[31]; // FAULT",
        "dma(get, a, ea, 128, 1); // OTHER\n a[0] = 1; // FAULT",
        "dma(put, a, ea, 128, 1); // OTHER\n a[5] = 1; // FAULT",
        "dma(get, a, ea, 128, 1); // OTHER\n dma(get, a + 28, ea, 16, 2); // FAULT",
        "dma(get, a, ea, 128, 1); // OTHER\n dma(put, a, ea + 128, 128, 1); // FAULT",
        // The race was won long ago, but nothing said so.
        "dma(get, a, ea, 16, 1); // OTHER\n for (int i = 0; i < 9999; i++) b[0]++;\n return a[0]; // FAULT",
        "dma(get, a, ea, 16, 1); // OTHER\n wait(2);\n return a[0]; // FAULT",
        "dma(get, b, ea, 16, 2);\n dma(get, a, ea, 16384, 1); // OTHER\n mfc_write_tag_mask(6); mfc_read_tag_status_any();\n return a[0]; // FAULT",
        // A status speaks only of what was issued before it was requested.
        "mfc_write_tag_mask(2); mfc_write_tag_update_all();\n dma(get, a, ea, 16, 1); // OTHER\n mfc_read_tag_status();\n return a[0]; // FAULT",
        "mfc_getllar(a, ea, 0, 0); // OTHER\n return a[0]; // FAULT",
        "mfc_putlluc(a, ea, 0, 0); // OTHER\n a[0] = 1; // FAULT",
        // Inside the library and the host's services, the line is the caller's.
        "dma(get, a, ea, 128, 1); // OTHER\n memcpy((void *)b, (void *)a, 100 + spu); // FAULT\n b[0] = 1;",
        "dma(get, a, ea, 128, 1); // OTHER\n printf(\"%s%d\", (char *)a, 1); // FAULT\n b[0] = 1;",
        "dma(put, a, ea, 128, 1); // OTHER\n sprintf((char *)a, \"%d\", 1); // FAULT\n b[0] = 1;",
    ] {
        faults("dma-race", body);
    }
}

#[test]
fn fences_and_barriers_exempt_no_more_than_they_order() {
    for body in [
        "dma(get, a, ea, 16, 1); // OTHER\n dma(putf, a, ea + 16, 16, 2); // FAULT",
        "dma(get, a, ea, 16, 1); // OTHER\n dma(getf, b, ea, 16, 1);\n dma(put, a, ea + 16, 16, 1); // FAULT",
        "dma(getb, a, ea, 16, 1); // OTHER\n dma(put, a, ea + 16, 16, 1); // FAULT",
        "dma(get, a, ea, 16, 1); // OTHER\n dma(getb, b, ea, 16, 1);\n return a[0]; // FAULT",
        "dma(get, a, ea, 16, 1); // OTHER\n mfc_barrier(2);\n return a[0]; // FAULT",
        "dma(put, a, ea, 128, 1); // OTHER\n mfc_barrier(2);\n mfc_getllar(b, ea, 0, 0); // FAULT",
    ] {
        faults("dma-race", body);
    }
}

#[test]
fn main_memory_races() {
    for body in [
        "dma(put, a, ea, 128, 1); // OTHER\n dma(get, b, ea + 112, 32, 1); // FAULT",
        "dma(get, a, ea, 4096, 1); // OTHER\n dma(put, (char *)b + 15, ea + 4095, 1, 2); // FAULT",
        "dma(put, a, ea, 16, 1); // OTHER\n dma(put, b, ea, 16, 1); // FAULT",
        "element(0, 16, ea); element(1, 16, ea + 640);\n dma_list(putl, a, 2, 1); // OTHER\n dma(get, b, ea + 640, 16, 2); // FAULT",
    ] {
        assert!(faults("dma-race", body).cause.contains("main memory"));
    }
}

#[test]
fn races_on_a_list_being_read() {
    for body in [
        "element(0, 16, ea);\n dma_list(getl, a, 1, 1); // OTHER\n element(0, 16, ea + 16); // FAULT",
        "element(0, 16, ea);\n dma_list(putl, a, 1, 1); // OTHER\n dma(get, list, ea + 16, 16, 2); // FAULT",
        "dma(get, list, ea, 16, 1); // OTHER\n dma_list(getl, a, 0 + 1, 2); // FAULT",
        "element(0, 16, ea);\n dma_list(getl, list, 1, 1); // FAULT",
        "element(0, STALL | 16, ea); element(1, 16, ea);\n dma_list(getl, a, 2, 1); // OTHER\n mfc_read_list_stall_status(); mfc_write_list_stall_ack(1);\n return a[4]; // FAULT",
        // What is in the list does not matter: it is not there yet.
        "element(0, 3, 1); dma(get, list, ea, 16, 1); // OTHER\n dma_list(getl, a, 1, 2); // FAULT",
    ] {
        faults("dma-race", body);
    }
}

#[test]
fn a_transfer_through_the_own_alias_is_checked_at_both_ends() {
    let own = "#define own(ls) (local_store(spu) + (unsigned)(ls))\n if (spu == 0) return 0;";
    for body in [
        "dma(put, a, own(b), 32, 1); // OTHER\n return b[7]; // FAULT",
        "dma(put, a, own(b), 32, 1); // OTHER\n b[4] = 1; // FAULT",
        "dma(get, a, own(b), 32, 1); // OTHER\n b[4] = 1; // FAULT",
        "dma(put, a, own(b), 32, 1); // OTHER\n dma(put, b, ea, 16, 1); // FAULT",
        "dma(get, b, ea, 16, 1); // OTHER\n dma(get, a, own(b), 16, 2); // FAULT",
        "mfc_sdcrz(own(b), 128, 1, 0, 0); // OTHER\n return b[0]; // FAULT",
        "element(0, 16, own(b)); element(1, 16, own(b + 64));\n dma_list(putl, a, 2, 1); // OTHER\n b[32] = 1;\n return b[64]; // FAULT",
        "element(0, 16, own(list));\n dma_list(putl, a, 1, 1); // FAULT",
        "dma(put, a, own(a + 4), 256, 1); // FAULT",
    ] {
        let body = format!("{own}{body}");
        faulted(run_c(&body, one_spu().spus(2)), &body, "dma-race");
    }
    let right = "a[0] = 7; dma(put, a, own(b), 16, 1); dma(putf, b, ea, 16, 1); wait(1);
        dma(get, a, own(b), 16, 1); assert(b[0] == 7); wait(1);
        /* A broadcast copies the sender's bytes onto themselves. */
        for (int i = 0; i < 2; i++) dma(put, a, local_store(i) + (unsigned)a, 16, 1);
        assert(a[0] == 7); wait(1);";
    passes(run_c(&format!("{own}{right}"), one_spu().spus(2)));
}

#[test]
fn code_that_is_still_arriving_is_a_race() {
    let text =
        "_start: rotqbyi $4, $4, 4; ila $5, overlay; il $6, 16; il $7, 0x40; brsl $lr, overlay
        wrch $MFC_LSA, $5; wrch $MFC_EAL, $4; wrch $MFC_Size, $6; wrch $MFC_Cmd, $7 # OTHER
        br overlay; .align 4
        overlay: bi $lr # FAULT";
    faulted(run_assembly(text), text, "dma-race");
}

#[test]
fn a_shared_quadword_is_explained() {
    let fault = faults("dma-race", "dma(get, a, ea, 4, 9); // OTHER\n return a[1]; // FAULT");
    assert!(
        fault.help.contains("wait for tag 9") && fault.help.contains("pad each to 16 bytes"),
        "{fault}"
    );
    assert!(fault.cause.contains("`a`") && fault.cause.contains("test.c:1"), "{fault}");
}

#[test]
fn transfers_race_with_each_other_by_the_byte() {
    for body in [
        "dma(get, a, ea, 8, 1); // OTHER\n dma(get, a + 1, ea + 20, 4, 1); // FAULT",
        "dma(get, a + 2, ea + 8, 4, 1);\n dma(put, a, ea + 64, 2, 1); // OTHER\n dma(get, (char *)a + 1, ea + 1, 1, 2); // FAULT",
        "element(0, 4, ea); element(1, 4, ea + 4);\n dma_list(getl, a, 2, 1); // OTHER\n dma(get, a + 5, ea + 4, 4, 2); // FAULT",
        // The first is still found after many that stand in for it.
        "for (int i = 0; i < 99; i++) dma(put, a, ea + 16 * i, 16, 1); // OTHER\n dma(get, a, ea + 4096, 16, 2); // FAULT",
        "for (int i = 0; i < 99; i++) { mfc_barrier(9); dma(put, a, ea, 16, i & 7); } // OTHER\n dma(get, b, ea, 16, 2); // FAULT",
    ] {
        let fault = faults("dma-race", body);
        assert!(!fault.help.contains("quadword"), "{fault}");
    }
}

#[test]
fn a_wait_that_reads_an_old_status_is_explained() {
    let body = "mfc_write_tag_mask(2); mfc_write_tag_update_all();
        dma(get, a, ea, 16, 1); // OTHER
        wait(1);
        return a[0]; // FAULT";
    assert!(faults("dma-race", body).help.contains("older request"));
}

#[test]
fn channel_mistakes_are_faults_and_do_nothing_without_checks() {
    for (kind, body) in [
        ("dma-tag", "mfc_write_tag_update(3); spin(9); assert(!mfc_stat_tag_status());"),
        ("dma-tag", "mfc_write_list_stall_ack(64);"),
        (
            "invalid-instruction",
            r#"unsigned x = 7; __asm__("rdch %0, $ch22" : "+r"(x)); assert(!x);"#,
        ),
        (
            "invalid-instruction",
            r#"__asm__("wrch $ch3, %0" :: "r"(1)); assert(!spu_stat_signal1());"#,
        ),
        (
            "invalid-instruction",
            r#"unsigned x = 7; __asm__("rdch %0, $ch90" : "+r"(x)); assert(!x);"#,
        ),
    ] {
        faults(kind, &format!("{body} // FAULT"));
        passes(run_c(body, one_spu().check(false)));
        let fault = run_job(body, one_spu()).unwrap_err();
        assert_eq!(fault.fault().unwrap().kind.name(), kind);
        run_job(body, one_spu().check(false)).unwrap();
    }
}

#[test]
fn commands_that_the_mfc_refuses() {
    for (kind, body) in [
        ("dma-size", "dma(get, a, ea, 12, 0);"),
        ("dma-size", "dma(put, a, ea, 24, 0);"),
        ("dma-size", "dma(get, a, ea, 16400, 0);"),
        ("dma-size", "dma(get, a, ea, -16, 0);"),
        ("dma-size", "mfc_getl(a, 0, list, 12, 0, 0, 0);"),
        ("dma-size", "mfc_getl(a, 0, list, 16392, 0, 0, 0);"),
        ("dma-size", "element(0, 16, ea); element(1, 20, ea); dma_list(getl, a, 2, 0);"),
        ("dma-alignment", "dma(get, a + 1, ea, 16, 0);"),
        ("dma-alignment", "dma(get, a, ea + 8, 32, 0);"),
        ("dma-alignment", "dma(get, a + 1, ea + 4, 8, 0);"),
        ("dma-alignment", "dma(get, a, ea + 8, 8, 0);"),
        ("dma-alignment", "mfc_getl(a, 0, list + 1, 8, 0, 0, 0);"),
        ("dma-alignment", "element(0, 4, ea + 2); dma_list(getl, a, 1, 0);"),
        ("dma-tag", "dma(get, a, ea, 16, 32);"),
        ("dma-command", "spu_mfcdma32(a, ea, 16, 0, 0x43);"),
        ("dma-command", "mfc_getllar(a, ea, 0, 0); mfc_getllar(b, ea, 0, 0);"),
        ("bad-address", "dma(get, a, 0, 16, 0);"),
        ("bad-address", "dma(get, a, ea + 65520, 32, 0);"),
        ("bad-address", "dma(put, a, ea - 16, 16, 0);"),
        ("bad-address", "dma(get, a, ea + (1ull << 32), 16, 0);"),
        ("bad-address", "dma(get, a, 0xFFFFFFF0u, 32, 0);"),
        ("bad-address", "dma(get, a, local_store(1), 16, 0);"),
        ("bad-address", "dma(get, a, local_store(0) + 0x3FFF0, 32, 0);"),
    ] {
        let body = format!("{body} // FAULT");
        assert!(!faults(kind, &body).help.is_empty());
        faulted(run_c(&body, one_spu().check(false)), &body, kind);
    }
}

#[test]
fn the_stack_may_not_leave_its_place() {
    for text in [
        "_start: ai $sp, $sp, -32\n1: ai $sp, $sp, -496 # FAULT\n br 1b",
        "_start: ila $sp, 0x3ffd0; ilhu $3, -5\n a $sp, $sp, $3 # FAULT",
        "_start: ila $sp, 0x3ffd0\n ai $sp, $sp, 64 # FAULT",
    ] {
        faulted(run_assembly(text), text, "stack-overflow");
    }
    // One large step is fine, and `$1` is an ordinary register until it has pointed into the stack.
    passes(run_assembly(
        "_start: il $1, 3; il $1, -1; ila $sp, 0x3ffd0; ila $sp, 0x1000; stop 0x2000",
    ));
    let heap = "extern void *malloc(unsigned long); b[0] = (unsigned)malloc(150000);
        volatile char large[100000 + spu]; large[0] = 1; // FAULT";
    faults("stack-overflow", heap);
}
