//! Loops that only look for something, and leave when they find it.
//!
//! The vectorised loop skips the iterations that find nothing, and leaves a vector that has a find to the
//! loop as it was. So it loads a few elements that the source does not. Those must be inside a static
//! that no DMA can reach.

use spu_isa::Opcode;

use super::Lane;
use crate::analysis::alias::Roots;
use crate::analysis::counter::Counter;
use crate::analysis::loops::Loop;
use crate::analysis::strides::Strides;
use crate::analysis::sweeps::{Sweep, Sweeps};
use crate::ir::{Emit, ExitKind, Function, Int, Symbol, Value, Width};
use crate::opt::duplicate::Appender;
use crate::opt::iteration::Iteration;
use crate::program::Program;

pub struct Search {
    /// What the first block tests.
    pub test: Value,
    leaves_if_true: bool,
    /// The sweeps that move, each after its static and the size of that.
    sweeps: Vec<((Symbol, u32), Sweep)>,
}

impl Search {
    /// The loop must have a counter.
    pub fn of(function: &Function, program: &Program, roots: &Roots, it: &Loop) -> Option<Search> {
        let (&[header, latch], exit) = (&it.blocks[..], &function[it.header].exit) else {
            return None;
        };
        let onward = exit.edges.iter().position(|edge| edge.to == latch)?;
        let strides = Strides::new(function, it);
        let only_looks = |value: Value| {
            let op = function[value].op;
            function.is_speculable(value) || op.is_load() && !op.is_volatile()
        };
        if !matches!(exit.kind, ExitKind::Branch { .. })
            || exit.edges[1 - onward].to == header
            || !function[latch].params.is_empty()
            || !it.insts(function).all(only_looks)
            || function[header].params.iter().any(|&param| strides.of(param).is_none())
        {
            return None;
        }
        let sweeps = Sweeps::new(function, roots, it, &strides, |block| block == header);
        let is_complete = sweeps.scattered.is_empty()
            && !function[latch].insts.iter().any(|&value| function[value].op.is_load());
        let bounded = |sweep: Sweep| Some((sweep.private_static(program)?, sweep));
        let moving = sweeps.linear.into_iter().filter(|sweep| sweep.step != 0);
        let sweeps = moving.map(bounded).collect::<Option<_>>().filter(|_| is_complete)?;
        Some(Search { test: exit.args[0], leaves_if_true: onward == 1, sweeps })
    }

    /// Adds to the preheader a mask of whether the loop would stay inside its statics if it found nothing.
    pub fn stays_inside(
        &self,
        function: &mut Function,
        it: &Loop,
        strides: &Strides,
        counter: &Counter,
    ) -> Value {
        let args = it.entry_edge(function).args.clone();
        let mut first = Iteration::new(Appender(function, it.preheader), it, strides, &args);
        let (repeats, mut strays) = first.repeats(counter, 0);
        for (object, sweep) in &self.sweeps {
            let is_outside = first.strays(sweep, *object, repeats);
            strays = first.out.int(Int::Or, strays, is_outside);
        }
        first.out.not(strays)
    }

    /// A word that is zero unless some lane has found it, where `tests` has the test in each.
    pub fn finds(&self, out: &mut impl Emit, lane: Lane, tests: Value) -> Value {
        let mut finds = tests;
        if !self.leaves_if_true {
            finds = lane.is_zero(out, tests);
        }
        out.op(Opcode::Orx, Width::Word, &[finds])
    }
}
