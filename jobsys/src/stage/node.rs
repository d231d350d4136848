//! A graph's nodes, as they are added. A stage has one.

use std::sync::Arc;

use spu_sim::Permission;

use super::bind::{self, BoundGroup};
use super::{Loans, Stage, Use};
use crate::commands::CommandType;
use crate::error::{Error, Result};
use crate::group::{Group, Placement};
use crate::stream::Shape;

/// Looks over what a node has left in main memory.
pub(crate) type Check = Box<dyn Fn(&Loans) -> Result<()> + Send + Sync>;

/// Groups whose jobs run at the same time, or a task.
#[derive(Default)]
pub(crate) struct Node {
    pub name: Arc<str>,
    /// It was a whole [`Stage`].
    pub is_stage: bool,
    /// The stage that its jobs are told that they are in, if not the graph.
    pub stage_name: Option<String>,
    /// Its groups' names, by which `after` finds it too.
    pub other_names: Vec<Arc<str>>,
    pub after: Vec<String>,
    pub priority: Option<i32>,
    pub groups: Vec<BoundGroup>,
    /// What it needs from its start until its end. All its jobs may use that.
    pub uses: Vec<Use>,
    pub task: Option<NodeTask>,
    pub check: Option<Check>,
}

/// What a [`Task`](crate::Task) declares, besides its place in the graph.
#[derive(Clone, Default)]
pub(crate) struct NodeTask {
    /// Its closure's place among the graph's.
    pub closure: usize,
    pub cycles: u64,
    pub takes: Vec<CommandType>,
    pub flushes: bool,
}

impl Node {
    pub fn new(name: Arc<str>) -> Node {
        Node { name, ..Node::default() }
    }

    /// Whether its jobs are not known until it starts.
    pub fn is_late(&self) -> bool {
        self.groups.iter().any(|group| !group.unbound.is_empty())
    }
}

impl Stage<'_> {
    /// Has the groups that `add` adds be one node, unless they are part of one already.
    pub(crate) fn together<R>(&mut self, name: &str, add: impl FnOnce(&mut Self) -> R) -> R {
        let is_within_node = std::mem::replace(&mut self.has_open_node, true);
        if !is_within_node {
            self.nodes.push(Node::new(name.into()));
        }
        let result = add(self);
        self.has_open_node = is_within_node;
        result
    }

    pub(super) fn add_group(&mut self, mut group: Group<'_>) -> Result<()> {
        let _span = tracing::info_span!("bind group").entered();
        let update_type = group.update_type.clone();
        let update = update_type.declaration();
        if let Some(loan) = update_type.0.in_flight.borrower_of(group.addresses(), &self.loans) {
            let name = group.placement.name.as_ref().unwrap_or(&update.name);
            return Err(Error::OnLoan(format!(
                "`{name}` cannot be added to `{}`: {loan}; wait for that first",
                self.name
            )));
        }
        if let Some((name, _)) = group.pools.iter().find(|(_, pool)| !self.pools.contains(pool)) {
            let problem = format!("pool `{name}` was lent to another stage, and not to this one");
            return Err(update.error(problem));
        }
        let Placement { name, after, priority, portions } = std::mem::take(&mut group.placement);
        let mut uses = self.uses_of_portions(&portions).map_err(|problem| update.error(problem))?;
        uses.extend(group.pool_buffers.iter().map(|it| Use::of_loan(self.loans[it].region())));

        let (mut group, shapes) = bind::declare(group, &self.loans, self.is_graph)?;
        group.uses = uses;
        self.bind_or_defer(&mut group, shapes)?;

        let shared = group.shared_uses(&self.loans);
        let written = group
            .written_buffers()
            .chain(shared.iter().filter(|it| it.writes()).map(|it| it.buffer));
        let written: Vec<u32> = written.collect();
        group.ran.extend(written.iter().filter_map(|buffer| self.on_write.get(buffer)).cloned());
        if self.is_graph {
            self.written.extend(written);
        }

        let name = name.unwrap_or_else(|| update.name.clone());
        if !self.has_open_node {
            self.nodes.push(Node::new(name.clone()));
            self.written.extend(self.open_loans.iter().flatten());
        }
        let node = self.nodes.last_mut().expect("a node is open, or has just been added");
        if name != node.name && node.other_names.last() != Some(&name) {
            node.other_names.push(name);
        }
        node.after.extend(after);
        node.priority = node.priority.max(priority);
        node.uses.extend(shared);
        node.groups.push(group);
        Ok(())
    }

    /// Finds a group's elements now, unless earlier nodes decide them.
    fn bind_or_defer(&mut self, group: &mut BoundGroup, shapes: Vec<Shape<'_>>) -> Result<()> {
        let update_type = group.update_type.clone();
        let update = update_type.declaration();
        let mut buffers: Vec<Vec<u32>> = Vec::new();
        if self.must_bind_late(group, &shapes) {
            for (index, (shape, (_, access))) in shapes.iter().zip(&update.streams).enumerate() {
                let uses = self.possible_uses(shape, *access);
                let uses = uses.map_err(|problem| update.stream_error(index, problem))?;
                buffers.push(uses.iter().map(|it| it.buffer).collect());
                group.uses.extend(uses);
            }
            group.unbound = shapes.into_iter().map(Shape::into_owned).collect();
        } else {
            let mistake = group.bind(shapes, &self.loans)?;
            self.mistake = self.mistake.take().or(mistake);
            buffers.extend(group.streams.iter().map(|stream| stream.buffers.clone()));
        }
        for ((slot, _), headers) in update.streams.iter().zip(buffers) {
            if let Some((_, access)) = slot.list() {
                group.uses.extend(self.uses_of_items(headers.into_iter(), access));
            }
        }
        Ok(())
    }
}

impl BoundGroup {
    /// The buffers that it writes through its streams or by address.
    pub fn written_buffers(&self) -> impl Iterator<Item = u32> {
        let streams = self.streams.iter().filter(|stream| stream.access.writes());
        let by_address = self.uses.iter().filter(|it| it.writes()).map(|it| it.buffer);
        streams.flat_map(|stream| stream.buffers.iter().copied()).chain(by_address)
    }

    /// Its tables, atomics and worklists.
    pub fn shared_uses(&self, loans: &Loans) -> Vec<Use> {
        let worklists = self.worklists.iter().map(|(_, list)| loans[&list.buffer].region());
        let worklists = worklists.map(|region| Use::whole(region, Permission::Write));
        self.arrays.iter().map(|array| array.used.clone()).chain(worklists).collect()
    }
}
