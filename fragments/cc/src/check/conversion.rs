//! Conversions: implicit ones, those of assignment, and casts (C11 6.3).

use std::fmt::Arguments;

use spu_source::{Diagnostic, Span};

use super::Checker;
use crate::fold;
use crate::report::{Result, fail};
use crate::tree::{BinaryOp, Expr, ExprKind, ExprRef, Initialiser, Item, Storage};
use crate::types::{Int, Kind, Type};

/// The type of an integer after the integer promotions, which look at a bit-field's width.
pub fn promoted_int(e: ExprRef<'_>) -> Option<Int> {
    let int = e.ty.as_int()?;
    Some(match e.bit_field().map(|field| field.width) {
        Some(..32) => Int::Signed,
        Some(32) => Int::of_size(4, int.is_signed()),
        _ => int.promoted(),
    })
}

/// Whether a vector converts to both signednesses: the mask that a comparison gives, the result of
/// arithmetic on mixed signs, and what is computed from those.
fn has_either_sign(mut e: ExprRef<'_>) -> bool {
    loop {
        match e.kind {
            ExprKind::Compare(..) => return true,
            ExprKind::Binary(op, a, b) if !op.is_shift() && !a.ty.matches(b.ty) => return true,
            ExprKind::Binary(_, left, _) | ExprKind::Negate(left) => e = left,
            _ => return false,
        }
    }
}

fn precision(place: ExprRef<'_>) -> Option<u8> {
    let is_unsigned = place.ty.as_int() == Some(Int::UnsignedLongLong);
    place
        .bit_field()
        .map(|field| field.width as u8)
        .filter(|width| is_unsigned && (33..64).contains(width))
}

