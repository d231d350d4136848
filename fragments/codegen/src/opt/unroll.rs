//! Unrolls counted loops: wholly if they are short, and otherwise a few times.
//!
//! Several iterations in one block give the scheduler work to fill latencies with, and tell which part
//! of a quadword each element of a scalar array is in.

use super::afford;
use super::duplicate::{Appender, Duplicate, isolate};
use crate::analysis::alias::{Root, Roots};
use crate::analysis::cfg::defining_blocks;
use crate::analysis::counter::Counter;
use crate::analysis::loops::{Loop, Loops};
use crate::ir::{Block, Edge, Emit, Exit, Function, Int, Op, Value};
use crate::program::Program;

/// The largest that a loop may become by unrolling it wholly.
const WHOLE_SIZE: usize = 128;
/// The same, if that may bring a local array into registers.
const WHOLE_SIZE_WITH_ARRAY: usize = 320;
/// The largest that a loop's body may become by unrolling it partly.
const PARTIAL_SIZE: usize = 128;

/// An innermost loop with a counter, and no call.
struct Candidate<'l> {
    it: &'l Loop,
    index: usize,
    counter: Counter,
    size: usize,
}

fn candidates<'l>(function: &Function, loops: &'l Loops) -> Vec<Candidate<'l>> {
    let home = defining_blocks(function);
    let innermost = loops.all.iter().enumerate().filter(|(_, it)| it.is_innermost());
    let counted = innermost.filter_map(|(index, it)| {
        let counter = Counter::of(function, loops, index, &home)?;
        let size = it.blocks.iter().map(|&block| function.size_of(block)).sum();
        let calls_out =
            it.insts(function).any(|value| matches!(function[value].op, Op::Asm(_) | Op::Call(_)));
        (!calls_out).then_some(Candidate { it, index, counter, size })
    });
    counted.collect()
}

/// Replaces short loops by copies of their bodies. Says whether there were any.
pub fn unroll_wholly(function: &mut Function, program: &Program, budget: &mut usize) -> bool {
    /// The increment, the test and the branch, which the copies lose.
    const OVERHEAD: usize = 4;
    let (_, loops) = Loops::prepare(function);
    let candidates = candidates(function, &loops);
    if candidates.is_empty() {
        return false;
    }
    let roots = Roots::new(function, program);
    let chosen = candidates.into_iter().filter_map(|Candidate { it, counter, size, .. }| {
        let trips = counter.trips(function).filter(|&trips| trips <= 32)? as usize;
        let indexes_array = it.insts(function).any(|value| {
            let op = function[value].op;
            (op.is_load() || op.is_store()) && {
                let place = roots.place(function, value);
                matches!(place.root, Root::Slot(_))
                    && place.base.is_some()
                    && place.survives_barriers()
            }
        });
        let largest = if indexes_array { WHOLE_SIZE_WITH_ARRAY } else { WHOLE_SIZE };
        let unrolled = trips * size.saturating_sub(OVERHEAD);
        (unrolled <= largest && afford(budget, unrolled.saturating_sub(size)))
            .then_some((it, trips))
    });
    let chosen: Vec<_> = chosen.collect();
    if chosen.is_empty() {
        return false;
    }
    isolate(function, chosen.iter().map(|(it, _)| &it.blocks[..]));
    for (it, trips) in chosen {
        let (first, last) = chain(function, it, trips);
        function[it.preheader].exit.edges[0].to = first;
        keep_only(function, last.block(it.latch.0), 1 - it.latch.1);
    }
    true
}

