//! `.if` and its kin.

use spu_source::{Diagnostic, Span};

use super::cursor::Cursor;
use super::{Assembler, Result};

pub(super) const CONDITIONALS: &[&str] = &[
    ".if",
    ".ifb",
    ".ifc",
    ".ifdef",
    ".ifeq",
    ".ifeqs",
    ".ifge",
    ".ifgt",
    ".ifle",
    ".iflt",
    ".ifnb",
    ".ifnc",
    ".ifndef",
    ".ifne",
    ".ifnes",
    ".ifnotdef",
    ".else",
    ".elseif",
    ".endif",
];

/// An `.if` whose `.endif` has not been met.
pub(super) struct Conditional {
    pub span: Span,
    /// Whether the present branch is assembled.
    active: bool,
    /// Whether no later branch can be.
    decided: bool,
    after_else: bool,
}

impl Assembler<'_> {
    pub(super) fn is_skipping(&self) -> bool {
        self.conditionals.last().is_some_and(|open| !open.active)
    }

    /// Handles `word` if it is a conditional directive. These count even in skipped text.
    pub(super) fn conditional(
        &mut self,
        word: &str,
        span: Span,
        cursor: &mut Cursor,
    ) -> Option<Result> {
        let word = match word {
            ".endc" => ".endif",
            ".elsec" => ".else",
            _ => word,
        };
        if word.starts_with(".if") {
            let decided = self.is_skipping();
            let conditional = Conditional { span, active: false, decided, after_else: false };
            return Some(self.branch(conditional, word, span, cursor));
        }
        if !matches!(word, ".else" | ".elseif" | ".endif") {
            return None;
        }
        Some(match self.conditionals.pop() {
            None => Err(Diagnostic::error(span, format!("`{word}` without `.if`"))),
            Some(_) if word == ".endif" => cursor.expect_end(),
            Some(open) if open.after_else => {
                self.conditionals.push(open);
                Err(Diagnostic::error(span, format!("`{word}` after `.else`")))
            }
            Some(open) => {
                self.branch(Conditional { after_else: word == ".else", ..open }, word, span, cursor)
            }
        })
    }

    fn branch(&mut self, open: Conditional, word: &str, span: Span, cursor: &mut Cursor) -> Result {
        let holds = if open.decided { Ok(false) } else { self.condition(word, span, cursor) };
        let (active, decided) = (holds == Ok(true), open.decided || holds != Ok(false));
        self.conditionals.push(Conditional { active, decided, ..open });
        holds.map(drop)
    }

    fn condition(&mut self, word: &str, span: Span, cursor: &mut Cursor) -> Result<bool> {
        let holds = match word {
            ".else" => true,
            ".if" | ".elseif" | ".ifne" => self.constant(cursor)? != 0,
            ".ifeq" => self.constant(cursor)? == 0,
            ".ifgt" => self.constant(cursor)? > 0,
            ".ifge" => self.constant(cursor)? >= 0,
            ".iflt" => self.constant(cursor)? < 0,
            ".ifle" => self.constant(cursor)? <= 0,
            ".ifdef" => self.symbols.is_defined(cursor.name()?.0),
            ".ifndef" | ".ifnotdef" => !self.symbols.is_defined(cursor.name()?.0),
            ".ifb" => cursor.take_rest().is_empty(),
            ".ifnb" => !cursor.take_rest().is_empty(),
            ".ifc" | ".ifeqs" => same_text(cursor)?,
            ".ifnc" | ".ifnes" => !same_text(cursor)?,
            _ => {
                let error = Diagnostic::error(span, format!("unknown directive `{word}`"));
                return Err(error.suggest(word, CONDITIONALS.iter().copied()));
            }
        };
        cursor.expect_end()?;
        Ok(holds)
    }
}

/// Compares two texts, quoted or not, with a comma between them.
fn same_text(cursor: &mut Cursor) -> Result<bool> {
    let text = |cursor: &mut Cursor, last: bool| match cursor.peek() {
        Some('"') => cursor.string(),
        _ => Ok(cursor.take_while(|c| last || c != ',').trim().trim_matches('\'').into()),
    };
    let first = text(cursor, false)?;
    cursor.expect(",")?;
    Ok(first == text(cursor, true)?)
}
