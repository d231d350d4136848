//! The `spu` command, as a user runs it.

#[path = "../common/mod.rs"]
mod common;
mod encodings;
mod endings;
mod perfetto;
mod quotes;
mod run;
mod traces;
mod truck;
mod untimed;

use common::Desk;
