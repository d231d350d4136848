//! The operations that instructions perform.

use spu_isa::checks::{Cargo, Effect};
use spu_isa::{Class, Opcode};

use super::{Pattern, Region, Slot, Symbol};

/// How much of a register, from the left, a value defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Width {
    /// Four bytes.
    Word,
    /// Eight bytes.
    Doubleword,
    /// All sixteen.
    Quad,
}

impl Width {
    /// The narrowest width that holds so many bytes.
    pub fn holding(bytes: u32) -> Width {
        match bytes {
            0..=4 => Width::Word,
            5..=8 => Width::Doubleword,
            _ => Width::Quad,
        }
    }

    /// The width in bytes.
    pub fn bytes(self) -> u32 {
        4 << self as u32
    }
}

/// An operation on two 32-bit integers. Comparisons give all ones or zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Int {
    /// `a + b`
    Add,
    /// `a - b`
    Sub,
    /// `a * b`
    Mul,
    /// `a / b`, signed.
    DivSigned,
    /// `a / b`, unsigned.
    DivUnsigned,
    /// `a % b`, signed.
    RemSigned,
    /// `a % b`, unsigned.
    RemUnsigned,
    /// `a & b`
    And,
    /// `a | b`
    Or,
    /// `a ^ b`
    Xor,
    /// `a << b`
    Shl,
    /// `a >> b`, signed.
    ShrSigned,
    /// `a >> b`, unsigned.
    ShrUnsigned,
    /// `a == b`
    Equal,
    /// `a > b`, signed.
    GreaterSigned,
    /// `a > b`, unsigned.
    GreaterUnsigned,
}

impl Int {
    /// Whether it is a quotient or a remainder.
    pub fn is_division(self) -> bool {
        matches!(self, Int::DivSigned | Int::DivUnsigned | Int::RemSigned | Int::RemUnsigned)
    }

    /// Whether its operands may change places.
    pub fn commutes(self) -> bool {
        matches!(self, Int::Add | Int::Mul | Int::And | Int::Or | Int::Xor | Int::Equal)
    }

    /// Its result, unless it divides by zero. Shifts use six bits of the count, as the SPU's do.
    pub fn evaluate(self, a: u32, b: u32) -> Option<u32> {
        let (signed_a, signed_b) = (a as i32, b as i32);
        let mask = |holds: bool| u32::from(holds).wrapping_neg();
        Some(match self {
            _ if self.is_division() && b == 0 => return None,
            Int::Add => a.wrapping_add(b),
            Int::Sub => a.wrapping_sub(b),
            Int::Mul => a.wrapping_mul(b),
            Int::DivSigned => signed_a.wrapping_div(signed_b) as u32,
            Int::DivUnsigned => a / b,
            Int::RemSigned => signed_a.wrapping_rem(signed_b) as u32,
            Int::RemUnsigned => a % b,
            Int::And => a & b,
            Int::Or => a | b,
            Int::Xor => a ^ b,
            Int::Shl => a.unbounded_shl(b & 63),
            Int::ShrSigned => signed_a.unbounded_shr(b & 63) as u32,
            Int::ShrUnsigned => a.unbounded_shr(b & 63),
            Int::Equal => mask(a == b),
            Int::GreaterSigned => mask(signed_a > signed_b),
            Int::GreaterUnsigned => mask(a > b),
        })
    }
}

/// A load or store of 1 to 16 bytes, which are in the register at [`Access::position`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// How many bytes.
    pub size: u8,
    /// What the address is promised to be a multiple of: 1, 2, 4, 8 or 16.
    pub align: u8,
    /// Whether it must happen exactly as written.
    pub volatile: bool,
    /// What it moves.
    pub cargo: Cargo,
}

impl Access {
    /// The byte of a register where a datum of `size` bytes starts: its preferred slot.
    pub fn position(size: u32) -> u32 {
        if size <= 2 { 4 - size } else { 0 }
    }
}

/// A routine of the linker's runtime library, by libgcc's name for it. All are pure and return one register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Routine(pub &'static str);

