//! The large parts of a runner, kept for later tasks.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use spu_isa::image::Image;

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
pub(super) struct Spares {
    idle: Mutex<VecDeque<Box<Spare>>>,
    engines: Engines,
}

impl Spares {
    pub fn new(engines: &Engines) -> Arc<Spares> {
        Arc::new(Spares { idle: Mutex::default(), engines: engines.clone() })
    }

    pub fn take(&self, image: &Arc<Image>, config: &Config) -> Box<Spare> {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let oldest = (idle.len() >= IDLE_PER_THREAD * config.threads).then_some(0);
        let chosen = idle.iter().rposition(|spare| spare.spu.has_run(image)).or(oldest);
        let spare = chosen.and_then(|index| idle.remove(index));
        drop(idle);
        spare.unwrap_or_else(|| {
            Box::new(Spare { spu: Spu::new(config, &self.engines), index: SpanIndex::new() })
        })
    }

    pub fn give_back(&self, spu: Spu, index: SpanIndex<usize>) {
        let spare = Box::new(Spare { spu, index });
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push_back(spare);
    }
}
