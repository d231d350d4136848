//! The operations that a compiler does not turn into good SIMD code by itself.

use super::single;
use crate::Quad;

/// A level of host support. The provided methods are the portable definitions; every level gives
/// the same bits.
pub trait Simd: Copy {
    /// The register that a load of these bytes gives.
    #[inline(always)]
    fn load(self, bytes: &[u8; 16]) -> Quad {
        Quad::from_u128(u128::from_be_bytes(*bytes))
    }

    /// The bytes that a store of `value` writes.
    #[inline(always)]
    fn store(self, value: Quad) -> [u8; 16] {
        value.to_u128().to_be_bytes()
    }

    /// `shufb`.
    #[inline(always)]
    fn shuffle(self, a: Quad, b: Quad, control: Quad) -> Quad {
        let (sources, control) = ([a, b].map(Quad::lanes::<u8, 16>), control.lanes::<u8, 16>());
        Quad::from_lanes::<u8, 16>(|i| match control[i] {
            0x80..=0xBF => 0x00,
            0xC0..=0xDF => 0xFF,
            0xE0..=0xFF => 0x80,
            pick => sources[usize::from(pick >> 4 & 1)][usize::from(!pick & 15)],
        })
    }

    /// Rotates left by `count & 15` bytes.
    #[inline(always)]
    fn rotate_bytes(self, value: Quad, count: u32) -> Quad {
        Quad::from_u128(value.to_u128().rotate_left((count & 15) * 8))
    }

    /// Shifts left by `count & 31` bytes.
    #[inline(always)]
    fn shift_bytes_left(self, value: Quad, count: u32) -> Quad {
        Quad::from_u128(value.to_u128().unbounded_shl((count & 31) * 8))
    }

    /// Shifts right by `count & 31` bytes.
    #[inline(always)]
    fn shift_bytes_right(self, value: Quad, count: u32) -> Quad {
        Quad::from_u128(value.to_u128().unbounded_shr((count & 31) * 8))
    }

    /// What [`Simd::multiply_add`] gives, if there is a short way to it and it raises no flag.
    #[inline(always)]
    fn ordinary_multiply_add(self, _a: Quad, _b: Option<Quad>, _c: Option<Quad>) -> Option<Quad> {
        None
    }

    /// Single-precision `a * b + c`, fused, and the flags that it raises. Without `b` this is a sum,
    /// and without `c` a product.
    #[inline(always)]
    fn multiply_add(self, a: Quad, b: Option<Quad>, c: Option<Quad>) -> (Quad, Quad) {
        let a = a.lanes::<u32, 4>();
        let b = b.map_or([1f32.to_bits(); 4], Quad::lanes);
        let c = c.map_or([0; 4], Quad::lanes);
        single::with_flags(|i| single::multiply_add(a[i], b[i], c[i]))
    }
}

/// Plain Rust, for any host.
#[derive(Clone, Copy, Debug)]
pub struct Portable;

impl Simd for Portable {}
