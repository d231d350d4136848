//! Finds the ranges of main memory that overlap a given one, in about constant time.

const BLOCK_BITS: u32 = 9;
const BUCKETS: usize = 2048;
/// Ends a chain.
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(crate) struct Entry<T> {
    pub start: u32,
    pub end: u32,
    pub value: T,
}

/// A hash table in which a range is filed under each 512-byte block that it touches.
pub(crate) struct SpanIndex<T> {
    /// Each bucket's newest link.
    heads: Box<[u32; BUCKETS]>,
    /// Entries, each with the next link of its chain.
    links: Vec<(Entry<T>, u32)>,
    /// The chain of links that are unused.
    free: u32,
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
        SpanIndex { heads: Box::new([NONE; BUCKETS]), links: Vec::new(), free: NONE }
    }

    #[inline]
    pub fn insert(&mut self, start: u32, end: u32, value: T) {
        for block in blocks(start, end) {
            let head = &mut self.heads[bucket(block)];
            let link = (Entry { start, end, value }, *head);
            if let Some(unused) = self.links.get_mut(self.free as usize) {
                (*head, self.free, *unused) = (self.free, unused.1, link);
            } else {
                *head = self.links.len() as u32;
                self.links.push(link);
            }
        }
    }

    /// Shows `visit` the entries that overlap a range, until it gives something. An entry may come
    /// more than once.
    #[inline]
    pub fn find<R>(
        &self,
        start: u32,
        end: u32,
        mut visit: impl FnMut(&Entry<T>) -> Option<R>,
    ) -> Option<R> {
        for block in blocks(start, end) {
            let mut at = self.heads[bucket(block)];
            while let Some((entry, next)) = self.links.get(at as usize) {
                if (entry.start < end) & (start < entry.end)
                    && let Some(found) = visit(entry)
                {
                    return Some(found);
                }
                at = *next;
            }
        }
        None
    }

    /// The same, for all of them.
    #[inline]
    pub fn for_each(&self, start: u32, end: u32, mut visit: impl FnMut(&Entry<T>)) {
        self.find(start, end, |entry| {
            visit(entry);
            None::<()>
        });
    }

    /// Removes the unwanted from the buckets of a range, which hold all that lies inside it.
    #[inline]
    pub fn remove(&mut self, start: u32, end: u32, unwanted: impl Fn(&Entry<T>) -> bool) {
        for block in blocks(start, end) {
            let (mut before, mut at) = (NONE, self.heads[bucket(block)]);
            while let Some((entry, link)) = self.links.get_mut(at as usize) {
                let next = *link;
                if unwanted(entry) {
                    (*link, self.free) = (self.free, at);
                    match self.links.get_mut(before as usize) {
                        Some(before) => before.1 = next,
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
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_finds_what_a_list_would() {
        let (mut index, mut list) = (SpanIndex::new(), Vec::new());
        for step in 0..20_000u32 {
            let noise = xxhash_rust::xxh3::xxh3_64(&step.to_le_bytes());
            // Two areas that share their buckets.
            let start = (noise as u32 % 20_000) | (noise as u32 >> 31) << 20;
            let end = start + 1 + (noise >> 32) as u32 % 1500;
            let mut found = BTreeSet::new();
            index.for_each(start, end, |entry| _ = found.insert(entry.value));
            let overlaps = |it: &&(u32, u32, u32)| it.0 < end && start < it.1;
            assert_eq!(found, list.iter().filter(overlaps).map(|it| it.2).collect());
            index.insert(start, end, step);
            list.push((start, end, step));
            if list.len() > 40 {
                let (start, end, value) = list.swap_remove((noise >> 48) as usize % 40);
                index.remove(start, end, |entry| entry.value == value);
            }
        }
    }
}
