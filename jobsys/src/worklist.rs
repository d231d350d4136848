//! Lists of indices or addresses that jobs append to, and that later groups stream over.
//!
//! A value travels in its job's command buffer. When a node has ended, its jobs' values are put behind
//! one another in job order, so the list does not depend on which SPU ran what, or when.

use std::fmt;
use std::marker::PhantomData;

use spu_data::{Ea, Kind, SpuData};
use spu_sim::nested::Undo;
use spu_sim::{Buffer, MainMemory, OutOfMemory};

use crate::abi::{Append, CMD_APPEND};
use crate::bytes::bytes_of;
use crate::commands;
use crate::error::Result;
use crate::group::{Binding, Common, Group};
use crate::services::Job;
use crate::slot::{Container, Slot};
use crate::stage::{Join, Loans, Stage, lent_buffer};
use crate::stream::Lent;
use crate::update_type::UpdateType;

/// A worklist's buffer starts with a quadword whose first word is the count.
const HEADER_WORDS: usize = 4;

/// What a [`Worklist`] can hold: an index or an address.
#[diagnostic::on_unimplemented(
    message = "a worklist cannot hold `{Self}`",
    note = "it holds indices, as `u32`, or addresses, as `Ea<T>`; for other data use an `AtomicPool`"
)]
pub trait WorklistItem: SpuData + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
}

impl WorklistItem for u32 {}
impl sealed::Sealed for u32 {}
impl<T: SpuData> WorklistItem for Ea<T> {}
impl<T> sealed::Sealed for Ea<T> {}

/// Indices or addresses that jobs append, for [`Stream::indexed_by`](crate::Stream::indexed_by) and
/// [`Stream::indirect_by`](crate::Stream::indirect_by). They are in the order of the groups and their
/// instances, on any number of SPUs.
///
/// Adding `&mut worklist` to a graph or a stage empties it, and adding `&worklist` lends it as it is.
pub struct Worklist<T> {
    words: Buffer<u32>,
    item: PhantomData<fn() -> T>,
}

impl<T: WorklistItem> Worklist<T> {
    /// An empty list. To append more than `capacity` values is an error.
    pub fn new(memory: &MainMemory, name: &str, capacity: usize) -> Result<Self, OutOfMemory> {
        let words = memory.alloc(name, capacity.saturating_add(HEADER_WORDS))?;
        Ok(Worklist { words, item: PhantomData })
    }

    /// The most values that it holds.
    pub fn capacity(&self) -> usize {
        self.words.len() - HEADER_WORDS
    }

    /// How many it has.
    pub fn len(&self) -> usize {
        (self.words.get(0) as usize).min(self.capacity())
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Its values in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = T> + '_ {
        (0..self.len()).map(|index| item(self.words.get(HEADER_WORDS + index)))
    }

    /// A copy of those.
    pub fn to_vec(&self) -> Vec<T> {
        self.iter().collect()
    }
}

pub(crate) fn item<T: WorklistItem>(word: u32) -> T {
    T::read(&word.to_be_bytes())
}

impl<T: WorklistItem> fmt::Debug for Worklist<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Worklist({:?}, {} of {})", self.words.name(), self.len(), self.capacity())
    }
}

impl<'a, T: WorklistItem> Join<'a> for &'a Worklist<T> {
    type Output = LentWorklist<T>;

    fn join(self, stage: &mut Stage<'a>) -> LentWorklist<T> {
        LentWorklist { listing: stage.lend(&self.words).listing(true), item: PhantomData }
    }
}

impl<'a, T: WorklistItem> Join<'a> for &'a mut Worklist<T> {
    type Output = LentWorklist<T>;

    fn join(self, stage: &mut Stage<'a>) -> LentWorklist<T> {
        self.words.set(0, &0);
        LentWorklist { listing: stage.lend_mut(&mut self.words).listing(true), item: PhantomData }
    }
}

/// A [`Worklist`] that is lent to a graph or a stage. A lent buffer of indices converts to one that is
/// always full.
pub struct LentWorklist<T> {
    pub(crate) listing: Listing,
    item: PhantomData<fn() -> T>,
}

impl From<Lent<u32>> for LentWorklist<u32> {
    fn from(indices: Lent<u32>) -> Self {
        LentWorklist { listing: indices.listing(false), item: PhantomData }
    }
}

impl<T> Clone for LentWorklist<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for LentWorklist<T> {}

impl<T> fmt::Debug for LentWorklist<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LentWorklist").field(&self.listing).finish()
    }
}

