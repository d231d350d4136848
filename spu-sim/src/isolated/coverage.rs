//! Which words of main memory the jobs of a grant have read and written.

use std::ops::Range;

use crate::prefetch::prefetch;

/// A cell has a bit for each of 64 words, and a page has the cells of 64 KiB.
const WORD_BITS: u32 = 2;
const CELL_BITS: u32 = WORD_BITS + 6;
const PAGE_BITS: u32 = 16;
const CELLS: usize = 1 << (PAGE_BITS - CELL_BITS);

#[derive(Clone, Copy, Default)]
struct Cell {
    used: u64,
    written: u64,
}

#[derive(Clone, Default)]
pub(super) struct Coverage {
    pages: Vec<Option<Box<[Cell; CELLS]>>>,
}

/// Calls `visit` with the page, the cell and the bits of each part of some bytes.
#[inline(always)]
fn each_cell(bytes: &Range<u32>, mut visit: impl FnMut(usize, usize, u64)) {
    let (first, last) = (bytes.start >> WORD_BITS, (bytes.end - 1) >> WORD_BITS);
    let mut cell = first as usize / 64;
    let mut bits = u64::MAX << (first % 64);
    while cell < last as usize / 64 {
        visit(cell / CELLS, cell % CELLS, bits);
        (cell, bits) = (cell + 1, u64::MAX);
    }
    visit(cell / CELLS, cell % CELLS, bits & u64::MAX >> (63 - last % 64));
}

impl Coverage {
    /// Has the host start to fetch the bits of `address`, which will be wanted soon.
    #[inline]
    pub fn prefetch(&self, address: u32) {
        if let Some(Some(page)) = self.pages.get((address >> PAGE_BITS) as usize) {
            prefetch(std::slice::from_ref(&page[(address >> CELL_BITS) as usize % CELLS]));
        }
    }

    /// Whether reading these bytes, or writing them, shares a word with what it would conflict with.
    #[inline]
    pub fn meets(&self, bytes: &Range<u32>, writes: bool) -> bool {
        let mut shared = 0;
        each_cell(bytes, |page, cell, bits| {
            if let Some(Some(page)) = self.pages.get(page) {
                shared |= bits & if writes { page[cell].used } else { page[cell].written };
            }
        });
        shared != 0
    }

    #[inline]
    pub fn mark(&mut self, bytes: &Range<u32>, writes: bool) {
        each_cell(bytes, |page, cell, bits| {
            if page >= self.pages.len() {
                self.pages.resize(page + 1, None);
            }
            let page = self.pages[page].get_or_insert_with(blank_page);
            page[cell].used |= bits;
            page[cell].written |= if writes { bits } else { 0 };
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

#[cold]
fn blank_page() -> Box<[Cell; CELLS]> {
    Box::new([Cell::default(); CELLS])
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
