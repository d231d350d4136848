//! The objects that a program's library arranges in its work buffer.

use std::ops::Range;

use spu_isa::{LOCAL_STORE_SIZE, Tag};

use super::Shadow;
use super::effects::quadwords;
use super::objects::{Id, KIND_SHIFT, never_empty};
use crate::core::state::State;
use crate::core::{ADDRESS_MASK, Span};
use crate::memory::Extent;
use crate::processor::accelerated;

/// What [`Services::arrange`](crate::Services::arrange) tells the memory checker through.
pub struct WorkBuffer<'a>(pub(super) &'a mut State);

/// Some elements of a stream, which the program is about to use.
#[derive(Clone, Copy, Debug)]
pub struct Batch {
    /// Its number, for [`Services::stream`](crate::Services::stream).
    pub stream: usize,
    /// The address of an array of the elements' addresses, of which any may be null.
    pub elements: u32,
    /// How many there are.
    pub count: u32,
    /// Whether no store may change them.
    pub is_read_only: bool,
    /// Whether they must be written before they are used.
    pub is_unwritten: bool,
}

/// One object that the program's library has fetched, such as an instance's list.
#[derive(Clone, Copy, Debug)]
pub struct Arranged {
    /// For [`Services::arranged`](crate::Services::arranged). It is below [`Arranged::NUMBERS`].
    pub number: u32,
    /// It starts a quadword, and no other object has that or shares its last one.
    pub address: u32,
    /// In bytes.
    pub size: u32,
    /// The bytes after so many must be written before they are used.
    pub written: u32,
    /// Whether no store may change it.
    pub is_read_only: bool,
}

impl Arranged {
    /// How many numbers there are.
    pub const NUMBERS: u32 = 1 << KIND_SHIFT;
}

impl WorkBuffer<'_> {
    /// Makes a part of the local store the library's, and ends the objects that were arranged there.
    pub fn clear(&mut self, part: Range<u32>) {
        if !part.is_empty() {
            self.0.store.set_owner(part.clone(), Id::Reserved.owner(&part));
        }
    }

    /// Makes an object in such a part.
    pub fn arrange(&mut self, object: Arranged) {
        let store = &mut self.0.store;
        let Arranged { address, size, written, .. } = object;
        if address >= LOCAL_STORE_SIZE || Id::of(store.owner(address)) != Id::Reserved {
            return;
        }
        let addresses = address..address.saturating_add(size).min(LOCAL_STORE_SIZE);
        let mut owner = Id::Arranged(object.number).owner(&addresses);
        owner.key |= if object.is_read_only { Tag::READ_ONLY } else { 0 };
        store.set_owner(never_empty(addresses.clone()), owner);
        let first_unwritten = address.saturating_add(written).min(addresses.end);
        for (quadword, bytes) in quadwords(first_unwritten, addresses.end - first_unwritten) {
            store.owner_mut(quadword).state |= u32::from(bytes);
        }
    }

    /// The word at an address of the local store.
    #[inline]
    pub fn word(&self, address: u32) -> u32 {
        self.0.store.word(address)
    }

    /// Takes part of the work buffer for the library, unless that has it already.
    pub fn reserve(&mut self, part: Range<u32>) {
        if Id::of(self.0.store.owner(part.start)) == Id::Scratch && !part.is_empty() {
            self.0.store.set_owner(part.clone(), Id::Reserved.owner(&part));
        }
    }

    /// Undoes that.
    pub fn give_back(&mut self, part: Range<u32>) {
        if Id::of(self.0.store.owner(part.start)) == Id::Reserved && !part.is_empty() {
            self.0.store.set_owner(part.clone(), Id::Scratch.owner(&part));
        }
    }

    /// Makes one object of a batch that lies in the library's part.
    pub fn present(&mut self, batch: Batch) {
        let State { shadow, store, .. } = &mut *self.0;
        let Some(shape) = shadow.services.as_ref().and_then(|it| it.stream(batch.stream)) else {
            return;
        };
        let number = batch.stream as u32;
        let elements = shadow.batches.entry(number).or_default();
        elements.clear();
        accelerated(
            #[inline(always)]
            || {
                for span in Span::wrapping(batch.elements & !3, batch.count.saturating_mul(4)) {
                    let (words, _) = store.bytes(span).as_chunks::<4>();
                    elements.extend(words.iter().map(|&it| u32::from_be_bytes(it) & ADDRESS_MASK));
                }
            },
        );
        let Extent { lowest, highest, .. } = Extent::of(elements);
        if highest == 0 || !matches!(Id::of(store.owner(lowest)), Id::Reserved | Id::Stream(_)) {
            return;
        }
        let addresses = lowest..highest.saturating_add(shape.size).min(LOCAL_STORE_SIZE);
        let mut owner = Id::Stream(number).owner(&addresses);
        owner.key |= if batch.is_read_only { Tag::READ_ONLY } else { 0 };
        store.set_owner(addresses, owner);
        if !batch.is_unwritten {
            return;
        }
        for &element in elements.iter().filter(|&&element| element != 0) {
            for (quadword, bytes) in quadwords(element, shape.size) {
                store.owner_mut(quadword).state |= u32::from(bytes);
            }
        }
    }
}

impl Shadow {
    /// The name of the field at this address of a stream's present batch, unless that is padding.
    pub(super) fn stream_field(&self, stream: u32, address: u32) -> Option<String> {
        let services = self.services.as_ref()?;
        let size = services.stream(stream as usize)?.size;
        let starts = self.batches.get(&stream)?.iter().filter(|&&start| start != 0);
        let mut offsets = starts.map(|&start| address.wrapping_sub(start));
        services.stream_field(stream as usize, offsets.find(|&offset| offset < size)? as usize)
    }
}
