//! Matrices, by columns.

use super::lanes::spread;
use super::{Quat, Vec3, Vec3A, Vec4};
use crate::si::{self, Quad};

/// The sum of three columns, each times its lane of `factors`.
#[inline(always)]
fn combine([x, y, z]: [Quad; 3], factors: Quad) -> Quad {
    si::fma(
        z,
        spread::<2>(factors),
        si::fma(y, spread::<1>(factors), si::fm(x, spread::<0>(factors))),
    )
}

/// What every matrix has, given its product with a column.
macro_rules! matrix {
    ($name:ident: $column:ident { $($axis:ident $lane:ident $unit:ident),* }) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[repr(C)]
        pub struct $name { $(pub $axis: $column),* }

        kinds!($name => stringify!($name));

        impl $name {
            pub const ZERO: Self = $name { $($axis: $column::ZERO),* };
            pub const IDENTITY: Self = $name { $($axis: $column::$unit),* };

            inline! {
                pub const fn from_cols($($axis: $column),*) -> Self { $name { $($axis),* } }
                pub fn col(&self, index: usize) -> $column { [$(self.$axis),*][index] }
                pub fn row(&self, index: usize) -> $column { $column::new($(self.$axis[index]),*) }
                pub fn transpose(&self) -> Self {
                    let row = |lane: fn(&$column) -> f32| $column::new($(lane(&self.$axis)),*);
                    $name { $($axis: row(|it| it.$lane)),* }
                }
                pub fn from_rotation_x(angle: f32) -> Self { Self::from_quat(Quat::from_rotation_x(angle)) }
                pub fn from_rotation_y(angle: f32) -> Self { Self::from_quat(Quat::from_rotation_y(angle)) }
                pub fn from_rotation_z(angle: f32) -> Self { Self::from_quat(Quat::from_rotation_z(angle)) }
                pub fn from_axis_angle(axis: Vec3, angle: f32) -> Self { Self::from_quat(Quat::from_axis_angle(axis, angle)) }
            }
        }

        operator! { $name: Mul::mul, MulAssign::mul_assign;
            |a, b: $name| $name { $($axis: a * b.$axis),* };
            |a, b: f32| $name { $($axis: a.$axis * b),* };
        }

        impl Default for $name {
            inline! { fn default() -> Self { Self::IDENTITY } }
        }
    };
}

matrix!(Mat3: Vec3 { x_axis x X, y_axis y Y, z_axis z Z });
matrix!(Mat3A: Vec3A { x_axis x X, y_axis y Y, z_axis z Z });
matrix!(Mat4: Vec4 { x_axis x X, y_axis y Y, z_axis z Z, w_axis w W });

macro_rules! three_by_three {
    ($($name:ident: $column:ident),*) => {$(
        impl $name {
            inline! {
                pub fn from_quat(turn: Quat) -> Self { Self::from_cols(turn * $column::X, turn * $column::Y, turn * $column::Z) }
                pub fn from_diagonal(it: Vec3) -> Self { Self::from_cols($column::X * it.x, $column::Y * it.y, $column::Z * it.z) }
                pub fn determinant(&self) -> f32 { self.z_axis.dot(self.x_axis.cross(self.y_axis)) }
                pub fn mul_vec3(&self, vector: Vec3) -> Vec3 { self.mul_vec3a(vector.into()).into() }
                pub fn mul_vec3a(&self, vector: Vec3A) -> Vec3A {
                    let [x, y, z]: [Vec3A; 3] = [self.x_axis.into(), self.y_axis.into(), self.z_axis.into()];
                    Vec3A::of(combine([x.quad(), y.quad(), z.quad()], vector.quad()))
                }
            }

            #[inline]
            pub fn inverse(&self) -> Self {
                let $name { x_axis: x, y_axis: y, z_axis: z } = *self;
                Self::from_cols(y.cross(z), z.cross(x), x.cross(y)).transpose() * (1.0 / self.determinant())
            }
        }

        products! {
            |matrix: $name, vector: Vec3| -> Vec3 { matrix.mul_vec3(vector) }
            |matrix: $name, vector: Vec3A| -> Vec3A { matrix.mul_vec3a(vector) }
        }
    )*};
}

three_by_three!(Mat3: Vec3, Mat3A: Vec3A);

