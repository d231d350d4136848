//! What a pointer may reach besides the object of its tag.

use spu_isa::Tag;

use super::objects::Id;
use crate::core::ADDRESS_MASK;
use crate::core::state::State;

/// How many strays are remembered, and how many pairs.
const MOST_KEPT: usize = 256;

/// What the program has done that lets a pointer leave its object. In each list the last is the latest.
#[derive(Default)]
pub(super) struct Detours {
    /// Pointers that were stored while outside their objects, with their tags.
    strays: Vec<(u32, Tag)>,
    /// Objects whose difference was taken. Adding that to a pointer leads from one to the other.
    pairs: Vec<[Tag; 2]>,
}

fn remember<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.drain(..list.len().saturating_sub(MOST_KEPT - 1));
        list.push(item);
    }
}

fn names_object(tag: &Tag) -> bool {
    tag.key & Tag::OWNED != 0 && *tag != Tag::NOWHERE
}

fn is_same_object(a: &Tag, b: &Tag) -> bool {
    (a.key ^ b.key) & Tag::ID == 0 && a.start == b.start
}

impl State {
    /// Whether a pointer with this tag may reach a byte.
    pub(super) fn may_reach(&self, tag: &Tag, address: u32) -> bool {
        let Detours { strays, pairs } = &self.shadow.detours;
        let owner = self.store.owner(address);
        let holds = |tag: &Tag| (tag.start..tag.end()).contains(&address) && tag.reaches(owner);
        let is_found_at = |pointer: u32| {
            let found = self.store.tag_of(pointer);
            tag.key & Tag::BY_VALUE != 0 && (found.key, found.start) == (tag.key, tag.start)
        };
        // A pointer just past an object has the value of one to whatever follows.
        let may_be_past_owner = || {
            let end = self.store.extent(owner, address).end;
            !matches!(Id::of(owner), Id::None | Id::Reserved)
                && holds(owner)
                && end.is_multiple_of(16)
                && is_found_at(end)
        };
        let may_have_strayed = || {
            let initial = self.shadow.table().strays.iter();
            let initial = initial.map(|stray| (stray.pointer, self.store.tag_of(stray.object)));
            let mut all = strays.iter().copied().chain(initial.filter(|it| names_object(&it.1)));
            all.any(|(pointer, own)| is_found_at(pointer) && holds(&own))
        };
        let may_have_crossed = |[a, b]: &[Tag; 2]| {
            is_same_object(tag, a) && holds(b) || is_same_object(tag, b) && holds(a)
        };
        // `p += moved - old` takes a pointer from a block that `realloc` has freed to the new one. No
        // pair tells of that where `old` was kept as an integer, as C asks.
        let may_be_rebased = || {
            [tag, owner].iter().all(|it| matches!(Id::of(it), Id::Heap(_)))
                && !tag.reaches(self.store.owner(tag.start))
                && !(tag.start..tag.end()).contains(&address)
                && holds(owner)
        };
        address <= ADDRESS_MASK
            && (holds(tag)
                || may_be_rebased()
                || may_be_past_owner()
                || may_have_strayed()
                || pairs.iter().any(may_have_crossed))
    }

    /// Remembers the object of a pointer that is stored while it points elsewhere, as one to an array that
    /// counts from 1 does. When it is loaded again it gets the tag of its value.
    #[cold]
    pub(super) fn note_stray(&mut self, pointer: u32, tag: Tag) {
        if names_object(&tag) {
            remember(&mut self.shadow.detours.strays, (pointer, tag));
        }
    }

    /// Remembers the objects of two pointers whose difference is taken, unless both may point into one.
    #[cold]
    pub(super) fn note_difference(&mut self, registers: [u8; 2]) {
        let [first, second] = registers.map(|register| self.preferred(register));
        let tags = registers.map(|register| match self.tag(register) {
            tag if tag.key & Tag::OWNED != 0 => Tag { state: 0, ..tag },
            _ => Tag { state: 0, ..self.store.tag_of(self.preferred(register)) },
        });
        // A pointer that was found by its value may be the end of the other's object.
        let may_end = |pointer: u32, own: &Tag, other: &Tag| {
            own.key & Tag::BY_VALUE != 0 && pointer == other.end()
        };
        let [a, b] = &tags;
        if tags.iter().all(names_object) && !may_end(first, a, b) && !may_end(second, b, a) {
            remember(&mut self.shadow.detours.pairs, tags);
        }
    }
}
