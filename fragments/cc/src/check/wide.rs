//! `__int128`. A value is a quadword, as a vector of two halves is, and most operators are calls.

use spu_source::Span;

use super::Checker;
use crate::report::{Result, fail};
use crate::token::Punct;
use crate::tree::{BinaryOp, Comparison, ExprKind, ExprRef, Object};
use crate::types::{Int, Kind, Lane, Type};

/// What the names of the routines start with in `builtins.h`.
const ROUTINE_PREFIX: &str = "__spu_routine_";

fn wide_type<'a>(is_signed: bool) -> Type<'a> {
    Kind::Wide { is_signed }.into()
}

fn is_unsigned_wide(ty: Type<'_>) -> bool {
    matches!(ty.kind, Kind::Wide { is_signed: false })
}

fn constant(e: ExprRef<'_>) -> Option<u128> {
    let ExprKind::Vector(&[high, low]) = e.kind else { return None };
    Some(u128::from(high.constant()?) << 64 | u128::from(low.constant()?))
}

fn fold(op: BinaryOp, is_signed: bool, a: u128, b: u128) -> Option<u128> {
    let count = u32::try_from(b).ok().filter(|&count| count < 128);
    Some(match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div if is_signed => (a as i128).checked_div(b as i128)? as u128,
        BinaryOp::Rem if is_signed => (a as i128).checked_rem(b as i128)? as u128,
        BinaryOp::Shr if is_signed => (a as i128 >> count?) as u128,
        BinaryOp::Div => a.checked_div(b)?,
        BinaryOp::Rem => a.checked_rem(b)?,
        BinaryOp::Shr => a >> count?,
        BinaryOp::Shl => a << count?,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
    })
}

