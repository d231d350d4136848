//! The optimiser: its passes, and the order in which they run.
//!
//! First, from the leaves of the call graph up, each function is simplified and takes in its callees.
//! Then, from the top down and with the whole unit known, its loops are worked on, its accesses become
//! quadword loads and stores, and the same passes run again on those. Last, its loops are pipelined.

mod algebra;
mod arguments;
pub mod compose;
mod counts;
pub mod duplicate;
mod forward;
pub mod fpscr;
mod hoist;
mod induction;
mod inline;
mod iteration;
mod latch;
mod merge;
mod narrow;
mod obstacles;
mod pack;
mod pipeline;
mod predicate;
mod promote;
pub mod rewrite;
mod rotate;
mod simplify;
mod tidy;
mod unroll;
mod vectorise;
mod version;

use super::analysis::bits::propagate_alignment;
use super::program::{Functions, Program};
use super::{OptLevel, lower};
use crate::ir::{Definition, Function, Inlining, Symbol, SymbolData};
use arguments::Arguments;
use inline::Inliner;
use rewrite::{Simplify, rewrite};
use tidy::tidy;

/// Inlining, unrolling and pipelining may each add this many instructions to a unit, a tenth or so of a fragment.
const GROWTH: usize = 1000;
/// How often inlining or unrolling is tried again on what it has uncovered.
const ROUNDS: usize = 4;

/// How many instructions each may add to this unit. A program is loaded only once, so one that leaves half
/// the local store free may grow more.
fn growth(program: &Program) -> usize {
    let sizes =
        program.ids().filter_map(|symbol| program.data(symbol)).map(|it| u64::from(it.size));
    let is_main =
        |it: &SymbolData| it.name == "main" && matches!(it.definition, Definition::Function(_));
    let has_room = sizes.sum::<u64>() + program.code_bytes < 128 << 10;
    if has_room && program.symbols.iter().any(is_main) { 3 * GROWTH } else { GROWTH }
}

/// Takes `growth` out of a budget, if it is there.
fn afford(budget: &mut usize, growth: usize) -> bool {
    budget.checked_sub(growth).map(|left| *budget = left).is_some()
}

/// Optimises the functions in use, and leaves them in terms that the code generator knows.
pub fn optimise(program: &mut Program, functions: &mut Functions, level: OptLevel) {
    let growth = if level.is_for_speed() { growth(program) } else { 0 };
    let used = program.used_symbols(functions);
    let mut inliner = Inliner::new(program, functions, &used, level, growth);
    let mut optimiser = Optimiser::new(program, level);
    for &symbol in &used {
        let Some(mut function) = functions[symbol.index()].take() else { continue };
        // What must be inlined may pass its arguments on as immediates, which takes promotion.
        if level == OptLevel::None && function.inlining != Inlining::Always {
            function.pin_variables();
        }
        optimiser.settle(&mut function);
        for _ in 0..ROUNDS {
            if !inliner.inline_calls(&mut function, functions) {
                break;
            }
            optimiser.settle(&mut function);
        }
        inliner.offer(symbol, &mut function);
        functions[symbol.index()] = Some(function);
    }

    let used = program.used_symbols(functions);
    if level != OptLevel::None {
        program.find_private_objects(functions, &used);
    }
    finish_all(Optimiser::new(program, level), functions, &used);
}

fn finish_all(mut optimiser: Optimiser, functions: &mut Functions, used: &[Symbol]) {
    let mut arguments = Arguments::new(optimiser.program, functions, used);
    for &symbol in used.iter().rev() {
        let Some(function) = &mut functions[symbol.index()] else { continue };
        if optimiser.is_on(function) {
            arguments.specialise(symbol, function);
            propagate_alignment(function, optimiser.program);
        }
        arguments.observe(function);
        optimiser.finish(function);
    }
}

struct Optimiser<'p> {
    program: &'p Program,
    level: OptLevel,
    /// How many more instructions unrolling may add, and how many pipelining may.
    unrolling: usize,
    pipelining: usize,
}

