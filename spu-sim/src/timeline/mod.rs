//! Simulated time. Every SPU's requests are served here in time order, against one bus.
//!
//! The timeline never runs code or moves data. Its driver gives it each SPU's next [`Entry`] and
//! calls [`Timeline::step`], whether the entries come from a program running now or from a log.

mod agenda;
mod atomics;
mod bus;
mod channels;
mod deadlock;
mod decrementer;
mod events;
mod horizon;
mod idle;
mod lane;
mod lines;
mod marks;
mod ppu;
mod proxy;
mod queue;
mod serve;

use std::ops::Range;

use spu_isa::channel::RD_TAG_STAT;
use spu_isa::image::Image;

use agenda::Agenda;
use atomics::Atomics;
use bus::Bus;
use channels::Channels;
pub(crate) use channels::INBOX_DEPTH;
pub use channels::{Mailbox, SignalRegister};
use lane::Lane;
pub(crate) use ppu::Hold;
pub(crate) use proxy::ProxyQueue;

use crate::config::Config;
use crate::core::Counts;
use crate::debug::Phase;
use crate::fault::{Fault, FaultKind, Site};
use crate::machine::Machine;
use crate::mfc::Action;
use crate::profile::{Collector, Readiness};
use crate::request::{Answer, Entry, Request};
use crate::stats::{CycleClass, SpuStats};
use crate::stop::StopSwitch;
use crate::trace::{Event, Trace};
use crate::work::Work;

/// The time of what is not going to happen.
pub(crate) const NEVER: u64 = u64::MAX;

/// The next thing that a driver must act on.
pub(crate) enum Step {
    /// The SPU's request is served. It needs its next entry before the next step.
    Served(usize),
    /// The SPU has stopped.
    Ended(usize),
    /// A queued command's data moves now. Of isolated work's, only a `putqlluc` is a step.
    Landed { spu: usize, id: u64, tag: u8, action: Action },
    /// An atomic command takes effect now.
    Atomic { spu: usize, id: u64, action: Action, stored: bool },
    /// The SPU's wait can never end.
    Deadlock(usize),
    /// Nothing is due, and these SPUs, a bit for each, are waiting.
    Stalled(u64),
    /// The SPU has passed its deadline.
    Overdue(usize),
    /// The stop switch is set, and this SPU has yet to finish.
    Interrupted(usize),
    /// Nothing more is due by the limit.
    Reached,
    /// Every SPU has stopped and every transfer is done.
    Quiet,
}

/// An SPU's place in time, to go back to.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    clock: u64,
    stats: SpuStats,
}

pub(crate) struct Timeline {
    now: u64,
    lanes: Vec<Lane>,
    /// When each SPU's MFC next acts, and when its request is next tried. At equal times MFCs go first.
    mfcs: Agenda,
    requests: Agenda,
    next_deadline: u64,
    /// Bit n: SPU n is parked in an [idle loop](idle).
    parked: u64,
    /// Bit n: data has moved to or from SPU n since it made its request.
    touched: u64,
    /// See [`horizon::least_latency`].
    least_latency: u64,
    is_timed: bool,
    bus: Bus,
    atomics: Atomics,
    machine: Machine,
    pub stop: StopSwitch,
    pub trace: Option<Box<Trace>>,
    pub profile: Option<Box<Collector>>,
}

impl Timeline {
    pub fn new(config: &Config) -> Timeline {
        let Config { ref machine, spus, timing: is_timed, .. } = *config;
        let mut machine = machine.clone();
        if !is_timed {
            // Most of a job's waits then never reach the timeline, so the others must be free too.
            machine.channel.tag_status = 0;
        }
        Timeline {
            now: 0,
            lanes: (0..spus).map(|_| Lane::new(&machine)).collect(),
            mfcs: Agenda::new(spus),
            requests: Agenda::new(spus),
            next_deadline: NEVER,
            parked: 0,
            touched: 0,
            least_latency: horizon::least_latency(&machine, is_timed),
            is_timed,
            bus: Bus::new(&machine.dma, spus),
            atomics: Atomics::new(machine.atomic, spus),
            machine,
            stop: config.stop.clone(),
            trace: None,
            profile: None,
        }
    }

