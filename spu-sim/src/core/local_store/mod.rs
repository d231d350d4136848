//! The local store, and what is watching each quadword of it.

mod marks;

use std::ops::Range;

use spu_isa::LOCAL_STORE_SIZE;
use spu_isa::image::Segment;

use marks::Marks;

use crate::processor::accelerated_if;

pub(crate) const ADDRESS_MASK: u32 = LOCAL_STORE_SIZE - 1;
const QUADS: usize = LOCAL_STORE_SIZE as usize / 16;
/// Small enough to make a reset cheap, large enough that one bit each fits in a `u64`.
pub(super) const PAGE: u32 = LOCAL_STORE_SIZE / 64;
/// The top four bits of a store watch say which of the quadword's words are in a decoded block.
const CODE_SHIFT: u32 = 28;
/// The bit below those says that some of its bytes may not change.
const GUARDED: u32 = 1 << (CODE_SHIFT - 1);
/// The rest count transfers.
const TRANSFERS: u32 = GUARDED - 1;

/// Bytes of the local store that do not wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The spans that `size` bytes from `address` cover, since addresses wrap.
    pub fn wrapping(address: u32, size: u32) -> impl Iterator<Item = Span> {
        let start = address & ADDRESS_MASK;
        let end = start + size.min(LOCAL_STORE_SIZE);
        let wrapped = Span { start: 0, end: end.saturating_sub(LOCAL_STORE_SIZE) };
        [Span { start, end: end.min(LOCAL_STORE_SIZE) }, wrapped]
            .into_iter()
            .filter(|s| s.start < s.end)
    }

    pub fn quads(self) -> Range<usize> {
        self.start as usize / 16..self.end.div_ceil(16) as usize
    }

    pub fn shares_quad_with(self, other: Span) -> bool {
        let (ours, theirs) = (self.quads(), other.quads());
        ours.start < theirs.end && theirs.start < ours.end
    }

    pub fn overlaps(self, other: Span) -> bool {
        self.start < other.end && other.start < self.end
    }

    /// Whether a loop over its quadwords is worth the call that gets it wider instructions.
    fn is_long(self) -> bool {
        self.end - self.start > 512
    }

    fn bytes(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// A bit for each page that it touches.
    pub(super) fn pages(self) -> u64 {
        (u64::MAX << (self.start / PAGE)) & (u64::MAX >> (63 - (self.end - 1) / PAGE))
    }
}

/// A load or store that met a transfer in flight.
pub(super) struct InFlight;

#[derive(bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(crate) struct LocalStore {
    quads: [[u8; 16]; QUADS],
    /// How many transfers in flight write each quadword.
    load_watch: [u32; QUADS],
    /// How many read or write it, and above [`CODE_SHIFT`] which words are code.
    store_watch: [u32; QUADS],
    marks: Marks,
    /// Which bytes of each quadword a store may not change.
    guards: [u16; QUADS],
    /// Pages that were written since the last reset or save.
    dirty_pages: u64,
    /// Pages that were written between the last reset and the last save.
    unreset_pages: u64,
    /// Pages that were written between the last save and the end of the last reset.
    unsaved_pages: u64,
    /// Pages that hold segments since the last reset.
    loaded_pages: u64,
    code_pages: u64,
    /// How many spans `load_watch` counts.
    load_watchers: u32,
    /// A decoded block no longer matches the store.
    pub(super) code_stale: bool,
    /// Whether the memory checker is on, so that `marks` are kept up.
    pub(super) is_shadowed: bool,
}

/// The bytes of one local store when it was last saved. Both start as zeros.
#[derive(bytemuck::Zeroable)]
pub(super) struct SavedStore {
    quads: [[u8; 16]; QUADS],
    marks: Marks,
}

/// The bytes of each page that has its bit in `pages`.
fn page_ranges(pages: u64) -> impl Iterator<Item = Range<usize>> {
    let size = PAGE as usize;
    (0..64)
        .filter(move |page| pages >> page & 1 != 0)
        .map(move |page| page * size..(page + 1) * size)
}

