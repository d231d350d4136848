//! Writes that have not reached main memory: a task's own, and those published through atomics.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::memory::{LINE, MainMemory};

/// Copies what `source`, at `source_ea`, has of the bytes that `target` holds at `target_ea`.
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
        other
            .from(first)
            .for_each(|(ea, bytes)| self.push(ea, bytes.len() as u32).copy_from_slice(bytes));
    }
}

type Line = [u8; LINE as usize];

/// What tasks have published, with its history.
///
/// Only the replay adds to it, in simulated-time order. A task reads it as of the version that its
/// last atomic command saw, so what the host has added since then cannot show.
#[derive(Default)]
pub(super) struct Published {
    pub version: u64,
    /// For each line's address, its versions, oldest first, each with its place in `contents`.
    lines: FxHashMap<u32, SmallVec<[(u64, usize); 1]>>,
    contents: Vec<Line>,
}

fn lines_of(ea: u32, size: usize) -> impl Iterator<Item = u32> {
    (ea / LINE * LINE..ea + size as u32).step_by(LINE as usize)
}

impl Published {
    /// Adds a version in which these puts have been made.
    pub fn publish<'a>(
        &mut self,
        puts: impl Iterator<Item = (u32, &'a [u8])>,
        memory: &MainMemory,
    ) {
        self.version += 1;
        for (ea, bytes) in puts {
            for address in lines_of(ea, bytes.len()) {
                let history = self.lines.entry(address).or_default();
                let last = history.last().copied();
                if last.is_none_or(|(version, _)| version != self.version) {
                    let mut line = [0; LINE as usize];
                    match last {
                        Some((_, place)) => line = self.contents[place],
                        None => memory.read(address, &mut line),
                    }
                    history.push((self.version, self.contents.len()));
                    self.contents.push(line);
                }
                overlay(&mut self.contents[history[history.len() - 1].1], address, bytes, ea);
            }
        }
    }

    /// Brings bytes read from main memory up to `version`.
    pub fn apply(&self, version: u64, ea: u32, bytes: &mut [u8]) {
        for address in lines_of(ea, bytes.len()) {
            let Some(history) = self.lines.get(&address) else { continue };
            if let Some(&(_, place)) =
                history[..history.partition_point(|entry| entry.0 <= version)].last()
            {
                overlay(bytes, ea, &self.contents[place], address);
            }
        }
    }

    /// Allocations are whole lines, so this touches nothing that was not lent.
    pub fn commit(&self, memory: &MainMemory) {
        for (&address, history) in &self.lines {
            memory.write(address, &self.contents[history[history.len() - 1].1]);
        }
    }
}
