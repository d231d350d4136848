//! The text of source lines, for listings and profiles.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use spu_isa::image::{DebugInfo, SourceLine};
use spu_sim::Profile;
use spu_source::SourceFile;

/// Reads each file of one image once: from its build if it has one, and otherwise from disk.
pub struct SourceText<'a> {
    debug: &'a DebugInfo,
    files: BTreeMap<Arc<str>, Option<SourceFile>>,
}

impl<'a> SourceText<'a> {
    pub fn new(debug: &'a DebugInfo) -> Self {
        SourceText { debug, files: BTreeMap::new() }
    }

    pub fn line(&mut self, line: &SourceLine) -> Option<String> {
        let name = &line.file;
        let read = || match self.debug.sources.get(name) {
            Some(text) => Some(SourceFile::new(name, text)),
            None => open(name),
        };
        let file = self.files.entry(name.clone()).or_insert_with(read).as_ref()?;
        Some(file.text()[file.line_range(line.line)?].trim().to_owned())
    }
}

/// The files whose lines ran, but whose text no build has kept, as those of an ELF file.
pub fn on_disk(profile: &Profile) -> Vec<(Arc<str>, SourceFile)> {
    let names: BTreeSet<&Arc<str>> = (profile.hottest_lines().into_iter())
        .filter_map(|(program, row)| {
            let name = &row.line.as_ref()?.file;
            (!program.image.debug.sources.contains_key(name)).then_some(name)
        })
        .collect();
    names.into_iter().filter_map(|name| Some((name.clone(), open(name)?))).collect()
}

/// A source file that a line table names, if it can be read.
pub fn open(name: &str) -> Option<SourceFile> {
    // A name from inside a compiled file may be that of a pipe, which would never end.
    let path = Some(Path::new(name)).filter(|path| path.is_file())?;
    SourceFile::open(path).ok()
}
