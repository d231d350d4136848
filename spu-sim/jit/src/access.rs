//! Translates loads and stores, and the memory checker's short test of each.

use std::mem::offset_of;

use cranelift_codegen::ir::types::{I8, I32};
use cranelift_codegen::ir::{InstBuilder, Value};
use spu_isa::checks::Access;
use spu_isa::{Instruction, LOCAL_STORE_SIZE, Opcode, Tag};

use crate::block::Body;
use crate::bundles::Member;
use crate::frame::{Frame, LOAD_WATCH, OWNERS, PAGE_BITS};
use crate::ir::{BYTES, Place, Scalar};
use crate::registers::Content;

pub const STATE: usize = offset_of!(Tag, state);

/// A quadword of the local store.
#[derive(Clone, Copy)]
pub struct Quadword {
    /// A quarter of its address, or of that of one below it. The host scales this for each of the store's arrays.
    quarter: Value,
    /// How many bytes it lies above that one: less than 16 KiB.
    above: u32,
}

impl Body<'_, '_> {
    /// The quadword that an address is in.
    pub fn quadword_at(&mut self, address: Value) -> Quadword {
        let quarter = self.ir.scalar_shift_right(address, 2);
        Quadword { quarter: self.ir.scalar_and(quarter, (LOCAL_STORE_SIZE - 16) / 4), above: 0 }
    }

    /// The quadword that a load or store reaches.
    pub fn reached(&mut self, index: usize) -> Quadword {
        if let Some(known) = self.quadwords[index] {
            return known;
        }
        let address = self.address(index);
        let quadword = self.quadword_at(address);
        *self.quadwords[index].insert(quadword)
    }

    /// Its place in the array that starts `array` bytes into the store, and has 16 bytes for each.
    pub fn row_of(&mut self, array: usize, quadword: Quadword) -> Place {
        let first = self.environment.store.at(array + quadword.above as usize);
        self.ir.scaled_index(first, quadword.quarter, 2)
    }

    /// The address of a load or store, before it is rounded or wraps.
    pub fn address(&mut self, index: usize) -> Value {
        use Opcode::*;
        let instruction = &self.node.instructions[index];
        match instruction.opcode {
            Lqa | Stqa => (instruction.imm as u32).value(self.ir),
            Lqr | Stqr => {
                let pc = self.node.start + 4 * index as u32;
                self.ir.scalar_add(self.environment.shift, pc.wrapping_add_signed(instruction.imm))
            }
            _ => {
                let base = self.preferred(instruction.ra);
                let offset = self.second_scalar(instruction);
                self.ir.scalar_add(base, offset)
            }
        }
    }

    pub fn fail_if_watched(&mut self, watch: usize, quadword: Quadword) {
        let first = self.environment.store.at(watch + quadword.above as usize / 4);
        let place = self.ir.index(first, quadword.quarter);
        let watchers = self.ir.load(I32, place);
        self.fail_if(watchers);
    }

    fn reversed(&mut self, value: Value) -> Value {
        // The host takes this as an operand, where a constant would need an instruction of its own.
        let picks = self.ir.load(BYTES, self.environment.frame.at(offset_of!(Frame, reversal)));
        self.ir.pick(value, picks)
    }

    pub fn load(&mut self, index: usize) -> Content {
        let quadword = self.reached(index);
        if self.environment.options.watches_loads {
            self.fail_if_watched(LOAD_WATCH, quadword);
        }
        let place = self.row_of(0, quadword);
        let loaded = self.ir.load(BYTES, place);
        self.reversed(loaded).into()
    }

    pub fn store(&mut self, register: u8, quadword: Quadword) {
        let value = self.vector(register);
        let value = self.reversed(value);
        let place = self.row_of(0, quadword);
        self.ir.store(value, place);
        self.mark_dirty(quadword);
    }

    pub fn mark_dirty(&mut self, quadword: Quadword) {
        let quarter = self.ir.scalar_add(quadword.quarter, quadword.above / 4);
        let page = self.ir.scalar_shift_right(quarter, PAGE_BITS - 2);
        let flag = self.ir.index(self.environment.frame.at(offset_of!(Frame, dirty)), page);
        let ones = self.ir.builder.ins().iconst(I8, 0xFF);
        self.ir.store(ones, flag);
    }

