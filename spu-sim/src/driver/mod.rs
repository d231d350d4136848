//! The one loop that steps the [timeline](crate::timeline), for work of either kind.
//!
//! The timeline serves each SPU's requests in time order, and then needs that SPU's next entry.
//! Isolated work has logged its entries ahead of time, so they are [replayed](replay). Shared work
//! makes each one [now](shared). All else is the same for both: starting, ending, faults, the PPU's
//! waits and the [debugger](debug).

mod access;
mod ahead;
mod debug;
mod faults;
mod grants;
mod port;
mod ppu;
mod replay;
mod shared;

use std::collections::VecDeque;
use std::sync::Arc;

use grants::{OpenGrant, Status};
use ppu::Ppu;
use replay::Replay;
use shared::SharedCore;

use crate::config::Config;
use crate::debug::Hook;
use crate::engine::Engines;
use crate::event::{Event, RunError, Until};
use crate::grant::{GrantId, Ticket};
use crate::graph::Tracker;
use crate::isolated::{Leftovers, Spares, Stepped, UPLOAD_ID};
use crate::memory::MainMemory;
use crate::mfc::{ATOMIC_TAG, Action};
use crate::order::Order;
use crate::profile::Collector;
use crate::request::Answer;
use crate::spu::Spu;
use crate::stats::Stats;
use crate::timeline::{NEVER, Step, Timeline};
use crate::trace::{self, Trace};
use crate::work::Work;
use crate::workers::Workers;

/// One simulated SPU.
#[derive(Default)]
pub(crate) struct Slot {
    active: Option<Active>,
    /// It outlives its work, for the debugger and for transfers to its local store.
    pub core: SlotCore,
    uploaded: Leftovers,
}

/// The core that runs an SPU's code on the caller's thread.
#[derive(Default)]
pub(crate) enum SlotCore {
    /// Isolated work runs on a worker's core instead.
    #[default]
    None,
    Shared(Box<SharedCore>),
    /// Isolated work under a debugger.
    Stepped(Stepped),
}

impl SlotCore {
    pub fn spu(&mut self) -> Option<&mut Spu> {
        match self {
            SlotCore::None => None,
            SlotCore::Shared(core) => Some(&mut core.spu),
            SlotCore::Stepped(stepped) => Some(stepped.spu()),
        }
    }
}

/// The work that an SPU has.
struct Active {
    ticket: Ticket,
    work: Arc<Work>,
    started: u64,
    /// The debugger follows it.
    is_watched: bool,
    /// Isolated work has one.
    replay: Option<Replay>,
}

pub(crate) struct Driver {
    config: Config,
    memory: MainMemory,
    pub timeline: Timeline,
    pub ppu: Ppu,
    pub graphs: Tracker,
    slots: Vec<Slot>,
    /// By [`GrantId::place`](crate::GrantId).
    grants: Vec<Option<OpenGrant>>,
    free_places: Vec<usize>,
    /// The open grants that are within no other, oldest first.
    outermost: Vec<GrantId>,
    /// What orders the puts of shared work, where that is checked and there are several SPUs.
    order: Option<Order>,
    /// What the caller has yet to hear.
    events: VecDeque<Event>,
    /// An SPU whose next entry waits until the caller has heard those.
    held: Option<(usize, Answer)>,
    /// The cycle that the caller asked to stop at.
    limit: u64,
    /// When [`Event::Running`] is next due.
    next_report: u64,
    /// Isolated work that may have yet to be given to a host thread, oldest first.
    backlog: VecDeque<Ticket>,
    /// How much work has been given to one, and to no SPU.
    speculating: usize,
    pub hook: Option<Box<dyn Hook>>,
    /// Work whose code the debugger has yet to be told of.
    unannounced: Vec<Arc<Work>>,
    pub engines: Engines,
    spares: Arc<Spares>,
    /// It is dropped last, once all that was pending has been cancelled.
    workers: Workers,
}

impl Driver {
    pub fn new(config: Config, memory: MainMemory) -> Driver {
        let mut timeline = Timeline::new(&config);
        timeline.profile = config.profile.then(|| Collector::new(config.spus, &config.machine));
        let engines = Engines::new(config.engine);
        Driver {
            memory,
            timeline,
            ppu: Ppu::new(),
            graphs: Tracker::new(config.spus),
            slots: (0..config.spus).map(|_| Slot::default()).collect(),
            grants: Vec::new(),
            free_places: Vec::new(),
            outermost: Vec::new(),
            order: (config.check && config.spus > 1).then(|| Order::new(config.spus)),
            events: VecDeque::new(),
            held: None,
            limit: NEVER,
            next_report: NEVER,
            backlog: VecDeque::new(),
            speculating: 0,
            hook: None,
            unannounced: Vec::new(),
            spares: Spares::new(&engines),
            engines,
            workers: Workers::new(config.threads - 1),
            config,
        }
    }

    pub fn stats(&self) -> Stats {
        // An SPU that is at work has been charged up to its next request.
        let spus = 0..self.slots.len();
        let cycles =
            spus.clone().map(|spu| self.timeline.clock(spu)).fold(self.ppu.clock, u64::max);
        let spus = spus.map(|spu| self.timeline.stats(spu, cycles)).collect();
        Stats { cycles, ppu_cycles: self.ppu.worked, spus }
    }

    pub fn trace(&mut self) -> &mut Trace {
        self.timeline.trace.get_or_insert_with(|| Trace::new(self.config.spus))
    }

    pub fn free_spu(&self) -> Option<usize> {
        self.slots.iter().position(|slot| slot.active.is_none())
    }

