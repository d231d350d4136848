//! Mutated files and arbitrary instruction words get an answer, and never a panic or a hang.
//!
//! Each target runs its stored findings and a few seeded inputs. With `SPU_FUZZ_SECONDS` it goes on
//! for that long, from the seed in `SPU_FUZZ_SEED`.

mod campaign;
mod mutate;
mod words;

use std::path::Path;
use std::{fs, io};

use campaign::Target;
use spu_fragments::{Listing, OptLevel};
use spu_isa::image::Image;
use spu_jobs::bic::{self, InternalRunner, Task};
use spu_jobs::sim::{Launch, run_program};
use spu_jobs::{Access, Build, Config, Fragment, FragmentTest, Machine, Program};
use spu_jobs::{Engine, Simulator, UpdateType};
use xxhash_rust::xxh3::xxh3_64;

const MAX_CYCLES: u64 = 100_000;

/// The files with this extension in some folders of the checkout.
fn corpus(folders: &[&str], extension: &str) -> Vec<Vec<u8>> {
    let list = |folder| fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut paths: Vec<_> = folders.iter().flat_map(list).map(|it| it.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == extension));
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

fn text(input: &[u8]) -> String {
    String::from_utf8_lossy(input).into_owned()
}

fn kernels() -> Vec<Build> {
    let build = |source: &Vec<u8>| Build::new().source("a.c", text(source));
    corpus(&["tests/kernels"], "c").iter().map(build).collect()
}

fn run_briefly(image: &Image) {
    run_program(image, Config::default().spus(1).profile(true).max_cycles(MAX_CYCLES), &[0; 256]);
}

/// Whether it built. An error must be one that can be shown.
fn build_and_run(build: &Build) -> bool {
    let program = build.program().map_err(|error| assert!(!error.to_string().is_empty()));
    program.map(|program| run_briefly(program.image())).is_ok()
}

#[test]
fn c() {
    let folders = ["tests/c/cases", "tests/c/diagnostics", "tests/kernels"];
    let corpus = corpus(&folders, "c");
    let generate = |random: &mut _| mutate::text(random, &corpus);
    Target { name: "c", rounds: 40, generate: &generate }.run(|input| {
        let levels = [OptLevel::O0, OptLevel::Os, OptLevel::O2];
        let build = Build::new()
            .include_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folders[0]))
            .optimize(levels[input.len() % 3]);
        build_and_run(&build.source("a.c", text(input)))
    });
}

#[test]
fn assembly() {
    let mut corpus = corpus(&["tests/fuzz"], "s");
    corpus.extend(kernels().iter().take(2).map(|build| build.assembly().unwrap().into_bytes()));
    corpus.extend(vec![corpus[0].clone(); 3]);
    let generate = |random: &mut _| mutate::text(random, &corpus);
    Target { name: "assembly", rounds: 200, generate: &generate }.run(|input| {
        let build = Build::new().source("a.s", text(input));
        let _ = build.fragment().map(|fragment| fragment.load(0x8000));
        build_and_run(&build)
    });
}

#[test]
fn elf() {
    let fragment = "struct p { int a[3]; } p; int *q = p.a; void f(int n) { q[n] = n; }";
    let corpus = [
        Build::new().source("a.c", fragment).optimize(OptLevel::O0).fragment().unwrap().to_elf(),
        Build::new().source("a.s", include_str!("directives.s")).program().unwrap().to_elf(),
        kernels()[0].program().unwrap().to_elf(),
    ];
    let generate = |random: &mut _| mutate::bytes(random, &corpus);
    Target { name: "elf", rounds: 500, generate: &generate }.run(|input| {
        let _ = Listing::from_elf(input).map(|listing| listing.render(|_| None));
        let fragment = Fragment::from_elf(input).map(|fragment| fragment.load(0x8000));
        let program = Program::from_elf(input).map(|program| run_briefly(program.image()));
        fragment.is_ok() || program.is_ok()
    });
}