    pub fn now(&self) -> u64 {
        self.now
    }

    pub fn spu_count(&self) -> usize {
        self.lanes.len()
    }

    pub fn clock(&self, spu: usize) -> u64 {
        self.lanes[spu].clock
    }

    /// What the SPU has done, counting it idle up to `now`.
    pub fn stats(&self, spu: usize, now: u64) -> SpuStats {
        let mut stats = self.lanes[spu].stats;
        stats.cycles[CycleClass::Idle] += now - self.lanes[spu].clock;
        stats
    }

    /// The earliest time at which an idle SPU can begin something.
    pub fn free_at(&self, spu: usize) -> u64 {
        self.now.max(self.lanes[spu].clock)
    }

    /// Moves the present on to a time before which nothing is due.
    pub fn pass_to(&mut self, time: u64) {
        self.now = self.now.max(time);
    }

    /// Gives an idle SPU work for the cycles from its start to its deadline. It needs its first entry.
    pub fn begin(&mut self, spu: usize, cycles: Range<u64>, work: &Work, readiness: Readiness) {
        let Range { start, end: deadline } = cycles;
        // With nothing else under way, no time before the start can matter any more.
        if self.is_still() {
            self.pass_to(start);
        }
        let lane = &mut self.lanes[spu];
        lane.pass(start, CycleClass::Idle);
        lane.active = true;
        if !self.is_timed {
            // Other SPUs can reach shared work, and without a latency all would have to keep in step.
            lane.queue.fixed_time = Some(if work.is_isolated() { 0 } else { self.least_latency });
        }
        self.bus.has_traffic_between_spus |= !work.is_isolated();
        lane.is_isolated = work.is_isolated();
        lane.feeder = work.feeder;
        lane.hold = work.awaits_start.then_some(Hold::NotStarted);
        lane.deadline = deadline;
        lane.channels = Channels::new(&self.machine);
        self.next_deadline = self.next_deadline.min(deadline);
        self.atomics.reset(spu);
        if let Some(trace) = &mut self.trace {
            trace.set_program(spu, &work.image);
        }
        if let Some(profile) = &mut self.profile {
            profile.begin_work(spu, work, readiness, lane.stats);
        }
    }

    /// Takes the SPU's program from it, if it has one.
    fn finish(&mut self, spu: usize) {
        self.end_marks(spu);
        let lane = &mut self.lanes[spu];
        if let (true, Some(profile)) = (std::mem::take(&mut lane.active), &mut self.profile) {
            profile.end_work(spu, &lane.stats);
        }
    }

    /// Tells the trace, if there is one.
    pub fn record(&mut self, cycles: Range<u64>, event: &Event<'_>) {
        if let Some(trace) = &mut self.trace {
            trace.record(cycles, event);
        }
    }

    /// Tells the profile, if there is one, which code was behind the SPU's entries.
    pub fn add_counts(&mut self, spu: usize, counts: Counts) {
        if let Some(profile) = &mut self.profile {
            profile.add_counts(spu, counts);
        }
    }

    /// Marks the SPU's waits as the loading of a job, or as its program's own again.
    pub fn set_loading(&mut self, spu: usize, loading: bool) {
        self.lanes[spu].loading = loading;
        // The events that loading has raised are not the job's.
        self.lanes[spu].channels.events = events::Events::default();
    }

