//! Gives the live sections addresses, and fills in the references between them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashMap;
use spu_asm::RelocationKind;
use spu_asm::object::{Definition, Relocation, Section, SectionKind, Target};
use spu_isa::checks::{SideTable, StrayPointer};
use spu_isa::{LOCAL_STORE_SIZE, image};
use spu_source::Diagnostic;

use super::group::Group;
use super::resolve::Resolver;
use super::{Id, Linked, LinkedSymbol, LinkedUnit};
use crate::elf::Role;
use crate::error::BuildError;
use crate::fragment::Fragment;
use crate::linker::LoadRelocation;

/// Where the ABI starts the stack.
const STACK_TOP: u32 = LOCAL_STORE_SIZE - 16;
/// How many symbols the error for too much code and data lists.
const LARGEST_LISTED: usize = 8;

/// A place that the linker has a symbol for, unless an object defines that.
pub(super) enum Landmark<'a> {
    StartOf(SectionKind),
    EndOf(SectionKind),
    /// The start of a group if true, and else its end.
    Bound(Group<'a>, bool),
    At(u32),
}

impl Landmark<'_> {
    pub fn named(symbol: &str) -> Option<Landmark<'_>> {
        Some(match symbol {
            "__executable_start" => Landmark::StartOf(SectionKind::Code),
            "_etext" | "__etext" | "etext" => Landmark::EndOf(SectionKind::Code),
            "_edata" | "edata" => Landmark::EndOf(SectionKind::Data),
            "__bss_start" => Landmark::StartOf(SectionKind::Zeros),
            "_end" | "end" => Landmark::EndOf(SectionKind::Zeros),
            "__stack" => Landmark::At(STACK_TOP),
            _ => Group::bounded_by(symbol).map(|(group, start)| Landmark::Bound(group, start))?,
        })
    }
}

#[derive(Clone, Copy)]
struct Address {
    value: i64,
    /// Whether it moves with a fragment.
    moves: bool,
}

pub(super) struct Layout {
    role: Role,
    /// Each live section and its address, in address order.
    order: Vec<(Id, u32)>,
    addresses: BTreeMap<Id, u32>,
    sections: [Range<u32>; 4],
}

fn section<'a>(resolver: &'a Resolver, id: Id) -> &'a Section {
    &resolver.units[id.unit].sections[id.index]
}

impl Layout {
    /// Sections go in source order, after the interrupt handler and the start-up code if there are
    /// any, and before the other [`Group`]s. Code starts on an instruction pair, and no two data
    /// sections share a quadword, unless they are parts of one table.
    pub fn new(resolver: &Resolver, role: Role, entry: Id) -> Result<Layout, BuildError> {
        let mut live: Vec<Id> = resolver.live.iter().copied().collect();
        live.sort_by_key(|&id| {
            let is_start_up = id.unit == entry.unit && id.unit >= resolver.user_units;
            let section = section(resolver, id);
            (!section.is_interrupt_handler(), !is_start_up, Group::of(section))
        });
        let mut order = Vec::new();
        let mut end = u64::from(resolver.settings.base);
        let mut previous = Group::Plain;
        let sections = SectionKind::ALL.map(|kind| {
            if kind == SectionKind::Data {
                end = end.next_multiple_of(role.segment_alignment().into());
            }
            let start = end;
            for &id in live.iter().filter(|&&id| section(resolver, id).kind == kind) {
                let (group, _) = Group::of(section(resolver, id));
                let continues = std::mem::replace(&mut previous, group) == group;
                let least = match kind {
                    SectionKind::Code => 8,
                    _ if continues && group != Group::Plain => 1,
                    _ => 16,
                };
                end = end.next_multiple_of(section(resolver, id).alignment.max(least).into());
                order.push((id, end as u32));
                end += u64::from(section(resolver, id).size);
            }
            end = end.next_multiple_of(16);
            start as u32..end as u32
        });
        let limit = if role == Role::Fragment { Fragment::MAX_SIZE } else { LOCAL_STORE_SIZE };
        if end > limit.into() {
            return Err(BuildError::TooLarge { size: end, limit, largest: largest(resolver) });
        }
        Ok(Layout { role, addresses: order.iter().copied().collect(), order, sections })
    }

