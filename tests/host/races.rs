//! What the checker finds between the PPU, its proxy transfers and its threads. Each mistake has its mended twin.

use spu_jobs::Ea;
use spu_jobs::ppu::{Mailbox, Process, Proxy, RunError, SignalRegister, Thread, Wait};

use crate::assert_has;
use crate::process::{play, work};

const WAIT: &str = "mfc_write_tag_mask(1), mfc_read_tag_status_all();";
/// Far from a small program's own data and stack.
const SPARE: u32 = 0x2_0000;

/// Starts a thread that has the words' address in `a` and 128 bytes in `line`, and plays its PPU.
fn beside(
    body: &str,
    act: impl FnOnce(&mut Process<'_>, Thread, Ea<u32>) -> Result<(), RunError>,
) -> Result<String, RunError> {
    let body = format!("static vec_uint4 line[8] __attribute__((aligned(128))); {body}");
    play(|ppu, words| {
        let thread = ppu.load(0, work(&body).argument_u64(words.address().into()))?;
        ppu.start(thread)?;
        act(ppu, thread, words)
    })
}

fn word(words: Ea<u32>, index: u32) -> Ea<u32> {
    Ea::new(words.address() + 4 * index)
}

#[test]
fn results_are_read_after_mail_only_if_their_put_is_known_to_be_complete() {
    let run = |before_mail: &str, polls_flag: bool, delay| {
        let body = format!(
            "mfc_put(line, a, 128, 0, 0, 0); {before_mail} spu_write_out_mbox(1); spu_read_signal1(); {WAIT}"
        );
        beside(&body, |ppu, thread, words| {
            ppu.read_mail(thread, Mailbox::Plain)?;
            ppu.wait_any(&[], Some(delay))?;
            while polls_flag && ppu.get(word(words, 32))? != 0 {}
            ppu.get(word(words, 5))?;
            ppu.write_signal(thread, SignalRegister::One, 1)
        })
    };
    for delay in [0, 50_000] {
        run(WAIT, false, delay).unwrap();
        run("mfc_putf(line, a + 128, 4, 0, 0, 0);", true, delay).unwrap();
        let error = run("", false, delay).unwrap_err();
        assert_has(&error, "dma-race at a.c:1: the PPU reads main memory at 0x100014");
    }
}

#[test]
fn a_store_of_the_ppus_and_a_put_need_an_order() {
    let update = format!(
        "mfc_get(line, a, 128, 0, 0, 0); {WAIT} spu_read_signal1(); mfc_put(line, a, 128, 0, 0, 0);"
    );
    let signal = |ppu: &mut Process<'_>, thread| ppu.write_signal(thread, SignalRegister::One, 1);
    beside(&update, |ppu, thread, words| {
        ppu.set(words, &7)?;
        signal(ppu, thread)
    })
    .unwrap();
    let slow = update.replace("mfc_put", "for (volatile int i = 0; i < 1000; i++) {} mfc_put");
    let put_comes_last = beside(&slow, |ppu, thread, words| {
        signal(ppu, thread)?;
        ppu.wait_any(&[], Some(2000))?;
        ppu.set(words, &7)
    });
    assert_has(put_comes_last.unwrap_err(), "over what the PPU wrote, and nothing orders the two");
    let store_comes_last =
        beside(&format!("{update} spu_read_signal2();"), |ppu, thread, words| {
            signal(ppu, thread)?;
            ppu.wait_any(&[], Some(50_000))?;
            ppu.set(words, &7)?;
            panic!("the store goes on");
        });
    assert_has(store_comes_last.unwrap_err(), "dma-race at a.c:1: the PPU writes main memory");
}

#[test]
fn a_store_to_a_local_store_races_with_a_get_under_way() {
    let run = |before_mail: &str| {
        let body = format!(
            "for (int i = 0; i < 12; i++) mfc_getf((void *){SPARE}, a, 1024, 0, 0, 0);
             {before_mail} spu_write_out_mbox(1); {WAIT}"
        );
        beside(&body, |ppu, thread, _| {
            ppu.read_mail(thread, Mailbox::Plain)?;
            ppu.set(thread.local(SPARE + 64), &1u32)
        })
    };
    run(WAIT).unwrap();
    assert_has(
        run("").unwrap_err(),
        "the PPU writes local store 0x20040 while the getf of 1024 bytes",
    );
}

#[test]
fn a_thread_uses_what_a_proxy_get_brings_only_once_that_is_known_to_be_there() {
    let body = format!(r#"spu_read_signal1(); printf("%u", ((volatile unsigned *){SPARE})[9]);"#);
    let run = |waits: bool, delay| {
        beside(&body, |ppu, thread, words| {
            ppu.proxy(thread, Proxy::Get, SPARE, words, 1024, 2)?;
            ppu.wait_any(&[], Some(delay))?;
            if waits {
                ppu.wait_tags(thread, 1 << 2, Wait::All)?;
            }
            ppu.write_signal(thread, SignalRegister::One, 1)
        })
    };
    for delay in [0, 50_000] {
        assert_eq!(run(true, delay).unwrap(), "9");
        assert_has(run(false, delay).unwrap_err(), "dma-race at a.c:1: a load reads");
    }

    let polls = format!(
        r#"volatile unsigned *at = (void *){SPARE}; while (!at[257]) {{}} printf("%u", at[9]);"#
    );
    let text = beside(&polls, |ppu, thread, words| {
        ppu.wait_any(&[], Some(50_000))?;
        ppu.proxy(thread, Proxy::Get, SPARE, words, 1024, 2)?;
        ppu.proxy(thread, Proxy::GetFence, SPARE + 1024, words, 16, 2)
    });
    assert_eq!(text.unwrap(), "9");
}

#[test]
fn the_ppu_leaves_a_proxy_transfers_bytes_alone_until_it_has_waited() {
    beside("", |ppu, thread, words| {
        ppu.proxy(thread, Proxy::Put, SPARE, words, 128, 3)?;
        ppu.wait_any(&[], Some(50_000))?;
        assert_has(ppu.get(words).unwrap_err(), "may still be writing them; wait for tag 3");
        assert_has(ppu.set(thread.local(SPARE), &1u8).unwrap_err(), "may still be reading them");
        let refill = |ppu: &mut Process<'_>, command, tag| {
            ppu.proxy(thread, command, SPARE, word(words, 64), 128, tag)
        };
        assert_has(refill(ppu, Proxy::Get, 3).unwrap_err(), "a proxy get cannot use its bytes yet");
        assert_has(refill(ppu, Proxy::GetFence, 4).unwrap_err(), "wait for tag 3");
        refill(ppu, Proxy::GetFence, 3)?;
        ppu.wait_tags(thread, 0, Wait::All)?;
        assert_eq!([ppu.get(word(words, 1))?, ppu.get(thread.local(SPARE))?], [0, 64]);
        Ok(())
    })
    .unwrap();
}
