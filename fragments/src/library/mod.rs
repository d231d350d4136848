//! The members that the linker can draw on: the build's own, the C library, and the compiler's
//! runtime routines. A member is compiled when a symbol of it is first needed.

/// The [`Header`]s of these names, in one of the crate's folders.
macro_rules! headers {
    (in $folder:literal: $($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../", $folder, "/include/", $name)))),*]
    };
}

/// The same for [`Member`]s, each with the symbols that it defines.
macro_rules! members {
    (in $folder:literal: $($name:literal: $($symbol:ident)*;)*) => {
        &[$((
            $name,
            &[$(stringify!($symbol)),*],
            include_str!(concat!("../../", $folder, "/src/", $name)),
        )),*]
    };
}

mod contents;
mod cxx;
mod families;

use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::{Arc, Mutex, PoisonError};

use spu_asm::find_word;
use spu_asm::object::Object;
use spu_cc::OptLevel;
use spu_isa::service;
use spu_source::{Loader, SourceFile};

pub(crate) use self::cxx::HEADERS as CXX_HEADERS;
use crate::error::BuildError;
use crate::recent::Recent;
use crate::settings::Settings;
use crate::translate::{Language, Translator};

/// The start-up code of `-mstdmain`.
pub(crate) const START_WITH_COMMAND_LINE: &str = "__spu_start_with_command_line";

/// A file's name, the symbols that it defines, and its text.
type Member = (&'static str, &'static [&'static str], &'static str);

/// A header's name and its text.
type Header = (&'static str, &'static str);

/// The library's headers, in several lists.
pub(crate) fn headers() -> impl Iterator<Item = &'static [Header]> {
    [contents::HEADERS].into_iter().chain(families::HEADERS)
}

fn built_in_members() -> impl Iterator<Item = &'static Member> {
    contents::MEMBERS.iter().chain(families::MEMBERS).chain(cxx::MEMBERS).chain(spu_cc::RUNTIME)
}

/// The symbols that the built-in members define.
pub(crate) fn built_in_symbols() -> impl Iterator<Item = &'static str> {
    built_in_members().flat_map(|(_, symbols, _)| symbols.iter().copied())
}

/// Whether an object can move, so that the members that it calls must be able to.
pub(crate) fn is_position_independent(object: &Object) -> bool {
    object.idents.contains(spu_cc::POSITION_INDEPENDENT)
}

/// The built-in member that defines `symbol`. It depends on no other setting of a build, so a process
/// compiles it once.
pub(crate) fn built_in(
    symbol: &str,
    is_position_independent: bool,
) -> Result<Option<Arc<Object>>, BuildError> {
    static COMPILED: Mutex<BTreeMap<(&str, bool), Arc<Object>>> = Mutex::new(BTreeMap::new());
    let Some(&(name, _, text)) = built_in_members().find(|member| member.1.contains(&symbol))
    else {
        return Ok(None);
    };
    let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (name, is_position_independent);
    if let Entry::Vacant(vacant) = compiled.entry(key) {
        let file = SourceFile::new(name, text).into_system();
        let mut settings = Settings::default();
        settings.compiler.defines = service_codes();
        if is_position_independent {
            settings.compiler.dialect.is_position_independent = true;
            settings.compiler.defines.push(("__PIC__".into(), "1".into()));
        }
        let mut translator = Translator::new(Loader::new(), settings);
        let unit = translator.translate(&file, Language::of(&file)?);
        vacant.insert(Arc::new(unit.ok_or(translator.diagnostics)?));
    }
    Ok(compiled.get(&key).cloned())
}

fn service_codes() -> Vec<(String, String)> {
    [
        ("SERVICE_EXIT", service::EXIT),
        ("SERVICE_PRINTF", service::PRINTF),
        ("SERVICE_VFPRINTF", service::VFPRINTF),
        ("SERVICE_VSNPRINTF", service::VSNPRINTF),
        ("SERVICE_WRITE", service::WRITE),
        ("SERVICE_FAIL", service::FAIL),
        ("SERVICE_FORMAT_FLOAT", service::FORMAT_FLOAT),
        ("SERVICE_GROW_HEAP", service::GROW_HEAP),
    ]
    .map(|(name, code)| (name.to_owned(), code.to_string()))
    .into()
}

/// The members given to one build that it has not compiled yet.
pub(crate) struct Library(Vec<(SourceFile, Language)>);

impl Library {
    pub fn new(files: &[SourceFile]) -> Result<Self, BuildError> {
        let member = |file: &SourceFile| Ok((file.clone(), Language::of(file)?));
        files.iter().map(member).collect::<Result<_, _>>().map(Library)
    }

    /// Compiles a member that may define `symbol`: one whose text has the name or, if `any`, which
    /// might make it with a macro.
    pub fn take_candidate(
        &mut self,
        symbol: &str,
        any: bool,
        translator: &mut Translator,
    ) -> Result<Option<Arc<Object>>, BuildError> {
        let mentions =
            |(file, _): &(SourceFile, _)| any || find_word(file.text(), symbol).is_some();
        let Some(index) = self.0.iter().position(mentions) else { return Ok(None) };
        let (file, language) = self.0.remove(index);
        Ok(Some(
            compile(&file, language, translator).ok_or_else(|| translator.diagnostics.clone())?,
        ))
    }
}

/// A game's fragments share their library. C that comes out of the preprocessor as it has before is
/// not compiled again.
fn compile(
    file: &SourceFile,
    language: Language,
    translator: &mut Translator,
) -> Option<Arc<Object>> {
    static COMPILED: Recent<(String, OptLevel), Object> = Recent::new();
    if !matches!(language, Language::C) {
        return translator.translate(file, language).map(Arc::new);
    }
    let mut key = (String::new(), translator.level());
    let mut known = None;
    let new = translator.translate_c_if(file, |print| {
        key.0 = print();
        known = COMPILED.get(&key);
        known.is_none()
    });
    let Some(unit) = new.map(Arc::new) else { return known };
    // Warnings must come each time, and `asm` may read files that the key knows nothing of.
    if translator.diagnostics.is_empty() && !key.0.to_lowercase().contains(".inc") {
        COMPILED.insert(key, &unit);
    }
    Some(unit)
}

#[cfg(test)]
mod tests {
    use super::*;
    use spu_asm::object::Binding;

    #[test]
    fn each_member_compiles_and_defines_what_the_index_says() {
        for (name, symbols, _) in built_in_members() {
            let unit = built_in(symbols[0], false).unwrap().unwrap();
            let exported = (unit.symbols.iter())
                .filter(|symbol| symbol.definition.is_some() && symbol.binding != Binding::Local);
            let mut exported: Vec<_> = exported.map(|symbol| &*symbol.name).collect();
            // Whatever includes spu_mfcio.h has a weak definition of this.
            exported.retain(|&name| name != "__mfc_tags");
            let mut listed = symbols.to_vec();
            exported.sort();
            listed.sort();
            assert_eq!(exported, listed, "in {name}");
        }
    }
}
