//! Races between tasks: two use the same byte of main memory, one writes, and no atomic orders them.
//!
//! A bitmap of the words that ended tasks have used clears nearly every batch. Only where tasks meet are
//! single accesses replayed in time order, with a vector clock for each task and each atomic line.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::coverage::Coverage;
use super::spares::Shelf;
use crate::fault::Site;
use crate::memory::LINE;
use crate::mfc::{Action, Command, Element, Kind};

/// One element of a transfer to or from memory that tasks may change.
pub(super) struct Access {
    pub kind: &'static Kind,
    pub site: Site,
    pub bytes: Range<u32>,
    pub id: u32,
    /// The task's commands from this id on were issued after it had completed.
    settled: u32,
    pub writes: bool,
}

impl Access {
    #[inline]
    pub fn new(command: &Command, element: Element, writes: bool, next_id: u64) -> Access {
        let (kind, site, id) = (command.kind, command.site, command.id as u32);
        // An atomic store publishes its own line too.
        let settled = if writes && kind.action.is_atomic() { id } else { next_id as u32 };
        Access { kind, site, bytes: element.ea..element.ea_end(), id, settled, writes }
    }

    fn is_atomic(&self) -> bool {
        self.kind.action.is_atomic()
    }
}

/// The accesses of a batch's tasks.
#[derive(Default)]
pub(super) struct Footprints {
    /// For each task, its accesses and how many of them have been sifted.
    tasks: Vec<(Vec<Access>, usize)>,
    /// Of what has been sifted and is not atomic.
    coverage: Coverage,
    /// Those that are: many tasks may share their lines.
    atomic_lines: FxHashMap<u32, bool>,
    /// One side of every race lies in these bytes.
    contested: Vec<Range<u32>>,
}

impl Footprints {
    pub fn add(&mut self, task: usize, accesses: Vec<Access>) {
        self.tasks.resize_with(self.tasks.len().max(task + 1), Default::default);
        match &mut self.tasks[task].0 {
            own if own.capacity() == 0 => *own = accesses,
            own => own.extend(accesses),
        }
    }

    /// Holds what is new of a task against the others. Doing so before its end only costs time.
    pub fn sift(&mut self, task: usize) {
        let Some((accesses, sifted)) = self.tasks.get_mut(task) else { return };
        let new = &accesses[std::mem::replace(sifted, accesses.len())..];
        for access in new {
            if access.is_atomic() {
                *self.atomic_lines.entry(access.bytes.start).or_default() |= access.writes;
            } else if self.coverage.meets(&access.bytes, access.writes) {
                self.contested.push(access.bytes.clone());
            }
        }
        for access in new.iter().filter(|access| !access.is_atomic()) {
            self.coverage.mark(&access.bytes, access.writes);
        }
    }

    /// Sifts all that is left, for [`find`].
    pub fn close(&mut self) {
        (0..self.tasks.len()).for_each(|task| self.sift(task));
        let lines = self.atomic_lines.iter().map(|(&line, &writes)| (line..line + LINE, writes));
        let met = lines.filter(|(line, writes)| self.coverage.meets(line, *writes));
        self.contested.extend(met.map(|(line, _)| line));
        self.contested.sort_unstable_by_key(|range| range.start);
        self.contested.dedup_by(|next, last| {
            let joins = next.start <= last.end;
            last.end = if joins { last.end.max(next.end) } else { last.end };
            joins
        });
    }

    pub fn give_back(self, shelf: &Shelf<Vec<Access>>) {
        self.tasks.into_iter().for_each(|(accesses, _)| shelf.give_back(accesses));
    }
}

/// When a command was issued or, if atomic, took effect. The second part orders atomics that share
/// a cycle.
pub(super) type Moment = (u64, u32);

#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub task: usize,
    pub access: &'a Access,
    pub moment: Moment,
}

pub(super) struct Race<'a> {
    pub first: Side<'a>,
    pub second: Side<'a>,
    pub address: u32,
}

