//! Single precision.
//!
//! Generated code runs with the host set to truncate and to treat denormals as zero. The host then
//! differs from the SPU in two ways. Its zeros can be negative, which adding 0 mends. And it has
//! infinities and NaNs where the SPU has one more binade: any operand or result up there leaves a
//! result of at least [`LIMIT`], which a guard catches. Another guard catches operands that could
//! [underflow](crate::underflow), so arithmetic that passes both raises no new flag of the FPSCR.
//! A segment with much arithmetic may [read the host's flags](crate::Options::reads_host_flags) once
//! instead. It then guards only the operands that it has not made, against denormals, and the results that
//! no other arithmetic uses, since an infinity or a NaN always leads to another.
//! Instructions that are known to fail them take a longer way, whose results and flags are exact for all. A sum
//! that fails only the second keeps the host's result: scalar code makes many, of the addresses in its spare lanes.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use spu_isa::semantics::Fpscr;
use spu_isa::{Class, Instruction, Opcode, Quad};

use crate::block::Body;
use crate::frame::Frame;
use crate::host::FLAG_READER;
use crate::ir::{DOUBLES, DOUBLEWORDS, Ir, SINGLES, WORDS};
use crate::registers::{Content, Kind};
use crate::underflow::{Grain, Margins};

const SIGN: u32 = 0x8000_0000;
const EXPONENT: u32 = 0x7F80_0000;
const FRACTION: u32 = 0x007F_FFFF;
/// A double's exponent bias less a single's.
const REBIAS: u32 = 1023 - 127;
const ONE: u32 = 1f32.to_bits();
/// The largest IEEE single, which is also what an overflow truncates to.
const LIMIT: u32 = f32::MAX.to_bits();

/// Reading the host's flags costs about as much as guarding so many instructions.
const WORTH_HOST_FLAGS: usize = 6;

/// Whether one of the singles is so small, though not denormal, that arithmetic is likely to underflow.
pub fn is_tiny(singles: Quad) -> bool {
    singles.words().iter().any(|single| (1..power_of_two(-100)).contains(&(single & EXPONENT)))
}

/// Whether the host's arithmetic can be trusted with all four singles.
pub fn is_ordinary(singles: Quad) -> bool {
    singles.words().iter().all(|single| single & !SIGN < LIMIT)
}

/// Whether the instruction stops generated code when an operand or its result is not ordinary, unless
/// it is marked [extreme](crate::Node::extreme). A compare's result does not count, and arithmetic
/// also stops at an operand that the [`Margins`] do not admit, unless it is among the
/// [tiny sums](crate::Node::tiny_sums).
pub fn is_guarded(opcode: Opcode) -> bool {
    use Opcode::*;
    opcode.class() == Class::Single || matches!(opcode, Fceq | Fcgt | Fcmeq | Fcmgt)
}

/// Whether it can raise a flag of the FPSCR. A conversion cannot, with the scales that are compiled.
pub(crate) fn raises_flags(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode.class(), Class::Single | Class::Double)
        || matches!(opcode, Frest | Frsqest | Fi)
}

/// What a segment has gathered of its floats.
#[derive(Default)]
pub(crate) struct Floats {
    reads_host_flags: bool,
    /// Twice the largest magnitude among the guarded results.
    largest: Option<Value>,
    /// The least distance of a guarded operand from the start of the margins.
    least: Option<Value>,
    /// The flags that it raises, laid out as in the FPSCR.
    raised: Option<Value>,
}

/// The result of an instruction that may raise flags.
struct Flagged {
    singles: Value,
    flags: Value,
}

/// How many of its first operands it multiplies.
fn factor_count(opcode: Opcode) -> usize {
    use Opcode::*;
    if matches!(opcode, Fm | Fma | Fms | Fnms) { 2 } else { 0 }
}

fn power_of_two(exponent: i32) -> u32 {
    ((127 + exponent) as u32) << 23
}

