//! The host's side of a program's C library: its descriptors, its streams and its one folder.

mod descriptors;
mod errno;
mod folder;
mod streams;

use std::fmt;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use descriptors::Descriptor;
pub(crate) use descriptors::{Status, flags};
pub(crate) use errno::Errno;
use folder::Folder;
use streams::Stream;
pub(crate) use streams::{STDERR, STDIN, STDOUT};

/// What programs can reach through `stdio.h` and `unistd.h`. By default their input is empty, and they
/// open no file.
///
/// Clones are the same thing. As in one process, the SPUs that have them share what is open.
#[derive(Clone, Default)]
pub struct Files(Arc<Mutex<Table>>);

impl Files {
    /// Lets programs read, write, make and remove what is under `path`, which is where their relative
    /// names start. No name leads outside: neither an absolute one, nor one with `..` or a link.
    pub fn folder(self, path: impl AsRef<Path>) -> io::Result<Files> {
        self.table().folder.grant(path.as_ref())?;
        Ok(self)
    }

    /// Gives programs a standard input.
    pub fn stdin(self, input: impl Read + Send + 'static) -> Files {
        self.table().input = Box::new(input);
        self
    }

    /// The first few names that programs were refused, for lying outside the folder or for want of one.
    pub fn refused(&self) -> Vec<String> {
        self.table().folder.refused.clone()
    }

    pub(crate) fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Files").finish_non_exhaustive()
    }
}

/// All that is open.
pub(crate) struct Table {
    pub folder: Folder,
    input: Box<dyn Read + Send>,
    descriptors: Vec<Option<Descriptor>>,
    /// By newlib's numbers.
    streams: Vec<Option<Stream>>,
}

impl Default for Table {
    fn default() -> Table {
        Table {
            folder: Folder::default(),
            input: Box::new(io::empty()),
            descriptors: descriptors::standard(),
            streams: streams::standard(),
        }
    }
}

/// The most descriptors, and the most streams.
const MOST_OPEN: u32 = 256;

/// The lowest free place from `first` on. It exists afterwards.
fn free_place<T>(places: &mut Vec<Option<T>>, first: u32) -> Result<u32, Errno> {
    let is_free = |&place: &u32| places.get(place as usize).is_none_or(Option::is_none);
    let place = (first..MOST_OPEN).find(is_free).ok_or(Errno::EMFILE)?;
    places.resize_with(places.len().max(place as usize + 1), || None);
    Ok(place)
}