impl<'a> Checker<'a, '_> {
    /// What a place holds, or the address of an array or function.
    pub fn value(&mut self, e: ExprRef<'a>) -> Result<ExprRef<'a>> {
        if !e.is_place() {
            return Ok(e);
        }
        let ty = Type { aligned: None, ..e.ty.unqualified() };
        Ok(match (e.ty.kind, e.kind) {
            (Kind::Array(array), _) => {
                // An array in a packed struct passes its poor alignment on to its elements.
                let aligned =
                    e.ty.aligned.filter(|&align| u32::from(align) < array.element.align());
                let element = Type { aligned: aligned.or(array.element.aligned), ..array.element };
                self.address_as(e, element, e.at)
            }
            (Kind::Function(_), _) => self.address_as(e, e.ty, e.at),
            (Kind::Void, _) => {
                let address = self.address_as(e, e.ty, e.at);
                self.node(ExprKind::Convert(address), Type::VOID, e.at)
            }
            _ if !ty.is_complete() => return fail(e.at, format!("`{ty}` is an incomplete type")),
            (_, ExprKind::Object(object)) if let Some(bits) = object.value.get() => {
                self.node(ExprKind::Constant(bits), ty, e.at)
            }
            _ => self.node(ExprKind::Load(e), Type { precision: precision(e), ..ty }, e.at),
        })
    }

    /// A value that is to be compared with zero.
    pub fn condition(&mut self, e: ExprRef<'a>) -> Result<ExprRef<'a>> {
        let e = self.value(e)?;
        if e.ty.is_scalar() {
            return Ok(e);
        }
        if let Some(is_true) = self.compound_conversion(e, Type::BOOL) {
            return Ok(is_true);
        }
        fail(e.at, format!("a condition must be a number or a pointer, not `{}`", e.ty))
    }

    /// The integer promotions. Other types stay as they are.
    pub fn promote(&mut self, e: ExprRef<'a>) -> ExprRef<'a> {
        promoted_int(e)
            .filter(|_| e.ty.precision.is_none())
            .map_or(e, |int| self.convert(e, int.into()))
    }

    /// The usual arithmetic conversions.
    pub(super) fn balance(&mut self, a: ExprRef<'a>, b: ExprRef<'a>) -> (ExprRef<'a>, ExprRef<'a>) {
        let ty = match (a.ty.as_float().max(b.ty.as_float()), promoted_int(a).zip(promoted_int(b)))
        {
            (Some(float), _) => Kind::Float(float).into(),
            (None, ints) => ints.map_or(Int::Signed, |(a, b)| a.common(b)).into(),
        };
        let is_full_width =
            |e: ExprRef<'a>| e.ty.is_float() || e.ty.size() == Some(8) && e.ty.precision.is_none();
        let precision =
            a.ty.precision.max(b.ty.precision).filter(|_| !is_full_width(a) && !is_full_width(b));
        let [a, b] = [a, b].map(|e| {
            let converted = self.convert(e, ty);
            self.with_precision(converted, precision)
        });
        (a, b)
    }

    /// A 64-bit value cut to the width of a bit-field, if there is one.
    pub(super) fn with_precision(&mut self, e: ExprRef<'a>, precision: Option<u8>) -> ExprRef<'a> {
        let Some(width) = precision else { return e };
        let mask = self.integer((1u64 << width) - 1, e.ty, e.at);
        self.node(ExprKind::Binary(BinaryOp::And, e, mask), Type { precision, ..e.ty }, e.at)
    }

    /// Converts a scalar value to a scalar type, which the caller has found allowed.
    pub fn convert(&mut self, e: ExprRef<'a>, to: Type<'a>) -> ExprRef<'a> {
        let to = to.unqualified();
        let fold = if self.truncates_floats(e.at) { fold::convert_as_gcc } else { fold::convert };
        if let Some(bits) = e.constant().and_then(|bits| fold(e.ty, to, bits)) {
            return self.node(ExprKind::Constant(bits), to, e.at);
        }
        let same =
            e.ty.is_pointer() && to.is_pointer() || e.ty.matches(to) && e.bit_field().is_none();
        if same { self.retype(e, to) } else { self.node(ExprKind::Convert(e), to, e.at) }
    }

    /// Converts to or from a number that is no scalar. It gives `None` for other types.
    fn compound_conversion(&mut self, e: ExprRef<'a>, to: Type<'a>) -> Option<ExprRef<'a>> {
        self.complex_conversion(e, to).or_else(|| self.wide_conversion(e, to))
    }

    pub(super) fn reinterpret(&mut self, e: ExprRef<'a>, to: Type<'a>) -> ExprRef<'a> {
        self.node(ExprKind::Reinterpret(e), to, e.at)
    }

    /// `(to) e`
    pub fn cast(&mut self, e: ExprRef<'a>, to: Type<'a>, at: Span) -> Result<ExprRef<'a>> {
        let (e, to) = (self.value(e)?, to.unqualified());
        let from = e.ty;
        // A vector pointer is how code gets at the quadwords around any address.
        if let Some(target) = to.pointee().filter(|target| !target.is_vector()) {
            self.check_packed(e, target);
        }
        let cast = if to.is_void() {
            self.node(ExprKind::Convert(e), to, at)
        } else if let Some(converted) = self.compound_conversion(e, to) {
            converted
        } else if to.is_quadword() && from.is_quadword() {
            self.reinterpret(e, to)
        } else if to.is_arithmetic() && from.is_arithmetic()
            || to.as_int_or_address().is_some() && from.as_int_or_address().is_some()
        {
            self.convert(e, to)
        } else if to.as_record().is_some() && to.matches(from) {
            e
        } else if let Some(union) = self.cast_to_union(e, to) {
            union
        } else {
            let error = Diagnostic::error(at, format!("`{from}` cannot be cast to `{to}`"));
            let help = "write a vector as `(vec_int4){1, 2, 3, 4}` or `(vec_int4)(1)`, or use `spu_splats`";
            return Err(if to.is_vector() { error.help(help) } else { error });
        };
        Ok(self.arena.alloc(Expr { at, ..*cast }))
    }

    /// GNU C casts a value to any union that has a member of its type.
    fn cast_to_union(&mut self, value: ExprRef<'a>, to: Type<'a>) -> Option<ExprRef<'a>> {
        let members = to.as_record().filter(|record| record.is_union)?.members();
        members.iter().find(|member| member.bit_field.is_none() && member.ty.matches(value.ty))?;
        Some(self.record_of(&[], &[value], to, value.at))
    }

    /// A value of a record whose first bytes are `parts`, side by side, after `prelude` has run.
    pub(super) fn record_of(
        &mut self,
        prelude: &[ExprRef<'a>],
        parts: &[ExprRef<'a>],
        ty: Type<'a>,
        at: Span,
    ) -> ExprRef<'a> {
        let mut end = 0;
        let items = self.arena.alloc_slice_fill_iter(parts.iter().map(|&value| {
            let item = Item { offset: end, bit_field: None, value };
            end = item.end();
            item
        }));
        let object = self.new_object(None, ty, Storage::Automatic, at);
        let prelude = self.arena.alloc_slice_copy(prelude);
        let initialiser = self.arena.alloc(Initialiser { prelude, items });
        let literal = self.node(ExprKind::Literal(object, initialiser), ty, at);
        self.node(ExprKind::Load(literal), ty, at)
    }

    /// Converts as assignment does. `role` says what the value is, as in "argument 2 of `f`".
    pub fn coerce(
        &mut self,
        e: ExprRef<'a>,
        to: Type<'a>,
        role: Arguments<'_>,
    ) -> Result<ExprRef<'a>> {
        let (e, to) = (self.value(e)?, to.unqualified());
        let from = e.ty;
        let mismatch = || format!("{role} is `{from}`, but `{to}` is needed");
        if let Some(converted) = self.compound_conversion(e, to) {
            return Ok(converted);
        }
        match (from.kind, to.kind) {
            _ if from.is_arithmetic() && to.is_arithmetic() => self.warn_of_overflow(e, to),
            (Kind::Pointer(_), Kind::Int(Int::Bool)) => {}
            (_, Kind::Pointer(_)) if e.is_null_pointer() => {}
            (_, Kind::Pointer(_)) if from.points_far() && !to.points_far() => {
                let note =
                    "an `__ea` pointer leads to main memory, and any other to the local store";
                return Err(Diagnostic::error(e.at, mismatch()).note(note));
            }
            (Kind::Pointer(source), Kind::Pointer(target)) => {
                self.check_packed(e, *target);
                if !may_point_alike(*source, *target) {
                    self.reporter.warn(e.at, mismatch());
                } else if source.qualifiers.constant && !target.qualifiers.constant {
                    self.reporter
                        .warn(e.at, format!("{role} is `{from}`, and loses its `const` as `{to}`"));
                }
            }
            _ if from.as_int_or_address().is_some() && to.as_int_or_address().is_some() => {
                self.reporter.warn(e.at, mismatch());
            }
            (Kind::Vector(_) | Kind::Record(_), _) if from.matches(to) => return Ok(e),
            (Kind::Vector(lane), Kind::Vector(wanted))
                if lane.unsigned() == wanted.unsigned() && has_either_sign(e) =>
            {
                return Ok(self.reinterpret(e, to));
            }
            // GCC took these until 4.3, and since then with a flag.
            (Kind::Vector(lane), Kind::Vector(wanted))
                if self.dialect.follows_gcc && !lane.is_float() && !wanted.is_float() =>
            {
                if !self.dialect.has_lax_vectors {
                    self.reporter.warn(e.at, mismatch());
                }
                return Ok(self.reinterpret(e, to));
            }
            (Kind::Vector(_), Kind::Vector(_)) => {
                let help = format!(
                    "vectors do not convert by themselves; the cast `({to})` keeps the bits"
                );
                return Err(Diagnostic::error(e.at, mismatch()).help(help));
            }
            _ => return fail(e.at, mismatch()),
        }
        Ok(self.convert(e, to))
    }

    fn warn_of_overflow(&mut self, e: ExprRef<'a>, to: Type<'a>) {
        // `~0u` and its like are masks, so a value passes if it fits as either signedness.
        if let (Some(value), Some(from), Some(int)) = (e.integer(), e.ty.as_int(), to.as_int())
            && int != Int::Bool
            && !int.unsigned().holds(value)
            && from.wrap(Int::of_size(int.size(), true).wrap(value as u64)) != value as u64
        {
            let kept = int.value(int.wrap(value as u64));
            self.reporter.warn(e.at, format!("{value} does not fit in `{to}`, and becomes {kept}"));
        }
    }
}

/// Whether pointers to these convert without a cast. A difference in signedness is let pass.
pub fn may_point_alike<'a>(a: Type<'a>, b: Type<'a>) -> bool {
    let signless = |ty: Type<'_>| ty.as_int().map(Int::unsigned);
    a.is_void() || b.is_void() || a.matches(b) || a.is_integer() && signless(a) == signless(b)
}
