//! Instance streams: where each instance's element is in main memory.

use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use spu_data::{Ea, Field, SpuData, generation};
use spu_sim::{Region, identity};

/// A buffer that is lent to a [`Stage`](crate::Stage), for making streams of.
pub struct Lent<T> {
    address: u32,
    serial: u64,
    len: usize,
    element: PhantomData<fn() -> T>,
}

impl<T> Lent<T> {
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
    Follow { stream: String, element: TypeId, offset: usize },
}

#[derive(Clone, Debug)]
pub(crate) enum Selection<'a> {
    All,
    Range(Range<usize>),
    Indices(&'a [u32]),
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
    /// The number of its instances. One that follows another has as many as that, and says 0.
    pub fn len(&self) -> usize {
        match (&self.selection, &self.source) {
            (Selection::Range(range), _) => range.len(),
            (Selection::Indices(indices), _) => indices.len(),
            (Selection::All, Source::Direct { count, .. }) => *count,
            (Selection::All, Source::Indirect { addresses, .. }) => addresses.len(),
            (Selection::All, Source::Follow { .. }) => 0,
        }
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
///
/// Mistakes are found when its group is added to a stage.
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
    /// when the group is added. An instance whose address is null has no element.
    pub fn follow<S: SpuData>(stream: &str, field: Field<S, Ea<T>>) -> Self {
        Stream::new(
            Source::Follow {
                stream: stream.into(),
                element: TypeId::of::<S>(),
                offset: field.offset(),
            },
            T::SIZE,
        )
    }

    /// Takes the objects with these indices, in this order, in place of all of them.
    pub fn indexed(mut self, indices: &'a [u32]) -> Self {
        self.shape.selection = Selection::Indices(indices);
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

    /// This range of its own instances.
    pub(crate) fn part(self, part: Range<usize>) -> Self {
        match self.shape.selection.clone() {
            Selection::All => self.range(part),
            Selection::Range(all) => self.range(all.start + part.start..all.start + part.end),
            Selection::Indices(indices) => self.indexed(&indices[part]),
        }
    }

    fn shifted<F>(self, offset: usize) -> Stream<'a, F> {
        Stream {
            shape: Shape { offset: self.shape.offset.saturating_add(offset), ..self.shape },
            element: PhantomData,
        }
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
