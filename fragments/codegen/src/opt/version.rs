//! Gives a loop a faster version, behind a test of what the compiler cannot prove: that its pointers lead
//! to different bytes, that those to its elements are aligned, and that the elements which it reaches only
//! under a condition exist. Where all that is constant the test folds away.
//!
//! The loop as it was stays as the fallback. Where stepping on can align a pointer, the fallback runs
//! only until it has, and then hands over.

use rustc_hash::FxHashSet;

use super::afford;
use super::duplicate::{Appender, Duplicate, isolate};
use super::iteration::Iteration;
use super::obstacles::stays_in_order;
use crate::analysis::alias::Roots;
use crate::analysis::cfg::{Cfg, defining_blocks};
use crate::analysis::counter::Counter;
use crate::analysis::loops::{Loop, Loops};
use crate::analysis::strides::Strides;
use crate::analysis::sweeps::{Sweep, Sweeps};
use crate::ir::{
    Block, Edge, Emit, Exit, ExitKind, Function, Int, Op, Region, Remark, Symbol, Value, Width,
};
use crate::program::Program;

/// The largest loop to copy.
const LARGEST: usize = 160;
/// The most pairs of extents to test.
const MOST_PAIRS: usize = 16;
/// The most that the sides of its branches may come to, if they are to become selects.
const LARGEST_SIDES: usize = 48;
/// A loop with fewer trips would not earn the test back.
const FEWEST_TRIPS: u32 = 6;

/// What to test before a loop. The numbers are indices into `sweeps`.
struct Plan<'l> {
    it: &'l Loop,
    strides: Strides,
    sweeps: Vec<Sweep>,
    aligned: Vec<usize>,
    /// These two need the counter.
    apart: Vec<[usize; 2]>,
    inside: Vec<(usize, (Symbol, u32))>,
    counter: Option<Counter>,
}

/// A loop that has all that its two versions need, and is yet to be copied.
struct Prepared<'l> {
    it: &'l Loop,
    /// Whether the fast version may run: in the preheader, and at the latch for the next iteration.
    may_start: Value,
    may_take_over: Option<Value>,
    /// Each access with the address that it has in the fast version.
    addresses: Vec<(Value, Value)>,
}

/// Versions the inner loops that gain by it, the deepest first. Says whether there are slots to promote.
pub fn version_loops(function: &mut Function, program: &Program, budget: &mut usize) -> bool {
    let (cfg, loops) = Loops::prepare(function);
    let roots = Roots::new(function, program);
    let mut home = defining_blocks(function);
    let plans = loops.innermost_deepest_first().into_iter().filter_map(|index| {
        let size = loops.all[index].blocks.iter().map(|&block| function.size_of(block)).sum();
        (size <= LARGEST)
            .then(|| Plan::new(function, (program, &roots), (&cfg, &loops), index, &mut home))?
            .filter(|_| afford(budget, size))
    });
    let plans: Vec<Plan> = plans.collect();
    if plans.is_empty() {
        return false;
    }
    let prepared: Vec<Prepared> = plans.iter().map(|plan| plan.prepare(function)).collect();
    isolate(function, prepared.iter().map(|prepared| &prepared.it.blocks[..]));
    for prepared in prepared {
        prepared.split(function);
    }
    true
}

