//! Atomic stores, from when work issues them until the replay has decided whether they happen.

use std::collections::VecDeque;

use super::puts::Puts;
use crate::memory::LINE;

/// An atomic store, with the puts that it would publish.
pub(crate) struct Release {
    pub id: u64,
    /// The last generation of puts that it publishes.
    pub generation: u32,
    /// It did not happen, so its puts wait for the next release that does.
    pub has_failed: bool,
    /// The puts that completed since the work's last release.
    pub puts: Puts,
    /// The line's address and bytes, unless it is among `puts`.
    pub line: Option<(u32, [u8; LINE as usize])>,
}

/// Those of one piece of work, oldest first.
#[derive(Default)]
pub(crate) struct Releases(VecDeque<Release>);

impl Releases {
    pub fn extend(&mut self, releases: Vec<Release>) {
        self.0.extend(releases);
    }

    /// The id of the first one that has yet to be decided.
    pub fn first_queued(&self) -> Option<u64> {
        self.0.iter().find(|release| !release.has_failed).map(|release| release.id)
    }

    /// Takes a release that has happened, with the puts of all before it. Some of those may still be
    /// queued, but their puts are as complete as this one's.
    pub fn take(&mut self, id: u64) -> Option<Release> {
        let position = self.position(id)?;
        let mut puts = Puts::default();
        for release in self.0.range_mut(..=position) {
            puts.append(std::mem::take(&mut release.puts));
        }
        let release = self.0.remove(position)?;
        for earlier in (0..position).rev() {
            if self.0[earlier].has_failed {
                self.0.remove(earlier);
            }
        }
        Some(Release { puts, ..release })
    }

    /// Notes that the command with this id did not store. Releases that fail one after another are
    /// kept as one.
    pub fn fail(&mut self, id: u64) {
        let Some(position) = self.position(id) else { return };
        self.0[position].has_failed = true;
        if position > 0 && self.0[position - 1].has_failed {
            let release = self.0.remove(position).expect("it was found there");
            let puts = &mut self.0[position - 1].puts;
            puts.append(release.puts);
            if puts.is_merge_due() {
                puts.merge(|_| Some(0));
            }
        }
    }

    fn position(&self, id: u64) -> Option<usize> {
        self.0.iter().position(|release| release.id == id)
    }
}
