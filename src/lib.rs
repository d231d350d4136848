//! Write, run and understand SPU-style gameplay code.
