//! What the derive, the macros and the crate root that the job system writes for a fragment call.

use core::fmt::{self, Write};
use core::mem::MaybeUninit;

use super::Job;
pub use super::containers::{Array, Cached};
pub use super::data::Enum;
pub use super::job::Functions;
use crate::{Atomics, Context, LargeTable, List, SpuData};

/// Stands for a type's name in C: FNV-1a, like the number of a command.
pub const fn kind(name: &str) -> u32 {
    let (mut hash, mut rest) = (0x811C_9DC5, name.as_bytes());
    while let [byte, after @ ..] = rest {
        (hash, rest) = (mix(hash, *byte as u32), after);
    }
    hash
}

pub const fn array_kind(element: u32, len: usize) -> u32 {
    mix(mix(element, b'[' as u32), len as u32)
}

const fn mix(hash: u32, value: u32) -> u32 {
    (hash ^ value).wrapping_mul(0x0100_0193)
}

/// A field's name, offset and kind, or a variant's name and value.
type Part = (&'static str, i64, u32);

/// A struct or an enum, as the game that builds the fragment has it.
pub struct Layout {
    pub name: &'static str,
    pub size: usize,
    pub parts: &'static [Part],
    pub complaint: &'static str,
}

/// An entry of an SPU API.
#[derive(Clone, Copy)]
pub struct Entry {
    pub arguments: u32,
    pub result: u32,
    /// Takes the addresses of those two.
    pub call: unsafe extern "C" fn(&Functions, *const u8, *mut u8),
}

pub struct Declared {
    pub layouts: &'static [Layout],
    pub entries: &'static [Entry],
}

impl Layout {
    const fn has(&self, size: usize, parts: &[Part]) -> bool {
        let (mut ours, mut theirs) = (self.parts, parts);
        while let ([a, after_a @ ..], [b, after_b @ ..]) = (ours, theirs) {
            if kind(a.0) != kind(b.0) || a.1 != b.1 || a.2 != b.2 {
                return false;
            }
            (ours, theirs) = (after_a, after_b);
        }
        self.size == size && ours.is_empty() && theirs.is_empty()
    }
}

impl Declared {
    /// What to say if the game has types of this name, and none of them has this layout.
    pub const fn complaint(&self, name: &str, size: usize, parts: &[Part]) -> Option<&'static str> {
        let (name, mut rest, mut complaint) = (kind(name), self.layouts, None);
        while let [layout, after @ ..] = rest {
            if kind(layout.name) == name {
                if layout.has(size, parts) {
                    return None;
                }
                complaint = Some(layout.complaint);
            }
            rest = after;
        }
        complaint
    }

    pub const fn entry(&self, arguments: &str) -> Option<Entry> {
        let (arguments, mut rest) = (kind(arguments), self.entries);
        while let [entry, after @ ..] = rest {
            if entry.arguments == arguments {
                return Some(*entry);
            }
            rest = after;
        }
        None
    }
}

/// The ways in which an update can take a parameter, a bit each.
pub const SHARED: u32 = 1;
pub const UNIQUE: u32 = 2;
pub const SLICE: u32 = 4;
pub const SHARED_LIST: u32 = 8;
pub const UNIQUE_LIST: u32 = 16;
pub const LARGE_TABLE: u32 = 32;
pub const ATOMICS: u32 = 64;

/// A common block or a stream, as the update type declares it.
pub trait Slot {
    const KIND: u32;
    const FORMS: u32;
    const COMPLAINT: &str;
}

#[diagnostic::on_unimplemented(message = "an update cannot take a `{Self}`")]
pub trait Parameter<'a> {
    const KIND: u32;
    const FORM: u32;

    /// # Safety
    /// `address` must be that of a slot with this kind and form.
    unsafe fn at(address: *mut u8) -> Self;
}

macro_rules! parameters {
    ($($ty:ty: $form:ident = |$address:ident| $value:expr;)*) => {$(
        impl<'a, T: SpuData> Parameter<'a> for $ty {
            const KIND: u32 = T::__KIND;
            const FORM: u32 = $form;

            #[inline(always)]
            unsafe fn at($address: *mut u8) -> Self {
                // SAFETY: the caller has promised that.
                unsafe { $value }
            }
        }
    )*};
}

parameters! {
    &'a T: SHARED = |address| &*address.cast();
    &'a mut T: UNIQUE = |address| &mut *address.cast();
    &'a List<T>: SHARED_LIST = |address| &*List::at_address(address);
    &'a mut List<T>: UNIQUE_LIST = |address| &mut *List::at_address(address);
    &'a LargeTable<T>: LARGE_TABLE = |address| &*address.cast();
    &'a Atomics<T>: ATOMICS = |address| &*address.cast();
    &'a [T]: SLICE = |address| {
        let array = &*address.cast::<Array>();
        core::slice::from_raw_parts(common(array.address).cast(), array.count)
    };
}

