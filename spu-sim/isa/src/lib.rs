//! The Cell SPU's instruction set: encodings, pipeline classes and exact results.
//!
//! The assembler, the C compiler and the simulator all read this crate, so that they cannot
//! disagree. It states the pipeline's timing, but keeps no clock.

pub mod channel;
pub mod checks;
pub mod image;
mod instruction;
pub mod marks;
mod opcode;
mod quad;
pub mod semantics;
pub mod service;
mod table;
mod tag;
pub mod timing;

pub use instruction::Instruction;
pub use opcode::{Class, Format, Operand, Pipe};
pub use quad::Quad;
pub use semantics::evaluate;
pub use table::Opcode;
pub use tag::Tag;

/// The size of a local store in bytes. Addresses wrap at it.
pub const LOCAL_STORE_SIZE: u32 = 256 * 1024;
