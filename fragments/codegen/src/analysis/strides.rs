//! How the values of a loop change from each iteration to the next, and so which accesses of
//! different iterations may overlap.

use rustc_hash::{FxHashMap, FxHashSet};

use super::alias::Place;
use super::bits::of_int;
use super::loops::Loop;
use crate::ir::{Bits, Function, Int, Op, Value};

/// Iterations that are further apart than this are never reordered.
pub const FARTHEST: u32 = 4;
/// A longer step is taken as unknown, so that a few of them cannot wrap round.
const LONGEST_STEP: u32 = 1 << 20;

pub struct Strides {
    /// For each value of the loop.
    steps: FxHashMap<Value, Option<i32>>,
    /// What is known of those values, and of their operands, in the first iteration.
    firsts: FxHashMap<Value, Bits>,
}

impl Strides {
    pub fn new(function: &Function, it: &Loop) -> Strides {
        Strides::supposing(function, it, &FxHashSet::default())
    }

    /// The same, if these loads always give the same.
    pub fn supposing(function: &Function, it: &Loop, fixed_loads: &FxHashSet<Value>) -> Strides {
        let mut strides = Strides { steps: FxHashMap::default(), firsts: FxHashMap::default() };
        let (starts, nexts) = (&it.entry_edge(function).args, &it.back_edge(function).args);
        for (position, &param) in function[it.header].params.iter().enumerate() {
            let (base, step) = function.split_offset(nexts[position]);
            strides.add(param, (base == param).then_some(step as i32));
            strides.firsts.insert(param, function[starts[position]].known);
        }
        for &block in &it.blocks {
            for &param in function[block].params.iter().filter(|_| block != it.header) {
                strides.add(param, None);
            }
            for &value in &function[block].insts {
                let step = strides.derive(function, value);
                strides.add(value, if fixed_loads.contains(&value) { Some(0) } else { step });
                strides.find_first(function, value);
            }
        }
        strides
    }

    fn add(&mut self, value: Value, step: Option<i32>) {
        self.steps.insert(value, step.filter(|step| step.unsigned_abs() <= LONGEST_STEP));
    }

    fn find_first(&mut self, function: &Function, value: Value) {
        let inst = &function[value];
        for &arg in &inst.args {
            self.firsts.entry(arg).or_insert(function[arg].known);
        }
        let first = match inst.op {
            Op::Int(op) => of_int(op, self.first(inst.args[0]), self.first(inst.args[1])),
            Op::Within(_) => self.first(inst.args[0]),
            _ => Bits::UNKNOWN,
        };
        self.firsts.insert(value, first.both(inst.known));
    }

    /// What is known of a value in the first iteration.
    pub fn first(&self, value: Value) -> Bits {
        self.firsts.get(&value).copied().unwrap_or(Bits::UNKNOWN)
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
