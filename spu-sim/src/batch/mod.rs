//! Many small tasks, run ahead on host threads and then replayed in simulated time. A job system
//! builds on this; a game does not need it.
//!
//! A small DMA is too short a step for host threads to keep in lockstep. So each task runs alone on a
//! spare core and logs its cycles and requests, and the PPU's thread replays the logs against one
//! bus. A task that needs an answer that depends on time is suspended until the replay gets there.
//!
//! A task sees main memory as of the batch's start, its own puts, and what was published to it: puts
//! completed before an atomic store to a line come before transfers that follow a later `getllar` of
//! it. Puts reach main memory when the batch ends, unless a task faults.

mod coverage;
mod footprints;
mod loading;
mod pool;
mod published;
mod puts;
mod races;
mod replay;
mod runner;
mod services;
mod spares;
mod view;

use std::sync::{Arc, PoisonError, RwLock};

use spu_isa::image::Image;

pub use crate::address_map::{OUTBOX, OUTBOX_SIZE};
use crate::config::Config;
use crate::engine::Engines;
use crate::fault::Fault;
use crate::memory::{Loan, MainMemory, Regions};
use crate::profile::Area;
use crate::simulator::Simulator;
use crate::trace::Event;
use pool::Pool;
use published::Published;
use replay::Replay;
use runner::Assignment;
pub use services::{Call, Guard, Services};
use spares::Spares;

/// Why an outbox is not acceptable. It becomes a `bad-command` fault.
#[derive(Clone, Debug)]
pub struct Rejection {
    /// The instruction to blame.
    pub pc: u32,
    /// What is wrong.
    pub cause: String,
    /// What would fix it.
    pub help: String,
}

/// Looks over a task's outbox when the task ends.
pub type Inspector = Arc<dyn Fn(&[u8]) -> Result<(), Rejection> + Send + Sync>;

/// One run of a program on whichever SPU is free, with a local store that is otherwise zero.
#[derive(Clone)]
#[non_exhaustive]
pub struct Task {
    /// Its name in the trace.
    pub name: Arc<str>,
    /// What tells it from the others, in faults and the trace.
    pub label: String,
    /// Code that every SPU has already, and whose entry starts the task. `stop 0x2000` ends it.
    pub resident: Arc<Image>,
    /// Code and data that arrive by DMA. An SPU keeps the code while its tasks share this `Arc`.
    pub image: Arc<Image>,
    /// More that arrives by DMA: local-store addresses and their bytes.
    pub inputs: Vec<(u32, Vec<u8>)>,
    /// The preferred slots of `$3` onwards.
    pub arguments: Vec<u32>,
    /// The lowest address of the stack.
    pub stack_limit: u32,
    /// What else its local store holds, for the map in a profile.
    pub areas: Vec<Area>,
    /// The simulated time after which it is a runaway.
    pub cycle_budget: u64,
    /// May refuse what it sent.
    pub inspect_outbox: Option<Inspector>,
    /// Its side on the host.
    pub services: Option<Arc<dyn Services>>,
}

impl Task {
    /// A task with no inputs, arguments or budget, and all above `image` for its stack.
    pub fn new(name: Arc<str>, resident: Arc<Image>, image: Arc<Image>) -> Task {
        let (label, stack_limit) = (name.to_string(), image.end());
        let (inputs, arguments, areas) = Default::default();
        Task {
            name,
            label,
            resident,
            image,
            inputs,
            arguments,
            stack_limit,
            areas,
            cycle_budget: u64::MAX,
            inspect_outbox: None,
            services: None,
        }
    }
}

/// What one task left for the PPU.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Output {
    /// Its text.
    pub printed: Vec<u8>,
    /// What it put at [`OUTBOX`].
    pub outbox: Vec<u8>,
}

/// How a batch ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct Finished {
    /// In task order. After a fault there is one for each task that had started.
    pub outputs: Vec<Output>,
    /// The earliest fault in simulated time. Main memory is then as it was.
    pub result: Result<(), Box<Fault>>,
    /// From the kick until the last SPU stopped.
    pub cycles: u64,
}

