//! The `spu` command, as a user runs it.

#[path = "../common/mod.rs"]
mod common;
mod perfetto;
mod run;
mod truck;

use common::Desk;
