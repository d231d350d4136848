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

fn own_kernels() -> Vec<PathBuf> {
    kernels(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kernels"))
}

/// Runs a kernel from `source`, checks what it prints, and gives its cycles.
fn cycles(kernel: &Path, source: &Path, level: OptLevel) -> u64 {
    let program = Build::new().file(source).optimize(level).program().unwrap();
    let run = run_program(program.image(), Config::default().spus(1).max_cycles(1 << 28), &[]);
    let expected = fs::read_to_string(kernel.with_extension("expected")).unwrap();
    assert_eq!((run.result, run.text), (Ok(0), expected), "{} at {level:?}", source.display());
    run.stats.cycles
}

/// The cycles at each of `LEVELS`, with a row of the table that shows them.
fn measure(kernel: &Path) -> ([u64; 4], String) {
    let all @ [o0, os, o1, o2] = LEVELS.map(|level| cycles(kernel, kernel, level));
    (all, format!("{:<10} {o0:>9} {os:>9} {o1:>9} {o2:>9}", kernel.file_stem().unwrap().display()))
}

const LEVELS: [OptLevel; 4] = [OptLevel::O0, OptLevel::Os, OptLevel::O1, OptLevel::O2];
const HEADING: &str = "kernel           -O0       -Os       -O1       -O2";

#[test]
fn our_code_is_faster_than_gccs_best() {
    let Some(folder) = common::shared("kernels") else { return };
    let mut table = format!("{HEADING}       GCC  ratio\n");
    let mut ratios = Vec::new();
    for (kernels, folder) in
        [(kernels(&folder), folder.clone()), (own_kernels(), folder.join("project"))]
    {
        for kernel in kernels {
            let gccs = folder.join(kernel.with_extension("gcc.s").file_name().unwrap());
            let ([.., ours], row) = measure(&kernel);
            let theirs = cycles(&kernel, &gccs, OptLevel::O2);
            let ratio = ours as f64 / theirs as f64;
            table += &format!("{row} {theirs:>9} {ratio:>6.2}\n");
            ratios.push(ratio);
        }
    }
    let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
    println!("{table}geometric mean {mean:.2}");
    assert!(mean <= 0.6 && ratios.iter().all(|&ratio| ratio <= 1.0), "{table}");
}

/// Their expected values come from a host's C compiler.
#[test]
fn more_kernels_are_right_at_every_level_and_gain_by_optimising() {
    for kernel in own_kernels() {
        let ([o0, os, o1, o2], row) = measure(&kernel);
        assert!(o2 <= o1 && o1 < os && os < o0, "{HEADING}\n{row}");
    }
}
