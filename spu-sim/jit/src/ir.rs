//! Cranelift's instructions, with the casts and the constants taken care of.
//!
//! A register has no lane type, so each vector operation names the lanes that it works on. Operations
//! on scalars fold constants, which lets one translation serve a register and an immediate form.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, I32, I64};
pub use cranelift_codegen::ir::types::{
    F32X4 as SINGLES, F64X2 as DOUBLES, I8X16 as BYTES, I16X8 as HALVES, I32X4 as WORDS,
    I64X2 as DOUBLEWORDS,
};
use cranelift_codegen::ir::{
    AbiParam, Endianness, InstBuilder, InstructionData, MemFlagsData, Opcode, Signature, Type,
    Value,
};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::FunctionBuilder;
use spu_isa::Quad;

use crate::frame::bytes;
use crate::host::IS_X86;

/// The lane of the preferred slot, since registers are kept byte-reversed.
const PREFERRED: u8 = 3;

/// A place in host memory.
#[derive(Clone, Copy)]
pub struct Place {
    base: Value,
    offset: i32,
}

impl Place {
    pub fn new(base: Value) -> Place {
        Place { base, offset: 0 }
    }

    pub fn at(self, offset: usize) -> Place {
        Place { offset: self.offset + offset as i32, ..self }
    }
}

pub struct Ir<'a> {
    pub builder: FunctionBuilder<'a>,
    /// Something depends on MXCSR.
    pub has_floats: bool,
}

macro_rules! lanewise {
    ($($name:ident $instruction:ident,)*) => {$(
        pub fn $name(&mut self, lanes: Type, a: Value, b: Value) -> Value {
            let (a, b) = (self.cast(lanes, a), self.cast(lanes, b));
            self.builder.ins().$instruction(a, b)
        }
    )*};
}

macro_rules! bitwise {
    ($($name:ident $instruction:ident,)*) => {$(
        pub fn $name(&mut self, a: Value, b: Value) -> Value {
            let b = self.cast(self.type_of(a), b);
            self.builder.ins().$instruction(a, b)
        }
    )*};
}

macro_rules! shifts {
    ($($name:ident $instruction:ident,)*) => {$(
        /// Shifts every lane by one scalar, which is less than its width.
        pub fn $name(&mut self, lanes: Type, value: Value, count: impl Scalar) -> Value {
            let value = self.cast(lanes, value);
            let count = count.value(self);
            self.builder.ins().$instruction(value, count)
        }
    )*};
}

macro_rules! scalar {
    ($($name:ident $instruction:ident $fold:expr, $identity:pat,)*) => {$(
        pub fn $name(&mut self, a: impl Scalar, b: impl Scalar) -> Value {
            let (a, b) = (a.value(self), b.value(self));
            match (self.known(a), self.known(b)) {
                (Some(a), Some(b)) => self.word($fold(a, b)),
                (_, Some($identity)) => a,
                _ => self.builder.ins().$instruction(a, b),
            }
        }
    )*};
}

/// A 32-bit value, known or not.
pub trait Scalar {
    fn value(self, ir: &mut Ir<'_>) -> Value;
}

impl Scalar for Value {
    fn value(self, _: &mut Ir<'_>) -> Value {
        self
    }
}

impl Scalar for u32 {
    fn value(self, ir: &mut Ir<'_>) -> Value {
        ir.word(self)
    }
}

impl Ir<'_> {
    lanewise! {
        add iadd, subtract isub, multiply imul, signed_max smax, signed_min smin, unsigned_max umax,
        unsigned_min umin,
        saturating_subtract usub_sat, average avg_round,
        float_add fadd, float_subtract fsub, float_multiply fmul,
    }

    bitwise! { and band, or bor, xor bxor, and_not band_not, }

    shifts! { shift_left ishl, shift_right ushr, shift_right_signed sshr, }

    scalar! {
        scalar_add iadd u32::wrapping_add, 0,
        scalar_subtract isub u32::wrapping_sub, 0,
        scalar_and band std::ops::BitAnd::bitand, u32::MAX,
        scalar_or bor std::ops::BitOr::bitor, 0,
        scalar_xor bxor std::ops::BitXor::bitxor, 0,
        scalar_shift_left ishl u32::wrapping_shl, 0,
        scalar_shift_right ushr u32::wrapping_shr, 0,
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.builder.func.dfg.value_type(value)
    }

    fn definition(&self, value: Value) -> Option<InstructionData> {
        let graph = &self.builder.func.dfg;
        graph.value_def(value).inst().map(|instruction| graph.insts[instruction])
    }

