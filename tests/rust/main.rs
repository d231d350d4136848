//! Updates in Rust. Those in `updates` are compiled twice: into this test, and for the SPU.

mod builds;
#[path = "../common/mod.rs"]
mod common;
mod demos;
mod faults;
mod twins;
mod updates;

use spu_jobs::UpdateType;

/// A type whose update is the function `name` in `updates/FILE.rs`, or `None` after a skip.
fn update_in(file: &str, name: &str) -> Option<UpdateType> {
    let path = format!("{}/tests/rust/updates/{file}.rs", env!("CARGO_MANIFEST_DIR"));
    common::has_rust_target().then(|| UpdateType::new(name).file(path).entry(name))
}

/// The lines that most short sources start with. They are one line.
const USES: &str = "use spu_jobs::{*, glam::*, update::*};";

/// A type with this source, after [`USES`].
fn update_of(text: &str) -> Option<UpdateType> {
    common::has_rust_target()
        .then(|| UpdateType::new("test").source("test.rs", &format!("{USES}{text}")))
}
