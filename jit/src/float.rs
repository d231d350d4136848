//! Single precision.
//!
//! Generated code runs with the host set to truncate and to treat denormals as zero. The host then
//! differs from the SPU in two ways. Its zeros can be negative, which adding 0 mends. And it has
//! infinities and NaNs where the SPU has one more binade: any operand or result up there leaves a
//! result of at least [`LIMIT`], which a guard catches. Instructions that are known to meet such numbers
//! take a longer way that is exact for all. No flag of the FPSCR is raised.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use spu_isa::{Class, Instruction, Opcode, Quad};

use crate::block::Body;
use crate::frame::Frame;
use crate::ir::{DOUBLES, DOUBLEWORDS, Ir, SINGLES, WORDS};
use crate::registers::{Content, Kind};

const SIGN: u32 = 0x8000_0000;
const EXPONENT: u32 = 0x7F80_0000;
const FRACTION: u32 = 0x007F_FFFF;
const ONE: u32 = 1f32.to_bits();
/// The largest IEEE single, which is also what an overflow truncates to.
const LIMIT: u32 = f32::MAX.to_bits();

/// Whether the host's arithmetic can be trusted with all four singles.
pub fn is_ordinary(singles: Quad) -> bool {
    singles.words().iter().all(|single| single & !SIGN < LIMIT)
}

/// Whether the instruction stops generated code when an operand or its result is not ordinary, unless
/// it is marked [extreme](crate::Node::extreme). A compare's result does not count.
pub fn is_guarded(opcode: Opcode) -> bool {
    use Opcode::*;
    opcode.class() == Class::Single || matches!(opcode, Fceq | Fcgt | Fcmeq | Fcmgt)
}

/// Whether the SPU may raise a flag of the FPSCR where generated code does not.
pub fn raises_flags(opcode: Opcode) -> bool {
    use Opcode::*;
    opcode.class() == Class::Single || matches!(opcode, Frest | Frsqest | Fi | Csflt | Cuflt)
}

fn power_of_two(exponent: i32) -> u32 {
    ((127 + exponent) as u32) << 23
}

impl Body<'_, '_> {
    /// `None` if the instruction is of another kind.
    pub fn float(&mut self, instruction: &Instruction, extreme: bool) -> Option<Content> {
        use Opcode::*;
        let Instruction { opcode, ra, rb, imm: scale, .. } = *instruction;
        Some(match opcode {
            Fa | Fs | Fm | Fma | Fms | Fnms => self.arithmetic(instruction, extreme),
            Fceq | Fcgt | Fcmeq | Fcmgt => self.comparison(instruction, extreme).into(),
            Frest | Frsqest => self.estimate(opcode == Frsqest, ra).into(),
            Fi => {
                let (operand, estimate) = (self.vector(ra), self.vector(rb));
                self.ir.interpolate(operand, estimate).into()
            }
            Csflt | Cuflt => {
                let words = self.vector(ra);
                Content::vector(self.ir.convert_words(words, opcode == Csflt, scale), Kind::Singles)
            }
            Cflts => {
                let singles = self.vector(ra);
                self.ir.convert_to_signed(singles, scale).into()
            }
            Cfltu => {
                let singles = self.vector(ra);
                self.ir.convert_to_unsigned(singles, scale).into()
            }
            _ => return None,
        })
    }

    fn operands(&mut self, instruction: &Instruction) -> Vec<Value> {
        instruction.reads().map(|it| self.path.registers.singles(self.ir, it)).collect()
    }

    fn guard(&mut self, singles: Value) {
        let doubled = self.ir.add(WORDS, singles, singles);
        let largest = self.largest.map_or(doubled, |old| self.ir.unsigned_max(WORDS, old, doubled));
        self.largest = Some(largest);
    }

    /// Fails the segment unless all that it guarded was ordinary.
    pub fn test_floats(&mut self) {
        if let Some(doubled) = self.largest.take() {
            let largest = self.ir.shift_right(WORDS, doubled, 1);
            let beyond = self.ir.offset(largest, SIGN - LIMIT);
            let lanes = self.ir.signs(WORDS, beyond);
            self.fail_if(lanes);
        }
    }

    fn arithmetic(&mut self, instruction: &Instruction, extreme: bool) -> Content {
        let operands = self.operands(instruction);
        if extreme {
            return self.ir.exact_arithmetic(instruction.opcode, &operands).into();
        }
        let result = self.ir.host_arithmetic(instruction.opcode, SINGLES, &operands);
        self.guard(result);
        Content::vector(result, Kind::RawSingles)
    }

