//! Expressions, from the comma operator down to the postfix ones (C11 6.5).

use spu_source::Span;

use super::Parser;
use super::declaration::check_size;
use crate::name::Keyword;
use crate::report::{Result, fail};
use crate::token::Punct;
use crate::tree::{Definition, ExprKind, ExprRef, Initialiser, Storage};
use crate::types::{Lane, Type};

impl<'a> Parser<'a, '_> {
    /// expression = assignment ("," assignment)*
    pub(super) fn expression(&mut self) -> Result<ExprRef<'a>> {
        let mut e = self.assignment()?;
        while self.eat(Punct::Comma) {
            let next = self.assignment()?;
            e = self.check.comma(e, next)?;
        }
        Ok(e)
    }

    /// An integer constant expression, which is `what` to the user.
    pub(super) fn constant(&mut self, what: &str) -> Result<i128> {
        let e = self.conditional()?;
        self.check.integer_value(e, what)
    }

    /// assignment = conditional (("=" | "+=" | ...) assignment)?
    pub(super) fn assignment(&mut self) -> Result<ExprRef<'a>> {
        let start = self.peek().at;
        let place = self.conditional()?;
        let assigns = |punct: &Punct| *punct == Punct::Equal || punct.binary_op().is_some();
        let Some(punct) = self.peek().punct().filter(assigns) else { return Ok(place) };
        self.advance();
        let value = self.nested(Self::assignment)?;
        if punct == Punct::Equal {
            return self.check.assign(place, value, self.since(start));
        }
        self.check.update(punct, place, value, false, self.since(start))
    }

    /// conditional = binary ("?" expression? ":" conditional)?
    pub(super) fn conditional(&mut self) -> Result<ExprRef<'a>> {
        let start = self.peek().at;
        let test = self.binary(1)?;
        if !self.eat(Punct::Question) {
            return Ok(test);
        }
        let then = if self.at(Punct::Colon) { None } else { Some(self.nested(Self::expression)?) };
        self.expect(Punct::Colon)?;
        let otherwise = self.nested(Self::conditional)?;
        self.check.conditional(test, then, otherwise, self.since(start))
    }

    /// binary = cast (operator cast)*, of operators that bind at least as tightly as `least`
    fn binary(&mut self, least: u8) -> Result<ExprRef<'a>> {
        let start = self.peek().at;
        let mut left = self.cast()?;
        while let Some(punct) = self.peek().punct()
            && let Some(precedence) = punct.precedence().filter(|&precedence| precedence >= least)
        {
            let operator = self.advance().at;
            let right = self.binary(precedence + 1)?;
            // An operand's first token may come from another macro than the operator.
            let at = if start.source == operator.source { self.since(start) } else { operator };
            left = self.check.binary(punct, left, right, at)?;
            self.check.warn_of_undefined(left, punct, right);
        }
        Ok(left)
    }

    fn at_bracketed_type(&self) -> bool {
        self.at(Punct::OpenParen) && self.starts_type(1)
    }

    /// A type name, and the assignments that give its variable-length arrays their lengths.
    pub(super) fn type_with_lengths(&mut self) -> Result<(Type<'a>, Vec<ExprRef<'a>>)> {
        let first_length = self.pending_lengths.len();
        let ty = self.type_name()?;
        Ok((ty, self.pending_lengths.split_off(first_length)))
    }

    /// cast = "(" type-name ")" (cast | initialiser postfixes | vector-literal) | unary
    fn cast(&mut self) -> Result<ExprRef<'a>> {
        if !self.at_bracketed_type() {
            return self.unary();
        }
        let start = self.peek().at;
        let (ty, lengths) = self.parenthesised(Self::type_with_lengths)?;
        if self.at(Punct::OpenBrace) {
            return self.compound_literal(ty, &lengths, start);
        }
        if let Some(lane) = ty.as_vector()
            && self.at(Punct::OpenParen)
            && !self.at_bracketed_type()
            && !self.peek_ahead(1).is(Punct::OpenBrace)
        {
            return self.vector_literal(ty, lane, start);
        }
        let operand = self.nested(Self::cast)?;
        let cast = self.check.cast(operand, ty, self.since(start))?;
        Ok(self.check.after(&lengths, cast))
    }

    /// vector-literal = "(" assignment ("," assignment)* ")" postfixes
    ///
    /// Sony's and AltiVec's form: a number for each element, or one for all. If the brackets give
    /// anything but a number, they are the operand of a cast.
    fn vector_literal(&mut self, ty: Type<'a>, lane: Lane, start: Span) -> Result<ExprRef<'a>> {
        let open = self.peek().at;
        let items = self.parenthesised(|p| p.separated(Self::assignment))?;
        if items.len() == 1 || !items[items.len() - 1].ty.is_arithmetic() {
            let inside = items[1..].iter().try_fold(items[0], |e, it| self.check.comma(e, it))?;
            let operand = self.postfixes(inside, open)?;
            let mut operand = self.check.value(operand)?;
            if operand.ty.is_arithmetic() {
                operand = self.check.splat(operand, lane);
            }
            return self.check.cast(operand, ty, self.since(start));
        }
        let (at, wanted) = (self.since(start), lane.per_vector());
        if items.len() != wanted as usize {
            let given = items.len();
            return fail(at, format!("`{ty}` takes 1 or {wanted} numbers here, but has {given}"));
        }
        let element = |e| self.check.coerce(e, Type::of_lane(lane), format_args!("this element"));
        let elements = items.into_iter().map(element).collect::<Result<Vec<_>>>()?;
        let kind = ExprKind::Vector(self.arena.alloc_slice_copy(&elements));
        let literal = self.check.node(kind, ty.unqualified(), at);
        self.postfixes(literal, start)
    }

    fn compound_literal(
        &mut self,
        ty: Type<'a>,
        lengths: &[ExprRef<'a>],
        start: Span,
    ) -> Result<ExprRef<'a>> {
        let storage = if self.function.is_some() || self.prototypes > 0 {
            Storage::Automatic
        } else {
            Storage::Static
        };
        if ty.qualifiers.far {
            return fail(start, "a compound literal cannot be `__ea`");
        }
        let object = self.check.new_object(None, ty, storage, start);
        let mut initialiser = self.initialiser(object)?;
        let (ty, at) = (object.ty(), self.since(start));
        check_size(object, at)?;
        if !lengths.is_empty() {
            let prelude = self.arena.alloc_slice_copy(&[lengths, initialiser.prelude].concat());
            initialiser = self.arena.alloc(Initialiser { prelude, ..*initialiser });
        }
        // One that is not constant may still be fine at file scope, as the operand of `sizeof`.
        let kind = if storage == Storage::Static
            && initialiser.items.iter().all(|item| self.check.is_constant(item.value))
        {
            object.definition.set(Definition::Data(self.check.data(ty, initialiser, at)?));
            ExprKind::Object(object)
        } else {
            ExprKind::Literal(object, initialiser)
        };
        let literal = self.check.node(kind, ty, at);
        self.postfixes(literal, start)
    }

    /// unary = ("+" | "-" | "~" | "!" | "*" | "&" | "++" | "--" | "__extension__") cast | "&&" name
    ///       | ("__real__" | "__imag__") cast
    ///       | ("sizeof" | "_Alignof") (unary | "(" type-name ")") | primary postfixes
    fn unary(&mut self) -> Result<ExprRef<'a>> {
        use Punct::*;
        let token = self.peek();
        let punct = match (token.punct(), token.keyword()) {
            (
                Some(punct @ (Plus | Minus | Tilde | Bang | Star | Amp | PlusPlus | MinusMinus)),
                _,
            ) => punct,
            (Some(AmpAmp), _) => {
                self.advance();
                let address = self.label_address()?;
                return Ok(self.check.integer(
                    address,
                    self.check.void_pointer(),
                    self.since(token.at),
                ));
            }
            (_, Some(Keyword::Extension)) => {
                self.advance();
                return self.nested(Self::cast);
            }
            (_, Some(part @ (Keyword::Real | Keyword::Imag))) => {
                self.advance();
                let operand = self.nested(Self::cast)?;
                return self.check.part(operand, part == Keyword::Imag, self.since(token.at));
            }
            (_, Some(Keyword::Sizeof | Keyword::Alignof)) => {
                return self.nested(Self::size_or_alignment);
            }
            _ => {
                let primary = self.primary()?;
                return self.postfixes(primary, token.at);
            }
        };
        self.advance();
        let operand = self.nested(Self::cast)?;
        let at = self.since(token.at);
        match punct {
            Star => self.check.deref(operand, at),
            Amp => self.check.address(operand, at),
            PlusPlus | MinusMinus => self.increment(punct, operand, false, at),
            _ => self.check.unary(punct, operand, at),
        }
    }

    fn increment(
        &mut self,
        punct: Punct,
        place: ExprRef<'a>,
        postfix: bool,
        at: Span,
    ) -> Result<ExprRef<'a>> {
        let one = self.check.integer(1, Type::INT, at);
        self.check.update(punct, place, one, postfix, at)
    }

    fn size_or_alignment(&mut self) -> Result<ExprRef<'a>> {
        let (keyword, start) = (self.advance(), self.peek().at);
        let (mut ty, mut lengths, mut operand) = (Type::VOID, Vec::new(), None);
        if self.at_bracketed_type() {
            (ty, lengths) = self.parenthesised(Self::type_with_lengths)?;
            if self.at(Punct::OpenBrace) {
                operand = Some(self.compound_literal(ty, &lengths, start)?);
            }
        } else {
            operand = Some(self.unary()?);
        }
        let (ty, at) = (operand.map_or(ty, |operand| operand.ty), self.since(keyword.at));
        if operand.is_some_and(|operand| operand.is_place() && operand.bit_field().is_some()) {
            return fail(at, format!("`{}` cannot take a bit-field", keyword.text()));
        }
        if keyword.keyword() == Some(Keyword::Alignof) {
            let align = match operand.map(|operand| operand.kind) {
                Some(ExprKind::Object(object)) => object.align(),
                Some(ExprKind::Member(_, member)) => member.align,
                _ if ty.is_array() => ty.align(),
                _ => self.check.size_of(ty, at).map(|_| ty.align())?,
            };
            return Ok(self.check.integer(align, Type::SIZE, at));
        }
        let size = self.check.size_of(ty, at)?;
        if !ty.has_variable_size() {
            return Ok(size);
        }
        lengths.extend(operand.map(|operand| self.check.value(operand)).transpose()?);
        Ok(self.check.after(&lengths, size))
    }

    /// postfixes = ("[" expression "]" | arguments | "." name | "->" name | "++" | "--")*
    fn postfixes(&mut self, mut e: ExprRef<'a>, start: Span) -> Result<ExprRef<'a>> {
        loop {
            e = match self.peek().punct() {
                Some(Punct::OpenBracket) => {
                    let index = self.index()?;
                    self.check.subscript(e, index, self.since(start))?
                }
                Some(Punct::OpenParen) => {
                    let arguments = self.arguments()?;
                    self.check.call(e, &arguments, self.since(start))?
                }
                Some(punct @ (Punct::Dot | Punct::Arrow)) => {
                    self.advance();
                    let (name, at) = self.identifier()?;
                    let whole = if punct == Punct::Arrow { self.check.deref(e, e.at)? } else { e };
                    self.check.member(whole, name, at)?
                }
                Some(punct @ (Punct::PlusPlus | Punct::MinusMinus)) => {
                    self.advance();
                    self.increment(punct, e, true, self.since(start))?
                }
                _ => return Ok(e),
            };
        }
    }

    /// index = "[" expression "]"
    pub(super) fn index(&mut self) -> Result<ExprRef<'a>> {
        self.expect(Punct::OpenBracket)?;
        let index = self.nested(Self::expression)?;
        self.expect(Punct::CloseBracket).map(|()| index)
    }

    /// arguments = "(" (assignment ("," assignment)*)? ")"
    pub(super) fn arguments(&mut self) -> Result<Vec<ExprRef<'a>>> {
        self.parenthesised(|p| {
            if p.at(Punct::CloseParen) { Ok(Vec::new()) } else { p.separated(Self::assignment) }
        })
    }
}
