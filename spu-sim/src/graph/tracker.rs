//! Tells the trace and the profile of each graph, and of what the SPUs' idle time has waited for.
//!
//! It also keeps the PPU's clock for a machine with an SPU for every job. There a graph takes as long
//! as its critical path, so that clock is the length of the whole run's.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::path::critical_path;
use super::replay::{self, Stage};
use super::{Awaited, GraphRun, JobRun, NodeRun};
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
    /// By their starts, its jobs whose graphs have yet to be recorded.
    jobs: FxHashMap<u64, LaneJob>,
}

#[derive(Clone)]
struct LaneJob {
    program: Arc<str>,
    /// The cycles before it in which its SPU had no work.
    gap: Option<Range<u64>>,
}

/// Cycles in which an SPU had no work.
struct Gap<'a> {
    spu: usize,
    cycles: Range<u64>,
    awaited: Awaited<'a>,
}

impl<'a> Gap<'a> {
    /// The job that it has waited for may have had to wait too. So each part of it goes to the job of that
    /// chain which was then due, and they come in order.
    fn split(mut self, graph: &'a GraphRun) -> Vec<Gap<'a>> {
        let mut parts = Vec::new();
        while let Some(id) = self.awaited.job()
            && let Some(cause) = &graph.job(id).waited_for
            && let ready = graph.job(cause.job).cycles.end.min(self.cycles.end)
            && ready > self.cycles.start
        {
            parts.push(Gap { cycles: ready..self.cycles.end, ..self });
            self.cycles.end = ready;
            self.awaited = Awaited::Edge { next: id.node, cause };
        }
        parts.push(self);
        parts.retain(|part| !part.cycles.is_empty());
        parts.reverse();
        parts
    }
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
    /// How many have been kicked and not recorded.
    unrecorded: usize,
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
        self.unrecorded += 1;
        Kick { ppu, ideal: self.ideal_clock(ppu) }
    }

    /// An SPU has run work of this name for these cycles.
    pub fn add_work(&mut self, spu: usize, program: &Arc<str>, cycles: Range<u64>) {
        let lane = &mut self.lanes[spu];
        let gap = lane.idle_until(cycles.start);
        lane.known_until = cycles.end;
        if self.unrecorded > 0 {
            lane.jobs.insert(cycles.start, LaneJob { program: program.clone(), gap });
        }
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
        let mut path = critical_path(&graph);
        let length: u64 = path.iter().map(|&id| graph.job(id).length()).sum();
        if kick.ideal + length < self.ideal {
            // Graphs that were in flight beside it have had a longer one.
            path.clear();
        }
        // The PPU's own nodes count only where they lie on the path.
        let tasks: u64 =
            graph.nodes.iter().filter(|node| node.is_ppu()).map(|node| node.cycles()).sum();
        self.ideal =
            self.ideal_clock(ppu).saturating_sub(tasks).max(kick.ideal + length).max(self.ideal);
        self.worked = ppu.worked;

        let cycles = kick.ppu.clock..ppu.clock;
        timeline.record(cycles.clone(), &Event::Graph { graph: &graph, critical_path: &path });
        if let Some(profile) = &mut timeline.profile {
            let program_of = |node: &NodeRun| {
                let mut programs = node.jobs.iter().map(|job| Some(&*self.lane_job(job)?.program));
                programs.next()?.filter(|&first| programs.all(|other| other == Some(first)))
            };
            let programs: Vec<_> = graph.nodes.iter().map(program_of).collect();
            profile.add_graph(&graph, &programs, &path);
        }
        let mut gaps = self.gaps_within(&graph, cycles.start);
        if is_last {
            gaps.extend(self.gaps_at_barrier(&graph, cycles.start));
        }
        self.tell_of_gaps(&graph, gaps, timeline);
        self.forget_jobs(&graph, is_last);
        self.nodes_in_frame += 1 + graph.nodes.len();
        if self.nodes_in_frame <= replay::MOST_NODES && timeline.profile.is_some() {
            self.stages.push(Stage { graph, cycles, ppu_cycles: ppu.worked - kick.ppu.worked });
        }
    }

