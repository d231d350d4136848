//! Keeps counters from changing the code around them.

use super::duplicate::Appender;
use super::predicate::add_mask;
use super::tidy::{count_entries, find_live};
use crate::ir::{Emit, ExitKind, Function, Op, Value};
use rustc_hash::FxHashSet;

/// The counts, and the values that nothing else needs. They will be no instructions.
pub fn only_for_counts(function: &Function) -> FxHashSet<Value> {
    if !function.placed().any(|inst| inst.op.is_count()) {
        return FxHashSet::default();
    }
    let is_needed = find_live(function, |op| op.has_effect() && !op.is_count());
    let all = function.blocks.iter().flat_map(|block| block.params.iter().chain(&block.insts));
    all.copied().filter(|value| !is_needed[value.index()]).collect()
}

/// Moves the counts of a block that does nothing else to the branch that leads there, with its
/// condition as their mask. Says whether there were any.
pub fn lift_counts(function: &mut Function) -> bool {
    if !function.placed().any(|inst| inst.op.is_count()) {
        return false;
    }
    let entries = count_entries(function);
    let mut changed = false;
    for head in function.block_ids().rev() {
        if !matches!(function[head].exit.kind, ExitKind::Branch { .. }) {
            continue;
        }
        for side in 0..2 {
            let block = function[head].exit.edges[side].to;
            let ops = || function[block].insts.iter().map(|&value| function[value].op);
            let only_counts = ops().any(|op| op.is_count())
                && ops().all(|op| op.is_count() || op.is_leaf() || op == Op::Copy);
            if entries[block.index()] != 1 || !function[block].params.is_empty() || !only_counts {
                continue;
            }
            let condition = function[head].exit.args[0];
            let mut out = Appender(function, head);
            let taken = out.mask_of(condition);
            let mask = if side == 0 { taken } else { out.not(taken) };
            for value in std::mem::take(&mut function[block].insts) {
                if function[value].op.is_count() {
                    add_mask(function, head, value, mask);
                }
                function[head].insts.push(value);
            }
            changed = true;
        }
    }
    changed
}
