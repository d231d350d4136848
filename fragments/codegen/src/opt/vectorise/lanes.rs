//! The instructions that do a scalar operation in every lane of a vector.
//!
//! A lane that is narrower than a word holds the low bytes of its value. That is enough for sums and logic.
//! A comparison or a shift to the right needs operands that are known to fit.

use spu_isa::Opcode;

use crate::ir::{Bits, Emit, Function, Inst, Int, Op, Pattern, Pick, Value, Width};
use crate::opt::narrow::works_by_word;

/// The size of a lane, in bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    Byte = 1,
    Halfword = 2,
    Word = 4,
}

impl Lane {
    pub fn bytes(self) -> u32 {
        self as u32
    }

    /// How many a vector has.
    pub fn count(self) -> usize {
        16 / self as usize
    }

    fn bits(self) -> u32 {
        8 * self.bytes()
    }

    fn pick<T>(self, [byte, halfword, word]: [T; 3]) -> T {
        match self {
            Lane::Byte => byte,
            Lane::Halfword => halfword,
            Lane::Word => word,
        }
    }

    fn holds_signed(self, known: Bits) -> bool {
        known.signs > 32 - self.bits()
    }

    fn holds_unsigned(self, known: Bits) -> bool {
        known.max().unbounded_shr(self.bits()) == 0
    }

    /// The vector whose lanes have these values.
    pub fn constant(self, out: &mut impl Emit, value_of: impl Fn(u32) -> u32) -> Value {
        let low = |index: u32| u128::from(value_of(index) & u32::MAX >> (32 - self.bits()));
        out.quad((0..self.count() as u32).fold(0, |bits, index| bits << self.bits() | low(index)))
    }

    /// A scalar in every lane.
    pub fn splat(self, out: &mut impl Emit, scalar: Value) -> Value {
        let pattern = Pattern::new(|byte| Pick::Byte(4 - self.bytes() + byte % self.bytes()));
        out.permute(pattern, scalar, scalar)
    }

    /// Whether a lane tells a value from zero.
    pub fn can_test(self, known: Bits) -> bool {
        self.holds_signed(known) || self.holds_unsigned(known)
    }

    /// A mask of the lanes that are zero.
    pub fn is_zero(self, out: &mut impl Emit, vector: Value) -> Value {
        let zero = out.word(0);
        out.op(self.pick([Opcode::Ceqb, Opcode::Ceqh, Opcode::Ceq]), Width::Quad, &[vector, zero])
    }

    /// How many instructions an operation takes in such lanes, if it can be done there.
    pub fn cost(self, function: &Function, value: Value) -> Option<usize> {
        let inst = &function[value];
        let known = |position: usize| function[inst.args[position]].known;
        let shifts = || function.constant_word(inst.args[1]).is_some_and(|it| it < self.bits());
        let (is_possible, cost) = match inst.op {
            Op::Int(op) if op.is_division() => return None,
            Op::Int(Int::Mul) if self == Lane::Word => {
                (true, if known(0).signs.min(known(1).signs) > 16 { 1 } else { 3 })
            }
            Op::Int(_) | Op::SignExtend(_) if self == Lane::Word => (true, 1),
            Op::Select | Op::SignExtend(_) | Op::Int(Int::And | Int::Or | Int::Xor) => (true, 1),
            Op::Int(Int::Add | Int::Sub) => (true, self.pick([4, 1, 1])),
            Op::Int(Int::Mul) => (self == Lane::Halfword, 3),
            Op::Int(Int::Shl) => (shifts(), self.pick([2, 1, 1])),
            Op::Int(Int::ShrUnsigned) => {
                (shifts() && self.holds_unsigned(known(0)), self.pick([2, 1, 1]))
            }
            Op::Int(Int::ShrSigned) => {
                (shifts() && self == Lane::Halfword && self.holds_signed(known(0)), 1)
            }
            Op::Int(Int::Equal | Int::GreaterSigned | Int::GreaterUnsigned) => {
                let both = |holds: fn(Lane, Bits) -> bool| (0..2).all(|it| holds(self, known(it)));
                (both(Lane::holds_signed) || both(Lane::holds_unsigned), 1)
            }
            Op::Permute(pattern) => {
                let is_far =
                    |byte| matches!(pattern.pick(byte), Pick::Byte(from) if from % 16 >= 4);
                (self == Lane::Word && !(0..4).any(is_far), 1)
            }
            op => (self == Lane::Word && works_by_word(op), 1),
        };
        is_possible.then_some(cost)
    }

