//! A value, where it lives, and what its bytes mean.

use spu_isa::semantics::single_value;

use crate::symbols::types::{Member, Number, Space, TypeId, Types};

#[derive(Clone)]
pub struct Value {
    pub ty: TypeId,
    pub home: Home,
    /// For a bit-field, how far into its first byte it starts, and its width.
    pub bits: Option<(u32, u32)>,
}

#[derive(Clone)]
pub enum Home {
    Memory(Space, u32),
    /// From this byte of the register on.
    Register(u8, u32),
    /// It has been worked out, and is big-endian like all else.
    Bytes(Vec<u8>),
    OptimisedOut,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Integer(i128),
    Float(f64),
}

impl Scalar {
    pub fn read(bytes: &[u8], number: Number) -> Scalar {
        let bits = big_endian(bytes);
        let unused = 128 - 8 * bytes.len() as u32;
        match number {
            Number::Float if bytes.len() == 4 => Scalar::Float(single(bits as u32)),
            Number::Float => Scalar::Float(f64::from_bits(bits as u64)),
            Number::Signed => Scalar::Integer((bits << unused) as i128 >> unused),
            _ => Scalar::Integer(bits as i128),
        }
    }

    /// Converts as an assignment does.
    pub fn write(self, number: Number, size: u32) -> Vec<u8> {
        let bits = match number {
            Number::Float if size == 4 => (self.float() as f32).to_bits().into(),
            Number::Float => self.float().to_bits().into(),
            Number::Boolean => self.is_true().into(),
            _ => self.integer() as u128,
        };
        bits.to_be_bytes()[16 - size as usize..].to_vec()
    }

    pub fn integer(self) -> i128 {
        match self {
            Scalar::Integer(integer) => integer,
            Scalar::Float(float) => float as i128,
        }
    }

    pub fn float(self) -> f64 {
        match self {
            Scalar::Integer(integer) => integer as f64,
            Scalar::Float(float) => float,
        }
    }

    pub fn is_true(self) -> bool {
        self.float() != 0.0
    }
}

/// The last sixteen bytes, as a number.
pub fn big_endian(bytes: &[u8]) -> u128 {
    bytes.iter().fold(0, |bits, &byte| bits << 8 | u128::from(byte))
}

/// The SPU has no infinities or NaNs in single precision: exponent 255 is one more binade. A denormal
/// and -0 are shown as they are stored, though the SPU computes with 0 for them.
fn single(bits: u32) -> f64 {
    match f32::from_bits(bits) {
        finite if finite.is_finite() => finite.into(),
        _ => single_value(bits),
    }
}

impl Value {
    pub fn new(ty: TypeId, home: Home) -> Value {
        Value { ty, home, bits: None }
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        if let Home::Bytes(bytes) = &self.home { Some(bytes) } else { None }
    }

    /// How many bytes of its home it has a share in.
    pub fn span(&self, types: &Types) -> u32 {
        self.bits.map_or(types.size(self.ty), |(start, width)| (start + width).div_ceil(8))
    }

    /// What it would be if its home held `stored`.
    pub fn holding(&self, stored: &[u8], types: &Types) -> Value {
        let bytes = match self.bits {
            None => stored.to_vec(),
            Some((start, width)) => {
                let left = big_endian(stored) << (128 - 8 * stored.len() as u32 + start);
                let field = match types.scalar(self.ty) {
                    Some(Number::Signed) => left as i128 >> (128 - width),
                    _ => (left >> (128 - width)) as i128,
                };
                Scalar::Integer(field).write(Number::Unsigned, types.size(self.ty).min(16))
            }
        };
        Value::new(self.ty, Home::Bytes(bytes))
    }

    /// What its home must hold, in place of `stored`, for it to be `bytes`.
    pub fn merged(&self, stored: &[u8], bytes: Vec<u8>) -> Vec<u8> {
        let Some((start, width)) = self.bits else { return bytes };
        let shift = 8 * stored.len() as u32 - start - width;
        let mask = (u128::MAX >> (128 - width)) << shift;
        let bits = big_endian(stored) & !mask | big_endian(&bytes) << shift & mask;
        bits.to_be_bytes()[16 - stored.len()..].to_vec()
    }

    /// The part of it that starts `offset` bytes in. There is none beyond a register or a result.
    pub fn part(
        &self,
        ty: TypeId,
        offset: i64,
        bits: Option<(u32, u32)>,
        types: &Types,
    ) -> Option<Value> {
        let mut part = Value { ty, home: Home::OptimisedOut, bits };
        let within = |start: i64, size: usize| {
            let start = usize::try_from(start).ok()?;
            Some(start..start + part.span(types) as usize).filter(|range| range.end <= size)
        };
        part.home = match &self.home {
            Home::Memory(space, address) => {
                Home::Memory(*space, address.wrapping_add(offset as u32))
            }
            Home::Register(number, start) => Home::Register(
                *number,
                within(i64::from(*start).checked_add(offset)?, 16)?.start as u32,
            ),
            Home::Bytes(bytes) => {
                return Some(part.holding(&bytes[within(offset, bytes.len())?], types));
            }
            Home::OptimisedOut => Home::OptimisedOut,
        };
        Some(part)
    }

    pub fn member(&self, member: &Member, types: &Types) -> Option<Value> {
        let bits = member.bit_width.map(|width| (member.bit_offset % 8, width));
        self.part(member.ty, (member.bit_offset / 8).into(), bits, types)
    }
}
