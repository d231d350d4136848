//! Conversions between arithmetic types.

use spu_isa::Opcode;

use super::{Builder, Scalar, Type};
use crate::ir::{Emit, Int, Op, Routine, Value, Width};

impl Builder {
    /// Converts a number. Integers wrap, and a floating-point number is truncated to an integer.
    pub fn convert(&mut self, from: Scalar, to: Scalar, value: Value) -> Value {
        let width = to.ty().width();
        let pick = |signed: bool, yes, no| Op::Runtime(Routine(if signed { yes } else { no }));
        let result = match (from.ty(), to.ty()) {
            _ if from == to => return value,
            (Type::I32, Type::I64) => self.widen(from, value),
            (Type::I64, Type::I32) => self.split(value).1,
            (Type::I32, Type::F32) => {
                let opcode = if from == Scalar::U32 { Opcode::Cuflt } else { Opcode::Csflt };
                self.op(opcode, width, &[value])
            }
            (Type::F32, Type::I32) => {
                let opcode = if to == Scalar::U32 { Opcode::Cfltu } else { Opcode::Cflts };
                self.op(opcode, width, &[value])
            }
            (Type::F32, Type::F64) => self.op(Opcode::Fesd, width, &[value]),
            (Type::F64, Type::F32) => self.op(Opcode::Frds, width, &[value]),
            (Type::I32, Type::F64) => {
                let signed = from != Scalar::U32;
                let double = self.word_to_double(signed, value, 0);
                self.with_sign_of_integer(signed, double, value)
            }
            (Type::I64, Type::F64) => {
                // Both parts are exact, so the sum is the only rounding.
                let (high, low) = self.split(value);
                let high = self.word_to_double(from.is_signed(), high, 32);
                let low = self.word_to_double(false, low, 0);
                let sum = self.op(Opcode::Dfa, width, &[high, low]);
                self.with_sign_of_integer(from.is_signed(), sum, value)
            }
            (Type::I64, Type::F32) => {
                self.emit(pick(from.is_signed(), "__floatdisf", "__floatundisf"), width, &[value])
            }
            (Type::F32, Type::I64) => {
                let double = self.convert(from, Scalar::F64, value);
                self.convert(Scalar::F64, to, double)
            }
            (Type::F64, Type::I64) => {
                self.emit(pick(to.is_signed(), "__fixdfdi", "__fixunsdfdi"), width, &[value])
            }
            (Type::F64, Type::I32) => {
                self.emit(pick(to != Scalar::U32, "__fixdfsi", "__fixunsdfsi"), width, &[value])
            }
            _ => value,
        };
        self.extend(to, result)
    }

    /// Makes a word of the preferred slot of an 8- or 16-bit type, as after `si_to_char`. Other types
    /// need nothing.
    pub fn extend(&mut self, scalar: Scalar, value: Value) -> Value {
        match scalar {
            Scalar::U8 => self.int_with(Int::And, value, 0xFF),
            Scalar::U16 => self.int_with(Int::And, value, 0xFFFF),
            Scalar::I8 | Scalar::I16 => {
                self.emit(Op::SignExtend(scalar.size() as u8), Width::Word, &[value])
            }
            _ => value,
        }
    }

    fn widen(&mut self, from: Scalar, word: Value) -> Value {
        let high =
            if from.is_signed() { self.int_with(Int::ShrSigned, word, 31) } else { self.word(0) };
        self.join(high, word)
    }

    /// Gives a double the sign of the integer that it was made from. Only 0 needs that: it comes of
    /// a subtraction, which gives -0.0 when rounding is downward.
    fn with_sign_of_integer(&mut self, signed: bool, double: Value, integer: Value) -> Value {
        let sign = self.doubleword(1 << 63);
        if signed {
            self.op(Opcode::Selb, Width::Doubleword, &[double, integer, sign])
        } else {
            self.op(Opcode::Andc, Width::Doubleword, &[double, sign])
        }
    }

    /// `word * 2^scale`: puts the word at the bottom of a power of two's fraction, and takes that away.
    fn word_to_double(&mut self, signed: bool, word: Value, scale: u32) -> Value {
        let exponent = (1023 + 52 + scale) << 20;
        let bias = u32::from(signed) << 31;
        let (high, low) = (self.word(exponent), self.int_with(Int::Xor, word, bias));
        let sum = self.join(high, low);
        let excess = self.doubleword(u64::from(exponent) << 32 | u64::from(bias));
        self.op(Opcode::Dfs, Width::Doubleword, &[sum, excess])
    }
}
