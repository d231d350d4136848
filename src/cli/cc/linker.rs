//! GNU ld's options, the search for libraries, and the map.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::bail;
use spu_harness::terminal::BadUsage;
use spu_isa::LOCAL_STORE_SIZE;
use spu_isa::image::Image;

use super::flags::{Goal, Input, Request, Result, needs_value, unsupported};
use super::harmless;

/// The libraries of newlib, GCC and the SDKs that our own stands in for.
const OURS: &str = "c g gcc gcc_eh gloss nosys m mfc misc simdmath gmath vector matrix sync sim \
    sputhread spuatomic spudma sputimer atomic dma stdc++ supc++";

/// The long options that take a value, after `=` or as the next word.
const WITH_VALUES: &str = "entry undefined defsym wrap Map Ttext Ttext-segment Tdata \
    Tbss section-start script library library-path local-store sort-section hash-style";

/// The letters of the short ones, whose value may also be joined to them.
const LETTERS_WITH_VALUES: &str = "eulLTzmy";

pub fn is_ours(library: &str) -> bool {
    OURS.split_whitespace().any(|name| name == library)
}

/// A sum of numbers such as `0x3fff0`, `48K` and `010`.
fn number(text: &str) -> Option<u32> {
    let term = |text: &str| {
        let (digits, scale) = match text.trim().strip_suffix(['K', 'k']) {
            Some(digits) => (digits, 1024),
            None => (text.trim(), 1),
        };
        let value = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
            Some(digits) => u32::from_str_radix(digits, 16),
            None => u32::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
        };
        value.ok()?.checked_mul(scale)
    };
    let difference = |text: &str| {
        let mut terms = text.split('-').map(term);
        terms.next()?.and_then(|first| terms.try_fold(first, |a, b| Some(a.wrapping_sub(b?))))
    };
    text.split('+').map(difference).try_fold(0u32, |a, b| Some(a.wrapping_add(b?)))
}

impl Request {
    /// Takes one word of the linker's command line.
    pub fn linker_word(&mut self, word: &str) -> Result {
        if let Some(option) = self.open_linker_option.take() {
            return self.linker_value(option.trim_start_matches('-'), word);
        }
        if !word.starts_with('-') {
            self.inputs.push(Input::Binary(word.into(), self.binary_kind()));
            return Ok(());
        }
        let option = word.trim_start_matches('-');
        let (name, value) = option.split_once('=').map_or((option, None), |it| (it.0, Some(it.1)));
        let is_short =
            !word.starts_with("--") && name.starts_with(|it| LETTERS_WITH_VALUES.contains(it));
        let takes_value =
            WITH_VALUES.split_whitespace().any(|it| it == name) || is_short && option.len() == 1;
        let linker = &mut self.settings.linker;
        match name {
            _ if takes_value => match value {
                Some(value) => self.linker_value(name, value)?,
                None => self.open_linker_option = Some(word.to_owned()),
            },
            "r" | "i" | "relocatable" if self.goal == Goal::Program => {
                self.goal = Goal::Relocatable
            }
            "r" | "i" | "relocatable" => {}
            "q" | "emit-relocs" => linker.keeps_relocations = true,
            "gc-sections" | "no-gc-sections" => linker.keeps_globals = name.starts_with("no-"),
            "whole-archive" | "no-whole-archive" => {
                self.takes_whole_archives = !name.starts_with("no-");
            }
            "M" | "print-map" => self.map = Some("-".into()),
            // Our linker has no warnings.
            "fatal-warnings" | "no-fatal-warnings" => {}
            _ if harmless::is_for_linker(name) => {}
            _ if is_short => self.linker_value(&option[..1], &option[1..])?,
            _ => return Err(BadUsage(format!("the linker's option {word} is not supported"))),
        }
        Ok(())
    }

    fn linker_value(&mut self, option: &str, value: &str) -> Result {
        let linker = &mut self.settings.linker;
        let invalid =
            |wanted| BadUsage(format!("the linker's -{option} takes {wanted}, not `{value}`"));
        match option {
            "e" | "entry" => linker.entry = Some(value.to_owned()),
            "u" | "undefined" => linker.wanted.push(value.to_owned()),
            "l" | "library" => self.inputs.push(Input::Library(value.into(), self.binary_kind())),
            "L" | "library-path" => self.library_dirs.push(value.into()),
            "Map" => self.map = Some(value.into()),
            "defsym" => {
                let (name, meaning) = value.split_once('=').ok_or_else(|| needs_value(value))?;
                let name = name.trim().to_owned();
                let is_symbol =
                    meaning.chars().all(|it| it.is_alphanumeric() || "_.$".contains(it))
                        && meaning.starts_with(|it: char| !it.is_ascii_digit());
                match number(meaning) {
                    Some(number) => linker.constants.push((name, number)),
                    None if is_symbol => linker.redirections.push((name, meaning.to_owned())),
                    None => return Err(invalid("a name, `=`, and a symbol or a sum of numbers")),
                }
            }
            "wrap" => linker.redirections.extend([
                (value.to_owned(), format!("__wrap_{value}")),
                (format!("__real_{value}"), value.to_owned()),
            ]),
            "Ttext" | "Ttext-segment" => {
                let base =
                    u32::from_str_radix(value.to_lowercase().trim_start_matches("0x"), 16).ok();
                let base = base.filter(|base| base % 16 == 0 && *base < LOCAL_STORE_SIZE);
                linker.base =
                    base.ok_or_else(|| invalid("a quadword's address, in hexadecimal"))?;
            }
            // The code comes first, and all else follows it.
            "section-start" if let Some((".init" | ".text", base)) = value.split_once('=') => {
                self.linker_value("Ttext", base)?;
            }
            "local-store" => {
                let bounds = value.split_once(':').and_then(|it| number(it.0).zip(number(it.1)));
                self.local_store = Some(bounds.ok_or_else(|| invalid("LOW:HIGH"))?);
            }
            "m" if value == "elf32_spu" => {}
            "z" if matches!(value, "noexecstack" | "execstack" | "defs") => {}
            "sort-section" | "hash-style" | "y" => {}
            "T" | "script" => {
                let reason = "there are no linker scripts; -Ttext places a program";
                return Err(unsupported(&format!("-T {value}"), reason));
            }
            _ => {
                let message = format!("the linker's option -{option} {value} is not supported");
                return Err(BadUsage(message));
            }
        }
        Ok(())
    }

    /// The archive that `-l` names, or `None` if our library stands in for it.
    pub fn find_library(&self, name: &str) -> anyhow::Result<Option<PathBuf>> {
        let file = name.strip_prefix(':').map_or_else(|| format!("lib{name}.a"), str::to_owned);
        let found = self.library_dirs.iter().map(|it| it.join(&file)).find(|it| it.is_file());
        if found.is_none() && !is_ours(name) {
            bail!("cannot find -l{name}: no directory that -L names has {file}");
        }
        Ok(found)
    }
}

/// The segments and symbols of a program, in the order of their addresses.
pub fn map(image: &Image) -> String {
    let mut text = format!("entry 0x{:05x}\n", image.entry);
    for segment in &image.segments {
        let range = segment.range();
        let contents = if segment.writable { "data" } else { "code and constants" };
        let _ = writeln!(text, "\n0x{:05x} {:>7}  ({contents})", range.start, range.len());
        for symbol in image.debug.symbols.iter().filter(|it| range.contains(&it.address)) {
            let _ = writeln!(text, "0x{:05x} {:>7}  {}", symbol.address, symbol.size, symbol.name);
        }
    }
    text
}
