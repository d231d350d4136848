//! Small games that show the SPU job system. They use only its public API, and run on the harness.

mod drones;
mod effects;
mod jets;
mod noise;
mod pickup;
mod plain;
mod random;
mod skirmish;
mod terrain;
mod truck;
mod vectors;
mod zombies;

use spu_fragments::Build;
use spu_harness::{Game, GameInfo, Options, Source, source};

pub use plain::{Plain, Task, plain_version};

/// The loop of the naive variants.
const ONE_AT_A_TIME: Source = source!("one_at_a_time.h");

/// Every demo.
pub const DEMOS: &[GameInfo] = &[
    truck::DEMO,
    pickup::DEMO,
    jets::DEMO,
    zombies::DEMO,
    drones::DEMO,
    effects::DEMO,
    noise::DEMO,
    skirmish::DEMO,
];

/// The demos are made for up to a million instances, and tested with that many.
const fn demo<G: Game>(name: &'static str) -> GameInfo {
    GameInfo::new::<G>(name).most_instances(1_000_000)
}

/// The build of the update with this name: a function of `module` in the `rust` variant, and else a C file.
fn build(options: &Options, module: &str, name: &str) -> Build {
    match options.variant {
        "rust" => options.build(module).entry(name),
        _ => options.build(&format!("{name}.c")),
    }
}

/// The name of the variant's first source, which includes the others.
fn first_source(options: &Options) -> &'static str {
    let (name, _) = options.sources().next().expect("every variant has sources");
    name
}
