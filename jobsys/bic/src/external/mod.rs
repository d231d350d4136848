//! The external runner: tasks as jobs on the SPUs.
//!
//! [`translate`] turns a program into C, around the runtime in `c/`. Where that cannot be done the
//! same runtime is built around an interpreter. A job takes one task's [`record`], works on its
//! buffers through a cache, and reports a program's mistake in the record, never as a fault.

mod flow;
mod fragment;
mod interpreter;
mod record;
mod spelling;
mod translate;

use std::collections::BTreeMap;
use std::fmt;

use spu_jobsys::{
    Buffer, Group, JobSystem, Join, MainMemory, Result, Running, Stage, UpdateHandle,
};

use crate::error::RunError;
use crate::program::Program;
use crate::task::{Outcome, Task};
use record::{Extent, Record};

/// How much of main memory the heaps of one stage's tasks may take. The host pays only for the
/// bytes that they touch.
const ARENA_LIMIT: usize = 1 << 30;

/// Stands for a task that was [submitted](ExternalRunner::submit) to one runner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(u64);

/// Runs the tasks of one program on the SPUs of a [`JobSystem`], each as a job of its own.
///
/// A task's mistake is that task's result. The job system's errors, such as full main memory, come
/// from the methods that take it.
///
/// ```
/// use spu_bic::{ExternalRunner, Program, Task, Value};
/// use spu_jobsys::{Config, JobSystem};
///
/// let mut system: JobSystem = JobSystem::new(Config::default())?;
/// let program = Program::compile("square.bic", "sinr 0 1\nrmul 1 1\nsrout 0 0")?;
/// let mut runner = ExternalRunner::new(&mut system, &program)?;
/// let twelve = runner.submit(Task::new().port(0, 12));
/// let text = runner.submit(Task::new().port(0, "twelve"));
///
/// let mut running = runner.kick(&system)?;
/// while !running.is_finished() {
///     running.ppu_work("something else", 1000);
/// }
/// running.wait()?;
///
/// assert_eq!(runner.poll(twelve).unwrap()?.port(0), Some(&Value::Int(144)));
/// assert_eq!(runner.poll(text).unwrap().unwrap_err().line, 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ExternalRunner {
    program: Program,
    update_type: UpdateHandle,
    memory: MainMemory,
    spus: usize,
    /// The program for the interpreter, unless it was translated.
    image: Option<Buffer<u8>>,
    /// The heaps of a stage's tasks. It is kept, since it is large and need not be cleared.
    arena: Buffer<u8>,
    records: Buffer<Record>,
    /// For each record, its task and where in the arena its heap starts.
    staged: Vec<(Ticket, usize)>,
    waiting: BTreeMap<Ticket, Task>,
    finished: BTreeMap<Ticket, Result<Outcome, RunError>>,
    submitted: u64,
}

impl ExternalRunner {
    /// Builds the program's fragment and registers it.
    pub fn new<G>(system: &mut JobSystem<G>, program: &Program) -> Result<Self> {
        let memory = system.memory().clone();
        let (fragment, image) = match fragment::translated(program)? {
            Some(fragment) => (fragment, None),
            None => (
                fragment::interpreter()?,
                Some(memory.alloc_from("BIC code", &interpreter::image(program))?),
            ),
        };
        Ok(ExternalRunner {
            program: program.clone(),
            update_type: system
                .register(fragment::update_type(program.name()).fragment(fragment))?,
            spus: system.simulator().config().spus,
            image,
            arena: memory.alloc("BIC heaps", 0)?,
            records: memory.alloc("BIC tasks", 0)?,
            memory,
            staged: Vec::new(),
            waiting: BTreeMap::new(),
            finished: BTreeMap::new(),
            submitted: 0,
        })
    }

    /// Whether the program became SPU code of its own. If not, a slower interpreter on the SPU runs
    /// it, because it is too long for a fragment or has a `jumpr` whose targets cannot be listed.
    pub fn is_translated(&self) -> bool {
        self.image.is_none()
    }

    /// Queues a task for the next stage.
    pub fn submit(&mut self, task: Task) -> Ticket {
        let ticket = Ticket(self.submitted);
        self.submitted += 1;
        self.waiting.insert(ticket, task);
        ticket
    }

