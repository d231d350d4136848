//! DWARF debugging data: source lines, and the types, variables and scopes of C.

mod declarations;
mod read;
mod scopes;
mod structs;
mod write;

pub(crate) use self::read::read_lines;
pub(crate) use self::structs::read_structs;
pub use self::structs::{MemberLayout, StructLayout};
pub(crate) use self::write::write;