/// What the threads of one batch share. Only `published` changes, and only the replay writes it.
struct Shared {
    config: Config,
    memory: MainMemory,
    regions: Regions,
    tasks: Vec<Task>,
    published: Arc<RwLock<Published>>,
    spares: Arc<Spares>,
}

/// What outlives a batch: the host threads, spare cores, and which code each SPU holds.
pub(crate) struct Workers {
    pool: Pool<Assignment>,
    spares: Arc<Spares>,
    /// Kept for its room.
    published: Arc<RwLock<Published>>,
    residents: Vec<Option<Arc<Image>>>,
}

impl Workers {
    pub fn new(config: &Config, engines: &Engines) -> Workers {
        Workers {
            pool: Pool::new(config.threads - 1),
            spares: Spares::new(engines),
            published: Arc::default(),
            residents: vec![None; config.spus],
        }
    }

    pub fn forget_residents(&mut self) {
        self.residents.fill(None);
    }

    /// Says whether the SPU must load the image's code.
    fn make_resident(&mut self, spu: usize, image: &Arc<Image>) -> bool {
        !self.residents[spu].replace(image.clone()).is_some_and(|old| Arc::ptr_eq(&old, image))
    }
}

impl Simulator {
    /// Starts `tasks`, which SPUs take in order and which may reach what `loans` cover.
    #[doc(hidden)]
    pub fn kick<'a>(
        &'a mut self,
        name: &str,
        tasks: Vec<Task>,
        loans: Vec<Loan<'a>>,
    ) -> Running<'a> {
        self.workers.published.write().unwrap_or_else(PoisonError::into_inner).clear();
        let shared = Arc::new(Shared {
            config: self.config.clone(),
            memory: self.memory.clone(),
            regions: Regions::new(&loans, &self.memory),
            tasks,
            published: self.workers.published.clone(),
            spares: self.workers.spares.clone(),
        });
        let (name, start) = (name.into(), self.clock);
        self.timeline.profile.iter_mut().for_each(|profile| profile.begin_stage(start));
        Running {
            replay: Replay::new(shared, self),
            simulator: self,
            name,
            start,
            ending: None,
            _loans: loans,
        }
    }
}

/// A batch that the SPUs are working on. Dropping it abandons the batch, with no effect on memory.
#[must_use = "nothing takes effect until `wait`"]
pub struct Running<'a> {
    simulator: &'a mut Simulator,
    name: String,
    start: u64,
    replay: Replay,
    /// Once replayed: when the SPUs stopped, and how.
    ending: Option<(u64, Result<(), Box<Fault>>)>,
    _loans: Vec<Loan<'a>>,
}

impl Running<'_> {
    /// Main memory, for what is not lent.
    pub fn memory(&self) -> &MainMemory {
        self.simulator.memory()
    }

    /// Declares that the PPU spends `cycles` on something meanwhile.
    pub fn ppu_work(&mut self, name: &str, cycles: u64) {
        self.simulator.ppu_work(name, cycles);
    }

    /// Whether the SPUs are done by the PPU's present simulated time. To know that, the host has to
    /// finish simulating them.
    pub fn is_finished(&mut self) -> bool {
        let (end, _) = *self.ending.get_or_insert_with(|| self.replay.run(self.simulator));
        end <= self.simulator.clock
    }

    /// Waits for the SPUs, and makes their puts take effect.
    pub fn wait(mut self) -> Finished {
        let (end, result) = self.ending.take().unwrap_or_else(|| self.replay.run(self.simulator));
        if result.is_ok() {
            self.replay.commit();
        } else if let Some(profile) = &mut self.simulator.timeline.profile {
            profile.end_faulted_stage(self.simulator.clock, end);
        }
        self.wait_until(end);
        Finished { outputs: self.replay.take_outputs(), result, cycles: end - self.start }
    }

    fn wait_until(&mut self, end: u64) {
        let simulator = &mut *self.simulator;
        if let Some(profile) = &mut simulator.timeline.profile {
            profile.end_stage(simulator.clock, end);
        }
        if simulator.clock < end {
            simulator.timeline.record(simulator.clock..end, &Event::PpuWait { stage: &self.name });
            simulator.clock = end;
        }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.simulator.workers.pool.cancel();
        let stopped = self.simulator.timeline.halt();
        self.wait_until(stopped);
        self.simulator.flush_trace();
    }
}