impl<'l> Plan<'l> {
    fn new(
        function: &Function,
        (program, roots): (&Program, &Roots),
        (cfg, loops): (&Cfg, &'l Loops),
        index: usize,
        home: &mut [Block],
    ) -> Option<Plan<'l>> {
        let it = &loops.all[index];
        if stays_in_order(function, it)
            || !matches!(function[it.latch.0].exit.kind, ExitKind::Branch { .. })
        {
            return None;
        }
        let exits = loops.exits(function, index);
        let ends_at_latch = exits == [(it.latch.0, 1 - it.latch.1)];
        let always_runs =
            |block| exits.iter().chain([&it.latch]).all(|&(end, _)| cfg.dominates(block, end));
        let supposed = ends_at_latch.then(|| steering_loads(function, cfg, it));
        let mut attempts = supposed.into_iter().filter(|it| !it.is_empty()).chain([<_>::default()]);
        attempts.find_map(|fixed_loads| {
            let strides = Strides::supposing(function, it, &fixed_loads);
            let sweeps = Sweeps::new(function, roots, it, &strides, always_runs);
            let fixed = it.insts(function).filter(|&value| strides.of(value) == Some(0));
            let moved: Vec<(Value, Block)> = fixed
                .map(|value| (value, std::mem::replace(&mut home[value.index()], it.preheader)))
                .collect();
            let counter = Counter::of(function, loops, index, home);
            moved.into_iter().for_each(|(value, block)| home[value.index()] = block);
            let trips = counter.as_ref().and_then(|counter| counter.trips(function));
            let counter = counter.filter(|_| ends_at_latch);
            let sides: Vec<Block> =
                it.blocks.iter().copied().filter(|&it| !always_runs(it)).collect();
            let (apart, inside) = match counter {
                Some(_) => (
                    choose_apart(function, &sweeps),
                    choose_inside(function, program, &sweeps, &sides),
                ),
                None => Default::default(),
            };
            let is_borne_out = fixed_loads
                .iter()
                .all(|&load| !apart.is_empty() && sweeps.is_fixed_if_apart(function, load));
            let aligned = choose_aligned(&sweeps.linear, &strides, ends_at_latch);
            let gains = !apart.is_empty() || !inside.is_empty() || !aligned.is_empty();
            (is_borne_out && gains && trips.is_none_or(|trips| trips >= FEWEST_TRIPS)).then_some(
                Plan { it, strides, sweeps: sweeps.linear, aligned, apart, inside, counter },
            )
        })
    }

    fn prepare(&self, function: &mut Function) -> Prepared<'l> {
        let it = self.it;
        let (entry, nexts) = (it.entry_edge(function).clone(), it.back_edge(function).args.clone());
        let mut before = self.iteration(function, it.preheader, &entry.args);
        let extents_pass = self.extents_pass(&mut before);
        let may_start = self.are_aligned(&mut before, extents_pass);
        let can_align = !self.aligned.is_empty()
            && self.aligned.iter().all(|&it| self.sweeps[it].step % 16 != 0);
        let may_take_over = can_align.then(|| {
            self.are_aligned(&mut self.iteration(function, it.latch.0, &nexts), extents_pass)
        });