    pub fn fill(&self, resolver: &mut Resolver, entry: Id) -> Result<Linked, BuildError> {
        let mut memory = Vec::new();
        let mut relocations = Vec::new();
        for kind in [SectionKind::Code, SectionKind::ReadOnly, SectionKind::Data] {
            let range = &self.sections[kind as usize];
            memory.resize(range.start as usize, 0);
            for &(id, address) in &self.order {
                if section(resolver, id).kind == kind {
                    kind.pad(&mut memory, address as usize);
                    memory.extend(&section(resolver, id).bytes);
                }
            }
            // Code that runs off its end should stop there, not slide on through no-ops.
            memory.resize(range.end as usize, 0);
        }
        for &(id, address) in &self.order {
            self.check_alignment(resolver, id);
            let unit = resolver.units[id.unit].clone();
            for relocation in &unit.sections[id.index].relocations {
                let place = address + relocation.offset;
                relocations.extend(self.relocate(
                    resolver,
                    id.unit,
                    relocation,
                    place,
                    &mut memory,
                ));
            }
        }
        self.check_assumed_alignments(resolver);
        resolver.check()?;
        let address = self.address_of(resolver, entry).value;
        let code = &self.sections[SectionKind::Code as usize];
        if address % 4 != 0 || !u32::try_from(address).is_ok_and(|it| code.contains(&it)) {
            let name = &resolver.symbol(entry).name;
            return Err(BuildError::NoEntry(format!(
                "there is no instruction at the entry `{name}`"
            )));
        }
        Ok(Linked {
            role: self.role,
            entry: address as u32,
            memory,
            sections: self.sections.clone(),
            symbols: self.symbols(resolver),
            relocations,
            units: (0..resolver.user_units).map(|unit| self.unit(resolver, unit)).collect(),
            checks: self.side_table(resolver),
        })
    }

    fn side_table(&self, resolver: &Resolver) -> SideTable {
        let mut table = SideTable::default();
        for (unit, contents) in resolver.units.iter().enumerate() {
            let labels = self.labels_of(resolver, unit);
            table.merge(contents.checks.link(|label| labels.get(label).copied()));
        }
        for &(id, _) in &self.order {
            let relocations = section(resolver, id).relocations.iter();
            table.strays.extend(relocations.filter_map(|it| self.stray(resolver, id.unit, it)));
        }
        table
    }

    /// The pointer that a relocation makes, if that lies outside the object of its symbol.
    fn stray(&self, resolver: &Resolver, unit: usize, word: &Relocation) -> Option<StrayPointer> {
        let (RelocationKind::Addr32, Target::Symbol(index)) = (word.kind, word.target) else {
            return None;
        };
        let id = resolver.definition_of(Id { unit, index })?;
        let size = resolver.symbol(id).size;
        let object = self.address_of(resolver, id).value as u32;
        (size > 0 && word.addend as u32 > size)
            .then(|| StrayPointer { pointer: object.wrapping_add_signed(word.addend), object })
    }

    /// For compiled code, the address of each label that was linked.
    fn labels_of(&self, resolver: &Resolver, unit: usize) -> FxHashMap<String, u32> {
        let contents = &resolver.units[unit];
        let symbols = contents.declarations.iter().flat_map(|_| &contents.symbols);
        let labels = symbols.filter_map(|symbol| {
            let Definition::Label { section: index, offset } = symbol.definition? else {
                return None;
            };
            let start = self.addresses.get(&Id { unit, index })?;
            Some((symbol.name.clone(), start.wrapping_add(offset as u32)))
        });
        labels.collect()
    }

    fn check_alignment(&self, resolver: &mut Resolver, id: Id) {
        let Section { name, alignment, .. } = section(resolver, id);
        if self.role == Role::Fragment && *alignment > Fragment::ALIGNMENT {
            let file = resolver.units[id.unit].source.name();
            let message = format!(
                "`{name}` in {file} asks for an alignment of {alignment}, but a fragment runs at \
                 any multiple of {}",
                Fragment::ALIGNMENT
            );
            resolver.report(Diagnostic::error(None, message));
        }
    }

    /// Loads and stores would reach the wrong bytes of an object that is less aligned than C declares.
    fn check_assumed_alignments(&self, resolver: &mut Resolver) {
        let mut checked = BTreeSet::new();
        for &(Id { unit, index }, _) in &self.order {
            let contents = resolver.units[unit].clone();
            for relocation in &contents.sections[index].relocations {
                let Target::Symbol(index) = relocation.target else { continue };
                let (id, wanted) = (Id { unit, index }, contents.symbols[index].assumed_alignment);
                if wanted == 1 || !checked.insert(id) {
                    continue;
                }
                let Address { value, moves } = self.address_of(resolver, id);
                // A constant declared as a small scalar is a number that C reads as `&name`.
                if value % i64::from(wanted) != 0 && (moves || wanted >= 16) {
                    resolver.report_misaligned(id, relocation, value);
                }
            }
        }
    }

    /// Applies a relocation, and gives it back if loading must apply it again.
    fn relocate(
        &self,
        resolver: &mut Resolver,
        unit: usize,
        relocation: &Relocation,
        place: u32,
        memory: &mut [u8],
    ) -> Option<LoadRelocation> {
        let (base, name) = match relocation.target {
            Target::Section(index) => {
                (Address { value: self.addresses[&Id { unit, index }].into(), moves: true }, ".")
            }
            Target::Symbol(index) => {
                let id = Id { unit, index };
                (self.address_of(resolver, id), &*resolver.symbol(id).name)
            }
        };
        let (kind, target) = (relocation.kind, base.value.saturating_add(relocation.addend.into()));
        let word = memory[place as usize..].first_chunk_mut()?;
        if let Err(reason) = kind.apply(word, place, target)
            && !resolver.has_enough_errors()
        {
            let name = name.to_owned();
            let span = resolver.place(unit, relocation.line.as_ref(), &name);
            resolver
                .report(Diagnostic::error(span, format!("`{name}` does not fit here: {reason}")));
        }
        let is_needed = self.role == Role::Fragment && base.moves != kind.is_relative();
        let relocation = LoadRelocation { place, kind, target, target_moves: base.moves };
        (is_needed || resolver.settings.keeps_relocations).then_some(relocation)
    }

