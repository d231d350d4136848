//! Tasks: a graph's nodes on the PPU.

use std::any::{TypeId, type_name};
use std::cell::Cell;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};

use spu_data::SpuData;
use spu_sim::nested::{self, Undo};
use spu_sim::{Buffer, Permission};

use super::{Borrowers, Graph};
use crate::commands::{CommandType, Sender, Sent};
use crate::error::{Error, Result};
use crate::group::Placement;
use crate::stage::{Node, NodeTask, Portion, Use};
use crate::stream::Stream;
use crate::worklist::{self, LentWorklist, WorklistItem};

/// What a task's closure may fail with. `?` makes one of any error.
pub type TaskError = Box<dyn std::error::Error + Send + Sync>;

pub(crate) type Closure<'a> = Box<dyn FnOnce(&Ppu<'_>) -> Result<(), TaskError> + 'a>;

/// What a closure on the PPU costs and uses, for [`Graph::add_task`].
#[must_use = "add it to a graph"]
pub struct Task {
    placement: Placement,
    declared: NodeTask,
}

impl Task {
    /// A task that takes `cycles`, and uses nothing yet.
    pub fn new(name: &str, cycles: u64) -> Task {
        Task {
            placement: Placement { name: Some(name.into()), ..Placement::default() },
            declared: NodeTask { cycles, ..NodeTask::default() },
        }
    }

    /// Lets it [read](Ppu::read) the whole of this buffer or worklist.
    pub fn reads(mut self, buffer: impl Into<Portion>) -> Task {
        self.placement.portions.push((buffer.into(), false));
        self
    }

    /// Lets it [change](Ppu::write) the whole of this buffer.
    pub fn writes(mut self, buffer: impl Into<Portion>) -> Task {
        self.placement.portions.push((buffer.into(), true));
        self
    }

    /// Gives it the [commands](Ppu::commands) `C` of the groups that come before it, and after the last
    /// task that takes those. They then reach no handler.
    pub fn takes<C: SpuData>(mut self) -> Task {
        CommandType::add::<C>(&mut self.declared.takes);
        self
    }

    /// Has it wait for every node up to the last that sends commands or that it is [`after`](Task::after).
    /// [`JobSystem::deliver`](crate::JobSystem::deliver) and
    /// [`answer_queries`](crate::JobSystem::answer_queries), in its closure, then have what those have sent.
    pub fn flushes(mut self) -> Task {
        self.declared.flushes = true;
        self
    }

    /// As [`Group::after`](crate::Group::after).
    pub fn after(mut self, name: &str) -> Task {
        self.placement.after.push(name.into());
        self
    }

    /// Gives the groups that it waits for at least this [priority](crate::Group::priority).
    pub fn priority(mut self, priority: i32) -> Task {
        self.placement.priority = Some(priority);
        self
    }
}

impl fmt::Debug for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Task").field("placement", &self.placement).finish_non_exhaustive()
    }
}

impl<'a> Graph<'a> {
    /// Adds a node that calls `closure` on the PPU, while the SPUs go on with others. A graph's tasks run
    /// in the order in which they were added, inside its [`wait`](crate::Running::wait).
    ///
    /// A closure that uses a [`Lent`](crate::Lent) must be `move`, since the graph is older than that.
    pub fn add_task(
        &mut self,
        task: Task,
        closure: impl FnOnce(&Ppu<'_>) -> Result<(), TaskError> + 'a,
    ) -> Result<()> {
        let Task { placement: Placement { name, after, priority, portions }, declared } = task;
        let name = name.unwrap_or_default();
        let stage = &mut self.stage;
        let parts =
            stage.uses_of_portions(&portions).map_err(|problem| task_error(&name, problem))?;
        let whole = |it: Use| Use::whole(stage.loans[&it.buffer].region(), it.permission);
        let uses: Vec<Use> = parts.into_iter().map(whole).collect();
        stage.written.extend(uses.iter().filter(|it| it.writes()).map(|it| it.buffer));
        let task = Some(NodeTask { closure: self.closures.len(), ..declared });
        stage.nodes.push(Node { after, priority, uses, task, ..Node::new(name) });
        self.closures.push(Box::new(closure));
        Ok(())
    }
}

fn task_error(task: &str, problem: impl Into<TaskError>) -> Error {
    Error::Task { task: task.into(), problem: problem.into() }
}

/// A task whose turn has come.
pub(crate) struct Turn {
    pub node: usize,
    pub name: Arc<str>,
    pub declared: NodeTask,
    pub(super) borrowers: Arc<Borrowers>,
    pub(super) uses: Vec<Use>,
    pub(super) commands: Vec<(CommandType, Vec<Sent>)>,
    pub(super) undo: Arc<Mutex<Undo>>,
}

impl Turn {
    /// Calls its closure, and gives the cycles that it has cost too.
    pub fn take(&self, closure: Closure<'_>) -> (Result<()>, u64) {
        let ppu = Ppu { turn: self, cycles: Cell::new(self.declared.cycles) };
        let result = closure(&ppu).map_err(|problem| match problem.downcast::<Error>() {
            Ok(ours) => *ours,
            Err(problem) => task_error(&self.name, problem),
        });
        (result, ppu.cycles.get())
    }
}

/// What a [`Task`]'s closure reaches its graph's data through.
pub struct Ppu<'a> {
    turn: &'a Turn,
    cycles: Cell<u64>,
}

