//! `!define` and the expansion of what it defines.

use rustc_hash::FxHashMap;
use spu_source::{Diagnostic, SourceMap};

use super::MAX_NAMES;
use super::lexer::{MAX_WORDS, Word, quoted, too_many_words};

const MAX_DEPTH: usize = 32;
const MAX_EXPANSIONS: usize = 1 << 20;

#[derive(Default)]
pub struct Macros<'a> {
    bodies: FxHashMap<&'a str, Vec<Word<'a>>>,
    expansions: usize,
}

pub fn is_definition(words: &[Word]) -> bool {
    words[0].text.eq_ignore_ascii_case("!define")
}

impl<'a> Macros<'a> {
    // definition = "!define" name word { word }
    pub fn define(&mut self, words: &[Word<'a>]) -> Result<(), Diagnostic> {
        let [directive, name, _, ..] = words else {
            return Err(Diagnostic::error(words[0].span, "`!define` needs a name and a value"));
        };
        if !name.text.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            let message = format!("{} cannot be a macro's name", quoted(name.text));
            return Err(Diagnostic::error(name.span, message).help("start it with a letter or `_`"));
        }
        if self.bodies.len() == MAX_NAMES && !self.contains(name.text) {
            return Err(Diagnostic::error(
                directive.span,
                format!("a program can have at most {MAX_NAMES} macros"),
            ));
        }
        self.bodies.insert(name.text, words[2..].to_vec());
        Ok(())
    }

    pub fn contains(&self, name: &str) -> bool {
        self.bodies.contains_key(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.bodies.keys().copied()
    }

    /// Appends `word` to `line`, or if it is a macro, what it stands for.
    pub fn expand(
        &mut self,
        word: Word<'a>,
        map: &mut SourceMap,
        line: &mut Vec<Word<'a>>,
    ) -> Result<(), Diagnostic> {
        let mut waiting = vec![(word, 0)];
        while let Some((next, depth)) = waiting.pop() {
            let Some(body) = self.bodies.get(next.text) else {
                if line.len() == MAX_WORDS {
                    return Err(too_many_words(word.span));
                }
                line.push(next);
                continue;
            };
            if depth == MAX_DEPTH {
                let message = format!(
                    "macro {} refers to itself, or nests more than {MAX_DEPTH} deep",
                    quoted(word.text)
                );
                return Err(Diagnostic::error(word.span, message));
            }
            self.expansions += 1;
            if self.expansions > MAX_EXPANSIONS {
                return Err(Diagnostic::error(
                    word.span,
                    format!("a program can expand at most {MAX_EXPANSIONS} macros"),
                ));
            }
            let source = map.expand(body[0].span.source, next.text, next.span);
            let within =
                |inner: &Word<'a>| (Word { span: inner.span.within(source), ..*inner }, depth + 1);
            waiting.extend(body.iter().rev().map(within));
        }
        Ok(())
    }
}
