//! Turns a profile into advice: what to change, where, and the most that it could save.
//!
//! Each rule counts all the SPU cycles that its change could remove, side effects included. The profile
//! then says how much sooner the stages could have ended without them. For another job size, and for a
//! graph in place of stages, the profile has an estimate instead.

mod code;
mod jobs;
mod stages;
mod streams;
mod subject;

use std::cmp::Reverse;

use spu_isa::image::SourceLine;
use spu_sim::profile::{Bound, Profile};

use crate::record::Advice;
use subject::Subject;

const MOST_ADVICE: usize = 12;
/// Advice that could save less than this part of the run, or than these cycles, is given only against
/// what bounds it.
const LEAST_SAVING: f64 = 0.02;
const LEAST_CYCLES: u64 = 1000;

/// Advice that has yet to be weighed against the rest.
#[derive(Default)]
struct Draft {
    /// The causes that it works against, the main one first.
    causes: Vec<Bound>,
    finding: String,
    change: String,
    most_saved: u64,
    fragment: Option<String>,
    line: Option<SourceLine>,
    streams: Vec<String>,
    batch: Option<u64>,
}

/// The rules that look at one program.
const RULES: [fn(&Subject<'_>) -> Option<Draft>; 11] = [
    code::compute,
    code::branches,
    code::own_transfers,
    code::synchronisation,
    code::host_calls,
    streams::unpacked,
    streams::light,
    streams::wide,
    jobs::writable_data,
    jobs::large_upload,
    jobs::too_many,
];

pub fn for_profile(profile: &Profile, spus: u64) -> Vec<Advice> {
    let mut drafts = Vec::new();
    for program in 0..profile.programs.len() {
        let subject = Subject::new(profile, program, spus);
        let fragment = Some(subject.program.name.to_string());
        let own = RULES.iter().filter_map(|rule| rule(&subject));
        drafts.extend(own.map(|draft| Draft { fragment: fragment.clone(), ..draft }));
    }
    drafts.extend(profile.stages.iter().filter_map(|stage| stages::uneven(profile, stage, spus)));
    drafts.extend(profile.ppu_work.iter().map(|work| stages::ppu(profile, work, spus)));
    drafts.extend(stages::barriers(profile, spus));
    drafts.retain(|draft| draft.most_saved > 0);
    drafts.sort_by_key(|draft| Reverse(draft.most_saved));

    let bound = profile.verdict.bound;
    let against_bound = drafts.iter().position(|draft| draft.causes.contains(&bound));
    let first = against_bound.map(|place| finish(drafts.remove(place), bound));
    let least = (LEAST_SAVING * profile.verdict.cycles as f64) as u64;
    let least = least.max(LEAST_CYCLES);
    let others = drafts.into_iter().filter(|draft| draft.most_saved >= least).map(|draft| {
        let cause = draft.causes[0];
        finish(draft, cause)
    });
    first.into_iter().chain(others).take(MOST_ADVICE).collect()
}

/// The most that a change could save, from an estimate of what it will.
fn with_margin(estimate: u64) -> u64 {
    estimate + estimate / 3
}

fn finish(draft: Draft, cause: Bound) -> Advice {
    Advice {
        cause,
        finding: draft.finding,
        change: draft.change,
        most_saved_cycles: draft.most_saved,
        fragment: draft.fragment,
        file: draft.line.as_ref().map(|line| line.file.to_string()),
        line: draft.line.map(|line| line.line),
        streams: draft.streams,
        batch: draft.batch,
    }
}
