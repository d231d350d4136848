//! Cuts text into preprocessing tokens (C11 5.1.1.2, phases 2 and 3).

use std::borrow::Cow;

use spu_source::{SourceId, Span};

use crate::limits;
use crate::name::Names;
use crate::report::{Result, fail};
use crate::token::{Punct, Token, TokenKind};

/// The language around the directives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    /// `$` is no letter, and what C would refuse passes through.
    Assembly,
}

/// The tokens of a text.
pub struct Lexed<'a> {
    pub tokens: Vec<Token<'a>>,
    /// The start of each `//` comment that a backslash continues.
    pub continued_comments: Vec<Span>,
}

pub fn tokenize<'a>(
    text: &str,
    source: SourceId,
    language: Language,
    names: &mut Names<'a>,
) -> Result<Lexed<'a>> {
    let (text, splices) = join_lines(text);
    // Bytes that were cut out before a position, and the span that a range had before the cuts.
    let cut_before = |at: usize| {
        splices[..splices.partition_point(|splice| splice.0 <= at)]
            .last()
            .map_or(0, |splice| splice.1)
    };
    let span = |start: usize, end: usize| {
        Span::new(source, start + cut_before(start)..end + cut_before(end - 1))
    };
    let mut tokens = Vec::with_capacity(text.len() / 4);
    let mut continued_comments = Vec::new();
    let (mut at, mut starts_line, mut follows_space) = (0, true, false);
    while at < text.len() {
        let rest = &text[at..];
        let (piece, length) = scan(rest, language);
        match piece {
            Piece::Newline => (starts_line, follows_space) = (true, true),
            Piece::Space => {
                follows_space = true;
                if rest.starts_with("//") && cut_before(at + length) > cut_before(at + 1) {
                    continued_comments.push(span(at, at + 2));
                }
            }
            Piece::OpenComment => return fail(span(at, at + 2), "this comment never ends"),
            Piece::Token(_) if tokens.len() == limits::TOKENS => {
                return fail(span(at, at + 1), format!("more than {} tokens", limits::TOKENS));
            }
            Piece::Token(kind) => {
                let spelling = match &rest[..length] {
                    name if kind == TokenKind::Name && name.contains('\\') => {
                        names.intern(&decode_universal_names(name))
                    }
                    spelling => names.intern(spelling),
                };
                let token = Token::new(kind, spelling, span(at, at + length));
                tokens.push(Token { starts_line, follows_space, ..token });
                (starts_line, follows_space) = (false, false);
            }
        }
        at += length;
    }
    Ok(Lexed { tokens, continued_comments })
}

/// The kind of token that `text` is, if it is exactly one.
pub fn single_token(text: &str, language: Language) -> Option<TokenKind> {
    match scan(text, language) {
        (Piece::Token(kind), length) if length == text.len() => Some(kind),
        _ => None,
    }
}

/// Whether `left` would no longer be a token of its own if `right` came straight after it.
pub fn would_merge(left: &str, right: &str, language: Language) -> bool {
    scan(&format!("{left}{right}"), language).1 != left.len()
}

/// Removes each backslash that ends a line. Gives, for each cut, its place in the result and the
/// bytes cut so far.
fn join_lines(text: &str) -> (Cow<'_, str>, Vec<(usize, usize)>) {
    let (mut joined, mut splices, mut copied) = (String::new(), Vec::new(), 0);
    for (backslash, _) in text.match_indices('\\') {
        if let Some(rest) = text[backslash + 1..].trim_start_matches([' ', '\t']).strip_prefix('\n')
        {
            joined.push_str(&text[copied..backslash]);
            copied = text.len() - rest.len();
            splices.push((joined.len(), copied - joined.len()));
        }
    }
    (if splices.is_empty() { text.into() } else { (joined + &text[copied..]).into() }, splices)
}

enum Piece {
    Newline,
    Space,
    OpenComment,
    Token(TokenKind),
}

