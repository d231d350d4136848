//! The words in which the front end describes values and operators.

use crate::ir::{Value, Width};

/// How a register holds a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// An integer of up to 32 bits, or a pointer.
    I32,
    /// A 64-bit integer.
    I64,
    /// A `float`.
    F32,
    /// A `double`.
    F64,
}

impl Type {
    pub(super) fn width(self) -> Width {
        match self {
            Type::I32 | Type::F32 => Width::Word,
            Type::I64 | Type::F64 => Width::Doubleword,
        }
    }
}

/// An arithmetic type: of a variable, or of a vector's elements. A pointer is `U32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Scalar {
    /// Its size in bytes.
    pub fn size(self) -> u32 {
        match self {
            Scalar::I8 | Scalar::U8 => 1,
            Scalar::I16 | Scalar::U16 => 2,
            Scalar::I32 | Scalar::U32 | Scalar::F32 => 4,
            Scalar::I64 | Scalar::U64 | Scalar::F64 => 8,
        }
    }

    /// How a register holds it.
    pub fn ty(self) -> Type {
        match self {
            Scalar::I64 | Scalar::U64 => Type::I64,
            Scalar::F32 => Type::F32,
            Scalar::F64 => Type::F64,
            _ => Type::I32,
        }
    }

    /// Whether it is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64)
    }
}

/// One of C's arithmetic operators. Integers wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
}

/// One of C's comparisons.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compare {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// A place in memory.
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    /// Its address.
    pub address: Value,
    /// What the address is a multiple of: the type's alignment, or 1 in a packed struct.
    pub align: u32,
    /// Whether accesses must happen exactly as written.
    pub volatile: bool,
}

impl Memory {
    /// A place that is not volatile.
    pub fn new(address: Value, align: u32) -> Memory {
        Memory { address, align, volatile: false }
    }
}
