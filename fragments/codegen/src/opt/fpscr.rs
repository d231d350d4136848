//! Keeps float arithmetic in its place, in programs that read or write the FPSCR.
//!
//! Elsewhere a float operation is a pure function of its operands. Here it also raises flags, and a
//! double's rounding depends on what was last written, so it must run just when the source says. A
//! fence on an operand stops it from being folded, shared or moved, and one on its result keeps it.

use spu_isa::Opcode;

use super::tidy::tidy;
use crate::ir::{AsmPiece, Function, Op, Width};

/// Whether assembly text may hold `fscrrd` or `fscrwr`.
pub fn is_named_in(text: &str) -> bool {
    text.to_ascii_lowercase().contains("fscr")
}

pub fn is_used_by(function: &Function) -> bool {
    let mut pieces = function.asms.iter().flat_map(|asm| &asm.pieces);
    pieces.any(|piece| matches!(piece, AsmPiece::Text(text) if is_named_in(text)))
        || function
            .placed()
            .any(|inst| matches!(inst.op, Op::Spu(Opcode::Fscrrd | Opcode::Fscrwr, _)))
}

pub fn fence_floats(function: &mut Function) {
    // A product that was fused into a sum must not raise flags of its own.
    tidy(function);
    for block in function.block_ids() {
        for value in std::mem::take(&mut function[block].insts) {
            if involves_fpscr(function[value].op) {
                let mut inst = function[value].clone();
                let operand = function.add_inst(Op::Fence, Width::Quad, &inst.args[..1], inst.line);
                inst.args[0] = operand;
                let result = function.add_inst(inst.op, inst.width, &inst.args, inst.line);
                function[block].insts.extend([operand, result]);
                function.replace(value, result);
                function[value].op = Op::Fence;
            }
            function[block].insts.push(value);
        }
    }
}

fn involves_fpscr(op: Op) -> bool {
    use Opcode::*;
    match op {
        Op::Spu(Fa | Fs | Fm | Fma | Fms | Fnms | Frest | Frsqest | Fi, _) => true,
        Op::Spu(Csflt | Cuflt | Cflts | Cfltu | Frds | Fesd, _) => true,
        Op::Spu(Dfa | Dfs | Dfm | Dfma | Dfms | Dfnma | Dfnms, _) => true,
        Op::Runtime(routine) => routine.0 == "__divdf3",
        _ => false,
    }
}
