//! The stack of open files, and `#include`.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use spu_source::{Diagnostic, IncludeError, IncludeStyle, SourceFile, SourceId, Span};

use super::directive::Conditional;
use super::{COMMAND_LINE, Preprocessor};
use crate::name::Name;
use crate::report::{Result, cplusplus, fail};
use crate::token::{Punct, Token, TokenKind, spell};
use crate::{lexer, limits};

/// A file's tokens, kept for the next time that it is included.
pub struct LexedFile<'a> {
    file: SourceFile,
    tokens: Vec<Token<'a>>,
    /// The macro of an `#ifndef` around the whole file.
    guard: Option<Name<'a>>,
    /// Whether it has said `#pragma once`.
    pub once: Cell<bool>,
}

pub struct OpenFile<'a> {
    pub lexed: Rc<LexedFile<'a>>,
    pub source: SourceId,
    position: usize,
    pub conditionals: Vec<Conditional>,
}

impl<'a> OpenFile<'a> {
    fn next(&mut self) -> Option<Token<'a>> {
        let token = *self.lexed.tokens.get(self.position)?;
        self.position += 1;
        Some(Token { at: token.at.within(self.source), ..token })
    }

    fn rest_of_line(&mut self) -> Vec<Token<'a>> {
        let length =
            self.lexed.tokens[self.position..].iter().take_while(|t| !t.starts_line).count();
        (0..length).filter_map(|_| self.next()).collect()
    }
}

/// `text` as a string literal.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

fn find_guard<'a>(tokens: &[Token<'a>]) -> Option<Name<'a>> {
    let guard = match tokens {
        [hash, word, guard, ..] if hash.is(Punct::Hash) && word.text() == "ifndef" => {
            guard.name()?
        }
        _ => return None,
    };
    let mut depth = 0;
    for (index, pair) in tokens.windows(2).enumerate() {
        if pair[0].starts_line && pair[0].is(Punct::Hash) && !pair[1].starts_line {
            match pair[1].text() {
                "if" | "ifdef" | "ifndef" => depth += 1,
                "endif" if depth == 1 => return (index + 2 == tokens.len()).then_some(guard),
                "endif" => depth -= 1,
                word if depth == 1 && word.starts_with("el") => return None,
                _ => {}
            }
        }
    }
    None
}

fn is_cplusplus_header(name: &str) -> bool {
    const HEADERS: &str = "algorithm array atomic cassert cctype cfloat chrono climits cmath \
        cstdarg cstddef cstdint cstdio cstdlib cstring functional iostream limits list map memory \
        new numeric set sstream string thread type_traits unordered_map utility vector";
    HEADERS.split_whitespace().any(|header| header == name)
}

/// Whether GCC itself brings a header of this name, and not its C library.
fn is_compilers_header(name: &str) -> bool {
    const HEADERS: &str = "float.h iso646.h limits.h spu_cache.h spu_internals.h spu_intrinsics.h \
        spu_mfcio.h stdalign.h stdarg.h stdbool.h stddef.h stdint.h stdnoreturn.h vec_types.h";
    HEADERS.split_whitespace().any(|header| header == name)
}

fn first_file<'d>(directories: impl IntoIterator<Item = &'d Path>, name: &str) -> Option<PathBuf> {
    directories.into_iter().map(|directory| directory.join(name)).find(|path| path.is_file())
}

