//! Where the cycles went, by fragment, function, line and instruction, and what bounds the run.
//!
//! Turn it on with [`Config::profile`](crate::Config::profile()) and read it with
//! [`Simulator::profile`](crate::Simulator::profile). Nothing is sampled: every cycle is counted, and
//! profiling changes no result and no timing.

mod collector;
mod ledger;
mod marks;
mod overhead;
mod period;
mod recut;
mod stages;
mod verdict;
mod workload;

use std::ops::Range;
use std::sync::Arc;

use spu_isa::image::{Image, SourceLine};

pub(crate) use collector::Collector;
pub use marks::{CounterProfile, ZoneProfile};
pub(crate) use period::Readiness;
pub use stages::{Merging, NodeProfile, PpuWork, StagePart, StageProfile};
pub use verdict::{Bound, Causes, Verdict};
pub use workload::{Helpers, StreamLayout, StreamShape, Uploaded, Workload};

use crate::fault::Place;
pub use crate::marks::Samples;
use crate::stats::{CycleClass, Cycles};

/// All that the machine has done so far.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// What bounds the run.
    pub verdict: Verdict,
    /// Each fragment and stand-alone program that has run, in the order of their first runs.
    pub programs: Vec<ProgramProfile>,
    /// Each stage that has had work, in the order of their first runs.
    pub stages: Vec<StageProfile>,
    /// The work that the PPU has declared.
    pub ppu_work: Vec<PpuWork>,
    /// What the frames would gain if their stages were one graph, if anything.
    pub merging: Option<Merging>,
    /// Cycles without work, summed over the SPUs.
    pub idle: u64,
}

impl Profile {
    /// The update type with this name. A stand-alone program's name is `program`.
    pub fn program(&self, name: &str) -> Option<&ProgramProfile> {
        self.programs.iter().find(|program| *program.name == *name)
    }

    /// The cycles of all SPUs: the same as [`Stats::total`](crate::Stats::total) has.
    pub fn total(&self) -> Cycles {
        let mut total: Cycles = self.programs.iter().map(|program| program.cycles).sum();
        total[CycleClass::Idle] += self.idle;
        total
    }

    /// The lines of all programs, the costliest first.
    pub fn hottest_lines(&self) -> Vec<(&ProgramProfile, &LineProfile)> {
        let mut lines: Vec<_> = (self.programs.iter())
            .flat_map(|program| program.lines.iter().map(move |line| (program, line)))
            .collect();
        lines.sort_by_key(|(_, line)| std::cmp::Reverse(line.cycles.total()));
        lines
    }
}

/// The jobs of one fragment, or a stand-alone program on all its SPUs.
///
/// `functions`, `lines` and `instructions` each add up to `cycles` less `unplaced`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProgramProfile {
    /// The update type's name, or `program`.
    pub name: Arc<str>,
    /// Its code and data, with their symbols, lines and source text.
    pub image: Arc<Image>,
    /// The [resident](crate::Work::resident) code that called it, such as the job manager.
    pub resident: Option<Arc<Image>>,
    /// The local store of its first job, in address order.
    pub map: Vec<Area>,
    /// How many jobs ran it.
    pub jobs: u64,
    /// All their cycles.
    pub cycles: Cycles,
    /// The cycles that belong to no instruction: the loading of jobs, and the last stretch of a job
    /// that a fault cut short.
    pub unplaced: Cycles,
    /// The costliest first.
    pub functions: Vec<FunctionProfile>,
    /// The costliest first.
    pub lines: Vec<LineProfile>,
    /// Those that ran, in address order.
    pub instructions: Vec<InstructionProfile>,
    /// The costliest first.
    pub dma_waits: Vec<DmaWait>,
    /// Each is followed by those within it, the costliest first.
    pub zones: Vec<ZoneProfile>,
    /// In the order of their names.
    pub counters: Vec<CounterProfile>,
}

impl ProgramProfile {
    /// The function with this name, if it ran.
    pub fn function(&self, name: &str) -> Option<&FunctionProfile> {
        self.functions.iter().find(|function| function.name.as_deref() == Some(name))
    }

    /// This line of `file`, if it ran.
    pub fn line(&self, file: &str, line: u32) -> Option<&LineProfile> {
        let wanted = SourceLine { file: file.into(), line };
        self.lines.iter().find(|row| row.line.as_ref() == Some(&wanted))
    }

    /// The image that `address` lies in: the program's own, or the job manager's.
    pub fn image_at(&self, address: u32) -> &Image {
        image_at(&self.image, self.resident.as_deref(), address)
    }

    /// The waits at `line`, the costliest first.
    pub fn dma_waits_at<'a>(&'a self, line: &'a LineProfile) -> impl Iterator<Item = &'a DmaWait> {
        self.dma_waits.iter().filter(|wait| {
            wait.at.line == line.line && (line.line.is_some() || wait.at.function == line.function)
        })
    }
}

fn image_at<'a>(image: &'a Image, resident: Option<&'a Image>, address: u32) -> &'a Image {
    let holds = |image: &&Image| image.segments.iter().any(|it| it.range().contains(&address));
    resident.filter(holds).unwrap_or(image)
}

/// A named stretch of the local store.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Area {
    /// What it holds: `code`, `stack` and so on.
    pub name: &'static str,
    /// Where it lies.
    pub addresses: Range<u32>,
}

/// One function's own instructions, with what was inlined into it and without what it calls.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionProfile {
    /// Its symbol or, in assembly without sizes, its label. `None` is all code that has neither.
    pub name: Option<String>,
    /// Instructions executed.
    pub instructions: u64,
    /// Their cycles.
    pub cycles: Cycles,
}

/// One source line, with the library and job-manager code that it calls.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LineProfile {
    /// `None` is the code of `function` that no line accounts for.
    pub line: Option<SourceLine>,
    /// The function that it is in; the first, if it was inlined into several.
    pub function: Option<String>,
    /// Instructions executed.
    pub instructions: u64,
    /// Their cycles.
    pub cycles: Cycles,
    /// The part of `cycles` that is the scheduler's: streaming, and getting ready for that.
    pub overhead: Cycles,
}

impl LineProfile {
    /// The cycles that are not overhead.
    pub fn own(&self) -> Cycles {
        self.cycles - self.overhead
    }
}

/// One instruction. A stall is charged to the instruction that waited, a miss to its branch, and
/// the issue cycle of a pair to the first of the two.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InstructionProfile {
    /// Its place in the local store.
    pub address: u32,
    /// How often it ran.
    pub executions: u64,
    /// Its cycles.
    pub cycles: Cycles,
}

/// The waits at one place that were ended by a transfer from one place.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DmaWait {
    /// Where the SPU waited, for a tag or for room in the queue.
    pub at: Place,
    /// Where the transfer was issued. `None` if a fault or an interrupt ended the wait.
    pub issued_at: Option<Place>,
    /// The transfer's command: `get`, `putl` and so on.
    pub command: Option<&'static str>,
    /// How many waits there were.
    pub waits: u64,
    /// How long they were in all.
    pub cycles: u64,
    /// The bytes of those transfers.
    pub bytes: u64,
}
