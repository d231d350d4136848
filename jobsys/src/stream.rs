//! Instance streams: where each instance's element is in main memory.

use std::any::TypeId;
use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use spu_data::{Ea, Field, SpuData, ValueCheck, generation};
use spu_sim::{Region, identity};

use crate::stage::Loans;
use crate::worklist::{LentWorklist, Listing};

/// A buffer that is lent to a [`Stage`](crate::Stage) or a [`Graph`](crate::Graph), for making streams of.
pub struct Lent<T> {
    address: u32,
    serial: u64,
    len: usize,
    element: PhantomData<fn() -> T>,
}

impl<T> Lent<T> {
    /// Every element, in order.
    pub fn stream<'a>(self) -> Stream<'a, T>
    where
        T: SpuData,
    {
        Stream::direct(self)
    }

    pub(crate) fn new(region: &Region, len: usize) -> Self {
        Lent {
            address: region.address,
            serial: identity::of_region(region),
            len,
            element: PhantomData,
        }
    }

    /// Only its first elements.
    pub(crate) fn truncated(self, len: usize) -> Self {
        Lent { len, ..self }
    }

    pub(crate) fn size(self) -> u32
    where
        T: SpuData,
    {
        (self.len * T::SIZE) as u32
    }

    pub(crate) fn address(self) -> u32 {
        self.address
    }

    pub(crate) fn len(self) -> usize {
        self.len
    }

    /// An element as it is now.
    pub(crate) fn get(self, index: usize, loans: &Loans) -> T
    where
        T: SpuData,
    {
        let mut bytes = vec![0; T::SIZE];
        loans[&self.address].read(self.element(index).address(), &mut bytes);
        T::read(&bytes)
    }

    /// The address of an element, or of the end.
    pub(crate) fn element(self, index: usize) -> Ea<T>
    where
        T: SpuData,
    {
        Ea::new(self.address + (index * T::SIZE) as u32)
    }
}

impl Lent<u32> {
    /// Its elements as indices or addresses. A worklist's buffer `has_count`.
    pub(crate) fn listing(self, has_count: bool) -> Listing {
        Listing { buffer: self.address, serial: self.serial, words: self.len, has_count }
    }
}

impl<T> Clone for Lent<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Lent<T> {}

impl<T> fmt::Debug for Lent<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Lent({} elements at {:#x})", self.len, self.address)
    }
}

/// The objects that a stream picks from.
#[derive(Clone, Debug)]
pub(crate) enum Source {
    Direct { buffer: u32, serial: u64, count: usize },
    Indirect { addresses: Vec<u32>, generations: Vec<u32> },
    Follow { stream: String, element: TypeId, offset: usize, target: Target },
    Listed { addresses: Listing, target: Target },
}

/// The type that some addresses lead to, by the place of its one description.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Target(usize);

impl Target {
    fn of<T: SpuData>() -> Target {
        Target(std::ptr::from_ref(ValueCheck::of::<T>().ty()).addr())
    }

    pub fn of_elements(region: &Region) -> Target {
        Target(std::ptr::from_ref(region.element_type()).addr())
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Selection<'a> {
    All,
    Range(Range<usize>),
    Indices(Cow<'a, [u32]>),
    Listed(Listing),
}

/// A stream without its element type.
#[derive(Clone, Debug)]
pub(crate) struct Shape<'a> {
    pub source: Source,
    pub selection: Selection<'a>,
    pub stride: usize,
    pub offset: usize,
}

impl Shape<'_> {
    /// The number of its instances. One that follows another has as many as that, and says 0. One over a
    /// worklist says how many it can have.
    pub fn len(&self) -> usize {
        match (&self.selection, &self.source) {
            (Selection::Range(range), _) => range.len(),
            (Selection::Indices(indices), _) => indices.len(),
            (Selection::All, Source::Direct { count, .. }) => *count,
            (Selection::All, Source::Indirect { addresses, .. }) => addresses.len(),
            (Selection::All, Source::Follow { .. }) => 0,
            (Selection::Listed(list), _) | (_, Source::Listed { addresses: list, .. }) => {
                list.capacity()
            }
        }
    }

    /// The lists in main memory that choose its instances.
    pub fn listings(&self) -> impl Iterator<Item = Listing> + use<> {
        let addresses =
            if let Source::Listed { addresses, .. } = self.source { Some(addresses) } else { None };
        let indices =
            if let Selection::Listed(indices) = self.selection { Some(indices) } else { None };
        addresses.into_iter().chain(indices)
    }

    pub fn into_owned(self) -> Shape<'static> {
        let Shape { source, selection, stride, offset } = self;
        let selection = match selection {
            Selection::All => Selection::All,
            Selection::Range(range) => Selection::Range(range),
            Selection::Indices(indices) => Selection::Indices(indices.into_owned().into()),
            Selection::Listed(list) => Selection::Listed(list),
        };
        Shape { source, selection, stride, offset }
    }
}