    /// The value of a constant scalar.
    pub fn known(&self, value: Value) -> Option<u32> {
        match self.definition(value)? {
            InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } => Some(imm.bits() as u32),
            _ => None,
        }
    }

    /// The value of a constant vector.
    pub fn known_vector(&self, value: Value) -> Option<Quad> {
        let InstructionData::UnaryConst { constant_handle, .. } = self.definition(value)? else {
            return None;
        };
        let data = self.builder.func.dfg.constants.get(constant_handle).as_slice();
        Some(bytes(|lane| data[lane]))
    }

    pub fn word(&mut self, value: u32) -> Value {
        self.builder.ins().iconst(I32, i64::from(value))
    }

    pub fn constant(&mut self, lanes: Type, value: Quad) -> Value {
        let bytes = value.to_u128().to_le_bytes();
        let handle = self.builder.func.dfg.constants.insert(bytes.as_slice().into());
        self.builder.ins().vconst(lanes, handle)
    }

    /// `word` in all four words.
    pub fn splat(&mut self, word: u32) -> Value {
        self.constant(WORDS, Quad::splat(word))
    }

    pub fn cast(&mut self, lanes: Type, value: Value) -> Value {
        self.has_floats |= lanes.lane_type().is_float();
        if self.type_of(value) == lanes {
            return value;
        }
        match self.known_vector(value) {
            Some(constant) => self.constant(lanes, constant),
            None => {
                let order = MemFlagsData::new().with_endianness(Endianness::Little);
                self.builder.ins().bitcast(lanes, order, value)
            }
        }
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.builder.ins().bnot(value)
    }

    /// Keeps the bits of each word that `mask` has.
    pub fn mask(&mut self, value: Value, mask: u32) -> Value {
        let mask = self.splat(mask);
        self.and(value, mask)
    }

    /// Adds `addend` to each word.
    pub fn offset(&mut self, value: Value, addend: u32) -> Value {
        let addend = self.splat(addend);
        self.add(WORDS, value, addend)
    }

    pub fn compare(&mut self, condition: IntCC, lanes: Type, a: Value, b: Value) -> Value {
        let (a, b) = (self.cast(lanes, a), self.cast(lanes, b));
        self.builder.ins().icmp(condition, a, b)
    }

    /// Whether each word, as a signed number, is above `bound`.
    pub fn exceeds(&mut self, value: Value, bound: u32) -> Value {
        let bound = self.splat(bound);
        self.compare(IntCC::SignedGreaterThan, WORDS, value, bound)
    }

    pub fn float_compare(&mut self, condition: FloatCC, lanes: Type, a: Value, b: Value) -> Value {
        let (a, b) = (self.cast(lanes, a), self.cast(lanes, b));
        self.builder.ins().fcmp(condition, a, b)
    }

    /// `a * b + c`, fused.
    pub fn multiply_add(&mut self, lanes: Type, operands: [Value; 3]) -> Value {
        let [a, b, c] = operands.map(|operand| self.cast(lanes, operand));
        self.builder.ins().fma(a, b, c)
    }

    pub fn float_negate(&mut self, lanes: Type, value: Value) -> Value {
        let value = self.cast(lanes, value);
        self.builder.ins().fneg(value)
    }

    /// Signed words as singles.
    pub fn words_to_singles(&mut self, value: Value) -> Value {
        self.has_floats = true;
        let value = self.cast(WORDS, value);
        self.builder.ins().fcvt_from_sint(SINGLES, value)
    }

    /// Singles as signed words; 0x80000000 for those that do not fit.
    pub fn singles_to_words(&mut self, value: Value) -> Value {
        let value = self.cast(SINGLES, value);
        if IS_X86 {
            return self.builder.ins().x86_cvtt2dq(WORDS, value);
        }
        let words = self.builder.ins().fcvt_to_sint_sat(WORDS, value);
        let bits = self.cast(WORDS, value);
        let magnitude = self.mask(bits, u32::MAX >> 1);
        let too_large = self.exceeds(magnitude, 2_147_483_648f32.to_bits() - 1);
        let mark = self.splat(1 << 31);
        self.select(too_large, mark, words)
    }

    /// The bits of `set` where `mask` has ones, and elsewhere those of `clear`.
    pub fn select(&mut self, mask: Value, set: Value, clear: Value) -> Value {
        let lanes = self.type_of(mask);
        let (set, clear) = (self.cast(lanes, set), self.cast(lanes, clear));
        self.builder.ins().bitselect(mask, set, clear)
    }

    /// The lanes of `set` where those of `signs` are negative, and elsewhere those of `clear`.
    pub fn blend(&mut self, lanes: Type, signs: Value, set: Value, clear: Value) -> Value {
        if lanes == HALVES || !IS_X86 {
            let mask = self.shift_right_signed(lanes, signs, lanes.lane_bits() - 1);
            return self.select(mask, set, clear);
        }
        let [signs, set, clear] = [signs, set, clear].map(|value| self.cast(lanes, value));
        self.builder.ins().blendv(signs, set, clear)
    }

    /// Picks bytes with 0 to 15, and zeros with 0x80 and above.
    pub fn pick(&mut self, value: Value, picks: Value) -> Value {
        let value = self.cast(BYTES, value);
        let picks = self.cast(BYTES, picks);
        let ins = self.builder.ins();
        if IS_X86 { ins.x86_pshufb(value, picks) } else { ins.swizzle(value, picks) }
    }

    /// Makes picks below 0x80 count modulo 16.
    pub fn wrap_picks(&mut self, picks: Value) -> Value {
        if IS_X86 { picks } else { self.mask(picks, 0x8F8F_8F8F) }
    }

    pub fn pick_constant(&mut self, value: Value, picks: Quad) -> Value {
        let picks = self.constant(BYTES, picks);
        self.pick(value, picks)
    }

    /// Picks bytes of `a` with 0 to 15, and of `b` with 16 to 31.
    pub fn shuffle(&mut self, a: Value, b: Value, picks: Quad) -> Value {
        let (a, b) = (self.cast(BYTES, a), self.cast(BYTES, b));
        let picks = picks.to_u128().to_le_bytes();
        let picks = self.builder.func.dfg.immediates.push(picks.as_slice().into());
        self.builder.ins().shuffle(a, b, picks)
    }

    /// Picks words of `a` with 0 to 3, and of `b` with 4 to 7.
    pub fn shuffle_words(&mut self, a: Value, b: Value, picks: [u8; 4]) -> Value {
        self.shuffle(a, b, bytes(|lane| 4 * picks[lane / 4] + lane as u8 % 4))
    }

    /// The sign of each lane, as the bits of a scalar.
    pub fn signs(&mut self, lanes: Type, value: Value) -> Value {
        let value = self.cast(lanes, value);
        self.builder.ins().vhigh_bits(I32, value)
    }

    pub fn lane(&mut self, value: Value, lane: u8) -> Value {
        let value = self.cast(WORDS, value);
        self.builder.ins().extractlane(value, lane)
    }

    pub fn preferred(&mut self, value: Value) -> Value {
        self.lane(value, PREFERRED)
    }

    /// `scalar` in the preferred slot, and zeros.
    pub fn promote(&mut self, scalar: Value) -> Value {
        let zero = self.splat(0);
        self.builder.ins().insertlane(zero, scalar, PREFERRED)
    }

    /// 1 or 0, as a word.
    pub fn scalar_compare(&mut self, condition: IntCC, a: impl Scalar, b: impl Scalar) -> Value {
        let (a, b) = (a.value(self), b.value(self));
        let holds = self.builder.ins().icmp(condition, a, b);
        self.builder.ins().uextend(I32, holds)
    }

    /// The place `offset` bytes on from `place`.
    pub fn index(&mut self, place: Place, offset: Value) -> Place {
        self.scaled_index(place, offset, 0)
    }

    /// The same for an `offset` that is first shifted left.
    pub fn scaled_index(&mut self, place: Place, offset: Value, shift: u8) -> Place {
        if let Some(offset) = self.known(offset) {
            return place.at((offset as usize) << shift);
        }
        let mut offset = self.builder.ins().uextend(I64, offset);
        if shift > 0 {
            offset = self.builder.ins().ishl_imm_u(offset, i64::from(shift));
        }
        Place { base: self.builder.ins().iadd(place.base, offset), ..place }
    }

    /// One of two places, as `condition` is other than 0 or not.
    pub fn choose_place(&mut self, condition: Value, if_set: Place, if_clear: Place) -> Place {
        let [set, clear] = [if_set, if_clear]
            .map(|it| self.builder.ins().iadd_imm_s(it.base, i64::from(it.offset)));
        Place::new(self.builder.ins().select(condition, set, clear))
    }

    pub fn load(&mut self, lanes: Type, place: Place) -> Value {
        self.builder.ins().load(lanes, MemFlagsData::trusted(), place.base, place.offset)
    }

    pub fn store(&mut self, value: Value, place: Place) {
        self.builder.ins().store(MemFlagsData::trusted(), value, place.base, place.offset);
    }

    /// Calls the function whose address is at `function`, and which changes no register.
    pub fn call_with(&mut self, function: Place, argument: Place) {
        let mut signature = Signature::new(CallConv::PreserveAll);
        signature.params.push(AbiParam::new(I64));
        let signature = self.builder.import_signature(signature);
        let function = self.load(I64, function);
        let argument = self.builder.ins().iadd_imm_s(argument.base, i64::from(argument.offset));
        self.builder.ins().call_indirect(signature, function, &[argument]);
    }

    /// The single at `offset` bytes into `table`, where `offset` is the halfword at that place.
    pub fn look_up(&mut self, table: Place, offset: Place) -> Value {
        let offset =
            self.builder.ins().uload16(I64, MemFlagsData::trusted(), offset.base, offset.offset);
        let base = self.builder.ins().iadd(table.base, offset);
        self.load(F32, Place { base, ..table })
    }

    /// Adds to the 64-bit number at `place`.
    pub fn increase(&mut self, place: Place, amount: Value) {
        let old = self.load(I64, place);
        let new = self.builder.ins().iadd(old, amount);
        self.store(new, place);
    }
}
