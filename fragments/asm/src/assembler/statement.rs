//! Cuts text into statements, without their comments.

use std::ops::Range;
use std::rc::Rc;

use spu_source::{Diagnostic, SourceId, Span};

use super::Result;
use super::cursor::Cursor;

/// A label, directive or instruction, trimmed and not empty.
#[derive(Clone)]
pub(super) struct Statement {
    buffer: Rc<str>,
    range: Range<usize>,
    pub span: Span,
    /// Whether the text is byte for byte that under `span`, so that parts of it have spans too.
    verbatim: bool,
}

impl Statement {
    pub fn text(&self) -> &str {
        &self.buffer[self.range.clone()]
    }

    pub fn cursor(&self) -> Cursor<'_> {
        Cursor::new(self.text(), self.span, self.verbatim)
    }

    /// The name, if this is `name:`.
    pub fn label(&self) -> Option<&str> {
        self.text().strip_suffix(':').map(str::trim_end).filter(|name| is_one_word(name))
    }

    /// Whether it is one of these directives, with or without the dot.
    pub fn is_one_of(&self, directives: &[&str]) -> bool {
        let mut cursor = self.cursor();
        let word = cursor.name().map_or("", |(word, _)| word.strip_prefix('.').unwrap_or(word));
        self.label().is_none()
            && cursor.peek() != Some('=')
            && directives.iter().any(|it| it[1..].eq_ignore_ascii_case(word))
    }

    /// The statements of `text`, which is what a macro made of the statement at `span`.
    pub fn substituted(text: &str, span: Span) -> Result<Vec<Statement>> {
        let statements = split(text, span.source).map_err(|e| Diagnostic::error(span, e.message()));
        Ok(statements?.into_iter().map(|it| Statement { span, verbatim: false, ..it }).collect())
    }
}

fn is_one_word(text: &str) -> bool {
    !text.contains(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '='))
}

/// Statements end at a newline, at `;`, and after a label's `:`. Comments are `/* */`, and from `#`
/// or `//` to the end of the line.
pub(super) fn split(text: &str, source: SourceId) -> Result<Vec<Statement>> {
    let mut blanked = String::with_capacity(text.len());
    let mut ranges = Vec::new();
    let mut start = 0;
    let mut may_be_label = true;
    while let Some(found) = text[blanked.len()..].find(['\n', ';', ':', '#', '/', '"', '\'']) {
        let at = blanked.len() + found;
        blanked.push_str(&text[blanked.len()..at]);
        let rest = &text[at..];
        if let Some(length) = comment_length(rest, Span::new(source, at..at + 2))? {
            blanked.extend(std::iter::repeat_n(' ', length));
            continue;
        }
        blanked.push_str(&rest[..quoted_length(rest).unwrap_or(1)]);
        let end = match rest.as_bytes()[0] {
            b'\n' | b';' => at,
            b':' if std::mem::take(&mut may_be_label) && is_one_word(blanked[start..at].trim()) => {
                at + 1
            }
            _ => continue,
        };
        ranges.push(start..end);
        (start, may_be_label) = (at + 1, true);
    }
    blanked.push_str(&text[blanked.len()..]);
    ranges.push(start..text.len());

    let buffer: Rc<str> = blanked.into();
    let statement = |range: Range<usize>| {
        let start = range.end - buffer[range.clone()].trim_start().len();
        let range = start..start + buffer[start..range.end].trim_end().len();
        let span = Span::new(source, range.clone());
        (!range.is_empty()).then(|| Statement {
            buffer: buffer.clone(),
            range,
            span,
            verbatim: true,
        })
    };
    Ok(ranges.into_iter().filter_map(statement).collect())
}

fn comment_length(text: &str, opening: Span) -> Result<Option<usize>> {
    if let Some(inside) = text.strip_prefix("/*") {
        let end = inside.find("*/");
        let end = end.ok_or_else(|| Diagnostic::error(opening, "this comment has no `*/`"))?;
        return Ok(Some(end + 4));
    }
    let to_line_end = text.starts_with('#') || text.starts_with("//");
    Ok(to_line_end.then(|| text.find('\n').unwrap_or(text.len())))
}

/// The length of the string or character constant that `text` starts with. It stops at the end of
/// the line; a character's closing quote is optional.
pub(super) fn quoted_length(text: &str) -> Option<usize> {
    let quote = text.chars().next().filter(|c| matches!(c, '"' | '\''))?;
    let mut escaped = false;
    for (at, c) in text.char_indices().skip(1) {
        let end = at + c.len_utf8();
        match c {
            '\n' => return Some(at),
            '\\' if !escaped => escaped = true,
            '"' if quote == '"' && !escaped => return Some(end),
            _ if quote == '\'' => {
                let digits = text[end..].bytes().take(2).take_while(u8::is_ascii_hexdigit).count();
                let end = if escaped { end + digits } else { end };
                return Some(end + usize::from(text[end..].starts_with('\'')));
            }
            _ => escaped = false,
        }
    }
    Some(text.len())
}
