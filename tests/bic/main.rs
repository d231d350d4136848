//! BIC: the compiler, the saved form, both runners and the `spu bic` command.

mod cli;
mod commands;
#[path = "../common/mod.rs"]
mod common;
mod compiler;
mod errors;
mod floats;
mod plain_noise;
mod random;
mod runners;
mod saved;
mod simplex;
