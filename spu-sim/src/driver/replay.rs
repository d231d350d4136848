//! Feeds the timeline from the logs of [isolated work](crate::isolated), and carries out its atomics.

use std::collections::VecDeque;

use super::grants::{OpenGrant, Prepared, Status};
use super::{Active, Driver, Slot, SlotCore};
use crate::event::Event;
use crate::grant::Ticket;
use crate::isolated::{
    Assignment, Chunk, Moment, Next, Note, Noted, Release, Releases, Runner, Start, Upload,
    Visibility,
};
use crate::mfc::{Command, Elements};
use crate::processor::prefetch;
use crate::request::{Answer, Entry, Request};
use crate::trace;
use crate::workers::{Pending, Priority};

/// How much work each host thread may run ahead, beyond what the free SPUs could take.
const WORK_AHEAD: usize = 8;
/// The same beside work that uses atomics. That stops at its first, and keeps a core in the host's caches.
const WORK_AHEAD_OF_ATOMICS: usize = 2;

/// An SPU's place in the log of its work.
pub(super) struct Replay {
    /// Until its own code starts.
    upload: Option<Upload>,
    entries: VecDeque<Entry>,
    /// How many entries of its own code the timeline has been given.
    position: u64,
    notes: VecDeque<Noted>,
    next: Source,
    releases: Releases,
    visibility: Visibility,
    /// The version that its runner was last told of, and reads until it hears of `visibility`.
    runner_version: u64,
}

/// Where the next chunk comes from.
enum Source {
    Worker(Pending<Assignment>),
    /// The runner goes on here, once the last entry has its answer.
    Suspended(Box<Runner>),
    /// The SPU's own [core](SlotCore::Stepped) makes it, under the debugger.
    Stepped,
    /// There is none. The last chunk said how the work ends.
    Ended(Next),
}

impl Slot {
    #[inline]
    fn replay(&mut self) -> &mut Replay {
        let replay = self.active.as_mut().and_then(|active| active.replay.as_mut());
        replay.expect("the SPU has isolated work")
    }
}

impl Driver {
    /// Gives the host threads the oldest prepared work, as far as they may run ahead.
    pub(super) fn feed_workers(&mut self) {
        let most = self.most_ahead();
        while self.speculating < most
            && let Some(ticket) = self.backlog.pop_front()
        {
            self.speculate(ticket);
        }
    }

    /// Gives them what follows a ticket in its grant. That is likely to be started next, whatever older
    /// work is waiting.
    fn feed_successors(&mut self, ticket: Ticket) {
        let end = self.grant(ticket.grant).work.len().min(ticket.index + 1 + self.most_ahead());
        for index in ticket.index + 1..end {
            self.speculate(Ticket { index, ..ticket });
        }
    }

    fn most_ahead(&self) -> usize {
        let mut active = self.slots.iter().filter_map(|slot| slot.active.as_ref());
        let has_atomics = active.any(|active| self.grant(active.ticket.grant).atomics > 0);
        let each = if has_atomics { WORK_AHEAD_OF_ATOMICS } else { WORK_AHEAD };
        self.free_spus().count_ones() as usize + each * (self.config.threads - 1) + 1
    }

    /// Gives work to the host threads, if it is still waiting for that.
    fn speculate(&mut self, ticket: Ticket) {
        let is_waiting = self.find(ticket).is_ok_and(|prepared| {
            prepared.status == Status::Prepared
                && prepared.first_chunk.is_none()
                && prepared.work.is_isolated()
                && !prepared.is_watched
        });
        if is_waiting {
            let first_chunk = self.submit(ticket, Priority::Speculative);
            self.prepared_mut(ticket).first_chunk = Some(first_chunk);
            self.speculating += 1;
        }
    }

    fn submit(&self, ticket: Ticket, priority: Priority) -> Pending<Assignment> {
        self.workers.submit(Assignment::Start(self.start_of(ticket)), priority)
    }

    pub(super) fn start_of(&self, ticket: Ticket) -> Start {
        let grant = self.grant(ticket.grant);
        let Prepared { work, version, .. } = &grant.work[ticket.index];
        Start {
            scope: grant.scope.clone(),
            work: work.clone(),
            index: ticket.index,
            version: *version,
        }
    }

