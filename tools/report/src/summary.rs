//! What the page says first: the fault, and the verdict.

use serde_json::{Value, json};
use spu_sim::profile::Bound;
use spu_sim::{Config, CycleClass, Fault, Place, Profile};

use crate::code::classes;
use crate::packed::clip;
use crate::record::{RunRecord, VerdictRecord};
use crate::sources::Sources;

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

pub fn verdict(verdict: &VerdictRecord) -> Value {
    let cause = |&bound: &Bound| {
        let share = verdict.share(bound);
        json!({ "name": bound.name(), "phrase": bound.to_string(), "share": share })
    };
    json!({
        "bound": cause(&verdict.bound),
        "causes": Bound::ALL.iter().map(cause).collect::<Value>(),
        "remedy": verdict.remedy,
        "withoutDmaWait": verdict.cycles_without_dma_wait,
    })
}

/// The first of `count` faults.
pub fn fault<'a>(
    fault: &'a Fault,
    count: u64,
    profile: Option<&'a Profile>,
    sources: &mut Sources<'a>,
) -> Value {
    let mut place = |place: &'a Place| {
        // The latest program that has this line's text, and best this line at this address.
        let programs = profile.iter().flat_map(|profile| &profile.programs);
        let debug = programs
            .map(|program| &program.image.debug)
            .filter(|debug| {
                let text = place.line.as_ref().and_then(|line| debug.source_text(line));
                text.is_some() && text == place.text.as_deref()
            })
            .max_by_key(|debug| debug.line(place.pc) == place.line.as_ref());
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
        "job": fault.job,
        "count": count,
        "place": place(&fault.place),
        "other": fault.other.as_ref().map(place),
    })
}
