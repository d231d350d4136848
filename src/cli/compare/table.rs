//! The table of two runs.

use std::collections::BTreeSet;

use spu_sim::CycleClass;

use super::run::{Metric, Rows, Run};
use crate::cli::figures::{Columns, grouped};

/// How many fragments, and how many lines, are shown.
const MOST_CHANGED: usize = 6;

type Row = Vec<String>;

pub fn render(runs: &[Run; 2]) -> String {
    let texts = |label: &str, text: &dyn Fn(&Run) -> Option<String>| {
        let cells = runs.each_ref().map(text);
        let shown = cells.iter().any(Option::is_some);
        let [before, after] = cells.map(|cell| cell.unwrap_or_else(|| "-".into()));
        shown.then(|| vec![label.into(), before, after])
    };
    let positive = |number: usize| (number > 0).then(|| grouped(number as u64));
    let about = [
        texts("bound by", &|run| run.text("/verdict/bound")),
        texts("ending", &|run| run.text("/ending")),
        texts("fault", &Run::fault),
        texts("SPUs", &|run| positive(run.spus())),
        texts("frames", &|run| positive(run.frames())),
        texts("memory digest", &|run| run.text("/digest")).map(|row| {
            let same = if row[1] == row[2] { "same" } else { "differs" };
            [row, vec![same.into()]].concat()
        }),
    ];

    let total =
        |label: &str, pointer: &str| figures(label, runs.each_ref().map(|run| run.total(pointer)));
    let metric = |it: Metric| figures(&it.to_string(), runs.each_ref().map(|run| run.metric(it)));
    let totals = [
        metric(Metric::Cycles),
        metric(Metric::WorstFrame),
        total("cycles with no DMA wait", "/verdict/cycles_without_dma_wait"),
        metric(Metric::Instructions),
        total("DMA transfers", "/dma_transfers"),
        metric(Metric::DmaBytes),
    ];
    let classes = (CycleClass::ALL.iter())
        .filter_map(|class| total(&class.to_string(), &format!("/cycle_classes/{}", class.name())));

    let mut rows = vec![["", &runs[0].name, &runs[1].name, "change"].map(String::from).to_vec()];
    rows.extend(about.into_iter().flatten());
    let whole = if runs[0].counts_by_frame() { "in a frame" } else { "in all" };
    rows.extend(section(whole, totals.into_iter().flatten().collect()));
    rows.extend(section("SPU cycles by class", classes.collect()));
    if runs.iter().all(Run::is_profiled) {
        let [fragments, lines] = [Run::fragments, Run::lines].map(|it| runs.each_ref().map(it));
        rows.extend(section("fragments that changed most", most_changed(&fragments)));
        rows.extend(section("lines that changed most", most_changed(&lines)));
    }
    let columns = Columns::fitting(&rows, 1);
    rows.iter().map(|row| columns.line(row)).collect()
}

fn section(title: &str, mut rows: Vec<Row>) -> Vec<Row> {
    if !rows.is_empty() {
        rows.iter_mut().for_each(|row| row[0].insert_str(0, "  "));
        rows.splice(0..0, [vec![], vec![title.into()]]);
    }
    rows
}

/// A row, unless neither run has anything to show.
fn figures(label: &str, values: [Option<f64>; 2]) -> Option<Row> {
    let [before, after] = values.map(|value| value.map_or("-".into(), number));
    let change = values[0].zip(values[1]).map(|(before, after)| change(before, after));
    let shown = values.iter().flatten().any(|&value| value > 0.0);
    shown.then(|| vec![label.into(), before, after, change.unwrap_or_default()])
}

fn most_changed(runs: &[Rows; 2]) -> Vec<Row> {
    let keys: BTreeSet<_> = runs.iter().flat_map(Rows::keys).collect();
    let mut changes = Vec::new();
    for key in keys {
        let [before, after] = runs.each_ref().map(|rows| rows.get(key));
        let values = [before, after].map(|row| row.map(|(_, cycles)| *cycles));
        let size = (values[1].unwrap_or(0.0) - values[0].unwrap_or(0.0)).abs();
        let row = after.or(before).and_then(|(label, _)| figures(label, values));
        changes.extend(row.filter(|_| size > 0.0).map(|row| (size, row)));
    }
    changes.sort_by(|a, b| b.0.total_cmp(&a.0));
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
