//! What can go wrong in building and loading.

use std::path::PathBuf;
use std::{fmt, io};

use spu_source::Diagnostics;

use crate::demangle;

/// Why a [`Build`](crate::Build) failed. `Debug` prints as `Display` does, so that `unwrap` shows
/// the source lines.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// The sources have errors, which come with any warnings.
    #[error(transparent)]
    Source(#[from] Diagnostics),
    /// A source file could not be read.
    #[error("cannot read {}: {error}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        error: io::Error,
    },
    /// An object file is damaged, or holds what cannot be linked.
    #[error("cannot link {}: {error}", path.display())]
    Object {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        error: LoadError,
    },
    /// A file is in no language that can be built.
    #[error("{name} {reason}")]
    Language {
        /// The file.
        name: String,
        /// What it is instead.
        reason: &'static str,
    },
    /// It is not clear where execution starts.
    #[error("{0}")]
    NoEntry(String),
    /// Code and data are over the limit of a fragment, or do not fit the local store.
    #[error("code and data take {size} bytes, but the limit is {limit}{}", list(largest))]
    TooLarge {
        /// The bytes needed.
        size: u64,
        /// The bytes allowed.
        limit: u32,
        /// The largest symbols and their sizes, largest first.
        largest: Vec<(String, u32)>,
    },
    /// The linked result could not be written as an ELF file.
    #[error("cannot write the ELF file: {0}")]
    Output(String),
}

fn list(largest: &[(String, u32)]) -> String {
    let lines: String = largest
        .iter()
        .map(|(name, size)| format!("\n{size:>10}  {}", demangle::name(name)))
        .collect();
    format!("; the largest symbols are:{lines}")
}

impl fmt::Debug for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Why an ELF file could not be read, or a fragment not placed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The file could not be read.
    #[error("cannot read {}: {error}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        error: io::Error,
    },
    /// It is sound, but not the kind of file asked for.
    #[error("{0}")]
    WrongKind(String),
    /// It is cut short or damaged.
    #[error("the ELF file is cut or corrupt: {0}")]
    Corrupt(String),
    /// A fragment cannot go where it was asked to.
    #[error("cannot load the fragment at {address:#x}: {reason}")]
    Address {
        /// The address asked for.
        address: u32,
        /// What is wrong with it.
        reason: String,
    },
}