    pub fn check_access(&mut self, access: &Access, instruction: &Instruction, index: usize) {
        let is_store = instruction.opcode.is_store();
        let bundles = self.bundles;
        for bundle in bundles.iter().filter(|bundle| bundle[0].index == index) {
            self.check_bundle(bundle);
        }
        let quadword = self.reached(index);
        let owner = self.row_of(OWNERS, quadword);
        if access.pointer.is_none() && is_store && access.heeds_read_only() {
            let key = self.ir.load(I32, owner.at(offset_of!(Tag, key)));
            let is_read_only = self.ir.scalar_and(key, Tag::READ_ONLY);
            self.fail_if(is_read_only);
        }
        let address = if access.is_aligned { self.ir.word(0) } else { self.address(index) };
        let offset = self.ir.scalar_and(address, 15);
        let bytes = self.ir.scalar_shift_left(access.bytes, offset);
        let bytes = self.ir.scalar_shift_right(bytes, 16);
        if is_store {
            self.pending.written = Some(bytes);
        } else {
            let state = self.ir.load(I32, owner.at(STATE));
            let unwritten = self.ir.scalar_and(state, bytes);
            self.fail_if(unwritten);
        }
    }

    /// Holds all of a bundle against its tag, where its first member is. Each then knows its quadword.
    fn check_bundle(&mut self, members: &[Member]) {
        let Member { index, access: Access { pointer: Some(pointer), .. }, .. } = members[0] else {
            return;
        };
        let address = self.address(index);
        let [start, room_above, key] = self.fields_of_tag(pointer);

        // Each part of this has a bit from the 19th up where an access is outside, or would wrap.
        let mut outside = self.ir.word(0);
        for is_aligned in [false, true] {
            let alike = members.iter().filter(|it| it.access.is_aligned == is_aligned);
            let first = alike.clone().map(|it| it.offset + i32::from(it.access.first)).min();
            let last = alike.map(|it| it.offset + i32::from(it.access.last)).max();
            let Some((first, last)) = first.zip(last) else { continue };
            let base = self.ir.scalar_and(address, if is_aligned { !15 } else { !0 });
            let first = self.ir.scalar_add(base, first as u32);
            let last = self.ir.scalar_add(base, last as u32);
            let above_start = self.ir.scalar_subtract(first, start);
            let with_room = self.ir.scalar_add(last, room_above);
            let either = self.ir.scalar_or(above_start, with_room);
            outside = self.ir.scalar_or(either, outside);
        }
        let mut offsets: Vec<i32> = members.iter().map(|it| it.offset).collect();
        offsets.sort_unstable();
        offsets.dedup();
        let lowest = self.ir.scalar_add(address, offsets[0] as u32);
        let anchor = self.quadword_at(lowest);
        let quadword = |offset: i32| Quadword { above: (offset - offsets[0]) as u32, ..anchor };
        if let [_, .., highest] = offsets[..] {
            let highest = self.ir.scalar_add(address, highest as u32);
            let either = self.ir.scalar_or(lowest, highest);
            outside = self.ir.scalar_or(either, outside);
        }
        let outside = self.ir.scalar_and(outside, LOCAL_STORE_SIZE.wrapping_neg());
        self.fail_if(outside);

        let id = self.ir.scalar_and(key, Tag::ID);
        let mut differences = self.ir.word(0);
        for &offset in &offsets {
            let owner = self.row_of(OWNERS, quadword(offset));
            let owners_key = self.ir.load(I32, owner.at(offset_of!(Tag, key)));
            let difference = self.ir.scalar_xor(owners_key, id);
            differences = self.ir.scalar_or(difference, differences);
        }
        let stores = members.iter().any(|it| self.node.instructions[it.index].opcode.is_store());
        let is_owned = self.ir.builder.ins().sshr_imm_u(key, 31);
        let heeded = self.ir.scalar_and(is_owned, Tag::ID | Tag::DEAD);
        let heeded = self.ir.scalar_or(heeded, if stores { Tag::READ_ONLY } else { 0 });
        let flags = self.ir.scalar_and(differences, heeded);
        self.fail_if(flags);

        for member in members {
            self.quadwords[member.index] = Some(quadword(member.offset));
        }
    }
}
