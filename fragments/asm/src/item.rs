//! What a code generator hands over in place of text, and the text that means the same.

use std::fmt::{self, Write};

use spu_isa::{Instruction, Opcode, Operand};

use crate::object::SectionKind;

/// A label, directive or instruction that needs no parsing. It displays as assembly in GNU syntax,
/// without a final newline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    /// `.file`: gives a source file a number.
    File {
        /// Counted from 1.
        number: u32,
        /// The file's name.
        name: String,
    },
    /// `.loc`: the source line of the code that follows.
    Line {
        /// The number of an earlier [`Item::File`].
        file: u32,
        /// Counted from 1; 0 is no line.
        line: u32,
    },
    /// `.section`: where what follows goes.
    Section {
        /// The section's name.
        name: String,
        /// What it holds, unless its name says otherwise.
        kind: SectionKind,
        /// Whether it is linked even if nothing refers to it.
        retained: bool,
    },
    /// `.align`: pads to a multiple of this power of two.
    Align(u32),
    /// `.global`
    Global(String),
    /// `.weak`
    Weak(String),
    /// `.comm`: zero-filled data that other objects may define too.
    Common {
        /// Its symbol.
        name: String,
        /// In bytes.
        size: u32,
        /// In bytes.
        alignment: u32,
    },
    /// `.type`, which only other assemblers need.
    Type {
        /// The symbol.
        name: String,
        /// Whether it is a function, and not data.
        is_function: bool,
    },
    /// Defines a symbol here.
    Label(String),
    /// `.set`: defines a symbol as another.
    Alias {
        /// The new symbol.
        name: String,
        /// The one that it stands for.
        target: String,
    },
    /// `.size`
    Size {
        /// The symbol.
        name: String,
        /// Its size in bytes, or `None` if it reaches to here.
        bytes: Option<u32>,
    },
    /// `.ascii`
    Bytes(Vec<u8>),
    /// `.zero`: so many zero bytes.
    Zeros(u32),
    /// `.octa`
    Quadword(u128),
    /// `.long`: a word that holds an address.
    Pointer(Address),
    /// An instruction.
    Instruction {
        /// Its opcode, registers and immediate. Its `features` and `hinted` are not used.
        instruction: Instruction,
        /// The address that takes the place of the immediate.
        address: Option<Address>,
        /// For a hint, the label of its branch.
        hinted: Option<String>,
    },
    /// Inline assembly, which is parsed.
    Text(String),
}

/// A symbol's address plus an offset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    /// The symbol's name.
    pub symbol: String,
    /// In bytes.
    pub offset: i32,
}

impl From<String> for Address {
    fn from(symbol: String) -> Address {
        Address { symbol, offset: 0 }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset {
            0 => out.write_str(&self.symbol),
            offset => write!(out, "{}{offset:+}", self.symbol),
        }
    }
}

/// The flags with which `.section` asks for a kind. Only its name makes a section zero-filled.
pub(crate) fn section_flags(kind: SectionKind, retained: bool) -> String {
    let flags = match kind {
        SectionKind::Code => "ax",
        SectionKind::ReadOnly => "a",
        SectionKind::Data | SectionKind::Zeros => "aw",
    };
    flags.to_owned() + if retained { "R" } else { "" }
}

/// The mnemonic and operands with which an instruction is written.
pub(crate) fn spelling(
    instruction: &Instruction,
    has_address: bool,
) -> (&'static str, &'static [Operand]) {
    match instruction.opcode {
        Opcode::Ori if instruction.imm == 0 && !has_address => ("lr", &[Operand::Rt, Operand::Ra]),
        Opcode::Nop if instruction.rt == 0 => ("nop", &[]),
        opcode => (opcode.mnemonic(), opcode.operands()),
    }
}

impl fmt::Display for Item {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Item::File { number, name } => {
                write!(out, "\t.file\t{number} {}", Quoted(name.as_bytes()))
            }
            Item::Line { file, line } => write!(out, "\t.loc\t{file} {line}"),
            Item::Section { name, kind, retained } => {
                write!(out, "\n\t.section\t{name},\"{}\"", section_flags(*kind, *retained))
            }
            Item::Align(power) => write!(out, "\t.align\t{power}"),
            Item::Global(name) => write!(out, "\t.global\t{name}"),
            Item::Weak(name) => write!(out, "\t.weak\t{name}"),
            Item::Common { name, size, alignment } => {
                write!(out, "\t.comm\t{name},{size},{alignment}")
            }
            Item::Type { name, is_function: true } => write!(out, "\t.type\t{name},@function"),
            Item::Type { name, is_function: false } => write!(out, "\t.type\t{name},@object"),
            Item::Label(name) => write!(out, "{name}:"),
            Item::Alias { name, target } => write!(out, "\t.set\t{name},{target}"),
            Item::Size { name, bytes: Some(bytes) } => write!(out, "\t.size\t{name},{bytes}"),
            Item::Size { name, bytes: None } => write!(out, "\t.size\t{name},.-{name}"),
            Item::Bytes(bytes) => {
                for (index, chunk) in bytes.chunks(32).enumerate() {
                    let separator = if index == 0 { "" } else { "\n" };
                    write!(out, "{separator}\t.ascii\t{}", Quoted(chunk))?;
                }
                Ok(())
            }
            Item::Zeros(count) => write!(out, "\t.zero\t{count}"),
            Item::Quadword(bits) => write!(out, "\t.octa\t{bits:#034x}"),
            Item::Pointer(address) => write!(out, "\t.long\t{address}"),
            Item::Instruction { instruction, address, hinted } => {
                write_instruction(out, instruction, address.as_ref(), hinted.as_deref())
            }
            Item::Text(text) => write!(out, "\t{text}"),
        }
    }
}

fn write_instruction(
    out: &mut fmt::Formatter<'_>,
    instruction: &Instruction,
    address: Option<&Address>,
    hinted: Option<&str>,
) -> fmt::Result {
    let immediate: &dyn fmt::Display = match address {
        Some(address) => address,
        None => &instruction.imm,
    };
    let (mnemonic, operands) = spelling(instruction, address.is_some());
    write!(out, "\t{mnemonic}")?;
    for (position, operand) in operands.iter().enumerate() {
        out.write_char(if position == 0 { '\t' } else { ',' })?;
        match operand {
            Operand::Rt => write!(out, "${}", instruction.rt)?,
            Operand::Ra => write!(out, "${}", instruction.ra)?,
            Operand::Rb => write!(out, "${}", instruction.rb)?,
            Operand::Rc => write!(out, "${}", instruction.rc)?,
            Operand::QuadOffset | Operand::ByteOffset => {
                write!(out, "{immediate}(${})", instruction.ra)?
            }
            Operand::Channel => write!(out, "$ch{immediate}")?,
            Operand::Spr => write!(out, "$sp{immediate}")?,
            Operand::HintedBranch => out.write_str(hinted.unwrap_or("0"))?,
            _ => write!(out, "{immediate}")?,
        }
    }
    Ok(())
}

/// Bytes as a string literal.
struct Quoted<'a>(&'a [u8]);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_char('"')?;
        for &byte in self.0 {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => out.write_char(byte.into())?,
                _ => write!(out, "\\{byte:03o}")?,
            }
        }
        out.write_char('"')
    }
}
