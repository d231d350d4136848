//! Unrolls counted loops: wholly if they are short, and otherwise a few times.
//!
//! Several iterations in one block give the scheduler work to fill latencies with, and tell which part
//! of a quadword each element of a scalar array is in. Where they can go side by side in the lanes of
//! vectors, [`vectorise`](super::vectorise) writes them in place of copies.

use rustc_hash::FxHashSet;

use super::afford;
use super::duplicate::{Appender, Duplicate, isolate};
use super::obstacles::{Refusal, check_plain};
use super::vectorise::{FEWEST_LANES, Plan, Vectoriser, widen};
use crate::analysis::alias::{Root, Roots};
use crate::analysis::cfg::defining_blocks;
use crate::analysis::counter::Counter;
use crate::analysis::loops::{Loop, Loops};
use crate::ir::{Block, Edge, Emit, Exit, ExitKind, Function, Int, Obstacle, Op, Remark, Value};
use crate::program::Program;

/// The largest that a loop may become by unrolling it wholly.
const WHOLE_SIZE: usize = 128;
/// The same, if that may bring a local array into registers, or spares each pass of an outer loop a few trips.
const LARGER_WHOLE_SIZE: usize = 320;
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

/// Whether a loop leaves no trace, as does one that runs an empty constructor on each element of an array.
fn is_idle(function: &Function, it: &Loop) -> bool {
    let [block] = it.blocks[..] else { return false };
    let data = &function[block];
    let is_inert = |&value: &Value| {
        !function[value].op.has_effect() || function[value].op.scoped_slot().is_some()
    };
    if !data.insts.iter().all(is_inert) || !data.exit.edges[1 - it.latch.1].args.is_empty() {
        return false;
    }
    let own: FxHashSet<Value> = data.params.iter().chain(&data.insts).copied().collect();
    function.block_ids().filter(|&other| other != block).all(|other| {
        let operands =
            function[other].insts.iter().flat_map(|&value| function[value].args.iter().copied());
        operands.chain(function[other].exit.uses()).all(|value| !own.contains(&value))
    })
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
        let trips = match (counter.trips(function), counter.steps(function)) {
            (None, Some(_)) if is_idle(function, it) => 1,
            (trips, steps) => trips.or(steps).filter(|&trips| trips <= 32)? as usize,
        };
        let indexes_array = it.insts(function).any(|value| {
            let op = function[value].op;
            (op.is_load() || op.is_store()) && {
                let place = roots.place(function, value);
                matches!(place.root, Root::Slot(_))
                    && place.base.is_some()
                    && place.survives_barriers()
            }
        });
        let is_nested_and_short = it.parent.is_some() && trips < 2 * FEWEST_LANES;
        let largest =
            if indexes_array || is_nested_and_short { LARGER_WHOLE_SIZE } else { WHOLE_SIZE };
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
        let copies = copy(function, it, trips);
        let (first, last) = chain(function, it, copies);
        function[it.preheader].exit.edges[0].to = first;
        keep_only(function, last.block(it.latch.0), 1 - it.latch.1);
    }
    true
}

/// How a loop is to be unrolled.
struct Unrolling<'l> {
    candidate: Candidate<'l>,
    factor: usize,
    lanes: Option<Plan>,
}

