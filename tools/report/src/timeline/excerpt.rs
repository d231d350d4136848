//! The single jobs, transfers and waits of one frame, or of a run without frames.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use spu_isa::image::SourceLine;
use spu_sim::CycleClass;
use spu_sim::trace::{Event, Racer, Transfer};

use crate::frames::Frame;
use crate::packed::{Packed, clip};

/// How many are kept at each end of an excerpt that has too many: of jobs, uploads and the PPU's
/// work; of transfers and waits; and of zones.
const COARSE: usize = 2000;
const FINE: usize = 15_000;
const ZONES: usize = 30_000;
/// Zones within this many others have no lane.
const ZONE_LANES: usize = 4;

#[derive(Debug)]
struct Span {
    spu: usize,
    cycles: Range<u64>,
    what: What,
}

#[derive(Debug)]
enum What {
    PpuWork(String),
    PpuWait(String),
    Job { name: String, label: String },
    Zone { name: String, line: SourceLine, depth: u32 },
    Upload { with_code: bool, bytes: u32 },
    Transfer { slot: u32, transfer: Transfer, awaited: bool, is_racing: bool },
    Wait { class: CycleClass, line: Option<SourceLine>, tags: u32, has_transfer: bool },
}

/// The first and the last spans of a series.
#[derive(Debug, Default)]
struct Ends {
    head: Vec<Span>,
    tail: VecDeque<Span>,
}

impl Ends {
    /// Gives the span that had to make room.
    fn push(&mut self, span: Span, each: usize) -> Option<Span> {
        if self.head.len() < each {
            self.head.push(span);
            return None;
        }
        let dropped = if self.tail.len() == each { self.tail.pop_front() } else { None };
        self.tail.push_back(span);
        dropped
    }

    fn iter(&self) -> impl Iterator<Item = &Span> {
        self.head.iter().chain(&self.tail)
    }
}

/// An excerpt that is still being written.
#[derive(Debug, Default)]
pub struct Draft {
    coarse: Ends,
    fine: Ends,
    zones: Ends,
    /// The time in which spans are missing.
    gap: Option<Range<u64>>,
}

impl Draft {
    pub fn add(&mut self, cycles: Range<u64>, event: &Event<'_>) {
        let (spu, what) = match *event {
            Event::PpuWork { name, .. } => (0, What::PpuWork(clip(name))),
            Event::PpuWait { name, .. } => (0, What::PpuWait(clip(name))),
            Event::Work { spu, name, label, .. } => {
                (spu, What::Job { name: clip(name), label: clip(label) })
            }
            Event::Zone { spu, name, line, depth: depth @ ..ZONE_LANES, .. } => {
                (spu, What::Zone { name: clip(name), line: line.clone(), depth: depth as u32 })
            }
            Event::Upload { spu, with_code, bytes, .. } => (spu, What::Upload { with_code, bytes }),
            Event::Transfer { spu, slot, transfer, awaited, .. } => (
                spu,
                What::Transfer { slot, transfer: transfer.clone(), awaited, is_racing: false },
            ),
            Event::Wait { spu, class, line, tags, ended_by, .. } => {
                let has_transfer = ended_by.is_some();
                (spu, What::Wait { class, line: line.cloned(), tags, has_transfer })
            }
            _ => return,
        };
        let (ends, each) = match what {
            What::Transfer { .. } | What::Wait { .. } => (&mut self.fine, FINE),
            What::Zone { .. } => (&mut self.zones, ZONES),
            _ => (&mut self.coarse, COARSE),
        };
        if let Some(Span { cycles, .. }) = ends.push(Span { spu, cycles, what }, each) {
            let gap = self.gap.get_or_insert(cycles.clone());
            *gap = gap.start.min(cycles.start)..gap.end.max(cycles.end);
        }
    }

    /// Marks a transfer as a side of the fault, unless it has been dropped.
    pub fn mark(&mut self, racer: Racer) {
        let spans = self.fine.head.iter_mut().chain(&mut self.fine.tail);
        let candidates = spans.filter_map(|span| match &mut span.what {
            What::Transfer { transfer, is_racing, .. }
                if span.spu == racer.spu && transfer.id == racer.id =>
            {
                Some((span.cycles.start, is_racing))
            }
            _ => None,
        });
        let nearest = candidates.min_by_key(|(start, _)| start.abs_diff(racer.cycle));
        if let Some((_, is_racing)) = nearest {
            *is_racing = true;
        }
    }

