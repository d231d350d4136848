//! Every cycle is counted once and at the right line, and counting changes nothing.

use std::sync::mpsc;

use spu_jobs::profile::ProgramProfile;
use spu_jobs::sim::{Cycles, FaultKind, run_program};
use spu_jobs::{Access, Build, CycleClass, FragmentTest, Profile, Stats, UpdateType};

use super::{Game, profiled, program};

#[track_caller]
fn check_totals(profile: &Profile, stats: &Stats) {
    assert_eq!(profile.total(), stats.total().cycles);
    assert_eq!(profile.total().total(), stats.cycles * stats.spus.len() as u64);
    assert_eq!(profile.verdict.cycles, stats.cycles);
    assert!(profile.verdict.cycles_without_dma_wait <= stats.cycles);
    for it in &profile.programs {
        let placed = it.cycles - it.unplaced;
        assert_eq!(it.functions.iter().map(|row| row.cycles).sum::<Cycles>(), placed);
        assert_eq!(it.lines.iter().map(|row| row.cycles).sum::<Cycles>(), placed);
        assert_eq!(it.instructions.iter().map(|row| row.cycles).sum::<Cycles>(), placed);
        for line in &it.lines {
            let linked: u64 = it.dma_waits_at(line).map(|wait| wait.cycles).sum();
            assert_eq!(linked, line.cycles.dma_wait(), "{line:?}");
        }
    }
}

/// Without a fault, only the loading of jobs belongs to no line.
#[track_caller]
fn check_complete(profile: &Profile, stats: &Stats) {
    check_totals(profile, stats);
    let lines = profile.programs.iter().flat_map(|it| &it.lines);
    assert_eq!(lines.map(|line| line.instructions).sum::<u64>(), stats.total().instructions);
    for it in &profile.programs {
        assert_eq!(it.unplaced.total(), it.cycles[CycleClass::Upload]);
    }
}

/// Statements that keep clear of each other's transfers, so that any series of them is correct.
fn random_body(random: &mut fastrand::Rng, who: &str) -> String {
    let statement = |_| {
        let (times, size) = (random.u32(1..40), 16 << random.u32(0..4));
        match random.u32(0..9) {
            0 => format!("compute({times} * ({who} + 1))"),
            1 => format!("mfc_get(ls, ea, {size}, 1, 0, 0); compute({times}) wait(1);"),
            2 => format!("ls[1] += {times}; mfc_put(ls, ea, {size}, 2, 0, 0); wait(2);"),
            3 => format!("repeat({times}) mfc_getf(ls, ea, {size}, 3, 0, 0); wait(3);"),
            4 => format!("repeat({times}) if (ls[i & 7] += i * {who}, ls[2] & 4) ls[3]++;"),
            5 => format!(r#"printf("%u", ls[1] / ({times} + ls[9]));"#),
            6 => format!("memmove((char *)ls + 1, (char *)ls + 3, {times} + ls[60]);"),
            7 => "mfc_get(ls, ea, 128, 4, 0, 0); mfc_write_tag_mask(16); \
                  while (!mfc_read_tag_status_immediate()) {}"
                .into(),
            _ => "ls[4] = (double)spu_read_decrementer() * 1.5;".into(),
        }
    };
    (0..14).map(statement).collect::<Vec<_>>().join("\n")
}

#[test]
fn random_programs_add_up_and_run_the_same_without_a_profile() {
    for seed in 0..12 {
        let body = random_body(&mut fastrand::Rng::with_seed(seed), "spu");
        let body = format!("ea += 128 * spu; {body}");
        let config = profiled(1 + seed as usize % 4);
        let [on, off] = [true, false].map(|on| program(config.clone().profile(on), &body));
        assert_eq!(on.result, Ok(0), "{body}");
        assert_eq!((&on.stats, &on.text), (&off.stats, &off.text), "{body}");
        assert!(on.output == off.output && off.profile.is_none());
        check_complete(&on.profile.unwrap(), &on.stats);
    }
}

#[test]
fn random_jobs_add_up_and_run_the_same_without_a_profile_and_on_any_threads() {
    for seed in 0..8 {
        let body = random_body(&mut fastrand::Rng::with_seed(seed), "job");
        let game = Game { body: &body, jobs: 9, ppu: [4000 * seed, 100] };
        let play = |profile, threads| {
            let (system, digest) = game.play(profiled(4).profile(profile).threads(threads));
            ((system.simulator().stats(), digest), system.simulator().profile())
        };
        let (on, off, threaded) = (play(true, 1), play(false, 1), play(true, 3));
        assert_eq!(on.0, off.0, "{body}");
        assert!(on == threaded, "{body}");
        let profile = on.1.unwrap();
        check_complete(&profile, &on.0.0);
        assert_eq!((profile.programs[0].jobs, profile.verdict.frames), (18, Game::FRAMES));
    }
}

#[test]
fn runs_that_fault_still_add_up() {
    let run = program(
        profiled(3).max_cycles(50_000),
        "for (;;) { compute(10 * spu) mfc_get(ls, ea, 4096, 1, 0, 0); wait(1); }",
    );
    assert_eq!(run.result.unwrap_err().kind, FaultKind::CycleLimit);
    check_totals(&run.profile.unwrap(), &run.stats);

    let body = "repeat(20) { gt->dma_get(ls, ea, 128, 1); compute(job) if (job == 7 && i == 9) ls[0]++; /* FAULT */ gt->dma_wait(1); }";
    let (system, _) = Game::new(12, body).play(profiled(6));
    check_totals(&system.simulator().profile().unwrap(), &system.simulator().stats());
}

#[test]
fn a_loop_counted_by_hand() {
    let text = "_start: il $3, 100
        lnop
again:  fa $4, $4, $4
        fa $4, $4, $4
        ai $3, $3, -1
        brnz $3, again
        stop 0x2000";
    let image = Build::new().source("hand.s", text).program().unwrap();
    let profile = run_program(image.image(), profiled(1), &[]).profile.unwrap();
    let it = profile.program("program").unwrap();
    let row = |line| {
        let row = it.line("hand.s", line).unwrap();
        (row.instructions, row.cycles.ranked())
    };
    use CycleClass::{Branch, Dependency, Issue};
    assert_eq!(row(2), (1, vec![]), "it pairs with the line before");
    assert_eq!(row(3), (100, vec![(Issue, 100)]));
    assert_eq!(row(4), (100, vec![(Dependency, 500), (Issue, 100)]));
    assert_eq!(row(6), (100, vec![(Branch, 99 * 17), (Issue, 100), (Dependency, 100)]));
    assert_eq!(it.function("again").unwrap().instructions, 401);
}

/// The lines that waited, each with the line and command that it waited for, and how often.
fn links(it: &ProgramProfile) -> Vec<(u32, u32, &'static str, u64)> {
    let line = |place: &spu_jobs::sim::Place| place.line.as_ref().unwrap().line;
    let mut links: Vec<_> = (it.dma_waits.iter())
        .map(|w| (line(&w.at), line(w.issued_at.as_ref().unwrap()), w.command.unwrap(), w.waits))
        .collect();
    links.sort();
    links
}

#[test]
fn a_wait_is_linked_to_the_transfer_that_ended_it() {
    let body = "repeat(3) {
        gt->dma_get(ls, ea, 16, tags[1]);
        gt->dma_get(work_buffer, ea, 8192, tags[0]);
        gt->dma_wait(tags[0]);
        gt->dma_wait(tags[1]);
        gt->dma_put(ls, ea, 16, tags[0]);
        gt->dma_put(work_buffer, ea + 8192, 8192, tags[0]);
        gt->dma_wait(tags[0]);
    }";
    let (system, _) = Game::new(1, body).play(profiled(1));
    let profile = system.simulator().profile().unwrap();
    let it = profile.program("test").unwrap();
    assert_eq!(links(it), [(4, 3, "get", 6), (8, 7, "put", 6)]);
    assert_eq!(it.dma_waits[0].bytes, 6 * 8192);
    let hottest: Vec<_> =
        profile.hottest_lines()[..2].iter().map(|(_, it)| it.line.as_ref().unwrap().line).collect();
    assert_eq!(hottest, [4, 8]);
    // By function, the waits are the job manager's.
    assert_eq!(it.function("dma_wait").unwrap().cycles.dma_wait(), it.cycles.dma_wait());
}