#[inline(always)]
fn quad_index(address: u32) -> usize {
    (address & ADDRESS_MASK) as usize / 16
}

impl LocalStore {
    #[inline(always)]
    pub(super) fn load(&self, address: u32) -> Result<&[u8; 16], InFlight> {
        let index = quad_index(address);
        if self.load_watch[index] == 0 { Ok(&self.quads[index]) } else { Err(InFlight) }
    }

    /// Stores unless something watches the quadword; then [`Self::store_watched`] must.
    #[inline(always)]
    pub(super) fn try_store(&mut self, address: u32, bytes: [u8; 16]) -> bool {
        let index = quad_index(address);
        let unwatched = self.store_watch[index] == 0;
        if unwatched {
            self.quads[index] = bytes;
            self.dirty_pages |= 1 << ((address & ADDRESS_MASK) / PAGE);
        }
        unwatched
    }

    pub(super) fn store_watched(&mut self, address: u32, bytes: [u8; 16]) -> Result<(), InFlight> {
        if self.store_watch[quad_index(address)] & TRANSFERS != 0 {
            return Err(InFlight);
        }
        self.copy_in(address & !15, &bytes);
        Ok(())
    }

    /// Sets which bytes of a quadword no store may change: bit n for byte n.
    pub fn guard(&mut self, address: u32, bytes: u16) {
        let index = quad_index(address);
        self.guards[index] = bytes;
        self.store_watch[index] &= !GUARDED;
        self.store_watch[index] |= if bytes == 0 { 0 } else { GUARDED };
    }

    /// The address of the first guarded byte that a store would change.
    pub(super) fn guarded_change(&self, address: u32, bytes: [u8; 16]) -> Option<u32> {
        let index = quad_index(address);
        let old = self.quads[index];
        let guard = self.guards[index];
        let byte = (0..16).find(|&byte| guard >> byte & 1 != 0 && old[byte] != bytes[byte])?;
        Some((16 * index + byte) as u32)
    }

    #[inline]
    pub fn word(&self, address: u32) -> u32 {
        let (words, _) = self.quads[quad_index(address)].as_chunks::<4>();
        u32::from_be_bytes(words[address as usize / 4 % 4])
    }

    pub fn bytes(&self, span: Span) -> &[u8] {
        &self.quads.as_flattened()[span.bytes()]
    }

    /// Copies out, wrapping, past any watch.
    #[inline]
    pub fn read(&self, address: u32, mut bytes: &mut [u8]) {
        if let Some(all) =
            self.quads.as_flattened().get(address as usize..address as usize + bytes.len())
        {
            return bytes.copy_from_slice(all);
        }
        for span in Span::wrapping(address, bytes.len() as u32) {
            let (part, rest) = bytes.split_at_mut(span.bytes().len());
            part.copy_from_slice(self.bytes(span));
            bytes = rest;
        }
    }

    /// Copies in, wrapping, past any watch. Code that changes becomes stale.
    pub fn write(&mut self, address: u32, bytes: &[u8]) {
        self.copy_in(address, bytes);
        self.mark_written(address, bytes.len() as u32);
    }

    /// The same, unseen by the memory checker.
    fn copy_in(&mut self, address: u32, mut bytes: &[u8]) {
        for span in Span::wrapping(address, bytes.len() as u32) {
            let (part, rest) = bytes.split_at(span.bytes().len());
            if span.pages() & self.code_pages != 0 && self.changes_code(span, part) {
                self.code_stale = true;
            }
            self.quads.as_flattened_mut()[span.bytes()].copy_from_slice(part);
            self.dirty_pages |= span.pages();
            bytes = rest;
        }
    }

