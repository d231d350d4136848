//! The verdict and the profile, with the text of their lines.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use spu_sim::Cycles;
use spu_sim::profile::{Bound, DmaWait, FunctionProfile, LineProfile, Profile, ProgramProfile};

use super::{Advice, CounterRecord, PlaceRecord, PpuWorkRecord, StageRecord, ZoneRecord, names};
use crate::{SourceText, advice};

/// How many lines a verdict names.
const COSTLIEST_LINES: usize = 3;
/// How many rows its table has for the PPU's work.
const PPU_ROWS: usize = 10;

/// What bounds a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VerdictRecord {
    /// The largest cause.
    #[serde(with = "names::bound")]
    pub bound: Bound,
    /// What usually helps against it, in any program.
    pub remedy: String,
    /// Each cause's part of the time, by its name.
    shares: BTreeMap<String, f64>,
    /// The time that was shared out: the run's, less what the PPU spent after a fault.
    #[serde(default)]
    pub cycles: u64,
    /// `cycles` on a machine whose transfers take no time.
    pub cycles_without_dma_wait: u64,
    /// The fewest cycles that any order of the same work needs.
    #[serde(default)]
    pub total_work_cycles: Option<u64>,
    /// The fewest that any number of SPUs need for the same jobs, if those came in stages or graphs.
    #[serde(default)]
    pub critical_path_cycles: Option<u64>,
    /// The lines of all programs that have most cycles of their own.
    pub lines: Vec<CostlyLine>,
    /// What to change in this program: first against `bound`, and then by what it could save.
    #[serde(default)]
    pub advice: Vec<Advice>,
    /// The cycles by stage and update type.
    #[serde(default)]
    pub stages: Vec<StageRecord>,
    /// The work that the PPU declared.
    #[serde(default)]
    pub ppu_work: Vec<PpuWorkRecord>,
}

/// A line that a verdict names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CostlyLine {
    /// The name of its program.
    pub fragment: String,
    /// The line.
    #[serde(flatten)]
    pub line: LineRecord,
}

impl VerdictRecord {
    pub(super) fn new(profile: &Profile, programs: &[ProgramRecord], spus: u64) -> VerdictRecord {
        let verdict = &profile.verdict;
        let mut lines: Vec<(&ProgramRecord, &LineRecord)> = Vec::new();
        for program in programs {
            let own = program.lines.iter().filter(|line| line.own_cycles() > 0);
            lines.extend(own.map(|line| (program, line)));
        }
        lines.sort_by_key(|(_, line)| Reverse(line.own_cycles()));
        let costliest = lines.into_iter().take(COSTLIEST_LINES).map(|(program, line)| CostlyLine {
            fragment: program.name.clone(),
            line: line.clone(),
        });
        let shares = Bound::ALL.iter().map(|&bound| (bound.name().into(), verdict.share(bound)));
        VerdictRecord {
            bound: verdict.bound,
            remedy: verdict.remedy.into(),
            shares: shares.collect(),
            cycles: verdict.cycles,
            cycles_without_dma_wait: verdict.cycles_without_dma_wait,
            total_work_cycles: Some(verdict.total_work),
            critical_path_cycles: verdict.critical_path,
            lines: costliest.collect(),
            advice: advice::for_profile(profile, spus),
            stages: profile.stages.iter().map(|stage| StageRecord::new(stage, profile)).collect(),
            ppu_work: profile.ppu_work.iter().map(PpuWorkRecord::from).collect(),
        }
    }

    /// [`VerdictRecord::remedy`], unless there is advice against the bound.
    pub fn remedy_without_advice(&self) -> Option<&str> {
        let has_advice = self.advice.first().is_some_and(|advice| advice.cause == self.bound);
        (!has_advice).then_some(&self.remedy)
    }

    /// The PPU's rows of the table, each a name and its cycles. The cheapest of many share one.
    pub fn ppu_rows(&self) -> Vec<(String, u64)> {
        let mut rows: Vec<_> =
            self.ppu_work.iter().map(|it| (it.name.clone(), it.cycles())).collect();
        if rows.len() > PPU_ROWS {
            rows.sort_by_key(|&(_, cycles)| Reverse(cycles));
            let rest = rows.split_off(PPU_ROWS - 1);
            rows.push(("the rest".into(), rest.iter().map(|(_, cycles)| cycles).sum()));
        }
        rows
    }

    /// Whether any job has updated instances, which a stand-alone program has none of.
    pub fn has_instances(&self) -> bool {
        self.stages.iter().flat_map(|stage| &stage.parts).any(|part| part.instances > 0)
    }

    /// The part of the time that is due to `bound`, from 0 to 1.
    pub fn share(&self, bound: Bound) -> f64 {
        self.shares.get(bound.name()).copied().unwrap_or(0.0)
    }
}

