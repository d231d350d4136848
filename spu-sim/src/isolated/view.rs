//! Main memory as one job sees it: as of the grant's start, plus what was published to it, plus
//! its own puts. What it can reach of main memory itself does not change while it runs.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::Scope;
use super::accesses::{Accesses, Origin};
use super::footprints::Footprint;
use super::loans::{self, Loans};
use super::puts::{Puts, overlay};
use super::releases::Release;
use super::values::Values;
use crate::address_map::SERVICE_WINDOW;
use crate::core::{LocalStore, Span};
use crate::memory::{LINE, Permission, Refusal};
use crate::mfc::{Action, Command, Element, Mfc, Port, ZEROS};
use crate::span_index::{Interval, SpanIndex};
use crate::work::Work;

/// What a job's last atomic command showed it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Visibility {
    pub version: u64,
    /// How many generations of its own puts that version includes.
    pub generations: u32,
    /// The command stored its line.
    pub stored: bool,
}

impl Visibility {
    /// What work sees before it has used an atomic.
    pub fn at(version: u64) -> Visibility {
        Visibility { version, ..Visibility::default() }
    }
}

pub(super) struct View {
    pub scope: Arc<Scope>,
    pub work: Arc<Work>,
    pub visibility: Visibility,
    pub puts: Puts,
    pub values: Values,
    /// The places in `puts` by address.
    pub index: SpanIndex<usize>,
    /// Of the puts that it makes now. Earlier ones have gone into releases.
    generation: u32,
    /// The generations of its latest `putqlluc`s, whose effect it is not told of.
    queued: VecDeque<u32>,
    /// The id of the atomic command whose status it has yet to read.
    pending_atomic: Option<u64>,
    /// One of its lists has stalled or will, so a command's later elements may be unknown.
    lists_stall: bool,
    /// Footprints so far have shown the commands with lower ids.
    shown: u64,
    /// These two are for the replay to take.
    pub releases: Vec<Release>,
    accesses: Accesses,
}

impl View {
    pub fn new(
        scope: Arc<Scope>,
        work: Arc<Work>,
        version: u64,
        mut index: SpanIndex<usize>,
    ) -> View {
        index.clear();
        View {
            visibility: Visibility::at(version),
            puts: scope.spares.puts.take(),
            values: Values::new(&scope, &work),
            index,
            generation: 0,
            queued: VecDeque::new(),
            pending_atomic: None,
            lists_stall: false,
            shown: 0,
            releases: Vec::new(),
            accesses: scope.spares.accesses.take(),
            scope,
            work,
        }
    }

    /// What the job has done to main memory since the last call.
    pub fn take_footprint(&mut self, mfc: &Mfc) -> Footprint {
        if !self.scope.config.check {
            return Footprint::default();
        }
        let mut in_flight = Accesses::default();
        for command in mfc.unsettled_since(std::mem::replace(&mut self.shown, mfc.next_id())) {
            self.lists_stall |= command.stalls;
            let writes = !command.action().is_get();
            in_flight
                .push(Origin::new(command, writes, u64::MAX), changeable(command, &self.scope));
        }
        let unknown_from =
            if self.lists_stall { mfc.oldest().map(|it| it.id) } else { self.pending_atomic };
        Footprint { accesses: std::mem::take(&mut self.accesses), in_flight, unknown_from }
    }

    #[inline]
    pub fn read(&self, ea: u32, bytes: &mut [u8], changeable: bool) {
        self.scope.memory.read(ea, bytes);
        if !changeable {
            return;
        }
        if self.visibility.version > 0 {
            self.scope.published().apply(self.visibility.version, ea, bytes);
        }
        let mut own = Vec::new();
        self.index.for_each(ea, ea + bytes.len() as u32, |put| {
            if self.puts.list()[put.value].generation >= self.visibility.generations {
                own.push(put.value);
            }
        });
        if !own.is_empty() {
            self.overlay_own(own, ea, bytes);
        }
    }

    #[cold]
    fn overlay_own(&self, mut own: Vec<usize>, ea: u32, bytes: &mut [u8]) {
        own.sort_unstable();
        own.dedup();
        for put in own.into_iter().map(|index| &self.puts.list()[index]) {
            overlay(bytes, ea, self.puts.bytes(put), put.ea);
        }
    }

    /// Keeps a put's data. A put that lies within the last put to its bytes reuses that storage.
    #[inline]
    fn put(&mut self, start: u32, bytes: &[u8]) {
        let end = start + bytes.len() as u32;
        let mut last: Option<Interval<usize>> = None;
        self.index.for_each(start, end, |&put| {
            last = last.filter(|last| last.value > put.value).or(Some(put));
        });
        if let Some(last) = last {
            let is_offered = self.puts.list()[last.value].generation < self.generation;
            if last.start <= start && end <= last.end && !is_offered {
                return self.puts.part_mut(last.value, start..end).copy_from_slice(bytes);
            }
            self.index.remove(start, end, |old| start <= old.start && old.end <= end);
        }
        self.index.insert(start, end, self.puts.list().len());
        self.puts.push(start, bytes, self.generation);
    }

