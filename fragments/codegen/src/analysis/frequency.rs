//! Guesses at how often each edge and block runs.

use super::cfg::Cfg;
use super::loops::Loops;
use crate::ir::{Block, ExitKind, Function, Int, Op};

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
    let enters = only(&|to| {
        loops.all.get(next_loop(function, loops, to)).is_some_and(|it| it.preheader == to)
    });
    let is_unequal = (function[exit.args[0]].op == Op::Int(Int::Equal)).then_some(false);
    let guesses = [
        (expected, 0.98),
        (goes_on, 0.99),
        (stays, 1.0 - 1.0 / TRIPS),
        (enters, 0.8),
        (is_unequal, 0.55),
    ];
    let first = guesses
        .into_iter()
        .find_map(|(guess, odds)| guess.map(|first| if first { odds } else { 1.0 - odds }))
        .unwrap_or(0.5);
    vec![first, 1.0 - first]
}

/// The loop that a block's first edge leads into, or an index that no loop has.
fn next_loop(function: &Function, loops: &Loops, block: Block) -> usize {
    let next = function[block].exit.edges.first();
    next.and_then(|edge| loops.innermost(edge.to)).unwrap_or(usize::MAX)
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
