//! C++, and the front end for LLVM's IR that it goes through.

#[path = "../common/mod.rs"]
mod common;

mod commands;
mod faults;
mod fragments;
mod ir;
mod programs;

use spu_fragments::Build;
use spu_sim::{Config, ProgramRun};

fn has_clang() -> bool {
    !common::clang::clangs().is_empty()
}

/// Builds a program and runs it on 4,096 zero bytes of input.
fn run(build: Build) -> Result<ProgramRun, String> {
    let program = build.program().map_err(|error| error.to_string())?;
    let config = Config::default().spus(1).threads(1).max_cycles(100_000_000);
    Ok(spu_sim::run_program(program.image(), config, &[0; 4096]))
}

/// What a program prints, or why it does not end well.
fn printed(build: Build) -> Result<String, String> {
    match run(build)? {
        ProgramRun { result: Ok(0), text, .. } => Ok(text),
        ProgramRun { result: Ok(status), text, .. } => Err(format!("{text}exit status {status}")),
        ProgramRun { result: Err(fault), text, .. } => Err(format!("{text}{fault}")),
    }
}