    /// Starts the upload of the work that an SPU has just been given, and of the `following` work.
    pub(super) fn begin_replay(&mut self, spu: usize, following: Option<Ticket>) {
        let &Active { ticket, is_watched, started, ref work, .. } = self.active(spu);
        let work = work.clone();
        let next = match self.prepared_mut(ticket).first_chunk.take() {
            Some(first_chunk) => {
                self.speculating -= 1;
                Source::Worker(first_chunk)
            }
            None if is_watched => Source::Stepped,
            None => Source::Worker(self.submit(ticket, Priority::Urgent)),
        };
        let version = self.prepared_mut(ticket).version;
        let following = following.and_then(|it| Some((it, self.find(it).ok()?.work.clone())));

        let slot = &mut self.slots[spu];
        if let SlotCore::Shared(core) = &mut slot.core {
            core.is_reachable = false;
        }
        let mut upload = Upload::new(
            (ticket, &work),
            following.as_ref().map(|(ticket, work)| (*ticket, &**work)),
            &mut slot.uploaded,
            started,
            self.config.machine.system,
        );
        let entries = std::mem::take(&mut upload.entries);
        if let Some(profile) = &mut self.timeline.profile {
            profile.uploading(spu, upload.sizes, upload.bytes);
        }
        slot.active.as_mut().expect("it has just been given work").replay = Some(Replay {
            upload: Some(upload),
            entries: entries.into(),
            position: 0,
            notes: VecDeque::new(),
            next,
            releases: Releases::default(),
            visibility: Visibility::at(version),
            runner_version: version,
        });
        self.timeline.set_loading(spu, true);
        self.feed_successors(ticket);
        self.feed_workers();
        self.replay_next(spu, &Answer::default());
    }

    /// Gives the timeline the SPU's next entry.
    #[inline(always)]
    pub(super) fn replay_next(&mut self, spu: usize, answer: &Answer) {
        if self.slots[spu].replay().entries.is_empty() {
            self.next_chunk(spu, answer);
        }
        let ticket = self.active(spu).ticket;
        let replay = self.slots[spu].replay();
        // Another thread has written these, and other SPUs' entries come between.
        if let ([_, next, _, later, ..], _) = replay.entries.as_slices() {
            prefetch(&later.cost);
            prefetch(&later.request);
            if let Request::Issue(Command { elements: list @ Elements::Many(_), .. }) =
                &next.request
            {
                list.iter().step_by(5).take(8).for_each(prefetch);
            }
        }
        let entry = replay.entries.front_mut().expect("a chunk is never empty");
        if replay.upload.is_some() {
            self.timeline.submit(spu, entry);
            replay.entries.pop_front();
            return;
        }

        while let Some(noted) = replay.notes.pop_front_if(|noted| noted.entry <= replay.position) {
            match noted.note {
                Note::Counts(counts) => self.timeline.add_counts(spu, counts),
                Note::Printed(stream, text) => {
                    self.events.push_back(Event::Printed { ticket, spu, stream, text });
                }
            }
        }
        replay.position += 1;
        let issued = match &entry.request {
            _ if !self.config.check => 0..0,
            Request::Issue(command) => command.id..command.id + 1,
            Request::Transferred { ids, .. } => ids.clone(),
            _ => 0..0,
        };
        self.timeline.submit(spu, entry);
        replay.entries.pop_front();
        if !issued.is_empty() {
            let cycle = self.timeline.clock(spu);
            self.grant_mut(ticket.grant).footprints.issue(ticket.index, issued, cycle);
        }
    }

    #[inline(never)]
    fn next_chunk(&mut self, spu: usize, answer: &Answer) {
        let &Active { ticket, started, .. } = self.active(spu);
        let replay = self.slots[spu].replay();
        let is_first = replay.upload.is_some();
        if let Some(Upload { with_code, bytes, .. }) = replay.upload.take() {
            self.timeline.set_loading(spu, false);
            let cycles = started..self.timeline.clock(spu);
            self.timeline.record(cycles, &trace::Event::Upload { spu, with_code, bytes });
        }
        let visibility = replay.visibility;
        let chunk = match std::mem::replace(&mut replay.next, Source::Stepped) {
            Source::Worker(pending) => self.workers.take(pending),
            Source::Suspended(runner) => {
                replay.runner_version = visibility.version;
                runner.resume(answer, visibility)
            }
            Source::Stepped => {
                if is_first {
                    self.begin_stepping(spu, ticket, false);
                }
                self.step_isolated(spu, answer, visibility)
            }
            Source::Ended(_) => unreachable!("the last entry ends the work"),
        };

        let Chunk { entries, releases, footprint, notes, next } = chunk;
        let replay = self.slots[spu].replay();
        replay.next = match next {
            Next::Ready(runner) => {
                Source::Worker(self.workers.submit(Assignment::Continue(runner), Priority::Urgent))
            }
            Next::Suspended(runner) => Source::Suspended(runner),
            Next::Stepped => Source::Stepped,
            ending @ (Next::Ended(_) | Next::Faulted(_) | Next::BadValue(_)) => {
                Source::Ended(ending)
            }
        };
        let served = std::mem::replace(&mut replay.entries, entries.into());
        if !is_first {
            self.spares.logs.give_back(served.into());
        }
        replay.notes.extend(notes);
        replay.releases.extend(releases);

        let grant = self.grants[ticket.grant.place].as_mut().expect("the grant is open");
        grant.footprints.add(ticket.index, footprint);
        if grant.footprints.is_audit_due() {
            let queued = replays(&self.slots, grant.id.place)
                .filter_map(|(index, replay)| Some((index, replay.releases.first_queued()?)));
            grant.footprints.audit(self.timeline.now(), queued);
        }
    }

