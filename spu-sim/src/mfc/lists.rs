//! Reads an ordinary DMA list in one pass, with one test at its end.

use super::command::MAX_SIZE;
use super::elements::{Element, Elements, Outline};
use super::transfer::List;
use crate::core::{LocalStore, Span};
use crate::processor::accelerated;

/// Enough for the lists of three buffers of four streams.
const REMEMBERED: usize = 12;

/// A list as it was read.
#[derive(Default)]
struct Known {
    /// Where its data starts in the local store.
    data: u32,
    entries: Vec<[u8; 8]>,
    elements: Elements,
}

/// A stream puts its elements back with the list that got them, which then need not be read again. The
/// two commands share their elements, which is how the search for races knows that it need only look at
/// the put.
#[derive(Default)]
pub(super) struct Lists {
    latest: [Known; REMEMBERED],
    oldest: usize,
    /// Room for the elements of one list.
    listed: Vec<Element>,
}

impl Lists {
    /// The elements that are left of a list, if there are some and each is valid, moves data and does
    /// not stall.
    #[inline]
    pub fn read_plain(&mut self, list: &List, store: &LocalStore) -> Option<Elements> {
        let is_plain = list.next < list.end
            && list.end <= spu_isa::LOCAL_STORE_SIZE
            && list.high_address == 0
            && list.data.is_multiple_of(16);
        if !is_plain {
            return None;
        }
        let (entries, _) = store.bytes(Span { start: list.next, end: list.end }).as_chunks::<8>();
        let is_same = |known: &&Known| known.data == list.data && known.entries == entries;
        if let Some(known) = self.latest.iter().find(is_same) {
            return Some(known.elements.clone());
        }
        let elements = accelerated(
            #[inline(always)]
            || self.decode(entries, list.data),
        )?;
        let known = &mut self.latest[self.oldest];
        known.data = list.data;
        entries.clone_into(&mut known.entries);
        known.elements = elements.clone();
        self.oldest = (self.oldest + 1) % REMEMBERED;
        Some(elements)
    }

    /// Its loops are apart so that the host's compiler can do several elements at once in the first.
    #[inline(always)]
    fn decode(&mut self, entries: &[[u8; 8]], mut data: u32) -> Option<Elements> {
        let parts = |&entry: &[u8; 8]| {
            let entry = u64::from_be_bytes(entry);
            ((entry >> 32) as u32, entry as u32)
        };
        let mut outline = Outline::default();
        let mut flaws = 0;
        for (header, ea) in entries.iter().map(parts) {
            let size = header & 0x7FFF;
            let below_unit = size.min(16).wrapping_sub(1);
            flaws |= header.wrapping_sub(1) & !(MAX_SIZE - 1) | (size | ea) & below_unit;
            outline = outline.with(&Element { ls: 0, ea, size });
        }
        if flaws != 0 {
            return None;
        }
        self.listed.clear();
        self.listed.extend(entries.iter().map(parts).map(|(size, ea)| {
            let ls = data | ea & 15;
            data += (size + 15) & !15;
            Element { ls, ea, size }
        }));
        Some(Elements::outlined(&self.listed, outline))
    }
}
