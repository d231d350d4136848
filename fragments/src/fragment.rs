//! Fragments, and their relocation to a place in the local store.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use spu_isa::LOCAL_STORE_SIZE;
use spu_isa::image::Image;
use spu_source::Diagnostics;

use crate::builder::BuildNotes;
use crate::dwarf::{self, StructLayout};
use crate::elf::{self, Role};
use crate::error::LoadError;
use crate::linker::LoadRelocation;

/// Code and data that run at any aligned local-store address. Clones share them.
#[derive(Clone)]
pub struct Fragment(Arc<Inner>);

struct Inner {
    elf: Vec<u8>,
    /// As linked, at address 0.
    image: Image,
    relocations: Vec<LoadRelocation>,
    idents: Vec<String>,
    notes: BuildNotes,
}

impl Fragment {
    /// The most code and data, zero-filled data included, that a fragment may have.
    pub const MAX_SIZE: u32 = 32 * 1024;
    /// What a fragment's address must be a multiple of.
    pub const ALIGNMENT: u32 = 128;

    pub(crate) fn new(contents: elf::Contents, notes: BuildNotes) -> Result<Fragment, LoadError> {
        let elf::Contents { bytes: elf, role, mut image, relocations, idents, .. } = contents;
        let Some(relocations) = relocations.filter(|_| role != Some(Role::Program)) else {
            let message = "this is a stand-alone program, which cannot be relocated; \
                           `spu build` without --program makes a fragment";
            return Err(LoadError::WrongKind(message.into()));
        };
        if image.end() > Self::MAX_SIZE {
            let (size, limit) = (image.end(), Self::MAX_SIZE);
            let message = format!("this takes {size} bytes, but a fragment's limit is {limit}");
            return Err(LoadError::WrongKind(message));
        }
        for segment in &mut image.segments {
            if !segment.address.is_multiple_of(16) {
                return Err(LoadError::Corrupt("a segment does not start on a quadword".into()));
            }
            let size = segment.range().len().next_multiple_of(16);
            segment.bytes.resize(segment.bytes.len().next_multiple_of(16), 0);
            segment.zeros = (size - segment.bytes.len()) as u32;
        }
        relocate(&mut image, &relocations, 0).map_err(LoadError::Corrupt)?;
        Ok(Fragment(Arc::new(Inner { elf, image, relocations, idents, notes })))
    }

    /// Reads a fragment file.
    pub fn from_elf(bytes: &[u8]) -> Result<Fragment, LoadError> {
        Self::new(elf::read(bytes, elf::Origin::Memory)?, BuildNotes::default())
    }

    /// Reads a fragment file from disk.
    pub fn open(path: impl AsRef<Path>) -> Result<Fragment, LoadError> {
        Self::new(elf::read_file(path.as_ref())?, BuildNotes::default())
    }

    /// The fragment file.
    pub fn to_elf(&self) -> Vec<u8> {
        self.0.elf.clone()
    }

    /// The bytes of local store that it takes: a multiple of 16.
    pub fn size(&self) -> u32 {
        self.0.image.end()
    }

    /// The fragment as it runs at `address`. Code and constants are one segment and writable data
    /// another, each a whole number of quadwords.
    pub fn load(&self, address: u32) -> Result<Image, LoadError> {
        let error = |reason: String| LoadError::Address { address, reason };
        if !address.is_multiple_of(Self::ALIGNMENT) {
            return Err(error(format!("that is not a multiple of {}", Self::ALIGNMENT)));
        }
        if address > LOCAL_STORE_SIZE - self.size() {
            return Err(error(format!(
                "its {} bytes would pass the local store's end",
                self.size()
            )));
        }
        let mut image = self.0.image.clone();
        relocate(&mut image, &self.0.relocations, address).map_err(error)?;
        image.entry += address;
        image.segments.iter_mut().for_each(|segment| segment.address += address);
        image.debug.symbols.iter_mut().for_each(|symbol| symbol.address += address);
        image.debug.dwarf.iter_mut().for_each(|dwarf| dwarf.base += address);
        image.debug.checks.shift(address);
        for (range, _) in &mut image.debug.lines {
            *range = range.start + address..range.end + address;
        }
        Ok(image)
    }

    /// The warnings of the build that made it.
    pub fn warnings(&self) -> &Diagnostics {
        &self.0.notes.warnings
    }

    /// The sources and headers that its build read from disk, for a build script to print after
    /// `cargo::rerun-if-changed=`.
    pub fn files_read(&self) -> &[PathBuf] {
        &self.0.notes.files_read
    }
}

/// What the job system can ask of a [`Fragment`], and games have no need of.
pub trait FragmentExt {
    /// The texts of the `.ident` directives in its sources.
    fn idents(&self) -> impl Iterator<Item = &str>;

    /// The structs that its debugging data describes.
    fn structs(&self) -> Vec<StructLayout>;
}

impl FragmentExt for Fragment {
    fn idents(&self) -> impl Iterator<Item = &str> {
        self.0.idents.iter().map(String::as_str)
    }

    fn structs(&self) -> Vec<StructLayout> {
        self.0.image.debug.dwarf.iter().flat_map(dwarf::read_structs).collect()
    }
}

/// Patches an image that is still at address 0 for running at `base`.
fn relocate(image: &mut Image, relocations: &[LoadRelocation], base: u32) -> Result<(), String> {
    for &LoadRelocation { place, kind, target, target_moves } in relocations {
        let segment = image.segments.iter_mut().rfind(|segment| segment.address <= place);
        let word = segment
            .and_then(|it| it.bytes.get_mut((place - it.address) as usize..)?.first_chunk_mut())
            .ok_or_else(|| format!("the relocation at {place:#x} is outside the fragment"))?;
        let target = if target_moves { target + i64::from(base) } else { target };
        kind.apply(word, base + place, target).map_err(|reason| {
            let at = image.debug.line(place).map_or(format!("{place:#x}"), ToString::to_string);
            format!("the operand at {at} does not fit: {reason}")
        })?;
    }
    Ok(())
}

impl fmt::Debug for Fragment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry = self.0.image.debug.symbol_at(self.0.image.entry).map(|symbol| &symbol.name);
        f.debug_struct("Fragment").field("entry", &entry).field("size", &self.size()).finish()
    }
}
