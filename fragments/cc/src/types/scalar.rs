//! The arithmetic types, and the elements of vectors.

use super::{Kind, QUADWORD, Type};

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

/// The element of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lane {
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

impl Lane {
    /// The lane that holds `element`, if a vector can.
    pub fn of(element: Type<'_>) -> Option<Lane> {
        match element.as_int() {
            Some(Int::Bool) => None,
            Some(int) => Some(Lane::integer(int.size(), int.is_signed())),
            None => Some(if element.as_float()?.size() == 4 { Lane::F32 } else { Lane::F64 }),
        }
    }

    pub fn integer(size: u32, signed: bool) -> Lane {
        let (signed_lane, unsigned_lane) = match size {
            1 => (Lane::I8, Lane::U8),
            2 => (Lane::I16, Lane::U16),
            4 => (Lane::I32, Lane::U32),
            _ => (Lane::I64, Lane::U64),
        };
        if signed { signed_lane } else { unsigned_lane }
    }

    pub fn element<'a>(self) -> Type<'a> {
        Type::new(match self {
            Lane::F32 => Kind::Float(Float::Single),
            Lane::F64 => Kind::Float(Float::Double),
            _ => Kind::Int(Int::of_size(self.size(), self.is_signed())),
        })
    }

    pub fn size(self) -> u32 {
        match self {
            Lane::I8 | Lane::U8 => 1,
            Lane::I16 | Lane::U16 => 2,
            Lane::I32 | Lane::U32 | Lane::F32 => 4,
            Lane::I64 | Lane::U64 | Lane::F64 => 8,
        }
    }

    pub fn count(self) -> u32 {
        QUADWORD / self.size()
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Lane::I8 | Lane::I16 | Lane::I32 | Lane::I64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Lane::F32 | Lane::F64)
    }

    /// The signed integer lane of the same width.
    pub fn signed(self) -> Lane {
        Lane::integer(self.size(), true)
    }

    /// The unsigned integer lane of the same width.
    pub fn unsigned(self) -> Lane {
        Lane::integer(self.size(), false)
    }
}
