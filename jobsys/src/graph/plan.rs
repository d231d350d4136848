//! A kicked graph: its nodes in their serial order, cut into jobs, and what each must wait for.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::Arc;

use spu_sim::Permission;
use spu_sim::graph::Reason;

use super::conflicts::Conflicts;
use super::cut::{self, Cut, Writes};
use super::net::{FEW, Net, Points};
use crate::commands::CommandType;
use crate::error::{Error, Result};
use crate::stage::{Loans, Node, Use, check_overlap};

/// A node, and what the kick has found out about it.
#[derive(Default)]
pub(crate) struct Step {
    pub node: Node,
    /// It is cut only when it starts, so its jobs have no points of their own.
    pub(super) is_late: bool,
    pub(super) cuts: Vec<Cut>,
    pub(super) writes: Writes,
    pub(super) points: Points,
    /// Its jobs may wait for one another through atomics, so none is ready before the one ahead of it.
    pub(super) is_in_order: bool,
    /// The ids of its commands that tasks take.
    pub taken: Vec<u32>,
    /// For a task, the nodes that it takes each kind of command from, and how many nodes it flushes.
    pub(super) senders: Vec<(CommandType, Vec<usize>)>,
    pub(super) flushed: usize,
    /// With those of the nodes that wait for it.
    pub(super) priority: i32,
    /// The longest path that remains from it, in cycles, as far as those can be foreseen.
    pub(super) path: u64,
}

pub(crate) struct Plan {
    pub steps: Vec<Step>,
    pub(super) net: Net,
    /// It is one node that may use all that was lent.
    pub is_stage: bool,
}

impl Plan {
    /// `batch` is the system's.
    pub fn new(name: &str, nodes: Vec<Node>, loans: &Loans, batch: Option<usize>) -> Result<Plan> {
        let is_stage = matches!(&nodes[..], [only] if only.is_stage);
        let steps = nodes.into_iter().map(|node| Step::new(node, is_stage, loans, batch));
        let mut steps = steps.collect::<Result<Vec<Step>>>()?;
        let error = |problem| Error::Graph { graph: name.into(), problem };

        let mut linker = Linker::link(&mut steps, loans, is_stage);
        if !linker.ahead.is_empty() {
            linker.link_ahead(&steps).map_err(error)?;
            let order =
                linker.net.serial_order().map_err(|cycle| error(describe(&cycle, &steps)))?;
            steps = order.into_iter().map(|node| std::mem::take(&mut steps[node])).collect();
            linker = Linker::link(&mut steps, loans, is_stage);
        }
        Ok(Plan { steps, net: linker.net, is_stage })
    }
}

impl Step {
    fn new(mut node: Node, is_stage: bool, loans: &Loans, batch: Option<usize>) -> Result<Step> {
        for group in &mut node.groups {
            group.kick();
        }
        let is_late = node.is_late();
        let mut cuts = Vec::new();
        if !is_late {
            check_overlap(&node.groups)?;
            cuts = cut::cut(&mut node.groups, loans, batch)?;
        }
        let mut step = Step { node, is_late, cuts, ..Step::default() };
        if !is_stage && step.node.task.is_none() {
            cut::share_out(&mut step.node, &mut step.cuts, loans);
            step.writes = Writes::settle(&mut step.node, &mut step.cuts);
            for group in &step.node.groups {
                group.check_tables(&step.writes.buffers, loans)?;
            }
            let has_atomics = step.uses().any(|(_, it)| it.permission == Permission::Atomic);
            step.is_in_order = has_atomics;
        }
        Ok(step)
    }

    /// All that it may use, each with its job if it is one job's alone. Once it has started, its groups
    /// are gone.
    pub(super) fn uses(&self) -> impl Iterator<Item = (Option<usize>, &Use)> + Clone {
        let of_groups = self.node.groups.iter().flat_map(|group| &group.uses);
        let shared = self.node.uses.iter().chain(of_groups).map(|it| (None, it));
        let own = (0..)
            .zip(&self.cuts)
            .flat_map(|(job, cut)| cut.uses.iter().map(move |it| (Some(job), it)));
        shared.chain(own)
    }

    fn names(&self) -> impl Iterator<Item = &Arc<str>> {
        std::iter::once(&self.node.name).chain(&self.node.other_names)
    }
}

/// The nodes of one name so far.
#[derive(Default)]
struct Named {
    ends: Vec<usize>,
    last: usize,
}

/// Goes through the nodes in order, and has each wait for earlier ones.
#[derive(Default)]
struct Linker {
    net: Net,
    conflicts: Conflicts,
    named: HashMap<Arc<str>, Named>,
    /// Each node that is after a name which no earlier one has.
    ahead: Vec<(usize, String)>,
    /// The nodes whose commands of a type no task has taken yet.
    senders: HashMap<TypeId, Vec<usize>>,
    /// One more than the last node that sends any.
    senders_end: usize,
    last_task: Option<usize>,
    flushed: usize,
}

