//! The text of source lines, for listings and profiles.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use spu_isa::image::{DebugInfo, SourceLine};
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
        let (name, path) = (&line.file, Path::new(&*line.file));
        let open = || match self.debug.sources.get(name) {
            Some(text) => Some(SourceFile::new(name, text)),
            // A name from inside a compiled file may be that of a pipe, which would never end.
            None => path.is_file().then(|| SourceFile::open(path).ok()).flatten(),
        };
        let file = self.files.entry(name.clone()).or_insert_with(open).as_ref()?;
        Some(file.text()[file.line_range(line.line)?].trim().to_owned())
    }
}
