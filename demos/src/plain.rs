//! A demo's plain Rust version, on its own, to measure the simulator against.

use std::hint::black_box;

/// One part of a frame, which any thread may run.
pub type Task<'a> = Box<dyn FnOnce() + Send + 'a>;

/// A copy of a demo's instances, with the Rust version of their update. It has no PPU side, so nothing
/// answers its events.
pub trait Plain {
    /// One frame, cut into tasks of at most `chunk` instances.
    fn tasks(&mut self, chunk: usize) -> Vec<Task<'_>>;
}

struct Instances<T, F> {
    instances: Vec<T>,
    update: F,
}

impl<T: Send, R, F: Fn(&mut T) -> R + Sync> Plain for Instances<T, F> {
    fn tasks(&mut self, chunk: usize) -> Vec<Task<'_>> {
        let update = &self.update;
        let run =
            move |slice: &mut [T]| slice.iter_mut().for_each(|it| drop(black_box(update(it))));
        let slices = self.instances.chunks_mut(chunk.max(1));
        slices.map(|slice| Box::new(move || run(slice)) as Task<'_>).collect()
    }
}

/// What [`Game::plain`](crate::Game::plain) returns.
pub(crate) fn over<T: Send + 'static, R>(
    instances: Vec<T>,
    update: impl Fn(&mut T) -> R + Sync + 'static,
) -> Option<Box<dyn Plain>> {
    Some(Box::new(Instances { instances, update }))
}
