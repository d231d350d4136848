//! Typed allocations.

use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use spu_data::{Ea, Field, InvalidValue, SpuData, ValueCheck};

use super::occupancy::Occupancy;
use super::{Loan, MainMemory, Permission, Region, Undo};

/// An array in main memory, freed when dropped.
///
/// Elements are read and written by value, since their bytes are big-endian. Like a slice, a buffer
/// panics on an index out of range.
pub struct Buffer<T> {
    memory: MainMemory,
    name: Arc<str>,
    address: u32,
    len: usize,
    pub(super) serial: u64,
    pub(super) occupancy: Option<Arc<Occupancy>>,
    /// If it only stands for a buffer that is on loan, what it has changed there.
    undo: Option<Arc<Mutex<Undo>>>,
    check: &'static ValueCheck,
    element: PhantomData<fn(T) -> T>,
}

/// Gives `act` room for one value's bytes, on the stack unless it is large.
#[inline(always)]
fn with_room<V: SpuData, R>(act: impl FnOnce(&mut [u8]) -> R) -> R {
    match V::SIZE {
        ..=16 => act(&mut [0; 16][..V::SIZE]),
        17..=256 => act(&mut [0; 256][..V::SIZE]),
        _ => act(&mut vec![0; V::SIZE]),
    }
}

impl<T: SpuData> Buffer<T> {
    pub(super) fn new(memory: MainMemory, name: Arc<str>, address: u32, len: usize) -> Self {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(1);
        let serial = NEXT_SERIAL.fetch_add(1, Relaxed);
        let check = ValueCheck::of::<T>();
        let element = PhantomData;
        Buffer { memory, name, address, len, serial, occupancy: None, undo: None, check, element }
    }

    /// Stands for the buffer of a loan, if that has elements of this type.
    pub(crate) fn behind(loan: &Loan<'_>, undo: Arc<Mutex<Undo>>) -> Option<Self> {
        let region = loan.region();
        std::ptr::eq(region.check, ValueCheck::of::<T>()).then(|| Buffer {
            memory: loan.memory.clone(),
            name: region.name.clone(),
            address: region.address,
            len: region.size as usize / T::SIZE.max(1),
            serial: region.serial,
            occupancy: loan.occupancy.clone(),
            undo: Some(undo),
            check: region.check,
            element: PhantomData,
        })
    }

    /// The name that it was allocated under.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The address of an element, for other structs to hold.
    #[inline]
    #[track_caller]
    pub fn address(&self, index: usize) -> Ea<T> {
        assert!(
            index < self.len,
            "index {index} is outside `{}`, of {} elements",
            self.name,
            self.len
        );
        Ea::new(self.address + (index * T::SIZE) as u32)
    }

    /// The index of the element at `address`, if it is one of these.
    pub fn index_of(&self, address: Ea<T>) -> Option<usize> {
        let offset = address.address().checked_sub(self.address)? as usize;
        let index = offset.checked_div(T::SIZE)?;
        (index < self.len && offset.is_multiple_of(T::SIZE)).then_some(index)
    }

    /// An element.
    ///
    /// SPU work that leaves an invalid enum is a `bad-value` fault, even without checks. One that comes
    /// from elsewhere, such as the zeros of a new buffer, reads as its first variant.
    #[inline]
    #[track_caller]
    pub fn get(&self, index: usize) -> T {
        self.load(self.address(index), T::read)
    }

    /// An element, or its field that holds an invalid enum.
    #[track_caller]
    pub fn get_checked(&self, index: usize) -> Result<T, InvalidValue> {
        self.load(self.address(index), |bytes| T::check(bytes).map(|()| T::read(bytes)))
    }

    /// Replaces an element.
    #[inline]
    #[track_caller]
    pub fn set(&mut self, index: usize, value: &T) {
        self.store(self.address(index), value);
    }

