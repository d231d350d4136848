//! The verdict and the profile, as `--stats` writes them.

use serde_json::{Map, Value, json};
use spu_sim::CycleClass;
use spu_sim::profile::{Bound, DmaWait, FunctionProfile, LineProfile, ProgramProfile};
use spu_sim::{Cycles, Profile};

use super::source_text::SourceText;
use super::stats::{merge, place};
use super::verdict::COSTLIEST_LINES;

pub fn verdict(profile: &Profile) -> Value {
    let verdict = &profile.verdict;
    let shares: Map<_, _> = Bound::ALL
        .iter()
        .map(|&bound| (bound.name().into(), verdict.share(bound).into()))
        .collect();
    let describe = |(program, row): (&ProgramProfile, _)| {
        let row = line(program, row, &SourceText::new(&program.image.debug));
        merge(json!({ "fragment": &*program.name }), row)
    };
    let lines = profile.hottest_lines().into_iter().take(COSTLIEST_LINES);
    json!({
        "bound": verdict.bound.name(),
        "remedy": verdict.remedy,
        "shares": shares,
        "cycles_without_dma_wait": verdict.cycles_without_dma_wait,
        "lines": lines.map(describe).collect::<Value>(),
    })
}

pub fn programs(profile: &Profile) -> Value {
    profile.programs.iter().map(program).collect()
}

fn program(program: &ProgramProfile) -> Value {
    let source = SourceText::new(&program.image.debug);
    let details = json!({
        "name": &*program.name,
        "jobs": program.jobs,
        "unplaced_cycles": program.unplaced.total(),
        "functions": program.functions.iter().map(function).collect::<Value>(),
        "lines": program.lines.iter().map(|row| line(program, row, &source)).collect::<Value>(),
    });
    merge(details, cycles(&program.cycles))
}

fn function(function: &FunctionProfile) -> Value {
    let details = json!({ "name": function.name, "instructions": function.instructions });
    merge(details, cycles(&function.cycles))
}

fn line(program: &ProgramProfile, row: &LineProfile, source: &SourceText<'_>) -> Value {
    let line = row.line.as_ref();
    let details = json!({
        "file": line.map(|line| &*line.file),
        "line": line.map(|line| line.line),
        "text": line.and_then(|line| source.line(line)),
        "function": row.function,
        "instructions": row.instructions,
        "dma_waits": program.dma_waits_at(row).map(dma_wait).collect::<Value>(),
    });
    merge(details, cycles(&row.cycles))
}

fn dma_wait(wait: &DmaWait) -> Value {
    json!({
        "command": wait.command,
        "issued_at": wait.issued_at.as_ref().map(place),
        "waits": wait.waits,
        "cycles": wait.cycles,
        "bytes": wait.bytes,
    })
}

/// The sum, and every class.
fn cycles(cycles: &Cycles) -> Value {
    let classes: Map<_, _> =
        CycleClass::ALL.iter().map(|&class| (class.name().into(), cycles[class].into())).collect();
    json!({ "cycles": cycles.total(), "cycle_classes": classes })
}
