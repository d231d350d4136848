//! Partial knowledge of a word.

/// What is known of the bits of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    /// The bits known to be 0.
    pub zeros: u32,
    /// The bits known to be 1.
    pub ones: u32,
    /// How many bits from the top are known to be alike: at least 1.
    pub signs: u32,
}

impl Bits {
    /// Nothing.
    pub const UNKNOWN: Bits = Bits { zeros: 0, ones: 0, signs: 1 };
    /// All ones or zero.
    pub const MASK: Bits = Bits { zeros: 0, ones: 0, signs: 32 };

    /// These zeros and ones.
    pub fn new(zeros: u32, ones: u32) -> Bits {
        Bits { zeros, ones, signs: zeros.leading_ones().max(ones.leading_ones()).max(1) }
    }

    /// Everything.
    pub fn exactly(word: u32) -> Bits {
        Bits::new(!word, word)
    }

    /// An unsigned number no greater than `limit`.
    pub fn at_most(limit: u32) -> Bits {
        Bits::new(!u32::MAX.unbounded_shr(limit.leading_zeros()), 0)
    }

    /// A number that is `residue` more than a multiple of `modulus`, a power of two.
    pub fn congruent(residue: u32, modulus: u32) -> Bits {
        Bits::new(!residue & (modulus - 1), residue & (modulus - 1))
    }

    /// The same, with at least so many sign bits.
    pub fn with_signs(self, signs: u32) -> Bits {
        Bits { signs: self.signs.max(signs.min(32)), ..self }
    }

    /// What holds of a word that one or the other describes.
    pub fn either(self, other: Bits) -> Bits {
        let signs = self.signs.min(other.signs);
        Bits { zeros: self.zeros & other.zeros, ones: self.ones & other.ones, signs }
    }

    /// What holds of a word that both describe.
    pub fn both(self, other: Bits) -> Bits {
        let (zeros, ones) = (self.zeros | other.zeros, self.ones | other.ones);
        // Facts contradict each other only in code that cannot run.
        Bits::new(zeros, ones & !zeros).with_signs(self.signs.max(other.signs))
    }

    /// The word, if every bit is known.
    pub fn value(self) -> Option<u32> {
        (self.zeros | self.ones == u32::MAX).then_some(self.ones)
    }

    /// The most that it can be as an unsigned number.
    pub fn max(self) -> u32 {
        !self.zeros
    }

    /// The least and most that it can be as a signed number.
    pub fn signed_range(self) -> (i32, i32) {
        if self.is_non_negative() {
            return (self.ones as i32, self.max() as i32);
        }
        let least = i32::MIN >> (self.signs - 1);
        (least, if (self.ones as i32) < 0 { self.max() as i32 } else { !least })
    }

    /// Whether its sign bit is clear.
    pub fn is_non_negative(self) -> bool {
        (self.zeros as i32) < 0
    }

    /// Whether it is all ones or zero.
    pub fn is_mask(self) -> bool {
        self.signs == 32
    }

    /// Its remainder by the greatest power of two, up to 16, for which that is known; and that power.
    pub fn residue(self) -> (u32, u32) {
        let modulus = 1 << (self.zeros | self.ones).trailing_ones().min(4);
        (self.ones & (modulus - 1), modulus)
    }
}
