//! A grant from its opening to its release, and what is kept of its work until then.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Driver, SlotCore};
use crate::event::{Event, RunError};
use crate::fault::Fault;
use crate::grant::{Closed, GrantId, Ticket};
use crate::isolated::{self, Assignment, Footprints, Puts, Scope, Visibility};
use crate::memory::{Loan, Regions, Undo, Writer};
use crate::profile::Readiness;
use crate::request::Answer;
use crate::work::Work;
use crate::workers::{Pending, Workers};

static SERIALS: AtomicU64 = AtomicU64::new(0);

/// How far a piece of work has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    Prepared,
    Running,
    /// With this exit status.
    Ended(u32),
    Committed,
    /// With the rest of its grant's work.
    Stopped,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Status::Prepared => "it has not been started",
            Status::Running => "it is running",
            Status::Ended(_) => "it has ended",
            Status::Committed => "it has been committed",
            Status::Stopped => "it was stopped with the rest of its grant's work",
        })
    }
}

/// What a ticket stands for.
pub(super) struct Prepared {
    pub work: Arc<Work>,
    pub status: Status,
    /// It cannot start before this.
    pub prepared_at: u64,
    pub readiness: Readiness,
    /// The debugger follows it.
    pub is_watched: bool,
    /// Where it was started.
    pub spu: usize,
    // The rest is for isolated work.
    /// The version of what was published that it starts with.
    pub version: u64,
    /// Its first chunk, from when a host thread is given it until an SPU is.
    pub first_chunk: Option<Pending<Assignment>>,
    /// Once it has ended, its puts.
    pub puts: Puts,
    /// How many generations of those its atomics have published already.
    pub published_generations: u32,
    /// Under a debugger, the answers that it waited for. They let it be run again.
    pub answers: Vec<(Answer, Visibility)>,
}

pub(super) struct OpenGrant {
    pub id: GrantId,
    pub name: Arc<str>,
    /// The grant that it is [within](crate::nested).
    outer: Option<GrantId>,
    pub scope: Arc<Scope>,
    /// By [`Ticket::index`].
    pub work: Vec<Prepared>,
    /// How much of that is prepared or running.
    pub unfinished: usize,
    opened: u64,
    /// The cycles that the PPU had declared by then.
    worked: u64,
    /// How many frames had ended by then.
    frames: u64,
    /// When the last of its work so far ended.
    pub end: u64,
    pub fault: Option<Box<Fault>>,
    has_inner_fault: bool,
    /// The status with which one SPU has ended them all.
    pub group_status: Option<u32>,
    pub footprints: Footprints,
    /// Counts the atomics that have taken effect, to order those of one cycle.
    pub atomics: u32,
    /// Committed work whose puts are not published, since nothing has been prepared after it.
    committed: Vec<usize>,
}

impl OpenGrant {
    /// Gives up the shared work that has not been started.
    pub fn stop_unstarted(&mut self) {
        for prepared in self.work.iter_mut().filter(|it| it.status == Status::Prepared) {
            prepared.status = Status::Stopped;
            self.unfinished -= 1;
        }
    }

    fn status(&self) -> u32 {
        let failed = |prepared: &Prepared| match prepared.status {
            Status::Ended(status @ 1..) => Some(status),
            _ => None,
        };
        self.group_status.or_else(|| self.work.iter().find_map(failed)).unwrap_or(0)
    }

    /// Publishes what has been committed, and gives the version that has it all.
    fn publish_committed(&mut self) -> u64 {
        if self.committed.is_empty() {
            return self.scope.published().version;
        }
        let mut published = self.scope.published_mut();
        for index in self.committed.drain(..) {
            let prepared = &mut self.work[index];
            let puts = std::mem::take(&mut prepared.puts);
            published.begin_version();
            published.publish(puts, prepared.published_generations, &self.scope.spares.puts);
        }
        published.version
    }

