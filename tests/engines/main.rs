//! The interpreter and the JIT agree on memory, registers, cycles, faults, profile and trace.
//!
//! `Engine::EagerJit` compiles all that runs, and each test checks that compiled code did run.
//! `SPU_SEEDS=A..B` chooses other random programs.
#![cfg(feature = "jit")]

#[path = "../common/mod.rs"]
mod common;
mod conformance;
mod demos;
mod flags;
mod generator;
mod programs;
mod random;
#[path = "../hardware/rows.rs"]
mod rows;
#[path = "../fuzz/words.rs"]
#[allow(dead_code, reason = "its fragments are for the job system's tests")]
mod words;

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use spu_isa::image::Image;
use spu_jobs::sim::{EngineReport, Launch};
use spu_jobs::{Build, Config, Engine, Profile, Simulator, Stats};

/// Whether this host has the JIT. If not, the test is skipped.
fn has_jit() -> bool {
    let report = Simulator::new(Config::default().engine(Engine::Jit)).unwrap().engine_report();
    report.notice.inspect(|_| common::skip("a host that the JIT runs on")).is_none()
}

#[derive(Clone, Default)]
struct TraceFile(Arc<Mutex<Vec<u8>>>);

impl TraceFile {
    fn of(simulator: &mut Simulator) -> TraceFile {
        let file = TraceFile::default();
        simulator.start_trace(file.clone());
        file
    }
}

impl Write for TraceFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// All that can be seen of a run.
struct Seen {
    /// The exit status or the score, or all of the fault.
    ending: String,
    printed: Vec<u8>,
    digest: u64,
    stats: Stats,
    profile: Option<Profile>,
    trace: Vec<u8>,
    engine: EngineReport,
}

impl Seen {
    fn new(simulator: &mut Simulator, trace: &TraceFile, ending: String, printed: Vec<u8>) -> Seen {
        simulator.finish_trace().unwrap();
        Seen {
            ending,
            printed,
            digest: simulator.memory().digest(),
            stats: simulator.stats(),
            profile: simulator.profile(),
            trace: std::mem::take(&mut trace.0.lock().unwrap()),
            engine: simulator.engine_report(),
        }
    }

    #[track_caller]
    fn assert_same(&self, interpreted: &Seen, what: &str) {
        assert_eq!(self.ending, interpreted.ending, "{what}");
        assert_eq!(self.stats, interpreted.stats, "{what}");
        assert_eq!(self.printed, interpreted.printed, "{what}");
        assert_eq!(self.digest, interpreted.digest, "{what}: memory differs");
        assert!(self.profile == interpreted.profile, "{what}: the profiles differ");
        assert!(self.trace == interpreted.trace, "{what}: the traces differ");
        assert_eq!(
            (&self.engine.notice, interpreted.engine.instructions_run),
            (&None, 0),
            "{what}"
        );
    }

    /// The part of its instructions that ran as compiled code.
    fn compiled_share(&self) -> f64 {
        self.engine.instructions_run as f64 / self.stats.total().instructions as f64
    }
}

fn assemble(source: &str) -> Image {
    let program = Build::new().source("test.s", source).program();
    program.unwrap_or_else(|error| panic!("{error}")).image().clone()
}

fn run(image: &Image, config: Config, input: &[u8]) -> Seen {
    let mut simulator = Simulator::new(config).unwrap();
    let trace = TraceFile::of(&mut simulator);
    let mut buffer = simulator.memory().alloc_from("input", input).unwrap();
    let mut printed = Vec::new();
    let ending =
        format!("{:?}", simulator.run(Launch::new(image).input(&mut buffer), &mut printed));
    Seen::new(&mut simulator, &trace, ending, printed)
}

/// Runs a stand-alone program with the engine of `config`, and holds that against the interpreter.
#[track_caller]
fn agree(image: &Image, config: &Config, input: &[u8], what: &str) -> Seen {
    let compiled = run(image, config.clone(), input);
    compiled.assert_same(&run(image, config.clone().engine(Engine::Interpreter), input), what);
    compiled
}

fn eager() -> Config {
    Config::default().spus(1).threads(1).profile(true).engine(Engine::EagerJit)
}