/// For a stream that follows an address, which may be null.
impl<'a, P: Parameter<'a>> Parameter<'a> for Option<P> {
    const KIND: u32 = P::KIND;
    const FORM: u32 = P::FORM;

    #[inline(always)]
    unsafe fn at(address: *mut u8) -> Self {
        // SAFETY: the caller has promised that.
        if address.is_null() { None } else { Some(unsafe { P::at(address) }) }
    }
}

/// The argument for a slot, of whatever type the update takes it as. It lasts no longer than the context.
///
/// # Safety
/// `address` must be that of the slot.
#[inline(always)]
pub unsafe fn argument<'a, S: Slot, P: Parameter<'a>>(_: &'a Context, address: *mut u8) -> P {
    const { assert!(P::KIND == S::KIND && P::FORM & S::FORMS != 0, "{}", S::COMPLAINT) };
    // SAFETY: the caller has promised that, and the slot has this form.
    unsafe { P::at(address) }
}

/// `common_blocks_t`.
#[repr(C, align(16))]
pub struct CommonBlock {
    pub data: *mut u8,
}

/// `instance_streams_t`.
#[repr(C, align(16))]
pub struct Stream {
    before: [u32; 9],
    /// The first stream with these very elements.
    pub same_as: u32,
    after: [u32; 6],
}

/// What `stream_batches_t` and `list_batches_t` start with.
#[repr(C, align(16))]
pub struct Batch {
    first: u32,
    pub count: usize,
    unused: [u32; 2],
    pub elements: [*mut u8; 8],
}

/// `stream_batches_t`.
#[repr(C)]
pub struct Batches(Batch, [u32; 8]);

unsafe extern "C" {
    pub fn streams_begin(
        batches: *mut Batch,
        info: *mut u8,
        streams: *const Stream,
        buffer: *mut u8,
        size: u32,
        tags: *const [u32; 4],
    );
    pub fn streams_next(batches: *mut Batch) -> i32;
    pub fn own_streams_begin_(
        batches: *mut Batch,
        info: *mut u8,
        streams: *const Stream,
        buffer: *mut u8,
        size: u32,
        tags: *const [u32; 4],
        has_cheap_batches: u32,
    );
    pub fn own_streams_next_(batches: *mut Batch, functions: &Functions) -> i32;
    pub fn lists_begin(batches: *mut Batch, info: *mut u8) -> *mut Batch;
    pub fn lists_next(lists: *mut Batch) -> i32;
    pub fn __spu_fail(format: *const core::ffi::c_char, ...) -> !;
    fn __spu_write(stream: u32, bytes: *const u8, length: usize) -> i32;

    // These make no code. They tell the optimiser and the checker what `update_type.h` tells them of C.
    #[link_name = "spu.aligned"]
    pub fn aligned(address: *mut u8) -> *mut u8;
    #[link_name = "spu.common"]
    pub fn common(address: *mut u8) -> *mut u8;
    #[link_name = "spu.instance"]
    pub fn instance(address: *mut u8, size: u32) -> *mut u8;
    #[link_name = "spu.element"]
    pub fn element(
        address: *mut u8,
        index: usize,
        size: u32,
        align: u32,
        is_fetched: u32,
    ) -> *mut u8;
}

/// The context of the instance with this index in the job.
///
/// # Safety
/// The rest must be what the fragment's entry was given.
#[inline(always)]
pub unsafe fn context(
    functions: &'static Functions,
    info: *mut u8,
    tag: u32,
    index: u32,
) -> Context {
    // SAFETY: the caller has promised that.
    Context(Job { functions, info: unsafe { &*info.cast() }, index, tag })
}

/// Gathers the pieces of a line, since each call of the host costs cycles.
struct Printer {
    bytes: [MaybeUninit<u8>; 128],
    len: usize,
}

impl Printer {
    #[inline]
    fn flush(&mut self) {
        // SAFETY: so many bytes have been written.
        unsafe { __spu_write(1, self.bytes.as_ptr().cast(), core::mem::take(&mut self.len)) };
    }
}

impl Write for Printer {
    #[inline]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if text.len() > self.bytes.len() - self.len {
            self.flush();
        }
        // SAFETY: each reads the text, and there is room for a copy of a short one.
        unsafe {
            if text.len() > self.bytes.len() {
                __spu_write(1, text.as_ptr(), text.len());
            } else {
                text.as_ptr().copy_to_nonoverlapping(
                    self.bytes.as_mut_ptr().add(self.len).cast(),
                    text.len(),
                );
                self.len += text.len();
            }
        }
        Ok(())
    }
}

#[inline]
pub fn print(arguments: fmt::Arguments<'_>) {
    let mut printer = Printer { bytes: [MaybeUninit::uninit(); 128], len: 0 };
    let _ = fmt::write(&mut printer, arguments);
    printer.flush();
}
