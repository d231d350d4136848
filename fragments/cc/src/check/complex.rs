//! Complex numbers. Each is a record of its two parts, which is how the ABI passes it, and each operator
//! is arithmetic on those. Infinite parts get no special care, as under GCC's `-fcx-fortran-rules`.

use bumpalo::Bump;
use spu_source::Span;

use super::Checker;
use crate::name::Names;
use crate::report::{Result, fail};
use crate::token::Punct;
use crate::tree::{BinaryOp, ExprKind, ExprRef};
use crate::types::{Field, Float, Kind, Record, Type};

/// The three complex types, in the order of [`Float`].
pub(super) fn types<'a>(arena: &'a Bump, names: &mut Names<'a>, at: Span) -> [Type<'a>; 3] {
    [Float::Single, Float::Double, Float::LongDouble].map(|float| {
        let record = arena.alloc(Record { complex: Some(float), ..Record::new(false, None) });
        let fields = ["real", "imaginary"].map(|name| Field {
            name: Some(names.intern(name)),
            ty: Kind::Float(float).into(),
            width: None,
            aligned: None,
            packed: false,
            at,
        });
        record.layout.set(record.lay_out(&fields, None, None, arena));
        Kind::Record(record).into()
    })
}

/// The type of the parts in which two numbers are combined, if one of them is complex.
pub(super) fn common_part(a: Type<'_>, b: Type<'_>) -> Option<Float> {
    let is_number = |ty: Type<'_>| ty.is_complex() || ty.is_arithmetic();
    let complex = a.as_complex().max(b.as_complex()).filter(|_| is_number(a) && is_number(b))?;
    a.as_float().max(b.as_float()).max(Some(complex))
}

/// A number's parts, each of which may be used any number of times. A real one has only the first.
type Parts<'a> = (ExprRef<'a>, Option<ExprRef<'a>>);

