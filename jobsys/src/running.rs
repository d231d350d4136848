//! A stage from its kick to its end, and what it leaves behind.

use std::any::TypeId;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use spu_data::SpuData;
use spu_sim::{Grant, MainMemory, RunError, Simulator, Until};

use crate::abi::{CMD_COMBINE, CMD_SWEPT_SPHERE};
use crate::bytes::bytes_of;
use crate::collision::{Asked, Handles};
use crate::combine::Changes;
use crate::commands::{self, Mailroom};
use crate::dispatch::Dispatcher;
use crate::error::Result;
use crate::frame_check::{FrameCheck, Renewal, Unreported};
use crate::services::Job;
use crate::system::Printer;
use crate::tuning::Journal;
use crate::update_type::UpdateHandle;

/// How a stage went.
///
/// If its jobs have changed combining fields, [combine](StageReport::combine) or
/// [discard](StageReport::discard) those. To drop them is an error at the next kick.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StageReport {
    /// From the kick until the last job ended.
    pub cycles: u64,
    /// How many jobs it was cut into.
    pub jobs: usize,
    changes: Vec<Changes>,
    uncombined: Option<Arc<Uncombined>>,
}

/// The changed common blocks that neither a report nor its clones have combined.
#[derive(Debug)]
struct Uncombined {
    /// Each one's type, its place there, and whether that is still so.
    blocks: Vec<(UpdateHandle, usize, AtomicBool)>,
    stage: String,
    frame: u32,
    unreported: Unreported,
}

impl Drop for Uncombined {
    fn drop(&mut self) {
        let lost = self.blocks.iter().find(|(.., is_waiting)| is_waiting.load(Relaxed));
        let Some((update_type, block, _)) = lost else { return };
        let update = update_type.declaration();
        self.unreported.add(format!(
            "the report of stage `{}` in frame {} was dropped, and with it what the jobs of `{}` changed \
             in common block `{}`; call `StageReport::combine` on it, or `discard`",
            self.stage, self.frame, update.name, update.commons[*block].name
        ));
    }
}

impl StageReport {
    /// Makes in `value` the changes that the jobs of a type made to their copies of the common block
    /// `name`. [`UpdateType::combine`](crate::UpdateType::combine) has an example.
    pub fn combine<T: SpuData>(
        &self,
        update_type: &UpdateHandle,
        name: &str,
        value: &mut T,
    ) -> Result<()> {
        let update = update_type.declaration();
        let block = update.find_common(name, TypeId::of::<T>(), &T::describe());
        let block = block.map_err(|problem| update.error(problem))?;
        if let Some(changes) = self.changes.iter().find(|it| it.update_type == *update_type) {
            let mut bytes = bytes_of(value);
            changes.apply(block, &mut bytes);
            *value = T::read(&bytes);
        }
        self.settle(|changed_type, changed| changed_type == update_type && changed == block);
        Ok(())
    }

    /// Gives up the changes that have not been combined.
    pub fn discard(self) {
        self.settle(|_, _| true);
    }

    fn settle(&self, is_settled: impl Fn(&UpdateHandle, usize) -> bool) {
        for (update_type, block, is_waiting) in self.uncombined.iter().flat_map(|it| &it.blocks) {
            is_waiting.fetch_and(!is_settled(update_type, *block), Relaxed);
        }
    }

    fn changes_of(&mut self, update_type: &UpdateHandle) -> &mut Changes {
        let known = self.changes.iter().position(|it| it.update_type == *update_type);
        let index = known.unwrap_or_else(|| {
            self.changes.push(Changes::new(update_type));
            self.changes.len() - 1
        });
        &mut self.changes[index]
    }
}

/// What stages leave behind, and the jobs of those that are running. Each [`Running`] shares it with
/// its job system.
pub(crate) struct Stages<G> {
    pub dispatcher: Dispatcher,
    pub mailroom: Mailroom<G>,
    pub asked: Asked,
    pub printer: Printer,
    /// The query handles, with those of the latest stage and all that ran beside it set aside.
    pub reserved: Option<Arc<Handles>>,
    /// A stage's number is its place here.
    pub names: Vec<String>,
    /// Unless checks are off.
    pub check: Option<FrameCheck>,
    /// While a tuning is tried.
    pub journal: Option<Journal>,
}

impl<G> Stages<G> {
    /// Keeps the SPUs at work until `is_done`, or as far as `until` lets them run.
    pub fn run(&mut self, simulator: &Simulator, until: Until, is_done: impl Fn() -> bool) {
        let mut print = |text: &[u8]| (self.printer)(&String::from_utf8_lossy(text));
        self.dispatcher.run(simulator, until, is_done, &mut print);
    }
}

