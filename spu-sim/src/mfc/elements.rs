//! The contiguous transfers that a command is made of.

use std::ops::{Deref, Range};

use spu_isa::LOCAL_STORE_SIZE;
use triomphe::ThinArc;

use crate::span_index::overlap;

/// One contiguous transfer, never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Element {
    /// Not yet wrapped.
    pub ls: u32,
    pub ea: u32,
    pub size: u32,
}

impl Element {
    pub fn ea_end(&self) -> u32 {
        self.ea + self.size
    }

    pub fn addresses(&self) -> Range<u32> {
        self.ea..self.ea_end()
    }

    /// Whether the two share a byte of main memory.
    #[inline]
    fn meets(&self, other: &Element) -> bool {
        overlap(&self.addresses(), &other.addresses())
    }
}

/// What is known of some elements as a whole, so that most questions need no look at each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Outline {
    bytes: u32,
    /// The lowest effective address, and the end of the highest element.
    start: u32,
    end: u32,
    largest: u32,
}

impl Default for Outline {
    fn default() -> Outline {
        Outline { bytes: 0, start: u32::MAX, end: 0, largest: 0 }
    }
}

impl Outline {
    /// With one more element.
    #[inline(always)]
    pub fn with(self, element: &Element) -> Outline {
        Outline {
            bytes: self.bytes + element.size,
            start: self.start.min(element.ea),
            end: self.end.max(element.ea.saturating_add(element.size)),
            largest: self.largest.max(element.size),
        }
    }

    pub fn bounds(&self) -> Range<u32> {
        self.start..self.end
    }
}

/// A command's elements. All that keep a list's share them.
#[derive(Clone, Debug, Default)]
pub(crate) enum Elements {
    #[default]
    None,
    One(Element),
    Many(ThinArc<Outline, Element>),
}

impl Elements {
    pub fn new(list: &[Element]) -> Elements {
        Elements::outlined(list, list.iter().fold(Outline::default(), Outline::with))
    }

    pub fn outlined(list: &[Element], outline: Outline) -> Elements {
        match *list {
            [] => Elements::None,
            [only] => Elements::One(only),
            _ => Elements::Many(ThinArc::from_header_and_slice(outline, list)),
        }
    }

    #[inline]
    pub fn outline(&self) -> Outline {
        match self {
            Elements::None => Outline::default(),
            Elements::One(only) => Outline::default().with(only),
            Elements::Many(list) => list.header.header,
        }
    }

    #[inline]
    pub fn bytes(&self) -> u32 {
        self.outline().bytes
    }

    /// From the lowest effective address to the highest.
    #[inline]
    pub fn bounds(&self) -> Range<u32> {
        self.outline().bounds()
    }

    /// Whether the two are one list, or the same single transfer.
    #[inline]
    pub fn is(&self, other: &Elements) -> bool {
        match (self, other) {
            (Elements::One(ours), Elements::One(theirs)) => ours.addresses() == theirs.addresses(),
            (Elements::Many(ours), Elements::Many(theirs)) => ours.ptr() == theirs.ptr(),
            _ => false,
        }
    }

    /// Runs of elements, each of which fills one stretch of the local store: mostly one run of all.
    #[inline]
    pub fn stretches(&self) -> impl Iterator<Item = (Range<u32>, &[Element])> {
        let local = |run: &[Element]| run[0].ls..run[run.len() - 1].ls + run[run.len() - 1].size;
        let is_solid = |bytes| bytes <= LOCAL_STORE_SIZE && local(self).len() == bytes as usize;
        let length = if self.len() > 1 && is_solid(self.bytes()) { self.len() } else { 1 };
        self.chunks(length).map(move |run| (local(run), run))
    }

    /// Whether one of `lists` shares a byte of main memory with these.
    ///
    /// Memory is cut into granules no smaller than any element, so two that overlap start in the same
    /// granule or in neighbours. A small table of ours then clears nearly all of theirs at a glance.
    pub(super) fn overlap(&self, lists: &[&Elements]) -> bool {
        const SLOTS: usize = 4096;
        const SEVERAL: u8 = u8::MAX;
        let meets = |theirs: &Element| self.iter().any(|ours| ours.meets(theirs));
        if let Elements::One(_) = self {
            return lists.iter().any(|list| list.iter().any(meets));
        }
        let largest = lists.iter().chain([&self]).map(|list| list.outline().largest).max();
        let shift = largest.unwrap_or(1).next_power_of_two().trailing_zeros();
        let slot = |element: &Element| (element.ea >> shift) as usize % SLOTS;
        // A slot has one more than the place of the element that is near it.
        let mut near = [0u8; SLOTS];
        for (place, ours) in self.iter().enumerate() {
            let number = u8::try_from(place + 1).unwrap_or(SEVERAL);
            for step in [SLOTS - 1, 0, 1] {
                let known = &mut near[(slot(ours) + step) % SLOTS];
                *known = if *known == 0 { number } else { SEVERAL };
            }
        }
        let is_met = |theirs: &Element| match near[slot(theirs)] {
            0 => false,
            SEVERAL => meets(theirs),
            number => self[usize::from(number) - 1].meets(theirs),
        };
        lists.iter().any(|list| list.iter().any(is_met))
    }
}

impl Deref for Elements {
    type Target = [Element];

    #[inline]
    fn deref(&self) -> &[Element] {
        match self {
            Elements::None => &[],
            Elements::One(only) => std::slice::from_ref(only),
            Elements::Many(list) => &list.slice,
        }
    }
}

impl<'a> IntoIterator for &'a Elements {
    type Item = &'a Element;
    type IntoIter = std::slice::Iter<'a, Element>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_overlap_where_any_two_elements_share_a_byte() {
        let list = |starts: &[u32]| {
            let elements = starts.iter().map(|&ea| Element { ls: 0, ea, size: 16 });
            Elements::new(&elements.collect::<Vec<_>>())
        };
        let starts = [0x100, 0x7FFF_FFF8, 0x308, 0xF000_0000, 0x200, 0x8000_0018];
        for length in 1..=starts.len() {
            let ours = list(&starts[..length]);
            for (place, start) in starts.into_iter().enumerate() {
                for theirs in [start - 15, start, start + 15] {
                    assert_eq!(ours.overlap(&[&list(&[0, theirs])]), place < length);
                }
                assert!(!ours.overlap(&[&list(&[start - 16, start + 16])]));
            }
        }
    }
}
