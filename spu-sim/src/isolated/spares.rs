//! The large parts of a runner, kept for later jobs.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use spu_isa::image::Image;

use super::published::Published;
use super::put_index::PutIndex;
use super::puts::Puts;
use crate::config::Config;
use crate::engine::Engines;
use crate::request::Entry;
use crate::spu::Spu;

/// With this many idle for each host thread, one is retrained for another image. Each takes up to a
/// mebibyte.
const IDLE_PER_THREAD: usize = 32;

pub(super) struct Spare {
    pub spu: Spu,
    pub index: PutIndex,
    /// What the puts of its last job took. The next is likely to be alike.
    pub put_bytes: usize,
}

/// Idle cores, the last to be used at the back. A core stays with its image where it can, since all
/// that it has learnt is about that.
pub(crate) struct Spares {
    idle: Mutex<VecDeque<Box<Spare>>>,
    engines: Engines,
    /// Kept between grants to reuse its allocation.
    published: Mutex<Published>,
    pub puts: Shelf<Puts>,
    pub logs: Shelf<Vec<Entry>>,
}

pub(crate) trait Reusable: Default {
    /// Empties it. If its room is worth keeping, this gives the size that it is kept under.
    fn empty(&mut self) -> Option<usize>;
}

/// There are only as many logs as work has run ahead, so any will do for any.
impl Reusable for Vec<Entry> {
    fn empty(&mut self) -> Option<usize> {
        self.clear();
        // The debugger makes a log for each entry, and takes none back.
        (self.capacity() > 1).then_some(0)
    }
}

/// Buffers for later jobs. Freeing them all at a grant's end would hand their pages back to the system,
/// and the next grant would fault them in again.
#[derive(Default)]
pub(crate) struct Shelf<T>(Mutex<[Vec<T>; SIZE_CLASSES]>);

/// Sizes are kept apart by their powers of two, up to 4 MiB.
const SIZE_CLASSES: usize = 23;

fn size_class(bytes: usize) -> usize {
    (usize::BITS - bytes.leading_zeros()) as usize
}

impl<T: Reusable> Shelf<T> {
    /// A buffer that has held about so many bytes, or a new one.
    pub fn take(&self, bytes: usize) -> T {
        let class = size_class(bytes);
        let mut classes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let near = [class, class + 1, class.saturating_sub(1)];
        near.into_iter().find_map(|class| classes.get_mut(class)?.pop()).unwrap_or_default()
    }

    pub fn give_back(&self, mut buffer: T) {
        if let Some(class) = buffer.empty().map(size_class).filter(|&it| it < SIZE_CLASSES) {
            self.0.lock().unwrap_or_else(PoisonError::into_inner)[class].push(buffer);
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
            logs: Shelf::default(),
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
            let spu = Spu::new(config, &self.engines);
            Box::new(Spare { spu, index: PutIndex::new(), put_bytes: 0 })
        })
    }

    pub(super) fn give_back(&self, spare: Box<Spare>) {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push_back(spare);
    }
}