/// What `text` starts with, and its length.
fn scan(text: &str, language: Language) -> (Piece, usize) {
    let line_length = || text.find('\n').unwrap_or(text.len());
    let quoted = |prefix: usize| match quoted_length(&text.as_bytes()[prefix..]) {
        Some((kind, length)) => (Piece::Token(kind), prefix + length),
        None => (Piece::Token(TokenKind::Other), line_length()),
    };
    match text.as_bytes() {
        [] | [b'\n', ..] => (Piece::Newline, 1),
        [b' ' | b'\t' | b'\x0b' | b'\x0c' | b'\r', ..] => (Piece::Space, 1),
        [b'/', b'/', ..] => (Piece::Space, line_length()),
        [b'/', b'*', ..] => match text[2..].find("*/") {
            Some(end) => (Piece::Space, end + 4),
            None => (Piece::OpenComment, 2),
        },
        [b'"' | b'\'', ..] => quoted(0),
        [b'L' | b'u' | b'U', b'"' | b'\'', ..] => quoted(1),
        [b'u', b'8', b'"', ..] => quoted(2),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            (Piece::Token(TokenKind::Number), number_length(text.as_bytes()))
        }
        _ => match name_length(text, language) {
            0 => scan_symbol(text),
            length => (Piece::Token(TokenKind::Name), length),
        },
    }
}

fn scan_symbol(text: &str) -> (Piece, usize) {
    let may_continue = |byte: &&u8| b"=<>+-&|#.:%".contains(byte);
    let longest = 1 + text.as_bytes()[1..].iter().take(3).take_while(may_continue).count();
    for length in (1..=longest).rev() {
        if let Some(punct) = text.get(..length).and_then(Punct::from_spelling) {
            return (Piece::Token(TokenKind::Punct(punct)), length);
        }
    }
    let symbol = text.chars().next().unwrap_or(' ');
    // No-break spaces come with code pasted from documents, and byte-order marks with `cat`.
    let is_space = symbol.is_whitespace() || symbol == '\u{feff}';
    (if is_space { Piece::Space } else { Piece::Token(TokenKind::Other) }, symbol.len_utf8())
}

fn quoted_length(bytes: &[u8]) -> Option<(TokenKind, usize)> {
    let mut at = 1;
    loop {
        match *bytes.get(at)? {
            b'\n' => return None,
            b'\\' if bytes.get(at + 1) != Some(&b'\n') => at += 2,
            b'"' if bytes[0] == b'"' => return Some((TokenKind::String, at + 1)),
            b'\'' if bytes[0] == b'\'' => return Some((TokenKind::Character, at + 1)),
            _ => at += 1,
        }
    }
}

fn number_length(bytes: &[u8]) -> usize {
    let continues = |pair: &&[u8]| match pair {
        [b'e' | b'E' | b'p' | b'P', b'+' | b'-'] => true,
        _ => pair[1].is_ascii_alphanumeric() || matches!(pair[1], b'_' | b'.'),
    };
    1 + bytes.windows(2).take_while(continues).count()
}

fn name_length(text: &str, language: Language) -> usize {
    let mut length = 0;
    loop {
        length += match text.as_bytes().get(length) {
            Some(b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_') => 1,
            Some(b'$') if language == Language::C => 1,
            Some(b'\\' | 0x80..) => match extended_letter(&text[length..]) {
                Some((_, length)) => length,
                None => return length,
            },
            _ => return length,
        };
    }
}

/// The letter beyond ASCII that `text` starts with, itself or as `\u` or `\U`, and its length.
fn extended_letter(text: &str) -> Option<(char, usize)> {
    let escaped = |length: usize| {
        Some((char::from_u32(u32::from_str_radix(text.get(2..length)?, 16).ok()?)?, length))
    };
    let (letter, length) = match text.as_bytes() {
        [b'\\', b'u', ..] => escaped(6)?,
        [b'\\', b'U', ..] => escaped(10)?,
        _ => text.chars().next().map(|letter| (letter, letter.len_utf8()))?,
    };
    (!letter.is_ascii() && letter.is_alphanumeric()).then_some((letter, length))
}

fn decode_universal_names(mut name: &str) -> String {
    let mut decoded = String::new();
    while let Some(first) = name.chars().next() {
        let (letter, length) = extended_letter(name).unwrap_or((first, first.len_utf8()));
        decoded.push(letter);
        name = &name[length..];
    }
    decoded
}
