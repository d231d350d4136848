//! Cuts a line into tokens.

/// Names and strings are without their sigils and quotes, but still have their escapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// A keyword, a number, a type, `...`, or something after `#`, with that.
    Word(&'a str),
    /// `%name`
    Local(&'a str),
    /// `@name`
    Global(&'a str),
    /// `!name`, of which the name is empty before `{` or a string.
    Meta(&'a str),
    Text(&'a str),
    Punct(char),
    End,
}

pub struct Tokens<'a>(&'a str);

impl<'a> Tokens<'a> {
    pub fn new(line: &'a str) -> Self {
        Tokens(line)
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest;
        taken
    }

    /// A word that has its first `known` bytes already.
    fn word(&mut self, known: usize) -> &'a str {
        let continues = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.$-+".contains(byte);
        self.take(known + self.0.bytes().skip(known).take_while(continues).count())
    }

    /// A word, or anything in quotes.
    fn name(&mut self) -> &'a str {
        let Some(rest) = self.0.strip_prefix('"') else { return self.word(0) };
        let (text, rest) = rest.split_once('"').unwrap_or((rest, ""));
        self.0 = rest;
        text
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.0 = self.0.trim_ascii_start();
        let first = self.0.chars().next().filter(|&first| first != ';')?;
        if first == '"' {
            return Some(Token::Text(self.name()));
        } else if first.is_ascii_alphanumeric() || "_.$-#".contains(first) {
            return Some(Token::Word(self.word(1)));
        }
        self.take(first.len_utf8());
        Some(match first {
            '%' => Token::Local(self.name()),
            '@' => Token::Global(self.name()),
            '!' => Token::Meta(self.word(0)),
            _ => Token::Punct(first),
        })
    }
}

/// The bytes that a string stands for.
pub fn unescape(text: &str) -> Vec<u8> {
    let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), text);
    while let Some((before, after)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        let code = after.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(code.unwrap_or(b'\\'));
        rest = if code.is_some() { &after[2..] } else { after.strip_prefix('\\').unwrap_or(after) };
    }
    bytes.extend(rest.bytes());
    bytes
}
