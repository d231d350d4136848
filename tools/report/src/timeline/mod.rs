//! Listens to the simulator. It keeps the activity of the whole run, and every event of some frames.

mod activity;
mod excerpt;
mod graphs;

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use serde_json::{Value, json};
use spu_sim::trace::{Event, racers};
use spu_sim::{CycleClass, Fault};

use activity::{Activity, Row};
use excerpt::{Draft, Excerpt};
use graphs::{MAX_EDGES, MAX_NODES};

use crate::figures::grouped;
use crate::frames::{Frames, Usage};
use crate::sampler::Sampler;

/// For the sampled frames' excerpts. The slowest frame's and an unfinished one's come on top.
const EXCERPT_BYTES: usize = 1_600_000;

/// The first fault of a run.
#[derive(Debug)]
pub struct FirstFault {
    pub fault: Fault,
    /// The name of the program that has faulted.
    pub program: Option<String>,
    /// When the last SPU had stopped.
    pub stopped: u64,
    /// How many faults there were.
    pub count: u64,
}

#[derive(Debug)]
pub struct Timeline {
    pub frames: Frames,
    pub fault: Option<FirstFault>,
    start: u64,
    activity: Activity,
    excerpts: Sampler<Arc<Excerpt>>,
    slowest: Option<Arc<Excerpt>>,
    /// The excerpt of the frame with the first fault.
    faulted: Option<Arc<Excerpt>>,
    /// The frame in progress.
    draft: Draft,
    usage: Usage,
}

impl Timeline {
    pub fn new(spus: usize, start: u64, frames: Frames) -> Timeline {
        let activity = Activity::new(spus, start);
        let excerpts = Sampler::new(EXCERPT_BYTES);
        Timeline {
            frames,
            fault: None,
            start,
            activity,
            excerpts,
            slowest: None,
            faulted: None,
            draft: Draft::default(),
            usage: Usage::default(),
        }
    }

    pub fn record(&mut self, cycles: Range<u64>, event: &Event<'_>) {
        let length = cycles.end - cycles.start;
        match *event {
            Event::Transfer { transfer, .. } if !transfer.is_cut_short => {
                self.activity.spread(Row::Bytes, &cycles, transfer.bytes.into());
            }
            Event::Frame { name, critical_path, .. } => {
                return self.end_frame(name, cycles, critical_path);
            }
            Event::Fault(fault) => self.add_fault(fault, cycles.end),
            Event::PpuWork { .. } => self.activity.add_cycles(Row::Ppu, &cycles),
            Event::Work { spu, .. } => {
                self.usage.busy += length;
                self.activity.add_cycles(Row::Busy(spu), &cycles);
            }
            Event::Wait { spu, class: CycleClass::DmaWait | CycleClass::QueueFull, .. } => {
                self.usage.dma_wait += length;
                self.activity.add_cycles(Row::DmaWait(spu), &cycles);
            }
            Event::Wait { spu, .. } | Event::Upload { spu, .. } => {
                self.activity.add_cycles(Row::OtherWait(spu), &cycles);
            }
            _ => {}
        }
        self.draft.add(cycles, event);
    }

    fn add_fault(&mut self, fault: &Fault, stopped: u64) {
        if let Some(first) = &mut self.fault {
            first.count += 1;
            return;
        }
        for racer in racers(fault) {
            self.draft.mark(racer);
        }
        let program = self.draft.job_at(fault.spu, fault.cycle).map(String::from);
        self.fault = Some(FirstFault { fault: fault.clone(), program, stopped, count: 1 });
    }

    fn end_frame(&mut self, name: &str, cycles: Range<u64>, critical_path: Option<u64>) {
        self.frames.add(name, cycles.clone(), mem::take(&mut self.usage));
        let heard = cycles.start.max(self.start)..cycles.end;
        let excerpt =
            mem::take(&mut self.draft).pack(heard, self.frames.latest.clone(), critical_path);
        let length = |excerpt: &Excerpt| excerpt.cycles.end - excerpt.cycles.start;
        if self.slowest.as_ref().is_none_or(|slowest| length(&excerpt) > length(slowest)) {
            self.slowest = Some(excerpt.clone());
        }
        if self.fault.is_some() {
            self.faulted.get_or_insert_with(|| excerpt.clone());
        }
        let weight = excerpt.weight();
        self.excerpts.offer(excerpt, weight);
    }

    /// The timeline up to the cycle `end`. It has the graphs too, whose section has notes of its own.
    pub fn to_json(
        &self,
        end: u64,
        left_out: &mut Vec<String>,
        left_out_of_graphs: &mut Vec<String>,
    ) -> Value {
        let chosen = self.excerpts.iter().chain(&self.slowest).chain(&self.faulted);
        let mut excerpts: Vec<Arc<Excerpt>> = chosen.cloned().collect();
        excerpts.sort_by_key(|excerpt| (excerpt.cycles.start, excerpt.cycles.end));
        excerpts.dedup_by(|a, b| Arc::ptr_eq(a, b));
        let kept = excerpts.len() as u64;
        let frames = self.frames.count;
        if kept < frames {
            left_out.push(format!(
                "Single jobs, transfers and waits are kept for {kept} of {frames} frames: \
                 the slowest, the last and an even sample. The others show averages."
            ));
        }
        if !self.draft.is_empty() {
            let start = self.frames.latest.as_ref().map_or(self.start, |frame| frame.cycles.end);
            excerpts.push(self.draft.pack(start..end.max(start), None, None));
        }
        if excerpts.iter().any(|excerpt| excerpt.gap.is_some()) {
            let what = if frames == 0 { "the run" } else { "a crowded frame" };
            left_out.push(format!(
                "Only the start and the end of {what} have single transfers and waits. \
                 Its middle shows averages."
            ));
        }
        if excerpts.iter().any(|excerpt| excerpt.lacks_nodes) {
            let [nodes, edges] = [MAX_NODES, MAX_EDGES].map(|most| grouped(most as u64));
            left_out_of_graphs.push(format!(
                "Only the first {nodes} nodes and {edges} edges of a frame are kept."
            ));
        }
        json!({
            "start": self.start,
            "end": end,
            "activity": self.activity.to_json(end),
            "excerpts": excerpts.iter().map(|excerpt| excerpt.to_json()).collect::<Value>(),
        })
    }
}