        let ready = function.split_edge(it.preheader, 0);
        function[it.preheader].exit.edges[0].args = entry.args;
        for (position, param) in function[it.header].params.clone().into_iter().enumerate() {
            let copy = function.add_param(ready, Width::Word);
            function[copy] = function[param].clone();
            function[ready].exit.edges[0].args[position] = copy;
        }
        let addresses = self.add_pointers(function, ready);
        Prepared { it, may_start, may_take_over, addresses }
    }

    fn iteration<'a>(
        &'a self,
        function: &'a mut Function,
        at: Block,
        args: &[Value],
    ) -> Iteration<'a> {
        Iteration::new(Appender(function, at), self.it, &self.strides, args)
    }

    /// A mask of whether the chosen sweeps are aligned, and `also` holds.
    fn are_aligned(&self, at: &mut Iteration, also: Option<Value>) -> Value {
        let mut all = also.unwrap_or_else(|| at.out.word(u32::MAX));
        for sweep in self.aligned.iter().map(|&it| &self.sweeps[it]) {
            let anchor = at.value(sweep.anchor);
            let element = at.out.offset(anchor, sweep.first_element() as u32);
            let low_bits = at.out.int_with(Int::And, element, 15);
            let is_aligned = at.out.int_with(Int::Equal, low_bits, 0);
            all = at.out.int(Int::And, all, is_aligned);
        }
        all
    }

    /// A mask of whether the loop is of a length to test, and its extents are apart and inside.
    fn extents_pass(&self, at: &mut Iteration) -> Option<Value> {
        let counter = self.counter.filter(|_| !self.apart.is_empty() || !self.inside.is_empty())?;
        let (repeats, is_odd) = at.repeats(&counter, FEWEST_TRIPS - 1);
        let mut failures = vec![is_odd];
        for &(sweep, object) in &self.inside {
            failures.push(at.strays(&self.sweeps[sweep], object, repeats));
        }
        for pair in &self.apart {
            let [ours, theirs] = pair.map(|it| at.extents(&self.sweeps[it], repeats));
            // Each of two stores also writes back the rest of its quadword.
            let spare = if pair.iter().all(|&it| self.sweeps[it].is_stored) { 15 } else { 0 };
            for (&a, &b) in ours.iter().flat_map(|a| theirs.iter().map(move |b| (a, b))) {
                let [first, second] = [(a, b), (b, a)].map(|((_, end), (start, _))| {
                    let start = at.out.int_with(Int::And, start, !spare);
                    at.out.int(Int::GreaterSigned, end, start)
                });
                failures.push(at.out.int(Int::And, first, second));
            }
        }
        let fails = failures.into_iter().reduce(|a, b| at.out.int(Int::Or, a, b))?;
        Some(at.out.not(fails))
    }

    /// Gives each sweep that is tested a pointer of its own, which starts in `ready` with what is then known.
    fn add_pointers(&self, function: &mut Function, ready: Block) -> Vec<(Value, Value)> {
        let (it, params) = (self.it, function[ready].params.clone());
        let token = Appender(function, ready).emit(Op::Token, Width::Word, &[]);
        let mut addresses = Vec::new();
        for (number, sweep) in self.sweeps.iter().enumerate() {
            let is_apart = self.apart.as_flattened().contains(&number);
            let is_inside = self.inside.iter().any(|it| it.0 == number);
            let is_aligned = self.aligned.contains(&number);
            if !is_apart && !is_inside && !is_aligned {
                continue;
            }
            let mut pointer = self.iteration(function, ready, &params).value(sweep.anchor);
            let mut out = Appender(function, ready);
            if is_aligned {
                let element = out.offset(pointer, sweep.first_element() as u32);
                let element = out.emit(Op::Aligned, Width::Word, &[element]);
                pointer = out.offset(element, sweep.first_element().wrapping_neg() as u32);
            }
            if is_apart || is_inside {
                let number = is_apart.then_some(number as u32);
                let region = Op::Within(Region::Tested { number, is_inside });
                pointer = out.emit(region, Width::Word, &[pointer, token]);
            }
            if sweep.step != 0 {
                function[ready].exit.edges[0].args.push(pointer);
                pointer = function.add_param(it.header, Width::Word);
                let next = Appender(function, it.latch.0).offset(pointer, sweep.step as u32);
                function[it.latch.0].exit.edges[it.latch.1].args.push(next);
            }
            let body = std::mem::take(&mut function[it.header].insts);
            let mut out = Appender(function, it.header);
            if sweep.place.is_rounded {
                pointer = out.emit(Op::Aligned, Width::Word, &[pointer]);
            }
            for (access, bytes) in &sweep.accesses {
                addresses.push((*access, out.offset(pointer, bytes.start as u32)));
            }
            function[it.header].insts.extend(body);
        }
        addresses
    }
}

/// The loads from fixed addresses that every iteration makes, and that its addresses or its end depend on.
fn steering_loads(function: &Function, cfg: &Cfg, it: &Loop) -> FxHashSet<Value> {
    let strides = Strides::new(function, it);
    let mut steers: FxHashSet<Value> = function[it.latch.0].exit.args.iter().copied().collect();
    let mut loads = FxHashSet::default();
    for &block in it.blocks.iter().rev() {
        for &value in function[block].insts.iter().rev() {
            let inst = &function[value];
            if inst.op.is_load() || inst.op.is_store() {
                steers.insert(inst.args[0]);
                if steers.contains(&value)
                    && strides.of(inst.args[0]) == Some(0)
                    && cfg.dominates(block, it.latch.0)
                {
                    loads.insert(value);
                }
            } else if steers.contains(&value) {
                steers.extend(&inst.args);
            }
        }
    }
    loads
}

/// The doubtful pairs, unless they are too many, or the loop would stay in order in any case.
fn choose_apart(function: &Function, sweeps: &Sweeps) -> Vec<[usize; 2]> {
    let pairs = sweeps.doubtful_pairs();
    let tests = |pair: &[usize; 2]| {
        pair.iter().map(|&it| sweeps.linear[it].clusters().len()).product::<usize>()
    };
    let frees_a_place = pairs.as_flattened().iter().any(|&it| sweeps.linear[it].step == 0);
    let gains = frees_a_place || !sweeps.scatters_over_stores(function);
    if gains && pairs.iter().map(tests).sum::<usize>() <= MOST_PAIRS { pairs } else { Vec::new() }
}

