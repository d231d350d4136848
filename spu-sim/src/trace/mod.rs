//! The simulated timeline as a Chrome trace: which tracks there are, and what goes on them.

mod chrome;

use std::fmt;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use spu_isa::image::{Image, SourceLine};

use chrome::{ChromeWriter, Flow, Quoted, Slice, Track};

use crate::fault::{Fault, Site};
use crate::mfc::{Command, tags_of};
use crate::stats::CycleClass;

const CELL: u32 = 1;
const TRANSFERS: u32 = 2;
const FRAMES: Track = (CELL, 1);
const PPU: Track = (CELL, 2);
/// The counters have one value for each stretch of this many cycles.
const SAMPLE_CYCLES: u64 = 2048;

fn spu_track(spu: usize) -> Track {
    (CELL, 100 + spu as u32)
}

/// A transfer that ended while its SPU was waiting.
struct Awaited {
    flow: u64,
    command: Command,
}

#[derive(Default)]
struct SpuTrace {
    image: Arc<Image>,
    /// Which queue entries have a named track.
    named_slots: u32,
    awaited: Option<Awaited>,
    depth: usize,
    /// The deepest that the queue has been in this sample, and the last value written.
    peak_depth: usize,
    written_depth: Option<usize>,
}

pub(crate) struct Trace {
    out: ChromeWriter,
    spus: Vec<SpuTrace>,
    flows: u64,
    ghz: f64,
    /// The sample that is being gathered, and its bytes.
    sample: u64,
    bytes: u64,
}

/// An `args` member for a source line, or nothing.
struct LineArg<'a>(&'static str, Option<&'a SourceLine>);

impl fmt::Display for LineArg<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.1.map_or(Ok(()), |line| write!(f, r#","{}":{}"#, self.0, Quoted(&line.to_string())))
    }
}

impl Trace {
    pub fn new(out: Box<dyn Write + Send>, spus: usize, ghz: f64, now: u64) -> Box<Trace> {
        let mut out = ChromeWriter::new(out, ghz);
        out.name("process", (CELL, 0), "Cell");
        out.name("process", (TRANSFERS, 0), "DMA");
        out.name("thread", FRAMES, "Frames");
        out.name("thread", PPU, "PPU");
        (0..spus).for_each(|spu| out.name("thread", spu_track(spu), &format!("SPU {spu}")));
        let spus = (0..spus).map(|_| SpuTrace::default()).collect();
        Box::new(Trace { out, spus, flows: 0, ghz, sample: now / SAMPLE_CYCLES, bytes: 0 })
    }

    pub fn has_failed(&self) -> bool {
        self.out.has_failed()
    }

    pub fn finish(mut self, now: u64) -> io::Result<()> {
        self.spus.iter_mut().for_each(|spu| spu.depth = 0);
        self.close_samples(now / SAMPLE_CYCLES + 2);
        self.out.close()
    }

    pub fn set_program(&mut self, spu: usize, image: &Arc<Image>) {
        self.spus[spu].image = image.clone();
    }

    pub fn frame(&mut self, name: &str, cycles: Range<u64>) {
        self.plain(FRAMES, "frame", name, cycles, format_args!(""));
    }

    pub fn ppu(&mut self, category: &'static str, name: &str, cycles: Range<u64>) {
        self.plain(PPU, category, name, cycles, format_args!(""));
    }

