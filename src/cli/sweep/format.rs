//! A sweep's rows, as a table or as CSV.

use spu_sim::Machine;
use spu_sim::profile::Bound;

use super::Measures;
use super::grid::Grid;
use crate::cli::figures::Columns;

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

    pub fn results(&self, it: &Measures, machine: &Machine, speed_up: Option<f64>) -> Vec<String> {
        let ms = |cycles: f64| cycles * machine.milliseconds(1);
        let speed_up = speed_up.map(|ratio| format!("{ratio:.2}")).unwrap_or_default();
        let (jobs, bound) = (format!("{:.0}", it.jobs), it.bound.name().to_owned());
        let times = [it.frame, it.worst, it.without_dma_wait];
        match self {
            Format::Table(_) => {
                [times.map(|time| format!("{:.4}", ms(time))), [speed_up, jobs, bound]].concat()
            }
            Format::Csv => [
                &[format!("{:.6}", ms(it.frame))][..],
                &times.map(|time| format!("{time:.0}")),
                &[speed_up, jobs, bound, format!("{:016x}", it.digest), String::new()],
            ]
            .concat(),
        }
    }

    /// The fault's kind, in the last column.
    pub fn fault(&self, kind: &str) -> Vec<String> {
        let mut cells = vec![String::new(); self.headings().len() - 1];
        cells.push(if matches!(self, Format::Csv) { kind.into() } else { format!("{kind} fault") });
        cells
    }

    /// No cell holds a comma or a quote: all are numbers, or names of ours.
    pub fn line(&self, settings: &[String], results: &[String]) -> String {
        let cells = [settings, results].concat();
        match self {
            Format::Table(columns) => columns.line(&cells),
            Format::Csv => cells.join(",") + "\n",
        }
    }
}
