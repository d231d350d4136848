//! What a Rust fragment is linked with besides `core`: the panic handler, and smaller versions of some of
//! `core`'s functions. One that is exported as `replaces NAME` takes the place of `core`'s of that name.
//!
//! The simulator knows the user's line, so no panic looks at its `Location`.

// `std` has copies of some generic functions of `core`, which rustc has fragments call.
#![no_std]
extern crate std;

use core::ffi::c_char;
use core::fmt::{self, Formatter, Write};
use core::mem::MaybeUninit;
use core::panic::{Location, PanicInfo};

unsafe extern "C" {
    fn __spu_fail(format: *const c_char, ...) -> !;
    fn __spu_format_float(buffer: *mut u8, size: usize, high: u32, low: u32, style: u32) -> usize;
}

fn fail_with(text: *const u8, length: usize) -> ! {
    // SAFETY: the format takes those two.
    unsafe { __spu_fail(c"panicked: %.*s".as_ptr(), length, text) }
}

/// The start of a text.
struct Message {
    bytes: [MaybeUninit<u8>; 1024],
    length: usize,
}

impl Write for Message {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for &byte in text.as_bytes() {
            self.bytes.get_mut(self.length).ok_or(fmt::Error)?.write(byte);
            self.length += 1;
        }
        Ok(())
    }
}

#[unsafe(export_name = "replaces __rustc::rust_begin_unwind")]
fn panic(info: &PanicInfo) -> ! {
    let mut message = Message { bytes: [MaybeUninit::uninit(); _], length: 0 };
    let _ = write!(message, "{}", info.message());
    fail_with(message.bytes.as_ptr().cast(), message.length)
}

// The usual panics have the host format their messages, so that they bring none of `core::fmt` along.

#[unsafe(export_name = "replaces core::panicking::panic")]
fn panic_with_text(text: &str, _: &Location) -> ! {
    fail_with(text.as_ptr(), text.len())
}

#[unsafe(export_name = "replaces core::option::expect_failed")]
fn expect_failed(text: &str, _: &Location) -> ! {
    fail_with(text.as_ptr(), text.len())
}

/// A function that fails with this format, whose numbers are its parameters.
macro_rules! failures {
    ($($name:literal($($number:ident),*) $format:literal;)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("replaces core::", $name))]
            fn fail($($number: usize,)* _: &Location) -> ! {
                // SAFETY: the format takes those numbers.
                unsafe { __spu_fail(concat!("panicked: ", $format, "\0").as_ptr().cast(), $($number),*) }
            }
        };
    )*};
}

failures! {
    "panicking::panic_bounds_check"(index, len) "index out of bounds: the index is %u but the len is %u";
    "slice::index::slice_index_fail"(start, end, len) "the range %u..%u is not within a slice of length %u";
    "option::unwrap_failed"() "called `Option::unwrap()` on a `None` value";
    "panicking::panic_const::panic_const_div_by_zero"() "attempt to divide by zero";
    "panicking::panic_const::panic_const_rem_by_zero"() "attempt to calculate the remainder with a divisor of zero";
    "panicking::panic_const::panic_const_div_overflow"() "attempt to divide with overflow";
    "panicking::panic_const::panic_const_rem_overflow"() "attempt to calculate the remainder with overflow";
}

#[unsafe(export_name = "replaces core::str::count::do_count_chars")]
fn count_chars(text: &str) -> usize {
    text.bytes().filter(|&byte| byte as i8 >= -0x40).count()
}

/// `core`'s own code for this is larger than a fragment. `spu_isa::service::FORMAT_FLOAT` describes `style`.
#[inline(never)]
fn format_float(bits: u64, style: u32, f: &mut Formatter) -> fmt::Result {
    let precision = f.precision().map_or(0, |digits| (digits as u32) << 16 | 1 << 9);
    let mut buffer = MaybeUninit::<[u8; 1500]>::uninit();
    let (start, size) = (buffer.as_mut_ptr().cast(), size_of_val(&buffer));
    // SAFETY: the host writes as much of the text as fits before a zero, and it is ASCII.
    let text = unsafe {
        let length =
            __spu_format_float(start, size, (bits >> 32) as u32, bits as u32, style | precision);
        str::from_utf8_unchecked(core::slice::from_raw_parts(start, length.min(size - 1)))
    };
    let magnitude = text.strip_prefix('-');
    f.pad_integral(magnitude.is_none(), "", magnitude.unwrap_or(text))
}

macro_rules! floats {
    ($float:ident $is_single:literal: $($format:ident $letter:literal),*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("replaces <", stringify!($float), " as core::fmt::", stringify!($format), ">::fmt"))]
            fn fmt(value: &$float, f: &mut Formatter) -> fmt::Result {
                format_float(value.to_bits().into(), $is_single << 8 | $letter as u32, f)
            }
        };
    )*};
}

floats!(f32 1: Display b' ', Debug b'?', LowerExp b'e', UpperExp b'E');
floats!(f64 0: Display b' ', Debug b'?', LowerExp b'e', UpperExp b'E');
