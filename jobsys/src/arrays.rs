//! Arrays that all the instances of a group share: tables, large tables and atomics.
//!
//! Each is a common block that says where the elements are. `stage/extras.rs` fills that in.

use std::any::TypeId;
use std::marker::PhantomData;

use spu_data::{SpuData, Type};
use spu_sim::{Call, Fault, FaultKind};

use crate::group::{Binding, Common, Group};
use crate::services::{Job, unknown_call};
use crate::slot::{Container, Slot};
use crate::stream::{Lent, Stream};
use crate::update_type::UpdateType;

/// An array's common block.
#[derive(SpuData, Default)]
#[spu(name = "array_info_t", align = 16)]
pub(crate) struct ArrayInfo {
    pub m_count: u32,
    pub m_address: u32,
    pub m_size: u32,
    pub m_cache: u32,
}

/// These two tell what a group gives from a common block of `T`.
struct Table<T>(PhantomData<T>);
struct Atomics<T>(PhantomData<T>);

/// An integer that jobs can change [atomically](UpdateType::atomics).
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no atomic operations",
    note = "use `u32`, `i32`, `u64` or `i64`; a sum of floats would depend on the order of the jobs"
)]
pub trait AtomicInteger: SpuData + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! atomic_integers {
    ($($integer:ty),*) => {$(
        impl AtomicInteger for $integer {}
        impl sealed::Sealed for $integer {}
    )*};
}

atomic_integers!(u32, i32, u64, i64);

impl UpdateType {
    /// Adds a table: a read-only array of `T`, of any length that fits in the local store. `name` is a C
    /// identifier. The fragment gets a `const T *`, and its length from `table_count(self, NAME)`.
    ///
    /// An SPU loads a table once for all the jobs of a group that it runs in a row.
    pub fn table<T: SpuData>(self, name: &str) -> Self {
        self.array::<Table<T>, T>(name, Container::Table)
    }

    /// Adds a table that stays in main memory, and so can have any length. The fragment gets a
    /// `const NAME_table_t *`, for `table_at` and `table_get`. Each job has a cache of about 16 KiB for it.
    pub fn large_table<T: SpuData>(self, name: &str) -> Self {
        self.array::<Table<T>, T>(name, Container::LargeTable)
    }

    /// Adds an array of integers that any job may change. `name` is a C identifier. The fragment gets a
    /// `const NAME_atomics_t *`, for `atomics_add` and its kin.
    pub fn atomics<T: AtomicInteger>(self, name: &str) -> Self {
        self.array::<Atomics<T>, T>(name, Container::Atomics)
    }

    fn array<Given: 'static, T: SpuData>(mut self, name: &str, container: Container) -> Self {
        let slot = Slot::of::<ArrayInfo>(name).holding::<T>(container);
        self.commons.push(Slot { id: TypeId::of::<Given>(), ..slot });
        self
    }
}

impl<'a> Group<'a> {
    /// Sets the table or large table `name`, to what `stage.add(&buffer)` or `stage.add(&snapshot)`
    /// gives, or a [range](Stream::range) of that. In a graph, earlier nodes may write it.
    pub fn table<T: SpuData>(mut self, name: &str, elements: impl Into<Stream<'a, T>>) -> Self {
        self.commons.push(Binding::of::<Table<T>>(name, Common::Array(elements.into().shape)));
        self
    }

    /// Sets the atomics `name`, to what [`Stage::lend_atomic`](crate::Stage::lend_atomic) gives.
    pub fn atomics<T: AtomicInteger>(mut self, name: &str, integers: Lent<T>) -> Self {
        let shape = Stream::direct(integers).shape;
        self.commons.push(Binding::of::<Atomics<T>>(name, Common::Array(shape)));
        self
    }
}

impl Job {
    /// The fault of `JobCall_OutsideArray`.
    pub(crate) fn outside_array(&self, call: &Call<'_>) -> Box<Fault> {
        let [_, block_address, first, count] = call.arguments();
        let block = self.preamble().blocks.iter().position(|it| it.address == block_address);
        let found = block.and_then(|block| Some((block, self.update().commons.get(block)?)));
        let Some((block, slot)) = found.filter(|(_, slot)| slot.ty == ArrayInfo::describe()) else {
            return unknown_call(call);
        };
        let length = ArrayInfo::read(&self.group.commons[block]).m_count;
        let first = first as i32;
        let wanted = match count {
            1 => format!("element {first} is"),
            _ => format!("{} elements from {first} on reach", count as i32),
        };
        let cause = format!("{wanted} outside the {}, of {length} elements", slot.title());
        call.fault(FaultKind::BadPointer, cause, "keep below its `count`")
    }
}

/// A job's cache of a large table: the elements, and then a word for each set. Compiled fragments depend
/// on this shape.
pub(crate) struct Cache {
    /// Both are powers of two.
    pub line_length: usize,
    pub sets: usize,
    element_size: usize,
}

impl Cache {
    /// A miss costs little more for this many bytes than for one.
    const LEAST_LINE: usize = 256;
    const MOST_BYTES: usize = 16 * 1024;

    pub fn of(element: &Type) -> Cache {
        let element_size = element.size().max(1);
        let whole_quadwords = 16 >> element_size.trailing_zeros().min(4);
        let line_length = Self::LEAST_LINE.div_ceil(element_size).next_power_of_two();
        let line_length = line_length.max(whole_quadwords);
        let sets = 1 << (Self::MOST_BYTES / (line_length * element_size)).max(1).ilog2();
        Cache { line_length, sets, element_size }
    }

    pub fn elements_size(&self) -> usize {
        self.sets * self.line_length * self.element_size
    }

    /// Of the words, which start each job as zeros.
    pub fn lines_size(&self) -> usize {
        (self.sets * u32::SIZE).next_multiple_of(16)
    }
}

/// The C type that a fragment is given a large table as. It is an `array_info_t` with more exact types.
pub(crate) fn large_table_c_type(name: &str, element: &Type) -> String {
    let Cache { line_length, sets, .. } = Cache::of(element);
    let element = element.c_declaration("element");
    let places = sets * line_length;
    format!(
        "\ntypedef struct {name}_table_t {{\n    u32 count, address_, size_;\n    \
         struct {{ struct {{ {element}; }} places[{places}]; u32 lines[{sets}]; }} *cache_;\n}} __attribute__((aligned(16))) {name}_table_t;\n"
    )
}

/// The same for atomics.
pub(crate) fn atomics_c_type(name: &str, element: &Type) -> String {
    format!(
        "\ntypedef struct {name}_atomics_t {{\n    u32 count, address_, size_;\n    {};\n}} \
         __attribute__((aligned(16))) {name}_atomics_t;\n",
        element.c_declaration("*type_")
    )
}
