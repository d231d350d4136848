//! A sweep's rows, as a table or as CSV.

use spu_report::record::RunRecord;
use spu_sim::profile::Bound;

use super::grid::Grid;
use crate::figures::Columns;

/// Rows are written as their runs end, so a table's widths are fixed beforehand.
pub enum Format {
    Table(Columns),
    Csv,
}

impl Format {
    const TABLE: [&str; 6] =
        ["ms a frame", "worst ms", "no DMA wait", "speed-up", "jobs", "bound by"];
    const CSV: [&str; 9] = [
        "frame_ms",
        "frame_cycles",
        "worst_frame_cycles",
        "frame_cycles_without_dma_wait",
        "speed_up",
        "jobs",
        "bound",
        "digest",
        "fault",
    ];

    pub fn table(grid: &Grid) -> Format {
        let mut rows: Vec<_> = grid.points.iter().map(|point| point.labels.clone()).collect();
        let mut headings = Self::TABLE.map(|heading| format!("{heading:5}"));
        let longest_bound = Bound::ALL.iter().map(|bound| bound.name()).max_by_key(|it| it.len());
        headings[Self::TABLE.len() - 1] = longest_bound.unwrap_or_default().into();
        rows.push([&grid.names[..], &headings].concat());
        Format::Table(Columns::fitting(&rows, grid.names.len()))
    }

    pub fn headings(&self) -> Vec<String> {
        let headings = if matches!(self, Format::Csv) { &Self::CSV[..] } else { &Self::TABLE };
        headings.iter().map(|&heading| heading.into()).collect()
    }

    /// The cells of a run that finished, in the order of the headings. Times are the mean frame's.
    pub fn results(&self, run: &RunRecord, speed_up: Option<f64>) -> Vec<String> {
        let verdict = run.verdict.as_ref().expect("a sweep is profiled");
        let frame = run.per_frame(verdict.cycles);
        let worst = run.worst_frame().unwrap_or(0) as f64;
        let times = [frame, worst, run.per_frame(verdict.cycles_without_dma_wait)];
        let jobs = run.profile.iter().flatten().map(|program| program.jobs).sum();

        let mut cells = Vec::new();
        match self {
            Format::Table(_) => {
                cells.extend(times.map(|cycles| format!("{:.4}", run.to_milliseconds(cycles))));
            }
            Format::Csv => {
                cells.push(format!("{:.6}", run.to_milliseconds(frame)));
                cells.extend(times.map(|cycles| format!("{cycles:.0}")));
            }
        }
        cells.push(speed_up.map(|ratio| format!("{ratio:.2}")).unwrap_or_default());
        cells.push(format!("{:.0}", run.per_frame(jobs)));
        cells.push(verdict.bound.name().into());
        if let Format::Csv = self {
            let no_fault = String::new();
            cells.extend([run.digest.clone().unwrap_or_default(), no_fault]);
        }
        cells
    }

    /// The fault's kind, in the last column.
    pub fn fault(&self, kind: &str) -> Vec<String> {
        let mut cells = vec![String::new(); self.headings().len() - 1];
        cells.push(if matches!(self, Format::Csv) { kind.into() } else { format!("{kind} fault") });
        cells
    }

    /// No cell holds a comma or a quote: all are numbers, names of ours, or checked names of variants.
    pub fn line(&self, settings: &[String], results: &[String]) -> String {
        let cells = [settings, results].concat();
        match self {
            Format::Table(columns) => columns.line(&cells),
            Format::Csv => cells.join(",") + "\n",
        }
    }
}
