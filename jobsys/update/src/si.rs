//! The SPU's instructions, as C's `si_` intrinsics have them. An immediate is a constant parameter.
//!
//! The host computes each with the simulator's own definition, so the bits are the same there.
//!
//! ```
//! use spu_update::si::{self, Quad};
//!
//! let lanes = Quad::from([1.0_f32, 2.0, 3.0, 4.0]);
//! let sums = si::fa(lanes, si::rotqbyi::<4>(lanes));
//! assert_eq!(<[f32; 4]>::from(sums), [3.0, 5.0, 7.0, 5.0]);
//! ```

use spu_data::glam::{IVec4, Quat, UVec4, Vec3A, Vec4};

use crate::platform::{from_bits, to_bits};

/// One register. It converts to and from vectors, and arrays of 16 bytes. Byte 0 is the highest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(16))]
pub struct Quad(pub u128);

macro_rules! conversions {
    ($($lanes:ty),*) => {$(
        impl From<$lanes> for Quad {
            #[inline(always)]
            fn from(lanes: $lanes) -> Quad {
                Quad(to_bits(lanes))
            }
        }

        impl From<Quad> for $lanes {
            #[inline(always)]
            fn from(quad: Quad) -> $lanes {
                from_bits(quad.0)
            }
        }
    )*};
}

conversions!([u8; 16], [i8; 16], [u16; 8], [i16; 8], [u32; 4], [i32; 4], [u64; 2], [i64; 2]);
conversions!([f32; 4], [f64; 2], Vec4, Quat, UVec4, IVec4);

impl From<Vec3A> for Quad {
    /// The fourth lane is zero.
    #[inline(always)]
    fn from(vector: Vec3A) -> Quad {
        vector.extend(0.0).into()
    }
}

impl From<Quad> for Vec3A {
    #[inline(always)]
    fn from(quad: Quad) -> Vec3A {
        Vec3A::from_vec4(quad.into())
    }
}

/// Instructions with these registers, and perhaps an immediate. One that also reads `rt` takes that last.
macro_rules! instructions {
    ($registers:tt $immediate:tt: $($name:ident)*) => {$(
        instructions!($name $registers $immediate);
    )*};
    ($name:ident ($($register:ident),*) [$($immediate:ident in $range:pat)?]) => {
        #[doc = concat!("The instruction `", stringify!($name), "`.")]
        #[inline(always)]
        pub fn $name$(<const $immediate: i32>)?($($register: Quad),*) -> Quad {
            $(const {
                assert!(
                    matches!($immediate, $range),
                    concat!("the immediate of `", stringify!($name), "` must be in ", stringify!($range))
                )
            };)?
            #[cfg(spu)]
            {
                unsafe extern "C" {
                    #[link_name = concat!("spu.", stringify!($name))]
                    safe fn instruction($($register: u128,)* $($immediate: i32)?) -> u128;
                }
                Quad(instruction($($register.0,)* $($immediate)?))
            }
            #[cfg(not(spu))]
            crate::host::evaluate(stringify!($name), &[$($register),*], 0 $(+ $immediate)?)
        }
    };
}

instructions!((a) []: clz cntb fsmb fsmh fsm gbb gbh gb xsbh xshw xswd orx frest frsqest frds fesd);
instructions!((a, b) []:
    a ah sf sfh cg bg mpy mpyu mpyh mpys mpyhh mpyhhu avgb absdb sumb
    and andc or orc xor nand nor eqv
    shlh shl shlqbi shlqby shlqbybi roth rot rotqby rotqbybi rotqbi
    rothm rotm rotqmby rotqmbybi rotqmbi rotmah rotma
    ceqb ceqh ceq cgtb cgth cgt clgtb clgth clgt cbx chx cwx cdx
    fa fs fm fi fceq fcmeq fcgt fcmgt dfa dfs dfm
);
instructions!((a, b, c) []: addx sfx cgx bgx mpya mpyhha mpyhhau selb shufb fma fms fnms dfma dfms dfnms dfnma);
instructions!((a) [I in -512..=511]:
    ai ahi sfi sfhi mpyi mpyui andbi andhi andi orbi orhi ori xorbi xorhi xori
    ceqbi ceqhi ceqi cgtbi cgthi cgti clgtbi clgthi clgti
);
instructions!((a) [I in -64..=63]:
    shlhi shli shlqbii shlqbyi rothi roti rotqbyi rotqbii rothmi rotmi rotqmbyi rotqmbii rotmahi rotmai
);
instructions!((a) [I in 0..=127]: csflt cuflt cflts cfltu);
instructions!(() [I in 0..=0xFFFF]: fsmbi);
