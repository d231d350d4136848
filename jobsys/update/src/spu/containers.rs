//! Lists, large tables and atomics, over the code behind `spu_list.h` and `spu_arrays.h`.

use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};
use core::slice;

use crate::SpuData;

/// `array_info_t`.
#[repr(C, align(16))]
pub struct Array {
    pub count: usize,
    pub address: *mut u8,
    size: usize,
    cache: *mut u8,
}

unsafe extern "C" {
    fn array_address_(array: &Array, index: usize) -> u32;
    fn table_miss_(table: &Array, lines: *mut usize, index: usize, line_length: usize, sets: usize);
    fn list_remove_(items: *mut u8, count: usize, size: usize, index: usize);
    fn __spu_atomic_reserve(address: u32, size: usize, align: usize) -> *mut u8;
    fn __spu_atomic_end(address: u32, stores: i32) -> i32;
}

/// The list helper has made room for `capacity` items, and fetched the first `count`.
#[repr(C, align(16))]
pub struct List<T> {
    items: *mut T,
    count: usize,
    capacity: usize,
    /// It makes a list unsized, so that `mem::swap` cannot move one: the helper would undo that.
    stays_in_place: [()],
}

impl<T: SpuData> List<T> {
    #[inline(always)]
    pub(super) fn at_address(address: *mut u8) -> *mut Self {
        core::ptr::slice_from_raw_parts_mut(address.cast::<()>(), 0) as *mut Self
    }

    inline! {
        pub fn capacity(&self) -> usize { self.capacity }
        pub fn truncate(&mut self, len: usize) { self.count = self.count.min(len) }
    }

    #[inline]
    pub fn push(&mut self, item: T) -> Result<(), T> {
        if self.count >= self.capacity {
            return Err(item);
        }
        // SAFETY: there is room.
        unsafe { self.items.add(self.count).write(item) };
        self.count += 1;
        Ok(())
    }

    #[inline]
    pub fn remove(&mut self, index: usize) -> T {
        // SAFETY: the index is checked, and the item's place is filled before it is used again.
        unsafe {
            let item = (&raw const self[index]).read();
            list_remove_(self.items.cast(), self.count, size_of::<T>(), index);
            self.count -= 1;
            item
        }
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: so many have values.
        unsafe { slice::from_raw_parts(self.items, self.count) }
    }
}

impl<T> DerefMut for List<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above.
        unsafe { slice::from_raw_parts_mut(self.items, self.count) }
    }
}

/// A large table's common block, with the shape of its cache.
#[repr(C)]
pub struct Cached {
    pub array: *const Array,
    pub line_length: usize,
    pub sets: usize,
}

#[repr(transparent)]
pub struct LargeTable<T>(Cached, PhantomData<T>);

impl<T: SpuData + Clone> LargeTable<T> {
    #[inline(always)]
    pub fn count(&self) -> usize {
        // SAFETY: the block lasts as long as the job.
        unsafe { (*self.0.array).count }
    }

    /// As `table_at`.
    #[inline(always)]
    pub fn at(&self, index: usize) -> T {
        let Cached { array, line_length, sets } = self.0;
        let line = index >> line_length.trailing_zeros();
        // SAFETY: the cache has a place for each element of each set, and then a word for each set. A miss
        // checks the index.
        unsafe {
            let places = (*array).cache.cast::<T>();
            let lines = places.add(sets * line_length).cast::<usize>();
            if (index >= self.count()) | (*lines.add(line & (sets - 1)) != line + 1) {
                core::hint::cold_path();
                table_miss_(&*array, lines, index, line_length, sets);
            }
            // A clone that uses the table could replace the line.
            let copy =
                core::mem::ManuallyDrop::new(places.add(index & (sets * line_length - 1)).read());
            T::clone(&copy)
        }
    }
}

#[repr(transparent)]
pub struct Atomics<T>(Array, PhantomData<T>);

impl<T: SpuData + Copy> Atomics<T> {
    inline! {
        pub fn count(&self) -> usize { self.0.count }
        pub fn load(&self, index: usize) -> T { self.reserve(index, false, |it| it) }
        pub fn update(&self, index: usize, change: impl Fn(T) -> T) -> T { self.reserve(index, true, change) }
    }

    #[inline(always)]
    fn reserve(&self, index: usize, stores: bool, change: impl Fn(T) -> T) -> T {
        // SAFETY: the index is checked, and the reserved copy holds a `T`.
        unsafe {
            let address = array_address_(&self.0, index);
            loop {
                let place =
                    __spu_atomic_reserve(address, size_of::<T>(), align_of::<T>()).cast::<T>();
                let old = place.read();
                place.write(change(old));
                if __spu_atomic_end(address, stores.into()) != 0 {
                    return old;
                }
            }
        }
    }
}
