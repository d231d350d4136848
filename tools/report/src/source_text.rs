//! The text of source lines, for listings and profiles.

use std::collections::BTreeMap;

use spu_isa::image::{DebugInfo, SourceLine};

/// The sources of one image, cut into lines once.
pub struct SourceText<'a> {
    files: BTreeMap<&'a str, Vec<&'a str>>,
}

impl<'a> SourceText<'a> {
    /// The sources that `debug` has.
    pub fn new(debug: &'a DebugInfo) -> Self {
        let files = debug.sources.iter().map(|(name, text)| (&**name, text.lines().collect()));
        SourceText { files: files.collect() }
    }

    /// The line without its indentation, if its file is known.
    pub fn line(&self, line: &SourceLine) -> Option<String> {
        let text = self.files.get(&*line.file)?.get(line.line.checked_sub(1)? as usize)?;
        Some(text.trim().to_owned())
    }
}
