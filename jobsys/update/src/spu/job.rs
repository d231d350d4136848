//! A context on an SPU: calls into the job manager's function table and the C library.

use core::mem::MaybeUninit;
use core::ptr::NonNull;

use super::glue::Entry;
use crate::si::Quad;
use crate::{Answer, Ea, Hit, Query, SpuData, SweptSphere};

const COLL_EXPIRED: u32 = 3;
const LARGEST_TRANSFER: usize = 16 * 1024;
const MFC_WR_TAG_MASK: i32 = 22;
const MFC_WR_TAG_UPDATE: i32 = 23;
const MFC_RD_TAG_STAT: i32 = 24;
const ALL_TAGS_IDLE: u32 = 2;

type Move = unsafe extern "C" fn(*mut u8, u32, usize, u32);

/// `global_funcs_t`, of `spu_fragment.h`.
#[repr(C)]
pub struct Functions {
    print: usize,
    dma_get: Move,
    dma_put: Move,
    lists: [usize; 2],
    dma_wait: extern "C" fn(u32),
    clocks: [usize; 3],
    send_command: unsafe extern "C" fn(u32, u32, *const u8, usize),
    coll_swept_sphere: extern "C" fn(u128, u128, u32) -> u32,
    coll_get_result: unsafe extern "C" fn(*mut Answer, u32, u32),
    coll_get_results: usize,
    coll_status: extern "C" fn(u32) -> u32,
}

/// The start of `update_set_info_t`.
#[repr(C, align(16))]
pub struct Info {
    count: u32,
    first: u32,
    group_count: u32,
    job: u32,
    frame: u32,
    stage: u32,
    time: f32,
    time_step: f32,
}

unsafe extern "C" {
    fn __dma_get(local: *mut u8, address: u32, size: usize, tag: u32);
    fn __dma_put(local: *mut u8, address: u32, size: usize, tag: u32);
    #[link_name = "spu.wrch"]
    safe fn write_channel(channel: i32, value: u32);
    #[link_name = "spu.rdch"]
    safe fn read_channel(channel: i32) -> u32;
}

/// Only the fragment's entry makes one, of what the job manager has given it.
pub struct Job {
    pub(super) functions: &'static Functions,
    pub(super) info: &'static Info,
    /// Counting from the job's first instance.
    pub(super) index: u32,
    /// For transfers that are waited for at once.
    pub(super) tag: u32,
}

/// Whether one command of the MFC moves so many values.
#[inline(always)]
fn is_one_transfer<T>(count: usize) -> bool {
    align_of::<T>() >= 16 && count * size_of::<T>() <= LARGEST_TRANSFER
}

impl Job {
    inline! {
        pub fn time_step(&self) -> f32 { self.info.time_step }
        pub fn time(&self) -> f32 { self.info.time }
        pub fn frame(&self) -> u32 { self.info.frame }
        pub fn index(&self) -> usize { (self.info.first + self.index) as usize }
    }

    #[inline(always)]
    pub fn send<C: SpuData>(&self, command: C) {
        const {
            let gives_nothing =
                matches!(C::__ENTRY, Some(Entry { result: <()>::__KIND, .. }) | None);
            assert!(
                gives_nothing,
                "`send` is given the arguments of an entry that has a result; use `call`"
            );
        };
        let payload = (&raw const command).cast();
        // SAFETY: each reads just a `C`. A command's number is a hash of its name, as its kind is.
        unsafe {
            match C::__ENTRY {
                Some(entry) => (entry.call)(self.functions, payload, core::ptr::null_mut()),
                None => {
                    (self.functions.send_command)(C::__KIND, self.index, payload, size_of::<C>())
                }
            }
        }
    }

    #[inline(always)]
    pub fn call<A: SpuData, R: SpuData>(&self, arguments: A) -> R {
        let entry = const {
            let entry = A::__ENTRY.expect(
                "`call` needs a struct that exactly one entry takes, of the SPU APIs that were published before the type was registered",
            );
            assert!(
                entry.result == R::__KIND,
                "`call` is to give another type than its entry does"
            );
            entry
        };
        let mut result = MaybeUninit::<R>::uninit();
        // SAFETY: the entry has these two types, and writes its result.
        unsafe {
            (entry.call)(self.functions, (&raw const arguments).cast(), result.as_mut_ptr().cast());
            result.assume_init()
        }
    }

    #[inline(always)]
    pub fn sweep(&self, SweptSphere { from, to, radius, flags }: SweptSphere) -> Query {
        let (from, to) = (Quad::from(from.extend(radius)), Quad::from(to));
        Query((self.functions.coll_swept_sphere)(from.0, to.0, flags))
    }

    #[inline(always)]
    pub fn answer(&self, query: Query) -> Option<Hit> {
        let mut answer = MaybeUninit::uninit();
        // SAFETY: the transfer fills the answer, and is waited for.
        let answer = unsafe {
            (self.functions.coll_get_result)(answer.as_mut_ptr(), query.0, self.tag);
            (self.functions.dma_wait)(self.tag);
            answer.assume_init_ref()
        };
        answer.hit()
    }

    #[inline(always)]
    pub fn has_expired(&self, query: Query) -> bool {
        (self.functions.coll_status)(query.0) == COLL_EXPIRED
    }

    #[inline(always)]
    pub fn read<T: SpuData>(&self, from: Ea<T>) -> T {
        let mut value = MaybeUninit::<T>::uninit();
        // SAFETY: the transfer fills the value, and is waited for.
        unsafe {
            self.get(
                NonNull::slice_from_raw_parts(NonNull::from(&mut value).cast(), 1),
                from,
                self.tag,
            );
            self.wait(1 << self.tag);
            value.assume_init()
        }
    }

    /// # Safety
    /// Nothing else may use the buffer until the tag has been waited for.
    #[inline(always)]
    pub unsafe fn get<T>(&self, to: NonNull<[T]>, from: Ea<T>, tag: u32) {
        let (local, size) = (to.as_ptr().cast(), to.len() * size_of::<T>());
        // SAFETY: the caller has promised that.
        unsafe {
            match is_one_transfer::<T>(to.len()) {
                true => (self.functions.dma_get)(local, from.address(), size, tag),
                false => __dma_get(local, from.address(), size, tag),
            }
        }
        self.wait_if_ragged(to, tag);
    }

    /// # Safety
    /// As for a get.
    #[inline(always)]
    pub unsafe fn put<T>(&self, to: Ea<T>, from: NonNull<[T]>, tag: u32) {
        let (local, size) = (from.as_ptr().cast(), from.len() * size_of::<T>());
        // SAFETY: the caller has promised that.
        unsafe {
            match is_one_transfer::<T>(from.len()) {
                true => (self.functions.dma_put)(local, to.address(), size, tag),
                false => __dma_put(local, to.address(), size, tag),
            }
        }
        self.wait_if_ragged(from, tag);
    }

    /// Loads and stores move whole quadwords, so what shares one with a buffer cannot be used while that is in
    /// flight. No borrow says so.
    #[inline(always)]
    fn wait_if_ragged<T>(&self, buffer: NonNull<[T]>, tag: u32) {
        let (start, size) = (buffer.addr().get(), buffer.len() * size_of::<T>());
        if align_of::<T>() < 16 && (start | size) % 16 != 0 {
            self.wait(1 << tag);
        }
    }

    #[inline(always)]
    pub fn wait(&self, tags: u32) {
        write_channel(MFC_WR_TAG_MASK, tags);
        write_channel(MFC_WR_TAG_UPDATE, ALL_TAGS_IDLE);
        read_channel(MFC_RD_TAG_STAT);
    }
}
