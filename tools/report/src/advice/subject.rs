//! One program over all its stages, as the rules see it.

use std::cmp::Reverse;

use spu_sim::Cycles;
use spu_sim::profile::{
    Bound, Causes, LineProfile, Profile, ProgramProfile, StagePart, StageProfile, StreamShape,
    Uploaded,
};

use crate::figures::mean;

/// In a job with no more instances than this, streaming costs about the same however many they are.
pub const ONE_BATCH: u64 = 32;

pub struct Subject<'a> {
    pub program: &'a ProgramProfile,
    pub spus: u64,
    /// One for each stage that it ran in.
    parts: Vec<(&'a StageProfile, &'a StagePart)>,
    /// The costliest of those.
    pub main_part: &'a StagePart,
    /// How often those stages ran. This and the rest are sums over them.
    pub runs: u64,
    pub groups: u64,
    pub instances: u64,
    pub causes: Causes,
    pub stream_waits: u64,
    pub uploaded: Uploaded,
}

impl<'a> Subject<'a> {
    /// `program` is a place in the profile's programs.
    pub fn new(profile: &'a Profile, program: usize, spus: u64) -> Subject<'a> {
        let mut parts = Vec::new();
        let mut runs = 0;
        let mut causes = Causes::default();
        let mut uploaded = Uploaded::default();
        for stage in &profile.stages {
            for part in stage.parts.iter().filter(|part| part.program == program) {
                parts.push((stage, part));
                runs += stage.runs.min(part.groups.max(1));
                causes += part.causes;
                uploaded += part.uploaded;
            }
        }
        let main_part = parts.iter().map(|&(_, part)| part).max_by_key(|part| part.causes.total());
        Subject {
            program: &profile.programs[program],
            spus,
            main_part: main_part.expect("every program has run in a stage"),
            runs: runs.max(1),
            groups: parts.iter().map(|(_, part)| part.groups).sum(),
            instances: parts.iter().map(|(_, part)| part.instances).sum(),
            causes,
            stream_waits: parts.iter().map(|(_, part)| part.stream_waits).sum(),
            uploaded,
            parts,
        }
    }

    /// What a sentence calls it.
    pub fn name(&self) -> String {
        if self.instances == 0 && &*self.program.name == "program" {
            return "The program".into();
        }
        format!("`{}`", self.program.name)
    }

    pub fn streams(&self) -> &'a [StreamShape] {
        &self.main_part.streams
    }

    /// "12.5 cycles an instance", or all of them where there are no instances.
    pub fn cost(&self, cycles: u64) -> String {
        let unit = if self.instances > 0 { " an instance" } else { "" };
        format!("{} cycles{unit}", mean(cycles, self.instances))
    }

    /// Whether starting and ending its jobs costs its streams more than their instances do.
    pub fn has_small_jobs(&self) -> bool {
        self.instances <= self.program.jobs * 2 * ONE_BATCH
    }

    /// Whether so many cycles are a large enough part of its jobs to be worth changing its data for.
    pub fn is_much(&self, cycles: u64) -> bool {
        5 * cycles >= self.causes.total()
    }

    /// Whether it is BIC, which has no vectors and no selects.
    pub fn is_bic(&self) -> bool {
        let mut files = self.program.lines.iter().flat_map(|row| &row.line).map(|line| &line.file);
        files.any(|file| file.ends_with(".bic"))
    }

    /// Its waits for transfers other than its streams'.
    pub fn own_dma_waits(&self) -> u64 {
        self.causes.sum(&[Bound::DmaLatency, Bound::DmaBandwidth]).saturating_sub(self.stream_waits)
    }

    /// These causes, its largest first.
    pub fn ranked(&self, causes: &[Bound]) -> Vec<Bound> {
        let mut causes = causes.to_vec();
        causes.sort_by_key(|&cause| Reverse(self.causes[cause]));
        causes
    }

    /// The line whose own cycles have most of `measure`.
    pub fn line_with_most(&self, measure: impl Fn(&Cycles) -> u64) -> Option<&'a LineProfile> {
        let lines = self.program.lines.iter().filter(|line| measure(&line.own()) > 0);
        lines.min_by_key(|line| Reverse(measure(&line.own())))
    }

    /// The most elapsed cycles that the run could save if its jobs took so many fewer.
    pub fn most_saved(&self, cycles: u64) -> u64 {
        self.parts.iter().map(|(_, part)| part.most_saved(self.share(cycles))).sum()
    }

    /// The same for a change that leaves its jobs as many bytes to move.
    pub fn most_saved_with_same_traffic(&self, cycles: u64) -> u64 {
        self.parts
            .iter()
            .map(|(_, part)| part.most_saved_with_same_traffic(self.share(cycles)))
            .sum()
    }

    /// Whether one of its groups has had to wait for another in a graph.
    pub fn has_ordered_groups(&self) -> bool {
        self.parts.iter().any(|(stage, part)| stage.has_ordered_groups(part))
    }

    /// The most that its stages could save by ending evenly.
    pub fn most_saved_by_balance(&self) -> u64 {
        self.parts.iter().map(|(stage, _)| stage.most_saved_by_balance).sum()
    }

    /// An estimate of the elapsed cycles that the run would save if its jobs had this size.
    pub fn saved_by_batch(&self, batch: u64) -> u64 {
        self.parts.iter().map(|(stage, part)| stage.saved_by_batch(part, batch)).sum()
    }

    fn share(&self, cycles: u64) -> f64 {
        cycles as f64 / self.causes.total().max(1) as f64
    }
}

/// The most of `cycles` of waiting that could go with `part` of the `whole` traffic. Queues for main
/// memory shrink faster than the traffic does.
pub fn relief(cycles: u64, part: u64, whole: u64) -> u64 {
    (cycles as f64 * (2.0 * part as f64 / whole.max(1) as f64).min(1.0)) as u64
}
