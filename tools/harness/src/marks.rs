//! The tables of the zones and counters that a run's programs mark.

use spu_report::record::{CounterRecord, ProgramRecord, RunRecord, ZoneRecord};

use super::figures::{Columns, excerpt, grouped, mean, percent};

/// The most rows of one program in each table. The statistics and the report have them all.
const MOST_ROWS: usize = 24;

/// It is empty if nothing is marked.
pub fn render(run: &RunRecord, programs: &[ProgramRecord]) -> String {
    let frames = run.frame_cycles.len() as u64;
    let per_frame = if frames > 0 { " a frame" } else { "" };
    let zone = |program: &ProgramRecord, zone: &ZoneRecord| {
        vec![
            "  ".repeat(zone.depth) + &excerpt(&zone.name, 32),
            mean(zone.cycles, frames),
            format!("{:.1}%", percent(zone.cycles, program.cycles)),
            format!("{:.1}%", percent(zone.own_cycles, program.cycles)),
            format!("{:.0}%", percent(zone.cycle_classes.dma_wait(), zone.cycles)),
        ]
    };
    let counter = |_: &ProgramRecord, counter: &CounterRecord| {
        let sum = (!counter.is_plot).then(|| number(counter.sum / frames.max(1) as f64));
        vec![
            excerpt(&counter.name, 32),
            sum.unwrap_or_default(),
            mean(counter.times, frames),
            number(counter.least),
            number(counter.sum / counter.times as f64),
            number(counter.most),
        ]
    };
    let zones = format!("zone|cycles{per_frame}|share|own|DMA wait");
    let counters = format!("counter|sum{per_frame}|times{per_frame}|least|mean|most");
    table(&zones, programs, |program| &program.zones, zone)
        + &table(&counters, programs, |program| &program.counters, counter)
}

/// The rows of each program come under its name, if there are several programs.
fn table<T>(
    heading: &str,
    programs: &[ProgramRecord],
    items: fn(&ProgramRecord) -> &[T],
    row: impl Fn(&ProgramRecord, &T) -> Vec<String>,
) -> String {
    let mut rows = vec![heading.split('|').map(String::from).collect::<Vec<_>>()];
    let indent = if programs.len() > 1 { "  " } else { "" };
    for program in programs.iter().filter(|program| !items(program).is_empty()) {
        rows.extend((programs.len() > 1).then(|| vec![excerpt(&program.name, 32)]));
        let items = items(program);
        for item in items.iter().take(MOST_ROWS) {
            rows.push_mut(row(program, item))[0].insert_str(0, indent);
        }
        if items.len() > MOST_ROWS {
            rows.push(vec![format!("{indent}and {} more", items.len() - MOST_ROWS)]);
        }
    }
    if rows.len() == 1 {
        return String::new();
    }
    let columns = Columns::fitting(&rows, 1);
    rows.iter().map(|row| format!("  {}", columns.line(row))).collect()
}

/// "12,000", "-0.25", "1.00e100".
fn number(value: f64) -> String {
    let sign = if value < 0.0 { "-" } else { "" };
    match value.abs() {
        size if size >= 1e15 || size > 0.0 && size < 0.01 => format!("{value:.2e}"),
        size if size >= 100.0 || size.fract() == 0.0 => {
            sign.to_owned() + &grouped(size.round() as u64)
        }
        _ => format!("{value:.2}"),
    }
}
