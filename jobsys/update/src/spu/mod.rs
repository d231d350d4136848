//! The SPU's side. Only the fragment's crate is turned into SPU code, so every function here is generic or
//! `#[inline]`.

/// Has each function copied into its callers.
macro_rules! inline {
    ($($function:item)*) => { $(#[inline(always)] $function)* };
}

#[macro_use]
pub mod data;
mod containers;
pub mod glam;
pub mod glue;
mod job;

use core::mem::{ManuallyDrop, transmute_copy};

pub use containers::{Atomics, LargeTable, List};
pub(crate) use job::Job;

use crate::si::Quad;

#[repr(C)]
union Register<T> {
    quad: Quad,
    lanes: ManuallyDrop<T>,
}

/// `T` has 16 bytes, of which any bits will do.
#[inline(always)]
pub(crate) fn to_bits<T>(lanes: T) -> u128 {
    // SAFETY: they are the same bytes.
    unsafe { Register { lanes: ManuallyDrop::new(lanes) }.quad.0 }
}

#[inline(always)]
pub(crate) fn from_bits<T>(bits: u128) -> T {
    // SAFETY: as above.
    unsafe { transmute_copy(&Quad(bits)) }
}

/// As in `std`.
#[macro_export]
macro_rules! print {
    ($($arguments:tt)*) => { $crate::glue::print(format_args!($($arguments)*)) };
}

/// As in `std`.
#[macro_export]
macro_rules! println {
    () => { $crate::print!("\n") };
    ($($arguments:tt)*) => { $crate::print!("{}\n", format_args!($($arguments)*)) };
}

/// A job has one stream of text.
#[macro_export]
macro_rules! eprintln {
    ($($arguments:tt)*) => { $crate::println!($($arguments)*) };
}

/// See `eprintln`.
#[macro_export]
macro_rules! eprint {
    ($($arguments:tt)*) => { $crate::print!($($arguments)*) };
}

/// As in `std`, but each value stays on one line.
#[macro_export]
macro_rules! dbg {
    () => { $crate::println!("[{}:{}:{}]", file!(), line!(), column!()) };
    ($value:expr $(,)?) => {
        match $value {
            value => {
                $crate::println!("[{}:{}:{}] {} = {:?}", file!(), line!(), column!(), stringify!($value), &value);
                value
            }
        }
    };
    ($($value:expr),+ $(,)?) => { ($($crate::dbg!($value)),+) };
}
