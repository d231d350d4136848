//! Instructions on bytes, halfwords and words, lane by lane.

use cranelift_codegen::ir::condcodes::IntCC::{
    Equal, SignedGreaterThan, UnsignedGreaterThan, UnsignedGreaterThanOrEqual,
};
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use spu_isa::{Instruction, Opcode, Operand, Quad};

use crate::block::Body;
use crate::ir::{BYTES, HALVES, Ir, WORDS};
use crate::registers::Content;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shift {
    Left,
    Rotate,
    /// By the negative of the count, as the next is.
    Right,
    RightSigned,
}

/// The width that an instruction works in.
fn lanes(opcode: Opcode) -> Type {
    use Opcode::*;
    match opcode {
        Andbi | Orbi | Xorbi | Ceqb | Ceqbi | Cgtb | Cgtbi | Clgtb | Clgtbi => BYTES,
        Ah | Ahi | Sfh | Sfhi | Andhi | Orhi | Xorhi | Ceqh | Ceqhi | Cgth | Cgthi | Clgth
        | Clgthi | Shlh | Shlhi | Roth | Rothi | Rothm | Rothmi | Rotmah | Rotmahi | Xsbh => HALVES,
        _ => WORDS,
    }
}

/// The low bits of `value` in every lane.
fn repeated(lanes: Type, value: u32) -> Quad {
    Quad::splat(match lanes {
        BYTES => (value & 0xFF) * 0x0101_0101,
        HALVES => (value & 0xFFFF) * 0x0001_0001,
        _ => value,
    })
}

impl Body<'_, '_> {
    pub fn integer(&mut self, instruction: &Instruction) -> Content {
        use Opcode::*;
        let Instruction { opcode, rt, ra, rb, rc, imm, .. } = *instruction;
        if matches!(opcode, Ori | Ai) && imm == 0 {
            return self.path.registers.copy(self.ir, ra);
        }
        let lanes = lanes(opcode);
        let has = |operand| opcode.operands().contains(&operand);
        let a = self.vector(if opcode == Iohl { rt } else { ra });
        let b = if has(Operand::Rb) {
            self.vector(rb)
        } else {
            self.ir.constant(lanes, repeated(lanes, imm as u32))
        };
        let third = if has(Operand::Rc) { Some(rc) } else { opcode.reads_rt().then_some(rt) };
        let c = third.map_or(b, |register| self.vector(register));
        self.ir.lanewise(opcode, lanes, [a, b, c]).into()
    }
}

