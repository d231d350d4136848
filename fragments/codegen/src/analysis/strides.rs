//! How the values of a loop of one block change from each iteration to the next, and so which accesses of
//! different iterations may overlap.

use rustc_hash::FxHashMap;

use super::alias::Place;
use super::loops::Loop;
use crate::ir::{Function, Int, Op, Value};

/// Iterations that are further apart than this are never reordered.
pub const FARTHEST: u32 = 4;
/// A longer step is taken as unknown, so that a few of them cannot wrap round.
const LONGEST_STEP: u32 = 1 << 20;

pub struct Strides {
    /// For each value of the loop.
    steps: FxHashMap<Value, Option<i32>>,
}

impl Strides {
    pub fn new(function: &Function, it: &Loop) -> Strides {
        let mut strides = Strides { steps: FxHashMap::default() };
        for (&param, &next) in function[it.header].params.iter().zip(&it.back_edge(function).args) {
            let (base, step) = function.split_offset(next);
            strides.add(param, (base == param).then_some(step as i32));
        }
        for &value in &function[it.header].insts {
            strides.add(value, strides.derive(function, value));
        }
        strides
    }

    fn add(&mut self, value: Value, step: Option<i32>) {
        self.steps.insert(value, step.filter(|step| step.unsigned_abs() <= LONGEST_STEP));
    }

    /// Whether the loop defines a value.
    pub fn is_inside(&self, value: Value) -> bool {
        self.steps.contains_key(&value)
    }

    /// What each iteration adds to a value's preferred word, if that is a constant.
    pub fn of(&self, value: Value) -> Option<i32> {
        self.steps.get(&value).copied().unwrap_or(Some(0))
    }

    fn derive(&self, function: &Function, value: Value) -> Option<i32> {
        let inst = &function[value];
        let step = |position: usize| self.of(inst.args[position]);
        match inst.op {
            Op::Int(Int::Add) => Some(step(0)? + step(1)?),
            Op::Int(Int::Sub) => Some(step(0)? - step(1)?),
            Op::Int(op @ (Int::Mul | Int::Shl))
                if let Some(by) = function.constant_word(inst.args[1]) =>
            {
                op.evaluate(step(0)? as u32, by).map(|step| step as i32)
            }
            Op::Aligned => step(0).filter(|step| step % 16 == 0),
            Op::Within(_) => step(0),
            op => {
                (op.is_pure() && inst.args.iter().all(|&arg| self.of(arg) == Some(0))).then_some(0)
            }
        }
    }

    /// Whether a store to one place could change the other, where `later` is accessed so many
    /// iterations after `earlier`.
    pub fn may_overlap(&self, earlier: &Place, later: &Place, iterations: u32) -> bool {
        let growth = |value: Value| Some(self.of(value)? * iterations as i32);
        let key_growth = later.promise.and_then(|promise| growth(promise.key));
        if earlier.promise.zip(later.promise).is_some_and(|(a, b)| a.is_apart(&b, key_growth)) {
            return false;
        }
        let moved =
            later.base.map_or(Some(0), growth).filter(|by| !later.is_rounded || by % 16 == 0);
        match earlier.distance_to(later).zip(moved) {
            Some((distance, by)) => earlier.meets(later, distance.wrapping_add(by)),
            None => earlier.may_share_object(later),
        }
    }
}