/// The sweeps that the sides of branches use, if all those sides could then become selects.
fn choose_inside(
    function: &Function,
    program: &Program,
    sweeps: &Sweeps,
    sides: &[Block],
) -> Vec<(usize, (Symbol, u32))> {
    let is_on_side =
        |access: &Value| sides.iter().any(|&side| function[side].insts.contains(access));
    if sides.iter().map(|&side| function.size_of(side)).sum::<usize>() > LARGEST_SIDES
        || sweeps.scattered.iter().any(|it| is_on_side(&it.0))
    {
        return Vec::new();
    }
    let used = sweeps
        .linear
        .iter()
        .enumerate()
        .filter(|it| it.1.accesses.iter().any(|it| is_on_side(&it.0)));
    let inside = used.map(|(number, sweep)| Some((number, sweep.private_static(program)?)));
    inside.collect::<Option<_>>().unwrap_or_default()
}

/// The sweeps whose places in their quadwords are unknown, and worth knowing. Those of bytes and halfwords
/// would take too long to align, and one load is nearly as fast from anywhere.
fn choose_aligned(sweeps: &[Sweep], strides: &Strides, ends_at_latch: bool) -> Vec<usize> {
    let gains = |&sweep: &usize| match sweeps[sweep] {
        Sweep { step: 0, .. } | Sweep { is_of_scalars: false, .. } => false,
        Sweep { step, is_stored, ref accesses, .. } if step % 16 == 0 => {
            is_stored || accesses.len() > 1
        }
        Sweep { step, is_stored, .. } => step > 0 && step % 4 == 0 && is_stored && ends_at_latch,
    };
    let residue = |sweep: usize| {
        let (residue, modulus) = strides.first(sweeps[sweep].anchor).residue();
        (modulus == 16).then(|| residue.wrapping_add_signed(sweeps[sweep].first_element()) % 16)
    };
    // A test would count as letting an instance's address out.
    let is_instance = |&sweep: &usize| {
        sweeps[sweep].place.promise.is_some_and(|it| matches!(it.region, Region::Instance { .. }))
    };
    let mut chosen: Vec<usize> =
        (0..sweeps.len()).filter(|it| gains(it) && !is_instance(it)).collect();
    // Stepping on for the sake of one would move another out of its place.
    let steps_on = chosen.iter().any(|&it| residue(it).is_none() && sweeps[it].step % 16 != 0);
    chosen.retain(|&it| residue(it).is_none_or(|it| steps_on && it == 0));
    chosen
}

impl Prepared<'_> {
    /// Copies the loop for the fallback, and makes the original the fast version.
    fn split(self, function: &mut Function) {
        let (it, back) = (self.it, self.it.latch.1);
        let fallback = Duplicate::new(function, &it.blocks);
        for (access, address) in self.addresses {
            function[access].args[0] = address;
        }
        let fast = it.entry_edge(function).clone();
        let (ready, count) = (fast.to, fast.args.len());
        let mut slow = Edge { to: fallback.block(it.header), ..fast.clone() };
        let undefined = Appender(function, it.preheader).undefined();
        slow.args.resize(function[it.header].params.len(), undefined);
        let exit = Exit::branch(self.may_start, [fast, slow], function[it.preheader].exit.line);
        function[it.preheader].exit =
            Exit { kind: ExitKind::Branch { expected: Some(true) }, ..exit };

        let latch = fallback.block(it.latch.0);
        if let Some(may_take_over) = self.may_take_over {
            let (mut exit, after) = (function[latch].exit.clone(), function.add_block());
            let mut out = Appender(function, latch);
            let holds = out.mask_of(exit.args[0]);
            let goes_on = if back == 0 { holds } else { out.not(holds) };
            let must_wait = out.not(fallback.value(may_take_over));
            let stays = out.int(Int::And, goes_on, must_wait);
            function[latch].exit =
                Exit::branch(stays, [exit.edges[back].clone(), after.into()], exit.line);
            exit.edges[back].to = ready;
            exit.edges[back].args.truncate(count);
            function[after].exit = exit;
        }
        function[latch].exit.remarks = vec![Remark::Fallback];
    }
}
