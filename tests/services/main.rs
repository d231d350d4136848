//! How fragments reach the rest of the game: queries, atomic pools, common fields, SPU APIs and guppys.

mod apis;
mod collision;
mod combining;
#[path = "../common/mod.rs"]
mod common;
mod guppys;
mod mesh;
mod pools;
mod sweeps;
mod zombies;

use std::fmt::Debug;

use common::assert_refused;
use spu_jobs::{
    Access, Buffer, Config, Group, JobSystem, Result, SpuData, Stage, StageReport, Stream,
    UpdateHandle, UpdateType,
};

fn system<G>(spus: usize) -> JobSystem<G> {
    JobSystem::new(Config::default().spus(spus).threads(2)).unwrap()
}

/// A type with one stream of `T`, named `it`.
fn over<T: SpuData>() -> UpdateType {
    UpdateType::new("test").stream::<T>("it", Access::ReadWrite)
}

/// Gives a type a fragment whose update, with `parameters` after `self`, is `body`. That starts on line
/// 1, and can use `gt` and `frame`.
fn with_body(update_type: UpdateType, each: &str, parameters: &str, body: &str) -> UpdateType {
    let (includes, body) = body.split_once("\n---\n").unwrap_or(("", body));
    let text = format!(
        "#include \"update_type.h\"\n#include <assert.h>\n{includes}\n\
         #define gt (self->gt)\n#define frame (self->info->m_frame)\n\
         static void update(const instance_t *self, {parameters}) {{\n#line 1\n{body}\n}}\n\
         #undef gt\n{each}(update)"
    );
    update_type.source("test.c", &text)
}

fn each(update_type: UpdateType, parameters: &str, body: &str) -> UpdateType {
    with_body(update_type, "FOR_EACH_INSTANCE", parameters, body)
}

/// Runs one group over `instances` in `stage`.
fn run<'a, G, T: SpuData>(
    system: &mut JobSystem<G>,
    mut stage: Stage<'a>,
    group: Group<'static>,
    instances: &'a mut Buffer<T>,
) -> Result<StageReport> {
    let stream = Stream::direct(stage.lend_mut(instances));
    stage.add(group.stream("it", stream))?;
    system.run(stage)
}

fn update<G, T: SpuData>(
    system: &mut JobSystem<G>,
    update_type: &UpdateHandle,
    instances: &mut Buffer<T>,
) -> Result<StageReport> {
    run(system, Stage::update(), Group::new(update_type), instances)
}

/// The result is a fault of this kind, at this line of the body if there is one, with these words.
#[track_caller]
fn assert_fault(result: Result<impl Debug>, kind: &str, line: Option<u32>, words: &str) {
    let error = result.expect_err(words);
    let fault = error.fault().unwrap_or_else(|| panic!("{error}"));
    assert!(fault.kind.name() == kind && fault.cause.contains(words), "{fault}");
    if let Some(line) = line {
        assert_eq!(fault.place.to_string(), format!("test.c:{line}"), "{fault}");
    }
}
