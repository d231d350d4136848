//! Works out, outside a loop, what its values will be in one iteration, and how far its accesses will reach.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::duplicate::Appender;
use crate::analysis::counter::Counter;
use crate::analysis::loops::Loop;
use crate::analysis::strides::Strides;
use crate::analysis::sweeps::Sweep;
use crate::ir::{Emit, Int, Op, Symbol, Value, Width};

/// A loop with more trips may overflow the arithmetic of an extent.
const MOST_TRIPS: u32 = 1 << 18;

pub struct Iteration<'a> {
    pub out: Appender<'a>,
    strides: &'a Strides,
    values: FxHashMap<Value, Value>,
}

impl<'a> Iteration<'a> {
    /// The iteration whose parameters are `args`.
    pub fn new(out: Appender<'a>, it: &Loop, strides: &'a Strides, args: &[Value]) -> Self {
        let values = out.0[it.header].params.iter().copied().zip(args.iter().copied()).collect();
        Iteration { out, strides, values }
    }

    /// The value must have a stride.
    pub fn value(&mut self, value: Value) -> Value {
        if !self.strides.is_inside(value) || self.values.contains_key(&value) {
            return self.values.get(&value).copied().unwrap_or(value);
        }
        let args = self.out.0[value].args.clone().into_iter().map(|arg| self.value(arg)).collect();
        let copy = self.out.copy_of(value, args);
        self.values.insert(value, copy);
        copy
    }

    /// How many iterations follow it, and a mask of whether that is under `fewest` or cannot be told.
    pub fn repeats(&mut self, counter: &Counter, fewest: u32) -> (Value, Value) {
        let (tested, limit) = (self.value(counter.tested), counter.limit.map(|it| self.value(it)));
        let counter = Counter { limit, ..*counter };
        let repeats = counter.repeats(&mut self.out, tested);
        let spare = self.out.offset(repeats, fewest.wrapping_neg());
        let is_odd = self.out.int_with(Int::GreaterUnsigned, spare, MOST_TRIPS);
        let is_past = counter.is_past(&mut self.out, tested);
        (repeats, self.out.int(Int::Or, is_odd, is_past))
    }

    /// Where each part of the memory that a sweep reaches from here on starts, and ends.
    pub fn extents(&mut self, sweep: &Sweep, repeats: Value) -> Vec<(Value, Value)> {
        let mut first = self.value(sweep.anchor);
        if sweep.place.is_rounded {
            first = self.out.int_with(Int::And, first, !15);
        }
        let travel = self.out.int_with(Int::Mul, repeats, sweep.step as u32);
        let last = self.out.int(Int::Add, first, travel);
        let (low, high) = if sweep.step < 0 { (last, first) } else { (first, last) };
        let extent = |bytes: Range<i32>| {
            (self.out.offset(low, bytes.start as u32), self.out.offset(high, bytes.end as u32))
        };
        sweep.clusters().into_iter().map(extent).collect()
    }

    /// A mask of whether a sweep leaves a static of this size.
    pub fn strays(
        &mut self,
        sweep: &Sweep,
        (symbol, size): (Symbol, u32),
        repeats: Value,
    ) -> Value {
        let extents = self.extents(sweep, repeats);
        let [start, end] =
            [0, size as i32].map(|at| self.out.emit(Op::Address(symbol, at), Width::Word, &[]));
        let below = self.out.int(Int::GreaterSigned, start, extents[0].0);
        let above = self.out.int(Int::GreaterSigned, extents[extents.len() - 1].1, end);
        self.out.int(Int::Or, below, above)
    }
}