    fn write_main_memory(&mut self, undo: Option<&mut Undo>, workers: &Workers) {
        let others = (0..self.work.len()).filter(|&it| self.work[it].status != Status::Committed);
        let order: Vec<usize> = self.committed.iter().copied().chain(others).collect();
        let puts = order.into_iter().map(|index| {
            let prepared = &mut self.work[index];
            (std::mem::take(&mut prepared.puts), prepared.published_generations)
        });
        isolated::commit(&self.scope, puts, undo, workers);
    }
}

impl Driver {
    pub fn open<'a>(
        &mut self,
        name: &str,
        loans: impl IntoIterator<Item = &'a Loan<'a>>,
    ) -> GrantId {
        if !self.has_open_grant() {
            self.record_wait(None);
            if let Some(profile) = &mut self.timeline.profile {
                profile.begin_period(self.ppu.clock, self.ppu.worked);
            }
        }
        let regions = Arc::new(Regions::new(loans, &self.memory));
        let scope = Scope::new(&self.config, &self.memory, regions, None, &self.spares);
        let id = self.add_grant(name.into(), None, scope, self.ppu.clock);
        self.outermost.push(id);
        id
    }

    pub fn open_within(&mut self, outer: GrantId, written: Option<Vec<u32>>) -> GrantId {
        let OpenGrant { name, scope, opened, .. } = self.grant(outer);
        let regions = scope.regions.clone();
        let scope = Scope::new(&self.config, &self.memory, regions, written, &self.spares);
        self.add_grant(name.clone(), Some(outer), scope, self.timeline.now().max(*opened))
    }

    fn add_grant(
        &mut self,
        name: Arc<str>,
        outer: Option<GrantId>,
        scope: Arc<Scope>,
        opened: u64,
    ) -> GrantId {
        let place = self.free_places.pop().unwrap_or_else(|| {
            self.grants.push(None);
            self.grants.len() - 1
        });
        let id = GrantId { serial: SERIALS.fetch_add(1, Relaxed), place };
        self.grants[place] = Some(OpenGrant {
            id,
            name,
            outer,
            scope,
            work: Vec::new(),
            unfinished: 0,
            opened,
            worked: self.ppu.worked,
            frames: self.ppu.frames,
            end: opened,
            fault: None,
            has_inner_fault: false,
            group_status: None,
            footprints: Footprints::default(),
            atomics: 0,
            committed: Vec::new(),
        });
        id
    }

    /// The frame that a grant's work belongs to. Within another grant, that is where this was opened.
    pub(super) fn frame_of(&self, id: GrantId) -> u64 {
        self.grant(id).outer.map_or(self.ppu.frames, |outer| self.grant(outer).frames)
    }

    /// When work that is prepared now can start, and the cycles that the PPU had declared by then.
    fn earliest_start(&self, id: GrantId) -> (u64, u64) {
        let Some(outer) = self.grant(id).outer.map(|outer| self.grant(outer)) else {
            return (self.ppu.clock, self.ppu.worked);
        };
        let start = self.timeline.now().max(outer.opened);
        let lead_of_ppu = self.ppu.clock.saturating_sub(start);
        (start, self.ppu.worked.saturating_sub(lead_of_ppu).max(outer.worked))
    }

    pub fn prepare(&mut self, id: GrantId, work: Work) -> Result<Ticket, RunError> {
        let is_watched = self.hook.as_ref().is_some_and(|hook| hook.is_listening());
        let (prepared_at, worked) = self.earliest_start(id);
        let name = &self.grants[id.place].as_ref().expect("the grant is open").name;
        let readiness = match &mut self.timeline.profile {
            Some(profile) => profile.readiness(name, worked),
            None => Readiness::default(),
        };
        let grant = self.grant_mut(id);
        if let Some(fault) = &grant.fault {
            return Err(RunError::Fault(fault.clone()));
        }
        let is_mixed = grant.work.first().is_some_and(|it| it.work.isolation != work.isolation);
        let mixed = || "a grant's work is all isolated or all shared; make a grant for each".into();
        if let Some(problem) = is_mixed.then(mixed).or_else(|| work.problem()) {
            return Err(RunError::Refused(format!("cannot prepare `{}`: {problem}", work.label)));
        }

        let ticket = Ticket { grant: id, index: grant.work.len() };
        let work = Arc::new(work);
        let version = grant.publish_committed();
        grant.footprints.begin();
        grant.unfinished += 1;
        grant.work.push(Prepared {
            work: work.clone(),
            status: Status::Prepared,
            prepared_at,
            readiness,
            is_watched,
            spu: 0,
            version,
            first_chunk: None,
            puts: Puts::default(),
            published_generations: 0,
            answers: Vec::new(),
        });
        if is_watched {
            self.unannounced.push(work);
        } else if work.is_isolated() {
            self.backlog.push_back(ticket);
            self.feed_workers();
        }
        Ok(ticket)
    }

    pub fn commit(&mut self, ticket: Ticket) -> Result<(), RunError> {
        let prepared = self.find(ticket)?;
        if !matches!(prepared.status, Status::Ended(_)) {
            let Prepared { work, status, .. } = prepared;
            return Err(RunError::Refused(format!("cannot commit `{}`: {status}", work.label)));
        }
        // The puts of shared work have taken effect already.
        if prepared.work.is_isolated() {
            let grant = self.grant_mut(ticket.grant);
            grant.work[ticket.index].status = Status::Committed;
            grant.committed.push(ticket.index);
            grant.footprints.commit(ticket.index);
        }
        Ok(())
    }

    pub fn pass_on(&mut self, ticket: Ticket, undo: &mut Undo) {
        let OpenGrant { scope, work, .. } = self.grant_mut(ticket.grant);
        let Prepared { work, puts, published_generations, .. } = &mut work[ticket.index];
        let writer = &mut Writer { memory: &scope.memory, undo: Some(undo) };
        let windows = work.windows.iter().flatten().filter(|window| window.is_passed_on);
        if *published_generations > 0 {
            for window in windows.clone() {
                scope.published_mut().withdraw(
                    window.addresses.clone(),
                    writer,
                    &scope.spares.puts,
                );
            }
        }
        let is_passed_on = |ea| windows.clone().any(|window| window.addresses.contains(&ea));
        puts.withdraw(*published_generations, is_passed_on, writer);
    }

    pub fn is_finished(&self, id: GrantId) -> bool {
        let is_unheard = |event: &Event| event.ticket().is_some_and(|ticket| ticket.grant == id);
        self.grant(id).unfinished == 0 && !self.events.iter().any(is_unheard)
    }

    pub fn close(&mut self, id: GrantId, undo: Option<&mut Undo>) -> Result<Closed, RunError> {
        let grant = self.grant(id);
        let is_unfinished =
            |it: &&Prepared| matches!(it.status, Status::Prepared | Status::Running);
        if let Some(Prepared { work, status, .. }) = grant.work.iter().find(is_unfinished) {
            return Err(RunError::Refused(format!(
                "cannot close `{}` before `{}` has ended: {status}",
                grant.name, work.label
            )));
        }
        if grant.fault.is_none() {
            self.conclude(id, self.bad_value_of_shared_work(id));
        }
        let grant = self.grants[id.place].as_mut().expect("the grant is open");
        if let Some(fault) = &grant.fault {
            return Err(RunError::Fault(fault.clone()));
        }
        grant.write_main_memory(undo, &self.workers);
        let closed = Closed { cycles: grant.end - grant.opened, status: grant.status() };
        if grant.work.first().is_some_and(|first| first.is_watched && !first.work.is_isolated()) {
            self.with_hook(|hook, cell| hook.exit(cell, closed.status));
        }
        Ok(closed)
    }

    /// Stops what is left of a grant's work, has the PPU wait for that, and forgets the grant.
    pub fn release(&mut self, id: GrantId) {
        self.stop_work(id);
        let grant = self.grants[id.place].take().expect("a grant is released once");
        self.free_places.push(id.place);
        self.events.retain(|event| event.ticket().is_none_or(|ticket| ticket.grant != id));
        match grant.outer {
            Some(outer) => {
                let outer = self.grant_mut(outer);
                outer.end = outer.end.max(grant.end);
                outer.has_inner_fault |= grant.fault.is_some();
            }
            None => self.end_outermost(&grant),
        }
        for prepared in grant.work {
            self.spares.puts.give_back(prepared.puts);
        }
        if grant.footprints.is_large() {
            self.workers.discard(grant.footprints);
        }
    }

    fn end_outermost(&mut self, grant: &OpenGrant) {
        self.outermost.retain(|&id| id != grant.id);
        self.ppu.wait_until(grant.end);
        self.record_wait(Some(&grant.name));
        let is_last = !self.has_open_grant();
        if let Some(profile) = &mut self.timeline.profile {
            let has_faulted = grant.fault.is_some() || grant.has_inner_fault;
            profile.end_grant(&grant.name, grant.opened..grant.end, has_faulted);
            if is_last {
                profile.end_period(self.ppu.worked);
            }
        }
        if is_last {
            self.empty_slots();
        }
        self.flush_trace();
    }

    /// Stops all of a grant's work that has not ended.
    pub(super) fn stop_work(&mut self, id: GrantId) {
        if self.grant(id).unfinished == 0 {
            return;
        }
        let spus = self.spus_of(id);
        self.held.take_if(|(spu, _)| spus.contains(spu));
        for &spu in &spus {
            self.pause_shared(spu);
        }
        let end = self.timeline.halt(&spus);
        for &spu in &spus {
            let exited = self.slots[spu].exit().map(|exit| exit.cycle);
            self.vacate(spu, exited.unwrap_or(self.timeline.clock(spu)));
            // It may have been stopped in the middle of an upload.
            self.slots[spu].uploaded = Default::default();
        }

        let grant = self.grants[id.place].as_mut().expect("the grant is open");
        for prepared in &mut grant.work {
            if prepared.first_chunk.take().is_some() {
                self.speculating -= 1;
            }
            if matches!(prepared.status, Status::Prepared | Status::Running) {
                prepared.status = Status::Stopped;
            }
        }
        grant.unfinished = 0;
        grant.end = grant.end.max(end);
        self.feed_workers();
    }

    /// The SPUs that have a grant's work.
    pub(super) fn spus_of(&self, id: GrantId) -> Vec<usize> {
        let has_its_work = |&spu: &usize| {
            self.slots[spu].active.as_ref().is_some_and(|active| active.ticket.grant == id)
        };
        (0..self.slots.len()).filter(has_its_work).collect()
    }

    /// With no grant open, nothing can look at an SPU's core.
    fn empty_slots(&mut self) {
        for slot in &mut self.slots {
            slot.replace_core(SlotCore::None);
        }
        if let Some(order) = &mut self.order {
            order.forget_puts();
        }
        self.backlog.clear();
        self.unannounced.clear();
        self.events.clear();
        if let Some(hook) = &mut self.hook {
            hook.forget_spus();
        }
    }

    pub(super) fn has_open_grant(&self) -> bool {
        !self.outermost.is_empty()
    }

    pub(super) fn grant(&self, id: GrantId) -> &OpenGrant {
        self.grants[id.place].as_ref().expect("the grant is open")
    }

    pub(super) fn grant_mut(&mut self, id: GrantId) -> &mut OpenGrant {
        self.grants[id.place].as_mut().expect("the grant is open")
    }

    /// The work of a ticket that the caller has given us.
    pub(super) fn find(&self, ticket: Ticket) -> Result<&Prepared, RunError> {
        match self.grants.get(ticket.grant.place) {
            Some(Some(grant)) if grant.id == ticket.grant => Ok(&grant.work[ticket.index]),
            _ => Err(RunError::Refused(
                "the ticket's grant has ended, or belongs to another simulator".into(),
            )),
        }
    }

    pub(super) fn prepared_mut(&mut self, ticket: Ticket) -> &mut Prepared {
        &mut self.grant_mut(ticket.grant).work[ticket.index]
    }
}
