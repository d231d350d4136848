//! Transfers that hold their buffers until they have been waited for.

use core::cell::Cell;
use core::marker::PhantomData;
use core::ptr::NonNull;
use core::slice;

use spu_data::{Ea, SpuData};

use crate::platform::Job;

/// Transfers take turns with the tags below this. Two that share one are waited for together.
const TAGS: u32 = 16;

/// Starts transfers, inside [`Context::dma`](crate::Context::dma). They may have any size and alignment,
/// but only those of whole, aligned quadwords go on while the update computes.
///
/// A buffer is lent for all of that call, and only [`Transfer::wait`] gives it back sooner.
///
/// ```
/// # use spu_data::Ea;
/// # let (mut cx, heights) = (spu_update::Context::new(), Ea::new(0x1000));
/// # cx.lend(heights, &[2_u32; 64]);
/// let mut row = [0_u32; 64];
/// let sum: u32 = cx.dma(|dma| {
///     let transfer = dma.get_slice(&mut row, heights);
///     transfer.wait().iter().sum()
/// });
/// # assert_eq!(sum, 128);
/// ```
///
/// So one that is in flight cannot be read, even if its transfer is forgotten:
///
/// ```compile_fail,E0502
/// # use spu_data::Ea;
/// # let (cx, heights) = (spu_update::Context::new(), Ea::new(0x1000));
/// let mut row = [0_u32; 64];
/// let sum: u32 = cx.dma(|dma| {
///     std::mem::forget(dma.get_slice(&mut row, heights));
///     row.iter().sum()
/// });
/// ```
pub struct Dma<'job, 'buffer> {
    job: &'job Job,
    started: Cell<u32>,
    /// A bit for each tag that has not been waited for.
    in_flight: Cell<u32>,
    /// Invariant, so that no buffer that ends sooner can be lent.
    buffers: PhantomData<fn(&'buffer ()) -> &'buffer ()>,
}

/// A get or a put that may be in flight. It holds its buffer.
pub struct Transfer<'dma, 'buffer, T: ?Sized> {
    job: &'dma Job,
    in_flight: &'dma Cell<u32>,
    tag: u32,
    /// A reference would let the compiler read ahead of the wait.
    buffer: NonNull<T>,
    loan: PhantomData<&'buffer mut T>,
}

impl<'job, 'buffer> Dma<'job, 'buffer> {
    #[inline(always)]
    pub(crate) fn new(job: &'job Job) -> Self {
        Dma { job, started: Cell::new(0), in_flight: Cell::new(0), buffers: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn finish(&self) {
        if self.in_flight.get() != 0 {
            self.job.wait(self.in_flight.get());
        }
    }

    /// Starts to get a value.
    #[inline(always)]
    pub fn get<T: SpuData>(&self, to: &'buffer mut T, from: Ea<T>) -> Transfer<'_, 'buffer, T> {
        self.get_slice(slice::from_mut(to), from).of_first()
    }

    /// Starts to put a value.
    #[inline(always)]
    pub fn put<T: SpuData>(&self, to: Ea<T>, from: &'buffer mut T) -> Transfer<'_, 'buffer, T> {
        self.put_slice(to, slice::from_mut(from)).of_first()
    }

    /// Starts to get as many consecutive values as `to` holds.
    #[inline(always)]
    pub fn get_slice<T: SpuData>(
        &self,
        to: &'buffer mut [T],
        from: Ea<T>,
    ) -> Transfer<'_, 'buffer, [T]> {
        let transfer = self.take(to);
        // SAFETY: nothing else reaches the buffer until its tag has been waited for.
        unsafe { self.job.get(transfer.buffer, from, transfer.tag) };
        transfer
    }

    /// Starts to put consecutive values.
    #[inline(always)]
    pub fn put_slice<T: SpuData>(
        &self,
        to: Ea<T>,
        from: &'buffer mut [T],
    ) -> Transfer<'_, 'buffer, [T]> {
        let transfer = self.take(from);
        // SAFETY: as for a get.
        unsafe { self.job.put(to, transfer.buffer, transfer.tag) };
        transfer
    }

    #[inline(always)]
    fn take<T>(&self, buffer: &'buffer mut [T]) -> Transfer<'_, 'buffer, [T]> {
        let Dma { job, started, in_flight, .. } = self;
        let tag = started.replace((started.get() + 1) % TAGS);
        in_flight.set(in_flight.get() | 1 << tag);
        Transfer { job, in_flight, tag, buffer: NonNull::from(buffer), loan: PhantomData }
    }
}

impl<'dma, 'buffer, T> Transfer<'dma, 'buffer, [T]> {
    #[inline(always)]
    fn of_first(self) -> Transfer<'dma, 'buffer, T> {
        let Transfer { job, in_flight, tag, buffer, .. } = self;
        Transfer { job, in_flight, tag, buffer: buffer.cast(), loan: PhantomData }
    }
}

impl<'buffer, T: ?Sized> Transfer<'_, 'buffer, T> {
    /// Waits until it has ended, and gives the buffer back.
    #[inline(always)]
    pub fn wait(mut self) -> &'buffer mut T {
        self.job.wait(1 << self.tag);
        self.in_flight.set(self.in_flight.get() & !(1 << self.tag));
        // SAFETY: it was lent for that long, and the transfer no longer uses it.
        unsafe { self.buffer.as_mut() }
    }
}
