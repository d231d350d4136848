//! Bitmaps of main memory, which take the host's memory only where bits have been set.

use std::ops::Range;

use crate::processor::prefetch;

/// The cells of one page.
const CELLS: usize = 256;

/// A `Cell` for each 64 units of main memory, which have 2^`UNIT_BITS` bytes each.
#[derive(Clone, Default)]
pub(super) struct Bitmap<Cell, const UNIT_BITS: u32> {
    pages: Vec<Option<Box<[Cell; CELLS]>>>,
}

impl<Cell: Copy + Default, const UNIT_BITS: u32> Bitmap<Cell, UNIT_BITS> {
    /// Calls `visit` with the page, the cell and the bits of each part of some bytes.
    #[inline(always)]
    fn each_cell(bytes: &Range<u32>, mut visit: impl FnMut(usize, usize, u64)) {
        let (first, last) = (bytes.start >> UNIT_BITS, (bytes.end - 1) >> UNIT_BITS);
        let mut cell = first as usize / 64;
        let mut bits = u64::MAX << (first % 64);
        while cell < last as usize / 64 {
            visit(cell / CELLS, cell % CELLS, bits);
            (cell, bits) = (cell + 1, u64::MAX);
        }
        visit(cell / CELLS, cell % CELLS, bits & u64::MAX >> (63 - last % 64));
    }

    /// Has the host start to fetch the cell of `address`, which will be wanted soon.
    #[inline]
    pub fn prefetch(&self, address: u32) {
        let cell = (address >> UNIT_BITS) as usize / 64;
        if let Some(Some(page)) = self.pages.get(cell / CELLS) {
            prefetch(&page[cell % CELLS]);
        }
    }

    /// Whether one of these bytes has its bit set, in the word that `choose` takes from each cell.
    #[inline(always)]
    pub fn any(&self, bytes: &Range<u32>, choose: impl Fn(&Cell) -> u64) -> bool {
        let mut set = 0;
        Self::each_cell(bytes, |page, cell, bits| {
            if let Some(Some(page)) = self.pages.get(page) {
                set |= bits & choose(&page[cell]);
            }
        });
        set != 0
    }

    /// Calls `change` with each cell of these bytes, and their bits in it.
    #[inline(always)]
    pub fn update(&mut self, bytes: &Range<u32>, change: impl Fn(&mut Cell, u64)) {
        Self::each_cell(bytes, |page, cell, bits| match self.pages.get_mut(page) {
            Some(Some(page)) => change(&mut page[cell], bits),
            _ => change(&mut self.add_page(page)[cell], bits),
        });
    }

    #[cold]
    fn add_page(&mut self, page: usize) -> &mut [Cell; CELLS] {
        self.pages.resize(self.pages.len().max(page + 1), None);
        self.pages[page].insert(Box::new([Cell::default(); CELLS]))
    }
}

#[derive(Clone, Copy, Default)]
struct Uses {
    used: u64,
    written: u64,
}

/// Which words the jobs of a grant have read and written.
#[derive(Clone, Default)]
pub(super) struct Coverage(Bitmap<Uses, 2>);

impl Coverage {
    #[inline]
    pub fn prefetch(&self, address: u32) {
        self.0.prefetch(address);
    }

    /// Whether reading these bytes, or writing them, shares a word with what it would conflict with.
    #[inline(always)]
    pub fn meets(&self, bytes: &Range<u32>, writes: bool) -> bool {
        self.0.any(bytes, |cell| if writes { cell.used } else { cell.written })
    }

    #[inline(always)]
    pub fn mark(&mut self, bytes: &Range<u32>, writes: bool) {
        self.0.update(bytes, |cell, bits| {
            cell.used |= bits;
            cell.written |= if writes { bits } else { 0 };
        });
    }
}

/// The same bytes as ranges that are in order and do not touch.
pub(super) fn join_ranges(mut ranges: Vec<Range<u32>>) -> Vec<Range<u32>> {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let joins = next.start <= last.end;
        last.end = if joins { last.end.max(next.end) } else { last.end };
        joins
    });
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_meet_where_they_share_a_word_and_one_writes() {
        let edges = [0xFE00, 0xFEFC, 0xFEFF, 0xFF00, 0xFF01, 0xFFFC, 0x1_0000, 0x1_0004, 0x1_0300];
        let ranges = edges.iter().flat_map(|&start| edges.map(|end| start..end));
        let ranges: Vec<Range<u32>> = ranges.filter(|it| !it.is_empty()).collect();
        for (old, wrote) in ranges.iter().flat_map(|old| [(old, false), (old, true)]) {
            let mut coverage = Coverage::default();
            coverage.mark(old, wrote);
            for new in &ranges {
                let shares =
                    old.start / 4 < new.end.div_ceil(4) && new.start / 4 < old.end.div_ceil(4);
                let met = [false, true].map(|writes| coverage.meets(new, writes));
                assert_eq!(met, [shares && wrote, shares], "{old:x?} and {new:x?}");
            }
        }
    }
}
