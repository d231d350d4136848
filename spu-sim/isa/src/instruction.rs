//! Instruction words, taken apart and put together.

use crate::opcode::{Class, Format, Operand, RA, RB, RC, RT};
use crate::table::Opcode;

/// No opcode is a prefix of another, so the top 11 bits of a word decode it.
static DECODE: [Option<Opcode>; 2048] = {
    let mut table = [None; 2048];
    let mut index = 0;
    while index < Opcode::ALL.len() {
        let opcode = Opcode::ALL[index];
        let first = (opcode.row().word >> 21) as usize;
        let mut slot = first;
        while slot < first + (1 << (11 - opcode.format().opcode_bits())) {
            assert!(table[slot].is_none(), "two rows of the table share an encoding");
            table[slot] = Some(opcode);
            slot += 1;
        }
        index += 1;
    }
    table
};

/// An opcode with its operands. Fields that the opcode does not use are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// What it does.
    pub opcode: Opcode,
    /// The `rt` register.
    pub rt: u8,
    /// The `ra` register.
    pub ra: u8,
    /// The `rb` register.
    pub rb: u8,
    /// The `rc` register.
    pub rc: u8,
    /// The immediate in the units of its [`Operand`]: bytes, a plain scale, a channel number.
    pub imm: i32,
    /// For hints, the distance in bytes to the branch.
    pub hinted: i16,
    /// Any of [`Self::VARIANT`], [`Self::DISABLE_INTERRUPTS`] and [`Self::ENABLE_INTERRUPTS`].
    pub features: u8,
}

impl Instruction {
    /// Makes `sync` into `syncc` and `hbr` into `hbrp`.
    pub const VARIANT: u8 = 4;
    /// The D bit of an indirect branch.
    pub const DISABLE_INTERRUPTS: u8 = 2;
    /// The E bit of an indirect branch.
    pub const ENABLE_INTERRUPTS: u8 = 1;

    /// The opcode with all operands zero.
    pub const fn new(opcode: Opcode) -> Self {
        Instruction { opcode, rt: 0, ra: 0, rb: 0, rc: 0, imm: 0, hinted: 0, features: 0 }
    }

    /// Decodes a word, ignoring bits that the hardware ignores. `None` is an unassigned opcode.
    pub fn decode(word: u32) -> Option<Self> {
        let opcode = DECODE[(word >> 21) as usize]?;
        let unsigned = |low: u32, bits: u32| ((word >> low) & ((1 << bits) - 1)) as i32;
        let signed = |low: u32, bits: u32| (word << (32 - low - bits)) as i32 >> (32 - bits);
        let register = |low: u32| unsigned(low, 7) as u8;
        let mut it = Instruction::new(opcode);
        for operand in opcode.operands() {
            match operand {
                Operand::Rt => it.rt = register(rt_position(opcode)),
                Operand::Ra => it.ra = register(7),
                Operand::Rb => it.rb = register(14),
                Operand::Rc => it.rc = register(0),
                Operand::QuadOffset => (it.ra, it.imm) = (register(7), signed(14, 10) * 16),
                Operand::ByteOffset => (it.ra, it.imm) = (register(7), signed(14, 7)),
                Operand::Address => it.imm = unsigned(7, 16) * 4,
                Operand::Label => it.imm = signed(7, 16) * 4,
                Operand::S7 => it.imm = signed(14, 7),
                Operand::U7 => it.imm = unsigned(14, 7),
                Operand::S10 => it.imm = signed(14, 10),
                Operand::S16 => it.imm = signed(7, 16),
                Operand::U16 => it.imm = unsigned(7, 16),
                Operand::U18 => it.imm = unsigned(7, 18),
                Operand::ScaleToFloat => it.imm = 155 - unsigned(14, 8),
                Operand::ScaleToInteger => it.imm = 173 - unsigned(14, 8),
                Operand::Channel | Operand::Spr => it.imm = unsigned(7, 7),
                Operand::StopCode => it.imm = unsigned(0, 14),
                Operand::HintedBranch => {
                    let words = signed(hint_position(opcode), 2) << 7 | unsigned(0, 7);
                    it.hinted = words as i16 * 4;
                }
            }
        }
        it.features = unsigned(18, 3) as u8 & feature_mask(opcode);
        Some(it)
    }

