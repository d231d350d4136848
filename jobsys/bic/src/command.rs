//! The command set, stated once for the compiler, the disassembler and both runners.

use crate::value::Type::{self, Buffer as B, Float as F, Int as I};

/// The most register operands that a command has.
pub const MAX_REGISTERS: usize = 5;

/// What follows a command's opcode byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// One byte.
    Register,
    /// One byte.
    Port,
    /// Two bytes.
    Count,
    /// Eight bytes.
    Integer,
    /// Eight bytes.
    Float,
    /// Two bytes: a location in the code.
    Label,
    /// Two bytes of length, then that many.
    Text,
}

/// One way to call a function: the types of its operands, and of what it leaves in register 0.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    pub inputs: &'static [Type],
    pub output: Option<Type>,
}

/// How a command is written and what it needs.
#[derive(Clone, Copy, Debug)]
pub enum Form {
    /// Every operand is a register that is read. It fails only on a wrong type.
    Function(&'static [Signature]),
    /// A function that can also fail on its operands' values.
    Checked(&'static [Signature]),
    /// A jump that depends on the number in register 0.
    Branch,
    /// Each runner treats it on its own.
    Special(&'static [Operand]),
}

const fn gives(inputs: &'static [Type], output: Type) -> Signature {
    Signature { inputs, output: Some(output) }
}

const fn effect(inputs: &'static [Type]) -> Signature {
    Signature { inputs, output: None }
}

const NUMBER: &[Signature] = &[gives(&[I], I), gives(&[F], F)];
const NUMBERS: &[Signature] = &[gives(&[I, I], I), gives(&[F, F], F)];
const FLOAT: &[Signature] = &[gives(&[F], F)];
const FLOATS: &[Signature] = &[gives(&[F, F], F)];
const INTS: &[Signature] = &[gives(&[I, I], I)];
const GET_INT: &[Signature] = &[gives(&[B, I], I)];
const GET_FLOAT: &[Signature] = &[gives(&[B, I], F)];
const SET_INT: &[Signature] = &[effect(&[B, I, I])];
const SET_FLOAT: &[Signature] = &[effect(&[B, I, F])];

macro_rules! commands {
    ($($variant:ident $name:literal $form:expr;)*) => {
        /// A command. Its number is its byte in saved programs, so new ones go last.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Opcode { $($variant),* }

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Opcode::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Opcode::$variant => $name),* }
            }

            pub fn form(self) -> Form {
                use {Form::*, Operand::*};
                match self { $(Opcode::$variant => const { $form }),* }
            }
        }
    };
}

