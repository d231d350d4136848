//! The contiguous transfers that a command is made of.

use std::ops::{Deref, Range};
use std::sync::Arc;

use spu_isa::LOCAL_STORE_SIZE;
use wide::i32x4;

use super::command::MAX_SIZE;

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

    /// Whether `next` could be a part of it. Whole quadwords lie side by side in the local store too.
    fn joins(&self, next: &Element) -> bool {
        self.ea_end() == next.ea
            && (self.size | next.size).is_multiple_of(16)
            && self.size + next.size <= MAX_SIZE
    }
}

/// A command's elements. The MFC and the timeline share those of a list.
#[derive(Clone, Debug, Default)]
pub(crate) enum Elements {
    #[default]
    None,
    One(Element),
    Many {
        list: Arc<[Element]>,
        bytes: u32,
    },
}

impl Elements {
    pub fn new(list: &[Element]) -> Elements {
        match *list {
            [] => Elements::None,
            [only] => Elements::One(only),
            _ => Elements::Many { list: list.into(), bytes: list.iter().map(|it| it.size).sum() },
        }
    }

    #[inline]
    pub fn bytes(&self) -> u32 {
        match self {
            Elements::None => 0,
            Elements::One(only) => only.size,
            Elements::Many { bytes, .. } => *bytes,
        }
    }

    /// The same bytes, with the elements that lie side by side made one. `room` is for the work.
    pub(super) fn joined(&self, room: &mut Vec<Element>) -> Elements {
        if !self.windows(2).any(|pair| pair[0].joins(&pair[1])) {
            return self.clone();
        }
        room.clear();
        let mut run = self[0];
        for next in &self[1..] {
            if run.joins(next) {
                run.size += next.size;
            } else {
                room.push(std::mem::replace(&mut run, *next));
            }
        }
        room.push(run);
        Elements::new(room)
    }

    /// Runs of elements, each of which fills one stretch of the local store: mostly one run of all.
    #[inline]
    pub fn stretches(&self) -> impl Iterator<Item = (Range<u32>, &[Element])> {
        let local = |run: &[Element]| run[0].ls..run[run.len() - 1].ls + run[run.len() - 1].size;
        let is_solid = |bytes| bytes <= LOCAL_STORE_SIZE && local(self).len() == bytes as usize;
        let length = if self.len() > 1 && is_solid(self.bytes()) { self.len() } else { 1 };
        self.chunks(length).map(move |run| (local(run), run))
    }

    /// From the lowest effective address to the highest.
    #[inline]
    pub fn bounds(&self) -> Range<u32> {
        let start = self.iter().fold(u32::MAX, |start, it| start.min(it.ea));
        start..self.iter().fold(0, |end, it| end.max(it.ea_end()))
    }

    /// Whether the two share a byte of main memory. It holds every pair against each other.
    pub(super) fn overlap(&self, others: &Elements) -> bool {
        // The host compares four signed numbers at once.
        let signed = |address: u32| (address ^ 1 << 31) as i32;
        let mut met = i32x4::ZERO;
        for four in self.chunks(4) {
            let four = [0, 1, 2, 3].map(|lane| four.get(lane).unwrap_or(&four[0]));
            let starts = i32x4::from_array(four.map(|it| signed(it.ea)));
            let ends = i32x4::from_array(four.map(|it| signed(it.ea_end())));
            for other in others.iter() {
                let [start, end] = [other.ea, other.ea_end()].map(|it| i32x4::splat(signed(it)));
                met |= end.simd_gt(starts) & ends.simd_gt(start);
            }
        }
        met.any()
    }
}

impl Deref for Elements {
    type Target = [Element];

    #[inline]
    fn deref(&self) -> &[Element] {
        match self {
            Elements::None => &[],
            Elements::One(only) => std::slice::from_ref(only),
            Elements::Many { list, .. } => list,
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
        let starts = [0x100, 0x7FFF_FFF0, 0x300, 0xF000_0000, 0x200, 0x8000_0010];
        for length in 1..=starts.len() {
            let ours = list(&starts[..length]);
            for (place, start) in starts.into_iter().enumerate() {
                assert_eq!(ours.overlap(&list(&[0, start + 15])), place < length);
                assert!(!ours.overlap(&list(&[start - 16, start + 16])));
            }
        }
    }
}
