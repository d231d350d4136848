//! What registers and ports hold.

use std::fmt;

use spu_data::SpuData;

use crate::compiler::literals::{self, Problem};

/// The contents of a register or a port.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// An integer. Arithmetic on it wraps.
    Int(i64),
    /// A float.
    Float(f64),
    /// Bytes. Numbers in them are little-endian.
    Buffer(Vec<u8>),
}

/// The kind of a [`Value`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, SpuData)]
#[spu(name = "BicType")]
#[repr(u8)]
pub enum Type {
    /// [`Value::Int`].
    Int = 1,
    /// [`Value::Float`].
    Float = 2,
    /// [`Value::Buffer`].
    Buffer = 4,
}

impl Type {
    pub(crate) const ALL: [Type; 3] = [Type::Int, Type::Float, Type::Buffer];
}

impl Value {
    /// A number as source text writes it: an integer (`12`, `0xFF`) or a float (`0.5`, `1e3`).
    pub fn parse_number(text: &str) -> Option<Value> {
        match literals::integer(text) {
            Ok(int) => Some(Value::Int(int)),
            Err(Problem::Malformed) => literals::float(text).ok().map(Value::Float),
            Err(Problem::OutOfRange) => None,
        }
    }

    /// The integer, if it is one.
    pub fn as_int(&self) -> Option<i64> {
        if let Value::Int(int) = *self { Some(int) } else { None }
    }

    /// The float, if it is one.
    pub fn as_float(&self) -> Option<f64> {
        if let Value::Float(float) = *self { Some(float) } else { None }
    }

    /// The bytes, if it is a buffer.
    pub fn as_buffer(&self) -> Option<&[u8]> {
        if let Value::Buffer(bytes) = self { Some(bytes) } else { None }
    }

    pub(crate) fn canonical(self) -> Value {
        self.as_float().map_or(self, |float| Value::Float(canonical(float)))
    }
}

/// Hosts and SPUs make different NaNs, so every NaN that leaves a program is this one.
pub(crate) fn canonical(float: f64) -> f64 {
    if float.is_nan() { f64::from_bits(0x7FF8 << 48) } else { float }
}

macro_rules! conversions {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for Value {
            fn from(value: $from) -> Self {
                Value::$variant(value.into())
            }
        }
    )*};
}

conversions!(i64 => Int, i32 => Int, u32 => Int, f64 => Float, Vec<u8> => Buffer, &[u8] => Buffer, &str => Buffer);

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Int(int) => write!(f, "{int}"),
            Value::Float(float) => write!(f, "{float:?}"),
            Value::Buffer(bytes) => write!(f, "a buffer of {}", Bytes(bytes.len() as i64)),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Type::Int => "an integer",
            Type::Float => "a float",
            Type::Buffer => "a buffer",
        })
    }
}

/// Displays a number of bytes.
pub(crate) struct Bytes(pub i64);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} byte{}", self.0, if self.0 == 1 { "" } else { "s" })
    }
}
