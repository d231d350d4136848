//! Arranges the end of each loop so that a variable's old and new values can share a register.
//!
//! A copy that is left on the back edge takes a block of its own, and so a second branch. This comes last,
//! since simplifying would undo it.

use rustc_hash::FxHashMap;

use super::duplicate::Appender;
use crate::analysis::loops::{Loop, Loops};
use crate::ir::{Block, Emit, Function, Int, Op, Value};

/// A loop with more variables than this has no registers for them in any case.
const MOST_VARIABLES: usize = 128;

pub fn arrange_latches(function: &mut Function) {
    let (_, loops) = Loops::prepare(function);
    // What code outside an inner loop is to use in place of a value, and that loop.
    let mut outside: FxHashMap<Value, (Value, usize)> = FxHashMap::default();
    for (index, it) in loops.all.iter().enumerate() {
        if function[it.header].params.len() > MOST_VARIABLES {
            continue;
        }
        step_last(function, it);
        if it.is_innermost()
            && let [(from, edge)] = loops.exits(function, index)[..]
            && from == it.latch.0
        {
            let mut renamed = copy_early(function, it);
            let after = function.split_edge(from, edge);
            renamed.extend(count_back(function, it, after));
            outside.extend(renamed.into_iter().map(|(old, new)| (old, (new, index))));
        }
    }
    let Function { insts, blocks, .. } = function;
    for (block, data) in (0..).map(Block).zip(blocks) {
        let rename = |value: &mut Value| match outside.get(value) {
            Some(&(new, index)) if loops.innermost(block) != Some(index) => *value = new,
            _ => {}
        };
        for value in &data.insts {
            insts[value.index()].args.iter_mut().for_each(rename);
        }
        data.exit.uses_mut().for_each(rename);
    }
}

/// The variables that move by a constant, each with its place among the parameters and its step.
fn counters(function: &Function, it: &Loop) -> Vec<(usize, Value, u32)> {
    let pairs = function[it.header].params.iter().zip(&it.back_edge(function).args).enumerate();
    let counter = |(position, (&param, &next)): (usize, (&Value, &Value))| {
        let (base, step) = function.with_constant(next, Int::Add)?;
        (base == param).then_some((position, param, step))
    };
    pairs.filter_map(counter).collect()
}

/// Steps each counter after the last use of its old value. A load or store takes a displacement in, so
/// that uses the old value too.
fn step_last(function: &mut Function, it: &Loop) {
    let (latch, back) = it.latch;
    let mut last_use: FxHashMap<Value, Value> = FxHashMap::default();
    for &value in &function[latch].insts {
        let inst = &function[value];
        for &arg in inst.args.iter().filter(|_| !inst.op.is_promise()) {
            last_use.insert(function.without_promises(arg), value);
        }
        if inst.op.is_load() || inst.op.is_store() {
            last_use
                .insert(function.without_promises(function.split_offset(inst.args[0]).0), value);
        }
    }
    for (position, param, _) in counters(function, it) {
        let next = it.back_edge(function).args[position];
        if last_use.get(&param).is_some_and(|&user| user != next) {
            let args = function[next].args.clone();
            function[latch].exit.edges[back].args[position] =
                Appender(function, latch).copy_of(next, args);
        }
    }
}

/// Where one parameter hands its value to another, copies it before its own next value is made. Gives
/// each such parameter and its copy.
fn copy_early(function: &mut Function, it: &Loop) -> Vec<(Value, Value)> {
    let (latch, back) = it.latch;
    let params = function[it.header].params.clone();
    let mut copies = Vec::new();
    for position in 0..params.len() {
        let nexts = &it.back_edge(function).args;
        let handed = nexts[position];
        let Some(giver) = params.iter().position(|&param| param == handed) else { continue };
        let insts = &function[latch].insts;
        let renewed = insts.iter().position(|&value| value == nexts[giver]).unwrap_or(insts.len());
        let last_use =
            insts.iter().rposition(|&value| function[value].args.contains(&params[position]));
        let at = renewed.max(last_use.map_or(0, |last| last + 1));
        let line = function[nexts[giver]].line.or(function[latch].exit.line);
        let copy = function.add_inst(Op::Copy, function[handed].width, &[handed], line);
        function[latch].insts.insert(at, copy);
        function[latch].exit.edges[back].args[position] = copy;
        copies.push((handed, copy));
    }
    copies
}

/// Works out again in `after`, from a counter's new value, its old one and what is a constant away. Gives
/// each such value and its equal there.
fn count_back(function: &mut Function, it: &Loop, after: Block) -> Vec<(Value, Value)> {
    let mut equals = Vec::new();
    for (position, param, step) in counters(function, it) {
        let next = it.back_edge(function).args[position];
        let near = |value: Value| {
            let (base, offset) = function.split_offset(value);
            (base == param && value != next).then_some((value, offset))
        };
        for (value, offset) in
            it.insts(function).chain([param]).filter_map(near).collect::<Vec<_>>()
        {
            let equal = Appender(function, after).offset(next, offset.wrapping_sub(step));
            function.claim(equal, function[value].origin);
            equals.push((value, equal));
        }
    }
    equals
}
