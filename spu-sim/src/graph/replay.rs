//! How long graphs would have taken if they were one, or if some nodes had other jobs.
//!
//! Jobs keep their lengths, and are dealt out anew: a processor that falls free takes, of the jobs that
//! are ready, one of the node with the longest remaining path.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::{BufferUse, GraphRun, JobRun, NodeRun};
use crate::profile::Merging;
use crate::span_index::overlap;

/// Every two nodes are compared, so a frame with more gets no estimate of merging.
pub(super) const MOST_NODES: usize = 500;

/// A graph, from its kick until the PPU had waited for it.
pub(super) struct Stage {
    pub graph: GraphRun,
    pub cycles: Range<u64>,
    /// The PPU's declared work in that time.
    pub ppu_cycles: u64,
}

/// A job, or else the start or the end of a whole node, which takes no processor.
#[derive(Default)]
struct Task<'a> {
    job: Option<&'a JobRun>,
    /// The place of its node in the plan.
    node: usize,
    /// How many tasks it still waits for.
    waits_for: usize,
    successors: Vec<usize>,
    end: u64,
}

struct Node<'a> {
    run: &'a NodeRun,
    /// The place of its graph in the frame.
    stage: usize,
    /// Its tasks are its start, its jobs and its end.
    start: usize,
    end: usize,
    /// The cycles from its start to the end of the frame, if each node had all the SPUs.
    remaining_path: u64,
    /// The same with only its longest job of itself, since the rest can fill the gaps of other nodes.
    urgency: u64,
}

#[derive(Default)]
struct Plan<'a> {
    nodes: Vec<Node<'a>>,
    tasks: Vec<Task<'a>>,
}

/// The cycles of a graph in which the nodes that are `recut` have other jobs than those that ran.
pub(crate) fn length(graph: &GraphRun, recut: &[bool], spus: usize) -> u64 {
    let mut plan = Plan::default();
    plan.add_graph(0, graph, recut);
    plan.run(spus)
}

/// What a frame's graphs, which ran one after another, would have saved as one. Their nodes get an edge
/// where they use the same memory.
pub(super) fn merging(stages: &[Stage], spus: usize) -> Option<Merging> {
    if stages.len() < 2 || stages.windows(2).any(|pair| pair[1].cycles.start < pair[0].cycles.end) {
        return None;
    }
    let mut plan = Plan::default();
    for (place, stage) in stages.iter().enumerate() {
        plan.add_graph(place, &stage.graph, &[]);
    }
    let merged = plan.run(spus).max(stages.iter().map(|stage| stage.ppu_cycles).sum());
    let real: u64 = stages.iter().map(|stage| stage.cycles.end - stage.cycles.start).sum();
    let cycles_saved = real.checked_sub(merged).filter(|&saved| saved > 0)?;

    let mut ends = vec![0; stages.len()];
    for node in &plan.nodes {
        ends[node.stage] = plan.tasks[node.end].end.max(ends[node.stage]);
    }
    let later = plan.nodes.iter().filter(|node| node.stage > 0);
    let overlaps = later.map(|node| (plan.cycles_before(node, ends[node.stage - 1]), node));
    let (_, early) =
        overlaps.filter(|&(cycles, _)| cycles > 0).max_by_key(|&(cycles, _)| cycles)?;
    Some(Merging {
        cycles_saved,
        stages: stages.iter().map(|stage| stage.graph.name.clone()).collect(),
        early_node: early.run.name.clone(),
        overlapped_stage: stages[early.stage - 1].graph.name.clone(),
    })
}

/// The part of `addresses` that each of a node's jobs has, if its instances are evenly spaced.
fn ranges(node: &NodeRun, addresses: &Range<u32>) -> Vec<Range<u64>> {
    let all = node.jobs.iter().map(|job| job.instances).sum::<u64>().max(1);
    let address = |instances: u64| {
        let offset = u128::from(instances) * addresses.len() as u128 / u128::from(all);
        u64::from(addresses.start) + offset as u64
    };
    let mut done = 0;
    let range = |job: &JobRun| {
        done += job.instances;
        address(done - job.instances)..address(done)
    };
    node.jobs.iter().map(range).collect()
}

impl<'a> Plan<'a> {
    fn link(&mut self, from: usize, to: usize) {
        self.tasks[from].successors.push(to);
        self.tasks[to].waits_for += 1;
    }

    fn task_of(&self, node: usize, job: usize) -> usize {
        self.nodes[node].start + 1 + job
    }

    fn add_graph(&mut self, stage: usize, graph: &'a GraphRun, recut: &[bool]) {
        let is_recut = |node| recut.get(node) == Some(&true);
        let first = self.nodes.len();
        for run in &graph.nodes {
            let node = self.add_node(stage, run);
            for earlier in 0..first {
                self.order_by_uses(earlier, node);
            }
        }
        for edge in &graph.edges {
            let (from, to) = (first + edge.from, first + edge.to);
            if graph.is_whole(edge) {
                self.link(self.nodes[from].end, self.nodes[to].start);
            } else if is_recut(edge.from) || is_recut(edge.to) {
                let all = 0..u32::MAX;
                self.link_by_range((from, &all), (to, &all));
            }
        }
        for (id, job) in graph.jobs() {
            for earlier in job.follows.iter().filter(|earlier| !is_recut(earlier.node)) {
                self.link(
                    self.task_of(first + earlier.node, earlier.job),
                    self.task_of(first + id.node, id.job),
                );
            }
        }
    }

