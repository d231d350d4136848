//! Replaces what the SPU lacks with what it has, early enough for the optimiser to work on the pieces.

mod divide;
mod memory;
mod multiply;
mod switch;

pub use switch::lower_switches;

use super::OptLevel;
use super::analysis::alias::Roots;
use super::opt::rewrite::{Pass, Rewriter, rewrite};
use super::program::Program;
use crate::ir::{Emit, Function, Int, Op, Value};

/// Expands multiplication, division, and loads and stores of anything but whole quadwords.
pub fn expand(function: &mut Function, program: &Program, level: OptLevel) {
    let roots = Roots::new(function, program);
    rewrite(function, program, &mut Expand { roots, divisions: ExpandDivisions(level) });
}

/// Expands only division, so that its pieces can leave a loop or go in lanes. Says whether there was any.
pub fn expand_divisions(function: &mut Function, program: &Program, level: OptLevel) -> bool {
    let divides = function.placed().any(|inst| matches!(inst.op, Op::Int(op) if op.is_division()));
    if divides {
        rewrite(function, program, &mut ExpandDivisions(level));
    }
    divides
}

struct ExpandDivisions(OptLevel);

impl Pass for ExpandDivisions {
    fn rewrite(
        &mut self,
        out: &mut Rewriter,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Value {
        match old[value].op {
            Op::Int(op) if op.is_division() => divide::divide(out, op, args[0], args[1], self.0),
            op => out.emit(op, old[value].width, args),
        }
    }
}

struct Expand<'p> {
    roots: Roots<'p>,
    divisions: ExpandDivisions,
}

impl Pass for Expand<'_> {
    fn rewrite(
        &mut self,
        out: &mut Rewriter,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Value {
        let op = old[value].op;
        let parts = || old.parts(value);
        match op {
            Op::Load(access) => memory::load(out, access, parts(), args[0]),
            Op::Store(access) => {
                let place = self.roots.place_at(&out.function, old[value].args[0], args[0], op);
                memory::store(out, access, parts(), &place, args[0], args[1])
            }
            Op::Int(Int::Mul) => multiply::multiply(out, args[0], args[1]),
            _ => self.divisions.rewrite(out, old, value, args),
        }
    }
}
