//! One run, read back from its `--stats` file.

use std::collections::BTreeMap;
use std::fmt;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::Value;
use spu_source::open_input;

use crate::cli::ending::FINISHED;
use crate::cli::figures::excerpt;
use crate::cli::stats::FORMAT;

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

/// The rows of one part of a profile: by what identifies a row in any run, its label and cycles.
pub type Rows = BTreeMap<String, (String, f64)>;

pub struct Run {
    pub name: String,
    json: Value,
    /// What totals are divided by.
    divisor: Option<usize>,
}

impl Run {
    pub fn open(path: &Path) -> Result<Run> {
        let name = path.display().to_string();
        let file = open_input(path).with_context(|| format!("cannot read {name}"))?;
        // PowerShell's `>` writes a byte-order mark, and often UTF-16.
        let text = DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
        let json = match serde_json::from_reader(BufReader::new(text)) {
            Ok(keys) => Value::Object(keys),
            Err(error) if error.is_io() => bail!("cannot read {name}: {error}"),
            Err(error) if error.is_data() => bail!("{name} is not from --stats: {error}"),
            Err(error) => bail!("{name} is not JSON: {error}"),
        };
        if let Some(format) = json["format"].as_u64() {
            ensure!(
                format <= FORMAT.into(),
                "{name} has format {format}, and this release reads up to format {FORMAT}"
            );
        }
        ensure!(
            json["cycles"].is_u64() || json["ending"].is_string(),
            "{name} is not from --stats: it has no count of `cycles`"
        );
        Ok(Run { name, json, divisor: None })
    }

    /// Makes every total that of the mean frame, so that runs of different lengths compare.
    pub fn count_by_frame(&mut self) {
        self.divisor = Some(self.frames());
    }

    pub fn counts_by_frame(&self) -> bool {
        self.divisor.is_some()
    }

    pub fn frames(&self) -> usize {
        items(&self.json["frame_cycles"]).len()
    }

    pub fn spus(&self) -> usize {
        items(&self.json["spus"]).len()
    }

    pub fn fault(&self) -> Option<String> {
        let kind = || self.text("/fault/kind").unwrap_or_else(|| "unknown".into());
        (!self.json["fault"].is_null()).then(kind)
    }

    pub fn is_timed(&self) -> bool {
        self.json["cycles"].as_u64().is_some_and(|cycles| cycles > 0)
    }

    /// What went wrong, unless the run finished well.
    pub fn failure(&self) -> Option<String> {
        let how = match (self.fault(), self.text("/ending")) {
            (Some(kind), _) => format!("ended in a {kind} fault"),
            (None, Some(ending)) if ending == FINISHED => return None,
            (None, Some(ending)) => match self.json["error"].as_str() {
                Some(error) => format!("ended in {ending}: {}", excerpt(error, 200)),
                None => format!("ended in {ending}"),
            },
            // A file without `ending` has only its figures to tell by.
            (None, None) if !self.is_timed() => "took no simulated time".into(),
            (None, None) if self.stops_within_a_frame() => "stopped within a frame".into(),
            (None, None) => return None,
        };
        Some(format!("{} {how}", self.name))
    }

    fn stops_within_a_frame(&self) -> bool {
        let frames = items(&self.json["frame_cycles"]).iter().filter_map(Value::as_u64);
        let in_frames = frames.fold(0, u64::saturating_add);
        self.frames() > 0 && Some(in_frames) < self.json["cycles"].as_u64()
    }

    pub fn text(&self, pointer: &str) -> Option<String> {
        Some(excerpt(self.json.pointer(pointer)?.as_str()?, 40))
    }

    pub fn total(&self, pointer: &str) -> Option<f64> {
        self.scaled(self.json.pointer(pointer)?)
    }

    pub fn metric(&self, metric: Metric) -> Option<f64> {
        match metric {
            Metric::Cycles => self.total("/cycles"),
            Metric::WorstFrame => {
                items(&self.json["frame_cycles"]).iter().filter_map(Value::as_f64).reduce(f64::max)
            }
            Metric::Instructions => self.total("/instructions"),
            Metric::DmaWait => self.total("/dma_wait_cycles"),
            Metric::DmaBytes => self.total("/dma_bytes"),
        }
    }

    pub fn is_profiled(&self) -> bool {
        self.json["profile"].is_array()
    }

    pub fn fragments(&self) -> Rows {
        self.rows(items(&self.json["profile"]).iter().map(|program| {
            let name = program["name"].as_str().unwrap_or_default();
            (name.into(), name.into(), program)
        }))
    }

    /// An edit moves lines, so they are known by their text where the file has it. Lines with the
    /// same text are told apart by their order.
    pub fn lines(&self) -> Rows {
        let mut rows = Vec::new();
        for program in items(&self.json["profile"]) {
            let mut lines: Vec<_> = items(&program["lines"]).iter().collect();
            lines.sort_by_key(|row| row["line"].as_u64());
            let mut repeats = BTreeMap::new();
            for row in lines {
                let place = match (row["file"].as_str(), row["function"].as_str()) {
                    (Some(file), _) => format!("{file}:{}", row["line"]),
                    (None, function) => function.unwrap_or("(no symbols)").to_owned(),
                };
                let text = row["text"].as_str();
                let key = format!("{} {}", program["name"], text.unwrap_or(&place));
                let repeat = repeats.entry(key.clone()).and_modify(|n| *n += 1).or_insert(0);
                let label = text.map_or(place.clone(), |text| format!("{place} | {text}"));
                rows.push((format!("{key} {repeat}"), label, row));
            }
        }
        self.rows(rows)
    }

    fn rows<'a>(&self, entries: impl IntoIterator<Item = (String, String, &'a Value)>) -> Rows {
        let mut rows = Rows::new();
        for (key, label, entry) in entries {
            rows.entry(key).or_insert((excerpt(&label, 52), 0.0)).1 +=
                self.scaled(&entry["cycles"]).unwrap_or(0.0);
        }
        rows
    }

    fn scaled(&self, total: &Value) -> Option<f64> {
        Some(total.as_u64()? as f64 / self.divisor.unwrap_or(1) as f64)
    }
}

fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}
