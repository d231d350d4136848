//! Lists, large tables and atomics, as vectors.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};

use spu_data::SpuData;

/// One instance's list. It is a slice that can grow up to a capacity.
#[derive(Clone, Debug)]
pub struct List<T> {
    items: Vec<T>,
    capacity: usize,
}

impl<T: SpuData> List<T> {
    /// On the host, a list with these items and room for at least `capacity`.
    pub fn new(items: Vec<T>, capacity: usize) -> Self {
        List { capacity: capacity.max(items.len()), items }
    }

    /// The most items that it can have.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Adds an item, or gives it back if the list is full.
    pub fn push(&mut self, item: T) -> Result<(), T> {
        if self.items.len() == self.capacity {
            return Err(item);
        }
        self.items.push(item);
        Ok(())
    }

    /// Takes out an item. Those after it move up.
    pub fn remove(&mut self, index: usize) -> T {
        self.items.remove(index)
    }

    /// Keeps no more than the first `len` items.
    pub fn truncate(&mut self, len: usize) {
        self.items.truncate(len);
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> DerefMut for List<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}

/// A table that stays in main memory, and is read through the job's cache.
#[derive(Clone, Debug)]
pub struct LargeTable<T>(Vec<T>);

impl<T: SpuData + Clone> LargeTable<T> {
    /// On the host, a table with these elements.
    pub fn new(elements: Vec<T>) -> Self {
        LargeTable(elements)
    }

    /// How many elements it has.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// A copy of one. A miss waits for a transfer.
    pub fn at(&self, index: usize) -> T {
        self.0[index].clone()
    }
}

/// Integers in main memory that any job may change.
pub struct Atomics<T>(Vec<Cell<T>>);

impl<T: SpuData + Copy> Atomics<T> {
    /// On the host, atomics with these values.
    pub fn new(values: Vec<T>) -> Self {
        Atomics(values.into_iter().map(Cell::new).collect())
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The value of one.
    pub fn load(&self, index: usize) -> T {
        self.0[index].get()
    }

    /// Changes one, and gives its old value. `change` runs again if another SPU has stored the line meanwhile.
    pub fn update(&self, index: usize, change: impl Fn(T) -> T) -> T {
        self.0[index].replace(change(self.load(index)))
    }
}
