//! Translates the memory checker's short tests. Whatever fails one is left to the interpreter.
//!
//! Like registers, tags stay out of their file until the segment's test has passed. The owners of
//! quadwords change only between segments, so until then a tag can be known by the place that holds it.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{InstBuilder, Value};
use spu_isa::checks::{BlockCheck, Check, Local, Source};
use spu_isa::{LOCAL_STORE_SIZE, Quad, Tag};

use crate::access::{Quadword, STATE};
use crate::block::Body;
use crate::frame::{Frame, KEPT_TAGS, OWNERS};
use crate::ir::{Place, Scalar, WORDS};

// The fields of a tag, by their lanes.
const START: u8 = (offset_of!(Tag, start) / 4) as u8;
const ROOM_ABOVE: u8 = (offset_of!(Tag, room_above) / 4) as u8;
const KEY: u8 = (offset_of!(Tag, key) / 4) as u8;

/// Whether generated code can make this check.
pub fn supports_check(check: &Check) -> bool {
    match check {
        Check::Begin(local) | Check::End(local) => !local.is_large(),
        Check::Send(..) | Check::Escape(_) | Check::Difference(_) => true,
        Check::Unwritten(..) | Check::Effect(..) | Check::Disown(_) => false,
        Check::Count { .. } | Check::Free(_) => false,
        Check::Access(_) | Check::Tag(..) | Check::KeepTag(_) | Check::Forget(_) => true,
    }
}

/// Whether it changes the owners of quadwords, and so must lie between two segments.
pub fn changes_owners(check: &BlockCheck) -> bool {
    matches!(check.check, Check::Begin(_) | Check::End(_))
}

#[derive(Clone, Copy)]
enum Held {
    At(Place),
    Fields([Value; 3]),
    Constant(Tag),
}

/// What the checks of a segment have yet to write.
#[derive(Default)]
pub struct Pending {
    tags: Vec<(u8, Held)>,
    /// The bytes that its store writes, and the tag that goes with them.
    pub written: Option<Value>,
    kept: Option<Held>,
}

impl Body<'_, '_> {
    /// Translates those checks of an instruction that change no owner.
    pub fn check(&mut self, index: usize, is_after: bool) {
        for check in self.checks_at(index, is_after) {
            let instruction = &self.node.instructions[index];
            match check.check {
                Check::Access(access) => self.check_access(&access, instruction, index),
                Check::Tag(register, source) => {
                    let tag = self.tag_from(register, source, index);
                    self.set_tag(register, tag);
                }
                Check::Send(local, fields) => self.check_sent(local, fields),
                Check::Escape(register) => {
                    let pointer = self.preferred(register);
                    let tag = self.tag(register);
                    let below = self.ir.scalar_subtract(pointer, 1);
                    let [start, room_above] = [START, ROOM_ABOVE].map(|lane| self.field(tag, lane));
                    let above_start = self.ir.scalar_subtract(pointer, start);
                    let with_room = self.ir.scalar_add(below, room_above);
                    let is_below = self.ir.scalar_shift_right(above_start, 18);
                    let is_above = self.ir.scalar_compare(
                        IntCC::SignedGreaterThanOrEqual,
                        with_room,
                        LOCAL_STORE_SIZE,
                    );
                    self.fail_if(is_below);
                    self.fail_if(is_above);
                }
                Check::Difference(registers) => {
                    let [a, b] = registers.map(|register| self.field(self.tag(register), KEY));
                    let keys = self.ir.scalar_xor(a, b);
                    let ids = self.ir.scalar_and(keys, Tag::ID);
                    self.fail_if(ids);
                }
                Check::KeepTag(register) => self.pending.kept = Some(self.tag(register)),
                Check::Forget(registers) => {
                    for register in (0..128).filter(|&it| registers[it / 64] >> (it % 64) & 1 != 0)
                    {
                        self.set_tag(register as u8, Held::Constant(Tag::UNKNOWN));
                    }
                }
                _ => {}
            }
        }
    }

    /// Translates the others. To do one again does no harm.
    pub fn change_owners(&mut self, index: usize, is_after: bool) {
        for check in self.checks_at(index, is_after) {
            match check.check {
                Check::Begin(local) => self.mark_local(local, true),
                Check::End(local) => self.mark_local(local, false),
                _ => {}
            }
        }
    }

