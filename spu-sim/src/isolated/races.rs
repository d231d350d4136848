//! Races between jobs: two use the same byte of main memory, one writes, and no atomic orders them.
//!
//! Where [jobs meet](super::footprints), single accesses are replayed in time order, with a vector
//! clock for each job and each atomic line.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::accesses::Access;
use crate::mfc::Action;

/// When a command was issued or, if atomic, took effect.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment {
    pub cycle: u64,
    /// Orders atomics that share a cycle.
    pub order: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub job: usize,
    pub access: &'a Access,
    pub moment: Moment,
}

/// One side of a race.
#[derive(Clone)]
pub(crate) struct Racer {
    pub job: usize,
    pub access: Access,
    pub cycle: u64,
}

impl From<Side<'_>> for Racer {
    fn from(side: Side<'_>) -> Racer {
        Racer { job: side.job, access: side.access.clone(), cycle: side.moment.cycle }
    }
}

#[derive(Clone)]
pub(crate) struct Race {
    pub first: Racer,
    pub second: Racer,
    pub address: u32,
}

/// The earliest race among `sides`, which are all that is atomic or `is_contested`. Those before the
/// cycle `checked` are known to have none among themselves, and `clocks` are as they left them.
pub(super) fn find(
    mut sides: Vec<Side<'_>>,
    is_contested: impl Fn(&Access) -> bool,
    checked: u64,
    clocks: &mut Clocks,
) -> Option<Race> {
    sides.sort_by_key(|side| (side.moment, side.job));
    let mut shadow = Shadow::default();
    sides.into_iter().find_map(|side| {
        let is_new = side.moment.cycle >= checked;
        if is_new {
            clocks.advance(side);
        }
        is_contested(side.access).then(|| shadow.visit(side, is_new.then_some(&*clocks)))?
    })
}

/// What is known to have happened before.
#[derive(Clone, Default)]
struct Clock {
    /// For each ticket, one more than the id of its latest release that is known; empty if none is.
    releases: Vec<u32>,
    /// How many of the PPU's commits.
    commits: u32,
}

impl Clock {
    fn join(&mut self, other: &Clock) {
        self.releases.resize(self.releases.len().max(other.releases.len()), 0);
        for (ours, &theirs) in self.releases.iter_mut().zip(&other.releases) {
            *ours = theirs.max(*ours);
        }
        self.commits = self.commits.max(other.commits);
    }
}

#[derive(Clone, Default)]
struct Knowledge {
    now: Clock,
    /// What it knew before its last `getllar`, which holds for commands with ids below `since`.
    before: Clock,
    since: u32,
    /// How many commits came before its own, if it has been committed.
    commit: Option<u32>,
}

/// What each job and each atomic line has heard of.
#[derive(Clone, Default)]
pub(super) struct Clocks {
    jobs: Vec<Knowledge>,
    lines: FxHashMap<u32, Clock>,
    commits: u32,
}

impl Clocks {
    /// Adds the next ticket's work, which comes after all that has been committed.
    pub fn begin(&mut self) {
        let clock = Clock { commits: self.commits, ..Clock::default() };
        self.jobs.push(Knowledge { now: clock.clone(), before: clock, ..Knowledge::default() });
    }

    pub fn commit(&mut self, job: usize) {
        self.jobs[job].commit = Some(self.commits);
        self.commits += 1;
    }

    fn advance(&mut self, Side { job, access, .. }: Side<'_>) {
        if !access.origin.is_atomic() {
            return;
        }
        let known = &mut self.jobs[job];
        let line = self.lines.entry(access.bytes.start).or_default();
        if access.origin.kind.action == Action::Getllar {
            known.before.clone_from(&known.now);
            known.since = access.origin.settled;
            known.now.join(line);
        } else if access.origin.writes {
            line.join(&known.now);
            let releases = &mut line.releases;
            releases.resize(releases.len().max(job + 1), 0);
            releases[job] = releases[job].max(access.origin.id + 1);
        }
    }

    fn orders(&self, first: Side<'_>, second: Side<'_>) -> bool {
        let known = &self.jobs[second.job];
        let informed = second.access.origin.is_atomic() || second.access.origin.id >= known.since;
        let clock = if informed { &known.now } else { &known.before };
        let release = clock.releases.get(first.job);
        first.job == second.job
            || release.is_some_and(|&release| first.access.origin.settled < release)
            || self.jobs[first.job].commit.is_some_and(|commit| commit < clock.commits)
    }
}

/// For each quadword, the accesses that a later one could race with, and their bytes in it.
#[derive(Default)]
struct Shadow<'a>(FxHashMap<u32, SmallVec<[(u16, Side<'a>); 1]>>);

impl<'a> Shadow<'a> {
    /// Adds an access. Given `clocks`, it first holds it against the earlier ones.
    fn visit(&mut self, second: Side<'a>, clocks: Option<&Clocks>) -> Option<Race> {
        let new = &second.access.origin;
        let bytes = &second.access.bytes;
        for quad in (bytes.start & !15..bytes.end).step_by(16) {
            let below = |address: u32| (1u32 << address.saturating_sub(quad).min(16)) - 1;
            let mask = (below(bytes.end) & !below(bytes.start)) as u16;
            let earlier = self.0.entry(quad).or_default();
            for (old_mask, first) in earlier.iter_mut() {
                let old = &first.access.origin;
                let shared = *old_mask & mask;
                let conflicts = shared != 0
                    && (old.writes || new.writes)
                    && !(old.is_atomic() && new.is_atomic());
                if conflicts && clocks.is_some_and(|clocks| !clocks.orders(*first, second)) {
                    return Some(Race {
                        first: (*first).into(),
                        second: second.into(),
                        address: quad + shared.trailing_zeros(),
                    });
                }
                // Whatever would race with the old access now races with the new one.
                let repeats = first.job == second.job
                    && (old.writes, old.is_atomic()) == (new.writes, new.is_atomic());
                if repeats || new.writes && !new.is_atomic() {
                    *old_mask &= !mask;
                }
            }
            earlier.retain(|&mut (mask, _)| mask != 0);
            earlier.push((mask, second));
        }
        None
    }
}
