//! `spu_data`'s types, laid out as they are in main memory.

use core::fmt;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;
use core::ops::{BitAnd, BitOr};

use super::glue::{Entry, array_kind, kind};
use crate::Query;

/// A type whose bytes are those that the game has in main memory.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no layout in the SPU's memory",
    note = "use sized integers, floats, `bool`, arrays, glam vectors, `Word`, `Ea<T>`, or a type with `#[derive(SpuData)]`"
)]
pub trait SpuData: Sized + 'static {
    const SIZE: usize = size_of::<Self>();
    const ALIGN: usize = align_of::<Self>();
    /// Stands for its name in C.
    const __KIND: u32;
    /// The entry of an SPU API that takes it.
    const __ENTRY: Option<Entry> = None;
}

/// Gives each type its name in C.
macro_rules! kinds {
    ($($ty:ty => $name:expr),* $(,)?) => {$(
        impl $crate::SpuData for $ty {
            const __KIND: u32 = $crate::glue::kind($name);
        }
    )*};
}

kinds! {
    u8 => "unsigned char", i8 => "signed char", u16 => "unsigned short", i16 => "short",
    u32 => "unsigned int", i32 => "int", u64 => "unsigned long long", i64 => "long long",
    f32 => "float", f64 => "double", bool => "_Bool", () => "void", Word => "Word", Query => "unsigned int",
}

impl<T: SpuData, const N: usize> SpuData for [T; N] {
    const __KIND: u32 = array_kind(T::__KIND, N);
}

/// The traits of a generic type that is only its `bits`. Deriving them would ask the same of the parameter.
macro_rules! plain {
    ($name:ident<T $(: $bound:ident)?> = $default:ident) => {
        impl<T $(: $bound)?> Copy for $name<T> {}
        impl<T $(: $bound)?> Eq for $name<T> {}
        impl<T $(: $bound)?> Clone for $name<T> { inline! { fn clone(&self) -> Self { *self } } }
        impl<T $(: $bound)?> Default for $name<T> { inline! { fn default() -> Self { Self::$default } } }
        impl<T $(: $bound)?> PartialEq for $name<T> {
            inline! { fn eq(&self, other: &Self) -> bool { self.bits == other.bits } }
        }
        impl<T $(: $bound)?> Hash for $name<T> {
            fn hash<H: Hasher>(&self, state: &mut H) { self.bits.hash(state) }
        }
    };
}

#[repr(transparent)]
pub struct Ea<T> {
    bits: u32,
    target: PhantomData<fn() -> T>,
}

plain!(Ea<T> = NULL);

impl<T: 'static> SpuData for Ea<T> {
    const __KIND: u32 = u32::__KIND;
}

impl<T> Ea<T> {
    pub const NULL: Self = Self::new(0);

    inline! {
        pub const fn new(address: u32) -> Self { Ea { bits: address, target: PhantomData } }
        pub const fn address(self) -> u32 { self.bits }
        pub const fn is_null(self) -> bool { self.bits == 0 }
        pub const fn cast<U>(self) -> Ea<U> { Ea::new(self.bits) }
        pub const fn field<F>(self, field: Field<T, F>) -> Ea<F> { self.after(field.offset) }
        pub const fn at(self, index: usize) -> Self { self.after(index.wrapping_mul(size_of::<T>())) }
        const fn after<U>(self, bytes: usize) -> Ea<U> {
            Ea::new(if self.is_null() { 0 } else { self.bits.wrapping_add(bytes as u32) })
        }
    }
}

impl<T> fmt::Debug for Ea<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_null() { f.write_str("Ea::NULL") } else { write!(f, "Ea({:#010x})", self.bits) }
    }
}

pub struct Field<S, F> {
    offset: usize,
    types: PhantomData<fn(S) -> F>,
}

impl<S, F> Field<S, F> {
    inline! {
        pub const fn __at(offset: usize) -> Self { Field { offset, types: PhantomData } }
        pub const fn offset(self) -> usize { self.offset }
        pub const fn then<G>(self, inner: Field<F, G>) -> Field<S, G> { Field::__at(self.offset + inner.offset) }
    }
}

impl<S, T, const N: usize> Field<S, [T; N]> {
    pub const fn at(self, index: usize) -> Field<S, T> {
        assert!(index < N, "the index is outside the array field");
        Field::__at(self.offset + index * size_of::<T>())
    }
}