    /// Takes the SPU's next entry, which is then left without its request.
    #[inline(always)]
    pub fn submit(&mut self, spu: usize, entry: &mut Entry) {
        self.touched &= !(1 << spu);
        if self.parked != 0
            && let Some(command) = entry.request.command()
        {
            let reached = self.parked_in_reach(command);
            for other in (0..self.lanes.len()).filter(|other| reached >> other & 1 != 0) {
                self.end_parking(other);
            }
        }
        if let Some(log) = entry.marks.take() {
            self.submit_marks(spu, log);
        }
        let lane = &mut self.lanes[spu];
        entry.cost.add_to(&mut lane.stats);
        lane.clock += u64::from(entry.cost.cycles());
        lane.site = entry.site;
        lane.interruptible = entry.interruptible;
        self.requests.set(spu, lane.clock);
        if let Request::TagWait { query, lead } = entry.request {
            lane.request = Some(Request::Read(RD_TAG_STAT));
            let asked = lane.clock - u64::from(lead);
            self.request_tag_status(spu, query, asked);
        } else {
            lane.request = Some(std::mem::replace(&mut entry.request, Request::Nothing));
        }
    }

    pub fn mark(&self, spu: usize) -> Mark {
        Mark { clock: self.lanes[spu].clock, stats: self.lanes[spu].stats }
    }

    /// Takes back the one entry that the SPU has submitted since `mark`. It needs another.
    pub fn retract(&mut self, spu: usize, mark: Mark) {
        self.lanes[spu].clock = mark.clock;
        self.lanes[spu].stats = mark.stats;
        if let Some(marks) = &mut self.lanes[spu].marks {
            marks.pending = None;
        }
    }

    /// Goes on to the next thing to act on, but not past the cycle `limit`.
    ///
    /// `answer` is blank, and is filled in for a [`Step::Served`]. Copying one costs more than making it.
    #[inline(always)]
    pub fn step(&mut self, limit: u64, answer: &mut Answer) -> Step {
        if let Some(spu) = self.interrupted() {
            return Step::Interrupted(spu);
        }
        let spus = self.lanes.len();
        loop {
            let request = self.requests.earliest();
            let calm = request.0.min(limit).min(self.next_deadline);
            let mut mfc = self.mfcs.earliest();
            if self.is_burst(mfc, calm) {
                mfc = self.send_bursts(mfc, calm);
            }
            let time = mfc.0.min(request.0);
            if time == NEVER {
                let stuck = (0..spus).filter(|&spu| self.lanes[spu].active);
                let stuck = stuck.fold(0, |bits, spu| bits | 1 << spu);
                return if stuck == 0 { Step::Quiet } else { Step::Stalled(stuck) };
            }
            if let Some(spu) = self.overdue(time.min(limit.saturating_add(1))) {
                return Step::Overdue(spu);
            }
            if time > limit {
                return Step::Reached;
            }
            self.now = time;
            let step = if mfc.0 == time {
                self.run_mfc(mfc.1)
            } else {
                self.try_request(request.1, answer)
            };
            if let Some(step) = step {
                return step;
            }
        }
    }

    /// Whether what an MFC has due at `time` is its next burst, and comes by the cycle `calm`.
    #[inline(always)]
    fn is_burst(&self, (time, spu): (u64, usize), calm: u64) -> bool {
        time <= calm
            && time != NEVER
            && !self.lanes[spu].queue.has_landed(time)
            && self.atomics.due(spu) > time
    }

    /// Most of what is due is a burst, which changes nothing but its MFC's time. This sends those from the
    /// `next` up to the cycle `calm`, and gives when which MFC is due then.
    #[inline(never)]
    fn send_bursts(&mut self, mut next: (u64, usize), calm: u64) -> (u64, usize) {
        loop {
            let (time, spu) = next;
            self.now = time;
            let queue = &mut self.lanes[spu].queue;
            let bytes = queue.send_lines(spu, time, &mut self.bus);
            self.mfcs.set(spu, queue.due().min(self.atomics.due(spu)));
            self.record_traffic(spu, bytes);
            next = self.mfcs.earliest();
            if !self.is_burst(next, calm) {
                return next;
            }
        }
    }

