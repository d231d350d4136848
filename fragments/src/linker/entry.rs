//! Decides where execution starts.

use spu_asm::object::{Binding, Definition, Section, SectionKind, Symbol};
use spu_source::did_you_mean;

use super::Id;
use super::group::Group;
use super::resolve::Resolver;
use crate::demangle;
use crate::elf::Role;
use crate::error::BuildError;
use crate::library::START_WITH_COMMAND_LINE;

/// What C++ gives the destructor of a static to.
const AT_EXIT: &str = "__cxa_atexit";

impl Resolver<'_> {
    pub(super) fn entry(&mut self, role: Role) -> Result<Id, BuildError> {
        let entry = self.own_entry(role)?;
        if role == Role::Program {
            return Ok(entry);
        }
        if let Some(file) = self.file_with(|group| group.holds_destructors()) {
            return Err(BuildError::NoEntry(format!(
                "{file} has destructor functions, but a fragment never exits; call them from its entry"
            )));
        }
        if self.global(AT_EXIT).is_none()
            && self.user_symbols().any(|(_, symbol)| symbol.name == AT_EXIT)
            && let Some(nothing) = self.find("__spu_never_at_exit")?
        {
            self.export_as(AT_EXIT, nothing);
        }
        if self.file_with(|group| matches!(group, Group::Table(_))).is_none() {
            return Ok(entry);
        }
        self.export_as("__spu_entry", entry);
        Ok(self.find("__spu_construct_and_enter")?.unwrap_or(entry))
    }

    /// The entry that the sources have.
    fn own_entry(&mut self, role: Role) -> Result<Id, BuildError> {
        let named = self.settings.entry.as_deref();
        if let Some(name) = named.filter(|&name| name != "_start" || role == Role::Fragment) {
            let missing = format!("the entry `{name}` is not a function or label of the sources");
            return self.function(name).ok_or_else(|| self.no_entry(missing, name));
        }
        match role {
            Role::Program => self.program_entry(),
            Role::Fragment => self.fragment_entry(),
        }
    }

    fn program_entry(&mut self) -> Result<Id, BuildError> {
        if let Some(start) = self.function("_start") {
            return Ok(start);
        }
        if self.settings.lacks_start_up {
            let message = "without start-up code, a program needs `_start` or a named entry";
            return Err(self.no_entry(message.into(), "_start"));
        }
        let start = match self.function("main") {
            Some(main) => {
                self.export(main);
                self.find(if self.settings.takes_command_line {
                    START_WITH_COMMAND_LINE
                } else {
                    "_start"
                })?
            }
            None => None,
        };
        start.ok_or_else(|| self.no_entry("a program needs `main` or `_start`".into(), "main"))
    }

    /// What the start-up code calls.
    pub(super) fn first_call(&mut self) -> Result<Option<Id>, BuildError> {
        match self.file_with(|group| group.runs_at_start_or_exit()) {
            Some(_) => self.find("__spu_construct_and_run"),
            None => self.find("main"),
        }
    }

    /// One of the user's files that has something in such a group of sections.
    fn file_with(&self, is_wanted: impl Fn(Group) -> bool) -> Option<&str> {
        let has_some = |it: &Section| it.size > 0 && is_wanted(Group::of(it).0);
        let mut units = self.units[..self.user_units].iter();
        units.find(|unit| unit.sections.iter().any(has_some)).map(|unit| &**unit.source.name())
    }

    fn fragment_entry(&self) -> Result<Id, BuildError> {
        if let Some(entry) = self.function("fragment_main") {
            return Ok(entry);
        }
        let globals: Vec<_> = (self.functions())
            .filter(|&(id, symbol)| self.global(&symbol.name) == Some(id))
            // A copy of a template or an inline function is no entry.
            .filter(|(_, symbol)| symbol.binding != Binding::Weak || !symbol.name.starts_with("_Z"))
            .map(|(id, symbol)| (id, demangle::name(&symbol.name)))
            .collect();
        let is_update = |name: &str| name.starts_with("async_") && name.ends_with("_update");
        let updates: Vec<_> = globals.iter().filter(|it| is_update(&it.1)).cloned().collect();
        let problem = match (&globals[..], &updates[..]) {
            ([(only, _)], _) | (_, [(only, _)]) => return Ok(*only),
            ([], _) => "there is no global function".to_owned(),
            _ => {
                let names: Vec<_> = globals.iter().take(8).map(|(_, name)| &**name).collect();
                format!("there are {} global functions (`{}`)", globals.len(), names.join("`, `"))
            }
        };
        let message = format!(
            "cannot tell the fragment's entry: {problem}; call it `fragment_main`, or name it with \
             --entry or `Build::entry`"
        );
        Err(self.no_entry(message, "fragment_main"))
    }

    /// The symbols in the user's code.
    fn functions(&self) -> impl Iterator<Item = (Id, &Symbol)> {
        self.user_symbols().filter(|(id, symbol)| match symbol.definition {
            Some(Definition::Label { section, .. }) => {
                self.units[id.unit].sections[section].kind == SectionKind::Code
            }
            _ => false,
        })
    }

    /// An entry need not be global.
    fn function(&self, name: &str) -> Option<Id> {
        let named =
            self.functions().filter(|(_, it)| it.name == name || demangle::name(&it.name) == name);
        let rank = |&(id, symbol): &(Id, &Symbol)| {
            (self.global(name) != Some(id), symbol.binding == Binding::Local)
        };
        named.min_by_key(rank).map(|(id, _)| id)
    }

    fn no_entry(&self, mut message: String, wanted: &str) -> BuildError {
        let is_data =
            |(_, symbol): (_, &Symbol)| symbol.name == wanted && symbol.definition.is_some();
        if self.user_symbols().any(is_data) {
            message += &format!("; `{wanted}` is defined, but not in `.text`");
        } else if let Some(similar) = did_you_mean(wanted, self.functions().map(|it| &*it.1.name)) {
            message += &format!("; there is a `{similar}`");
        }
        BuildError::NoEntry(message)
    }
}
