//! A cursor over the tokens of one line.

use super::Module;
use super::tokens::{Token, Tokens};
use crate::Result;

/// How deeply types, constants and metadata may nest.
const DEEPEST: u32 = 100;

pub struct Parser<'a, 'm> {
    pub module: &'m Module<'a>,
    line: &'a str,
    tokens: Vec<Token<'a>>,
    pub position: usize,
    pub depth: u32,
}

/// The start of a line, for a message.
pub fn shortened(line: &str) -> &str {
    &line[..line.floor_char_boundary(120)]
}

impl<'a, 'm> Parser<'a, 'm> {
    pub fn new(module: &'m Module<'a>, line: &'a str) -> Self {
        Parser { module, line, tokens: Tokens::new(line).collect(), position: 0, depth: 0 }
    }

    /// Takes in a line that continues this one.
    pub fn append(&mut self, line: &'a str) {
        self.tokens.extend(Tokens::new(line));
    }

    /// The local names anywhere in the line.
    pub fn locals(&self) -> impl Iterator<Item = &'a str> {
        self.tokens
            .iter()
            .filter_map(|it| if let Token::Local(name) = it { Some(*name) } else { None })
    }

    pub fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens.get(self.position + distance).copied().unwrap_or(Token::End)
    }

    pub fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub fn advance(&mut self) -> Token<'a> {
        self.position += 1;
        self.tokens.get(self.position - 1).copied().unwrap_or(Token::End)
    }

    pub fn fail<T>(&self, wanted: &str) -> Result<T> {
        Err(format!("cannot read this LLVM IR, which lacks {wanted}: `{}`", shortened(self.line)))
    }

    fn eat_token(&mut self, token: Token) -> bool {
        let is_next = self.peek() == token;
        self.position += usize::from(is_next);
        is_next
    }

    pub fn eat(&mut self, punct: char) -> bool {
        self.eat_token(Token::Punct(punct))
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.eat_token(Token::Word(word))
    }

    pub fn expect(&mut self, punct: char) -> Result<()> {
        if self.eat(punct) { Ok(()) } else { self.fail(&format!("a `{punct}`")) }
    }

    pub fn word(&mut self) -> Result<&'a str> {
        match self.advance() {
            Token::Word(word) => Ok(word),
            _ => self.fail("a word"),
        }
    }

    pub fn text(&mut self) -> Result<&'a str> {
        match self.advance() {
            Token::Text(text) => Ok(text),
            _ => self.fail("a string"),
        }
    }

    pub fn local(&mut self) -> Result<&'a str> {
        match self.advance() {
            Token::Local(name) => Ok(name),
            _ => self.fail("a name"),
        }
    }

    pub fn number(&mut self) -> Result<u32> {
        self.word()?.parse().or_else(|_| self.fail("a number of 32 bits"))
    }

    /// Passes over the next token, or if that opens brackets, over all that they hold.
    pub fn skip(&mut self) {
        let mut open = 0;
        loop {
            match self.advance() {
                Token::Punct('(' | '[' | '{' | '<') => open += 1,
                Token::Punct(')' | ']' | '}' | '>') => open -= 1,
                Token::End => return,
                _ => {}
            }
            if open <= 0 {
                return;
            }
        }
    }

    /// Items with commas between them, and then `close`.
    pub fn list<T>(
        &mut self,
        close: char,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(',')?;
            }
            items.push(self.nested(&mut item)?);
        }
        Ok(items)
    }

    /// Parses something that may hold more of its kind.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == DEEPEST {
            return Err(format!("a type or a constant is nested more than {DEEPEST} deep"));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }
}
