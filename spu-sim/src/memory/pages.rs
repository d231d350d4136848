//! Main memory's bytes, which take the host's address space and memory one page at a time.

use std::alloc::{Layout, handle_alloc_error};
use std::io;
use std::ops::Range;
use std::sync::OnceLock;

use super::words::{PAGE_SIZE, Words};

/// A page reads as zeros until it is mapped. It then stays mapped, so no thread can lose one that it
/// is reading, and later allocations use it again.
pub(super) struct Pages(Box<[OnceLock<Words>; PAGES]>);

/// One for every address, so that no index needs a test.
const PAGES: usize = u32::MAX as usize / PAGE_SIZE + 1;

/// The number of the page that an address is in, and the address within that page.
#[inline(always)]
fn locate(address: u32) -> (usize, u32) {
    (address as usize / PAGE_SIZE, address % PAGE_SIZE as u32)
}

/// Cuts some addresses where pages end.
fn parts(addresses: Range<u32>) -> impl Iterator<Item = Range<u32>> {
    let mut next = addresses.start;
    std::iter::from_fn(move || {
        let start = next;
        next = (start + 1).next_multiple_of(PAGE_SIZE as u32).min(addresses.end);
        (start < next).then_some(start..next)
    })
}

impl Pages {
    /// Has the first page, which is all that a small game needs.
    pub fn new() -> io::Result<Pages> {
        let pages = Pages(Box::new([const { OnceLock::new() }; _]));
        let first = Words::map()?;
        pages.0[0].get_or_init(|| first);
        Ok(pages)
    }

    /// Maps the pages of these addresses: all of them or, if the host refuses one, none.
    pub fn map(&self, addresses: Range<u32>) -> io::Result<()> {
        let pages = parts(addresses).map(|part| &self.0[locate(part.start).0]);
        let missing = pages.filter(|page| page.get().is_none());
        let mapped = missing.map(|page| Ok((page, Words::map()?.prefer_huge())));
        for (page, words) in mapped.collect::<io::Result<Vec<_>>>()? {
            page.get_or_init(|| words);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn read(&self, address: u32, bytes: &mut [u8]) {
        let (page, offset) = locate(address);
        match self.0[page].get() {
            Some(words) if offset as usize + bytes.len() <= PAGE_SIZE => words.read(offset, bytes),
            _ => self.read_in_parts(address, bytes),
        }
    }

    #[cold]
    fn read_in_parts(&self, address: u32, bytes: &mut [u8]) {
        for part in parts(address..address + bytes.len() as u32) {
            let (page, offset) = locate(part.start);
            let bytes = &mut bytes[(part.start - address) as usize..][..part.len()];
            match self.0[page].get() {
                Some(words) => words.read(offset, bytes),
                None => bytes.fill(0),
            }
        }
    }

    /// Has the host start to fetch some bytes, which will be wanted soon.
    #[inline(always)]
    pub fn prefetch(&self, addresses: Range<u32>) {
        let (page, offset) = locate(addresses.start);
        if let Some(words) = self.0[page].get() {
            words.prefetch(offset, addresses.end - addresses.start);
        }
    }

    /// Maps the pages that it needs. If the host refuses one, that ends as it does for a `Vec`.
    #[inline(always)]
    pub fn write(&self, address: u32, bytes: &[u8]) {
        let (page, offset) = locate(address);
        match self.0[page].get() {
            Some(words) if offset as usize + bytes.len() <= PAGE_SIZE => words.write(offset, bytes),
            _ => self.write_in_parts(address, bytes),
        }
    }

    #[cold]
    fn write_in_parts(&self, address: u32, bytes: &[u8]) {
        let refused = |_| handle_alloc_error(Layout::new::<[u8; PAGE_SIZE]>());
        for part in parts(address..address + bytes.len() as u32) {
            let (page, offset) = locate(part.start);
            let words = self.0[page].get_or_init(|| Words::map().unwrap_or_else(refused));
            words.write(offset, &bytes[(part.start - address) as usize..][..part.len()]);
        }
    }

    /// Both ends are multiples of 8.
    pub fn zero(&self, addresses: Range<u32>) {
        for part in parts(addresses) {
            let (page, offset) = locate(part.start);
            if let Some(words) = self.0[page].get() {
                words.zero(offset, offset + part.len() as u32);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_cross_the_ends_of_pages_and_only_writes_map_them() {
        let pages = Pages::new().unwrap();
        let mapped = || pages.0.iter().filter(|page| page.get().is_some()).count();
        let written: Vec<u8> = (1..=40).collect();
        for before_end in 1..40 {
            let address = 2 * before_end * PAGE_SIZE as u32 + PAGE_SIZE as u32 - before_end;
            let mut read = [7; 42];
            pages.read(address - 1, &mut read);
            assert_eq!((read, mapped()), ([0; 42], 2 * before_end as usize - 1));
            pages.write(address, &written);
            pages.read(address - 1, &mut read);
            assert_eq!(read[..], [&[0], &written[..], &[0]].concat());
            pages.zero(address & !7..(address & !7) + 48);
            pages.read(address - 1, &mut read);
            assert_eq!(read, [0; 42]);
        }
    }
}
