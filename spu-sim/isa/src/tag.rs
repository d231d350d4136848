//! The memory checker's record of an object, as the interpreter and compiled code both hold it.

use bytemuck::{Pod, Zeroable};

use crate::LOCAL_STORE_SIZE;

/// The object that a pointer came from, or that owns a quadword. All zeros is [`Tag::UNKNOWN`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(16))]
pub struct Tag {
    /// The object's first address.
    pub start: u32,
    /// How far its end lies below the end of the local store.
    pub room_above: u32,
    /// Which object it is, under [`Tag::ID`], and the flags above that.
    pub key: u32,
    /// For a quadword, bit `n` is set while byte `n` is unwritten, and the flags above that.
    pub state: u32,
}

// SAFETY: sixteen bytes of integers, aligned to their size: no padding and no invalid values.
unsafe impl Zeroable for Tag {}
// SAFETY: as above.
unsafe impl Pod for Tag {}

impl Tag {
    /// The bits of a key that tell objects apart. The side table's objects are numbered from 1.
    pub const ID: u32 = (1 << 24) - 1;
    /// The pointer may reach anything, and nothing is to find out better.
    pub const VOUCHED: u32 = 1 << 27;
    /// The tag was found from a pointer's value, which may also be the end of the object below.
    pub const BY_VALUE: u32 = 1 << 28;
    /// No store may change the object.
    pub const READ_ONLY: u32 = 1 << 29;
    /// The object has ended, or has been freed.
    pub const DEAD: u32 = 1 << 30;
    /// The pointer may reach only quadwords that its object owns.
    pub const OWNED: u32 = 1 << 31;

    /// The bits of a state that stand for bytes.
    pub const UNWRITTEN: u32 = 0xFFFF;
    /// A pointer's tag is kept with the quadword.
    pub const KEEPS_TAG: u32 = 1 << 16;
    /// The checker has a note of where the unwritten bytes came from.
    pub const HAS_POISON: u32 = 1 << 17;

    /// That of a pointer that may reach anything in the local store.
    pub const UNKNOWN: Tag = Tag { start: 0, room_above: 0, key: 0, state: 0 };
    /// The same, for good.
    pub const TRUSTED: Tag = Tag { key: Tag::VOUCHED, ..Tag::UNKNOWN };
    /// That of null, and of a value beyond the local store.
    pub const NOWHERE: Tag = Tag { key: Tag::OWNED | Tag::ID, ..Tag::UNKNOWN };

    /// That of `size` bytes from `start`, which lie in the local store.
    #[inline(always)]
    pub fn new(id: u32, start: u32, size: u32) -> Tag {
        let room_above = LOCAL_STORE_SIZE.wrapping_sub(start.wrapping_add(size));
        Tag { start, room_above, key: Tag::OWNED | id & Tag::ID, state: 0 }
    }

    /// That of the side table's object of this index.
    #[inline(always)]
    pub fn of_object(object: u32, start: u32, size: u32) -> Tag {
        Tag::new(object.wrapping_add(1), start, size)
    }

    /// The first address above the object.
    #[inline(always)]
    pub fn end(&self) -> u32 {
        LOCAL_STORE_SIZE.wrapping_sub(self.room_above)
    }

    /// Whether its object owns a quadword and is alive, or it need not be.
    #[inline(always)]
    pub fn reaches(&self, quadword: &Tag) -> bool {
        self.key & Tag::OWNED == 0
            || (quadword.key ^ self.key & Tag::ID) & (Tag::ID | Tag::DEAD) == 0
    }
}
