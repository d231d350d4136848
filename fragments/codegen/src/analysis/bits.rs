//! Known bits: what each operation does to them, and alignment around loops.

use spu_isa::Opcode;

use super::cfg::Cfg;
use crate::ir::{Bits, Function, Int, Op, Pattern, Pick, Value};
use crate::program::Program;

/// What is known of an operation's result, from what is known of its arguments.
pub fn infer(function: &Function, program: &Program, op: Op, args: &[Value]) -> Bits {
    let arg = |index: usize| function[args[index]].known;
    match op {
        Op::Constant(bits) => Bits::exactly((bits >> 96) as u32),
        Op::Address(symbol, offset) => Bits::congruent(offset as u32, program.alignment(symbol)),
        Op::SlotAddress(slot) => Bits::congruent(0, function[slot].align),
        Op::EntryStack | Op::StackPointer | Op::AboveCallArea => Bits::congruent(0, 16),
        Op::Aligned => Bits::congruent(0, 16),
        Op::Copy | Op::Within(_) => arg(0),
        Op::Int(op) => of_int(op, arg(0), arg(1)),
        Op::SignExtend(bytes) => {
            let spare = 32 - 8 * u32::from(bytes);
            shift_right_signed(shift_left(arg(0), spare), spare)
        }
        Op::Select => arg(1).either(arg(2)),
        Op::Permute(pattern) => of_permute(&pattern, [arg(0), arg(1)]),
        Op::Spu(opcode, _) => match opcode {
            Opcode::Fceq | Opcode::Fcgt | Opcode::Fcmeq | Opcode::Fcmgt => Bits::MASK,
            Opcode::Ceq | Opcode::Cgt | Opcode::Clgt => Bits::MASK,
            Opcode::Cg | Opcode::Bg => Bits::at_most(1),
            Opcode::Gb => Bits::at_most(15),
            Opcode::Gbh => Bits::at_most(0xFF),
            Opcode::Gbb => Bits::at_most(0xFFFF),
            Opcode::Clz => Bits::at_most(32),
            Opcode::Mpyh => Bits::congruent(0, 1 << 16),
            Opcode::Mpyu => multiply(low_half(arg(0)), low_half(arg(1))),
            Opcode::Mpy if arg(0).signs > 16 && arg(1).signs > 16 => multiply(arg(0), arg(1)),
            Opcode::And => of_int(Int::And, arg(0), arg(1)),
            _ => Bits::UNKNOWN,
        },
        _ => Bits::UNKNOWN,
    }
}

fn low_half(bits: Bits) -> Bits {
    of_int(Int::And, bits, Bits::exactly(0xFFFF))
}

pub fn of_int(op: Int, a: Bits, b: Bits) -> Bits {
    let signs = a.signs.min(b.signs);
    let count = b.value().map(|count| count & 63).filter(|&count| count < 32);
    let are_non_negative = a.is_non_negative() && b.is_non_negative();
    match (op, count) {
        (Int::Add, _) => add(a, b, 0),
        (Int::Sub, _) => add(a, Bits { zeros: b.ones, ones: b.zeros, ..b }, 1),
        (Int::Mul, _) => multiply(a, b),
        (Int::And, _) => Bits::new(a.zeros | b.zeros, a.ones & b.ones).with_signs(signs),
        (Int::Or, _) => Bits::new(a.zeros & b.zeros, a.ones | b.ones).with_signs(signs),
        (Int::Xor, _) => {
            let zeros = a.zeros & b.zeros | a.ones & b.ones;
            Bits::new(zeros, a.zeros & b.ones | a.ones & b.zeros).with_signs(signs)
        }
        (Int::Shl, Some(count)) => shift_left(a, count),
        (Int::ShrSigned, Some(count)) => shift_right_signed(a, count),
        (Int::ShrUnsigned, Some(count)) => Bits::new(!(a.max() >> count), a.ones >> count),
        (Int::Shl, None) => Bits::UNKNOWN,
        (Int::ShrSigned, None) => Bits::UNKNOWN.with_signs(a.signs),
        (Int::ShrUnsigned, None) => Bits::at_most(a.max()),
        (Int::DivUnsigned, _) => Bits::at_most(a.max() / b.ones.max(1)),
        (Int::RemUnsigned, _) => Bits::at_most(a.max().min(b.max().wrapping_sub(1))),
        (Int::DivSigned, _) if are_non_negative => of_int(Int::DivUnsigned, a, b),
        (Int::RemSigned, _) if are_non_negative => of_int(Int::RemUnsigned, a, b),
        (Int::DivSigned, _) => Bits::UNKNOWN.with_signs(a.signs - 1),
        (Int::RemSigned, _) => Bits::UNKNOWN.with_signs(a.signs.max(b.signs)),
        (Int::Equal | Int::GreaterSigned | Int::GreaterUnsigned, _) => Bits::MASK,
    }
}

