//! Refuses the functions of `std` and `alloc`, at the lines that lead to them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use spu_asm::object::{Definition, Object, Target};
use spu_source::{Severity, SourceMap};

use super::runtime;
use crate::clang::Place;
use crate::demangle;
use crate::translate::Translator;

/// The nearest line of the user's that leads to a symbol. The code of `std` has no lines of its own.
fn line_leading_to(object: &Object, symbol: usize) -> Option<(&str, u32)> {
    let home = |target| match target {
        Target::Symbol(index) => match object.symbols[index].definition {
            Some(Definition::Label { section, .. }) => Target::Section(section),
            _ => target,
        },
        section => section,
    };
    let (mut sought, mut seen) = (VecDeque::from([Target::Symbol(symbol)]), BTreeSet::new());
    while let Some(target) = sought.pop_front() {
        for (index, section) in object.sections.iter().enumerate() {
            for relocation in section.relocations.iter().filter(|it| home(it.target) == target) {
                if let Some(line) = relocation.line.as_ref().filter(|it| it.line > 0) {
                    return Some((&line.file, line.line));
                }
                sought.extend(seen.insert(index).then_some(Target::Section(index)));
            }
        }
    }
    None
}

impl Translator {
    /// Gives one error for each line that needs a function that neither object has. What no line leads
    /// to is left to the linker, which drops it if it is dead.
    pub(super) fn refuse_missing(&mut self, object: &Object, runtime: Option<&Object>) {
        let is_there =
            |name: &str| runtime.iter().flat_map(|it| &it.symbols).any(|it| it.name == name);
        let missing: BTreeSet<&str> =
            runtime::wanted_by(object).filter(|it| !is_there(it)).collect();
        let mut lines: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (index, symbol) in object.symbols.iter().enumerate() {
            if missing.contains(&*symbol.name)
                && let Some(line) = line_leading_to(object, index)
            {
                lines.entry(line).or_default().push(demangle::name(&symbol.name));
            }
        }
        for ((name, line), functions) in lines {
            let is_heap = |it: &str| it.starts_with("__rustc::") || it.starts_with("alloc::");
            let (message, help) = match functions.iter().find(|it| !is_heap(it)) {
                Some(function) => (
                    format!("`{function}` is not there on an SPU"),
                    "a fragment has no heap and no operating system: use `core`, and arrays",
                ),
                None => (
                    "this allocates, and a fragment has no heap".into(),
                    "use arrays and slices, and `sort_unstable` in place of `sort`",
                ),
            };
            let mut map = SourceMap::new();
            let place = Place { name, line, column: None };
            let error = place.diagnose(Severity::Error, &message, &self.loader, &mut map);
            self.diagnostics.push(&map, error.help(help));
        }
    }
}
