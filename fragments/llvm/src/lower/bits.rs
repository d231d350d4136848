//! Counting, reversing and rotating the bits of integers.

use spu_codegen::ir::{Binary, Compare, Emit, Int, Pattern, Pick, Scalar, Value, Width};
use spu_isa::Opcode;

use super::function::Function;
use super::integer::room;

impl Function<'_, '_, '_> {
    /// The counts are words.
    pub fn leading_zeros(&mut self, bits: u32, value: Value) -> Value {
        let count = match room(bits) {
            32 => self.builder.op(Opcode::Clz, Width::Word, &[value]),
            room => {
                let (high, low) = self.halves(room, value);
                let [high, low] = [high, low].map(|half| self.leading_zeros(room / 2, half));
                let (half, both) =
                    (self.builder.word(room / 2), self.builder.int(Int::Add, high, low));
                let is_empty = self.compare(Compare::Eq, false, 32, high, half);
                self.choose(32, is_empty, both, high)
            }
        };
        self.builder.offset(count, bits.wrapping_sub(room(bits)))
    }

    pub fn trailing_zeros(&mut self, bits: u32, value: Value) -> Value {
        let (before, others) =
            (self.binary_with(Binary::Sub, bits, value, 1), self.complement(bits, value));
        let trailing = self.binary(Binary::And, false, bits, before, others);
        let (all, rest) = (self.builder.word(bits), self.leading_zeros(bits, trailing));
        self.builder.int(Int::Sub, all, rest)
    }

    pub fn count_ones(&mut self, bits: u32, value: Value) -> Value {
        if bits > 32 {
            let (high, low) = self.halves(room(bits), value);
            let [high, low] = [high, low].map(|half| self.count_ones(room(bits) / 2, half));
            return self.builder.int(Int::Add, high, low);
        }
        let counts = self.builder.op(Opcode::Cntb, Width::Word, &[value]);
        let sums = self.builder.op(Opcode::Sumb, Width::Word, &[counts, counts]);
        self.builder.extend(Scalar::U16, sums)
    }

    pub fn swap_bytes(&mut self, bits: u32, value: Value) -> Value {
        let (room, spare) = (room(bits) / 8, (room(bits) - bits) / 8);
        let pattern = Pattern::new(|byte| match byte {
            _ if byte >= room => Pick::Any,
            _ if byte < spare => Pick::Zero,
            _ => Pick::Byte(room - 1 - (byte - spare)),
        });
        self.builder.permute(pattern, value, value)
    }

    pub fn reverse_bits(&mut self, bits: u32, value: Value) -> Value {
        let room = room(bits);
        let mut value = self.swap_bytes(room, value);
        for (distance, byte) in [(4, 0x0F), (2, 0x33), (1, 0x55)] {
            let mask = u128::from_be_bytes([byte; 16]);
            let low = self.binary_with(Binary::And, room, value, mask);
            let raised = self.binary_with(Binary::Shl, room, low, distance);
            let lowered = self.binary_with(Binary::Shr, room, value, distance);
            let lowered = self.binary_with(Binary::And, room, lowered, mask);
            value = self.binary(Binary::Or, false, room, raised, lowered);
        }
        self.binary_with(Binary::Shr, room, value, (room - bits).into())
    }

    /// Shifts `high` and `low` as one integer, and gives the high half if that is to the left, else the low.
    pub fn funnel_shift(
        &mut self,
        to_left: bool,
        bits: u32,
        [high, low, count]: [Value; 3],
    ) -> Value {
        if high == low && bits == 32 {
            let count = if to_left { count } else { self.builder.negate(Scalar::I32, count) };
            return self.builder.op(Opcode::Rot, Width::Word, &[high, count]);
        }
        let count = match bits.is_power_of_two() {
            true => self.binary_with(Binary::And, bits, count, (bits - 1).into()),
            false => self.binary_with(Binary::Rem, bits, count, bits.into()),
        };
        let ((kept, forth), (other, back)) = match to_left {
            true => ((high, Binary::Shl), (low, Binary::Shr)),
            false => ((low, Binary::Shr), (high, Binary::Shl)),
        };
        // In two steps, since no shift may be by the whole size.
        let last = self.constant(bits, (bits - 1).into());
        let rest = self.binary(Binary::Sub, false, bits, last, count);
        let other = self.binary_with(back, bits, other, 1);
        let other = self.binary(back, false, bits, other, rest);
        let kept = self.binary(forth, false, bits, kept, count);
        self.binary(Binary::Or, false, bits, kept, other)
    }
}