/// A lent buffer of indices or addresses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Listing {
    pub buffer: u32,
    pub serial: u64,
    pub words: usize,
    /// It is a worklist's.
    pub has_count: bool,
}

impl Listing {
    fn header_words(self) -> usize {
        if self.has_count { HEADER_WORDS } else { 0 }
    }

    pub fn capacity(self) -> usize {
        self.words - self.header_words()
    }

    fn address_of(self, index: usize) -> u32 {
        self.buffer + ((self.header_words() + index) * u32::SIZE) as u32
    }

    /// Refuses one that is not among these loans.
    pub fn check(self, loans: &Loans) -> Result<(), String> {
        let found = lent_buffer(loans, self.buffer, self.serial, 0, 0);
        found
            .map(drop)
            .map_err(|_| "its list was lent to another stage, and not to this one".into())
    }

    fn len(self, loans: &Loans) -> usize {
        if !self.has_count {
            return self.words;
        }
        let mut count = [0; 4];
        loans[&self.buffer].read(self.buffer, &mut count);
        (u32::from_be_bytes(count) as usize).min(self.capacity())
    }

    /// Its values as they are now.
    pub fn read(self, loans: &Loans) -> Vec<u32> {
        let mut bytes = vec![0; self.len(loans) * u32::SIZE];
        loans[&self.buffer].read(self.address_of(0), &mut bytes);
        bytes.chunks_exact(u32::SIZE).map(u32::read).collect()
    }
}

impl UpdateType {
    /// Lets the fragment append to a [`Worklist`] of `T`, with `append_to_NAME(self, value)` and
    /// `append_self_to_NAME(self)`. `name` is a C identifier. The update gets no parameter for it.
    pub fn worklist<T: WorklistItem>(mut self, name: &str) -> Self {
        let id = std::any::TypeId::of::<LentWorklist<T>>();
        self.commons.push(Slot { id, ..Slot::of::<u32>(name).holding::<T>(Container::Worklist) });
        self
    }
}

impl Group<'_> {
    /// Sets the worklist `name`, to what adding `&mut worklist` gives.
    pub fn worklist<T: WorklistItem>(mut self, name: &str, list: LentWorklist<T>) -> Self {
        self.commons.push(Binding::of::<LentWorklist<T>>(name, Common::Worklist(list.listing)));
        self
    }
}

/// The C functions that append to a type's worklists.
pub(crate) fn c_functions(update: &UpdateType) -> String {
    let worklists =
        (0..).zip(&update.commons).filter(|(_, it)| it.container() == Some(Container::Worklist));
    let functions = |(block, Slot { name, .. }): (u32, &Slot)| {
        let of_value = CMD_APPEND.start + 2 * block;
        let of_self = of_value + 1;
        format!(
            "\nstatic inline __attribute__((always_inline)) void append_to_{name}(const instance_t *self, u32 value) {{\n    \
             self->gt->send_command({of_value}u, value, 0, 0);\n}}\n\
             \nstatic inline __attribute__((always_inline)) void append_self_to_{name}(const instance_t *self) {{\n    \
             self->gt->send_command({of_self}u, self->index, 0, 0);\n}}\n"
        )
    };
    worklists.map(functions).collect()
}

impl Job {
    /// Adds what it has appended to the ends of those lists.
    pub(crate) fn write_worklists(
        &self,
        loans: &Loans,
        memory: &MainMemory,
        undo: &mut Undo,
    ) -> Result<()> {
        let outbox = self.outbox.contents();
        for &(block, list) in &self.group.worklists {
            let appends = commands::records(&outbox).filter_map(|(header, _)| header.append());
            let values = appends.filter(|it| it.block == block).map(|it| self.appended_value(&it));
            let bytes: Vec<u8> = values.flat_map(u32::to_be_bytes).collect();
            let old_len = list.len(loans);
            let len = old_len + bytes.len() / u32::SIZE;
            if len > list.capacity() {
                return Err(self.update().error(format!(
                    "worklist `{}` has room for {} values, and instances {:?} bring it to {len}; give \
                     `Worklist::new` a larger capacity",
                    loans[&list.buffer].region().name,
                    list.capacity(),
                    self.instances
                )));
            }
            undo.write(memory, list.address_of(old_len), &bytes);
            undo.write(memory, list.buffer, &bytes_of(&(len as u32)));
        }
        Ok(())
    }

    fn appended_value(&self, append: &Append) -> u32 {
        if !append.is_of_self {
            return append.value;
        }
        let instance = self.instances.start + append.value as usize;
        match self.update().commons[append.block].value_type().kind() {
            Kind::Address(_) => self.group.object(instance),
            _ => self.group.indices[instance],
        }
    }
}
