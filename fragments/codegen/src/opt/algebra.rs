//! Rules for integer arithmetic. They move constants to the right and outwards, so that an address is
//! one base plus one offset.

use super::rewrite::Rewriter;
use crate::ir::{Emit, Int, Op, Value, Width};

impl Rewriter<'_> {
    pub(super) fn simplify_int(&mut self, op: Int, a: Value, b: Value) -> Option<Value> {
        let constant = |value| self.function.constant_word(value);
        match (constant(a), constant(b)) {
            (Some(a), Some(b)) => op.evaluate(a, b).map(|result| self.word(result)),
            (left, None) if op.commutes() && (left.is_some() || a > b) => Some(self.int(op, b, a)),
            (_, Some(word)) if self.function[b].op != Op::word(word) => {
                Some(self.int_with(op, a, word))
            }
            (_, Some(word)) => self.by_range(op, a, b).or_else(|| self.with_constant(op, a, word)),
            _ => self.by_range(op, a, b).or_else(|| self.with_variable(op, a, b)),
        }
    }

    /// Rules that follow from known bits.
    fn by_range(&mut self, op: Int, a: Value, b: Value) -> Option<Value> {
        let (left, right) = (self.known(a), self.known(b));
        let are_non_negative = left.is_non_negative() && right.is_non_negative();
        let holds = match op {
            Int::And if left.max() & !right.ones == 0 => return Some(a),
            Int::And if right.max() & !left.ones == 0 => return Some(b),
            Int::RemUnsigned if left.max() < right.ones => return Some(a),
            Int::DivSigned if are_non_negative => return Some(self.int(Int::DivUnsigned, a, b)),
            Int::RemSigned if are_non_negative => return Some(self.int(Int::RemUnsigned, a, b)),
            Int::ShrSigned if left.is_non_negative() => {
                return Some(self.int(Int::ShrUnsigned, a, b));
            }
            Int::ShrSigned if left.is_mask() => return Some(a),
            Int::Equal if left.ones & right.zeros | left.zeros & right.ones != 0 => false,
            Int::GreaterUnsigned if left.ones > right.max() => true,
            Int::GreaterUnsigned if left.max() <= right.ones => false,
            Int::GreaterSigned if left.signed_range().0 > right.signed_range().1 => true,
            Int::GreaterSigned if left.signed_range().1 <= right.signed_range().0 => false,
            _ => return None,
        };
        Some(self.word(if holds { u32::MAX } else { 0 }))
    }

    fn with_constant(&mut self, op: Int, a: Value, constant: u32) -> Option<Value> {
        let function = &self.function;
        let is_power = constant.is_power_of_two();
        let (op, a, constant) = match (op, constant) {
            (Int::Add | Int::Or | Int::Xor | Int::Shl | Int::ShrSigned | Int::ShrUnsigned, 0)
            | (Int::Mul | Int::DivSigned | Int::DivUnsigned, 1) => return Some(a),
            (Int::Mul, 0) | (Int::RemSigned, 1) => return Some(self.word(0)),
            (Int::Sub, _) => (Int::Add, a, constant.wrapping_neg()),
            (Int::Mul, _) if is_power => (Int::Shl, a, constant.ilog2()),
            (Int::DivUnsigned, _) if is_power => (Int::ShrUnsigned, a, constant.ilog2()),
            (Int::RemUnsigned, _) if is_power => (Int::And, a, constant - 1),
            // A difference of pointers, for one, divides exactly.
            (Int::DivSigned, ..0x8000_0000)
                if is_power && self.known(a).max() & (constant - 1) == 0 =>
            {
                (Int::ShrSigned, a, constant.ilog2())
            }
            (Int::Equal, _) => return self.equal_to_constant(a, constant),
            (Int::Add | Int::Mul | Int::And | Int::Or | Int::Xor, _)
                if let Some((inner, first)) = function.with_constant(a, op) =>
            {
                (op, inner, op.evaluate(first, constant)?)
            }
            (Int::Shl | Int::ShrSigned | Int::ShrUnsigned, ..32)
                if let Some((inner, first @ ..32)) = function.with_constant(a, op) =>
            {
                (op, inner, first + constant)
            }
            (Int::Shl, _) if let Some((inner, factor)) = function.with_constant(a, Int::Mul) => {
                (Int::Mul, inner, op.evaluate(factor, constant)?)
            }
            (Int::Mul | Int::Shl, _)
                if let Some((inner, term)) = function.with_constant(a, Int::Add) =>
            {
                (Int::Add, self.int_with(op, inner, constant), op.evaluate(term, constant)?)
            }
            (Int::Add, _) if let Op::Address(symbol, offset) = function[a].op => {
                let moved = Op::Address(symbol, offset.wrapping_add(constant as i32));
                return Some(self.emit(moved, Width::Word, &[]));
            }
            (Int::And, 0xFFFF_FFF0)
                if let (Op::Address(..), (residue, 16)) =
                    (function[a].op, self.known(a).residue()) =>
            {
                (Int::Add, a, residue.wrapping_neg())
            }
            (Int::And, _)
                if let Op::SignExtend(bytes) = function[a].op
                    && constant >> (8 * bytes) == 0 =>
            {
                (op, function[a].args[0], constant)
            }
            // The negation of a truth value.
            (Int::Xor, 1) if let Some(mask) = self.mask_behind(a) => (Int::And, self.not(mask), 1),
            _ => return None,
        };
        Some(self.int_with(op, a, constant))
    }

    /// The mask whose low bit a value is.
    fn mask_behind(&self, value: Value) -> Option<Value> {
        let (mask, bits) = self.function.with_constant(value, Int::And)?;
        (bits == 1 && self.known(mask).is_mask()).then_some(mask)
    }

    fn equal_to_constant(&mut self, a: Value, constant: u32) -> Option<Value> {
        match (self.function[a].op, constant) {
            (_, 0) if self.known(a).is_mask() => Some(self.not(a)),
            (_, 0) if let Some(mask) = self.mask_behind(a) => Some(self.not(mask)),
            (_, 1) => self.mask_behind(a),
            (Op::Int(Int::Sub | Int::Xor), 0) => {
                Some(self.int(Int::Equal, self.function[a].args[0], self.function[a].args[1]))
            }
            (Op::SlotAddress(_), 0) => Some(self.word(0)),
            (Op::Address(symbol, 0), 0) if self.program.data(symbol).is_some() => {
                Some(self.word(0))
            }
            _ => None,
        }
    }

    fn with_variable(&mut self, op: Int, a: Value, b: Value) -> Option<Value> {
        match op {
            Int::And | Int::Or if a == b => Some(a),
            Int::Sub | Int::Xor | Int::GreaterSigned | Int::GreaterUnsigned if a == b => {
                Some(self.word(0))
            }
            Int::GreaterSigned | Int::GreaterUnsigned
                if let (Op::Address(left, x @ 0..0x40000), Op::Address(right, y @ 0..0x40000)) =
                    (self.function[a].op, self.function[b].op)
                    && left == right
                    && self.program.data(left).is_some() =>
            {
                Some(self.word(if x > y { u32::MAX } else { 0 }))
            }
            Int::Equal if a == b => Some(self.word(u32::MAX)),
            Int::Equal
                if let (Op::Address(left, 0), Op::Address(right, 0)) =
                    (self.function[a].op, self.function[b].op)
                    && self.program.is_function(left)
                    && self.program.is_function(right) =>
            {
                Some(self.word(if left == right { u32::MAX } else { 0 }))
            }
            Int::Add | Int::Sub => self.simplify_sum(op, a, b),
            Int::And | Int::Or | Int::Xor => {
                if let Some((a, b)) = self.mask_behind(a).zip(self.mask_behind(b)) {
                    let mask = self.int(op, a, b);
                    return Some(self.int_with(Int::And, mask, 1));
                }
                if op == Int::And
                    && let Some(mask) = self.range_test(a, b).or_else(|| self.range_test(b, a))
                {
                    return Some(mask);
                }
                let (a, b) = self.function.complemented(a).zip(self.function.complemented(b))?;
                let dual = if op == Int::And { Int::Or } else { Int::And };
                (op != Int::Xor).then(|| {
                    let opposite = self.int(dual, a, b);
                    self.not(opposite)
                })
            }
            // Only the right operand can be an immediate.
            Int::GreaterSigned | Int::GreaterUnsigned => {
                let limit =
                    self.function.constant_word(a).filter(|&it| it.wrapping_add(511) < 1024)?;
                (limit != 0 || op == Int::GreaterSigned).then(|| {
                    let reaches = self.int_with(op, b, limit.wrapping_sub(1));
                    self.not(reaches)
                })
            }
            _ => None,
        }
    }

    /// `x > low && !(x > high)` as one unsigned comparison.
    fn range_test(&mut self, above: Value, not_above: Value) -> Option<Value> {
        let (x, low) = self.function.with_constant(above, Int::GreaterSigned)?;
        let (same, high) = self
            .function
            .with_constant(self.function.complemented(not_above)?, Int::GreaterSigned)?;
        (x == same && (low as i32) < high as i32).then(|| {
            let index = self.offset(x, !low);
            let is_outside = self.int_with(Int::GreaterUnsigned, index, high.wrapping_add(!low));
            self.not(is_outside)
        })
    }

    fn simplify_sum(&mut self, op: Int, a: Value, b: Value) -> Option<Value> {
        let ((left, left_offset), (right, right_offset)) =
            (self.peel_offset(a), self.peel_offset(b));
        if left_offset != 0 || right_offset != 0 {
            let sum = self.int(op, left, right);
            return Some(self.offset(sum, op.evaluate(left_offset, right_offset)?));
        }
        match (op, self.function.operands(a, Int::Add)) {
            (Int::Sub, Some((x, y))) if x == b || y == b => Some(if x == b { y } else { x }),
            (Int::Sub, _) => self.mask_behind(b).map(|mask| self.int(Int::Add, a, mask)),
            _ if let Some(mask) = self.mask_behind(b) => Some(self.int(Int::Sub, a, mask)),
            _ => self.mask_behind(a).map(|mask| self.int(Int::Sub, b, mask)),
        }
    }

    fn peel_offset(&mut self, value: Value) -> (Value, u32) {
        match self.function[value].op {
            Op::Address(symbol, offset) if offset != 0 => {
                (self.emit(Op::Address(symbol, 0), Width::Word, &[]), offset as u32)
            }
            _ => self.function.split_offset(value),
        }
    }
}
