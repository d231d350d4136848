//! Output files that appear whole or not at all, and what a failure to write means.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, process};

use anyhow::{Context, Result};
use tempfile::TempPath;

use super::interrupt;

/// Every draft that has been made, for an exit that runs no destructors.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// A file that takes its name only on [`OutputFile::commit`], so that a failure leaves an older one
/// alone. Devices and pipes are written in place.
pub struct OutputFile {
    path: PathBuf,
    file: File,
    draft: Option<TempPath>,
    stream_error: Arc<Mutex<Option<io::Error>>>,
}

impl OutputFile {
    pub fn create(path: &Path) -> Result<OutputFile> {
        let context = || format!("cannot write {}", path.display());
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            let file = File::create(path).with_context(context)?;
            let stream_error = Arc::default();
            return Ok(OutputFile { path: path.into(), file, draft: None, stream_error });
        }
        // Write through a symbolic link, not over it.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        let folder = target.parent().unwrap_or(Path::new("."));
        let mut drafts = lock(&DRAFTS);
        let (file, draft) = tempfile::Builder::new()
            .prefix(".spu-")
            .make_in(folder, |draft| File::create_new(draft))
            .map_err(|error| io::Error::from(error.kind()))
            .with_context(context)?
            .into_parts();
        drafts.push(draft.to_path_buf());
        if let Some(metadata) = existing {
            file.set_permissions(metadata.permissions()).with_context(context)?;
        }
        Ok(OutputFile { path: target, file, draft: Some(draft), stream_error: Arc::default() })
    }

    /// A handle for streaming into the file.
    pub fn writer(&self) -> Result<File> {
        self.file.try_clone().with_context(|| self.failure())
    }

    /// A handle for a simulation to stream into. If a write fails, the simulation is stopped and
    /// [`OutputFile::commit`] gives the error.
    pub fn stream(&self) -> Result<impl Write + Send + use<>> {
        Ok(Stream { file: self.writer()?, error: self.stream_error.clone() })
    }

    /// Appends `bytes` and gives the file its name.
    pub fn commit(mut self, bytes: &[u8]) -> Result<()> {
        self.check()?;
        self.file.write_all(bytes).with_context(|| self.failure())?;
        match self.draft.take() {
            Some(draft) => {
                draft.persist(&self.path).map_err(|e| e.error).with_context(|| self.failure())
            }
            None => Ok(()),
        }
    }

    /// Gives the error of a [stream](OutputFile::stream), if it has had one.
    pub fn check(&self) -> Result<()> {
        lock(&self.stream_error).take().map_or(Ok(()), Err).with_context(|| self.failure())
    }

    /// What to say when writing fails.
    pub fn failure(&self) -> String {
        format!("cannot write {}", self.path.display())
    }
}

/// It never fails, since the writer of host traces would panic.
struct Stream {
    file: File,
    error: Arc<Mutex<Option<io::Error>>>,
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut error = lock(&self.error);
        if error.is_none() {
            *error = self.file.write_all(bytes).inspect_err(|_| interrupt::STOP.set(true)).err();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends the process from any thread. The lock is kept, so that no other makes a new draft meanwhile.
pub fn abandon_drafts_and_exit(status: i32) -> ! {
    let drafts = lock(&DRAFTS);
    drafts.iter().for_each(|draft| drop(fs::remove_file(draft)));
    process::exit(status)
}

/// Whoever read our standard output has gone.
#[derive(Debug)]
pub struct StdoutClosed;

impl fmt::Display for StdoutClosed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("standard output was closed")
    }
}

pub fn stdout_failure(error: io::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::BrokenPipe => anyhow::Error::msg(StdoutClosed),
        _ => anyhow::Error::new(error).context("cannot write standard output"),
    }
}

pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    OutputFile::create(path)?.commit(bytes)
}
