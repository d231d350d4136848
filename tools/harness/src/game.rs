//! What the harness asks of a game.

use std::any::Any;

use anyhow::Result;
use clap::{ArgMatches, Args, FromArgMatches};
use spu_jobsys::Reload;
use spu_report::Scene;
use spu_sim::Simulator;

use crate::options::Options;
use crate::system::System;
use crate::terminal::BadUsage;
use crate::verify::Mismatch;

/// A game that is running. The harness may start it many times in one process, and the same options
/// must give the same game each time.
pub trait Game: Any {
    /// Its own flags, as a struct that derives [`clap::Args`], or `()` if it has none.
    type Flags: Args
    where
        Self: Sized;

    /// Gets a job system from [`Options::job_system`], registers its update types, and makes its world.
    fn start(options: &Options, flags: Self::Flags) -> Result<Self>
    where
        Self: Sized;

    /// Its job system: `&mut self.system`.
    fn system(&mut self) -> &mut dyn System;

    /// Plays one frame, and gives its cycles, which [`end_frame`](spu_jobsys::JobSystem::end_frame) returns.
    fn frame(&mut self) -> Result<u64>;

    /// Plays one frame for `--verify`, and holds it against a reference with the functions of
    /// [`verify`](crate::verify).
    fn verified_frame(&mut self) -> Result<u64> {
        let message =
            "--verify needs a reference, and this game has none; see `Game::verified_frame`";
        Err(BadUsage(message.into()).into())
    }

    /// What has happened so far, in a few words.
    fn score(&self) -> String {
        String::new()
    }

    /// Shows the world as the last frame left it, for `--report`.
    fn draw(&self, _scene: &mut Scene) {}

    /// Takes up changes to its files for `--watch`, and says what came of each. After an `Err` the old
    /// code is still running. Only a game with more to reload than fragments needs its own.
    fn reload(&mut self) -> Vec<Result<String, String>> {
        let describe =
            |it: &Reload| if it.result.is_ok() { Ok(it.to_string()) } else { Err(it.to_string()) };
        self.system().reload().iter().map(describe).collect()
    }

    /// Whether [`Game::picture`] will have one.
    fn has_picture(&self) -> bool {
        false
    }

    /// A PNG file of what it has painted, for `--output`.
    fn picture(&self) -> Option<Vec<u8>> {
        None
    }
}

impl dyn Game {
    /// The machine that it runs on.
    pub fn simulator(&mut self) -> &mut Simulator {
        self.system().simulator()
    }

    /// Plays a frame, with or without its reference.
    pub(crate) fn play_frame(&mut self, verify: bool) -> Result<u64> {
        if verify { self.verified_frame() } else { self.frame() }
    }

    /// Plays its first frames to their end, and gives the cycles of each.
    pub(crate) fn play_frames(
        &mut self,
        count: u32,
        verify: bool,
        mut frame_done: impl FnMut(),
    ) -> Result<Vec<u64>> {
        let mut cycles = Vec::new();
        for frame in 0..count {
            match self.play_frame(verify) {
                Ok(frame_cycles) => cycles.push(frame_cycles),
                Err(error) if error.is::<Mismatch>() => {
                    return Err(
                        error.context(format!("frame {frame} differs from the Rust version"))
                    );
                }
                Err(error) => return Err(error),
            }
            frame_done();
        }
        self.system().wait_for_all()?;
        Ok(cycles)
    }
}

/// The name and the text of a fragment's source or header. [`source!`](crate::source) makes one.
pub type Source = (&'static str, &'static str);

/// Embeds the file of this name, beside the Rust file that says so, as a [`Source`].
#[macro_export]
macro_rules! source {
    ($name:literal) => {
        ($name, include_str!($name))
    };
}

/// One way to run a game, which `--variant` chooses.
#[derive(Debug)]
pub struct Variant {
    /// Its name on the command line.
    pub name: &'static str,
    /// What sets it apart.
    pub about: &'static str,
    /// The sources that it has besides the game's.
    pub sources: &'static [Source],
}

/// What is known of a [`Game`] before it starts.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct GameInfo {
    /// Its name in help, summaries and reports.
    pub name: &'static str,
    /// What it is, in a line.
    pub about: &'static str,
    /// The ways in which it can be run. The first is the default.
    pub variants: &'static [Variant],
    /// How many instances it has by default, or 0 if it takes no `--instances`.
    pub instances: u32,
    /// How many frames it runs by default.
    pub frames: u32,
    pub(crate) most_instances: u32,
    pub(crate) sources: &'static [Source],
    pub(crate) package: Option<&'static str>,
    pub(crate) add_flags: fn(clap::Command) -> clap::Command,
    start: fn(&Options, &ArgMatches) -> Result<Box<dyn Game>>,
}

impl GameInfo {
    /// A game that plays 60 frames, and has no variants and no `--instances`.
    pub const fn new<G: Game>(name: &'static str) -> GameInfo {
        GameInfo {
            name,
            about: "",
            variants: &[],
            instances: 0,
            frames: 60,
            most_instances: u32::MAX,
            sources: &[],
            package: None,
            add_flags: G::Flags::augment_args,
            start: |options, flags| {
                Ok(Box::new(G::start(options, G::Flags::from_arg_matches(flags)?)?))
            },
        }
    }

    /// Says what it is, in a line.
    pub const fn about(self, about: &'static str) -> Self {
        GameInfo { about, ..self }
    }

    /// Gives it `--variant`. The first is the default.
    pub const fn variants(self, variants: &'static [Variant]) -> Self {
        GameInfo { variants, ..self }
    }

    /// Gives it `--instances`, with this default.
    pub const fn instances(self, instances: u32) -> Self {
        GameInfo { instances, ..self }
    }

    /// Has `--instances` refuse more than this.
    pub const fn most_instances(self, most_instances: u32) -> Self {
        GameInfo { most_instances, ..self }
    }

    /// Sets the default of `--frames`.
    pub const fn frames(self, frames: u32) -> Self {
        GameInfo { frames, ..self }
    }

    /// Embeds the sources and headers that [`Options::build`] builds from.
    pub const fn sources(self, sources: &'static [Source]) -> Self {
        GameInfo { sources, ..self }
    }

    /// Names its package's folder: `env!("CARGO_MANIFEST_DIR")`. While that is there, sources are read
    /// from its `src`, so that an edit needs no rebuild, and the files for editors are kept up to date.
    pub const fn package(self, folder: &'static str) -> Self {
        GameInfo { package: Some(folder), ..self }
    }

    /// What it runs with if no flag is given.
    pub fn options(&self) -> Options {
        Options::new(*self)
    }

    /// Starts it, for a test or a benchmark that plays its frames itself.
    pub fn start(&self, options: &Options) -> Result<Box<dyn Game>> {
        let flags = match &options.flags {
            Some(flags) => flags,
            None => &(self.add_flags)(clap::Command::new(self.name))
                .try_get_matches_from([self.name])?,
        };
        options.has_given_system.set(false);
        let game = (self.start)(options, flags)?;
        anyhow::ensure!(
            options.has_given_system.get(),
            "`Game::start` must get its job system from `Options::job_system`, or no flag would reach it"
        );
        Ok(game)
    }
}
