//! The C compiler's optimiser and code generator: what they make, and what they promise not to.

mod arithmetic;
mod convention;
mod listings;
mod loops;
mod races;
mod size;

use spu_fragments::{Build, OptLevel};
use spu_sim::{Config, ProgramRun, run_program};

const LEVELS: [OptLevel; 4] = [OptLevel::O0, OptLevel::Os, OptLevel::O1, OptLevel::O2];

fn build(source: &str, level: OptLevel) -> Build {
    Build::new().source("test.c", source).optimize(level)
}

fn run_build(build: &Build, input: &[u8]) -> ProgramRun {
    let program = build.program().unwrap_or_else(|error| panic!("{error}"));
    run_program(program.image(), Config::default().spus(1).max_cycles(1 << 30), input)
}

fn run(source: &str, level: OptLevel, input: &[u8]) -> ProgramRun {
    run_build(&build(source, level), input)
}

/// Requires a program to exit with this status at every level.
fn assert_exits(source: &str, status: u32) {
    for level in LEVELS {
        let result = run(source, level, &[0; 4096]).result.map_err(|fault| fault.to_string());
        assert_eq!(result, Ok(status), "at {level:?}");
    }
}
