//! What the memory checker keeps beside each quadword of the local store.

use std::ops::Range;

use spu_isa::{LOCAL_STORE_SIZE, Tag};

use super::{LocalStore, QUADS, Span, quad_index};
use crate::processor::accelerated;

/// What the memory checker keeps for each quadword.
#[derive(bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Marks {
    pub owners: [Tag; QUADS],
    /// Valid where the owner has [`Tag::KEEPS_TAG`].
    pub kept_tags: [Tag; QUADS],
}

impl Marks {
    pub fn copy_page(&mut self, other: &Marks, bytes: &Range<usize>) {
        let quads = bytes.start / 16..bytes.end / 16;
        self.owners[quads.clone()].copy_from_slice(&other.owners[quads.clone()]);
        self.kept_tags[quads.clone()].copy_from_slice(&other.kept_tags[quads]);
    }
}

impl LocalStore {
    #[inline(always)]
    pub(in crate::core) fn owner(&self, address: u32) -> &Tag {
        &self.marks.owners[quad_index(address)]
    }

    /// For a quadword whose page is dirty, or is about to be.
    #[inline(always)]
    pub(in crate::core) fn owner_mut(&mut self, address: u32) -> &mut Tag {
        &mut self.marks.owners[quad_index(address)]
    }

    pub(in crate::core) fn set_owner(&mut self, addresses: Range<u32>, owner: Tag) {
        for span in Span::wrapping(addresses.start, addresses.end.wrapping_sub(addresses.start)) {
            accelerated(
                #[inline(always)]
                || self.marks.owners[span.quads()].fill(owner),
            );
            self.dirty_pages |= span.pages();
        }
    }

    /// The tag of a pointer of which only the value is known.
    #[inline(always)]
    pub(in crate::core) fn tag_of(&self, pointer: u32) -> Tag {
        if (1..LOCAL_STORE_SIZE).contains(&pointer) { *self.owner(pointer) } else { Tag::NOWHERE }
    }

    /// The bytes of the object that owns `address`.
    pub(in crate::core) fn extent(&self, owner: &Tag, address: u32) -> Range<u32> {
        if owner.start != 0 || owner.room_above != 0 {
            return owner.start..owner.end();
        }
        let is_same = |other: &&Tag| other.key & Tag::ID == owner.key & Tag::ID;
        let (below, above) = self.marks.owners.split_at(quad_index(address));
        let start = below.len() - below.iter().rev().take_while(is_same).count();
        let end = below.len() + above.iter().take_while(is_same).count();
        16 * start as u32..16 * end as u32
    }

    /// Whether every byte of the quadwords of `span` has been written.
    #[inline]
    pub(in crate::core) fn is_written(&self, span: Span) -> bool {
        let owners = &self.marks.owners[span.quads()];
        owners.iter().fold(0, |any, owner| any | owner.state) & Tag::UNWRITTEN == 0
    }

    #[inline(always)]
    pub(in crate::core) fn keep_tag(&mut self, address: u32, tag: Tag) {
        self.marks.kept_tags[quad_index(address)] = tag;
        self.owner_mut(address).state |= Tag::KEEPS_TAG;
    }

    #[inline(always)]
    pub(in crate::core) fn kept_tag(&self, address: u32) -> Tag {
        let is_kept = self.owner(address).state & Tag::KEEPS_TAG != 0;
        if is_kept { self.marks.kept_tags[quad_index(address)] } else { Tag::UNKNOWN }
    }

    #[inline]
    pub(in crate::core) fn mark_written(&mut self, address: u32, size: u32) {
        if !self.is_shadowed {
            return;
        }
        for span in Span::wrapping(address, size) {
            let owners = &mut self.marks.owners[span.quads()];
            // The bytes of the first and the last quadword that lie outside stay as they are.
            let last = owners.len() - 1;
            let before = owners[0].state & ((1 << (span.start % 16)) - 1);
            let after = owners[last].state & Tag::UNWRITTEN & !((2 << ((span.end - 1) % 16)) - 1);
            let notes = [owners[0].state & Tag::HAS_POISON, owners[last].state & Tag::HAS_POISON];
            for owner in owners.iter_mut() {
                owner.state = 0;
            }
            owners[0].state |= before | notes[0];
            owners[last].state |= after | notes[1];
        }
    }
}
