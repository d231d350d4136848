//! Advice on the time in which SPUs have no job.

use spu_sim::profile::{Bound, PpuWork, Profile, StagePart, StageProfile};

use super::jobs::{Cut, job_cost, job_sizes};
use super::{Draft, with_margin};
use crate::figures::{count, grouped, mean, percent};

/// A stage ends evenly enough if its longest job is this part of an SPU's share of the work.
const JOBS_FOR_BALANCE: u64 = 4;

/// Stages that need not have waited for one another.
pub fn barriers(profile: &Profile, spus: u64) -> Option<Draft> {
    let merging = profile.merging.as_ref()?;
    let stages: Vec<_> =
        profile.stages.iter().filter(|it| merging.stages.contains(&it.name)).collect();
    let idle = stages.iter().map(|stage| stage.idle).sum();
    let cycles: u64 = stages.iter().map(|stage| stage.cycles).sum();
    let mut change = String::from(
        "Add their groups to one `Graph`, which starts each job when its own data is ready.",
    );
    if profile.ppu_work.iter().any(|work| work.between_stages > 0) {
        change += " What the PPU has to do in between becomes a `Task`.";
    }
    Some(Draft {
        causes: vec![Bound::Imbalance],
        finding: format!(
            "The SPUs are idle for {:.0}% of a frame's {} stages, which each end in a barrier, though \
             `{}` need not wait for the end of stage `{}`.",
            percent(idle, cycles * spus).min(100.0),
            merging.stages.len(),
            merging.early_node,
            merging.overlapped_stage,
        ),
        change,
        most_saved: with_margin(merging.cycles_saved).min(cycles),
        ..Draft::default()
    })
}

/// SPUs that wait at the end of a stage for its last jobs, or in a graph for one node's.
pub fn uneven(profile: &Profile, stage: &StageProfile, spus: u64) -> Option<Draft> {
    let blame = |part: &&StagePart| if stage.has_edges { part.awaited } else { part.longest_job };
    let part = stage.parts.iter().max_by_key(blame)?;
    let name = &profile.programs[part.program].name;
    let (kind, idle, most_saved) = match stage.has_edges {
        true => ("graph", part.awaited, stage.most_saved_by_balance.min(part.awaited / spus)),
        false => ("stage", stage.idle, stage.most_saved_by_balance),
    };
    let idle = percent(idle, stage.cycles * spus).min(100.0);
    let draft = Draft {
        causes: vec![Bound::Imbalance],
        most_saved,
        fragment: Some(name.to_string()),
        ..Draft::default()
    };
    if part.instances == 0 {
        return Some(Draft {
            finding: format!(
                "The SPUs are idle for {idle:.0}% of the time, while one runs `{name}` for {}.",
                count(part.longest_job, "cycle")
            ),
            change: "Share the work out evenly among all of them.".into(),
            ..draft
        });
    }

    let instances = count(part.longest_job_instances, "instance");
    let culprit = match stage.has_edges {
        true => format!(" as they wait for `{name}`, whose longest job is {instances}"),
        false => format!(", whose longest job is {instances} of `{name}`"),
    };
    let finding = format!(
        "The SPUs are idle for {idle:.0}% of {kind} `{}`{culprit} and takes {} cycles.",
        stage.name,
        grouped(part.longest_job),
    );
    let busy: u64 = stage.parts.iter().map(|part| part.causes.total()).sum();
    let fair_share = busy / (stage.runs.max(1) * spus);
    let is_long = stage.has_edges || part.longest_job > fair_share / JOBS_FOR_BALANCE;
    let is_late = !stage.has_edges && !std::ptr::eq(part, &stage.parts[0]);
    let change = if is_long && is_late && part.longest_job <= fair_share {
        format!("Add the groups of `{name}` to the stage first, so that short jobs come last.")
    } else if part.has_whole_groups {
        format!(
            "A group of `{name}` is always one job, so {}",
            other_work(profile, stage, most_saved)?
        )
    } else if let Some(cut) = finer_cut(stage, part, spus)
        && is_long
        && 3 * cut.saved > most_saved
    {
        let batch = cut.batch;
        return Some(Draft {
            finding,
            change: format!(
                "Give `{name}` `.batch({batch})`, so that the SPUs can share that work."
            ),
            most_saved: with_margin(cut.saved).min(stage.most_saved_by_balance),
            batch: Some(batch),
            ..draft
        });
    } else if part.longest_job_instances == 1 && part.longest_job > 4 * job_cost(part) {
        "Split that instance's work among several instances, or put it first in its group.".into()
    } else {
        format!(
            "More jobs would cost about as much as they save, so {}",
            other_work(profile, stage, most_saved)?
        )
    };
    Some(Draft { finding, change, ..draft })
}

