//! Lines to words.

use spu_source::{Diagnostic, SourceId, Span};

/// Far more than any command has, and a bound on the work that one line can cause.
pub const MAX_WORDS: usize = 16;

/// A word, or a string with its quotes.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a str,
    pub span: Span,
}

/// The words of each line that has any.
pub fn lines(
    text: &str,
    source: SourceId,
) -> impl Iterator<Item = Result<Vec<Word<'_>>, Diagnostic>> {
    let mut next_start = 0;
    text.split_inclusive('\n')
        .map(move |line| {
            let start = next_start;
            next_start += line.len();
            split(line, source, start)
        })
        .filter(|words| !words.as_ref().is_ok_and(Vec::is_empty))
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || c == ','
}

// line = { separator | word | string } [ ";" comment ]
fn split(line: &str, source: SourceId, line_start: usize) -> Result<Vec<Word<'_>>, Diagnostic> {
    let mut words = Vec::new();
    let mut rest = line;
    loop {
        rest = rest.trim_start_matches(is_separator);
        if rest.is_empty() || rest.starts_with(';') {
            return Ok(words);
        }
        let start = line_start + line.len() - rest.len();
        let span = |length| Span::new(source, start..start + length);
        let length = if rest.starts_with('"') {
            string_length(rest)
                .ok_or_else(|| Diagnostic::error(span(1), "this string has no closing `\"`"))?
        } else {
            rest.find(|c| is_separator(c) || c == ';').unwrap_or(rest.len())
        };
        if words.len() == MAX_WORDS {
            return Err(too_many_words(span(length)));
        }
        words.push(Word { text: &rest[..length], span: span(length) });
        rest = &rest[length..];
    }
}

pub fn too_many_words(span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("a line can have at most {MAX_WORDS} words"))
        .help("write one command on each line, and start comments with `;`")
}

fn string_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().skip(1);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => return Some(at + 1),
            b'\\' => drop(bytes.next()),
            _ => {}
        }
    }
    None
}

/// A word as messages quote it: short, and with nothing that a terminal would act on.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 40;
    let shown: String =
        text.chars().take(LONGEST).map(|c| if c.is_control() { '\u{FFFD}' } else { c }).collect();
    format!("`{shown}{}`", if text.chars().nth(LONGEST).is_some() { "..." } else { "" })
}
