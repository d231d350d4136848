//! Settles which objects take part: those that are named, and the archives' members that they need.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use spu_asm::object::{Binding, Definition, Object, Symbol};

use crate::archive::{Archive, ArchiveMember};
use crate::error::BuildError;
use crate::settings::LinkSettings;
use crate::{elf, library};

/// The members of all the archives of a link, in order.
#[derive(Default)]
pub(crate) struct Members {
    /// Each with a path such as `libm.a(sin.o)`.
    files: Vec<(PathBuf, Vec<u8>)>,
}

impl Members {
    pub fn add(&mut self, path: &Path, archive: Archive) {
        let objects = archive.members.into_iter().filter(|member| elf::is_elf(&member.bytes));
        for ArchiveMember { name, bytes } in objects {
            self.files.push((format!("{}({name})", path.display()).into(), bytes));
        }
    }

    fn read(&self, index: usize) -> Result<Object, BuildError> {
        let (path, bytes) = &self.files[index];
        elf::read_object(&path.to_string_lossy(), bytes)
            .map_err(|error| BuildError::Object { path: path.clone(), error })
    }

    pub fn read_all(&self) -> Result<Vec<Object>, BuildError> {
        (0..self.files.len()).map(|index| self.read(index)).collect()
    }

    /// The first member that defines each symbol, and the first that does so for good.
    fn index(&self) -> Result<[FxHashMap<String, usize>; 2], BuildError> {
        let [mut any, mut strong] = [FxHashMap::default(), FxHashMap::default()];
        for (index, (path, bytes)) in self.files.iter().enumerate() {
            let symbols = elf::exported_symbols(bytes)
                .map_err(|error| BuildError::Object { path: path.clone(), error })?;
            for (name, binding) in symbols {
                if binding == Binding::Global {
                    strong.entry(name.clone()).or_insert(index);
                }
                any.entry(name).or_insert(index);
            }
        }
        Ok([any, strong])
    }
}

/// Adds to `objects` the members that they need, whatever the order of the archives, and the symbols
/// of the command line. `roots` are wanted besides those that the objects refer to.
pub(crate) fn gather(
    mut objects: Vec<Object>,
    members: &Members,
    roots: &[&str],
    settings: &LinkSettings,
) -> Result<Vec<Object>, BuildError> {
    objects.extend(constants(settings));
    let given = objects.len();
    let [any, strong] = members.index()?;
    let roots = roots.iter().copied().chain(settings.wanted.iter().map(String::as_str));
    let mut needs: VecDeque<String> = roots.map(str::to_owned).collect();
    let mut defined: FxHashMap<String, Binding> = FxHashMap::default();
    let mut taken = FxHashSet::default();
    let mut seen = 0;
    loop {
        for (index, object) in objects.iter_mut().enumerate().skip(seen) {
            let is_command_line = !settings.constants.is_empty() && index + 1 == given;
            for symbol in object.symbols.iter_mut().filter(|it| it.binding != Binding::Local) {
                if !is_command_line {
                    adjust(symbol, settings);
                }
                if symbol.definition.is_some() {
                    let best = defined.entry(symbol.name.clone()).or_insert(symbol.binding);
                    *best = symbol.binding.max(*best);
                }
                let is_reference = symbol.definition.is_none() && symbol.binding != Binding::Weak;
                if is_reference || symbol.binding == Binding::Common {
                    needs.push_back(symbol.name.clone());
                }
            }
        }
        seen = objects.len();
        let Some(name) = needs.pop_front() else {
            align_commons(&mut objects);
            return Ok(objects);
        };
        // A member may give a common symbol its value.
        let member = match defined.get(&name) {
            None => any.get(&name),
            Some(Binding::Common) => strong.get(&name),
            Some(_) => None,
        };
        if let Some(&member) = member.filter(|&&member| taken.insert(member)) {
            objects.push(members.read(member)?);
        }
    }
}

/// Whichever of its namesakes a common symbol ends up as, it is as aligned as any of them asks.
fn align_commons(objects: &mut [Object]) {
    let mut commons: FxHashMap<String, Vec<(usize, usize)>> = FxHashMap::default();
    for (index, object) in objects.iter().enumerate() {
        for symbol in object.symbols.iter().filter(|it| it.binding == Binding::Common) {
            if let Some(Definition::Label { section, .. }) = symbol.definition {
                commons.entry(symbol.name.clone()).or_default().push((index, section));
            }
        }
    }
    for places in commons.values() {
        let stated =
            places.iter().map(|&(object, section)| objects[object].sections[section].alignment);
        let alignment = stated.max().unwrap_or(1);
        for &(object, section) in places {
            objects[object].sections[section].alignment = alignment;
        }
    }
}

/// Adds to the objects of a partial link the members of our library that the settings ask for. Their
/// symbols are weak, so that they give way to any others, now or in the final link.
pub(crate) fn join_library(
    objects: &mut Vec<Object>,
    settings: &LinkSettings,
) -> Result<(), BuildError> {
    let is_in_runtime = |name: &str| spu_cc::RUNTIME.iter().any(|member| member.1.contains(&name));
    let is_on_offer =
        |name: &str| settings.joins_library || settings.joins_runtime && is_in_runtime(name);
    let is_position_independent = objects.iter().any(library::is_position_independent);
    let mut needs: VecDeque<String> = settings.wanted.iter().cloned().collect();
    let mut defined = FxHashSet::default();
    let mut seen = 0;
    loop {
        for symbol in objects[seen..].iter().flat_map(|object| &object.symbols) {
            match (symbol.definition, symbol.binding) {
                (_, Binding::Local) | (None, Binding::Weak) => {}
                (None, _) => needs.push_back(symbol.name.clone()),
                (Some(_), _) => _ = defined.insert(symbol.name.clone()),
            }
        }
        seen = objects.len();
        let Some(name) = needs.pop_front() else { return Ok(()) };
        if is_on_offer(&name)
            && !defined.contains(&name)
            && let Some(member) = library::built_in(&name, is_position_independent)?
        {
            let mut member = Object::clone(&member);
            let exported = member.symbols.iter_mut().filter(|it| it.binding == Binding::Global);
            exported.filter(|it| it.definition.is_some()).for_each(|it| it.binding = Binding::Weak);
            objects.push(member);
        }
    }
}

fn constants(settings: &LinkSettings) -> Option<Object> {
    let symbols = settings.constants.iter().map(|(name, value)| {
        Symbol::new(name, Some(Definition::Constant((*value).into())), Binding::Global)
    });
    let object = Object { symbols: symbols.collect(), ..Object::named("--defsym") };
    (!object.symbols.is_empty()).then_some(object)
}

/// Redirects a reference, and has a definition give way to that of the command line.
fn adjust(symbol: &mut Symbol, settings: &LinkSettings) {
    if symbol.definition.is_none() {
        if let Some((_, to)) = settings.redirections.iter().find(|it| it.0 == symbol.name) {
            symbol.name = to.clone();
        }
    } else if settings.constants.iter().any(|it| it.0 == symbol.name) {
        symbol.binding = Binding::Weak;
    }
}