/// What an instruction does with its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Anything at all.
    Undefined,
    /// What an object holds before it is written: anything, but the checker follows it. The number is
    /// an index into [`Module::objects`](super::Module::objects).
    Unwritten(u32),
    /// A slot's object comes into scope, unwritten.
    Begin(Slot),
    /// It goes out of scope.
    End(Slot),
    /// Tells the checker what the code around it does.
    Effect(Effect),
    /// `[value]` or `[value, mask]`: gives a number to this one of [`Module::marks`](super::Module::marks),
    /// unless the mask is zero.
    Count(u32),
    /// A whole register, byte 0 the most significant. A scalar is repeated to fill it.
    Constant(u128),
    /// The address of a symbol, plus an offset.
    Address(Symbol, i32),
    /// The address of a stack slot.
    SlotAddress(Slot),
    /// A parameter of a block. Those of the entry block are the function's argument quadwords.
    Parameter,
    /// Its argument. Passes leave these for the next rewrite to remove. One that stays is a move.
    Copy,
    /// Its argument, an address that is promised to be a multiple of 16. If it is not, accesses
    /// through it ignore its low four bits, as `lqd` does; code that loads unaligned vectors relies
    /// on that.
    Aligned,
    /// `[pointer, key]`: the pointer, which is promised to lead into this region.
    Within(Region),
    /// Nothing in particular, but another each time that it runs. It tells one call from the next.
    Token,
    /// Its argument, but not known to be. It stays where it is, and is never removed.
    Fence,
    /// `[word]`: halts if it is zero.
    HaltIfZero,
    /// Integer arithmetic on two words.
    Int(Int),
    /// Extends the sign of a word's low byte (1) or halfword (2).
    SignExtend(u8),
    /// `[mask, if_set, if_clear]`, where the mask is a word of all ones or zero.
    Select,
    /// Picks bytes from two registers.
    Permute(Pattern),
    /// An SPU instruction and its immediate, on the sources that it reads of `ra`, `rb`, `rc`, `rt`.
    /// It is never a load, store or branch.
    Spu(Opcode, i32),
    /// `[address]`
    Load(Access),
    /// `[address, value]`
    Store(Access),
    /// `[address]`, whose low four bits are ignored; or `[address, mask]`, which reads nothing of the
    /// program's if the mask is zero.
    LoadQuad {
        /// Whether it must happen exactly as written.
        volatile: bool,
    },
    /// `[address, value]` or `[address, value, mask]`, likewise.
    StoreQuad {
        /// Whether it must happen exactly as written.
        volatile: bool,
    },
    /// A call of a symbol, or else of its first argument. The arguments are those that go in registers,
    /// and the results are the [`Op::Result`]s right after it.
    Call(Option<Symbol>),
    /// A call of the runtime.
    Runtime(Routine),
    /// Inline assembly, by its index in the function. Its outputs are [`Op::Result`]s too.
    Asm(u32),
    /// One of the results of its argument.
    Result(u8),
    /// The stack pointer as the caller left it.
    EntryStack,
    /// The stack pointer now.
    StackPointer,
    /// `[address]`: moves the stack pointer there, with its back chain.
    SetStackPointer,
    /// `[stack pointer]`: the lowest address above it that calls do not use.
    AboveCallArea,
}

impl Op {
    /// The constant that repeats a word.
    pub fn word(word: u32) -> Op {
        Op::Constant(u128::from(word) * (u128::MAX / u128::from(u32::MAX)))
    }

    /// Whether it has no arguments and is the same all through a call. These gather in the entry
    /// block, and the code generator makes each where it is needed.
    pub fn is_leaf(&self) -> bool {
        matches!(
            self,
            Op::Undefined | Op::Constant(_) | Op::Address(..) | Op::SlotAddress(_) | Op::EntryStack
        )
    }

