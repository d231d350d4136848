//! The relocations of the SPU's ELF ABI: which bits of a word take an address, and how.

use std::ops::RangeInclusive;

use spu_isa::{Class, Instruction};

/// An `R_SPU_` relocation type, with its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    /// The quadword offset of `lqd` and `stqd`.
    Addr10 = 1,
    /// The word address of `lqa`, `bra` and their kin.
    Addr16 = 2,
    /// An address's high half, for `ilhu`.
    Addr16Hi = 3,
    /// An address's low half, for `iohl`.
    Addr16Lo = 4,
    /// The immediate of `ila`.
    Addr18 = 5,
    /// A whole word.
    Addr32 = 6,
    /// The distance of `lqr`, `br` and their kin.
    Rel16 = 7,
    /// A 7-bit immediate.
    Addr7 = 8,
    /// The distance from `hbra` or `hbrr` to its branch.
    Rel9 = 9,
    /// The distance from `hbr` to its branch.
    Rel9I = 10,
    /// A 10-bit immediate.
    Addr10I = 11,
    /// A signed 16-bit immediate.
    Addr16I = 12,
    /// A distance in a whole word.
    Rel32 = 13,
    /// A 16-bit immediate, signed or not.
    Addr16X = 14,
}

use RelocationKind::*;

impl RelocationKind {
    /// The type with this number, if it is one of these.
    pub fn from_number(number: u32) -> Option<Self> {
        let all = [
            Addr10, Addr16, Addr16Hi, Addr16Lo, Addr18, Addr32, Rel16, Addr7, Rel9, Rel9I, Addr10I,
            Addr16I, Rel32, Addr16X,
        ];
        all.into_iter().find(|&kind| kind as u32 == number)
    }

    /// Whether the field holds a distance from its own word.
    pub fn is_relative(self) -> bool {
        matches!(self, Rel16 | Rel9 | Rel9I | Rel32)
    }

    fn range(self) -> RangeInclusive<i64> {
        match self {
            Addr7 => -64..=127,
            Addr10I => -512..=511,
            Rel9 | Rel9I => -1024..=1020,
            Addr10 => -8192..=8191,
            Addr16I => -0x8000..=0x7FFF,
            Addr16X => -0x8000..=0xFFFF,
            // Addresses wrap at the end of the local store, so these reach all of it, and an
            // array's address less an index's bias is still right.
            Addr16 | Addr18 | Rel16 => -0x4_0000..=0x3_FFFF,
            Addr16Hi | Addr16Lo | Addr32 | Rel32 => i64::MIN..=i64::MAX,
        }
    }

    /// The bits of the field, and `value` moved into them.
    fn field(self, value: u32) -> (u32, u32) {
        let hint = |top_bits_at: u32| (value >> 9 & 3) << top_bits_at | value >> 2 & 0x7F;
        match self {
            Addr7 => (0x7F << 14, value << 14),
            Addr10 => (0x3FF << 14, value >> 4 << 14),
            Addr10I => (0x3FF << 14, value << 14),
            Addr16 | Rel16 => (0xFFFF << 7, value >> 2 << 7),
            Addr16Hi => (0xFFFF << 7, value >> 16 << 7),
            Addr16Lo | Addr16I | Addr16X => (0xFFFF << 7, value << 7),
            Addr18 => (0x3_FFFF << 7, value << 7),
            Rel9 => (3 << 23 | 0x7F, hint(23)),
            Rel9I => (3 << 14 | 0x7F, hint(14)),
            Addr32 | Rel32 => (!0, value),
        }
    }

    /// Makes the word at address `place` refer to `target`, or says why it cannot.
    pub fn apply(self, word: &mut [u8; 4], place: u32, target: i64) -> Result<(), String> {
        let old = u32::from_be_bytes(*word);
        let value = if self.is_relative() { target - i64::from(place) } else { target };
        let range = self.range();
        if !range.contains(&value) {
            let what = if self.is_relative() { "distance" } else { "value" };
            let (low, high) = range.into_inner();
            return Err(format!("its {what}, {value}, is out of the range {low} to {high}"));
        }
        let step = match self {
            Addr10 => 16,
            Addr16 | Rel16 if !is_load_or_store(old) => 4,
            Rel9 | Rel9I => 4,
            _ => 1,
        };
        if value % step != 0 {
            return Err(format!("its address, {target:#x}, is not a multiple of {step}"));
        }
        let (mask, bits) = self.field(value as u32);
        *word = (old & !mask | bits & mask).to_be_bytes();
        Ok(())
    }
}

/// Loads and stores ignore the low bits of an address, so they may name any byte of a quadword.
fn is_load_or_store(word: u32) -> bool {
    Instruction::decode(word).is_some_and(|it| it.opcode.class() == Class::LoadStore)
}
