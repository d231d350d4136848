//! The bytes of one page of main memory.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use memmap2::{MmapMut, MmapOptions};

#[cfg(target_arch = "x86_64")]
use crate::processor::copy_quadwords;
use crate::processor::prefetch;

/// A multiple of every host's page size, and as large as a huge page on most.
pub(super) const PAGE_SIZE: usize = 2 << 20;

/// A page, read and written as by relaxed atomics. Addresses count from its start.
///
/// Borrowing keeps the PPU off lent memory and jobs only read, so no two threads should meet at a byte.
/// The atomics make that a matter of correctness alone, never of memory safety.
pub(super) struct Words {
    /// Into `mapping`, so it must not outlive `self`.
    words: &'static [AtomicU64; PAGE_SIZE / 8],
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    mapping: MmapMut,
}

impl Words {
    pub fn map() -> io::Result<Words> {
        let mut mapping = MmapOptions::new().len(PAGE_SIZE).map_anon()?;
        // SAFETY: the mapping is page-aligned, zeroed and as long as the array. It is reached only
        // through this reference, which is private and dropped with it, and moving it does not move
        // its bytes.
        let words = unsafe { &*mapping.as_mut_ptr().cast() };
        Ok(Words { words, mapping })
    }

    /// Asks for one of the host's huge pages, in which scattered transfers miss its TLB far less.
    pub fn prefer_huge(self) -> Words {
        #[cfg(target_os = "linux")]
        let _ = self.mapping.advise(memmap2::Advice::HugePage);
        self
    }

    /// Where the length is a constant, all that is left of this is a test and the loads.
    #[inline(always)]
    pub fn read(&self, address: u32, bytes: &mut [u8]) {
        #[cfg(target_arch = "x86_64")]
        if let Some(from) = self.quadwords(address, bytes.len()) {
            // SAFETY: both sides have that many bytes, and the caller's are its own.
            return unsafe { copy_quadwords(from, bytes.as_mut_ptr(), bytes.len()) };
        }
        let first = address as usize / 8;
        let offset = address as usize % 8;
        if let ((chunks, []), 0) = (bytes.as_chunks_mut::<8>(), offset) {
            for (word, chunk) in self.words[first..][..chunks.len()].iter().zip(chunks) {
                *chunk = word.load(Relaxed).to_ne_bytes();
            }
        } else if offset + bytes.len() <= 8 {
            let part = u64::from_le_bytes(self.word(first)) >> (8 * offset);
            bytes.copy_from_slice(&part.to_le_bytes()[..bytes.len()]);
        } else {
            self.read_ragged(address, bytes);
        }
    }

    /// Has the host start to fetch some bytes, which will be wanted soon. Its own prefetcher follows
    /// on from the first two of its lines.
    #[inline(always)]
    pub fn prefetch(&self, address: u32, size: u32) {
        for address in [address, address + (size - 1).min(64)] {
            prefetch(&self.words[address as usize % PAGE_SIZE / 8]);
        }
    }

    fn read_ragged(&self, address: u32, bytes: &mut [u8]) {
        let (head, rest) = bytes.split_at_mut(head_length(address, bytes.len()));
        let (body, tail) = rest.as_chunks_mut::<8>();
        let first = address.div_ceil(8) as usize;
        if !head.is_empty() {
            head.copy_from_slice(
                &self.word(address as usize / 8)[address as usize % 8..][..head.len()],
            );
        }
        for (word, chunk) in self.words[first..][..body.len()].iter().zip(&mut *body) {
            *chunk = word.load(Relaxed).to_ne_bytes();
        }
        if !tail.is_empty() {
            tail.copy_from_slice(&self.word(first + body.len())[..tail.len()]);
        }
    }

    /// Other threads may be writing the other bytes of its first word and its last.
    #[inline(always)]
    pub fn write(&self, address: u32, bytes: &[u8]) {
        #[cfg(target_arch = "x86_64")]
        if let Some(to) = self.quadwords(address, bytes.len()) {
            // SAFETY: both sides have that many bytes, and atomics may be written through a shared reference.
            return unsafe { copy_quadwords(bytes.as_ptr(), to.cast_mut(), bytes.len()) };
        }
        let ((chunks, []), 0) = (bytes.as_chunks::<8>(), address % 8) else {
            return self.write_ragged(address, bytes);
        };
        for (word, chunk) in self.words[address as usize / 8..][..chunks.len()].iter().zip(chunks) {
            word.store(u64::from_ne_bytes(*chunk), Relaxed);
        }
    }

    fn write_ragged(&self, address: u32, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(head_length(address, bytes.len()));
        let (body, tail) = rest.as_chunks::<8>();
        let first = address.div_ceil(8) as usize;
        self.merge(address as usize / 8, address as usize % 8, head);
        for (word, chunk) in self.words[first..][..body.len()].iter().zip(body) {
            word.store(u64::from_ne_bytes(*chunk), Relaxed);
        }
        self.merge(first + body.len(), 0, tail);
    }

    /// Both ends are multiples of 8. Words that are zero already are left alone, and so unbacked.
    pub fn zero(&self, start: u32, end: u32) {
        let words = &self.words[start as usize / 8..end as usize / 8];
        for word in words.iter().filter(|word| word.load(Relaxed) != 0) {
            word.store(0, Relaxed);
        }
    }

    /// Where some of its bytes are, if they are whole quadwords.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn quadwords(&self, address: u32, size: usize) -> Option<*const u8> {
        let is_whole = (address as usize | size).is_multiple_of(16);
        is_whole.then(|| self.words[address as usize / 8..][..size / 8].as_ptr().cast())
    }

    #[inline]
    fn word(&self, index: usize) -> [u8; 8] {
        self.words[index].load(Relaxed).to_ne_bytes()
    }

    #[inline]
    fn merge(&self, index: usize, offset: usize, bytes: &[u8]) {
        if !bytes.is_empty() {
            let old = self.word(index);
            let mut changes = [0; 8];
            for (place, byte) in (offset..).zip(bytes) {
                changes[place] = old[place] ^ byte;
            }
            self.words[index].fetch_xor(u64::from_ne_bytes(changes), Relaxed);
        }
    }
}

/// How many of `length` bytes at `address` come before the first word boundary.
#[inline]
fn head_length(address: u32, length: usize) -> usize {
    length.min(address.wrapping_neg() as usize % 8)
}
