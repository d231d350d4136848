//! A graph or a stage from its kick to its end, and what it leaves behind.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use spu_sim::{GrantId, MainMemory, Simulator, Until};

use crate::abi::{CMD_COMBINE, CMD_SWEPT_SPHERE, is_system_command};
use crate::collision::{Answered, Asked, Handles};
use crate::commands::{self, Mailroom, Sent};
use crate::dispatch::Dispatcher;
use crate::error::Result;
use crate::frame_check::FrameCheck;
use crate::graph::{Borrowers, Closure, Collected};
use crate::report::StageReport;
use crate::services::Job;
use crate::system::Printer;
use crate::tuning::Journal;

/// What changes from one kick to the next. Each [`Running`] shares it with its job system.
pub(crate) struct Stages<G> {
    pub dispatcher: Dispatcher,
    pub inbox: Inbox<G>,
    pub answered: Answered,
    pub printer: Printer,
    /// The query handles, with those of the latest graph and all that ran beside it set aside.
    pub reserved: Option<Arc<Handles>>,
    /// The numbers of stages and graphs.
    pub names: HashMap<String, u32>,
    /// Unless checks are off.
    pub check: Option<FrameCheck>,
}

/// Where the contents of jobs' outboxes go.
pub(crate) struct Inbox<G> {
    pub mailroom: Mailroom<G>,
    pub asked: Asked,
    /// While a tuning is tried.
    pub journal: Option<Journal>,
}

impl<G> Inbox<G> {
    fn receive(&mut self, Collected { job, taken, report }: Collected<'_>) {
        // A task that takes some of them may be yet to come.
        let outbox = match taken {
            [] => std::mem::take(&mut *job.outbox.contents()),
            _ => job.outbox.contents().clone(),
        };
        if let Some(journal) = &mut self.journal {
            journal.add(job, &outbox);
        }
        if take_system_commands(job, &outbox, &mut self.asked, report) {
            self.mailroom.receive(Sent::new(job, outbox), taken);
        }
    }
}

impl<G> Stages<G> {
    /// As [`Dispatcher::run`].
    pub fn run(&mut self, simulator: &Simulator, until: Until, awaited: Option<GrantId>) {
        let mut print = |text: &[u8]| (self.printer)(&String::from_utf8_lossy(text));
        self.dispatcher.run(simulator, until, awaited, &mut print);
    }

    /// Brings the SPUs up to the PPU's time, if they have work of ours.
    pub fn catch_up(&mut self, simulator: &Simulator) {
        if !self.dispatcher.flights.is_empty() {
            self.run(simulator, Until::Cycle(simulator.cycles()), None);
        }
    }

    /// Waits for a flight that has no task left to run, and empties its outboxes.
    pub fn finish(&mut self, simulator: &Simulator, id: GrantId) -> Result<StageReport> {
        self.dispatcher.flight(id).is_waited_for = true;
        self.run(simulator, Until::Event, Some(id));
        let Dispatcher { flights, queue, lengths, .. } = &mut self.dispatcher;
        let mut flight = flights.remove(&id).expect("it is waited for once");
        assert!(flight.is_finished(), "the SPUs are idle only when all jobs have ended");
        flight.undo(simulator.memory(), queue);
        flight.measure(lengths);
        let printed = flight.collect_all(|job| self.inbox.receive(job));
        let (name, frame) = (flight.setting.name.clone(), flight.setting.info.m_frame);
        let mut result = flight.land(simulator);
        match (&mut result, &mut self.check) {
            (Ok(report), Some(check)) => report.watch(&name, frame, &check.unreported),
            (Err(_), Some(check)) => check.forget_kicks(),
            (_, None) => {}
        }
        self.print(printed);
        result
    }

    fn print(&mut self, texts: Vec<Vec<u8>>) {
        for text in texts {
            (self.printer)(&String::from_utf8_lossy(&text));
        }
    }
}

/// A panic in a game's printer or handler leaves nothing half done.
pub(crate) fn lock<G>(stages: &Mutex<Stages<G>>) -> MutexGuard<'_, Stages<G>> {
    stages.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A stage or a graph that the SPUs are working on. [Wait](Running::wait) for it, or
/// [abandon](Running::abandon) it. Dropping it abandons it too, and is an error at the next kick.
///
/// It shares its job system, so the game can kick others meanwhile, and end the frame.
#[must_use = "nothing takes effect until `wait`"]
pub struct Running<'a, G = ()> {
    pub(crate) simulator: &'a Simulator,
    pub(crate) stages: &'a Mutex<Stages<G>>,
    pub(crate) flight: GrantId,
    /// Those of its tasks that have yet to run.
    pub(crate) closures: Vec<Option<Closure<'a>>>,
}