    /// A job or a stand-alone program.
    pub fn job(&mut self, spu: usize, name: &str, label: &str, cycles: Range<u64>) {
        self.plain(
            spu_track(spu),
            "job",
            name,
            cycles,
            format_args!(r#","job":{}"#, Quoted(label)),
        );
    }

    pub fn upload(&mut self, spu: usize, with_code: bool, bytes: u32, cycles: Range<u64>) {
        let name = if with_code { "code upload" } else { "data upload" };
        self.plain(spu_track(spu), "upload", name, cycles, format_args!(r#","size":{bytes}"#));
    }

    pub fn fault(&mut self, fault: &Fault, now: u64) {
        let (name, message) = (format!("fault: {}", fault.kind), fault.to_string());
        self.plain(
            spu_track(fault.spu),
            "fault",
            &name,
            now..now,
            format_args!(r#","message":{}"#, Quoted(&message)),
        );
    }

    /// A command, on the track of its queue entry, since those of one SPU overlap.
    pub fn transfer(
        &mut self,
        spu: usize,
        slot: u32,
        command: &Command,
        cycles: Range<u64>,
        awaited: bool,
    ) {
        let (state, track) = (&mut self.spus[spu], (TRANSFERS, 1000 + 100 * spu as u32 + slot));
        if state.named_slots >> slot & 1 == 0 {
            state.named_slots |= 1 << slot;
            self.out.name("thread", track, &format!("SPU {spu} DMA {slot}"));
        }
        let mut flow = Flow::None;
        if awaited {
            self.flows += 1;
            flow = Flow::Out(self.flows);
            state.awaited = Some(Awaited { flow: self.flows, command: command.clone() });
        }
        let (ea, ls) = command.elements.first().map_or((0, 0), |first| (first.ea, first.ls));
        let args = format_args!(
            r#","size":{},"ea":"{ea:#x}","ls":"{ls:#x}","tag":{},"elements":{}{}"#,
            command.bytes(),
            command.tag,
            command.elements.len(),
            LineArg("line", state.image.debug.line(command.site.user_pc)),
        );
        self.out.slice(Slice {
            track,
            category: "dma",
            name: command.kind.name,
            cycles,
            flow,
            args,
        });
    }

    pub fn wait(
        &mut self,
        spu: usize,
        class: CycleClass,
        cycles: Range<u64>,
        site: Site,
        tags: u32,
    ) {
        let state = &mut self.spus[spu];
        let (awaited, debug) = (state.awaited.take(), &state.image.debug);
        let (name, cause) = match class {
            CycleClass::DmaWait => ("DMA wait", "tags"),
            CycleClass::QueueFull => ("DMA wait", "queue full"),
            CycleClass::Atomic => ("atomic wait", "atomic status"),
            CycleClass::Channel => ("channel wait", "channel"),
            _ => return,
        };
        let tags: Vec<usize> =
            tags_of(if class == CycleClass::DmaWait { tags } else { 0 }).collect();
        let awaited = awaited.filter(|_| name == "DMA wait");
        let transfer = fmt::from_fn(|f| {
            let Some(Awaited { command, .. }) = &awaited else { return Ok(()) };
            let issued = LineArg("issued_at", debug.line(command.site.user_pc));
            write!(f, r#","transfer":"{command}"{issued}"#)
        });
        let line = LineArg("line", debug.line(site.user_pc));
        let args = format_args!(r#","cause":"{cause}","tags":{tags:?}{line}{transfer}"#);
        let flow = awaited.as_ref().map_or(Flow::None, |awaited| Flow::In(awaited.flow));
        self.out.slice(Slice {
            track: spu_track(spu),
            category: "stall",
            name,
            cycles,
            flow,
            args,
        });
    }

    /// Notes `bytes` sent by an SPU, and how many commands its queue now holds.
    pub fn sample(&mut self, spu: usize, now: u64, bytes: u32, depth: usize) {
        self.close_samples(now / SAMPLE_CYCLES);
        self.bytes += u64::from(bytes);
        let state = &mut self.spus[spu];
        (state.depth, state.peak_depth) = (depth, state.peak_depth.max(depth));
    }

    /// Writes the samples before `next`. After the second, they would all be the same.
    fn close_samples(&mut self, next: u64) {
        for sample in (self.sample..next).take(2) {
            let cycle = sample * SAMPLE_CYCLES;
            let rate = std::mem::take(&mut self.bytes) as f64 * self.ghz / SAMPLE_CYCLES as f64;
            self.out.counter(CELL, "DMA bandwidth", cycle, "GB/s", format_args!("{rate:.2}"));
            for (spu, state) in self.spus.iter_mut().enumerate() {
                let peak = std::mem::replace(&mut state.peak_depth, state.depth);
                if state.written_depth.replace(peak) != Some(peak) {
                    self.out.counter(
                        TRANSFERS,
                        &format!("SPU {spu} queue depth"),
                        cycle,
                        "commands",
                        peak,
                    );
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
        args: fmt::Arguments<'_>,
    ) {
        self.out.slice(Slice { track, category, name, cycles, flow: Flow::None, args });
    }
}
