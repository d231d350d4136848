//! Guesses at how often each edge and block runs.

use super::cfg::Cfg;
use super::loops::Loops;
use crate::ir::{Block, ExitKind, Function, Int, Op, Value};

/// How often a loop is taken to go round.
const TRIPS: f32 = 10.0;

/// How likely each edge of a block is.
pub fn probabilities(function: &Function, loops: &Loops, block: Block) -> Vec<f32> {
    let exit = &function[block].exit;
    let ExitKind::Branch { expected } = exit.kind else {
        return vec![1.0 / exit.edges.len() as f32; exit.edges.len()];
    };
    let targets = [exit.edges[0].to, exit.edges[1].to];
    // Some(true) if the first edge alone has the property, Some(false) if the second alone has.
    let only =
        |has: &dyn Fn(Block) -> bool| Some(has(targets[0])).filter(|&it| it != has(targets[1]));
    let goes_on = only(&|to| function[to].exit.kind != ExitKind::Unreachable);
    let stays = loops.innermost(block).and_then(|index| only(&|to| loops.contains(index, to)));
    let enters = only(&|to| leads_into_loop(function, loops, to));
    let is_unequal = (function[exit.args[0]].op == Op::Int(Int::Equal)).then_some(false);
    let guesses = [
        (expected, 0.98),
        (goes_on, 0.99),
        (stays, 1.0 - 1.0 / TRIPS),
        (enters, 0.8),
        (several_hold(function, exit.args[0]), 0.75),
        (is_unequal, 0.55),
    ];
    let first = guesses
        .into_iter()
        .find_map(|(guess, odds)| guess.map(|first| if first { odds } else { 1.0 - odds }))
        .unwrap_or(0.5);
    vec![first, 1.0 - first]
}

/// A guess at a condition that joins comparisons of variables, as a test for a hit does: they seldom all
/// hold, and one often does. Comparisons with constants are more often bounds, which say nothing.
fn several_hold(function: &Function, condition: Value) -> Option<bool> {
    let Op::Int(op @ (Int::And | Int::Or)) = function[condition].op else { return None };
    let compares_variables = |&term: &Value| {
        let inst = &function[function.complemented(term).unwrap_or(term)];
        inst.known.is_mask() && inst.args.iter().all(|&arg| function.constant(arg).is_none())
    };
    function[condition].args.iter().all(compares_variables).then_some(op == Int::Or)
}

/// Whether a block is a loop's preheader, or only tests that are expected to pass lie between them.
fn leads_into_loop(function: &Function, loops: &Loops, block: Block) -> bool {
    const MOST_TESTS: usize = 6;
    let onward = |&block: &Block| match function[block].exit.kind {
        ExitKind::Branch { expected: Some(first) } => {
            Some(function[block].exit.edges[usize::from(!first)].to)
        }
        _ => None,
    };
    let is_preheader = |block: Block| {
        let next = function[block].exit.edges.first().and_then(|edge| loops.innermost(edge.to));
        next.is_some_and(|index| loops.all[index].preheader == block)
    };
    std::iter::successors(Some(block), onward).take(MOST_TESTS).any(is_preheader)
}

/// How often each block runs in one call.
pub fn frequencies(function: &Function, cfg: &Cfg, loops: &Loops) -> Vec<f32> {
    let mut frequency = vec![0.0f32; function.blocks.len()];
    frequency[Function::ENTRY.index()] = 1.0;
    for &block in &cfg.order {
        let scale = if cfg.starts_cycle(block) { TRIPS } else { 1.0 };
        let here = (frequency[block.index()] * scale).clamp(1e-6, 1e12);
        frequency[block.index()] = here;
        for (edge, odds) in
            function[block].exit.edges.iter().zip(probabilities(function, loops, block))
        {
            if !cfg.is_backward(block, edge.to) {
                frequency[edge.to.index()] += here * odds;
            }
        }
    }
    frequency
}
