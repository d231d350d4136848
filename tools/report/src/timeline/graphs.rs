//! The graphs of one frame, as `page/nodes.js` reads them, and the words for their SPUs' idle gaps.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use spu_sim::graph::{Awaited, GraphRun, JobId, Reason};

use crate::packed::{Packed, clip};

pub const MAX_NODES: usize = 20_000;
pub const MAX_EDGES: usize = 100_000;

#[derive(Debug, Default)]
pub struct Graphs {
    packed: Packed,
    /// A name is spelled out where it is first used, and so is a reason.
    names: FxHashMap<Arc<str>, u64>,
    reasons: FxHashMap<Reason, u64>,
    /// The numbers that the last graph's nodes have in the frame.
    latest: Range<usize>,
    edges: usize,
    pub has_left_out: bool,
}

/// What an SPU without work has waited for.
#[derive(Debug)]
pub struct Gap {
    pub name: String,
    pub why: String,
    /// The number of the node that it is, if that is kept.
    pub node: Option<u32>,
}

/// It follows "since", and what stands between backticks is code.
fn phrase(reason: &Reason) -> String {
    match reason {
        Reason::Buffer(name) => format!("both use `{}`", clip(name)),
        Reason::After => "`after` orders them".into(),
        Reason::Commands => "commands pass between them".into(),
        Reason::TaskOrder => "tasks run in order".into(),
    }
}

impl Graphs {
    pub fn add(&mut self, cycles: Range<u64>, graph: &GraphRun, critical_path: &[JobId]) {
        let kept = graph.nodes.len().min(MAX_NODES - self.latest.end);
        self.latest = self.latest.end..self.latest.end + kept;
        self.has_left_out |= kept < graph.nodes.len();
        if kept == 0 {
            return;
        }
        let mut on_path = vec![0; graph.nodes.len()];
        for &id in critical_path {
            on_path[id.node] += graph.job(id).length();
        }
        self.name(&graph.name);
        for number in [cycles.start, cycles.end - cycles.start, kept as u64] {
            self.packed.number(number);
        }
        let mut edges = &graph.edges[..];
        for (place, node) in graph.nodes[..kept].iter().enumerate() {
            let start = node.jobs.iter().map(|job| job.cycles.start).min().unwrap_or(cycles.start);
            let end = node.jobs.iter().map(|job| job.cycles.end).fold(start, u64::max);
            self.name(&node.name);
            let jobs = 2 * node.jobs.len() as u64 + u64::from(node.is_ppu());
            let offset = start.saturating_sub(cycles.start);
            for number in [jobs, offset, end - start, node.cycles(), on_path[place]] {
                self.packed.number(number);
            }

            let (own, later) = edges.split_at(edges.partition_point(|edge| edge.to == place));
            edges = later;
            let kept = own.len().min(MAX_EDGES - self.edges);
            self.edges += kept;
            self.has_left_out |= kept < own.len();
            self.packed.number(kept as u64);
            for edge in &own[..kept] {
                self.packed.number(2 * (place - edge.from) as u64 + u64::from(edge.is_by_range));
                self.packed.shared_text(&mut self.reasons, &edge.reason, || phrase(&edge.reason));
            }
        }
    }

    fn name(&mut self, name: &Arc<str>) {
        self.packed.shared_text(&mut self.names, name, || clip(name));
    }

    /// The number in the frame of a node of the last graph, if it is kept.
    pub fn number_of(&self, node: usize) -> Option<u32> {
        self.latest.clone().nth(node).map(|number| number as u32)
    }

    /// `graph` is the last one, if the gap has anything to do with that.
    pub fn gap(&self, graph: Option<&GraphRun>, awaited: Awaited<'_>) -> Gap {
        let graph_name = graph.map(|graph| clip(&graph.name)).unwrap_or_default();
        let name_of =
            |node: usize| graph.map(|graph| clip(&graph.nodes[node].name)).unwrap_or_default();
        let (name, why) = match awaited {
            Awaited::Edge { next, cause } => (
                name_of(cause.job.node),
                format!("`{}` had to follow it, since {}", name_of(next), phrase(&cause.reason)),
            ),
            Awaited::Barrier(last) => (
                name_of(last.node),
                format!("it was the last work before the barrier of `{graph_name}`"),
            ),
            Awaited::Kick => ("the PPU".into(), format!("it had yet to kick `{graph_name}`")),
            Awaited::FrameEnd => ("the PPU".into(), "it had yet to end the frame".into()),
            Awaited::Scheduler => {
                ("the scheduler".into(), "it had yet to start a job that was ready".into())
            }
        };
        Gap { name, why, node: awaited.job().and_then(|id| self.number_of(id.node)) }
    }

    pub fn packed(&self) -> &Packed {
        &self.packed
    }
}
