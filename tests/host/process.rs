//! A PPU in Rust, with what libspe2 gives it.

use spu_jobs::debugger::Transcript;
use spu_jobs::ppu::{
    Condition, Mailbox, Process, Proxy, RunError, SignalRegister, Stop, Wait, Work,
};
use spu_jobs::sim::Image;
use spu_jobs::{Build, Config, Debugger, Ea, Engine, Report, Simulator};

use crate::{CHAIN, PARTS, UPPER, assert_has, source};

pub fn image(text: &str) -> Image {
    let program = Build::new().source("a.c", text).program();
    program.unwrap_or_else(|error| panic!("{error}")).image().clone()
}

/// The work of a `main` with this body.
pub fn work(body: &str) -> Work {
    Work::shared("test", image(&source(body)))
}

pub fn config() -> Config {
    Config::default().threads(1).max_cycles(100_000_000)
}

/// Plays the PPU with 256 words to lend, and gives what the threads have printed.
pub fn play(
    act: impl FnOnce(&mut Process<'_>, Ea<u32>) -> Result<(), RunError>,
) -> Result<String, RunError> {
    let simulator = Simulator::new(config()).unwrap();
    let mut words = simulator.memory().alloc_from("words", &Vec::from_iter(0..256u32)).unwrap();
    let address = words.address(0);
    let mut text = Vec::new();
    let mut ppu = simulator.process("test", [words.lend_atomic()], &mut text);
    act(&mut ppu, address)?;
    ppu.close()?;
    Ok(String::from_utf8(text).unwrap())
}

/// Runs the three sample programs and two proxy transfers, and gives the cycles.
fn run_samples(simulator: &Simulator) -> u64 {
    let mut bytes = simulator.memory().alloc_from("bytes", &[b'a'; 128]).unwrap();
    let address = bytes.address(0);
    let ea = u64::from(address.address());
    let mut text = Vec::new();
    let mut ppu = simulator.process("samples", [bytes.lend_mut()], &mut text);

    let parts = Work::shared("parts", image(PARTS));
    let load =
        |spu| ppu.load(spu, parts.clone().arguments([ea + 16 * spu as u64, spu as u64])).unwrap();
    let threads: Vec<_> = (0..6).map(load).collect();
    for &thread in &threads {
        ppu.start(thread).unwrap();
    }
    simulator.ppu_work("input", 5000);
    for &thread in &threads {
        ppu.write_signal(thread, SignalRegister::One, 1).unwrap();
    }
    for (&thread, letter) in threads.iter().zip(b'b'..) {
        assert_eq!(ppu.read_mail(thread, Mailbox::Plain).unwrap(), u32::from(letter));
        assert_eq!(ppu.wait(thread).unwrap(), Stop::Exited(0));
    }

    let upper = ppu.load(5, Work::shared("upper", image(UPPER)).arguments([ea, 96])).unwrap();
    ppu.start(upper).unwrap();
    ppu.wait(upper).unwrap();
    ppu.proxy(upper, Proxy::Get, 0x20000, address, 32, 3).unwrap();
    ppu.proxy(upper, Proxy::PutFence, 0x20000, Ea::<u8>::new(ea as u32 + 96), 32, 3).unwrap();
    assert_eq!(ppu.wait_tags(upper, 0, Wait::All).unwrap(), 1 << 3);

    let group = ppu.create_group();
    let chain = Work::shared("chain", image(CHAIN));
    let load = |spu| ppu.load_into(group, spu, chain.clone().arguments([spu as u64, 3])).unwrap();
    let links: Vec<_> = (0..3).map(load).collect();
    ppu.start_group(group).unwrap();
    ppu.write_signal(links[0], SignalRegister::One, 1).unwrap();
    assert_eq!(ppu.close().unwrap().status, 0);

    assert_eq!(text, b"8 16 24 32\n");
    assert_eq!(bytes.to_vec(), b"BCDEFGBC".map(|letter| [letter; 16]).as_flattened());
    simulator.cycles()
}

#[test]
fn the_samples_take_the_same_cycles_traced_profiled_interpreted_and_debugged() {
    let cycles = run_samples(&Simulator::new(config()).unwrap());
    assert_eq!(run_samples(&Simulator::new(config().engine(Engine::Interpreter)).unwrap()), cycles);
    run_samples(&Simulator::new(config().timing(false)).unwrap());

    let mut simulator = Simulator::new(config().profile(true)).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    simulator.start_trace(file.reopen().unwrap());
    let report = Report::start("samples", &mut simulator);
    assert_eq!(run_samples(&simulator), cycles);
    simulator.finish_trace().unwrap();
    let trace = std::fs::read_to_string(file).unwrap();
    serde_json::from_str::<serde_json::Value>(&trace).unwrap();
    assert_has(&trace, "SPU 5 proxy DMA 1");
    assert_eq!(trace.matches(r#""cat":"job""#).count(), 10);
    assert_eq!(simulator.profile().unwrap().verdict.cycles, cycles);
    assert_has(report.html(&simulator), "chain");

    let mut simulator = Simulator::new(config()).unwrap();
    let transcript = Transcript::default();
    let commands = "break wait\nrun\nbacktrace\ndelete\ncontinue";
    Debugger::new().console(transcript.clone()).commands(commands).attach(&mut simulator);
    assert_eq!(run_samples(&simulator), cycles);
    assert_has(transcript.text(), "Breakpoint 1, wait");
}

#[test]
fn mail_waits_for_room_and_signals_overwrite_or_accumulate() {
    let body = r#"unsigned first = spu_read_signal1(), sum = 0;
        for (int i = 0; i < 10; i++) sum = 2 * sum + spu_read_in_mbox();
        printf("%u %u %u", first, spu_read_signal2(), sum);
        spu_write_out_mbox(7);"#;
    let text = play(|ppu, _| {
        let thread = ppu.load(0, work(body).signals_accumulate([false, true]))?;
        for value in [1, 4] {
            ppu.write_signal(thread, SignalRegister::One, value)?;
            ppu.write_signal(thread, SignalRegister::Two, value)?;
        }
        assert_eq!(ppu.try_write_mail(thread, &[1, 0, 0, 0, 9])?, 4);
        assert_eq!(ppu.mail_room(thread)?, 0);
        assert_eq!(ppu.wait_any(&[Condition::MailRoom(thread)], Some(10_000))?, None);
        ppu.start(thread)?;
        ppu.write_mail(thread, &[0, 0, 0, 0, 1, 1])?;
        ppu.wait(thread)?;
        assert_eq!(ppu.try_read_mail(thread, Mailbox::Plain)?, Some(7));
        assert_eq!(ppu.try_read_mail(thread, Mailbox::Plain)?, None);
        Ok(())
    });
    assert_eq!(text.unwrap(), "4 5 515");
}

#[test]
fn a_stop_resumes_with_its_registers_and_callbacks_are_served() {
    let body = "spu_stop(0x33);
        vec_uint4 block = {a, 0, 0, 0};
        int doubled = __send_to_ppe(0x2110, 0, &block);
        __send_to_ppe(0x2111, 5, &block);
        return doubled + b;";
    play(|ppu, _| {
        ppu.on_callback(0x10, |ppu, thread, block| ppu.update(thread.local(block), |it: &mut u32| *it *= 2))?;
        let threads = [ppu.load(0, work(body).arguments([20, 2]))?, ppu.load(1, work(body).arguments([1, 1]))?];
        for thread in threads {
            ppu.start(thread)?;
            assert_eq!(ppu.wait(thread)?, Stop::Code(0x33));
        }
        threads.into_iter().try_for_each(|thread| ppu.start(thread))?;
        for (thread, status) in threads.into_iter().zip([42, 3]) {
            assert!(matches!(ppu.wait(thread)?, Stop::Callback { number: 0x11, word } if word >> 24 == 5));
            ppu.start(thread)?;
            assert_eq!(ppu.wait(thread)?, Stop::Exited(status));
        }
        Ok(())
    })
    .unwrap();
}

#[test]
fn the_ppu_and_a_running_thread_poll_one_anothers_stores() {
    let text = "#include <spu_mfcio.h>
        volatile unsigned flag[4] __attribute__((aligned(16)));
        int main(unsigned long long ea) {
            while (!flag[0]) {}
            while (flag[0] == 5) spu_stat_in_mbox();
            mfc_put(flag, ea, 16, 0, 0, 0);
        }";
    let image = image(text);
    let flag = image.debug.symbol("flag").unwrap().address;
    play(|ppu, words| {
        let thread =
            ppu.load(2, Work::shared("poll", image).argument_u64(words.address().into()))?;
        ppu.start(thread)?;
        ppu.wait_any(&[], Some(300_000))?;
        ppu.set(thread.local(flag), &5u32)?;
        assert_eq!(ppu.wait_any(&[Condition::Stopped(thread)], Some(300_000))?, None);
        ppu.proxy(thread, Proxy::Get, flag, Ea::<u32>::new(words.address() + 64), 16, 0)?;
        assert_eq!(ppu.idle_tags(thread)? & 1, 0);
        let mut polls = 0;
        while ppu.get(words)? != 16 {
            polls += 1;
        }
        assert!((1..10).contains(&polls), "{polls}");
        Ok(())
    })
    .unwrap();
}

#[test]
fn atomic_updates_of_the_ppu_and_of_threads_all_count() {
    let body = "static volatile unsigned line[32] __attribute__((aligned(128)));
        for (int i = 0; i < 50; i++) do {
            mfc_getllar(line, a, 0, 0), mfc_read_atomic_status();
            line[0]++;
            mfc_putllc(line, a, 0, 0);
        } while (mfc_read_atomic_status());";
    play(|ppu, words| {
        let work = work(body).argument_u64(words.address().into());
        let threads = [ppu.load(0, work.clone())?, ppu.load(1, work)?];
        threads.into_iter().try_for_each(|thread| ppu.start(thread))?;
        for _ in 0..50 {
            ppu.update(words, |count| *count += 1)?;
            ppu.wait_any(&[], Some(300))?;
        }
        threads.into_iter().try_for_each(|thread| ppu.wait(thread).map(drop))?;
        assert_eq!(ppu.get(words)?, 150);
        Ok(())
    })
    .unwrap();
}

#[test]
fn the_checker_takes_what_passes_through_the_ppu_as_an_order() {
    let put = "static vec_uint4 line = {9}; mfc_put(&line, a, 16, 0, 0, 0); mfc_write_tag_mask(1); mfc_read_tag_status_all();";
    let run = |waits_for_first: bool| {
        play(|ppu, words| {
            let ea = words.address().into();
            let first =
                ppu.load(0, work(&format!("{put} spu_read_signal1();")).argument_u64(ea))?;
            let second =
                ppu.load(1, work(&format!("spu_read_signal1(); {put}")).argument_u64(ea))?;
            ppu.start(first)?;
            ppu.start(second)?;
            ppu.wait_any(&[], Some(10_000))?;
            while waits_for_first && ppu.get(words)? != 9 {}
            ppu.write_signal(second, SignalRegister::One, 1)?;
            ppu.wait(second)?;
            ppu.destroy(first)
        })
    };
    run(true).unwrap();
    assert_has(run(false).unwrap_err(), "dma-race at a.c:1");
}

#[test]
fn a_wait_that_cannot_end_is_an_error() {
    type Act = fn(&mut Process<'_>, spu_jobs::ppu::Thread, Ea<u32>) -> Result<(), RunError>;
    let wait: Act = |ppu, thread, _| ppu.wait(thread).map(drop);
    let read: Act = |ppu, thread, _| ppu.read_mail(thread, Mailbox::Plain).map(drop);
    let poll: Act = |ppu, _, words| {
        while ppu.get(words)? == 0 {}
        Ok(())
    };
    for (body, act, words) in [
        ("spu_read_in_mbox();", wait, "deadlock at a.c:1: it waits for inbound mail"),
        ("spu_stop(5);", read, "deadlock at a.c:1: it has stopped with code 0x5"),
        ("", read, "the PPU waits for mail from `test` on SPU 0"),
        ("spu_read_signal1();", poll, "deadlock at a.c:1: it waits for a signal"),
        ("", poll, "the PPU has polled the address 0x100000"),
        ("assert(a);", poll, "halt at a.c:1"),
    ] {
        let result = play(|ppu, words| {
            let thread = ppu.load(0, work(body))?;
            ppu.start(thread)?;
            act(ppu, thread, words)
        });
        assert_has(result.unwrap_err(), words);
    }
}

#[test]
fn the_ppus_own_mistakes_are_refused_and_change_nothing() {
    play(|ppu, words| {
        let idle = work("");
        let thread = ppu.load(0, idle.clone())?;
        assert_has(ppu.load(0, idle.clone()).unwrap_err(), "has not ended");
        assert_has(ppu.load(64, idle.clone()).unwrap_err(), "the machine has 6 SPUs");
        assert_has(ppu.get(thread.local::<u32>(0x3FFFE)).unwrap_err(), "past the local store");
        assert_has(ppu.get(thread.local::<u8>(0x100000)).unwrap_err(), "past the local store");
        assert_has(ppu.get(spu_jobs::ppu::local_store(1)).unwrap_err(), "SPU 1 has no thread");
        assert_has(ppu.set(Ea::new(16), &0u32).unwrap_err(), "cannot write 4 bytes at 0x10");
        assert_has(
            ppu.read_bytes(words.cast(), &mut [0; 2048]).unwrap_err(),
            "past the end of `words`",
        );
        for (ls, size, tag, reason) in [
            (0, 16, 16, "tag is 16"),
            (8, 16, 0, "multiple of 16"),
            (0, 24, 0, "size is 24"),
            (0x3FFF0, 32, 0, "go past"),
        ] {
            assert_has(ppu.proxy(thread, Proxy::Put, ls, words, size, tag).unwrap_err(), reason);
        }
        assert_has(ppu.on_callback(1, |_, _, _| Ok(())).unwrap_err(), "the C library's");
        ppu.start(thread)?;
        assert_has(ppu.start(thread).unwrap_err(), "it is running");
        assert_eq!(ppu.wait(thread)?, Stop::Exited(0));
        let next = ppu.load(0, idle)?;
        assert_has(ppu.write_mail(thread, &[1]).unwrap_err(), "SPU 0 has other work");
        let foreign = play(|other, _| other.start(next));
        assert_has(foreign.unwrap_err(), "belongs to another process");
        assert_eq!(ppu.get(words.cast::<[u32; 4]>())?, [0, 1, 2, 3]);
        Ok(())
    })
    .unwrap();
}

#[test]
fn a_loop_of_the_callers_own_hears_of_a_stop_and_resumes_it() {
    use spu_jobs::sim::{Event, Until};

    let simulator = Simulator::new(config()).unwrap();
    let grant = simulator.grant("own", []);
    let ticket = grant.prepare(work("spu_stop(9); return a;").argument_u128(7 << 64)).unwrap();
    simulator.start(ticket, 0).unwrap();
    assert!(matches!(simulator.run_until(Until::Event), Event::Stopped { code: 9, .. }));
    assert!(matches!(simulator.run_until(Until::Cycle(5000)), Event::Reached));
    simulator.resume(ticket).unwrap();
    assert!(matches!(simulator.run_until(Until::Event), Event::Ended { status: 7, .. }));
    assert_has(simulator.resume(ticket).unwrap_err(), "it has ended");
}
