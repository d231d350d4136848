//! Runs isolated work ahead of simulated time, on any host thread.
//!
//! A small DMA is too short a step for host threads to keep in lockstep. So each piece of work runs
//! alone on a spare core and logs its cycles and requests, a chunk at a time, and the
//! [driver](crate::driver) replays the logs against one bus. Work that needs an answer that depends on
//! time is suspended until the replay gets there.
//!
//! Work sees main memory as its grant found it, its own puts, and what has been *published*. That is
//! what was committed before it was prepared, and what atomics have passed on: the puts that completed
//! before an atomic store to a line are seen by whoever then reads that line with `getllar`. The
//! main memory that a grant's work can reach changes only when the grant is closed, or for a
//! [nested](crate::nested) one where no work that is left can see it.

mod accesses;
mod commit;
mod coverage;
mod editions;
mod footprints;
mod loans;
mod published;
mod put_index;
mod puts;
mod races;
mod releases;
mod runner;
mod spares;
mod upload;
mod values;
mod view;

use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

pub(crate) use commit::commit;
pub(crate) use footprints::Footprints;
use published::Published;
pub(crate) use puts::Puts;
pub(crate) use races::{Moment, Race};
pub(crate) use releases::{Release, Releases};
pub(crate) use runner::{Assignment, Chunk, Next, Note, Noted, Runner, Start, Stepped};
pub(crate) use spares::Spares;
pub(crate) use upload::{Leftovers, UPLOAD_ID, Upload};
pub(crate) use view::Visibility;

use crate::config::Config;
use crate::memory::{MainMemory, Permission, Region, Regions};

/// What the threads that run one grant's work share. Only `published` changes, and only the driver
/// adds to it.
pub(crate) struct Scope {
    config: Config,
    pub memory: MainMemory,
    pub regions: Arc<Regions>,
    /// The addresses of the buffers that its work may write, unless that is all that are writable.
    written: Option<Vec<u32>>,
    published: RwLock<Published>,
    pub spares: Arc<Spares>,
}

impl Scope {
    pub fn new(
        config: &Config,
        memory: &MainMemory,
        regions: Arc<Regions>,
        written: Option<Vec<u32>>,
        spares: &Arc<Spares>,
    ) -> Arc<Scope> {
        Arc::new(Scope {
            config: config.clone(),
            memory: memory.clone(),
            regions,
            written,
            published: RwLock::default(),
            spares: spares.clone(),
        })
    }

    /// Whether a buffer may change while the grant is open.
    #[inline]
    fn is_changeable(&self, region: &Region) -> bool {
        region.permission > Permission::Read
            && self.written.as_ref().is_none_or(|written| written.contains(&region.address))
    }

    pub fn published(&self) -> RwLockReadGuard<'_, Published> {
        self.published.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// The same, to read these addresses from.
    #[inline]
    fn published_at(
        &self,
        addresses: impl Iterator<Item = Range<u32>>,
    ) -> RwLockReadGuard<'_, Published> {
        let published = self.published();
        if !published.has_recent(addresses) {
            return published;
        }
        drop(published);
        let mut published = self.published_mut();
        published.file(&self.spares.puts);
        RwLockWriteGuard::downgrade(published)
    }

    /// Most grants publish nothing, so the spare room goes to the first that does.
    pub fn published_mut(&self) -> RwLockWriteGuard<'_, Published> {
        let mut published = self.published.write().unwrap_or_else(PoisonError::into_inner);
        if published.version == 0 {
            *published = self.spares.take_published();
        }
        published
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        let published = self.published.get_mut().unwrap_or_else(PoisonError::into_inner);
        if published.version > 0 {
            self.spares.give_back_published(std::mem::take(published));
        }
    }
}
