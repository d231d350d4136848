//! Numbers, `bool` and arrays.

use crate::types::Content;
use crate::{InvalidValue, Kind, SpuData, Type};

macro_rules! numbers {
    ($($number:ty => $c_name:literal $(, $content:expr)?;)*) => {$(
        impl SpuData for $number {
            const SIZE: usize = size_of::<Self>();
            const ALIGN: usize = size_of::<Self>();

            #[inline]
            fn read(bytes: &[u8]) -> Self {
                let mut own = [0; Self::SIZE];
                own.copy_from_slice(&bytes[..Self::SIZE]);
                Self::from_be_bytes(own)
            }

            #[inline]
            fn write(&self, bytes: &mut [u8]) {
                bytes[..Self::SIZE].copy_from_slice(&self.to_be_bytes());
            }

            fn describe() -> Type {
                Type::new($c_name, Self::SIZE, Self::ALIGN, Kind::Scalar)$(.holding($content))?
            }
        }
    )*};
}

numbers! {
    u8 => "unsigned char";
    i8 => "signed char";
    u16 => "unsigned short";
    i16 => "short";
    u32 => "unsigned int";
    i32 => "int";
    u64 => "unsigned long long";
    i64 => "long long";
    f32 => "float", Content::Floats { count: 1, size: 4 };
    f64 => "double", Content::Floats { count: 1, size: 8 };
}

/// C's `void`, for a function that takes or gives nothing.
impl SpuData for () {
    const SIZE: usize = 0;
    const ALIGN: usize = 1;

    fn read(_: &[u8]) {}

    fn write(&self, _: &mut [u8]) {}

    fn describe() -> Type {
        Type::new("void", 0, 1, Kind::Scalar)
    }
}

impl SpuData for bool {
    const SIZE: usize = 1;
    const ALIGN: usize = 1;

    #[inline]
    fn read(bytes: &[u8]) -> Self {
        bytes[0] != 0
    }

    #[inline]
    fn write(&self, bytes: &mut [u8]) {
        bytes[0] = u8::from(*self);
    }

    fn describe() -> Type {
        Type::new("_Bool", 1, 1, Kind::Scalar).holding(Content::Bool)
    }
}

impl<T: SpuData, const N: usize> SpuData for [T; N] {
    const SIZE: usize = T::SIZE * N;
    const ALIGN: usize = T::ALIGN;
    const CAN_BE_INVALID: bool = T::CAN_BE_INVALID;

    #[inline]
    fn read(bytes: &[u8]) -> Self {
        let bytes = &bytes[..Self::SIZE];
        std::array::from_fn(|index| T::read(&bytes[index * T::SIZE..]))
    }

    #[inline]
    fn write(&self, bytes: &mut [u8]) {
        let bytes = &mut bytes[..Self::SIZE];
        for (index, element) in self.iter().enumerate() {
            element.write(&mut bytes[index * T::SIZE..]);
        }
    }

    fn check(bytes: &[u8]) -> Result<(), InvalidValue> {
        if !T::CAN_BE_INVALID {
            return Ok(());
        }
        (0..N).try_for_each(|index| {
            T::check(&bytes[index * T::SIZE..])
                .map_err(|invalid| invalid.inside(&format!("[{index}]")))
        })
    }

    fn describe() -> Type {
        Type::array(T::describe(), N)
    }
}
