//! A PPU in Rust, with what lv2 gives it.

use spu_jobs::ppu::{Condition, GroupEnd, Mailbox, QueuedEvent, SignalRegister, Stop, Wait, Work};

use crate::process::{image, play, work};
use crate::{CHAIN, assert_has};

#[test]
fn a_group_ends_in_one_of_three_ways_and_leaves_the_others_alone() {
    let thread = work(
        "unsigned word = spu_read_in_mbox(); if (word > 9) spu_thread_group_exit(word); spu_thread_exit(word);",
    );
    play(|ppu, _| {
        let groups = [(); 3].map(|()| ppu.create_group());
        let mut threads = Vec::new();
        for spu in 0..6 {
            threads.push(ppu.load_into(groups[spu / 2], spu, thread.clone())?);
        }
        groups.into_iter().try_for_each(|group| ppu.start_group(group))?;
        ppu.write_mail(threads[1], &[77])?;
        assert_eq!(ppu.join(groups[0])?, GroupEnd::GroupExit(77));
        ppu.terminate(groups[1], 5)?;
        assert_eq!(ppu.join(groups[1])?, GroupEnd::Terminated(5));

        ppu.suspend(groups[2], true)?;
        ppu.write_mail(threads[4], &[3])?;
        ppu.write_mail(threads[5], &[4])?;
        assert_eq!(ppu.wait_any(&[Condition::Ended(groups[2])], Some(50_000))?, None);
        ppu.suspend(groups[2], false)?;
        assert_eq!(ppu.join(groups[2])?, GroupEnd::AllExited);
        assert_eq!([ppu.wait(threads[4])?, ppu.wait(threads[5])?], [3, 4].map(Stop::Exited));
        assert_has(ppu.start_group(groups[2]).unwrap_err(), "has been started");
        Ok(())
    })
    .unwrap();
}

#[test]
fn events_and_flags_have_lv2s_data_and_errors() {
    let body = "uint32_t x = 0, y, z;
        assert(spu_thread_send_event(9, 0, 0) == 0x80010016 && spu_thread_throw_event(9, 0, 0) == 0);
        assert(spu_thread_send_event(2, 0x1234567, 8) == 0 && spu_thread_throw_event(2, 1, 2) == 0);
        assert(spu_thread_send_event(2, 0, 0) == 0x8001000A);
        assert(spu_thread_receive_event(6, &x, &y, &z) == 0x80010002);
        assert(spu_thread_tryreceive_event(5, &x, &y, &z) == 0x8001000A && x == 0);
        assert(sys_event_flag_set_bit(a + 1, 0) == 0x80010005 && sys_event_flag_set_bit(a, 63) == 0);
        sys_event_flag_set_bit_impatient(a, 1);
        assert(spu_thread_receive_event(5, &x, &y, &z) == 0);
        spu_printf(\"%u %u %u\", x, y, z);";
    let text = play(|ppu, _| {
        let [outbound, inbound] = [ppu.create_queue(2)?, ppu.create_queue(1)?];
        let flag = ppu.create_flag(1);
        let group = ppu.create_group();
        let thread = ppu.load_into(group, 3, work(body).argument_u64(flag.id().into()))?;
        ppu.connect_event(thread, 2, outbound)?;
        ppu.bind_queue(thread, 5, inbound)?;
        ppu.start_group(group)?;
        assert_eq!(ppu.wait_flag(flag, 1 << 63 | 2, Wait::All)?, 1 << 63 | 3);
        let data = [thread.id(), 2 << 32 | 0x23_4567, 8];
        assert_eq!(
            ppu.receive_event(outbound)?,
            QueuedEvent { source: QueuedEvent::FROM_THREAD, data }
        );
        assert_eq!(ppu.try_receive_event(outbound)?.unwrap().data[2], 2);
        assert_eq!(ppu.try_receive_event(outbound)?, None);
        assert_has(ppu.read_mail(thread, Mailbox::Plain).unwrap_err(), "lv2 owns");
        ppu.send_event(inbound, [1 << 32 | 4, 5, 6])
    });
    assert_eq!(text.unwrap(), "4 5 6");
}

#[test]
fn the_whole_group_waits_while_one_thread_receives() {
    let receiver = work(r#"uint32_t x; spu_thread_receive_event(0, &x, &x, &x);"#);
    let other = work("for (volatile int i = 0; i < 1000; i++) {}");
    let run = |sends: bool| {
        play(|ppu, _| {
            let queue = ppu.create_queue(1)?;
            let group = ppu.create_group();
            let other = ppu.load_into(group, 0, other.clone())?;
            let receiver = ppu.load_into(group, 1, receiver.clone())?;
            ppu.bind_queue(receiver, 0, queue)?;
            ppu.start_group(group)?;
            assert_eq!(ppu.wait_any(&[Condition::Stopped(other)], Some(1_000_000))?, None);
            if sends { ppu.send_event(queue, [0; 3]) } else { Ok(()) }
        })
    };
    run(true).unwrap();
    assert_has(run(false).unwrap_err(), "deadlock at a.c:1: it waits to receive an event");
}

#[test]
fn the_threads_of_a_group_count_one_another_from_its_first() {
    let chain = Work::shared("chain", image(CHAIN));
    let run = |groups: &[&[usize]], links: u64| {
        play(|ppu, _| {
            for spus in groups {
                let group = ppu.create_group();
                let mut threads = Vec::new();
                for (rank, &spu) in (0..).zip(*spus) {
                    threads.push(ppu.load_into(
                        group,
                        spu,
                        chain.clone().arguments([rank, links]),
                    )?);
                }
                ppu.start_group(group)?;
                ppu.write_signal(threads[0], SignalRegister::One, 1)?;
            }
            Ok(())
        })
    };
    assert_eq!(run(&[&[4, 0, 2], &[5, 3, 1]], 3).unwrap(), "8 16 24 32\n".repeat(2));
    assert_has(run(&[&[1, 2]], 3).unwrap_err(), "that is thread 2 of a group of 2");
}

#[test]
fn any_thread_is_reached_by_its_own_address_and_as_a_raw_spu() {
    let sender = "static vec_uint4 words = {0, 0, 0, 7};
        static mfc_list_element_t list = {.size = 16};
        list.eal = 0xE0000000 + 0x100000 * b + 0x20000;
        mfc_putl(&words, 0, &list, 8, 0, 0, 0);
        mfc_sndsigf((char *)&words + 12, a, 0, 0, 0);";
    let receiver =
        r#"unsigned signal = spu_read_signal1(); printf("%u %u", signal, *(unsigned *)0x2000C);"#;
    let text = play(|ppu, _| {
        let receiver = ppu.load(3, work(receiver))?;
        let signal = receiver.signal_address(SignalRegister::One).address();
        let group = ppu.create_group();
        ppu.load_into(group, 1, work(sender).arguments([signal.into(), 3]))?;
        ppu.start(receiver)?;
        ppu.start_group(group)
    });
    assert_eq!(text.unwrap(), "7 7");
}

#[test]
fn what_lv2_has_no_call_for_is_a_fault() {
    for (body, words) in
        [("spu_stop(5);", "halt at a.c:1"), ("spu_write_out_intr_mbox(5);", "bad-call at a.c:1")]
    {
        let result = play(|ppu, _| {
            let group = ppu.create_group();
            ppu.load_into(group, 0, work(body))?;
            ppu.start_group(group)
        });
        assert_has(result.unwrap_err(), words);
    }
}
