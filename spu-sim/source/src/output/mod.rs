//! The one way in which the product writes a file.
//!
//! An output is written to a draft beside its name, and takes the name only when it is whole. It never
//! replaces an [input](crate::open_input), another output or a read-only file.

mod destination;
mod draft;

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::input::{input_at, is_same_file};
use destination::Destination;
use draft::Draft;
pub use draft::abandon_drafts;

/// Why a file was not written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {problem}", path.display())]
pub struct WriteError {
    /// The file, as it was named.
    pub path: PathBuf,
    /// What went wrong.
    pub problem: io::Error,
}

impl From<WriteError> for io::Error {
    fn from(error: WriteError) -> io::Error {
        io::Error::new(error.problem.kind(), error)
    }
}

/// A file that is being written. Unless it is [committed](OutputFile::commit), an older file of its
/// name is left alone. Devices, pipes and inherited descriptors such as `/dev/stdout` are written as
/// the bytes come.
#[derive(Debug)]
pub struct OutputFile {
    path: PathBuf,
    /// It is closed before the draft is removed, since fields are dropped in order.
    file: File,
    draft: Option<Draft>,
}

impl OutputFile {
    /// Starts a file, so that a bad name is found before the work and not after it.
    pub fn create(path: &Path) -> Result<OutputFile, WriteError> {
        let error = |problem| WriteError { path: path.to_owned(), problem };
        let (file, draft) = match Destination::of(path).map_err(error)? {
            Destination::Stream(file) => (file, None),
            Destination::Name(name) => {
                let (file, draft) = Draft::create(name).map_err(error)?;
                (file, Some(draft))
            }
        };
        let output = OutputFile { path: path.to_owned(), file, draft };
        output.check()?;
        Ok(output)
    }

    /// Its name, as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether committing it would do away with an older file.
    pub fn replaces_a_file(&self) -> bool {
        self.draft.is_some() && self.path.exists()
    }

    /// Whether its name leads to the same regular file as `other` does, and committing it would
    /// replace that.
    pub fn replaces(&self, other: &Path) -> bool {
        self.draft.is_some() && is_same_file(&self.path, other)
    }

    /// Fails if the file of its name is among the inputs so far.
    pub fn check(&self) -> Result<(), WriteError> {
        let Some(input) = input_at(&self.path) else { return Ok(()) };
        let problem = format!("{} is an input, so it cannot be an output", input.display());
        Err(self.error(io::Error::new(io::ErrorKind::InvalidInput, problem)))
    }

    /// A second handle on its contents, for streaming into it.
    pub fn writer(&self) -> Result<File, WriteError> {
        self.file.try_clone().map_err(|problem| self.error(problem))
    }

    /// Appends `bytes`.
    pub fn write(&mut self, bytes: &[u8]) -> Result<(), WriteError> {
        self.file.write_all(bytes).map_err(|problem| self.error(problem))
    }

    /// Gives the file its name.
    pub fn commit(mut self) -> Result<(), WriteError> {
        self.check()?;
        if self.replaces_a_file() {
            // Otherwise a power cut could leave neither the old contents nor the new.
            self.file.sync_all().map_err(|problem| self.error(problem))?;
        }
        match self.draft.take() {
            Some(draft) => draft.rename().map_err(|problem| self.error(problem)),
            None => Ok(()),
        }
    }

    /// `problem`, with this file's name.
    pub fn error(&self, problem: io::Error) -> WriteError {
        WriteError { path: self.path.clone(), problem }
    }
}

/// Writes a whole [`OutputFile`].
pub fn write_file(path: &Path, bytes: impl AsRef<[u8]>) -> Result<(), WriteError> {
    let mut file = OutputFile::create(path)?;
    file.write(bytes.as_ref())?;
    file.commit()
}
