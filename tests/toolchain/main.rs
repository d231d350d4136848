//! The toolchain as a whole: against outside references, on the simulator, and from the command line.

#[path = "../common/mod.rs"]
mod common;

mod commands;
mod driver;
mod editor;
mod front_end;
mod gnu;
mod inline_assembly;
mod kits;
mod library;
mod makefile;
mod objects;
mod programs;
mod references;

use spu_fragments::Build;
use spu_sim::{Config, ProgramRun};

/// Builds a program and runs it on one SPU, with 4 KiB of zeros as its input.
fn run(build: Build) -> ProgramRun {
    let config = Config::default().spus(1).threads(1).max_cycles(1_000_000_000);
    spu_sim::run_program(build.program().unwrap().image(), config, &[0; 4096])
}

fn run_source(name: &str, text: &str) -> ProgramRun {
    run(Build::new().source(name, text))
}
