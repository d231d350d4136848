//! The simulated timeline as a Chrome trace: which tracks there are, and what goes on them.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;

use serde::Serialize;
use spu_isa::image::SourceLine;

use super::chrome::{ChromeWriter, Flow, Slice, Text, Track};
use super::{Event, Transfer, args};
use crate::graph::{Edge, GraphRun, JobRun, Reason};
use crate::mfc::tags_of;
use crate::stats::CycleClass;

const CELL: u32 = 1;
const TRANSFERS: u32 = 2;
const COUNTERS: u32 = 3;
const FRAMES: Track = Track { pid: CELL, tid: 1 };
const PPU: Track = Track { pid: CELL, tid: 2 };
/// The counters have one value for each stretch of this many cycles.
const SAMPLE_CYCLES: u64 = 2048;

fn spu_track(spu: usize) -> Track {
    Track { pid: CELL, tid: 100 + spu as u32 }
}

#[derive(Default)]
struct SpuTrace {
    /// Which queue entries have a named track.
    named_slots: u64,
    /// The arrow from the last transfer that the SPU waited for.
    flow: u64,
    depth: usize,
    /// The deepest that the queue has been in this sample, and the last value written.
    peak_depth: usize,
    written_depth: Option<usize>,
}

pub(super) struct Tracks {
    out: ChromeWriter,
    spus: Vec<SpuTrace>,
    flows: u64,
    has_events: bool,
    /// Nothing has been left out after this cycle.
    since: u64,
    ghz: f64,
    /// The sample that is being gathered, and its bytes.
    sample: u64,
    bytes: u64,
    /// Each `SPU_COUNT`'s sum in this frame.
    counts: BTreeMap<String, f64>,
    has_counters: bool,
}

impl Tracks {
    pub fn new(out: Box<dyn Write + Send>, spus: usize, ghz: f64, now: u64) -> Tracks {
        let mut out = ChromeWriter::new(out, ghz);
        out.name_process(CELL, "Cell");
        out.name_process(TRANSFERS, "DMA");
        out.name_track(FRAMES, "Frames");
        out.name_track(PPU, "PPU");
        for spu in 0..spus {
            out.name_track(spu_track(spu), &format!("SPU {spu}"));
        }
        out.flush();
        let spus = (0..spus).map(|_| SpuTrace::default()).collect();
        Tracks {
            out,
            spus,
            flows: 0,
            has_events: false,
            since: now,
            ghz,
            sample: now / SAMPLE_CYCLES,
            bytes: 0,
            counts: BTreeMap::new(),
            has_counters: false,
        }
    }

    pub fn has_failed(&self) -> bool {
        self.out.has_failed()
    }

    pub fn flush(&mut self) {
        self.out.flush();
    }

    pub fn finish(mut self, now: u64) -> io::Result<()> {
        for spu in &mut self.spus {
            spu.depth = 0;
        }
        if self.has_events {
            self.close_samples(now / SAMPLE_CYCLES + 2);
        }
        self.out.close()
    }

    /// Nothing was recorded up to `now`. The counters need not say so before the first event.
    pub fn skip_to(&mut self, now: u64) {
        self.since = now;
        if !self.has_events {
            self.sample = now / SAMPLE_CYCLES;
        }
    }

    pub fn record(&mut self, cycles: Range<u64>, event: &Event<'_>) {
        self.has_events = true;
        let nothing = args::Nothing {};
        match *event {
            Event::Frame { name, .. } => {
                for counter in std::mem::take(&mut self.counts).into_keys() {
                    self.out.counter(COUNTERS, &counter, cycles.end, args::Count { sum: 0.0 });
                }
                self.plain(FRAMES, "frame", name, cycles, nothing)
            }
            Event::PpuWork { name } => self.plain(PPU, "work", name, cycles, nothing),
            Event::PpuWait { name } => {
                self.plain(PPU, "stall", &format!("wait for {name}"), cycles, nothing)
            }
            Event::Work { spu, name, label } => {
                let args = args::Work { job: label };
                self.plain(spu_track(spu), "job", name, cycles, args);
            }
            Event::Graph { graph, .. } => self.arrows(graph),
            Event::Idle { .. } => {}
            Event::Upload { spu, with_code, bytes } => {
                let name = if with_code { "code upload" } else { "data upload" };
                let args = args::Upload { size: bytes };
                let track = spu_track(spu);
                self.out.first_inner_slice(Slice {
                    track,
                    category: "upload",
                    name,
                    cycles,
                    flow: None,
                    args,
                });
            }
            Event::Transfer { spu, slot, transfer, awaited } => {
                self.transfer(spu, slot, transfer, cycles, awaited)
            }
            Event::Wait { spu, class, line, tags, ended_by } => {
                self.wait(spu, class, cycles, line, tags, ended_by)
            }
            Event::Zone { spu, name, line, .. } => {
                self.plain(spu_track(spu), "zone", name, cycles, args::Zone { line: Text(line) })
            }
            Event::Counter { name, is_plot, value, .. } => {
                self.counter(name, is_plot, value, cycles.end)
            }
            Event::Traffic { spu, bytes, queued } => self.sample(spu, cycles.end, bytes, queued),
            Event::Fault(fault) => {
                let name = format!("fault: {}", fault.kind);
                let args = args::Faulted { message: Text(fault) };
                self.plain(spu_track(fault.spu), "fault", &name, cycles, args);
            }
        }
    }