impl Ir<'_> {
    /// `b` stands also for the immediate, and `c` for the old `rt`.
    fn lanewise(&mut self, opcode: Opcode, lanes: Type, [a, b, c]: [Value; 3]) -> Value {
        use Opcode::*;
        match opcode {
            A | Ai | Ah | Ahi => self.add(lanes, a, b),
            Sf | Sfi | Sfh | Sfhi => self.subtract(lanes, b, a),
            Addx => self.add_with_carry(a, b, c),
            Sfx => {
                let complement = self.not(a);
                self.add_with_carry(complement, b, c)
            }
            Cg | Cgx => {
                let complement = self.not(b);
                self.carry(a, complement, (opcode == Cgx).then_some(c))
            }
            Bg => {
                let no_borrow = self.compare(UnsignedGreaterThanOrEqual, WORDS, b, a);
                self.shift_right(WORDS, no_borrow, 31)
            }
            Bgx => self.carry(b, a, Some(c)),

            Mpy | Mpyi => self.signed_product(a, b, 0x0000_FFFF),
            Mpyhh => self.signed_product(a, b, 0xFFFF_0000),
            Mpyu | Mpyui => {
                let (a, b) = (self.mask(a, 0xFFFF), self.mask(b, 0xFFFF));
                self.multiply(WORDS, a, b)
            }
            Mpyhhu => {
                let (a, b) = (self.shift_right(WORDS, a, 16), self.shift_right(WORDS, b, 16));
                self.multiply(WORDS, a, b)
            }
            Mpyh => {
                let raised = self.shift_left(WORDS, b, 16);
                self.multiply(HALVES, a, raised)
            }
            Mpys => {
                let product = self.lanewise(Mpy, lanes, [a, b, c]);
                self.shift_right_signed(WORDS, product, 16)
            }
            Mpya => self.accumulate(Mpy, [a, b, c]),
            Mpyhha => self.accumulate(Mpyhh, [a, b, c]),
            Mpyhhau => self.accumulate(Mpyhhu, [a, b, c]),

            Clz => self.leading_zeros(a),
            Cntb => {
                let a = self.cast(BYTES, a);
                self.builder.ins().popcnt(a)
            }
            Avgb => self.average(BYTES, a, b),
            Absdb => {
                let above = self.saturating_subtract(BYTES, a, b);
                let below = self.saturating_subtract(BYTES, b, a);
                self.or(above, below)
            }
            Sumb => {
                let (low, high) = (self.byte_sum(a), self.byte_sum(b));
                let high = self.shift_left(WORDS, high, 16);
                self.or(high, low)
            }
            Xsbh | Xshw => {
                let raised = self.shift_left(lanes, a, lanes.lane_bits() / 2);
                self.shift_right_signed(lanes, raised, lanes.lane_bits() / 2)
            }
            Xswd => {
                let signs = self.shift_right_signed(WORDS, a, 31);
                self.shuffle_words(a, signs, [0, 4, 2, 6])
            }

            And | Andbi | Andhi | Andi => self.and(a, b),
            Or | Orbi | Orhi | Ori | Iohl => self.or(a, b),
            Xor | Xorbi | Xorhi | Xori => self.xor(a, b),
            Andc => self.and_not(a, b),
            Orc => {
                let complement = self.not(b);
                self.or(a, complement)
            }
            Nand => self.complement(And, [a, b, c]),
            Nor => self.complement(Or, [a, b, c]),
            Eqv => self.complement(Xor, [a, b, c]),
            Selb => self.select(c, b, a),

            Shl | Shli | Shlh | Shlhi => self.shift(Shift::Left, lanes, a, b),
            Rot | Roti | Roth | Rothi => self.shift(Shift::Rotate, lanes, a, b),
            Rotm | Rotmi | Rothm | Rothmi => self.shift(Shift::Right, lanes, a, b),
            Rotma | Rotmai | Rotmah | Rotmahi => self.shift(Shift::RightSigned, lanes, a, b),

            Ceq | Ceqi | Ceqh | Ceqhi | Ceqb | Ceqbi => self.compare(Equal, lanes, a, b),
            Cgt | Cgti | Cgth | Cgthi | Cgtb | Cgtbi => {
                self.compare(SignedGreaterThan, lanes, a, b)
            }
            Clgt | Clgti | Clgth | Clgthi | Clgtb | Clgtbi => {
                self.compare(UnsignedGreaterThan, lanes, a, b)
            }
            _ => unreachable!("`{}` has no translation", opcode.mnemonic()),
        }
    }

    fn complement(&mut self, opcode: Opcode, operands: [Value; 3]) -> Value {
        let result = self.lanewise(opcode, WORDS, operands);
        self.not(result)
    }

    fn accumulate(&mut self, opcode: Opcode, operands: [Value; 3]) -> Value {
        let product = self.lanewise(opcode, WORDS, operands);
        self.add(WORDS, product, operands[2])
    }

    fn add_with_carry(&mut self, a: Value, b: Value, carry: Value) -> Value {
        let sum = self.add(WORDS, a, b);
        let carry = self.mask(carry, 1);
        self.add(WORDS, sum, carry)
    }

    /// 1 where `a` is above `b`, and the low bit of `carry_in` where they are equal.
    fn carry(&mut self, a: Value, b: Value, carry_in: Option<Value>) -> Value {
        let mut carries = self.compare(UnsignedGreaterThan, WORDS, a, b);
        if let Some(carry_in) = carry_in {
            let equal = self.compare(Equal, WORDS, a, b);
            let passed = self.and(equal, carry_in);
            carries = self.or(carries, passed);
        }
        self.mask(carries, 1)
    }

    /// The product of the halfwords that `half` covers, in the shape that Cranelift makes `pmaddwd` of.
    fn signed_product(&mut self, a: Value, b: Value, half: u32) -> Value {
        let b = self.mask(b, half);
        let [a, b] = [a, b].map(|value| self.cast(HALVES, value));
        let [low_a, low_b] = [a, b].map(|value| self.builder.ins().swiden_low(value));
        let [high_a, high_b] = [a, b].map(|value| self.builder.ins().swiden_high(value));
        let (low, high) =
            (self.multiply(WORDS, low_a, low_b), self.multiply(WORDS, high_a, high_b));
        self.builder.ins().iadd_pairwise(low, high)
    }

    /// Reads the count off the exponent of a truncated conversion.
    fn leading_zeros(&mut self, value: Value) -> Value {
        let single = self.words_to_singles(value);
        let sign_and_exponent = self.shift_right(WORDS, single, 23);
        let top = self.splat(127 + 31);
        let least = self.splat(0);
        let most = self.splat(32);
        let count = self.subtract(WORDS, top, sign_and_exponent);
        let count = self.signed_max(WORDS, count, least);
        self.signed_min(WORDS, count, most)
    }

    fn byte_sum(&mut self, value: Value) -> Value {
        let (even, odd) = (self.mask(value, 0x00FF_00FF), self.shift_right(HALVES, value, 8));
        let pairs = self.add(WORDS, even, odd);
        let (low, high) = (self.mask(pairs, 0xFFFF), self.shift_right(WORDS, pairs, 16));
        self.add(WORDS, low, high)
    }

    /// Shifts each lane by its own count, of which one bit more than the width needs is used.
    fn shift(&mut self, shift: Shift, lanes: Type, value: Value, counts: Value) -> Value {
        let width = lanes.lane_bits();
        let negated = matches!(shift, Shift::Right | Shift::RightSigned);
        let known = self.known_vector(counts);
        if let Some(counts) = known.filter(|&all| all == repeated(lanes, all.preferred())) {
            let count =
                if negated { counts.preferred().wrapping_neg() } else { counts.preferred() };
            return self.shift_by(shift, lanes, value, count % (2 * width));
        }
        if shift == Shift::Left && lanes == WORDS {
            return self.shift_by_multiplying(value, counts);
        }
        // Cranelift has no shift by a vector, so this goes through the counts bit by bit.
        let zero = self.splat(0);
        let counts = if negated { self.subtract(lanes, zero, counts) } else { counts };
        (0..width.ilog2() + u32::from(shift != Shift::Rotate)).fold(value, |value, bit| {
            let shifted = self.shift_by(shift, lanes, value, 1 << bit);
            let wanted = self.shift_left(lanes, counts, width - 1 - bit);
            self.blend(lanes, wanted, shifted, value)
        })
    }

    fn shift_by(&mut self, shift: Shift, lanes: Type, value: Value, count: u32) -> Value {
        let width = lanes.lane_bits();
        match shift {
            Shift::Rotate if count.is_multiple_of(width) => value,
            Shift::Rotate => {
                let high = self.shift_left(lanes, value, count % width);
                let low = self.shift_right(lanes, value, width - count % width);
                self.or(high, low)
            }
            Shift::RightSigned => self.shift_right_signed(lanes, value, count.min(width - 1)),
            _ if count >= width => self.splat(0),
            Shift::Left => self.shift_left(lanes, value, count),
            Shift::Right => self.shift_right(lanes, value, count),
        }
    }

    /// Makes powers of two out of exponents. 2^31 does not fit, which gives just the right bits.
    fn shift_by_multiplying(&mut self, value: Value, counts: Value) -> Value {
        let low_bits = self.mask(counts, 31);
        let exponents = self.shift_left(WORDS, low_bits, 23);
        let singles = self.offset(exponents, 1f32.to_bits());
        let powers = self.singles_to_words(singles);
        let product = self.multiply(WORDS, value, powers);
        let too_far = self.shift_left(WORDS, counts, 26);
        let zero = self.splat(0);
        self.blend(WORDS, too_far, zero, product)
    }
}