/// A panic in a game's printer or handler leaves nothing half done.
pub(crate) fn lock<G>(stages: &Mutex<Stages<G>>) -> MutexGuard<'_, Stages<G>> {
    stages.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A stage that the SPUs are working on. [Wait](Running::wait) for it, or [abandon](Running::abandon)
/// it. Dropping it abandons the stage too, and is an error at the next kick.
///
/// It shares its job system, so the game can kick other stages meanwhile.
#[must_use = "nothing takes effect until `wait`"]
pub struct Running<'a, G = ()> {
    pub(crate) simulator: &'a Simulator,
    pub(crate) stages: &'a Mutex<Stages<G>>,
    pub(crate) name: String,
    pub(crate) frame: u32,
    /// Until it is waited for.
    pub(crate) grant: Option<Grant<'a>>,
    pub(crate) ran: Vec<Arc<AtomicBool>>,
    pub(crate) renewals: Vec<Arc<Renewal>>,
    pub(crate) jobs: Vec<Arc<Job>>,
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

    /// Whether the jobs have ended by the PPU's present simulated time, which declared work and waits
    /// for other stages move on.
    pub fn is_finished(&mut self) -> bool {
        let is_finished = || self.grant.as_ref().is_none_or(Grant::is_finished);
        let now = Until::Cycle(self.simulator.cycles());
        lock(self.stages).run(self.simulator, now, is_finished);
        is_finished()
    }

    /// Waits for the jobs. Their puts take effect, and their commands wait for
    /// [`JobSystem::deliver`](crate::JobSystem::deliver). After a fault neither happens, their queries
    /// are dropped, and the system can go on.
    pub fn wait(mut self) -> Result<StageReport> {
        let stages = &mut *lock(self.stages);
        let is_finished = || self.grant.as_ref().is_none_or(Grant::is_finished);
        stages.run(self.simulator, Until::Event, is_finished);
        let grant = self.grant.take().expect("a stage is waited for once");
        let printed = stages.dispatcher.remove_stage(grant.id());
        let result = grant.close().map(|closed| self.collect(closed.cycles, stages));
        for text in printed {
            (stages.printer)(&String::from_utf8_lossy(&text));
        }
        result.map_err(|error| match error {
            RunError::Fault(fault) => fault.into(),
            other => unreachable!("every job has ended: {other}"),
        })
    }

    /// Stops the jobs where they stand. The stage has no effect.
    pub fn abandon(mut self) {
        self.stop();
    }

    /// Says whether it had yet to be waited for.
    fn stop(&mut self) -> bool {
        let Some(grant) = self.grant.take() else { return false };
        drop(lock(self.stages).dispatcher.remove_stage(grant.id()));
        true
    }

    /// Empties the outboxes of a stage that has ended well.
    fn collect(&self, cycles: u64, stages: &mut Stages<G>) -> StageReport {
        let mut report =
            StageReport { cycles, jobs: self.jobs.len(), changes: Vec::new(), uncombined: None };
        for job in &self.jobs {
            let outbox = std::mem::take(&mut *job.outbox.contents());
            if let Some(journal) = &mut stages.journal {
                journal.add(job, &outbox);
            }
            if take_system_commands(job, &outbox, &mut stages.asked, &mut report) {
                stages.mailroom.receive(&job.group, job.instances.start, outbox);
            }
        }
        for ran in &self.ran {
            ran.store(true, Relaxed);
        }
        for renewal in &self.renewals {
            renewal.use_in(self.frame);
        }
        report.uncombined = stages.check.as_ref().and_then(|check| self.uncombined(&report, check));
        report
    }

    fn uncombined(&self, report: &StageReport, check: &FrameCheck) -> Option<Arc<Uncombined>> {
        let blocks = report.changes.iter().flat_map(|changes| {
            changes.changed_blocks().map(|block| (changes.update_type.clone(), block, true.into()))
        });
        let blocks: Vec<_> = blocks.collect();
        (!blocks.is_empty()).then(|| {
            Arc::new(Uncombined {
                blocks,
                stage: self.name.clone(),
                frame: self.frame,
                unreported: check.unreported.clone(),
            })
        })
    }
}

impl<G> Drop for Running<'_, G> {
    fn drop(&mut self) {
        if self.stop()
            && let Some(check) = &lock(self.stages).check
        {
            check.unreported.add(format!(
                "stage `{}` was kicked in frame {} and then dropped, so it had no effect; call `wait` on \
                 what `kick` gives, or `abandon`",
                self.name, self.frame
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
            _ => has_more = true,
        }
        None
    });
    asked.receive(job.quota, queries);
    has_more
}

impl<G> fmt::Debug for Running<'_, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Running").field("jobs", &self.jobs.len()).finish_non_exhaustive()
    }
}
