//! The directives, less the work of `#define`, `#if` and `#include`.

use spu_source::{Diagnostic, Span};

use super::Preprocessor;
use crate::lexer::Language;
use crate::literal;
use crate::name::Name;
use crate::report::{Result, fail, unsupported};
use crate::token::{Punct, Token, TokenKind, spell};

/// An `#if` whose `#endif` is still to come.
pub struct Conditional {
    pub at: Span,
    state: Branch,
    has_else: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Branch {
    Taken,
    /// No branch has been taken yet.
    Waiting,
    /// An earlier branch was taken, or the whole conditional is being skipped.
    Finished,
}

impl Conditional {
    pub fn is_taken(&self) -> bool {
        self.state == Branch::Taken
    }
}

const DIRECTIVES: &str =
    "define undef include if ifdef ifndef elif else endif error warning line pragma";

impl<'a> Preprocessor<'a, '_> {
    /// Obeys the line after a `#`. Unless `taking`, it is in a branch that is being skipped.
    pub(super) fn directive(&mut self, line: &[Token<'a>], taking: bool) -> Result<()> {
        let Some((&word, operands)) = line.split_first() else { return Ok(()) };
        match word.text() {
            "if" | "ifdef" | "ifndef" => {
                let state = if taking { self.branch(word, operands) } else { Branch::Finished };
                self.push_conditional(Conditional { at: word.at, state, has_else: false });
            }
            "elif" | "elifdef" | "elifndef" | "else" => self.next_branch(word, operands)?,
            "endif" => _ = self.pop_conditional(word)?,
            _ if !taking => {}
            "define" => self.define(word, operands)?,
            "undef" => drop(self.macros.remove(&macro_name(word, operands)?)),
            "include" | "include_next" => self.include(word, operands)?,
            "error" => return fail(word.at, format!("#error {}", spell(operands))),
            "warning" => self.reporter.warn(word.at, format!("#warning {}", spell(operands))),
            "pragma" => self.pragma(operands)?,
            "ident" | "sccs" => {}
            "line" if operands.first().is_some_and(|first| first.kind == TokenKind::Number) => {
                self.line(word, operands)?;
            }
            // In assembly, any other such line is a comment.
            _ if self.language == Language::Assembly => {}
            "line" => self.line(word, operands)?,
            _ if word.kind == TokenKind::Number => self.line(word, line)?,
            unknown => {
                let error = Diagnostic::error(word.at, format!("unknown directive `#{unknown}`"));
                return Err(error.suggest(unknown, DIRECTIVES.split(' ')));
            }
        }
        Ok(())
    }

    fn push_conditional(&mut self, conditional: Conditional) {
        if let Some(file) = self.files.last_mut() {
            file.conditionals.push(conditional);
        }
    }

    fn pop_conditional(&mut self, word: Token<'a>) -> Result<Conditional> {
        let open = self.files.last_mut().and_then(|file| file.conditionals.pop());
        open.ok_or_else(|| Diagnostic::error(word.at, format!("`#{}` without `#if`", word.text())))
    }

    fn next_branch(&mut self, word: Token<'a>, operands: &[Token<'a>]) -> Result<()> {
        let open = self.pop_conditional(word)?;
        if open.has_else {
            self.reporter
                .error(Diagnostic::error(word.at, format!("`#{}` after `#else`", word.text())));
        }
        let state = match open.state {
            Branch::Waiting => self.branch(word, operands),
            Branch::Taken | Branch::Finished => Branch::Finished,
        };
        self.push_conditional(Conditional { state, has_else: word.text() == "else", ..open });
        Ok(())
    }

