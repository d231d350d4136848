//! Finds the ranges of main memory that overlap a given one, in about constant time.

use std::ops::Range;

/// Whether two ranges that are not empty share a value.
#[inline]
pub(crate) fn overlap(a: &Range<u32>, b: &Range<u32>) -> bool {
    a.start < b.end && b.start < a.end
}

const BLOCK_BITS: u32 = 9;
const BUCKETS: usize = 2048;
/// Ends a chain.
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(crate) struct Interval<T> {
    pub start: u32,
    pub end: u32,
    pub value: T,
}

struct Link<T> {
    interval: Interval<T>,
    /// The next link of its chain.
    next: u32,
}

/// A hash table in which a range is filed under each 512-byte block that it touches.
pub(crate) struct SpanIndex<T> {
    /// Each bucket's newest link.
    heads: Box<[u32; BUCKETS]>,
    links: Vec<Link<T>>,
    /// The chain of links that are unused.
    free: u32,
    /// How many are in use.
    used: usize,
}

/// The range is not empty.
#[inline]
fn blocks(start: u32, end: u32) -> std::ops::Range<u32> {
    start >> BLOCK_BITS..((end - 1) >> BLOCK_BITS) + 1
}

#[inline]
fn bucket(block: u32) -> usize {
    (block ^ block >> 11) as usize % BUCKETS
}

impl<T: Copy> SpanIndex<T> {
    pub fn new() -> Self {
        SpanIndex { heads: Box::new([NONE; BUCKETS]), links: Vec::new(), free: NONE, used: 0 }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.used == 0
    }

    #[inline]
    pub fn insert(&mut self, start: u32, end: u32, value: T) {
        for block in blocks(start, end) {
            self.used += 1;
            let head = &mut self.heads[bucket(block)];
            let link = Link { interval: Interval { start, end, value }, next: *head };
            if let Some(unused) = self.links.get_mut(self.free as usize) {
                *head = self.free;
                self.free = unused.next;
                *unused = link;
            } else {
                *head = self.links.len() as u32;
                self.links.push(link);
            }
        }
    }

    /// Shows `visit` the intervals that overlap a range, until it gives something. An interval may come
    /// more than once.
    #[inline]
    pub fn find<R>(
        &self,
        start: u32,
        end: u32,
        mut visit: impl FnMut(&Interval<T>) -> Option<R>,
    ) -> Option<R> {
        for block in blocks(start, end) {
            let mut at = self.heads[bucket(block)];
            while let Some(Link { interval, next }) = self.links.get(at as usize) {
                if (interval.start < end) & (start < interval.end)
                    && let Some(found) = visit(interval)
                {
                    return Some(found);
                }
                at = *next;
            }
        }
        None
    }

    /// Shows `visit` every interval that overlaps a range, perhaps more than once.
    #[inline]
    pub fn for_each(&self, start: u32, end: u32, mut visit: impl FnMut(&Interval<T>)) {
        self.find(start, end, |interval| {
            visit(interval);
            None::<()>
        });
    }

    /// Removes the unwanted from the buckets of a range, which hold all that lies inside it.
    #[inline]
    pub fn remove(&mut self, start: u32, end: u32, unwanted: impl Fn(&Interval<T>) -> bool) {
        for block in blocks(start, end) {
            let mut before = NONE;
            let mut at = self.heads[bucket(block)];
            while let Some(link) = self.links.get_mut(at as usize) {
                let next = link.next;
                if unwanted(&link.interval) {
                    self.used -= 1;
                    link.next = self.free;
                    self.free = at;
                    match self.links.get_mut(before as usize) {
                        Some(before) => before.next = next,
                        None => self.heads[bucket(block)] = next,
                    }
                } else {
                    before = at;
                }
                at = next;
            }
        }
    }

    pub fn clear(&mut self) {
        if !self.links.is_empty() {
            self.heads.fill(NONE);
            self.links.clear();
            self.free = NONE;
            self.used = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_finds_what_a_list_would() {
        let mut index = SpanIndex::new();
        let mut list = Vec::new();
        for step in 0..20_000u32 {
            let noise = xxhash_rust::xxh3::xxh3_64(&step.to_le_bytes());
            // Two areas that share their buckets.
            let start = (noise as u32 % 20_000) | (noise as u32 >> 31) << 20;
            let end = start + 1 + (noise >> 32) as u32 % 1500;
            let mut found = BTreeSet::new();
            index.for_each(start, end, |interval| _ = found.insert(interval.value));
            let overlaps = |it: &&Interval<u32>| it.start < end && start < it.end;
            assert_eq!(found, list.iter().filter(overlaps).map(|it| it.value).collect());
            index.insert(start, end, step);
            list.push(Interval { start, end, value: step });
            if list.len() > 40 {
                let Interval { start, end, value } = list.swap_remove((noise >> 48) as usize % 40);
                index.remove(start, end, |interval| interval.value == value);
            }
        }
    }
}
