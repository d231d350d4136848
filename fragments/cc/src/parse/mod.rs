//! The parser: recursive descent, with methods named after the grammar's rules.
//!
//! C cannot be parsed without knowing which names are types, so declarations take effect as they
//! are read, and each expression is checked as soon as it is complete.

mod asm;
mod attribute;
mod declaration;
mod declarator;
mod expression;
mod function;
mod initialiser;
mod jump;
mod primary;
mod recover;
mod register;
mod scope;
mod specifier;
mod statement;
mod tagged;

use bumpalo::Bump;
use rustc_hash::FxHashMap;
use spu_source::{Diagnostic, Span};

pub use attribute::knows_attribute;

use self::function::Function;
use self::scope::Scopes;
use crate::check::Checker;
use crate::name::{Keyword, Name, Names};
use crate::preprocess::Preprocessed;
use crate::report::{Reporter, Result, fail, unsupported};
use crate::token::{Punct, Token, TokenKind};
use crate::tree::{ExprRef, Object, Unit};
use crate::types::Int;
use crate::{Dialect, limits, literal};

struct Parser<'a, 'r> {
    input: &'r Preprocessed<'a>,
    position: usize,
    depth: u32,
    arena: &'a Bump,
    names: &'r mut Names<'a>,
    check: Checker<'a, 'r>,
    scopes: Scopes<'a>,
    /// Everything with linkage, wherever it was declared, and whether only a call declared it.
    linked: FxHashMap<Name<'a>, (&'a Object<'a>, bool)>,
    /// Assignments to the hidden lengths of variable-length arrays, for whoever evaluates the
    /// declarator that made them.
    pending_lengths: Vec<ExprRef<'a>>,
    /// How many parameter lists are open.
    prototypes: u32,
    /// How many `FP_CONTRACT` pragmas have been passed, and what those outside functions leave on.
    contraction_pragmas: usize,
    contracts: bool,
    /// How many times parsing has gone on after an error.
    recoveries: usize,
    function: Option<Function<'a>>,
    unit: Unit<'a>,
}

/// translation-unit = external-declaration*
pub fn parse<'a>(
    input: &Preprocessed<'a>,
    dialect: Dialect,
    arena: &'a Bump,
    names: &mut Names<'a>,
    reporter: &mut Reporter,
) -> Unit<'a> {
    let check = Checker::new(arena, dialect, names, reporter, input.tokens[0].at);
    let mut parser = Parser {
        input,
        position: 0,
        depth: 0,
        arena,
        names,
        check,
        scopes: Scopes::default(),
        linked: FxHashMap::default(),
        pending_lengths: Vec::new(),
        prototypes: 0,
        contraction_pragmas: 0,
        contracts: !dialect.never_fuses,
        recoveries: 0,
        function: None,
        unit: Unit::default(),
    };
    while !parser.at_end() {
        parser.recovering(Parser::external_declaration);
    }
    parser.finish_objects();
    parser.unit
}

/// A token that the parser can ask for.
trait Terminal: Copy {
    fn matches(self, token: Token<'_>) -> bool;
}

impl Terminal for Punct {
    fn matches(self, token: Token<'_>) -> bool {
        token.is(self)
    }
}

impl Terminal for Keyword {
    fn matches(self, token: Token<'_>) -> bool {
        token.keyword() == Some(self)
    }
}

impl<'a> Parser<'a, '_> {
    fn token(&self, index: usize) -> Token<'a> {
        self.input.tokens[index.min(self.input.tokens.len() - 1)]
    }

    fn peek(&self) -> Token<'a> {
        self.token(self.position)
    }

    fn peek_ahead(&self, distance: usize) -> Token<'a> {
        self.token(self.position + distance)
    }

    fn previous(&self) -> Token<'a> {
        self.token(self.position.saturating_sub(1))
    }

    fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += usize::from(!token.is_end());
        token
    }

    fn at_end(&self) -> bool {
        self.peek().is_end() || self.check.reporter.is_stopped()
    }

    fn at(&self, terminal: impl Terminal) -> bool {
        terminal.matches(self.peek())
    }

    fn eat(&mut self, terminal: impl Terminal) -> bool {
        let found = self.at(terminal);
        self.position += usize::from(found);
        found
    }

    /// From `start` to the end of the last token read.
    fn since(&self, start: Span) -> Span {
        start.to(self.previous().at)
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let token = self.peek();
        let message = match token.kind {
            _ if self.at(Keyword::Unsupported) => {
                return unsupported(token.at, format!("`{}`", token.text()));
            }
            TokenKind::End => format!("expected {what}, but the file ends"),
            TokenKind::Other if token.text().contains(['"', '\'']) => {
                "this quote is not closed on its line".to_owned()
            }
            TokenKind::Other => format!("stray `{}` in the program", token.text().escape_debug()),
            _ => format!("expected {what}, but found `{}`", token.text()),
        };
        Diagnostic::error(token.at, message)
    }

    fn expect(&mut self, punct: Punct) -> Result<()> {
        if self.eat(punct) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{}`", punct.spelling())))
        }
    }

    /// A `;` that is missing at the end of a line is reported there, and parsing goes on.
    fn expect_semicolon(&mut self) -> Result<()> {
        let next = self.peek();
        if next.is(Punct::Semicolon) || !next.starts_line && !next.is(Punct::CloseBrace) {
            return self.expect(Punct::Semicolon);
        }
        let last = self.check.reporter.map.outermost_call(self.previous().at);
        self.check.reporter.error(Diagnostic::error(last, "expected `;` after this"));
        Ok(())
    }

    fn identifier(&mut self) -> Result<(Name<'a>, Span)> {
        let name = self.peek().identifier().ok_or_else(|| self.expected("a name"))?;
        Ok((name, self.advance().at))
    }

    /// One or more adjacent string literals.
    fn strings(&mut self) -> Result<(Vec<u8>, Int)> {
        let start = self.position;
        while self.peek().kind == TokenKind::String {
            self.advance();
        }
        let tokens = &self.input.tokens[start..self.position];
        let Some(first) = tokens.first() else { return Err(self.expected("a string")) };
        self.check.count_data(tokens.iter().map(|token| token.text().len()).sum(), first.at)?;
        literal::string(tokens)
    }

    fn text(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.strings()?.0).into_owned())
    }

    fn parenthesised<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(Punct::OpenParen)?;
        let inside = self.nested(rule)?;
        self.expect(Punct::CloseParen).map(|()| inside)
    }

    /// Skips a bracketed group, if one starts here.
    fn skip_group(&mut self, open: Punct, close: Punct) {
        let mut depth = usize::from(self.eat(open));
        while depth > 0 && !self.peek().is_end() {
            let token = self.advance();
            depth = depth + usize::from(token.is(open)) - usize::from(token.is(close));
        }
    }

    /// item ("," item)*
    fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(Punct::Comma) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Every cycle in the grammar passes through here, which bounds the recursion.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::NESTING {
            let error = Diagnostic::error(
                self.peek().at,
                format!("this nests more than {} deep", limits::NESTING),
            );
            return Err(self.check.reporter.fatal(error));
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.open();
        let result = rule(self);
        self.scopes.close();
        result
    }

    fn warn(&mut self, at: Span, message: impl Into<String>) {
        self.check.reporter.warn(at, message);
    }

    /// The function being read, for something that can only be inside one.
    fn function(&mut self, at: Span) -> Result<&mut Function<'a>> {
        self.function.as_mut().map_or_else(|| fail(at, "this can only be inside a function"), Ok)
    }
}
