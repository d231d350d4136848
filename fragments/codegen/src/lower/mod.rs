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
    rewrite(function, program, &mut Expand { roots, level });
}

struct Expand<'p> {
    roots: Roots<'p>,
    level: OptLevel,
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
            Op::Int(op) if op.is_division() => {
                divide::divide(out, op, args[0], args[1], self.level)
            }
            _ => out.emit(op, old[value].width, args),
        }
    }
}
