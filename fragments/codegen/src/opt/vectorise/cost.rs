//! Guesses at what a loop costs in lanes of each size, and with more or fewer vectors in a pass.

use rustc_hash::FxHashSet;

use super::{FEWEST_LANES, Lane, Plan, is_access};
use crate::analysis::loops::Loop;
use crate::ir::{Function, Op, Value};

/// The most instructions of a pass that has several vectors of iterations.
const LARGEST_REPEATED: usize = 144;
/// How often a loop is taken to go round if that is unknown.
const USUAL_TRIPS: usize = 64;

/// Instructions for the even pipe, and for the odd.
type Pipes = [usize; 2];

/// In quarters of a cycle, roughly. The pipes seldom pair perfectly.
pub fn time([even, odd]: Pipes) -> usize {
    3 * even.max(odd) + even.min(odd)
}

/// Gives the plan the best of `lanes`, and its repeats; or `None` if scalars would be as fast.
pub fn shape(
    function: &Function,
    it: &Loop,
    is_free: &FxHashSet<Value>,
    plan: Plan,
    lanes: &[Lane],
    trips: Option<u32>,
) -> Option<Plan> {
    /// What steps, tests and goes round.
    const OVERHEAD: Pipes = [3, 2];
    /// The wait of a pass that loads a quadword which the pass before has stored, or that tests one.
    const RELOAD: usize = 40;
    /// The missed branch at the end of a loop.
    const LEAVING: usize = 72;
    let body: Vec<Value> = it.insts(function).filter(|value| !is_free.contains(value)).collect();
    let guess = |factor| Guess { function, plan: &plan, body: &body, factor };
    let scalars = time(guess(FEWEST_LANES).scalars());
    let mut best: Option<(usize, Lane, usize, Pipes)> = None;
    for (&lane, repeats) in
        lanes.iter().flat_map(|lane| [1, 2, 4, 8].map(|repeats| (lane, repeats)))
    {
        let guess = guess(lane.count() * repeats);
        let pass = guess.vector(lane).map(|count| count * repeats);
        let is_whole = trips == Some(guess.factor as u32);
        if repeats > 4 && !is_whole
            || repeats > 1 && plan.search.is_some()
            || repeats > 1 && pass[0] + pass[1] > LARGEST_REPEATED
            || 8 * time(pass) > 7 * scalars * guess.factor && plan.search.is_none()
            || trips.is_some_and(|trips| (trips as usize) < guess.factor)
        {
            continue;
        }
        let (passes, left) = match trips.map(|trips| trips as usize) {
            Some(trips) => (trips / guess.factor, trips % guess.factor),
            None => (USUAL_TRIPS / guess.factor, guess.factor / 2),
        };
        let wait = if guess.shares_quadwords() || plan.search.is_some() { RELOAD } else { 0 };
        let each = time([pass[0] + OVERHEAD[0], pass[1] + OVERHEAD[1]]) + wait;
        // What is left over is not unrolled, and waits for every result.
        let total = passes * each + left * 3 * (scalars + time(OVERHEAD));
        let total = if is_whole { total } else { total + LEAVING };
        if best.is_none_or(|(least, ..)| 8 * total < 7 * least) {
            best = Some((total, lane, repeats, pass));
        }
    }
    best.map(|(_, lane, repeats, [even, odd])| Plan { lane, repeats, size: even + odd, ..plan })
}

/// A loop whose passes do `factor` iterations.
struct Guess<'a> {
    function: &'a Function,
    plan: &'a Plan,
    body: &'a [Value],
    factor: usize,
}

impl Guess<'_> {
    /// Whether each pass moves an access on by whole quadwords.
    fn keeps_place(&self, access: Value) -> Option<bool> {
        let step = self.plan.strides.of(self.function[access].args[0])?;
        Some(step * self.factor as i32 % 16 == 0)
    }

    /// Whether it is an access whose place in its quadword will be known, or a piece of such a load.
    fn is_placed(&self, value: Value) -> bool {
        let mut inst = &self.function[value];
        let value = if matches!(inst.op, Op::Permute(_)) { inst.args[0] } else { value };
        inst = &self.function[value];
        is_access(inst.op)
            && (self.function[inst.args[0]].known.residue().1 == 16
                || self.keeps_place(value) == Some(true)
                    && self.plan.strides.first(inst.args[0]).residue().1 == 16)
    }

    fn shares_quadwords(&self) -> bool {
        let mut stores = self.body.iter().filter(|&&it| self.function[it].op.is_store());
        stores.any(|&store| self.keeps_place(store) == Some(false))
    }

    fn scalar(&self, value: Value) -> Pipes {
        match self.function[value].op {
            _ if self.is_placed(value) => [0, 1],
            Op::Load(_) => [1, 2],
            Op::Store(_) => [1, 3],
            Op::Permute(_) => [0, 1],
            _ if self.plan.strides.of(value).is_some() => [0, 0],
            _ => [self.function.size_of_inst(value), 0],
        }
    }

    /// For one iteration.
    fn scalars(&self) -> Pipes {
        [0, 1].map(|pipe| self.body.iter().map(|&value| self.scalar(value)[pipe]).sum())
    }

    /// For one vector of iterations.
    fn vector(&self, lane: Lane) -> Pipes {
        let (function, plan) = (self.function, self.plan);
        let mut pipes = [0; 2];
        let mut moved = FxHashSet::default();
        for &value in self.body {
            let inst = &function[value];
            let cost = match lane.cost(function, value) {
                _ if !plan.is_wide(value) => self.scalar(value).map(|it| it * lane.count()),
                Some(cost) if !matches!(inst.op, Op::Permute(_)) => [cost, 0],
                // Its masks are made in each pass.
                None if self.keeps_place(value) == Some(false) => [4, 4],
                _ => self.scalar(value),
            };
            pipes = [pipes[0] + cost[0], pipes[1] + cost[1]];
            for &arg in inst.args.iter().skip(usize::from(is_access(inst.op))) {
                // The shuffles that reach a known place in a quadword can reach a lane instead.
                let is_absorbed = self.is_placed(if plan.is_wide(value) { arg } else { value });
                let is_total = function[arg].op == Op::Parameter
                    && !plan.leading.contains(&arg)
                    && !plan.serial.contains(&arg);
                let is_free = plan.strides.of(arg).is_some() || is_total;
                if plan.is_wide(value) != plan.is_wide(arg) && !is_free && !is_absorbed {
                    moved.insert(arg);
                }
            }
        }
        [pipes[0], pipes[1] + (lane.count() - 1) * moved.len()]
    }
}
