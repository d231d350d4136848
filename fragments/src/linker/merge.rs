//! Joins objects into one that can be linked again, as `ld -r` does.

use rustc_hash::FxHashMap;
use spu_asm::object::{Binding, Definition, Object, Symbol, Target};
use spu_source::{Diagnostic, Diagnostics, SourceMap};

use crate::error::BuildError;

/// Source lines are kept. The types and the memory checker's notes go by labels that are no longer
/// unique, and are dropped.
pub(crate) fn merge(objects: Vec<Object>) -> Result<Object, BuildError> {
    let names: Vec<&str> = objects.iter().map(|object| &**object.source.name()).collect();
    let mut merged = Object::named(&names.join(" + "));
    let mut globals: FxHashMap<String, usize> = FxHashMap::default();
    for object in objects {
        let first_section = merged.sections.len();
        let mut numbers = Vec::new();
        merged.sections.extend(object.sections);
        for mut symbol in object.symbols {
            if let Some(Definition::Label { section, .. }) = &mut symbol.definition {
                *section += first_section;
            }
            let next = merged.symbols.len();
            let number = match symbol.binding {
                Binding::Local => next,
                _ => *globals.entry(symbol.name.clone()).or_insert(next),
            };
            numbers.push(number);
            if number == next {
                merged.symbols.push(symbol);
            } else {
                combine(&mut merged, number, symbol, object.source.name())?;
            }
        }
        let sections = &mut merged.sections[first_section..];
        for relocation in sections.iter_mut().flat_map(|section| &mut section.relocations) {
            relocation.target = match relocation.target {
                Target::Section(index) => Target::Section(first_section + index),
                Target::Symbol(index) => Target::Symbol(numbers[index]),
            };
        }
        merged.idents.extend(object.idents);
        merged.checksums.extend(object.checksums);
    }
    Ok(merged)
}

/// Keeps the better of symbol `number` and its namesake in `file`.
fn combine(merged: &mut Object, number: usize, new: Symbol, file: &str) -> Result<(), BuildError> {
    let old = &mut merged.symbols[number];
    let is_strong = |it: &Symbol| it.definition.is_some() && it.binding == Binding::Global;
    if is_strong(old) && is_strong(&new) {
        let message = format!("`{}` is defined twice, the second time in {file}", new.name);
        return Err(Diagnostics::single(&SourceMap::new(), Diagnostic::error(None, message)).into());
    }
    let assumed_alignment = old.assumed_alignment.max(new.assumed_alignment);
    let loser = if new.outranks(old) { std::mem::replace(old, new) } else { new };
    old.assumed_alignment = assumed_alignment;
    if let (Binding::Common, Some(Definition::Label { section, .. })) =
        (loser.binding, loser.definition)
    {
        merged.sections[section].size = 0;
    }
    Ok(())
}
