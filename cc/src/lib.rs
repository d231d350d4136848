//! A C compiler for the Cell SPU.

#[allow(missing_docs)]
pub mod back;
#[allow(missing_docs)]
pub mod ir;
