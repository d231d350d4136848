//! Small games that show the SPU job system. They use only its public API.

/// A file beside the one that says this, as an entry of [`Variant::sources`].
macro_rules! source {
    ($name:literal) => {
        ($name, include_str!($name))
    };
}

mod drones;
mod effects;
mod jets;
mod noise;
mod pickup;
mod plain;
mod random;
mod sources;
mod system;
mod truck;
mod vectors;
mod verify;
mod zombies;

use std::num::NonZero;
use std::path::PathBuf;

use spu_fragments::OptLevel;
use spu_jobsys::{Config, Fault, Reload};
use spu_report::Scene;
use spu_sim::{OutOfMemory, Simulator};

pub use plain::{Plain, Task};
pub use system::System;

/// The loop of the naive variants, as an entry of [`Variant::sources`].
const ONE_AT_A_TIME: (&str, &str) = source!("one_at_a_time.h");

/// The most instances that the demos are made for, and tested with.
pub const MAX_INSTANCES: u32 = 1_000_000;

/// Every demo.
pub const DEMOS: &[Demo] = &[
    truck::DEMO,
    pickup::DEMO,
    jets::DEMO,
    zombies::DEMO,
    drones::DEMO,
    effects::DEMO,
    noise::DEMO,
];

/// One entry of the catalogue.
#[derive(Debug)]
pub struct Demo {
    /// Its name on the command line.
    pub name: &'static str,
    /// What it shows.
    pub about: &'static str,
    /// The ways in which it can be run. The first is the default.
    pub variants: &'static [Variant],
    /// How many instances it has by default.
    pub instances: u32,
    /// How many frames it runs by default.
    pub frames: u32,
    /// Sets it up.
    pub start: fn(&Options, Config) -> Started,
}

type Started = Result<Box<dyn Game>, DemoError>;

/// One way to run a demo.
#[derive(Debug)]
pub struct Variant {
    /// Its name on the command line.
    pub name: &'static str,
    /// What sets it apart.
    pub about: &'static str,
    /// The names and texts of its fragments' sources and headers.
    pub sources: &'static [(&'static str, &'static str)],
}

/// What the user chose.
#[derive(Clone, Debug)]
pub struct Options {
    /// Which fragments to use.
    pub variant: &'static Variant,
    /// How many instances there are.
    pub instances: usize,
    /// Whether each frame is held against a plain Rust version.
    pub verify: bool,
    /// Chooses the starting state.
    pub seed: u64,
    /// See [`JobSystem::set_batch`](spu_jobsys::JobSystem::set_batch).
    pub batch: Option<NonZero<usize>>,
    /// How the fragments' C is optimised.
    pub level: OptLevel,
    /// A folder to read the variant's sources from, once [`Variant::copy_out`] has put them there.
    pub fragments: Option<PathBuf>,
}

impl Demo {
    /// What it runs with by default.
    pub fn options(&self) -> Options {
        Options {
            variant: &self.variants[0],
            instances: self.instances as usize,
            verify: false,
            seed: 1,
            batch: None,
            level: OptLevel::O2,
            fragments: None,
        }
    }
}

/// A demo that is running.
pub trait Game {
    /// Runs one frame, and gives its cycles.
    fn frame(&mut self) -> Result<u64, DemoError>;

    /// What has happened so far, in a few words.
    fn score(&self) -> String;

    /// Shows the world as the last frame left it, for a report.
    fn draw(&self, _scene: &mut Scene) {}

    /// A copy of its instances as they are now, with their update in plain Rust.
    fn plain(&self) -> Option<Box<dyn Plain>> {
        None
    }

    /// Its job system.
    fn system(&mut self) -> &mut dyn System;

    /// The machine that it runs on.
    fn simulator(&mut self) -> &mut Simulator {
        self.system().simulator()
    }

    /// Takes up the changes to the files in [`Options::fragments`], and says what came of each. After
    /// an `Err` the old code is still running.
    fn reload(&mut self) -> Vec<Result<String, String>> {
        let describe =
            |it: &Reload| if it.result.is_ok() { Ok(it.to_string()) } else { Err(it.to_string()) };
        self.system().reload().iter().map(describe).collect()
    }

    /// Whether [`Game::picture`] will have one.
    fn has_picture(&self) -> bool {
        false
    }

    /// What it has drawn, if it draws, as a PNG file.
    fn picture(&self) -> Option<Vec<u8>> {
        None
    }
}

/// Why a demo stopped.
#[derive(Debug, thiserror::Error)]
pub enum DemoError {
    /// The job system refused something, or a job faulted.
    #[error(transparent)]
    JobSystem(#[from] spu_jobsys::Error),
    /// There are too many instances for main memory.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
    /// A BIC program cannot be read or compiled.
    #[error(transparent)]
    BicSource(#[from] spu_bic::OpenError),
    /// A BIC program made a mistake.
    #[error(transparent)]
    Bic(#[from] spu_bic::RunError),
    /// A pool has no room.
    #[error(transparent)]
    PoolFull(#[from] spu_jobsys::PoolFull),
    /// A fragment has raised a flag that is no event.
    #[error(transparent)]
    UnknownFlag(#[from] spu_jobsys::UnknownFlag),
    /// The SPUs and the plain Rust version disagree.
    #[error("frame {frame} differs from the Rust version: {difference}")]
    Mismatch {
        /// The first frame that differs.
        frame: u32,
        /// What differs.
        difference: String,
    },
}

impl DemoError {
    /// Makes a [`verify::Verdict`] the error of `frame`.
    fn in_frame(frame: u32) -> impl Fn(String) -> DemoError {
        move |difference| DemoError::Mismatch { frame, difference }
    }

    /// The fault, if that is what this is.
    pub fn fault(&self) -> Option<&Fault> {
        match self {
            DemoError::JobSystem(error) => error.fault(),
            _ => None,
        }
    }
}
