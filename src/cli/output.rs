//! Output files that appear whole or not at all.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempPath;

/// A file that takes its name only on [`OutputFile::commit`], so that a failure leaves an older one
/// alone. Devices and pipes are written in place.
pub struct OutputFile {
    path: PathBuf,
    file: File,
    draft: Option<TempPath>,
}

impl OutputFile {
    pub fn create(path: &Path) -> Result<OutputFile> {
        let context = || format!("cannot write {}", path.display());
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            let file = File::create(path).with_context(context)?;
            return Ok(OutputFile { path: path.into(), file, draft: None });
        }
        // Write through a symbolic link, not over it.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        let folder = target.parent().unwrap_or(Path::new("."));
        let (file, draft) = tempfile::Builder::new()
            .prefix(".spu-")
            .make_in(folder, |draft| File::create_new(draft))
            .map_err(|error| std::io::Error::from(error.kind()))
            .with_context(context)?
            .into_parts();
        if let Some(metadata) = existing {
            file.set_permissions(metadata.permissions()).with_context(context)?;
        }
        Ok(OutputFile { path: target, file, draft: Some(draft) })
    }

    /// A handle for streaming into the file.
    pub fn writer(&self) -> Result<File> {
        self.file.try_clone().with_context(|| self.failure())
    }

    /// Appends `bytes` and gives the file its name.
    pub fn commit(mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).with_context(|| self.failure())?;
        match self.draft.take() {
            Some(draft) => {
                draft.persist(&self.path).map_err(|e| e.error).with_context(|| self.failure())
            }
            None => Ok(()),
        }
    }

    /// What to say when writing fails.
    pub fn failure(&self) -> String {
        format!("cannot write {}", self.path.display())
    }
}

pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    OutputFile::create(path)?.commit(bytes)
}
