//! A demo's plain Rust version, on its own, to measure the simulator against.

use std::any::Any;
use std::hint::black_box;

use spu_harness::Game;

use crate::{drones, effects, jets, pickup, truck, zombies};

/// One part of a frame, which any thread may run.
pub type Task<'a> = Box<dyn FnOnce() + Send + 'a>;

/// A copy of a demo's instances, with the Rust version of their update. It has no PPU side, so nothing
/// answers its events.
pub trait Plain {
    /// One frame, cut into tasks of at most `chunk` instances.
    fn tasks(&mut self, chunk: usize) -> Vec<Task<'_>>;
}

/// A copy of a demo's instances as they are now, with their update in plain Rust. `noise` and `skirmish`
/// have none.
pub fn plain_version(demo: &dyn Game) -> Option<Box<dyn Plain>> {
    let demo: &dyn Any = demo;
    (demo.downcast_ref().map(truck::Trucks::plain))
        .or_else(|| demo.downcast_ref().map(pickup::Pickups::plain))
        .or_else(|| demo.downcast_ref().map(jets::Jets::plain))
        .or_else(|| demo.downcast_ref().map(zombies::Zombies::plain))
        .or_else(|| demo.downcast_ref().map(drones::Drones::plain))
        .or_else(|| demo.downcast_ref().map(effects::Fireworks::plain))
}

struct Instances<T, F> {
    instances: Vec<T>,
    /// Updates some of them.
    run: F,
}

impl<T: Send, F: Fn(&mut [T]) + Sync> Plain for Instances<T, F> {
    fn tasks(&mut self, chunk: usize) -> Vec<Task<'_>> {
        let run = &self.run;
        let slices = self.instances.chunks_mut(chunk.max(1));
        slices.map(|slice| Box::new(move || run(slice)) as Task<'_>).collect()
    }
}

/// The plain version of a demo that has one kind of instance.
pub(crate) fn over<T: Send + 'static, R>(
    instances: Vec<T>,
    update: impl Fn(&mut T) -> R + Sync + 'static,
) -> Box<dyn Plain> {
    in_context(instances, || (), move |(), instance| update(instance))
}

/// The same for an update that takes a context, of which each task makes its own.
pub(crate) fn in_context<T: Send + 'static, C, R>(
    instances: Vec<T>,
    context: impl Fn() -> C + Sync + 'static,
    update: impl Fn(&C, &mut T) -> R + Sync + 'static,
) -> Box<dyn Plain> {
    let run = move |slice: &mut [T]| {
        let context = context();
        slice.iter_mut().for_each(|it| drop(black_box(update(&context, it))));
    };
    Box::new(Instances { instances, run })
}