/// One `T` for each instance of a group: some objects, which of them, and where in each.
///
/// | addressing mode | stream |
/// | --- | --- |
/// | direct | `stage.add(&mut trucks)` |
/// | direct indexed | `stage.add(&mut mobys).indexed(&indices)` |
/// | indirect indexed | `Stream::indirect(&addresses).indexed(&indices)` |
/// | data inside a larger object | `stage.add(&mut trucks).field(Truck::INFO)` |
/// | through another stream's address field | `Stream::follow("truck", Truck::MOBY)` |
/// | chosen by an earlier group | `stage.add(&mut mobys).indexed_by(list)`, `Stream::indirect_by(list)` |
///
/// Mistakes are found when its group is added, or in a graph once the data that it depends on is there.
#[must_use]
pub struct Stream<'a, T> {
    pub(crate) shape: Shape<'a>,
    element: PhantomData<fn() -> T>,
}

impl<'a, T: SpuData> Stream<'a, T> {
    fn new(source: Source, stride: usize) -> Self {
        Stream {
            shape: Shape { source, selection: Selection::All, stride, offset: 0 },
            element: PhantomData,
        }
    }

    /// Every element of a buffer, in order.
    pub fn direct(buffer: Lent<T>) -> Self {
        Stream::new(
            Source::Direct { buffer: buffer.address, serial: buffer.serial, count: buffer.len },
            T::SIZE,
        )
    }

    /// A `T` at `offset` in each of `count` objects that lie `stride` apart in an untyped buffer.
    pub fn strided(buffer: Lent<u8>, count: usize, stride: usize, offset: usize) -> Self {
        let source = Source::Direct { buffer: buffer.address, serial: buffer.serial, count };
        Stream::<T>::new(source, stride).shifted(offset)
    }

    /// The objects at these addresses, which may be in any of the stage's buffers.
    pub fn indirect(addresses: &[Ea<T>]) -> Self {
        let generations = addresses.iter().copied().map(generation::of).collect();
        let addresses = addresses.iter().map(|ea| ea.address()).collect();
        Stream::new(Source::Indirect { addresses, generations }, T::SIZE)
    }

    /// The objects that `field` points to in the elements of the earlier stream `stream`, as they are
    /// when the group is added, or in a graph when its turn comes. An instance whose address is null
    /// has no element.
    pub fn follow<S: SpuData>(stream: &str, field: Field<S, Ea<T>>) -> Self {
        Stream::new(
            Source::Follow {
                stream: stream.into(),
                element: TypeId::of::<S>(),
                offset: field.offset(),
                target: Target::of::<T>(),
            },
            T::SIZE,
        )
    }

    /// The objects at the addresses in a [`Worklist`](crate::Worklist). See [`Stream::indexed_by`].
    pub fn indirect_by(list: LentWorklist<Ea<T>>) -> Self {
        Stream::new(Source::Listed { addresses: list.listing, target: Target::of::<T>() }, T::SIZE)
    }

    /// Takes the objects whose indices are in a [`Worklist`](crate::Worklist) or in a lent buffer, which
    /// earlier nodes of a graph may fill. Beside a worklist, the group's other direct streams give as
    /// many of their first elements as it has.
    pub fn indexed_by(mut self, indices: impl Into<LentWorklist<u32>>) -> Self {
        self.shape.selection = Selection::Listed(indices.into().listing);
        self
    }

    /// Takes the objects with these indices, in this order, in place of all of them.
    pub fn indexed(mut self, indices: &'a [u32]) -> Self {
        self.shape.selection = Selection::Indices(indices.into());
        self
    }

    /// Takes this range of the objects, in place of all of them.
    pub fn range(mut self, range: Range<usize>) -> Self {
        self.shape.selection = Selection::Range(range);
        self
    }

    /// Narrows each element to one of its fields.
    pub fn field<F: SpuData>(self, field: Field<T, F>) -> Stream<'a, F> {
        self.shifted(field.offset())
    }

    /// This range of its own instances, which no list in main memory chooses.
    pub(crate) fn part(&self, part: Range<usize>) -> Stream<'_, T> {
        let selection = match &self.shape.selection {
            Selection::All | Selection::Listed(_) => Selection::Range(part),
            Selection::Range(all) => Selection::Range(all.start + part.start..all.start + part.end),
            Selection::Indices(indices) => Selection::Indices(indices[part].into()),
        };
        let shape = Shape { source: self.shape.source.clone(), selection, ..self.shape };
        Stream { shape, element: PhantomData }
    }

    fn shifted<F>(self, offset: usize) -> Stream<'a, F> {
        Stream {
            shape: Shape { offset: self.shape.offset.saturating_add(offset), ..self.shape },
            element: PhantomData,
        }
    }
}

impl<T: SpuData> From<Lent<T>> for Stream<'_, T> {
    fn from(buffer: Lent<T>) -> Self {
        Stream::direct(buffer)
    }
}

impl<'a, T> From<&Stream<'a, T>> for Stream<'a, T> {
    fn from(stream: &Stream<'a, T>) -> Self {
        stream.clone()
    }
}

impl<T> Clone for Stream<'_, T> {
    fn clone(&self) -> Self {
        Stream { shape: self.shape.clone(), element: PhantomData }
    }
}

impl<T> fmt::Debug for Stream<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shape.fmt(f)
    }
}