    /// Changes an element in place.
    #[track_caller]
    pub fn update<R>(&mut self, index: usize, change: impl FnOnce(&mut T) -> R) -> R {
        let mut value = self.get(index);
        let result = change(&mut value);
        self.set(index, &value);
        result
    }

    /// One field of an element.
    #[inline]
    #[track_caller]
    pub fn field<F: SpuData>(&self, index: usize, field: Field<T, F>) -> F {
        self.load(self.address(index).field(field), F::read)
    }

    /// Replaces one field of an element.
    #[inline]
    #[track_caller]
    pub fn set_field<F: SpuData>(&mut self, index: usize, field: Field<T, F>, value: &F) {
        self.store(self.address(index).field(field), value);
    }

    /// The elements in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = T> + '_ {
        (0..self.len).map(|index| self.get(index))
    }

    /// A copy of the elements.
    pub fn to_vec(&self) -> Vec<T> {
        self.iter().collect()
    }

    /// Replaces the elements from `start` on with `values`.
    #[track_caller]
    pub fn copy_from(&mut self, start: usize, values: &[T]) {
        for (index, value) in values.iter().enumerate() {
            self.set(start + index, value);
        }
    }

    /// Copies raw bytes out, from `offset` bytes into the buffer.
    #[track_caller]
    pub fn read_bytes(&self, offset: usize, bytes: &mut [u8]) {
        self.memory.read(self.byte_address(offset, bytes.len()), bytes);
    }

    /// Copies raw bytes in, at `offset` bytes into the buffer.
    #[track_caller]
    pub fn write_bytes(&mut self, offset: usize, bytes: &[u8]) {
        self.write(self.byte_address(offset, bytes.len()), bytes);
    }

    /// Lets SPUs read the buffer while the loan lasts.
    pub fn lend(&self) -> Loan<'_> {
        self.loan(Permission::Read)
    }

    /// Lets SPUs read and write the buffer while the loan lasts.
    pub fn lend_mut(&mut self) -> Loan<'_> {
        self.loan(Permission::Write)
    }

    /// Lets SPUs read and write the buffer, with atomic commands too, while the loan lasts.
    pub fn lend_atomic(&mut self) -> Loan<'_> {
        self.loan(Permission::Atomic)
    }

    fn loan(&self, permission: Permission) -> Loan<'_> {
        let name = self.name.clone();
        let size = (self.len * T::SIZE) as u32;
        let &Buffer { address, serial, check, .. } = self;
        let region = Region { name, address, size, permission, serial, check };
        Loan::new(self.memory.clone(), region, self.occupancy.clone())
    }

    #[track_caller]
    fn byte_address(&self, offset: usize, length: usize) -> u32 {
        let size = self.len * T::SIZE;
        let end = offset.saturating_add(length);
        assert!(end <= size, "bytes {offset}..{end} are outside `{}`, of {size} bytes", self.name);
        self.address + offset as u32
    }

    #[inline(always)]
    fn load<V: SpuData, R>(&self, address: Ea<V>, convert: impl FnOnce(&[u8]) -> R) -> R {
        with_room::<V, _>(|bytes| {
            self.memory.read(address.address(), bytes);
            convert(bytes)
        })
    }

    #[inline(always)]
    fn store<V: SpuData>(&mut self, address: Ea<V>, value: &V) {
        with_room::<V, _>(|bytes| {
            value.write(bytes);
            self.write(address.address(), bytes);
        });
    }

    #[inline(always)]
    fn write(&self, address: u32, bytes: &[u8]) {
        match &self.undo {
            None => self.memory.write(address, bytes),
            Some(undo) => {
                let mut undo = undo.lock().unwrap_or_else(PoisonError::into_inner);
                undo.write(&self.memory, address, bytes);
            }
        }
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        if self.undo.is_none() {
            self.memory.allocator().free(self.address);
        }
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({:?}, {} elements at {:#x})", self.name, self.len, self.address)
    }
}
