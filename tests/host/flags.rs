//! `spu run` as the PPU.

use crate::common::Output;
use crate::{CHAIN, Desk, PARTS, UPPER, assert_has, desk_with};

fn sent(output: &Output) -> Vec<&str> {
    output.stderr.lines().filter(|line| line.contains(" sent ")).collect()
}

#[test]
fn one_spu_upper_cases_a_buffer() {
    let desk = Desk::new(&[("upper.c", UPPER), ("in", "Hello, {cell} `az` world")]);
    let output = desk.spu(0, "run upper.c --input in --output out --arg input --arg size");
    assert_eq!(desk.read("out"), b"HELLO, {CELL} `AZ` WORLD");
    assert_eq!(sent(&output), [""; 0], "the exit status is no message");
}

#[test]
fn six_spus_work_on_their_parts_after_a_signal() {
    let desk = Desk::new(&[("parts.c", PARTS), ("in", &"a".repeat(96))]);
    let line = "run parts.c --spus 6 --input in --output out --arg input+16*spu --arg spu";
    let output = desk.spu(0, &format!("{line} --signal 1=2"));
    let expected: Vec<u8> = (b'c'..=b'h').flat_map(|letter| [letter; 16]).collect();
    assert_eq!(desk.read("out"), expected);
    assert_eq!(sent(&output).len(), 6);
    assert_has(&output.stderr, "SPU 5 sent mail 104 (0x00000068)");
    assert_has(desk.spu(125, line).stderr, "`--signal 1=WORD`");
}

#[test]
fn a_chain_passes_data_between_local_stores() {
    let desk = Desk::new(&[("chain.c", CHAIN)]);
    desk.spu(0, "build chain.c --program -o chain.elf");
    for flags in ["--engine interp", "--no-timing", "--trace t.json --report r.html"] {
        let line = format!("run chain.elf --spus 6 --arg spu --arg spus --signal 1=1@0 {flags}");
        assert_eq!(desk.spu(0, &line).stdout, "64 128 192 256\n");
    }
}

#[test]
fn arguments_are_sums() {
    let desk = desk_with(r#"printf("%llx %lld %lld %lld\n", a, b, c, d);"#);
    desk.write("in", "12345");
    let run = |flags| desk.spu(0, &format!("run a.c --input in {flags}")).stdout;
    assert_eq!(
        run("--spus 2 --arg input+32*spu --arg -1 --arg size-2*spus --arg 0x100000000*spu+7"),
        "100000 -1 1 7\n100020 -1 1 4294967303\n"
    );
    assert_eq!(run("--arg 0xFFFFFFFFFFFFFFFF"), "ffffffffffffffff 0 0 0\n");
}

#[test]
fn flags_that_make_no_sense_are_bad_usage() {
    let desk = desk_with("");
    for (flags, words) in [
        ("--arg 1 --arg 2 --arg 3 --arg 4 --arg 5", "5 times"),
        ("--arg input+4", "needs --input"),
        ("--arg 1+", "a term is missing"),
        ("--arg inptu", "`inptu` is not"),
        ("--arg 0x10000000000000000", "does not fit in 64 bits"),
        ("--mail 0x100000000", "does not fit in 32 bits"),
        ("--mail 1@1", "raise --spus"),
        ("--mail 1@x", "not an SPU's number"),
        ("--signal 3=1", "the registers are 1 and 2"),
        ("--signal-mode and", "overwrite"),
        ("--event 1=1,2,3,4", "up to three words"),
    ] {
        assert_has(desk.spu(2, &format!("run a.c {flags}")).stderr, words);
    }
    assert_has(desk.spu(1, "run a.c --files nowhere").stderr, "cannot use nowhere");
}

#[test]
fn mail_goes_in_as_there_is_room_and_all_that_comes_out_is_shown() {
    let desk = desk_with(
        "for (unsigned word; (word = spu_read_in_mbox()) != -1;) {
             while (!spu_stat_out_mbox()) {}
             spu_write_out_mbox(word);
         }
         spu_write_out_mbox(0);",
    );
    let flags = "--mail 1 --mail 2@1 --mail 3 --mail 4 --mail 5 --mail 6+spu --mail -1";
    let output = desk.spu(0, &format!("run a.c --spus 2 {flags}"));
    let words = |spu: &str| -> Vec<&str> {
        let lines = sent(&output).into_iter().filter(|line| line.starts_with(spu));
        lines.map(|line| line.split(' ').nth(4).unwrap()).collect()
    };
    assert_eq!(words("SPU 0"), ["1", "3", "4", "5", "6", "0"]);
    assert_eq!(words("SPU 1"), ["1", "2", "3", "4", "5", "7", "0"]);
    assert_eq!(output.stdout, "");
}

