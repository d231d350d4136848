//! Collects the diagnostics of one translation unit.

use spu_source::{Diagnostic, Diagnostics, SourceMap, Span};

pub type Result<T> = std::result::Result<T, Diagnostic>;

/// Shorthand for an `Err` that needs no notes.
pub fn fail<T>(at: Span, message: impl Into<String>) -> Result<T> {
    Err(Diagnostic::error(at, message))
}

/// The refusal of C that this compiler does not implement.
pub fn unsupported(at: Span, what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(at, format!("{what} is not supported"))
}

/// The refusal of C++, which `sign` gave away.
pub fn cplusplus(at: Span, sign: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(at, format!("{sign} is C++, but this file is compiled as C; name it `.cpp`"))
}

#[derive(Default)]
pub struct Reporter {
    pub map: SourceMap,
    pub diagnostics: Diagnostics,
    /// What has been said, so that saying it again costs nothing.
    errors: Vec<Diagnostic>,
    warnings: usize,
    stopped: bool,
    /// Whether a [mistake](Reporter::mistake) is only a warning.
    is_lenient: bool,
}

impl Reporter {
    pub fn new(is_lenient: bool) -> Reporter {
        Reporter { is_lenient, ..Reporter::default() }
    }

    /// Reports code that is sure to go wrong if it runs, but that GCC compiles.
    pub fn mistake(&mut self, error: Diagnostic) {
        match error.span().filter(|_| self.is_lenient) {
            Some(at) => self.warn(at, error.message()),
            None => self.error(error),
        }
    }

    pub fn error(&mut self, error: Diagnostic) {
        if !self.stopped && !self.errors.contains(&error) {
            self.diagnostics.push(&self.map, error.clone());
            self.errors.push(error);
            self.stopped = self.errors.len() >= Diagnostics::LIMIT;
        }
    }

    /// Reports an error after which all else would be noise, and gives it back to unwind with.
    pub fn fatal(&mut self, error: Diagnostic) -> Diagnostic {
        self.error(error.clone());
        self.stopped = true;
        error
    }

    pub fn wants_warnings(&self) -> bool {
        !self.stopped && self.warnings < Diagnostics::LIMIT
    }

    /// Warns, unless the toolchain's own text is the cause.
    pub fn warn(&mut self, at: Span, message: impl Into<String>) {
        if self.wants_warnings() && self.map.user_line(at).is_some() {
            self.warnings += 1;
            self.diagnostics.push(&self.map, Diagnostic::warning(at, message));
        }
    }

    /// An error to unwind with that adds nothing when it is reported.
    pub fn last_error(&self) -> Option<Diagnostic> {
        self.errors.last().cloned()
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }
}
