//! What a stage would take if one program's instances were cut into jobs of another size.
//!
//! One run of the stage is kept. Each of its jobs is split into what any job of its program costs and
//! what its instances cost, the instances are cut anew, and the jobs are dealt out again. The constants
//! were fitted to the games of `batches_save_what_they_say` in `tests/profile/advice.rs`.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::stages::{StagePart, StageProfile};
use super::verdict::{Bound, Causes};
use crate::graph::{GraphRun, JobRun, replay};

/// The most cycles that it takes to start and end a job and its streams.
const SETUP: f64 = 1000.0;
/// Nothing hides the latency of a job's first get and last put, nor the bytes of so many instances.
const UNHIDDEN_INSTANCES: f64 = 32.0;
/// An upload takes this many times as long as it would with main memory to itself, unless it is one of
/// a stage's first, which all come at once.
const UPLOAD_CONTENTION: f64 = 2.0;
/// The SPUs' time and main memory's add up as the sides of a vector do under this norm: they overlap,
/// but least well where they are equal.
const OVERLAP_NORM: f64 = 2.5;

/// The run of a stage that had most instances.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct SampleRun {
    /// In the order of their starts.
    pub jobs: Vec<SampleJob>,
    pub spus: usize,
    /// The cycles that main memory needs for 1,024 bytes.
    pub memory_kibibyte: u64,
    /// What an SPU waits for its first job, which it has not fetched ahead.
    pub least_upload: u64,
    /// The latency of a get and a put.
    pub round_trip: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct SampleJob {
    pub program: usize,
    pub instances: u64,
    pub causes: Causes,
    /// What it has moved, without its upload.
    pub bytes: u64,
}

/// The run of a graph with edges that had most instances.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct SampleGraph {
    run: GraphRun,
    /// For each node, the program that all its jobs ran, if there is one.
    programs: Vec<Option<usize>>,
}

impl SampleGraph {
    pub fn offer(&mut self, run: &GraphRun, programs: Vec<Option<usize>>) {
        let instances = |run: &GraphRun| run.jobs().map(|(_, job)| job.instances).sum::<u64>();
        if instances(run) >= instances(&self.run) {
            *self = SampleGraph { run: run.clone(), programs };
        }
    }

    /// For each node, whether it is this program's.
    fn nodes_of(&self, program: usize) -> Vec<bool> {
        self.programs.iter().map(|&it| it == Some(program)).collect()
    }
}

/// A job, or some of its instances: its cycles if it had main memory to itself, and main memory's.
#[derive(Clone, Copy, Default)]
struct Cost {
    instances: f64,
    spu: f64,
    memory: f64,
    /// The part of `memory` that is its upload.
    upload: f64,
}

/// Cuts instances into jobs, as they come.
struct Cutter {
    batch: u64,
    to_come: u64,
    open: Cost,
}

impl Cutter {
    fn new(batch: u64, instances: u64) -> Cutter {
        Cutter { batch: batch.max(1), to_come: instances, open: Cost::default() }
    }

    /// Gives the contents of the jobs that these complete.
    fn add(&mut self, contents: Cost) -> Vec<Cost> {
        let mut complete = Vec::new();
        let mut left = contents.instances as u64;
        while left > 0 {
            let taken = left.min(self.batch - self.open.instances as u64);
            let share = taken as f64 / contents.instances;
            self.open.instances += taken as f64;
            self.open.spu += share * contents.spu;
            self.open.memory += share * contents.memory;
            left -= taken;
            self.to_come -= taken;
            if self.open.instances as u64 == self.batch || self.to_come == 0 {
                complete.push(std::mem::take(&mut self.open));
            }
        }
        complete
    }
}

impl SampleRun {
    pub fn instances(&self) -> u64 {
        self.jobs.iter().map(|job| job.instances).sum()
    }

    fn memory_cycles(&self, bytes: f64) -> f64 {
        bytes * self.memory_kibibyte as f64 / 1024.0
    }

    /// What a job's instances cost.
    fn contents(&self, part: &StagePart, job: &SampleJob) -> Cost {
        let own = job.causes.total() - job.causes.sum(&[Bound::Dispatch, Bound::Uploads]);
        let waits = job.causes.sum(&[Bound::DmaLatency, Bound::DmaBandwidth]) as f64;
        let all_waits = part.causes.sum(&[Bound::DmaLatency, Bound::DmaBandwidth]).max(1);
        let stream_waits = waits * (part.stream_waits as f64 / all_waits as f64).min(1.0);
        Cost {
            instances: job.instances as f64,
            spu: (own as f64 - stream_waits - setup(part)).max(0.0),
            memory: self.memory_cycles((job.bytes + 4 * job.instances) as f64),
            upload: 0.0,
        }
    }

    /// What a job with these contents costs.
    fn whole(&self, part: &StagePart, contents: Cost) -> Cost {
        let upload = self
            .memory_cycles((part.uploaded.data + part.uploaded.inputs) as f64 / part.jobs as f64);
        let unhidden = contents.memory * (UNHIDDEN_INSTANCES / contents.instances).min(1.0);
        let fixed = setup(part) + self.round_trip as f64 + UPLOAD_CONTENTION * upload;
        Cost {
            spu: contents.spu + fixed + unhidden,
            memory: contents.memory + upload,
            upload,
            ..contents
        }
    }

