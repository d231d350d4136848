//! The values of expressions, and the operators on them.

use std::ops::RangeInclusive;

use spu_source::{Diagnostic, Span};

use super::Result;
use crate::object::Target;

/// A number, counted from some base.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Value {
    pub base: Base,
    pub offset: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Base {
    Constant,
    /// Written with `$`, so that it cannot be mistaken for an immediate.
    Register(Bank),
    /// An address that only the linker knows.
    Address(Target),
    /// An address less that of another section, which only a word of that section can hold.
    Distance(Target, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Bank {
    General,
    Channel,
    Special,
}

impl Bank {
    pub fn noun(self) -> &'static str {
        match self {
            Bank::General => "a register",
            Bank::Channel => "a channel",
            Bank::Special => "a special-purpose register",
        }
    }
}

impl Value {
    pub fn number(offset: i64) -> Self {
        Value { base: Base::Constant, offset }
    }

    pub fn constant(self, span: Span) -> Result<i64> {
        if self.base == Base::Constant {
            Ok(self.offset)
        } else {
            Err(self.is_not("a number", span))
        }
    }

    pub fn is_not(self, wanted: &str, span: Span) -> Diagnostic {
        let found = match self.base {
            Base::Constant => "a number",
            Base::Register(bank) => bank.noun(),
            Base::Address(_) => "an address",
            Base::Distance(..) => return sections_differ(span),
        };
        Diagnostic::error(span, format!("expected {wanted}, found {found}"))
    }
}

fn sections_differ(span: Span) -> Diagnostic {
    Diagnostic::error(span, "these addresses are not in the same section")
}

pub(super) fn check_range(
    value: i64,
    what: &str,
    range: RangeInclusive<i64>,
    span: Span,
) -> Result<i64> {
    if range.contains(&value) {
        return Ok(value);
    }
    let (low, high) = range.into_inner();
    Err(Diagnostic::error(
        span,
        format!("{what} is out of range: {value} is not in {low} to {high}"),
    ))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    Or,
    And,
    Xor,
    OrNot,
    Add,
    Subtract,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Both,
    Either,
}

use Operator::*;

impl Operator {
    /// The operator that `text` starts with, and its length.
    pub fn starting(text: &str) -> Option<(Operator, usize)> {
        Some(match text.as_bytes() {
            [b'<', b'<', ..] => (ShiftLeft, 2),
            [b'>', b'>', ..] => (ShiftRight, 2),
            [b'=', b'=', ..] => (Equal, 2),
            [b'!', b'=', ..] | [b'<', b'>', ..] => (NotEqual, 2),
            [b'<', b'=', ..] => (LessOrEqual, 2),
            [b'>', b'=', ..] => (GreaterOrEqual, 2),
            [b'&', b'&', ..] => (Both, 2),
            [b'|', b'|', ..] => (Either, 2),
            [b'*', ..] => (Multiply, 1),
            [b'/', ..] => (Divide, 1),
            [b'%', ..] => (Remainder, 1),
            [b'|', ..] => (Or, 1),
            [b'&', ..] => (And, 1),
            [b'^', ..] => (Xor, 1),
            [b'!', ..] => (OrNot, 1),
            [b'+', ..] => (Add, 1),
            [b'-', ..] => (Subtract, 1),
            [b'<', ..] => (Less, 1),
            [b'>', ..] => (Greater, 1),
            _ => return None,
        })
    }

    /// GNU as's order, which is not C's: shifts bind like `*`, and `|` tighter than `+`.
    pub fn precedence(self) -> u8 {
        match self {
            Either => 1,
            Both => 2,
            Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual => 3,
            Add | Subtract => 4,
            Or | And | Xor | OrNot => 5,
            Multiply | Divide | Remainder | ShiftLeft | ShiftRight => 6,
        }
    }

    /// Addresses with one base can be subtracted and compared; otherwise only a number can be added
    /// to an address or taken from it.
    pub fn apply(self, left: Value, right: Value, span: Span) -> Result<Value> {
        let measures = self == Subtract || self.precedence() == Equal.precedence();
        let base = match (self, left.base, right.base) {
            (_, Base::Constant, Base::Constant) => Base::Constant,
            (Add | Subtract, base, Base::Constant) | (Add, Base::Constant, base) => base,
            (_, a, b) if a == b && measures => Base::Constant,
            (Subtract, Base::Address(_), Base::Address(_)) => return Err(sections_differ(span)),
            (_, Base::Constant, _) => return Err(right.is_not("a number", span)),
            _ => return Err(left.is_not("a number", span)),
        };
        let offset = self.compute(left.offset, right.offset);
        Ok(Value { base, offset: offset.ok_or_else(|| Diagnostic::error(span, "division by 0"))? })
    }

    /// A comparison that holds gives -1.
    fn compute(self, a: i64, b: i64) -> Option<i64> {
        let count = u32::try_from(b).unwrap_or(u32::MAX);
        Some(match self {
            Divide | Remainder if b == 0 => return None,
            Multiply => a.wrapping_mul(b),
            Divide => a.wrapping_div(b),
            Remainder => a.wrapping_rem(b),
            ShiftLeft => a.unbounded_shl(count),
            ShiftRight => (a as u64).unbounded_shr(count) as i64,
            Or => a | b,
            And => a & b,
            Xor => a ^ b,
            OrNot => a | !b,
            Add => a.wrapping_add(b),
            Subtract => a.wrapping_sub(b),
            Equal => -i64::from(a == b),
            NotEqual => -i64::from(a != b),
            Less => -i64::from(a < b),
            LessOrEqual => -i64::from(a <= b),
            Greater => -i64::from(a > b),
            GreaterOrEqual => -i64::from(a >= b),
            Both => i64::from(a != 0 && b != 0),
            Either => i64::from(a != 0 || b != 0),
        })
    }
}
