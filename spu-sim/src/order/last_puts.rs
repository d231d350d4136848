//! The last put to each byte that has had one.

use std::collections::BTreeMap;
use std::ops::Range;

/// Extents of addresses that do not overlap, each with a value.
pub(super) struct LastPuts<T> {
    by_start: BTreeMap<u32, Extent<T>>,
}

struct Extent<T> {
    end: u32,
    value: T,
}

impl<T: Clone> LastPuts<T> {
    pub fn new() -> Self {
        LastPuts { by_start: BTreeMap::new() }
    }

    pub fn len(&self) -> usize {
        self.by_start.len()
    }

    pub fn clear(&mut self) {
        self.by_start.clear();
    }

    /// The parts of `range` that have a value, from the highest address down.
    pub fn within(&self, range: Range<u32>) -> impl Iterator<Item = (Range<u32>, &T)> {
        let earlier = self.by_start.range(..range.end).rev();
        earlier.take_while(move |(_, extent)| extent.end > range.start).map(
            move |(&start, extent)| {
                (start.max(range.start)..extent.end.min(range.end), &extent.value)
            },
        )
    }

    /// The range is not empty.
    pub fn set(&mut self, Range { start, end }: Range<u32>, value: T) {
        while let Some((&old_start, old)) = self.by_start.range_mut(..end).next_back()
            && old.end > start
        {
            if old_start == start && old.end == end {
                old.value = value;
                return;
            }
            let tail = (old.end > end).then(|| Extent { end: old.end, value: old.value.clone() });
            if old_start < start {
                old.end = start;
            } else {
                self.by_start.remove(&old_start);
            }
            if let Some(tail) = tail {
                self.by_start.insert(end, tail);
            }
        }
        self.by_start.insert(start, Extent { end, value });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_what_an_array_would() {
        let mut puts = LastPuts::new();
        let mut array = [None; 96];
        for step in 0..5000u32 {
            let noise = xxhash_rust::xxh3::xxh3_64(&step.to_le_bytes()).to_le_bytes();
            let range = |start: u8, size: u8| {
                let start = u32::from(start % 64);
                start..start + 1 + u32::from(size % 32)
            };
            let written = range(noise[0], noise[1]);
            array[written.start as usize..written.end as usize].fill(Some(step));
            puts.set(written, step);

            let read = range(noise[2], noise[3]);
            let mut found = [None; 96];
            for (part, &value) in puts.within(read.clone()) {
                found[part.start as usize..part.end as usize].fill(Some(value));
            }
            let wanted = (0..96).map(|at| array[at as usize].filter(|_| read.contains(&at)));
            assert!(wanted.eq(found), "step {step}");
        }
    }
}
