//! Main memory as one job sees it: as of the grant's start, plus what was published to it, plus
//! its own puts. What it can reach of main memory itself does not change while it runs.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::Scope;
use super::footprints::Footprint;
use super::puts::{Puts, overlay};
use super::races::Access;
use super::releases::Release;
use super::values::Values;
use crate::address_map::SERVICE_WINDOW;
use crate::core::LocalStore;
use crate::memory::{LINE, Permission, Refusal, Region};
use crate::mfc::{Action, Command, Element, Mfc, Port};
use crate::nested::Window;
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
    accesses: Vec<Access>,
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
        let mut in_flight = Vec::new();
        for command in mfc.unsettled_since(std::mem::replace(&mut self.shown, mfc.next_id())) {
            let is_changeable = |element: &&Element| {
                let region = self.scope.regions.containing(element.ea);
                region.is_some_and(|it| self.scope.is_changeable(it))
            };
            self.lists_stall |= command.stalls;
            let writes = !command.action().is_get();
            let elements = command.elements.iter().filter(is_changeable);
            in_flight.extend(elements.map(|&it| Access::new(command, it, writes, u64::MAX)));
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

    /// Storage for a put's data. A put that lies within the last put to its bytes reuses that storage.
    #[inline]
    fn room(&mut self, element: Element) -> &mut [u8] {
        let (start, end) = (element.ea, element.ea_end());
        let mut last: Option<Interval<usize>> = None;
        self.index.for_each(start, end, |&put| {
            last = last.filter(|last| last.value > put.value).or(Some(put));
        });
        if let Some(last) = last {
            let is_offered = self.puts.list()[last.value].generation < self.generation;
            if last.start <= start && end <= last.end && !is_offered {
                return self.puts.part_mut(last.value, start..end);
            }
            self.index.remove(start, end, |old| start <= old.start && old.end <= end);
        }
        self.index.insert(start, end, self.puts.list().len());
        self.puts.push(start, element.size, self.generation)
    }

    /// Checks a transfer that its loan allows.
    fn admit_to_windows(
        &self,
        windows: &[Window],
        bytes: Range<u32>,
        needed: Permission,
    ) -> Result<(), Refusal> {
        let mut next = bytes.start;
        while next < bytes.end {
            let admits = |it: &&Window| it.addresses.contains(&next) && it.permission >= needed;
            let Some(window) = windows.iter().find(admits) else {
                let region = self.scope.regions.containing(next).ok_or(None)?;
                if region.permission == Permission::Read {
                    break;
                }
                return Err(Some(outside_windows(windows, region, next, needed)));
            };
            next = window.addresses.end;
        }
        Ok(())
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

#[cold]
fn outside_windows(
    windows: &[Window],
    region: &Region,
    address: u32,
    needed: Permission,
) -> (String, &'static str) {
    let name = &region.name;
    let is_in_buffer = |it: &&Window| (region.address..region.end()).contains(&it.addresses.start);
    let given = match windows.iter().find(is_in_buffer) {
        None => "none of it".into(),
        Some(Window { addresses, permission, .. }) => format!(
            "bytes {}..{}{}",
            addresses.start - region.address,
            addresses.end - region.address,
            if *permission == Permission::Read { " to read" } else { "" }
        ),
    };
    let cause = format!(
        "that is byte {} of `{name}`, which is on loan for other groups to change, and this job has {given}",
        address - region.address
    );
    let help = match needed {
        Permission::Read => "declare what the fragment gets by address, with `Group::reads`",
        _ => "declare what the fragment changes by address, with `Group::writes`",
    };
    (cause, help)
}

impl Port for View {
    #[inline(always)]
    fn admit(&self, ea: u64, size: u32, needed: Permission) -> Result<(), Refusal> {
        let address = match u32::try_from(ea) {
            Ok(address) if address >= SERVICE_WINDOW.start => address,
            _ => {
                self.scope.regions.admit(ea, size, needed)?;
                let Some(windows) = &self.work.windows else { return Ok(()) };
                return self.admit_to_windows(windows, ea as u32..ea as u32 + size, needed);
            }
        };
        match &self.work.services {
            _ if address >= SERVICE_WINDOW.end => Err(Some((
                "that is an SPU's local store".into(),
                "jobs share data through main memory",
            ))),
            Some(services) if needed == Permission::Write => {
                let offset = address - SERVICE_WINDOW.start;
                let admitted = services.admit_put(offset..offset + size);
                admitted.map_err(|refusal| Some((refusal.cause, refusal.help)))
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
        let mut region = 0..0;
        let mut changeable = false;
        self.lists_stall |= command.stalls;
        if action.bypasses_queue() {
            self.pending_atomic = None;
        } else if self.puts.is_merge_due() && self.pending_atomic.is_none() {
            self.merge_puts();
        }
        for &element in &command.elements {
            if !region.contains(&element.ea) {
                let found = self.scope.regions.containing(element.ea);
                region = found.map_or(0..0, |it| it.address..it.end());
                changeable = found.is_some_and(|it| self.scope.is_changeable(it));
            }
            match action {
                Action::Get | Action::Getllar => {
                    store.write_with(element.ls, element.size, |bytes| {
                        self.read(element.ea, bytes, changeable)
                    });
                }
                Action::Put | Action::Zero if element.ea >= SERVICE_WINDOW.start => {
                    self.put_to_services(action, element, store);
                }
                Action::Put | Action::Putqlluc => store.read(element.ls, self.room(element)),
                Action::Zero => self.room(element).fill(0),
                // These lines went to the replay when they were issued.
                Action::Putllc | Action::Putlluc | Action::Nothing => {}
            }
            if changeable && self.scope.config.check {
                let writes =
                    !action.is_get() && (action != Action::Putllc || self.visibility.stored);
                self.accesses.push(Access::new(command, element, writes, next_id));
            }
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
