//! The memory checker: `bad-pointer`, `uninitialised` and read-only streams. A new case needs no Rust.

#[path = "../common/mod.rs"]
mod common;
mod foreign;

use spu_jobs::fragments::OptLevel;
use spu_jobs::glam::Vec3A;
use spu_jobs::{
    Access, Build, Config, Engine, Error, Fault, FragmentTest, SpuData, TestRun, UpdateType,
};

const LEVELS: [OptLevel; 3] = [OptLevel::O0, OptLevel::O2, OptLevel::Os];
const WRONG: &str = "#define WRONG(wrong, right) wrong\n#define SIZE(wrong, right) wrong\n";
const RIGHT: &str = "#define WRONG(wrong, right) right\n#define SIZE(wrong, right) right\n";

/// The cycles of a run, or its fault.
type Outcome = Result<u64, Box<Fault>>;

struct Case {
    heading: &'static str,
    /// With its file's prelude, and its own lines counted from 1.
    text: String,
    /// Where the fault may be.
    wrong_lines: Vec<u32>,
}

fn cases(file: &'static str) -> Vec<Case> {
    let mut parts = file.split("\n//// ");
    let prelude = parts.next().unwrap();
    let case = |part: &'static str| {
        let (heading, body) = part.split_once('\n').unwrap();
        let lines = (1..).zip(body.lines()).filter(|(_, line)| line.contains("WRONG("));
        let wrong_lines = lines.map(|(number, _)| number).collect();
        Case { heading, text: format!("{prelude}\n#line 1\n{body}"), wrong_lines }
    };
    parts.map(case).collect()
}

fn configs() -> impl Iterator<Item = Config> {
    let engines = [Engine::Interpreter, Engine::EagerJit].into_iter();
    engines.map(|engine| Config::default().spus(1).threads(1).max_cycles(50_000_000).engine(engine))
}

fn run_program(text: &str, level: OptLevel, config: Config) -> Outcome {
    let program = Build::new().source("case.c", text).optimize(level).program();
    let program = program.unwrap_or_else(|error| panic!("{error}"));
    let run = spu_sim::run_program(program.image(), config, &[0; 4096]);
    let status = run.result?;
    assert_eq!(status, 0, "at {level:?}:\n{text}");
    Ok(run.stats.cycles)
}

#[derive(SpuData, Clone)]
struct Crab {
    x: f32,
    legs: u32,
    claws: [u8; 4],
}

#[derive(SpuData, Clone)]
struct Tide {
    height: f32,
}

#[derive(SpuData, Clone, Default)]
struct Track {
    at: Vec3A,
    steps: u16,
}

#[derive(SpuData)]
struct Beach {
    dunes: [f32; 5],
}

#[derive(SpuData)]
struct Pinch {
    side: u8,
    force: u32,
}

fn crab_type() -> UpdateType {
    UpdateType::new("crab")
        .common::<Beach>("beach")
        .stream::<Crab>("crab", Access::ReadWrite)
        .stream::<Tide>("tide", Access::Read)
        .stream::<Track>("track", Access::Write)
        .command::<Pinch>()
        .batch(148)
}

fn run_type(update_type: UpdateType, config: Config) -> Outcome {
    let mut crabs = vec![Crab { x: 1.0, legs: 6, claws: [1; 4] }; 300];
    let mut tides = vec![Tide { height: 2.0 }; 300];
    let mut tracks = vec![Track::default(); 300];
    let run = FragmentTest::new(update_type)
        .config(config)
        .common("beach", &Beach { dunes: [0.5; 5] })
        .stream("crab", &mut crabs)
        .stream("tide", &mut tides)
        .stream("track", &mut tracks)
        .run();
    outcome_of(run)
}

fn outcome_of(run: Result<TestRun, Error>) -> Outcome {
    match run {
        Ok(run) => Ok(run.stats.cycles),
        Err(error) => Err(error.fault().unwrap_or_else(|| panic!("{error}")).clone().into()),
    }
}

fn run_fragment(text: &str, level: OptLevel, config: Config) -> Outcome {
    run_type(crab_type().build(Build::new().optimize(level)).source("case.c", text), config)
}

