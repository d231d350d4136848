//! Programs that are built to be bound by one cause get that verdict.

use spu_jobs::profile::{Bound, Verdict};
use spu_jobs::{Config, Machine};

use super::{Game, profiled, program};

const SMALL_GETS: &str = "repeat(200) { mfc_get(ls, ea + 128 * (i & 63), 128, 1, 0, 0); wait(1); }";
const LARGE_GETS: &str =
    "repeat(40) { mfc_get(ls + 4096 * (i & 1), ea, 16384, i & 1, 0, 0); wait(~i & 1); } wait(1);";
const JOBS_SMALL_GETS: &str =
    "repeat(30) { gt->dma_get(ls, ea + 128 * i, 128, tags[0]); gt->dma_wait(tags[0]); }";
const JOBS_LARGE_GETS: &str =
    "repeat(4) { gt->dma_get(work_buffer, ea, 16384, tags[0]); gt->dma_wait(tags[0]); }";
/// Jumps that nothing hints.
const BRANCHES: &str =
    r#"repeat(1000) asm volatile("br 1f\n lnop\n1: br 1f\n lnop\n1: br 1f\n lnop\n1:");"#;

fn of_program(spus: usize, body: &str) -> Verdict {
    let run = program(profiled(spus), body);
    assert_eq!(run.result, Ok(0), "{body}");
    run.profile.unwrap().verdict
}

fn of_game(game: Game<'_>) -> Verdict {
    game.play(profiled(6)).0.simulator().profile().unwrap().verdict
}

#[track_caller]
fn check(verdict: Verdict, bound: Bound, remedy: &str) {
    let shares = verdict.shares();
    assert!(verdict.bound == bound && verdict.share(bound) > 0.5, "{shares:?}");
    assert!(verdict.remedy.contains(remedy), "{}", verdict.remedy);
    assert!((shares.iter().map(|(_, share)| share).sum::<f64>() - 1.0).abs() < 1e-9);
}

#[test]
fn dma_latency() {
    check(of_program(1, SMALL_GETS), Bound::DmaLatency, "double-buffer");
    check(of_program(6, SMALL_GETS), Bound::DmaLatency, "double-buffer");
    check(of_game(Game::new(12, JOBS_SMALL_GETS)), Bound::DmaLatency, "double-buffer");
    let fenced = "repeat(200) mfc_getf(ls, ea, 128, 1, 0, 0); wait(1);";
    check(of_program(1, fenced), Bound::DmaLatency, "double-buffer");
}

#[test]
fn dma_bandwidth() {
    check(of_program(1, LARGE_GETS), Bound::DmaBandwidth, "fewer bytes");
    check(of_program(6, LARGE_GETS), Bound::DmaBandwidth, "fewer bytes");
    check(of_game(Game::new(12, JOBS_LARGE_GETS)), Bound::DmaBandwidth, "fewer bytes");
    let full_queue = "repeat(300) mfc_put(ls, ea + 2048 * i, 2048, 1, 0, 0); wait(1);";
    check(of_program(1, full_queue), Bound::DmaBandwidth, "fewer bytes");
}

#[test]
fn a_loop_that_polls_for_a_transfer_waits_for_it() {
    let polls = [
        "mfc_write_tag_mask(2); while (!mfc_read_tag_status_immediate()) {}",
        "mfc_write_tag_mask(2); mfc_write_tag_update_all(); while (!mfc_stat_tag_status()) {} mfc_read_tag_status();",
    ];
    for poll in polls {
        let body = |size| format!("repeat(50) {{ mfc_get(ls, ea, {size}, 1, 0, 0); {poll} }}");
        let (small, large) = (of_program(1, &body(128)), of_program(1, &body(16384)));
        assert!(large.cycles_without_dma_wait < large.cycles / 10, "{large:?}");
        check(small, Bound::DmaLatency, "double-buffer");
        check(large, Bound::DmaBandwidth, "fewer bytes");
    }
    let works_meanwhile = "repeat(20) { mfc_get(ls, ea, 16384, 1, 0, 0); mfc_write_tag_mask(2);
        while (!mfc_read_tag_status_immediate()) compute(30) }";
    assert_eq!(of_program(1, works_meanwhile).bound, Bound::Compute);
}