    fn lane_job(&self, job: &JobRun) -> Option<&LaneJob> {
        self.lanes.get(job.spu?)?.jobs.get(&job.cycles.start)
    }

    /// The gaps that a graph's jobs have ended.
    fn gaps_within<'a>(&self, graph: &'a GraphRun, kicked: u64) -> Vec<Gap<'a>> {
        let mut gaps = Vec::new();
        for (id, job) in graph.jobs() {
            let (Some(spu), Some(LaneJob { gap: Some(gap), .. })) = (job.spu, self.lane_job(job))
            else {
                continue;
            };
            let since = kicked.clamp(gap.start, gap.end);
            let awaited = match &job.waited_for {
                Some(cause) if graph.job(cause.job).cycles.end > since => {
                    Awaited::Edge { next: id.node, cause }
                }
                _ => Awaited::Scheduler,
            };
            gaps.push(Gap { spu, cycles: gap.start..since, awaited: Awaited::Kick });
            gaps.push(Gap { spu, cycles: since..gap.end, awaited });
        }
        gaps
    }

    /// The gaps that last until a graph's end, when no other is in flight.
    fn gaps_at_barrier<'a>(&mut self, graph: &'a GraphRun, kicked: u64) -> Vec<Gap<'a>> {
        let Some((last, job)) = graph.jobs().max_by_key(|(_, job)| job.cycles.end) else {
            return Vec::new();
        };
        let mut gaps = Vec::new();
        for (spu, lane) in self.lanes.iter_mut().enumerate() {
            for (end, awaited) in
                [(kicked, Awaited::Kick), (job.cycles.end, Awaited::Barrier(last))]
            {
                gaps.extend(lane.idle_until(end).map(|cycles| Gap { spu, cycles, awaited }));
            }
        }
        gaps
    }

    fn tell_of_gaps(&self, graph: &GraphRun, gaps: Vec<Gap<'_>>, timeline: &mut Timeline) {
        let on_spus = graph.jobs().filter(|(_, job)| job.spu.is_some());
        let spus_end = on_spus.map(|(_, job)| job.cycles.end).max().unwrap_or(0);
        for Gap { spu, cycles, awaited } in gaps.into_iter().flat_map(|gap| gap.split(graph)) {
            if let (Some(profile), Some(id)) = (&mut timeline.profile, awaited.job()) {
                let program = self.lane_job(graph.job(id)).map(|job| &*job.program);
                let length = cycles.end - cycles.start;
                profile.add_gap(graph, id.node, program, length);
                // What follows the SPUs' last job is the PPU's time already.
                if graph.job(id).spu.is_none() && cycles.end <= spus_end {
                    profile.add_idle_for_ppu(length);
                }
            }
            timeline.record(cycles, &Event::Idle { spu, graph: Some(graph), awaited });
        }
    }

    fn forget_jobs(&mut self, graph: &GraphRun, is_last: bool) {
        self.unrecorded = if is_last { 0 } else { self.unrecorded.saturating_sub(1) };
        for (_, job) in graph.jobs() {
            if let Some(lane) = job.spu.and_then(|spu| self.lanes.get_mut(spu)) {
                lane.jobs.remove(&job.cycles.start);
            }
        }
        // Any others were work of no graph.
        for lane in self.lanes.iter_mut().filter(|_| is_last) {
            lane.jobs.clear();
        }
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
                timeline.record(gap, &Event::Idle { spu, graph: None, awaited: Awaited::FrameEnd });
            }
        }
        let stages = std::mem::take(&mut self.stages);
        if std::mem::take(&mut self.nodes_in_frame) <= replay::MOST_NODES
            && let Some(profile) = &mut timeline.profile
            && let Some(merging) = replay::merging(&stages, self.lanes.len())
        {
            profile.add_merging(merging);
        }
        Some(path.saturating_sub(std::mem::replace(&mut self.ideal_frame_start, path)))
    }
}