    fn comparison(&mut self, instruction: &Instruction, extreme: bool) -> Value {
        let signed = matches!(instruction.opcode, Opcode::Fceq | Opcode::Fcgt);
        let equal = matches!(instruction.opcode, Opcode::Fceq | Opcode::Fcmeq);
        let [a, b] = [instruction.ra, instruction.rb].map(|register| {
            let singles = self.path.registers.singles(self.ir, register);
            if extreme {
                return self.ir.rank(singles, signed);
            }
            if !matches!(self.path.registers.kind(register), Kind::Singles | Kind::RawSingles) {
                self.guard(singles);
            }
            if signed { singles } else { self.ir.mask(singles, !SIGN) }
        });
        match (extreme, equal) {
            (true, true) => self.ir.compare(IntCC::Equal, WORDS, a, b),
            (true, false) => self.ir.compare(IntCC::SignedGreaterThan, WORDS, a, b),
            (false, true) => self.ir.float_compare(FloatCC::Equal, a, b),
            (false, false) => self.ir.float_compare(FloatCC::GreaterThan, a, b),
        }
    }

    fn estimate(&mut self, root: bool, register: u8) -> Value {
        let operand = self.vector(register);
        let ir = &mut *self.ir;
        let (field, zero) = (ir.mask(operand, EXPONENT), ir.splat(0));
        let (table, rows, leading) = if root {
            let (half, top) = (ir.shift_right(WORDS, field, 1), ir.splat(190 << 23));
            (offset_of!(Frame, reciprocal_roots), 64, {
                let difference = ir.subtract(WORDS, top, half);
                ir.mask(difference, EXPONENT)
            })
        } else {
            let top = ir.splat(253 << 23);
            let difference = ir.subtract(WORDS, top, field);
            let (exponent, sign) = (ir.signed_max(WORDS, difference, zero), ir.mask(operand, SIGN));
            (offset_of!(Frame, reciprocals), 32, ir.or(exponent, sign))
        };
        let of_zero = ir.compare(IntCC::Equal, WORDS, field, zero);
        let of_zero = ir.mask(of_zero, EXPONENT);
        let leading = ir.or(leading, of_zero);

        let offsets = ir.shift_right(WORDS, operand, 16);
        let offsets = ir.mask(offsets, 4 * (rows - 1));
        let fractions = (0..4).fold(zero, |fractions, lane| {
            let offset = ir.lane(offsets, lane);
            let place = ir.index(self.environment.frame.at(table), offset);
            let fraction = ir.load(I32, place);
            ir.builder.ins().insertlane(fractions, fraction, lane)
        });
        ir.or(leading, fractions)
    }
}

