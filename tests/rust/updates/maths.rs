//! On the host these use glam itself, and the simulator's definition of each instruction.

use spu_jobs::SpuData;
use spu_jobs::glam::*;
use spu_jobs::update::Context;
use spu_jobs::update::si::{self, Quad};

#[derive(SpuData, Clone, Copy, Debug)]
pub struct Operands {
    pub a: Vec4,
    pub b: Vec4,
    pub c: Vec4,
}

pub type Results = [Vec4; 64];

/// Any result, as four floats.
trait Lanes {
    fn lanes(self) -> Vec4;
}

macro_rules! lanes {
    ($($ty:ty => $convert:expr),*) => {$(
        impl Lanes for $ty {
            fn lanes(self) -> Vec4 {
                let convert: fn($ty) -> Vec4 = $convert;
                convert(self)
            }
        }
    )*};
}

lanes! {
    f32 => Vec4::splat, bool => |it| u32::from(it).lanes(), u32 => |it| (it as f32).lanes(),
    Vec2 => |it| it.extend(0.0).lanes(), Vec3 => |it| it.extend(0.0), Vec3A => |it| it.extend(0.0),
    Vec4 => |it| it, Quat => Vec4::from
}

macro_rules! results {
    ($out:ident: $($value:expr),*) => {{
        let mut places = $out.iter_mut();
        $(*places.next().unwrap() = $value.lanes();)*
    }};
}

macro_rules! vectors {
    ($($name:ident: $from:expr;)*) => {$(
        pub fn $name(_: &Context, it: &Operands, out: &mut Results) {
            let (a, b, c, s) = ($from(it.a), $from(it.b), $from(it.c), it.c.w);
            let (unit, zero) = (b.normalize(), a * 0.0);
            results! { out:
                a + b, a - b, a * b, a / b, a + s, a - s, a * s, s * a, a / s, -a, a.min(b), a.max(b), a.abs(),
                a.clamp(-b.abs(), b.abs()), a.signum(), a.copysign(b), a.floor(), a.ceil(), a.trunc(), a.round(),
                a.fract(), a.recip(), a.mul_add(b, c), a.dot(b), a.dot_into_vec(b), a.length(), a.length_recip(),
                a.distance(b), a.distance_squared(b), unit, zero.normalize_or_zero(), a.normalize_or(c),
                zero.normalize_or(c), zero.try_normalize().is_some(), unit.is_normalized(), a.is_normalized(),
                a.clamp_length(2.0, 3.0), a.project_onto(b), a.reject_from(b), a.project_onto_normalized(unit),
                a.reject_from_normalized(unit), a.reflect(unit), a.lerp(b, s), a.midpoint(b), a.move_towards(b, 4.0),
                a.min_element(), a.max_element(), a.element_sum(), a.element_product(), a.cmpgt(b).bitmask(),
                a.cmple(c).all(), a.cmpge(b).any(), (a.cmplt(b) | a.cmpne(a)).bitmask(), a == a.with_x(a[0]),
                a == a.with_y(s), a.abs_diff_eq(b, 4.0), [a, b, c].iter().copied().fold(zero, |sum, it| sum + it)
            }
        }
    )*};
}

vectors! {
    vec2s: |it: Vec4| it.truncate().truncate();
    vec3s: Vec4::truncate;
    vec3as: Vec3A::from_vec4;
    vec4s: |it: Vec4| it;
}

pub fn rotations(_: &Context, it: &Operands, out: &mut Results) {
    let (a, b, s) = (it.a.xyz(), Vec3A::from_vec4(it.b), it.c.w);
    let (p, q) =
        (Quat::from_vec4(it.a).normalize(), Quat::from_axis_angle(it.c.xyz().normalize(), s));
    let flat = a.xz();
    results! { out:
        a.cross(b.into()), b.cross(a.into()), a.angle_between(b.into()), p, q, p * q, p * a, p * b, p.inverse(),
        p.lerp(q, 0.3), p.slerp(q, 0.3), p.angle_between(q), Quat::from_rotation_x(s), Quat::from_rotation_y(s),
        Quat::from_rotation_z(s), Quat::from_scaled_axis(a), Quat::from_rotation_arc(a.normalize(), Vec3::Y),
        flat.perp(), flat.perp_dot(b.xy()), flat.angle_to(b.yz()), flat.to_angle(), flat.rotate(Vec2::from_angle(s)),
        Vec3A::select(b.cmpgt(Vec3A::ZERO), b, Vec3A::NEG_Z), (a.as_ivec3() * 3 - IVec3::Y).abs().as_vec3(),
        (it.a.as_ivec4().max(it.b.as_ivec4()) % 2).as_vec4()
    }
}

