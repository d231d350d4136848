//! Puts the value of an expression into an instruction or a datum, now or once it is known.

use std::ops::RangeInclusive;

use spu_isa::image::SourceLine;
use spu_isa::{Class, Format, Instruction, LOCAL_STORE_SIZE, Opcode, Operand};
use spu_source::{Diagnostic, Span};

use super::expression::Expression;
use super::value::{Base, Value, check_range};
use super::{Assembler, Result};
use crate::object::{Relocation, Target};
use crate::relocation::RelocationKind;

/// Where a value goes.
#[derive(Clone, Copy)]
pub(super) enum Field {
    /// An integer of this many bytes.
    Data(usize),
    Operand(Opcode, Operand, Part),
}

/// How much of a value an operand takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Whole,
    /// `@h`
    High,
    /// `@l`
    Low,
}

pub(super) struct Fixup {
    section: usize,
    offset: u32,
    field: Field,
    expression: Expression,
    line: Option<SourceLine>,
}

impl Field {
    /// As in GNU as, a field that is only a pattern of bits may be written signed or unsigned.
    pub fn range(self) -> RangeInclusive<i64> {
        match self {
            Field::Data(8..) => i64::MIN..=i64::MAX,
            Field::Data(size) => -1 << (8 * size - 1)..=(1 << (8 * size)) - 1,
            _ if self.takes_byte() => -128..=255,
            Field::Operand(_, operand, _) => match operand {
                Operand::S7 | Operand::ByteOffset => -64..=127,
                Operand::S10 => -512..=511,
                Operand::S16 => -0x8000..=0x7FFF,
                Operand::U16 => -0x8000..=0xFFFF,
                Operand::U18 => 0..=0x3_FFFF,
                Operand::QuadOffset => -8192..=8176,
                Operand::Address => -0x2_0000..=0x3_FFFC,
                Operand::Label => -0x2_0000..=0x1_FFFC,
                Operand::HintedBranch => -1024..=1020,
                Operand::StopCode => 0..=0x3FFF,
                _ => 0..=127,
            },
        }
    }

    /// What the value must be a multiple of.
    fn step(self) -> i64 {
        match self {
            Field::Operand(_, Operand::QuadOffset, _) => 16,
            Field::Operand(_, Operand::Address | Operand::Label | Operand::HintedBranch, _) => 4,
            _ => 1,
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Field::Data(_) => "the value",
            Field::Operand(_, Operand::QuadOffset | Operand::ByteOffset, _) => "the offset",
            Field::Operand(_, Operand::Address, _) => "the address",
            Field::Operand(_, Operand::Label, _) => "the distance to the target",
            Field::Operand(_, Operand::HintedBranch, _) => "the distance to the hinted branch",
            Field::Operand(..) => "the immediate",
        }
    }

    fn relocation(self) -> Option<RelocationKind> {
        use RelocationKind::*;
        let (opcode, operand) = match self {
            Field::Data(size) => return (size == 4).then_some(Addr32),
            Field::Operand(_, _, Part::High) => return Some(Addr16Hi),
            Field::Operand(_, _, Part::Low) => return Some(Addr16Lo),
            Field::Operand(opcode, operand, Part::Whole) => (opcode, operand),
        };
        Some(match operand {
            Operand::S7 | Operand::U7 | Operand::ByteOffset => Addr7,
            Operand::S10 => Addr10I,
            Operand::S16 => Addr16I,
            Operand::U16 => Addr16X,
            Operand::U18 => Addr18,
            Operand::QuadOffset => Addr10,
            Operand::Address => Addr16,
            Operand::Label => Rel16,
            Operand::HintedBranch if opcode.format() == Format::HintR => Rel9I,
            Operand::HintedBranch => Rel9,
            _ => return None,
        })
    }

    /// What GNU as makes of a number that does not fit but that it lets pass, and whether that loses
    /// something that the programmer may have wanted.
    fn cut_to_fit(self, number: i64) -> Option<(i64, bool)> {
        use Opcode::{Rothi, Roti, Rotqbii, Rotqbyi, Rotqmbii, Shlqbii};
        let is_in_range = self.range().contains(&number);
        let (kept, is_loss) = match self {
            Field::Data(size) if !is_in_range => {
                (number & ((1 << (8 * size)) - 1), number >> (8 * size) != -1)
            }
            Field::Operand(opcode, operand, Part::Whole) => match operand {
                Operand::QuadOffset if (-8192..8192).contains(&number) => (number & !15, true),
                Operand::Address if opcode.class() == Class::LoadStore => (number & !3, false),
                _ if is_in_range => return None,
                Operand::ByteOffset => (number & 0x7F, false),
                Operand::S7 => match opcode {
                    Rothi | Roti | Rotqbii | Rotqbyi | Rotqmbii | Shlqbii => (number & 0x7F, false),
                    _ => return None,
                },
                _ if self.takes_byte() && (-512..512).contains(&number) => {
                    ((number as i8).into(), number >> 8 != -1)
                }
                _ => return None,
            },
            _ => return None,
        };
        (kept != number).then_some((kept, is_loss))
    }

