//! The part of glam's interface that gameplay code uses most, on the SPU's registers. The host has glam itself.

/// An operator, and its assigning form, for each right-hand type.
macro_rules! operator {
    ($ty:ty: $name:ident::$method:ident, $assign:ident::$assign_method:ident; $(|$a:ident, $b:ident: $other:ty| $value:expr;)*) => {$(
        impl core::ops::$name<$other> for $ty {
            type Output = $ty;
            inline! { fn $method(self, $b: $other) -> $ty { let $a = self; $value } }
        }

        impl core::ops::$assign<$other> for $ty {
            inline! { fn $assign_method(&mut self, other: $other) { *self = core::ops::$name::$method(*self, other) } }
        }
    )*};
}

/// A product with a type of its own.
macro_rules! products {
    ($(|$a:ident: $left:ty, $b:ident: $right:ty| -> $output:ty $value:block)*) => {$(
        impl core::ops::Mul<$right> for $left {
            type Output = $output;
            inline! { fn mul(self, $b: $right) -> $output { let $a = self; $value } }
        }
    )*};
}

macro_rules! conversions {
    ($(|$value:ident: $from:ty| -> $to:ty $result:block)*) => {$(
        impl From<$from> for $to {
            inline! { fn from($value: $from) -> $to $result }
        }
    )*};
}

/// Repeats a type for each field.
macro_rules! for_lane {
    ($field:ident, $lane:ty) => {
        $lane
    };
}

/// What every vector has, given `new` and its fields.
macro_rules! vector {
    ($name:ident: [$lane:ty; $count:literal], $function:ident($($field:ident $with:ident $index:literal $axis:ident),*)) => {
        inline! { pub const fn $function($($field: $lane),*) -> $name { $name::new($($field),*) } }

        impl $name {
            pub const ZERO: Self = Self::splat(0 as $lane);
            pub const ONE: Self = Self::splat(1 as $lane);
            pub const MIN: Self = Self::splat(<$lane>::MIN);
            pub const MAX: Self = Self::splat(<$lane>::MAX);
            $(pub const $axis: Self = Self::along($index, 1 as $lane);)*
            pub const AXES: [Self; $count] = [$(Self::$axis),*];

            inline! {
                pub const fn splat(value: $lane) -> Self { Self::from_array([value; $count]) }
                pub const fn from_array([$($field),*]: [$lane; $count]) -> Self { Self::new($($field),*) }
                pub const fn from_slice(lanes: &[$lane]) -> Self { Self::new($(lanes[$index]),*) }
                pub fn to_array(&self) -> [$lane; $count] { [$(self.$field),*] }
                pub fn map(self, change: impl Fn($lane) -> $lane) -> Self { Self::new($(change(self.$field)),*) }
                $(pub fn $with(mut self, value: $lane) -> Self { self.$field = value; self })*
                pub fn clamp(self, min: Self, max: Self) -> Self { self.max(min).min(max) }
                pub fn min_element(self) -> $lane { let mut least = self.x; $(least = least.min(self.$field);)* least }
                pub fn max_element(self) -> $lane { let mut most = self.x; $(most = most.max(self.$field);)* most }
                pub fn element_sum(self) -> $lane { 0 as $lane $(+ self.$field)* }
                pub fn element_product(self) -> $lane { 1 as $lane $(* self.$field)* }
                pub fn length_squared(self) -> $lane { self.dot(self) }
                pub fn distance_squared(self, other: Self) -> $lane { (self - other).length_squared() }
                const fn along(index: usize, length: $lane) -> Self {
                    Self::new($(if index == $index { length } else { 0 as $lane }),*)
                }
            }
        }

        conversions! {
            |lanes: [$lane; $count]| -> $name { $name::from_array(lanes) }
            |vector: $name| -> [$lane; $count] { vector.to_array() }
            |lanes: ($(for_lane!($field, $lane)),*)| -> $name { $name::from_array(lanes.into()) }
            |vector: $name| -> ($(for_lane!($field, $lane)),*) { vector.to_array().into() }
        }

        impl Default for $name {
            inline! { fn default() -> Self { Self::ZERO } }
        }

        impl core::ops::Index<usize> for $name {
            type Output = $lane;
            inline! { fn index(&self, index: usize) -> &$lane { [$(&self.$field),*][index] } }
        }

        impl core::ops::IndexMut<usize> for $name {
            #[inline(always)]
            fn index_mut(&mut self, index: usize) -> &mut $lane {
                match index {
                    $($index => &mut self.$field,)*
                    _ => panic!("index out of bounds"),
                }
            }
        }

        impl core::iter::Sum for $name {
            fn sum<I: Iterator<Item = Self>>(terms: I) -> Self { terms.fold(Self::ZERO, |sum, it| sum + it) }
        }

        impl<'a> core::iter::Sum<&'a Self> for $name {
            fn sum<I: Iterator<Item = &'a Self>>(terms: I) -> Self { terms.copied().sum() }
        }

        printed!($name);
    };
}

/// `vector!` by the number of lanes.
macro_rules! vector_of {
    ($macro:ident, $name:ident: [$lane:ty; 2], $function:ident) => {
        $macro!($name: [$lane; 2], $function(x with_x 0 X, y with_y 1 Y));
    };
    ($macro:ident, $name:ident: [$lane:ty; 3], $function:ident) => {
        $macro!($name: [$lane; 3], $function(x with_x 0 X, y with_y 1 Y, z with_z 2 Z));
    };
    ($macro:ident, $name:ident: [$lane:ty; 4], $function:ident) => {
        $macro!($name: [$lane; 4], $function(x with_x 0 X, y with_y 1 Y, z with_z 2 Z, w with_w 3 W));
    };
}

/// `Debug` and `Display`, from `to_array`.
macro_rules! printed {
    ($name:ident) => {
        impl core::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                let mut tuple = f.debug_tuple(stringify!($name));
                self.to_array().iter().for_each(|lane| _ = tuple.field(lane));
                tuple.finish()
            }
        }

        impl core::fmt::Display for $name {
            #[inline]
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                for (index, lane) in self.to_array().iter().enumerate() {
                    f.write_str(if index == 0 { "[" } else { ", " })?;
                    core::fmt::Display::fmt(lane, f)?;
                }
                f.write_str("]")
            }
        }
    };
}

mod floats;
mod integers;
mod lanes;
mod matrices;
mod quat;

pub use floats::*;
pub use integers::*;
pub use matrices::*;
pub use quat::*;
