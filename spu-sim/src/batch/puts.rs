//! A task's writes that have not reached main memory.

use super::spares::Reusable;
use crate::memory::MainMemory;

/// Copies what `source`, at `source_ea`, has of the bytes that `target` holds at `target_ea`.
#[inline]
pub(super) fn overlay(target: &mut [u8], target_ea: u32, source: &[u8], source_ea: u32) {
    let (skip_target, skip_source) =
        (source_ea.saturating_sub(target_ea), target_ea.saturating_sub(source_ea));
    if let (Some(target), Some(source)) =
        (target.get_mut(skip_target as usize..), source.get(skip_source as usize..))
    {
        let length = target.len().min(source.len());
        target[..length].copy_from_slice(&source[..length]);
    }
}

/// Puts with their data, in the order in which they were made.
#[derive(Default)]
pub(super) struct Puts {
    /// Each one's address and size, and where its bytes start in `data`.
    list: Vec<(u32, u32, usize)>,
    data: Vec<u8>,
}

impl Puts {
    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Adds a put of zeros, and gives its bytes to fill in.
    #[inline]
    pub fn push(&mut self, ea: u32, size: u32) -> &mut [u8] {
        let start = self.data.len();
        self.list.push((ea, size, start));
        self.data.resize(start + size as usize, 0);
        &mut self.data[start..]
    }

    pub fn get(&self, index: usize) -> (u32, &[u8]) {
        let (ea, size, start) = self.list[index];
        (ea, &self.data[start..][..size as usize])
    }

    pub fn bytes_mut(&mut self, index: usize) -> &mut [u8] {
        let (_, size, start) = self.list[index];
        &mut self.data[start..][..size as usize]
    }

    pub fn from(&self, first: usize) -> impl Iterator<Item = (u32, &[u8])> {
        (first..self.len()).map(|index| self.get(index))
    }

    pub fn extend_from(&mut self, other: &Puts, first: usize) {
        let Some(&(.., theirs)) = other.list.get(first) else { return };
        let ours = self.data.len();
        let moved = |&(ea, size, start): &(u32, u32, usize)| (ea, size, start - theirs + ours);
        self.list.extend(other.list[first..].iter().map(moved));
        self.data.extend_from_slice(&other.data[theirs..]);
    }

    pub fn append(&mut self, other: Puts) {
        if self.list.is_empty() { *self = other } else { self.extend_from(&other, 0) }
    }

    /// Writes them to main memory, from the `first` on.
    pub fn commit(&self, first: usize, memory: &MainMemory) {
        const AHEAD: usize = 12;
        for index in first..self.len() {
            self.list.get(index + AHEAD).into_iter().for_each(|put| memory.prefetch(put.0));
            let (ea, bytes) = self.get(index);
            memory.write(ea, bytes);
        }
    }
}

impl Reusable for Puts {
    fn empty(&mut self) -> usize {
        self.list.empty() + self.data.empty()
    }
}