    /// Stops these SPUs where they stand, and gives the time by which all of them have stopped.
    pub fn halt(&mut self, spus: &[usize]) -> u64 {
        for &spu in spus {
            if self.parked >> spu & 1 != 0 {
                self.leave_idle_loop(spu);
            }
        }
        let end = spus.iter().map(|&spu| self.lanes[spu].clock).fold(self.now, u64::max);
        for &spu in spus {
            self.stop_program(spu, end);
            if let Some(trace) = &mut self.trace {
                for queued in self.lanes[spu].queue.entries() {
                    trace.cut_short(spu, queued.slot, &queued.command, queued.issued.min(end)..end);
                }
            }
            self.lanes[spu].queue.clear();
            self.atomics.reset(spu);
            self.mfcs.set(spu, NEVER);
        }
        end
    }

    /// Stops an SPU's program but not its MFC, and gives when. Any wait of its lasts until `time`.
    pub fn stop_program(&mut self, spu: usize, time: u64) -> u64 {
        if self.parked >> spu & 1 != 0 {
            self.leave_idle_loop(spu);
        }
        // Other SPUs may have yet to get there.
        let present = std::mem::replace(&mut self.now, time);
        self.end_wait(spu);
        self.now = present;
        self.finish(spu);
        self.requests.set(spu, NEVER);
        let lane = &mut self.lanes[spu];
        lane.loading = false;
        lane.request = None;
        lane.clock
    }

    /// Whether the MFC of an SPU that has stopped is done too. Lists that have stalled are then dropped.
    pub fn drain(&mut self, spu: usize) -> bool {
        let is_done = self.mfcs.of(spu) == NEVER;
        if is_done {
            self.lanes[spu].queue.clear();
        }
        is_done
    }

    /// The fault of a [`Step::Deadlock`].
    pub fn deadlock(&self, spu: usize, image: &Image) -> Box<Fault> {
        let (cause, help) = self.lanes[spu].explain_deadlock(spu);
        Fault::new(FaultKind::Deadlock, self.site(spu).place(&image.debug), cause, help)
    }

    /// The fault of a [`Step::Interrupted`].
    pub fn interruption(&self, spu: usize, image: &Image) -> Box<Fault> {
        let place = self.site(spu).place(&image.debug);
        Fault::new(FaultKind::Interrupted, place, "the run was stopped before its end", "")
    }

    /// Where the SPU's last entry ended.
    pub fn site(&self, spu: usize) -> Site {
        self.lanes[spu].site
    }

    /// How far the SPU's queued command with this id has come.
    pub fn phase(&self, spu: usize, id: u64) -> Phase {
        match &self.lanes[spu].request {
            Some(Request::Issue(command)) if command.id == id => Phase::Unqueued,
            _ => self.lanes[spu].queue.phase(id),
        }
    }

    /// If the stop switch is set, an active SPU: where possible one that has a line to show.
    #[inline]
    fn interrupted(&self) -> Option<usize> {
        if !self.stop.is_set() {
            return None;
        }
        let active = self.lanes.iter().enumerate().filter(|(_, lane)| lane.active);
        active.min_by_key(|(_, lane)| lane.loading).map(|(spu, _)| spu)
    }

    /// The active SPU whose deadline is the earliest, if that is before `time`.
    #[inline]
    pub fn overdue(&mut self, time: u64) -> Option<usize> {
        if time <= self.next_deadline {
            return None;
        }
        let active = self.lanes.iter().enumerate().filter(|(_, lane)| lane.active);
        let (deadline, spu) =
            active.map(|(spu, lane)| (lane.deadline, spu)).min().unwrap_or((NEVER, 0));
        self.next_deadline = deadline;
        (deadline < time).then(|| {
            self.now = self.now.max(deadline);
            spu
        })
    }

    /// Has a blocked or parked SPU try its request again.
    fn wake(&mut self, spu: usize) {
        if self.lanes[spu].blocked {
            self.requests.set(spu, self.now);
        } else if self.parked >> spu & 1 != 0 {
            self.end_parking(spu);
        }
    }