commands! {
    End "end" Special(&[]);
    Reserve "regioalloc" Special(&[Count, Count]);
    PortIn "sinr" Special(&[Port, Register]);
    PortOut "srout" Special(&[Port, Register]);
    SetInt "rcpi" Special(&[Register, Integer]);
    SetFloat "rcpf" Special(&[Register, Float]);
    SetText "rcps" Special(&[Register, Text]);
    SetLabel "rcpl" Special(&[Register, Label]);
    Copy "rcpr" Special(&[Register, Register]);
    Allocate "rpalloc" Special(&[Register, Register]);
    Free "rpfree" Special(&[Register]);
    StoreLocation "rstorloc" Special(&[]);
    JumpRegister "jumpr" Special(&[]);
    Jump "jump" Special(&[Label]);
    JumpZero "jumpp" Branch;
    JumpPositive "jumppn" Branch;
    JumpNegative "jumpnn" Branch;
    JumpNotZero "jumpnz" Branch;
    JumpAtLeastZero "jumpge" Branch;
    JumpAtMostZero "jumple" Branch;

    Add "radd" Function(NUMBERS);
    Subtract "rsub" Function(NUMBERS);
    Multiply "rmul" Function(NUMBERS);
    Divide "rdiv" Checked(NUMBERS);
    Remainder "rmod" Checked(NUMBERS);
    Minimum "rmin" Function(NUMBERS);
    Maximum "rmax" Function(NUMBERS);
    Compare "rcmp" Function(&[gives(&[I, I], I), gives(&[F, F], I)]);
    Negate "rneg" Function(NUMBER);
    Absolute "rabs" Function(NUMBER);

    And "rand" Function(INTS);
    Or "ror" Function(INTS);
    Xor "rxor" Function(INTS);
    Not "rnot" Function(&[gives(&[I], I)]);
    ShiftLeft "rshl" Function(INTS);
    ShiftRight "rshr" Function(INTS);
    ShiftRightUnsigned "rushr" Function(INTS);

    FloatToInt "rftoi" Function(&[gives(&[F], I)]);
    IntToFloat "ritof" Function(&[gives(&[I], F)]);
    Fraction "rfrac" Function(FLOAT);
    Floor "rfloor" Function(FLOAT);
    Ceiling "rceil" Function(FLOAT);
    Round "rround" Function(FLOAT);
    SquareRoot "rsqrt" Function(FLOAT);
    Sine "rsin" Function(FLOAT);
    Cosine "rcos" Function(FLOAT);
    Tangent "rtan" Function(FLOAT);
    ArcSine "rasin" Function(FLOAT);
    ArcCosine "racos" Function(FLOAT);
    ArcTangent "ratan2" Function(FLOATS);
    Exponential "rexp" Function(FLOAT);
    Logarithm "rlog" Function(FLOAT);
    Power "rpow" Function(FLOATS);

    GetU8 "rpgb" Checked(GET_INT);
    GetI8 "rpgi8" Checked(GET_INT);
    GetU16 "rpgu16" Checked(GET_INT);
    GetI16 "rpgi16" Checked(GET_INT);
    GetU32 "rpgu32" Checked(GET_INT);
    GetI32 "rpgi32" Checked(GET_INT);
    GetI64 "rpgi64" Checked(GET_INT);
    GetF32 "rpgf32" Checked(GET_FLOAT);
    GetF64 "rpgf" Checked(GET_FLOAT);
    Set8 "rpsb" Checked(SET_INT);
    Set16 "rpsi16" Checked(SET_INT);
    Set32 "rpsi32" Checked(SET_INT);
    Set64 "rpsi64" Checked(SET_INT);
    SetF32 "rpsf32" Checked(SET_FLOAT);
    SetF64 "rpsf" Checked(SET_FLOAT);
    Length "rplen" Function(&[gives(&[B], I)]);
    CopyBytes "rpcopy" Checked(&[effect(&[B, I, B, I, I])]);
    Concatenate "rpcat" Checked(&[gives(&[B, B], B)]);
    CompareBytes "rpcmp" Checked(&[gives(&[B, B], I)]);
    GetString "rpgs" Checked(&[gives(&[B, I], B)]);
    SetString "rpss" Checked(&[gives(&[B, I, B], I)]);
    IntToString "ritos" Checked(&[gives(&[I], B)]);
}

impl Opcode {
    /// The command of this name, in either case.
    pub fn from_name(name: &str) -> Option<Opcode> {
        Self::ALL.iter().copied().find(|opcode| opcode.name().eq_ignore_ascii_case(name))
    }

    pub fn operands(self) -> &'static [Operand] {
        match self.form() {
            Form::Function(signatures) | Form::Checked(signatures) => {
                &[Operand::Register; MAX_REGISTERS][..signatures[0].inputs.len()]
            }
            Form::Branch => &[Operand::Label],
            Form::Special(operands) => operands,
        }
    }

    /// The types allowed in the registers that [`Command::typed_inputs`] lists.
    pub fn signatures(self) -> &'static [Signature] {
        match (self, self.form()) {
            (_, Form::Function(signatures) | Form::Checked(signatures)) => signatures,
            (_, Form::Branch) => const { &[effect(&[I]), effect(&[F])] },
            (Opcode::Allocate | Opcode::JumpRegister, _) => const { &[effect(&[I])] },
            (Opcode::Free, _) => const { &[effect(&[B])] },
            (_, Form::Special(_)) => const { &[effect(&[])] },
        }
    }
}

/// A decoded command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Command {
    pub opcode: Opcode,
    /// The register and port operands, in order.
    pub registers: [u8; MAX_REGISTERS],
    /// Where the command starts in the code.
    pub location: u16,
    /// The bits of a number; the index of a label's command; the length of a text; or two counts.
    pub literal: u64,
}

impl Command {
    /// The registers whose types matter.
    pub fn typed_inputs(&self) -> &[u8] {
        match (self.opcode, self.opcode.form()) {
            (_, Form::Branch) | (Opcode::JumpRegister, _) => &[0],
            (Opcode::Allocate, _) => &self.registers[1..2],
            _ => &self.registers[..self.opcode.signatures()[0].inputs.len()],
        }
    }

    /// The index of the command that its label operand names.
    pub fn target(&self) -> Option<usize> {
        self.opcode.operands().contains(&Operand::Label).then_some(self.literal as usize)
    }
}