impl Body<'_, '_> {
    /// Chooses how to check the arithmetic of a segment, which starts at `first`.
    pub fn begin_floats(&mut self, first: usize, instructions: &[Instruction]) {
        let ordinary = (first..)
            .zip(instructions)
            .filter(|(index, it)| self.is_ordinary_arithmetic(it, *index));
        self.floats.reads_host_flags = FLAG_READER.is_some()
            && self.environment.options.reads_host_flags
            && ordinary.count() >= WORTH_HOST_FLAGS;
    }

    fn is_ordinary_arithmetic(&self, instruction: &Instruction, index: usize) -> bool {
        use Opcode::*;
        matches!(instruction.opcode, Fa | Fs | Fm | Fma | Fms | Fnms)
            && (self.node.extreme | self.node.tiny_sums) >> index & 1 == 0
    }

    /// `None` if the instruction is of another kind.
    pub fn float(&mut self, instruction: &Instruction, index: usize) -> Option<Content> {
        use Opcode::*;
        let extreme = self.is_extreme(index);
        let Instruction { opcode, ra, rb, imm: scale, .. } = *instruction;
        Some(match opcode {
            Fa | Fs | Fm | Fma | Fms | Fnms => self.arithmetic(instruction, index),
            Fceq | Fcgt | Fcmeq | Fcmgt => self.comparison(instruction, extreme).into(),
            Frest | Frsqest => self.estimate(opcode == Frsqest, ra).into(),
            Fi => {
                let operand = self.path.registers.unsigned(self.ir, ra);
                let estimate = self.vector(rb);
                let result = self.ir.interpolate(operand, estimate);
                self.raise(result.flags);
                result.singles.into()
            }
            Csflt | Cuflt => {
                let words = self.vector(ra);
                let singles = self.ir.convert_words(words, opcode == Csflt, scale);
                Content::vector(singles, Kind::Singles).with_grain(Grain::of_scaled_integers(scale))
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

    /// Guards against being too large, and gives twice the magnitudes.
    fn guard(&mut self, singles: Value) -> Value {
        let doubled = self.ir.add(WORDS, singles, singles);
        let old = self.floats.largest;
        self.floats.largest =
            Some(old.map_or(doubled, |old| self.ir.unsigned_max(WORDS, old, doubled)));
        doubled
    }

    /// Guards an operand against being too small, unless it is known to have the `needed` grain.
    fn guard_grain(&mut self, register: u8, singles: Value, needed: Grain) {
        if self.path.registers.grain(register) >= needed {
            return;
        }
        let doubled = self.ir.add(WORDS, singles, singles);
        self.guard_margin(doubled);
        self.path.registers.mark_as_factor(register);
    }

    fn guard_margin(&mut self, doubled: Value) {
        let start = self.margin(offset_of!(Margins, start));
        let mut least = self.ir.subtract(WORDS, doubled, start);
        if let Some(old) = self.floats.least {
            least = self.ir.unsigned_min(WORDS, old, least);
        }
        self.floats.least = Some(least);
    }

    /// Whether ordinary arithmetic later in the segment has what instruction `index` leaves in `register`
    /// among its `first` operands.
    fn is_used_later(&self, register: u8, index: usize, first: fn(Opcode) -> usize) -> bool {
        for (later, instruction) in self.rest_of_segment(index) {
            let mut operands = instruction.reads().take(first(instruction.opcode));
            if self.is_ordinary_arithmetic(instruction, later) && operands.any(|it| it == register)
            {
                return true;
            }
            if instruction.writes() == Some(register) {
                break;
            }
        }
        false
    }

    fn margin(&mut self, field: usize) -> Value {
        self.ir.load(WORDS, self.environment.frame.at(offset_of!(Frame, margins) + field))
    }

    /// Fails the segment unless all that it guarded was ordinary.
    pub fn test_floats(&mut self) {
        // Only arithmetic guards its operands, and a segment's last guards its result.
        let Some(doubled) = self.floats.largest.take() else { return };
        let largest = self.ir.shift_right(WORDS, doubled, 1);
        let mut beyond = self.ir.offset(largest, SIGN - LIMIT);
        if let Some(least) = self.floats.least.take() {
            let half = self.ir.shift_right(WORDS, least, 1);
            let half_width = self.margin(offset_of!(Margins, half_width));
            let within_margin = self.ir.subtract(WORDS, half, half_width);
            beyond = self.ir.or(beyond, within_margin);
        }
        let lanes = self.ir.signs(WORDS, beyond);
        self.fail_if(lanes);
        if let Some(reader) = FLAG_READER.filter(|_| self.floats.reads_host_flags) {
            let frame = self.environment.frame;
            let place = frame.at(offset_of!(Frame, host_flags));
            self.ir.call_with(frame.at(offset_of!(Frame, flag_reader)), place);
            let flags = self.ir.load(I32, place);
            let out_of_range = self.ir.scalar_and(flags, reader.out_of_range);
            self.fail_if(out_of_range);
        }
    }

    pub fn raise(&mut self, mut flags: Value) {
        if let Some(old) = self.floats.raised {
            flags = self.ir.or(old, flags);
        }
        self.floats.raised = Some(flags);
    }

    /// Hands on the flags of a segment that has passed its test. In one that fails they may have
    /// come from wrong operands.
    pub fn commit_flags(&mut self) {
        if let Some(flags) = self.floats.raised.take() {
            let place = self.environment.frame.at(offset_of!(Frame, raised));
            let old = self.ir.load(WORDS, place);
            let new = self.ir.or(old, flags);
            self.ir.store(new, place);
        }
    }

    fn arithmetic(&mut self, instruction: &Instruction, index: usize) -> Content {
        let operands = self.operands(instruction);
        if self.is_extreme(index) {
            let result = self.ir.exact_arithmetic(instruction.opcode, &operands);
            self.raise(result.flags);
            return result.singles.into();
        }
        if self.node.tiny_sums >> index & 1 != 0 {
            let sum = self.ir.tiny_sum(instruction.opcode, &operands);
            self.guard(sum.singles);
            self.raise(sum.flags);
            return Content::vector(sum.singles, Kind::RawSingles).with_grain(Grain::Normal);
        }
        if self.floats.reads_host_flags {
            for (register, &operand) in instruction.reads().zip(&operands) {
                if !self.path.registers.is_result(register) {
                    self.guard_grain(register, operand, Grain::Normal);
                }
            }
            let result = self.ir.host_arithmetic(instruction.opcode, SINGLES, &operands);
            if !self.is_used_later(instruction.rt, index, |_| usize::MAX) {
                self.guard(result);
            }
            return Content::vector(result, Kind::RawSingles).with_grain(Grain::Normal);
        }
        let factors = factor_count(instruction.opcode);
        let mut grain = if factors == 0 { Grain::Factor } else { Grain::Addend };
        for (place, register) in instruction.reads().enumerate() {
            let needed = if place < factors { Grain::Factor } else { Grain::Addend };
            self.guard_grain(register, operands[place], needed);
            grain = grain.min(self.path.registers.grain(register));
        }
        let result = self.ir.host_arithmetic(instruction.opcode, SINGLES, &operands);
        let doubled = self.guard(result);
        // Here the two guards can share a step.
        if grain < Grain::Factor && self.is_used_later(instruction.rt, index, factor_count) {
            self.guard_margin(doubled);
            grain = Grain::Factor;
        }
        Content::vector(result, Kind::RawSingles).with_grain(grain)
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
            (false, true) => self.ir.float_compare(FloatCC::Equal, SINGLES, a, b),
            (false, false) => self.ir.float_compare(FloatCC::GreaterThan, SINGLES, a, b),
        }
    }

    fn estimate(&mut self, root: bool, register: u8) -> Value {
        let operand = if root {
            self.path.registers.unsigned(self.ir, register)
        } else {
            self.vector(register)
        };
        let ir = &mut *self.ir;
        let field = ir.mask(operand, EXPONENT);
        let zero = ir.splat(0);
        let (table, rows, leading) = if root {
            let half = ir.shift_right(WORDS, field, 1);
            let top = ir.splat(190 << 23);
            (offset_of!(Frame, reciprocal_roots), 64, {
                let difference = ir.subtract(WORDS, top, half);
                ir.mask(difference, EXPONENT)
            })
        } else {
            let top = ir.splat(253 << 23);
            let difference = ir.subtract(WORDS, top, field);
            let exponent = ir.signed_max(WORDS, difference, zero);
            let sign = ir.mask(operand, SIGN);
            (offset_of!(Frame, reciprocals), 32, ir.or(exponent, sign))
        };
        let of_zero = ir.compare(IntCC::Equal, WORDS, field, zero);
        let zero_lanes = ir.signs(WORDS, of_zero);
        let last_word = ir.scalar_shift_left(zero_lanes, Fpscr::DIVIDE_BY_ZERO_SHIFT);
        let flags = ir.builder.ins().scalar_to_vector(WORDS, last_word);
        let of_zero = ir.mask(of_zero, EXPONENT);
        let leading = ir.or(leading, of_zero);

        let offsets = ir.shift_right(WORDS, operand, 16);
        let offsets = ir.mask(offsets, 4 * (rows - 1));
        let frame = self.environment.frame;
        let lanes = frame.at(offset_of!(Frame, lanes));
        ir.store(offsets, lanes);
        let zero = ir.cast(SINGLES, zero);
        let fractions = (0..4).fold(zero, |fractions, lane| {
            let fraction = ir.look_up(frame.at(table), lanes.at(4 * usize::from(lane)));
            ir.builder.ins().insertlane(fractions, fraction, lane)
        });
        let estimate = ir.or(leading, fractions);
        self.raise(flags);
        estimate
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

    /// The host's `fa` or `fs`, which is right if it is ordinary. It has underflowed if it is zero though its
    /// operands do not cancel.
    fn tiny_sum(&mut self, opcode: Opcode, operands: &[Value]) -> Flagged {
        let &[a, b] = operands else { unreachable!("a sum has two operands") };
        let singles = self.host_arithmetic(opcode, SINGLES, operands);
        let subtracted = if opcode == Opcode::Fa { self.float_negate(SINGLES, b) } else { b };
        let cancels = self.float_compare(FloatCC::Equal, SINGLES, a, subtracted);
        let zero = self.splat(0);
        let is_zero = self.float_compare(FloatCC::Equal, SINGLES, singles, zero);
        let underflow = self.and_not(is_zero, cancels);
        // The other binade that IEEE reads otherwise fails the sum's guard. Doubling drops the sign, and the
        // offset leaves only denormals below the least normal single.
        let [a, b] = [a, b].map(|operand| {
            let doubled = self.add(WORDS, operand, operand);
            self.offset(doubled, SIGN - 2)
        });
        let least = self.signed_min(WORDS, a, b);
        let least_normal = self.splat(SIGN + 2 * FRACTION);
        let differs = self.compare(IntCC::SignedGreaterThan, WORDS, least_normal, least);
        Flagged { singles, flags: self.flags(underflow, differs) }
    }

    /// Works in doubles, which hold every single and every product of two. Truncating twice is the
    /// same as truncating once.
    fn exact_arithmetic(&mut self, opcode: Opcode, operands: &[Value]) -> Flagged {
        let [low, high] = [false, true].map(|high| {
            let doubles: Vec<Value> = operands.iter().map(|&it| self.widen(it, high)).collect();
            self.host_arithmetic(opcode, DOUBLES, &doubles)
        });
        let tops = self.shuffle_words(low, high, [1, 3, 5, 7]);
        let [low, high] = [low, high].map(|doubles| self.shift_right(DOUBLEWORDS, doubles, 29));
        let middles = self.shuffle_words(low, high, [0, 2, 4, 6]);
        let size = self.mask(tops, !SIGN);
        let nonzero = self.exceeds(size, 0);
        let [normal, extended, overflow] =
            [1, 255, 256].map(|exponent| self.exceeds(size, ((REBIAS + exponent) << 20) - 1));

        let magnitude = self.offset(middles, (REBIAS << 23).wrapping_neg());
        let magnitude = self.or(magnitude, overflow);
        let sign = self.splat(SIGN);
        let signed = self.select(sign, tops, magnitude);

        let mut differs = extended;
        for &operand in operands {
            let unusual = self.is_unusual(operand);
            differs = self.or(differs, unusual);
        }
        let underflow = self.and_not(nonzero, normal);
        let flags = self.flags(underflow, differs);
        let overflow = self.mask(overflow, Fpscr::OVERFLOW);
        Flagged { singles: self.and(signed, normal), flags: self.or(flags, overflow) }
    }

    /// Two of the singles as doubles. With their fields merely moved into place they are 2^896 times
    /// too small, and denormal just where the singles are, so that scaling them reads those as zero.
    fn widen(&mut self, singles: Value, high: bool) -> Value {
        let doubleword = |bits: u64| Quad::from_u128(u128::from(bits) << 64 | u128::from(bits));
        let words = self.cast(WORDS, singles);
        let ins = self.builder.ins();
        let wide = if high { ins.swiden_high(words) } else { ins.swiden_low(words) };
        let placed = self.shift_left(DOUBLEWORDS, wide, 29);
        let not_sign_copies = self.constant(DOUBLEWORDS, doubleword(!(7 << 60)));
        let small = self.and(placed, not_sign_copies);
        let scale = self.constant(DOUBLES, doubleword(u64::from(1023 + REBIAS) << 52));
        self.float_multiply(DOUBLES, small, scale)
    }

    /// The lanes that are denormal, or in the binade that IEEE lacks.
    fn is_unusual(&mut self, singles: Value) -> Value {
        let words = self.cast(WORDS, singles);
        let magnitude = self.mask(words, !SIGN);
        // This carries the top binade into the sign, which leaves it below the denormals.
        let raised = self.offset(magnitude, FRACTION + 1);
        let is_usual = self.exceeds(raised, 2 * FRACTION + 1);
        let nonzero = self.exceeds(magnitude, 0);
        self.and_not(nonzero, is_usual)
    }

    /// The flags of the lanes that underflow, and of those that meet what IEEE reads otherwise.
    fn flags(&mut self, underflow: Value, differs: Value) -> Value {
        let underflow = self.mask(underflow, Fpscr::UNDERFLOW | Fpscr::DIFFERS);
        let differs = self.mask(differs, Fpscr::DIFFERS);
        self.or(underflow, differs)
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
    fn interpolate(&mut self, operand: Value, estimate: Value) -> Flagged {
        let base = self.mask(estimate, 0x1FFF << 10);
        let one = self.splat(ONE);
        let base = self.or(base, one);
        let [step, y] = [(estimate, 0x3FF), (operand, 0x7_FFFF)].map(|(source, field)| {
            let field = self.mask(source, field);
            self.words_to_singles(field)
        });
        let unit = self.splat(SIGN | power_of_two(-32));
        let y = self.float_multiply(SINGLES, y, unit);
        let significand = self.multiply_add(SINGLES, [step, y, base]);
        let exponent = self.mask(estimate, EXPONENT);
        let nonzero = self.exceeds(exponent, 0);
        let exponent = self.subtract(WORDS, exponent, one);
        let magnitude = self.add(WORDS, significand, exponent);
        let normal = self.exceeds(magnitude, FRACTION);
        let sign = self.mask(estimate, SIGN);
        let signed = self.or(magnitude, sign);
        let underflow = self.and_not(nonzero, normal);
        let extended = self.exceeds(magnitude, LIMIT);
        Flagged { singles: self.and(signed, normal), flags: self.flags(underflow, extended) }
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
        let scaled = self.scaled(positive, scale);
        let top = self.splat(power_of_two(31));
        let words = self.singles_to_words(scaled);
        let excess = self.float_subtract(SINGLES, scaled, top);
        let large = self.shift_right_signed(WORDS, words, 31);
        let excess = self.singles_to_words(excess);
        let excess = self.and(excess, large);
        let words = self.or(words, excess);
        self.or(words, saturated)
    }
}
