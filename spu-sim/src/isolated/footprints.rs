//! The accesses of a grant's jobs, kept until they have been searched for [races](super::races).
//!
//! A bitmap of the words that ended jobs have used clears nearly every grant, at its end. A job that
//! goes on for long would fill the host by then. So as its log grows, all up to the present is searched
//! in an *audit*. What lies before that can only be the first side of a race, and so of the
//! accesses that repeat each other only the last is kept.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::accesses::{Access, Accesses, Logged};
use super::coverage::{Coverage, join_ranges};
use super::races::{self, Clocks, Moment, Race, Side};
use crate::memory::LINE;
use crate::mfc::{Element, Elements};
use crate::processor::accelerated;

/// Ordinary jobs have fewer accesses and commands than this, and never bring on an audit.
const LONG_LOG: usize = 1 << 14;
/// Long logs grow by at least this much between audits.
const LEAST_GROWTH: usize = 1 << 17;

/// What a chunk adds to its job's log.
#[derive(Default)]
pub(crate) struct Footprint {
    /// Of the transfers that have moved their data.
    pub accesses: Accesses,
    /// Of those that it has issued and left in flight. A later chunk has them in `accesses`.
    pub in_flight: Accesses,
    /// Commands from this id on may have accesses that no chunk has shown yet.
    pub unknown_from: Option<u64>,
    /// How many it has issued.
    pub commands: usize,
}

#[derive(Default)]
struct Log {
    accesses: Accesses,
    /// By command id.
    in_flight: BTreeMap<u32, Logged>,
    /// The commands that the replay has reached, in the order of their ids.
    moments: Vec<(u32, Moment)>,
    unknown_from: Option<u64>,
    has_ended: bool,
}

impl Log {
    fn len(&self) -> usize {
        self.accesses.len() + self.moments.len()
    }

    fn transfers(&self) -> impl Iterator<Item = &Logged> + Clone {
        self.accesses.transfers().iter().chain(self.in_flight.values())
    }

    fn place(&self, id: u32) -> Option<usize> {
        self.moments.binary_search_by_key(&id, |&(id, _)| id).ok()
    }

    fn moment(&self, id: u32) -> Option<Moment> {
        let (_, moment) = self.moments[self.place(id)?];
        Some(moment)
    }

    /// The earliest cycle of the commands from this id on.
    fn earliest_from(&self, first: u64) -> Option<u64> {
        let later = self.moments.iter().rev().take_while(|&&(id, _)| u64::from(id) >= first);
        later.map(|(_, moment)| moment.cycle).min()
    }

    /// Drops what no race needs of the time before the cycle `checked`.
    fn drop_repeats(&mut self, checked: u64) {
        let mut kept: Vec<Access> = Vec::new();
        let mut places = FxHashMap::default();
        for access in self.accesses.transfers().iter().flat_map(Logged::accesses) {
            let Access { origin, bytes } = &access;
            let is_checked = self.moment(origin.id).is_some_and(|moment| moment.cycle < checked);
            let key = (bytes.clone(), origin.writes, origin.is_atomic());
            let place =
                if is_checked { *places.entry(key).or_insert(kept.len()) } else { kept.len() };
            match kept.get_mut(place) {
                // A job's accesses are logged as they complete, so this one is the last to be published.
                Some(earlier) => *earlier = access,
                None => kept.push(access),
            }
        }
        self.accesses = Accesses::default();
        for Access { origin, bytes } in kept {
            let element = Element { ls: 0, ea: bytes.start, size: bytes.len() as u32 };
            self.accesses.push(origin, Elements::One(element));
        }
        let needed: FxHashSet<u32> = self.transfers().map(|it| it.origin.id).collect();
        self.moments.retain(|(id, moment)| moment.cycle >= checked || needed.contains(id));
    }
}

/// Finds the bytes at which jobs meet.
#[derive(Clone, Default)]
struct Sieve {
    /// Of the accesses that are not atomic.
    coverage: Coverage,
    /// Those that are, and whether any writes: many jobs may share their lines.
    atomic_lines: FxHashMap<u32, bool>,
    contested: Vec<Range<u32>>,
}

impl Sieve {
    /// Holds one job against those before it.
    #[inline(always)]
    fn sift<'a>(&mut self, transfers: impl Iterator<Item = &'a Logged> + Clone) {
        for Logged { origin, elements, .. } in transfers.clone().filter(|it| it.origin.is_atomic())
        {
            *self.atomic_lines.entry(elements[0].ea).or_default() |= origin.writes;
        }
        let plain = transfers.filter(|it| !it.is_covered && !it.origin.is_atomic());
        let mut ahead = plain.clone().skip(2);
        for Logged { origin, elements, .. } in plain.clone() {
            for later in ahead.next().into_iter().flat_map(|it| &it.elements) {
                self.coverage.prefetch(later.ea);
            }
            for bytes in elements.iter().map(Element::addresses) {
                if self.coverage.meets(&bytes, origin.writes) {
                    self.contested.push(bytes);
                }
            }
        }
        for Logged { origin, elements, .. } in plain {
            for element in elements {
                self.coverage.mark(&element.addresses(), origin.writes);
            }
        }
    }

    /// One side of every race lies in these bytes, which are in order.
    fn contested(&self) -> Vec<Range<u32>> {
        let lines = self.atomic_lines.iter().map(|(&line, &writes)| (line..line + LINE, writes));
        let met = lines.filter(|(line, writes)| self.coverage.meets(line, *writes));
        join_ranges(met.map(|(line, _)| line).chain(self.contested.iter().cloned()).collect())
    }
}

