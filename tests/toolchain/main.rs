//! The toolchain as a whole: against outside references, on the simulator, and from the command line.

#[path = "../common/mod.rs"]
mod common;

mod commands;
mod references;
