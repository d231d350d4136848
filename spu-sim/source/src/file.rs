//! One decoded source text.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::input::read_bytes;
use crate::map::{SourceMap, Span};

/// A named text whose lines all end in `\n`. Clones share it.
#[derive(Clone, Debug)]
pub struct SourceFile {
    contents: Arc<Contents>,
    name: Arc<str>,
    system: bool,
    /// Whether a U+FFFD in the text may stand for bytes that could not be decoded.
    lossy: bool,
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
        Self::from_text(name, None, text)
    }

    /// Reads and [decodes](SourceFile::from_bytes) a file, which is named as `path` spells it.
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self::from_bytes(path, &read_bytes(path)?))
    }

    /// Decodes bytes that were read from `path`: UTF-8, or what a byte-order mark says. Stray bytes
    /// do no harm in a comment, so it is for each language to [check](SourceFile::check_decoded) the rest.
    pub fn from_bytes(path: &Path, bytes: &[u8]) -> Self {
        let (text, _encoding, lossy) = encoding_rs::UTF_8.decode(bytes);
        let file = Self::from_text(&path.to_string_lossy(), Some(path.to_owned()), &text);
        SourceFile { lossy, ..file }
    }

    fn from_text(name: &str, path: Option<PathBuf>, text: &str) -> Self {
        let text = normalize(text);
        let after_newlines = text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        let line_starts =
            [0].into_iter().chain(after_newlines.filter(|&at| at < text.len() as u32)).collect();
        let contents = Arc::new(Contents { path, text, line_starts });
        SourceFile { contents, name: name.into(), system: false, lossy: false, line_shift: 0 }
    }

    /// Marks the file as made from the text of others, which may have had undecodable bytes.
    pub fn into_lossy(self) -> Self {
        SourceFile { lossy: true, ..self }
    }

    /// Fails if `code`, which is the text at `span` without its comments, was not properly decoded.
    pub fn check_decoded(&self, code: &str, span: Span) -> Result<(), Diagnostic> {
        let is_bad = |c: char| c == '\0' || (self.lossy && c == char::REPLACEMENT_CHARACTER);
        let Some((offset, found)) = code.match_indices(is_bad).next() else { return Ok(()) };
        let start = span.start as usize + offset;
        let message = match found {
            "\0" => "this is a zero byte, as in UTF-16 without a byte-order mark",
            _ => "these bytes are not UTF-8",
        };
        let error = Diagnostic::error(Span::new(span.source, start..start + found.len()), message);
        Err(error.help("save the file as UTF-8"))
    }

    /// [Checks](SourceFile::check_decoded) all of a file whose comments run from `#` to the line's end.
    pub fn check_decoded_outside_hash_comments(&self) -> Result<(), Diagnostics> {
        let mut map = SourceMap::new();
        let source = map.add(self.clone());
        for (line, &start) in self.text().lines().zip(&self.contents.line_starts) {
            let code = line.split_once('#').map_or(line, |(code, _comment)| code);
            let span = Span::new(source, start as usize..start as usize + code.len());
            self.check_decoded(code, span).map_err(|error| Diagnostics::single(&map, error))?;
        }
        Ok(())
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

/// Drops DOS's end-of-file byte and the byte-order mark that `include_str!` keeps, and ends every
/// line with `\n`.
fn normalize(text: &str) -> String {
    let text = text.trim_start_matches('\u{FEFF}').trim_end_matches('\x1A');
    // `\r\r\n` is what converting a file to CRLF twice leaves.
    let mut text = if text.contains('\r') {
        text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.to_owned()
    };
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text
}
