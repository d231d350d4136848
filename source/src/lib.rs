//! Source files and diagnostics for the SPU toolchain.
