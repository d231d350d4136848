//! Builds SPU fragments and stand-alone programs from C, C++ and assembly, and loads them.
//!
//! ```
//! use spu_fragments::Build;
//!
//! let source = ".global update\nupdate: ila $3, update\n bi $lr";
//! let fragment = Build::new().source("update.s", source).fragment()?;
//! let image = fragment.load(0x4000)?;
//! assert_eq!(image.entry, 0x4000);
//! assert_eq!(image.debug.line(0x4004).unwrap().to_string(), "update.s:3");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Build`] compiles or assembles each file to an [`Object`], links those with the members
//! of the C library that they need, and writes an ELF file. A [`Program`] or [`Fragment`] is always
//! read from such a file, so one that was just built and one opened later cannot differ.

mod archive;
mod builder;
mod clang;
mod demangle;
mod disassemble;
mod dwarf;
mod editor;
mod elf;
mod error;
mod fragment;
mod library;
mod linker;
mod listing;
mod program;
mod recent;
mod rustc;
mod settings;
mod sources;
mod translate;

pub use archive::{Archive, ArchiveMember};
pub use builder::{Build, BuildExt, FileKind, Partial, Stage};
pub use disassemble::{disassemble, target};
pub use dwarf::{MemberLayout, StructLayout};
pub use editor::{EDITOR_CXX_FLAGS, editor_flags, editor_headers};
pub use elf::{is_elf, read_object, write_object};
pub use error::{BuildError, LoadError};
pub use fragment::{Fragment, FragmentExt};
pub use listing::Listing;
pub use program::Program;
pub use rustc::{RUST_TARGET, RustGlue, RustLibrary};
pub use settings::{ClangSettings, LinkSettings, Settings};
pub use translate::{Language, names_object};

pub use spu_asm::Object;
pub use spu_cc::{Dialect, OptLevel};
pub use spu_source::{Diagnostics, Location, RenderedDiagnostic, Severity};
