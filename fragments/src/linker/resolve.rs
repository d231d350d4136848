//! Matches references with definitions, drawing in library members, and marks what is used.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use spu_asm::object::{Binding, Definition, Object, Relocation, Section, Symbol, Target};
use spu_asm::point_at;
use spu_isa::image::SourceLine;
use spu_source::{Diagnostic, SourceMap, Span};

use super::Id;
use super::group::Group;
use super::layout::Landmark;
use crate::demangle;
use crate::error::BuildError;
use crate::library::{self, Library};
use crate::settings::LinkSettings;
use crate::translate::Translator;

/// What `start.s` calls, which the linker chooses.
const FIRST_CALL: &str = "__spu_main";

pub(super) struct Resolver<'a> {
    /// The user's units, then library members.
    pub units: Vec<Arc<Object>>,
    pub user_units: usize,
    /// The sections to link.
    pub live: BTreeSet<Id>,
    pub settings: &'a LinkSettings,
    globals: FxHashMap<String, Id>,
    library: Library,
    /// Whether some of the user's code is, so that the library's must be.
    is_position_independent: bool,
    translator: &'a mut Translator,
    map: SourceMap,
}

impl<'a> Resolver<'a> {
    pub fn new(
        units: Vec<Object>,
        library: Library,
        settings: &'a LinkSettings,
        translator: &'a mut Translator,
    ) -> Result<Self, BuildError> {
        let mut resolver = Resolver {
            units: Vec::new(),
            user_units: units.len(),
            live: BTreeSet::new(),
            settings,
            globals: FxHashMap::default(),
            library,
            is_position_independent: units.iter().any(library::is_position_independent),
            translator,
            map: SourceMap::new(),
        };
        units.into_iter().for_each(|unit| resolver.add(Arc::new(unit)));
        resolver.check()?;
        Ok(resolver)
    }

    pub fn symbol(&self, id: Id) -> &Symbol {
        &self.units[id.unit].symbols[id.index]
    }

    pub fn user_symbols(&self) -> impl Iterator<Item = (Id, &Symbol)> {
        self.units[..self.user_units].iter().enumerate().flat_map(|(unit, contents)| {
            contents.symbols.iter().enumerate().map(move |(index, it)| (Id { unit, index }, it))
        })
    }

    pub fn global(&self, name: &str) -> Option<Id> {
        self.globals.get(name).copied()
    }

    /// Lets every unit see a symbol.
    pub fn export(&mut self, id: Id) {
        self.globals.insert(self.symbol(id).name.clone(), id);
    }

    /// The same under another name.
    pub fn export_as(&mut self, name: &str, id: Id) {
        self.globals.insert(name.to_owned(), id);
    }

    /// The definition that a unit's symbol stands for.
    pub fn definition_of(&self, id: Id) -> Option<Id> {
        let symbol = self.symbol(id);
        if symbol.binding == Binding::Local { Some(id) } else { self.global(&symbol.name) }
    }

    /// A library member's definition gives way to any earlier one.
    fn add(&mut self, contents: Arc<Object>) {
        let unit = self.units.len();
        self.units.push(contents.clone());
        for (index, new) in contents.symbols.iter().enumerate() {
            let id = Id { unit, index };
            if new.binding == Binding::Local || new.definition.is_none() {
                continue;
            }
            match self.global(&new.name).map(|earlier| (earlier, self.symbol(earlier))) {
                None => self.export(id),
                Some(_) if unit >= self.user_units => {}
                Some((earlier, old)) => match (old.binding, new.binding) {
                    (Binding::Global, Binding::Global) => self.report_duplicate(earlier, id),
                    _ if new.outranks(old) => self.export(id),
                    _ => {}
                },
            }
        }
    }

    /// The global definition of `name`, from the library if need be.
    pub fn find(&mut self, name: &str) -> Result<Option<Id>, BuildError> {
        if name == FIRST_CALL
            && let Some(id) = self.first_call()?
        {
            self.export_as(name, id);
        }
        while self.global(name).is_none() {
            let mut member = self.library.take_candidate(name, false, self.translator)?;
            if member.is_none() {
                member = library::built_in(name, self.is_position_independent)?;
            }
            if member.is_none() {
                member = self.library.take_candidate(name, true, self.translator)?;
            }
            match member.filter(|member| !self.units.iter().any(|it| Arc::ptr_eq(it, member))) {
                Some(member) => self.add(member),
                None => break,
            }
        }
        Ok(self.global(name))
    }