    /// Encodes the instruction. Operands are cut to their fields, so check their ranges first.
    pub fn encode(&self) -> u32 {
        let opcode = self.opcode;
        let field = |value: i32, low: u32, bits: u32| (value as u32 & ((1 << bits) - 1)) << low;
        let register = |number: u8, low: u32| field(number.into(), low, 7);
        let mut word = opcode.row().word | u32::from(self.features & feature_mask(opcode)) << 18;
        for operand in opcode.operands() {
            word |= match operand {
                Operand::Rt => register(self.rt, rt_position(opcode)),
                Operand::Ra => register(self.ra, 7),
                Operand::Rb => register(self.rb, 14),
                Operand::Rc => register(self.rc, 0),
                Operand::QuadOffset => register(self.ra, 7) | field(self.imm >> 4, 14, 10),
                Operand::ByteOffset => register(self.ra, 7) | field(self.imm, 14, 7),
                Operand::Address | Operand::Label => field(self.imm >> 2, 7, 16),
                Operand::S7 | Operand::U7 => field(self.imm, 14, 7),
                Operand::S10 => field(self.imm, 14, 10),
                Operand::S16 | Operand::U16 => field(self.imm, 7, 16),
                Operand::U18 => field(self.imm, 7, 18),
                Operand::ScaleToFloat => field(155i32.wrapping_sub(self.imm), 14, 8),
                Operand::ScaleToInteger => field(173i32.wrapping_sub(self.imm), 14, 8),
                Operand::Channel | Operand::Spr => field(self.imm, 7, 7),
                Operand::StopCode => field(self.imm, 0, 14),
                Operand::HintedBranch => {
                    let words = i32::from(self.hinted >> 2);
                    field(words >> 7, hint_position(opcode), 2) | field(words, 0, 7)
                }
            };
        }
        word
    }

    /// Whether this is `hbrp`, which hints nothing and only frees the local store for a fetch.
    pub const fn is_prefetch(&self) -> bool {
        matches!(self.opcode, Opcode::Hbr) && self.features & Self::VARIANT != 0
    }

    /// Whether it names a branch and its target.
    pub fn is_hint(&self) -> bool {
        self.opcode.class() == Class::Hint && !self.is_prefetch()
    }

    /// The registers that must be ready before this can issue.
    pub fn reads(&self) -> impl Iterator<Item = u8> + use<> {
        let reads = if self.is_prefetch() { 0 } else { self.opcode.row().reads };
        [(RA, self.ra), (RB, self.rb), (RC, self.rc), (RT, self.rt)]
            .into_iter()
            .filter(move |(field, _)| reads & field != 0)
            .map(|(_, register)| register)
    }

    /// The register written, if any.
    pub fn writes(&self) -> Option<u8> {
        self.opcode.writes_rt().then_some(self.rt)
    }

    /// The address that a load or store at `pc` computes, before it is rounded or wraps. `preferred` gives
    /// a register's preferred word.
    #[inline(always)]
    pub fn address(&self, pc: u32, preferred: impl Fn(u8) -> u32) -> Option<u32> {
        use Opcode::*;
        match self.opcode {
            Lqd | Stqd => Some(preferred(self.ra).wrapping_add_signed(self.imm)),
            Lqx | Stqx => Some(preferred(self.ra).wrapping_add(preferred(self.rb))),
            Lqa | Stqa => Some(self.imm as u32),
            Lqr | Stqr => Some(pc.wrapping_add_signed(self.imm)),
            _ => None,
        }
    }

    /// The address of the quadword that such a load or store moves.
    pub fn quadword(&self, pc: u32, preferred: impl Fn(u8) -> u32) -> Option<u32> {
        Some(self.address(pc, preferred)? & (crate::LOCAL_STORE_SIZE - 16))
    }

    /// Whether it is a call or a return, as compilers write them.
    pub fn passes_arguments(&self) -> bool {
        self.opcode.is_branch() && self.writes().is_some()
            || self.opcode == Opcode::Bi && self.ra == 0
    }
}

fn rt_position(opcode: Opcode) -> u32 {
    if opcode.format() == Format::Rrr { 21 } else { 0 }
}

/// Where the top two bits of a hint's branch distance lie.
fn hint_position(opcode: Opcode) -> u32 {
    if opcode.format() == Format::HintR { 14 } else { 23 }
}

fn feature_mask(opcode: Opcode) -> u8 {
    match opcode {
        Opcode::Sync | Opcode::Hbr => Instruction::VARIANT,
        _ if opcode.is_indirect_branch() => {
            Instruction::DISABLE_INTERRUPTS | Instruction::ENABLE_INTERRUPTS
        }
        _ => 0,
    }
}
