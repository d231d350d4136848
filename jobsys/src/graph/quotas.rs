//! The query handles of a graph's jobs. They are set aside at the kick, so no job's depend on when
//! another ran.

use super::plan::Step;
use crate::collision::{Handles, Quota};
use crate::job::{self, JOBS_PER_ROUND};
use crate::stage::BoundGroup;

/// The queries that any job may make, however few its instances.
const LEAST_QUERIES: usize = 4096;

/// Those of one node: one for each job or, if its jobs are not known yet, some for them to share out.
#[derive(Default)]
pub(super) struct Quotas(Vec<Quota>);

impl Quotas {
    /// For each node of a graph, whose name has the number `stage`. `batch` is the system's.
    pub fn reserve(
        handles: &mut Handles,
        stage: u32,
        steps: &[Step],
        batch: Option<usize>,
    ) -> Vec<Quotas> {
        let wanted: Vec<Vec<usize>> =
            steps.iter().map(|step| queries_wanted(step, batch)).collect();
        let count = wanted.iter().map(Vec::len).sum();
        let mut numbers = 0..;
        let of_node = |wanted: Vec<usize>| {
            let numbered = wanted.into_iter().zip(&mut numbers);
            Quotas(
                numbered
                    .map(|(wanted, number)| handles.reserve(stage, number, count, wanted))
                    .collect(),
            )
        };
        wanted.into_iter().map(of_node).collect()
    }

    /// That of one of the node's `jobs`.
    pub fn of_job(&self, job: usize, jobs: usize) -> Quota {
        let count = self.0.len();
        self.0[job % count].part(job / count, jobs.div_ceil(count))
    }
}

/// How many query handles each of a node's quotas should have.
fn queries_wanted(step: &Step, batch: Option<usize>) -> Vec<usize> {
    let groups = &step.node.groups;
    let wanted = |group: &BoundGroup, instances: usize| {
        instances.saturating_mul(group.update_type.declaration().queries)
    };
    if !step.is_late {
        return step
            .cuts
            .iter()
            .map(|cut| wanted(&groups[cut.group], cut.instances.len()).max(LEAST_QUERIES))
            .collect();
    }
    let most_jobs = |group: &BoundGroup| {
        job::most_jobs(group.len(), group.update_type.declaration().batch_within(batch))
    };
    let jobs = groups.iter().map(most_jobs).sum::<usize>().max(1);
    let least = LEAST_QUERIES.saturating_mul(jobs.div_ceil(JOBS_PER_ROUND));
    let total =
        groups.iter().map(|group| wanted(group, group.len())).fold(least, usize::saturating_add);
    vec![total; jobs.min(JOBS_PER_ROUND)]
}
