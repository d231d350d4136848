//! One decoded source text.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::decode::{decode, normalize};
use crate::input::read_bytes;

/// A named text whose lines all end in `\n`. Clones share it.
#[derive(Clone, Debug)]
pub struct SourceFile {
    contents: Arc<Contents>,
    name: Arc<str>,
    system: bool,
    /// What is added to a line's place in the text to give its number.
    line_shift: i64,
}

#[derive(Debug)]
struct Contents {
    path: Option<PathBuf>,
    text: String,
    line_starts: Vec<u32>,
}

impl SourceFile {
    /// A file held in memory.
    pub fn new(name: &str, text: &str) -> Self {
        Self::from_clean_text(name, None, normalize(text))
    }

    /// Reads and [decodes](decode) a file, which is named as `path` spells it.
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self::from_bytes(path, &read_bytes(path)?))
    }

    /// [Decodes](decode) bytes that were read from `path`.
    pub fn from_bytes(path: &Path, bytes: &[u8]) -> Self {
        Self::from_clean_text(&path.to_string_lossy(), Some(path.to_owned()), decode(bytes))
    }

    fn from_clean_text(name: &str, path: Option<PathBuf>, text: String) -> Self {
        let after_newlines = text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        let line_starts =
            [0].into_iter().chain(after_newlines.filter(|&at| at < text.len() as u32)).collect();
        let contents = Arc::new(Contents { path, text, line_starts });
        SourceFile { contents, name: name.into(), system: false, line_shift: 0 }
    }

    /// Marks the file as the toolchain's own: its code is credited to the user's line that calls it.
    pub fn into_system(self) -> Self {
        SourceFile { system: true, ..self }
    }

    /// Numbers the lines from `line`, for a piece of a larger file.
    pub fn starting_at_line(self, line: u32) -> Self {
        self.renumbered(0, line, None)
    }

    /// The same text with `line` as the number of the line that holds `offset`, and perhaps under
    /// another name.
    pub(crate) fn renumbered(self, offset: u32, line: u32, name: Option<&str>) -> Self {
        let line_shift = i64::from(line) - self.place_of_line(offset);
        SourceFile { name: name.map_or(self.name, Arc::from), line_shift, ..self }
    }

    /// Whether this is one of the toolchain's own files.
    pub fn is_system(&self) -> bool {
        self.system
    }

    /// The name that messages use.
    pub fn name(&self) -> &Arc<str> {
        &self.name
    }

    /// Where it was read from, unless it is held in memory.
    pub fn path(&self) -> Option<&Path> {
        self.contents.path.as_deref()
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.contents.text
    }

    /// Whether both came from one [`SourceFile::new`] or one reading of a file. A
    /// [`Loader`](crate::Loader) reads each file once, however its path is spelt.
    pub fn is_same(&self, other: &SourceFile) -> bool {
        Arc::ptr_eq(&self.contents, &other.contents)
    }

    /// The line, from 1, that holds a byte offset.
    pub fn line_of(&self, offset: u32) -> u32 {
        (self.place_of_line(offset) + self.line_shift).clamp(0, u32::MAX.into()) as u32
    }

    fn place_of_line(&self, offset: u32) -> i64 {
        self.contents.line_starts.partition_point(|&start| start <= offset) as i64
    }

    /// The bytes of a line, counted from 1, without its `\n`.
    pub fn line_range(&self, line: u32) -> Option<Range<usize>> {
        let starts = &self.contents.line_starts;
        let index = usize::try_from(i64::from(line) - self.line_shift - 1).ok()?;
        let start = *starts.get(index)? as usize;
        let next = starts.get(index + 1).map_or(self.text().len(), |&next| next as usize);
        Some(start..next.saturating_sub(1))
    }
}
