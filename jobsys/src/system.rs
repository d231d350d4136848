//! The job system: the PPU's side of a frame.

use std::any::TypeId;
use std::io::{self, Write};
use std::sync::Arc;
use std::{fmt, mem};

use spu_data::SpuData;
use spu_sim::batch::{self, Task};
use spu_sim::{Config, MainMemory, Simulator};

use crate::abi::JobInfo;
use crate::commands::{Mailroom, Roster, Sender};
use crate::error::{Error, Result};
use crate::job;
use crate::stage::{STANDARD, Stage};
use crate::update_type::{UpdateHandle, UpdateType};

type Printer = Box<dyn FnMut(&str) + Send>;

/// Runs stages of update groups on simulated SPUs. `G` is the game's state, which command handlers
/// may change.
pub struct JobSystem<G = ()> {
    simulator: Simulator,
    mailroom: Mailroom<G>,
    printer: Printer,
    /// A stage's number is its place here.
    stage_names: Vec<String>,
    frame: u32,
    time: f64,
    time_step: f32,
}

impl<G> JobSystem<G> {
    /// A system at frame 0, with a time step of 1/60 s. Fragments print to standard output.
    pub fn new(config: Config) -> Result<Self> {
        Ok(JobSystem {
            simulator: Simulator::new(config)?,
            mailroom: Mailroom::new(),
            printer: Box::new(|text| drop(io::stdout().write_all(text.as_bytes()))),
            stage_names: STANDARD.map(String::from).into(),
            frame: 0,
            time: 0.0,
            time_step: 1.0 / 60.0,
        })
    }

    /// Main memory, to allocate instances in.
    pub fn memory(&self) -> &MainMemory {
        self.simulator.memory()
    }

    /// The machine, for its cycles and statistics.
    pub fn simulator(&self) -> &Simulator {
        &self.simulator
    }

    /// The machine, to start and finish a trace.
    pub fn simulator_mut(&mut self) -> &mut Simulator {
        &mut self.simulator
    }

    /// Checks an update type and builds its fragment.
    pub fn register(&mut self, update_type: UpdateType) -> Result<UpdateHandle> {
        let _span = tracing::info_span!("register").entered();
        UpdateHandle::new(update_type)
    }

