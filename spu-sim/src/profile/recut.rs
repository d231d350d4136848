//! What a stage would take if one program's instances were cut into jobs of another size.
//!
//! One run of the stage is kept. Each of its jobs is split into what any job of its program costs and
//! what its instances cost, the instances are cut anew, and the jobs are dealt out again. The constants
//! were fitted to the games of `batches_save_what_they_say` in `tests/profile/advice.rs`.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::stages::{StagePart, StageProfile};
use super::verdict::{Bound, Causes};

/// Starting and ending a job's streams takes this many times as long as dispatching it.
const STREAM_SETUP: f64 = 0.4;
/// Nothing hides the latency of a job's first get and last put, which is this many times its dispatch,
const STREAM_LATENCY: f64 = 0.45;
/// nor the bytes of so many instances.
const UNHIDDEN_INSTANCES: f64 = 32.0;
/// An upload takes this many times as long as it would with main memory to itself, unless it is one of
/// a stage's first, which all come at once.
const UPLOAD_CONTENTION: f64 = 2.0;
/// The SPUs' time and main memory's add up as the sides of a vector do under this norm: they overlap,
/// but least well where they are equal.
const OVERLAP_NORM: f64 = 2.5;
/// In a graph, no job is to grow beyond this part of the run, since SPUs do not fall free together.
const LONGEST_IN_GRAPH: f64 = 1.0 / 16.0;

/// The run of a stage that had most instances.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct SampleRun {
    /// In the order of their starts.
    pub jobs: Vec<SampleJob>,
    pub spus: usize,
    /// The cycles that main memory needs for 1,024 bytes.
    pub memory_kibibyte: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct SampleJob {
    pub program: usize,
    pub instances: u64,
    pub causes: Causes,
    /// What it has moved, without its upload.
    pub bytes: u64,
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
            spu: (own as f64 - stream_waits - STREAM_SETUP * dispatch(part)).max(0.0),
            memory: self.memory_cycles((job.bytes + 4 * job.instances) as f64),
            upload: 0.0,
        }
    }

    /// What a job with these contents costs.
    fn whole(&self, part: &StagePart, contents: Cost) -> Cost {
        let upload = self
            .memory_cycles((part.uploaded.data + part.uploaded.inputs) as f64 / part.jobs as f64);
        let unhidden = contents.memory * (UNHIDDEN_INSTANCES / contents.instances).min(1.0);
        let fixed =
            (1.0 + STREAM_SETUP + STREAM_LATENCY) * dispatch(part) + UPLOAD_CONTENTION * upload;
        Cost {
            spu: contents.spu + fixed + unhidden,
            memory: contents.memory + upload,
            upload,
            ..contents
        }
    }

    /// The cycles from the first job's start to the last one's end.
    fn length(&self, jobs: &[Cost]) -> f64 {
        let mut free_at = BinaryHeap::from(vec![Reverse(0); self.spus]);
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

fn dispatch(part: &StagePart) -> f64 {
    part.causes[Bound::Dispatch] as f64 / part.jobs as f64
}

impl StageProfile {
    /// An estimate of the elapsed cycles that the run would save if the instances of one of its parts
    /// were one group, in jobs of `batch`. It takes the instances of one job to be alike.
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
                [None, Some(batch)].map(|batch| run.length(&self.costs(part, batch, true)));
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

    /// Other nodes fill the SPUs that a node leaves idle, unless they wait for it.
    fn saved_in_graph(&self, part: &StagePart, batch: u64) -> f64 {
        let [before, after] = [None, Some(batch)].map(|batch| self.costs(part, batch, false));
        let longest = |jobs: &[Cost]| jobs.iter().map(|job| job.spu).fold(0.0, f64::max);
        let run = self.cycles as f64 / self.runs.max(1) as f64;
        if longest(&after) > longest(&before).max(LONGEST_IN_GRAPH * run) {
            return 0.0;
        }
        let spus = self.sample.spus as f64;
        let work = |jobs: &[Cost]| jobs.iter().map(|job| job.spu).sum::<f64>() / spus;
        let runs =
            part.instances as f64 / before.iter().map(|job| job.instances).sum::<f64>().max(1.0);
        let shorter_tail = (longest(&before) - longest(&after)).max(0.0) * runs;
        (work(&before) - work(&after)) * runs + shorter_tail.min(part.awaited as f64 / spus)
    }

    /// The sample's jobs, with those of `part` cut anew if there is a `batch`.
    fn costs(&self, part: &StagePart, batch: Option<u64>, with_others: bool) -> Vec<Cost> {
        let run = &self.sample;
        let mut costs = Vec::new();
        let mut to_come: u64 =
            run.jobs.iter().filter(|it| it.program == part.program).map(|it| it.instances).sum();
        let mut open = Cost::default();
        for job in run.jobs.iter().filter(|job| with_others || job.program == part.program) {
            let Some(owner) = self.parts.iter().find(|it| it.program == job.program) else {
                continue;
            };
            let contents = run.contents(owner, job);
            let Some(batch) = batch.filter(|_| job.program == part.program && job.instances > 0)
            else {
                costs.push(run.whole(owner, contents));
                continue;
            };
            let mut left = job.instances;
            while left > 0 {
                let taken = left.min(batch.max(1) - open.instances as u64);
                let share = taken as f64 / contents.instances;
                open.instances += taken as f64;
                open.spu += share * contents.spu;
                open.memory += share * contents.memory;
                left -= taken;
                to_come -= taken;
                if open.instances as u64 >= batch || to_come == 0 {
                    costs.push(run.whole(part, std::mem::take(&mut open)));
                }
            }
        }
        costs
    }
}
