//! Errors and warnings about source text.

use std::fmt;

use crate::map::{Location, SourceMap, Span};
use crate::printable::printable;
use crate::render::render;
use crate::suggest::did_you_mean;

/// Whether a diagnostic stops the build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// It does.
    Error,
    /// It does not.
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Note {
    Plain(String),
    Help(String),
    At(Span, String),
}

/// A complaint that points into a [`SourceMap`]. It is one pointer wide, so it suits a `Result`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Diagnostic(pub(crate) Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Details {
    pub severity: Severity,
    pub span: Option<Span>,
    pub message: String,
    pub label: Option<String>,
    pub notes: Vec<Note>,
}

impl Diagnostic {
    /// An error at a [`Span`], or with `None` about no place in particular.
    pub fn error(span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, span.into(), message.into())
    }

    /// A warning at a [`Span`], or with `None` about no place in particular.
    pub fn warning(span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, span.into(), message.into())
    }

    fn new(severity: Severity, span: Option<Span>, message: String) -> Self {
        Diagnostic(Box::new(Details { severity, span, message, label: None, notes: Vec::new() }))
    }

    /// Puts a few words beside the caret.
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.0.label = Some(label.into());
        self
    }

    /// Adds an explanation.
    pub fn note(self, note: impl Into<String>) -> Self {
        self.with(Note::Plain(note.into()))
    }

    /// Adds an explanation that shows another place, such as an earlier definition.
    pub fn note_at(self, span: Span, note: impl Into<String>) -> Self {
        self.with(Note::At(span, note.into()))
    }

    /// Says how to fix it.
    pub fn help(self, help: impl Into<String>) -> Self {
        self.with(Note::Help(help.into()))
    }

    /// Adds "did you mean" if one of the candidates is near `name`.
    pub fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match did_you_mean(name, candidates) {
            Some(similar) => self.help(format!("did you mean `{similar}`?")),
            None => self,
        }
    }

    fn with(mut self, note: Note) -> Self {
        self.0.notes.push(note);
        self
    }

    /// Whether it is an error or a warning.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// The place that it is about.
    pub fn span(&self) -> Option<Span> {
        self.0.span
    }

    /// The headline.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

/// A finished diagnostic. It displays with its source lines, carets and notes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RenderedDiagnostic {
    /// Whether it is an error or a warning.
    pub severity: Severity,
    /// The headline.
    pub message: String,
    /// Where the user's file has it: for text from a macro, the outermost call.
    pub location: Option<Location>,
    rendered: String,
}

impl RenderedDiagnostic {
    /// One that another compiler has drawn as `text`.
    pub fn new(severity: Severity, message: &str, location: Option<Location>, text: &str) -> Self {
        let (message, rendered) = (message.into(), printable(text).into_owned());
        RenderedDiagnostic { severity, message, location, rendered }
    }
}

impl fmt::Display for RenderedDiagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.rendered)
    }
}

/// The errors and warnings of a run, in the order found. `Debug` prints as `Display` does, so that
/// `unwrap` and `?` in `main` show carets.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Diagnostics {
    all: Vec<RenderedDiagnostic>,
    errors: usize,
    warnings: usize,
}

impl Diagnostics {
    /// How many errors are kept, and how many warnings.
    pub const LIMIT: usize = 20;

    /// No errors and no warnings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Just this diagnostic.
    pub fn single(map: &SourceMap, diagnostic: Diagnostic) -> Self {
        let mut diagnostics = Self::new();
        diagnostics.push(map, diagnostic);
        diagnostics
    }

    /// Renders and keeps a diagnostic, unless it repeats another or is over the limit.
    pub fn push(&mut self, map: &SourceMap, diagnostic: Diagnostic) {
        if *self.count(diagnostic.severity()) >= Self::LIMIT {
            return;
        }
        let rendered = render(map, &diagnostic.0);
        let Details { severity, message, span, .. } = *diagnostic.0;
        let location = span.map(|span| map.location(map.outermost_call(span)));
        self.keep(RenderedDiagnostic { severity, message, location, rendered });
    }

    /// Adds those of another run.
    pub fn append(&mut self, other: Diagnostics) {
        for diagnostic in other.all {
            self.keep(diagnostic);
        }
    }

    /// Keeps a finished diagnostic, on the same terms.
    pub fn keep(&mut self, diagnostic: RenderedDiagnostic) {
        if *self.count(diagnostic.severity) < Self::LIMIT && !self.all.contains(&diagnostic) {
            *self.count(diagnostic.severity) += 1;
            self.all.push(diagnostic);
        }
    }

    fn count(&mut self, severity: Severity) -> &mut usize {
        match severity {
            Severity::Error => &mut self.errors,
            Severity::Warning => &mut self.warnings,
        }
    }

    /// Whether any is an error.
    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Whether further errors would be dropped, so that there is no point in going on.
    pub fn is_full(&self) -> bool {
        self.errors >= Self::LIMIT
    }

    /// Whether there are neither errors nor warnings.
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Each error and warning.
    pub fn iter(&self) -> impl Iterator<Item = &RenderedDiagnostic> {
        self.all.iter()
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, diagnostic) in self.all.iter().enumerate() {
            write!(f, "{}{diagnostic}", if index == 0 { "" } else { "\n\n" })?;
        }
        if self.is_full() {
            write!(f, "\n\nerror: stopped after {} errors", Self::LIMIT)?;
        }
        Ok(())
    }
}

impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostics {}