    /// Writes the `size` bytes that `fill` supplies, in place where that is possible.
    #[inline]
    pub fn write_with(&mut self, address: u32, size: u32, fill: impl FnOnce(&mut [u8])) {
        let span = Span { start: address & ADDRESS_MASK, end: (address & ADDRESS_MASK) + size };
        if size > 0 && span.end <= LOCAL_STORE_SIZE && !self.has_code(span) {
            fill(&mut self.quads.as_flattened_mut()[span.bytes()]);
            self.dirty_pages |= span.pages();
            self.mark_written(address, size);
        } else {
            let mut bytes = vec![0; size as usize];
            fill(&mut bytes);
            self.write(address, &bytes);
        }
    }

    /// Whether one of its quadwords has a word of a decoded block.
    #[inline(always)]
    fn has_code(&self, span: Span) -> bool {
        span.pages() & self.code_pages != 0
            && self.store_watch[span.quads()].iter().any(|watch| watch >> CODE_SHIFT != 0)
    }

    fn changes_code(&self, span: Span, new: &[u8]) -> bool {
        let is_code = |address: u32| self.store_watch[quad_index(address)] & code_bit(address) != 0;
        let old = self.bytes(span);
        let changes = |quad: usize| {
            let start = span.start.max(16 * quad as u32);
            let end = span.end.min(16 * quad as u32 + 16);
            let place = (start - span.start) as usize..(end - span.start) as usize;
            let (old, new) = (&old[place.clone()], &new[place]);
            let differs = |(address, (old, new))| old != new && is_code(address);
            old.as_array::<16>().is_none_or(|old| Some(old) != new.as_array())
                && (start..).zip(old.iter().zip(new)).any(differs)
        };
        // Most of the bytes are data that shares a page with code.
        let watches = span.quads().zip(&self.store_watch[span.quads()]);
        old != new
            && watches.filter(|(_, watch)| *watch >> CODE_SHIFT != 0).any(|(at, _)| changes(at))
    }

    /// Makes the store zero but for `segments`. Only pages that may differ are written, and code
    /// that stays the same stays decoded. `same_segments` promises that they are those of last time.
    pub fn reset(&mut self, segments: &[&Segment], same_segments: bool) {
        let spans =
            || segments.iter().flat_map(|s| Span::wrapping(s.address, s.bytes.len() as u32));
        let loaded = spans().fold(0, |pages, span| pages | span.pages());
        let written = self.written_pages();
        let changed = written | if same_segments { 0 } else { loaded | self.loaded_pages };
        for start in (0..64).filter(|page| changed >> page & 1 != 0).map(|page| page * PAGE) {
            if (loaded | self.code_pages) >> (start / PAGE) & 1 == 0 {
                self.quads.as_flattened_mut()[start as usize..][..PAGE as usize].fill(0);
                continue;
            }
            let mut page = [0; PAGE as usize];
            for segment in segments {
                let from = start.max(segment.address);
                let to = (start + PAGE).min(segment.address + segment.bytes.len() as u32);
                if from < to {
                    let bytes =
                        &segment.bytes[(from - segment.address) as usize..][..(to - from) as usize];
                    page[(from - start) as usize..][..bytes.len()].copy_from_slice(bytes);
                }
            }
            self.copy_in(start, &page);
        }
        self.unsaved_pages |= changed;
        self.dirty_pages = 0;
        self.unreset_pages = 0;
        self.loaded_pages = loaded;
    }

    /// A bit for each page whose bytes or marks have changed since the last reset.
    pub(super) fn written_pages(&self) -> u64 {
        self.dirty_pages | self.unreset_pages
    }

    pub(super) fn save(&mut self, saved: &mut SavedStore) {
        for page in page_ranges(self.dirty_pages | self.unsaved_pages) {
            if self.is_shadowed {
                saved.marks.copy_page(&self.marks, &page);
            }
            saved.quads.as_flattened_mut()[page.clone()]
                .copy_from_slice(&self.quads.as_flattened()[page]);
        }
        self.unreset_pages |= self.dirty_pages;
        self.dirty_pages = 0;
        self.unsaved_pages = 0;
    }