/// Unrolls small loops that have no calls. Says whether there were any.
pub fn unroll_partly(function: &mut Function, budget: &mut usize) -> bool {
    let (_, loops) = Loops::prepare(function);
    let mut candidates = candidates(function, &loops);
    candidates.retain(|Candidate { it, index, .. }| {
        let calls = |value: Value| {
            function[value].op.is_barrier() || matches!(function[value].op, Op::Runtime(_))
        };
        !it.insts(function).any(calls) && loops.exits(function, *index).len() == 1
    });
    candidates.sort_by_key(|it| std::cmp::Reverse(loops.around(it.it.header).count()));
    let chosen = candidates.into_iter().filter_map(|candidate| {
        let trips = candidate.counter.trips(function);
        let fits = |&factor: &usize| {
            factor * candidate.size <= PARTIAL_SIZE / candidate.it.blocks.len().min(2)
                && trips.is_none_or(|trips| trips as usize >= 2 * factor)
        };
        let divides =
            |factor: usize| trips.is_some_and(|trips| (trips as usize).is_multiple_of(factor));
        let exact = [8, 4, 2].into_iter().filter(fits).find(|&factor| divides(factor));
        let factor = exact.max([4, 2].into_iter().find(fits))?;
        afford(budget, factor * candidate.size).then(|| (candidate, factor, divides(factor)))
    });
    let chosen: Vec<_> = chosen.collect();
    if chosen.is_empty() {
        return false;
    }
    isolate(function, chosen.iter().map(|(candidate, ..)| &candidate.it.blocks[..]));
    // Isolating may have given a loop a new value for its start or its limit.
    let home = defining_blocks(function);
    for (Candidate { it, index, .. }, factor, is_exact) in chosen {
        let Some(counter) = Counter::of(function, &loops, index, &home) else { continue };
        let (first, last) = chain(function, it, factor);
        let latch = last.block(it.latch.0);
        if is_exact {
            function[it.preheader].exit.edges[0].to = first;
            function[latch].exit.edges[it.latch.1].to = first;
        } else {
            function[latch].exit.edges[it.latch.1].to = it.header;
            enter_if_long(function, it, &counter, first, factor as u32);
            let again = Edge { to: first, ..function[latch].exit.edges[it.latch.1].clone() };
            let rest = function.add_block();
            function[rest].exit = function[latch].exit.clone();
            let tested = last.value(counter.tested);
            let lasts = counter.lasts(&mut Appender(function, latch), tested, factor as u32 - 1);
            function[latch].exit =
                Exit::branch(lasts, [again, rest.into()], function[rest].exit.line);
        }
    }
    true
}

/// Makes the preheader go to the unrolled loop if there are `factor` iterations to do. The original
/// loop does those that are left over.
fn enter_if_long(
    function: &mut Function,
    it: &Loop,
    counter: &Counter,
    unrolled: Block,
    factor: u32,
) {
    let mut out = Appender(function, it.preheader);
    let tested = out.offset(counter.start, counter.bias);
    let lasts = counter.lasts(&mut out, tested, factor - 2);
    let is_past = counter.is_past(&mut out, tested);
    let is_before = out.not(is_past);
    let is_long = out.int(Int::And, lasts, is_before);
    let entry = it.entry_edge(function).clone();
    let edges = [Edge { to: unrolled, ..entry.clone() }, entry];
    function[it.preheader].exit = Exit::branch(is_long, edges, function[it.preheader].exit.line);
}

/// Makes copies of a loop's body, each running into the next with no test. Gives the first copy's
/// header, and the last copy.
fn chain(function: &mut Function, it: &Loop, count: usize) -> (Block, Duplicate) {
    let mut last = Duplicate::new(function, &it.blocks);
    let first = last.block(it.header);
    for _ in 1..count {
        let next = Duplicate::new(function, &it.blocks);
        let latch = last.block(it.latch.0);
        keep_only(function, latch, it.latch.1);
        function[latch].exit.edges[0].to = next.block(it.header);
        last = next;
    }
    (first, last)
}

fn keep_only(function: &mut Function, block: Block, edge: usize) {
    let exit = &mut function[block].exit;
    *exit = Exit::jump(exit.edges.swap_remove(edge), exit.line);
}
