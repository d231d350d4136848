//! The head of a run's summary: what bounds it, what that costs, what helps, and where.

use std::fmt::Write;

use spu_report::record::{CostlyLine, LineRecord, RunRecord, VerdictRecord};
use spu_sim::CycleClass;
use spu_sim::profile::Bound;

use super::figures::{count, excerpt, percent};

/// A cause with a smaller share of the time is not worth a mention.
const NOTABLE_CAUSE: f64 = 0.05;
/// Nor is a class with a smaller share of its line.
const NOTABLE_CLASS: f64 = 0.1;
/// The columns that the remedy is wrapped to.
const WIDTH: usize = 98;
/// The later lines of a paragraph start under its first word.
const INDENT: &str = "          ";

/// It is empty for a run that was not profiled.
pub fn render(run: &RunRecord) -> String {
    let (Some(verdict), Some(programs)) = (&run.verdict, &run.profile) else {
        return String::new();
    };
    let mut text = format!("{}\n", headline(verdict));
    if verdict.cycles_without_dma_wait < verdict.cycles {
        let _ = writeln!(text, "  with no DMA wait: {}", without_dma_wait(run, verdict));
    }
    let layout = textwrap::Options::new(WIDTH)
        .initial_indent("  remedy: ")
        .subsequent_indent(INDENT)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let _ = writeln!(text, "{}", textwrap::fill(&verdict.remedy, layout));

    let classes = &run.total.cycle_classes;
    let busy = classes.total() - classes[CycleClass::Idle];
    for CostlyLine { fragment, line } in &verdict.lines {
        let mut name = line.place();
        if programs.len() > 1 {
            name += &format!(" in {fragment}");
        }
        let _ = write!(text, "  {:5.1}%  {}", percent(line.cycles, busy), excerpt(&name, 200));
        if let Some(source) = &line.text {
            let _ = write!(text, " | {}", excerpt(source, 64));
        }
        let _ = writeln!(text, "\n{INDENT}{}", excerpt(&causes(line), 200));
    }
    text
}

fn headline(verdict: &VerdictRecord) -> String {
    let phrase = |bound: Bound| format!("{bound} ({:.0}%)", 100.0 * verdict.share(bound));
    let is_dma = |bound: Bound| matches!(bound, Bound::DmaLatency | Bound::DmaBandwidth);
    let mut notable = Bound::ALL.to_vec();
    notable.retain(|&bound| bound != verdict.bound && verdict.share(bound) >= NOTABLE_CAUSE);
    notable.sort_by(|&first, &second| verdict.share(second).total_cmp(&verdict.share(first)));

    let mut text = format!("bound by {}", phrase(verdict.bound));
    let mut others = Vec::new();
    for bound in notable {
        // The two kinds of DMA wait outweigh the others together, so they are named together.
        if is_dma(bound) && is_dma(verdict.bound) {
            text += &format!(" with {}", phrase(bound));
        } else if others.len() < 3 {
            others.push(phrase(bound));
        }
    }
    if !others.is_empty() {
        text += &format!("; also {}", others.join(", "));
    }
    text
}

fn without_dma_wait(run: &RunRecord, verdict: &VerdictRecord) -> String {
    let cycles = verdict.cycles_without_dma_wait;
    let time = if run.frame_cycles.is_empty() {
        count(cycles, "cycle")
    } else {
        format!("{:.3} ms a frame", run.to_milliseconds(run.per_frame(cycles)))
    };
    format!("{time}, {:.2} times as fast", verdict.cycles as f64 / cycles.max(1) as f64)
}

/// The line's largest classes, and the transfer that it waits for most.
fn causes(line: &LineRecord) -> String {
    let is_notable = |cycles: u64| cycles as f64 >= NOTABLE_CLASS * line.cycles as f64;
    let classes: Vec<String> = (line.cycle_classes.ranked().into_iter().take(3))
        .filter(|&(_, cycles)| is_notable(cycles))
        .map(|(class, cycles)| format!("{class} {:.0}%", percent(cycles, line.cycles)))
        .collect();
    let mut text = classes.join(", ");
    if let Some(wait) = line.dma_waits.first()
        && is_notable(wait.cycles)
        && let (Some(command), Some(place)) = (&wait.command, &wait.issued_at)
    {
        let size = count(wait.bytes / wait.waits, "byte");
        text += &format!("; waits for the {command} of {size} at {place}");
    }
    text
}