    /// Whether the instruction uses only the low 8 bits of its immediate.
    fn takes_byte(self) -> bool {
        use Opcode::{Andbi, Ceqbi, Cgtbi, Clgtbi, Orbi, Xorbi};
        matches!(self, Field::Operand(Andbi | Orbi | Xorbi | Ceqbi | Cgtbi | Clgtbi, ..))
    }

    /// Checks a number, and gives the bits that it sets, right-justified.
    fn bits(self, number: i64, span: Span) -> Result<u64> {
        let number = match self {
            Field::Operand(_, _, Part::High) => number >> 16 & 0xFFFF,
            Field::Operand(_, _, Part::Low) => number & 0xFFFF,
            // Thirty-two bits are all that a word has, so 0xFFFFFFF0 is -16.
            Field::Operand(..) if (0x8000_0000..=0xFFFF_FFFF).contains(&number) => {
                check_range((number as i32).into(), self.noun(), self.range(), span)
                    .or_else(|_| check_range(number, self.noun(), self.range(), span))?
            }
            _ => check_range(number, self.noun(), self.range(), span)?,
        };
        if number % self.step() != 0 {
            let message =
                format!("{}, {number}, is not a multiple of {}", self.noun(), self.step());
            return Err(Diagnostic::error(span, message));
        }
        let Field::Operand(opcode, operand, _) = self else { return Ok(number as u64) };
        let blank = Instruction::new(opcode);
        let filled = match operand {
            Operand::HintedBranch => Instruction { hinted: number as i16, ..blank },
            _ => Instruction { imm: number as i32, ..blank },
        };
        Ok((filled.encode() ^ blank.encode()).into())
    }
}

impl Assembler<'_> {
    /// Fills in the field at a section and offset, which was emitted as zero.
    pub(super) fn fill_in(
        &mut self,
        (section, offset): (usize, u32),
        field: Field,
        expression: Expression,
    ) -> Result {
        // An address waits even if it is known, since its label may yet be declared weak.
        if let Some(Value { base: Base::Constant, offset: number }) =
            self.symbols.evaluate(&expression)?
        {
            return self.write(section, offset, field, number, expression.span);
        }
        let line = self.line(expression.span);
        self.fixups.push(Fixup { section, offset, field, expression, line });
        Ok(())
    }

    pub(super) fn write(
        &mut self,
        section: usize,
        at: u32,
        field: Field,
        number: i64,
        span: Span,
    ) -> Result {
        let size = if let Field::Data(size) = field { size } else { 4 };
        let (kept, is_loss) = field.cut_to_fit(number).unwrap_or((number, false));
        if is_loss {
            let message = format!("{}, {number}, does not fit and becomes {kept}", field.noun());
            self.warn(Diagnostic::warning(span, message));
        }
        let bits = field.bits(kept, span)?.to_be_bytes();
        self.sections.flip(section, at, &bits[8 - size..]);
        if let Field::Operand(opcode, Operand::S7, _) = field {
            self.check_shift_count(opcode, number, span);
        }
        Ok(())
    }

    pub(super) fn resolve_fixups(&mut self) {
        for fixup in std::mem::take(&mut self.fixups) {
            if let Err(error) = self.resolve(&fixup) {
                self.report(error, fixup.line);
                if self.diagnostics.is_full() {
                    break;
                }
            }
        }
    }

    fn resolve(&mut self, fixup: &Fixup) -> Result {
        let &Fixup { section, offset, field, ref expression, ref line } = fixup;
        let span = expression.span;
        let mut value = self.symbols.evaluate_now(expression)?;
        let (target, kind) = match (value.base, field.relocation()) {
            (Base::Constant, _) => return self.write(section, offset, field, value.offset, span),
            (Base::Address(target), Some(kind)) => (target, kind),
            (Base::Distance(target, from), Some(RelocationKind::Addr32)) if from == section => {
                value.offset = value.offset.wrapping_add(offset.into());
                (target, RelocationKind::Rel32)
            }
            (Base::Register(_) | Base::Distance(..), _) => {
                return Err(value.is_not("a number or an address", span));
            }
            (Base::Address(_), None) => {
                let external = self.symbols.complain_if_external(value, span);
                return Err(external.unwrap_or_else(|| value.is_not("a number", span)));
            }
        };
        let located = self.symbols.locate(value);
        if kind.is_relative()
            && located.base == Base::Address(Target::Section(section))
            && !self.symbols.is_replaceable(value)
        {
            let mut distance = located.offset.wrapping_sub(offset.into());
            // A load or store may name any byte of its quadword.
            if matches!(field, Field::Operand(opcode, ..) if opcode.class() == Class::LoadStore)
                && matches!(target, Target::Symbol(_))
            {
                distance &= !3;
            }
            // Addresses wrap at the end of the local store, so a far target is near the other way.
            let store = i64::from(LOCAL_STORE_SIZE);
            let size = self.sections.size_of(section);
            if kind == RelocationKind::Rel16 && (0..=size.into()).contains(&located.offset) {
                distance = (distance + store / 2).rem_euclid(store) - store / 2;
            }
            return self.write(section, offset, field, distance, span);
        }
        let addend = check_range(value.offset, "the offset", Field::Data(4).range(), span)? as i32;
        self.sections
            .relocate(section, Relocation { offset, kind, target, addend, line: line.clone() });
        Ok(())
    }
}
