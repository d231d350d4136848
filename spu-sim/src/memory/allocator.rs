//! Which addresses are whose.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use super::{HEAP_END, LINE};

/// Null and what lies near it are never mapped. Nor is any address that a local store also has, so the
/// memory checker can tell an effective address from a pointer.
pub(super) const HEAP_START: u32 = 0x10_0000;
/// Freed allocations are not reused until this many, or this many bytes, are waiting, so that a
/// stale address is reported as one instead of reaching new data.
const QUARANTINE: (usize, u64) = (4096, 64 << 20);

pub(super) struct Allocation {
    pub name: Arc<str>,
    pub size: u32,
    pub live: bool,
}

/// What an allocation takes up: whole lines, and one more to keep it from its neighbour.
fn footprint(size: u32) -> u32 {
    size.next_multiple_of(LINE) + LINE
}

pub(super) struct Allocator {
    /// Live and quarantined allocations, by address.
    allocations: BTreeMap<u32, Allocation>,
    quarantine: VecDeque<u32>,
    quarantined_bytes: u64,
    /// Free ranges as start to length, and again as (length, start) for the best fit.
    holes: BTreeMap<u32, u32>,
    holes_by_length: BTreeSet<(u32, u32)>,
    /// Nothing from here up has ever been handed out.
    untouched: u32,
}

/// A new allocation.
pub(super) struct Placement {
    pub address: u32,
    /// The end of the part that may hold old data; at or below `address` if none does.
    pub used_end: u32,
}

impl Allocator {
    pub fn new() -> Allocator {
        let mut allocator = Allocator {
            allocations: BTreeMap::new(),
            quarantine: VecDeque::new(),
            quarantined_bytes: 0,
            holes: BTreeMap::new(),
            holes_by_length: BTreeSet::new(),
            untouched: HEAP_START,
        };
        allocator.add_hole(HEAP_START, HEAP_END - HEAP_START);
        allocator
    }

    /// `align` is a power of two, a line or more.
    pub fn allocate(&mut self, name: Arc<str>, size: usize, align: usize) -> Option<Placement> {
        if size.checked_add(align)? >= HEAP_END as usize {
            return None;
        }
        let (size, align) = (size as u32, align as u32);
        let needed = footprint(size) + align - LINE;
        let (length, start) = loop {
            match self.holes_by_length.range((needed, 0)..).next() {
                Some(&hole) => break hole,
                None => self.release_oldest()?,
            }
        };
        self.remove_hole(start, length);
        let address = start.next_multiple_of(align);
        let end = address + footprint(size);
        self.add_hole(start, address - start);
        self.add_hole(end, start + length - end);
        self.allocations.insert(address, Allocation { name, size, live: true });
        let used_end = end.min(self.untouched);
        self.untouched = self.untouched.max(end);
        Some(Placement { address, used_end })
    }

    pub fn free(&mut self, address: u32) {
        let Some(allocation) = self.allocations.get_mut(&address) else { return };
        allocation.live = false;
        self.quarantined_bytes += u64::from(footprint(allocation.size));
        self.quarantine.push_back(address);
        while self.quarantine.len() > 1
            && (self.quarantine.len() > QUARANTINE.0 || self.quarantined_bytes > QUARANTINE.1)
        {
            self.release_oldest();
        }
    }

    pub fn live(&self) -> impl Iterator<Item = (u32, &Allocation)> {
        self.allocations.iter().filter(|(_, a)| a.live).map(|(&address, a)| (address, a))
    }

    /// The allocation, live or freed, that `address` is in or just behind.
    pub fn around(&self, address: u32) -> Option<(u32, &Allocation)> {
        let (&start, allocation) = self.allocations.range(..=address).next_back()?;
        (address - start < footprint(allocation.size)).then_some((start, allocation))
    }

    fn release_oldest(&mut self) -> Option<()> {
        let mut start = self.quarantine.pop_front()?;
        let mut length = footprint(self.allocations.remove(&start)?.size);
        self.quarantined_bytes -= u64::from(length);
        if let Some(&after) = self.holes.get(&(start + length)) {
            self.remove_hole(start + length, after);
            length += after;
        }
        let before = self.holes.range(..start).next_back().map(|(&at, &size)| (at, size));
        if let Some((at, size)) = before.filter(|(at, size)| at + size == start) {
            self.remove_hole(at, size);
            start = at;
            length += size;
        }
        self.add_hole(start, length);
        Some(())
    }

    fn add_hole(&mut self, start: u32, length: u32) {
        if length > 0 {
            self.holes.insert(start, length);
            self.holes_by_length.insert((length, start));
        }
    }

    fn remove_hole(&mut self, start: u32, length: u32) {
        self.holes.remove(&start);
        self.holes_by_length.remove(&(length, start));
    }
}
