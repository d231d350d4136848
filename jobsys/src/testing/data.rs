//! A test's slices, and their copies in main memory.

use spu_data::SpuData;
use spu_sim::{Buffer, MainMemory, OutOfMemory};

use crate::arrays::AtomicInteger;
use crate::group::Group;
use crate::lists::Lists;
use crate::stage::Stage;
use crate::stream::Stream;
use crate::worklist::{Worklist, WorklistItem};

pub(super) struct Instances<'a, T>(pub &'a mut [T]);
pub(super) struct Table<'a, T>(pub &'a [T]);
pub(super) struct Atomics<'a, T>(pub &'a mut [T]);
pub(super) struct Vectors<'a, T> {
    pub vectors: &'a mut [Vec<T>],
    pub capacity: usize,
}
pub(super) struct Appended<'a, T> {
    pub values: &'a mut Vec<T>,
    pub capacity: usize,
}

/// One of those five.
pub(super) trait Slice {
    fn upload(&mut self, name: &str, memory: &MainMemory) -> Uploaded<'_>;
}

type Uploaded<'a> = Result<Box<dyn Data + 'a>, OutOfMemory>;

/// A slice with its copy.
pub(super) trait Data {
    /// Lends the copy to a stage, and gives it to a group under `name`.
    fn bind<'s>(&'s mut self, name: &str, stage: &mut Stage<'s>, group: Group<'s>) -> Group<'s>;

    /// Gives the slice what the jobs have made of the copy.
    fn hand_back(&mut self) {}
}

struct Copied<'a, S, C> {
    slice: &'a mut S,
    copy: C,
}

impl<T: SpuData> Slice for Instances<'_, T> {
    fn upload(&mut self, name: &str, memory: &MainMemory) -> Uploaded<'_> {
        let mut bytes = vec![0; self.0.len() * T::SIZE];
        for (index, value) in self.0.iter().enumerate() {
            value.write(&mut bytes[index * T::SIZE..]);
        }
        Ok(Box::new(Copied { copy: memory.alloc_from(name, &bytes)?, slice: self }))
    }
}

impl<T: SpuData> Data for Copied<'_, Instances<'_, T>, Buffer<u8>> {
    fn bind<'s>(&'s mut self, name: &str, stage: &mut Stage<'s>, group: Group<'s>) -> Group<'s> {
        let bytes = stage.lend_mut(&mut self.copy);
        group.stream(name, Stream::<T>::strided(bytes, self.slice.0.len(), T::SIZE, 0))
    }

    fn hand_back(&mut self) {
        let bytes = self.copy.to_vec();
        for (index, value) in self.slice.0.iter_mut().enumerate() {
            *value = T::read(&bytes[index * T::SIZE..]);
        }
    }
}

impl<T: SpuData> Slice for Table<'_, T> {
    fn upload(&mut self, name: &str, memory: &MainMemory) -> Uploaded<'_> {
        Ok(Box::new(Copied { copy: memory.alloc_from(name, self.0)?, slice: self }))
    }
}

impl<T: SpuData> Data for Copied<'_, Table<'_, T>, Buffer<T>> {
    fn bind<'s>(&'s mut self, name: &str, stage: &mut Stage<'s>, group: Group<'s>) -> Group<'s> {
        group.table(name, stage.add(&self.copy))
    }
}

impl<T: AtomicInteger> Slice for Atomics<'_, T> {
    fn upload(&mut self, name: &str, memory: &MainMemory) -> Uploaded<'_> {
        Ok(Box::new(Copied { copy: memory.alloc_from(name, self.0)?, slice: self }))
    }
}

impl<T: AtomicInteger> Data for Copied<'_, Atomics<'_, T>, Buffer<T>> {
    fn bind<'s>(&'s mut self, name: &str, stage: &mut Stage<'s>, group: Group<'s>) -> Group<'s> {
        group.atomics(name, stage.lend_atomic(&mut self.copy))
    }

    fn hand_back(&mut self) {
        for (integer, value) in self.slice.0.iter_mut().zip(self.copy.iter()) {
            *integer = value;
        }
    }
}

impl<T: SpuData> Slice for Vectors<'_, T> {
    fn upload(&mut self, name: &str, memory: &MainMemory) -> Uploaded<'_> {
        let mut copy = Lists::new(memory, name, self.vectors.len(), self.capacity)?;
        for (list, items) in self.vectors.iter().enumerate() {
            copy.set(list, items)?;
        }
        Ok(Box::new(Copied { copy, slice: self }))
    }
}

impl<T: SpuData> Data for Copied<'_, Vectors<'_, T>, Lists<T>> {
    fn bind<'s>(&'s mut self, name: &str, stage: &mut Stage<'s>, group: Group<'s>) -> Group<'s> {
        group.stream(name, stage.add(&mut self.copy))
    }

    fn hand_back(&mut self) {
        for (list, vector) in self.slice.vectors.iter_mut().enumerate() {
            *vector = self.copy.get(list);
        }
    }
}

impl<T: WorklistItem> Slice for Appended<'_, T> {
    fn upload(&mut self, name: &str, memory: &MainMemory) -> Uploaded<'_> {
        Ok(Box::new(Copied { copy: Worklist::new(memory, name, self.capacity)?, slice: self }))
    }
}

impl<T: WorklistItem> Data for Copied<'_, Appended<'_, T>, Worklist<T>> {
    fn bind<'s>(&'s mut self, name: &str, stage: &mut Stage<'s>, group: Group<'s>) -> Group<'s> {
        group.worklist(name, stage.add(&mut self.copy))
    }

    fn hand_back(&mut self) {
        *self.slice.values = self.copy.to_vec();
    }
}
