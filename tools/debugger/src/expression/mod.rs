//! C expressions over a stopped SPU's variables, registers and memories.

mod arithmetic;
mod evaluate;
mod format;
mod memory;
mod names;
mod parse;
mod token;
mod value;

pub use format::{Format, quoted};
pub use names::register_number;
pub use parse::{Expression, TypeName};
pub use value::{Home, Value};
