//! The large parts of a runner, kept for later jobs.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use spu_isa::image::Image;

use super::accesses::Accesses;
use super::published::Published;
use super::puts::Puts;
use crate::config::Config;
use crate::engine::Engines;
use crate::span_index::SpanIndex;
use crate::spu::Spu;

/// With this many idle for each host thread, one is retrained for another image. Each takes up to a
/// mebibyte.
const IDLE_PER_THREAD: usize = 32;

pub(super) struct Spare {
    pub spu: Spu,
    pub index: SpanIndex<usize>,
}

/// Idle cores, the last to be used at the back. A core stays with its image where it can, since all
/// that it has learnt is about that.
pub(crate) struct Spares {
    idle: Mutex<VecDeque<Box<Spare>>>,
    engines: Engines,
    /// Kept between grants to reuse its allocation.
    published: Mutex<Published>,
    pub puts: Shelf<Puts>,
    pub accesses: Shelf<Accesses>,
}

pub(crate) trait Reusable: Default {
    /// Empties it, and gives how many bytes of room it keeps.
    fn empty(&mut self) -> usize;
}

impl<T> Reusable for Vec<T> {
    fn empty(&mut self) -> usize {
        self.clear();
        self.capacity() * size_of::<T>()
    }
}

/// Buffers that last until a grant's end. Freeing them all then would hand their pages back to the
/// system, and the next grant would fault them in again.
#[derive(Default)]
pub(crate) struct Shelf<T>(Mutex<Vec<T>>);

impl<T: Reusable> Shelf<T> {
    /// A larger one is not kept, or in time every job would hold as much as the greediest.
    const MOST_BYTES: usize = 1 << 18;

    pub fn take(&self) -> T {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default()
    }

    pub fn give_back(&self, mut buffer: T) {
        if (1..=Self::MOST_BYTES).contains(&buffer.empty()) {
            self.0.lock().unwrap_or_else(PoisonError::into_inner).push(buffer);
        }
    }
}

impl Spares {
    pub fn new(engines: &Engines) -> Arc<Spares> {
        Arc::new(Spares {
            idle: Mutex::default(),
            engines: engines.clone(),
            published: Mutex::default(),
            puts: Shelf::default(),
            accesses: Shelf::default(),
        })
    }

    pub(super) fn take_published(&self) -> Published {
        std::mem::take(&mut self.published.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub(super) fn give_back_published(&self, mut published: Published) {
        published.clear();
        *self.published.lock().unwrap_or_else(PoisonError::into_inner) = published;
    }

    pub(super) fn take(&self, image: &Arc<Image>, config: &Config) -> Box<Spare> {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let oldest = (idle.len() >= IDLE_PER_THREAD * config.threads).then_some(0);
        let chosen = idle.iter().rposition(|spare| spare.spu.has_run(image)).or(oldest);
        let spare = chosen.and_then(|index| idle.remove(index));
        drop(idle);
        spare.unwrap_or_else(|| {
            Box::new(Spare { spu: Spu::new(config, &self.engines), index: SpanIndex::new() })
        })
    }

    pub(super) fn give_back(&self, spu: Spu, index: SpanIndex<usize>) {
        let spare = Box::new(Spare { spu, index });
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push_back(spare);
    }
}
