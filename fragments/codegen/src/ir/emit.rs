//! Shorthands for making instructions, shared by the builder and the optimiser's passes.

use spu_isa::Opcode;

use super::{Function, Int, Op, Pattern, Pick, Value, Width};

/// Something that instructions can be added to.
pub trait Emit {
    /// The function being made.
    fn function(&self) -> &Function;

    /// Adds an instruction, or finds a value that equals it.
    fn emit(&mut self, op: Op, width: Width, args: &[Value]) -> Value;

    /// A value that nothing depends on.
    fn undefined(&mut self) -> Value {
        self.emit(Op::Undefined, Width::Quad, &[])
    }

    /// A constant register, byte 0 the most significant.
    fn quad(&mut self, bits: u128) -> Value {
        self.emit(Op::Constant(bits), Width::Quad, &[])
    }

    /// A 32-bit constant, in every word: an integer, or a `float`'s bits.
    fn word(&mut self, bits: u32) -> Value {
        self.emit(Op::word(bits), Width::Quad, &[])
    }

    /// A 64-bit constant, in both doublewords: an integer, or a `double`'s bits.
    fn doubleword(&mut self, bits: u64) -> Value {
        self.quad(u128::from(bits) << 64 | u128::from(bits))
    }

    /// An operation on two words.
    fn int(&mut self, op: Int, a: Value, b: Value) -> Value {
        self.emit(Op::Int(op), Width::Word, &[a, b])
    }

    /// An operation on a word and a constant.
    fn int_with(&mut self, op: Int, a: Value, constant: u32) -> Value {
        let b = self.word(constant);
        self.int(op, a, b)
    }

    /// An address plus a constant.
    fn offset(&mut self, address: Value, offset: u32) -> Value {
        if offset == 0 { address } else { self.int_with(Int::Add, address, offset) }
    }

    /// The complement of a word.
    fn not(&mut self, word: Value) -> Value {
        self.int_with(Int::Xor, word, u32::MAX)
    }

    /// All ones if a word is not zero, otherwise zero.
    fn mask_of(&mut self, word: Value) -> Value {
        let is_zero = self.int_with(Int::Equal, word, 0);
        self.not(is_zero)
    }

    /// An SPU instruction that has no immediate.
    fn op(&mut self, opcode: Opcode, width: Width, args: &[Value]) -> Value {
        self.emit(Op::Spu(opcode, 0), width, args)
    }

    /// An SPU instruction on one register and an immediate.
    fn op_with(&mut self, opcode: Opcode, width: Width, a: Value, immediate: i32) -> Value {
        self.emit(Op::Spu(opcode, immediate), width, &[a])
    }

    /// Bytes of `a` and `b`.
    fn permute(&mut self, pattern: Pattern, a: Value, b: Value) -> Value {
        self.emit(Op::Permute(pattern), Width::holding(pattern.extent()), &[a, b])
    }

    /// Moves `size` bytes of a register from `from` to `to`. The others become undefined.
    fn move_bytes(&mut self, value: Value, size: u32, from: u32, to: u32) -> Value {
        self.permute(Pattern::moving(size, from, to), value, value)
    }

    /// The high and low words of a doubleword.
    fn split(&mut self, doubleword: Value) -> (Value, Value) {
        (self.move_bytes(doubleword, 4, 0, 0), self.move_bytes(doubleword, 4, 4, 0))
    }

    /// The doubleword that two words make.
    fn join(&mut self, high: Value, low: Value) -> Value {
        let pattern = Pattern::new(|byte| match byte {
            0..4 => Pick::Byte(byte),
            4..8 => Pick::Byte(byte + 12),
            _ => Pick::Any,
        });
        self.permute(pattern, high, low)
    }

    /// The high word of the unsigned product of two words.
    fn multiply_high(&mut self, a: Value, b: Value) -> Value {
        let a_high = self.int_with(Int::ShrUnsigned, a, 16);
        let b_high = self.int_with(Int::ShrUnsigned, b, 16);
        let low = self.op(Opcode::Mpyu, Width::Word, &[a, b]);
        let left = self.op(Opcode::Mpyu, Width::Word, &[a_high, b]);
        let right = self.op(Opcode::Mpyu, Width::Word, &[a, b_high]);
        let high = self.op(Opcode::Mpyhhu, Width::Word, &[a, b]);
        // A product of halfwords has room for one more halfword, but not for another product.
        let low = self.int_with(Int::ShrUnsigned, low, 16);
        let left = self.int(Int::Add, left, low);
        let middle = self.int(Int::Add, left, right);
        let carry = self.op(Opcode::Cg, Width::Word, &[left, right]);
        let top = Pattern::new(|byte| match byte {
            0 | 1 => Pick::Byte(byte + 2),
            2 | 3 => Pick::Byte(byte + 14),
            _ => Pick::Any,
        });
        let top = self.permute(top, carry, middle);
        self.int(Int::Add, high, top)
    }
}
