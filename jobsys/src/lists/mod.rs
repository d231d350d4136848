//! Variable-length data: a list of items for each instance.
//!
//! All the items lie in one buffer, each list from a quadword on. A second buffer has a header for each
//! list, and those are what is streamed.

mod room;

use std::fmt;
use std::marker::PhantomData;

use spu_data::{Ea, SpuData, Type};
use spu_sim::{Buffer, MainMemory, OutOfMemory};

pub(crate) use room::{HELPER_SIZE, LONGEST_RUN, ListRoom, no_such_item};

use crate::slot::{Container, Slot};
use crate::stage::Stage;
use crate::stream::Lent;
use crate::update_type::{Access, UpdateType};

/// Where one list's items are.
#[derive(SpuData, Clone, Copy, Debug, Default)]
#[spu(name = "list_header_t", align = 16)]
pub(crate) struct ListHeader {
    pub items: u32,
    pub count: u32,
    pub capacity: u32,
}

/// One of some [`Lists`], as the element of a stream or the target of an [`Ea`].
pub struct List<T> {
    header: ListHeader,
    item: PhantomData<fn() -> T>,
}

impl<T: 'static> SpuData for List<T> {
    const SIZE: usize = ListHeader::SIZE;
    const ALIGN: usize = ListHeader::ALIGN;

    fn read(bytes: &[u8]) -> Self {
        List { header: ListHeader::read(bytes), item: PhantomData }
    }

    fn write(&self, bytes: &mut [u8]) {
        self.header.write(bytes);
    }

    fn describe() -> Type {
        ListHeader::describe()
    }
}

impl<T> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.header.fmt(f)
    }
}

impl UpdateType {
    /// Adds a stream with a list of `T` for each instance, out of some [`Lists`]. `name` is a C identifier.
    ///
    /// The fragment gets a `NAME_list_t *`, which has `items`, `count` and `capacity`. With
    /// [`Access::ReadWrite`] it may change the items and their count, and with [`Access::Write`] each list
    /// starts empty.
    pub fn list<T: SpuData>(mut self, name: &str, access: Access) -> Self {
        let slot = Slot::of::<List<T>>(name).holding::<T>(Container::List(access));
        let of_headers = if access.writes() { Access::ReadWrite } else { Access::Read };
        self.streams.push((slot, of_headers));
        self
    }
}

/// The C type that a fragment is given such a list as.
pub(crate) fn c_type(name: &str, item: &Type, access: Access) -> String {
    let fixed = if access.writes() { "" } else { "const " };
    format!(
        "\ntypedef struct {name}_list_t {{\n    {fixed}{};\n    {fixed}u32 count;\n    const u32 capacity;\n}} \
         __attribute__((aligned(16))) {name}_list_t;\n",
        item.c_declaration("*const items")
    )
}

/// A list of `T` for each of a fixed number of instances: their paths, say, or what they carry.
///
/// In Rust a list grows as needed. A fragment can make it as long as its *capacity*, which is the most
/// items that it has been given or has had room [reserved](Lists::reserve) for.
///
/// ```
/// # use spu_jobsys::*;
/// let mut system = JobSystem::new(Config::default())?;
/// let walk = system.register(UpdateType::new("walk").list::<u32>("path", Access::ReadWrite).source("walk.c", r#"
///     #include "update_type.h"
///     static void update(const instance_t *self, path_list_t *path) {
///         if (path->count > 0) list_remove(path, 0);
///     }
///     FOR_EACH_INSTANCE(update)
/// "#))?;
/// let mut paths = Lists::new(system.memory(), "paths", 2, 0)?;
/// paths.set(1, &[7_u32, 8, 9])?;
///
/// let mut stage = Stage::update();
/// let stream = stage.add(&mut paths);
/// stage.add(Group::new(&walk).stream("path", stream))?;
/// system.run(stage)?;
/// system.end_frame(&mut ());
/// assert_eq!([paths.get(0), paths.get(1)], [vec![], vec![8, 9]]);
/// # Ok::<(), Error>(())
/// ```
///
/// Like a slice, it panics on an index out of range.
pub struct Lists<T> {
    memory: MainMemory,
    headers: Buffer<List<T>>,
    items: Buffer<T>,
    /// Each list's part of `items`.
    extents: Vec<Extent>,
    /// Where the parts that have been given out end.
    used: usize,
}

/// In items. A job changes only the count in a list's header, so the rest is written from this.
#[derive(Clone, Copy)]
struct Extent {
    start: usize,
    capacity: usize,
    /// How far the capacity can grow before the list must move.
    room: usize,
}

impl<T: SpuData> Lists<T> {
    /// The fewest items that fill whole quadwords.
    const UNIT: usize = if T::SIZE.is_multiple_of(16) { 1 } else { 16 >> T::SIZE.trailing_zeros() };

    /// `count` empty lists, each with this capacity. `name` appears in faults.
    pub fn new(
        memory: &MainMemory,
        name: &str,
        count: usize,
        capacity: usize,
    ) -> Result<Self, OutOfMemory> {
        let room = Self::room_for(capacity);
        let headers = memory.alloc(name, count)?;
        let items = memory.alloc(&format!("{name} (items)"), count.saturating_mul(room))?;
        let extents =
            (0..count).map(|list| Extent { start: list * room, capacity, room }).collect();
        let used = items.len();
        let mut lists = Lists { memory: memory.clone(), headers, items, extents, used };
        for list in 0..count {
            lists.write_header(list, 0);
        }
        Ok(lists)
    }