impl<G> Running<'_, G> {
    /// Main memory. The PPU may allocate, and use whatever the stage has not borrowed.
    pub fn memory(&self) -> &MainMemory {
        self.simulator.memory()
    }

    /// Declares that the PPU spends `cycles` on something while the SPUs work.
    pub fn ppu_work(&mut self, name: &str, cycles: u64) {
        self.simulator.ppu_work(name, cycles);
    }

    /// Whether all has ended by the PPU's present simulated time, which declared work and waits for
    /// other stages move on. It runs the tasks that are ready.
    pub fn is_finished(&mut self) -> bool {
        while self.run_task(Until::Cycle(self.simulator.cycles())) {}
        lock(self.stages).dispatcher.flight(self.flight).is_finished()
    }

    /// Waits for the jobs, and runs the tasks. Their puts take effect, and their commands wait for
    /// [`JobSystem::deliver`](crate::JobSystem::deliver).
    ///
    /// After a fault in a stage neither happens, its queries are dropped, and the system can go on. In a
    /// graph that goes for the first node that fails and all after it, and those before it take effect.
    pub fn wait(mut self) -> Result<StageReport> {
        lock(self.stages).dispatcher.flight(self.flight).is_waited_for = true;
        while self.run_task(Until::Event) {}
        lock(self.stages).finish(self.simulator, self.flight)
    }

    /// Stops the jobs where they stand. It has no effect, but for the nodes that a task has flushed.
    pub fn abandon(mut self) {
        self.stop();
    }

    /// Lets the SPUs run until a task is ready, and runs that. Says whether there was one.
    fn run_task(&mut self, until: Until) -> bool {
        let Running { simulator, stages, flight: id, .. } = *self;
        let turn = {
            let stages = &mut *lock(stages);
            stages.run(simulator, until, Some(id));
            let flight = stages.dispatcher.flight(id);
            let Some((turn, flushed)) = flight.begin_task() else { return false };
            let printed = flight.collect(flushed, |job| stages.inbox.receive(job));
            stages.print(printed);
            turn
        };

        // The closure may use the job system, so that is not locked.
        let start = simulator.cycles();
        let closure = self.closures[turn.declared.closure].take().expect("a task runs once");
        let (result, cycles) = turn.take(closure);
        simulator.ppu_work(&turn.name, cycles);

        let stages = &mut *lock(stages);
        stages.catch_up(simulator);
        let Dispatcher { flights, queue, .. } = &mut stages.dispatcher;
        let flight = flights.get_mut(&id).expect("it is in flight");
        flight.end_task(turn.node, (result, start..simulator.cycles()), simulator, queue);
        true
    }

    /// If it had yet to be waited for, says what it is and when it was kicked.
    fn stop(&mut self) -> Option<String> {
        let dispatcher = &mut lock(self.stages).dispatcher;
        let mut flight = dispatcher.flights.remove(&self.flight)?;
        flight.undo(self.simulator.memory(), &mut dispatcher.queue);
        let Borrowers { title, frame, .. } = &*flight.setting.borrowers;
        let kick = format!("{title} was kicked in frame {frame}");
        drop(flight.land(self.simulator));
        Some(kick)
    }
}

impl<G> Drop for Running<'_, G> {
    fn drop(&mut self) {
        if let Some(kick) = self.stop()
            && let Some(check) = &lock(self.stages).check
        {
            check.unreported.add(format!(
"{kick} and then dropped, so it had no effect; call `wait` on what `kick` gives, or `abandon`"
            ));
        }
    }
}

/// Takes a job's queries and combining fields, and says whether it has sent anything else.
fn take_system_commands(
    job: &Job,
    outbox: &[u8],
    asked: &mut Asked,
    report: &mut StageReport,
) -> bool {
    let mut has_more = false;
    let queries = commands::records(outbox).filter_map(|(header, payload)| {
        match header.command {
            CMD_SWEPT_SPHERE => return Some((header.query_flags(), payload)),
            CMD_COMBINE => {
                let changes = report.changes_of(&job.group.update_type);
                changes.add(header.instance as usize, &job.group.commons, payload);
            }
            other => has_more |= !is_system_command(other),
        }
        None
    });
    asked.receive(job.quota, queries);
    has_more
}

impl<G> fmt::Debug for Running<'_, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Running").field("flight", &self.flight).finish_non_exhaustive()
    }
}