/// A bit of the sum is known where both operands' are, and the least and greatest sums carry alike.
fn add(a: Bits, b: Bits, carry: u32) -> Bits {
    let least = a.ones.wrapping_add(b.ones).wrapping_add(carry);
    let greatest = a.max().wrapping_add(b.max()).wrapping_add(carry);
    let known = (a.zeros | a.ones) & (b.zeros | b.ones) & !(least ^ greatest);
    Bits::new(!least & known, least & known).with_signs(a.signs.min(b.signs) - 1)
}

fn multiply(a: Bits, b: Bits) -> Bits {
    let low_zeros = (a.zeros.trailing_ones() + b.zeros.trailing_ones()).min(31);
    let high = a.max().checked_mul(b.max()).map_or(Bits::UNKNOWN, Bits::at_most);
    high.both(Bits::congruent(0, 1 << low_zeros)).with_signs((a.signs + b.signs).saturating_sub(33))
}

fn shift_left(a: Bits, count: u32) -> Bits {
    Bits::new(!(a.max() << count), a.ones << count).with_signs(a.signs.saturating_sub(count))
}

fn shift_right_signed(a: Bits, count: u32) -> Bits {
    let shift = |bits: u32| (bits as i32 >> count) as u32;
    Bits::new(shift(a.zeros), shift(a.ones)).with_signs(a.signs + count)
}

fn of_permute(pattern: &Pattern, sources: [Bits; 2]) -> Bits {
    let (mut zeros, mut ones) = (0, 0);
    for byte in 0..4 {
        let (byte_zeros, byte_ones) = match pattern.pick(byte) {
            Pick::Zero => (0xFF, 0),
            Pick::Byte(from) if from % 16 < 4 => {
                let (source, shift) = (sources[from as usize / 16], 24 - 8 * (from % 16));
                (source.zeros >> shift & 0xFF, source.ones >> shift & 0xFF)
            }
            _ => (0, 0),
        };
        (zeros, ones) = (zeros << 8 | byte_zeros, ones << 8 | byte_ones);
    }
    Bits::new(zeros, ones)
}

/// Finds the low four bits of values that go round loops, which a single pass must take as unknown.
/// It supposes that they stay as they start, and takes back what an edge disproves.
pub fn propagate_alignment(function: &mut Function, program: &Program) {
    const ROUNDS: usize = 16;
    let cfg = Cfg::new(function);
    if !cfg.order.iter().any(|&block| cfg.starts_cycle(block)) {
        return;
    }
    let proven: Vec<Bits> = function.insts.iter().map(|inst| inst.known).collect();
    for round in 0..ROUNDS {
        let mut changed = round == 0;
        for &block in &cfg.order {
            for position in 0..function[block].params.len() {
                let edges = cfg.incoming(block).iter();
                let arriving = edges
                    .filter(|&&(from, _)| round > 0 || !cfg.is_backward(from, block))
                    .map(|&(from, index)| {
                        function[function[from].exit.edges[index].args[position]].known
                    });
                let Some((residue, modulus)) = arriving.reduce(Bits::either).map(Bits::residue)
                else {
                    continue;
                };
                let param = function[block].params[position];
                let known = proven[param.index()].both(Bits::congruent(residue, modulus));
                changed |= std::mem::replace(&mut function[param].known, known) != known;
            }
            for position in 0..function[block].insts.len() {
                let value = function[block].insts[position];
                let known = infer(function, program, function[value].op, &function[value].args);
                function[value].known = proven[value.index()].both(known);
            }
        }
        if !changed {
            return;
        }
    }
    for (inst, known) in function.insts.iter_mut().zip(proven) {
        inst.known = known;
    }
}
