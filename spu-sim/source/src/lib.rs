//! The files that the product reads and writes, and the diagnostics that the assembler, the C
//! compiler and BIC share.
//!
//! ```
//! use spu_source::{Diagnostic, Diagnostics, SourceFile, SourceMap, Span};
//!
//! let mut map = SourceMap::new();
//! let id = map.add(SourceFile::new("truck.s", "nop\r\nlqq $3, 0($4)\r\n"));
//! let mut diagnostics = Diagnostics::new();
//! let error = Diagnostic::error(Span::new(id, 4..7), "unknown instruction `lqq`");
//! diagnostics.push(&map, error.suggest("lqq", ["lqd", "shufb"]));
//! assert!(diagnostics.to_string().contains("truck.s:2:1"));
//! assert!(diagnostics.to_string().contains("did you mean `lqd`?"));
//! ```

mod diagnostic;
mod file;
mod input;
mod loader;
mod lookups;
mod map;
mod output;
mod printable;
mod render;
mod suggest;

pub use diagnostic::{Diagnostic, Diagnostics, RenderedDiagnostic, Severity};
pub use file::SourceFile;
pub use input::{MAX_FILE_SIZE, open_input, read_bytes};
pub use loader::{IncludeError, IncludeStyle, Loader};
pub use lookups::Lookups;
pub use map::{Location, SourceId, SourceMap, Span};
pub use output::{OutputFile, WriteError, abandon_drafts, write_file};
pub use printable::printable;
pub use suggest::did_you_mean;
