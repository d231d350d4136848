//! Main memory: big-endian, taken from the host as it is allocated, and reached through typed buffers.

mod allocator;
mod buffer;
mod extent;
pub mod identity;
mod invalid;
mod loan;
pub mod occupancy;
mod pages;
mod undo;
mod words;

use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, io};

use spu_data::SpuData;
use xxhash_rust::xxh3::Xxh3Default;

use allocator::Allocator;
pub use buffer::Buffer;
pub use extent::Extent;
pub use loan::{Loan, Permission, Region};
pub(crate) use loan::{Refusal, Regions};
use pages::Pages;
pub use undo::Undo;
pub(crate) use undo::Writer;

/// The size of a cache line, of a bus transfer and of a reservation.
pub(crate) const LINE: u32 = 128;
/// Allocations lie below this. From here to the SPUs' own addresses is the job manager's.
pub(crate) const HEAP_END: u32 = 0xE000_0000;

/// Main memory has no room for an allocation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{} has no room for `{name}`: {count} elements of {element_size} bytes",
    if *.host_refused { "the host's memory" } else { "main memory" }
)]
#[non_exhaustive]
pub struct OutOfMemory {
    /// The allocation's name.
    pub name: String,
    /// How many elements it asked for.
    pub count: usize,
    /// The size of one.
    pub element_size: usize,
    /// Main memory has the addresses, but the host will not give this process the bytes.
    pub host_refused: bool,
}

impl OutOfMemory {
    fn of<T: SpuData>(name: &str, count: usize) -> OutOfMemory {
        OutOfMemory { name: name.into(), count, element_size: T::SIZE, host_refused: false }
    }
}

struct Shared {
    pages: Pages,
    allocator: Mutex<Allocator>,
    /// The first that [`identity::unique_numbers`] has not given out.
    next_number: AtomicU32,
}

/// The 3.5 GiB that the PPU allocates from and the SPUs reach by DMA. Clones share it.
#[derive(Clone)]
pub struct MainMemory(Arc<Shared>);

impl MainMemory {
    pub(crate) fn new() -> io::Result<MainMemory> {
        Ok(MainMemory(Arc::new(Shared {
            pages: Pages::new()?,
            allocator: Mutex::new(Allocator::new()),
            next_number: AtomicU32::new(1),
        })))
    }

    /// Allocates `count` elements of zero bytes, aligned to at least 128. `name` appears in faults.
    /// Dropping the buffer frees them.
    pub fn alloc<T: SpuData>(&self, name: &str, count: usize) -> Result<Buffer<T>, OutOfMemory> {
        let buffer = self.alloc_sparse(name, count)?;
        let region = buffer.lend().region().clone();
        let mapped = self.0.pages.map(region.address..region.address + region.size);
        mapped
            .map_err(|_| OutOfMemory { host_refused: true, ..OutOfMemory::of::<T>(name, count) })?;
        Ok(buffer)
    }

    /// Like [`MainMemory::alloc`], for a buffer that will mostly stay unused. The host is asked for each
    /// page only when it is first written, so a host that is out of memory cannot give an error here.
    pub fn alloc_sparse<T: SpuData>(
        &self,
        name: &str,
        count: usize,
    ) -> Result<Buffer<T>, OutOfMemory> {
        let full = || OutOfMemory::of::<T>(name, count);
        let size = count.checked_mul(T::SIZE).ok_or_else(full)?;
        let shared_name = Arc::<str>::from(name);
        let align = T::ALIGN.max(LINE as usize);
        let placement =
            self.allocator().allocate(shared_name.clone(), size, align).ok_or_else(full)?;
        self.0.pages.zero(placement.address..placement.used_end);
        Ok(Buffer::new(self.clone(), shared_name, placement.address, count))
    }

    /// Allocates a copy of `values`.
    pub fn alloc_from<T: SpuData>(
        &self,
        name: &str,
        values: &[T],
    ) -> Result<Buffer<T>, OutOfMemory> {
        let mut buffer = self.alloc(name, values.len())?;
        buffer.copy_from(0, values);
        Ok(buffer)
    }

    /// The lowest address that an allocation can have.
    pub const FIRST_ADDRESS: u32 = allocator::HEAP_START;

    /// A hash of the place, size and contents of every live allocation.
    pub fn digest(&self) -> u64 {
        /// Stored digests count places from here, wherever the first allocation really is.
        const FIRST_PLACE: u32 = 0x1_0000;
        let mut hash = Xxh3Default::new();
        let mut chunk = [0; 4096];
        for (address, allocation) in self.allocator().live() {
            hash.update(&(address - Self::FIRST_ADDRESS + FIRST_PLACE).to_be_bytes());
            hash.update(&allocation.size.to_be_bytes());
            for offset in (0..allocation.size).step_by(chunk.len()) {
                let part = &mut chunk[..4096.min(allocation.size - offset) as usize];
                self.read(address + offset, part);
                hash.update(part);
            }
        }
        hash.digest()
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, addresses: std::ops::Range<u32>) {
        self.0.pages.prefetch(addresses);
    }

