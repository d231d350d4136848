//! Races between tasks: two use the same byte of main memory, one writes, and no atomic orders them.
//!
//! A sweep over each task's merged footprint clears nearly every batch. Only where tasks overlap are
//! single accesses replayed in time order, with a vector clock for each task and each atomic line.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::fault::Site;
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

const WRITTEN: u8 = 1;
const NOT_ATOMIC: u8 = 2;

#[derive(Clone, Copy)]
struct Extent {
    start: u32,
    end: u32,
    task: u32,
    flags: u8,
}

/// The accesses of one chunk of a task's log.
pub(super) struct Footprint {
    task: usize,
    accesses: Vec<Access>,
    /// The same bytes, sorted and merged.
    extents: Vec<Extent>,
}

impl Footprint {
    pub fn new(task: usize, accesses: Vec<Access>) -> Footprint {
        let extent = |access: &Access| Extent {
            start: access.bytes.start,
            end: access.bytes.end,
            task: task as u32,
            flags: if access.writes { WRITTEN } else { 0 }
                | if access.is_atomic() { 0 } else { NOT_ATOMIC },
        };
        let mut extents: Vec<Extent> = accesses.iter().map(extent).collect();
        extents.sort_unstable_by_key(|extent| extent.start);
        // First join what overlaps, which pairs each get with its put, and then what is adjacent.
        for join_adjacent in [false, true] {
            extents.dedup_by(|next, last| {
                let joins = next.start < last.end
                    || join_adjacent && next.start == last.end && next.flags == last.flags;
                if joins {
                    (last.end, last.flags) = (last.end.max(next.end), last.flags | next.flags);
                }
                joins
            });
        }
        Footprint { task, accesses, extents }
    }

    pub fn is_empty(&self) -> bool {
        self.accesses.is_empty()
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
    footprints: &[Footprint],
    tasks: usize,
    moment: impl Fn(usize, u32) -> Option<Moment>,
) -> Option<Race<'_>> {
    let contested = contested_ranges(footprints);
    if contested.is_empty() {
        return None;
    }
    let is_contested = |bytes: &Range<u32>| {
        contested
            .get(contested.partition_point(|range| range.end <= bytes.start))
            .is_some_and(|range| range.start < bytes.end)
    };
    let accesses = footprints
        .iter()
        .flat_map(|footprint| footprint.accesses.iter().map(|access| (footprint.task, access)));
    let mut sides: Vec<Side<'_>> = accesses
        .filter(|(_, access)| access.is_atomic() || is_contested(&access.bytes))
        .filter_map(|(task, access)| Some(Side { task, access, moment: moment(task, access.id)? }))
        .collect();
    sides.sort_by_key(|side| (side.moment, side.task));

    let (mut clocks, mut shadow) = (Clocks::new(tasks), Shadow::default());
    sides.into_iter().find_map(|side| {
        clocks.advance(side);
        is_contested(&side.access.bytes).then(|| shadow.visit(side, &clocks))?
    })
}

/// Sorted ranges that more than one task uses, with a write and an access that is not atomic.
fn contested_ranges(footprints: &[Footprint]) -> Vec<Range<u32>> {
    const SHARED: u8 = 4;
    let mut extents: Vec<Extent> =
        footprints.iter().flat_map(|footprint| &footprint.extents).copied().collect();
    extents.sort_unstable_by_key(|extent| extent.start);
    extents.dedup_by(|next, cluster| {
        let overlaps = next.start < cluster.end;
        if overlaps {
            cluster.end = cluster.end.max(next.end);
            cluster.flags |= next.flags | if next.task == cluster.task { 0 } else { SHARED };
        }
        overlaps
    });
    extents
        .iter()
        .filter(|cluster| cluster.flags == SHARED | WRITTEN | NOT_ATOMIC)
        .map(|c| c.start..c.end)
        .collect()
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
