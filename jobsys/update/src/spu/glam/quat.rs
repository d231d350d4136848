//! Rotations.

use super::lanes::{self, Xyzw, floats, register, spread};
use super::{Vec3, Vec3A, Vec4};
use crate::si;

register!(Quat: Xyzw);
kinds!(Quat => "vector float");
printed!(Quat);

inline! { pub const fn quat(x: f32, y: f32, z: f32, w: f32) -> Quat { Quat::from_xyzw(x, y, z, w) } }

/// The order of three rotations, each about an axis that those before it have turned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EulerRot {
    ZYX,
    ZXY,
    #[default]
    YXZ,
    YZX,
    XYZ,
    XZY,
}

impl Quat {
    pub const IDENTITY: Self = Quat::from_xyzw(0.0, 0.0, 0.0, 1.0);

    inline! {
        pub const fn from_xyzw(x: f32, y: f32, z: f32, w: f32) -> Self { Quat::of(floats([x, y, z, w])) }
        pub const fn from_array(lanes: [f32; 4]) -> Self { Quat::of(floats(lanes)) }
        pub const fn from_vec4(lanes: Vec4) -> Self { Quat::of(lanes.quad()) }
        pub fn to_array(&self) -> [f32; 4] { self.lanes().to_array() }
        pub fn xyz(self) -> Vec3 { self.lanes().truncate() }
        fn lanes(self) -> Vec4 { Vec4::of(self.quad()) }

        pub fn from_rotation_x(angle: f32) -> Self { Quat::from_axis_angle(Vec3::X, angle) }
        pub fn from_rotation_y(angle: f32) -> Self { Quat::from_axis_angle(Vec3::Y, angle) }
        pub fn from_rotation_z(angle: f32) -> Self { Quat::from_axis_angle(Vec3::Z, angle) }
        pub fn from_axis_angle(axis: Vec3, angle: f32) -> Self {
            Quat::from_vec4((axis * lanes::sinf(angle * 0.5)).extend(lanes::cosf(angle * 0.5)))
        }

        pub fn conjugate(self) -> Self { Quat::of(si::xor(self.quad(), const { floats([-0.0, -0.0, -0.0, 0.0]) })) }
        pub fn inverse(self) -> Self { self.conjugate() }
        pub fn dot(self, other: Self) -> f32 { self.lanes().dot(other.lanes()) }
        pub fn length(self) -> f32 { self.lanes().length() }
        pub fn length_squared(self) -> f32 { self.lanes().length_squared() }
        pub fn normalize(self) -> Self { Quat::from_vec4(self.lanes().normalize()) }
        pub fn is_normalized(self) -> bool { self.lanes().is_normalized() }
        pub fn abs_diff_eq(self, other: Self, most: f32) -> bool { self.lanes().abs_diff_eq(other.lanes(), most) }
        pub fn angle_between(self, other: Self) -> f32 { 2.0 * lanes::acosf(self.dot(other).abs().min(1.0)) }
        /// The same rotation as `other`, by the shorter way from here.
        fn nearer(self, other: Self) -> Self { if self.dot(other) < 0.0 { -other } else { other } }
        pub fn lerp(self, other: Self, share: f32) -> Self {
            Quat::from_vec4(self.lanes().lerp(self.nearer(other).lanes(), share)).normalize()
        }

        pub fn mul_vec3(self, vector: Vec3) -> Vec3 { self.mul_vec3a(vector.into()).into() }
        pub fn mul_vec3a(self, vector: Vec3A) -> Vec3A {
            let half = lanes::cross(self.quad(), vector.quad());
            let twice = si::fa(half, half);
            Vec3A::of(si::fa(si::fma(spread::<3>(self.quad()), twice, vector.quad()), lanes::cross(self.quad(), twice)))
        }
        pub fn mul_quat(self, other: Self) -> Self {
            let (a, b) = (self.quad(), other.quad());
            let axis = si::fma(spread::<3>(a), b, si::fma(spread::<3>(b), a, lanes::cross(a, b)));
            Quat::of(lanes::with_w(axis, self.w * other.w - Vec3A::of(a).dot(Vec3A::of(b))))
        }
    }

    #[inline]
    pub fn from_euler(order: EulerRot, a: f32, b: f32, c: f32) -> Self {
        let [x, y, z] = Vec3::AXES;
        let [first, second, third] = match order {
            EulerRot::ZYX => [z, y, x],
            EulerRot::ZXY => [z, x, y],
            EulerRot::YXZ => [y, x, z],
            EulerRot::YZX => [y, z, x],
            EulerRot::XYZ => [x, y, z],
            EulerRot::XZY => [x, z, y],
        };
        let turn = Quat::from_axis_angle;
        turn(first, a) * turn(second, b) * turn(third, c)
    }

    #[inline]
    pub fn to_axis_angle(self) -> (Vec3, f32) {
        match self.xyz().length() {
            ..1e-8 => (Vec3::X, 0.0),
            sine => (self.xyz() / sine, 2.0 * lanes::atan2f(sine, self.w)),
        }
    }

    #[inline]
    pub fn from_scaled_axis(axis: Vec3) -> Self {
        axis.try_normalize()
            .map_or(Quat::IDENTITY, |unit| Quat::from_axis_angle(unit, axis.length()))
    }

    /// Both vectors have length 1.
    #[inline]
    pub fn from_rotation_arc(from: Vec3, to: Vec3) -> Self {
        let cosine = from.dot(to);
        if cosine > -1.0 + 2.0 * f32::EPSILON {
            return Quat::from_vec4(from.cross(to).extend(1.0 + cosine)).normalize();
        }
        let aside = if from.x.abs() < 0.5 { Vec3::X } else { Vec3::Y };
        Quat::from_vec4(from.cross(aside).normalize().extend(0.0))
    }

    #[inline]
    pub fn slerp(self, other: Self, share: f32) -> Self {
        let other = self.nearer(other);
        let cosine = self.dot(other);
        if cosine > 1.0 - f32::EPSILON {
            return self.lerp(other, share);
        }
        let angle = lanes::acosf(cosine);
        let sum = self * lanes::sinf(angle * (1.0 - share)) + other * lanes::sinf(angle * share);
        sum * (1.0 / lanes::sinf(angle))
    }
}

operator! { Quat: Add::add, AddAssign::add_assign; |a, b: Quat| Quat::of(si::fa(a.quad(), b.quad())); }
operator! { Quat: Sub::sub, SubAssign::sub_assign; |a, b: Quat| Quat::of(si::fs(a.quad(), b.quad())); }
operator! { Quat: Mul::mul, MulAssign::mul_assign;
    |a, b: Quat| a.mul_quat(b);
    |a, b: f32| Quat::from_vec4(a.lanes() * b);
}

products! {
    |rotation: Quat, vector: Vec3| -> Vec3 { rotation.mul_vec3(vector) }
    |rotation: Quat, vector: Vec3A| -> Vec3A { rotation.mul_vec3a(vector) }
}

conversions! { |rotation: Quat| -> Vec4 { rotation.lanes() } }

impl core::ops::Neg for Quat {
    type Output = Self;
    inline! { fn neg(self) -> Self { Quat::from_vec4(-self.lanes()) } }
}

impl Default for Quat {
    inline! { fn default() -> Self { Quat::IDENTITY } }
}

impl PartialEq for Quat {
    inline! { fn eq(&self, other: &Self) -> bool { self.lanes() == other.lanes() } }
}
