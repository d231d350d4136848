//! Tells the trace and the profile of each graph, and of what the SPUs' idle time has waited for.
//!
//! It also keeps the PPU's clock for a machine with an SPU for every job. There a graph takes as long
//! as its critical path, so that clock is the length of the whole run's.

use std::collections::BTreeMap;
use std::ops::Range;

use super::merged::{self, Stage};
use super::path::critical_path;
use super::{Awaited, Cause, GraphRun, JobId, JobRun};
use crate::timeline::Timeline;
use crate::trace::Event;

/// When a graph was kicked. [`Simulator::begin_graph`](crate::Simulator::begin_graph) gives it.
#[derive(Clone, Copy, Debug)]
pub struct Kick {
    ppu: PpuTime,
    /// On the machine with an SPU for every job.
    ideal: u64,
}

/// The PPU's clock, and how much of that is declared work.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PpuTime {
    pub clock: u64,
    pub worked: u64,
}

#[derive(Clone, Default)]
struct Lane {
    /// The SPU's time is accounted for up to this cycle.
    known_until: u64,
    /// By their ends, the starts of its gaps before jobs whose graphs have yet to be recorded.
    gaps: BTreeMap<u64, u64>,
}

impl Lane {
    /// The SPU has been idle until `end`. Gives the part of that which is new, if any.
    fn idle_until(&mut self, end: u64) -> Option<Range<u64>> {
        let start = self.known_until;
        self.known_until = start.max(end);
        (start < end).then_some(start..end)
    }
}

#[derive(Default)]
pub(crate) struct Tracker {
    lanes: Vec<Lane>,
    /// Whether there has been a graph.
    is_in_use: bool,
    /// The ideal clock was `ideal` when the PPU had declared `worked` cycles.
    ideal: u64,
    worked: u64,
    ideal_frame_start: u64,
    /// This frame's graphs, while there are not too many to estimate what merging them would save.
    stages: Vec<Stage>,
    nodes_in_frame: usize,
}

impl Tracker {
    pub fn new(spus: usize) -> Tracker {
        Tracker { lanes: vec![Lane::default(); spus], ..Tracker::default() }
    }

    /// The cycles of the run's critical path so far, if there has been a graph.
    pub fn critical_path(&self, ppu: PpuTime) -> Option<u64> {
        self.is_in_use.then(|| self.ideal_clock(ppu))
    }

    fn ideal_clock(&self, ppu: PpuTime) -> u64 {
        self.ideal + (ppu.worked - self.worked)
    }

    pub fn kick(&mut self, ppu: PpuTime) -> Kick {
        self.is_in_use = true;
        Kick { ppu, ideal: self.ideal_clock(ppu) }
    }

    /// An SPU has had work for these cycles.
    pub fn add_work(&mut self, spu: usize, cycles: Range<u64>) {
        let lane = &mut self.lanes[spu];
        if let Some(gap) = lane.idle_until(cycles.start).filter(|_| self.is_in_use) {
            lane.gaps.insert(gap.end, gap.start);
        }
        lane.known_until = cycles.end;
    }

    /// `is_last` says that no other work is in flight.
    pub fn record(
        &mut self,
        kick: Kick,
        mut graph: GraphRun,
        ppu: PpuTime,
        is_last: bool,
        timeline: &mut Timeline,
    ) {
        graph.prune();
        let path = critical_path(&graph);
        let length: u64 = path.iter().map(|&id| graph.job(id).length()).sum();
        // The PPU's own nodes count only where they lie on the path.
        let tasks: u64 =
            graph.nodes.iter().filter(|node| node.is_ppu()).map(|node| node.cycles()).sum();
        self.ideal =
            self.ideal_clock(ppu).saturating_sub(tasks).max(kick.ideal + length).max(self.ideal);
        self.worked = ppu.worked;

        let cycles = kick.ppu.clock..ppu.clock;
        timeline.record(cycles.clone(), &Event::Graph { graph: &graph, critical_path: &path });
        let mut awaited_nodes = vec![0; graph.nodes.len()];
        for (spu, gap, awaited) in self.gaps(&graph, cycles.start, is_last) {
            if let Awaited::Edge { cause: &Cause { job, .. }, .. } | Awaited::Barrier(job) = awaited
            {
                awaited_nodes[job.node] += gap.end - gap.start;
            }
            timeline.record(gap, &Event::Idle { spu, awaited });
        }
        if let Some(profile) = &mut timeline.profile {
            profile.add_graph(&graph, &path, &awaited_nodes);
            self.nodes_in_frame += 1 + graph.nodes.len();
            if self.nodes_in_frame <= merged::MOST_NODES {
                self.stages.push(Stage { graph, cycles, ppu_cycles: ppu.worked - kick.ppu.worked });
            }
        }
    }

    /// The gaps before a graph's jobs and, if it `is_last`, after them.
    fn gaps<'a>(
        &mut self,
        graph: &'a GraphRun,
        kicked: u64,
        is_last: bool,
    ) -> Vec<(usize, Range<u64>, Awaited<'a>)> {
        let mut gaps = Vec::new();
        for (id, job) in graph.jobs() {
            let Some(spu) = job.spu else { continue };
            let end = job.cycles.start;
            let Some(mut start) = self.lanes.get_mut(spu).and_then(|lane| lane.gaps.remove(&end))
            else {
                continue;
            };
            if start < kicked.min(end) {
                gaps.push((spu, start..kicked.min(end), Awaited::Kick));
                start = kicked;
            }
            if start < end {
                gaps.push((spu, start..end, awaited_by(graph, id, job, start)));
            }
        }
        if is_last {
            let last = graph.jobs().max_by_key(|(_, job)| job.cycles.end);
            for (spu, lane) in self.lanes.iter_mut().enumerate() {
                // Any others lie before work of no graph.
                lane.gaps.clear();
                let Some((id, job)) = last else { continue };
                gaps.extend(lane.idle_until(kicked).map(|gap| (spu, gap, Awaited::Kick)));
                gaps.extend(
                    lane.idle_until(job.cycles.end).map(|gap| (spu, gap, Awaited::Barrier(id))),
                );
            }
        }
        gaps
    }

    /// Gives the cycles of the frame's critical path, if there has been a graph.
    pub fn end_frame(
        &mut self,
        ppu: PpuTime,
        has_work_in_flight: bool,
        timeline: &mut Timeline,
    ) -> Option<u64> {
        let path = self.critical_path(ppu)?;
        for (spu, lane) in self.lanes.iter_mut().enumerate().filter(|_| !has_work_in_flight) {
            if let Some(gap) = lane.idle_until(ppu.clock) {
                timeline.record(gap, &Event::Idle { spu, awaited: Awaited::FrameEnd });
            }
        }
        let stages = std::mem::take(&mut self.stages);
        if std::mem::take(&mut self.nodes_in_frame) <= merged::MOST_NODES
            && let Some(profile) = &mut timeline.profile
            && let Some(merging) = merged::estimate(&stages, self.lanes.len())
        {
            profile.add_merging(merging);
        }
        Some(path.saturating_sub(std::mem::replace(&mut self.ideal_frame_start, path)))
    }
}

/// What an SPU has waited for from the cycle `since` until it started this job.
fn awaited_by<'a>(graph: &GraphRun, id: JobId, job: &'a JobRun, since: u64) -> Awaited<'a> {
    match &job.waited_for {
        Some(cause) if graph.job(cause.job).cycles.end > since => {
            Awaited::Edge { next: id.node, cause }
        }
        _ => Awaited::Scheduler,
    }
}
