//! Opens the files that the product reads, and remembers them so that no output replaces one.
//!
//! The record belongs to the process. Files are read far from where outputs are written (a header deep
//! in a build, a script that the debugger is told to obey), and a list that each caller had to pass
//! along would miss some.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{self, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The largest source or ELF file, in bytes.
pub const MAX_FILE_SIZE: usize = 16 << 20;

/// By absolute path, each with its path as it was first given.
static INPUTS: Mutex<BTreeMap<PathBuf, PathBuf>> = Mutex::new(BTreeMap::new());

fn inputs() -> MutexGuard<'static, BTreeMap<PathBuf, PathBuf>> {
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Opens a file for reading. From then on no [`OutputFile`](crate::OutputFile) replaces it.
pub fn open_input(path: &Path) -> io::Result<File> {
    let file = File::open(path)?;
    inputs().entry(path::absolute(path)?).or_insert_with(|| path.to_owned());
    Ok(file)
}

/// Reads an [input](open_input) of at most [`MAX_FILE_SIZE`] bytes.
pub fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open_input(path)?.take(MAX_FILE_SIZE as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_FILE_SIZE {
        let message = format!("the file is over the limit of {} MiB", MAX_FILE_SIZE >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(bytes)
}

/// The input that is the file at `path`, as it was named.
pub(crate) fn input_at(path: &Path) -> Option<PathBuf> {
    if !path.is_file() {
        return None;
    }
    inputs().iter().find(|(input, _)| is_same_file(input, path)).map(|(_, name)| name.clone())
}

/// Whether both paths lead to one regular file, through any links.
pub(crate) fn is_same_file(first: &Path, second: &Path) -> bool {
    // The comparison opens both, which on a named pipe would wait for its other end.
    first.is_file() && second.is_file() && same_file::is_same_file(first, second).unwrap_or(false)
}