impl Ir<'_> {
    fn host_arithmetic(&mut self, opcode: Opcode, lanes: Type, operands: &[Value]) -> Value {
        match (opcode, operands) {
            (Opcode::Fa, &[a, b]) => self.float_add(lanes, a, b),
            (Opcode::Fs, &[a, b]) => self.float_subtract(lanes, a, b),
            (Opcode::Fm, &[a, b]) => self.float_multiply(lanes, a, b),
            (Opcode::Fma, &[a, b, c]) => self.multiply_add(lanes, [a, b, c]),
            (Opcode::Fms, &[a, b, c]) => {
                let negated = self.float_negate(lanes, c);
                self.multiply_add(lanes, [a, b, negated])
            }
            (Opcode::Fnms, &[a, b, c]) => {
                let negated = self.float_negate(lanes, a);
                self.multiply_add(lanes, [negated, b, c])
            }
            _ => unreachable!("`{}` is not arithmetic", opcode.mnemonic()),
        }
    }

    /// Works in doubles whose exponent fields are those of the singles. They are 2^896 times too
    /// small, so they turn denormal just where the singles do, and one factor of a product must be
    /// scaled up. Truncating twice is the same as truncating once.
    fn exact_arithmetic(&mut self, opcode: Opcode, operands: &[Value]) -> Value {
        let doubleword = |bits: u64| Quad::from_u128(u128::from(bits) << 64 | u128::from(bits));
        let [low, high] = [false, true].map(|high| {
            let widen = |&singles: &Value| {
                let words = self.cast(WORDS, singles);
                let ins = self.builder.ins();
                let wide = if high { ins.swiden_high(words) } else { ins.swiden_low(words) };
                let placed = self.shift_left(DOUBLEWORDS, wide, 29);
                let not_sign_copies = self.constant(DOUBLEWORDS, doubleword(!(7 << 60)));
                self.and(placed, not_sign_copies)
            };
            let mut doubles: Vec<Value> = operands.iter().map(widen).collect();
            if !matches!(opcode, Opcode::Fa | Opcode::Fs) {
                let scale = self.constant(DOUBLES, doubleword((1023 + 896) << 52));
                doubles[0] = self.float_multiply(DOUBLES, doubles[0], scale);
            }
            self.host_arithmetic(opcode, DOUBLES, &doubles)
        });
        let tops = self.shuffle_words(low, high, [1, 3, 5, 7]);
        let [low, high] = [low, high].map(|doubles| self.shift_right(DOUBLEWORDS, doubles, 29));
        let middles = self.shuffle_words(low, high, [0, 2, 4, 6]);
        let size = self.mask(tops, !SIGN);
        let (nonzero, overflow) = (self.exceeds(size, 0), self.exceeds(size, (256 << 20) - 1));
        let (magnitude, sign) = (self.or(middles, overflow), self.splat(SIGN));
        let result = self.select(sign, tops, magnitude);
        self.and(result, nonzero)
    }

    /// Integers that compare as the singles do, or as their magnitudes.
    fn rank(&mut self, singles: Value, signed: bool) -> Value {
        let magnitude = self.mask(singles, !SIGN);
        let normal = self.exceeds(magnitude, FRACTION);
        let magnitude = self.and(magnitude, normal);
        if !signed {
            return magnitude;
        }
        let negative = self.shift_right_signed(WORDS, singles, 31);
        let flipped = self.xor(magnitude, negative);
        self.subtract(WORDS, flipped, negative)
    }

    /// `fi`. The significand, near 1, takes one fused step; the exponent is added as an integer.
    fn interpolate(&mut self, operand: Value, estimate: Value) -> Value {
        let (base, one) = (self.mask(estimate, 0x1FFF << 10), self.splat(ONE));
        let base = self.or(base, one);
        let [step, y] = [(estimate, 0x3FF), (operand, 0x7_FFFF)].map(|(source, field)| {
            let field = self.mask(source, field);
            self.words_to_singles(field)
        });
        let unit = self.splat(SIGN | power_of_two(-32));
        let y = self.float_multiply(SINGLES, y, unit);
        let significand = self.multiply_add(SINGLES, [step, y, base]);
        let exponent = self.mask(estimate, EXPONENT);
        let exponent = self.subtract(WORDS, exponent, one);
        let magnitude = self.add(WORDS, significand, exponent);
        let (normal, sign) = (self.exceeds(magnitude, FRACTION), self.mask(estimate, SIGN));
        let result = self.or(magnitude, sign);
        self.and(result, normal)
    }

    fn scaled(&mut self, singles: Value, exponent: i32) -> Value {
        if exponent == 0 {
            return singles;
        }
        let factor = self.splat(power_of_two(exponent));
        self.float_multiply(SINGLES, singles, factor)
    }

    fn convert_words(&mut self, words: Value, signed: bool, scale: i32) -> Value {
        let singles = if signed {
            self.words_to_singles(words)
        } else {
            let (high, low) = (self.shift_right(WORDS, words, 16), self.mask(words, 0xFFFF));
            let [high, low] = [high, low].map(|half| self.words_to_singles(half));
            let weight = self.splat(power_of_two(16));
            self.multiply_add(SINGLES, [high, weight, low])
        };
        self.scaled(singles, -scale)
    }

    /// What does not fit comes out as 0x80000000, which is right unless the operand was positive.
    fn convert_to_signed(&mut self, singles: Value, scale: i32) -> Value {
        let scaled = self.scaled(singles, scale);
        let words = self.singles_to_words(scaled);
        let wrong_sign = self.and_not(words, singles);
        let flip = self.shift_right_signed(WORDS, wrong_sign, 31);
        self.xor(words, flip)
    }

    /// From 2^31 up, the top bit is the host's mark of what does not fit, and the rest is converted apart.
    fn convert_to_unsigned(&mut self, singles: Value, scale: i32) -> Value {
        let zero = self.splat(0);
        let positive = self.signed_max(WORDS, singles, zero);
        let saturated = self.exceeds(positive, power_of_two(32 - scale) - 1);
        let (scaled, top) = (self.scaled(positive, scale), self.splat(power_of_two(31)));
        let (words, excess) =
            (self.singles_to_words(scaled), self.float_subtract(SINGLES, scaled, top));
        let (large, excess) =
            (self.shift_right_signed(WORDS, words, 31), self.singles_to_words(excess));
        let excess = self.and(excess, large);
        let words = self.or(words, excess);
        self.or(words, saturated)
    }
}
