//! Replays tasks' logs against the timeline. Simulated time alone decides which SPU takes a task.

mod lockstep;

use std::collections::VecDeque;
use std::sync::{Arc, PoisonError};
use std::vec;

use lockstep::Lockstep;

use super::footprints::Footprints;
use super::loading;
use super::puts::Puts;
use super::races::Race;
use super::runner::{Assignment, Chunk, Next, Results};
use super::view::{Release, Sight};
use super::{Output, Shared};
use crate::core::Counts;
use crate::fault::{Fault, FaultKind};
use crate::mfc::Action;
use crate::prefetch::prefetch;
use crate::profile::Job;
use crate::request::{Answer, Entry, Request};
use crate::simulator::Simulator;
use crate::timeline::Step;
use crate::trace::Event;

/// How many tasks each host thread may run ahead of those that the SPUs have taken.
const TASKS_AHEAD: usize = 8;

/// A task that an SPU has taken.
struct Active {
    task: usize,
    started: u64,
    /// While it loads: whether that includes its code, and how many bytes.
    loading: Option<(bool, u32)>,
    entries: vec::IntoIter<Entry>,
    /// The code behind `entries`. It joins the profile when the last of them has been charged.
    counts: Counts,
    /// `None` while its next chunk is in the pool.
    next: Option<Next>,
    releases: VecDeque<Release>,
    sight: Sight,
    /// The version that its runner was last told of, and reads until it hears of `sight`.
    runner_version: u64,
}

impl Active {
    /// Takes a release that has happened, with the puts of all before it. Some of those may still be
    /// queued, but their puts are as complete as this one's.
    fn take_release(&mut self, position: usize) -> Release {
        let mut puts = Puts::default();
        for release in self.releases.range_mut(..=position) {
            puts.append(std::mem::take(&mut release.puts));
        }
        let release = self.releases.remove(position).expect("it was found there");
        for earlier in (0..position).rev() {
            if self.releases[earlier].has_failed {
                self.releases.remove(earlier);
            }
        }
        Release { puts, ..release }
    }

    /// Releases that fail one after another are kept as one.
    fn fail_release(&mut self, position: usize) {
        self.releases[position].has_failed = true;
        if position > 0 && self.releases[position - 1].has_failed {
            let release = self.releases.remove(position).expect("it was found there");
            let puts = &mut self.releases[position - 1].puts;
            puts.append(release.puts);
            if puts.is_merge_due() {
                puts.merge(|_| Some(0));
            }
        }
    }
}

/// What is kept of every task until the batch ends.
#[derive(Default)]
struct Record {
    spu: usize,
    results: Results,
    /// How many generations of its puts were published, and so need no commit.
    generations: u32,
    printed: Vec<u8>,
}

pub(super) struct Replay {
    shared: Arc<Shared>,
    start: u64,
    active: Vec<Option<Active>>,
    /// One for each task that an SPU has taken, which they do in order.
    records: Vec<Record>,
    submitted: usize,
    footprints: Footprints,
    atomics: u32,
    /// Under a debugger, this makes the logs and the pool does not.
    lockstep: Option<Box<Lockstep>>,
}

impl Replay {
    /// Sets the host threads running ahead.
    pub fn new(shared: Arc<Shared>, simulator: &mut Simulator) -> Replay {
        let active = (0..shared.config.spus).map(|_| None).collect();
        let (records, footprints) = Default::default();
        let mut replay = Replay {
            lockstep: Lockstep::new(&shared, simulator),
            shared,
            start: simulator.clock,
            active,
            records,
            submitted: 0,
            footprints,
            atomics: 0,
        };
        replay.feed_pool(simulator);
        replay
    }