/// The earliest race. `moment` gives when a task issued a command, if the replay got that far.
pub(super) fn find(
    footprints: &Footprints,
    moment: impl Fn(usize, u32) -> Option<Moment>,
) -> Option<Race<'_>> {
    let Footprints { tasks, contested, .. } = footprints;
    if contested.is_empty() {
        return None;
    }
    let is_contested = |bytes: &Range<u32>| {
        contested
            .get(contested.partition_point(|range| range.end <= bytes.start))
            .is_some_and(|range| range.start < bytes.end)
    };
    let accesses =
        (0..).zip(tasks).flat_map(|(task, (all, _))| all.iter().map(move |it| (task, it)));
    let mut sides: Vec<Side<'_>> = accesses
        .filter(|(_, access)| access.is_atomic() || is_contested(&access.bytes))
        .filter_map(|(task, access)| Some(Side { task, access, moment: moment(task, access.id)? }))
        .collect();
    sides.sort_by_key(|side| (side.moment, side.task));

    let (mut clocks, mut shadow) = (Clocks::new(tasks.len()), Shadow::default());
    sides.into_iter().find_map(|side| {
        clocks.advance(side);
        is_contested(&side.access.bytes).then(|| shadow.visit(side, &clocks))?
    })
}

/// For each task, one more than the id of its latest release that is known; empty if none is.
type Clock = Vec<u32>;

fn join(clock: &mut Clock, other: &Clock) {
    clock.resize(clock.len().max(other.len()), 0);
    clock.iter_mut().zip(other).for_each(|(ours, &theirs)| *ours = theirs.max(*ours));
}

#[derive(Clone, Default)]
struct Knowledge {
    now: Clock,
    /// What it knew before its last `getllar`, which holds for commands with ids below `since`.
    before: Clock,
    since: u32,
}

struct Clocks {
    tasks: Vec<Knowledge>,
    lines: FxHashMap<u32, Clock>,
}

impl Clocks {
    fn new(tasks: usize) -> Clocks {
        Clocks { tasks: vec![Knowledge::default(); tasks], lines: FxHashMap::default() }
    }

    fn advance(&mut self, Side { task, access, .. }: Side<'_>) {
        if !access.is_atomic() {
            return;
        }
        let (known, line) =
            (&mut self.tasks[task], self.lines.entry(access.bytes.start).or_default());
        if access.kind.action == Action::Getllar {
            known.before.clone_from(&known.now);
            known.since = access.settled;
            join(&mut known.now, line);
        } else if access.writes {
            join(line, &known.now);
            line.resize(line.len().max(task + 1), 0);
            line[task] = line[task].max(access.id + 1);
        }
    }

    fn orders(&self, first: Side<'_>, second: Side<'_>) -> bool {
        let known = &self.tasks[second.task];
        let informed = second.access.is_atomic() || second.access.id >= known.since;
        let clock = if informed { &known.now } else { &known.before };
        first.task == second.task
            || clock.get(first.task).is_some_and(|&release| first.access.settled < release)
    }
}

/// For each quadword, the accesses that a later one could race with, and their bytes in it.
#[derive(Default)]
struct Shadow<'a>(FxHashMap<u32, SmallVec<[(u16, Side<'a>); 1]>>);

impl<'a> Shadow<'a> {
    fn visit(&mut self, second: Side<'a>, clocks: &Clocks) -> Option<Race<'a>> {
        let (new, bytes) = (second.access, &second.access.bytes);
        for quad in (bytes.start & !15..bytes.end).step_by(16) {
            let below = |address: u32| (1u32 << address.saturating_sub(quad).min(16)) - 1;
            let mask = (below(bytes.end) & !below(bytes.start)) as u16;
            let earlier = self.0.entry(quad).or_default();
            for (old_mask, first) in earlier.iter_mut() {
                let (old, shared) = (first.access, *old_mask & mask);
                let conflicts = shared != 0
                    && (old.writes || new.writes)
                    && !(old.is_atomic() && new.is_atomic());
                if conflicts && !clocks.orders(*first, second) {
                    return Some(Race {
                        first: *first,
                        second,
                        address: quad + shared.trailing_zeros(),
                    });
                }
                // Whatever would race with the old access now races with the new one.
                let repeats = first.task == second.task
                    && (old.writes, old.is_atomic()) == (new.writes, new.is_atomic());
                if repeats || new.writes && !new.is_atomic() {
                    *old_mask &= !mask;
                }
            }
            earlier.retain(|entry| entry.0 != 0);
            earlier.push((mask, second));
        }
        None
    }
}
