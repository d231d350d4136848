//! What our objects hold that ELF has no field for. It goes in a section of its own, as JSON, which
//! other linkers drop. Ours makes DWARF of it once there are addresses.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spu_asm::object::{Checksum, Section};
use spu_asm::{Object, checks, debug};
use spu_isa::image::SourceLine;
use spu_source::SourceFile;

use crate::elf::read::corrupt;
use crate::error::LoadError;

pub(super) const SECTION: &str = ".spu-jobs.object";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Extras {
    format: u32,
    /// The name of the source file.
    source: String,
    /// The names of the files that lines are in.
    files: Vec<String>,
    /// By the [key](keys) of their section.
    lines: BTreeMap<String, Vec<Run>>,
    /// By the name of their symbol.
    assumed_alignments: BTreeMap<String, u32>,
    declarations: Option<debug::Unit>,
    #[serde(default)]
    idents: BTreeSet<String>,
    checks: checks::Unit,
    #[serde(default)]
    checksums: Vec<Checksum>,
}

/// Some bytes of a section that come from one line.
#[derive(Serialize, Deserialize)]
struct Run {
    bytes: Range<u32>,
    /// An index into [`Extras::files`].
    file: usize,
    line: u32,
}

/// What each section is known by: its name, and a number if an earlier one has that name too. Other
/// tools keep the names, but not the indices.
fn keys(sections: &[Section]) -> Vec<String> {
    let mut counts = BTreeMap::new();
    let key = |name| match *counts.entry(name).and_modify(|count| *count += 1).or_insert(1) {
        1 => String::from(name),
        count => format!("{name} {count}"),
    };
    sections.iter().map(|section| section.name.as_str()).map(key).collect()
}

/// The contents of the section.
pub(super) fn of(object: &Object) -> serde_json::Result<Vec<u8>> {
    let mut files = Vec::new();
    let mut file_numbers = BTreeMap::new();
    let mut lines = BTreeMap::new();
    let sections = object.sections.iter().zip(keys(&object.sections));
    for (section, key) in sections.filter(|(section, _)| !section.lines.is_empty()) {
        let mut runs = Vec::new();
        for (bytes, line) in &section.lines {
            let file = *file_numbers.entry(&line.file).or_insert_with(|| {
                files.push(line.file.to_string());
                files.len() - 1
            });
            runs.push(Run { bytes: bytes.clone(), file, line: line.line });
        }
        lines.insert(key, runs);
    }
    let aligned = object.symbols.iter().filter(|symbol| symbol.assumed_alignment > 1);
    serde_json::to_vec(&Extras {
        format: FORMAT,
        source: object.source.name().to_string(),
        files,
        lines,
        assumed_alignments: aligned.map(|it| (it.name.clone(), it.assumed_alignment)).collect(),
        declarations: object.declarations.clone(),
        idents: object.idents.clone(),
        checks: object.checks.clone(),
        checksums: object.checksums.clone(),
    })
}

/// Puts the contents of the section back into the object that was read without them.
pub(super) fn restore(object: &mut Object, contents: &[u8]) -> Result<(), LoadError> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }
    let damaged = |error: serde_json::Error| corrupt(format!("`{SECTION}` is damaged: {error}"));
    let headers = serde_json::Deserializer::from_slice(contents).into_iter();
    let headers: Vec<Header> = headers.collect::<Result<_, _>>().map_err(damaged)?;
    // GNU's `ld -r` joins those of several objects, and moves what they describe.
    let [Header { format }] = headers[..] else { return Ok(()) };
    if format != FORMAT {
        return Err(LoadError::WrongKind(format!(
            "this object has format version {format}, but only {FORMAT} can be read; build it again"
        )));
    }
    let mut extras: Extras = serde_json::from_slice(contents).map_err(damaged)?;
    if !extras.declarations.as_ref().is_none_or(debug::Unit::is_consistent)
        || !extras.assumed_alignments.values().all(|alignment| alignment.is_power_of_two())
    {
        return Err(corrupt(format!("the declarations in `{SECTION}` are damaged")));
    }
    let files: Vec<Arc<str>> = extras.files.into_iter().map(Arc::from).collect();
    for (key, section) in keys(&object.sections).into_iter().zip(&mut object.sections) {
        if let Some(runs) = extras.lines.remove(&key) {
            restore_lines(section, runs, &files)?;
        }
    }
    for symbol in &mut object.symbols {
        if let Some(&alignment) = extras.assumed_alignments.get(&symbol.name) {
            symbol.assumed_alignment = alignment;
        }
    }
    object.source = SourceFile::new(&extras.source, "");
    object.declarations = extras.declarations;
    object.idents = extras.idents;
    object.checks = extras.checks;
    object.checksums = extras.checksums;
    Ok(())
}

fn restore_lines(
    section: &mut Section,
    runs: Vec<Run>,
    files: &[Arc<str>],
) -> Result<(), LoadError> {
    let mut end = 0;
    for Run { bytes, file, line } in runs {
        let is_in_order = end <= bytes.start && !bytes.is_empty() && bytes.end <= section.size;
        let Some(file) = files.get(file).filter(|_| is_in_order) else {
            return Err(corrupt(format!("the source lines of `{}` are damaged", section.name)));
        };
        end = bytes.end;
        section.lines.push((bytes, SourceLine { file: file.clone(), line }));
    }
    for relocation in &mut section.relocations {
        let index = section.lines.partition_point(|(bytes, _)| bytes.end <= relocation.offset);
        let run = section.lines.get(index).filter(|(bytes, _)| bytes.contains(&relocation.offset));
        relocation.line = run.map(|(_, line)| line.clone());
    }
    Ok(())
}