impl Linker {
    fn link(steps: &mut [Step], loans: &Loans, is_stage: bool) -> Linker {
        let mut linker = Linker::default();
        for place in 0..steps.len() {
            let step = &mut steps[place];
            step.points = linker.net.add_node(step.cuts.len());
            step.taken.clear();
            for job in (1..step.cuts.len()).filter(|_| step.is_in_order) {
                linker.net.points[step.points.job(job)].waiting += 1;
            }
            let awaited = linker.link_names(place, step);
            if step.node.task.is_some() {
                linker.link_task(place, awaited, steps);
            }
            if !is_stage {
                linker.link_uses(&steps[place], loans);
                linker.note(place, &steps[place]);
            }
        }
        linker
    }

    /// Gives one more than the last node that it is `after`.
    fn link_names(&mut self, place: usize, step: &Step) -> usize {
        let mut awaited = 0;
        for name in &step.node.after {
            let Some(named) = self.named.get_mut(name.as_str()) else {
                self.ahead.push((place, name.clone()));
                continue;
            };
            self.net.join(&mut named.ends, FEW, &Reason::After);
            self.net.link_all(&mut named.ends, step.points.start, &Reason::After);
            awaited = awaited.max(named.last + 1);
        }
        awaited
    }

    fn link_uses(&mut self, step: &Step, loans: &Loans) {
        let Step { points, writes, node, .. } = step;
        let reason = |used: &Use| Reason::Buffer(loans[&used.buffer].region().name.clone());
        let uses = step.uses().filter(|(_, used)| !used.addresses.is_empty());
        for (job, used) in uses.clone() {
            let point = job.map_or(points.start, |job| points.job(job));
            self.conflicts.wait(&mut self.net, point, used, &reason(used));
        }
        let (written, read): (Vec<_>, Vec<_>) = uses.partition(|(_, used)| used.writes());
        for (job, used) in read.into_iter().chain(written) {
            let is_over_with_job =
                if used.writes() { writes.passes_on(used) } else { node.check.is_none() };
            let point = job.filter(|_| is_over_with_job).map_or(points.end, |job| points.job(job));
            self.conflicts.add(&mut self.net, point, used, &reason(used));
        }
    }

    fn link_task(&mut self, place: usize, awaited: usize, steps: &mut [Step]) {
        let task = steps[place].node.task.clone().expect("the node is a task");
        let start = steps[place].points.start;
        if let Some(last) = self.last_task.replace(place) {
            self.net.link(steps[last].points.end, start, Reason::TaskOrder);
        }
        steps[place].senders.clear();
        for command in task.takes {
            let senders = self.senders.remove(&command.rust_type).unwrap_or_default();
            for &sender in &senders {
                steps[sender].taken.push(command.id);
                self.net.link(steps[sender].points.end, start, Reason::Commands);
            }
            steps[place].senders.push((command, senders));
        }
        if task.flushes {
            // Only what no fault can take back any more may reach the game's handlers.
            let end = self.flushed.max(self.senders_end).max(awaited);
            for earlier in &steps[self.flushed..end] {
                self.net.link(earlier.points.end, start, Reason::Commands);
            }
            self.flushed = end;
            steps[place].flushed = end;
        }
    }

    /// Lets later nodes find this one by its names and its commands.
    fn note(&mut self, place: usize, step: &Step) {
        for name in step.names() {
            let named = self.named.entry(name.clone()).or_default();
            named.ends.push(step.points.end);
            named.last = place;
        }
        for update in step.node.groups.iter().map(|group| group.update_type.declaration()) {
            for command in &update.commands {
                let senders = self.senders.entry(command.rust_type).or_default();
                if senders.last() != Some(&place) {
                    senders.push(place);
                }
            }
            if !update.commands.is_empty() || update.api_commands().next().is_some() {
                self.senders_end = place + 1;
            }
        }
    }

    /// Adds the edges that lead back from later nodes.
    fn link_ahead(&mut self, steps: &[Step]) -> Result<(), String> {
        for (place, name) in &self.ahead {
            let Step { node, points, .. } = &steps[*place];
            let Some(named) = self.named.get_mut(name.as_str()) else {
                let known = steps.iter().flat_map(Step::names).map(|name| &**name);
                let near = spu_source::did_you_mean(name, known);
                let help = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
                return Err(format!(
                    "`{}` is after `{name}`, and no other node has that name{help}",
                    node.name
                ));
            };
            self.net.join(&mut named.ends, FEW, &Reason::After);
            self.net.link_all(&mut named.ends, points.start, &Reason::After);
        }
        Ok(())
    }
}

/// Each node of the cycle comes with why it waits for the next.
fn describe(cycle: &[(usize, Reason)], steps: &[Step]) -> String {
    let title = |node: usize| format!("`{}` (node {node})", steps[node].node.name);
    let link = |((node, reason), (awaited, _)): (&(usize, Reason), &(usize, Reason))| {
        let (node, awaited) = (title(*node), title(*awaited));
        match reason {
            Reason::Buffer(buffer) => format!("{node} uses `{buffer}` after {awaited}"),
            Reason::After => format!("{node} is `after` {awaited}"),
            Reason::Commands => format!("{node} needs the commands up to {awaited}"),
            Reason::TaskOrder => format!("{node} is a later task than {awaited}"),
        }
    };
    let links: Vec<String> = cycle.iter().zip(cycle.iter().cycle().skip(1)).map(link).collect();
    format!(
        "its nodes wait for one another in a cycle: {}; add them in the order in which they are to run",
        links.join(", and ")
    )
}
