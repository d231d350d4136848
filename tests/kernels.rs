//! Gameplay-style programs: what they print, and how their simulated cycles compare with GCC's.
//!
//! `cargo test --test kernels -- --nocapture` shows the tables.

mod common;

use std::fs;
use std::path::{Path, PathBuf};

use spu_fragments::{Build, OptLevel};
use spu_sim::{Config, run_program};

/// The C files of a folder, in order.
fn kernels(folder: &Path) -> Vec<PathBuf> {
    let all = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut sources: Vec<_> =
        all.filter(|path| path.extension().is_some_and(|it| it == "c")).collect();
    sources.sort();
    assert!(!sources.is_empty(), "no kernels in {}", folder.display());
    sources
}

/// Runs a kernel from its file with this extension, checks what it prints, and gives its cycles.
fn cycles(kernel: &Path, extension: &str, level: OptLevel) -> u64 {
    let source = kernel.with_extension(extension);
    let program = Build::new().file(&source).optimize(level).program().unwrap();
    let run = run_program(program.image(), Config::default().spus(1).max_cycles(1 << 28), &[]);
    let expected = fs::read_to_string(kernel.with_extension("expected")).unwrap();
    assert_eq!((run.result, run.text), (Ok(0), expected), "{} at {level:?}", source.display());
    run.stats.cycles
}

/// The cycles at `-O0`, `-Os` and `-O2`, with a row of the table that shows them.
fn measure(kernel: &Path) -> ([u64; 3], String) {
    let all @ [o0, os, o2] =
        [OptLevel::O0, OptLevel::Os, OptLevel::O2].map(|level| cycles(kernel, "c", level));
    (all, format!("{:<10} {o0:>9} {os:>9} {o2:>9}", kernel.file_stem().unwrap().display()))
}

const HEADING: &str = "kernel           -O0       -Os       -O2";

#[test]
fn our_code_keeps_up_with_gccs() {
    let Some(folder) = common::shared("kernels") else { return };
    let mut table = format!("{HEADING}   GCC -O2  ratio\n");
    let mut ratios = Vec::new();
    for kernel in kernels(&folder) {
        let (([.., ours], row), theirs) =
            (measure(&kernel), cycles(&kernel, "gcc.s", OptLevel::O2));
        let ratio = ours as f64 / theirs as f64;
        table += &format!("{row} {theirs:>9} {ratio:>6.2}\n");
        ratios.push(ratio);
    }
    let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
    println!("{table}geometric mean {mean:.2}");
    assert!(mean <= 1.25, "our code takes {mean:.2} times GCC's cycles");
}

/// Their expected values come from a host's C compiler.
#[test]
fn more_kernels_are_right_at_every_level_and_gain_by_optimising() {
    let mut table = format!("{HEADING}\n");
    for kernel in kernels(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kernels")) {
        let ([o0, os, o2], row) = measure(&kernel);
        assert!(o2 < o0 && os < o0, "{HEADING}\n{row}");
        table += &format!("{row}\n");
    }
    println!("{table}");
}