pub fn matrices(_: &Context, it: &Operands, out: &mut Results) {
    let (a, b, turn) = (it.a.xyz(), Vec3A::from_vec4(it.b), Quat::from_vec4(it.c).normalize());
    let (small, wide) = (Mat3::from_quat(turn) * 2.0, Mat3A::from_rotation_x(it.c.w));
    let affine = Affine3A::from_scale_rotation_translation(Vec3::new(1.0, 2.0, 0.5), turn, a);
    let large = Mat4::from(affine) * Mat4::from_translation(a);
    results! { out:
        small * a, small.inverse() * b, small.determinant(), small.row(1), wide.transpose() * b, (wide * wide).col(2),
        affine.transform_point3a(b), affine.inverse().transform_point3(a * 2.0), (affine * affine).transform_vector3(a),
        large * it.b, large.transpose().y_axis, large.transform_point3a(b), large.transform_vector3(a)
    }
}

pub fn scalars(_: &Context, it: &Operands, out: &mut Results) {
    let (x, y) = (it.a.x, it.b.x);
    results! { out:
        x.abs().sqrt(), x.sin(), x.cos(), x.atan2(y), x.exp(), x.abs().ln(), x.abs().powf(y / 4.0), x.powi(3), x.floor(),
        x.ceil(), x.round(), x.fract(), x.rem_euclid(y.abs()), x % y, x.clamp(-1.0, y.abs()), x.min(y), x.signum(),
        x.mul_add(y, 1.0), x.hypot(y), x.to_radians(), (x * 100.0) as u8 as u32, (f64::from(x) / f64::from(y)) as f32
    }
}

pub fn conveniences(_: &Context, it: &Operands, out: &mut Results) {
    let (a, b, (x, y, z, w)) = (Vec3A::from_vec4(it.a), it.b.xyz(), it.c.into());
    let turn = |order| Quat::from_euler(order, x, y, z);
    let (axis, angle) = turn(EulerRot::default()).to_axis_angle();
    let skew = Mat4::from_cols(
        it.a + Vec4::X * 20.0,
        it.b + Vec4::Y * 20.0,
        it.c + Vec4::Z * 20.0,
        Vec4::W * 20.0 - it.a,
    );
    results! { out:
        w - a, w / a, w + b, 1.0 / it.a, Vec2::from((x, y)), a.is_finite(), a.is_nan(), Vec3::NEG_INFINITY.is_finite(),
        a.min(Vec3A::INFINITY), b.abs().powf(w), a.rem_euclid(b.into()), FloatExt::lerp(x, y, z),
        x.remap(-4.0, 4.0, y, z), turn(EulerRot::ZYX), turn(EulerRot::ZXY), turn(EulerRot::YZX), turn(EulerRot::XYZ),
        turn(EulerRot::XZY), axis, angle, Quat::IDENTITY.to_axis_angle().0, skew.inverse() * (it.b * 20.0)
    }
}

pub fn instructions(_: &Context, it: &Operands, out: &mut [UVec4; 16]) {
    let [a, b, c] = [it.a, it.b, it.c].map(Quad::from);
    *out = [
        si::fma(a, b, c),
        si::fnms(a, b, c),
        si::fi(a, si::frsqest(a)),
        si::shufb(a, b, c),
        si::selb(a, b, c),
        si::addx(a, b, c),
        si::mpyhha(a, b, c),
        si::sf(a, b),
        si::ai::<-7>(a),
        si::andbi::<0xF0>(a),
        si::rotmi::<-5>(a),
        si::rotqbyi::<3>(a),
        si::cflts::<10>(a),
        si::cuflt::<20>(a),
        si::fsmbi::<0xF00D>(),
        Quad::from(<[u16; 8]>::from(a).map(u16::swap_bytes)),
    ]
    .map(UVec4::from);
}