    /// Whether the user's code may have this symbol from the library.
    fn is_on_offer(&self, name: &str) -> bool {
        !self.settings.lacks_library
            || name.starts_with("__")
            || matches!(name, "memcpy" | "memmove" | "memset" | "memcmp")
    }

    /// The sections of some units that pass a test.
    fn sections_of(&self, units: Range<usize>, is_wanted: impl Fn(&Section) -> bool) -> Vec<Id> {
        let all = units.flat_map(|unit| {
            let sections = self.units[unit].sections.iter().enumerate();
            sections.map(move |(index, section)| (Id { unit, index }, section))
        });
        all.filter(|(_, section)| is_wanted(section)).map(|(id, _)| id).collect()
    }

    /// The sections that are linked even if nothing refers to them.
    fn roots(&mut self) -> Result<Vec<Id>, BuildError> {
        let mut roots = self.sections_of(0..self.user_units, |it| {
            it.retained || it.is_interrupt_handler() || Group::of(it).0.runs_at_start_or_exit()
        });
        for name in &self.settings.wanted {
            roots.extend(self.find(name)?.and_then(|id| self.section_of(id)));
        }
        if self.settings.keeps_globals {
            let globals = self.user_symbols().filter(|(id, symbol)| {
                symbol.binding > Binding::Weak && self.global(&symbol.name) == Some(*id)
            });
            roots.extend(globals.filter_map(|(id, _)| self.section_of(id)));
        }
        Ok(roots)
    }

    /// Marks the entry's section, the roots, and all that they refer to.
    pub fn mark_from(&mut self, entry: Id) -> Result<(), BuildError> {
        let mut pending: Vec<Id> = self.section_of(entry).into_iter().collect();
        pending.extend(self.roots()?);
        pending.reverse();
        let mut known_units = self.user_units;
        // A weak reference draws in no member, but may find one that something else drew in.
        let mut weak = Vec::new();
        let mut missing = FxHashSet::default();
        while !pending.is_empty() && !self.translator.diagnostics.is_full() {
            let section = pending.pop().filter(|&section| self.live.insert(section));
            if let Some(section) = section {
                self.follow(section, &mut pending, &mut weak, &mut missing)?;
            }
            // The library's `_init` has two halves, of which only the first has a name.
            let members = std::mem::replace(&mut known_units, self.units.len())..self.units.len();
            pending.extend(self.sections_of(members, |it| Group::of(it).0.runs_at_start_or_exit()));
            if pending.is_empty() {
                let defined =
                    weak.iter().filter_map(|&id| self.section_of(self.definition_of(id)?));
                pending.extend(defined.filter(|section| !self.live.contains(section)));
            }
        }
        self.check()
    }

    fn follow(
        &mut self,
        Id { unit, index }: Id,
        pending: &mut Vec<Id>,
        weak: &mut Vec<Id>,
        missing: &mut FxHashSet<String>,
    ) -> Result<(), BuildError> {
        let contents = self.units[unit].clone();
        for relocation in &contents.sections[index].relocations {
            let (id, symbol) = match relocation.target {
                Target::Symbol(index) => (Id { unit, index }, &contents.symbols[index]),
                Target::Section(index) => {
                    pending.push(Id { unit, index });
                    continue;
                }
            };
            let name = &*symbol.name;
            if let Some(definition) = self.definition_of(id) {
                pending.extend(self.section_of(definition));
            } else if let Some(sections) = self.sections_behind(name) {
                pending.extend(sections);
            } else if symbol.binding == Binding::Weak {
                weak.push(id);
            } else if !missing.contains(name) {
                let may_search = unit >= self.user_units || self.is_on_offer(name);
                match if may_search { self.find(name)? } else { None } {
                    Some(definition) => pending.extend(self.section_of(definition)),
                    None => {
                        missing.insert(name.to_owned());
                        self.report_undefined(unit, relocation, name);
                    }
                }
            }
        }
        Ok(())
    }

    /// If the linker defines this symbol, the sections that a reference to it keeps.
    fn sections_behind(&self, name: &str) -> Option<Vec<Id>> {
        let Landmark::Bound(group @ Group::Named(_), _) = Landmark::named(name)? else {
            return Some(Vec::new());
        };
        let sections = self.sections_of(0..self.user_units, |it| Group::of(it).0 == group);
        Some(sections).filter(|sections| !sections.is_empty())
    }