#[test]
fn library_code_is_charged_to_the_line_that_calls_it() {
    let body = "repeat(5) {
        memset((void *)(ls + 16), i, 100 + ls[0]);
        memset((void *)(ls + 16), i, 30000 + ls[0]);
    }";
    let profile = program(profiled(1), body).profile.unwrap();
    let it = &profile.programs[0];
    let [short, long] = [2, 3].map(|line| it.line("test.c", line).unwrap().cycles.total());
    let memset = it.function("memset").unwrap().cycles.total();
    assert!(long > 10 * short && (memset..memset + 500).contains(&(short + long)));
}

#[test]
fn a_test_can_assert_a_budget() {
    let text = "#include \"update_type.h\"
        static void update(const instance_t *self, u32 *n) {
            *n = 1000000 / *n;
        }
        FOR_EACH_INSTANCE(update)";
    let update = UpdateType::new("invert").stream::<u32>("n", Access::ReadWrite);
    let mut numbers: Vec<u32> = (1..=500).collect();
    let test = FragmentTest::new(update.source("invert.c", text)).stream("n", &mut numbers);
    let run = test.run().unwrap();
    check_complete(&run.profile, &run.stats);
    let division = run.profile.program("invert").unwrap().line("invert.c", 3).unwrap();
    assert!((10 * 500..400 * 500).contains(&division.cycles.total()), "{division:?}");
}

#[test]
fn observers_hear_of_every_wait() {
    let image = Build::new().source(
        "get.c",
        "#include <spu_mfcio.h>
        int main(unsigned long long spu, unsigned long long ea) {
            static char ls[256] __attribute__((aligned(128)));
            for (int i = 0; i < 5; i++)
                mfc_get(ls, ea, 256, 0, 0, 0), mfc_write_tag_mask(1), mfc_read_tag_status_all();
        }",
    );
    let image = image.program().unwrap();
    let mut simulator = spu_jobs::Simulator::new(profiled(2)).unwrap();
    let mut input = simulator.memory().alloc::<u8>("input", 256).unwrap();
    let (sender, waits) = mpsc::channel();
    for sender in [sender.clone(), sender] {
        spu_sim::trace::observe(&mut simulator, move |cycles, event| {
            if let spu_sim::trace::Event::Wait { ended_by, .. } = event {
                sender.send((cycles.end - cycles.start, ended_by.map(|it| it.bytes))).unwrap();
            }
        });
    }
    let launch = spu_jobs::sim::Launch::new(image.image()).input(&mut input);
    simulator.run(launch, &mut Vec::new()).unwrap();
    let (lengths, sizes): (Vec<u64>, Vec<_>) = waits.try_iter().unzip();
    assert_eq!(sizes, [Some(256); 20]);
    assert_eq!(lengths.iter().sum::<u64>(), 2 * simulator.stats().total().cycles.dma_wait());
}