/// The jobs of one fragment, or a stand-alone program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProgramRecord {
    /// The update type's name, or `program`.
    pub name: String,
    /// How many jobs ran it.
    pub jobs: u64,
    /// All their cycles.
    pub cycles: u64,
    /// `cycles` by class.
    #[serde(with = "names::tally")]
    pub cycle_classes: Cycles,
    /// Those that belong to no instruction.
    pub unplaced_cycles: u64,
    /// The costliest first.
    pub functions: Vec<FunctionRecord>,
    /// The costliest first.
    pub lines: Vec<LineRecord>,
    /// Each is followed by those within it, the costliest first.
    #[serde(default)]
    pub zones: Vec<ZoneRecord>,
    /// In the order of their names.
    #[serde(default)]
    pub counters: Vec<CounterRecord>,
}

impl From<&ProgramProfile> for ProgramRecord {
    fn from(program: &ProgramProfile) -> ProgramRecord {
        let source = SourceText::new(&program.image.debug);
        let lines = program.lines.iter().map(|line| LineRecord::new(program, line, &source));
        ProgramRecord {
            name: program.name.to_string(),
            jobs: program.jobs,
            cycles: program.cycles.total(),
            cycle_classes: program.cycles,
            unplaced_cycles: program.unplaced.total(),
            functions: program.functions.iter().map(FunctionRecord::from).collect(),
            lines: lines.collect(),
            zones: program.zones.iter().map(ZoneRecord::from).collect(),
            counters: program.counters.iter().map(CounterRecord::from).collect(),
        }
    }
}

/// One function's own instructions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionRecord {
    /// Its symbol, if it has one.
    pub name: Option<String>,
    /// Instructions executed.
    pub instructions: u64,
    /// Their cycles.
    pub cycles: u64,
    /// `cycles` by class.
    #[serde(with = "names::tally")]
    pub cycle_classes: Cycles,
}

impl From<&FunctionProfile> for FunctionRecord {
    fn from(function: &FunctionProfile) -> FunctionRecord {
        FunctionRecord {
            name: function.name.clone(),
            instructions: function.instructions,
            cycles: function.cycles.total(),
            cycle_classes: function.cycles,
        }
    }
}

/// One source line, with the library code that it calls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LineRecord {
    /// Its file. Without one, this is the code of `function` that no line accounts for.
    pub file: Option<String>,
    /// Its number.
    pub line: Option<u32>,
    /// Its text, if that is known.
    pub text: Option<String>,
    /// The function that it is in.
    pub function: Option<String>,
    /// Instructions executed.
    pub instructions: u64,
    /// Their cycles.
    pub cycles: u64,
    /// `cycles` by class.
    #[serde(with = "names::tally")]
    pub cycle_classes: Cycles,
    /// The part of `cycles` that is the job system's: streaming, and getting ready for that.
    #[serde(default)]
    pub overhead_cycles: u64,
    /// Its waits for DMA, the costliest first.
    pub dma_waits: Vec<DmaWaitRecord>,
}

impl LineRecord {
    fn new(program: &ProgramProfile, row: &LineProfile, source: &SourceText<'_>) -> LineRecord {
        let line = row.line.as_ref();
        LineRecord {
            file: line.map(|line| line.file.to_string()),
            line: line.map(|line| line.line),
            text: line.and_then(|line| source.line(line)),
            function: row.function.clone(),
            instructions: row.instructions,
            cycles: row.cycles.total(),
            cycle_classes: row.cycles,
            overhead_cycles: row.overhead.total(),
            dma_waits: program.dma_waits_at(row).map(DmaWaitRecord::from).collect(),
        }
    }

    /// The cycles that are not overhead.
    pub fn own_cycles(&self) -> u64 {
        self.cycles.saturating_sub(self.overhead_cycles)
    }

    /// `file:line`, or whatever else is known of where it is.
    pub fn place(&self) -> String {
        match (&self.file, self.line, &self.function) {
            (Some(file), Some(line), _) => format!("{file}:{line}"),
            (_, _, Some(function)) => format!("{function} (no source lines)"),
            _ => "code without symbols".into(),
        }
    }
}

/// The waits at one line that were ended by transfers from one place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DmaWaitRecord {
    /// The transfers' command: `get`, `putl` and so on.
    pub command: Option<String>,
    /// Where they were issued.
    pub issued_at: Option<PlaceRecord>,
    /// How many waits there were.
    pub waits: u64,
    /// How long they were in all.
    pub cycles: u64,
    /// The bytes of those transfers.
    pub bytes: u64,
}

impl From<&DmaWait> for DmaWaitRecord {
    fn from(wait: &DmaWait) -> DmaWaitRecord {
        DmaWaitRecord {
            command: wait.command.map(String::from),
            issued_at: wait.issued_at.as_ref().map(PlaceRecord::from),
            waits: wait.waits,
            cycles: wait.cycles,
            bytes: wait.bytes,
        }
    }
}
