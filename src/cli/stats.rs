//! The JSON that `--stats` writes.

use serde_json::{Map, Value, json};
use spu_sim::{CycleClass, Fault, FaultKind, Place, Simulator, SpuStats};

use super::ending::{Ending, Outcome};
use super::stats_profile;

/// Keys may be added without changing this; none is removed or changes its meaning.
pub const FORMAT: u32 = 1;

pub fn to_json(simulator: &Simulator, outcome: &Outcome<'_>) -> String {
    let stats = simulator.stats();
    let profile = simulator.profile().filter(|_| outcome.is_timed);
    let digest = simulator.memory().digest();
    let cycles = outcome.is_timed.then_some(stats.cycles);
    let run = json!({
        "format": FORMAT,
        "ending": outcome.ending.name(),
        "error": outcome.ending.message(),
        "cycles": cycles,
        "milliseconds": cycles.map(|cycles| simulator.config().machine.milliseconds(cycles)),
        "ppu_cycles": stats.ppu_cycles,
        "frame_cycles": outcome.frames,
        "digest": format!("{digest:016x}"),
        "fault": fault(&outcome.ending),
        "verdict": profile.as_ref().map(stats_profile::verdict),
        "profile": profile.as_ref().map(stats_profile::programs),
        "spus": stats.spus.iter().map(counts).collect::<Vec<_>>(),
    });
    format!("{:#}\n", merge(run, counts(&stats.total())))
}

fn counts(spu: &SpuStats) -> Value {
    let classes: Map<_, _> = CycleClass::ALL
        .iter()
        .map(|&class| (class.name().into(), spu.cycles[class].into()))
        .collect();
    json!({
        "instructions": spu.instructions,
        "dma_wait_cycles": spu.cycles.dma_wait(),
        "dma_transfers": spu.transfers,
        "dma_bytes": spu.bytes,
        "cycle_classes": classes,
    })
}

fn fault(ending: &Ending<'_>) -> Option<Value> {
    match ending {
        Ending::Fault(fault) => Some(spu_fault(fault)),
        Ending::BicError(error, _) => Some(bic_error(error)),
        Ending::Interrupted | Ending::Killed => {
            Some(without_spu(FaultKind::Interrupted.name(), &ending.message()?))
        }
        _ => None,
    }
}

fn spu_fault(fault: &Fault) -> Value {
    let details = json!({
        "kind": fault.kind.name(),
        "message": fault.to_string(),
        "spu": fault.spu,
        "cycle": fault.cycle,
        "job": fault.job,
        "other": fault.other.as_ref().map(place),
    });
    merge(details, place(&fault.place))
}

fn bic_error(error: &spu_bic::RunError) -> Value {
    let place = json!({ "file": &*error.file, "line": error.line });
    merge(without_spu(error.kind.name(), &error.to_string()), place)
}

fn without_spu(kind: &str, message: &str) -> Value {
    json!({ "kind": kind, "message": message, "spu": null, "pc": null, "file": null, "line": null })
}

pub fn place(place: &Place) -> Value {
    let line = place.line.as_ref();
    json!({
        "pc": place.pc,
        "file": line.map(|line| &*line.file),
        "line": line.map(|line| line.line),
        "function": place.function,
    })
}

pub fn merge(mut first: Value, second: Value) -> Value {
    if let (Value::Object(first), Value::Object(second)) = (&mut first, second) {
        first.extend(second);
    }
    first
}
