//! The floating-point status and control register.

use super::{double, single};
use crate::Quad;

/// Rounding modes for the two doubles, and sticky flags for every lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fpscr(Quad);

/// How a double-precision result is rounded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rounding {
    Nearest,
    TowardZero,
    Up,
    Down,
}

impl Fpscr {
    /// In each word: that lane's single has overflowed.
    pub const OVERFLOW: u32 = single::OVERFLOW;
    /// In each word: that lane's single has underflowed.
    pub const UNDERFLOW: u32 = single::UNDERFLOW;
    /// In each word: that lane has met a single that IEEE reads otherwise.
    pub const DIFFERS: u32 = single::DIFFERS;
    /// In the two middle words: that double's result was rounded.
    pub const INEXACT: u32 = double::INEXACT;
    /// In the two middle words: an operand of that double was denormal, and was read as zero.
    pub const DENORMAL_OPERAND: u32 = double::DENORMAL_OPERAND;
    /// In the first word: the two doubles' rounding modes, of which 0 is to nearest.
    pub const ROUNDING_MODES: u32 = 0xF00;
    /// In the last word, the lowest of the four bits that say which lanes have estimated 1/0.
    pub const DIVIDE_BY_ZERO_SHIFT: u32 = 8;

    /// What `fscrwr` makes of `value`: undefined bits are dropped.
    pub fn from_quad(value: Quad) -> Fpscr {
        let defined = Quad::from_words([0x0F07, 0x3F07, 0x3F07, 0x0F07]);
        Fpscr(Quad::from_u128(value.to_u128() & defined.to_u128()))
    }

    /// What `fscrrd` gives.
    pub fn to_quad(self) -> Quad {
        self.0
    }

    /// Sets these flags, which are laid out as the register is.
    #[inline(always)]
    pub fn raise(&mut self, flags: Quad) {
        let (old, new) = (self.0.lanes::<u32, 4>(), flags.lanes::<u32, 4>());
        self.0 = Quad::from_lanes::<u32, 4>(|i| old[i] | new[i]);
    }

    /// The mode of double `slice`, where 0 is the left one.
    pub(super) fn rounding(self, slice: usize) -> Rounding {
        use Rounding::*;
        [Nearest, TowardZero, Up, Down][(self.0.preferred() >> (10 - 2 * slice)) as usize & 3]
    }

    /// The word that holds the flags of double `slice`.
    pub(super) fn double_flags(self, slice: usize) -> u32 {
        self.0.words()[1 + slice]
    }
}
