//! The memory checker must find a mistake that is planted in a generated program, at its line.
//!
//! `SPU_PLANTED_COUNT` sets how many programs there are. `--nocapture` shows the share that is found.

use spu_fragments::OptLevel;

use crate::generator::{PRELUDE, Program};
use crate::programs::setting;
use crate::run_on_spu;

const LEVELS: [OptLevel; 2] = [OptLevel::O0, OptLevel::O2];

#[test]
fn planted_mistakes_are_found_at_their_lines() {
    let count = setting("SPU_PLANTED_COUNT", 60);
    let source = |text: &str| format!("{PRELUDE}\n#line 1\n{text}");
    let mut found = [0; LEVELS.len()];
    for seed in 0..count {
        let program = Program::generate(seed);
        let mut candidates = (0..200).map(|attempt| program.plant(1000 * seed + attempt));
        let is_reached = |probe: &str| run_on_spu(&source(probe), OptLevel::O0).is_err();
        let planted = candidates.find(|it| is_reached(&it.probe)).expect("some statement runs");
        let wanted = format!("{} at program.c:{}:", planted.kind, planted.line);
        for (level, found) in LEVELS.into_iter().zip(&mut found) {
            match run_on_spu(&source(&planted.text), level) {
                Err(fault) if fault.starts_with(&wanted) => *found += 1,
                other => {
                    let ending = other.err().unwrap_or("no fault".into());
                    println!(
                        "seed {seed} at {level:?}: {}\n  wanted {wanted} {ending}",
                        planted.statement
                    );
                }
            }
        }
    }
    println!("of {count}, found at {LEVELS:?}: {found:?}");
    assert!(found.iter().all(|&found| 100 * found >= 99 * count));
}
