//! A job's writes that have not reached main memory.

use std::ops::Range;

use super::coverage::join_ranges;
use super::spares::Reusable;
use crate::memory::Writer;
use crate::mfc::Element;

/// Copies what `source`, at `source_ea`, has of the bytes that `target` holds at `target_ea`.
#[inline]
pub(super) fn overlay(target: &mut [u8], target_ea: u32, source: &[u8], source_ea: u32) {
    let skip_target = source_ea.saturating_sub(target_ea);
    let skip_source = target_ea.saturating_sub(source_ea);
    if let (Some(target), Some(source)) =
        (target.get_mut(skip_target as usize..), source.get(skip_source as usize..))
    {
        let length = target.len().min(source.len());
        target[..length].copy_from_slice(&source[..length]);
    }
}

/// Puts are not merged until they take this many bytes.
const LEAST_MERGED: usize = 2 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Put {
    pub ea: u32,
    size: u32,
    /// How many atomic stores its job had issued by then. Only whole generations are published.
    pub generation: u32,
    /// Where its bytes start in `data`.
    start: usize,
}

impl Put {
    pub fn addresses(&self) -> Range<u32> {
        self.ea..self.ea + self.size
    }
}

/// Puts with their data, in the order in which they were made.
#[derive(Default)]
pub(crate) struct Puts {
    list: Vec<Put>,
    data: Vec<u8>,
    /// How many bytes they took when they were last merged.
    merged_bytes: usize,
}

impl Puts {
    pub fn list(&self) -> &[Put] {
        &self.list
    }

    #[inline]
    pub fn push(&mut self, ea: u32, bytes: &[u8], generation: u32) {
        self.list.push(Put { ea, size: bytes.len() as u32, generation, start: self.data.len() });
        self.data.extend_from_slice(bytes);
    }

    /// Adds elements whose bytes lie side by side in `parts`.
    #[inline]
    pub fn push_all<'a>(
        &mut self,
        elements: &[Element],
        parts: impl Iterator<Item = &'a [u8]>,
        generation: u32,
    ) {
        let mut next = self.data.len();
        self.list.extend(elements.iter().map(|&Element { ea, size, .. }| {
            let start = next;
            next += size as usize;
            Put { ea, size, generation, start }
        }));
        parts.for_each(|part| self.data.extend_from_slice(part));
    }

    #[inline]
    pub fn bytes(&self, put: &Put) -> &[u8] {
        &self.data[put.start..][..put.size as usize]
    }

    /// The bytes that a put has at some of its addresses.
    fn part_mut(&mut self, index: usize, addresses: Range<u32>) -> &mut [u8] {
        let put = self.list[index];
        &mut self.data[put.start + (addresses.start - put.ea) as usize..][..addresses.len()]
    }

    /// Those of this generation and later ones.
    pub fn since(&self, generation: u32) -> &[Put] {
        &self.list[self.list.partition_point(|put| put.generation < generation)..]
    }

    /// Copies the other's puts of this generation and later ones.
    pub fn extend_from(&mut self, other: &Puts, generation: u32) {
        let puts = other.since(generation);
        let Some(&Put { start: theirs, .. }) = puts.first() else { return };
        let ours = self.data.len();
        self.list.extend(puts.iter().map(|&put| Put { start: put.start - theirs + ours, ..put }));
        self.data.extend_from_slice(&other.data[theirs..]);
    }

    pub fn append(&mut self, other: Puts) {
        if self.list.is_empty() { *self = other } else { self.extend_from(&other, 0) }
    }

    pub fn host_bytes(&self) -> usize {
        self.data.len() + size_of_val(&self.list[..])
    }

    /// What those of this generation and later ones take.
    pub fn host_bytes_since(&self, generation: u32) -> usize {
        let puts = self.since(generation);
        puts.first().map_or(0, |first| self.data.len() - first.start + size_of_val(puts))
    }

    /// Whether they have doubled since they were last merged.
    #[inline]
    pub fn is_merge_due(&self) -> bool {
        self.host_bytes() > LEAST_MERGED.max(2 * self.merged_bytes)
    }

    /// Gives each put the generation that `renumber` says, or drops it. Within a generation it then
    /// keeps only the last value of each byte, so that a loop of puts does not fill the host.
    #[cold]
    pub fn merge(&mut self, renumber: impl Fn(u32) -> Option<u32>) {
        let old = std::mem::take(self);
        for puts in old.list.chunk_by(|a, b| renumber(a.generation) == renumber(b.generation)) {
            let Some(generation) = renumber(puts[0].generation) else { continue };
            let ranges = join_ranges(puts.iter().map(Put::addresses).collect());
            let first = self.list.len();
            for range in &ranges {
                let start = self.data.len();
                self.list.push(Put {
                    ea: range.start,
                    size: range.len() as u32,
                    generation,
                    start,
                });
                self.data.resize(start + range.len(), 0);
            }
            for put in puts {
                let index = first + ranges.partition_point(|range| range.end <= put.ea);
                self.part_mut(index, put.addresses()).copy_from_slice(old.bytes(put));
            }
        }
        self.merged_bytes = self.host_bytes();
    }

    /// Writes those of this generation and later ones to main memory.
    pub fn commit(&self, generation: u32, writer: &mut Writer<'_>) {
        const AHEAD: usize = 12;
        let puts = self.since(generation);
        for (index, put) in puts.iter().enumerate() {
            if let Some(later) = puts.get(index + AHEAD) {
                writer.memory.prefetch(later.addresses());
            }
            writer.write(put.ea, self.bytes(put));
        }
    }

    /// The same for those at the `wanted` addresses, which it then forgets.
    pub fn withdraw(
        &mut self,
        generation: u32,
        wanted: impl Fn(u32) -> bool,
        writer: &mut Writer<'_>,
    ) {
        for put in self.since(generation).iter().filter(|put| wanted(put.ea)) {
            writer.write(put.ea, self.bytes(put));
        }
        self.list.retain(|put| !wanted(put.ea));
    }
}

impl Reusable for Puts {
    fn empty(&mut self) -> Option<usize> {
        let used = self.host_bytes();
        self.merged_bytes = 0;
        self.list.clear();
        self.data.clear();
        // Or in time every job would hold as much as the greediest.
        (1..=4 * used).contains(&self.data.capacity()).then_some(used)
    }
}
