//! Graphs: their results, their order in time, and what stops one.

mod across_frames;
#[path = "../common/mod.rs"]
mod common;
mod failures;
mod joining;
mod order;
mod random;
mod worklists;

use common::{assert_faulted, assert_refused};
use spu_jobs::{Access, Buffer, Config, JobSystem, UpdateHandle, UpdateType};

fn system<G>(spus: usize) -> JobSystem<G> {
    JobSystem::new(Config::default().spus(spus).threads(2)).unwrap()
}

/// A type whose fragment runs `body` for each instance, with `parameters` after `self`.
fn updating(update_type: UpdateType, parameters: &str, body: &str) -> UpdateType {
    let text = format!(
        "#include <spu_dma.h>\n#include <spu_mfcio.h>\n#include \"update_type.h\"\n\
         #define spin(n) for (volatile u32 left = (n); left; left--)\n\
         static void update(const instance_t *self, {parameters}) {{\n#line 1\n{body}\n}}\n\
         FOR_EACH_INSTANCE(update)"
    );
    update_type.source("test.c", &text)
}

/// The declaration of a type that changes a stream of numbers, `n`.
fn of_numbers(name: &str) -> UpdateType {
    UpdateType::new(name).stream::<u32>("n", Access::ReadWrite)
}

#[track_caller]
fn register<G>(system: &mut JobSystem<G>, declaration: UpdateType, body: &str) -> UpdateHandle {
    system.register(updating(declaration, "u32 *n", body)).unwrap()
}

fn zeros<G>(system: &JobSystem<G>, name: &str, count: usize) -> Buffer<u32> {
    system.memory().alloc(name, count).unwrap()
}

fn counting<G>(system: &JobSystem<G>, name: &str, count: u32) -> Buffer<u32> {
    system.memory().alloc_from(name, &Vec::from_iter(0..count)).unwrap()
}
