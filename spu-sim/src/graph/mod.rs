//! What a scheduler says of the order of its work, so that the trace and the profile can show it.
//!
//! It calls [`Simulator::begin_graph`](crate::Simulator::begin_graph) at a kick, and hands a
//! [`GraphRun`] to [`Simulator::record_graph`](crate::Simulator::record_graph) when the PPU has waited
//! for that work. Neither orders anything.

mod path;
pub(crate) mod replay;
mod tracker;

use std::ops::Range;
use std::sync::Arc;

pub use tracker::Kick;
pub(crate) use tracker::{PpuTime, Tracker};

/// A graph that has run. A stage is a graph without edges.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GraphRun {
    /// Its name, which is also its grant's.
    pub name: Arc<str>,
    /// In an order that all edges agree with.
    pub nodes: Vec<NodeRun>,
    /// Each leads from an earlier node to a later one.
    pub edges: Vec<Edge>,
}

/// Any number of jobs for the SPUs, or one for the PPU.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeRun {
    /// What the trace and the profile call it.
    pub name: Arc<str>,
    /// Those that ran, in the order of their instances. A node without any passes its edges on.
    pub jobs: Vec<JobRun>,
    /// From these the verdict works out which barriers between graphs were not needed.
    pub uses: Vec<BufferUse>,
}

/// One piece of [`Work`](crate::Work), or of the PPU's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct JobRun {
    /// Where it ran. `None` is the PPU.
    pub spu: Option<usize>,
    /// From its start to its end.
    pub cycles: Range<u64>,
    /// How many instances it had.
    pub instances: u64,
    /// The jobs that it had to follow because of edges [by range](Edge::is_by_range).
    pub follows: Vec<JobId>,
    /// The job whose end made it ready. Without one, it was ready at the kick.
    pub waited_for: Option<Cause>,
}

/// A job of a graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JobId {
    /// Its node's place in the graph.
    pub node: usize,
    /// Its place in that node.
    pub job: usize,
}

/// What a job has waited for last.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    /// A job of an earlier node.
    pub job: JobId,
    /// Why.
    pub reason: Reason,
}

/// One node has had to wait for another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The earlier node's place in the graph.
    pub from: usize,
    /// The later one's.
    pub to: usize,
    /// Why.
    pub reason: Reason,
    /// Whether each job has waited only for those that it [follows](JobRun::follows), and not for all.
    pub is_by_range: bool,
}

/// Why one node waits for another.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reason {
    /// Both use the buffer of this name.
    Buffer(Arc<str>),
    /// The order was asked for.
    After,
    /// One takes the other's commands.
    Commands,
    /// The PPU runs its tasks in order.
    TaskOrder,
}

impl Reason {
    /// The buffer's name, or else a word or two.
    pub fn name(&self) -> &str {
        match self {
            Reason::Buffer(name) => name,
            Reason::After => "after",
            Reason::Commands => "commands",
            Reason::TaskOrder => "task order",
        }
    }
}

/// Main memory that a node may touch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BufferUse {
    /// Where it lies.
    pub addresses: Range<u32>,
    /// Whether the node may change it.
    pub writes: bool,
    /// Whether the node's instances go through it in order, so that each job has a range of its own.
    pub is_by_range: bool,
}

/// What an SPU without work has waited for.
#[derive(Clone, Copy, Debug)]
pub enum Awaited<'a> {
    /// What the SPU's next job had to follow, or in turn a job that this one had to.
    Edge {
        /// The node of the job that had to follow.
        next: usize,
        /// What it has waited for.
        cause: &'a Cause,
    },
    /// The last job of the graph, which the PPU was waiting for.
    Barrier(JobId),
    /// The PPU, to kick the graph.
    Kick,
    /// The PPU, to end the frame.
    FrameEnd,
    /// The scheduler, to start a job that was ready.
    Scheduler,
}

impl Awaited<'_> {
    /// The job, if it is one.
    pub fn job(self) -> Option<JobId> {
        match self {
            Awaited::Edge { cause, .. } => Some(cause.job),
            Awaited::Barrier(job) => Some(job),
            Awaited::Kick | Awaited::FrameEnd | Awaited::Scheduler => None,
        }
    }
}

impl GraphRun {
    /// One of its jobs.
    pub fn job(&self, id: JobId) -> &JobRun {
        &self.nodes[id.node].jobs[id.job]
    }

    pub(crate) fn jobs(&self) -> impl Iterator<Item = (JobId, &JobRun)> {
        let nodes = self.nodes.iter().enumerate();
        nodes.flat_map(|(node, it)| {
            (0..).zip(&it.jobs).map(move |(job, it)| (JobId { node, job }, it))
        })
    }

    /// Drops what names no earlier job or node, as the record of a graph that has failed may.
    fn prune(&mut self) {
        let counts: Vec<usize> = self.nodes.iter().map(|node| node.jobs.len()).collect();
        for (place, node) in self.nodes.iter_mut().enumerate() {
            let is_earlier = |id: &JobId| id.node < place && id.job < counts[id.node];
            for job in &mut node.jobs {
                job.cycles.end = job.cycles.end.max(job.cycles.start);
                job.follows.retain(is_earlier);
                job.waited_for.take_if(|cause| !is_earlier(&cause.job));
            }
        }
        self.edges.retain(|edge| edge.from < edge.to && edge.to < counts.len());
        self.edges.sort_by_key(|edge| edge.to);
    }

    /// The edges that lead to a node, once it has been pruned.
    fn edges_to(&self, node: usize) -> &[Edge] {
        let first = |node| self.edges.partition_point(|edge| edge.to < node);
        &self.edges[first(node)..first(node + 1)]
    }

    /// Whether the later node's jobs wait for the whole of the earlier one.
    fn is_whole(&self, edge: &Edge) -> bool {
        let is_empty = |node: usize| self.nodes[node].jobs.is_empty();
        !edge.is_by_range || is_empty(edge.from) || is_empty(edge.to)
    }
}

impl NodeRun {
    /// Whether it has run on the PPU.
    pub fn is_ppu(&self) -> bool {
        self.jobs.first().is_some_and(|job| job.spu.is_none())
    }

    /// The cycles of all its jobs.
    pub fn cycles(&self) -> u64 {
        self.jobs.iter().map(JobRun::length).sum()
    }
}

impl JobRun {
    /// How long it took.
    pub fn length(&self) -> u64 {
        self.cycles.end - self.cycles.start
    }
}
