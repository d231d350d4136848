//! Spans, and how the text that they point at came to be read.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::file::SourceFile;

/// One reading of a text: a file, one inclusion of a file, what follows a `#line`, or one
/// expansion of a macro.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceId(u32);

/// Some bytes of a source. The default is the start of the first source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The reading that it belongs to.
    pub source: SourceId,
    /// The offset of its first byte in the file's text.
    pub start: u32,
    /// The offset after its last byte.
    pub end: u32,
}

impl Span {
    /// The bytes `range` of a source.
    pub fn new(source: SourceId, range: Range<usize>) -> Self {
        Span { source, start: range.start as u32, end: range.end as u32 }
    }

    /// From this span to the end of `last`; just this span if `last` is not later in its source.
    pub fn to(self, last: Span) -> Span {
        if last.source == self.source { Span { end: self.end.max(last.end), ..self } } else { self }
    }

    /// The same bytes of a macro's body, as part of an [expansion](SourceMap::expand).
    pub fn within(self, expansion: SourceId) -> Span {
        Span { source: expansion, ..self }
    }
}

/// A place as people name it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The file's name.
    pub file: Arc<str>,
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Origin {
    Root,
    Included(Span),
    Expanded { name: Arc<str>, call: Span },
}

/// Every source of one translation.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    sources: Vec<(SourceFile, Origin)>,
}

impl SourceMap {
    /// An empty map.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file that nothing included.
    pub fn add(&mut self, file: SourceFile) -> SourceId {
        self.push(file, Origin::Root)
    }

    /// Adds a file that the directive at `directive` included.
    pub fn include(&mut self, file: SourceFile, directive: Span) -> SourceId {
        self.push(file, Origin::Included(directive))
    }

    /// Records that the macro `name`, whose body lies in `body`, was expanded at `call`. Move the
    /// body's spans into the result with [`Span::within`].
    pub fn expand(&mut self, body: SourceId, name: impl Into<Arc<str>>, call: Span) -> SourceId {
        self.push(self.file(body).clone(), Origin::Expanded { name: name.into(), call })
    }

    /// A further reading of `last`'s source, in which the line after `last` is `line` of the file
    /// `name`: what `#line` asks for. Move later spans into it with [`Span::within`].
    pub fn renumber(&mut self, last: Span, line: u32, name: Option<&str>) -> SourceId {
        let (file, origin) = self.sources[last.source.0 as usize].clone();
        let next_line = file.line_range(file.line_of(last.end)).map_or(0, |range| range.end + 1);
        self.push(file.renumbered(next_line as u32, line, name), origin)
    }

    fn push(&mut self, file: SourceFile, origin: Origin) -> SourceId {
        self.sources.push((file, origin));
        SourceId(self.sources.len() as u32 - 1)
    }

    /// The file that a source reads.
    pub fn file(&self, source: SourceId) -> &SourceFile {
        let (file, _) = &self.sources[source.0 as usize];
        file
    }

    pub(crate) fn origin(&self, source: SourceId) -> &Origin {
        let (_, origin) = &self.sources[source.0 as usize];
        origin
    }

    /// The text under a span.
    pub fn text(&self, span: Span) -> &str {
        self.file(span.source).text().get(span.start as usize..span.end as usize).unwrap_or("")
    }

    /// The line where a span is spelt.
    pub fn line(&self, span: Span) -> u32 {
        self.file(span.source).line_of(span.start)
    }

    /// Where a span is spelt.
    pub fn location(&self, span: Span) -> Location {
        let file = self.file(span.source);
        let line = self.line(span);
        let line_start = file.line_range(line).map_or(0, |range| range.start);
        let before = file.text().get(line_start..span.start as usize).unwrap_or("");
        Location { file: file.name().clone(), line, column: before.chars().count() as u32 + 1 }
    }

    /// The outermost macro call that produced a span, or else the span itself.
    pub fn outermost_call(&self, mut span: Span) -> Span {
        while let Origin::Expanded { call, .. } = self.origin(span.source) {
            span = *call;
        }
        span
    }

    /// The file and line that code from this span is credited to: those of the outermost macro
    /// call. `None` in a [system](SourceFile::is_system) file.
    pub fn user_line(&self, span: Span) -> Option<(&Arc<str>, u32)> {
        let span = self.outermost_call(span);
        let file = self.file(span.source);
        (!file.is_system()).then(|| (file.name(), self.line(span)))
    }
}
