//! The linker: finds the entry, follows references from it, and places what they reach.

mod entry;
mod gather;
mod group;
mod layout;
mod merge;
mod resolve;

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use spu_asm::RelocationKind;
use spu_asm::object::{Object, SectionKind};
use spu_isa::checks::SideTable;
use spu_isa::image::{SourceLine, Symbol};

pub(crate) use self::gather::{Members, gather, join_library};
use self::layout::Layout;
pub(crate) use self::merge::merge;
use self::resolve::Resolver;
use crate::elf::Role;
use crate::error::BuildError;
use crate::library::Library;
use crate::settings::LinkSettings;
use crate::translate::Translator;

/// A fragment or program with its addresses. A fragment's start at 0.
pub(crate) struct Linked {
    pub role: Role,
    pub entry: u32,
    /// The contents from address 0 to the end of `.data`.
    pub memory: Vec<u8>,
    /// The addresses of each of [`SectionKind::ALL`].
    pub sections: [Range<u32>; 4],
    pub symbols: Vec<LinkedSymbol>,
    /// Empty for a program, unless it was asked to keep them.
    pub relocations: Vec<LoadRelocation>,
    /// The user's own units.
    pub units: Vec<LinkedUnit>,
    pub checks: SideTable,
}

/// A field of a linked fragment that changes with the address it is loaded at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LoadRelocation {
    pub place: u32,
    pub kind: RelocationKind,
    pub target: i64,
    /// Whether the target lies within the fragment. Loading needs only the relocations in which either
    /// this holds or the kind is relative, and not both.
    pub target_moves: bool,
}

pub(crate) struct LinkedSymbol {
    pub symbol: Symbol,
    pub section: SectionKind,
    pub global: bool,
    /// The index of the unit that defines it.
    pub unit: usize,
}

pub(crate) struct LinkedUnit {
    pub unit: Arc<Object>,
    /// In address order.
    pub lines: Vec<(Range<u32>, SourceLine)>,
    /// For compiled code, the address of each label that was linked, temporary ones included.
    labels: FxHashMap<String, u32>,
}

impl LinkedUnit {
    pub fn address_of(&self, label: &str) -> Option<u32> {
        self.labels.get(label).copied()
    }
}

/// A section or a symbol: the index of its unit, and its index in that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Id {
    unit: usize,
    index: usize,
}

pub(crate) fn link(
    mut units: Vec<Object>,
    library: Library,
    role: Role,
    settings: &LinkSettings,
    translator: &mut Translator,
) -> Result<Linked, BuildError> {
    units.iter_mut().flat_map(|unit| &mut unit.sections).for_each(group::unify_kind);
    let mut resolver = Resolver::new(units, library, settings, translator)?;
    let entry = resolver.entry(role)?;
    resolver.mark_from(entry)?;
    Layout::new(&resolver, role, entry)?.fill(&mut resolver, entry)
}
