//! Generated programs must print the same at every optimisation level as on the host.
//!
//! `SPU_DIFFERENTIAL_COUNT` and `SPU_DIFFERENTIAL_SEED` set how many there are and the first seed.

use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, fs, panic, thread};

use spu_fragments::{Build, OptLevel};

use crate::generator::{PRELUDE, Program};
use crate::{host_has_compiler, run_on_host, run_on_spu};

/// How many programs the host compiles as one.
const BATCH: u64 = 20;
const LEVELS: [OptLevel; 4] = [OptLevel::O0, OptLevel::O1, OptLevel::O2, OptLevel::Os];

pub fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().expect(name))
}

#[test]
fn generated_programs_print_what_they_print_on_the_host() {
    assert_same_as_on_the_host("seed", Program::generate);
}

#[test]
fn generated_loops_print_what_they_print_on_the_host() {
    assert_same_as_on_the_host("loops", Program::of_loops);
}

#[test]
fn many_generated_loops_are_vectorised_and_pipelined() {
    const COUNT: usize = 24;
    let mut remarks = Vec::new();
    for seed in 0..COUNT as u64 {
        let source = format!("{PRELUDE}\n{}", Program::of_loops(seed).text(""));
        let program = Build::new().source("program.c", source).program().unwrap();
        remarks.extend(program.image().debug.checks.loops.iter().flat_map(|it| it.remarks.clone()));
    }
    for word in ["vectorised", "pipelined"] {
        let count = remarks.iter().filter(|remark| remark.starts_with(word)).count();
        assert!(count >= COUNT / 2, "only {count} loops are {word}");
    }
}

/// `kind` starts the name of a saved program.
fn assert_same_as_on_the_host(kind: &str, generate: fn(u64) -> Program) {
    if !host_has_compiler() {
        return;
    }
    let first = setting("SPU_DIFFERENTIAL_SEED", 0);
    let end = first + setting("SPU_DIFFERENTIAL_COUNT", 200);
    let next = AtomicU64::new(first);
    let work = || {
        let starts = std::iter::repeat_with(|| next.fetch_add(BATCH, Ordering::Relaxed));
        let batches = starts.take_while(|&start| start < end).map(|it| it..end.min(it + BATCH));
        batches.flat_map(|seeds| failing_seeds(kind, generate, seeds)).collect::<Vec<_>>()
    };
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let mut failures: Vec<u64> = thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    failures.sort();
    assert!(failures.is_empty(), "{} of {} differ: {failures:?}", failures.len(), end - first);
}

/// Says how each failure differs, and saves its source.
fn failing_seeds(kind: &str, generate: fn(u64) -> Program, seeds: Range<u64>) -> Vec<u64> {
    let programs: Vec<_> = seeds.map(|seed| (seed, generate(seed))).collect();
    let printed = run_on_host(&batch(&programs));
    let expected: Vec<_> = printed.split_terminator("end\n").collect();
    assert_eq!(expected.len(), programs.len());
    let mut failures = Vec::new();
    for ((seed, program), expected) in programs.iter().zip(expected) {
        let source = format!("{PRELUDE}\n{}", program.text(""));
        let differing = |level| Some((level, difference(&source, level, expected)?));
        if let Some((level, difference)) = LEVELS.into_iter().find_map(differing) {
            let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{kind}-{seed}.c"));
            fs::write(&path, source).unwrap();
            eprintln!("{} at {level:?}: {difference}", path.display());
            failures.push(*seed);
        }
    }
    failures
}

fn batch(programs: &[(u64, Program)]) -> String {
    let (mut source, mut calls) = (PRELUDE.to_owned(), String::new());
    for (seed, program) in programs {
        source += &program.text(&format!("p{seed}_"));
        calls += &format!("p{seed}_main(); printf(\"end\\n\");\n");
    }
    format!("{source}int main(void) {{\n{calls}}}\n")
}

fn difference(source: &str, level: OptLevel, expected: &str) -> Option<String> {
    match panic::catch_unwind(|| run_on_spu(source, level)) {
        Ok(Ok(text)) if text == expected => None,
        Ok(Ok(text)) => {
            let first = text.lines().zip(expected.lines()).find(|(ours, theirs)| ours != theirs);
            let (ours, theirs) = first.unwrap_or((&text, expected));
            Some(format!("printed `{ours}` for `{theirs}`"))
        }
        Ok(Err(error)) => Some(error),
        Err(_) => Some("panicked".into()),
    }
}
