//! The cheapest way to make each constant and fixed address.

use smallvec::{SmallVec, smallvec};
use spu_isa::{Instruction, Opcode, Operand, Quad};

use super::translate::Translator;
use super::{Immediate, Instr, Kind, Reg};
use crate::analysis::alias::{Place, Root, Sharing};
use crate::ir::{Op, Slot, Symbol};

/// Where pooled constants and jump tables are, as far as the scheduler cares.
pub const POOL: Place = Place::fixed(Root::Unknown, Sharing::Constant, 0, 16);

pub(super) type Instrs = SmallVec<[Instr; 2]>;

/// Whether a number fits a signed immediate of so many bits.
pub fn fits(number: i32, bits: u32) -> bool {
    number << (32 - bits) >> (32 - bits) == number
}

/// The element, sign-extended, that a constant repeats every `size` bytes.
pub fn repeated_element(bits: u128, size: u32) -> Option<i32> {
    (bits.rotate_left(8 * size) == bits).then_some((bits >> 96) as i32 >> (32 - 8 * size))
}

/// An instruction that makes a constant alone, and its immediate.
pub fn one_instruction(bits: u128) -> Option<(Opcode, i32)> {
    let bytes = bits.to_be_bytes();
    match repeated_element(bits, 4) {
        Some(word) if fits(word, 16) => Some((Opcode::Il, word)),
        Some(word @ 0..0x4_0000) => Some((Opcode::Ila, word)),
        Some(word) if word & 0xFFFF == 0 => Some((Opcode::Ilhu, word >> 16 & 0xFFFF)),
        _ if let Some(half) = repeated_element(bits, 2) => Some((Opcode::Ilh, half & 0xFFFF)),
        _ if bytes.iter().all(|&byte| byte == 0 || byte == 0xFF) => Some((
            Opcode::Fsmbi,
            bytes.iter().fold(0, |mask, &byte| mask << 1 | i32::from(byte & 1)),
        )),
        _ => insertion_control(bits),
    }
}

/// The stack pointer is a multiple of 16, so `cwd` and its kin make their patterns from it.
fn insertion_control(bits: u128) -> Option<(Opcode, i32)> {
    let start = bits.to_be_bytes().iter().position(|&byte| byte < 16)? as i32;
    let makes = |&opcode: &Opcode| {
        let instruction = Instruction { imm: start, ..Instruction::new(opcode) };
        let zero = Quad::ZERO;
        spu_isa::evaluate(&instruction, zero, zero, zero, zero) == Some(Quad::from_u128(bits))
    };
    [Opcode::Cwd, Opcode::Chd, Opcode::Cbd, Opcode::Cdd]
        .into_iter()
        .find(makes)
        .map(|opcode| (opcode, start))
}

impl Translator<'_> {
    pub(super) fn make_leaf(&mut self, op: Op, to: Reg) -> Instrs {
        let mut instrs = self.leaf_instructions(op, to);
        if let Some(last) = instrs.last_mut() {
            last.marks.lineage = self.lineage_of_leaf(op);
        }
        instrs
    }

    fn leaf_instructions(&mut self, op: Op, to: Reg) -> Instrs {
        let line = self.line;
        match op {
            Op::Constant(bits) => self.make_constant(bits, to),
            Op::Address(symbol, offset) if self.is_inside(symbol, offset) => {
                self.make_address(Immediate::Symbol(symbol, offset), to)
            }
            Op::Address(symbol, offset) => {
                let base = self.new_reg();
                let mut instrs = self.make_leaf(Op::Address(symbol, 0), base);
                instrs.extend(self.make_sum(base, offset, to));
                instrs
            }
            Op::SlotAddress(slot) => self.make_slot_address(slot, to),
            Op::EntryStack => smallvec![Instr::new(Kind::EntryStack, Some(to), &[], line)],
            _ => smallvec![Instr::new(Kind::Undefined, Some(to), &[], line)],
        }
    }

    /// Whether the linker is sure to find `symbol + offset` in the local store.
    pub(super) fn is_inside(&self, symbol: Symbol, offset: i32) -> bool {
        let size = self.program.data(symbol).map_or(16, |data| data.size.max(16));
        u32::try_from(offset).is_ok_and(|offset| offset < size)
    }

    fn make_constant(&mut self, bits: u128, to: Reg) -> Instrs {
        let make = |opcode, uses: &[Reg], immediate| {
            Instr::spu(opcode, Some(to), uses, immediate, self.line)
        };
        match (one_instruction(bits), repeated_element(bits, 4)) {
            (Some((opcode, number)), _) => {
                let uses =
                    &[Reg::STACK][..usize::from(opcode.operands().contains(&Operand::ByteOffset))];
                smallvec![make(opcode, uses, Immediate::Number(number))]
            }
            (None, Some(word)) => smallvec![
                make(Opcode::Ilhu, &[], Immediate::Number(word >> 16 & 0xFFFF)),
                make(Opcode::Iohl, &[to], Immediate::Number(word & 0xFFFF)),
            ],
            _ => smallvec![Instr {
                place: Some(POOL),
                ..make(Opcode::Lqr, &[], Immediate::Pooled(bits))
            }],
        }
    }

    fn make_sum(&mut self, base: Reg, offset: i32, to: Reg) -> Instrs {
        if fits(offset, 10) {
            return smallvec![Instr::spu(
                Opcode::Ai,
                Some(to),
                &[base],
                Immediate::Number(offset),
                self.line
            )];
        }
        let term = self.new_reg();
        let mut instrs = self.make_leaf(Op::word(offset as u32), term);
        instrs.push(Instr::new(Kind::Spu(Opcode::A), Some(to), &[base, term], self.line));
        instrs
    }

    /// A slot that wants more alignment than the stack has was given room to be rounded up in.
    fn make_slot_address(&mut self, slot: Slot, to: Reg) -> Instrs {
        let (base, offset) = (self.code.frame.base(), self.code.frame.slot_offset(slot));
        let align = self.function[slot].align;
        if align == 16 {
            return self.make_sum(base, offset, to);
        }
        let (sum, mask) = (self.new_reg(), self.new_reg());
        let mut instrs = self.make_sum(base, offset + align as i32 - 16, sum);
        instrs.extend(self.make_leaf(Op::word(align.wrapping_neg()), mask));
        instrs.push(Instr::new(Kind::Spu(Opcode::And), Some(to), &[sum, mask], self.line));
        instrs
    }
}