/// How to fill so many idle cycles of a stage, unless the advice on [`barriers`] has found the work.
fn other_work(profile: &Profile, stage: &StageProfile, cycles: u64) -> Option<&'static str> {
    if stage.has_edges {
        return Some(
            "let more of the graph do without its result, or use that of the frame before.",
        );
    }
    let is_found =
        profile.merging.as_ref().is_some_and(|merging| 2 * merging.cycles_saved > cycles);
    (!is_found).then_some(
        "give the idle SPUs work that does not depend on it, in the same stage or in a `Graph`.",
    )
}

/// The smallest jobs that gain nearly as much as any. Within one job, a few instances may have most of
/// the work, and no profile of whole jobs can tell.
fn finer_cut(stage: &StageProfile, part: &StagePart, spus: u64) -> Option<Cut> {
    let sizes = job_sizes(part, part.instances.div_ceil(stage.runs.max(1)), spus).into_iter();
    let finer = sizes.filter(|batch| 3 * batch <= 2 * part.longest_job_instances);
    let cuts: Vec<Cut> =
        finer.map(|batch| Cut { batch, saved: stage.saved_by_batch(part, batch) }).collect();
    let most = cuts.iter().map(|cut| cut.saved).max()?;
    cuts.into_iter().rfind(|cut| 10 * cut.saved >= 9 * most)
}

/// PPU work that the SPUs wait for.
pub fn ppu(profile: &Profile, work: &PpuWork, spus: u64) -> Draft {
    let verdict = &profile.verdict;
    let exposed = (verdict.share(Bound::Ppu) * verdict.cycles as f64).ceil() as u64;
    let between: u64 = profile.ppu_work.iter().map(|work| work.between_stages).sum();
    let outlasting = work.during_stages.min(exposed.saturating_sub(between));
    let each_frame = |cycles| match verdict.frames {
        0 => count(cycles, "cycle"),
        frames => format!("{} cycles a frame", mean(cycles, frames)),
    };
    let name = &work.name;
    let nodes = profile.stages.iter().flat_map(|stage| &stage.nodes);
    let tasks = nodes.filter(|node| node.is_ppu && node.name == *name);
    if let Some(awaited) = tasks.map(|task| task.awaited / spus).reduce(|a, b| a + b) {
        return Draft {
            causes: vec![Bound::Ppu],
            finding: format!(
                "The mean SPU waits {} for the PPU's task `{name}`.",
                each_frame(awaited)
            ),
            change: "Move it into a fragment, or let more of the graph do without its result."
                .into(),
            most_saved: with_margin(awaited).min(work.during_stages),
            ..Draft::default()
        };
    }
    let finding = if work.between_stages >= outlasting {
        format!(
            "The PPU's `{name}` takes {} while no SPU has work.",
            each_frame(work.between_stages)
        )
    } else {
        format!(
            "The PPU's `{name}` goes on for {} after the SPUs are done.",
            each_frame(outlasting)
        )
    };
    let cycles = (work.between_stages + outlasting).min(exposed);
    let waiting_for_spus = verdict.cycles.saturating_sub(exposed);
    let change = if outlasting == 0 && cycles <= waiting_for_spus {
        "Do it between a stage's `kick` and `wait`, or move it into a fragment."
    } else {
        "Move it into a fragment."
    };
    Draft {
        causes: vec![Bound::Ppu],
        finding,
        change: change.into(),
        most_saved: cycles,
        ..Draft::default()
    }
}
