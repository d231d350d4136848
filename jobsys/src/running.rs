//! A stage from its kick to its end, and what it leaves behind.

use std::any::TypeId;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use spu_data::SpuData;
use spu_sim::{MainMemory, batch};

use crate::abi::{CMD_COMBINE, CMD_SWEPT_SPHERE};
use crate::collision::{Asked, Quota};
use crate::combine::Changes;
use crate::commands::{self, Mailroom};
use crate::error::Result;
use crate::stage::BoundGroup;
use crate::system::Printer;
use crate::update_type::UpdateHandle;

/// How a stage went.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StageReport {
    /// From the kick until the last job ended.
    pub cycles: u64,
    /// How many jobs it was cut into.
    pub jobs: usize,
    changes: Vec<Changes>,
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
            let mut bytes = vec![0; T::SIZE];
            value.write(&mut bytes);
            changes.apply(block, &mut bytes);
            *value = T::read(&bytes);
        }
        Ok(())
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

/// What a job's outbox is read by.
pub(crate) struct Job {
    pub group: Arc<BoundGroup>,
    pub first_instance: usize,
    pub quota: Quota,
}

/// A stage that the SPUs are working on. Dropping it abandons the stage, which then has no effect.
#[must_use = "nothing takes effect until `wait`"]
pub struct Running<'a, G = ()> {
    pub(crate) batch: batch::Running<'a>,
    pub(crate) ran: Vec<Arc<AtomicBool>>,
    pub(crate) jobs: Vec<Job>,
    pub(crate) mailroom: &'a mut Mailroom<G>,
    pub(crate) asked: &'a mut Asked,
    pub(crate) printer: &'a mut Printer,
}

impl<G> Running<'_, G> {
    /// Main memory. The PPU may allocate, and use whatever the stage has not borrowed.
    pub fn memory(&self) -> &MainMemory {
        self.batch.memory()
    }

    /// Declares that the PPU spends `cycles` on something while the SPUs work.
    pub fn ppu_work(&mut self, name: &str, cycles: u64) {
        self.batch.ppu_work(name, cycles);
    }

    /// Whether the jobs have ended by the PPU's present simulated time, which only
    /// [`Running::ppu_work`] moves on.
    pub fn is_finished(&mut self) -> bool {
        self.batch.is_finished()
    }

    /// Waits for the jobs. Their puts take effect, and their commands wait for
    /// [`JobSystem::deliver`](crate::JobSystem::deliver). After a fault neither happens, their queries
    /// are dropped, and the system can go on.
    pub fn wait(self) -> Result<StageReport> {
        let finished = self.batch.wait();
        let mut report =
            StageReport { cycles: finished.cycles, jobs: self.jobs.len(), changes: Vec::new() };
        let mut printed = Vec::new();
        for (output, job) in finished.outputs.into_iter().zip(&self.jobs) {
            if finished.result.is_ok()
                && take_system_commands(job, &output.outbox, self.asked, &mut report)
            {
                self.mailroom.receive(&job.group, job.first_instance, output.outbox);
            }
            printed.extend((!output.printed.is_empty()).then_some(output.printed));
        }
        if finished.result.is_ok() {
            self.ran.iter().for_each(|ran| ran.store(true, Relaxed));
        }
        printed.iter().for_each(|text| (self.printer)(&String::from_utf8_lossy(text)));
        finished.result?;
        Ok(report)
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