    fn section_of(&self, id: Id) -> Option<Id> {
        match self.symbol(id).definition? {
            Definition::Label { section, .. } => Some(Id { unit: id.unit, index: section }),
            Definition::Constant(_) => None,
        }
    }

    pub fn place(&mut self, unit: usize, line: Option<&SourceLine>, word: &str) -> Option<Span> {
        point_at(&mut self.map, &self.translator.loader, &self.units[unit].source, line, word)
    }

    fn place_of_definition(&mut self, id: Id) -> Option<Span> {
        let unit = self.units[id.unit].clone();
        let symbol = &unit.symbols[id.index];
        let first_line = || {
            let Definition::Label { section, offset: 0 } = symbol.definition? else { return None };
            unit.sections[section].lines.first().map(|(_, line)| line)
        };
        self.place(id.unit, symbol.line.as_ref().or_else(first_line), &symbol.name)
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.translator.diagnostics.push(&self.map, diagnostic);
    }

    pub fn has_enough_errors(&self) -> bool {
        self.translator.diagnostics.is_full()
    }

    pub fn check(&self) -> Result<(), BuildError> {
        self.translator.check()
    }

    fn report_duplicate(&mut self, first: Id, second: Id) {
        if self.has_enough_errors() {
            return;
        }
        let message =
            format!("`{}` is defined twice", demangle::signature(&self.symbol(second).name));
        let error = Diagnostic::error(self.place_of_definition(second), message);
        let note = format!("it was first defined in {}", self.units[first.unit].source.name());
        let error = match self.place_of_definition(first) {
            Some(span) => error.note_at(span, note),
            None => error.note(note),
        };
        self.report(error);
    }

    /// Reports that a use of `id` assumes an alignment that its `address` lacks.
    pub fn report_misaligned(&mut self, id: Id, relocation: &Relocation, address: i64) {
        if self.has_enough_errors() {
            return;
        }
        let unit = self.units[id.unit].clone();
        let Symbol { name, assumed_alignment: wanted, .. } = &unit.symbols[id.index];
        let span = self.place(id.unit, relocation.line.as_ref(), name);
        let message = format!(
            "`{name}` is declared with an alignment of {wanted}, but is at address {address:#x}"
        );
        let mut error = Diagnostic::error(span, message);
        if let Some(span) = self.definition_of(id).and_then(|it| self.place_of_definition(it)) {
            error = error.note_at(span, "it is defined here");
        }
        self.report(error.help(format!(
            "put `.balign {wanted}` before its label or `_Alignas({wanted})` on its definition, or \
             declare it as an array of `char`"
        )));
    }

    fn report_undefined(&mut self, unit: usize, relocation: &Relocation, name: &str) {
        if self.has_enough_errors() {
            return;
        }
        let span = self.place(unit, relocation.line.as_ref(), &demangle::name(name));
        let mut error =
            Diagnostic::error(span, format!("undefined symbol `{}`", demangle::signature(name)));
        if span.is_none() {
            let user = relocation.line.as_ref().map(SourceLine::to_string);
            let user = user.unwrap_or_else(|| self.units[unit].source.name().to_string());
            error = error.note(format!("it is used in {user}"));
        }
        let defined = || self.user_symbols().filter(|(_, symbol)| symbol.definition.is_some());
        let error = match defined().find(|(_, symbol)| symbol.name == name) {
            Some((local, _)) => error.help(format!(
                "{} defines it, but not globally: add `.global {name}`, or drop `static`",
                self.units[local.unit].source.name()
            )),
            None if defined().any(|(_, symbol)| {
                demangle::name(&symbol.name) == name || symbol.name == demangle::name(name)
            }) =>
            {
                error.help("one side is C and the other C++: declare it `extern \"C\"` in the C++")
            }
            None if library::built_in_symbols().any(|built_in| built_in == name) => {
                error.help("the C library has it, but the link leaves that out; add `-lc`")
            }
            None => {
                let built_in = library::built_in_symbols().map(|name| -> &str { name });
                error.suggest(name, defined().map(|(_, symbol)| &*symbol.name).chain(built_in))
            }
        };
        self.report(error);
    }
}
