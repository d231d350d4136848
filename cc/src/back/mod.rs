//! The back end: from the IR to assembly text.

use crate::ir::{Line, Module};

/// How hard to optimise, and for what.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OptLevel {
    /// `-O0`: every load, store and call happens in the source's order.
    None,
    /// `-Os`: small code.
    Size,
    /// `-O2`: fast code.
    #[default]
    Speed,
}

/// Something wrong with the program that shows only once it is optimised.
#[derive(Clone, Debug)]
pub struct Error {
    /// Where it is.
    pub line: Line,
    /// What it is.
    pub message: String,
}

/// Optimises a module and writes it as assembly.
pub fn generate(module: Module, level: OptLevel) -> Result<String, Error> {
    let message = format!("no code generator for {} symbols at {level:?}", module.symbols.len());
    Err(Error { line: Line::NONE, message })
}
