//! What a flight tells others of itself: the trace and the profile, and later kicks.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use spu_sim::Permission;
use spu_sim::graph::{BufferUse, Edge, GraphRun, JobId, JobRun, NodeRun};

use super::cut::stream_uses;
use super::flight::{Flight, JobProgress};
use super::net::Place;
use super::paths::{Lengths, Measured};
use crate::stage::{BoundGroup, Use};

/// More loans than this that every node may use are recorded as one, which spans them all.
const MOST_OPEN_LOANS: usize = 32;

/// Some memory, and whether a stream goes through it in order.
type Used = (Use, bool);

impl Flight {
    /// A stage has a node for each of its groups, so that the verdict can tell what each must wait for.
    pub(super) fn record(&self) -> GraphRun {
        let mut nodes: Vec<(NodeRun, Vec<Used>)> = Vec::new();
        for (node, step) in self.plan.steps.iter().enumerate() {
            let mut jobs = self.job_runs(node).zip(0..).peekable();
            if !self.plan.is_stage {
                let jobs = jobs.map(|(job, _)| job).collect();
                nodes.push((
                    NodeRun { name: step.node.name.clone(), jobs, uses: Vec::new() },
                    self.uses(node),
                ));
                continue;
            }
            for (place, group) in self.groups(node).enumerate() {
                let own =
                    std::iter::from_fn(|| jobs.next_if(|&(_, job)| step.cuts[job].group == place));
                let jobs = own.map(|(job, _)| job).collect();
                let name = group.update_type.declaration().name.clone();
                nodes.push((NodeRun { name, jobs, uses: Vec::new() }, self.uses_of_group(group)));
            }
        }

        // Any job may reach by address what nothing else accounts for.
        let known: BTreeSet<u32> =
            nodes.iter().flat_map(|(_, uses)| uses).map(|(it, _)| it.buffer).collect();
        let loans = self.setting.borrowers.loans.values().map(|loan| Use::of_loan(loan.region()));
        let open =
            loans.filter(|it| !known.contains(&it.buffer) && (self.plan.is_stage || !it.writes()));
        let mut open: Vec<Used> = open.map(|it| (it, false)).collect();
        if open.len() > MOST_OPEN_LOANS {
            let permission =
                open.iter().map(|(it, _)| it.permission).fold(Permission::Read, Ord::max);
            let addresses = open[0].0.addresses.start..open[open.len() - 1].0.addresses.end;
            open = vec![(Use { buffer: addresses.start, addresses, permission }, false)];
        }
        let nodes = nodes.into_iter().map(|(node, uses)| {
            let to_record = |(it, is_by_range): &Used| BufferUse {
                addresses: it.addresses.clone(),
                writes: it.writes(),
                is_by_range: *is_by_range,
            };
            NodeRun { uses: uses.iter().chain(&open).map(to_record).collect(), ..node }
        });
        let mut record =
            GraphRun { name: self.setting.name.clone(), nodes: nodes.collect(), edges: Vec::new() };
        self.add_edges(&mut record);
        record
    }

    /// A node's jobs, up to the first that has not ended.
    fn job_runs(&self, node: usize) -> impl Iterator<Item = JobRun> {
        let step = &self.plan.steps[node];
        self.progress[node].jobs.iter().enumerate().map_while(move |(job, progress)| {
            let cut = step.cuts.get(job);
            let point = if cut.is_none() || step.is_late {
                step.points.start
            } else {
                step.points.job(job)
            };
            Some(JobRun {
                spu: progress.spu,
                cycles: progress.cycles.clone()?,
                instances: cut.map_or(0, |cut| cut.instances.len() as u64),
                follows: Vec::new(),
                waited_for: self.plan.net.points[point].cause.clone(),
            })
        })
    }

    /// Of the edges through a join, only that from the last node to arrive there is shown.
    fn add_edges(&self, record: &mut GraphRun) {
        let points = &self.plan.net.points;
        let mut edges = BTreeMap::new();
        for edge in &self.plan.net.edges {
            let (from, earlier_job) = match (points[edge.from].place, &points[edge.from].cause) {
                (Place::Start(node) | Place::End(node), _) => (node, None),
                (Place::Job(job), _) => (job.node, Some(job)),
                (Place::Join, Some(cause)) => (cause.job.node, Some(cause.job)),
                (Place::Join, None) => continue,
            };
            let (to, later_job) = match points[edge.to].place {
                Place::Start(node) | Place::End(node) => (node, None),
                Place::Job(JobId { node, job }) => (node, Some(job)),
                Place::Join => continue,
            };
            let is_by_range = earlier_job.is_some() && later_job.is_some();
            if let Some((earlier, later)) = earlier_job.zip(later_job)
                && let Some(later) = record.nodes[to].jobs.get_mut(later)
                && !later.follows.contains(&earlier)
            {
                later.follows.push(earlier);
            }
            *edges.entry((from, to, edge.reason.clone())).or_insert(true) &= is_by_range;
        }
        let edge = |((from, to, reason), is_by_range)| Edge { from, to, reason, is_by_range };
        record.edges = edges.into_iter().map(edge).collect();
    }

    /// A node's groups, before its start or after it.
    fn groups(&self, node: usize) -> impl Iterator<Item = &BoundGroup> {
        let started = self.progress[node].groups.iter().map(|group| &**group);
        self.plan.steps[node].node.groups.iter().chain(started)
    }

    fn uses_of_group(&self, group: &BoundGroup) -> Vec<Used> {
        let loans = &self.setting.borrowers.loans;
        let mut uses = Vec::new();
        for stream in &group.streams {
            let is_in_order = stream.objects.is_sorted();
            uses.extend(
                stream_uses(stream, 0..stream.objects.len(), loans)
                    .into_iter()
                    .map(|it| (it, is_in_order)),
            );
        }
        uses.extend(
            group.uses.iter().cloned().chain(group.shared_uses(loans)).map(|it| (it, false)),
        );
        uses
    }

    fn uses(&self, node: usize) -> Vec<Used> {
        let step = &self.plan.steps[node];
        let of_groups = self.groups(node).flat_map(|group| self.uses_of_group(group));
        // Of a group that is one job, that job has all the uses.
        let by_group = step.cuts.chunk_by(|a, b| a.group == b.group);
        let of_single_jobs = by_group.filter(|cuts| cuts.len() == 1).flat_map(|cuts| &cuts[0].uses);
        of_groups
            .chain(step.node.uses.iter().chain(of_single_jobs).map(|it| (it.clone(), false)))
            .collect()
    }

    /// Notes how long its types and tasks have taken.
    pub fn measure(&self, lengths: &mut Lengths) {
        let mut measured: HashMap<Arc<str>, Measured> = HashMap::new();
        for (step, progress) in self.plan.steps.iter().zip(&self.progress) {
            if let (Some(_), [JobProgress { cycles: Some(cycles), .. }]) =
                (&step.node.task, &progress.jobs[..])
            {
                lengths.of_tasks.insert(step.node.name.clone(), cycles.end - cycles.start);
            }
            for (cut, job) in step.cuts.iter().zip(&progress.jobs) {
                let Some(cycles) = &job.cycles else { break };
                let name = &progress.groups[cut.group].update_type.declaration().name;
                let it = measured.entry(name.clone()).or_default();
                it.groups += u64::from(cut.instances.start == 0);
                it.jobs += 1;
                it.instances += cut.instances.len() as u64;
                it.cycles += cycles.end - cycles.start;
            }
        }
        lengths.of_types.extend(measured);
    }
}