impl<'a> Checker<'a, '_> {
    pub fn complex_type(&self, float: Float) -> Type<'a> {
        self.complex_types[float as usize]
    }

    /// The constant `value` times i.
    pub fn imaginary(&mut self, value: ExprRef<'a>) -> Option<ExprRef<'a>> {
        let ty = self.complex_type(value.ty.as_float()?);
        let zero = self.integer(0, value.ty, value.at);
        Some(self.record_of(&[], &[zero, value], ty, value.at))
    }

    /// `__real__ e` or `__imag__ e`, which is a place if `e` is.
    pub fn part(&mut self, e: ExprRef<'a>, is_imaginary: bool, at: Span) -> Result<ExprRef<'a>> {
        if e.ty.is_complex() {
            return Ok(self.member_part(e, is_imaginary));
        }
        if !e.ty.is_arithmetic() {
            return fail(at, format!("`{}` has no real or imaginary part", e.ty));
        }
        if !is_imaginary {
            return Ok(e);
        }
        let value = self.value(e)?;
        let zero = self.integer(0, value.ty, at);
        Ok(self.after(&[value], zero))
    }

    fn member_part(&mut self, e: ExprRef<'a>, is_imaginary: bool) -> ExprRef<'a> {
        if let ExprKind::Load(place) = e.kind
            && let ExprKind::Literal(_, initialiser) = place.kind
            && let ([], [real, imaginary]) = (initialiser.prelude, initialiser.items)
            && real.value.constant().and(imaginary.value.constant()).is_some()
        {
            return if is_imaginary { imaginary.value } else { real.value };
        }
        let members = e.ty.as_record().map_or(&[][..], Record::members);
        let member = &members[usize::from(is_imaginary)];
        self.node(ExprKind::Member(e, member), self.member_type(e.ty, member), e.at)
    }

    /// The parts of a value as `float`s of one kind. What must run before they are used goes to `prelude`.
    fn split(&mut self, e: ExprRef<'a>, float: Float, prelude: &mut Vec<ExprRef<'a>>) -> Parts<'a> {
        let mut keep = |this: &mut Self, part: ExprRef<'a>| {
            let ty = Type { aligned: None, ..part.ty.unqualified() };
            let value =
                if part.is_place() { this.node(ExprKind::Load(part), ty, part.at) } else { part };
            let value = this.convert(value, Kind::Float(float).into());
            let (first, again) = this.share(value);
            prelude.extend(Some(first).filter(|first| first.constant().is_none()));
            again
        };
        if !e.ty.is_complex() {
            return (keep(self, e), None);
        }
        let is_constant = self.member_part(e, false).constant().is_some();
        let (first, again) = if is_constant { (e, e) } else { self.share(e) };
        let (real, imaginary) = (self.member_part(first, false), self.member_part(again, true));
        (keep(self, real), Some(keep(self, imaginary)))
    }

    fn or_zero(&mut self, (real, imaginary): Parts<'a>) -> [ExprRef<'a>; 2] {
        [real, imaginary.unwrap_or_else(|| self.integer(0, real.ty, real.at))]
    }

    /// Converts between a complex number and another number. It gives `None` for other types.
    pub(super) fn complex_conversion(
        &mut self,
        e: ExprRef<'a>,
        to: Type<'a>,
    ) -> Option<ExprRef<'a>> {
        common_part(e.ty, to)?;
        let mut prelude = Vec::new();
        match to.as_complex() {
            Some(_) if e.ty.matches(to) => Some(e),
            Some(float) => {
                let parts = self.split(e, float, &mut prelude);
                let parts = self.or_zero(parts);
                Some(self.record_of(&prelude, &parts, to, e.at))
            }
            None if to.is_bool() => {
                let zero = self.integer(0, Type::INT, e.at);
                let differs = self.binary(Punct::BangEqual, e, zero, e.at).ok()?;
                Some(self.convert(differs, to))
            }
            None => {
                let real = self.member_part(e, false);
                let real = self.value(real).ok()?;
                Some(self.convert(real, to))
            }
        }
    }

    /// `+`, `-`, `!`, or GNU C's `~` for the conjugate.
    pub(super) fn complex_unary(
        &mut self,
        punct: Punct,
        e: ExprRef<'a>,
        at: Span,
    ) -> Result<ExprRef<'a>> {
        let (Some(float), Punct::Minus | Punct::Tilde) = (e.ty.as_complex(), punct) else {
            return match punct {
                Punct::Bang => self.condition(e).and_then(|it| self.unary(punct, it, at)),
                _ => Ok(e),
            };
        };
        let mut prelude = Vec::new();
        let parts = self.split(e, float, &mut prelude);
        let [real, imaginary] = self.or_zero(parts);
        let real = if punct == Punct::Minus { self.negate(real, at) } else { real };
        let imaginary = self.negate(imaginary, at);
        Ok(self.record_of(&prelude, &[real, imaginary], e.ty, at))
    }

    /// A binary operator with a complex number on either side.
    pub(super) fn complex_binary(
        &mut self,
        punct: Punct,
        left: ExprRef<'a>,
        right: ExprRef<'a>,
        at: Span,
    ) -> Result<Option<ExprRef<'a>>> {
        let Some(float) = common_part(left.ty, right.ty) else { return Ok(None) };
        let mut prelude = Vec::new();
        let [left, right] = [left, right].map(|e| self.split(e, float, &mut prelude));
        if matches!(punct, Punct::EqualEqual | Punct::BangEqual) {
            let ([a, b], [c, d]) = (self.or_zero(left), self.or_zero(right));
            let (reals, imaginaries) =
                (self.binary(punct, a, c, at)?, self.binary(punct, b, d, at)?);
            let join = if punct == Punct::EqualEqual { Punct::AmpAmp } else { Punct::BarBar };
            let result = self.binary(join, reals, imaginaries, at)?;
            return Ok(Some(self.after(&prelude, result)));
        }
        let ty = self.complex_type(float);
        let ((a, b), (c, d)) = (left, right);
        let parts = match (punct.binary_op(), b, d) {
            (Some(op @ (BinaryOp::Add | BinaryOp::Sub)), ..) => {
                let imaginary = match (b, d) {
                    (Some(b), Some(d)) => self.arithmetic(op, b, d, at),
                    (None, Some(d)) if op == BinaryOp::Sub => self.negate(d, at),
                    _ => b.or(d).unwrap_or(a),
                };
                [self.arithmetic(op, a, c, at), imaginary]
            }
            (Some(op @ (BinaryOp::Mul | BinaryOp::Div)), Some(b), None) => {
                [a, b].map(|part| self.arithmetic(op, part, c, at))
            }
            (Some(BinaryOp::Mul), None, Some(d)) => {
                [c, d].map(|part| self.arithmetic(BinaryOp::Mul, a, part, at))
            }
            (Some(BinaryOp::Mul), Some(b), Some(d)) => self.product([a, b], [c, d], at),
            (Some(BinaryOp::Div), _, Some(d)) => {
                let [a, b] = self.or_zero(left);
                let parts = [a, b, c, d].map(|part| self.convert(part, Type::DOUBLE));
                let result = self.complex_type(Float::Double);
                let quotient = self.routine("complex_div", false, &parts, result, at);
                let quotient = self.cast(quotient, ty, at)?;
                return Ok(Some(self.after(&prelude, quotient)));
            }
            _ => return Ok(None),
        };
        Ok(Some(self.record_of(&prelude, &parts, ty, at)))
    }

    fn product(
        &mut self,
        [a, b]: [ExprRef<'a>; 2],
        [c, d]: [ExprRef<'a>; 2],
        at: Span,
    ) -> [ExprRef<'a>; 2] {
        let [ac, bd, ad, bc] =
            [(a, c), (b, d), (a, d), (b, c)].map(|(x, y)| self.arithmetic(BinaryOp::Mul, x, y, at));
        [self.arithmetic(BinaryOp::Sub, ac, bd, at), self.arithmetic(BinaryOp::Add, ad, bc, at)]
    }
}
