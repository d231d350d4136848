//! What a run says on standard error when it ends.

use std::fmt::Write;

use spu_report::record::{Ending, Outcome, RunRecord};

use super::figures::{count, percent};
use super::verdict;

const BAR_WIDTH: f64 = 30.0;

pub fn render(run: &RunRecord) -> String {
    match run.outcome.ending {
        Ending::Killed => String::new(),
        Ending::Fault | Ending::Interrupted => error(&run.outcome),
        Ending::VerifyFailed | Ending::Error => figures(run) + &error(&run.outcome),
        Ending::Finished | Ending::NoFrames | Ending::ExitStatus => figures(run),
    }
}

/// What went wrong, with the source of each side of a fault where that is known.
pub fn error(outcome: &Outcome) -> String {
    let mut text = format!("error: {}\n", outcome.error.as_deref().unwrap_or_default());
    if let Some(fault) = &outcome.fault {
        for place in [&fault.place].into_iter().chain(&fault.other) {
            if let Some(source) = &place.text {
                let _ = writeln!(text, "  {place} | {source}");
            }
        }
    }
    text
}

fn work(run: &RunRecord) -> String {
    format!(
        "{}, {} of {}",
        count(run.total.instructions, "instruction"),
        count(run.total.dma_transfers, "transfer"),
        count(run.total.dma_bytes, "byte"),
    )
}

fn figures(run: &RunRecord) -> String {
    let cycles = match run.cycles {
        Some(cycles @ 1..) => cycles,
        None if run.total.instructions > 0 => return format!("without timing: {}\n", work(run)),
        _ => return String::new(),
    };
    let mut text = verdict::render(run);
    let spus = count(run.spus.len() as u64, "SPU");
    let _ = match run.worst_frame() {
        Some(worst) => writeln!(
            text,
            "{} on {spus}: {:.3} ms a frame (worst {:.3}), {} in all",
            count(run.frame_cycles.len() as u64, "frame"),
            run.to_milliseconds(run.per_frame(run.frame_cycles.iter().sum())),
            run.to_milliseconds(worst as f64),
            count(cycles, "cycle"),
        ),
        None => writeln!(
            text,
            "{} on {spus}: {:.3} ms",
            count(cycles, "cycle"),
            run.to_milliseconds(cycles as f64)
        ),
    };
    let _ = writeln!(text, "{}", work(run));

    let classes = &run.total.cycle_classes;
    for (class, cycles) in classes.ranked() {
        let share = percent(cycles, classes.total());
        let bar = "#".repeat((share / 100.0 * BAR_WIDTH).round() as usize);
        let _ = writeln!(text, "{}", format!("  {class:<10} {share:5.1}% {bar}").trim_end());
    }
    text
}
