//! Graphs: a frame's groups and tasks, each of which waits only for the data that it uses.
//!
//! A kick [cuts](cut) each node into jobs, finds the [conflicts] between those, and makes a [plan] of
//! them. A [flight] follows the plan, and the [dispatcher](crate::dispatch) gives its jobs to SPUs.

mod background;
mod borrowers;
mod conflicts;
mod cut;
mod flight;
mod net;
mod paths;
mod plan;
mod printout;
mod quotas;
mod record;
mod task;

use std::fmt;
use std::ops::{Deref, DerefMut};

pub use background::Background;
pub(crate) use background::Outcome;
pub(crate) use borrowers::{Borrowers, InFlight};
pub(crate) use flight::{Collected, Flight, Setting};
pub(crate) use paths::Lengths;
pub(crate) use plan::Plan;
pub(crate) use task::Closure;
pub use task::{Ppu, Task, TaskError};

use crate::error::Result;
use crate::stage::{Join, Stage, Use};

/// Groups and [tasks](Task) whose result is that of running them one after another, in the order in
/// which they were added. Each job starts as soon as the earlier ones that use its data have ended.
///
/// It borrows buffers as a [`Stage`] does, with the same methods, and stands in for one wherever a
/// `&mut Stage` is asked for. [`JobSystem::run`](crate::JobSystem::run) and
/// [`kick`](crate::JobSystem::kick) take either.
///
/// ```
/// # use spu_jobsys::*;
/// let mut system = JobSystem::new(Config::default())?;
/// let double = system.register(UpdateType::new("double").stream::<u32>("n", Access::ReadWrite).source("double.c", r#"
///     #include "update_type.h"
///     static void update(const instance_t *self, u32 *n) { *n *= 2; }
///     FOR_EACH_INSTANCE(update)
/// "#))?;
/// let mut numbers = system.memory().alloc_from("numbers", &[1_u32, 2, 3])?;
///
/// let mut graph = Graph::new("frame");
/// let all = graph.lend_mut(&mut numbers);
/// graph.add(Group::new(&double).stream("n", all))?;
/// graph.add(Group::new(&double).stream("n", all.stream().range(1..3)))?;
/// system.run(graph)?;
/// system.end_frame(&mut ());
/// assert_eq!(numbers.to_vec(), [2, 8, 12]);
/// # Ok::<(), Error>(())
/// ```
#[must_use = "a graph does nothing until it is run or kicked"]
pub struct Graph<'a> {
    pub(crate) stage: Stage<'a>,
    pub(crate) priority: i32,
    pub(crate) closures: Vec<Closure<'a>>,
}

impl<'a> Graph<'a> {
    /// An empty graph. `name` is for faults, the trace and the profile.
    pub fn new(name: &str) -> Self {
        let mut graph = Graph::from(Stage::named(name));
        graph.stage.nodes.clear();
        graph
    }

    /// Sets the priority of the nodes that have none of their own. The default is 0.
    pub fn priority(self, priority: i32) -> Self {
        Graph { priority, ..self }
    }

    /// As [`Stage::repeated`].
    pub fn repeated(self) -> Self {
        Graph { stage: self.stage.repeated(), ..self }
    }

    /// Adds data, which it borrows, or work: all that [`Stage::add`] takes. Each group is a node.
    ///
    /// If an item both lends buffers and adds groups, those may use all of them.
    pub fn add<J: Join<'a>>(&mut self, item: J) -> J::Output {
        self.lending_openly(|stage| item.join(stage))
    }

    /// Adds one node, whose groups run at the same time by the rules of a stage. `add` gets that stage,
    /// under this name. Its groups may use all that it lends there, besides what they declare.
    pub fn stage<R>(
        &mut self,
        name: &str,
        add: impl FnOnce(&mut Stage<'a>) -> Result<R>,
    ) -> Result<R> {
        let own_name = std::mem::replace(&mut self.stage.name, name.into());
        let result = self.lending_openly(|stage| stage.together(name, add));
        self.stage.name = own_name;
        if let Some(node) = self.stage.nodes.last_mut() {
            node.stage_name = Some(name.into());
        }
        result
    }

    /// Lets the nodes that `add` adds use all that it lends.
    fn lending_openly<R>(&mut self, add: impl FnOnce(&mut Stage<'a>) -> R) -> R {
        let stage = &mut self.stage;
        let first = stage.nodes.len();
        stage.open_loans = Some(Vec::new());
        let result = add(stage);
        let lent = stage.open_loans.take().unwrap_or_default();
        for node in stage.nodes.iter_mut().skip(first) {
            node.uses.extend(lent.iter().map(|buffer| Use::of_loan(stage.loans[buffer].region())));
            stage.written.extend(&lent);
        }
        result
    }
}

/// A graph whose one node is the stage.
impl<'a> From<Stage<'a>> for Graph<'a> {
    fn from(mut stage: Stage<'a>) -> Graph<'a> {
        let all = stage.loans.values().map(|loan| Use::of_loan(loan.region()));
        let writable: Vec<Use> = all.filter(Use::writes).collect();
        stage.written.extend(writable.iter().map(|it| it.buffer));
        if let Some(node) = stage.nodes.first_mut() {
            node.uses.extend(writable);
        }
        stage.is_graph = true;
        stage.has_open_node = false;
        Graph { stage, priority: 0, closures: Vec::new() }
    }
}

impl<'a> Deref for Graph<'a> {
    type Target = Stage<'a>;

    fn deref(&self) -> &Stage<'a> {
        &self.stage
    }
}

impl DerefMut for Graph<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.stage
    }
}

impl fmt::Debug for Graph<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph")
            .field("name", &self.stage.name)
            .field("nodes", &self.stage.nodes.len())
            .finish_non_exhaustive()
    }
}
