//! The critical path: the longest chain of jobs that each have to follow the one before.

use super::{GraphRun, JobId};

/// The longest chain that ends with some job.
#[derive(Clone, Copy, Default)]
struct Chain {
    cycles: u64,
    last: Option<JobId>,
}

impl Chain {
    fn longer(self, other: Chain) -> Chain {
        if other.cycles > self.cycles { other } else { self }
    }
}

/// Its jobs, in order.
pub(super) fn critical_path(graph: &GraphRun) -> Vec<JobId> {
    // By node and job, the chain that comes before it; and by node, the longest that it ends.
    let mut before: Vec<Vec<Chain>> = Vec::with_capacity(graph.nodes.len());
    let mut through: Vec<Chain> = Vec::with_capacity(graph.nodes.len());
    let ending_with = |before: &[Vec<Chain>], id: JobId| Chain {
        cycles: before[id.node][id.job].cycles + graph.job(id).length(),
        last: Some(id),
    };
    for (node, run) in graph.nodes.iter().enumerate() {
        let whole = graph.edges_to(node).iter().filter(|edge| graph.is_whole(edge));
        let start = whole.map(|edge| through[edge.from]).fold(Chain::default(), Chain::longer);
        let chains = run.jobs.iter().map(|job| {
            let earlier = job.follows.iter().chain(job.waited_for.iter().map(|cause| &cause.job));
            earlier.map(|&id| ending_with(&before, id)).fold(start, Chain::longer)
        });
        before.push(chains.collect());
        let ends = (0..run.jobs.len()).map(|job| ending_with(&before, JobId { node, job }));
        through.push(ends.fold(start, Chain::longer));
    }
    let last = through.into_iter().fold(Chain::default(), Chain::longer).last;
    let mut path: Vec<JobId> =
        std::iter::successors(last, |id| before[id.node][id.job].last).collect();
    path.reverse();
    path
}
