//! Advice on the time in which SPUs have no job.

use spu_sim::profile::{Bound, PpuWork, Profile, StageProfile};

use super::Draft;
use super::jobs::{balanced_batch, job_cost};
use crate::figures::{count, grouped, mean, percent};

/// A stage ends evenly enough if its longest job is this part of an SPU's share of the work.
const JOBS_FOR_BALANCE: u64 = 4;

/// SPUs that wait at the end of a stage for its last jobs.
pub fn uneven(profile: &Profile, stage: &StageProfile, spus: u64) -> Option<Draft> {
    let longest = stage.parts.iter().max_by_key(|part| part.longest_job)?;
    let name = &profile.programs[longest.program].name;
    let idle = percent(stage.idle, stage.cycles * spus).min(100.0);
    let draft = Draft {
        causes: vec![Bound::Imbalance],
        most_saved: stage.most_saved_by_balance,
        fragment: Some(name.to_string()),
        ..Draft::default()
    };
    if longest.instances == 0 {
        return Some(Draft {
            finding: format!(
                "The SPUs are idle for {idle:.0}% of the time, while one runs `{name}` for {}.",
                count(longest.longest_job, "cycle")
            ),
            change: "Share the work out evenly among all of them.".into(),
            ..draft
        });
    }

    let finding = format!(
        "The SPUs are idle for {idle:.0}% of stage `{}`, whose longest job is {} of `{name}` \
         and takes {} cycles.",
        stage.name,
        count(longest.longest_job_instances, "instance"),
        grouped(longest.longest_job),
    );
    let busy: u64 = stage.parts.iter().map(|part| part.causes.total()).sum();
    let fair_share = busy / (stage.runs.max(1) * spus);
    let is_long = longest.longest_job > fair_share / JOBS_FOR_BALANCE;
    let is_first = std::ptr::eq(longest, &stage.parts[0]);
    let batch = balanced_batch(longest, stage.runs, spus);
    let more_jobs = longest.instances.div_ceil(batch).saturating_sub(longest.jobs);
    let of_more_jobs = |cause| more_jobs * (longest.causes[cause] / longest.jobs);
    let least_cost = of_more_jobs(Bound::Dispatch) / spus;
    // At worst their uploads come one after another, and their streams take as long to start as they do.
    let most_cost = 2 * least_cost + of_more_jobs(Bound::Uploads);
    let is_worth_cutting =
        3 * batch <= 2 * longest.longest_job_instances && 3 * most_cost < 2 * draft.most_saved;
    let change = if is_long && !is_first && longest.longest_job <= fair_share {
        format!("Add the groups of `{name}` to the stage first, so that short jobs come last.")
    } else if longest.has_whole_groups {
        format!(
            "A group of `{name}` is always one job, so give the idle SPUs other work: merge the stage \
             with one that does not depend on it, or kick that meanwhile."
        )
    } else if is_long && is_worth_cutting {
        return Some(Draft {
            finding,
            change: format!(
                "Give `{name}` `.batch({batch})`, so that the SPUs can share that work."
            ),
            most_saved: draft.most_saved - least_cost,
            batch: Some(batch),
            ..draft
        });
    } else if longest.longest_job_instances == 1 && longest.longest_job > 4 * job_cost(longest) {
        "Split that instance's work among several instances, or put it first in its group.".into()
    } else {
        "More jobs would cost about as much as they save, so give the idle SPUs other work: merge \
         the stage with one that does not depend on it."
            .into()
    };
    Some(Draft { finding, change, ..draft })
}

/// PPU work that the SPUs wait for.
pub fn ppu(profile: &Profile, work: &PpuWork) -> Draft {
    let verdict = &profile.verdict;
    let exposed = (verdict.share(Bound::Ppu) * verdict.cycles as f64).ceil() as u64;
    let between: u64 = profile.ppu_work.iter().map(|work| work.between_stages).sum();
    let outlasting = work.during_stages.min(exposed.saturating_sub(between));
    let each_frame = |cycles| match verdict.frames {
        0 => count(cycles, "cycle"),
        frames => format!("{} cycles a frame", mean(cycles, frames)),
    };
    let name = &work.name;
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
