//! Relocatable objects: what a source file becomes, and the linker takes.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use spu_isa::image::SourceLine;
use spu_isa::{Instruction, Opcode};
use spu_source::SourceFile;

use crate::relocation::RelocationKind;
use crate::{checks, debug};

/// The code and data of one source file, before they have addresses.
#[derive(Clone, Debug)]
pub struct Object {
    /// The file that the user wrote: for compiled code, not its assembly.
    pub source: SourceFile,
    /// In the order in which the linker places those of one kind.
    pub sections: Vec<Section>,
    /// Defined or not.
    pub symbols: Vec<Symbol>,
    /// For compiled code, its types, globals and functions.
    pub declarations: Option<debug::Unit>,
    /// The texts of its `.ident` directives.
    pub idents: BTreeSet<String>,
    /// For compiled code, what it tells the memory checker.
    pub checks: checks::Unit,
    /// What a later link knows its source files by.
    pub checksums: Vec<Checksum>,
}

/// Tells a source file from its namesakes and from its later versions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checksum {
    /// The folder that the object was built in.
    pub folder: String,
    /// The file's name, as source lines have it.
    pub file: String,
    /// A hash of its text.
    pub sum: [u8; 16],
}

impl Object {
    /// An object with no sections and no symbols.
    pub fn named(name: &str) -> Object {
        Object {
            source: SourceFile::new(name, ""),
            sections: Vec::new(),
            symbols: Vec::new(),
            declarations: None,
            idents: BTreeSet::new(),
            checks: checks::Unit::default(),
            checksums: Vec::new(),
        }
    }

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
pub enum SectionKind {
    /// Instructions.
    Code,
    /// Data that never changes.
    ReadOnly,
    /// Data with initial contents.
    Data,
    /// Data that starts as zeros, and takes no room in a file.
    Zeros,
}

impl SectionKind {
    /// Every kind, in order.
    pub const ALL: [Self; 4] = [Self::Code, Self::ReadOnly, Self::Data, Self::Zeros];

    /// The section of a linked file that holds this kind.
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

/// Code or data that the linker places, or drops, as a whole.
#[derive(Clone, Debug)]
pub struct Section {
    /// Such as `.text.main`.
    pub name: String,
    /// What it holds.
    pub kind: SectionKind,
    /// What its address must be a multiple of: a power of two.
    pub alignment: u32,
    /// In bytes.
    pub size: u32,
    /// Empty for [`SectionKind::Zeros`].
    pub bytes: Vec<u8>,
    /// Whether it is linked even if nothing refers to it.
    pub retained: bool,
    /// The words in it that hold addresses.
    pub relocations: Vec<Relocation>,
    /// The source line of each run of bytes, in order of offset.
    pub lines: Vec<(Range<u32>, SourceLine)>,
}

impl Section {
    /// An empty section.
    pub fn new(name: &str, kind: SectionKind) -> Section {
        Section {
            name: name.to_owned(),
            kind,
            alignment: 1,
            size: 0,
            bytes: Vec::new(),
            retained: false,
            relocations: Vec::new(),
            lines: Vec::new(),
        }
    }

    /// The name of the zero-filled section that holds a common symbol.
    pub fn name_for_common(symbol: &str) -> String {
        format!(".bss.{symbol}")
    }

    /// Whether it belongs at address 0, where an interrupt enters with no reference to show for it.
    pub fn is_interrupt_handler(&self) -> bool {
        self.name == ".interrupt"
    }
}

/// A field that depends on where the linker puts something.
#[derive(Clone, Debug)]
pub struct Relocation {
    /// Where its word is in the section.
    pub offset: u32,
    /// Which bits of the word it is.
    pub kind: RelocationKind,
    /// Whose address it takes.
    pub target: Target,
    /// What is added to that address.
    pub addend: i32,
    /// The line to blame if the result does not fit.
    pub line: Option<SourceLine>,
}

/// An index into the object's sections or symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// The start of a section.
    Section(usize),
    /// A symbol.
    Symbol(usize),
}

/// A name that the object defines or refers to.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// Its name.
    pub name: String,
    /// `None` if another object must define it.
    pub definition: Option<Definition>,
    /// Who can see it.
    pub binding: Binding,
    /// In bytes; 0 for a bare label.
    pub size: u32,
    /// What compiled code takes its address to be a multiple of, wherever it is defined.
    pub assumed_alignment: u32,
    /// The line that defines it.
    pub line: Option<SourceLine>,
}

impl Symbol {
    /// A symbol of no size, alignment or line.
    pub fn new(name: &str, definition: Option<Definition>, binding: Binding) -> Symbol {
        let name = name.to_owned();
        Symbol { name, definition, binding, size: 0, assumed_alignment: 1, line: None }
    }

    /// Whether it takes the place of an earlier symbol of its name.
    pub fn outranks(&self, earlier: &Symbol) -> bool {
        let rank = |it: &Symbol| {
            let common_size = if it.binding == Binding::Common { it.size } else { 0 };
            (it.definition.is_some(), it.binding, common_size)
        };
        rank(self) > rank(earlier)
    }

    /// Whether it is a `.L` or numeric label, which is left out of the output.
    pub fn is_temporary(&self) -> bool {
        self.binding == Binding::Local
            && (self.name.starts_with(".L") || self.name.starts_with(|c: char| c.is_ascii_digit()))
    }
}

/// What a symbol stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    /// A number.
    Constant(i64),
    /// An address.
    Label {
        /// An index into [`Object::sections`].
        section: usize,
        /// From the section's start. It need not lie inside.
        offset: i64,
    },
}

/// Who can see a symbol. Of two definitions with one name, the greater binding wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    /// This object alone.
    Local,
    /// Every object. If nothing defines it, it is 0.
    Weak,
    /// Every object. Of several, the largest wins.
    Common,
    /// Every object. Only one may define it.
    Global,
}
