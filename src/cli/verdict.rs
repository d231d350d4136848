//! The head of a run's summary: what bounds it, what that costs, what helps, and where.

use std::fmt::Write;

use spu_sim::profile::{Bound, LineProfile, ProgramProfile, Verdict};
use spu_sim::{Machine, Profile};

use super::figures::{count, excerpt, percent, wrapped};

/// How many lines a verdict names.
pub const COSTLIEST_LINES: usize = 3;
/// A smaller share is not worth a mention.
const NOTABLE: f64 = 0.05;

pub fn render(profile: &Profile, machine: &Machine) -> String {
    let verdict = &profile.verdict;
    let mut text = format!("{}\n", headline(verdict));
    if verdict.cycles_without_dma_wait < verdict.cycles {
        let _ = writeln!(text, "  with no DMA wait: {}", without_dma_wait(verdict, machine));
    }
    let _ = writeln!(text, "  remedy: {}", wrapped(verdict.remedy, 88, "          "));
    let busy = profile.total().total() - profile.idle;
    for (program, line) in profile.hottest_lines().into_iter().take(COSTLIEST_LINES) {
        let source = (line.line.as_ref())
            .and_then(|line| program.image.debug.source_text(line))
            .map(|source| format!(" | {}", excerpt(source, 64)));
        let share = percent(line.cycles.total(), busy);
        let owner = (profile.programs.len() > 1).then(|| format!(" in {}", program.name));
        let name = excerpt(&(name(line) + &owner.unwrap_or_default()), 200);
        let _ = writeln!(text, "  {share:5.1}%  {name}{}", source.unwrap_or_default());
        let _ = writeln!(text, "          {}", excerpt(&causes(program, line), 200));
    }
    text
}

fn headline(verdict: &Verdict) -> String {
    let phrase = |bound| format!("{bound} ({:.0}%)", 100.0 * verdict.share(bound));
    let is_dma = |bound| matches!(bound, Bound::DmaLatency | Bound::DmaBandwidth);
    let notable = verdict
        .shares()
        .into_iter()
        .filter(|&(bound, share)| bound != verdict.bound && share >= NOTABLE);
    // The two kinds of DMA wait outweigh the others together.
    let (partner, others): (Vec<_>, Vec<_>) =
        notable.map(|(bound, _)| bound).partition(|&bound| is_dma(bound) && is_dma(verdict.bound));
    let first: Vec<_> = [verdict.bound].into_iter().chain(partner).map(phrase).collect();
    let others: Vec<_> = others.into_iter().take(3).map(phrase).collect();
    let also = if others.is_empty() { "" } else { "; also " };
    format!("bound by {}{also}{}", first.join(" with "), others.join(", "))
}

fn without_dma_wait(verdict: &Verdict, machine: &Machine) -> String {
    let (free, real) = (verdict.cycles_without_dma_wait, verdict.cycles);
    let time = match verdict.frames {
        0 => count(free, "cycle"),
        frames => format!("{:.3} ms a frame", machine.milliseconds(free) / frames as f64),
    };
    format!("{time}, {:.2} times as fast", real as f64 / free.max(1) as f64)
}

fn name(line: &LineProfile) -> String {
    match (&line.line, &line.function) {
        (Some(line), _) => line.to_string(),
        (None, Some(function)) => format!("{function} (no source lines)"),
        (None, None) => "code without symbols".into(),
    }
}

/// The line's largest classes, and the transfer that it waits for most.
fn causes(program: &ProgramProfile, line: &LineProfile) -> String {
    let total = line.cycles.total();
    let is_notable = |cycles: u64| cycles as f64 >= 2.0 * NOTABLE * total as f64;
    let classes: Vec<_> = (line.cycles.ranked().into_iter().take(3))
        .filter(|&(_, cycles)| is_notable(cycles))
        .map(|(class, cycles)| format!("{class} {:.0}%", percent(cycles, total)))
        .collect();
    let wait = program.dma_waits_at(line).next().filter(|wait| is_notable(wait.cycles));
    let transfer = wait.and_then(|wait| {
        let size = count(wait.bytes / wait.waits, "byte");
        Some(format!("; waits for the {} of {size} at {}", wait.command?, wait.issued_at.as_ref()?))
    });
    classes.join(", ") + &transfer.unwrap_or_default()
}
