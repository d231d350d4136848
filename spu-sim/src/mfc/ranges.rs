//! The bytes of one memory that transfers in flight read and write.

use std::ops::Range;

use super::command::Command;
use crate::span_index::SpanIndex;

/// The transfer that a range belongs to.
#[derive(Clone, Copy)]
struct Owner {
    id: u64,
    tag: u8,
}

pub(super) struct Ranges {
    reads: SpanIndex<Owner>,
    writes: SpanIndex<Owner>,
}

impl Ranges {
    pub fn new() -> Ranges {
        Ranges { reads: SpanIndex::new(), writes: SpanIndex::new() }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.reads.is_empty() && self.writes.is_empty()
    }

    /// Shows `visit` the id and tag of each transfer that a read or write of `range` conflicts with,
    /// until it gives something. That comes back with the first byte that the two share.
    #[inline]
    pub fn find<R>(
        &self,
        range: Range<u32>,
        writes: bool,
        visit: impl Fn(u64, u8) -> Option<R>,
    ) -> Option<(R, u32)> {
        let search = |index: &SpanIndex<Owner>| {
            index.find(range.start, range.end, |old| {
                Some((visit(old.value.id, old.value.tag)?, old.start.max(range.start)))
            })
        };
        search(&self.writes).or_else(|| if writes { search(&self.reads) } else { None })
    }

    #[inline]
    pub fn insert(&mut self, range: Range<u32>, writes: bool, command: &Command) {
        let owner = Owner { id: command.id, tag: command.tag };
        self.index(writes).insert(range.start, range.end, owner);
    }

    #[inline]
    pub fn remove(&mut self, range: Range<u32>, writes: bool, command: &Command) {
        self.index(writes).remove(range.start, range.end, |old| old.value.id == command.id);
    }

    /// Drops the ranges inside this one of transfers that cannot stay in flight longer than `command`.
    /// Whatever races with one of those races with `command` too. So a program that never waits stays
    /// cheap to check.
    pub fn remove_covered(&mut self, range: Range<u32>, writes: bool, command: &Command) {
        self.index(writes).remove(range.start, range.end, |old| {
            let Owner { id, tag } = old.value;
            // A stall shows one stretch of a list complete, and says nothing of the rest of its tag.
            let ends_with_tag = tag == command.tag && id < command.id && !command.stalls;
            (ends_with_tag || command.follows(id, tag))
                && range.start <= old.start
                && old.end <= range.end
        });
    }

    fn index(&mut self, writes: bool) -> &mut SpanIndex<Owner> {
        if writes { &mut self.writes } else { &mut self.reads }
    }
}
