//! DWARF debugging data: source lines, and the types and globals of C.

mod declarations;
mod read;
mod write;

pub(crate) use self::read::read_lines;
pub(crate) use self::write::write;
