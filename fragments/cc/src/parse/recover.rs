//! Going on after an error, and guessing at its cause.

use spu_source::{Diagnostic, Span};

use super::Parser;
use super::scope::{Meaning, Space};
use crate::name::{Keyword, Name};
use crate::report::{Result, cplusplus};
use crate::token::{Punct, TokenKind};

/// Names that people expect to be there, and the header that each needs.
const HEADERS: &[(&str, &str)] = &[
    ("stdbool.h", "bool true false"),
    ("stddef.h", "size_t ptrdiff_t NULL offsetof"),
    ("stdint.h", "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t uintptr_t"),
    ("stdarg.h", "va_list"),
    ("spu_intrinsics.h", "qword vec_uchar16 vec_char16 vec_ushort8 vec_short8 vec_uint4 vec_int4"),
    ("spu_intrinsics.h", "vec_ullong2 vec_llong2 vec_float4 vec_double2"),
    ("spu_mfcio.h", "mfc_list_element_t"),
];

impl<'a> Parser<'a, '_> {
    /// Runs the rule for one declaration or statement. After an error, skips to the next.
    pub(super) fn recovering(&mut self, rule: impl FnOnce(&mut Self) -> Result<()>) {
        let start = self.position;
        let Err(error) = rule(self) else { return };
        if self.check.reporter.is_stopped() {
            return;
        }
        match (start..=self.position).find_map(|index| self.sign_of_cplusplus(index)) {
            Some(error) => drop(self.check.reporter.fatal(error)),
            None => self.check.reporter.error(error),
        }
        self.recoveries += 1;
        self.skip_rest(start);
    }

    /// Skips the rest of what began at `start`, and marks the names that it failed to declare.
    fn skip_rest(&mut self, start: usize) {
        let failed_at = std::mem::replace(&mut self.position, start);
        let (is_for, mut braces, mut parens) = (self.at(Keyword::For), 0, 0);
        while !self.peek().is_end()
            && (braces > 0 || self.position == start || !self.at(Punct::CloseBrace))
        {
            let is_member = matches!(self.previous().punct(), Some(Punct::Dot | Punct::Arrow));
            let token = self.advance();
            if let Some(name) = token.identifier().filter(|_| braces == 0 && !is_member)
                && self.scopes.find((Space::Ordinary, name)).is_none()
                && self.check.find_builtin(name.text()).is_none()
            {
                self.scopes.bind((Space::Ordinary, name), Meaning::Failed, token.at);
            }
            braces +=
                i32::from(token.is(Punct::OpenBrace)) - i32::from(token.is(Punct::CloseBrace));
            parens +=
                i32::from(token.is(Punct::OpenParen)) - i32::from(token.is(Punct::CloseParen));
            let ends = match token.kind {
                TokenKind::Punct(Punct::Semicolon) => !is_for || parens <= 0,
                TokenKind::Punct(Punct::CloseBrace) => self.peek().starts_line,
                _ => false,
            };
            if ends && braces <= 0 && self.position > failed_at && !self.at(Keyword::Else) {
                break;
            }
        }
    }

    fn sign_of_cplusplus(&self, index: usize) -> Option<Diagnostic> {
        let (token, next) = (self.token(index), self.token(index + 1));
        let is_unbound = || self.scopes.find((Space::Ordinary, token.spelling)).is_none();
        let names_type = || {
            matches!(token.text(), "int" | "float" | "char" | "double")
                || self.scopes.typedef(token.spelling).is_some()
        };
        let sign = match token.text() {
            "class" | "namespace" | "using" | "virtual" | "constexpr" | "typename" | "new"
            | "delete"
                if next.kind == TokenKind::Name && is_unbound() =>
            {
                format!("`{}`", token.text())
            }
            "template" | "static_cast" | "reinterpret_cast" | "const_cast"
                if next.is(Punct::Less) && is_unbound() =>
            {
                format!("`{}`", token.text())
            }
            "public" | "private" | "protected" if next.is(Punct::Colon) => {
                format!("`{}:`", token.text())
            }
            "nullptr" if is_unbound() => "`nullptr`".to_owned(),
            "extern" if next.kind == TokenKind::String => format!("`extern {}`", next.text()),
            _ if next.is(Punct::Amp) && names_type() => "a reference".to_owned(),
            _ if token.identifier().is_some()
                && next.is(Punct::Colon)
                && self.token(index + 2).is(Punct::Colon) =>
            {
                format!("`{}::`", token.text())
            }
            _ => return None,
        };
        Some(cplusplus(token.at, sign))
    }

    /// The error for a name that should have been a type, or else a value.
    pub(super) fn undeclared(&self, name: Name<'a>, as_type: bool, at: Span) -> Diagnostic {
        if let (Some(Meaning::Failed), Some(cause)) =
            (self.scopes.find((Space::Ordinary, name)), self.check.reporter.last_error())
        {
            return cause;
        }
        let message = if as_type {
            format!("`{name}` is not a type")
        } else {
            format!("`{name}` is not declared")
        };
        let error = Diagnostic::error(at, message);
        let header =
            HEADERS.iter().find(|entry| entry.1.split(' ').any(|known| known == name.text()));
        match (header, self.scopes.find((Space::Tag, name))) {
            (Some((header, _)), _) => error.help(format!("add `#include <{header}>`")),
            (_, Some(Meaning::Type(tagged))) => error.help(format!("C calls the type `{tagged}`")),
            _ => {
                let basic =
                    "int char short long float double unsigned void vector return".split(' ');
                error.suggest(
                    name.text(),
                    self.scopes.ordinary_names(as_type).chain(basic.filter(|_| as_type)),
                )
            }
        }
    }
}
