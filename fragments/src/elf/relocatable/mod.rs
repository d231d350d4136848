//! Object files: `ET_REL`, with the SPU ABI's `R_SPU_` relocations.

mod extras;
mod read;
mod write;

pub(crate) use self::read::exported_symbols;
pub use self::read::read_object;
pub use self::write::write_object;