impl Candidate<'_> {
    fn divides(&self, function: &Function, factor: usize) -> bool {
        self.counter.trips(function).is_some_and(|trips| (trips as usize).is_multiple_of(factor))
    }

    fn lasts(&self, function: &Function, factor: usize) -> bool {
        self.counter.trips(function).is_none_or(|trips| trips as usize >= 2 * factor)
    }

    /// How many copies of its body to make, if any.
    fn factor(&self, function: &Function, loops: &Loops) -> Option<usize> {
        let calls = |value: Value| {
            function[value].op.is_barrier() || matches!(function[value].op, Op::Runtime(_))
        };
        if self.it.insts(function).any(calls) {
            return None;
        }
        // The copies of a search cannot overlap. They gain by knowing their places in quadwords.
        if loops.exits(function, self.index).len() > 1 {
            let fits = 4 * self.size <= PARTIAL_SIZE && self.lasts(function, 4);
            return (fits && self.it.insts(function).any(|it| is_placed_in_fours(function, it)))
                .then_some(4);
        }
        let fits = |&factor: &usize| {
            factor * self.size <= PARTIAL_SIZE / self.it.blocks.len().min(2)
                && self.lasts(function, factor)
        };
        let exact = [8, 4, 2].into_iter().filter(fits).find(|&it| self.divides(function, it));
        exact.max([4, 2].into_iter().find(fits))
    }
}

/// Whether a load is of an element, of an aligned array, whose place in a quadword repeats every four.
fn is_placed_in_fours(function: &Function, load: Value) -> bool {
    let Op::Load(_) = function[load].op else { return false };
    let element = function.operands(function.split_offset(function[load].args[0]).0, Int::Add);
    let moduli = element.map(|(a, b)| [a, b].map(|term| function[term].known.residue().1));
    matches!(moduli, Some([16, 4 | 8] | [4 | 8, 16]))
}

/// Decides on each inner loop, the deepest first, and says why those that are not vectorised are not.
fn choose<'l>(
    function: &mut Function,
    program: &Program,
    loops: &'l Loops,
    budget: &mut usize,
) -> Vec<Unrolling<'l>> {
    let vectoriser = Vectoriser::new(function, program);
    let mut candidates: Vec<Option<Candidate>> = loops.all.iter().map(|_| None).collect();
    for candidate in self::candidates(function, loops) {
        let index = candidate.index;
        candidates[index] = Some(candidate);
    }
    let mut chosen = Vec::new();
    for index in loops.innermost_deepest_first() {
        let (it, candidate) = (&loops.all[index], candidates[index].take());
        let Exit { line, ref remarks, .. } = function[it.latch.0].exit;
        if remarks.contains(&Remark::Fallback) {
            continue;
        }
        let mut vectorise = || -> Result<Plan, Refusal> {
            let search = candidate.as_ref().and_then(|_| vectoriser.search(function, it));
            if search.is_none() {
                check_plain(function, loops, index)?;
            }
            let candidate = candidate.as_ref().ok_or((Obstacle::Uncounted, line))?;
            if !candidate.lasts(function, FEWEST_LANES) {
                return Err((Obstacle::FewTrips, line));
            }
            let plan = vectoriser.plan(function, it, search, candidate.counter.trips(function))?;
            if afford(budget, plan.size) { Ok(plan) } else { Err((Obstacle::TooLarge, line)) }
        };
        let (factor, lanes) = match vectorise() {
            Ok(plan) => (Some(plan.factor()), Some(plan)),
            Err((obstacle, line)) => {
                function[it.latch.0].exit.remarks.push(Remark::NotVectorised(obstacle, line));
                let factor = candidate.as_ref().and_then(|it| {
                    it.factor(function, loops).filter(|factor| afford(budget, factor * it.size))
                });
                (factor, None)
            }
        };
        chosen.extend(candidate.zip(factor).map(|(candidate, factor)| Unrolling {
            candidate,
            factor,
            lanes,
        }));
    }
    chosen
}