    /// A copy of some lists, each of which has its length as its capacity.
    pub fn from_slices(
        memory: &MainMemory,
        name: &str,
        slices: &[impl AsRef<[T]>],
    ) -> Result<Self, OutOfMemory> {
        let mut lists = Lists::new(memory, name, slices.len(), 0)?;
        for (list, items) in slices.iter().enumerate() {
            lists.set(list, items.as_ref())?;
        }
        Ok(lists)
    }

    /// The number of lists.
    pub fn len(&self) -> usize {
        self.headers.len()
    }

    /// Whether there is no list.
    pub fn is_empty(&self) -> bool {
        self.headers.is_empty()
    }

    /// The number of items in one list.
    #[track_caller]
    pub fn count(&self, list: usize) -> usize {
        (self.headers.get(list).header.count as usize).min(self.extents[list].capacity)
    }

    /// The most items that a fragment can leave in one list.
    #[track_caller]
    pub fn capacity(&self, list: usize) -> usize {
        self.extents[list].capacity
    }

    /// One list's items in order.
    #[track_caller]
    pub fn items(&self, list: usize) -> impl ExactSizeIterator<Item = T> + '_ {
        let count = self.count(list);
        let start = self.extents[list].start;
        (start..start + count).map(|index| self.items.get(index))
    }

    /// A copy of those.
    #[track_caller]
    pub fn get(&self, list: usize) -> Vec<T> {
        self.items(list).collect()
    }

    /// Replaces one list's items.
    #[track_caller]
    pub fn set(&mut self, list: usize, items: &[T]) -> Result<(), OutOfMemory> {
        self.reserve(list, items.len())?;
        self.items.copy_from(self.extents[list].start, items);
        self.end_at(list, items.len());
        Ok(())
    }

    /// Adds an item to one list.
    #[track_caller]
    pub fn push(&mut self, list: usize, item: &T) -> Result<(), OutOfMemory> {
        let count = self.count(list);
        self.reserve(list, count + 1)?;
        self.items.set(self.extents[list].start + count, item);
        self.end_at(list, count + 1);
        Ok(())
    }

    /// Empties one list. It keeps its capacity.
    #[track_caller]
    pub fn clear(&mut self, list: usize) {
        self.write_header(list, 0);
    }

    /// Makes one list's capacity at least this.
    #[track_caller]
    pub fn reserve(&mut self, list: usize, capacity: usize) -> Result<(), OutOfMemory> {
        let count = self.count(list);
        let old = self.extents[list];
        if capacity > old.room {
            let room = Self::room_for(capacity.max(2 * old.room));
            if room > self.items.len() - self.used {
                self.grow(room)?;
            }
            let bytes = self.bytes_of(list);
            self.items.write_bytes(self.used * T::SIZE, &bytes);
            self.extents[list] = Extent { start: self.used, room, ..old };
            self.used += room;
        }
        self.extents[list].capacity = capacity.max(old.capacity);
        self.write_header(list, count);
        Ok(())
    }

    /// The address of one list, for [`Stream::follow`](crate::Stream::follow) or
    /// [`Stream::indirect`](crate::Stream::indirect). It never changes.
    #[track_caller]
    pub fn address(&self, list: usize) -> Ea<List<T>> {
        self.headers.address(list)
    }

    /// Lets a stage's jobs read the lists that they reach by address.
    pub fn lend<'a>(&'a self, stage: &mut Stage<'a>) -> Lent<List<T>> {
        stage.lend(&self.items);
        stage.lend(&self.headers)
    }

    /// Lets them change those too.
    pub fn lend_mut<'a>(&'a mut self, stage: &mut Stage<'a>) -> Lent<List<T>> {
        let items = stage.lend_mut(&mut self.items);
        let headers = stage.lend_mut(&mut self.headers);
        stage.list_items.insert(headers.address(), items.address());
        headers
    }

    fn room_for(capacity: usize) -> usize {
        capacity.checked_next_multiple_of(Self::UNIT).unwrap_or(usize::MAX)
    }

    /// Moves the lists side by side into a buffer with room for `extra` items, and for enough besides that
    /// the time of moving them is spread over as many changes.
    fn grow(&mut self, extra: usize) -> Result<(), OutOfMemory> {
        let needed = self.extents.iter().fold(extra, |sum, it| sum.saturating_add(it.room));
        let size = needed.saturating_add(needed.max(self.len()));
        let mut items = self.memory.alloc(self.items.name(), size)?;
        self.used = 0;
        for list in 0..self.len() {
            items.write_bytes(self.used * T::SIZE, &self.bytes_of(list));
            self.extents[list].start = self.used;
            self.used += self.extents[list].room;
        }
        self.items = items;
        for list in 0..self.len() {
            self.write_header(list, self.count(list));
        }
        Ok(())
    }

    fn bytes_of(&self, list: usize) -> Vec<u8> {
        let mut bytes = vec![0; self.count(list) * T::SIZE];
        self.items.read_bytes(self.extents[list].start * T::SIZE, &mut bytes);
        bytes
    }

    /// Jobs fetch whole quadwords, so no old item, which may be a NaN, is left in the last one.
    fn end_at(&mut self, list: usize, count: usize) {
        let end = (self.extents[list].start + count) * T::SIZE;
        self.items.write_bytes(end, &[0; 16][..end.next_multiple_of(16) - end]);
        self.write_header(list, count);
    }

    #[track_caller]
    fn write_header(&mut self, list: usize, count: usize) {
        let Extent { start, capacity, .. } = self.extents[list];
        let items = if capacity == 0 { 0 } else { self.items.address(start).address() };
        let header = ListHeader { items, count: count as u32, capacity: capacity as u32 };
        self.headers.set(list, &List { header, item: PhantomData });
    }
}

impl<T: SpuData> fmt::Debug for Lists<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Lists({:?}, {} lists)", self.headers.name(), self.len())
    }
}
