//! Allocations that SPUs may reach, and how.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use spu_data::{Type, ValueCheck};

use super::occupancy::Occupancy;
use super::{LINE, MainMemory};

/// What SPUs may do with lent memory. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Permission {
    /// Get.
    Read,
    /// Get and put.
    Write,
    /// Get, put, and use atomic commands.
    Atomic,
}

/// A lent allocation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Region {
    /// The buffer's name.
    pub name: Arc<str>,
    /// Its first byte.
    pub address: u32,
    /// Its size in bytes.
    pub size: u32,
    /// What SPUs may do with it.
    pub permission: Permission,
    /// The buffer's [serial number](super::identity::of_buffer).
    pub(super) serial: u64,
    pub(crate) check: &'static ValueCheck,
}

impl Region {
    /// The type of the buffer's elements.
    pub fn element_type(&self) -> &Type {
        self.check.ty()
    }

    /// Where transfers must end. They move whole quadwords, and atomics whole lines, so the size is
    /// rounded up to that.
    pub fn end(&self) -> u32 {
        let unit = if self.permission == Permission::Atomic { LINE } else { 16 };
        self.address + ((self.size + unit - 1) & !(unit - 1))
    }
}

/// A borrow of a [`Buffer`](super::Buffer) on behalf of the SPUs.
#[derive(Debug)]
pub struct Loan<'a> {
    pub(super) memory: MainMemory,
    region: Region,
    pub(super) occupancy: Option<Arc<Occupancy>>,
    buffer: PhantomData<&'a ()>,
}

impl Loan<'_> {
    pub(super) fn new(
        memory: MainMemory,
        region: Region,
        occupancy: Option<Arc<Occupancy>>,
    ) -> Self {
        Loan { memory, region, occupancy, buffer: PhantomData }
    }

    pub(crate) fn detach(self) -> Loan<'static> {
        Loan::new(self.memory, self.region, self.occupancy)
    }

    /// What is lent.
    pub fn region(&self) -> &Region {
        &self.region
    }

    /// Whether the buffer is in `memory`.
    pub fn is_from(&self, memory: &MainMemory) -> bool {
        self.memory.is(memory)
    }

    /// Copies out the bytes at `address`, which the loan must cover.
    #[inline(always)]
    #[track_caller]
    pub fn read(&self, address: u32, bytes: &mut [u8]) {
        let end = address as usize + bytes.len();
        assert!(address >= self.region.address && end <= self.region.end() as usize);
        self.memory.read(address, bytes);
    }
}

/// Why a transfer may not go ahead.
pub(crate) type Refusal = Option<(String, &'static str)>;

/// Everything lent to a run, in address order.
pub(crate) struct Regions {
    all: Vec<Region>,
    /// Their addresses again, side by side for the search.
    starts: Vec<u32>,
    /// The place of the one that was last found near some addresses. Any value is safe here.
    guesses: [AtomicU16; GUESSES],
}

const GUESSES: usize = 256;

impl Regions {
    /// Loans from another simulator's memory grant nothing.
    pub fn new<'a>(loans: impl IntoIterator<Item = &'a Loan<'a>>, memory: &MainMemory) -> Regions {
        let ours = loans.into_iter().filter(|loan| loan.is_from(memory));
        let mut regions: Vec<Region> = ours.map(|loan| loan.region.clone()).collect();
        regions.sort_by_key(|region| region.address);
        let starts = regions.iter().map(|region| region.address).collect();
        Regions { all: regions, starts, guesses: [const { AtomicU16::new(0) }; _] }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Region> {
        self.all.iter()
    }

    #[inline]
    pub fn containing(&self, address: u32) -> Option<&Region> {
        let guess = &self.guesses[(address >> 14) as usize % GUESSES];
        let mut place = usize::from(guess.load(Relaxed));
        let starts_below = |place: usize| self.starts.get(place).is_some_and(|&it| it <= address);
        if !starts_below(place) || starts_below(place + 1) {
            place = self.starts.partition_point(|&start| start <= address).checked_sub(1)?;
            guess.store(place as u16, Relaxed);
        }
        Some(&self.all[place]).filter(|region| address < region.end())
    }

    /// The one loan that has all these addresses.
    #[inline]
    pub fn holding(&self, addresses: Range<u32>) -> Option<&Region> {
        self.containing(addresses.start).filter(|region| addresses.end <= region.end())
    }

    /// Checks a transfer, and gives the addresses of its loan. A refusal has the reason and the fix, unless the address is in no loan:
    /// then only [`MainMemory::explain`] can say more.
    #[inline(always)]
    pub fn admit(
        &self,
        address: u64,
        size: u32,
        needed: Permission,
    ) -> Result<Range<u32>, Refusal> {
        let address = u32::try_from(address).map_err(|_| None)?;
        let region = self.containing(address).ok_or(None)?;
        if needed > region.permission || address + size > region.end() {
            return Err(Some(refuse(region, address, size, needed)));
        }
        Ok(region.address..region.end())
    }
}

#[cold]
fn refuse(region: &Region, address: u32, size: u32, needed: Permission) -> (String, &'static str) {
    let name = &region.name;
    match needed {
        _ if needed <= region.permission => {
            let over = address + size - (region.address + region.size);
            let reason = format!(
                "it runs {over} bytes past the end of `{name}`, which has {} bytes",
                region.size
            );
            (reason, "transfer less at the end of the buffer, or make the buffer larger")
        }
        Permission::Atomic => {
            (format!("`{name}` was not lent for atomic commands"), "lend it with `lend_atomic`")
        }
        _ => (format!("`{name}` was lent read-only"), "lend it with `lend_mut`"),
    }
}
