//! Finds the ranges of main memory that overlap a given one, in about constant time.

const BLOCK_BITS: u32 = 9;
const BUCKETS: usize = 2048;

#[derive(Clone, Copy)]
pub(crate) struct Entry<T> {
    pub start: u32,
    pub end: u32,
    pub value: T,
}

/// A hash table in which a range is filed under each 512-byte block that it touches.
pub(crate) struct SpanIndex<T> {
    buckets: Vec<Vec<Entry<T>>>,
    /// Which buckets may hold something.
    used: [u64; BUCKETS / 64],
}

/// The range is not empty.
#[inline]
fn buckets(start: u32, end: u32) -> impl Iterator<Item = usize> {
    (start >> BLOCK_BITS..((end - 1) >> BLOCK_BITS) + 1)
        .map(|block| (block ^ block >> 11) as usize % BUCKETS)
}

impl<T: Copy> SpanIndex<T> {
    pub fn new() -> Self {
        SpanIndex { buckets: vec![Vec::new(); BUCKETS], used: [0; BUCKETS / 64] }
    }

    #[inline]
    pub fn insert(&mut self, start: u32, end: u32, value: T) {
        for bucket in buckets(start, end) {
            self.buckets[bucket].push(Entry { start, end, value });
            self.used[bucket / 64] |= 1 << (bucket % 64);
        }
    }

    /// An entry may come more than once.
    #[inline]
    pub fn overlapping(&self, start: u32, end: u32) -> impl Iterator<Item = &Entry<T>> {
        let near = buckets(start, end).flat_map(|bucket| &self.buckets[bucket]);
        near.filter(move |entry| entry.start < end && start < entry.end)
    }

    /// Removes the unwanted from the buckets of a range, which hold all that lies inside it.
    #[inline]
    pub fn remove(&mut self, start: u32, end: u32, unwanted: impl Fn(&Entry<T>) -> bool) {
        for bucket in buckets(start, end) {
            self.buckets[bucket].retain(|entry| !unwanted(entry));
        }
    }

    pub fn clear(&mut self) {
        for (word, bits) in self.used.iter_mut().enumerate() {
            while *bits != 0 {
                self.buckets[word * 64 + bits.trailing_zeros() as usize].clear();
                *bits &= *bits - 1;
            }
        }
    }
}
