//! Numbers that tell buffers, and the things stored in them, apart.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::{Buffer, MainMemory, Region};

/// A serial number above 0 that no other buffer of the process has, though one may have its address.
/// It differs from run to run, so it must stay out of main memory and of messages.
pub fn of_buffer<T>(buffer: &Buffer<T>) -> u64 {
    buffer.serial
}

/// The serial number of the buffer that was lent.
pub fn of_region(region: &Region) -> u64 {
    region.serial
}

/// Whether the `size` bytes at one address are the same as those at another.
pub fn same_bytes(memory: &MainMemory, [first, second]: [u32; 2], size: usize) -> bool {
    const CHUNK: usize = 64;
    (0..size).step_by(CHUNK).all(|offset| {
        let [first, second] = [first, second].map(|start| {
            let mut bytes = [0; CHUNK];
            memory.read(start + offset as u32, &mut bytes[..CHUNK.min(size - offset)]);
            bytes
        });
        first == second
    })
}

/// Numbers above 0 that `memory` gives out only once, for naming things that are stored in it.
pub fn unique_numbers(memory: &MainMemory, count: u32) -> Option<Range<u32>> {
    let take = |next: u32| next.checked_add(count);
    let first = memory.0.next_number.try_update(Relaxed, Relaxed, take).ok()?;
    Some(first..first + count)
}