    /// The addresses of a group's sections, if it has any.
    fn extent(&self, resolver: &Resolver, group: Group) -> Option<Range<u32>> {
        let is_member = |(id, _): &&(Id, u32)| Group::of(section(resolver, *id)).0 == group;
        let &(_, start) = self.order.iter().find(is_member)?;
        let &(last, address) = self.order.iter().rfind(is_member)?;
        Some(start..address + section(resolver, last).size)
    }

    /// An undefined weak symbol is 0.
    fn address_of(&self, resolver: &Resolver, id: Id) -> Address {
        let fixed = |value: i64| Address { value, moves: false };
        let moving = |value: u32| Address { value: value.into(), moves: true };
        let Some(id) = resolver.definition_of(id) else {
            return match Landmark::named(&resolver.symbol(id).name) {
                Some(Landmark::StartOf(kind)) => moving(self.sections[kind as usize].start),
                Some(Landmark::EndOf(kind)) => moving(self.sections[kind as usize].end),
                Some(Landmark::Bound(group, is_start)) => match self.extent(resolver, group) {
                    Some(extent) => moving(if is_start { extent.start } else { extent.end }),
                    None => fixed(0),
                },
                Some(Landmark::At(address)) => fixed(address.into()),
                None => fixed(0),
            };
        };
        match resolver.symbol(id).definition {
            Some(Definition::Label { section, offset }) => {
                let start = self.addresses[&Id { unit: id.unit, index: section }];
                Address { value: offset.saturating_add(start.into()), moves: true }
            }
            Some(Definition::Constant(value)) => fixed(value),
            None => fixed(0),
        }
    }

    fn symbols(&self, resolver: &Resolver) -> Vec<LinkedSymbol> {
        let linked = |(id, home, offset): (Id, Id, u32)| {
            let symbol = resolver.symbol(id);
            let size = symbol.size.min(section(resolver, home).size - offset);
            let address = self.addresses[&home] + offset;
            LinkedSymbol {
                symbol: image::Symbol { name: symbol.name.clone(), address, size },
                section: section(resolver, home).kind,
                global: resolver.global(&symbol.name) == Some(id),
                unit: id.unit,
            }
        };
        labels(resolver).map(linked).collect()
    }

    fn unit(&self, resolver: &Resolver, unit: usize) -> LinkedUnit {
        let own = self.addresses.range(Id { unit, index: 0 }..Id { unit: unit + 1, index: 0 });
        let lines = own.flat_map(|(&id, &address)| {
            let lines = section(resolver, id).lines.iter();
            lines.map(move |(range, line)| {
                (address + range.start..address + range.end, line.clone())
            })
        });
        let labels = self.labels_of(resolver, unit);
        LinkedUnit { unit: resolver.units[unit].clone(), lines: lines.collect(), labels }
    }
}

/// The named labels of the live sections, each with its section and its offset there.
fn labels<'a>(resolver: &'a Resolver) -> impl Iterator<Item = (Id, Id, u32)> + 'a {
    resolver.units.iter().enumerate().flat_map(move |(unit, contents)| {
        contents.symbols.iter().enumerate().filter_map(move |(index, symbol)| {
            let Definition::Label { section, offset } = symbol.definition? else { return None };
            let home = Id { unit, index: section };
            let inside = (0..=contents.sections[section].size.into()).contains(&offset);
            (inside && resolver.live.contains(&home) && !symbol.is_temporary()).then_some((
                Id { unit, index },
                home,
                offset as u32,
            ))
        })
    })
}

/// A label with no stated size reaches to the next one. What comes before a section's first label
/// goes by the section's name.
fn largest(resolver: &Resolver) -> Vec<(String, u32)> {
    let mut starts: BTreeMap<Id, BTreeMap<u32, (&str, u32)>> = BTreeMap::new();
    for &id in &resolver.live {
        starts.entry(id).or_default().insert(0, (&section(resolver, id).name, 0));
    }
    for (id, home, offset) in labels(resolver) {
        let symbol = resolver.symbol(id);
        starts.entry(home).or_default().insert(offset, (&symbol.name, symbol.size));
    }
    let mut sizes = Vec::new();
    for (&id, starts) in &starts {
        let mut end = section(resolver, id).size;
        for (&offset, &(name, stated)) in starts.iter().rev() {
            sizes.push((name.to_owned(), if stated > 0 { stated } else { end - offset }));
            end = offset;
        }
    }
    sizes.retain(|&(_, size)| size > 0);
    sizes.sort_by_key(|&(_, size)| Reverse(size));
    sizes.truncate(LARGEST_LISTED);
    sizes
}
