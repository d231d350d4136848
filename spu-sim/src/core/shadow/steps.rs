//! The checks of a block, and the short way through each.

use std::ops::Range;

use spu_isa::checks::{Access, BlockCheck, Check, Local, Mode, Source, Stretch};
use spu_isa::{Class, Instruction, LOCAL_STORE_SIZE, Opcode, Tag, evaluate};

use super::{Shadow, access, effects, poison};
use crate::core::marks;
use crate::core::state::State;

/// A check, with what it needs of its instruction.
#[derive(Clone, Copy)]
pub(in crate::core) struct Step {
    pub check: Check,
    pub instruction: Instruction,
    pub pc: u32,
}

impl Step {
    /// The address that a load or store computes, before it is rounded or wraps.
    #[inline(always)]
    pub(super) fn address(&self, state: &State) -> u32 {
        self.instruction.address(self.pc, |register| state.preferred(register)).unwrap_or(0)
    }

    #[inline(always)]
    pub(super) fn is_store(&self) -> bool {
        self.instruction.opcode.is_store()
    }
}

impl Shadow {
    /// The checks of the instructions from `start` on, in the order in which they run.
    pub(in crate::core) fn checks_of(
        &self,
        start: u32,
        instructions: &[Instruction],
    ) -> Vec<BlockCheck> {
        let mut checks = Vec::new();
        if !self.is_on() {
            return checks;
        }
        let has_table = !self.table().described.is_empty();
        let has_resident = self.images.len() > 1;
        // What foreign code has written since tags were last forgotten.
        let mut written = 0u128;
        for (index, instruction) in instructions.iter().enumerate() {
            let pc = start + 4 * index as u32;
            let mut add =
                |is_after, check| checks.push(BlockCheck { index: index as u8, is_after, check });
            if let Some(table) = self.table_at(pc) {
                let notes = table.notes_at(pc..pc + 4).iter();
                for note in notes.filter(|note| fits(note.check, note.is_after, instruction)) {
                    add(note.is_after, note.check);
                }
                continue;
            }
            if instruction.opcode.is_store() && (has_table || has_resident) {
                add(false, Check::Access(Access::whole(Mode::Foreign)));
            }
            if !has_table {
                continue;
            }
            if instruction.writes() == Some(1) {
                add(false, Check::Disown(Stretch::Frame));
            }
            let result = (instruction.opcode == Opcode::Stop).then_some(3).or(instruction.writes());
            written |= result.map_or(0, |register| 1 << register);
            if written != 0 && (index + 1 == instructions.len() || self.table_at(pc + 4).is_some())
            {
                let registers = std::mem::take(&mut written);
                add(false, Check::Forget([registers as u64, (registers >> 64) as u64]));
            }
        }
        checks.sort_by_key(|check| (check.index, check.is_after));
        checks
    }
}

pub(in crate::core) fn can_have_after(instruction: &Instruction) -> bool {
    !matches!(instruction.opcode.class(), Class::Branch | Class::Channel)
}

/// Whether a note makes sense. The file may be damaged, and the program may have changed its code.
fn fits(check: Check, is_after: bool, instruction: &Instruction) -> bool {
    let is_access = !is_after && instruction.opcode.class() == Class::LoadStore;
    let are_registers = |numbers: &[u8]| numbers.iter().all(|&number| number < 128);
    let is_sound = match check {
        Check::Access(access) => is_access && are_registers(access.pointer.as_slice()),
        Check::KeepTag(register) => is_access && instruction.writes().is_none() && register < 128,
        Check::Tag(register, Source::Kept) => is_access && register < 128,
        Check::Tag(register, Source::Register(from)) => are_registers(&[register, from]),
        Check::Tag(register, Source::Select { mask, if_set, if_clear }) => {
            are_registers(&[register, mask, if_set, if_clear])
        }
        Check::Tag(register, _) | Check::Unwritten(register, _) | Check::Escape(register) => {
            register < 128
        }
        Check::Begin(local) | Check::End(local) | Check::Send(local, _) => {
            local.base < 128
                && local.size <= LOCAL_STORE_SIZE
                && local.align >= 16
                && local.align.is_power_of_two()
        }
        Check::Difference(registers) => are_registers(&registers),
        Check::Effect(_, registers) => are_registers(&registers),
        Check::Forget(_) | Check::Disown(_) => true,
        // Those are the marker's, and run with the checker off too.
        Check::Count { .. } | Check::Free(_) => false,
    };
    is_sound && (!is_after || can_have_after(instruction))
}

