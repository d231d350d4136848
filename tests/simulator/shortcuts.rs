//! Skipping idle loops, running ahead and joining a wait's requests change nothing. Under a debugger's hook
//! none is done, so that is what they are held against.

use std::ops::ControlFlow;

use spu_jobs::sim::Launch;
use spu_jobs::{Build, Config, Engine, Fault, JobSystem, Machine, Simulator};
use spu_sim::debug::{self, Cell, Code, Hook, Start};

use crate::{one_spu, passes, program_text, run_c, run_job, run_job_on};

struct Bystander;

impl Hook for Bystander {
    fn is_listening(&self) -> bool {
        true
    }
    fn load(&mut self, _: &mut Cell<'_>, _: &[Code<'_>]) {}
    fn begin(&mut self, _: usize, _: &Start<'_>) {}
    fn instruction(&mut self, _: &mut Cell<'_>, _: usize) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
    fn end(&mut self, _: &mut Cell<'_>, _: usize) {}
    fn exit(&mut self, _: &mut Cell<'_>, _: u32) {}
    fn fault(&mut self, _: &mut Cell<'_>, _: &Fault) {}
    fn forget_spus(&mut self) {}
}

/// Gives how the run ended.
#[track_caller]
pub fn same_as_step_by_step(body: &str, config: Config) -> String {
    let program = Build::new().source("test.c", program_text(body)).program().unwrap();
    let run = |engine, is_watched: bool| {
        let mut simulator = Simulator::new(config.clone().profile(true).engine(engine)).unwrap();
        if is_watched {
            debug::attach(&mut simulator, Box::new(Bystander));
        }
        let mut input =
            simulator.memory().alloc_from("input", &Vec::from_iter(0..1024_u32)).unwrap();
        let mut text = Vec::new();
        let result = simulator.run(Launch::new(program.image()).input(&mut input), &mut text);
        let ending = result.map_or_else(|error| error.to_string(), |status| status.to_string());
        (ending, String::from_utf8(text).unwrap(), simulator.stats(), simulator.profile())
    };
    let (ending, text, stats, profile) = run(Engine::Interpreter, true);
    for engine in [Engine::Interpreter, Engine::EagerJit] {
        let quick = run(engine, false);
        assert_eq!((&quick.0, &quick.1, &quick.2), (&ending, &text, &stats), "{body}");
        assert!(quick.3 == profile, "the profiles differ: {body}");
    }
    ending
}

/// Four SPUs pass a token round. Each does `wait` until `b[0]` reaches `turn`, or a signal comes.
fn relay(wait: &str, pass: &str) -> String {
    format!(
        r#"unsigned rounds = 0, next = local_store((spu + 1) % 4);
        for (unsigned lap = 1; lap < 4; lap++) {{
            unsigned turn = lap - (spu == 0);
            if (turn) {{ {wait} }}
            printf("%u %u\n", rounds, spu_read_decrementer());
            spin(211 * lap * lap + 97 * spu);
            a[0] = a[3] = lap; {pass}; wait(0);
        }}"#
    )
}

const PUT_FLAG: &str = "dma(put, a, next + (unsigned)b, 16, 0)";
const SIGNAL: &str = "mfc_sndsig(&a[3], next + 0x5400C, 0, 0, 0)";

#[test]
fn an_spu_that_ran_ahead_sees_a_put_when_it_lands() {
    for body in [
        relay("while (b[0] < turn) rounds += ++a[2048 + rounds % 2048];", PUT_FLAG),
        // A get finds the local store as it is then, too.
        r#"if (spu) { for (int i = 0; i < 30000; i++) b[0]++; return 0; }
           for (int i = 1; i < 4; i++) {
               spin(1500); dma(get, a, local_store(i) + (unsigned)b, 16, 0); wait(0); printf("%u\n", a[0]);
           }"#
        .into(),
    ] {
        assert_eq!(same_as_step_by_step(&body, one_spu().spus(4)), "0");
    }
}

#[test]
fn an_idle_loop_ends_on_the_same_cycle() {
    let mut instant = Machine::default();
    instant.dma.instant = true;
    for body in [
        relay("while (!spu_stat_signal1()) {} spu_read_signal1();", SIGNAL),
        relay("while (!spu_stat_in_mbox() && !spu_stat_signal1()) {} spu_read_signal1();", SIGNAL),
        relay("while (!spu_stat_signal1()) spin(20); spu_read_signal1();", SIGNAL),
        relay("while (b[0] < turn && !spu_stat_in_mbox()) {}", PUT_FLAG),
        "if (spu == 0) { spin(2000); return atomic(putlluc, a, ea) != 2; }
         spu_write_event_mask(MFC_LLR_LOST_EVENT); atomic(getllar, a, ea);
         while (!spu_stat_event_status() && !spu_stat_signal2()) {}"
            .into(),
        "spu_write_event_mask(MFC_DECREMENTER_EVENT); spu_write_decrementer(300 + 777 * spu);
         while (!spu_stat_event_status()) {}"
            .into(),
    ] {
        for config in [one_spu(), one_spu().machine(instant.clone())] {
            assert_eq!(same_as_step_by_step(&body, config.spus(4)), "0");
        }
    }
}

#[test]
fn an_endless_idle_loop_meets_the_limit_or_is_a_deadlock() {
    let body = "while (!spu_stat_in_mbox()) {}";
    assert!(same_as_step_by_step(body, one_spu().max_cycles(99_999)).starts_with("cycle-limit"));
    let fault = run_c(body, Config::default().spus(3).threads(1)).result.unwrap_err();
    assert!(fault.kind.name() == "deadlock" && fault.cause.contains("SPU_RdInMbox"), "{fault}");
}

/// Run round by round, these would take an hour.
#[test]
fn a_poll_of_half_a_minute_is_skipped() {
    let body = "spu_write_event_mask(MFC_DECREMENTER_EVENT); spu_write_decrementer(2000000000);
        while (!spu_stat_event_status()) {}";
    let config = Config::default().spus(3).threads(1).profile(true);
    for stats in [passes(run_c(body, config.clone())).stats, run_job(body, config).unwrap()] {
        assert!((80_000_000_000..80_000_020_000).contains(&stats.cycles), "{}", stats.cycles);
    }
}

/// The transfer lands before the request, between that and the read, or after both.
#[test]
fn a_job_reads_a_tag_status_on_the_same_cycle() {
    let body = "for (unsigned gap = 0; gap < 400; gap++) {
        dma(get, a, ea, 16 << gap % 7, 3); dma(put, b, ea + 4096, 128, 4);
        mfc_write_tag_mask(gap % 3 ? 1 << 3 : 3 << 3);
        spin(gap % 20);
        if (gap % 3 == 1) mfc_write_tag_update_any(); else mfc_write_tag_update_all();
        if (gap / 20) spin(gap / 20);
        mfc_read_tag_status(); wait(4);
    }";
    let body = format!("memset((void *)b, 0, 128); {body}");
    for config in [one_spu(), one_spu().timing(false)] {
        let mut watched = JobSystem::new(config.clone()).unwrap();
        debug::attach(watched.simulator_mut(), Box::new(Bystander));
        assert_eq!(run_job(&body, config).unwrap(), run_job_on(watched, &body).unwrap());
    }
}
