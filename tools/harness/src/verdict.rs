//! The head of a run's summary: what bounds it, what that costs, what helps, and where.

use std::cmp::Reverse;
use std::fmt::Write;

use spu_report::record::{
    CostlyLine, LineRecord, NodeRecord, PartRecord, RunRecord, VerdictRecord,
};
use spu_sim::CycleClass;
use spu_sim::profile::Bound;

use super::figures::{Columns, count, excerpt, mean, percent};

/// A cause with a smaller share of the time is not worth a mention.
const NOTABLE_CAUSE: f64 = 0.05;
/// Nor is a class with a smaller share of its line.
const NOTABLE_CLASS: f64 = 0.1;
/// How many pieces of advice are shown.
const ADVICE: usize = 3;
/// How many nodes of graphs are named in a list.
const NODES: usize = 4;
/// The columns that paragraphs are wrapped to.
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
    text += &limits(run, verdict);
    if run.has_undeclared_ppu() {
        text += &paragraph("  note: ", RunRecord::UNDECLARED_PPU);
    }
    if let Some(remedy) = verdict.remedy_without_advice() {
        text += &paragraph("  remedy: ", remedy);
    }
    for advice in verdict.advice.iter().take(ADVICE) {
        let saved = advice.most_saved_cycles;
        let _ = writeln!(
            text,
            "  to save up to {} ({:.0}%):",
            time(run, saved),
            percent(saved, verdict.cycles)
        );
        text += &paragraph(INDENT, &format!("{} {}", advice.finding, advice.change));
    }
    text += &stage_table(run, verdict);
    text += &super::marks::render(run, programs);

    let classes = &run.total.cycle_classes;
    let busy = classes.total() - classes[CycleClass::Idle];
    for CostlyLine { fragment, line } in &verdict.lines {
        let mut name = line.place();
        if programs.len() > 1 {
            name += &format!(" in {fragment}");
        }
        let _ =
            write!(text, "  {:5.1}%  {}", percent(line.own_cycles(), busy), excerpt(&name, 200));
        if let Some(source) = &line.text {
            let _ = write!(text, " | {}", excerpt(source, 64));
        }
        let _ = writeln!(text, "\n{INDENT}{}", excerpt(&causes(line), 200));
    }
    text
}

fn paragraph(start: &str, text: &str) -> String {
    let layout = textwrap::Options::new(WIDTH)
        .initial_indent(start)
        .subsequent_indent(INDENT)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&excerpt(text, 1000), layout) + "\n"
}

/// So many cycles of the whole run, for each frame if it has any.
fn time(run: &RunRecord, cycles: u64) -> String {
    if run.frame_cycles.is_empty() {
        return count(cycles, "cycle");
    }
    format!("{:.3} ms a frame", run.to_milliseconds(run.per_frame(cycles)))
}

/// The two limits to a better order of the same jobs and, for a graph, what they are due to.
fn limits(run: &RunRecord, verdict: &VerdictRecord) -> String {
    let (Some(work), Some(path)) = (verdict.total_work_cycles, verdict.critical_path_cycles) else {
        return String::new();
    };
    let figure =
        |cycles| format!("{} ({:.0}%)", time(run, cycles), percent(cycles, verdict.cycles));
    let mut text =
        format!("  lower bounds: total work {}, critical path {}\n", figure(work), figure(path));
    if verdict.stages.iter().any(|stage| stage.has_edges) {
        let all_spus = verdict.cycles * run.spus.len() as u64;
        text += &largest_nodes("  on that path: ", verdict, path, |node| node.critical_path_cycles);
        text +=
            &largest_nodes("  idle SPUs wait for: ", verdict, all_spus, |node| node.awaited_cycles);
    }
    text
}

/// The nodes with most of `measure`, each with its part of the `whole`.
fn largest_nodes(
    start: &str,
    verdict: &VerdictRecord,
    whole: u64,
    measure: fn(&NodeRecord) -> u64,
) -> String {
    let mut nodes: Vec<&NodeRecord> =
        verdict.stages.iter().flat_map(|stage| &stage.nodes).collect();
    // The paths of graphs that were in flight together may overlap.
    let whole = whole.max(nodes.iter().map(|node| measure(node)).sum());
    nodes.retain(|node| percent(measure(node), whole) >= 0.1);
    nodes.sort_by_key(|node| Reverse(measure(node)));
    let phrase = |node: &&NodeRecord| {
        format!("`{}` {:.1}%", excerpt(&node.name, 32), percent(measure(node), whole))
    };
    let phrases: Vec<String> = nodes.iter().take(NODES).map(phrase).collect();
    if phrases.is_empty() { String::new() } else { paragraph(start, &phrases.join(", ")) }
}

/// The mean frame by stage and update type. A stand-alone program has no such table.
fn stage_table(run: &RunRecord, verdict: &VerdictRecord) -> String {
    if !verdict.has_instances() {
        return String::new();
    }
    let frames = run.frame_cycles.len() as u64;
    let milliseconds = |cycles| format!("{:.3}", run.to_milliseconds(run.per_frame(cycles)));
    let heading = ["stage, update type", "ms", "idle", "jobs", "instances", "cycles each"];
    let heading = heading.into_iter().chain(PartRecord::COLUMNS.map(|(name, _)| name));
    let mut rows = vec![heading.map(String::from).collect::<Vec<_>>()];
    for stage in &verdict.stages {
        let idle = percent(stage.idle_cycles, stage.cycles * run.spus.len() as u64).min(100.0);
        rows.push(vec![
            excerpt(&stage.name, 32),
            milliseconds(stage.cycles),
            format!("{idle:.0}%"),
        ]);
        for part in &stage.parts {
            let name = format!("  {}", excerpt(&part.fragment, 30));
            let mut row = vec![name, String::new(), String::new(), mean(part.jobs, frames)];
            if part.instances > 0 {
                row.push(mean(part.instances, frames));
                let cycles = [part.cycles].into_iter().chain(part.columns());
                row.extend(cycles.map(|cycles| mean(cycles, part.instances)));
            }
            rows.push(row);
        }
    }
    for (name, cycles) in verdict.ppu_rows() {
        rows.push(vec![format!("PPU: {}", excerpt(&name, 27)), milliseconds(cycles)]);
    }
    let columns = Columns::fitting(&rows, 1);
    rows.iter().map(|row| format!("  {}", columns.line(row))).collect()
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
    format!(
        "{}, {:.2} times as fast",
        time(run, cycles),
        verdict.cycles as f64 / cycles.max(1) as f64
    )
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
