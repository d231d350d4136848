//! Aggregate updating, PPU shims, effects and hot reload; the demos that use them; and `spu new`.

#[path = "../common/mod.rs"]
mod common;
mod cycles;
mod demos;
mod effects;
mod joining;
mod mistakes;
mod new;
mod packed;
mod pools;
mod reload;
mod skirmish;
mod snapshots;
mod time_steps;
mod updaters;
#[cfg(target_os = "linux")]
mod watch;

use spu_jobs::{Config, JobSystem, UpdateType};

fn system<G>() -> JobSystem<G> {
    JobSystem::new(Config::default().threads(2)).unwrap()
}

/// A fragment that runs `body` for each instance, with `parameters` after `self`.
fn fragment(parameters: &str, body: &str) -> String {
    format!(
        "#include \"update_type.h\"\nstatic void update(const instance_t *self, {parameters}) {{\n{body}\n}}\nFOR_EACH_INSTANCE(update)\n"
    )
}

/// A type with one stream, `it`, whose elements the C calls `c_type`.
fn each<T: spu_jobs::SpuData>(c_type: &str, body: &str) -> UpdateType {
    UpdateType::new("test")
        .stream::<T>("it", spu_jobs::Access::ReadWrite)
        .source("test.c", &fragment(&format!("{c_type} *it"), body))
}
