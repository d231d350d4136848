//! How urgent each node is: its priority, and the longest path that remains from it.

use std::collections::HashMap;
use std::sync::Arc;

use super::net::Place;
use super::plan::{Plan, Step};
use crate::stage::BoundGroup;

/// The cycles that a type which has never run is taken to need for a job, and for each instance.
const GUESS_FOR_JOB: u64 = 3000;
const GUESS_FOR_INSTANCE: u64 = 200;

/// What the groups of one type did in one graph.
#[derive(Clone, Copy, Default)]
pub(super) struct Measured {
    pub groups: u64,
    pub jobs: u64,
    pub instances: u64,
    pub cycles: u64,
}

/// By name, what each type and task did when it last ran. That is simulated time, so the order of jobs is
/// the same in every run.
#[derive(Default)]
pub(crate) struct Lengths {
    pub(super) of_types: HashMap<Arc<str>, Measured>,
    pub(super) of_tasks: HashMap<Arc<str>, u64>,
}

/// The cycles that a node is expected to take.
#[derive(Clone, Copy, Default)]
struct Length {
    /// From its start to its end, if it has all the SPUs.
    whole: u64,
    /// How long it leaves SPUs without work at its end, if nothing else is ready.
    last: u64,
    /// It has a job for each SPU.
    is_wide: bool,
}

impl Lengths {
    /// The cycles of all a group's jobs, and how many those are. `jobs` is that number, if it is known.
    fn of_group(&self, group: &BoundGroup, jobs: Option<u64>) -> (u64, u64) {
        let instances = group.len() as u64;
        match (self.of_types.get(&group.update_type.declaration().name), jobs) {
            (Some(last), None) => (last.cycles / last.groups, last.jobs / last.groups),
            (Some(last), Some(jobs)) => {
                let cycles = u128::from(last.cycles) * u128::from(instances.max(1));
                ((cycles / u128::from(last.instances.max(1))).try_into().unwrap_or(u64::MAX), jobs)
            }
            (None, _) => {
                let jobs = jobs.unwrap_or_else(|| crate::job::most_jobs(group.len(), None) as u64);
                (GUESS_FOR_JOB * jobs + GUESS_FOR_INSTANCE * instances, jobs)
            }
        }
    }

    fn of_step(&self, step: &Step, spus: u64) -> Length {
        if let Some(task) = &step.node.task {
            let cycles = task.cycles.max(self.of_tasks.get(&step.node.name).copied().unwrap_or(0));
            return Length { whole: cycles, last: cycles, is_wide: false };
        }
        let mut longest = 0;
        let mut total: u64 = 0;
        let mut all_jobs = 0;
        let mut cuts = &step.cuts[..];
        for (place, group) in step.node.groups.iter().enumerate() {
            let count = cuts.partition_point(|cut| cut.group == place);
            cuts = &cuts[count..];
            let (cycles, jobs) = self.of_group(group, (!step.is_late).then_some(count as u64));
            if let Some(job) = cycles.checked_div(jobs) {
                longest = longest.max(job);
                all_jobs += jobs;
                total = total.saturating_add(cycles);
            }
        }
        let is_wide = all_jobs >= spus;
        Length {
            whole: longest.max(total / spus),
            last: if is_wide { longest / 2 } else { longest },
            is_wide,
        }
    }
}

impl Plan {
    /// A node's path is the longest chain of whole nodes that follows it, and of itself only the end.
    ///
    /// The rest of it keeps all SPUs busy whenever it runs, and so is best kept to cover the gaps of other
    /// chains. A wide node has no such end before one that follows it range by range. Of the nodes that
    /// nothing follows, those with the shortest jobs go last.
    pub fn rank(&mut self, default_priority: i32, lengths: &Lengths, spus: usize) {
        let Plan { steps, net, .. } = self;
        let mut own: Vec<Length> =
            steps.iter().map(|step| lengths.of_step(step, spus as u64)).collect();
        own.resize(net.owners(), Length::default());
        let mut paths: Vec<u64> = own.iter().map(|length| length.last).collect();
        let mut tails = vec![0_u64; net.owners()];
        let mut priorities: Vec<i32> =
            steps.iter().map(|it| it.node.priority.unwrap_or(default_priority)).collect();
        priorities.resize(net.owners(), i32::MIN);

        let is_job = |point: usize| matches!(net.points[point].place, Place::Job(_));
        for edge in net.edges.iter().rev() {
            let (from, to) = (net.owner(edge.from), net.owner(edge.to));
            let tail = tails[to].saturating_add(own[to].whole);
            let is_seamless = own[from].is_wide && is_job(edge.from) && is_job(edge.to);
            let end = if is_seamless { 0 } else { own[from].last };
            tails[from] = tails[from].max(tail);
            paths[from] = paths[from].max(tail.saturating_add(end));
            priorities[from] = priorities[from].max(priorities[to]);
        }
        for (step, (priority, path)) in steps.iter_mut().zip(priorities.into_iter().zip(paths)) {
            step.priority = priority;
            step.path = path;
        }
    }
}