    /// Does the operation of `inst` on the vectors `args`.
    pub fn compute(self, out: &mut impl Emit, inst: &Inst, args: &[Value]) -> Value {
        use Opcode::*;
        let known = |position: usize| out.function()[inst.args[position]].known;
        let opcode = match inst.op {
            Op::Int(op @ (Int::Add | Int::Sub)) => return self.sum(out, op, args[0], args[1]),
            Op::Int(Int::Mul) => return self.product([known(0), known(1)], out, args[0], args[1]),
            Op::Int(Int::Shl | Int::ShrSigned | Int::ShrUnsigned) => {
                return self.shift(out, inst, args[0], args[1]);
            }
            Op::Int(Int::And) => And,
            Op::Int(Int::Or) => Or,
            Op::Int(Int::Xor) => Xor,
            Op::Int(Int::Equal) => self.pick([Ceqb, Ceqh, Ceq]),
            Op::Int(Int::GreaterSigned) if (0..2).all(|it| self.holds_signed(known(it))) => {
                self.pick([Cgtb, Cgth, Cgt])
            }
            Op::Int(Int::GreaterSigned | Int::GreaterUnsigned) => self.pick([Clgtb, Clgth, Clgt]),
            Op::Select => return out.op(Selb, Width::Quad, &[args[2], args[1], args[0]]),
            Op::SignExtend(size) => {
                let steps = [(1, Xsbh), (2, Xshw)].into_iter();
                let steps = steps.filter(|it| (size.into()..self.bytes()).contains(&it.0));
                return steps.fold(args[0], |value, it| out.op(it.1, Width::Quad, &[value]));
            }
            Op::Permute(pattern) => {
                let in_each = Pattern::new(|byte| match pattern.pick(byte % 4) {
                    Pick::Byte(from) => Pick::Byte(from + byte / 4 * 4),
                    other => other,
                });
                return out.permute(in_each, args[0], args[1]);
            }
            op => return out.emit(op, Width::Quad, args),
        };
        out.op(opcode, Width::Quad, args)
    }

    /// `a + b` or `a - b`.
    pub fn sum(self, out: &mut impl Emit, op: Int, a: Value, b: Value) -> Value {
        use Opcode::*;
        let opcode = self.pick(if op == Int::Add { [Ah, Ah, A] } else { [Sfh, Sfh, Sf] });
        let all = out.op(opcode, Width::Quad, &[b, a]);
        if self != Lane::Byte {
            return all;
        }
        // The high byte of each halfword is done again, with nothing below it to carry.
        let high = out.word(0xFF00_FF00);
        let high_of_b = out.op(And, Width::Quad, &[b, high]);
        let again = out.op(opcode, Width::Quad, &[high_of_b, a]);
        out.op(Selb, Width::Quad, &[all, again, high])
    }

    fn product(self, [left, right]: [Bits; 2], out: &mut impl Emit, a: Value, b: Value) -> Value {
        use Opcode::*;
        if self == Lane::Halfword {
            let [high, low] = [Mpyhhu, Mpyu].map(|opcode| out.op(opcode, Width::Quad, &[a, b]));
            let halves = |byte| Pick::Byte(if byte % 4 < 2 { byte + 2 } else { byte + 16 });
            return out.permute(Pattern::new(halves), high, low);
        }
        if left.signs > 16 && right.signs > 16 {
            return out.op(Mpy, Width::Quad, &[a, b]);
        }
        let mut product = out.op(Mpyu, Width::Quad, &[a, b]);
        for (x, y, known) in [(a, b, left), (b, a, right)] {
            if known.max() > 0xFFFF {
                let high = out.op(Mpyh, Width::Quad, &[x, y]);
                product = out.op(A, Width::Quad, &[product, high]);
            }
        }
        product
    }

    fn shift(self, out: &mut impl Emit, inst: &Inst, value: Value, counts: Value) -> Value {
        use Opcode::*;
        let (word, halfword) = match inst.op {
            Op::Int(Int::Shl) => (Shl, Shlhi),
            Op::Int(Int::ShrSigned) => (Rotma, Rotmahi),
            _ => (Rotm, Rothmi),
        };
        if self == Lane::Word {
            let counts =
                if word == Shl { counts } else { out.op_with(Sfi, Width::Quad, counts, 0) };
            return out.op(word, Width::Quad, &[value, counts]);
        }
        let count = out.function().constant_word(inst.args[1]).expect("its cost required that");
        let (by, kept) = if word == Shl {
            (count as i32, 0xFF << count)
        } else {
            (-(count as i32), 0xFF >> count)
        };
        let shifted = out.op_with(halfword, Width::Quad, value, by);
        if self == Lane::Halfword {
            return shifted;
        }
        let kept = self.constant(out, |_| kept);
        out.op(And, Width::Quad, &[shifted, kept])
    }
}
