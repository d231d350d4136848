//! What the assembler makes of one source file, and the linker takes.

use std::ops::Range;

use spu_isa::image::SourceLine;
use spu_isa::{Instruction, Opcode};
use spu_source::SourceFile;

use crate::relocation::RelocationKind;

/// An assembled source file.
#[derive(Debug)]
pub(crate) struct Unit {
    /// The file that the user wrote: for compiled code, the C file.
    pub source: SourceFile,
    pub sections: Vec<Section>,
    pub symbols: Vec<Symbol>,
    /// For compiled code, its types, globals and functions.
    pub declarations: Option<spu_cc::debug::Unit>,
}

impl Unit {
    /// Whether its code reads or writes the FPSCR.
    pub fn uses_fpscr(&self) -> bool {
        let code = self.sections.iter().filter(|section| section.kind == SectionKind::Code);
        code.flat_map(|section| section.bytes.as_chunks().0)
            .filter_map(|&word| Instruction::decode(u32::from_be_bytes(word)))
            .any(|instruction| matches!(instruction.opcode, Opcode::Fscrrd | Opcode::Fscrwr))
    }
}

/// What a section holds. The linker places the kinds in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SectionKind {
    Code,
    ReadOnly,
    Data,
    Zeros,
}

impl SectionKind {
    pub const ALL: [Self; 4] = [Self::Code, Self::ReadOnly, Self::Data, Self::Zeros];

    pub fn name(self) -> &'static str {
        match self {
            Self::Code => ".text",
            Self::ReadOnly => ".rodata",
            Self::Data => ".data",
            Self::Zeros => ".bss",
        }
    }

    /// Fills `bytes`, which start on an instruction pair, up to `length`. Code gets the no-op of
    /// each slot's own pipe, so that the padding dual-issues.
    pub fn pad(self, bytes: &mut Vec<u8>, length: usize) {
        if self == Self::Code {
            bytes.resize(bytes.len().next_multiple_of(4).min(length), 0);
            while bytes.len() + 4 <= length {
                let no_op = if bytes.len().is_multiple_of(8) { Opcode::Nop } else { Opcode::Lnop };
                bytes.extend(Instruction::new(no_op).encode().to_be_bytes());
            }
        }
        bytes.resize(length, 0);
    }
}

#[derive(Debug)]
pub(crate) struct Section {
    pub name: String,
    pub kind: SectionKind,
    pub alignment: u32,
    pub size: u32,
    /// Empty for [`SectionKind::Zeros`].
    pub bytes: Vec<u8>,
    /// Whether it is linked even if nothing refers to it.
    pub retained: bool,
    pub relocations: Vec<Relocation>,
    /// In order of offset.
    pub lines: Vec<(Range<u32>, SourceLine)>,
}

impl Section {
    /// Whether it belongs at address 0, where an interrupt enters with no reference to show for it.
    pub fn is_interrupt_handler(&self) -> bool {
        self.name == ".interrupt"
    }
}

/// A field that depends on where the linker puts something.
#[derive(Debug)]
pub(crate) struct Relocation {
    pub offset: u32,
    pub kind: RelocationKind,
    pub target: Target,
    pub addend: i32,
    pub line: Option<SourceLine>,
}

/// An index into the unit's sections or symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Section(usize),
    Symbol(usize),
}

#[derive(Debug)]
pub(crate) struct Symbol {
    pub name: String,
    /// `None` if another unit must define it.
    pub definition: Option<Definition>,
    pub binding: Binding,
    pub size: u32,
    /// What compiled code takes its address to be a multiple of, wherever it is defined.
    pub assumed_alignment: u32,
    pub line: Option<SourceLine>,
}

impl Symbol {
    /// Whether it is a `.L` or numeric label, which is left out of the output.
    pub fn is_temporary(&self) -> bool {
        self.binding == Binding::Local
            && (self.name.starts_with(".L") || self.name.starts_with(|c: char| c.is_ascii_digit()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Definition {
    Constant(i64),
    Label { section: usize, offset: i64 },
}

/// Who can see a symbol. Of two definitions with one name, the greater binding wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Binding {
    Local,
    Weak,
    Common,
    Global,
}
