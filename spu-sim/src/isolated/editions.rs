//! Lines of main memory, each as of every version of what is [published](super::published) that changed it.

use std::ops::Range;

use super::puts::overlay;
use crate::memory::{LINE, Writer};

/// The lines of one page of the index.
const PAGE_LINES: usize = 512;
/// Old editions are not looked over until there are this many.
const FEW_EDITIONS: usize = 1 << 15;
const NONE: u32 = u32::MAX;

/// One line as of one version.
#[derive(Clone, Copy)]
struct Edition {
    version: u64,
    /// The line's edition before this one.
    older: u32,
    /// A bit for each byte that has been put. The others may be another grant's to change.
    known: u128,
    bytes: [u8; LINE as usize],
}

impl Edition {
    /// The address and bytes of each run among the `wanted` ones that have been put.
    fn runs(&self, line: u32, wanted: u128) -> impl Iterator<Item = (u32, &[u8])> {
        let mut left = self.known & wanted;
        std::iter::from_fn(move || {
            let start = (left != 0).then(|| left.trailing_zeros())?;
            let end = start + (left >> start).trailing_ones();
            left &= u128::MAX.unbounded_shl(end);
            Some((line * LINE + start, &self.bytes[start as usize..end as usize]))
        })
    }
}

/// A bit for each byte of a line that is among these.
fn bits_of(line: u32, bytes: &Range<u32>) -> u128 {
    let from = |address: u32| u128::MAX.unbounded_shl(address.saturating_sub(line * LINE));
    from(bytes.start) & !from(bytes.end)
}

#[derive(Default)]
pub(super) struct Editions {
    /// For each line, the place of its newest edition.
    pages: Vec<Option<Box<[u32; PAGE_LINES]>>>,
    editions: Vec<Edition>,
    /// How many lines have one.
    lines: usize,
    /// How many editions were left when old ones were last dropped.
    kept: usize,
}

/// The numbers of the lines that some bytes touch.
fn lines_of(ea: u32, size: usize) -> Range<u32> {
    ea / LINE..(ea + size as u32).div_ceil(LINE)
}

impl Editions {
    /// Adds a put. None of its lines may have an edition of a later version.
    pub fn add(&mut self, version: u64, ea: u32, bytes: &[u8]) {
        for line in lines_of(ea, bytes.len()) {
            let edition = self.edition(line, version);
            let from_line = bytes.get((line * LINE).wrapping_sub(ea) as usize..);
            if let Some(whole) = from_line.and_then(|rest| rest.first_chunk()) {
                edition.known = u128::MAX;
                edition.bytes = *whole;
                continue;
            }
            edition.known |= bits_of(line, &(ea..ea + bytes.len() as u32));
            overlay(&mut edition.bytes, line * LINE, bytes, ea);
        }
    }

    /// The line's edition of this version.
    fn edition(&mut self, line: u32, version: u64) -> &mut Edition {
        let page = line as usize / PAGE_LINES;
        self.pages.resize(self.pages.len().max(page + 1), None);
        let page = self.pages[page].get_or_insert_with(|| Box::new([NONE; PAGE_LINES]));
        let newest = &mut page[line as usize % PAGE_LINES];
        let last = self.editions.get(*newest as usize);
        if last.is_some_and(|last| last.version == version) {
            return &mut self.editions[*newest as usize];
        }
        self.lines += usize::from(last.is_none());
        let (known, bytes) = last.map_or((0, [0; _]), |last| (last.known, last.bytes));
        let older = std::mem::replace(newest, self.editions.len() as u32);
        self.editions.push_mut(Edition { version, older, known, bytes })
    }

    /// Brings bytes read from main memory up to `version`.
    pub fn apply(&self, version: u64, ea: u32, bytes: &mut [u8]) {
        let edition = |place: u32| self.editions.get(place as usize);
        for line in lines_of(ea, bytes.len()) {
            let Some(Some(page)) = self.pages.get(line as usize / PAGE_LINES) else { continue };
            let newest = edition(page[line as usize % PAGE_LINES]);
            let mut history = std::iter::successors(newest, |it| edition(it.older));
            if let Some(seen) = history.find(|it| it.version <= version) {
                for (address, run) in seen.runs(line, u128::MAX) {
                    overlay(bytes, ea, run, address);
                }
            }
        }
    }

    /// Whether most editions are old, and they have doubled since old ones were last dropped.
    pub fn has_grown(&self) -> bool {
        self.editions.len() > FEW_EDITIONS.max(2 * self.kept.max(self.lines))
    }

    /// Drops the editions that are neither the newest nor seen in any of these versions.
    #[cold]
    pub fn keep_only(&mut self, versions: &[u64]) {
        let old = std::mem::take(&mut self.editions);
        let mut seen = Vec::new();
        for newest in self.pages.iter_mut().flatten().flat_map(|page| page.iter_mut()) {
            let mut replaced_in = None;
            while let Some(edition) = old.get(*newest as usize) {
                let is_seen = |end| versions.iter().any(|it| (edition.version..end).contains(it));
                if replaced_in.is_none_or(is_seen) {
                    seen.push(edition);
                }
                replaced_in = Some(edition.version);
                *newest = edition.older;
            }
            while let Some(&edition) = seen.pop() {
                let older = std::mem::replace(newest, self.editions.len() as u32);
                self.editions.push(Edition { older, ..edition });
            }
        }
        self.kept = self.editions.len();
    }

    /// Writes the newest version to main memory.
    pub fn commit(&self, writer: &mut Writer<'_>) {
        for (first, page) in (0..).step_by(PAGE_LINES).zip(&self.pages) {
            for (line, &newest) in (first..).zip(page.iter().flat_map(|page| page.iter())) {
                match self.editions.get(newest as usize) {
                    Some(Edition { known: u128::MAX, bytes, .. }) => {
                        writer.write(line * LINE, bytes)
                    }
                    Some(edition) => {
                        edition.runs(line, u128::MAX).for_each(|(ea, run)| writer.write(ea, run));
                    }
                    None => {}
                }
            }
        }
    }

    /// The same for some bytes that no work will use again, which it then forgets.
    pub fn withdraw(&mut self, bytes: Range<u32>, writer: &mut Writer<'_>) {
        for line in lines_of(bytes.start, bytes.len()) {
            let Some(Some(page)) = self.pages.get(line as usize / PAGE_LINES) else { continue };
            if let Some(edition) = self.editions.get_mut(page[line as usize % PAGE_LINES] as usize)
            {
                let wanted = bits_of(line, &bytes);
                for (address, run) in edition.runs(line, wanted) {
                    writer.write(address, run);
                }
                edition.known &= !wanted;
            }
        }
    }

    /// Empties it, and keeps the room for editions.
    pub fn clear(&mut self) {
        self.lines = 0;
        self.kept = 0;
        self.pages.clear();
        self.editions.clear();
    }
}