    /// Sets the handler of the command `C`, which [`JobSystem::deliver`] calls.
    pub fn on_command<C: SpuData>(
        &mut self,
        mut handler: impl FnMut(&mut G, Sender<'_>, C) + Send + 'static,
    ) {
        self.mailroom.set_handler(
            TypeId::of::<C>(),
            Box::new(move |game, sender, bytes| handler(game, sender, C::read(bytes))),
        );
    }

    pub(crate) fn mailroom(&mut self) -> &mut Mailroom<G> {
        &mut self.mailroom
    }

    /// Sets what takes the text that fragments print. It is called once a job, in job order, when a
    /// stage has ended, even in a fault.
    pub fn on_print(&mut self, printer: impl FnMut(&str) + Send + 'static) {
        self.printer = Box::new(printer);
    }

    /// Starts a stage's jobs. The PPU can work on until it calls [`Running::wait`].
    pub fn kick<'a>(&'a mut self, stage: Stage<'a>) -> Result<Running<'a, G>> {
        let _span = tracing::info_span!("kick").entered();
        self.check(&stage)?;
        let Stage { name, loans, groups, .. } = stage;
        let number = self.stage_number(&name);
        let (mut tasks, mut senders): (Vec<Task>, _) = (Vec::new(), Vec::new());
        for mut group in groups {
            let (registration, first_job) = (group.update_type.0.clone(), tasks.len());
            let batch = self.simulator.config().batch.map(usize::from);
            let batch = batch.into_iter().chain(registration.declaration.batch).min();
            let jobs = job::cut(group.len(), batch, registration.capacity);
            tasks.extend(jobs.iter().zip(first_job..).map(|(instances, index)| {
                let (m_frame, m_time, m_time_step) = (self.frame, self.time(), self.time_step);
                let info = JobInfo {
                    m_job: index as u32,
                    m_frame,
                    m_stage: number,
                    m_time,
                    m_time_step,
                    ..JobInfo::default()
                };
                let mut task = job::task(&group, instances.clone(), info);
                task.label = format!(
                    "frame {m_frame}, stage {name}, job {index}: {} instances {instances:?}",
                    task.name
                );
                task
            }));
            let addresses = if group.indices.is_empty() {
                Vec::new()
            } else {
                mem::take(&mut group.streams[0].objects)
            };
            let roster = Arc::new(Roster {
                update_type: group.update_type,
                indices: group.indices,
                addresses,
            });
            senders.extend(jobs.iter().map(|instances| (roster.clone(), instances.start)));
        }
        let batch = self.simulator.kick(&name, tasks, loans.into_values().collect());
        Ok(Running { batch, senders, mailroom: &mut self.mailroom, printer: &mut self.printer })
    }

    /// Kicks a stage and waits for it.
    pub fn run(&mut self, stage: Stage<'_>) -> Result<StageReport> {
        self.kick(stage)?.wait()
    }

    /// Hands the commands of the stages so far to their handlers, in job order, and counts them.
    pub fn deliver(&mut self, game: &mut G) -> usize {
        let _span = tracing::info_span!("deliver").entered();
        self.mailroom.deliver(game)
    }

    /// Declares that the PPU spends `cycles` on something. Its work costs nothing otherwise.
    pub fn ppu_work(&mut self, name: &str, cycles: u64) {
        self.simulator.ppu_work(name, cycles);
    }

    /// Delivers the commands that are left, moves on to the next frame, and gives this one's cycles.
    pub fn end_frame(&mut self, game: &mut G) -> u64 {
        self.deliver(game);
        let cycles = self.simulator.end_frame(&format!("frame {}", self.frame));
        (self.frame, self.time) =
            (self.frame.wrapping_add(1), self.time + f64::from(self.time_step));
        cycles
    }

    /// The current frame, from 0.
    pub fn frame(&self) -> u32 {
        self.frame
    }

    /// The game's time at the start of this frame, in seconds.
    pub fn time(&self) -> f32 {
        self.time as f32
    }

    /// The length of a frame in game time.
    pub fn time_step(&self) -> f32 {
        self.time_step
    }

    /// Sets the length of this frame and the later ones, in seconds.
    pub fn set_time_step(&mut self, seconds: f32) {
        self.time_step = seconds;
    }

    fn check(&self, stage: &Stage<'_>) -> Result<()> {
        if let Some(foreign) =
            stage.loans.values().chain(&stage.displaced).find(|loan| !loan.is_from(self.memory()))
        {
            return Err(Error::ForeignBuffer(foreign.region().name.to_string()));
        }
        for update in stage.groups.iter().map(|group| group.update_type.declaration()) {
            if let Some(command) =
                update.commands.iter().find(|command| !self.mailroom.handles(command))
            {
                return Err(update.error(format!(
                    "command `{}` has no handler; set one with `on_command`",
                    command.ty.name()
                )));
            }
        }
        stage.check_overlap()
    }

    fn stage_number(&mut self, name: &str) -> u32 {
        let known = self.stage_names.iter().position(|known| known == name);
        known.unwrap_or_else(|| {
            self.stage_names.push(name.into());
            self.stage_names.len() - 1
        }) as u32
    }
}

impl<G> fmt::Debug for JobSystem<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JobSystem")
            .field("frame", &self.frame)
            .field("simulator", &self.simulator)
            .finish_non_exhaustive()
    }
}

/// How a stage went.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StageReport {
    /// From the kick until the last job ended.
    pub cycles: u64,
    /// How many jobs it was cut into.
    pub jobs: usize,
}

/// A stage that the SPUs are working on. Dropping it abandons the stage, which then has no effect.
#[must_use = "nothing takes effect until `wait`"]
pub struct Running<'a, G = ()> {
    batch: batch::Running<'a>,
    /// For each job, its group and its first instance.
    senders: Vec<(Arc<Roster>, usize)>,
    mailroom: &'a mut Mailroom<G>,
    printer: &'a mut Printer,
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
    /// [`JobSystem::deliver`]. After a fault neither happens, and the system can go on.
    pub fn wait(self) -> Result<StageReport> {
        let finished = self.batch.wait();
        let report = StageReport { cycles: finished.cycles, jobs: self.senders.len() };
        let mut printed = Vec::new();
        for (output, (roster, first_instance)) in finished.outputs.into_iter().zip(&self.senders) {
            if finished.result.is_ok() {
                self.mailroom.receive(roster, *first_instance, output.outbox);
            }
            printed.extend((!output.printed.is_empty()).then_some(output.printed));
        }
        printed.iter().for_each(|text| (self.printer)(&String::from_utf8_lossy(text)));
        finished.result?;
        Ok(report)
    }
}

impl<G> fmt::Debug for Running<'_, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Running").field("jobs", &self.senders.len()).finish_non_exhaustive()
    }
}