    /// Writes what the segment has changed, once its test has passed. `stored` is its store's quadword.
    pub fn commit_checks(&mut self, stored: Option<Quadword>) {
        let Pending { tags, written, kept } = std::mem::take(&mut self.pending);
        let kept = kept.map(|tag| self.whole(tag));
        let tags: Vec<_> =
            tags.into_iter().map(|(register, tag)| (register, self.whole(tag))).collect();
        for (register, tag) in tags {
            self.ir.store(tag, self.place_of_tag(register));
        }
        let (Some(quadword), Some(written)) = (stored, written) else { return };
        let place = self.row_of(OWNERS + STATE, quadword);
        let old = self.ir.load(I32, place);
        let cleared = self.ir.scalar_or(written, Tag::KEEPS_TAG);
        let kept_bits = self.ir.scalar_xor(cleared, u32::MAX);
        let mut state = self.ir.scalar_and(old, kept_bits);
        if let Some(tag) = kept {
            state = self.ir.scalar_or(state, Tag::KEEPS_TAG);
            let place = self.row_of(KEPT_TAGS, quadword);
            self.ir.store(tag, place);
        }
        self.ir.store(state, place);
    }

    fn place_of_tag(&self, register: u8) -> Place {
        self.environment.registers.at(16 * (128 + usize::from(register & 127)))
    }

    fn tag(&self, register: u8) -> Held {
        let pending = self.pending.tags.iter().find(|it| it.0 == register);
        pending.map_or(Held::At(self.place_of_tag(register)), |it| it.1)
    }

    fn set_tag(&mut self, register: u8, tag: Held) {
        self.pending.tags.retain(|it| it.0 != register);
        self.pending.tags.push((register, tag));
    }

    fn field(&mut self, tag: Held, lane: u8) -> Value {
        match tag {
            Held::At(place) => self.ir.load(I32, place.at(4 * usize::from(lane))),
            Held::Fields(fields) => fields[usize::from(lane)],
            Held::Constant(tag) => {
                self.ir.word([tag.start, tag.room_above, tag.key][usize::from(lane)])
            }
        }
    }

    /// The start, the room above and the key of a register's tag.
    pub fn fields_of_tag(&mut self, register: u8) -> [Value; 3] {
        self.fields(self.tag(register))
    }

    fn fields(&mut self, tag: Held) -> [Value; 3] {
        [START, ROOM_ABOVE, KEY].map(|lane| self.field(tag, lane))
    }

    fn whole(&mut self, tag: Held) -> Value {
        match tag {
            Held::At(place) => self.ir.load(WORDS, place),
            Held::Constant(tag) => self.ir.constant(WORDS, bytemuck::cast::<Tag, Quad>(tag)),
            Held::Fields([start, room_above, key]) => {
                let tag = self.ir.builder.ins().scalar_to_vector(WORDS, start);
                let tag = self.ir.builder.ins().insertlane(tag, room_above, ROOM_ABOVE);
                self.ir.builder.ins().insertlane(tag, key, KEY)
            }
        }
    }

    fn choose(&mut self, condition: Value, if_set: Held, if_clear: Held) -> Held {
        match (self.ir.known(condition), if_set, if_clear) {
            (Some(0), ..) => if_clear,
            (Some(_), ..) => if_set,
            (None, Held::At(set), Held::At(clear)) => {
                Held::At(self.ir.choose_place(condition, set, clear))
            }
            _ => {
                let (set, clear) = (self.fields(if_set), self.fields(if_clear));
                Held::Fields(
                    [0, 1, 2].map(|it| self.ir.builder.ins().select(condition, set[it], clear[it])),
                )
            }
        }
    }

    fn owner(&mut self, address: Value) -> Place {
        let quadword = self.quadword_at(address);
        self.row_of(OWNERS, quadword)
    }

    fn tag_of(&mut self, value: Value) -> Held {
        let below = self.ir.scalar_subtract(value, 1);
        let is_inside =
            self.ir.scalar_compare(IntCC::UnsignedLessThan, below, LOCAL_STORE_SIZE - 1);
        let owner = self.owner(value);
        let nowhere = self.environment.frame.at(offset_of!(Frame, nowhere));
        self.choose(is_inside, Held::At(owner), Held::At(nowhere))
    }

