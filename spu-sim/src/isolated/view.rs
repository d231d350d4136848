//! Main memory as one job sees it: as of the grant's start, plus what was published to it, plus
//! its own puts. What it can reach of main memory itself does not change while it runs.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::Scope;
use super::accesses::{Accesses, Origin};
use super::footprints::Footprint;
use super::loans::{self, Loans};
use super::put_index::PutIndex;
use super::puts::{Puts, overlay};
use super::releases::Release;
use super::values::Values;
use crate::address_map::SERVICE_WINDOW;
use crate::core::{LocalStore, Span};
use crate::memory::{LINE, Permission, Refusal, Region};
use crate::mfc::{Action, Command, Element, Elements, Mfc, Port, ZEROS};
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
    pub index: PutIndex,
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
        mut index: PutIndex,
        puts: Puts,
    ) -> View {
        index.clear();
        View {
            visibility: Visibility::at(version),
            puts,
            values: Values::new(&scope, &work),
            index,
            generation: 0,
            queued: VecDeque::new(),
            pending_atomic: None,
            lists_stall: false,
            shown: 0,
            releases: Vec::new(),
            accesses: Accesses::with_usual_room(),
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
        let commands = (mfc.next_id() - self.shown) as usize;
        for command in mfc.unsettled_since(std::mem::replace(&mut self.shown, mfc.next_id())) {
            self.lists_stall |= command.stalls;
            let writes = !command.action().is_get();
            let loan = self.scope.regions.holding(command.elements.bounds());
            let changeable = changeable(command, loan, &self.scope);
            in_flight.push(Origin::new(command, writes, u64::MAX), changeable);
        }
        let unknown_from =
            if self.lists_stall { mfc.oldest().map(|it| it.id) } else { self.pending_atomic };
        Footprint {
            accesses: std::mem::take(&mut self.accesses),
            in_flight,
            unknown_from,
            commands,
        }
    }

    /// Reads bytes that may have changed since the grant's start.
    pub fn read(&self, ea: u32, bytes: &mut [u8]) {
        self.scope.memory.read(ea, bytes);
        if self.visibility.version > 0 {
            let addresses = std::iter::once(ea..ea + bytes.len() as u32);
            self.scope.published_at(addresses).apply(self.visibility.version, ea, bytes);
        }
        for place in self.index.find(&self.puts, ea..ea + bytes.len() as u32) {
            let put = &self.puts.list()[place];
            if put.generation >= self.visibility.generations {
                overlay(bytes, ea, self.puts.bytes(put), put.ea);
            }
        }
    }

    fn move_in(&mut self, command: &Command, changeable: &Elements, store: &mut LocalStore) {
        if self.index.may_meet(changeable) {
            self.index.file(&self.puts);
            return fill(command, store, |ea, bytes| self.read(ea, bytes));
        }
        let Visibility { version, .. } = self.visibility;
        let memory = &self.scope.memory;
        if version == 0 || changeable.is_empty() {
            return fill(command, store, |ea, bytes| memory.read(ea, bytes));
        }
        let published = self.scope.published_at(changeable.iter().map(Element::addresses));
        fill(command, store, |ea, bytes| {
            memory.read(ea, bytes);
            published.apply(version, ea, bytes);
        });
    }

    fn move_out(&mut self, command: &Command, store: &LocalStore) {
        let elements = &command.elements;
        if elements.bounds().end > SERVICE_WINDOW.start || command.action() == Action::Zero {
            return elements.iter().for_each(|&it| self.put_element(command.action(), it, store));
        }
        // A list's count is atomic, and would have to wait for the copy's stores.
        let shared = elements.clone();
        for (local, run) in elements.stretches() {
            let spans = Span::wrapping(local.start, local.end - local.start);
            self.puts.push_all(run, spans.map(|span| store.bytes(span)), self.generation);
        }
        self.index.mark(shared);
    }

    fn put_element(&mut self, action: Action, element: Element, store: &LocalStore) {
        if element.ea >= SERVICE_WINDOW.start {
            return self.put_to_services(action, element, store);
        }
        if action == Action::Zero {
            self.puts.push(element.ea, &ZEROS[..element.size as usize], self.generation);
        } else {
            let spans = Span::wrapping(element.ls, element.size);
            self.puts.push_all(&[element], spans.map(|span| store.bytes(span)), self.generation);
        }
        self.index.mark(Elements::One(element));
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
        self.index.rebuild(&self.puts);
    }
}

/// Has `read` supply the bytes of each element of a get.
#[inline(always)]
fn fill(command: &Command, store: &mut LocalStore, read: impl Fn(u32, &mut [u8])) {
    for (local, elements) in command.elements.stretches() {
        store.write_with(local.start, local.end - local.start, |mut rest| {
            for element in elements {
                let bytes = rest.split_off_mut(..element.size as usize);
                read(element.ea, bytes.expect("the elements fill their stretch"));
            }
        });
    }
}

/// Those of a command's elements that lie where jobs may write. `loan` is the one that has them all.
#[inline(always)]
fn changeable(command: &Command, loan: Option<&Region>, scope: &Scope) -> Elements {
    let elements = &command.elements;
    match loan {
        Some(region) if scope.is_changeable(region) => elements.clone(),
        None if elements.len() > 1 => {
            let mut loans = Loans::new(scope);
            let kept = elements.iter().copied().filter(|it| loans.is_changeable(it.ea));
            Elements::new(&kept.collect::<Vec<_>>())
        }
        _ => Elements::None,
    }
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
            for element in &command.elements {
                self.scope.memory.prefetch(element.addresses());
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
        let loan = self.scope.regions.holding(command.elements.bounds());
        let changeable = changeable(command, loan, &self.scope);
        let check = loan.map(|loan| (loan.address, loan.check));
        match action {
            Action::Get | Action::Getllar => self.move_in(command, &changeable, store),
            Action::Put | Action::Putqlluc | Action::Zero => self.move_out(command, store),
            // These lines went to the replay when they were issued.
            Action::Putllc | Action::Putlluc | Action::Nothing => {}
        }
        if self.scope.config.check {
            let writes = !action.is_get() && (action != Action::Putllc || self.visibility.stored);
            self.accesses.push(Origin::new(command, writes, next_id), changeable);
        }
        if action != Action::Putllc || self.visibility.stored {
            self.values.inspect(command, check, store, &self.scope);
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
        let generation = self.generation;
        let mut puts = self.scope.spares.puts.take(self.puts.host_bytes_since(generation));
        puts.extend_from(&self.puts, generation);
        self.generation += 1;
        self.releases.push(Release { id: command.id, generation, has_failed: false, puts, line });
    }
}
