//! Unary, binary, conditional and assignment operators (C11 6.5).

use spu_source::{Diagnostic, Span};

use super::Checker;
use super::complex::common_part;
use super::conversion::{may_point_alike, promoted_int};
use crate::fold;
use crate::report::{Result, fail};
use crate::token::Punct;
use crate::tree::{BinaryOp, Comparison, ExprKind, ExprRef};
use crate::types::{Lane, Type};

/// Whether a constant condition holds.
pub fn truth(e: ExprRef<'_>) -> Option<bool> {
    Some(fold::is_true(e.ty, e.constant()?))
}

impl<'a> Checker<'a, '_> {
    /// `+`, `-`, `~` or `!`.
    pub fn unary(&mut self, punct: Punct, operand: ExprRef<'a>, at: Span) -> Result<ExprRef<'a>> {
        let operand = self.value(operand)?;
        if operand.ty.is_wide() {
            return self.wide_unary(punct, operand, at);
        }
        if operand.ty.is_complex() {
            return self.complex_unary(punct, operand, at);
        }
        let e = self.promote(operand);
        let lane = e.ty.as_vector();
        let element = lane.map_or(e.ty, Type::of_lane);
        Ok(match punct {
            Punct::Bang if e.ty.is_scalar() => self.compare_with_zero(Comparison::Eq, e, at),
            Punct::Plus if element.is_arithmetic() => e,
            Punct::Minus if element.is_arithmetic() => self.negate(e, at),
            Punct::Tilde if element.is_integer() => {
                let ones = self.integer(-1, element, at);
                let ones = lane.map_or(ones, |lane| self.splat(ones, lane));
                self.arithmetic(BinaryOp::Xor, e, ones, at)
            }
            _ => return fail(at, format!("`{}` cannot take `{}`", punct.spelling(), operand.ty)),
        })
    }

    pub(super) fn negate(&mut self, e: ExprRef<'a>, at: Span) -> ExprRef<'a> {
        let folded = e.constant().and_then(|bits| fold::negate(e.ty, bits));
        let result = self.node(folded.map_or(ExprKind::Negate(e), ExprKind::Constant), e.ty, at);
        self.with_precision(result, e.ty.precision)
    }

    /// A vector with a scalar, converted to its element type, in every element.
    pub fn splat(&mut self, scalar: ExprRef<'a>, lane: Lane) -> ExprRef<'a> {
        let element = self.convert(scalar, Type::of_lane(lane));
        self.node(ExprKind::Splat(element), lane.into(), scalar.at)
    }

    /// `a op b` in the type of `a`, on operands that need no more conversion.
    pub(super) fn arithmetic(
        &mut self,
        op: BinaryOp,
        a: ExprRef<'a>,
        b: ExprRef<'a>,
        at: Span,
    ) -> ExprRef<'a> {
        let folded = a.constant().zip(b.constant()).and_then(|(x, y)| fold::binary(op, a.ty, x, y));
        let result =
            self.node(folded.map_or(ExprKind::Binary(op, a, b), ExprKind::Constant), a.ty, at);
        self.with_precision(result, a.ty.precision)
    }

    fn compare(&mut self, op: Comparison, a: ExprRef<'a>, b: ExprRef<'a>, at: Span) -> ExprRef<'a> {
        match a.constant().zip(b.constant()) {
            Some((x, y)) => self.integer(fold::compare(op, a.ty, x, y), Type::INT, at),
            None => self.node(ExprKind::Compare(op, a, b), Type::INT, at),
        }
    }

    fn compare_with_zero(&mut self, op: Comparison, e: ExprRef<'a>, at: Span) -> ExprRef<'a> {
        let zero = self.integer(0, e.ty, at);
        self.compare(op, e, zero, at)
    }

    /// Any binary operator but the assignments and the comma.
    pub fn binary(
        &mut self,
        punct: Punct,
        a: ExprRef<'a>,
        b: ExprRef<'a>,
        at: Span,
    ) -> Result<ExprRef<'a>> {
        let (a, b) = (self.value(a)?, self.value(b)?);
        let result = if a.ty.is_vector() || b.ty.is_vector() {
            self.vector_binary(punct, a, b, at)
        } else if matches!(punct, Punct::AmpAmp | Punct::BarBar) {
            let conditions = self.condition(a).ok().zip(self.condition(b).ok());
            conditions.map(|(a, b)| self.logical(punct == Punct::BarBar, a, b, at))
        } else if a.ty.is_complex() || b.ty.is_complex() {
            self.complex_binary(punct, a, b, at)?
        } else if a.ty.is_wide() || b.ty.is_wide() {
            self.wide_binary(punct, a, b, at)?
        } else if let Some(op) = punct.comparison() {
            self.comparison(op, a, b, at)
        } else if let Some(op) = punct.binary_op() {
            self.scalar_binary(op, a, b, at)?
        } else {
            None
        };
        result.ok_or_else(|| {
            Diagnostic::error(
                at,
                format!("`{}` cannot take `{}` and `{}`", punct.spelling(), a.ty, b.ty),
            )
        })
    }

    fn logical(&mut self, is_or: bool, a: ExprRef<'a>, b: ExprRef<'a>, at: Span) -> ExprRef<'a> {
        match truth(a) {
            Some(holds) if holds == is_or => self.integer(holds, Type::INT, at),
            Some(_) => self.compare_with_zero(Comparison::Ne, b, at),
            None => self.node(
                if is_or { ExprKind::Or(a, b) } else { ExprKind::And(a, b) },
                Type::INT,
                at,
            ),
        }
    }

    fn comparison(
        &mut self,
        op: Comparison,
        a: ExprRef<'a>,
        b: ExprRef<'a>,
        at: Span,
    ) -> Option<ExprRef<'a>> {
        if a.ty.is_arithmetic() && b.ty.is_arithmetic() {
            let (a, b) = self.balance(a, b);
            return Some(self.compare(op, a, b, at));
        }
        a.ty.as_int_or_address().and(b.ty.as_int_or_address())?;
        let alike = a.ty.pointee().zip(b.ty.pointee()).is_some_and(|(a, b)| may_point_alike(a, b));
        if !alike && !a.is_null_pointer() && !b.is_null_pointer() {
            self.reporter.warn(at, format!("`{}` is compared with `{}`", a.ty, b.ty));
        }
        let (a, b) = (self.convert(a, Type::UNSIGNED), self.convert(b, Type::UNSIGNED));
        Some(self.compare(op, a, b, at))
    }

    fn scalar_binary(
        &mut self,
        op: BinaryOp,
        a: ExprRef<'a>,
        b: ExprRef<'a>,
        at: Span,
    ) -> Result<Option<ExprRef<'a>>> {
        let integers = a.ty.is_integer() && b.ty.is_integer();
        Ok(Some(match (op, a.ty.pointee(), b.ty.pointee()) {
            (BinaryOp::Add | BinaryOp::Sub, Some(target), _) if b.ty.is_integer() => {
                self.step(op, a, target, b, at)?
            }
            (BinaryOp::Add, _, Some(target)) if a.ty.is_integer() => {
                self.step(op, b, target, a, at)?
            }
            (BinaryOp::Sub, Some(x), Some(y)) if x.matches(y) => self.distance(a, b, x, at)?,
            _ if op.is_shift() && integers => {
                let (a, count) = (self.promote(a), self.convert(b, Type::INT));
                self.arithmetic(op, a, count, at)
            }
            _ if integers || op.takes_floats() && a.ty.is_arithmetic() && b.ty.is_arithmetic() => {
                let (a, b) = self.balance(a, b);
                self.arithmetic(op, a, b, at)
            }
            _ => return Ok(None),
        }))
    }

    /// Warns of a constant right operand that makes an operator undefined.
    pub fn warn_of_undefined(&mut self, e: ExprRef<'a>, punct: Punct, right: ExprRef<'a>) {
        let (Some(int), Some(value)) = (e.ty.as_int(), right.integer()) else { return };
        match punct.binary_op() {
            Some(BinaryOp::Div | BinaryOp::Rem) if value == 0 => {
                self.reporter.warn(right.at, "division by zero")
            }
            Some(op) if op.is_shift() && !(0..int.promoted().bits().into()).contains(&value) => {
                self.reporter
                    .warn(right.at, format!("a shift of `{}` by {value} is undefined", e.ty));
            }
            _ => {}
        }
    }

    /// A pointer plus or minus so many of its targets.
    fn step(
        &mut self,
        op: BinaryOp,
        pointer: ExprRef<'a>,
        target: Type<'a>,
        count: ExprRef<'a>,
        at: Span,
    ) -> Result<ExprRef<'a>> {
        let size = self.size_of(target, at)?;
        let count = self.convert(count, Type::INT);
        let bytes = if size.constant() == Some(1) {
            count
        } else {
            self.arithmetic(BinaryOp::Mul, count, size, at)
        };
        Ok(self.arithmetic(op, pointer, bytes, at))
    }

    fn distance(
        &mut self,
        a: ExprRef<'a>,
        b: ExprRef<'a>,
        target: Type<'a>,
        at: Span,
    ) -> Result<ExprRef<'a>> {
        let size = self.size_of(target, at)?;
        let [a, b, size] = [a, b, size].map(|e| self.convert(e, Type::PTRDIFF));
        let bytes = self.arithmetic(BinaryOp::Sub, a, b, at);
        Ok(match size.constant().filter(|size| size.is_power_of_two()) {
            // The division is exact, so a shift does it.
            Some(size) => {
                let count = self.integer(size.ilog2(), Type::INT, at);
                self.arithmetic(BinaryOp::Shr, bytes, count, at)
            }
            None => self.arithmetic(BinaryOp::Div, bytes, size, at),
        })
    }

    /// An operator on each element. A scalar operand goes into every element.
    fn vector_binary(
        &mut self,
        punct: Punct,
        a: ExprRef<'a>,
        b: ExprRef<'a>,
        at: Span,
    ) -> Option<ExprRef<'a>> {
        let op = punct.binary_op();
        let lane = match (a.ty.as_vector(), b.ty.as_vector()) {
            (Some(x), Some(y)) if x == y => x,
            (Some(x), Some(y)) if x.is_float() || y.is_float() || x.size() != y.size() => {
                return None;
            }
            // As in GCC, arithmetic on mixed signs has the left type, and a comparison is unsigned.
            (Some(x), Some(_)) if op.is_some() => x,
            (Some(x), Some(_)) => x.unsigned(),
            (x, y) => x.or(y)?,
        };
        let mut operand = |e: ExprRef<'a>| match e.ty.as_vector() {
            Some(_) => Some(e),
            None => (e.ty.is_integer() || e.ty.is_float() && lane.is_float())
                .then(|| self.splat(e, lane)),
        };
        let (a, b) = (operand(a)?, operand(b)?);
        let a = if a.ty.as_vector() == Some(lane) { a } else { self.reinterpret(a, lane.into()) };
        if let Some(comparison) = punct.comparison() {
            return Some(self.node(ExprKind::Compare(comparison, a, b), lane.signed().into(), at));
        }
        Some(self.arithmetic(op.filter(|op| op.takes_floats() || !lane.is_float())?, a, b, at))
    }

    /// `test ? then : otherwise`. Without `then`, GNU C gives `test` itself.
    pub fn conditional(
        &mut self,
        test: ExprRef<'a>,
        then: Option<ExprRef<'a>>,
        otherwise: ExprRef<'a>,
        at: Span,
    ) -> Result<ExprRef<'a>> {
        let test = self.condition(test)?;
        let (test, then) = match then {
            Some(then) => (test, self.value(then)?),
            None => {
                let promoted = self.promote(test);
                self.share(promoted)
            }
        };
        let otherwise = self.value(otherwise)?;
        let (then, otherwise) = self.unify_branches(then, otherwise, at)?;
        Ok(match truth(test) {
            Some(holds) => {
                if holds {
                    then
                } else {
                    otherwise
                }
            }
            None => self.node(ExprKind::Conditional(test, then, otherwise), then.ty, at),
        })
    }

    fn unify_branches(
        &mut self,
        a: ExprRef<'a>,
        b: ExprRef<'a>,
        at: Span,
    ) -> Result<(ExprRef<'a>, ExprRef<'a>)> {
        let mismatch = || format!("the branches of `?:` are `{}` and `{}`", a.ty, b.ty);
        let ty = match (a.ty.pointee(), b.ty.pointee()) {
            _ if a.ty.is_arithmetic() && b.ty.is_arithmetic() => return Ok(self.balance(a, b)),
            _ if a.ty.is_void() || b.ty.is_void() => {
                return Ok((self.cast(a, Type::VOID, a.at)?, self.cast(b, Type::VOID, b.at)?));
            }
            (None, None) if a.ty.matches(b.ty) => return Ok((a, b)),
            _ if let Some(float) = common_part(a.ty, b.ty) => {
                let ty = self.complex_type(float);
                return Ok((self.cast(a, ty, a.at)?, self.cast(b, ty, b.at)?));
            }
            _ if a.ty.is_wide() || b.ty.is_wide() => {
                return self.wide_balance(a, b).ok_or_else(|| Diagnostic::error(at, mismatch()));
            }
            (Some(_), _) if b.is_null_pointer() => a.ty,
            (_, Some(_)) if a.is_null_pointer() => b.ty,
            (Some(x), Some(y)) => {
                if !may_point_alike(x, y) {
                    self.reporter.warn(at, mismatch());
                }
                // The result is no better aligned than either branch.
                let (x, y) = if y.align() < x.align() { (y, x) } else { (x, y) };
                let target = if x.matches(y) { x.composite(y, self.arena) } else { Type::VOID };
                target.qualified(x.qualifiers.union(y.qualifiers), self.arena).pointer(self.arena)
            }
            _ if a.ty.as_int_or_address().is_some() && b.ty.as_int_or_address().is_some() => {
                self.reporter.warn(at, mismatch());
                if a.ty.is_pointer() { a.ty } else { b.ty }
            }
            _ => return fail(at, mismatch()),
        };
        Ok((self.convert(a, ty), self.convert(b, ty)))
    }

    /// `place = value`
    pub fn assign(
        &mut self,
        place: ExprRef<'a>,
        value: ExprRef<'a>,
        at: Span,
    ) -> Result<ExprRef<'a>> {
        self.require_modifiable(place)?;
        let value = self.coerce(value, place.ty, format_args!("the assigned value"))?;
        Ok(self.node(ExprKind::Assign(place, value), place.ty.unqualified(), at))
    }

    /// A compound assignment, or `++` or `--` with an `operand` of 1.
    pub fn update(
        &mut self,
        punct: Punct,
        place: ExprRef<'a>,
        operand: ExprRef<'a>,
        postfix: bool,
        at: Span,
    ) -> Result<ExprRef<'a>> {
        self.require_modifiable(place)?;
        if place.ty.is_complex() && matches!(punct, Punct::PlusPlus | Punct::MinusMinus) {
            return fail(at, format!("`{}` cannot take `{}`", punct.spelling(), place.ty));
        }
        // The operand comes first, since a call in it may change the place.
        let operand = self.value(operand)?;
        let operand = self.promote(operand);
        let (first, operand) = self.share(operand);
        let (previous, ty) = (self.fresh_id(), place.ty.unqualified());
        let old = self.node(ExprKind::Bound(previous), ty, place.at);
        let old = promoted_int(place).map_or(old, |int| self.convert(old, int.into()));
        let result = self.binary(punct, old, operand, at)?;
        let value =
            self.coerce(result, ty, format_args!("the result of `{}`", punct.spelling()))?;
        let update = self.node(ExprKind::Update { place, previous, value, postfix }, ty, at);
        Ok(self.after(&[first], update))
    }

    /// `first, second`
    pub fn comma(&mut self, first: ExprRef<'a>, second: ExprRef<'a>) -> Result<ExprRef<'a>> {
        let (first, second) = (self.value(first)?, self.value(second)?);
        Ok(self.node(ExprKind::Comma(first, second), second.ty, first.at.to(second.at)))
    }
}
