//! A game's command line. The game implements [`Game`] and calls [`main`], and then has statistics, the
//! verdict, the report, `--watch`, `--verify`, and the commands of [`commands`]. A game that keeps its
//! own main loop uses a [`Session`].
//!
//! The public modules are the parts that the `spu` command shares. Games need only [`verify`].

pub mod commands;
mod editor;
pub mod ending;
pub mod figures;
mod game;
mod host_trace;
pub mod invocation;
mod marks;
mod options;
pub mod pipeline;
pub mod progress;
mod prompt;
mod ranges;
pub mod recording;
mod session;
mod signals;
pub mod simulation;
mod streamed_file;
mod summary;
mod system;
pub mod terminal;
mod verdict;
pub mod verify;

pub use anyhow::{Error, Result};
pub use clap;
pub use commands::main;
pub use game::{Game, GameInfo, Source, Variant};
pub use options::Options;
pub use session::{Session, SessionFlags};
pub use system::System;