impl<'p> Optimiser<'p> {
    fn new(program: &'p Program, level: OptLevel) -> Optimiser<'p> {
        let growth = if level == OptLevel::Speed { growth(program) } else { 0 };
        Optimiser { program, level, unrolling: growth, pipelining: growth }
    }

    /// Whether to do more than the least. `setjmp` adds paths that no pass knows of.
    fn is_on(&self, function: &Function) -> bool {
        self.level != OptLevel::None && !function.calls_setjmp
    }

    fn simplify(&self, function: &mut Function) {
        if self.is_on(function) {
            forward::forward_loads(function, self.program);
        } else {
            rewrite(function, self.program, &mut Simplify);
        }
        tidy(function);
    }

    /// Promotes slots and simplifies, until that uncovers no more slots.
    fn promote(&self, function: &mut Function) {
        tidy(function);
        promote::promote(function);
        self.simplify(function);
        for _ in 0..ROUNDS {
            if !promote::promote(function) {
                break;
            }
            self.simplify(function);
        }
        if counts::lift_counts(function) {
            self.simplify(function);
        }
    }

    /// The passes that make a function smaller, or show its caller more.
    fn settle(&mut self, function: &mut Function) {
        self.promote(function);
        if !self.is_on(function) || !has_cycle(function) {
            return;
        }
        // This comes once the body shares the loads of the test, which it then gets from the pass before.
        self.rotate(function);
        for _ in 0..ROUNDS {
            if !unroll::unroll_wholly(function, self.program, &mut self.unrolling) {
                break;
            }
            self.promote(function);
        }
        tidy(function);
    }

    fn finish(&mut self, function: &mut Function) {
        lower::lower_switches(function, self.level);
        tidy(function);
        if !self.is_on(function) {
            lower::expand(function, self.program, self.level);
            return tidy(function);
        }
        predicate::unify_returns(function);
        let has_loops = has_cycle(function);
        if has_loops {
            induction::bound_counters(function);
        }
        self.simplify(function);
        self.predicate(function);
        if has_loops {
            self.improve_loops(function);
        }
        forward::remove_dead_stores(function, self.program);
        if self.level.is_for_speed() {
            merge::merge_loads(function, self.program);
            merge::merge_stores(function, self.program);
        }
        lower::expand(function, self.program, self.level);
        self.simplify(function);
        forward::remove_dead_stores(function, self.program);
        narrow::narrow(function);
        if has_loops {
            induction::fix_alignments(function);
        }
        self.simplify(function);
        // Loads that leave a loop need no masks, and masks may leave it too.
        self.hoist(function);
        if self.predicate(function) {
            self.hoist(function);
        }
        if self.level == OptLevel::Speed && pack::pack(function, self.program) {
            narrow::narrow(function);
            self.simplify(function);
            self.hoist(function);
        }
        if !has_cycle(function) {
            return tidy(function);
        }
        if self.level.is_for_speed() {
            hoist::hoist_past_exits(function, self.program);
        }
        if self.level == OptLevel::Speed
            && pipeline::pipeline(function, self.program, &mut self.pipelining)
        {
            tidy(function);
            rewrite(function, self.program, &mut Simplify);
        }
        tidy(function);
        latch::arrange_latches(function);
    }

    fn rotate(&self, function: &mut Function) -> bool {
        let changed =
            rotate::rotate_loops(function, if self.level.is_for_speed() { 32 } else { 6 });
        if changed {
            self.promote(function);
        }
        changed
    }

    fn hoist(&self, function: &mut Function) {
        if has_cycle(function) {
            hoist::hoist_invariants(function, self.program);
            tidy(function);
        }
    }

    fn predicate(&self, function: &mut Function) -> bool {
        let changed = predicate::predicate(function, self.program, self.level);
        if changed {
            self.simplify(function);
        }
        changed
    }

    fn improve_loops(&mut self, function: &mut Function) {
        self.keep_in_registers(function);
        // A limit such as `min(a, b)` has only now left its loop.
        if self.rotate(function) {
            induction::bound_counters(function);
            self.simplify(function);
            self.keep_in_registers(function);
        }
        if self.level == OptLevel::Speed {
            if version::version_loops(function, self.program, &mut self.unrolling) {
                self.promote(function);
                self.predicate(function);
                self.keep_in_registers(function);
            }
            if lower::expand_divisions(function, self.program, self.level) {
                tidy(function);
                self.hoist(function);
            }
            if unroll::unroll_partly(function, self.program, &mut self.unrolling) {
                self.promote(function);
                hoist::sink_results(function);
            }
        }
        induction::reduce_strength(function);
        self.simplify(function);
        propagate_alignment(function, self.program);
    }

    /// Takes out of each loop what it does not change, and the memory that it updates.
    fn keep_in_registers(&self, function: &mut Function) {
        hoist::hoist_invariants(function, self.program);
        if hoist::cache_updated_places(function, self.program) {
            self.promote(function);
            self.predicate(function);
        }
        propagate_alignment(function, self.program);
    }
}

/// Whether an edge goes backwards, in a function whose blocks are numbered in order.
fn has_cycle(function: &Function) -> bool {
    function.block_ids().any(|block| function[block].exit.edges.iter().any(|edge| edge.to <= block))
}
