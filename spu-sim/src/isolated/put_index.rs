//! Finds the puts of a job that one of its gets must see.
//!
//! Few jobs get what they have put. So a put only sets the bits of its quadwords, and the puts are
//! filed by address when a get first meets one of those.

use std::ops::Range;

use super::coverage::Bitmap;
use super::puts::Puts;
use crate::mfc::{Element, Elements};
use crate::span_index::{SpanIndex, overlap};

pub(super) struct PutIndex {
    quadwords: Bitmap<u64, 4>,
    /// What has set those.
    marked: Vec<Elements>,
    /// The places of the first `filed` puts, less those that a later one covers.
    places: SpanIndex<usize>,
    filed: usize,
}

impl PutIndex {
    pub fn new() -> PutIndex {
        PutIndex {
            quadwords: Bitmap::default(),
            marked: Vec::new(),
            places: SpanIndex::new(),
            filed: 0,
        }
    }

    pub fn clear(&mut self) {
        for elements in self.marked.drain(..) {
            for element in &elements {
                self.quadwords.update(&element.addresses(), |cell, _| *cell = 0);
            }
        }
        self.places.clear();
        self.filed = 0;
    }

    #[inline]
    pub fn mark(&mut self, elements: Elements) {
        for element in &elements {
            self.quadwords.update(&element.addresses(), |cell, bits| *cell |= bits);
        }
        self.marked.push(elements);
    }

    /// Starts again, for puts that have been merged.
    pub fn rebuild(&mut self, puts: &Puts) {
        self.clear();
        for Range { start, end } in puts.list().iter().map(|put| put.addresses()) {
            self.mark(Elements::One(Element { ls: 0, ea: start, size: end - start }));
        }
    }

    /// Whether a put may have a byte of these elements.
    #[inline]
    pub fn may_meet(&self, elements: &[Element]) -> bool {
        let meets = |it: &Element| self.quadwords.any(&it.addresses(), |cell| *cell);
        !self.marked.is_empty() && elements.iter().fold(false, |met, it| met | meets(it))
    }

    /// Makes [`PutIndex::find`] quick for the puts so far.
    pub fn file(&mut self, puts: &Puts) {
        for (place, put) in puts.list().iter().enumerate().skip(self.filed) {
            let Range { start, end } = put.addresses();
            self.places.remove(start, end, |old| start <= old.start && old.end <= end);
            self.places.insert(start, end, place);
        }
        self.filed = puts.list().len();
    }

    /// The places of the puts that have some of these bytes, in order.
    pub fn find(&self, puts: &Puts, bytes: Range<u32>) -> Vec<usize> {
        let mut found = Vec::new();
        self.places.for_each(bytes.start, bytes.end, |put| found.push(put.value));
        found.sort_unstable();
        found.dedup();
        let unfiled = self.filed..puts.list().len();
        found.extend(unfiled.filter(|&place| overlap(&puts.list()[place].addresses(), &bytes)));
        found
    }
}
