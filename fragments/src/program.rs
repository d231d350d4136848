//! Stand-alone programs.

use std::path::{Path, PathBuf};

use spu_isa::image::Image;
use spu_source::Diagnostics;

use crate::builder::BuildNotes;
use crate::elf::{self, Role};
use crate::error::LoadError;
use crate::library::START_WITH_COMMAND_LINE;

/// A stand-alone program, built by [`Build::program`](crate::Build::program) or by another SPU
/// toolchain.
#[derive(Clone, Debug)]
pub struct Program {
    elf: Vec<u8>,
    image: Image,
    notes: BuildNotes,
    is_ours: bool,
}

impl Program {
    pub(crate) fn new(contents: elf::Contents, notes: BuildNotes) -> Result<Program, LoadError> {
        if contents.role == Some(Role::Fragment) {
            let message = "this is a fragment, which only the job system can run; \
                           `spu build --program` makes a stand-alone program";
            return Err(LoadError::WrongKind(message.into()));
        }
        let is_ours = contents.role.is_some();
        Ok(Program { elf: contents.bytes, image: contents.image, notes, is_ours })
    }

    /// Reads an SPU executable.
    pub fn from_elf(bytes: &[u8]) -> Result<Program, LoadError> {
        Self::new(elf::read(bytes, elf::Origin::Memory)?, BuildNotes::default())
    }

    /// Reads an SPU executable from a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Program, LoadError> {
        Self::new(elf::read_file(path.as_ref())?, BuildNotes::default())
    }

    /// The program as an ELF file.
    pub fn to_elf(&self) -> Vec<u8> {
        self.elf.clone()
    }

    /// The program as it lies in the local store.
    pub fn image(&self) -> &Image {
        &self.image
    }

    /// Whether it was linked with `-mstdmain`. That cannot be told of another toolchain's program.
    pub fn takes_command_line(&self) -> Option<bool> {
        self.is_ours.then(|| self.image.debug.symbol(START_WITH_COMMAND_LINE).is_some())
    }

    /// The warnings of the build that made it.
    pub fn warnings(&self) -> &Diagnostics {
        &self.notes.warnings
    }

    /// The sources and headers that its build read from disk.
    pub fn files_read(&self) -> &[PathBuf] {
        &self.notes.files_read
    }
}
