//! The C compiler, from source text to what the simulator does with the result.

#[path = "../common/mod.rs"]
mod common;
mod diagnostics;
mod hazards;
mod limits;
mod programs;
mod specific_intrinsics;

use std::path::{Path, PathBuf};

use spu_fragments::{Build, OptLevel};
use spu_sim::{Config, ProgramRun};

const LEVELS: [OptLevel; 4] = [OptLevel::O0, OptLevel::O1, OptLevel::O2, OptLevel::Os];

/// Builds a program and runs it on 4,096 zero bytes of input.
fn run(build: Build) -> Result<ProgramRun, String> {
    let program = build.program().map_err(|error| error.to_string())?;
    let config = Config::default().spus(1).threads(1).max_cycles(50_000_000);
    Ok(spu_sim::run_program(program.image(), config, &[0; 4096]))
}

/// What is wrong with a program that should print nothing and exit with 0, at each level.
fn failures(name: &str, build: impl Fn() -> Build) -> Vec<String> {
    let failure = |level| match run(build().optimize(level)) {
        Ok(ProgramRun { result: Ok(0), text, .. }) if text.is_empty() => None,
        Ok(ProgramRun { result: Err(fault), text, .. }) => {
            Some(format!("{name} at {level:?}:\n{text}{fault}"))
        }
        Ok(ProgramRun { result, text, .. }) => {
            Some(format!("{name} at {level:?} gives {result:?}:\n{text}"))
        }
        Err(error) => Some(format!("{name} at {level:?}:\n{error}")),
    };
    LEVELS.into_iter().filter_map(failure).collect()
}

fn own_folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/c").join(name)
}

/// The `.c` files of a folder, of which there must be some.
fn c_files(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|e| e == "c")).collect();
    assert!(!files.is_empty(), "{} has no C files", folder.display());
    files.sort();
    files
}

#[track_caller]
fn assert_none(failures: impl IntoIterator<Item = String>) {
    let failures: Vec<_> = failures.into_iter().collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n\n"));
}
