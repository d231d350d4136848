//! Every variant of every demo.

use spu_demos::DEMOS;
use spu_jobs::harness::{GameInfo, Options};
use spu_jobs::{Config, Engine};

use crate::{Seen, TraceFile, has_jit};

fn play(demo: &GameInfo, options: &Options, config: Config, frames: usize) -> Seen {
    let mut options = options.clone();
    options.config = config.profile(true);
    let mut game = demo.start(&options).unwrap();
    let trace = TraceFile::of(game.simulator());
    let failure = (0..frames).find_map(|_| game.frame().err()).map(|error| error.to_string());
    let ending = format!("{}; {failure:?}", game.score());
    Seen::new(game.simulator(), &trace, ending, Vec::new())
}

fn agree(demo: &GameInfo, options: &Options, engine: Engine, frames: usize) -> Seen {
    let compiled = play(demo, options, Config::default().engine(engine).threads(2), frames);
    let interpreter = Config::default().engine(Engine::Interpreter).threads(1);
    let what = format!("{} ({})", demo.name, options.variant);
    compiled.assert_same(&play(demo, options, interpreter, frames), &what);
    compiled
}

#[test]
fn every_variant_is_the_same_when_all_is_compiled() {
    for demo in DEMOS.iter().filter(|_| has_jit()) {
        for variant in crate::common::variants_of(demo) {
            let mut options = demo.options();
            options.variant = variant.name;
            options.instances = options.instances.min(400);
            let seen = agree(demo, &options, Engine::EagerJit, 3);
            let share = seen.compiled_share();
            assert!(share > 0.7 || share.is_nan(), "{} ({}): {share}", demo.name, variant.name);
        }
    }
}

#[test]
fn a_long_run_is_compiled_and_one_frame_is_not() {
    let truck = DEMOS.iter().find(|demo| demo.name == "truck").unwrap();
    if has_jit() {
        assert!(agree(truck, &truck.options(), Engine::Jit, 1).engine.instructions_compiled < 300);
        assert!(agree(truck, &truck.options(), Engine::Jit, 60).compiled_share() > 0.5);
    }
}
