//! Instructions that move bits between lanes: shuffles, quadword shifts, masks and gathers.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Type, Value};
use spu_isa::{Instruction, Opcode, Quad};

use crate::block::Body;
use crate::frame::{Frame, NO_PICK, bytes, left_shift, right_shift, rotation};
use crate::ir::{BYTES, DOUBLEWORDS, HALVES, WORDS};
use crate::registers::{Content, Kind};
use crate::underflow::Grain;

/// The host's lane for the lowest byte of the preferred slot.
const PREFERRED_BYTE: u8 = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Left,
    Around,
    /// By the negative of the count.
    Right,
}

impl Body<'_, '_> {
    /// `None` if the instruction is of another kind.
    pub fn quadword(&mut self, instruction: &Instruction) -> Option<Content> {
        use Direction::*;
        use Opcode::*;
        Some(match instruction.opcode {
            Cbd | Cbx => self.insertion_control(0, instruction),
            Chd | Chx => self.insertion_control(1, instruction),
            Cwd | Cwx => self.insertion_control(2, instruction),
            Cdd | Cdx => self.insertion_control(3, instruction),
            Fsmb => self.form_mask(BYTES, instruction.ra).into(),
            Fsmh => self.form_mask(HALVES, instruction.ra).into(),
            Fsm => self.form_mask(WORDS, instruction.ra).into(),
            Gbb => self.gather(BYTES, instruction.ra),
            Gbh => self.gather(HALVES, instruction.ra),
            Gb => self.gather(WORDS, instruction.ra),
            Orx => self.or_across(instruction.ra).into(),
            Shufb => self.shuffle_bytes(instruction),
            Shlqby | Shlqbyi => self.shift_bytes(Left, 0, instruction),
            Rotqby | Rotqbyi => self.shift_bytes(Around, 0, instruction),
            Rotqmby | Rotqmbyi => self.shift_bytes(Right, 0, instruction),
            Shlqbybi => self.shift_bytes(Left, 3, instruction),
            Rotqbybi => self.shift_bytes(Around, 3, instruction),
            Rotqmbybi => self.shift_bytes(Right, 3, instruction),
            Shlqbi | Shlqbii => self.shift_bits(Left, instruction).into(),
            Rotqbi | Rotqbii => self.shift_bits(Around, instruction).into(),
            Rotqmbi | Rotqmbii => self.shift_bits(Right, instruction).into(),
            _ => return None,
        })
    }

    /// A row of one of the frame's tables of quadwords.
    fn row(&mut self, table: usize, index: Value) -> Value {
        let offset = self.ir.scalar_shift_left(index, 4);
        let place = self.ir.index(self.environment.frame.at(table), offset);
        self.ir.load(BYTES, place)
    }

    fn insertion_control(&mut self, size_bits: usize, instruction: &Instruction) -> Content {
        let (base, offset) = (self.preferred(instruction.ra), self.second_scalar(instruction));
        let address = self.ir.scalar_add(base, offset);
        let offset = self.ir.scalar_and(address, 15);
        let table = offset_of!(Frame, insertions) + size_bits * size_of::<[Quad; 16]>();
        Content::vector(self.row(table, offset), Kind::Insertion)
    }

    fn form_mask(&mut self, lanes: Type, register: u8) -> Value {
        let bit = |byte: usize| byte / lanes.lane_type().bytes() as usize;
        let source = self.vector(register);
        let picks = bytes(|byte| PREFERRED_BYTE + bit(byte) as u8 / 8);
        let spread = self.ir.pick_constant(source, picks);
        let selectors = self.ir.constant(BYTES, bytes(|byte| 1 << (bit(byte) % 8)));
        let selected = self.ir.and(spread, selectors);
        self.ir.compare(IntCC::Equal, BYTES, selected, selectors)
    }

    fn gather(&mut self, lanes: Type, register: u8) -> Content {
        let source = self.vector(register);
        let raised = self.ir.shift_left(WORDS, source, lanes.lane_bits() - 1);
        let bits = self.ir.signs(lanes, raised);
        Content::scalar(self.ir, bits)
    }

    fn or_across(&mut self, register: u8) -> Value {
        let source = self.vector(register);
        let all = [[2, 3, 0, 1], [1, 0, 3, 2]].into_iter().fold(source, |value, picks| {
            let swapped = self.ir.shuffle_words(value, value, picks);
            self.ir.or(value, swapped)
        });
        let preferred = self.ir.constant(WORDS, Quad::from_preferred(u32::MAX));
        self.ir.and(all, preferred)
    }

    fn shuffle_bytes(&mut self, instruction: &Instruction) -> Content {
        let Instruction { ra, rb, rc, .. } = *instruction;
        match self.path.registers.constant(rc) {
            Some(control) => {
                let control = control.to_u128().to_le_bytes();
                let picks = bytes(|byte| control[byte] & 0x9F ^ 15);
                self.shuffle_results([ra, rb], picks)
                    .unwrap_or_else(|| self.shuffle_by_constant([ra, rb], control).into())
            }
            None => self.shuffle_by_register([ra, rb, rc]).into(),
        }
    }

    /// Where whole words are picked from results of arithmetic, what is known of those still holds.
    fn shuffle_results(&mut self, sources: [u8; 2], picks: Quad) -> Option<Content> {
        let is_whole =
            |word: &u32| word & 0xE3 == 0 && *word == (word & 0xFF) * 0x0101_0101 + 0x0302_0100;
        let registers = &mut self.path.registers;
        if !picks.words().iter().all(is_whole) || !sources.iter().all(|&it| registers.is_result(it))
        {
            return None;
        }
        let [a, b] = sources.map(|register| registers.singles(self.ir, register));
        let picked = self.ir.shuffle(a, b, picks);
        Some(Content::vector(picked, Kind::RawSingles).with_grain(Grain::Normal))
    }

