//! The functions of `core` that are neither generic nor inline, with `rust/runtime.rs`. They are one module
//! of IR, of which each fragment has the part compiled that it calls.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use spu_asm::Object;
use spu_cc::OptLevel;
use spu_source::{Diagnostics, Loader, SourceFile};

use super::toolchain::Toolchain;
use crate::settings::Settings;
use crate::translate::Translator;

pub const SOURCE: &str = include_str!("../../rust/runtime.rs");

const REPLACES: &str = "\"replaces ";

/// The global that a line defines, as the IR spells it.
fn defined_by(line: &str) -> Option<&str> {
    match line.strip_prefix('@') {
        Some(rest) => Some(rest.split_once(" = ")?.0),
        None => Some(line.strip_prefix("define ")?.split_once('@')?.1.split_once('(')?.0),
    }
}

/// Of a `define` line.
fn parameter_count(line: &str) -> usize {
    line.matches(" %").count()
}

/// Drops the debug information and `std`, and puts our functions in the place of those of `core`. One whose original
/// is gone, or has other parameters, is left unused.
pub fn prepare(ir: &str) -> String {
    let definitions = || ir.lines().filter_map(|line| Some((defined_by(line)?, line)));
    let ours: BTreeMap<&str, &str> = definitions()
        .filter_map(|(symbol, line)| {
            Some((symbol.strip_prefix(REPLACES)?.strip_suffix('"')?, line))
        })
        .collect();
    let mut replaced = BTreeMap::new();
    for (symbol, line) in definitions() {
        let name = format!("{:#}", rustc_demangle::demangle(symbol));
        let is_alike = |own: &&&str| parameter_count(own) == parameter_count(line);
        replaced.extend(
            ours.get(&*name)
                .filter(is_alike)
                .and_then(|own| defined_by(own))
                .map(|own| (own, symbol)),
        );
    }

    let (mut text, mut lines) = (String::new(), ir.lines());
    while let Some(line) = lines.next() {
        let is_function = line.starts_with("define ");
        let line = match defined_by(line) {
            _ if line.is_empty() || line.trim_start().starts_with([';', '!', '#']) => continue,
            Some(symbol) if symbol.starts_with(REPLACES) => {
                let line = line.replacen(symbol, replaced.get(symbol).unwrap_or(&symbol), 1);
                let start = if is_function { "define " } else { " = " };
                &line.replacen(start, &format!("{start}internal "), 1)
            }
            Some(symbol) if replaced.values().any(|it| *it == symbol) || !is_kept(symbol, line) => {
                if is_function {
                    lines.by_ref().take_while(|it| *it != "}").for_each(drop);
                }
                continue;
            }
            // Nothing unwinds, so an `invoke` is a call. Its second line says where it goes on.
            None if line.trim_start().starts_with("invoke ") || line.contains(" = invoke ") => {
                let next =
                    lines.next().and_then(|it| it.split_whitespace().nth(2)).unwrap_or_default();
                &format!("{}\n  br label {next}", line.replacen("invoke ", "call ", 1))
            }
            _ => line,
        };
        text.extend([line, "\n"]);
    }
    text
}

/// Whether a global is no part of `std` or its helpers, and is compiled only if it is used.
fn is_kept(symbol: &str, line: &str) -> bool {
    let name = format!("{:#}", rustc_demangle::demangle(symbol));
    let paths = name.split(|it: char| !it.is_alphanumeric() && !"_:".contains(it));
    let mut crates = paths.filter_map(|it| Some(it.split_once("::")?.0));
    crates.all(|it| ["", "core", "runtime"].contains(&it))
        && ["define internal ", " = internal ", " = private "].iter().any(|it| line.contains(it))
}

/// The symbols of Rust's that an object uses and does not define.
pub fn wanted_by(user: &Object) -> impl Iterator<Item = &str> {
    let undefined = user.symbols.iter().filter(|it| it.definition.is_none()).map(|it| &*it.name);
    undefined.filter(|it| rustc_demangle::try_demangle(it).is_ok())
}

/// The code that an object needs of it, if any.
pub fn object_for(user: &Object, toolchain: &Toolchain) -> Result<Option<Object>, Diagnostics> {
    static COMPILED: Mutex<BTreeMap<BTreeSet<String>, Object>> = Mutex::new(BTreeMap::new());
    let wanted: BTreeSet<String> = wanted_by(user).map(Into::into).collect();
    let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    if wanted.is_empty() || compiled.contains_key(&wanted) {
        return Ok(compiled.get(&wanted).cloned());
    }
    let mut ir = String::new();
    for line in toolchain.runtime.lines() {
        let is_wanted = defined_by(line).is_some_and(|it| wanted.contains(it));
        let (before, after) =
            line.split_once(" internal").filter(|_| is_wanted).unwrap_or((line, ""));
        ir.extend([before, after, "\n"]);
    }
    let mut settings = Settings::default();
    settings.compiler.level = OptLevel::Os;
    let mut translator = Translator::new(Loader::new(), settings);
    let file = SourceFile::new("core", "").into_system();
    let code = translator.compile_ir(&file, &ir, &|_| None);
    let object =
        code.and_then(|code| translator.assemble(&file, code)).ok_or(translator.diagnostics)?;
    compiled.insert(wanted, object.clone());
    Ok(Some(object))
}
