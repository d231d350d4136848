//! The 128-bit value of a register.

use std::{array, fmt};

use bytemuck::{Pod, Zeroable, cast};

#[cfg(target_endian = "big")]
compile_error!("registers are kept byte-reversed, which takes a little-endian host");

/// A register or a quadword of local store.
///
/// The host keeps it byte-reversed, so that every lane width is a native little-endian integer and
/// word 0, the preferred slot, is the last lane.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(C, align(16))]
pub struct Quad([u32; 4]);

// SAFETY: sixteen bytes of integers, aligned to their size: no padding and no invalid values.
unsafe impl Zeroable for Quad {}
// SAFETY: as above.
unsafe impl Pod for Quad {}

impl Quad {
    /// All bits clear.
    pub const ZERO: Quad = Quad([0; 4]);

    /// The quadword whose leftmost byte is the most significant of `value`.
    #[inline(always)]
    pub fn from_u128(value: u128) -> Quad {
        cast(value)
    }

    /// The inverse of [`Quad::from_u128`].
    #[inline(always)]
    pub fn to_u128(self) -> u128 {
        cast(self)
    }

    /// The quadword with these words, leftmost first.
    #[inline(always)]
    pub const fn from_words([a, b, c, d]: [u32; 4]) -> Quad {
        Quad([d, c, b, a])
    }

    /// The words, leftmost first.
    #[inline(always)]
    pub const fn words(self) -> [u32; 4] {
        let [d, c, b, a] = self.0;
        [a, b, c, d]
    }

    /// `word` in all four words.
    #[inline(always)]
    pub const fn splat(word: u32) -> Quad {
        Quad([word; 4])
    }

    /// `word` in the preferred slot, and zeros.
    #[inline(always)]
    pub const fn from_preferred(word: u32) -> Quad {
        Quad([0, 0, 0, word])
    }

    /// Word 0.
    #[inline(always)]
    pub const fn preferred(self) -> u32 {
        self.0[3]
    }

    /// The lanes in host order: the rightmost first.
    #[inline(always)]
    pub(crate) fn lanes<T: Pod, const N: usize>(self) -> [T; N]
    where
        [T; N]: Pod,
    {
        cast(self)
    }

    /// The quadword whose lane `i`, counting from the right, is `lane(i)`.
    #[inline(always)]
    pub(crate) fn from_lanes<T: Pod, const N: usize>(lane: impl FnMut(usize) -> T) -> Quad
    where
        [T; N]: Pod,
    {
        cast(array::from_fn::<T, N, _>(lane))
    }
}

impl fmt::Debug for Quad {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, b, c, d] = self.words();
        write!(f, "{a:08x}_{b:08x}_{c:08x}_{d:08x}")
    }
}
