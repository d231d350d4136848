//! Relocatable objects for the Cell SPU, and the assembler that makes them.
//!
//! ```
//! use spu_asm::{Input, assemble};
//! use spu_source::{Diagnostics, Loader, SourceFile};
//!
//! let file = SourceFile::new("a.s", "f: brsl $lr, g");
//! let mut diagnostics = Diagnostics::new();
//! let object = assemble(&file, Input::Plain(&[]), &mut Loader::new(), &mut diagnostics).unwrap();
//! assert_eq!(object.sections[0].relocations.len(), 1);
//! ```
//!
//! An [`Object`] is all that the linker takes. It is made from text in GNU syntax, or from a code
//! generator's [`Item`]s, which need no parsing. Both go into the same sections and symbol table, so
//! inline assembly can use the labels of the code around it, and the macros of earlier statements.

mod assembler;
pub mod checks;
pub mod debug;
mod item;
pub mod object;
mod place;
mod relocation;

pub use assembler::{Input, assemble};
pub use item::{Address, Item};
pub use object::Object;
pub use place::{find_word, point_at};
pub use relocation::RelocationKind;