    /// Whether its result depends on its arguments alone, and it does nothing else.
    pub fn is_pure(&self) -> bool {
        match self {
            Op::Int(_) | Op::SignExtend(_) | Op::Select | Op::Permute(_) | Op::Runtime(_) => true,
            Op::Copy | Op::Aligned | Op::Within(_) | Op::AboveCallArea => true,
            Op::Spu(opcode, _) => is_pure_instruction(*opcode),
            _ => self.is_leaf(),
        }
    }

    /// Whether it gives its first argument, and only says something about it.
    pub fn is_promise(&self) -> bool {
        matches!(self, Op::Aligned | Op::Within(_))
    }

    /// Whether no memory access may move across it.
    pub fn is_barrier(&self) -> bool {
        match self {
            Op::Call(_) | Op::Asm(_) | Op::StackPointer | Op::SetStackPointer => true,
            // The call that takes the struct follows, and keeps its stores alive.
            Op::Effect(effect) => *effect != Effect::Send,
            Op::Spu(opcode, _) => !is_pure_instruction(*opcode),
            _ => false,
        }
    }

    /// Whether it is a volatile load or store.
    pub fn is_volatile(&self) -> bool {
        match *self {
            Op::Load(access) | Op::Store(access) => access.volatile,
            Op::LoadQuad { volatile } | Op::StoreQuad { volatile } => volatile,
            _ => false,
        }
    }

    /// Whether it is a load of either kind.
    pub fn is_load(&self) -> bool {
        matches!(self, Op::Load(_) | Op::LoadQuad { .. })
    }

    /// Whether it is a store of either kind.
    pub fn is_store(&self) -> bool {
        matches!(self, Op::Store(_) | Op::StoreQuad { .. })
    }

    /// Whether it is an [`Op::Count`].
    pub fn is_count(&self) -> bool {
        matches!(self, Op::Count(_))
    }

    /// Whether it must happen even if nothing uses its result.
    pub fn has_effect(&self) -> bool {
        self.is_barrier()
            || self.is_store()
            || self.is_volatile()
            || self.is_count()
            || matches!(
                self,
                Op::HaltIfZero | Op::Fence | Op::Begin(_) | Op::End(_) | Op::Effect(_)
            )
    }

    /// The slot whose object it begins or ends.
    pub fn scoped_slot(&self) -> Option<Slot> {
        match *self {
            Op::Begin(slot) | Op::End(slot) => Some(slot),
            _ => None,
        }
    }

    /// The same operation on another slot, if it names one.
    pub(crate) fn with_slot(self, renumber: impl FnOnce(Slot) -> Option<Slot>) -> Op {
        match self {
            Op::SlotAddress(slot) => renumber(slot).map_or(Op::Undefined, Op::SlotAddress),
            Op::Begin(slot) => renumber(slot).map_or(Op::Undefined, Op::Begin),
            Op::End(slot) => renumber(slot).map_or(Op::Undefined, Op::End),
            op => op,
        }
    }
}

fn is_pure_instruction(opcode: Opcode) -> bool {
    opcode.writes_rt()
        && opcode != Opcode::Fscrrd
        && !matches!(opcode.class(), Class::Channel | Class::Absent)
}

/// An `asm` statement. It is always taken to be volatile and to touch any memory, and no output
/// shares a register with an input unless tied to it.
#[derive(Clone, Debug, Default)]
pub struct Asm {
    /// The template.
    pub pieces: Vec<AsmPiece>,
    /// How many registers it writes.
    pub outputs: u8,
    /// How each input is passed.
    pub inputs: Vec<AsmInput>,
    /// The registers that it overwrites.
    pub clobbers: Vec<u8>,
}

/// A part of an [`Asm`]'s template.
#[derive(Clone, Debug)]
pub enum AsmPiece {
    /// Text as it stands.
    Text(String),
    /// The register of an output.
    Output(usize),
    /// The register or value of an input.
    Input(usize),
    /// `%=`: a number that differs in each copy of the statement.
    Unique,
}

/// How an input reaches an [`Asm`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AsmInput {
    /// In some register.
    Register,
    /// In the register of this output.
    Tied(usize),
    /// In the text. It is an error unless it comes to a number or a symbol's address.
    Immediate,
}