    fn add_node(&mut self, stage: usize, run: &'a NodeRun) -> usize {
        let node = self.nodes.len();
        let start = self.tasks.len();
        let end = start + 1 + run.jobs.len();
        let jobs = [None].into_iter().chain(run.jobs.iter().map(Some)).chain([None]);
        self.tasks.extend(jobs.map(|job| Task { job, node, ..Task::default() }));
        self.link(start, end);
        for task in start + 1..end {
            self.link(start, task);
            self.link(task, end);
        }
        self.nodes.push(Node { run, stage, start, end, remaining_path: 0, urgency: 0 });
        node
    }

    fn order_by_uses(&mut self, earlier: usize, later: usize) {
        let [first, second] = [earlier, later].map(|node| self.nodes[node].run);
        for ours in &first.uses {
            let conflicts = |theirs: &&BufferUse| {
                (ours.writes || theirs.writes) && overlap(&ours.addresses, &theirs.addresses)
            };
            for theirs in second.uses.iter().filter(conflicts) {
                if !ours.is_by_range || !theirs.is_by_range {
                    return self.link(self.nodes[earlier].end, self.nodes[later].start);
                }
                self.link_by_range((earlier, &ours.addresses), (later, &theirs.addresses));
            }
        }
    }

    /// Each is a node, and the addresses that its instances go through.
    fn link_by_range(&mut self, earlier: (usize, &Range<u32>), later: (usize, &Range<u32>)) {
        let [done, needed] =
            [earlier, later].map(|(node, addresses)| ranges(self.nodes[node].run, addresses));
        for (job, needed) in needed.iter().enumerate() {
            let from = done.partition_point(|range| range.end <= needed.start);
            for before in (from..done.len()).take_while(|&it| done[it].start < needed.end) {
                self.link(self.task_of(earlier.0, before), self.task_of(later.0, job));
            }
        }
    }

    fn find_remaining_paths(&mut self, spus: u64) {
        for place in (0..self.nodes.len()).rev() {
            let Node { run, start, end, .. } = self.nodes[place];
            let next = self.tasks[start..=end].iter().flat_map(|task| &task.successors);
            let after = next.map(|&task| self.nodes[self.tasks[task].node].remaining_path).max();
            let after = after.unwrap_or(0);
            let longest = run.jobs.iter().map(JobRun::length).max().unwrap_or(0);
            self.nodes[place].remaining_path = longest.max(run.cycles() / spus) + after;
            self.nodes[place].urgency = longest + after;
        }
    }

    /// Gives each task its end, and returns the last of those.
    fn run(&mut self, spus: usize) -> u64 {
        self.find_remaining_paths(spus as u64);
        let processor = |job: &JobRun| usize::from(job.spu.is_none());
        let mut unblocked: Vec<usize> =
            (0..self.tasks.len()).filter(|&it| self.tasks[it].waits_for == 0).collect();
        // For the SPUs, and for the PPU.
        let mut free = [spus, 1];
        let mut ready = [BinaryHeap::new(), BinaryHeap::new()];
        let mut running = BinaryHeap::new();
        let mut now = 0;
        loop {
            for task in unblocked.drain(..) {
                let Task { job, node, .. } = self.tasks[task];
                let priority = self.nodes[node].urgency;
                match job {
                    Some(job) => {
                        ready[processor(job)].push((priority, Reverse(task), job.length()))
                    }
                    None => running.push(Reverse((now, task))),
                }
            }
            // Whatever ends at this cycle comes first, since it may unblock a better choice.
            if running.peek().is_none_or(|&Reverse((end, _))| end > now) {
                for (free, ready) in free.iter_mut().zip(&mut ready) {
                    while *free > 0
                        && let Some((_, Reverse(task), cycles)) = ready.pop()
                    {
                        *free -= 1;
                        running.push(Reverse((now + cycles, task)));
                    }
                }
            }
            let Some(Reverse((end, task))) = running.pop() else { return now };
            now = end;
            self.tasks[task].end = end;
            if let Some(job) = self.tasks[task].job {
                free[processor(job)] += 1;
            }
            for next in std::mem::take(&mut self.tasks[task].successors) {
                self.tasks[next].waits_for -= 1;
                if self.tasks[next].waits_for == 0 {
                    unblocked.push(next);
                }
            }
        }
    }

    /// How much of a node's work is done before `cycle`.
    fn cycles_before(&self, node: &Node<'_>, cycle: u64) -> u64 {
        let early = |task: &Task<'_>| {
            Some(task.job?.length().saturating_sub(task.end.saturating_sub(cycle)))
        };
        self.tasks[node.start..node.end].iter().filter_map(early).sum()
    }
}
