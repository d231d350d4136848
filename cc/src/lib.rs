//! A C compiler for the Cell SPU.