    pub fn free_spus(&self) -> u64 {
        self.slots.iter().rfold(0, |bits, slot| bits << 1 | u64::from(slot.active.is_none()))
    }

    pub fn start(
        &mut self,
        ticket: Ticket,
        spu: usize,
        next: Option<Ticket>,
    ) -> Result<(), RunError> {
        let prepared = self.find(ticket)?;
        let refusal = match self.slots.get(spu) {
            _ if prepared.status != Status::Prepared => Some(prepared.status.to_string()),
            None => Some(format!("the machine has {} SPUs", self.slots.len())),
            Some(Slot { active: Some(other), .. }) => {
                Some(format!("that SPU is running `{}`", other.work.label))
            }
            Some(_) => None,
        };
        if let Some(reason) = refusal {
            let label = &prepared.work.label;
            return Err(RunError::Refused(format!(
                "cannot start `{label}` on SPU {spu}: {reason}"
            )));
        }

        let started = self.timeline.free_at(spu).max(prepared.prepared_at);
        let cycle_limit = self.cycle_limit();
        let prepared = self.prepared_mut(ticket);
        prepared.status = Status::Running;
        prepared.spu = spu;
        let work = prepared.work.clone();
        let is_watched = prepared.is_watched;
        let readiness = prepared.readiness;
        let deadline = started.saturating_add(work.cycle_budget).min(cycle_limit);
        self.timeline.begin(spu, started..deadline, &work, readiness);
        let is_isolated = work.is_isolated();
        self.slots[spu].active = Some(Active { ticket, work, started, is_watched, replay: None });
        if is_isolated {
            self.begin_replay(spu, next);
        } else {
            self.begin_shared(spu);
        }
        Ok(())
    }

    pub fn run_until(&mut self, until: Until) -> Event {
        let _span = tracing::info_span!("replay").entered();
        self.limit = match until {
            Until::Event => NEVER,
            Until::Cycle(cycle) => cycle.min(ppu::LAST_CYCLE),
        };
        self.announce_work();
        loop {
            if let Some(event) = self.events.pop_front() {
                self.ppu.wait_until(self.timeline.now());
                return event;
            }
            match self.held.take() {
                Some((spu, answer)) => self.advance_shared(spu, &answer),
                None => self.step(),
            }
        }
    }

    pub fn put_back(&mut self, events: Vec<Event>) {
        for event in events.into_iter().rev() {
            self.events.push_front(event);
        }
    }

    #[inline]
    fn step(&mut self) {
        let answer = &mut Answer::default();
        let step = self.timeline.step(self.limit, answer);
        if self.timeline.now() >= self.next_report {
            self.report_progress();
        }
        match step {
            Step::Served(spu) if self.is_replayed(spu) => self.replay_next(spu, answer),
            Step::Served(spu) => self.serve_shared(spu, answer),
            Step::Landed { id: UPLOAD_ID, .. } => {}
            Step::Landed { spu, id, .. } if self.is_replayed(spu) => {
                self.take_effect(spu, id, true)
            }
            Step::Landed { spu, id, tag, .. } => self.land(spu, id, tag, false),
            Step::Atomic { spu, id, stored, .. } if self.is_replayed(spu) => {
                self.complete_atomic(spu, id, stored);
            }
            Step::Atomic { spu, id, action, stored } => {
                self.land(spu, id, ATOMIC_TAG, action == Action::Putllc && !stored);
            }
            Step::Ended(spu) if self.is_replayed(spu) => self.end_replay(spu),
            Step::Ended(spu) => self.end_shared(spu),
            Step::Deadlock(spu) => self.deadlock(spu),
            Step::Stalled(stuck) => self.stalled(stuck),
            Step::Overdue(spu) => self.overdue(spu),
            Step::Interrupted(spu) => {
                let fault = self.timeline.interruption(spu, &self.active(spu).work.image);
                self.fail(spu, fault);
            }
            Step::Quiet if self.limit == NEVER => self.events.push_back(Event::Idle),
            Step::Quiet | Step::Reached => self.reach_limit(),
        }
    }

    fn reach_limit(&mut self) {
        self.timeline.pass_to(self.limit);
        self.events.push_back(Event::Reached);
    }

    /// Work has ended well at the cycle `exited`, and has nothing in flight.
    fn end_work(&mut self, spu: usize, status: u32, exited: u64) {
        let cycles = self.active(spu).started..exited;
        let ticket = self.vacate(spu, exited);
        let now = self.timeline.now();
        let grant = self.grant_mut(ticket.grant);
        grant.work[ticket.index].status = Status::Ended(status);
        grant.unfinished -= 1;
        grant.end = grant.end.max(now).max(exited);
        self.events.push_back(Event::Ended { ticket, spu, status, cycles });
    }

    /// Frees an SPU whose work ran until the cycle `end`.
    fn vacate(&mut self, spu: usize, end: u64) -> Ticket {
        let Active { ticket, work, started, .. } =
            self.slots[spu].active.take().expect("only an SPU with work is vacated");
        if let Some(order) = &mut self.order {
            order.end(spu);
        }
        let event = trace::Event::Work { spu, name: &work.name, label: &work.label };
        self.timeline.record(started..end, &event);
        self.graphs.add_work(spu, &work.name, started..end);
        ticket
    }

    #[inline]
    fn is_replayed(&self, spu: usize) -> bool {
        self.slots[spu].active.as_ref().is_some_and(|active| active.replay.is_some())
    }

    #[inline]
    fn active(&self, spu: usize) -> &Active {
        self.slots[spu].active.as_ref().expect("the timeline speaks only of SPUs with work")
    }

    fn cycle_limit(&self) -> u64 {
        self.config.max_cycles.unwrap_or(NEVER)
    }
}
