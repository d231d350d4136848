//! What the page says first: the fault, and the verdict.

use serde_json::{Value, json};
use spu_sim::profile::{Bound, ProgramProfile};
use spu_sim::{Config, CycleClass, Place};

use crate::code::{Faulted, classes};
use crate::packed::clip;
use crate::record::{Advice, PartRecord, RunRecord, StageRecord};
use crate::sources::Sources;
use crate::timeline::FirstFault;

pub fn machine(run: &RunRecord, config: &Config) -> Value {
    json!({
        "ghz": config.machine.clock.ghz,
        "checked": config.check,
        "cycles": run.cycles,
        "instructions": run.total.instructions,
        "transfers": run.total.dma_transfers,
        "bytes": run.total.dma_bytes,
        "classes": CycleClass::ALL.iter().map(|class| class.name()).collect::<Value>(),
        "spus": run.spus.iter().map(|spu| classes(&spu.cycle_classes)).collect::<Value>(),
    })
}

/// Its figures are shown for the mean of so many `frames`, or for the whole run if that is 0.
pub fn verdict(run: &RunRecord, frames: u64) -> Value {
    let Some(verdict) = &run.verdict else { return Value::Null };
    let cause = |&bound: &Bound| {
        let share = verdict.share(bound);
        json!({ "name": bound.name(), "phrase": bound.to_string(), "share": share })
    };
    let column =
        |(label, causes): (&str, &[Bound])| json!({ "label": label, "color": causes[0].name() });
    let stages = if verdict.has_instances() { &verdict.stages[..] } else { &[] };
    json!({
        "bound": cause(&verdict.bound),
        "causes": Bound::ALL.iter().map(cause).collect::<Value>(),
        "remedy": verdict.remedy_without_advice(),
        "advice": verdict.advice.iter().map(advice).collect::<Value>(),
        "note": run.has_undeclared_ppu().then_some(RunRecord::UNDECLARED_PPU),
        "frames": frames,
        "cycles": verdict.cycles,
        "withoutDmaWait": verdict.cycles_without_dma_wait,
        "totalWork": verdict.total_work_cycles,
        "criticalPath": verdict.critical_path_cycles,
        "columns": PartRecord::COLUMNS.map(column),
        "stages": stages.iter().map(stage).collect::<Value>(),
        "ppuWork": verdict.ppu_rows().into_iter().map(ppu_work).collect::<Value>(),
    })
}

fn advice(advice: &Advice) -> Value {
    json!({
        "cause": advice.cause.name(),
        "finding": advice.finding,
        "change": advice.change,
        "mostSaved": advice.most_saved_cycles,
        "fragment": advice.fragment.as_deref().map(clip),
        "file": advice.file.as_deref().map(clip),
        "line": advice.line,
    })
}

fn stage(stage: &StageRecord) -> Value {
    let part = |part: &PartRecord| {
        json!({
            "fragment": clip(&part.fragment),
            "jobs": part.jobs,
            "instances": part.instances,
            "columns": part.columns(),
        })
    };
    json!({
        "name": clip(&stage.name),
        "cycles": stage.cycles,
        "idle": stage.idle_cycles,
        "parts": stage.parts.iter().map(part).collect::<Value>(),
    })
}

fn ppu_work((name, cycles): (String, u64)) -> Value {
    json!({ "name": clip(&name), "cycles": cycles })
}

/// The instruction of a fault, in the latest of the programs of that name that has its line.
pub fn faulted<'a>(first: &FirstFault, programs: &'a [ProgramProfile]) -> Option<Faulted<'a>> {
    let place = &first.fault.place;
    let named = programs.iter().filter(|it| Some(clip(&it.name)) == first.program);
    let program = named.max_by_key(|program| likeness(program, place))?;
    Some(Faulted { program, pc: place.pc })
}

/// Whether a program has the text of a place's line, and whether it has that line at that address.
fn likeness(program: &ProgramProfile, place: &Place) -> (bool, bool) {
    let debug = &program.image.debug;
    let text = place.line.as_ref().and_then(|line| debug.source_text(line));
    (text.is_some() && text == place.text.as_deref(), debug.line(place.pc) == place.line.as_ref())
}

/// `programs` are those that the page shows.
pub fn fault<'a>(
    first: &'a FirstFault,
    faulted: Option<Faulted<'a>>,
    programs: &[&'a ProgramProfile],
    sources: &mut Sources<'a>,
) -> Value {
    let FirstFault { fault, stopped, count, .. } = first;
    let instruction = faulted.map(|faulted| {
        let program = programs.iter().position(|program| faulted.is_in(program));
        json!({ "program": program, "text": faulted.text() })
    });
    let mut place = |place: &'a Place| {
        // Of programs that are as like, the last is taken.
        let candidates = programs.iter().copied().chain(faulted.map(|it| it.program));
        let debug = candidates
            .filter(|program| likeness(program, place).0)
            .max_by_key(|program| likeness(program, place))
            .map(|program| &program.image.debug);
        json!({
            "at": sources.cite(debug, place.line.as_ref()),
            "in": place.function.as_deref().map(clip),
            "pc": place.pc,
        })
    };
    json!({
        "kind": fault.kind.name(),
        "cause": fault.cause,
        "help": fault.help,
        "spu": fault.spu,
        "cycle": fault.cycle,
        "stopped": stopped,
        "job": fault.job,
        "count": count,
        "place": place(&fault.place),
        "other": fault.other.as_ref().map(place),
        "instruction": instruction,
    })
}
