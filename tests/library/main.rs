//! What a game would otherwise write by hand, each held against plain Rust on both engines.

mod atomics;
#[path = "../common/mod.rs"]
mod common;
mod dma;
mod grid;
mod lists;
mod one_job;
mod tables;

use common::{assert_faulted, assert_refused};
use spu_jobs::{Config, Engine, Error, JobSystem, UpdateType};

fn configs() -> [Config; 2] {
    [Engine::Interpreter, Engine::EagerJit].map(|it| Config::default().threads(2).engine(it))
}

/// Runs a test on each engine, which must take the same cycles.
fn on_both_engines(test: impl Fn(&mut JobSystem) -> Result<(), Error>) {
    let [interpreted, compiled] = configs().map(|config| {
        let mut system = JobSystem::new(config).unwrap();
        test(&mut system).unwrap_or_else(|error| panic!("{error}"));
        system.simulator().cycles()
    });
    assert_eq!(interpreted, compiled);
}

/// A type whose fragment runs `body` for each instance, with `parameters` after `self`.
fn updating(update_type: UpdateType, parameters: &str, body: &str) -> UpdateType {
    let headers = ["<assert.h>", "<spu_dma.h>", "<spu_mfcio.h>", "<spu_sort.h>", "<string.h>"];
    let headers = headers.map(|name| format!("#include {name}\n")).concat();
    let update = format!("static void update(const instance_t *self, {parameters})");
    update_type
        .source("test.c", &format!("{headers}#include \"update_type.h\"\n{update} {{\n#line 1\n{body}\n}}\nFOR_EACH_INSTANCE(update)"))
}