fn run_bic(program: &bic::Program) {
    assert!(bic::Program::from_bytes(&program.to_bytes()).is_ok());
    program.disassemble();
    let task = Task::new().max_commands(5000).max_memory(1 << 20);
    let task = program.input_ports().into_iter().fold(task, |task, port| task.port(port, 3));
    let _ = InternalRunner::new(program, task).finish().map_err(|error| error.to_string());
}

#[test]
fn bic_source() {
    let corpus = corpus(&["demos/src/noise"], "bic");
    let generate = |random: &mut _| mutate::text(random, &corpus);
    Target { name: "bic-source", rounds: 500, generate: &generate }.run(|input| {
        let program = bic::Program::compile("a.bic", &text(input)).map_err(|it| it.to_string());
        program.map(|program| run_bic(&program)).is_ok()
    });
}

#[test]
fn bic_buffer() {
    let compile = |source: &Vec<u8>| bic::Program::compile("a.bic", &text(source)).unwrap();
    let mut corpus: Vec<_> =
        corpus(&["demos/src/noise"], "bic").iter().map(|it| compile(it).to_bytes()).collect();
    corpus.push(include_bytes!("../bic/sample-v1.bicb").into());
    // With a good checksum, so that the checks behind it are reached.
    let generate = |random: &mut _| {
        let mut bytes = mutate::bytes(random, &corpus);
        bytes.truncate(bytes.len().saturating_sub(8));
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        bytes
    };
    Target { name: "bic-buffer", rounds: 500, generate: &generate }
        .run(|input| bic::Program::from_bytes(input).map(|program| run_bic(&program)).is_ok());
}

#[test]
fn machine() {
    let file = Machine::default().to_toml();
    let settings: Vec<_> = file.lines().filter(|line| !line.starts_with('#')).collect();
    let corpus = [settings.join("\n").into_bytes()];
    let generate = |random: &mut _| mutate::text(random, &corpus);
    Target { name: "machine", rounds: 200, generate: &generate }.run(|input| {
        let Ok(machine) = Machine::from_toml(&text(input)) else { return false };
        assert_eq!(Machine::from_toml(&machine.to_toml()).unwrap(), machine);
        let code = words::generate(&mut fastrand::Rng::with_seed(xxh3_64(input)));
        stand_alone(&code, words::config(&code).machine(machine));
        true
    });
}

fn stand_alone(code: &[u8], config: Config) -> bool {
    let mut simulator = Simulator::new(config.max_cycles(MAX_CYCLES)).unwrap();
    simulator.start_trace(io::sink());
    let mut input = simulator.memory().alloc::<u8>("input", words::MEMORY).unwrap();
    let image = words::image(code);
    let result = simulator.run(Launch::new(&image).input(&mut input), &mut Vec::new());
    simulator.finish_trace().unwrap();
    for spu in simulator.stats().spus {
        assert_eq!(spu.cycles.total(), simulator.stats().cycles);
    }
    result.map_err(|error| error.to_string()).is_ok()
}

fn as_jobs(code: &[u8], config: Config) -> bool {
    let update_type = UpdateType::new("words").stream::<[u32; 2048]>("block", Access::ReadWrite);
    let update_type = update_type.source("words.s", &words::fragment(code));
    let mut blocks = [[0u32; 2048]; 3];
    let test = FragmentTest::new(update_type.batch(1).cycle_budget(MAX_CYCLES));
    let result = test.config(config).stream("block", &mut blocks).run();
    result.map_err(|error| assert!(error.fault().is_some(), "{error}")).is_ok()
}

fn on_both_engines(code: &[u8], run: fn(&[u8], Config) -> bool) -> bool {
    [Engine::Interpreter, Engine::EagerJit].map(|it| run(code, words::config(code).engine(it)))[0]
}

#[test]
fn programs() {
    Target { name: "programs", rounds: 300, generate: &words::generate }
        .run(|code| on_both_engines(code, stand_alone));
}

#[test]
fn jobs() {
    Target { name: "jobs", rounds: 40, generate: &words::generate }
        .run(|code| on_both_engines(code, as_jobs));
}
