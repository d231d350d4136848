//! The single jobs, transfers and waits of one frame, or of a run without frames.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use spu_isa::image::SourceLine;
use spu_sim::CycleClass;
use spu_sim::graph::{GraphRun, JobId, JobRun};
use spu_sim::trace::{Event, Racer, Transfer};

use super::graphs::{Gap, Graphs};
use crate::frames::Frame;
use crate::packed::{Packed, clip};

/// How many are kept at each end of an excerpt that has too many: of jobs, uploads and the PPU's
/// work; of transfers, waits and idle gaps; and of zones.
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
    role: Role,
}

/// What a job, or work of the PPU's, is in its graph.
#[derive(Clone, Copy, Debug, Default)]
struct Role {
    /// The number of its node among the frame's.
    node: Option<u32>,
    is_critical: bool,
}

impl Role {
    fn bits(self) -> u32 {
        2 * self.node.map_or(0, |node| node + 1) + u32::from(self.is_critical)
    }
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
    Idle(Gap),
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
    graphs: Graphs,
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
            Event::Idle { spu, graph, awaited, .. } => {
                (spu, What::Idle(self.graphs.gap(graph, awaited)))
            }
            Event::Graph { graph, critical_path, .. } => {
                self.graphs.add(cycles.clone(), graph, critical_path);
                return self.give_roles(cycles.start, graph, critical_path);
            }
            _ => return,
        };
        let (ends, each) = match what {
            What::Transfer { .. } | What::Wait { .. } | What::Idle(_) => (&mut self.fine, FINE),
            What::Zone { .. } => (&mut self.zones, ZONES),
            _ => (&mut self.coarse, COARSE),
        };
        if let Some(Span { cycles, .. }) =
            ends.push(Span { spu, cycles, what, role: Role::default() }, each)
        {
            let gap = self.gap.get_or_insert(cycles.clone());
            *gap = gap.start.min(cycles.start)..gap.end.max(cycles.end);
        }
    }

    /// Tells the jobs that are kept of a graph which nodes they belong to.
    fn give_roles(&mut self, kicked: u64, graph: &GraphRun, critical_path: &[JobId]) {
        let key = |job: &JobRun| (job.spu, job.cycles.clone());
        let mut roles = FxHashMap::default();
        for (place, node) in graph.nodes.iter().enumerate() {
            let role = Role { node: self.graphs.number_of(place), is_critical: false };
            roles.extend(node.jobs.iter().map(|job| (key(job), role)));
        }
        for &id in critical_path {
            roles.entry(key(graph.job(id))).and_modify(|role: &mut Role| role.is_critical = true);
        }
        // The PPU's clock may be ahead of the SPUs', so only its own spans show how far back to look.
        let is_earlier =
            |span: &Span| matches!(span.what, What::PpuWait(_)) && span.cycles.end < kicked;
        let spans = self.coarse.head.iter_mut().chain(&mut self.coarse.tail);
        for span in spans.rev().take_while(|span| !is_earlier(span)) {
            let spu = match span.what {
                What::Job { .. } => Some(span.spu),
                What::PpuWork(_) => None,
                _ => continue,
            };
            span.role = roles.get(&(spu, span.cycles.clone())).copied().unwrap_or(span.role);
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
    pub fn pack(
        &self,
        cycles: Range<u64>,
        frame: Option<Frame>,
        critical_path: Option<u64>,
    ) -> Arc<Excerpt> {
        let mut writer = Writer { end: cycles.start, ..Writer::default() };
        for span in self.coarse.iter().chain(self.fine.iter()).chain(self.zones.iter()) {
            writer.span(span);
        }
        Arc::new(Excerpt {
            cycles,
            frame,
            critical_path,
            gap: self.gap.clone(),
            spans: writer.packed,
            graphs: self.graphs.packed().clone(),
            lacks_nodes: self.graphs.has_left_out,
        })
    }
}

#[derive(Debug)]
pub struct Excerpt {
    pub cycles: Range<u64>,
    frame: Option<Frame>,
    critical_path: Option<u64>,
    pub gap: Option<Range<u64>>,
    spans: Packed,
    graphs: Packed,
    pub lacks_nodes: bool,
}

impl Excerpt {
    /// About how many bytes it needs, with those of its JSON.
    pub fn weight(&self) -> usize {
        self.spans.len() + self.graphs.len() + 200
    }

    pub fn to_json(&self) -> Value {
        json!({
            "start": self.cycles.start,
            "end": self.cycles.end,
            "frame": self.frame.as_ref().map(Frame::to_json),
            "gap": self.gap.as_ref().map(|gap| [gap.start, gap.end]),
            "spans": self.spans.to_base64(),
            "graphs": self.graphs.to_base64(),
            "criticalPath": self.critical_path,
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
    whys: FxHashMap<&'a str, u64>,
    /// The end of the span before.
    end: u64,
}

impl<'a> Writer<'a> {
    fn span(&mut self, span: &'a Span) {
        match &span.what {
            What::PpuWork(name) => self.write(span, ("work", name, None), &[span.role.bits()]),
            What::PpuWait(stage) => self.write(span, ("idle", stage, None), &[]),
            What::Job { name, label } => {
                self.write(span, ("job", name, None), &[span.role.bits()]);
                self.packed.text(label);
            }
            What::Idle(Gap { name, why, node }) => {
                self.write(
                    span,
                    ("gap", name, None),
                    &[Role { node: *node, is_critical: false }.bits()],
                );
                self.packed.shared_text(&mut self.whys, &why.as_str(), || why.clone());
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
        if self.packed.introduce(&mut self.notes, &note) {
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