    fn move_in(&self, command: &Command, store: &mut LocalStore) {
        let mut loans = Loans::new(&self.scope);
        for (local, elements) in command.elements.stretches() {
            store.write_with(local.start, local.end - local.start, |mut rest| {
                for element in elements {
                    let bytes = rest.split_off_mut(..element.size as usize);
                    let bytes = bytes.expect("the elements fill their stretch");
                    self.read(element.ea, bytes, loans.is_changeable(element.ea));
                }
            });
        }
    }

    fn move_out(&mut self, command: &Command, store: &LocalStore) {
        for &element in &command.elements {
            if element.ea >= SERVICE_WINDOW.start {
                self.put_to_services(command.action(), element, store);
            } else if command.action() == Action::Zero {
                self.put(element.ea, &ZEROS[..element.size as usize]);
            } else {
                let mut ea = element.ea;
                for span in Span::wrapping(element.ls, element.size) {
                    self.put(ea, store.bytes(span));
                    ea += span.end - span.start;
                }
            }
        }
    }

    #[cold]
    fn put_to_services(&self, action: Action, element: Element, store: &LocalStore) {
        let mut bytes = vec![0; element.size as usize];
        if action == Action::Put {
            store.read(element.ls, &mut bytes);
        }
        if let Some(services) = &self.work.services {
            services.put(element.ea - SERVICE_WINDOW.start, &bytes);
        }
    }

    /// Drops the puts that were published, and merges the generations that can only be published
    /// together. With no atomic status pending, only a queued store can still part two.
    #[cold]
    fn merge_puts(&mut self) {
        let published = self.visibility.generations;
        let present = self.generation;
        self.puts.merge(|generation| {
            let ends = self.queued.iter().copied().chain(present.checked_sub(1));
            let end = ends.filter(|&end| end >= generation).min().unwrap_or(present);
            (generation >= published).then_some(end)
        });
        self.index.clear();
        for (place, put) in self.puts.list().iter().enumerate() {
            self.index.insert(put.ea, put.addresses().end, place);
        }
    }
}

/// The bytes of those elements that lie where jobs may write.
#[inline]
fn changeable(command: &Command, scope: &Scope) -> impl Iterator<Item = Range<u32>> {
    let mut loans = Loans::new(scope);
    let elements = command.elements.iter().filter(move |it| loans.is_changeable(it.ea));
    elements.map(|element| element.ea..element.ea_end())
}

impl Port for View {
    #[inline(always)]
    fn admit(&self, ea: u64, size: u32, needed: Permission) -> Result<Range<u32>, Refusal> {
        let address = match u32::try_from(ea) {
            Ok(address) if address >= SERVICE_WINDOW.start => address,
            _ => return loans::admit(&self.scope, &self.work, ea, size, needed),
        };
        match &self.work.services {
            _ if address >= SERVICE_WINDOW.end => Err(Some((
                "that is an SPU's local store".into(),
                "jobs share data through main memory",
            ))),
            Some(services) if needed == Permission::Write => {
                let offset = address - SERVICE_WINDOW.start;
                let admitted = services.admit_put(offset..offset + size);
                admitted.map(|()| 0..0).map_err(|refusal| Some((refusal.cause, refusal.help)))
            }
            _ => self.scope.regions.admit(ea, size, needed),
        }
    }

    fn expect(&self, command: &Command) {
        if command.action().is_get() {
            for element in command.elements.iter() {
                self.scope.memory.prefetch(element.ea);
            }
        }
    }

    fn settle(&mut self, command: &Command, store: &mut LocalStore, next_id: u64) {
        let action = command.action();
        self.lists_stall |= command.stalls;
        if action.bypasses_queue() {
            self.pending_atomic = None;
        } else if self.puts.is_merge_due() && self.pending_atomic.is_none() {
            self.merge_puts();
        }
        match action {
            Action::Get | Action::Getllar => self.move_in(command, store),
            Action::Put | Action::Putqlluc | Action::Zero => self.move_out(command, store),
            // These lines went to the replay when they were issued.
            Action::Putllc | Action::Putlluc | Action::Nothing => {}
        }
        if self.scope.config.check {
            let writes = !action.is_get() && (action != Action::Putllc || self.visibility.stored);
            self.accesses
                .push(Origin::new(command, writes, next_id), changeable(command, &self.scope));
        }
        if action != Action::Putllc || self.visibility.stored {
            self.values.inspect(command, store, &self.scope);
        }
    }

    fn runs_ahead(&self) -> bool {
        true
    }

    fn issue_atomic(&mut self, command: &Command, store: &LocalStore) {
        if command.action().bypasses_queue() {
            self.pending_atomic = Some(command.id);
        } else {
            // Of more than the queue holds, one has landed and has published all before it.
            if self.queued.len() > self.scope.config.machine.dma.queue_depth as usize {
                self.queued.pop_front();
            }
            self.queued.push_back(self.generation);
        }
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
        let generation = self.generation;
        puts.extend_from(&self.puts, generation);
        self.generation += 1;
        self.releases.push(Release { id: command.id, generation, has_failed: false, puts, line });
    }
}
