//! Primary expressions: literals, names, `_Generic`, and the built-ins that take types.

use spu_source::{Span, did_you_mean};

use super::Parser;
use super::scope::{Meaning, Space};
use crate::check::Builtin;
use crate::literal::{self, Number};
use crate::name::{Keyword, Name};
use crate::report::{Result, fail, unsupported};
use crate::token::{Punct, Token, TokenKind};
use crate::tree::{Attributes, ExprKind, ExprRef, Object, Storage};
use crate::types::{Float, Int, Kind, Type};

impl<'a> Parser<'a, '_> {
    /// primary = number | character | string+ | name | generic-selection
    ///         | "(" (expression | statement-expression) ")"
    pub(super) fn primary(&mut self) -> Result<ExprRef<'a>> {
        let token = self.peek();
        let (bits, ty) = match token.kind {
            TokenKind::Number if let Some(real) = literal::without_imaginary_suffix(token) => {
                return self.imaginary_constant(real);
            }
            TokenKind::Number => match literal::number(token)? {
                Number::Int(bits, int) => (bits, Kind::Int(int)),
                Number::Float(bits, float) => self.floating_constant(token, bits, float),
            },
            TokenKind::Character => match literal::character(token)? {
                (bits @ ..=0xFF, int) if token.text().starts_with('\'') => {
                    (self.check.plain_char().wrap(bits), Kind::Int(int))
                }
                (bits, int) => (bits, Kind::Int(int)),
            },
            TokenKind::String => {
                let (bytes, element) = self.strings()?;
                return Ok(self.check.string(&bytes, element, self.since(token.at)));
            }
            TokenKind::Punct(Punct::OpenParen) if self.peek_ahead(1).is(Punct::OpenBrace) => {
                return self.parenthesised(Self::statement_expression);
            }
            TokenKind::Punct(Punct::OpenParen) => return self.parenthesised(Self::expression),
            _ if self.eat(Keyword::Generic) => return self.parenthesised(Self::generic_selection),
            _ if token.identifier().is_some() && !self.starts_type(0) => return self.name(),
            _ => return Err(self.expected("an expression")),
        };
        self.advance();
        Ok(self.check.node(ExprKind::Constant(bits), ty.into(), token.at))
    }

    /// GNU C's `2.0i`, whose text is `real` but for the `i`.
    fn imaginary_constant(&mut self, real: String) -> Result<ExprRef<'a>> {
        let token = Token { spelling: self.names.intern(&real), ..self.advance() };
        let refusal = || unsupported(token.at, "an imaginary integer");
        let Number::Float(bits, float) = literal::number(token)? else { return Err(refusal()) };
        let (bits, ty) = self.floating_constant(token, bits, float);
        let value = self.check.node(ExprKind::Constant(bits), ty.into(), token.at);
        self.check.imaginary(value).ok_or_else(refusal)
    }

    /// What the dialect makes of a constant whose nearest value has these bits.
    fn floating_constant(&self, token: Token<'a>, bits: u64, float: Float) -> (u64, Kind<'a>) {
        let is_single = match float {
            Float::Single => true,
            Float::Double => self.check.dialect.has_single_constants,
            Float::LongDouble => false,
        };
        if is_single && self.check.truncates_floats(token.at) {
            return (literal::truncated_single(token), Kind::Float(Float::Single));
        }
        (bits, Kind::Float(float))
    }

    fn name(&mut self) -> Result<ExprRef<'a>> {
        let (name, at) = self.identifier()?;
        match self.scopes.find((Space::Ordinary, name)) {
            // No library function could do what `alloca` does, whatever declares one.
            Some(Meaning::Object(object))
                if name.text() == "alloca"
                    && object.ty().is_function()
                    && !object.is_defined()
                    && self.at(Punct::OpenParen) =>
            {
                self.undeclared_call(name, at)
            }
            Some(Meaning::Object(object)) => {
                if object.attributes.get().deprecated {
                    self.warn(at, format!("`{name}` is deprecated"));
                }
                Ok(self.check.object(object, at))
            }
            Some(Meaning::Enumerator(bits, int)) => Ok(self.check.integer(bits, int.into(), at)),
            None if matches!(name.text(), "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") => {
                let function = self.function.as_ref().map_or("", |function| function.name.text());
                Ok(self.check.string(function.as_bytes(), Int::Char, at))
            }
            None if self.at(Punct::OpenParen) => self.undeclared_call(name, at),
            _ => Err(self.undeclared(name, false, at)),
        }
    }

    /// A call of a built-in, or else the function that the call declares.
    fn undeclared_call(&mut self, name: Name<'a>, at: Span) -> Result<ExprRef<'a>> {
        if let Some(builtin) = self.check.find_builtin(name.text()) {
            let arguments = self.arguments()?;
            return self.check.builtin(builtin, name.text(), &arguments, self.since(at));
        }
        let function = match name.text().strip_prefix("__builtin_") {
            Some("choose_expr") => return self.parenthesised(Self::choose_expr),
            Some("offsetof") => return self.parenthesised(Self::offsetof),
            Some("types_compatible_p") => return self.parenthesised(Self::types_compatible),
            Some("va_arg") => return self.parenthesised(Self::va_arg),
            // The library's functions are all built-ins to GCC.
            Some(rest) => {
                self.linked
                    .get(&self.names.intern(rest))
                    .ok_or_else(|| unsupported(at, format!("`{name}`")))?
                    .0
            }
            None => match self.linked.get(&name) {
                Some(&(function, _)) => function,
                None => self.declare_implicitly(name, at),
            },
        };
        Ok(self.check.object(function, at))
    }

    /// Old C takes an undeclared function to return `int`. Those of the library keep their types.
    fn declare_implicitly(&mut self, name: Name<'a>, at: Span) -> &'a Object<'a> {
        let builtin =
            self.linked.get(&self.names.intern(&format!("__builtin_{name}"))).map(|entry| entry.0);
        let ty =
            builtin.map_or_else(|| self.function_type(Type::INT, &[], false, false), Object::ty);
        if self.check.reporter.wants_warnings() {
            let intrinsics: Vec<_> = Builtin::intrinsic_names().collect();
            let mut known: Vec<_> = intrinsics.iter().map(String::as_str).collect();
            known.extend(self.scopes.ordinary_names(false).collect::<Vec<_>>());
            let advice = match did_you_mean(name.text(), known) {
                _ if builtin.is_some() => "include its header".to_owned(),
                Some(similar) => format!("did you mean `{similar}`?"),
                None => "it is taken to return `int`".to_owned(),
            };
            self.warn(at, format!("`{name}` is called but not declared; {advice}"));
        }
        let function = self.check.new_object(Some(name), ty, Storage::External, at);
        let noreturn = builtin.is_some_and(|builtin| builtin.attributes.get().noreturn);
        function.attributes.set(Attributes { noreturn, ..Attributes::default() });
        self.linked.insert(name, (function, true));
        self.unit.objects.push(function);
        function
    }

    /// generic-selection = assignment ("," (type-name | "default") ":" assignment)+
    fn generic_selection(&mut self) -> Result<ExprRef<'a>> {
        let control = self.assignment()?;
        let control = self.check.value(control)?;
        let (mut chosen, mut default) = (None, None);
        while self.eat(Punct::Comma) {
            let at = self.peek().at;
            let ty =
                if self.eat(Keyword::Default) { None } else { Some(self.type_with_lengths()?.0) };
            self.expect(Punct::Colon)?;
            let value = self.assignment()?;
            let earlier = match ty {
                Some(ty) if ty.is_compatible(control.ty) => chosen.replace(value),
                Some(_) => None,
                None => default.replace(value),
            };
            if earlier.is_some() {
                return fail(at, "the `_Generic` already has this association");
            }
        }
        chosen.or(default).map_or_else(
            || fail(control.at, format!("the `_Generic` has no association for `{}`", control.ty)),
            Ok,
        )
    }

    /// choose-expr = constant "," assignment "," assignment
    fn choose_expr(&mut self) -> Result<ExprRef<'a>> {
        let choice = self.constant("the condition of `__builtin_choose_expr`")?;
        self.expect(Punct::Comma)?;
        let first = self.assignment()?;
        self.expect(Punct::Comma)?;
        self.assignment().map(|second| if choice != 0 { first } else { second })
    }

    /// offsetof = type-name "," name ("." name | index)*
    fn offsetof(&mut self) -> Result<ExprRef<'a>> {
        let at = self.peek().at;
        let (ty, _) = self.type_with_lengths()?;
        self.expect(Punct::Comma)?;
        let null = self.check.integer(0, ty.pointer(self.arena), at);
        let mut place = self.check.deref(null, at)?;
        loop {
            let (name, at) = self.identifier()?;
            place = self.check.member(place, name, at)?;
            while self.at(Punct::OpenBracket) {
                let index = self.index()?;
                place = self.check.subscript(place, index, index.at)?;
            }
            if !self.eat(Punct::Dot) {
                let address = self.check.address(place, self.since(at))?;
                return Ok(self.check.convert(address, Type::SIZE));
            }
        }
    }

    /// types-compatible = type-name "," type-name
    fn types_compatible(&mut self) -> Result<ExprRef<'a>> {
        let at = self.peek().at;
        let (first, _) = self.type_with_lengths()?;
        self.expect(Punct::Comma)?;
        let (second, _) = self.type_with_lengths()?;
        Ok(self.check.integer(first.matches(second), Type::INT, self.since(at)))
    }

    /// va-arg = assignment "," type-name
    fn va_arg(&mut self) -> Result<ExprRef<'a>> {
        let list = self.assignment()?;
        self.expect(Punct::Comma)?;
        let at = self.peek().at;
        let (ty, lengths) = self.type_with_lengths()?;
        let value = self.check.va_arg(list, ty, self.since(at))?;
        Ok(self.check.after(&lengths, value))
    }
}
