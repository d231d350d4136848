//! A translation unit: its symbols and their definitions.

use spu_asm::debug;

use super::{Function, Mark, Object};

/// A function or an object with static storage, by its index in [`Module::symbols`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(pub u32);

impl Symbol {
    /// Its place in tables that have an entry for each.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Who can see a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// This unit alone. It is left out if nothing uses it.
    Internal,
    /// Every unit.
    External,
    /// Every unit, but another definition may replace it, or none exist.
    Weak,
    /// Every unit, and each that defines it has the same definition, as with a C++ template. So it may be
    /// inlined, and the linker keeps one copy.
    Shared {
        /// Whether other units count on this one's copy. Otherwise it is left out if nothing uses it.
        is_needed: bool,
    },
    /// A copy of another unit's definition: it may be inlined, and is never emitted.
    InlineOnly,
}

/// What a symbol stands for.
#[derive(Clone, Debug)]
pub enum Definition {
    /// Something in another unit.
    Elsewhere,
    /// Code.
    Function(Box<Function>),
    /// An object.
    Data(Data),
    /// Another name for a symbol of this unit.
    Alias(Symbol),
}

/// A symbol with all that is known of it.
#[derive(Clone, Debug)]
pub struct SymbolData {
    /// Its name in assembly, unique in the module.
    pub name: String,
    /// Who can see it.
    pub linkage: Linkage,
    /// What it stands for.
    pub definition: Definition,
    /// The alignment of its address. Objects defined here get at least 16, whatever this says. The
    /// linker checks it of a definition in another unit.
    pub align: u32,
    /// The section that the source asked for.
    pub section: Option<String>,
    /// Whether to emit it even if nothing uses it.
    pub keep: bool,
    /// Whether it is zero-filled data that other units may define too, so that one object results.
    pub is_common: bool,
}

/// The initial contents of an object.
#[derive(Clone, Debug, Default)]
pub struct Data {
    /// Its size in bytes.
    pub size: u32,
    /// Its first bytes; the rest are zero.
    pub bytes: Vec<u8>,
    /// The words that hold addresses.
    pub relocations: Vec<Relocation>,
    /// Whether it never changes: it is constant, and not volatile.
    pub read_only: bool,
    /// What the memory checker calls it, such as "the static `table`".
    pub description: String,
}

/// A word of an object that holds an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where the word is in the object.
    pub offset: u32,
    /// Whose address it holds.
    pub symbol: Symbol,
    /// What is added to that address.
    pub addend: i32,
}

/// A translation unit.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// Every symbol that it defines or mentions.
    pub symbols: Vec<SymbolData>,
    /// The source files. [`Line::file`](super::Line::file) is an index into this.
    pub files: Vec<String>,
    /// Inline assembly that belongs to no function. It comes first, in `.text`.
    pub assembly: Vec<String>,
    /// What a debugger is told of the types and symbols. The code generator adds the `bodies`.
    pub declarations: debug::Unit,
    /// The parameters and locals, by the numbers that [`Scope`](super::Scope)s know them by. A
    /// debugger is not told of one that is `None`.
    pub variables: Vec<Option<Variable>>,
    /// What the memory checker is told of the locals.
    pub objects: Vec<Object>,
    /// The zones and counters. The code generator works out which zones lie within which.
    pub marks: Vec<Mark>,
    /// A bit for each register that only inline assembly may change. Those up to 1, and those from 75
    /// to 79, cannot be reserved.
    pub reserved_registers: u128,
    /// Whether the code is to run at any multiple of 128 bytes from where it is linked. Addresses in its
    /// data do not follow it.
    pub is_position_independent: bool,
}

/// What a debugger is told of a parameter or a local, besides its place.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Its name in the source.
    pub name: String,
    /// Its type, among those of [`Module::declarations`].
    pub ty: debug::TypeId,
    /// The line that declares it.
    pub line: u32,
}

impl Module {
    /// Stands in for an index into [`Module::objects`] where a slot has no name.
    pub const TEMPORARY: u32 = 0x8000_0000;

    /// Adds a symbol that has no definition yet and no known alignment.
    pub fn declare(&mut self, name: impl Into<String>, linkage: Linkage) -> Symbol {
        self.symbols.push(SymbolData {
            name: name.into(),
            linkage,
            definition: Definition::Elsewhere,
            align: 1,
            section: None,
            keep: false,
            is_common: false,
        });
        Symbol(self.symbols.len() as u32 - 1)
    }
}

impl std::ops::Index<Symbol> for Module {
    type Output = SymbolData;

    fn index(&self, symbol: Symbol) -> &SymbolData {
        &self.symbols[symbol.index()]
    }
}

impl std::ops::IndexMut<Symbol> for Module {
    fn index_mut(&mut self, symbol: Symbol) -> &mut SymbolData {
        &mut self.symbols[symbol.index()]
    }
}