    /// Tests the condition of one branch. After an error, no branch is taken.
    fn branch(&mut self, word: Token<'a>, operands: &[Token<'a>]) -> Branch {
        let defined = || macro_name(word, operands).map(|name| self.macros.contains_key(&name));
        let holds = match word.text() {
            "else" => Ok(true),
            "ifdef" | "elifdef" => defined(),
            "ifndef" | "elifndef" => defined().map(|defined| !defined),
            _ => self.condition(word, operands),
        };
        match holds {
            Ok(true) => Branch::Taken,
            Ok(false) => Branch::Waiting,
            Err(error) => {
                self.reporter.error(error);
                Branch::Finished
            }
        }
    }

    /// `#line number "name"`, which sets `__LINE__`, `__FILE__` and the places that messages and
    /// debug information give.
    fn line(&mut self, word: Token<'a>, operands: &[Token<'a>]) -> Result<()> {
        let last = operands.last().unwrap_or(&word).at;
        let tokens = self.expand_all(operands.to_vec())?;
        let number = tokens.first().and_then(|number| number.text().parse::<i32>().ok());
        let Some(number) = number.and_then(|number| u32::try_from(number).ok()) else {
            return fail(word.at, format!("`#line` needs a line number of at most {}", i32::MAX));
        };
        let name = match tokens.get(1) {
            Some(name) if name.kind == TokenKind::String => Some(literal::string(&[*name])?.0),
            Some(other) => return fail(other.at, "`#line` needs the file's name in quotes"),
            None => None,
        };
        let name = name.as_deref().map(String::from_utf8_lossy);
        if let Some(file) = self.files.last_mut() {
            file.source = self.reporter.map.renumber(last, number, name.as_deref());
        }
        Ok(())
    }

    /// Obeys a pragma that changes the meaning of the program, and ignores any other.
    pub(super) fn pragma(&mut self, tokens: &[Token<'a>]) -> Result<()> {
        let Some((&word, operands)) = tokens.split_first() else { return Ok(()) };
        let quoted_name =
            operands.get(1).map(|name| self.names.intern(name.text().trim_matches('"')));
        match (word.text(), quoted_name) {
            ("once", _) => self.files.last().iter().for_each(|file| file.lexed.once.set(true)),
            ("pack", _) => self.pack(operands)?,
            ("STDC", Some(setting)) if operands[0].text() == "FP_CONTRACT" => {
                self.output.contraction.push((self.output.tokens.len(), setting.text() != "OFF"));
            }
            ("push_macro", Some(name)) => {
                self.saved_macros.entry(name).or_default().push(self.macros.get(&name).cloned());
            }
            ("pop_macro", Some(name)) => match self.saved_macros.entry(name).or_default().pop() {
                Some(Some(saved)) => drop(self.macros.insert(name, saved)),
                Some(None) => drop(self.macros.remove(&name)),
                None => {}
            },
            ("weak", _) => self.output.weak.push(match *operands {
                [name] if name.identifier().is_some() => (name, None),
                [name, equal, target] if equal.is(Punct::Equal) => (name, Some(target.spelling)),
                _ => return fail(word.at, "`#pragma weak` takes `name`, or `name = other`"),
            }),
            (pragma @ ("redefine_extname" | "scalar_storage_order"), _) => {
                return Err(unsupported(word.at, format!("`#pragma {pragma}`")));
            }
            _ => {}
        }
        Ok(())
    }

    /// `pack()`, `pack(n)`, `pack(push)`, `pack(push, n)` or `pack(pop)`.
    fn pack(&mut self, operands: &[Token<'a>]) -> Result<()> {
        let current = self.output.packing.last().and_then(|change| change.1);
        let mut packing = None;
        for token in self.expand_all(operands.to_vec())? {
            match token.text() {
                "push" => {
                    self.saved_packing.push(current);
                    packing = current;
                }
                "pop" => packing = self.saved_packing.pop().flatten(),
                "1" | "2" | "4" | "8" | "16" => packing = token.text().parse().ok(),
                "0" => packing = None,
                _ if matches!(
                    token.punct(),
                    Some(Punct::OpenParen | Punct::CloseParen | Punct::Comma)
                ) => {}
                _ => return fail(token.at, "`#pragma pack` takes `push`, `pop`, 1, 2, 4, 8 or 16"),
            }
        }
        self.output.packing.push((self.output.tokens.len(), packing));
        Ok(())
    }
}

/// The name that follows the directive `word`.
pub fn macro_name<'a>(word: Token<'a>, operands: &[Token<'a>]) -> Result<Name<'a>> {
    let first = operands.first();
    first.and_then(|token| token.name()).filter(|name| name.text() != "defined").ok_or_else(|| {
        let message = format!("`#{}` needs the name of a macro", word.text());
        Diagnostic::error(first.unwrap_or(&word).at, message)
    })
}