    /// Replays to the last task's end or the earliest fault, and gives when the SPUs have stopped.
    pub fn run(&mut self, simulator: &mut Simulator) -> (u64, Result<(), Box<Fault>>) {
        let stopped = tracing::info_span!("replay").in_scope(|| self.until_stopped(simulator));
        simulator.workers.pool.cancel();
        if let Some(lockstep) = self.lockstep.take() {
            self.end_lockstep(*lockstep, stopped.as_ref().err().map(|fault| &**fault), simulator);
        }
        let end = simulator.timeline.halt().max(self.start);
        for spu in 0..self.active.len() {
            self.leave(spu, simulator);
        }
        let _span = tracing::info_span!("check races").entered();
        let race = self.footprints.earliest_race().map(|race| self.race_fault(&race));
        let fault = race.into_iter().chain(stopped.err()).min_by_key(|fault| fault.cycle);
        if let Some(fault) = &fault {
            simulator.workers.forget_residents();
            simulator.timeline.record(end..end, &Event::Fault(fault));
        }
        (end, fault.map_or(Ok(()), Err))
    }

    /// Makes the puts take effect: the published ones, and then each task's others in task order.
    pub fn commit(&self) {
        let (_span, memory) = (tracing::info_span!("commit").entered(), &self.shared.memory);
        self.shared.published.read().unwrap_or_else(PoisonError::into_inner).commit(memory);
        for record in &self.records {
            record.results.puts.commit(record.generations, memory);
        }
    }

    pub fn take_outputs(&mut self) -> Vec<Output> {
        let spares = &self.shared.spares;
        std::mem::take(&mut self.footprints).give_back(&spares.accesses);
        let output = |Record { printed, results: Results { puts, outbox }, .. }| {
            spares.puts.give_back(puts);
            Output { printed, outbox }
        };
        self.records.drain(..).map(output).collect()
    }

    fn until_stopped(&mut self, simulator: &mut Simulator) -> Result<(), Box<Fault>> {
        for spu in 0..self.active.len() {
            self.take_task(spu, simulator);
        }
        loop {
            let (fault, spu) = match simulator.timeline.step() {
                Step::Served(spu, answer) => {
                    self.go_on(spu, answer, simulator);
                    continue;
                }
                Step::Landed { spu, id, action: Action::Putqlluc, .. } => {
                    self.take_effect(spu, id, true, simulator);
                    continue;
                }
                Step::Landed { .. } => continue,
                Step::Atomic { spu, id, stored, .. } => {
                    let generations = self.take_effect(spu, id, stored, simulator);
                    let version = self
                        .shared
                        .published
                        .read()
                        .unwrap_or_else(PoisonError::into_inner)
                        .version;
                    self.on(spu).sight = Sight { version, generations, stored };
                    continue;
                }
                Step::Ended(spu) => match self.on(spu).next.take() {
                    Some(Next::Ended(Ok(results))) => {
                        let task = self.on(spu).task;
                        self.records[task].results = results;
                        self.footprints.end(task);
                        self.leave(spu, simulator);
                        self.take_task(spu, simulator);
                        continue;
                    }
                    Some(Next::Ended(Err(fault))) => (fault, spu),
                    _ => unreachable!("only a task's last chunk ends it"),
                },
                Step::Deadlock(spu) => {
                    let task = self.on(spu).task;
                    (simulator.timeline.deadlock(spu, &self.shared.tasks[task].image), spu)
                }
                Step::Overdue(spu) => (self.overdue_fault(spu, simulator), spu),
                Step::Interrupted(spu) => {
                    let task = self.on(spu).task;
                    (simulator.timeline.interruption(spu, &self.shared.tasks[task].image), spu)
                }
                Step::Quiet => return Ok(()),
            };
            let (mut fault, task) = (simulator.place_fault(fault, spu), self.on(spu).task);
            fault.job = Some(self.shared.tasks[task].label.clone());
            return Err(fault);
        }
    }

    fn on(&mut self, spu: usize) -> &mut Active {
        self.active[spu].as_mut().expect("the timeline speaks only of SPUs with a task")
    }

    fn feed_pool(&mut self, simulator: &mut Simulator) {
        let config = &self.shared.config;
        let wanted = self.records.len().max(config.spus) + TASKS_AHEAD * (config.threads - 1) + 1;
        while self.lockstep.is_none() && self.submitted < wanted.min(self.shared.tasks.len()) {
            simulator
                .workers
                .pool
                .submit(self.submitted, Assignment::Start(self.shared.clone(), self.submitted));
            self.submitted += 1;
        }
    }

