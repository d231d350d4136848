//! The union of a float and an integer.

use std::fmt;

use crate::{Kind, Member, SpuData, Type};

/// 32 bits that are a float or an integer, as their user decides. `[Word; N]` is a block of
/// miscellaneous data. In C it is a union with the members `f`, `u` and `i`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Word(u32);

impl Word {
    /// The bits as C's member `f`.
    pub const fn as_f32(self) -> f32 {
        f32::from_bits(self.0)
    }

    /// The bits as C's member `u`.
    pub const fn as_u32(self) -> u32 {
        self.0
    }

    /// The bits as C's member `i`.
    pub const fn as_i32(self) -> i32 {
        self.0.cast_signed()
    }
}

impl From<f32> for Word {
    fn from(value: f32) -> Self {
        Self(value.to_bits())
    }
}

impl From<u32> for Word {
    fn from(value: u32) -> Self {
        Self(value)
    }
}

impl From<i32> for Word {
    fn from(value: i32) -> Self {
        Self(value.cast_unsigned())
    }
}

impl fmt::Debug for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Word({:#010x})", self.0)
    }
}

impl SpuData for Word {
    const SIZE: usize = 4;
    const ALIGN: usize = 4;

    #[inline]
    fn read(bytes: &[u8]) -> Self {
        Self(u32::read(bytes))
    }

    #[inline]
    fn write(&self, bytes: &mut [u8]) {
        self.0.write(bytes);
    }

    fn describe() -> Type {
        let members =
            vec![Member::at::<f32>("f", 0), Member::at::<u32>("u", 0), Member::at::<i32>("i", 0)];
        Type::new("Word", 4, 4, Kind::Union(members))
    }
}