fn run_with_shared_data(text: &str, level: OptLevel, config: Config) -> Outcome {
    let update_type = UpdateType::new("crab")
        .table::<u32>("costs")
        .table::<u32>("empty")
        .large_table::<u32>("map")
        .atomics::<u32>("gold")
        .stream::<Crab>("crab", Access::ReadWrite)
        .list::<u32>("path", Access::ReadWrite)
        .list::<u16>("sights", Access::Read)
        .list::<u16>("none", Access::Read)
        .batch(30)
        .build(Build::new().optimize(level));
    let run = FragmentTest::new(update_type.source("case.c", text))
        .config(config)
        .table("costs", &[1_u32; 5])
        .table::<u32>("empty", &[])
        .table("map", &[2_u32; 1000])
        .atomics("gold", &mut [0_u32; 2])
        .stream("crab", &mut vec![Crab { x: 1.0, legs: 6, claws: [1; 4] }; 50])
        .lists("path", &mut vec![vec![3_u32; 3]; 50], 4)
        .lists("sights", &mut vec![vec![4_u16; 3]; 50], 0)
        .lists::<u16>("none", &mut vec![Vec::new(); 50], 0)
        .run();
    outcome_of(run)
}

type Run = fn(&str, OptLevel, Config) -> Outcome;

/// What is wrong with a right program. The checks may neither stop it nor change its cycles.
fn complaint_of_right(text: &str, level: OptLevel, run: Run) -> Option<String> {
    let unchecked = run(text, level, configs().next().unwrap().check(false));
    configs().find_map(|config| match (run(text, level, config), &unchecked) {
        (Ok(cycles), Ok(unchecked)) if cycles == *unchecked => None,
        (Err(fault), _) => Some(format!("is right, and stops with {fault}")),
        (checked, _) => Some(format!("gives {checked:?}, and {unchecked:?} unchecked")),
    })
}

fn complaint_of_wrong(case: &Case, level: OptLevel, run: Run) -> Option<String> {
    let (kind, words) = case.heading.split_once(": ").unwrap();
    let outcomes: Vec<_> =
        configs().map(|it| run(&format!("{WRONG}{}", case.text), level, it)).collect();
    let Err(fault) = &outcomes[0] else { return Some("runs to its end".into()) };
    let line = fault.place.line.as_ref().map(|line| line.line);
    let is_named = fault.kind.name() == kind && fault.cause.contains(words);
    if !is_named || line.is_none_or(|line| !case.wrong_lines.contains(&line)) {
        return Some(format!("should stop at line {:?}, and stops with {fault}", case.wrong_lines));
    }
    (outcomes[0] != outcomes[1]).then(|| format!("differs between engines: {outcomes:?}"))
}

#[track_caller]
fn assert_cases(file: &'static str, run: Run) {
    let mut complaints = Vec::new();
    let cases = cases(file);
    assert!(cases.len() > 5);
    for (case, level) in cases.iter().flat_map(|case| LEVELS.map(|level| (case, level))) {
        let wrong = case.wrong_lines.first().and_then(|_| complaint_of_wrong(case, level, run));
        let right = complaint_of_right(&format!("{RIGHT}{}", case.text), level, run);
        for complaint in wrong.into_iter().chain(right) {
            complaints.push(format!("\"{}\" at {level:?} {complaint}", case.heading));
        }
    }
    assert!(complaints.is_empty(), "\n{}", complaints.join("\n\n"));
}

#[test]
fn a_programs_mistake_stops_at_its_line_and_its_twin_runs() {
    assert_cases(include_str!("mistakes.c"), run_program);
}

#[test]
fn a_fragments_mistake_stops_at_its_line_and_its_twin_runs() {
    assert_cases(include_str!("job_mistakes.c"), run_fragment);
}

#[test]
fn a_mistake_with_a_table_or_a_list_stops_at_its_line_and_its_twin_runs() {
    assert_cases(include_str!("shared_mistakes.c"), run_with_shared_data);
}

#[test]
fn a_programs_idioms_are_right() {
    assert_cases(include_str!("idioms.c"), run_program);
}

#[test]
fn a_fragments_idioms_are_right() {
    assert_cases(include_str!("job_idioms.c"), run_fragment);
}

#[test]
fn the_shared_samples_stop_at_their_lines() {
    let Some(folder) = common::shared("faults/pointers") else { return };
    for name in ["main-memory-address.c", "null-store.c", "static-overrun.c"] {
        let text = std::fs::read_to_string(folder.join(name)).unwrap();
        let line = 1 + text.lines().position(|line| line.contains("FAULT")).unwrap();
        for flags in ["-O0 --engine interp", "-O2 --engine interp", "-O0", "-O2"] {
            let command = format!("demo truck --variant streamed --fragments . --frames 1 {flags}");
            let desk = common::Desk::new(&[("streamed.c", &text)]);
            let error = desk.spu(125, &command).stderr;
            assert!(
                error.contains("bad-pointer") && error.contains(&format!("streamed.c:{line}:")),
                "{error}"
            );
            desk.write("streamed.c", &format!("#define FIXED\n{text}"));
            desk.spu(0, &command);
        }
    }
}
