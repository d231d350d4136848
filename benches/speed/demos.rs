//! Whole demos: the engines, host threads, the checker, the trace, and plain Rust.

use std::io;

use rayon::prelude::*;
use spu_demos::{DEMOS, plain_version};
use spu_jobs::harness::{Game, GameInfo, Options};
use spu_jobs::{Config, Engine, Machine};

use crate::{Rounds, geometric_mean, seconds};

pub const INSTANCES: usize = 100_000;
pub const FRAMES: u32 = 50;
/// Each demo's tuned variant. `noise` has a benchmark of its own.
pub const GAMES: [(&str, &str); 6] = [
    ("truck", "streamed"),
    ("pickup", "tuned"),
    ("jets", "tuned"),
    ("zombies", "tuned"),
    ("drones", "streamed"),
    ("effects", "tuned"),
];

/// One run of a demo, from nothing: it compiles its C, and the JIT starts cold.
pub struct Run {
    demo: &'static GameInfo,
    options: Options,
    frames: u32,
    traced: bool,
}

impl Run {
    /// As the `spu` command would run it.
    pub fn new(name: &str, instances: usize, frames: u32) -> Run {
        let demo = DEMOS.iter().find(|demo| demo.name == name).unwrap();
        let mut options = demo.options();
        options.variant =
            GAMES.iter().find(|game| game.0 == name).map_or(options.variant, |it| it.1);
        options.instances = instances;
        Run { demo, options, frames, traced: false }.with(|config| config.profile(true))
    }

    fn with(mut self, change: impl FnOnce(Config) -> Config) -> Run {
        self.options.config = change(self.options.config);
        self
    }

    fn untimed(self) -> Run {
        self.with(|config| config.profile(false).timing(false))
    }

    /// The trace is formatted in full, and then thrown away.
    pub fn traced(self) -> Run {
        Run { traced: true, ..self }
    }

    pub fn play(self) -> Box<dyn Game> {
        let mut game = self.start();
        self.play_frames(&mut *game);
        game
    }

    pub fn start(&self) -> Box<dyn Game> {
        self.demo.start(&self.options).unwrap()
    }

    pub fn play_frames(&self, game: &mut dyn Game) {
        if self.traced {
            game.simulator().start_trace(io::sink());
        }
        for _ in 0..self.frames {
            game.frame().unwrap();
        }
        game.simulator().finish_trace().unwrap();
    }
}

pub fn run() {
    println!("{INSTANCES} instances for {FRAMES} frames, on 2 host threads");
    println!(
        "demo     ns/instance  rayon  simulated/host  interpreter/JIT  1 thread/2  checker  trace  timing"
    );
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let mut ratios = Vec::new();
    for (name, _) in GAMES {
        let usual = || Run::new(name, INSTANCES, FRAMES).with(|config| config.threads(2));
        let mut game = usual().play();
        let simulated = Machine::default().milliseconds(game.simulator().cycles()) / 1e3;
        let mut plain = plain_version(&*game).expect("each game has a plain version");
        let mut plain_frame = || {
            let tasks = plain.tasks(4096);
            pool.install(|| tasks.into_par_iter().for_each(|task| task()));
        };
        let [interpreter, alone, jit, unchecked, traced, untimed] = [0, 1, 2, 3, 4, 5];
        let rounds = Rounds::new(3, || {
            [
                usual().with(|config| config.engine(Engine::Interpreter)),
                usual().with(|config| config.threads(1)),
                usual(),
                usual().with(|config| config.check(false)),
                usual().traced(),
                usual().untimed(),
            ]
            .map(|run| seconds(|| run.play()))
        });
        let rayon = Rounds::new(3, || [seconds(|| (0..FRAMES).for_each(|_| plain_frame()))]).of(0);
        let each = 1e9 / (INSTANCES as f64 * f64::from(FRAMES));
        println!(
            "{name:<8} {:11.0} {:6.1} {:15.3} {:16.2} {:11.2} {:8.2} {:6.2} {:7.2}",
            rounds.of(jit) * each,
            rayon * each,
            simulated / rounds.of(jit),
            rounds.ratio(interpreter, jit),
            rounds.ratio(alone, jit),
            rounds.ratio(jit, unchecked),
            rounds.ratio(traced, jit),
            rounds.ratio(jit, untimed)
        );
        ratios.push([interpreter, alone].map(|side| rounds.ratio(side, jit)));
    }
    let [engines, threads] =
        [0, 1].map(|side| geometric_mean(&ratios.iter().map(|it| it[side]).collect::<Vec<_>>()));
    println!("geometric mean {engines:45.2} {threads:11.2}");

    let rounds = Rounds::new(9, || {
        [Engine::Jit, Engine::Interpreter].map(|it| {
            seconds(|| Run::new("truck", 1000, 1).with(|config| config.engine(it)).play())
        })
    });
    let [jit, interpreter] = [0, 1].map(|side| rounds.of(side) * 1e3);
    println!("one frame of 1000 trucks: {jit:.1} ms with the JIT, {interpreter:.1} ms without");
}

/// How near a whole game comes to the speed of play.
pub fn play() {
    const UNITS: usize = 20_000;
    const FRAMES: u32 = 300;
    let usual = || Run::new("skirmish", UNITS, FRAMES).with(|config| config.threads(2));
    let rounds = Rounds::new(3, || {
        [usual(), usual().untimed()].map(|run| {
            let mut game = run.start();
            f64::from(FRAMES) / seconds(|| run.play_frames(&mut *game))
        })
    });
    println!("`skirmish` with {UNITS} units for {FRAMES} frames, on 2 host threads");
    println!("frames a host second: {:.1}, and {:.1} without timing", rounds.of(0), rounds.of(1));
}