    #[inline(always)]
    pub(crate) fn read(&self, address: u32, bytes: &mut [u8]) {
        self.0.pages.read(address, bytes);
    }

    #[inline(always)]
    pub(crate) fn write(&self, address: u32, bytes: &[u8]) {
        self.0.pages.write(address, bytes);
    }

    pub(crate) fn is(&self, other: &MainMemory) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The name, address and size of every live allocation.
    pub(crate) fn allocations(&self) -> Vec<(Arc<str>, u32, u32)> {
        self.allocator().live().map(|(address, it)| (it.name.clone(), address, it.size)).collect()
    }

    /// Whether the quadwords of one live allocation hold all of these bytes.
    pub(crate) fn holds(&self, address: u32, size: usize) -> bool {
        self.allocator().around(address).is_some_and(|(start, it)| {
            it.live && (address - start) as usize + size <= it.size.next_multiple_of(16) as usize
        })
    }

    /// What lies at an address that no loan covers, and what to do about it.
    pub(crate) fn explain(&self, address: u64) -> (String, &'static str) {
        let allocator = self.allocator();
        let around = u32::try_from(address).ok().and_then(|address| allocator.around(address));
        let Some((start, allocation)) = around else {
            return match address {
                0..0x1_0000 => (
                    "the address is null, or close to it".into(),
                    "check the address before using it",
                ),
                0x1_0000..0x4_0000 => (
                    "nothing is allocated there, and it looks like an address in the local store"
                        .into(),
                    "give the local store's address first, and then main memory's",
                ),
                _ => (
                    "nothing is allocated there".into(),
                    "check the address and the order of the arguments",
                ),
            };
        };
        let name = &allocation.name;
        let offset = address - u64::from(start);
        if !allocation.live {
            (
                format!("`{name}` was there, and has been freed"),
                "keep the buffer alive, or clear the addresses that point into it",
            )
        } else if offset >= u64::from(allocation.size) {
            (
                format!("that is past the end of `{name}`, which has {} bytes", allocation.size),
                "check the index against the count",
            )
        } else {
            (
                format!("that is byte {offset} of `{name}`, which was not lent"),
                "lend the buffer to the stage",
            )
        }
    }

    fn allocator(&self) -> MutexGuard<'_, Allocator> {
        self.0.allocator.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for MainMemory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MainMemory").field("allocations", &self.allocator().live().count()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_round_trip_at_every_alignment() {
        let mut buffer = MainMemory::new().unwrap().alloc::<u8>("bytes", 64).unwrap();
        let mut model = [0u8; 64];
        for (start, length) in (0..17).flat_map(|start| (0..30).map(move |length| (start, length)))
        {
            let bytes: Vec<u8> = (0..length).map(|i| (start * 31 + length + i) as u8).collect();
            buffer.write_bytes(start, &bytes);
            model[start..][..length].copy_from_slice(&bytes);
            assert_eq!(buffer.to_vec(), model);
            let mut back = vec![0; length];
            buffer.read_bytes(start, &mut back);
            assert_eq!(back, bytes);
        }
    }

    #[test]
    fn freed_memory_comes_back_zeroed() {
        let memory = MainMemory::new().unwrap();
        let mut addresses = std::collections::HashSet::new();
        for _ in 0..10_000 {
            let mut buffer = memory.alloc::<u32>("words", 40).unwrap();
            assert_eq!((buffer.get(39), buffer.address(0).address() % 128), (0, 0));
            buffer.set(39, &7);
            addresses.insert(buffer.address(0).address());
        }
        assert!(addresses.len() < 5000, "addresses are reused");
    }

    #[test]
    fn exhaustion_is_an_error_until_something_is_freed() {
        let memory = MainMemory::new().unwrap();
        let large = memory.alloc_sparse::<u8>("first", 3 << 30).unwrap();
        assert_eq!(memory.alloc::<u8>("second", 1 << 30).unwrap_err().name, "second");
        assert!(memory.alloc::<u64>("absurd", usize::MAX / 2).is_err());
        drop(large);
        assert!(memory.alloc_sparse::<u8>("third", 600 << 20).is_ok());
    }

    #[test]
    fn the_digest_follows_live_contents() {
        let memory = MainMemory::new().unwrap();
        let mut kept = memory.alloc_from("kept", &[1u32, 2]).unwrap();
        let before = memory.digest();
        drop(memory.alloc_from("gone", &[3u32]).unwrap());
        assert_eq!(memory.digest(), before);
        kept.set(1, &5);
        assert_ne!(memory.digest(), before);
    }
}