impl<S, F> Copy for Field<S, F> {}

impl<S, F> Clone for Field<S, F> {
    fn clone(&self) -> Self {
        *self
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Word(u32);

impl Word {
    inline! {
        pub const fn as_f32(self) -> f32 { f32::from_bits(self.0) }
        pub const fn as_u32(self) -> u32 { self.0 }
        pub const fn as_i32(self) -> i32 { self.0 as i32 }
    }
}

impl From<f32> for Word {
    inline! { fn from(value: f32) -> Self { Word(value.to_bits()) } }
}

impl From<u32> for Word {
    inline! { fn from(value: u32) -> Self { Word(value) } }
}

impl From<i32> for Word {
    inline! { fn from(value: i32) -> Self { Word(value as u32) } }
}

impl fmt::Debug for Word {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Word({:#010x})", self.0)
    }
}

/// An enum that derives `SpuData`.
pub trait Enum: SpuData {
    type Bits: Copy
        + Eq
        + Hash
        + fmt::Binary
        + BitOr<Output = Self::Bits>
        + BitAnd<Output = Self::Bits>;
    const __ZERO: Self::Bits;
    fn __bits(self) -> Self::Bits;
}

#[repr(transparent)]
pub struct Flags<E: Enum> {
    bits: E::Bits,
}

plain!(Flags<T: Enum> = NONE);

impl<E: Enum> SpuData for Flags<E> {
    const __KIND: u32 = E::__KIND;
}

impl<E: Enum> Flags<E> {
    pub const NONE: Self = Flags { bits: E::__ZERO };

    inline! {
        pub fn is_empty(self) -> bool { self.bits == E::__ZERO }
        pub fn raise(&mut self, event: E) { self.bits = self.bits | event.__bits() }
        pub fn contains(self, event: E) -> bool { self.bits & event.__bits() != E::__ZERO }
    }
}

impl<E: Enum> fmt::Debug for Flags<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Flags({:#b})", self.bits)
    }
}

#[repr(C)]
pub struct Handle<T> {
    /// Its index and its generation.
    bits: [u32; 2],
    member: PhantomData<fn() -> T>,
}

plain!(Handle<T> = NULL);

impl<T: 'static> SpuData for Handle<T> {
    const __KIND: u32 = kind("handle_t");
}

impl<T> Handle<T> {
    pub const NULL: Self = Handle { bits: [0; 2], member: PhantomData };

    inline! { pub fn index(self) -> usize { self.bits[0] as usize } }
}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Handle").field(&self.bits[0]).field(&self.bits[1]).finish()
    }
}

/// What the derive expands to. `crate::DECLARED` is in the root that the job system writes for a fragment.
#[macro_export]
macro_rules! __spu_data {
    (struct $name:ident $c_name:literal $($visibility:vis $field:ident $constant:ident $c_field:literal: $ty:ty,)*) => {
        impl $name {
            $($visibility const $constant: $crate::Field<Self, $ty> =
                $crate::Field::__at(::core::mem::offset_of!(Self, $field));)*
        }
        $crate::__spu_data!(impl $name $c_name [$(
            ($c_field, ::core::mem::offset_of!($name, $field) as i64, <$ty as $crate::SpuData>::__KIND)
        ),*]);
    };
    (enum $name:ident $c_name:literal $integer:ident $($variant:ident $c_variant:literal,)*) => {
        impl $crate::glue::Enum for $name {
            type Bits = $integer;
            const __ZERO: $integer = 0;
            #[inline(always)]
            fn __bits(self) -> $integer {
                self as $integer
            }
        }
        $crate::__spu_data!(impl $name $c_name [$(($c_variant, $name::$variant as i64, 0)),*]);
    };
    (impl $name:ident $c_name:literal $parts:expr) => {
        impl $crate::SpuData for $name {
            const __KIND: u32 = $crate::glue::kind($c_name);
            const __ENTRY: ::core::option::Option<$crate::glue::Entry> = crate::DECLARED.entry($c_name);
        }
        const _: () = if let ::core::option::Option::Some(complaint) =
            crate::DECLARED.complaint($c_name, ::core::mem::size_of::<$name>(), &$parts)
        {
            ::core::panic!("{}", complaint)
        };
    };
}
