//! Typed addresses in main memory.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use crate::{Field, Kind, SpuData, Target, Type};

/// The effective address of a `T` in main memory, or null. In C it is an `unsigned int`, ready to
/// pass to a DMA command.
pub struct Ea<T> {
    address: u32,
    /// See [`generation`].
    generation: u32,
    target: PhantomData<fn() -> T>,
}

impl<T> Ea<T> {
    /// Address 0, which is never mapped.
    pub const NULL: Self = Self::new(0);

    /// Takes `address` to be that of a `T`. It is checked when it is used.
    pub const fn new(address: u32) -> Self {
        Self { address, generation: 0, target: PhantomData }
    }

    /// The address as a number.
    pub const fn address(self) -> u32 {
        self.address
    }

    /// Whether this is [`NULL`](Self::NULL).
    pub const fn is_null(self) -> bool {
        self.address == 0
    }

    /// The same address, taken to be that of a `U`.
    pub const fn cast<U>(self) -> Ea<U> {
        Ea { address: self.address, generation: self.generation, target: PhantomData }
    }

    /// The address of the `T` that is `index` places on. That of null is null.
    pub const fn at(self, index: usize) -> Self
    where
        T: SpuData,
    {
        let offset = if self.is_null() { 0 } else { index.wrapping_mul(T::SIZE) };
        Self::new(self.address.wrapping_add(offset as u32))
    }

    /// The address of one field. A field of null is null.
    pub const fn field<F>(self, field: Field<T, F>) -> Ea<F> {
        if self.is_null() {
            Ea::NULL
        } else {
            Ea { address: self.address.wrapping_add(field.offset() as u32), ..self.cast() }
        }
    }
}

/// An address that a pool gives out knows which of its slot's members it means, for as long as it stays
/// in Rust. Main memory has no room for that, and it plays no part in comparisons.
pub mod generation {
    use super::Ea;

    /// The member's generation, or 0 if that is not known.
    pub fn of<T>(address: Ea<T>) -> u32 {
        address.generation
    }

    /// `address`, as that of the member with this generation.
    pub fn with<T>(address: Ea<T>, generation: u32) -> Ea<T> {
        Ea { generation, ..address }
    }
}

impl<T: SpuData> SpuData for Ea<T> {
    const SIZE: usize = 4;
    const ALIGN: usize = 4;

    #[inline]
    fn read(bytes: &[u8]) -> Self {
        Self::new(u32::read(bytes))
    }

    #[inline]
    fn write(&self, bytes: &mut [u8]) {
        self.address.write(bytes);
    }

    fn describe() -> Type {
        Type::new("unsigned int", 4, 4, Kind::Address(Target::of::<T>()))
    }
}

// Deriving these would ask the same of `T`.

impl<T> Clone for Ea<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ea<T> {}

impl<T> Default for Ea<T> {
    fn default() -> Self {
        Self::NULL
    }
}

impl<T> PartialEq for Ea<T> {
    fn eq(&self, other: &Self) -> bool {
        self.address == other.address
    }
}

impl<T> Eq for Ea<T> {}

impl<T> Hash for Ea<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.address.hash(state);
    }
}

impl<T> fmt::Debug for Ea<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_null() {
            f.write_str("Ea::NULL")
        } else {
            write!(f, "Ea({:#010x})", self.address)
        }
    }
}