    fn shuffle_by_register(&mut self, [ra, rb, rc]: [u8; 3]) -> Value {
        let [a, b, control] = [ra, rb, rc].map(|register| self.vector(register));
        let flip = self.ir.splat(0x0F0F_0F0F);
        let picks = self.ir.xor(control, flip);
        let picks = self.ir.wrap_picks(picks);
        let from_a = self.ir.pick(a, picks);
        let wants_b = self.ir.shift_left(HALVES, control, 3);
        if self.path.registers.kind(rc) == Kind::Insertion {
            return self.ir.blend(BYTES, wants_b, b, from_a);
        }
        let from_b = self.ir.pick(b, picks);
        let picked = if ra == rb { from_a } else { self.ir.blend(BYTES, wants_b, from_b, from_a) };
        let fills = self.ir.constant(BYTES, bytes(|nibble| fill((nibble as u8) << 4)));
        let nibbles = self.ir.shift_right(HALVES, control, 4);
        let nibbles = self.ir.mask(nibbles, 0x0F0F_0F0F);
        let filled = self.ir.pick(fills, nibbles);
        self.ir.or(picked, filled)
    }

    fn shuffle_by_constant(&mut self, sources: [u8; 2], control: [u8; 16]) -> Value {
        let [a, b] = sources.map(|register| self.vector(register));
        let pick = |byte: usize| control[byte] & 31 ^ 15;
        if control.iter().all(|&byte| byte < 0x80) {
            return self.ir.shuffle(a, b, bytes(pick));
        }
        let mut result = self.ir.constant(BYTES, bytes(|byte| fill(control[byte])));
        for (side, source) in [(0x00, a), (0x10, b)] {
            let wanted = |byte: usize| control[byte] & 0x90 == side;
            if (0..16).any(wanted) {
                let picks = bytes(|byte| if wanted(byte) { pick(byte) & 15 } else { NO_PICK });
                let part = self.ir.pick_constant(source, picks);
                let is_first = self.ir.known_vector(result) == Some(Quad::ZERO);
                result = if is_first { part } else { self.ir.or(part, result) };
            }
        }
        result
    }

    /// The count of a quadword shift: its operand without the `dropped` low bits, within `mask`.
    fn count(&mut self, to: Direction, dropped: u32, mask: u32, of: &Instruction) -> Value {
        let operand = self.second_scalar(of);
        let count = self.ir.scalar_shift_right(operand, dropped);
        let count = if to == Direction::Right { self.ir.scalar_subtract(0, count) } else { count };
        self.ir.scalar_and(count, mask)
    }

    fn shift_bytes(&mut self, to: Direction, dropped: u32, instruction: &Instruction) -> Content {
        let (table, mask, picks): (_, _, fn(u32) -> Quad) = match to {
            Direction::Left => (offset_of!(Frame, left_shifts), 31, left_shift),
            Direction::Around => (offset_of!(Frame, rotations), 15, rotation),
            Direction::Right => (offset_of!(Frame, right_shifts), 31, right_shift),
        };
        let count = self.count(to, dropped, mask, instruction);
        let known = self.ir.known(count);
        if known == Some(0) {
            return self.path.registers.copy(self.ir, instruction.ra);
        }
        if let Some(count) = known.filter(|_| to == Direction::Around)
            && let Some(rotated) = self.shuffle_results([instruction.ra; 2], picks(count))
        {
            return rotated;
        }
        let source = self.vector(instruction.ra);
        Content::from(match known {
            Some(count) if to == Direction::Around => self.ir.shuffle(source, source, picks(count)),
            Some(count) => self.ir.pick_constant(source, picks(count)),
            None => {
                let picks = self.row(table, count);
                self.ir.pick(source, picks)
            }
        })
    }

    /// Shifts both doublewords, and adds the bits that cross from a neighbour. Those move in two
    /// steps, since the host takes a count of 64 for 0.
    fn shift_bits(&mut self, to: Direction, instruction: &Instruction) -> Value {
        let count = self.count(to, 0, 7, instruction);
        let source = self.vector(instruction.ra);
        let rest = self.ir.scalar_subtract(63, count);
        let ir = &mut *self.ir;
        let (own, crossing) = if to == Direction::Right {
            let neighbours = ir.pick_constant(source, right_shift(8));
            let crossing = ir.shift_left(DOUBLEWORDS, neighbours, 1);
            (ir.shift_right(DOUBLEWORDS, source, count), ir.shift_left(DOUBLEWORDS, crossing, rest))
        } else {
            let picks = if to == Direction::Left { left_shift(8) } else { rotation(8) };
            let neighbours = ir.pick_constant(source, picks);
            let crossing = ir.shift_right(DOUBLEWORDS, neighbours, 1);
            (ir.shift_left(DOUBLEWORDS, source, count), ir.shift_right(DOUBLEWORDS, crossing, rest))
        };
        ir.or(own, crossing)
    }
}

/// The constant that a byte of a `shufb` control stands for, and 0 if it picks a byte.
fn fill(control: u8) -> u8 {
    match control {
        0xC0..=0xDF => 0xFF,
        0xE0..=0xFF => 0x80,
        _ => 0,
    }
}