    #[inline]
    fn schedule_mfc(&mut self, spu: usize) {
        self.mfcs.set(spu, self.lanes[spu].queue.due().min(self.atomics.due(spu)));
    }

    fn run_mfc(&mut self, spu: usize) -> Option<Step> {
        let step = self.complete_atomic(spu).or_else(|| self.land(spu));
        if step.is_some() {
            self.touched |= 1 << spu;
            self.wake(spu);
        } else {
            self.send_lines(spu, 0);
        }
        self.schedule_mfc(spu);
        let is_plain =
            |step: &Step| matches!(step, Step::Landed { action, .. } if !action.is_atomic());
        step.filter(|step| !(is_plain(step) && self.lanes[spu].is_isolated))
    }

    /// Sends the SPU's burst if that is due. It has `sent` so many bytes at this time already.
    #[inline(always)]
    fn send_lines(&mut self, spu: usize, sent: u32) {
        let is_due = self.lanes[spu].queue.has_burst(self.now);
        let bytes = if is_due { self.send_burst(spu) } else { 0 };
        self.record_traffic(spu, sent + bytes);
    }

    #[inline(never)]
    fn send_burst(&mut self, spu: usize) -> u32 {
        self.lanes[spu].queue.send_lines(spu, self.now, &mut self.bus)
    }

    #[inline(always)]
    fn record_traffic(&mut self, spu: usize, bytes: u32) {
        if let Some(trace) = &mut self.trace {
            let queued = self.lanes[spu].queue.len();
            trace.record(self.now..self.now, &Event::Traffic { spu, bytes, queued });
        }
    }

    fn complete_atomic(&mut self, spu: usize) -> Option<Step> {
        let effect = self.atomics.complete(spu, self.now)?;
        self.lanes[spu].channels.atomic_status = Some(effect.status);
        self.after_store();
        Some(Step::Atomic {
            spu,
            id: effect.command.id,
            action: effect.command.action,
            stored: effect.stored,
        })
    }

    fn land(&mut self, spu: usize) -> Option<Step> {
        let now = self.now;
        let lane = &mut self.lanes[spu];
        let (index, landed) = lane.queue.landed(now)?;
        let command = &landed.command;
        let step = Step::Landed { spu, id: command.id, tag: command.tag, action: command.action() };
        lane.stats.transfers += u64::from(!command.stalls);
        lane.stats.bytes += u64::from(command.bytes());
        if let Some(trace) = &mut self.trace {
            trace.transfer(spu, landed.slot, command, landed.issued..now, lane.awaits(command.tag));
        }
        if let Some(profile) = self.profile.as_mut().filter(|_| lane.awaits(command.tag)) {
            profile.landed(spu, command, landed.first_line(&self.bus), lane.clock, now);
        }
        let stores = self.atomics.in_use() && !command.action().is_get();
        if stores {
            for element in &command.elements {
                if command.action() == Action::Putqlluc {
                    self.atomics.release(spu, element.ea);
                }
                self.atomics.written(element.ea, element.ea_end(), now);
            }
        }
        self.touched |= command.spus();
        if command.stalls {
            lane.channels.list_stalled(command.tag);
        } else if lane.queue.room() == 0 {
            lane.channels.events.raise(events::QUEUE_ROOM);
        }
        lane.queue.finish(index, now);
        lane.channels.update_tag_status(
            lane.queue.busy_tags(),
            now.max(lane.asked_for_tags) + u64::from(self.machine.channel.tag_status),
        );
        self.record_traffic(spu, 0);
        if stores {
            self.after_store();
        }
        Some(step)
    }

    /// Passes on what a store did to the atomic units.
    fn after_store(&mut self) {
        let lost = std::mem::take(&mut self.atomics.lost);
        for spu in 0..self.lanes.len() {
            self.schedule_mfc(spu);
            if lost >> spu & 1 != 0 {
                self.lanes[spu].channels.events.raise(events::RESERVATION_LOST);
                self.wake(spu);
            }
        }
    }
}
