//! What a run says on standard error when it ends.

use std::fmt::Write;

use spu_sim::{Fault, Simulator};

use super::ending::{Ending, Outcome};
use super::figures::{count, percent};
use super::verdict;

const BAR_WIDTH: f64 = 30.0;

pub fn render(simulator: &Simulator, outcome: &Outcome<'_>) -> String {
    let ending = &outcome.ending;
    let error = || format!("error: {}\n", ending.message().unwrap_or_default());
    match ending {
        Ending::Killed => String::new(),
        Ending::Fault(it) => fault(it),
        Ending::BicError(it, Some(source)) => error() + &quote(&it.file, it.line, source),
        Ending::BicError(_, None) | Ending::Interrupted => error(),
        Ending::VerifyFailed(_) | Ending::Error(_) => figures(simulator, outcome.frames) + &error(),
        Ending::Finished | Ending::NoFrames | Ending::Exited(_) => {
            figures(simulator, outcome.frames)
        }
    }
}

fn figures(simulator: &Simulator, frames: &[u64]) -> String {
    if simulator.cycles() == 0 {
        return String::new();
    }
    let (stats, machine) = (simulator.stats(), &simulator.config().machine);
    let (total, spus) = (stats.total(), count(stats.spus.len() as u64, "SPU"));
    let verdict = simulator.profile().map(|profile| verdict::render(&profile, machine));
    let mut text = verdict.unwrap_or_default();
    text += &match frames.iter().max() {
        Some(&worst) => format!(
            "{} on {spus}: {:.3} ms a frame (worst {:.3}), {} in all\n",
            count(frames.len() as u64, "frame"),
            machine.milliseconds(frames.iter().sum()) / frames.len() as f64,
            machine.milliseconds(worst),
            count(stats.cycles, "cycle"),
        ),
        None => format!(
            "{} on {spus}: {:.3} ms\n",
            count(stats.cycles, "cycle"),
            machine.milliseconds(stats.cycles)
        ),
    };
    let work =
        [(total.instructions, "instruction"), (total.transfers, "transfer"), (total.bytes, "byte")];
    let [instructions, transfers, bytes] = work.map(|(number, noun)| count(number, noun));
    let _ = writeln!(text, "{instructions}, {transfers} of {bytes}");

    for (class, cycles) in total.cycles.ranked() {
        let share = percent(cycles, total.cycles.total());
        let bar = "#".repeat((share / 100.0 * BAR_WIDTH).round() as usize);
        let _ = writeln!(text, "{}", format!("  {class:<10} {share:5.1}% {bar}").trim_end());
    }
    text
}

/// The fault's report, with the source of each side where that is known.
pub fn fault(fault: &Fault) -> String {
    let mut text = format!("error: {fault}\n");
    for place in [&fault.place].into_iter().chain(&fault.other) {
        if let (Some(line), Some(source)) = (&place.line, &place.text) {
            text += &quote(&line.file, line.line, source);
        }
    }
    text
}

fn quote(file: &str, line: u32, source: &str) -> String {
    format!("  {file}:{line} | {}\n", source.trim())
}