impl Mat4 {
    inline! {
        fn turn(&self, vector: Quad) -> Quad { combine([self.x_axis.quad(), self.y_axis.quad(), self.z_axis.quad()], vector) }
        pub fn mul_vec4(&self, vector: Vec4) -> Vec4 { Vec4::of(si::fma(self.w_axis.quad(), spread::<3>(vector.quad()), self.turn(vector.quad()))) }
        pub fn transform_vector3a(&self, vector: Vec3A) -> Vec3A { Vec3A::from_vec4(Vec4::of(self.turn(vector.quad()))) }
        pub fn transform_point3a(&self, point: Vec3A) -> Vec3A { Vec3A::from_vec4(Vec4::of(self.turn(point.quad())) + self.w_axis) }
    }

    /// By the cross products of its columns, each split from its last lane.
    #[inline]
    pub fn inverse(&self) -> Self {
        let columns = [self.x_axis, self.y_axis, self.z_axis, self.w_axis];
        let [(a, x), (b, y), (c, z), (d, w)] = columns.map(|it| (Vec3A::from_vec4(it), it.w));
        let (s, t, u, v) = (a.cross(b), c.cross(d), a * y - b * x, c * w - d * z);
        let rows = Mat4::from_cols(
            (b.cross(v) + t * y).extend(-b.dot(t)),
            (v.cross(a) - t * x).extend(a.dot(t)),
            (d.cross(u) + s * w).extend(-d.dot(s)),
            (u.cross(c) - s * z).extend(c.dot(s)),
        );
        rows.transpose() * (1.0 / (s.dot(v) + t.dot(u)))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Affine3A {
    pub matrix3: Mat3A,
    pub translation: Vec3A,
}

kinds!(Affine3A => "Affine3A");

impl Affine3A {
    pub const IDENTITY: Self = Affine3A { matrix3: Mat3A::IDENTITY, translation: Vec3A::ZERO };

    inline! {
        pub fn transform_vector3a(&self, vector: Vec3A) -> Vec3A { self.matrix3 * vector }
        pub fn transform_point3a(&self, point: Vec3A) -> Vec3A { self.matrix3 * point + self.translation }
        pub fn inverse(&self) -> Self {
            let matrix3 = self.matrix3.inverse();
            Affine3A { matrix3, translation: -(matrix3 * self.translation) }
        }
    }
}

operator! { Affine3A: Mul::mul, MulAssign::mul_assign;
    |a, b: Affine3A| Affine3A { matrix3: a.matrix3 * b.matrix3, translation: a.transform_point3a(b.translation) };
}

products! { |matrix: Mat4, vector: Vec4| -> Vec4 { matrix.mul_vec4(vector) } }

conversions! {
    |it: Affine3A| -> Mat4 {
        let Mat3A { x_axis: x, y_axis: y, z_axis: z } = it.matrix3;
        Mat4::from_cols(x.extend(0.0), y.extend(0.0), z.extend(0.0), it.translation.extend(1.0))
    }
}

macro_rules! transforms {
    ($($name:ident)*) => {$(
        impl $name {
            inline! {
                fn of(matrix3: Mat3A, translation: Vec3) -> Self { Affine3A { matrix3, translation: translation.into() }.into() }
                pub fn from_quat(turn: Quat) -> Self { Self::of(Mat3A::from_quat(turn), Vec3::ZERO) }
                pub fn from_scale(scale: Vec3) -> Self { Self::of(Mat3A::from_diagonal(scale), Vec3::ZERO) }
                pub fn from_translation(way: Vec3) -> Self { Self::of(Mat3A::IDENTITY, way) }
                pub fn from_rotation_translation(turn: Quat, way: Vec3) -> Self { Self::of(Mat3A::from_quat(turn), way) }
                pub fn from_scale_rotation_translation(scale: Vec3, turn: Quat, way: Vec3) -> Self {
                    Self::of(Mat3A::from_quat(turn) * Mat3A::from_diagonal(scale), way)
                }
                pub fn transform_vector3(&self, vector: Vec3) -> Vec3 { self.transform_vector3a(vector.into()).into() }
                pub fn transform_point3(&self, point: Vec3) -> Vec3 { self.transform_point3a(point.into()).into() }
            }
        }
    )*};
}

transforms!(Mat4 Affine3A);