/// Runs a step, and says whether the block goes on as it was: with no fault, and no new poison.
#[inline(always)]
pub(in crate::core) fn run_step(state: &mut State, number: usize) -> bool {
    let step = &state.shadow.steps[number];
    match step.check {
        Check::Access(access) => {
            let address = step.address(state);
            let is_store = step.is_store();
            let register = step.instruction.rt;
            return passes(state, &access, address, is_store, register)
                || access::examine(state, number, &access);
        }
        Check::Tag(register, source) => {
            let tag = tag_from(state, step, register, source);
            state.set_tag(register, tag);
        }
        Check::KeepTag(register) => {
            let address = step.address(state);
            let tag = state.tag(register);
            state.store.keep_tag(address, tag);
        }
        Check::Forget([low, high]) => {
            let mut registers = u128::from(high) << 64 | u128::from(low);
            while registers != 0 {
                state.set_tag(registers.trailing_zeros() as u8, Tag::UNKNOWN);
                registers &= registers - 1;
            }
        }
        Check::Begin(local) => mark_local(state, local, true),
        Check::End(local) => mark_local(state, local, false),
        Check::Send(local, fields) => {
            let sent = state.send(step.pc, start_of(state, local), local.size, fields);
            return sent.map_or_else(|fault| state.fail(fault), |()| true);
        }
        Check::Escape(register) => {
            let (pointer, tag) = (state.preferred(register), state.tag(register));
            if !(tag.start..=tag.end()).contains(&pointer) {
                state.note_stray(pointer, tag);
            }
        }
        Check::Difference(registers @ [a, b]) => {
            if (state.tag(a).key ^ state.tag(b).key) & Tag::ID != 0 {
                state.note_difference(registers);
            }
        }
        Check::Unwritten(register, object) => return poison::stand_for(state, register, object),
        Check::Effect(effect, registers) => {
            return effects::apply(state, step.pc, effect, registers);
        }
        Check::Count { .. } | Check::Free(_) => marks::run_step(state, step.check, step.pc),
        Check::Disown(stretch) => {
            if let Some(addresses) = addresses_of(state, stretch, &step.instruction) {
                state.store.set_owner(addresses, Tag::UNKNOWN);
            }
        }
    }
    true
}

fn addresses_of(state: &State, stretch: Stretch, instruction: &Instruction) -> Option<Range<u32>> {
    let stack = state.preferred(1);
    match stretch {
        Stretch::Arguments { offset, size } => {
            let start = stack.saturating_add(offset).min(LOCAL_STORE_SIZE);
            Some(start..start.saturating_add(size).min(LOCAL_STORE_SIZE))
        }
        Stretch::Frame => {
            let &Instruction { ra, rb, rc, rt, .. } = instruction;
            let [a, b, c, t] = [ra, rb, rc, rt].map(|register| state.register(register));
            let lowered = evaluate(instruction, a, b, c, t)?.preferred();
            let is_frame =
                lowered < stack && state.stack.contains(lowered) && state.stack.contains(stack);
            is_frame.then_some(lowered..stack)
        }
    }
}

/// The short test of a load or store, and all that a store does where it passes.
#[inline(always)]
fn passes(state: &mut State, access: &Access, address: u32, is_store: bool, register: u8) -> bool {
    let owner = state.store.owner(address);
    let mut passes = true;
    if let Some(pointer) = access.pointer {
        let tag = state.tag(pointer);
        let base = access.base(address);
        passes = base.wrapping_add_signed(access.first.into()) >= tag.start
            && base.wrapping_add_signed(access.last.into()) < tag.end()
            && tag.reaches(owner);
    }
    let bytes = u32::from(access.bytes_at(address));
    if !is_store {
        return passes && owner.state & bytes == 0;
    }
    passes &= owner.key & Tag::READ_ONLY == 0 || !access.heeds_read_only();
    passes &= !state.shadow.poisons.has(register);
    if passes {
        state.store.owner_mut(address).state &= !(bytes | Tag::KEEPS_TAG);
    }
    passes
}

#[inline(always)]
fn tag_from(state: &State, step: &Step, register: u8, source: Source) -> Tag {
    let value = state.preferred(register);
    let strong = |tag: Tag| Tag { key: tag.key & !Tag::BY_VALUE, ..tag };
    match source {
        Source::Unknown => Tag::UNKNOWN,
        Source::Trusted => Tag::TRUSTED,
        Source::Null => Tag::NOWHERE,
        Source::Register(from) => state.tag(from),
        Source::Select { mask, if_set, if_clear } => {
            state.tag(if state.preferred(mask) != 0 { if_set } else { if_clear })
        }
        Source::Kept => state.store.kept_tag(step.address(state)),
        Source::ValueIfUnknown if state.tag(register).key != 0 => state.tag(register),
        Source::Value | Source::ValueIfUnknown => state.store.tag_of(value),
        Source::Static(offset) => strong(state.store.tag_of(value.wrapping_sub(offset as u32))),
        Source::Local { object, size } => Tag::of_object(object, value, size),
        Source::Instance(size) => {
            Tag { key: strong(state.store.tag_of(value)).key, ..Tag::new(0, value, size) }
        }
    }
}

fn start_of(state: &State, local: Local) -> u32 {
    let unaligned = state.preferred(local.base).wrapping_add(local.offset);
    unaligned.wrapping_add(local.align - 16) & local.align.wrapping_neg()
}

fn mark_local(state: &mut State, local: Local, begins: bool) {
    let start = start_of(state, local);
    let end = start.wrapping_add(local.size);
    let owner = local.owner(start, begins);
    // An early return ends the locals that it has not come to, which are as their last end left them.
    let has_ended =
        || [start, end.wrapping_sub(1)].iter().all(|&it| *state.store.owner(it) == owner);
    if begins || !local.is_large() || !has_ended() {
        state.store.set_owner(start..end, owner);
    }
}