    fn bounded(&mut self, start: Value, size: u32, key: impl Scalar) -> Held {
        let room_above = self.ir.scalar_subtract(LOCAL_STORE_SIZE.wrapping_sub(size), start);
        Held::Fields([start, room_above, key.value(self.ir)])
    }

    fn strong_key(&mut self, tag: Held) -> Value {
        let key = self.field(tag, KEY);
        self.ir.scalar_and(key, !Tag::BY_VALUE)
    }

    fn tag_from(&mut self, register: u8, source: Source, index: usize) -> Held {
        match source {
            Source::Unknown => Held::Constant(Tag::UNKNOWN),
            Source::Trusted => Held::Constant(Tag::TRUSTED),
            Source::Null => Held::Constant(Tag::NOWHERE),
            Source::Register(from) => self.tag(from),
            Source::Select { mask, if_set, if_clear } => {
                let mask = self.preferred(mask);
                self.choose(mask, self.tag(if_set), self.tag(if_clear))
            }
            Source::Kept => {
                // Not that of its bundle, which may lie past the end of the store.
                let address = self.address(index);
                let quadword = self.quadword_at(address);
                let owner = self.row_of(OWNERS, quadword);
                let state = self.ir.load(I32, owner.at(STATE));
                let is_kept = self.ir.scalar_and(state, Tag::KEEPS_TAG);
                let kept = self.row_of(KEPT_TAGS, quadword);
                let unknown = self.environment.frame.at(offset_of!(Frame, unknown));
                self.choose(is_kept, Held::At(kept), Held::At(unknown))
            }
            Source::Value | Source::ValueIfUnknown => {
                let value = self.preferred(register);
                let found = self.tag_of(value);
                if source == Source::Value {
                    return found;
                }
                let old = self.tag(register);
                let key = self.field(old, KEY);
                self.choose(key, old, found)
            }
            Source::Static(offset) => {
                let value = self.preferred(register);
                let start = self.ir.scalar_subtract(value, offset as u32);
                let found = self.tag_of(start);
                Held::Fields([
                    self.field(found, START),
                    self.field(found, ROOM_ABOVE),
                    self.strong_key(found),
                ])
            }
            Source::Local { object, size } => {
                let value = self.preferred(register);
                self.bounded(value, size, Tag::of_object(object, 0, 0).key)
            }
            Source::Instance(size) => {
                let value = self.preferred(register);
                let found = self.tag_of(value);
                let key = self.strong_key(found);
                self.bounded(value, size, key)
            }
        }
    }

    fn start_of(&mut self, local: Local) -> Value {
        let base = self.preferred(local.base);
        let unaligned = self.ir.scalar_add(base, local.offset.wrapping_add(local.align - 16));
        self.ir.scalar_and(unaligned, local.align.wrapping_neg())
    }

    fn check_sent(&mut self, local: Local, fields: u64) {
        let start = self.start_of(local);
        for offset in (0..local.size.min(64)).step_by(16) {
            let address = self.ir.scalar_add(start, offset);
            let owner = self.owner(address);
            let state = self.ir.load(I32, owner.at(STATE));
            let unwritten = self.ir.scalar_and(state, u32::from((fields >> offset) as u16));
            self.fail_if(unwritten);
        }
    }

    fn mark_local(&mut self, local: Local, begins: bool) {
        let start = self.start_of(local);
        let owner = local.owner(0, begins);
        let tag = self.bounded(start, local.size, owner.key);
        let tag = self.whole(tag);
        let state = self.ir.word(owner.state);
        let tag = self.ir.builder.ins().insertlane(tag, state, (STATE / 4) as u8);
        for offset in (0..local.size).step_by(16) {
            let address = self.ir.scalar_add(start, offset);
            let quadword = self.quadword_at(address);
            let place = self.row_of(OWNERS, quadword);
            self.ir.store(tag, place);
            if offset == 0 || offset + 16 >= local.size {
                self.mark_dirty(quadword);
            }
        }
    }
}
