//! Source files and diagnostics, shared by the assembler, the C compiler and BIC.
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

mod decode;
mod diagnostic;
mod file;
mod loader;
mod map;
mod render;
mod suggest;

pub use decode::{MAX_FILE_SIZE, decode, read_bytes};
pub use diagnostic::{Diagnostic, Diagnostics, Report, Severity};
pub use file::SourceFile;
pub use loader::{IncludeError, IncludeStyle, Loader};
pub use map::{Location, SourceId, SourceMap, Span};
pub use suggest::did_you_mean;
