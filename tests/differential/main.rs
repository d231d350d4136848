//! Our C compiler and library against the host's.

#[path = "../common/mod.rs"]
mod common;

mod accuracy;
mod clang;
mod generator;
mod library;
mod planted;
mod programs;

use std::fs;
use std::process::Command;

use spu_fragments::{Build, OptLevel};
use spu_sim::Config;

/// Far more than any of the programs needs.
const MAX_CYCLES: u64 = 4_000_000_000;

fn host_compiler() -> Command {
    Command::new(std::env::var_os("CC").unwrap_or("cc".into()))
}

fn host_has_compiler() -> bool {
    let found = host_compiler().arg("--version").output().is_ok_and(|it| it.status.success());
    if !found {
        common::skip("a C compiler for the host");
    }
    found
}

/// What a program prints on the host. `SPU_HOST_CFLAGS` adds options, such as a sanitizer.
fn run_on_host(source: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("host.c"), source).unwrap();
    let succeed = |command: &mut Command| {
        let output = command.current_dir(&folder).output().unwrap();
        assert!(
            output.status.success(),
            "{command:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    };
    succeed(
        host_compiler()
            .args(["-w", "-funsigned-char", "-ffp-contract=off", "host.c", "-o", "host", "-lm"])
            .args(std::env::var("SPU_HOST_CFLAGS").unwrap_or_default().split_whitespace()),
    );
    succeed(&mut Command::new(folder.path().join("host")))
}

/// What a program prints on a simulated SPU, or why it does not end well.
fn run_on_spu(source: &str, level: OptLevel) -> Result<String, String> {
    run_build(Build::new().source("program.c", source).optimize(level))
}

fn run_build(build: Build) -> Result<String, String> {
    let program = build.program().map_err(|error| error.to_string())?;
    let config = Config::default().spus(1).threads(1).max_cycles(MAX_CYCLES);
    let run = spu_sim::run_program(program.image(), config, &[]);
    match run.result {
        Ok(0) => Ok(run.text),
        Ok(status) => Err(format!("exit status {status}")),
        Err(fault) => Err(fault.to_string()),
    }
}
