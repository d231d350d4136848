//! Integer totals, which come out the same in any order. Each lane keeps one of its own, and they are put
//! together after the loop.

use rustc_hash::FxHashSet;

use crate::analysis::loops::Loop;
use crate::ir::{Emit, Function, Int, Op, Value, Width};

/// How two totals make one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fold {
    /// A sum, or an `and`, `or` or `xor`.
    By(Int),
    /// The greater or the lesser by this comparison.
    Extreme { comparison: Int, is_greatest: bool },
}

#[derive(Clone)]
pub struct Reduction {
    /// Its place among the loop's parameters.
    pub position: usize,
    pub fold: Fold,
    /// The operations that lead from the parameter to its next value.
    pub steps: FxHashSet<Value>,
}

impl Reduction {
    /// `is_used_after` says whether anything outside the loop uses a value.
    pub fn of(
        function: &Function,
        it: &Loop,
        position: usize,
        is_used_after: impl Fn(Value) -> bool,
    ) -> Option<Reduction> {
        let body = &function[it.header];
        let (param, nexts) = (body.params[position], &it.back_edge(function).args);
        // Its values so far, and the comparisons of one with a rival.
        let (mut totals, mut tests) = (FxHashSet::from_iter([param]), FxHashSet::default());
        let mut fold = None;
        for &value in &body.insts {
            let inst = &function[value];
            if !inst.args.iter().any(|arg| totals.contains(arg) || tests.contains(arg)) {
                continue;
            }
            let is_total: Vec<bool> = inst.args.iter().map(|arg| totals.contains(arg)).collect();
            let is_test: Vec<bool> = inst.args.iter().map(|arg| tests.contains(arg)).collect();
            let own = match (inst.op, &is_total[..], &is_test[..]) {
                (Op::Int(_), [true, true], _) | (Op::Int(_), _, [true, _] | [_, true]) => None,
                (Op::Int(op @ (Int::Add | Int::And | Int::Or | Int::Xor)), ..) => {
                    Some(Fold::By(op))
                }
                (Op::Int(Int::Sub), [true, _], _) => Some(Fold::By(Int::Add)),
                (Op::Int(Int::GreaterSigned | Int::GreaterUnsigned), ..) => {
                    tests.insert(value);
                    continue;
                }
                (Op::Select, [false, true, true], [false, ..]) => fold,
                (Op::Select, _, [true, false, false]) => extreme(function, value),
                _ => None,
            }?;
            if *fold.get_or_insert(own) != own {
                return None;
            }
            totals.insert(value);
        }
        let next = nexts[position];
        let is_inner = |value: &Value| totals.contains(value) || tests.contains(value);
        let others = nexts.iter().enumerate().filter(|it| it.0 != position).map(|it| it.1);
        let is_seen = others.chain(&body.exit.args).any(is_inner)
            || totals.iter().chain(&tests).any(|&value| value != next && is_used_after(value));
        if is_seen || function[param].width != Width::Word || !totals.contains(&next) {
            return None;
        }
        totals.remove(&param);
        totals.extend(tests);
        Some(Reduction { position, fold: fold?, steps: totals })
    }
}

/// What a select is if it picks one of the two values that its mask compares.
fn extreme(function: &Function, select: Value) -> Option<Fold> {
    let &[mask, yes, no] = &function[select].args[..] else { return None };
    let Op::Int(comparison) = function[mask].op else { return None };
    let compared = function.operands(mask, comparison)?;
    (compared == (yes, no) || compared == (no, yes))
        .then_some(Fold::Extreme { comparison, is_greatest: compared.0 == yes })
}

impl Fold {
    /// Whether a value may be counted in more than once.
    pub fn ignores_repeats(self) -> bool {
        !matches!(self, Fold::By(Int::Add | Int::Xor))
    }

    /// The total of the four words of a vector.
    pub fn across(self, out: &mut impl Emit, vector: Value) -> Value {
        let [a, b, c, d] = [0, 4, 8, 12].map(|start| out.move_bytes(vector, 4, start, 0));
        let (left, right) = (self.apply(out, a, b), self.apply(out, c, d));
        self.apply(out, left, right)
    }

    fn apply(self, out: &mut impl Emit, a: Value, b: Value) -> Value {
        match self {
            Fold::By(op) => out.int(op, a, b),
            Fold::Extreme { comparison, is_greatest } => {
                let is_greater = out.int(comparison, a, b);
                let (yes, no) = if is_greatest { (a, b) } else { (b, a) };
                out.emit(Op::Select, Width::Word, &[is_greater, yes, no])
            }
        }
    }
}