    /// The cycles from the first job's start to the last one's end.
    fn length(&self, jobs: &[Cost]) -> f64 {
        let mut free_at = BinaryHeap::from(vec![Reverse(self.least_upload); self.spus]);
        let first = jobs.len().min(self.spus);
        for (place, job) in jobs.iter().enumerate() {
            let crowding = if place < first { first as f64 - UPLOAD_CONTENTION } else { 0.0 };
            let cycles = job.spu + crowding.max(0.0) * job.upload;
            free_at.peek_mut().expect("there is an SPU").0 += cycles as u64;
        }
        let spus = free_at.iter().map(|it| it.0).max().unwrap_or(0) as f64;
        let memory: f64 = jobs.iter().map(|job| job.memory).sum();
        (spus.powf(OVERLAP_NORM) + memory.powf(OVERLAP_NORM)).powf(1.0 / OVERLAP_NORM)
    }
}

fn setup(part: &StagePart) -> f64 {
    (part.causes.sum(&[Bound::Dispatch, Bound::Streaming]) as f64 / part.jobs as f64).min(SETUP)
}

impl StageProfile {
    /// An estimate of the elapsed cycles that the run would save if the instances of one of its parts
    /// were in jobs of `batch`, with its groups joined where they can be. It takes the instances of one job to be alike.
    pub fn saved_by_batch(&self, part: &StagePart, batch: u64) -> u64 {
        let run = &self.sample;
        // A stage that has only faulted has no sample.
        if run.jobs.is_empty() {
            return 0;
        }
        let saved = if self.has_edges {
            self.saved_in_graph(part, batch)
        } else {
            let [before, after] =
                [None, Some(batch)].map(|batch| run.length(&self.costs(part, batch)));
            self.cycles as f64 * (1.0 - after / before)
        };
        ((saved - self.more_code_loads(part, batch)) as u64).min(part.leverage.lead)
    }

    /// The cycles that it takes to load the code on the SPUs that have had no job of `part` so far.
    fn more_code_loads(&self, part: &StagePart, batch: u64) -> f64 {
        let run = &self.sample;
        let spus = |jobs: u64| jobs.div_ceil(self.runs.max(1)).clamp(1, run.spus as u64) as f64;
        let growth = spus(part.instances / batch.max(1)) / spus(part.jobs) - 1.0;
        UPLOAD_CONTENTION * run.memory_cycles(part.uploaded.code as f64 * growth.max(0.0))
    }

    /// Whether one of a part's groups has had to wait for another, so that they cannot be joined.
    pub fn has_ordered_groups(&self, part: &StagePart) -> bool {
        let own = self.sample_graph.nodes_of(part.program);
        let mut follows_own = vec![false; own.len()];
        for edge in &self.sample_graph.run.edges {
            follows_own[edge.to] |= own[edge.from] || follows_own[edge.from];
        }
        own.iter().zip(follows_own).any(|(&is_own, follows)| is_own && follows)
    }

    /// Jobs keep the waits that they had, since what runs beside them in a graph hardly changes.
    fn saved_in_graph(&self, part: &StagePart, batch: u64) -> f64 {
        let own = self.sample_graph.nodes_of(part.program);
        let are_joined = own.iter().filter(|&&it| it).count() > 1 && !self.has_ordered_groups(part);
        let fixed = self.sample.whole(part, Cost::default()).spu;
        let job = |contents: Cost| {
            let share = if are_joined { contents.instances / batch as f64 } else { 1.0 };
            let cycles = 0..(contents.spu + share * fixed) as u64;
            JobRun {
                spu: Some(0),
                cycles,
                instances: contents.instances as u64,
                ..JobRun::default()
            }
        };
        let mut graph = self.sample_graph.run.clone();
        let before = replay::length(&graph, &[], self.sample.spus);
        for (node, _) in graph.nodes.iter_mut().zip(&own).filter(|(_, is_own)| **is_own) {
            let mut cutter = Cutter::new(batch, node.jobs.iter().map(|job| job.instances).sum());
            let contents = node.jobs.iter().map(|job| Cost {
                instances: job.instances as f64,
                spu: (job.length() as f64 - fixed).max(0.0),
                ..Cost::default()
            });
            node.jobs = contents.flat_map(|contents| cutter.add(contents)).map(job).collect();
        }
        let after = replay::length(&graph, &own, self.sample.spus);
        (before as f64 - after as f64) * self.runs as f64
    }

    /// The sample's jobs, with those of `part` cut anew if there is a `batch`.
    fn costs(&self, part: &StagePart, batch: Option<u64>) -> Vec<Cost> {
        let run = &self.sample;
        let own = run.jobs.iter().filter(|job| job.program == part.program);
        let instances = own.map(|job| job.instances).sum();
        let mut cutter = batch.map(|batch| Cutter::new(batch, instances));
        let mut costs = Vec::new();
        for job in &run.jobs {
            let Some(owner) = self.parts.iter().find(|it| it.program == job.program) else {
                continue;
            };
            let contents = run.contents(owner, job);
            let jobs = match &mut cutter {
                Some(cutter) if job.program == part.program => cutter.add(contents),
                _ => vec![contents],
            };
            costs.extend(jobs.into_iter().map(|contents| run.whole(owner, contents)));
        }
        costs
    }
}
