//! Reads the words, strings and punctuation of one statement.

use std::borrow::Cow;

use spu_source::{Diagnostic, Span};

use super::Result;

pub(super) fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '.' | '$')
}

pub(super) fn lowercase(word: &str) -> Cow<'_, str> {
    if word.contains(char::is_uppercase) { word.to_lowercase().into() } else { word.into() }
}

/// A position in a statement. It never rests on white space.
#[derive(Clone)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    rest: &'a str,
    span: Span,
    verbatim: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, span: Span, verbatim: bool) -> Self {
        Cursor { text, rest: text.trim_start(), span, verbatim }
    }

    pub fn position(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    pub fn rest(&self) -> &'a str {
        self.rest
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()))
    }

    pub fn take_rest(&mut self) -> &'a str {
        self.take(self.rest.len())
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.rest.starts_with(token);
        if found {
            self.take(token.len());
        }
        found
    }

    pub fn expect(&mut self, token: &str) -> Result {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn expect_end(&self) -> Result {
        if self.at_end() { Ok(()) } else { Err(self.expected("the end of the statement")) }
    }

    /// The span from an earlier position to what was last read.
    pub fn span_from(&self, start: usize) -> Span {
        self.span_of(start, self.text[start..self.position()].trim_end().len())
    }

    fn span_of(&self, start: usize, length: usize) -> Span {
        if !self.verbatim {
            return self.span;
        }
        let start = self.span.start as usize + start;
        Span::new(self.span.source, start..start + length)
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let word = self.clone().take_while(is_name_char);
        let found = &self.rest[..word.len().max(self.peek().map_or(0, char::len_utf8))];
        let span = self.span_of(self.position(), found.len());
        let error = match found.chars().next() {
            None => Diagnostic::error(span, format!("expected {what}, but the statement ends")),
            Some(c) if c.is_control() => {
                Diagnostic::error(span, format!("expected {what}, found the byte {:#04x}", c as u8))
            }
            Some(_) => Diagnostic::error(span, format!("expected {what}, found `{found}`")),
        };
        if self.verbatim { error } else { error.note(format!("the line became `{}`", self.text)) }
    }

    pub fn name(&mut self) -> Result<(&'a str, Span)> {
        if !self.peek().is_some_and(|c| is_name_char(c) && !c.is_ascii_digit()) {
            return Err(self.expected("a name"));
        }
        let start = self.position();
        let name = self.take_while(is_name_char);
        Ok((name, self.span_of(start, name.len())))
    }

    /// A string in double quotes, with C's escapes.
    pub fn string(&mut self) -> Result<Vec<u8>> {
        let start = self.position();
        self.rest = self.rest.strip_prefix('"').ok_or_else(|| self.expected("a string"))?;
        let mut bytes = Vec::new();
        while !self.eat("\"") {
            if self.at_end() {
                return Err(Diagnostic::error(self.span_from(start), "this string has no end"));
            }
            self.character_into(&mut bytes)?;
        }
        Ok(bytes)
    }

    /// A string that is a name or a message.
    pub fn text_string(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.string()?).into_owned())
    }

    /// `'c` or `'c'`, with the cursor on the first quote.
    pub fn character(&mut self) -> Result<u8> {
        let start = self.position();
        let mut bytes = Vec::new();
        self.rest = &self.rest[1..];
        self.character_into(&mut bytes)?;
        self.take(usize::from(self.rest.starts_with('\'')));
        match bytes[..] {
            [byte] => Ok(byte),
            _ => Err(Diagnostic::error(self.span_from(start), "this character is not one byte")),
        }
    }

    fn character_into(&mut self, bytes: &mut Vec<u8>) -> Result {
        let start = self.position();
        let character = self.next_character()?;
        if character != '\\' {
            bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
            return Ok(());
        }
        let value = if let Some(octal) = self.digits(8, 3) {
            Some(octal)
        } else {
            match self.next_character()? {
                'x' | 'X' => self.digits(16, 2),
                'a' => Some(7),
                'b' => Some(8),
                't' => Some(9),
                'n' => Some(10),
                'v' => Some(11),
                'f' => Some(12),
                'r' => Some(13),
                other => other.is_ascii().then_some(other.into()),
            }
        };
        let byte = value.and_then(|value| u8::try_from(value).ok());
        bytes.push(byte.ok_or_else(|| Diagnostic::error(self.span_from(start), "unknown escape"))?);
        Ok(())
    }

    fn next_character(&mut self) -> Result<char> {
        let character = self.peek().ok_or_else(|| self.expected("a character"))?;
        self.rest = &self.rest[character.len_utf8()..];
        Ok(character)
    }

    fn digits(&mut self, radix: u32, most: usize) -> Option<u32> {
        let length = self.rest.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let (digits, rest) = self.rest.split_at(length);
        self.rest = rest;
        u32::from_str_radix(digits, radix).ok()
    }
}
