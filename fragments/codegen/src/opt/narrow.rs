//! Finds which bytes of each value matter, and drops the work that makes the others.
//!
//! So a quadword that is wholly overwritten is not loaded first, and a byte is not extended only to be
//! stored.

use spu_isa::Opcode;

use crate::analysis::cfg::Cfg;
use crate::ir::{Access, Bits, Function, Int, Op, Pattern, Pick, Value, Width};

/// A set of a register's bytes: bit `i` for byte `i`.
type Bytes = u16;

const WORD: Bytes = 0xF;
const LOW_HALFWORDS: Bytes = 0xCCCC;
const ALL: Bytes = Bytes::MAX;

pub fn narrow(function: &mut Function) {
    let needed = find_needed(function);
    for (value, needed) in (0..).map(Value).zip(needed).filter(|&(_, needed)| needed != 0) {
        if needed & WORD != WORD {
            function[value].known = Bits::UNKNOWN;
        }
        match function[value].op {
            Op::Permute(pattern) => {
                let pick =
                    |byte| if needed >> byte & 1 == 1 { pattern.pick(byte) } else { Pick::Any };
                function[value].op = Op::Permute(Pattern::new(pick));
            }
            Op::Select | Op::Parameter => {
                let width = Width::holding(16 - needed.leading_zeros());
                function[value].width = function[value].width.min(width);
            }
            Op::SignExtend(size) if needed & WORD & !slot_of(size.into()) == 0 => {
                function.replace(value, function[value].args[0]);
            }
            Op::Spu(Opcode::Xshw, _) if needed & !LOW_HALFWORDS == 0 => {
                function.replace(value, function[value].args[0]);
            }
            Op::Int(Int::And) => {
                if let Some((source, mask)) = function.with_constant(value, Int::And)
                    && needed & nonzero_bytes(!mask) == 0
                {
                    function.replace(value, source);
                }
            }
            _ => {}
        }
    }
}

/// For each value, the bytes that anything depends on.
pub fn find_needed(function: &Function) -> Vec<Bytes> {
    let cfg = Cfg::new(function);
    let mut param_of = vec![None; function.insts.len()];
    let mut pending: Vec<(Value, Bytes)> = Vec::new();
    for block in function.block_ids() {
        let data = &function[block];
        for (position, param) in data.params.iter().enumerate() {
            param_of[param.index()] = Some((block, position));
        }
        let effects = data.insts.iter().filter(|&&value| function[value].op.has_effect());
        pending.extend(effects.chain(&data.exit.args).map(|&value| (value, ALL)));
    }
    let mut needed = vec![0; function.insts.len()];
    while let Some((value, more)) = pending.pop() {
        if more & !needed[value.index()] == 0 {
            continue;
        }
        needed[value.index()] |= more;
        let bytes = needed[value.index()];
        if let Some((block, position)) = param_of[value.index()] {
            let edges =
                cfg.incoming(block).iter().map(|&(from, index)| &function[from].exit.edges[index]);
            pending.extend(edges.map(|edge| (edge.args[position], bytes)));
        }
        let args = function[value].args.iter().enumerate();
        pending.extend(
            args.map(|(position, &arg)| (arg, needed_of(function, value, position, bytes))),
        );
    }
    needed
}

/// The bytes of an argument that these bytes of the result depend on.
fn needed_of(function: &Function, value: Value, position: usize, result: Bytes) -> Bytes {
    let inst = &function[value];
    match (inst.op, position) {
        (Op::Permute(pattern), _) => pattern.picks().fold(0, |bytes, (byte, pick)| match pick {
            Pick::Byte(from) if result >> byte & 1 == 1 && from as usize / 16 == position => {
                bytes | 1 << (from % 16)
            }
            _ => bytes,
        }),
        (Op::Select, 1 | 2) | (Op::Copy, _) => result,
        (Op::Int(Int::And), 0) if let Some(mask) = function.constant_word(inst.args[1]) => {
            result & nonzero_bytes(mask)
        }
        (Op::Int(Int::And | Int::Or | Int::Xor), _) => result & WORD,
        // Carries run only towards byte 0.
        (Op::Int(Int::Add | Int::Sub | Int::Mul), _) | (Op::Int(Int::Shl), 0) => {
            WORD & ALL << result.trailing_zeros()
        }
        (Op::Count(_), _) if function[inst.args[position]].width == Width::Word => WORD,
        (Op::SignExtend(size), _) => slot_of(size.into()),
        (Op::Store(access), 1) => slot_of(access.size.into()),
        (Op::Int(_) | Op::Within(_) | Op::Select | Op::Load(_) | Op::LoadQuad { .. }, _) => WORD,
        (Op::Store(_) | Op::StoreQuad { .. }, 0) => WORD,
        (Op::Spu(Opcode::Shufb, _), 0) => match function[inst.args[2]].op {
            Op::Spu(Opcode::Cbd, _) => slot_of(1),
            Op::Spu(Opcode::Chd, _) => slot_of(2),
            Op::Spu(Opcode::Cwd, _) => WORD,
            _ => ALL,
        },
        (Op::Spu(Opcode::Mpy | Opcode::Mpyu, _), _) => {
            LOW_HALFWORDS & if is_preferred_word(result) { WORD } else { ALL }
        }
        (Op::Spu(..), _) if is_preferred_word(result) && works_by_word(inst.op) => WORD,
        _ => ALL,
    }
}

pub fn is_preferred_word(bytes: Bytes) -> bool {
    bytes & !WORD == 0
}

/// Whether it is an instruction each word of whose result comes from that word of its operands, in the
/// same way.
pub fn works_by_word(op: Op) -> bool {
    use Opcode::*;
    let Op::Spu(opcode, _) = op else { return false };
    matches!(opcode, Fa | Fs | Fm | Fma | Fms | Fnms | Frest | Frsqest | Fi)
        || matches!(opcode, Fcgt | Fceq | Fcmgt | Fcmeq | Csflt | Cflts | Cuflt | Cfltu)
        || matches!(opcode, A | Ai | Sf | Sfi | Cg | Bg | Clz | Mpy | Mpyu | Mpyh | Mpyhhu)
        || matches!(opcode, And | Andi | Andc | Or | Ori | Orc | Nor | Xor | Xori | Selb)
        || matches!(opcode, Ceq | Ceqi | Cgt | Cgti | Clgt | Clgti)
        || matches!(opcode, Shl | Shli | Rot | Roti | Rotm | Rotmi | Rotma | Rotmai)
}

/// The preferred slot of a datum of this size.
fn slot_of(size: u32) -> Bytes {
    (((1u32 << size) - 1) << Access::position(size)) as Bytes
}

fn nonzero_bytes(word: u32) -> Bytes {
    (0..4).filter(|&byte| word.to_be_bytes()[byte] != 0).fold(0, |bytes, byte| bytes | 1 << byte)
}