    /// A command, on the track of its queue entry, since those of one SPU overlap.
    fn transfer(
        &mut self,
        spu: usize,
        slot: u32,
        transfer: &Transfer,
        cycles: Range<u64>,
        awaited: bool,
    ) {
        let state = &mut self.spus[spu];
        let track = Track { pid: TRANSFERS, tid: 1000 + 100 * spu as u32 + slot };
        if state.named_slots >> slot & 1 == 0 {
            state.named_slots |= 1 << slot;
            let name = match slot.checked_sub(super::PROXY_SLOTS) {
                Some(slot) => format!("SPU {spu} proxy DMA {slot}"),
                None => format!("SPU {spu} DMA {slot}"),
            };
            self.out.name_track(track, &name);
        }
        let mut flow = None;
        if awaited {
            self.flows += 1;
            flow = Some(Flow::leaving(self.flows));
            state.flow = self.flows;
        }
        let args = args::Moved::from(transfer);
        self.out.slice(Slice {
            track,
            category: "dma",
            name: transfer.command,
            cycles,
            flow,
            args,
        });
    }

    fn wait(
        &mut self,
        spu: usize,
        class: CycleClass,
        cycles: Range<u64>,
        line: Option<&SourceLine>,
        tags: u32,
        ended_by: Option<&Transfer>,
    ) {
        let (name, cause) = match class {
            CycleClass::DmaWait => ("DMA wait", "tags"),
            CycleClass::QueueFull => ("DMA wait", "queue full"),
            CycleClass::Atomic => ("atomic wait", "atomic status"),
            _ => ("channel wait", "channel"),
        };
        let args = args::Wait {
            cause,
            tags: tags_of(tags).collect(),
            line: line.map(Text),
            transfer: ended_by.map(Text),
            issued_at: ended_by.and_then(|transfer| transfer.line.as_ref()).map(Text),
        };
        let flow = ended_by.map(|_| Flow::arriving(self.spus[spu].flow));
        self.out.slice(Slice {
            track: spu_track(spu),
            category: "stall",
            name,
            cycles,
            flow,
            args,
        });
    }

    /// One for each edge between whole nodes, from the last job to the first. One by range has an arrow
    /// to each job, from the last that this follows.
    fn arrows(&mut self, graph: &GraphRun) {
        let ends: Vec<_> = (graph.nodes.iter())
            .map(|node| {
                let first = node.jobs.iter().min_by_key(|job| job.cycles.start);
                first.zip(node.jobs.iter().max_by_key(|job| job.cycles.end))
            })
            .collect();
        for Edge { from, to, reason, is_by_range } in &graph.edges {
            if *is_by_range {
                for job in &graph.nodes[*to].jobs {
                    let earlier =
                        job.follows.iter().filter(|id| id.node == *from).map(|&id| graph.job(id));
                    if let Some(last) = earlier.max_by_key(|job| job.cycles.end) {
                        self.arrow(last, job, reason);
                    }
                }
            } else if let (Some((_, last)), Some((first, _))) = (ends[*from], ends[*to]) {
                self.arrow(last, first, reason);
            }
        }
    }

    fn arrow(&mut self, from: &JobRun, to: &JobRun, reason: &Reason) {
        // A job that ended while the file was muted has no slice to start from.
        if from.cycles.end > self.since && from.cycles.end <= to.cycles.start {
            let slice = |job: &JobRun| (job.spu.map_or(PPU, spu_track), job.cycles.clone());
            self.flows += 1;
            self.out.arrow(self.flows, reason.name(), slice(from), slice(to));
        }
    }

    fn counter(&mut self, name: &str, is_plot: bool, value: f64, now: u64) {
        if !std::mem::replace(&mut self.has_counters, true) {
            self.out.name_process(COUNTERS, "Counters");
        }
        if is_plot {
            return self.out.counter(COUNTERS, name, now, args::Plot { value });
        }
        let sum = self.counts.entry(name.into()).or_default();
        *sum = (*sum + value).clamp(f64::MIN, f64::MAX);
        self.out.counter(COUNTERS, name, now, args::Count { sum: *sum });
    }

    /// Notes `bytes` sent by an SPU, and how many commands its queue now holds.
    fn sample(&mut self, spu: usize, now: u64, bytes: u32, depth: usize) {
        self.close_samples(now / SAMPLE_CYCLES);
        self.bytes += u64::from(bytes);
        let state = &mut self.spus[spu];
        state.depth = depth;
        state.peak_depth = state.peak_depth.max(depth);
    }

    /// Writes the samples before `next`. After the second, they would all be the same.
    fn close_samples(&mut self, next: u64) {
        for sample in (self.sample..next).take(2) {
            let cycle = sample * SAMPLE_CYCLES;
            let rate = std::mem::take(&mut self.bytes) as f64 * self.ghz / SAMPLE_CYCLES as f64;
            let rate = args::Bandwidth { gigabytes_a_second: (rate * 100.0).round() / 100.0 };
            self.out.counter(CELL, "DMA bandwidth", cycle, rate);
            for (spu, state) in self.spus.iter_mut().enumerate() {
                let peak = std::mem::replace(&mut state.peak_depth, state.depth);
                if state.written_depth.replace(peak) != Some(peak) {
                    let name = format!("SPU {spu} queue depth");
                    self.out.counter(TRANSFERS, &name, cycle, args::QueueDepth { commands: peak });
                }
            }
        }
        self.sample = self.sample.max(next);
    }

    fn plain(
        &mut self,
        track: Track,
        category: &'static str,
        name: &str,
        cycles: Range<u64>,
        args: impl Serialize,
    ) {
        self.out.slice(Slice { track, category, name, cycles, flow: None, args });
    }
}
