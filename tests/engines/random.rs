//! Seeded random programs.

use std::ops::Range;

use fastrand::Rng;
use spu_jobs::Engine;

use crate::{agree, assemble, eager, generator, has_jit, words};

pub fn seeds(usual: u64) -> Range<u64> {
    let Ok(chosen) = std::env::var("SPU_SEEDS") else { return 0..usual };
    let (first, end) = chosen.split_once("..").expect("SPU_SEEDS is A..B");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn programs_with_branches_transfers_edge_floats_and_patches() {
    if !has_jit() {
        return;
    }
    let (mut compiled, mut executed, mut finished, mut faulted) = (0, 0, 0, 0);
    for seed in seeds(60) {
        let mut random = Rng::with_seed(seed);
        let mut image = assemble(&generator::generate(&mut random));
        // Code without source lines is a library's, which the profile charges to its callers.
        image.debug.lines.retain(|(addresses, _)| seed % 2 == 0 || addresses.start / 128 % 3 == 0);
        let config = eager().spus([1, 1, 1, 2][random.usize(..4)]).check(random.u8(..4) > 0);
        let limit = if random.u8(..8) == 0 { random.u64(5000..30_000) } else { 1 << 24 };
        let config = config.profile(random.bool()).max_cycles(limit);
        let seen = agree(&image, &config, &[0; generator::MEMORY], &format!("seed {seed}"));
        compiled += seen.engine.instructions_run;
        executed += seen.stats.total().instructions;
        *if seen.ending == "Ok(0)" { &mut finished } else { &mut faulted } += 1;
    }
    println!(
        "{compiled} of {executed} instructions ran compiled; {finished} ended, {faulted} faulted"
    );
    assert!(compiled * 10 > executed * 7 && finished > faulted && faulted > 0);
}

#[test]
fn arbitrary_words() {
    if !has_jit() {
        return;
    }
    let (mut compiled, mut executed) = (0, 0);
    for seed in seeds(200) {
        let code = words::generate(&mut Rng::with_seed(seed));
        let config = words::config(&code).engine(Engine::EagerJit).max_cycles(50_000);
        let seen =
            agree(&words::image(&code), &config, &[0; words::MEMORY], &format!("seed {seed}"));
        compiled += seen.engine.instructions_run;
        executed += seen.stats.total().instructions;
    }
    assert!(compiled * 2 > executed, "{compiled} of {executed} instructions ran compiled");
}
