//! The arithmetic types, and the elements of vectors.

/// The element of a vector.
pub use spu_codegen::ir::Scalar as Lane;

use super::{Kind, Type};

/// An integer type. Each signed one is followed by its unsigned twin, in order of rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Int {
    Bool,
    /// Unsigned on the SPU.
    Char,
    SignedChar,
    UnsignedChar,
    Short,
    UnsignedShort,
    Signed,
    Unsigned,
    Long,
    UnsignedLong,
    LongLong,
    UnsignedLongLong,
}

impl Int {
    pub fn size(self) -> u32 {
        use Int::*;
        match self {
            Bool | Char | SignedChar | UnsignedChar => 1,
            Short | UnsignedShort => 2,
            Signed | Unsigned | Long | UnsignedLong => 4,
            LongLong | UnsignedLongLong => 8,
        }
    }

    pub fn bits(self) -> u32 {
        self.size() * 8
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Int::SignedChar | Int::Short | Int::Signed | Int::Long | Int::LongLong)
    }

    pub fn unsigned(self) -> Int {
        match self {
            Int::Char | Int::SignedChar => Int::UnsignedChar,
            Int::Short => Int::UnsignedShort,
            Int::Signed => Int::Unsigned,
            Int::Long => Int::UnsignedLong,
            Int::LongLong => Int::UnsignedLongLong,
            unsigned => unsigned,
        }
    }

    /// The type of lowest rank with `size` bytes, or else 8.
    pub fn of_size(size: u32, signed: bool) -> Int {
        let int = match size {
            1 => Int::SignedChar,
            2 => Int::Short,
            4 => Int::Signed,
            _ => Int::LongLong,
        };
        if signed { int } else { int.unsigned() }
    }

    pub fn promoted(self) -> Int {
        self.max(Int::Signed)
    }

    /// The usual arithmetic conversions of two promoted types.
    pub fn common(self, other: Int) -> Int {
        let (low, high) = (self.min(other), self.max(other));
        if !low.is_signed() && low.size() == high.size() { high.unsigned() } else { high }
    }

    /// `bits` cut to this type, and extended again by its signedness. Constants are kept so.
    pub fn wrap(self, bits: u64) -> u64 {
        let unused = 64 - self.bits();
        match self {
            Int::Bool => (bits != 0).into(),
            _ if self.is_signed() => ((bits << unused) as i64 >> unused) as u64,
            _ => bits << unused >> unused,
        }
    }

    /// The number that a constant of this type stands for.
    pub fn value(self, bits: u64) -> i128 {
        if self.is_signed() { (bits as i64).into() } else { bits.into() }
    }

    pub fn holds(self, value: i128) -> bool {
        self.value(self.wrap(value as u64)) == value
    }

    pub fn spelling(self) -> &'static str {
        match self {
            Int::Bool => "_Bool",
            Int::Char => "char",
            Int::SignedChar => "signed char",
            Int::UnsignedChar => "unsigned char",
            Int::Short => "short",
            Int::UnsignedShort => "unsigned short",
            Int::Signed => "int",
            Int::Unsigned => "unsigned int",
            Int::Long => "long",
            Int::UnsignedLong => "unsigned long",
            Int::LongLong => "long long",
            Int::UnsignedLongLong => "unsigned long long",
        }
    }
}

/// A floating type, in order of rank. `long double` is `double` under another name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Float {
    Single,
    Double,
    LongDouble,
}

impl Float {
    pub fn size(self) -> u32 {
        if self == Float::Single { 4 } else { 8 }
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.size() * 8 - 1)
    }

    pub fn spelling(self) -> &'static str {
        match self {
            Float::Single => "float",
            Float::Double => "double",
            Float::LongDouble => "long double",
        }
    }
}

impl Type<'_> {
    /// The lane that holds this type, if a vector can.
    pub fn as_lane(self) -> Option<Lane> {
        match self.as_int() {
            Some(Int::Bool) => None,
            Some(int) => Some(Lane::integer(int.size(), int.is_signed())),
            None => Some(if self.as_float()?.size() == 4 { Lane::F32 } else { Lane::F64 }),
        }
    }

    /// The type of a vector's elements.
    pub fn of_lane(lane: Lane) -> Self {
        Type::new(match lane {
            Lane::F32 => Kind::Float(Float::Single),
            Lane::F64 => Kind::Float(Float::Double),
            _ => Kind::Int(Int::of_size(lane.size(), lane.is_signed())),
        })
    }
}