/// Vectorises or unrolls small loops that have no calls. Says whether there were any.
pub fn unroll_partly(function: &mut Function, program: &Program, budget: &mut usize) -> bool {
    let (_, loops) = Loops::prepare(function);
    let chosen = choose(function, program, &loops, budget);
    if chosen.is_empty() {
        return false;
    }
    let guard = |Unrolling { candidate, lanes, .. }: &Unrolling| {
        lanes.as_ref()?.guard(function, candidate.it, &candidate.counter)
    };
    let guards: Vec<Option<Value>> = chosen.iter().map(guard).collect();
    isolate(function, chosen.iter().map(|it| &it.candidate.it.blocks[..]));
    // Isolating may have given a loop a new value for its start or its limit.
    let home = defining_blocks(function);
    for (Unrolling { candidate, factor, lanes }, guard) in chosen.into_iter().zip(guards) {
        let Candidate { it, index, .. } = candidate;
        let Some(counter) = Counter::of(function, &loops, index, &home) else { continue };
        let copies = match &lanes {
            Some(plan) => widen(function, it, plan),
            None => copy(function, it, factor),
        };
        let (first, last) = chain(function, it, copies);
        let latch = last.block(it.latch.0);
        let mut remarks = std::mem::take(&mut function[latch].exit.remarks);
        remarks.push(Remark::Unrolled(factor as u32));
        remarks.extend(lanes.map(|_| Remark::Vectorised));
        function[it.latch.0].exit.remarks = vec![Remark::Leftover];
        if counter.trips(function) == Some(factor as u32) {
            function[it.preheader].exit.edges[0].to = first;
            keep_only(function, latch, 1 - it.latch.1);
            remarks.clear();
        } else if candidate.divides(function, factor) {
            function[it.preheader].exit.edges[0].to = first;
            function[latch].exit.edges[it.latch.1].to = first;
        } else {
            function[latch].exit.edges[it.latch.1].to = it.header;
            enter_if_long(function, it, &counter, first, factor as u32);
            let again = Edge { to: first, ..function[latch].exit.edges[it.latch.1].clone() };
            let rest = function.add_block();
            function[rest].exit = function[latch].exit.clone();
            let test = function[rest].exit.args[0];
            if matches!(function[test].op, Op::Int(_)) {
                let args = function[test].args.clone();
                function[rest].exit.args[0] = Appender(function, rest).copy_of(test, args);
            }
            let tested = last.value(counter.tested);
            let lasts = counter.lasts(&mut Appender(function, latch), tested, factor as u32 - 1);
            function[latch].exit =
                Exit::branch(lasts, [again, rest.into()], function[rest].exit.line);
        }
        function[latch].exit.remarks = remarks;
        if let Some(guard) = guard {
            enter_if(function, it, guard);
        }
    }
    true
}

/// Puts a test on the preheader's way to the unrolled loop. If it fails, the original loop does it all.
fn enter_if(function: &mut Function, it: &Loop, guard: Value) {
    let block = function.split_edge(it.preheader, 0);
    let Exit { edges, line, .. } = std::mem::take(&mut function[block].exit);
    let exit =
        Exit::branch(guard, [edges[0].clone(), Edge { to: it.header, ..edges[0].clone() }], line);
    function[block].exit = Exit { kind: ExitKind::Branch { expected: Some(true) }, ..exit };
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
    let exit = Exit::branch(is_long, edges, function[it.preheader].exit.line);
    function[it.preheader].exit = Exit { kind: ExitKind::Branch { expected: Some(true) }, ..exit };
}

fn copy(function: &mut Function, it: &Loop, count: usize) -> Vec<Duplicate> {
    (0..count).map(|_| Duplicate::new(function, &it.blocks)).collect()
}

/// Makes each copy of a loop's body run into the next with no test. Gives the first copy's header, and
/// the last copy.
fn chain(function: &mut Function, it: &Loop, mut copies: Vec<Duplicate>) -> (Block, Duplicate) {
    for pair in copies.windows(2) {
        let latch = pair[0].block(it.latch.0);
        keep_only(function, latch, it.latch.1);
        function[latch].exit.edges[0].to = pair[1].block(it.header);
    }
    (copies[0].block(it.header), copies.swap_remove(copies.len() - 1))
}

fn keep_only(function: &mut Function, block: Block, edge: usize) {
    let exit = &mut function[block].exit;
    *exit = Exit::jump(exit.edges.swap_remove(edge), exit.line);
}