/// Other toolchains' `spu_printf` mails the address of its arguments, and then an event.
#[test]
fn the_words_of_a_print_or_an_exit_are_not_shown_as_mail() {
    let desk = desk_with(
        r#"static volatile vec_uint4 block[2];
           block[0][0] = (unsigned)"%d", block[1][0] = 42;
           spu_write_out_mbox(5);
           spu_write_out_mbox((unsigned)block), spu_write_out_intr_mbox(EVENT_PRINTF_PORT << 24);
           assert(spu_read_in_mbox() == 0);
           spu_thread_exit(spu_read_in_mbox());"#,
    );
    let output = desk.spu(2, "run a.c");
    assert_eq!((&*output.stdout, sent(&output)), ("42", vec!["SPU 0 sent mail 5 (0x00000005)"]));
}

#[test]
fn signals_wait_their_turn_or_are_ored() {
    let desk = desk_with(
        r#"while (spu_stat_signal1()) printf("%u ", spu_read_signal1());
           printf("%u", spu_read_signal2());"#,
    );
    let line = "run a.c --signal 1=1 --signal 2=8 --signal 1=4";
    assert_eq!(desk.spu(0, line).stdout, "1 4 8");
    assert_eq!(desk.spu(0, &format!("{line} --signal-mode or")).stdout, "5 8");
}

#[test]
fn a_deadlock_names_the_flag_that_would_feed_it() {
    for (body, flag) in [
        ("spu_read_in_mbox();", "`--mail WORD`, adding `@0`"),
        ("spu_read_signal2();", "`--signal 2=WORD`"),
        (
            "while (!spu_stat_in_mbox() && !spu_stat_signal1()) {}",
            "`--mail WORD` or `--signal 1=WORD`",
        ),
        (
            "spu_write_event_mask(MFC_SIGNAL_NOTIFY_2_EVENT); spu_read_event_status();",
            "`--signal 2=",
        ),
        ("uint32_t x; spu_thread_receive_event(7, &x, &x, &x);", "`--event 7="),
        ("spu_write_out_intr_mbox(5); spu_read_in_mbox();", "`--mail WORD`"),
    ] {
        let output = desk_with(body).spu(125, "run a.c");
        assert_has(&output.stderr, "deadlock at a.c:1");
        assert_has(&output.stderr, flag);
    }
}

#[test]
fn lv2s_events_are_shown_and_answered() {
    let desk = desk_with(
        "uint32_t x, y, z;
         assert(spu_thread_send_event(3, 7, 8) == 0 && spu_thread_throw_event(4, 9, 10) == 0);
         assert(sys_event_flag_set_bit(77, 5) == 0 && spu_thread_send_event(64, 0, 0) == 0x80010002);
         assert(spu_thread_receive_event(2, &x, &y, &z) == 0 && x == 1 && y == 2 && z == 0);
         assert(spu_thread_tryreceive_event(2, &x, &y, &z) == 0x8001000A && !spu_stat_in_mbox());
         spu_thread_group_exit(6);",
    );
    let output = desk.spu(6, "run a.c --event 2=1,2");
    assert_eq!(sent(&output).len(), 6, "{}", output.stderr);
    assert_has(&output.stderr, "an event on port 3 with 7 and 8, whose answer is 0\n");
    assert_has(&output.stderr, "an event on port 4 with 9 and 10\n");
    assert_has(&output.stderr, "bit 5 of the event flag 77");
}
