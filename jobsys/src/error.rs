//! Everything that can go wrong, from registering a type to running its jobs.

use std::fmt;

use spu_fragments::{BuildError, LoadError};
use spu_sim::{ConfigError, Fault, OutOfMemory};

/// The job system's error. `Debug` prints its message too, so `main` can return one.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The simulator's settings are not valid.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// Main memory is full.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
    /// A pool is full.
    #[error(transparent)]
    PoolFull(#[from] crate::PoolFull),
    /// A fragment has raised a flag that is no event.
    #[error(transparent)]
    UnknownFlag(#[from] crate::UnknownFlag),
    /// A fragment's source does not build.
    #[error(transparent)]
    Build(#[from] BuildError),
    /// A fragment file cannot be loaded.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// An update type, or a group of it, is not well formed. Nothing has run.
    #[error("update type `{update_type}`: {problem}")]
    #[non_exhaustive]
    UpdateType {
        /// The type's name.
        update_type: String,
        /// What is wrong.
        problem: String,
    },
    /// One stream is not well formed. Nothing has run.
    #[error("stream `{stream}` of update type `{update_type}`: {problem}")]
    #[non_exhaustive]
    Stream {
        /// The type's name.
        update_type: String,
        /// The stream's name.
        stream: String,
        /// What is wrong.
        problem: String,
    },
    /// An SPU API is not well formed, or there is none of this name.
    #[error("SPU API `{api}`: {problem}")]
    #[non_exhaustive]
    Api {
        /// Its name.
        api: String,
        /// What is wrong.
        problem: String,
    },
    /// A stage has borrowed a buffer, named here, from another system's main memory.
    #[error("buffer `{0}` was allocated by another job system")]
    ForeignBuffer(String),
    /// The system that an [`Effects`](crate::Effects) was made for has a later one, or is gone.
    #[error("these effects would never expire: their job system has a later `Effects`, or is gone")]
    ReplacedEffects,
    /// The [time step](crate::JobSystem::set_time_step) is no length of time. Nothing has run.
    #[error("the time step is {0} seconds; give `set_time_step` a finite number from 0 up")]
    TimeStep(f32),
    /// The game has lost a stage or its results, has not renewed data for this frame, or never ends the
    /// frame. The stage that was being kicked has not run.
    #[error("{0}")]
    Frame(String),
    /// An [`Updater`](crate::Updater) can give the stage no work, whatever its instances.
    #[error("an updater is added to stage `{stage}`, and {problem}")]
    #[non_exhaustive]
    Updater {
        /// The stage's name.
        stage: String,
        /// What is wrong.
        problem: String,
    },
    /// A [`Graph`](crate::Graph) cannot be run, as when it has a cycle. Nothing of it has run.
    #[error("graph `{graph}`: {problem}")]
    #[non_exhaustive]
    Graph {
        /// Its name.
        graph: String,
        /// What is wrong.
        problem: String,
    },
    /// A [`Task`](crate::Task) is not well formed, or its closure has failed.
    #[error("task `{task}`: {problem}")]
    #[non_exhaustive]
    Task {
        /// Its name.
        task: String,
        /// What is wrong, or the closure's own error.
        problem: crate::TaskError,
    },
    /// The PPU asks for a buffer that a graph has on loan. It names the buffer and the groups.
    #[error("{0}")]
    OnLoan(String),
    /// An object is in a cell that its [`Grid`](crate::Grid) does not have.
    #[error(
        "grid `{grid}` has {cells} cells, and object {index} is in cell {cell}; clamp its position, or \
         give it `Grid::NO_CELL`"
    )]
    #[non_exhaustive]
    OutsideGrid {
        /// The grid's name.
        grid: String,
        /// How many cells it has.
        cells: u32,
        /// The object's index in its buffer or pool.
        index: u32,
        /// The cell that it was given.
        cell: u32,
    },
    /// A `u32` cannot hold the total of a [`PrefixSum`](crate::PrefixSum).
    #[error("the values of `{buffer}` add up to {total}, which a `u32` cannot hold")]
    #[non_exhaustive]
    SumOverflow {
        /// The buffer's name.
        buffer: String,
        /// Their sum.
        total: u64,
    },
    /// A file for editors cannot be written.
    #[error("cannot write {}: {problem}", path.display())]
    #[non_exhaustive]
    Write {
        /// The file.
        path: std::path::PathBuf,
        /// Why not.
        problem: std::io::Error,
    },
    /// A job faulted. Its stage has changed no memory and sent no commands, and nor has a graph from its
    /// node on.
    #[error(transparent)]
    Fault(#[from] Box<Fault>),
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error {
    /// The fault, if that is what this is.
    pub fn fault(&self) -> Option<&Fault> {
        match self {
            Error::Fault(fault) => Some(fault),
            _ => None,
        }
    }

    pub(crate) fn in_type(update_type: &str, problem: impl Into<String>) -> Error {
        Error::UpdateType { update_type: update_type.into(), problem: problem.into() }
    }

    pub(crate) fn in_stream(update_type: &str, stream: &str, problem: impl Into<String>) -> Error {
        Error::Stream {
            update_type: update_type.into(),
            stream: stream.into(),
            problem: problem.into(),
        }
    }
}

/// A result whose error is the job system's.
pub type Result<T, E = Error> = std::result::Result<T, E>;