    pub(super) fn is_as_saved(&self, saved: &SavedStore) -> bool {
        page_ranges(self.dirty_pages | self.unsaved_pages)
            .all(|page| saved.quads.as_flattened()[page.clone()] == self.quads.as_flattened()[page])
    }

    pub(super) fn restore(&mut self, saved: &SavedStore) {
        for page in page_ranges(self.dirty_pages | self.unsaved_pages) {
            if self.is_shadowed {
                self.marks.copy_page(&saved.marks, &page);
            }
            self.copy_in(page.start as u32, &saved.quads.as_flattened()[page]);
        }
    }

    /// Notes a transfer in flight that reads `span`, or `writes` it.
    pub fn watch(&mut self, span: Span, writes: bool) {
        self.count_watchers(span, writes, 1);
        // Running code that a get will replace is a race, which decoding it anew will find.
        self.code_stale |= writes && self.has_code(span);
    }

    pub fn unwatch(&mut self, span: Span, writes: bool) {
        self.count_watchers(span, writes, -1);
    }

    #[inline(always)]
    fn count_watchers(&mut self, span: Span, writes: bool, change: i32) {
        let add = |count: &mut u32| *count = count.wrapping_add_signed(change);
        accelerated_if(
            span.is_long(),
            #[inline(always)]
            || {
                self.store_watch[span.quads()].iter_mut().for_each(add);
                if writes {
                    self.load_watch[span.quads()].iter_mut().for_each(add);
                    add(&mut self.load_watchers);
                }
            },
        );
    }

    /// Whether reading `span`, or writing it, would meet a transfer in flight.
    #[inline]
    pub fn is_watched(&self, span: Span, writes: bool) -> bool {
        let counts = if writes { &self.store_watch } else { &self.load_watch };
        let counts = &counts[span.quads()];
        accelerated_if(
            span.is_long(),
            #[inline(always)]
            || counts.iter().fold(0, |any, count| any | count),
        ) & TRANSFERS
            != 0
    }

    /// Whether `bytes` are at `address`, without wrapping.
    pub(super) fn holds(&self, address: u32, bytes: &[u8]) -> bool {
        self.quads.as_flattened()[address as usize..].starts_with(bytes)
    }

    /// Whether they are there, and no get is about to replace them.
    pub(super) fn can_fetch(&self, address: u32, bytes: &[u8]) -> bool {
        let span = Span { start: address, end: address + bytes.len() as u32 };
        self.holds(address, bytes) && !self.is_watched(span, false)
    }

    pub(super) fn mark_code(&mut self, start: u32, size: usize) {
        for address in (start..start + size as u32).step_by(4) {
            self.store_watch[quad_index(address)] |= code_bit(address);
            self.code_pages |= 1 << (address / PAGE);
        }
    }

    /// Whether any load could meet a transfer in flight.
    #[cfg(feature = "jit")]
    pub(super) fn awaits_data(&self) -> bool {
        self.load_watchers != 0
    }

    /// What compiled code works on. It must leave watched quadwords alone.
    #[cfg(feature = "jit")]
    pub(super) fn for_compiled_code(&mut self) -> spu_jit::Store<'_> {
        let LocalStore { quads, load_watch, store_watch, marks, dirty_pages, .. } = self;
        let Marks { owners, kept_tags } = marks;
        spu_jit::Store { quads, load_watch, store_watch, owners, kept_tags, dirty_pages }
    }

    pub(super) fn forget_code(&mut self) {
        let pages = self.store_watch.chunks_mut(PAGE as usize / 16).enumerate();
        for (_, page) in pages.filter(|(index, _)| self.code_pages >> index & 1 != 0) {
            for watch in page.iter_mut() {
                *watch &= !(u32::MAX << CODE_SHIFT);
            }
        }
        self.code_pages = 0;
        self.code_stale = false;
    }
}

fn code_bit(address: u32) -> u32 {
    1 << (CODE_SHIFT + address / 4 % 4)
}
