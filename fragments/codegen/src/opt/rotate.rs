//! Loop rotation: a loop that tests at the top tests once before it, and then at the bottom.

use super::duplicate::{Duplicate, isolate};
use crate::analysis::loops::{Loop, Loops};
use crate::ir::{Block, ExitKind, Function, Op, Value};

/// Rotates the loops whose test has no more than `largest` instructions. Says whether there were any.
pub fn rotate_loops(function: &mut Function, largest: usize) -> bool {
    let (_, loops) = Loops::prepare(function);
    let rotatable = loops.all.iter().enumerate().filter_map(|(index, it)| {
        let exit = &function[it.header].exit;
        let stays = |edge: usize| loops.contains(index, exit.edges[edge].to);
        let tests_at_top = matches!(exit.kind, ExitKind::Branch { .. }) && stays(0) != stays(1);
        let latch_edges = &function[it.latch.0].exit.edges;
        // Of two tests, that of a counter is the one to have at the bottom.
        let tests_at_bottom = latch_edges.iter().any(|edge| !loops.contains(index, edge.to))
            && (tests_counter(function, it, it.latch.0) || !tests_counter(function, it, it.header));
        // A call may yet be inlined, and then the test can be looked at again.
        let calls = function[it.header]
            .insts
            .iter()
            .any(|&value| matches!(function[value].op, Op::Call(_) | Op::Asm(_)));
        (tests_at_top && !tests_at_bottom && !calls && function.size_of(it.header) <= largest)
            .then(|| (it, usize::from(stays(1))))
    });
    let rotatable: Vec<_> = rotatable.collect();
    if rotatable.is_empty() {
        return false;
    }
    // The body may start with an inner loop, which must keep a header of its own.
    for &(it, inward) in &rotatable {
        function.split_edge(it.header, inward);
    }
    isolate(function, rotatable.iter().map(|(it, _)| std::slice::from_ref(&it.header)));
    for (it, _) in rotatable {
        let first_test = Duplicate::new(function, &[it.header]).block(it.header);
        function[it.preheader].exit.edges[0].to = first_test;
    }
    true
}

/// Whether a block ends by comparing a variable that moves by a constant.
fn tests_counter(function: &Function, it: &Loop, block: Block) -> bool {
    let counts = |&arg: &Value| {
        let param = function.split_offset(arg).0;
        let mut variables = function[it.header].params.iter().zip(&it.back_edge(function).args);
        variables.any(|(&it, &next)| it == param && function.split_offset(next).0 == param)
    };
    let tests = function[block].exit.args.iter().map(|&test| &function[test]);
    tests.filter(|test| matches!(test.op, Op::Int(_))).any(|test| test.args.iter().any(counts))
}
