//! Loops that count: a parameter moves by a constant, and the latch compares it with a limit.

use super::loops::Loops;
use crate::ir::{Bits, Block, Emit, ExitKind, Function, Int, Op, Value};

/// The counter of a loop. The loop goes round again while `param + bias` has not reached `limit`.
#[derive(Clone, Copy)]
pub struct Counter {
    pub param: Value,
    pub start: Value,
    pub step: i32,
    pub bias: u32,
    /// `param + bias`
    pub tested: Value,
    /// `None` for zero.
    pub limit: Option<Value>,
    /// [`Int::Equal`] if it stops at the limit alone, or else how it is ordered against it.
    pub comparison: Int,
    /// Whether it goes round again when it equals the limit.
    pub inclusive: bool,
}

impl Counter {
    /// `home` gives the block that defines each value.
    pub fn of(function: &Function, loops: &Loops, index: usize, home: &[Block]) -> Option<Counter> {
        let it = &loops.all[index];
        let exit = &function[it.latch.0].exit;
        if !matches!(exit.kind, ExitKind::Branch { .. })
            || loops.contains(index, exit.edges[1 - it.latch.1].to)
        {
            return None;
        }
        let repeats_if_true = it.latch.1 == 0;
        let counting = |tested: Value, limit: Option<Value>, comparison, inclusive| {
            let (param, bias) = function.split_offset(tested);
            let position = function[it.header].params.iter().position(|&other| other == param)?;
            let (base, step) = function.split_offset(it.back_edge(function).args[position]);
            let (start, step) = (it.entry_edge(function).args[position], step as i32);
            let is_fixed = limit.is_none_or(|limit| !loops.contains(index, home[limit.index()]));
            (base == param && is_fixed && (1..1 << 20).contains(&step.unsigned_abs())).then_some(
                Counter { param, start, step, bias, tested, limit, comparison, inclusive },
            )
        };
        let condition = &function[exit.args[0]];
        match (condition.op, &condition.args[..]) {
            (Op::Int(Int::Equal), &[a, b]) if !repeats_if_true => {
                counting(a, Some(b), Int::Equal, false)
                    .or_else(|| counting(b, Some(a), Int::Equal, false))
            }
            (Op::Int(op @ (Int::GreaterSigned | Int::GreaterUnsigned)), &[a, b]) => {
                let (high, low) = if repeats_if_true { (a, b) } else { (b, a) };
                let rising =
                    counting(low, Some(high), op, !repeats_if_true).filter(|it| it.step > 0);
                rising.or_else(|| {
                    counting(high, Some(low), op, !repeats_if_true).filter(|it| it.step < 0)
                })
            }
            _ if repeats_if_true => counting(exit.args[0], None, Int::Equal, false),
            _ => None,
        }
    }

    /// How often the latch runs at most, if that is a constant.
    pub fn trips(&self, function: &Function) -> Option<u32> {
        let first = function.constant_word(self.start)?.wrapping_add(self.bias);
        let limit = self.limit.map_or(Some(0), |limit| function.constant_word(limit))?;
        let widen = |word: u32| match self.comparison {
            Int::GreaterUnsigned => i64::from(word),
            _ => i64::from(word as i32),
        };
        let stride = i64::from(self.step.abs());
        let distance = (widen(limit) - widen(first)) * i64::from(self.step.signum());
        if self.comparison == Int::Equal && (distance < 0 || distance % stride != 0) {
            return None;
        }
        let repeats = ((distance + i64::from(self.inclusive)).max(0) + stride - 1) / stride;
        let last = widen(first) + repeats * i64::from(self.step);
        (widen(last as u32) == last).then(|| u32::try_from(repeats + 1).ok()).flatten()
    }

    /// How often the latch runs at most, if the counter walks from one place in an object to another.
    pub fn steps(&self, function: &Function) -> Option<u32> {
        let place = |value: Value| {
            let (base, offset) = function.split_offset(function.without_promises(value));
            match function[base].op {
                Op::Address(symbol, own) => (Err(symbol), offset.wrapping_add(own as u32)),
                _ => (Ok(function.without_promises(base)), offset),
            }
        };
        let ((object, first), (other, last)) = (place(self.start), place(self.limit?));
        let distance = last.wrapping_sub(first).wrapping_sub(self.bias) as i32;
        let is_exact = object == other
            && self.comparison == Int::Equal
            && distance.checked_rem(self.step)? == 0;
        u32::try_from(distance.checked_div(self.step)?)
            .ok()
            .filter(|_| is_exact)
            .map(|repeats| repeats + 1)
    }

    /// What the loop's bounds say about the parameter.
    pub fn range(&self, function: &Function) -> Bits {
        if let Some((trips, start)) = self.trips(function).zip(function.constant_word(self.start)) {
            let last = i64::from(start as i32) + i64::from(trips - 1) * i64::from(self.step);
            let last = i32::try_from(last).map_or(Bits::UNKNOWN, |last| Bits::exactly(last as u32));
            let ends = Bits::exactly(start).either(last);
            let alike = Bits::UNKNOWN.with_signs(ends.signs);
            return if ends.is_non_negative() {
                Bits::at_most(u32::MAX.unbounded_shr(ends.signs))
            } else {
                alike
            };
        }
        let start = function[self.start].known.max();
        let counts_up_by_one = self.step == 1 && self.bias == 1 && !self.inclusive;
        match self.limit {
            Some(limit) if counts_up_by_one && start < 1 << 30 => {
                let known = function[limit].known;
                match self.comparison {
                    Int::GreaterSigned => {
                        Bits::at_most(start.max(known.signed_range().1.max(0) as u32))
                    }
                    Int::GreaterUnsigned => Bits::at_most(start.max(known.max())),
                    _ => Bits::UNKNOWN,
                }
            }
            _ => Bits::UNKNOWN,
        }
    }

    /// A mask of whether the test holds of `tested` and the next `more` values. It must be known that
    /// `tested` is not far past the limit.
    pub fn lasts(&self, out: &mut impl Emit, tested: Value, more: u32) -> Value {
        let distance = self.distance(out, tested);
        let needed = (more * self.step.unsigned_abs()).wrapping_sub(self.inclusive.into());
        out.int_with(Int::GreaterSigned, distance, needed)
    }

    /// How many iterations follow one that tests `tested`, which is not past the limit. It gives all ones
    /// if the limit is too far off to tell.
    pub fn repeats(&self, out: &mut impl Emit, tested: Value) -> Value {
        let (distance, stride) = (self.distance(out, tested), self.step.unsigned_abs());
        let rounded = out.offset(distance, stride - 1 + u32::from(self.inclusive));
        let repeats = out.int_with(Int::DivUnsigned, rounded, stride);
        let is_far = out.int_with(Int::GreaterUnsigned, distance, u32::MAX / 2);
        out.int(Int::Or, repeats, is_far)
    }

    fn distance(&self, out: &mut impl Emit, tested: Value) -> Value {
        let limit = self.limit.unwrap_or_else(|| out.word(0));
        let (high, low) = if self.step > 0 { (limit, tested) } else { (tested, limit) };
        out.int(Int::Sub, high, low)
    }

    /// A mask of whether `tested` is past the limit.
    pub fn is_past(&self, out: &mut impl Emit, tested: Value) -> Value {
        match self.limit {
            Some(limit) if self.comparison != Int::Equal => {
                let (high, low) = if self.step > 0 { (limit, tested) } else { (tested, limit) };
                out.int(self.comparison, low, high)
            }
            _ => out.word(0),
        }
    }
}
