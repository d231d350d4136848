//! What the instruction table says about an opcode.

use crate::table::{Opcode, ROWS};

pub(crate) const RA: u8 = 1;
pub(crate) const RB: u8 = 2;
pub(crate) const RC: u8 = 4;
pub(crate) const RT: u8 = 8;

pub(crate) struct Row {
    pub mnemonic: &'static str,
    pub word: u32,
    pub format: Format,
    pub class: Class,
    pub operands: &'static [Operand],
    pub reads: u8,
    pub writes: u8,
}

/// The layout of an instruction word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Up to three registers.
    Rr,
    /// Four registers.
    Rrr,
    /// Two registers and a 7-bit immediate.
    Ri7,
    /// Two registers and an 8-bit scale.
    Ri8,
    /// Two registers and a 10-bit immediate.
    Ri10,
    /// One register and a 16-bit immediate.
    Ri16,
    /// One register and an 18-bit immediate.
    Ri18,
    /// A hint with a 16-bit target.
    Hint16,
    /// A hint with its target in a register.
    HintR,
}

impl Format {
    /// How many of the word's top bits are opcode.
    pub const fn opcode_bits(self) -> u32 {
        match self {
            Format::Rr | Format::Ri7 | Format::HintR => 11,
            Format::Ri8 => 10,
            Format::Ri16 => 9,
            Format::Ri10 => 8,
            Format::Ri18 | Format::Hint16 => 7,
            Format::Rrr => 4,
        }
    }
}

/// One operand, as assembly writes it. An instruction has at most one immediate besides
/// [`Operand::HintedBranch`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// The target register; for stores, branches and `wrch`, a source.
    Rt,
    /// The first source register.
    Ra,
    /// The second source register.
    Rb,
    /// The third source register.
    Rc,
    /// `offset(ra)`: bytes, a multiple of 16.
    QuadOffset,
    /// `offset(ra)`: bytes, 7 bits.
    ByteOffset,
    /// An absolute local-store address in bytes, a multiple of 4.
    Address,
    /// A distance in bytes from the instruction, a multiple of 4.
    Label,
    /// A signed 7-bit immediate.
    S7,
    /// An unsigned 7-bit immediate.
    U7,
    /// A signed 10-bit immediate.
    S10,
    /// A signed 16-bit immediate.
    S16,
    /// An unsigned 16-bit immediate.
    U16,
    /// An unsigned 18-bit immediate.
    U18,
    /// The power of two, 0 to 127, that `csflt` and `cuflt` divide by.
    ScaleToFloat,
    /// The power of two, 0 to 127, that `cflts` and `cfltu` multiply by.
    ScaleToInteger,
    /// A channel number.
    Channel,
    /// A special-purpose register number.
    Spr,
    /// The 14-bit code of `stop`.
    StopCode,
    /// The distance in bytes from a hint to the branch that it describes.
    HintedBranch,
}

/// One of the two execution pipes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pipe {
    /// Pipe 0: arithmetic.
    Even,
    /// Pipe 1: shuffles, the local store, channels and branches.
    Odd,
}

/// The execution unit of an instruction, which fixes its pipe and latency.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// FX: simple integer operations, logic and compares.
    Fixed,
    /// WS: shifts and rotates of words and halfwords.
    WordShift,
    /// BO: byte operations.
    Byte,
    /// SP: single-precision arithmetic.
    Single,
    /// FI: integer multiplies, conversions and interpolation.
    FloatInteger,
    /// DP: double precision. It never pairs, and blocks issue for six more cycles.
    Double,
    /// The even pipe's no-op.
    Nop,
    /// SH: shuffles, quadword shifts, masks and estimates.
    Shuffle,
    /// LS: loads and stores.
    LoadStore,
    /// CH: channels and special-purpose registers.
    Channel,
    /// BR: branches, stops and syncs.
    Branch,
    /// HB: branch hints.
    Hint,
    /// The odd pipe's no-op.
    Lnop,
    /// In the ISA, but an invalid instruction on the PS3's Cell.
    Absent,
}

impl Class {
    /// The pipe that executes this class.
    pub const fn pipe(self) -> Pipe {
        use Class::*;
        match self {
            Fixed | WordShift | Byte | Single | FloatInteger | Double | Nop | Absent => Pipe::Even,
            Shuffle | LoadStore | Channel | Branch | Hint | Lnop => Pipe::Odd,
        }
    }

    /// Cycles from issue until a dependent instruction may issue (IBM's Cell BE Programming
    /// Tutorial).
    pub const fn latency(self) -> u32 {
        use Class::*;
        match self {
            Nop | Lnop | Absent => 0,
            Fixed => 2,
            WordShift | Byte | Shuffle | Branch => 4,
            Single | LoadStore | Channel => 6,
            FloatInteger => 7,
            Double => 13,
            Hint => 15,
        }
    }
}

impl Opcode {
    #[inline]
    pub(crate) const fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// The lower-case mnemonic.
    pub const fn mnemonic(self) -> &'static str {
        self.row().mnemonic
    }

    /// The layout of the word.
    pub const fn format(self) -> Format {
        self.row().format
    }

    /// The execution unit.
    pub const fn class(self) -> Class {
        self.row().class
    }

    /// The operands in assembly order.
    pub const fn operands(self) -> &'static [Operand] {
        self.row().operands
    }

    /// Whether `rt` is a source.
    pub const fn reads_rt(self) -> bool {
        self.row().reads & RT != 0
    }

    /// Whether `rt` is written.
    pub const fn writes_rt(self) -> bool {
        self.row().writes != 0
    }

    /// Whether this can jump: the branch class, less stops and syncs.
    pub const fn is_branch(self) -> bool {
        use Opcode::*;
        matches!(self.class(), Class::Branch) && !matches!(self, Stop | Stopd | Sync | Dsync)
    }

    /// Whether this stores a quadword.
    pub const fn is_store(self) -> bool {
        use Opcode::*;
        matches!(self, Stqd | Stqx | Stqa | Stqr)
    }

    /// Whether this branches through a register, and so can enable or disable interrupts.
    pub const fn is_indirect_branch(self) -> bool {
        self.is_branch() && matches!(self.format(), Format::Rr)
    }
}