impl<'a> Checker<'a, '_> {
    /// Remembers a declared function if it is one of the routines.
    pub fn note_routine(&mut self, function: &'a Object<'a>) {
        if let Some(name) = function.name.and_then(|it| it.text().strip_prefix(ROUTINE_PREFIX)) {
            self.routines.entry(name).or_insert(function);
        }
    }

    /// A call of a routine, whose name has a `u` before it if it is for unsigned numbers.
    pub(super) fn routine(
        &mut self,
        name: &str,
        is_unsigned: bool,
        arguments: &[ExprRef<'a>],
        result: Type<'a>,
        at: Span,
    ) -> ExprRef<'a> {
        let unsigned = self.routines.get(&*format!("u{name}")).filter(|_| is_unsigned);
        let function = *unsigned.unwrap_or(&self.routines[name]);
        let place = self.object(function, at);
        let callee = self.address_as(place, place.ty, at);
        self.node(ExprKind::Call(callee, self.arena.alloc_slice_copy(arguments)), result, at)
    }

    fn join(&mut self, high: ExprRef<'a>, low: ExprRef<'a>, ty: Type<'a>) -> ExprRef<'a> {
        self.node(ExprKind::Vector(self.arena.alloc([high, low])), ty, low.at)
    }

    fn wide_constant(&mut self, bits: u128, ty: Type<'a>, at: Span) -> ExprRef<'a> {
        let [high, low] =
            [bits >> 64, bits].map(|half| self.integer(half as u64, Type::UNSIGNED_LONG_LONG, at));
        self.join(high, low, ty)
    }

    /// The high half for 0, and the low one for 1.
    fn half(&mut self, e: ExprRef<'a>, index: u32) -> ExprRef<'a> {
        let ty = Type::UNSIGNED_LONG_LONG;
        if let Some(bits) = constant(e) {
            return self.integer((bits >> (64 - 64 * index)) as u64, ty, e.at);
        }
        let index = self.integer(index, Type::INT, e.at);
        let lane = self.node(ExprKind::Lane(e, index), ty, e.at);
        self.node(ExprKind::Load(lane), ty, e.at)
    }

    /// Converts between `__int128` and a number or a pointer. It gives `None` for other types.
    pub(super) fn wide_conversion(&mut self, e: ExprRef<'a>, to: Type<'a>) -> Option<ExprRef<'a>> {
        let (from, at) = (e.ty, e.at);
        Some(match (from.is_wide(), to.is_wide()) {
            (true, true) => self.retype(e, to),
            (true, false) if to.is_bool() => {
                let (first, again) = if constant(e).is_some() { (e, e) } else { self.share(e) };
                let (high, low) = (self.half(first, 0), self.half(again, 1));
                let either = self.arithmetic(BinaryOp::Or, high, low, at);
                self.convert(either, to)
            }
            (true, false) if to.is_float() => {
                let double = self.routine("float", is_unsigned_wide(from), &[e], Type::DOUBLE, at);
                self.convert(double, to)
            }
            (true, false) if to.is_scalar() => {
                let low = self.half(e, 1);
                self.convert(low, to)
            }
            (false, true) if from.is_float() => {
                let double = self.convert(e, Type::DOUBLE);
                self.routine("fix", is_unsigned_wide(to), &[double], to, at)
            }
            (false, true) if from.as_int_or_address()?.is_signed() => {
                let long = self.convert(e, Type::LONG_LONG);
                let (first, again) = self.share(long);
                let count = self.integer(63, Type::INT, at);
                let sign = self.arithmetic(BinaryOp::Shr, first, count, at);
                self.join(sign, again, to)
            }
            (false, true) => {
                let ty = Int::UnsignedLongLong.into();
                let (zero, low) = (self.integer(0, ty, at), self.convert(e, ty));
                self.join(zero, low, to)
            }
            _ => return None,
        })
    }

    /// The usual arithmetic conversions, where an operand is an `__int128`.
    pub(super) fn wide_balance(
        &mut self,
        a: ExprRef<'a>,
        b: ExprRef<'a>,
    ) -> Option<(ExprRef<'a>, ExprRef<'a>)> {
        let float = [a.ty, b.ty].into_iter().find(|ty| ty.is_float());
        let ty = float.unwrap_or(wide_type(!is_unsigned_wide(a.ty) && !is_unsigned_wide(b.ty)));
        let mut convert = |e: ExprRef<'a>| match e.ty.kind {
            Kind::Float(_) => Some(e),
            Kind::Pointer(_) => None,
            _ => self.wide_conversion(e, ty),
        };
        Some((convert(a)?, convert(b)?))
    }

    /// A binary operator with an `__int128` on either side.
    pub(super) fn wide_binary(
        &mut self,
        punct: Punct,
        a: ExprRef<'a>,
        b: ExprRef<'a>,
        at: Span,
    ) -> Result<Option<ExprRef<'a>>> {
        let op = punct.binary_op();
        if op.is_some_and(BinaryOp::is_shift) && (a.ty.is_wide() || a.ty.is_integer()) {
            let count = self.cast(b, Type::INT, b.at)?;
            return match op.filter(|_| a.ty.is_wide()) {
                Some(op) => Ok(Some(self.wide_arithmetic(op, a, count, at))),
                None => self.binary(punct, a, count, at).map(Some),
            };
        }
        let Some((a, b)) = self.wide_balance(a, b) else { return Ok(None) };
        match (op, punct.comparison()) {
            _ if a.ty.is_float() => self.binary(punct, a, b, at).map(Some),
            (_, Some(comparison)) => Ok(Some(self.wide_comparison(comparison, a, b, at))),
            (op, None) => Ok(op.map(|op| self.wide_arithmetic(op, a, b, at))),
        }
    }

    fn wide_comparison(
        &mut self,
        op: Comparison,
        a: ExprRef<'a>,
        b: ExprRef<'a>,
        at: Span,
    ) -> ExprRef<'a> {
        let is_unsigned = is_unsigned_wide(a.ty);
        if let Some((a, b)) = constant(a).zip(constant(b)) {
            let order = if is_unsigned { a.cmp(&b) } else { (a as i128).cmp(&(b as i128)) };
            return self.integer(op.holds(order), Type::INT, at);
        }
        let order = self.routine("cmp", is_unsigned, &[a, b], Type::INT, at);
        let equal = self.integer(1, Type::INT, at);
        self.node(ExprKind::Compare(op, order, equal), Type::INT, at)
    }

    /// `a op b`, where `b` has the type of `a`, or is an `int` if it is a count.
    fn wide_arithmetic(
        &mut self,
        op: BinaryOp,
        a: ExprRef<'a>,
        b: ExprRef<'a>,
        at: Span,
    ) -> ExprRef<'a> {
        let is_unsigned = is_unsigned_wide(a.ty);
        let operands = constant(a).zip(constant(b).or(b.constant().map(u128::from)));
        if let Some(bits) = operands.and_then(|(a, b)| fold(op, !is_unsigned, a, b)) {
            return self.wide_constant(bits, a.ty, at);
        }
        let name = match op {
            BinaryOp::Add => "add",
            BinaryOp::Sub => "sub",
            BinaryOp::Mul => "mul",
            BinaryOp::Div => "div",
            BinaryOp::Rem => "rem",
            BinaryOp::Shl => "shl",
            BinaryOp::Shr => "shr",
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => {
                let [left, right] = [a, b].map(|e| self.reinterpret(e, Lane::U64.into()));
                let bits = self.arithmetic(op, left, right, at);
                return self.reinterpret(bits, a.ty);
            }
        };
        self.routine(name, is_unsigned, &[a, b], a.ty, at)
    }

    /// `+`, `-`, `~` or `!` on an `__int128`.
    pub(super) fn wide_unary(
        &mut self,
        punct: Punct,
        e: ExprRef<'a>,
        at: Span,
    ) -> Result<ExprRef<'a>> {
        let (op, left) = match punct {
            Punct::Plus => return Ok(e),
            Punct::Minus => (BinaryOp::Sub, 0),
            Punct::Tilde => (BinaryOp::Xor, u128::MAX),
            Punct::Bang => return self.condition(e).and_then(|it| self.unary(punct, it, at)),
            _ => return fail(at, format!("`{}` cannot take `{}`", punct.spelling(), e.ty)),
        };
        let left = self.wide_constant(left, e.ty, at);
        Ok(self.wide_arithmetic(op, left, e, at))
    }
}
