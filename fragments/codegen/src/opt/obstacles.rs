//! What keeps a loop's iterations from being mixed, whether in lanes or in a pipeline.

use crate::analysis::loops::{Loop, Loops};
use crate::ir::{ExitKind, Function, Line, Obstacle, Op};

/// An obstacle, and where it is.
pub type Refusal = (Obstacle, Line);

/// Whether a loop has something that would keep its iterations apart even if it were one block.
pub fn stays_in_order(function: &Function, it: &Loop) -> bool {
    let stops = |op: Op| op.is_barrier() || op.is_volatile() || matches!(op, Op::Runtime(_));
    it.insts(function).any(|value| stops(function[value].op))
}

/// Requires a loop to be one block, which does nothing but compute, load and store.
pub fn check_plain(function: &Function, loops: &Loops, index: usize) -> Result<(), Refusal> {
    let it = &loops.all[index];
    for inst in it.insts(function).map(|value| &function[value]) {
        let obstacle = match inst.op {
            Op::Call(_) | Op::Runtime(_) => Obstacle::Call,
            Op::Begin(_) | Op::End(_) | Op::Effect(_) | Op::SetStackPointer => Obstacle::Local,
            op if op.is_barrier() || op == Op::Fence => Obstacle::Channel,
            op if op.is_volatile() => Obstacle::Volatile,
            _ => continue,
        };
        return Err((obstacle, inst.line));
    }
    if let [(first, _), _, ..] = loops.exits(function, index)[..] {
        return Err((Obstacle::Exit, function[first].exit.line));
    }
    let exit = &function[it.header].exit;
    match exit.kind {
        ExitKind::Branch { .. } if it.blocks.len() == 1 => Ok(()),
        _ => Err((Obstacle::Branch, exit.line)),
    }
}
