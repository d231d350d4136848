//! Macro expansion (C11 6.10.3).
//!
//! An expansion is pushed as a context and read before anything else. While it is being read its
//! macro is active, and the macro's name is painted wherever it turns up.

use std::rc::Rc;

use spu_source::{Diagnostic, SourceId};

use super::Preprocessor;
use super::define::{Macro, MacroKind, Piece, PieceKind};
use super::include::quote;
use crate::lexer::{self, Language};
use crate::report::{Result, fail};
use crate::token::{Punct, Token, TokenKind};
use crate::{check, limits, parse};

pub struct Context<'a> {
    tokens: std::vec::IntoIter<Token<'a>>,
    origin: Origin<'a>,
}

enum Origin<'a> {
    Expansion(Rc<Macro<'a>>),
    /// A token that was read too early.
    Lookahead,
    /// An argument or a directive's operands. Nothing is read past their end.
    Closed,
}

/// One use of a macro.
struct Call<'a> {
    expansion: SourceId,
    arguments: Vec<Vec<Token<'a>>>,
    /// Each argument with its macros expanded, once that has been needed.
    expanded: Vec<Option<Vec<Token<'a>>>>,
    /// The index of the variadic argument, if the call leaves it out.
    omitted: Option<usize>,
}

impl<'a> Preprocessor<'a, '_> {
    fn next_raw(&mut self) -> Token<'a> {
        while let Some(context) = self.contexts.last_mut() {
            match context.tokens.next() {
                Some(mut token) => {
                    let definition = token.name().and_then(|name| self.macros.get(&name));
                    token.painted |= definition.is_some_and(|found| found.active.get());
                    return token;
                }
                None if matches!(context.origin, Origin::Closed) => return self.end,
                None => self.pop_context(),
            }
        }
        self.next_from_file()
    }

    fn push_context(&mut self, tokens: Vec<Token<'a>>, origin: Origin<'a>) {
        self.contexts.push(Context { tokens: tokens.into_iter(), origin });
    }

    fn pop_context(&mut self) {
        if let Some(Context { origin: Origin::Expansion(finished), .. }) = self.contexts.pop() {
            finished.active.set(false);
        }
    }

    /// Reads a `(`, if one comes next.
    fn eat_open_paren(&mut self) -> bool {
        let next = self.next_raw();
        if !next.is(Punct::OpenParen) && !next.is_end() {
            self.push_context(vec![next], Origin::Lookahead);
        }
        next.is(Punct::OpenParen)
    }

    /// The next token that is not a macro to be replaced.
    pub(super) fn next_expanded(&mut self) -> Result<Token<'a>> {
        // What replaces a macro, or follows an empty one, takes over its place in the line.
        let (mut starts_line, mut follows_space) = (false, false);
        loop {
            let mut token = self.next_raw();
            token.starts_line |= starts_line;
            token.follows_space |= follows_space;
            (starts_line, follows_space) = (token.starts_line, token.follows_space);
            let Some(name) = token.name().filter(|_| !token.painted) else { return Ok(token) };
            if self.in_condition && name.text() == "defined" {
                return self.defined(token);
            }
            let Some(definition) = self.macros.get(&name).cloned() else { return Ok(token) };
            match definition.kind {
                MacroKind::Object => self.replace(token, definition, Vec::new())?,
                MacroKind::Function { .. } if !self.eat_open_paren() => return Ok(token),
                MacroKind::Function { parameters, variadic } => {
                    let arguments =
                        self.arguments(token, if variadic { parameters } else { usize::MAX })?;
                    self.replace(token, definition, arguments)?;
                }
                MacroKind::Dynamic if name.text() == "_Pragma" => self.pragma_operator(token)?,
                MacroKind::Dynamic => return self.dynamic_macro(token),
            }
        }
    }

    /// Expands `tokens` by themselves.
    pub(super) fn expand_all(&mut self, tokens: Vec<Token<'a>>) -> Result<Vec<Token<'a>>> {
        let Some(&first) = tokens.first() else { return Ok(tokens) };
        self.check_depth(first)?;
        let mut expanded = Vec::with_capacity(tokens.len());
        let depth = self.contexts.len();
        self.push_context(tokens, Origin::Closed);
        let result = loop {
            match self.next_expanded() {
                Ok(token) if token.is_end() => break Ok(expanded),
                Ok(token) => expanded.push(token),
                Err(error) => break Err(error),
            }
        };
        while self.contexts.len() > depth {
            self.pop_context();
        }
        result
    }

    fn check_depth(&mut self, token: Token<'a>) -> Result<()> {
        if self.contexts.len() < limits::MACRO_DEPTH {
            return Ok(());
        }
        let message = format!("macros nest more than {} deep", limits::MACRO_DEPTH);
        Err(self.reporter.fatal(Diagnostic::error(token.at, message)))
    }

    /// Reads up to the closing `)`. Argument number `most` keeps any further commas.
    fn arguments(&mut self, name: Token<'a>, most: usize) -> Result<Vec<Vec<Token<'a>>>> {
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
        loop {
            let token = Token { starts_line: false, ..self.next_raw() };
            self.spend(1, name.at)?;
            match token.punct() {
                Some(Punct::CloseParen) if depth == 0 => {
                    arguments.push(current);
                    return Ok(arguments);
                }
                Some(Punct::Comma) if depth == 0 && arguments.len() + 1 < most => {
                    arguments.push(std::mem::take(&mut current));
                    continue;
                }
                Some(Punct::OpenParen) => depth += 1,
                Some(Punct::CloseParen) => depth -= 1,
                _ if token.is_end() => {
                    return fail(
                        name.at,
                        format!("the arguments of `{}` have no `)`", name.text()),
                    );
                }
                _ => {}
            }
            current.push(token);
        }
    }

    fn replace(
        &mut self,
        name: Token<'a>,
        definition: Rc<Macro<'a>>,
        mut arguments: Vec<Vec<Token<'a>>>,
    ) -> Result<()> {
        /// What the record of an expansion counts as, in tokens.
        const COST: usize = 3;
        self.check_depth(name)?;
        self.spend(COST + definition.body.len(), name.at)?;
        let omitted = fit_arguments(name, &definition, &mut arguments)?;
        let expansion =
            self.reporter.map.expand(definition.at.source, definition.name.clone(), name.at);
        let mut call =
            Call { expansion, expanded: vec![None; arguments.len()], arguments, omitted };
        let mut tokens = self.substitute(&definition.body, &mut call)?;
        if let Some(first) = tokens.first_mut() {
            first.follows_space = false;
        }
        definition.active.set(true);
        self.push_context(tokens, Origin::Expansion(definition));
        Ok(())
    }

    fn substitute(&mut self, pieces: &[Piece<'a>], call: &mut Call<'a>) -> Result<Vec<Token<'a>>> {
        let mut tokens: Vec<Token<'a>> = Vec::with_capacity(pieces.len());
        // Where the left operand of a `##` starts. It has no tokens if that is the end.
        let mut left = 0;
        let mut unused_space = false;
        for (index, piece) in pieces.iter().enumerate() {
            let start = tokens.len();
            let raw = piece.stringified
                || piece.pasted
                || pieces.get(index + 1).is_some_and(|next| next.pasted);
            self.append_piece(piece, raw, call, &mut tokens)?;
            if !piece.pasted {
                left = start;
                unused_space |= piece.token.follows_space;
            }
            if let Some(first) = tokens.get_mut(start).filter(|_| left == start) {
                first.follows_space = std::mem::take(&mut unused_space);
            } else if left == start {
                continue;
            } else if let (PieceKind::Parameter(parameter), true) =
                (&piece.kind, tokens[start - 1].is(Punct::Comma))
            {
                // GNU's `, ## __VA_ARGS__` pastes nothing, but drops a comma with nothing after it.
                if call.omitted == Some(*parameter) {
                    tokens.truncate(start - 1);
                    left = left.min(tokens.len());
                }
            } else if tokens.len() > start {
                let right = tokens.remove(start);
                tokens[start - 1] = self.paste(tokens[start - 1], right)?;
            }
        }
        Ok(tokens)
    }

    fn append_piece(
        &mut self,
        piece: &Piece<'a>,
        raw: bool,
        call: &mut Call<'a>,
        tokens: &mut Vec<Token<'a>>,
    ) -> Result<()> {
        let own = Token { at: piece.token.at.within(call.expansion), ..piece.token };
        let start = tokens.len();
        match &piece.kind {
            PieceKind::Token => {
                tokens.push(own);
                return Ok(());
            }
            PieceKind::Parameter(index) if raw => tokens.extend(&call.arguments[*index]),
            PieceKind::Parameter(index) => tokens.extend(self.expanded_argument(call, *index)?),
            PieceKind::Optional(inner) => {
                if !self.expanded_argument(call, call.arguments.len() - 1)?.is_empty() {
                    tokens.extend(self.substitute(inner, call)?);
                }
            }
        }
        self.spend(tokens.len() - start, own.at)?;
        if piece.stringified {
            let text = stringify(&tokens.split_off(start));
            tokens.push(self.make_token(TokenKind::String, &text, own)?);
        }
        Ok(())
    }

    fn expanded_argument<'c>(
        &mut self,
        call: &'c mut Call<'a>,
        index: usize,
    ) -> Result<&'c [Token<'a>]> {
        if call.expanded[index].is_none() {
            call.expanded[index] = Some(self.expand_all(call.arguments[index].clone())?);
        }
        Ok(call.expanded[index].as_deref().unwrap_or_default())
    }

    fn paste(&mut self, left: Token<'a>, right: Token<'a>) -> Result<Token<'a>> {
        let text = format!("{}{}", left.text(), right.text());
        match lexer::single_token(&text, self.language) {
            Some(kind) => self.make_token(kind, &text, left),
            None if self.language == Language::Assembly => {
                self.make_token(TokenKind::Other, &text, left)
            }
            None => fail(left.at, format!("pasting gives `{text}`, which is not one token")),
        }
    }

    /// `defined NAME` or `defined(NAME)`.
    fn defined(&mut self, word: Token<'a>) -> Result<Token<'a>> {
        let bracketed = self.eat_open_paren();
        let name =
            self.next_raw().name().filter(|_| !bracketed || self.next_raw().is(Punct::CloseParen));
        let Some(name) = name else { return fail(word.at, "`defined` needs the name of a macro") };
        self.make_token(
            TokenKind::Number,
            if self.macros.contains_key(&name) { "1" } else { "0" },
            word,
        )
    }

    /// The bracketed tokens after `word`.
    fn operand(&mut self, word: Token<'a>) -> Result<Vec<Token<'a>>> {
        if !self.eat_open_paren() {
            return fail(word.at, format!("expected `(` after `{}`", word.text()));
        }
        Ok(self.arguments(word, 1)?.concat())
    }

    fn pragma_operator(&mut self, word: Token<'a>) -> Result<()> {
        let operand = self.operand(word)?;
        let text = match self.expand_all(operand)?[..] {
            [string] if string.kind == TokenKind::String => string.text().trim_start_matches('L'),
            _ => return fail(word.at, "`_Pragma` needs one string"),
        };
        let text = text[1..text.len() - 1].replace("\\\"", "\"").replace("\\\\", "\\");
        self.spend(text.len(), word.at)?;
        let mut tokens = lexer::tokenize(&text, word.at.source, self.language, self.names)?.tokens;
        tokens.iter_mut().for_each(|token| token.at = word.at);
        self.pragma(&tokens)
    }

    fn dynamic_macro(&mut self, word: Token<'a>) -> Result<Token<'a>> {
        let map = &self.reporter.map;
        let call = map.outermost_call(word.at);
        let number = match word.text() {
            "__FILE__" => {
                let name = quote(map.file(call.source).name());
                return self.make_token(TokenKind::String, &name, word);
            }
            "__BASE_FILE__" => {
                let name = quote(map.file(self.end.at.source).name());
                return self.make_token(TokenKind::String, &name, word);
            }
            "__LINE__" => map.line(call).into(),
            "__INCLUDE_LEVEL__" => self.files.len().saturating_sub(1) as i64,
            "__COUNTER__" => {
                self.counter += 1;
                i64::from(self.counter) - 1
            }
            _ => self.feature_test(word)?.into(),
        };
        self.make_token(TokenKind::Number, &number.to_string(), word)
    }

    /// `__has_include(...)` and its kin.
    fn feature_test(&mut self, word: Token<'a>) -> Result<bool> {
        /// What looking for a file that is not there counts as, in tokens.
        const SEARCH_COST: usize = 2_000;
        let operand = self.operand(word)?;
        let name = operand.first().map_or("", |name| name.text());
        Ok(match word.text() {
            "__has_attribute" => parse::knows_attribute(name),
            "__has_builtin" => check::knows_builtin(name),
            _ => {
                self.spend(SEARCH_COST, word.at)?;
                let (name, style, _) = self.header_name(word, &operand)?;
                self.find_header(word, &name, style).is_ok()
            }
        })
    }
}

/// Makes the arguments as many as the parameters. Gives the index of an omitted variadic one.
fn fit_arguments<'a>(
    name: Token<'a>,
    definition: &Macro<'a>,
    arguments: &mut Vec<Vec<Token<'a>>>,
) -> Result<Option<usize>> {
    let MacroKind::Function { parameters, variadic } = definition.kind else { return Ok(None) };
    let required = parameters - usize::from(variadic);
    if required == 0 && matches!(&arguments[..], [only] if only.is_empty()) {
        arguments.clear();
    }
    let given = arguments.len();
    if given < required || given > parameters {
        let least = if variadic { "at least " } else { "" };
        let plural = if required == 1 { "" } else { "s" };
        let message = format!(
            "macro `{}` takes {least}{required} argument{plural}, but has {given}",
            name.text()
        );
        return Err(
            Diagnostic::error(name.at, message).note_at(definition.at, "it is defined here")
        );
    }
    arguments.resize(parameters, Vec::new());
    Ok((given < parameters).then_some(given))
}

fn stringify(tokens: &[Token<'_>]) -> String {
    let mut text = String::from('"');
    for (index, token) in tokens.iter().enumerate() {
        if token.follows_space && index > 0 {
            text.push(' ');
        }
        for letter in token.text().chars() {
            if letter == '"'
                || letter == '\\' && matches!(token.kind, TokenKind::String | TokenKind::Character)
            {
                text.push('\\');
            }
            text.push(letter);
        }
        // The caller counts the length against its limit, which must not be too late.
        if text.len() > 4 * limits::TOKENS {
            break;
        }
    }
    text + "\""
}
