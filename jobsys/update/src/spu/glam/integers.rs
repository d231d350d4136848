//! Vectors of integers and of doubles, lane by lane. `si` has the instructions that work on all lanes at once.

use super::{Vec2, Vec3, Vec3A, Vec4};

macro_rules! by_lane {
    ($name:ident: [$lane:ty; $count:literal], $function:ident($($field:ident $with:ident $index:literal $axis:ident),*)) => {
        vector!($name: [$lane; $count], $function($($field $with $index $axis),*));

        impl $name {
            inline! {
                pub const fn new($($field: $lane),*) -> Self { $name { $($field),* } }
                pub fn min(self, other: Self) -> Self { self.zip(other, <$lane>::min) }
                pub fn max(self, other: Self) -> Self { self.zip(other, <$lane>::max) }
                pub fn dot(self, other: Self) -> $lane { (self * other).element_sum() }
                fn zip(self, other: Self, combine: impl Fn($lane, $lane) -> $lane) -> Self {
                    Self::new($(combine(self.$field, other.$field)),*)
                }
            }
        }

        products! { |factor: $lane, vector: $name| -> $name { vector * factor } }

        by_lane!($name, $lane:
            Add::add, AddAssign::add_assign;
            Sub::sub, SubAssign::sub_assign;
            Mul::mul, MulAssign::mul_assign;
            Div::div, DivAssign::div_assign;
            Rem::rem, RemAssign::rem_assign;
        );
    };
    ($name:ident, $lane:ty: $($operator:ident::$method:ident, $assign:ident::$assign_method:ident;)*) => {$(
        operator! { $name: $operator::$method, $assign::$assign_method;
            |a, b: $name| a.zip(b, core::ops::$operator::$method);
            |a, b: $lane| a.zip($name::splat(b), core::ops::$operator::$method);
        }
    )*};
}

macro_rules! vectors {
    (#$attribute:tt $name:ident $lane:ty, ($($field:ident)*)) => {
        #[derive(Clone, Copy, PartialEq)]
        #$attribute
        pub struct $name { $(pub $field: $lane),* }
    };
    ($count:tt $fields:tt #$attribute:tt $($name:ident $function:ident $lane:ty $(= $c_name:literal)?),*) => {$(
        vectors!(#$attribute $name $lane, $fields);
        vector_of!(by_lane, $name: [$lane; $count], $function);
        kinds!($name => [$($c_name,)? stringify!($name)][0]);
    )*};
}

vectors!(2 (x y) #[repr(C)]
    IVec2 ivec2 i32, UVec2 uvec2 u32, I16Vec2 i16vec2 i16, U16Vec2 u16vec2 u16, I8Vec2 i8vec2 i8, U8Vec2 u8vec2 u8,
    DVec2 dvec2 f64
);
vectors!(3 (x y z) #[repr(C)]
    IVec3 ivec3 i32, UVec3 uvec3 u32, I16Vec3 i16vec3 i16, U16Vec3 u16vec3 u16, I8Vec3 i8vec3 i8, U8Vec3 u8vec3 u8,
    DVec3 dvec3 f64
);
vectors!(4 (x y z w) #[repr(C)] I16Vec4 i16vec4 i16, U16Vec4 u16vec4 u16, I8Vec4 i8vec4 i8, U8Vec4 u8vec4 u8);
vectors!(4 (x y z w) #[repr(C, align(16))]
    IVec4 ivec4 i32 = "vector signed int", UVec4 uvec4 u32 = "vector unsigned int"
);

macro_rules! whole {
    ($($name:ident)*) => {$(
        impl Eq for $name {}

        impl core::hash::Hash for $name {
            fn hash<H: core::hash::Hasher>(&self, state: &mut H) { self.to_array().hash(state) }
        }
    )*};
}

whole!(IVec2 IVec3 IVec4 UVec2 UVec3 UVec4 I16Vec2 I16Vec3 I16Vec4 U16Vec2 U16Vec3 U16Vec4);
whole!(I8Vec2 I8Vec3 I8Vec4 U8Vec2 U8Vec3 U8Vec4);

macro_rules! signed {
    ($($name:ident)*) => {$(
        impl $name {
            inline! { pub fn abs(self) -> Self { self.map(|it| it.abs()) } }
        }

        impl core::ops::Neg for $name {
            type Output = Self;
            inline! { fn neg(self) -> Self { self.map(|it| -it) } }
        }
    )*};
}

signed!(IVec2 IVec3 IVec4 I16Vec2 I16Vec3 I16Vec4 I8Vec2 I8Vec3 I8Vec4 DVec2 DVec3);

/// `as` for each lane.
macro_rules! casts {
    (impl $from:ident $fields:tt [$($method:ident $to:ident),*]) => {
        impl $from { $(casts!(fn $method $to $fields);)* }
    };
    (fn $method:ident $to:ident ($($field:ident)*)) => {
        inline! { pub fn $method(&self) -> $to { $to::new($(self.$field as _),*) } }
    };
    ($($fields:tt $($from:ident)* => $to:tt)*) => { $($(casts!(impl $from $fields $to);)*)* };
}

casts! {
    (x y) Vec2 IVec2 UVec2 I16Vec2 U16Vec2 I8Vec2 U8Vec2 DVec2 => [as_vec2 Vec2, as_ivec2 IVec2, as_uvec2 UVec2]
    (x y z) Vec3 Vec3A IVec3 UVec3 I16Vec3 U16Vec3 I8Vec3 U8Vec3 DVec3
        => [as_vec3 Vec3, as_vec3a Vec3A, as_ivec3 IVec3, as_uvec3 UVec3]
    (x y z w) Vec4 IVec4 UVec4 I16Vec4 U16Vec4 I8Vec4 U8Vec4 => [as_vec4 Vec4, as_ivec4 IVec4, as_uvec4 UVec4]
}
