//! 64-bit integers, mostly as pairs of words, so that a half that is known or unused costs nothing.

use std::collections::BTreeMap;

use spu_isa::Opcode;

use super::{Binary, Builder, Type};
use crate::ir::{Block, Emit, Int, Op, Pattern, Pick, Routine, Value, Width};

impl Builder {
    pub(super) fn long_binary(&mut self, op: Binary, signed: bool, a: Value, b: Value) -> Value {
        let op = match (op, signed) {
            (Binary::Add | Binary::Sub | Binary::Mul, _) => return self.by_halves(op, a, b),
            (Binary::Shl, _) => return self.long_shift_left(a, b),
            (Binary::Shr, _) => return self.long_shift_right(signed, a, b),
            (Binary::And, _) => Op::Spu(Opcode::And, 0),
            (Binary::Or, _) => Op::Spu(Opcode::Or, 0),
            (Binary::Xor, _) => Op::Spu(Opcode::Xor, 0),
            (Binary::Div, true) => Op::Runtime(Routine("__divdi3")),
            (Binary::Div, false) => Op::Runtime(Routine("__udivdi3")),
            (Binary::Rem, true) => Op::Runtime(Routine("__moddi3")),
            (Binary::Rem, false) => Op::Runtime(Routine("__umoddi3")),
        };
        self.emit(op, Width::Doubleword, &[a, b])
    }

    fn by_halves(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let ((a_high, a_low), (b_high, b_low)) = (self.split(a), self.split(b));
        let (high, low) = match op {
            Binary::Add => {
                let carry = self.op(Opcode::Cg, Width::Word, &[a_low, b_low]);
                let high = self.op(Opcode::Addx, Width::Word, &[a_high, b_high, carry]);
                (high, self.int(Int::Add, a_low, b_low))
            }
            Binary::Sub => {
                let no_borrow = self.op(Opcode::Bg, Width::Word, &[b_low, a_low]);
                let high = self.op(Opcode::Sfx, Width::Word, &[b_high, a_high, no_borrow]);
                (high, self.int(Int::Sub, a_low, b_low))
            }
            _ => {
                let left = self.int(Int::Mul, a_high, b_low);
                let right = self.int(Int::Mul, a_low, b_high);
                let across = self.int(Int::Add, left, right);
                let carry = self.multiply_high(a_low, b_low);
                (self.int(Int::Add, across, carry), self.int(Int::Mul, a_low, b_low))
            }
        };
        self.join(high, low)
    }

    fn long_shift_left(&mut self, value: Value, count: Value) -> Value {
        let pattern = Pattern::new(|byte| if byte < 8 { Pick::Byte(byte) } else { Pick::Zero });
        let padded = self.permute(pattern, value, value);
        let by_bytes = self.op(Opcode::Shlqbybi, Width::Quad, &[padded, count]);
        self.op(Opcode::Shlqbi, Width::Doubleword, &[by_bytes, count])
    }

    /// Rotates the value, with what comes in on its left, to the left by `128 - count`.
    fn long_shift_right(&mut self, signed: bool, value: Value, count: Value) -> Value {
        let fill = if signed { self.int_with(Int::ShrSigned, value, 31) } else { self.word(0) };
        let pattern = Pattern::new(|byte| Pick::Byte(if byte < 8 { byte } else { 16 }));
        let padded = self.permute(pattern, value, fill);
        let zero = self.word(0);
        let count = self.int(Int::Sub, zero, count);
        let by_bytes = self.op(Opcode::Rotqbybi, Width::Quad, &[padded, count]);
        self.op(Opcode::Rotqbi, Width::Doubleword, &[by_bytes, count])
    }

    pub(super) fn long_equal(&mut self, a: Value, b: Value) -> Value {
        let ((a_high, a_low), (b_high, b_low)) = (self.split(a), self.split(b));
        let high = self.int(Int::Equal, a_high, b_high);
        let low = self.int(Int::Equal, a_low, b_low);
        self.int(Int::And, high, low)
    }

    pub(super) fn long_greater(&mut self, signed: bool, a: Value, b: Value) -> Value {
        let ((a_high, a_low), (b_high, b_low)) = (self.split(a), self.split(b));
        let greater = if signed { Int::GreaterSigned } else { Int::GreaterUnsigned };
        let by_high = self.int(greater, a_high, b_high);
        let by_low = self.int(Int::GreaterUnsigned, a_low, b_low);
        let tied = self.int(Int::Equal, a_high, b_high);
        self.emit(Op::Select, Width::Word, &[tied, by_low, by_high])
    }

    /// Switches on the high word, and then on the low.
    pub(super) fn switch_long(&mut self, value: Value, cases: &[(u64, Block)], default: Block) {
        let mut groups: BTreeMap<u64, Vec<(u64, Block)>> = BTreeMap::new();
        for &case in cases {
            groups.entry(case.0 >> 32).or_default().push(case);
        }
        let (high, low) = self.split(value);
        let outer: Vec<_> = groups.keys().map(|&high| (high, self.new_block())).collect();
        self.switch(Type::I32, high, &outer, default);
        for (&(_, block), group) in outer.iter().zip(groups.values()) {
            self.switch_to(block);
            self.switch(Type::I32, low, group, default);
        }
    }
}
