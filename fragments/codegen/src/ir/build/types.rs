//! The words in which the front end describes values and operators.

use std::cmp::Ordering;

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// A signed 8-bit integer.
    I8,
    /// An unsigned 8-bit integer.
    U8,
    /// A signed 16-bit integer.
    I16,
    /// An unsigned 16-bit integer.
    U16,
    /// A signed 32-bit integer.
    I32,
    /// An unsigned 32-bit integer.
    U32,
    /// A signed 64-bit integer.
    I64,
    /// An unsigned 64-bit integer.
    U64,
    /// Single precision, by the SPU's rules.
    F32,
    /// Double precision.
    F64,
}

impl Scalar {
    /// The integer of 1, 2, 4 or 8 bytes.
    pub fn integer(size: u32, signed: bool) -> Scalar {
        let (if_signed, if_unsigned) = match size {
            1 => (Scalar::I8, Scalar::U8),
            2 => (Scalar::I16, Scalar::U16),
            4 => (Scalar::I32, Scalar::U32),
            _ => (Scalar::I64, Scalar::U64),
        };
        if signed { if_signed } else { if_unsigned }
    }

    /// The signed integer of the same size.
    pub fn signed(self) -> Scalar {
        Scalar::integer(self.size(), true)
    }

    /// The unsigned integer of the same size.
    pub fn unsigned(self) -> Scalar {
        Scalar::integer(self.size(), false)
    }

    /// How many of it a vector holds.
    pub fn per_vector(self) -> u32 {
        16 / self.size()
    }

    /// Whether it is a floating-point number.
    pub fn is_float(self) -> bool {
        matches!(self, Scalar::F32 | Scalar::F64)
    }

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

/// An arithmetic operator. Integers wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    /// `+`
    Add,
    /// `-`
    Sub,
    /// `*`
    Mul,
    /// `/`, which truncates an integer quotient.
    Div,
    /// `%` of integers, with the dividend's sign.
    Rem,
    /// `&`
    And,
    /// `|`
    Or,
    /// `^`
    Xor,
    /// `<<`
    Shl,
    /// `>>`, which keeps the sign of a signed integer.
    Shr,
}

impl Binary {
    /// Whether its right operand is a count of bits.
    pub fn is_shift(self) -> bool {
        matches!(self, Binary::Shl | Binary::Shr)
    }

    /// Whether it applies to floating-point numbers too.
    pub fn takes_floats(self) -> bool {
        matches!(self, Binary::Add | Binary::Sub | Binary::Mul | Binary::Div)
    }
}

/// A comparison. Only `Ne` holds of a `double` NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compare {
    /// `==`
    Eq,
    /// `!=`
    Ne,
    /// `<`
    Lt,
    /// `<=`
    Le,
    /// `>`
    Gt,
    /// `>=`
    Ge,
}

impl Compare {
    /// Whether it holds of two numbers that are in this order.
    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Compare::Eq => order.is_eq(),
            Compare::Ne => order.is_ne(),
            Compare::Lt => order.is_lt(),
            Compare::Le => order.is_le(),
            Compare::Gt => order.is_gt(),
            Compare::Ge => order.is_ge(),
        }
    }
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
