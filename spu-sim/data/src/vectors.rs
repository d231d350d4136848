//! glam's vectors and matrices.

use glam::{
    Affine3A, DVec2, DVec3, I8Vec2, I8Vec3, I8Vec4, I16Vec2, I16Vec3, I16Vec4, IVec2, IVec3, IVec4,
    Mat3, Mat3A, Mat4, Quat, U8Vec2, U8Vec3, U8Vec4, U16Vec2, U16Vec3, U16Vec4, UVec2, UVec3,
    UVec4, Vec2, Vec3, Vec3A, Vec4,
};

use crate::types::Content;
use crate::{Kind, Member, SpuData, Type};

/// Types that are one SPU register. Lanes that the Rust type lacks are padding.
macro_rules! registers {
    ($($vector:ident: [$lane:ty; $lanes:literal] => $c_name:literal,)*) => {$(
        impl SpuData for $vector {
            const SIZE: usize = 16;
            const ALIGN: usize = 16;

            #[inline]
            fn read(bytes: &[u8]) -> Self {
                Self::from_array(<[$lane; $lanes]>::read(&bytes[..16]))
            }

            #[inline]
            fn write(&self, bytes: &mut [u8]) {
                bytes[<[$lane; $lanes]>::SIZE..16].fill(0);
                self.to_array().write(bytes);
            }

            fn describe() -> Type {
                let content = match <$lane>::describe().content {
                    Content::Floats { size, .. } => Content::Floats { count: $lanes, size },
                    other => other,
                };
                Type::new($c_name, 16, 16, Kind::Vector).holding(content)
            }
        }
    )*};
}

registers! {
    Vec3A: [f32; 3] => "vector float",
    Vec4: [f32; 4] => "vector float",
    Quat: [f32; 4] => "vector float",
    UVec4: [u32; 4] => "vector unsigned int",
    IVec4: [i32; 4] => "vector signed int",
}

/// Types that are C structs whose members all have one type.
macro_rules! structs {
    ($($name:ident: $element:ty { $($field:ident),* })*) => {$(
        impl SpuData for $name {
            const SIZE: usize = <$element>::SIZE * [$(stringify!($field)),*].len();
            const ALIGN: usize = <$element>::ALIGN;

            #[inline]
            fn read(bytes: &[u8]) -> Self {
                let [$($field),*] = SpuData::read(bytes);
                Self { $($field),* }
            }

            #[inline]
            fn write(&self, bytes: &mut [u8]) {
                [$(self.$field),*].write(bytes);
            }

            fn describe() -> Type {
                let members = [$(stringify!($field)),*].into_iter().enumerate();
                let members = members.map(|(index, name)| Member::at::<$element>(name, index * <$element>::SIZE));
                Type::new(stringify!($name), Self::SIZE, Self::ALIGN, Kind::Struct(members.collect()))
            }
        }
    )*};
}

structs! {
    Vec2: f32 { x, y }
    Vec3: f32 { x, y, z }
    DVec2: f64 { x, y }
    DVec3: f64 { x, y, z }
    IVec2: i32 { x, y }
    IVec3: i32 { x, y, z }
    UVec2: u32 { x, y }
    UVec3: u32 { x, y, z }
    I16Vec2: i16 { x, y }
    I16Vec3: i16 { x, y, z }
    I16Vec4: i16 { x, y, z, w }
    U16Vec2: u16 { x, y }
    U16Vec3: u16 { x, y, z }
    U16Vec4: u16 { x, y, z, w }
    I8Vec2: i8 { x, y }
    I8Vec3: i8 { x, y, z }
    I8Vec4: i8 { x, y, z, w }
    U8Vec2: u8 { x, y }
    U8Vec3: u8 { x, y, z }
    U8Vec4: u8 { x, y, z, w }
    Mat3: Vec3 { x_axis, y_axis, z_axis }
    Mat3A: Vec3A { x_axis, y_axis, z_axis }
    Mat4: Vec4 { x_axis, y_axis, z_axis, w_axis }
}

impl SpuData for Affine3A {
    const SIZE: usize = Mat3A::SIZE + Vec3A::SIZE;
    const ALIGN: usize = 16;

    #[inline]
    fn read(bytes: &[u8]) -> Self {
        Self { matrix3: Mat3A::read(bytes), translation: Vec3A::read(&bytes[Mat3A::SIZE..]) }
    }

    #[inline]
    fn write(&self, bytes: &mut [u8]) {
        self.matrix3.write(bytes);
        self.translation.write(&mut bytes[Mat3A::SIZE..]);
    }

    fn describe() -> Type {
        let members = vec![
            Member::at::<Mat3A>("matrix3", 0),
            Member::at::<Vec3A>("translation", Mat3A::SIZE),
        ];
        Type::new("Affine3A", Self::SIZE, Self::ALIGN, Kind::Struct(members))
    }
}
