//! Vectors of floats. Each is worked on in a register, whose other lanes are zero.

use core::ops::{Neg, Not};

use super::lanes::{self, ONES, SIGNS, Xyz, Xyzw, floats, lane, register, splat};
use crate::si::{self, Quad};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Vec2 {
    pub x: f32,
    pub y: f32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Vec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

register!(Vec3A: Xyz);
register!(Vec4: Xyzw);
kinds!(Vec2 => "Vec2", Vec3 => "Vec3", Vec3A => "vector float", Vec4 => "vector float");

/// The outcome of comparing the first `COUNT` lanes.
#[derive(Clone, Copy)]
pub struct Mask<const COUNT: usize>(Quad);

pub type BVec2 = Mask<2>;
pub type BVec3 = Mask<3>;
pub type BVec3A = Mask<3>;
pub type BVec4A = Mask<4>;

impl<const COUNT: usize> Mask<COUNT> {
    inline! {
        pub fn all(self) -> bool { lanes::gather(self.0) >= 16 - (16 >> COUNT) }
        pub fn any(self) -> bool { lanes::gather(self.0) >= 16 >> COUNT }
        pub fn bitmask(self) -> u32 { lanes::gather(lanes::shuffle::<3, 2, 1, 0>(self.0)) & ((1 << COUNT) - 1) }
        pub fn test(&self, index: usize) -> bool { self.bitmask() & [1, 2, 4, 8][..COUNT][index] != 0 }
    }
}

impl<const COUNT: usize> Not for Mask<COUNT> {
    type Output = Self;
    inline! { fn not(self) -> Self { Mask(si::nor(self.0, self.0)) } }
}

/// An operator between two vectors, and between a vector and a float in either order.
macro_rules! arithmetic {
    ($name:ident: $($operator:ident::$method:ident, $assign:ident::$assign_method:ident, $lanes:path, $scalar:expr;)*) => {$(
        operator! { $name: $operator::$method, $assign::$assign_method;
            |a, b: $name| $name::of($lanes(a.quad(), b.quad()));
            |a, b: f32| $name::of($lanes(a.quad(), $scalar(b)));
        }

        impl core::ops::$operator<$name> for f32 {
            type Output = $name;
            inline! { fn $method(self, vector: $name) -> $name { $name::of($lanes($name::spread(self), vector.quad())) } }
        }
    )*};
}

/// All that follows from `new`, `quad` and `of`.
macro_rules! float_vector {
    ($name:ident: [$lane:ty; $count:literal], $function:ident $fields:tt) => {
        vector!($name: [f32; $count], $function $fields);

        arithmetic! { $name:
            Add::add, AddAssign::add_assign, si::fa, $name::spread;
            Sub::sub, SubAssign::sub_assign, si::fs, $name::spread;
            Mul::mul, MulAssign::mul_assign, si::fm, splat;
            Div::div, DivAssign::div_assign, lanes::divide, splat;
        }

        impl Neg for $name {
            type Output = Self;
            inline! { fn neg(self) -> Self { Self::of(si::xor(self.quad(), const { Self::own(SIGNS) })) } }
        }

        impl PartialEq for $name {
            inline! { fn eq(&self, other: &Self) -> bool { self.cmpeq(*other).all() } }
        }

        impl $name {
            pub const NEG_ONE: Self = Self::splat(-1.0);
            pub const INFINITY: Self = Self::splat(f32::INFINITY);
            pub const NEG_INFINITY: Self = Self::splat(f32::NEG_INFINITY);
            pub const NEG_X: Self = Self::along(0, -1.0);
            pub const NEG_Y: Self = Self::along(1, -1.0);

            inline! {
                /// With zeros in the other lanes.
                const fn own(lanes: Quad) -> Quad { Quad(lanes.0 & const { u128::MAX << (128 - 32 * $count) }) }
                fn spread(value: f32) -> Quad { Self::own(splat(value)) }
                fn dots(self, other: Self) -> Quad { lanes::sum::<$count>(si::fm(self.quad(), other.quad())) }
                fn times(self, factors: Quad) -> Self { Self::of(si::fm(self.quad(), factors)) }

                pub fn cmpeq(self, other: Self) -> Mask<$count> { Mask(si::fceq(self.quad(), other.quad())) }
                pub fn cmpgt(self, other: Self) -> Mask<$count> { Mask(si::fcgt(self.quad(), other.quad())) }
                pub fn cmplt(self, other: Self) -> Mask<$count> { other.cmpgt(self) }
                pub fn cmpne(self, other: Self) -> Mask<$count> { !self.cmpeq(other) }
                pub fn cmpge(self, other: Self) -> Mask<$count> { !self.cmplt(other) }
                pub fn cmple(self, other: Self) -> Mask<$count> { !self.cmpgt(other) }
                pub fn select(mask: Mask<$count>, yes: Self, no: Self) -> Self {
                    Self::of(si::selb(no.quad(), yes.quad(), mask.0))
                }
                pub fn min(self, other: Self) -> Self { Self::select(self.cmplt(other), self, other) }
                pub fn max(self, other: Self) -> Self { Self::select(self.cmpgt(other), self, other) }
                pub fn abs(self) -> Self { Self::of(si::andc(self.quad(), SIGNS)) }
                pub fn copysign(self, sign: Self) -> Self { Self::of(si::selb(self.quad(), sign.quad(), SIGNS)) }
                pub fn signum(self) -> Self { Self::ONE.copysign(self) }
                pub fn is_finite(self) -> bool { self.abs().cmplt(Self::INFINITY).all() }
                pub fn is_nan(self) -> bool { false }
                pub fn abs_diff_eq(self, other: Self, most: f32) -> bool {
                    (self - other).abs().cmple(Self::of(splat(most))).all()
                }

                pub fn trunc(self) -> Self { Self::of(lanes::trunc(self.quad())) }
                pub fn floor(self) -> Self { Self::of(lanes::floor(self.quad())) }
                pub fn ceil(self) -> Self { Self::ZERO - (-self).floor() }
                pub fn round(self) -> Self { self.map(|it| lanes::roundf(it)) }
                pub fn fract(self) -> Self { self - self.trunc() }
                pub fn powf(self, power: f32) -> Self { self.map(|it| lanes::powf(it, power)) }
                pub fn rem_euclid(self, other: Self) -> Self {
                    let rest = Self::from_array(core::array::from_fn(|lane| self[lane] % other[lane]));
                    Self::select(rest.cmplt(Self::ZERO), rest + other.abs(), rest)
                }
                pub fn recip(self) -> Self { Self::ONE / self }
                pub fn mul_add(self, factor: Self, term: Self) -> Self {
                    Self::of(si::fma(self.quad(), factor.quad(), term.quad()))
                }

                pub fn dot(self, other: Self) -> f32 { lane::<0>(self.dots(other)) }
                pub fn dot_into_vec(self, other: Self) -> Self { Self::of(Self::own(self.dots(other))) }
                pub fn length(self) -> f32 { lanes::sqrtf(self.length_squared()) }
                pub fn length_recip(self) -> f32 { lane::<0>(lanes::inverse_root(self.dots(self))) }
                pub fn distance(self, other: Self) -> f32 { (self - other).length() }
                pub fn normalize(self) -> Self { self.times(lanes::inverse_root(self.dots(self))) }
                pub fn try_normalize(self) -> Option<Self> {
                    if self.length_squared() > 0.0 { Some(self.normalize()) } else { None }
                }
                pub fn normalize_or(self, other: Self) -> Self {
                    Self::select(Mask(si::fcgt(self.dots(self), Quad(0))), self.normalize(), other)
                }
                pub fn normalize_or_zero(self) -> Self { self.normalize_or(Self::ZERO) }
                pub fn is_normalized(self) -> bool { (self.length_squared() - 1.0).abs() <= 2e-4 }
                pub fn clamp_length_max(self, max: f32) -> Self {
                    if self.length_squared() > max * max { self.normalize() * max } else { self }
                }
                pub fn clamp_length_min(self, min: f32) -> Self {
                    if self.length_squared() < min * min { self.normalize() * min } else { self }
                }
                pub fn clamp_length(self, min: f32, max: f32) -> Self { self.clamp_length_min(min).clamp_length_max(max) }

                pub fn project_onto(self, other: Self) -> Self { other.times(lanes::divide(self.dots(other), other.dots(other))) }
                pub fn reject_from(self, other: Self) -> Self { self - self.project_onto(other) }
                pub fn project_onto_normalized(self, unit: Self) -> Self { unit.times(self.dots(unit)) }
                pub fn reject_from_normalized(self, unit: Self) -> Self {
                    Self::of(si::fnms(unit.quad(), self.dots(unit), self.quad()))
                }
                pub fn reflect(self, normal: Self) -> Self { self - self.project_onto_normalized(normal) * 2.0 }
                pub fn lerp(self, other: Self, share: f32) -> Self {
                    let share = splat(share);
                    Self::of(si::fma(other.quad(), share, si::fm(self.quad(), si::fs(ONES, share))))
                }
                pub fn midpoint(self, other: Self) -> Self { (self + other) * 0.5 }
                pub fn move_towards(self, goal: Self, most: f32) -> Self {
                    let (way, length) = (goal - self, self.distance(goal));
                    if length <= most || length <= 1e-4 { goal } else { self + way * (most / length) }
                }
            }
        }

    };
}

macro_rules! masks {
    ($($count:literal)*) => {$(
        operator! { Mask<$count>: BitAnd::bitand, BitAndAssign::bitand_assign; |a, b: Mask<$count>| Mask(si::and(a.0, b.0)); }
        operator! { Mask<$count>: BitOr::bitor, BitOrAssign::bitor_assign; |a, b: Mask<$count>| Mask(si::or(a.0, b.0)); }
    )*};
}

masks!(2 3 4);
vector_of!(float_vector, Vec2: [f32; 2], vec2);
vector_of!(float_vector, Vec3: [f32; 3], vec3);
vector_of!(float_vector, Vec3A: [f32; 3], vec3a);
vector_of!(float_vector, Vec4: [f32; 4], vec4);

impl Vec2 {
    inline! {
        pub const fn new(x: f32, y: f32) -> Self { Vec2 { x, y } }
        fn quad(self) -> Quad { floats([self.x, self.y, 0.0, 0.0]) }
        fn of(lanes: Quad) -> Self { Vec2::new(lane::<0>(lanes), lane::<1>(lanes)) }
        pub const fn extend(self, z: f32) -> Vec3 { Vec3::new(self.x, self.y, z) }
        pub fn perp(self) -> Self { Vec2::new(-self.y, self.x) }
        pub fn perp_dot(self, other: Self) -> f32 { self.x * other.y - self.y * other.x }
        pub fn from_angle(angle: f32) -> Self { Vec2::new(lanes::cosf(angle), lanes::sinf(angle)) }
        pub fn to_angle(self) -> f32 { lanes::atan2f(self.y, self.x) }
        pub fn angle_to(self, other: Self) -> f32 { lanes::atan2f(self.perp_dot(other), self.dot(other)) }
        pub fn rotate(self, other: Self) -> Self { other * self.x + other.perp() * self.y }
    }
}

impl Vec3 {
    inline! {
        pub const fn new(x: f32, y: f32, z: f32) -> Self { Vec3 { x, y, z } }
        pub(super) fn quad(self) -> Quad { floats([self.x, self.y, self.z, 0.0]) }
        pub(super) fn of(lanes: Quad) -> Self { Vec3::new(lane::<0>(lanes), lane::<1>(lanes), lane::<2>(lanes)) }
        pub fn to_vec3a(self) -> Vec3A { self.into() }
    }
}

impl Vec3A {
    inline! {
        pub const fn new(x: f32, y: f32, z: f32) -> Self { Vec3A::of(floats([x, y, z, 0.0])) }
        pub fn from_vec4(vector: Vec4) -> Self { Vec3A::of(Self::own(vector.quad())) }
        pub fn to_vec3(self) -> Vec3 { self.into() }
    }
}

impl Vec4 {
    pub const NEG_Z: Self = Self::along(2, -1.0);
    pub const NEG_W: Self = Self::along(3, -1.0);

    inline! {
        pub const fn new(x: f32, y: f32, z: f32, w: f32) -> Self { Vec4::of(floats([x, y, z, w])) }
        pub fn truncate(self) -> Vec3 { Vec3::of(self.quad()) }
    }
}

pub trait FloatExt {
    fn lerp(self, other: Self, share: Self) -> Self;
    fn inverse_lerp(start: Self, end: Self, value: Self) -> Self;
    fn remap(self, start: Self, end: Self, new_start: Self, new_end: Self) -> Self;
}

impl FloatExt for f32 {
    inline! {
        fn lerp(self, other: f32, share: f32) -> f32 { self + (other - self) * share }
        fn inverse_lerp(start: f32, end: f32, value: f32) -> f32 { (value - start) / (end - start) }
        fn remap(self, start: f32, end: f32, new_start: f32, new_end: f32) -> f32 {
            FloatExt::lerp(new_start, new_end, f32::inverse_lerp(start, end, self))
        }
    }
}

/// The swizzles that drop a lane.
pub trait Vec3Swizzles {
    fn xy(self) -> Vec2;
    fn xz(self) -> Vec2;
    fn yz(self) -> Vec2;
}

pub trait Vec4Swizzles {
    fn xyz(self) -> Vec3;
}

impl Vec4Swizzles for Vec4 {
    inline! { fn xyz(self) -> Vec3 { self.truncate() } }
}

macro_rules! in_space {
    ($($name:ident)*) => {$(
        impl $name {
            pub const NEG_Z: Self = Self::along(2, -1.0);

            inline! {
                pub fn cross(self, other: Self) -> Self { Self::of(lanes::cross(self.quad(), other.quad())) }
                pub fn extend(self, w: f32) -> Vec4 { Vec4::of(lanes::with_w(self.quad(), w)) }
                pub fn truncate(self) -> Vec2 { self.xy() }
                pub fn angle_between(self, other: Self) -> f32 { lanes::atan2f(self.cross(other).length(), self.dot(other)) }
            }
        }

        impl Vec3Swizzles for $name {
            inline! {
                fn xy(self) -> Vec2 { Vec2::new(self.x, self.y) }
                fn xz(self) -> Vec2 { Vec2::new(self.x, self.z) }
                fn yz(self) -> Vec2 { Vec2::new(self.y, self.z) }
            }
        }
    )*};
}

in_space!(Vec3 Vec3A);

conversions! {
    |vector: Vec3| -> Vec3A { Vec3A::of(vector.quad()) }
    |vector: Vec3A| -> Vec3 { Vec3::of(vector.quad()) }
}
