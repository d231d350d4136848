//! What a run says on standard error when it ends.

use std::fmt::Write;

use spu_sim::{Fault, Place, Simulator};

use super::figures::{count, percent};
use super::{source_text, verdict};

const BAR_WIDTH: f64 = 30.0;

pub fn run(simulator: &Simulator, frames: &[u64]) -> String {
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

/// The fault's report, with the source of each side where its file can be read.
pub fn fault(fault: &Fault) -> String {
    let quotes: String = [&fault.place].into_iter().chain(&fault.other).filter_map(quote).collect();
    format!("error: {fault}\n{quotes}")
}

pub fn bic_error(error: &spu_bic::RunError) -> String {
    format!("error: {error}\n{}", quote_line(&error.file, error.line).unwrap_or_default())
}

fn quote(place: &Place) -> Option<String> {
    place.line.as_ref().and_then(|line| quote_line(&line.file, line.line))
}

fn quote_line(name: &str, line: u32) -> Option<String> {
    let file = source_text::open(name)?;
    let text = file.text().lines().nth(line.checked_sub(1)? as usize)?;
    Some(format!("  {name}:{line} | {}\n", text.trim()))
}