impl<'a> Preprocessor<'a, '_> {
    /// Starts reading a source, unless a guard or `#pragma once` makes that pointless.
    pub(super) fn open(&mut self, source: SourceId) -> Result<()> {
        let file = self.reporter.map.file(source).clone();
        let name = self.names.intern(file.name());
        let lexed = match self.lexed.get(&name).filter(|lexed| lexed.file.is_same(&file)) {
            Some(lexed) => lexed.clone(),
            None => {
                let lexer::Lexed { tokens, continued_comments } =
                    lexer::tokenize(file.text(), source, self.language, self.names)?;
                for at in continued_comments {
                    let message =
                        "this `//` comment ends in a backslash, so it swallows the next line";
                    self.reporter.warn(at, message);
                }
                // An assembly comment is tokens here, so the assembler does its own check.
                if self.language == lexer::Language::C {
                    for token in &tokens {
                        file.check_decoded(self.reporter.map.text(token.at), token.at)?;
                    }
                }
                let guard = find_guard(&tokens);
                Rc::new(LexedFile { file, tokens, guard, once: Cell::new(false) })
            }
        };
        self.lexed.insert(name, lexed.clone());
        if lexed.once.get() || lexed.guard.is_some_and(|guard| self.macros.contains_key(&guard)) {
            return Ok(());
        }
        self.spend(lexed.tokens.len(), Span::new(source, 0..0))?;
        self.files.push(OpenFile { lexed, source, position: 0, conditionals: Vec::new() });
        Ok(())
    }

    /// The next token of the open files that is neither a directive's nor skipped by one.
    pub(super) fn next_from_file(&mut self) -> Token<'a> {
        while let Some(file) = self.files.last_mut().filter(|_| !self.reporter.is_stopped()) {
            let taking = file.conditionals.last().is_none_or(Conditional::is_taken);
            match file.next() {
                Some(hash) if hash.starts_line && hash.is(Punct::Hash) => {
                    let line = file.rest_of_line();
                    if let Err(error) = self.directive(&line, taking) {
                        self.reporter.error(error);
                    }
                }
                Some(token) if taking => return token,
                Some(_) => {}
                None => {
                    if let Some(open) =
                        self.files.pop().and_then(|mut file| file.conditionals.pop())
                    {
                        self.reporter
                            .error(Diagnostic::error(open.at, "this `#if` has no `#endif`"));
                    }
                }
            }
        }
        self.end
    }

    /// `#include` or `#include_next`, as `word` says.
    pub(super) fn include(&mut self, word: Token<'a>, operands: &[Token<'a>]) -> Result<()> {
        /// What looking for a file counts as, in tokens.
        const COST: usize = 200;
        let (name, style, at) = self.header_name(word, operands)?;
        self.spend(COST, at)?;
        let found = match self.find_header(word, &name, style) {
            _ if self.files.len() > limits::INCLUDE_DEPTH => {
                let message = format!("includes nest more than {} deep", limits::INCLUDE_DEPTH);
                Err(Diagnostic::error(at, message).help("does a header lack its include guard?"))
            }
            Err(_) if is_cplusplus_header(&name) => Err(cplusplus(at, format!("<{name}>"))),
            found => found.map_err(|error| error.at(at)),
        };
        let opened = found.and_then(|file| {
            let source = self.reporter.map.include(file, at);
            self.open(source)
        });
        opened.map_err(|error| self.reporter.fatal(error))
    }

    /// Looks for a header. A `word` that ends in `_next` looks only in the places that come after the
    /// present file's.
    pub(super) fn find_header(
        &mut self,
        word: Token<'a>,
        name: &str,
        style: IncludeStyle,
    ) -> std::result::Result<SourceFile, IncludeError> {
        let source = self.files.last().map_or(self.end.at.source, |file| file.source);
        let from = self.reporter.map.file(source).clone();
        let is_next = word.text().ends_with("_next");
        let early = match style {
            _ if from.is_system() => None,
            _ if is_next => self.next_header(name, &from),
            IncludeStyle::Quoted => self.quoted_header(name, &from),
            IncludeStyle::Angled => None,
        };
        let not_found = || IncludeError::NotFound { name: name.to_owned(), similar: None };
        let found = match early {
            Some(path) => return self.open_header(path),
            None if is_next => self.loader.system_file(name).ok_or_else(not_found),
            None => self.loader.include(name, style, &from),
        };
        let is_hidden =
            self.headers.hides_library && !from.is_system() && !is_compilers_header(name);
        let error = match found {
            Ok(file) if file.is_system() && is_hidden => not_found(),
            Err(error @ IncludeError::NotFound { .. }) => error,
            found => return found,
        };
        match first_file(self.headers.last_dirs.iter().map(PathBuf::as_path), name) {
            Some(path) => self.open_header(path),
            None => Err(error),
        }
    }

    fn open_header(&mut self, path: PathBuf) -> std::result::Result<SourceFile, IncludeError> {
        self.loader.open(&path).map_err(|error| IncludeError::Unreadable(path, error))
    }

    /// The header in the include directories after the one that `from` is in.
    fn next_header(&self, name: &str, from: &SourceFile) -> Option<PathBuf> {
        let directories = self.headers.quote_dirs.iter().chain(self.loader.directories());
        let directories: Vec<&Path> = directories.map(PathBuf::as_path).collect();
        let own = from.path()?;
        let home = (directories.iter().rposition(|directory| directory.join(name) == own))
            .or_else(|| directories.iter().position(|directory| own.starts_with(directory)));
        first_file(directories[home.map_or(0, |home| home + 1)..].iter().copied(), name)
    }

    /// The header in the places that the loader does not know: the working folder for `-include`, and
    /// the directories of `-iquote`, which come after that of `from`.
    fn quoted_header(&self, name: &str, from: &SourceFile) -> Option<PathBuf> {
        let beside = match from.path() {
            None if **from.name() == *COMMAND_LINE => Some(Path::new("")),
            path => path.and_then(Path::parent).filter(|_| !self.headers.quote_dirs.is_empty()),
        };
        first_file(beside.into_iter().chain(self.headers.quote_dirs.iter().map(|it| &**it)), name)
    }

    /// Reads `"name"`, `<name>`, or macros that expand to either.
    pub(super) fn header_name(
        &mut self,
        word: Token<'a>,
        operands: &[Token<'a>],
    ) -> Result<(String, IncludeStyle, Span)> {
        let tokens = match operands.first() {
            Some(first) if first.kind == TokenKind::Name => self.expand_all(operands.to_vec())?,
            _ => operands.to_vec(),
        };
        match (tokens.first(), tokens.iter().position(|token| token.is(Punct::Greater))) {
            (Some(name), _) if name.kind == TokenKind::String && name.text().starts_with('"') => {
                Ok((
                    name.text()[1..name.text().len() - 1].to_owned(),
                    IncludeStyle::Quoted,
                    name.at,
                ))
            }
            (Some(open), Some(close)) if open.is(Punct::Less) => {
                Ok((spell(&tokens[1..close]), IncludeStyle::Angled, open.at.to(tokens[close].at)))
            }
            _ => fail(word.at, format!("`{}` needs a name as \"file\" or <file>", word.text())),
        }
    }
}
