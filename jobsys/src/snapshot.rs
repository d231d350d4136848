//! Last frame's state, for instances that read each other.

use std::fmt;
use std::sync::Arc;

use spu_data::{Ea, Field, SpuData};
use spu_sim::{Buffer, MainMemory, OutOfMemory};

use crate::frame_check::{Age, Origin, Renewal};
use crate::stage::Stage;
use crate::stream::Stream;

/// A read-only copy of a buffer, or of one field of each element.
///
/// No instance may read what another writes in the same stage. It can read the other's snapshot,
/// which is the same whichever of them is updated first.
///
/// It is an error to kick a stage with one that has never been captured, or with an earlier frame's whose
/// source has changed.
pub struct Snapshot<T> {
    copy: Buffer<T>,
    renewal: Arc<Renewal>,
}

impl<T: SpuData> Snapshot<T> {
    /// Room for `len` elements, all zero until the first capture.
    pub fn new(memory: &MainMemory, name: &str, len: usize) -> Result<Self, OutOfMemory> {
        let renewal = Renewal::new(format!("snapshot `{name}`"), "capture", Age::NeverRenewed);
        Ok(Snapshot { copy: memory.alloc(name, len)?, renewal })
    }

    /// Copies `source`. Call it once a frame, before the stages that change `source`.
    ///
    /// # Panics
    /// If their lengths differ.
    #[track_caller]
    pub fn capture(&mut self, source: &Buffer<T>) {
        self.begin_capture(source, 0);
        let size = source.len() * T::SIZE;
        let mut chunk = [0; 4096];
        for offset in (0..size).step_by(chunk.len()) {
            let part = &mut chunk[..(size - offset).min(4096)];
            source.read_bytes(offset, part);
            self.copy.write_bytes(offset, part);
        }
    }

    /// As [`Snapshot::capture`], for the one field that others need.
    #[track_caller]
    pub fn capture_field<S: SpuData>(&mut self, source: &Buffer<S>, field: Field<S, T>) {
        self.begin_capture(source, field.offset());
        for index in 0..source.len() {
            self.copy.set(index, &source.field(index, field));
        }
    }

    /// Lets any number of frames use it as it is, until the next capture.
    pub fn keep(&mut self) {
        self.renewal.set(Age::Kept);
    }

    /// An element as it was captured.
    #[track_caller]
    pub fn get(&self, index: usize) -> T {
        self.copy.get(index)
    }

    /// The address of an element's copy, for [`Stream::follow`] or a fragment's own DMA. It is the
    /// same every frame.
    #[track_caller]
    pub fn address(&self, index: usize) -> Ea<T> {
        self.copy.address(index)
    }

    /// Lends it to a stage for reading. [`Stream::indexed`] says whose copy each instance gets, and
    /// several may get the same.
    pub fn stream<'a>(&'a self, stage: &mut Stage<'a>) -> Stream<'a, T> {
        stage.renewals.push(self.renewal.clone());
        stage.add(&self.copy)
    }

    /// The part of each element that is copied is at `offset`.
    #[track_caller]
    fn begin_capture<S: SpuData>(&mut self, source: &Buffer<S>, offset: usize) {
        assert!(source.len() == self.copy.len(), "{self:?} cannot hold a copy of {source:?}");
        self.renewal.set(Age::Renewed(Some(Origin {
            copy: self.copy.lend().region().address,
            source: source.lend().region().address + offset as u32,
            source_stride: S::SIZE,
            element_size: T::SIZE,
            count: source.len(),
        })));
    }
}

impl<T> fmt::Debug for Snapshot<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Snapshot").field(&self.copy).finish()
    }
}