    /// Gives an idle SPU the next task, if there is one.
    fn take_task(&mut self, spu: usize, simulator: &mut Simulator) {
        let index = self.records.len();
        let Some(task) = self.shared.tasks.get(index) else { return };
        let started = simulator.timeline.now().max(self.start);
        let deadline = started.saturating_add(task.cycle_budget).min(simulator.cycle_limit());
        let job = Job {
            name: &task.name,
            image: &task.image,
            resident: Some(&task.resident),
            areas: &task.areas,
            stack_limit: task.stack_limit,
        };
        simulator.timeline.begin(spu, started, deadline, &job);
        simulator.timeline.set_loading(spu, true);
        let with_code = simulator.workers.make_resident(spu, &task.image);
        let (entries, bytes) =
            loading::entries(task, with_code, &self.shared.config.machine.system);
        let (counts, next, releases, sight) = Default::default();
        let (loading, entries) = (Some((with_code, bytes)), entries.into_iter());
        self.active[spu] = Some(Active {
            task: index,
            started,
            loading,
            entries,
            counts,
            next,
            releases,
            sight,
            runner_version: 0,
        });
        self.footprints.begin();
        self.records.push(Record { spu, ..Record::default() });
        self.feed_pool(simulator);
        self.go_on(spu, Answer::default(), simulator);
    }

    fn leave(&mut self, spu: usize, simulator: &mut Simulator) {
        let now = simulator.timeline.clock(spu);
        if let (Some(active), Some(trace)) =
            (self.active[spu].take(), &mut simulator.timeline.trace)
        {
            let task = &self.shared.tasks[active.task];
            let job = Event::Job { spu, name: &task.name, label: &task.label };
            trace.record(active.started..now, &job);
        }
    }

    /// Gives the timeline the SPU's next entry.
    #[inline]
    fn go_on(&mut self, spu: usize, answer: Answer, simulator: &mut Simulator) {
        if self.on(spu).entries.len() == 0 {
            self.next_chunk(spu, answer, simulator);
        }
        let active = self.on(spu);
        let entry = active.entries.next().expect("a chunk is never empty");
        // Another thread has written these, and other SPUs' entries come between.
        if let [next, _, later, ..] = active.entries.as_slice() {
            prefetch(std::slice::from_ref(later));
            if let Request::Issue(command) = &next.request {
                prefetch(&command.elements[..command.elements.len().min(64)]);
            }
        }
        if active.entries.len() == 0 {
            simulator.timeline.add_counts(spu, std::mem::take(&mut active.counts));
        }
        let task = active.task;
        let issued = match &entry.request {
            Request::Issue(command) if active.loading.is_none() => Some(command.id),
            _ => None,
        };
        simulator.timeline.submit(spu, entry);
        if let Some(id) = issued.filter(|_| self.shared.config.check) {
            self.footprints.issue(task, id, simulator.timeline.clock(spu));
        }
    }

    fn next_chunk(&mut self, spu: usize, answer: Answer, simulator: &mut Simulator) {
        let active = self.active[spu].as_mut().expect("only an SPU with a task has chunks");
        let timeline = &mut simulator.timeline;
        if let Some((with_code, bytes)) = active.loading.take() {
            timeline.set_loading(spu, false);
            let cycles = active.started..timeline.clock(spu);
            timeline.record(cycles, &Event::Upload { spu, with_code, bytes });
        }
        let Chunk { entries, releases, footprint, printed, counts, next } = match active.next.take()
        {
            Some(Next::Suspended(runner)) => {
                active.runner_version = active.sight.version;
                runner.resume(answer, active.sight)
            }
            _ if let Some(lockstep) = &mut self.lockstep => {
                lockstep.chunk((spu, active.task), (answer, active.sight), simulator)
            }
            _ => simulator.workers.pool.take(active.task),
        };
        match next {
            Next::Ready(runner) => {
                simulator.workers.pool.submit(active.task, Assignment::Continue(runner))
            }
            next => active.next = Some(next),
        }
        (active.entries, active.counts) = (entries.into_iter(), counts);
        active.releases.extend(releases);
        let task = active.task;
        for (_, text) in printed {
            self.records[task].printed.extend(text);
        }
        self.footprints.add(task, footprint);
        if self.footprints.is_audit_due() {
            let queued = self.active.iter().flatten().filter_map(|active| {
                Some((active.task, active.releases.iter().find(|it| !it.has_failed)?.id))
            });
            self.footprints.audit(simulator.timeline.now(), queued);
        }
    }