#[test]
fn compute() {
    check(of_program(1, "compute(5000)"), Bound::Compute, "each other's results");
    check(of_game(Game::new(12, "compute(2000)")), Bound::Compute, "each other's results");
    let doubles = "vec_double2 a = (vec_double2)seed, b = a + a, c = b + a;
        repeat(2000) { a *= a; b *= b; c *= c; } seed = (vec_float4)(a + b + c);";
    check(of_program(1, doubles), Bound::Compute, "use `float`");
    let hidden = "repeat(20) { mfc_get(ls, ea, 16384, 1, 0, 0); compute(400) wait(1); }";
    check(of_program(1, hidden), Bound::Compute, "each other's results");
}

#[test]
fn branches() {
    check(of_program(1, BRANCHES), Bound::Branches, "selects");
    check(of_game(Game::new(12, BRANCHES)), Bound::Branches, "selects");
}

#[test]
fn code_uploads() {
    let tiny_jobs = Game::new(60, "static volatile char table[20000] = {1}; table[job] = 1;");
    check(of_game(tiny_jobs), Bound::Uploads, "larger");
}

#[test]
fn imbalance() {
    check(of_game(Game::new(6, "compute(job ? 100 : 5000)")), Bound::Imbalance, "evener");
    check(of_game(Game::new(1, "compute(5000)")), Bound::Imbalance, "evener");
    check(of_program(4, "if (spu == 2) compute(5000)"), Bound::Imbalance, "evener");
}

#[test]
fn the_ppu() {
    let game = |ppu| of_game(Game { ppu, ..Game::new(12, "compute(2000)") });
    check(game([0, 500_000]), Bound::Ppu, "`kick`");
    check(game([500_000, 0]), Bound::Ppu, "`kick`");
    assert_eq!(game([50_000, 0]).share(Bound::Ppu), 0.0, "the SPUs hide it");
}

#[test]
fn synchronisation_and_host_calls() {
    let increments = "repeat(100) do { mfc_getllar(ls, ea, 0, 0); mfc_read_atomic_status();
        ls[0]++; mfc_putllc(ls, ea, 0, 0); } while (mfc_read_atomic_status());";
    check(of_program(4, increments), Bound::Synchronisation, "share less");
    check(of_program(1, r#"repeat(50) printf("%u", i);"#), Bound::HostCalls, "print less");
}

/// A machine whose transfers take no time, with a profile of its own.
fn instant(spus: usize) -> Config {
    profiled(spus).machine(Machine::default().with("dma.instant", "true").unwrap())
}

#[test]
fn the_time_without_dma_wait_is_that_of_a_machine_with_instant_transfers() {
    let mixed = "repeat(30) { mfc_get(ls, ea, 128 << (i & 7), 1, 0, 0); compute(i * spu) wait(1);
        mfc_put(ls, ea + 16384 * spu, 1024, 2, 0, 0); mfc_write_tag_mask(4); mfc_write_tag_update_all();
        compute(i & 3) mfc_read_tag_status(); }";
    for (spus, body) in [(1, SMALL_GETS), (6, LARGE_GETS), (3, mixed), (1, "compute(100)")] {
        let ideal = program(instant(spus), body);
        assert_eq!(ideal.stats.total().cycles.dma_wait(), 0);
        assert_eq!(of_program(spus, body).cycles_without_dma_wait, ideal.stats.cycles, "{body}");
    }

    let uneven = format!("compute(job * job % 7 * 200) if (job % 3) {JOBS_LARGE_GETS}");
    for (body, ppu) in [(JOBS_SMALL_GETS, [0, 0]), (&uneven, [0, 700]), (&uneven, [90_000, 0])] {
        let game = Game { body, jobs: 20, ppu };
        let ideal = game.play(instant(6)).0.simulator().cycles();
        let verdict = of_game(game);
        assert!(verdict.cycles > ideal + ideal / 10, "{body} {verdict:?} {ideal}");
        // An SPU claims its next job before it knows when it will be free, so the jobs are dealt out otherwise.
        assert!(
            verdict.cycles_without_dma_wait.abs_diff(ideal) <= ideal / 10,
            "{verdict:?} {ideal}"
        );
    }
}
