//! Generated programs must print the same through Clang as through our own C compiler.
//!
//! `SPU_CLANG_COUNT` and `SPU_DIFFERENTIAL_SEED` set how many there are and the first seed.

use std::path::Path;
use std::{fs, panic};

use rayon::prelude::*;
use spu_fragments::{Build, BuildExt, OptLevel};

use crate::common::clang::{clangs, through};
use crate::generator::{PRELUDE, Program};
use crate::programs::setting;
use crate::{run_build, run_on_spu};

const LEVELS: [OptLevel; 5] =
    [OptLevel::O2, OptLevel::O0, OptLevel::O2, OptLevel::Os, OptLevel::O1];

/// The kinds of program, the installed Clangs and the levels all take turns.
#[test]
fn generated_programs_print_the_same_through_clang() {
    let (clangs, first) = (clangs(), setting("SPU_DIFFERENTIAL_SEED", 0));
    let seeds = first..first + if clangs.is_empty() { 0 } else { setting("SPU_CLANG_COUNT", 30) };
    let difference = |seed: u64| {
        let program = if seed % 3 == 2 { Program::of_loops(seed) } else { Program::generate(seed) };
        let source = format!("{PRELUDE}\n{}", program.text(""));
        let (clang, level) =
            (&clangs[seed as usize % clangs.len()], LEVELS[seed as usize % LEVELS.len()]);
        let expected = run_on_spu(&source, OptLevel::O1).unwrap();
        let build =
            || Build::new().settings(through(clang)).optimize(level).source("program.c", &source);
        let printed = panic::catch_unwind(|| run_build(build())).unwrap_or(Err("panicked".into()));
        (printed != Ok(expected)).then(|| {
            let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("clang-{seed}.c"));
            fs::write(&path, &source).unwrap();
            format!(
                "{} by {clang} at {level:?}: {}",
                path.display(),
                printed.err().unwrap_or("it differs".into())
            )
        })
    };
    let failures: Vec<_> = seeds.into_par_iter().filter_map(difference).collect();
    assert!(failures.is_empty(), "{} differ:\n{}", failures.len(), failures.join("\n"));
}