    /// Notes that an atomic command has taken effect, and publishes if it `stored`. Gives how many
    /// generations of the task's puts are now published.
    fn take_effect(&mut self, spu: usize, id: u64, stored: bool, simulator: &Simulator) -> u32 {
        self.atomics = self.atomics.wrapping_add(1);
        let active = self.active[spu].as_mut().expect("only a task issues commands");
        let task = active.task;
        self.footprints.take_effect(task, id, (simulator.timeline.now(), self.atomics));
        match active.releases.iter().position(|release| release.id == id) {
            Some(position) if stored => {
                let release = active.take_release(position);
                let generations = &mut self.records[task].generations;
                *generations = (*generations).max(release.generation + 1);
                self.publish(&release);
            }
            Some(position) => active.fail_release(position),
            None => {}
        }
        self.records[task].generations
    }

    fn publish(&self, release: &Release) {
        let mut published = self.shared.published.write().unwrap_or_else(PoisonError::into_inner);
        let line = release.line.iter().map(|(ea, bytes)| (*ea, &bytes[..]));
        published.publish(release.puts.iter().chain(line), &self.shared.memory);
        // A debugger may run a task again, which then needs every version.
        if published.has_grown() && self.lockstep.is_none() {
            let versions = |active: &Active| [active.runner_version, active.sight.version];
            published.keep_only(&Vec::from_iter(self.active.iter().flatten().flat_map(versions)));
        }
    }

    fn overdue_fault(&mut self, spu: usize, simulator: &Simulator) -> Box<Fault> {
        let &mut Active { task, started, .. } = self.on(spu);
        let task = &self.shared.tasks[task];
        let place = simulator.timeline.site(spu).place(&task.image.debug);
        if started.saturating_add(task.cycle_budget) >= simulator.cycle_limit() {
            return simulator.cycle_limit_fault(place);
        }
        let cause =
            format!("the job is still running after its budget of {} cycles", task.cycle_budget);
        Fault::new(
            FaultKind::CycleLimit,
            place,
            cause,
            "look for an endless loop, or raise the update type's `cycle_budget`",
        )
    }

    fn race_fault(&self, race: &Race) -> Box<Fault> {
        let [first, second] = [&race.first, &race.second].map(|side| {
            let (task, access) = (&self.shared.tasks[side.task], &side.access);
            let verb = if access.writes { "writes" } else { "reads" };
            let deed = format!("{} of {} bytes", access.kind.name, access.bytes.len());
            (task, access.site.place(&task.image.debug), deed, verb)
        });
        let region = self.shared.regions.containing(race.address);
        let name = region
            .map(|r| format!(" (byte {} of `{}`)", race.address - r.address, r.name))
            .unwrap_or_default();
        let cause = format!(
            "a {} {} main memory at {:#x}{name}, which another job {} with the {} at {} (SPU {}; {})",
            second.2,
            second.3,
            race.address,
            first.3,
            first.2,
            first.1,
            self.records[race.first.task].spu,
            first.0.label,
        );
        let help = "jobs run in any order: give each its own bytes, move one side to a later stage, or publish \
                    through an atomic line with getllar and putllc";
        let mut fault = Fault::new(FaultKind::DmaRace, second.1, cause, help);
        (fault.other, fault.job) = (Some(first.1), Some(second.0.label.clone()));
        (fault.spu, fault.cycle) = (self.records[race.second.task].spu, race.second.cycle);
        fault
    }
}
