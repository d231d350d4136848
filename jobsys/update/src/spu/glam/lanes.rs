//! Arithmetic on four floats, and the scalar functions of the C library.

use core::mem::transmute;

use crate::si::{self, Quad};

unsafe extern "C" {
    #[link_name = "spu.splat"]
    safe fn splat_float(value: f32) -> u128;
    #[link_name = "spu.extract.f32"]
    safe fn extract_float(lanes: u128, index: i32) -> f32;
    #[link_name = "spu.extract.u32"]
    safe fn extract_word(lanes: u128, index: i32) -> u32;
    #[link_name = "spu.insert"]
    safe fn insert_float(value: f32, lanes: u128, index: i32) -> u128;
    #[link_name = "spu.divide"]
    safe fn divide_floats(a: u128, b: u128) -> u128;

    pub safe fn sqrtf(x: f32) -> f32;
    pub safe fn sinf(x: f32) -> f32;
    pub safe fn cosf(x: f32) -> f32;
    pub safe fn acosf(x: f32) -> f32;
    pub safe fn atan2f(y: f32, x: f32) -> f32;
    pub safe fn powf(x: f32, y: f32) -> f32;
    pub safe fn roundf(x: f32) -> f32;
}

pub const SIGNS: Quad = floats([-0.0; 4]);
const ZEROS: Quad = Quad(0);
const HALVES: Quad = floats([0.5; 4]);
pub const ONES: Quad = floats([1.0; 4]);

/// The lanes of a vector that lies in a register.
#[repr(C)]
pub struct Xyz {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

#[repr(C)]
pub struct Xyzw {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub w: f32,
}

/// Declares a type that is one register, and has its lanes as fields.
macro_rules! register {
    ($name:ident: $lanes:ty) => {
        /// rustc moves a union whole, and the debugger shows this one as floats.
        #[derive(Clone, Copy)]
        #[repr(C, align(16))]
        pub union $name {
            lanes: [f32; 4],
        }

        // SAFETY: any bits will do for both.
        impl $name {
            inline! {
                pub(super) const fn quad(self) -> si::Quad { unsafe { core::mem::transmute(self) } }
                pub(super) const fn of(lanes: si::Quad) -> Self { unsafe { core::mem::transmute(lanes) } }
            }
        }

        impl core::ops::Deref for $name {
            type Target = $lanes;
            // SAFETY: a register starts with its lanes.
            inline! { fn deref(&self) -> &$lanes { unsafe { &*(&raw const *self).cast() } } }
        }

        impl core::ops::DerefMut for $name {
            // SAFETY: as above.
            inline! { fn deref_mut(&mut self) -> &mut $lanes { unsafe { &mut *(&raw mut *self).cast() } } }
        }
    };
}

pub(super) use register;

/// The shuffle that takes these lanes. Lane 4 is zero.
const fn pattern(lanes: [usize; 4]) -> Quad {
    let (mut bits, mut index) = (0, 0);
    while index < 4 {
        let word =
            if lanes[index] == 4 { 0x8080_8080 } else { 0x0001_0203 + 0x0404_0404 * lanes[index] };
        (bits, index) = (bits << 32 | word as u128, index + 1);
    }
    Quad(bits)
}

inline! {
    // SAFETY: any bits will do for both.
    pub const fn floats(lanes: [f32; 4]) -> Quad { unsafe { transmute(lanes) } }
    pub fn splat(value: f32) -> Quad { Quad(splat_float(value)) }
    pub fn lane<const INDEX: i32>(lanes: Quad) -> f32 { extract_float(lanes.0, INDEX) }
    pub fn with_w(lanes: Quad, w: f32) -> Quad { Quad(insert_float(w, lanes.0, 3)) }
    pub fn divide(a: Quad, b: Quad) -> Quad { Quad(divide_floats(a.0, b.0)) }

    pub fn shuffle<const X: usize, const Y: usize, const Z: usize, const W: usize>(lanes: Quad) -> Quad {
        si::shufb(lanes, lanes, const { pattern([X, Y, Z, W]) })
    }

    /// One lane in all four.
    pub fn spread<const INDEX: usize>(lanes: Quad) -> Quad { shuffle::<INDEX, INDEX, INDEX, INDEX>(lanes) }

    /// A bit for each lane of a mask. The first lane's is the highest of four.
    pub fn gather(mask: Quad) -> u32 { extract_word(si::gb(mask).0, 0) }

    /// The sum of the first `COUNT` lanes, in every lane.
    pub fn sum<const COUNT: usize>(lanes: Quad) -> Quad {
        let two = si::fa(spread::<0>(lanes), spread::<1>(lanes));
        match COUNT {
            2 => two,
            3 => si::fa(two, spread::<2>(lanes)),
            _ => si::fa(two, si::fa(spread::<2>(lanes), spread::<3>(lanes))),
        }
    }

    /// The estimate has 12 bits, and one step of Newton's method doubles them.
    pub fn inverse_root(x: Quad) -> Quad {
        let estimate = si::fi(x, si::frsqest(x));
        let error = si::fnms(si::fm(x, estimate), estimate, ONES);
        si::fma(error, si::fm(estimate, HALVES), estimate)
    }

    /// The fourth lane is zero.
    pub fn cross(a: Quad, b: Quad) -> Quad {
        let turned = si::fnms(shuffle::<1, 2, 0, 4>(a), b, si::fm(a, shuffle::<1, 2, 0, 4>(b)));
        shuffle::<1, 2, 0, 4>(turned)
    }

    /// From 2^23 on, every float is whole.
    pub fn trunc(x: Quad) -> Quad {
        si::selb(si::csflt::<0>(si::cflts::<0>(x)), x, si::fcmgt(x, const { floats([8_388_608.0; 4]) }))
    }

    pub fn floor(x: Quad) -> Quad {
        let whole = trunc(x);
        si::fs(whole, si::selb(ZEROS, ONES, si::fcgt(whole, x)))
    }
}
