//! What a build found on disk, so that hot reload can tell whether another would find the same.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::input::read_bytes;

/// Every path that a [`Loader`](crate::Loader) has tried, with what was there. A path with no file
/// counts too, since a file that appears there would be used. Clones share the record, so it outlasts a
/// build that fails.
#[derive(Clone, Debug, Default)]
pub struct Lookups(Arc<Mutex<BTreeMap<PathBuf, FileState>>>);

/// Times of change are too coarse, and editors' ways of saving too many, to go by anything but contents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum FileState {
    NoFile,
    Unreadable,
    File {
        /// Where links lead, which decides whether two paths are one file to `#pragma once`.
        target: Option<PathBuf>,
        hash: u64,
    },
}

impl FileState {
    /// Of reading `path`, which gave these bytes or failed.
    pub fn of_reading(path: &Path, bytes: Option<&[u8]>) -> FileState {
        match bytes {
            _ if !path.is_file() => FileState::NoFile,
            None => FileState::Unreadable,
            Some(bytes) => {
                let mut hasher = DefaultHasher::new();
                bytes.hash(&mut hasher);
                FileState::File { target: fs::canonicalize(path).ok(), hash: hasher.finish() }
            }
        }
    }

    fn now(path: &Path) -> FileState {
        // Reading a pipe might never end.
        if !path.is_file() {
            return FileState::NoFile;
        }
        FileState::of_reading(path, read_bytes(path).ok().as_deref())
    }
}

impl Lookups {
    /// Whether any of the paths would give something else now.
    pub fn have_changed(&self) -> bool {
        self.states().iter().any(|(path, state)| FileState::now(path) != *state)
    }

    /// A path's first state stays, so that a change in the middle of a build is seen afterwards.
    pub(crate) fn note(&self, path: &Path, state: FileState) {
        self.states().entry(path.to_owned()).or_insert(state);
    }

    fn states(&self) -> MutexGuard<'_, BTreeMap<PathBuf, FileState>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
