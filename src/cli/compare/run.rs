//! One run, read back from its `--stats` file.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use spu_harness::figures::excerpt;
use spu_report::record::{Ending, LineRecord, RunRecord};
use spu_source::open_input;

/// The most characters in a row's label.
const LABEL_WIDTH: usize = 52;

/// A figure that a threshold can apply to.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Metric {
    /// Elapsed time; for games, that of the mean frame
    Cycles,
    /// The longest frame
    WorstFrame,
    /// Instructions executed
    Instructions,
    /// Cycles of waiting for DMA, summed over the SPUs
    DmaWait,
    /// Bytes moved by DMA
    DmaBytes,
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Metric::Cycles => "cycles",
            Metric::WorstFrame => "worst frame",
            Metric::Instructions => "instructions",
            Metric::DmaWait => "DMA wait cycles",
            Metric::DmaBytes => "DMA bytes",
        })
    }
}

/// A fragment or a line of a profile.
pub struct Cost {
    pub label: String,
    pub cycles: f64,
}

/// By a key that identifies the same fragment or line in any run.
pub type Costs = BTreeMap<String, Cost>;

pub struct Run {
    pub name: String,
    pub record: RunRecord,
    /// Whether totals are those of the mean frame, so that runs of different lengths compare.
    pub counts_by_frame: bool,
}

impl Run {
    pub fn open(path: &Path) -> Result<Run> {
        let name = path.display().to_string();
        let file = open_input(path).with_context(|| format!("cannot read {name}"))?;
        // PowerShell's `>` writes a byte-order mark, and often UTF-16.
        let text = DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
        match RunRecord::from_json(text) {
            Ok(record) => Ok(Run { name, record, counts_by_frame: false }),
            Err(error) if error.is_io() => bail!("cannot read {name}: {error}"),
            Err(error) if error.is_data() => {
                bail!("{name} is not from --stats of this or an earlier release: {error}")
            }
            Err(error) => bail!("{name} is not JSON: {error}"),
        }
    }

    /// What went wrong, unless the run finished well.
    pub fn failure(&self) -> Option<String> {
        let outcome = &self.record.outcome;
        let how = match (&outcome.fault, &outcome.error) {
            _ if outcome.ending == Ending::Finished => return None,
            (Some(fault), _) => format!("a {} fault", excerpt(&fault.kind, 40)),
            (None, Some(error)) => format!("{}: {}", outcome.ending, excerpt(error, 200)),
            (None, None) => outcome.ending.to_string(),
        };
        Some(format!("{} ended in {how}", self.name))
    }

    /// `total`, or its part of the mean frame.
    pub fn scaled(&self, total: u64) -> f64 {
        if self.counts_by_frame { self.record.per_frame(total) } else { total as f64 }
    }

    pub fn metric(&self, metric: Metric) -> Option<f64> {
        let total = &self.record.total;
        match metric {
            Metric::Cycles => self.record.cycles.map(|cycles| self.scaled(cycles)),
            Metric::WorstFrame => self.record.worst_frame().map(|cycles| cycles as f64),
            Metric::Instructions => Some(self.scaled(total.instructions)),
            Metric::DmaWait => Some(self.scaled(total.dma_wait_cycles)),
            Metric::DmaBytes => Some(self.scaled(total.dma_bytes)),
        }
    }

    pub fn fragments(&self) -> Costs {
        let mut costs = Costs::new();
        for program in self.record.profile.iter().flatten() {
            self.add(&mut costs, program.name.clone(), &program.name, program.cycles);
        }
        costs
    }

    /// An edit moves lines, so they are known by their text where the file has it. Lines with the
    /// same text are told apart by their order.
    pub fn lines(&self) -> Costs {
        let mut costs = Costs::new();
        for program in self.record.profile.iter().flatten() {
            let mut lines: Vec<&LineRecord> = program.lines.iter().collect();
            lines.sort_by_key(|line| line.line);
            let mut repeats = BTreeMap::<String, u32>::new();
            for line in lines {
                let place = line.place();
                let (identity, label) = match &line.text {
                    Some(text) => (text.clone(), format!("{place} | {text}")),
                    None => (place.clone(), place),
                };
                let repeat = repeats.entry(identity.clone()).or_default();
                *repeat += 1;
                let key = format!("{:?} {identity} {repeat}", program.name);
                self.add(&mut costs, key, &label, line.cycles);
            }
        }
        costs
    }

    /// Hot reload gives several programs of one name, whose costs add up.
    fn add(&self, costs: &mut Costs, key: String, label: &str, cycles: u64) {
        let new = Cost { label: excerpt(label, LABEL_WIDTH), cycles: 0.0 };
        costs.entry(key).or_insert(new).cycles += self.scaled(cycles);
    }
}
