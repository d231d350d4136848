//! A program placed in the local store: what a loader makes and a simulator runs.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::checks::SideTable;

/// Code and data at their final local-store addresses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Image {
    /// The contents, in address order. They do not overlap, and lie inside the local store.
    pub segments: Vec<Segment>,
    /// The address of the first instruction.
    pub entry: u32,
    /// Names and source lines for those addresses.
    pub debug: DebugInfo,
}

impl Image {
    /// The word that is loaded at `address`, if it is in a segment's bytes.
    pub fn word_at(&self, address: u32) -> Option<u32> {
        let segment = self.segments.iter().find(|segment| segment.range().contains(&address))?;
        let bytes = segment.bytes.get((address - segment.address) as usize..)?;
        bytes.first_chunk().copied().map(u32::from_be_bytes)
    }

    /// The first address above every segment.
    pub fn end(&self) -> u32 {
        self.segments.iter().map(|segment| segment.range().end).max().unwrap_or(0)
    }
}

/// One stretch of an [`Image`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Segment {
    /// Where it starts.
    pub address: u32,
    /// Its initial contents.
    pub bytes: Vec<u8>,
    /// How many zero bytes follow them.
    pub zeros: u32,
    /// Whether it holds data that the program changes.
    pub writable: bool,
}

impl Segment {
    /// The addresses that it covers.
    pub fn range(&self) -> Range<u32> {
        self.address..self.address + self.bytes.len() as u32 + self.zeros
    }
}

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceLine {
    /// The file, named as it was to the build.
    pub file: Arc<str>,
    /// The line, from 1.
    pub line: u32,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A named function or object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// Its name.
    pub name: String,
    /// Its address.
    pub address: u32,
    /// Its size in bytes; 0 for a bare label.
    pub size: u32,
}

/// Names and source lines by local-store address.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DebugInfo {
    /// In address order, without overlap. The toolchain's own library has no lines, so that a
    /// fault inside it is reported at the line that called it.
    pub lines: Vec<(Range<u32>, SourceLine)>,
    /// In address order.
    pub symbols: Vec<Symbol>,
    /// The text of the files in `lines`, by name, where it is known to be what was built.
    pub sources: BTreeMap<Arc<str>, Arc<str>>,
    /// The DWARF of each file that the image was loaded from, for a debugger.
    pub dwarf: Vec<Dwarf>,
    /// What the compiler tells the memory checker.
    pub checks: SideTable,
}

/// The debugging sections of one ELF file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dwarf {
    /// Each one's contents, by its name.
    pub sections: Arc<BTreeMap<&'static str, Vec<u8>>>,
    /// What is added to every address in them.
    pub base: u32,
}

impl DebugInfo {
    /// The source line of the instruction at `address`.
    pub fn line(&self, address: u32) -> Option<&SourceLine> {
        let (range, line) =
            self.lines.get(self.lines.partition_point(|(range, _)| range.end <= address))?;
        range.contains(&address).then_some(line)
    }

    /// The text of a line, if its file is among the `sources`.
    pub fn source_text(&self, line: &SourceLine) -> Option<&str> {
        self.sources.get(&line.file)?.lines().nth(line.line.checked_sub(1)? as usize)
    }

    /// The symbol that covers `address`, or else the bare label just before it.
    pub fn symbol_at(&self, address: u32) -> Option<&Symbol> {
        let before = &self.symbols[..self.symbols.partition_point(|s| s.address <= address)];
        let covering = before.iter().rev().find(|s| address - s.address < s.size);
        covering.or(before.last().filter(|symbol| symbol.size == 0))
    }

    /// The symbol with this name.
    pub fn symbol(&self, name: &str) -> Option<&Symbol> {
        self.symbols.iter().find(|symbol| symbol.name == name)
    }
}
