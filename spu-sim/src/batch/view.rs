//! Main memory as one task sees it: as of the batch's start, plus what was published to it, plus
//! its own puts. Main memory itself does not change while tasks run.

use std::sync::{Arc, PoisonError};

use super::Shared;
use super::puts::{Puts, overlay};
use super::races::Access;
use crate::address_map::{OUTBOX, OUTBOX_SIZE};
use crate::core::LocalStore;
use crate::memory::{LINE, Permission, Refusal};
use crate::mfc::{Action, Command, Element, Port};
use crate::span_index::{Entry, SpanIndex};

/// An atomic store on its way to the replay, which decides whether it happens.
pub(super) struct Release {
    pub id: u64,
    /// The puts that completed since the task's last release.
    pub puts: Puts,
    /// The line, unless it is among `puts`.
    pub line: Option<(u32, [u8; LINE as usize])>,
}

/// What a task's last atomic command showed it.
#[derive(Clone, Copy, Default)]
pub(super) struct Sight {
    pub version: u64,
    /// How many of its own puts that version includes.
    pub own_puts: usize,
    /// The command stored its line.
    pub stored: bool,
}

pub(super) struct View {
    shared: Arc<Shared>,
    pub sight: Sight,
    pub puts: Puts,
    /// The places in `puts` by address.
    pub index: SpanIndex<usize>,
    /// How many of `puts` have gone into releases.
    offered: usize,
    pub outbox: Vec<u8>,
    /// These two are for the replay to take.
    pub releases: Vec<Release>,
    pub accesses: Vec<Access>,
}

impl View {
    pub fn new(shared: Arc<Shared>, mut index: SpanIndex<usize>) -> View {
        index.clear();
        let (puts, accesses) = (shared.spares.puts.take(), shared.spares.accesses.take());
        let (sight, outbox, releases) = Default::default();
        View { shared, sight, puts, index, offered: 0, outbox, releases, accesses }
    }

    #[inline]
    pub fn read(&self, ea: u32, bytes: &mut [u8], changeable: bool) {
        self.shared.memory.read(ea, bytes);
        if !changeable {
            return;
        }
        if self.sight.version > 0 {
            let published = self.shared.published.read().unwrap_or_else(PoisonError::into_inner);
            published.apply(self.sight.version, ea, bytes);
        }
        let mut own = Vec::new();
        self.index.for_each(ea, ea + bytes.len() as u32, |put| {
            own.extend((put.value >= self.sight.own_puts).then_some(put.value));
        });
        if !own.is_empty() {
            self.overlay_own(own, ea, bytes);
        }
    }

    #[cold]
    fn overlay_own(&self, mut own: Vec<usize>, ea: u32, bytes: &mut [u8]) {
        own.sort_unstable();
        own.dedup();
        for (source_ea, source) in own.into_iter().map(|put| self.puts.get(put)) {
            overlay(bytes, ea, source, source_ea);
        }
    }

    /// Room for the data of a put. One that only repeats the last put to its bytes takes that one's
    /// room, so that a loop of them does not fill the host.
    #[inline]
    fn room(&mut self, element: Element) -> &mut [u8] {
        let (start, end) = (element.ea, element.ea_end());
        if let Some(offset) = start.checked_sub(OUTBOX).map(|offset| offset as usize) {
            self.outbox.resize(self.outbox.len().max(offset + element.size as usize), 0);
            return &mut self.outbox[offset..][..element.size as usize];
        }
        let mut last: Option<Entry<usize>> = None;
        self.index.for_each(start, end, |&put| {
            last = last.filter(|last| last.value > put.value).or(Some(put));
        });
        if let Some(last) = last {
            if (last.start, last.end) == (start, end) && last.value >= self.offered {
                return self.puts.bytes_mut(last.value);
            }
            self.index.remove(start, end, |old| start <= old.start && old.end <= end);
        }
        self.index.insert(start, end, self.puts.len());
        self.puts.push(start, element.size)
    }
}

impl Port for View {
    #[inline(always)]
    fn admit(&self, ea: u64, size: u32, needed: Permission) -> Result<(), Refusal> {
        let outbox = u64::from(OUTBOX)..u64::from(OUTBOX + OUTBOX_SIZE);
        match ea {
            0xF000_0000..=0xFFFF_FFFF => Err(Some((
                "that is an SPU's local store".into(),
                "jobs share data through main memory",
            ))),
            _ if needed != Permission::Write || !(outbox.start..=outbox.end).contains(&ea) => {
                self.shared.regions.admit(ea, size, needed)
            }
            _ if ea + u64::from(size) <= outbox.end => Ok(()),
            _ => Err(Some((
                format!("the job has sent its {OUTBOX_SIZE} bytes of commands"),
                "make the jobs smaller",
            ))),
        }
    }

    fn expect(&self, command: &Command) {
        if command.action().is_get() {
            command.elements.iter().for_each(|element| self.shared.memory.prefetch(element.ea));
        }
    }

    fn settle(&mut self, command: &Command, store: &mut LocalStore, next_id: u64) {
        let (action, mut region, mut changeable) = (command.action(), 0..0, false);
        for &element in &command.elements {
            if !region.contains(&element.ea) {
                let found = self.shared.regions.containing(element.ea);
                region = found.map_or(0..0, |it| it.address..it.end());
                changeable = found.is_some_and(|it| it.permission > Permission::Read);
            }
            match action {
                Action::Get | Action::Getllar => {
                    store.write_with(element.ls, element.size, |bytes| {
                        self.read(element.ea, bytes, changeable)
                    });
                }
                Action::Put | Action::Putqlluc => store.read(element.ls, self.room(element)),
                Action::Zero => self.room(element).fill(0),
                // These lines went to the replay when they were issued.
                Action::Putllc | Action::Putlluc | Action::Nothing => {}
            }
            if changeable && self.shared.config.check {
                let writes = !action.is_get() && (action != Action::Putllc || self.sight.stored);
                self.accesses.push(Access::new(command, element, writes, next_id));
            }
        }
    }

    fn runs_ahead(&self) -> bool {
        true
    }

    fn issue_atomic(&mut self, command: &Command, store: &LocalStore) {
        if command.action() == Action::Getllar {
            return;
        }
        let line =
            command.elements.first().filter(|_| command.action().bypasses_queue()).map(|element| {
                let mut line = [0; LINE as usize];
                store.read(element.ls, &mut line);
                (element.ea, line)
            });
        let mut puts = Puts::default();
        puts.extend_from(&self.puts, std::mem::replace(&mut self.offered, self.puts.len()));
        self.releases.push(Release { id: command.id, puts, line });
    }
}
