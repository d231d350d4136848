//! The table of two runs.

use std::collections::BTreeSet;

use spu_harness::figures::{Columns, excerpt, grouped};
use spu_report::record::RunRecord;
use spu_sim::CycleClass;

use super::run::{Costs, Metric, Run};

/// How many fragments, and how many lines, are shown.
const MOST_CHANGED: usize = 6;

type Row = Vec<String>;

pub fn render(runs: &[Run; 2]) -> String {
    let mut rows = vec![["", &runs[0].name, &runs[1].name, "change"].map(String::from).to_vec()];
    rows.extend(about(runs));
    let whole = if runs[0].counts_by_frame { "in a frame" } else { "in all" };
    add_section(&mut rows, whole, totals(runs));
    let classes = CycleClass::ALL.iter().filter_map(|&class| {
        total(runs, &class.to_string(), |run| Some(run.total.cycle_classes[class]))
    });
    add_section(&mut rows, "SPU cycles by class", classes.collect());
    if runs.iter().all(|run| run.record.profile.is_some()) {
        let fragments = runs.each_ref().map(Run::fragments);
        add_section(&mut rows, "fragments that changed most", most_changed(&fragments));
        let lines = runs.each_ref().map(Run::lines);
        add_section(&mut rows, "lines that changed most", most_changed(&lines));
    }
    let columns = Columns::fitting(&rows, 1);
    rows.iter().map(|row| columns.line(row)).collect()
}

/// The rows that say what kind of runs they were.
fn about(runs: &[Run; 2]) -> Vec<Row> {
    let row = |label: &str, text: fn(&RunRecord) -> Option<String>| {
        let cells = runs.each_ref().map(|run| text(&run.record));
        let is_shown = cells.iter().any(Option::is_some);
        let [before, after] = cells.map(|cell| cell.map_or("-".into(), |text| excerpt(&text, 40)));
        is_shown.then(|| vec![label.into(), before, after])
    };
    fn positive(number: usize) -> Option<String> {
        (number > 0).then(|| grouped(number as u64))
    }
    let mut digests = row("memory digest", |run| run.digest.clone());
    if let Some(row) = &mut digests {
        let change = if row[1] == row[2] { "same" } else { "differs" };
        row.push(change.into());
    }
    let rows = [
        row("bound by", |run| Some(run.verdict.as_ref()?.bound.name().into())),
        row("ending", |run| Some(run.outcome.ending.to_string())),
        row("fault", |run| Some(run.outcome.fault.as_ref()?.kind.clone())),
        row("SPUs", |run| positive(run.spus.len())),
        row("frames", |run| positive(run.frame_cycles.len())),
        digests,
    ];
    rows.into_iter().flatten().collect()
}

fn totals(runs: &[Run; 2]) -> Vec<Row> {
    let metric = |metric: Metric| {
        figures(&metric.to_string(), runs.each_ref().map(|run| run.metric(metric)))
    };
    let rows = [
        metric(Metric::Cycles),
        metric(Metric::WorstFrame),
        total(runs, "cycles with no DMA wait", |run| {
            Some(run.verdict.as_ref()?.cycles_without_dma_wait)
        }),
        metric(Metric::Instructions),
        total(runs, "DMA transfers", |run| Some(run.total.dma_transfers)),
        metric(Metric::DmaBytes),
    ];
    rows.into_iter().flatten().collect()
}

fn total(runs: &[Run; 2], label: &str, of: impl Fn(&RunRecord) -> Option<u64>) -> Option<Row> {
    figures(label, runs.each_ref().map(|run| of(&run.record).map(|total| run.scaled(total))))
}

fn add_section(table: &mut Vec<Row>, title: &str, rows: Vec<Row>) {
    if !rows.is_empty() {
        table.extend([vec![], vec![title.into()]]);
    }
    for mut row in rows {
        row[0].insert_str(0, "  ");
        table.push(row);
    }
}

/// A row, unless neither run has anything to show.
fn figures(label: &str, values: [Option<f64>; 2]) -> Option<Row> {
    let [before, after] = values.map(|value| value.map_or("-".into(), number));
    let change = values[0].zip(values[1]).map(|(before, after)| change(before, after));
    let shown = values.iter().flatten().any(|&value| value > 0.0);
    shown.then(|| vec![label.into(), before, after, change.unwrap_or_default()])
}

fn most_changed(runs: &[Costs; 2]) -> Vec<Row> {
    let keys: BTreeSet<&String> = runs.iter().flat_map(Costs::keys).collect();
    let mut changes = Vec::new();
    for key in keys {
        let [before, after] = runs.each_ref().map(|costs| costs.get(key));
        let values = [before, after].map(|cost| cost.map(|cost| cost.cycles));
        let size = (values[1].unwrap_or(0.0) - values[0].unwrap_or(0.0)).abs();
        if size > 0.0
            && let Some(row) = after.or(before).and_then(|cost| figures(&cost.label, values))
        {
            changes.push((size, row));
        }
    }
    changes.sort_by(|(first, _), (second, _)| second.total_cmp(first));
    changes.into_iter().take(MOST_CHANGED).map(|(_, row)| row).collect()
}

pub fn number(value: f64) -> String {
    grouped(value.round() as u64)
}

pub fn change(before: f64, after: f64) -> String {
    if after == before {
        String::new()
    } else if before == 0.0 {
        "new".into()
    } else {
        format!("{:+.2}%", 100.0 * (after - before) / before)
    }
}