#[derive(Default)]
pub(crate) struct Footprints {
    /// By job.
    logs: Vec<Log>,
    /// Of the jobs that have ended.
    sieve: Sieve,
    /// The last audit's cycle, and the clocks then.
    checked: u64,
    clocks: Clocks,
    /// What an audit has found. No later race matters, so nothing is logged from then on.
    race: Option<Race>,
    /// The length of all logs after the last audit, and how much long ones have grown since.
    kept: usize,
    growth: usize,
}

impl Footprints {
    /// Starts the log of the next job.
    pub fn begin(&mut self) {
        self.logs.push(Log::default());
        self.clocks.begin();
    }

    /// Puts a job that has ended before all that begin from now on.
    pub fn commit(&mut self, job: usize) {
        self.clocks.commit(job);
    }

    pub fn add(&mut self, job: usize, footprint: Footprint) {
        if self.race.is_some() {
            return;
        }
        let Footprint { accesses, in_flight, unknown_from, commands } = footprint;
        let log = &mut self.logs[job];
        if log.len() > LONG_LOG {
            self.growth += accesses.len();
        }
        if !log.in_flight.is_empty() {
            for Logged { origin, .. } in accesses.transfers() {
                log.in_flight.remove(&origin.id);
            }
        }
        for transfer in in_flight.into_transfers() {
            log.in_flight.insert(transfer.origin.id, transfer);
        }
        log.unknown_from = unknown_from;
        log.moments.reserve(commands);
        log.accesses.append(accesses);
    }

    /// Notes when the job issued its next commands.
    #[inline]
    pub fn issue(&mut self, job: usize, ids: Range<u64>, cycle: u64) {
        if self.race.is_some() {
            return;
        }
        let log = &mut self.logs[job];
        for id in ids {
            log.moments.push((id as u32, Moment { cycle, order: 0 }));
            self.growth += usize::from(log.len() > LONG_LOG);
        }
    }

    /// Notes when an atomic command took effect.
    pub fn take_effect(&mut self, job: usize, id: u64, moment: Moment) {
        let log = &mut self.logs[job];
        if let Some(place) = log.place(id as u32) {
            log.moments[place] = (id as u32, moment);
        }
    }

    pub fn end(&mut self, job: usize) {
        self.logs[job].has_ended = true;
        accelerated(
            #[inline(always)]
            || self.sieve.sift(self.logs[job].accesses.transfers().iter()),
        );
    }

    /// Whether it takes longer to drop than to hand to another thread.
    pub fn is_large(&self) -> bool {
        self.logs.iter().map(Log::len).sum::<usize>() > 1 << 12
    }

    /// An audit goes through all logs, so it waits until they have about doubled.
    pub fn is_audit_due(&self) -> bool {
        self.growth > self.kept.max(LEAST_GROWTH)
    }

    /// `queued` has, for each job with atomic stores that have yet to take effect, the first one's id.
    #[cold]
    pub fn audit(&mut self, now: u64, queued: impl Iterator<Item = (usize, u64)>) {
        let unknown = (0..).zip(&self.logs).filter_map(|(job, log)| Some((job, log.unknown_from?)));
        let open = unknown.chain(queued).filter_map(|(job, id)| self.logs[job].earliest_from(id));
        let until = open.fold(now, u64::min).max(self.checked);

        let mut clocks = std::mem::take(&mut self.clocks);
        self.race = self.search(&self.contested(), until, &mut clocks);
        self.clocks = clocks;
        self.checked = until;
        for log in self.logs.iter_mut().filter(|log| log.len() > LONG_LOG) {
            log.drop_repeats(until);
        }
        self.kept = self.logs.iter().map(Log::len).sum();
        self.growth = 0;
    }

    /// Among the commands that the replay has reached.
    pub fn earliest_race(&self) -> Option<Race> {
        self.race.clone().or_else(|| {
            let contested = Some(self.contested()).filter(|ranges| !ranges.is_empty())?;
            self.search(&contested, u64::MAX, &mut self.clocks.clone())
        })
    }

    fn contested(&self) -> Vec<Range<u32>> {
        let mut sieve = Cow::Borrowed(&self.sieve);
        for log in self.logs.iter().filter(|log| !log.has_ended) {
            sieve.to_mut().sift(log.transfers());
        }
        sieve.contested()
    }

    /// Goes from the last audit to just before the cycle `until`.
    fn search(&self, contested: &[Range<u32>], until: u64, clocks: &mut Clocks) -> Option<Race> {
        let is_contested = |Access { bytes, .. }: &Access| {
            let next = contested.partition_point(|range| range.end <= bytes.start);
            contested.get(next).is_some_and(|range| range.start < bytes.end)
        };
        let mut found = Vec::new();
        for (job, log) in self.logs.iter().enumerate() {
            for access in log.transfers().flat_map(Logged::accesses) {
                if (access.origin.is_atomic() || is_contested(&access))
                    && let Some(moment) = log.moment(access.origin.id).filter(|it| it.cycle < until)
                {
                    found.push((job, access, moment));
                }
            }
        }
        let sides = found.iter().map(|&(job, ref access, moment)| Side { job, access, moment });
        races::find(sides.collect(), is_contested, self.checked, clocks)
    }
}