    /// The timeline has served the last entry of an SPU's log.
    pub(super) fn end_replay(&mut self, spu: usize) {
        let ticket = self.active(spu).ticket;
        let replay = self.slots[spu].replay();
        self.spares.logs.give_back(std::mem::take(&mut replay.entries).into());
        match std::mem::replace(&mut replay.next, Source::Stepped) {
            Source::Ended(Next::Ended(puts)) => {
                let grant = self.grant_mut(ticket.grant);
                grant.work[ticket.index].puts = puts;
                grant.footprints.end(ticket.index);
                self.end_work(spu, 0, self.timeline.clock(spu));
            }
            Source::Ended(Next::Faulted(fault)) => self.fail(spu, fault),
            Source::Ended(Next::BadValue(bad)) => self.fail(spu, bad.into_fault()),
            _ => unreachable!("only a log's last chunk ends it"),
        }
    }

    /// An atomic command with a status has taken effect. The work sees all that is published by now.
    pub(super) fn complete_atomic(&mut self, spu: usize, id: u64, stored: bool) {
        self.take_effect(spu, id, stored);
        let ticket = self.active(spu).ticket;
        let grant = self.grant(ticket.grant);
        let version = grant.scope.published().version;
        let generations = grant.work[ticket.index].published_generations;
        self.slots[spu].replay().visibility = Visibility { version, generations, stored };
    }

    /// Notes that an atomic command has taken effect, and publishes the puts before it if it `stored`.
    pub(super) fn take_effect(&mut self, spu: usize, id: u64, stored: bool) {
        let ticket = self.active(spu).ticket;
        let grant = self.grants[ticket.grant.place].as_mut().expect("the grant is open");
        grant.atomics = grant.atomics.wrapping_add(1);
        let moment = Moment { cycle: self.timeline.now(), order: grant.atomics };
        grant.footprints.take_effect(ticket.index, id, moment);
        let releases = &mut self.slots[spu].replay().releases;
        if !stored {
            releases.fail(id);
        } else if let Some(release) = releases.take(id) {
            let generations = &mut grant.work[ticket.index].published_generations;
            *generations = (*generations).max(release.generation + 1);
            publish(release, grant, &self.slots);
        }
    }
}

/// The replays that are under way for the grant at `place`, each with its ticket's index.
fn replays(slots: &[Slot], place: usize) -> impl Iterator<Item = (usize, &Replay)> {
    let active = slots.iter().filter_map(|slot| slot.active.as_ref());
    let own = active.filter(move |active| active.ticket.grant.place == place);
    own.filter_map(|active| Some((active.ticket.index, active.replay.as_ref()?)))
}

fn publish(release: Release, grant: &OpenGrant, slots: &[Slot]) {
    let shelf = &grant.scope.spares.puts;
    let mut published = grant.scope.published_mut();
    published.begin_version();
    published.publish(release.puts, 0, shelf);
    if let Some((ea, bytes)) = &release.line {
        published.publish_line(*ea, bytes, shelf);
    }
    // A debugger may run work again, which then needs every version.
    if grant.work[0].is_watched {
        return;
    }
    published.prune(|| {
        let waiting = grant.work.iter().filter(|prepared| prepared.status == Status::Prepared);
        let mut versions: Vec<u64> = waiting.map(|prepared| prepared.version).collect();
        versions.dedup();
        for (_, replay) in replays(slots, grant.id.place) {
            versions.extend([replay.runner_version, replay.visibility.version]);
        }
        versions
    });
}
