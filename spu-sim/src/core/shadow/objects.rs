//! The objects that are there when work starts, and the numbers of those that the table does not list.

use std::ops::Range;
use std::sync::Arc;

use spu_isa::Tag;

use super::{Poisons, Shadow};
use crate::core::local_store::{LocalStore, PAGE, Span};
use crate::services::Services;
use crate::work::Work;

/// Each kind of object has a million ids.
pub(super) const KIND_SHIFT: u32 = 20;

/// What an id stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Id {
    /// The side table's object of this index.
    Listed(u32),
    /// The one of this index among [`Services::objects`].
    Given(u32),
    Stream(u32),
    /// A block of the heap, by a number that goes round.
    Heap(u32),
    Alloca,
    /// The work buffer.
    Scratch,
    /// The part of that which the library has taken.
    Reserved,
    Resident,
    /// What the library has [arranged](super::Arranged) under this number.
    Arranged(u32),
    None,
}

impl Id {
    pub fn of(tag: &Tag) -> Id {
        let number = tag.key & ((1 << KIND_SHIFT) - 1);
        match (tag.key & Tag::ID) >> KIND_SHIFT {
            0 if number > 0 => Id::Listed(number - 1),
            1 => Id::Given(number),
            2 => Id::Stream(number),
            3 => Id::Heap(number),
            4 => Id::Alloca,
            5 => Id::Scratch,
            6 => Id::Reserved,
            7 => Id::Resident,
            8 => Id::Arranged(number),
            _ => Id::None,
        }
    }

    /// What the quadwords of such an object hold, once it is written.
    pub fn owner(self, addresses: &Range<u32>) -> Tag {
        let (kind, number) = match self {
            Id::None => return Tag::UNKNOWN,
            Id::Listed(index) => (0, index.wrapping_add(1)),
            Id::Given(index) => (1, index),
            Id::Stream(index) => (2, index),
            Id::Heap(number) => (3, number),
            Id::Alloca => (4, 0),
            Id::Scratch => (5, 0),
            Id::Reserved => (6, 0),
            Id::Resident => (7, 0),
            Id::Arranged(number) => (8, number),
        };
        let id = kind << KIND_SHIFT | number & ((1 << KIND_SHIFT) - 1);
        let tag = Tag::new(id, addresses.start, addresses.end.wrapping_sub(addresses.start));
        let tag = Tag { key: tag.key | Tag::BY_VALUE, ..tag };
        match self {
            // Ownership alone bounds these, so that their pages can stay as they are from job to job.
            Id::Scratch | Id::Reserved => Tag { start: 0, room_above: 0, ..tag },
            _ => tag,
        }
    }
}

pub(super) fn unwritten(owner: Tag) -> Tag {
    Tag { state: Tag::UNWRITTEN, ..owner }
}

/// Where the last work's objects were, as a bit for each page.
#[derive(Default)]
pub(super) struct Layout {
    objects: u64,
    /// Pages that the work buffer filled, and that it reached at all.
    scratch_fills: u64,
    scratch_reaches: u64,
}

fn pages(addresses: &Range<u32>) -> u64 {
    let size = addresses.end.saturating_sub(addresses.start);
    Span::wrapping(addresses.start, size).fold(0, |pages, span| pages | span.pages())
}

fn pages_of_object(addresses: &Range<u32>) -> u64 {
    pages(&never_empty(addresses.clone()))
}

/// An object of no bytes owns the quadword at its address, so that a pointer to it gets its tag.
pub(super) fn never_empty(addresses: Range<u32>) -> Range<u32> {
    addresses.start..addresses.end.max(addresses.start.saturating_add(1))
}

impl Shadow {
    /// Lays out the objects of work that is about to start. Only pages that may differ are written.
    pub fn start(&mut self, work: &Work, is_same_image: bool, store: &mut LocalStore) {
        let is_same = is_same_image && self.objects_given() == objects_of(&work.services);
        self.services = work.services.clone();
        self.poisons = Poisons::default();
        self.incoming = None;
        self.detours = Default::default();
        self.allocations = 0;

        let statics =
            self.table().statics.iter().map(|(at, index)| (at.clone(), Id::Listed(*index)));
        let given = self.objects_given().iter().zip(0..);
        let given = given.map(|(object, index)| (object.addresses.clone(), Id::Given(index)));
        let code = work.resident_image().and_then(|image| image.segments.first());
        let code = code.filter(|it| !it.writable).map(|it| (it.range(), Id::Resident));
        let objects = statics.chain(given).chain(code);

        let scratch = &work.scratch;
        let layout = Layout {
            objects: objects
                .clone()
                .fold(0, |all, (addresses, _)| all | pages_of_object(&addresses)),
            scratch_fills: pages(
                &(scratch.start.next_multiple_of(PAGE)..scratch.end / PAGE * PAGE),
            ),
            scratch_reaches: pages(scratch),
        };
        let old = &self.layout;
        let mut stale = store.written_pages();
        stale |= (old.scratch_reaches | layout.scratch_reaches)
            & !(old.scratch_fills & layout.scratch_fills);
        if !is_same {
            stale |= old.objects | layout.objects;
        }
        for start in (0..64).filter(|page| stale >> page & 1 != 0).map(|page| page * PAGE) {
            let end = start + PAGE;
            if layout.scratch_fills >> (start / PAGE) & 1 == 0 {
                store.set_owner(start..end, Tag::UNKNOWN);
            }
            let part = scratch.start.max(start)..scratch.end.min(end);
            if !part.is_empty() {
                store.set_owner(part, unwritten(Id::Scratch.owner(scratch)));
            }
        }
        for (addresses, id) in
            objects.filter(|(addresses, _)| pages_of_object(addresses) & stale != 0)
        {
            let mut owner = id.owner(&addresses);
            let is_read_only = match id {
                Id::Given(index) => self.objects_given()[index as usize].is_read_only,
                _ => id == Id::Resident,
            };
            owner.key |= if is_read_only { Tag::READ_ONLY } else { 0 };
            let owned = if let Id::Given(_) = id { never_empty(addresses) } else { addresses };
            store.set_owner(owned, owner);
        }
        self.layout = layout;
    }

    pub(super) fn objects_given(&self) -> &[crate::services::Object] {
        objects_of(&self.services)
    }
}

fn objects_of(services: &Option<Arc<dyn Services>>) -> &[crate::services::Object] {
    services.as_ref().map_or(&[], |services| services.objects())
}
