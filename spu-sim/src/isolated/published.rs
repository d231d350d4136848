//! What jobs have published through atomics, with its history.
//!
//! Most of that is a stream's results, which no other job reads. So puts are kept as they came, and are cut
//! into [editions](super::editions) of lines only once something else meets them.

use std::ops::Range;

use super::coverage::Bitmap;
use super::editions::Editions;
use super::puts::{Put, Puts};
use super::spares::Shelf;
use crate::memory::{LINE, Writer};

/// The puts of one version: those of this generation and later ones.
struct Recent {
    version: u64,
    puts: Puts,
    generation: u32,
}

/// Only the replay adds to it, in simulated-time order. A job reads it as of the version that its
/// last atomic command saw, so what the host has added since then cannot show.
#[derive(Default)]
pub(crate) struct Published {
    pub version: u64,
    editions: Editions,
    /// No two share a quadword, and none is older than an edition of its bytes.
    recent: Vec<Recent>,
    recent_quadwords: Bitmap<u64, 4>,
}

impl Published {
    /// Begins the version in which what is published next has happened.
    pub fn begin_version(&mut self) {
        self.version += 1;
    }

    /// Adds the puts of this generation and later ones.
    pub fn publish(&mut self, puts: Puts, generation: u32, shelf: &Shelf<Puts>) {
        let addresses = puts.since(generation).iter().map(Put::addresses);
        if addresses.len() == 0 {
            return shelf.give_back(puts);
        }
        if self.has_recent(addresses.clone()) {
            self.file(shelf);
        }
        for bytes in addresses {
            self.recent_quadwords.update(&bytes, |cell, bits| *cell |= bits);
        }
        self.recent.push(Recent { version: self.version, puts, generation });
    }

    /// Adds the line of an atomic store.
    pub fn publish_line(&mut self, ea: u32, bytes: &[u8], shelf: &Shelf<Puts>) {
        if self.has_recent(std::iter::once(ea..ea + LINE)) {
            self.file(shelf);
        }
        self.editions.add(self.version, ea, bytes);
    }

    /// Whether [`Published::file`] must come before any other use of these addresses.
    #[inline]
    pub fn has_recent(&self, mut addresses: impl Iterator<Item = Range<u32>>) -> bool {
        let is_marked = |bytes: Range<u32>| self.recent_quadwords.any(&bytes, |cell| *cell);
        !self.recent.is_empty() && addresses.any(is_marked)
    }

    /// Makes editions of the recent puts.
    pub fn file(&mut self, shelf: &Shelf<Puts>) {
        for Recent { version, puts, generation } in self.recent.drain(..) {
            for put in puts.since(generation) {
                self.recent_quadwords.update(&put.addresses(), |cell, _| *cell = 0);
                self.editions.add(version, put.ea, puts.bytes(put));
            }
            shelf.give_back(puts);
        }
    }

    /// Brings bytes read from main memory up to `version`. No recent put may have any of them.
    pub fn apply(&self, version: u64, ea: u32, bytes: &mut [u8]) {
        self.editions.apply(version, ea, bytes);
    }

    /// Now and then drops the editions that are neither the newest nor seen in one of the `versions`.
    pub fn prune(&mut self, versions: impl FnOnce() -> Vec<u64>) {
        if self.editions.has_grown() {
            self.editions.keep_only(&versions());
        }
    }

    /// Writes the newest editions to main memory, and gives the puts that must follow, in any order. Each
    /// comes with its first generation.
    pub fn commit(&mut self, writer: &mut Writer<'_>) -> Vec<(Puts, u32)> {
        self.editions.commit(writer);
        self.recent.drain(..).map(|recent| (recent.puts, recent.generation)).collect()
    }

    /// Writes to main memory some bytes that no work will use again, and forgets them.
    pub fn withdraw(&mut self, bytes: Range<u32>, writer: &mut Writer<'_>, shelf: &Shelf<Puts>) {
        if self.has_recent(Some(bytes.clone()).into_iter().filter(|it| !it.is_empty())) {
            self.file(shelf);
        }
        self.editions.withdraw(bytes, writer);
    }

    /// Empties it, and keeps the room for editions.
    pub fn clear(&mut self) {
        self.editions.clear();
        *self = Published { editions: std::mem::take(&mut self.editions), ..Published::default() };
    }
}