    /// Adds the queued tasks to one of the game's stages, oldest first, as many as their
    /// [memory limits](Task::max_memory) let into 1 GiB. If the stage is abandoned or faults, they
    /// stay queued.
    pub fn add_to<'a>(&'a mut self, stage: &mut Stage<'a>) -> Result<()> {
        self.collect();
        self.lay_out()?;
        let arena = stage.lend_mut(&mut self.arena);
        if let Some(image) = &self.image {
            stage.lend(image);
        }
        let records = stage.add(&mut self.records);
        stage.add(Group::new(&self.update_type).stream(fragment::STREAM, records).writes(arena))
    }

    /// Starts a stage of just this runner's tasks. Their results can be had once it has been waited for.
    pub fn kick<'a, G>(&'a mut self, system: &'a JobSystem<G>) -> Result<Running<'a, G>> {
        let mut stage = Stage::named("bic").repeated();
        stage.add(self)?;
        system.kick(stage)
    }

    /// Takes a task's result, if it has one yet.
    pub fn poll(&mut self, ticket: Ticket) -> Option<Result<Outcome, RunError>> {
        self.collect();
        self.finished.remove(&ticket)
    }

    /// Runs stages until a task has its result, and takes that.
    ///
    /// # Panics
    /// If the result has been taken already.
    pub fn wait<G>(
        &mut self,
        system: &mut JobSystem<G>,
        ticket: Ticket,
    ) -> Result<Result<Outcome, RunError>> {
        loop {
            if let Some(result) = self.poll(ticket) {
                return Ok(result);
            }
            assert!(
                self.waiting.contains_key(&ticket),
                "the result of {ticket:?} has been taken already"
            );
            self.kick(system)?.wait()?;
        }
    }

    /// Submits the tasks and waits for them all. The results are in the same order.
    pub fn run<G>(
        &mut self,
        system: &mut JobSystem<G>,
        tasks: impl IntoIterator<Item = Task>,
    ) -> Result<Vec<Result<Outcome, RunError>>> {
        let tickets: Vec<_> = tasks.into_iter().map(|task| self.submit(task)).collect();
        tickets.into_iter().map(|ticket| self.wait(system, ticket)).collect()
    }

    /// The heap sizes of the tasks that the next stage takes.
    fn next_heaps(&self) -> Vec<usize> {
        let mut sizes = Vec::new();
        let mut total = 0;
        for size in self.waiting.values().map(record::heap_size) {
            total += size;
            if total > ARENA_LIMIT && !sizes.is_empty() {
                // A whole number of rounds leaves no SPU idle at the stage's end.
                if sizes.len() > self.spus {
                    sizes.truncate(sizes.len() / self.spus * self.spus);
                }
                break;
            }
            sizes.push(size);
        }
        sizes
    }

    /// Writes the next stage's records and input buffers to main memory.
    fn lay_out(&mut self) -> Result<()> {
        let sizes = self.next_heaps();
        let total = sizes.iter().sum();
        if self.arena.len() < total {
            // Frees the old arena first, since the two may not fit together.
            self.arena = self.memory.alloc("BIC heaps", 0)?;
            self.arena = self.memory.alloc_sparse("BIC heaps", total)?;
        }
        self.records = self.memory.alloc("BIC tasks", sizes.len())?;
        let image = self
            .image
            .as_ref()
            .map_or_else(Extent::default, |image| Extent::of(image, 0, image.len()));
        let mut start = 0;
        for ((&ticket, task), size) in self.waiting.iter().zip(sizes) {
            for (offset, bytes) in record::inputs(task) {
                self.arena.write_bytes(start + offset, bytes);
            }
            let record =
                Record::new(&self.program, task, Extent::of(&self.arena, start, size), image);
            self.records.set(self.staged.len(), &record);
            self.staged.push((ticket, start));
            start += size;
        }
        Ok(())
    }

    /// Moves the results of the last stage, if it ran, out of main memory.
    fn collect(&mut self) {
        for (index, (ticket, start)) in self.staged.drain(..).enumerate() {
            let read = |offset, size| {
                let mut bytes = vec![0; size];
                self.arena.read_bytes(start + offset, &mut bytes);
                bytes
            };
            let limit = self.waiting[&ticket].max_commands;
            if let Some(result) = self.records.get(index).result(&self.program, limit, read) {
                self.waiting.remove(&ticket);
                self.finished.insert(ticket, result);
            }
        }
    }
}

impl<'a> Join<'a> for &'a mut ExternalRunner {
    type Output = Result<()>;

    fn join(self, stage: &mut Stage<'a>) -> Result<()> {
        self.add_to(stage)
    }
}

impl fmt::Debug for ExternalRunner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ExternalRunner")
            .field("program", &self.program)
            .field("waiting", &self.waiting.len())
            .field("finished", &self.finished.len())
            .finish_non_exhaustive()
    }
}
