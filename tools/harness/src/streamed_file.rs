//! An output that is written while the simulation runs.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use spu_sim::StopSwitch;
use spu_source::{OutputFile, WriteError};

/// If a write fails, the simulation is stopped, and [`StreamedFile::check`] gives the error.
pub struct StreamedFile {
    pub output: OutputFile,
    failure: Arc<OnceLock<io::Error>>,
    stop: StopSwitch,
}

impl StreamedFile {
    pub fn create(path: &Path, stop: &StopSwitch) -> Result<StreamedFile, WriteError> {
        Ok(StreamedFile {
            output: OutputFile::create(path)?,
            failure: Arc::default(),
            stop: stop.clone(),
        })
    }

    pub fn writer(&self) -> Result<impl Write + Send + use<>, WriteError> {
        Ok(Writer {
            file: self.output.writer()?,
            failure: self.failure.clone(),
            stop: self.stop.clone(),
        })
    }

    pub fn check(&self) -> Result<(), WriteError> {
        match self.failure.get() {
            Some(error) => Err(self.output.error(io::Error::new(error.kind(), error.to_string()))),
            None => Ok(()),
        }
    }

    pub fn commit(self) -> Result<(), WriteError> {
        self.check()?;
        self.output.commit()
    }
}

/// It never fails, since the writer of host traces would panic.
struct Writer {
    file: File,
    failure: Arc<OnceLock<io::Error>>,
    stop: StopSwitch,
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.failure.get().is_none()
            && let Err(error) = self.file.write_all(bytes)
        {
            self.failure.get_or_init(|| error);
            self.stop.set(true);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
