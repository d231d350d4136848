//! Macro definitions.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use spu_source::Span;

use super::Preprocessor;
use super::directive::macro_name;
use crate::lexer::Language;
use crate::name::Name;
use crate::report::{Result, fail};
use crate::token::{Punct, Token, spell};

pub struct Macro<'a> {
    pub name: Arc<str>,
    pub at: Span,
    pub kind: MacroKind,
    pub body: Vec<Piece<'a>>,
    /// The tokens after the name, to compare a second definition with.
    definition: Vec<Token<'a>>,
    /// Whether its expansion is being read.
    pub active: Cell<bool>,
}

impl Macro<'_> {
    /// The line that defines it, unless the preprocessor computes it.
    pub fn as_directive(&self) -> Option<String> {
        let space = match self.kind {
            MacroKind::Object => " ",
            MacroKind::Function { .. } => "",
            MacroKind::Dynamic => return None,
        };
        Some(format!("#define {}{space}{}\n", self.name, spell(&self.definition)))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MacroKind {
    Object,
    /// If `variadic`, the last of the parameters takes all remaining arguments.
    Function {
        parameters: usize,
        variadic: bool,
    },
    /// The preprocessor computes it, by its name.
    Dynamic,
}

/// A part of a macro's body.
pub struct Piece<'a> {
    pub token: Token<'a>,
    pub kind: PieceKind<'a>,
    /// Whether `#` comes before it.
    pub stringified: bool,
    /// Whether `##` comes before it.
    pub pasted: bool,
}

pub enum PieceKind<'a> {
    Token,
    Parameter(usize),
    /// `__VA_OPT__(...)`.
    Optional(Vec<Piece<'a>>),
}

const DYNAMIC: &str = "__FILE__ __LINE__ __COUNTER__ __INCLUDE_LEVEL__ __BASE_FILE__ _Pragma \
    __has_include __has_include_next __has_attribute __has_builtin";

#[derive(Default)]
struct Parameters<'a> {
    indices: FxHashMap<Name<'a>, usize>,
    variadic: bool,
}

impl<'a> Preprocessor<'a, '_> {
    pub(super) fn define_dynamic_macros(&mut self) {
        for name in DYNAMIC.split_whitespace() {
            let name = self.names.intern(name);
            self.add_macro(name, self.end.at, MacroKind::Dynamic, Vec::new(), &[]);
        }
    }

    pub(super) fn define(&mut self, word: Token<'a>, operands: &[Token<'a>]) -> Result<()> {
        let name = macro_name(word, operands)?;
        let (at, definition) = (operands[0].at, &operands[1..]);
        let (kind, body) = match definition.first() {
            Some(open) if open.is(Punct::OpenParen) && !open.follows_space => {
                let (parameters, body) = self.parameters(definition)?;
                let (count, variadic) = (parameters.indices.len(), parameters.variadic);
                let kind = MacroKind::Function { parameters: count, variadic };
                (kind, self.pieces(body, Some(&parameters), variadic)?)
            }
            _ => (MacroKind::Object, self.pieces(definition, None, false)?),
        };
        if let Some(old) = self.add_macro(name, at, kind, body, definition)
            && (old.kind != kind || spell(&old.definition) != spell(definition))
            && !self.reporter.map.file(old.at.source).is_system()
        {
            self.reporter.warn(at, format!("`{name}` is redefined differently"));
        }
        Ok(())
    }

    /// Gives back the definition that the new one replaces.
    fn add_macro(
        &mut self,
        name: Name<'a>,
        at: Span,
        kind: MacroKind,
        body: Vec<Piece<'a>>,
        definition: &[Token<'a>],
    ) -> Option<Rc<Macro<'a>>> {
        let (definition, active) = (definition.to_vec(), Cell::new(false));
        self.macros.insert(
            name,
            Rc::new(Macro { name: name.text().into(), at, kind, body, definition, active }),
        )
    }

    /// Reads the bracketed list that `tokens` start with, and gives the tokens after it too.
    fn parameters<'t>(
        &mut self,
        tokens: &'t [Token<'a>],
    ) -> Result<(Parameters<'a>, &'t [Token<'a>])> {
        let Some(close) = tokens.iter().position(|token| token.is(Punct::CloseParen)) else {
            return fail(tokens[0].at, "this parameter list has no `)`");
        };
        let mut parameters = Parameters::default();
        for item in tokens[1..close].split(|token| token.is(Punct::Comma)).filter(|_| close > 1) {
            let at = item.first().unwrap_or(&tokens[close]).at;
            let (name, variadic) = match item {
                [dots] if dots.is(Punct::Ellipsis) => {
                    (Some(self.names.intern("__VA_ARGS__")), true)
                }
                [name, dots] if dots.is(Punct::Ellipsis) => (name.name(), true),
                [name] => (name.name(), false),
                _ => (None, false),
            };
            let Some(name) = name.filter(|_| !parameters.variadic) else {
                return fail(at, "expected a parameter's name, or `...` at the end");
            };
            if parameters.indices.insert(name, parameters.indices.len()).is_some() {
                return fail(at, format!("two parameters are called `{name}`"));
            }
            parameters.variadic = variadic;
        }
        Ok((parameters, &tokens[close + 1..]))
    }

    fn pieces(
        &self,
        mut tokens: &[Token<'a>],
        parameters: Option<&Parameters<'a>>,
        allow_optional: bool,
    ) -> Result<Vec<Piece<'a>>> {
        let index_of = |token: &Token<'a>| parameters?.indices.get(&token.spelling).copied();
        let is_optional = |token: &Token<'a>| allow_optional && token.text() == "__VA_OPT__";
        let mut pieces = Vec::with_capacity(tokens.len());
        let (mut pasted, mut hash) = (false, None);
        while let Some((&token, rest)) = tokens.split_first() {
            tokens = rest;
            if token.is(Punct::HashHash) {
                if pieces.is_empty() || rest.is_empty() {
                    return fail(token.at, "`##` cannot be at either end of a macro");
                }
                pasted = true;
                continue;
            }
            if token.is(Punct::Hash) && parameters.is_some() {
                if rest.first().is_some_and(|next| index_of(next).is_some() || is_optional(next)) {
                    hash = Some(token);
                    continue;
                } else if self.language == Language::C {
                    return fail(token.at, "`#` must be followed by a parameter of the macro");
                }
            }
            let kind = if is_optional(&token) {
                let Some(close) = matching_paren(rest) else {
                    return fail(token.at, "`__VA_OPT__` needs its tokens in brackets");
                };
                tokens = &rest[close + 1..];
                PieceKind::Optional(self.pieces(&rest[1..close], parameters, false)?)
            } else {
                index_of(&token).map_or(PieceKind::Token, PieceKind::Parameter)
            };
            pieces.push(Piece {
                token: hash.unwrap_or(token),
                kind,
                stringified: hash.is_some(),
                pasted,
            });
            (pasted, hash) = (false, None);
        }
        Ok(pieces)
    }
}

/// The index of the `)` that closes the `(` that `tokens` start with.
fn matching_paren(tokens: &[Token<'_>]) -> Option<usize> {
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += i32::from(token.is(Punct::OpenParen)) - i32::from(token.is(Punct::CloseParen));
        depth <= 0
    });
    close.filter(|&close| close > 0)
}