impl Ppu<'_> {
    /// The whole buffer behind a [`Lent`](crate::Lent) or a direct stream. One that the graph may change
    /// must be among those that the task reads or writes.
    pub fn read<'s, T: SpuData>(
        &self,
        buffer: impl Into<Stream<'s, T>>,
    ) -> Result<impl Deref<Target = Buffer<T>>> {
        self.buffer(&buffer.into().into(), false)
    }

    /// The same to change, of one that the task [writes](Task::writes).
    pub fn write<'s, T: SpuData>(
        &self,
        buffer: impl Into<Stream<'s, T>>,
    ) -> Result<impl DerefMut<Target = Buffer<T>>> {
        self.buffer(&buffer.into().into(), true)
    }

    /// The values of a worklist that the task [reads](Task::reads).
    pub fn worklist<T: WorklistItem>(&self, list: LentWorklist<T>) -> Result<Vec<T>> {
        self.admit(&list.into(), false)?;
        Ok(list.listing.read(&self.turn.borrowers.loans).into_iter().map(worklist::item).collect())
    }

    /// The commands that the task [takes](Task::takes), in the order of their groups and jobs.
    pub fn commands<C: SpuData>(&self) -> Result<impl Iterator<Item = (Sender<'_>, C)>> {
        let mut taken = self.turn.commands.iter();
        let Some((command, sent)) = taken.find(|(it, _)| it.rust_type == TypeId::of::<C>()) else {
            let problem = format!(
                "it asks for commands `{}`; declare that with `Task::takes`",
                C::describe().name()
            );
            return Err(task_error(&self.turn.name, problem));
        };
        let all = sent.iter().flat_map(|sent| sent.own(command.id));
        Ok(all.map(|(sender, payload)| (sender, C::read(payload))))
    }

    /// Adds to the task's cost.
    pub fn work(&self, cycles: u64) {
        self.cycles.set(self.cycles.get().saturating_add(cycles));
    }

    fn buffer<T: SpuData>(&self, portion: &Portion, writes: bool) -> Result<Box<Buffer<T>>> {
        let loan = &self.turn.borrowers.loans[&self.admit(portion, writes)?];
        nested::lent_buffer(loan, &self.turn.undo).map(Box::new).ok_or_else(|| {
            let name = &loan.region().name;
            let problem = format!(
                "the elements of `{name}` are no `{}`; give the buffer, and not a field",
                type_name::<T>()
            );
            task_error(&self.turn.name, problem)
        })
    }

    /// Gives the buffer's address, if the task may use it so.
    fn admit(&self, portion: &Portion, writes: bool) -> Result<u32> {
        let Turn { name, borrowers, uses, .. } = self.turn;
        let loans = &borrowers.loans;
        let Use { buffer, .. } =
            portion.to_use(loans, writes).map_err(|problem| task_error(name, problem))?;
        let region = loans[&buffer].region();
        let allows = |it: &Use| it.buffer == buffer && (it.writes() || !writes);
        if region.permission == Permission::Read || uses.iter().any(allows) {
            return Ok(buffer);
        }
        let method = if writes { "writes" } else { "reads" };
        Err(Error::OnLoan(format!(
            "task `{name}` {method} `{}`, which is on loan to {}; declare that with `Task::{method}`",
            region.name,
            borrowers.users_of(|it| it == buffer)
        )))
    }
}

impl fmt::Debug for Ppu<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ppu").field("task", &self.turn.name).finish_non_exhaustive()
    }
}