    /// The name of the last job that an SPU had begun by this cycle.
    pub fn job_at(&self, spu: usize, cycle: u64) -> Option<&str> {
        let begun = self.coarse.iter().filter(|span| span.spu == spu && span.cycles.start <= cycle);
        let names = begun.filter_map(|span| match &span.what {
            What::Job { name, .. } => Some(name.as_str()),
            _ => None,
        });
        names.last()
    }

    pub fn is_empty(&self) -> bool {
        self.coarse.head.is_empty() && self.fine.head.is_empty()
    }

    /// What it holds, as the excerpt of these `cycles`, which may be those of a `frame`.
    pub fn pack(&self, cycles: Range<u64>, frame: Option<Frame>) -> Arc<Excerpt> {
        let mut writer = Writer { end: cycles.start, ..Writer::default() };
        for span in self.coarse.iter().chain(self.fine.iter()).chain(self.zones.iter()) {
            writer.span(span);
        }
        Arc::new(Excerpt { cycles, frame, gap: self.gap.clone(), spans: writer.packed })
    }
}

#[derive(Debug)]
pub struct Excerpt {
    pub cycles: Range<u64>,
    frame: Option<Frame>,
    pub gap: Option<Range<u64>>,
    spans: Packed,
}

impl Excerpt {
    /// About how many bytes it needs, with those of its JSON.
    pub fn weight(&self) -> usize {
        self.spans.len() + 200
    }

    pub fn to_json(&self) -> Value {
        json!({
            "start": self.cycles.start,
            "end": self.cycles.end,
            "frame": self.frame.as_ref().map(Frame::to_json),
            "gap": self.gap.as_ref().map(|gap| [gap.start, gap.end]),
            "spans": self.spans.to_base64(),
        })
    }
}

/// What many spans have in common: their kind, their name and their line.
type Note<'a> = (&'static str, &'a str, Option<&'a SourceLine>);

/// Writes what `page/spans.js` reads.
#[derive(Default)]
struct Writer<'a> {
    packed: Packed,
    notes: FxHashMap<Note<'a>, u64>,
    /// The end of the span before.
    end: u64,
}

impl<'a> Writer<'a> {
    fn span(&mut self, span: &'a Span) {
        match &span.what {
            What::PpuWork(name) => self.write(span, ("work", name, None), &[]),
            What::PpuWait(stage) => self.write(span, ("idle", stage, None), &[]),
            What::Job { name, label } => {
                self.write(span, ("job", name, None), &[]);
                self.packed.text(label);
            }
            What::Zone { name, line, depth } => {
                self.write(span, ("zone", name, Some(line)), &[*depth])
            }
            What::Upload { with_code, bytes } => {
                let name = if *with_code { "code upload" } else { "data upload" };
                self.write(span, ("upload", name, None), &[*bytes]);
            }
            What::Transfer { slot, transfer, awaited, is_racing } => {
                let Transfer { command, bytes, elements, tag, ea, ls, ref line, .. } = *transfer;
                let flags = [transfer.is_cut_short, *is_racing, *awaited];
                let slot = flags.into_iter().fold(*slot, |bits, flag| bits << 1 | u32::from(flag));
                let elements = elements as u32;
                let numbers = [slot, bytes, elements, tag.into(), ea, ls];
                self.write(span, ("transfer", command, line.as_ref()), &numbers);
            }
            What::Wait { class, line, tags, has_transfer } => {
                let numbers = [*tags, u32::from(*has_transfer)];
                self.write(span, ("wait", class.name(), line.as_ref()), &numbers);
            }
        }
    }

    /// A note is spelled out where it is first used.
    fn write(&mut self, span: &Span, note: Note<'a>, numbers: &[u32]) {
        let new = self.notes.len() as u64;
        let number = *self.notes.entry(note).or_insert(new);
        self.packed.number(number);
        if number == new {
            let (kind, name, line) = note;
            let file = line.map_or(String::new(), |line| clip(&line.file));
            for text in [kind, name, &file] {
                self.packed.text(text);
            }
            self.packed.number(line.map_or(0, |line| line.line.into()));
        }
        let Range { start, end } = span.cycles;
        self.packed.number(span.spu as u64);
        self.packed.signed(end as i64 - std::mem::replace(&mut self.end, end) as i64);
        self.packed.number(end - start);
        for &number in numbers.iter() {
            self.packed.number(number.into());
        }
    }
}
