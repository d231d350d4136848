//! Induction variables: the ranges of counters, and strength reduction.

use rustc_hash::FxHashMap;
use spu_isa::Opcode;

use super::duplicate::Appender;
use crate::analysis::cfg::defining_blocks;
use crate::analysis::counter::Counter;
use crate::analysis::loops::Loops;
use crate::ir::{Block, Emit, Function, Int, Op, Value, Width};

/// Each new variable takes a register all through its loop.
const MOST_VARIABLES: usize = 24;

/// Notes what the bounds of loops say about their counters.
pub fn bound_counters(function: &mut Function) {
    let (_, loops) = Loops::prepare(function);
    let home = defining_blocks(function);
    for index in 0..loops.all.len() {
        if let Some(counter) = Counter::of(function, &loops, index, &home) {
            function[counter.param].known =
                function[counter.param].known.both(counter.range(function));
        }
    }
}

/// A value that starts at `start` and moves by `step` each time round. Both are known in the preheader.
#[derive(Clone, Copy)]
struct Variable {
    start: Value,
    step: Value,
    is_scaled: bool,
}

/// Gives multiples of a counter, and addresses made from them, variables of their own that are added to.
pub fn reduce_strength(function: &mut Function) {
    let (_, loops) = Loops::prepare(function);
    let home = defining_blocks(function);
    for index in 0..loops.all.len() {
        reduce_loop(function, &loops, index, &home);
    }
}

fn reduce_loop(function: &mut Function, loops: &Loops, index: usize, home: &[Block]) {
    let it = &loops.all[index];
    let is_fixed =
        |value: Value| home.get(value.index()).is_some_and(|&at| !loops.contains(index, at));
    let mut variables: FxHashMap<Value, Variable> = FxHashMap::default();
    for (position, &param) in function[it.header].params.iter().enumerate() {
        if let Some((base, step)) =
            function.operands(it.back_edge(function).args[position], Int::Add)
            && base == param
            && is_fixed(step)
        {
            let start = it.entry_edge(function).args[position];
            variables.insert(param, Variable { start, step, is_scaled: false });
        }
    }
    let mut room = MOST_VARIABLES;
    for value in it.insts(function).collect::<Vec<_>>() {
        let (Op::Int(op), &[a, b]) = (function[value].op, &function[value].args[..]) else {
            continue;
        };
        let (from, other) = match (variables.get(&a), variables.get(&b)) {
            (Some(&from), None) => (from, b),
            (None, Some(&from)) if op != Int::Shl => (from, a),
            _ => continue,
        };
        let is_sum = matches!(op, Int::Add | Int::Sub);
        let is_linear =
            is_sum && function.constant(other).is_none() || matches!(op, Int::Mul | Int::Shl);
        if !is_linear || !is_fixed(other) || room == 0 {
            continue;
        }
        let mut before = Appender(function, it.preheader);
        let [left, right] = [a, b].map(|arg| if arg == other { other } else { from.start });
        let start = before.int(op, left, right);
        let step = match op {
            Int::Sub if a == other => before.int_with(Int::Mul, from.step, u32::MAX),
            _ if is_sum => from.step,
            _ => before.int(op, from.step, other),
        };
        let is_scaled = from.is_scaled || !is_sum;
        variables.insert(value, Variable { start, step, is_scaled });
        // A sum of a plain counter costs no more than a variable would, but a multiple of it may.
        if is_scaled {
            room -= 1;
            let param = function.add_param(it.header, Width::Word);
            function[param].known = function[value].known;
            let next = Appender(function, it.latch.0).int(Int::Add, param, step);
            function[it.preheader].exit.edges[0].args.push(start);
            function[it.latch.0].exit.edges[it.latch.1].args.push(next);
            function.replace(value, param);
        }
    }
}

/// Where only an address's place in its quadword matters, takes that from the start of a variable that
/// moves by whole quadwords. The shifts and masks of its accesses can then leave the loop.
pub fn fix_alignments(function: &mut Function) {
    use Opcode::{Cbd, Cdd, Chd, Cwd, Rotqby};
    let (_, loops) = Loops::prepare(function);
    for it in loops.all.iter().filter(|it| it.is_innermost()) {
        let mut starts = FxHashMap::default();
        for (position, &param) in function[it.header].params.iter().enumerate() {
            let (base, step) = function.split_offset(it.back_edge(function).args[position]);
            if base == param && step % 16 == 0 {
                starts.insert(param, it.entry_edge(function).args[position]);
            }
        }
        for value in it.insts(function).collect::<Vec<_>>() {
            let position = match function[value].op {
                Op::Spu(Cbd | Chd | Cwd | Cdd, _) => 0,
                Op::Spu(Rotqby, _) => 1,
                _ if function.with_constant(value, Int::And).is_some_and(|it| it.1 < 16) => 0,
                _ => continue,
            };
            let (base, offset) = function.split_offset(function[value].args[position]);
            if let Some(&start) = starts.get(&base) {
                function[value].args[position] =
                    Appender(function, it.preheader).offset(start, offset % 16);
            }
        }
    }
}
