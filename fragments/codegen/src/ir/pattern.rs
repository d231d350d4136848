//! Byte permutations. Extracting, inserting, splatting and rotating are all one operation, so one
//! rule, composition, simplifies any mix of them.

/// Where one byte of a permutation's result comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick {
    /// Byte 0 to 15 of the first source, or, from 16, of the second.
    Byte(u32),
    /// It is zero.
    Zero,
    /// Nothing depends on it.
    Any,
}

/// A [`Pick`] for each byte of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pattern([u8; 16]);

const ZERO: u8 = 0x80;
const ANY: u8 = 0xFF;

impl Pattern {
    /// The pattern whose byte `i` is `pick(i)`.
    pub fn new(mut pick: impl FnMut(u32) -> Pick) -> Pattern {
        Pattern(std::array::from_fn(|index| match pick(index as u32) {
            Pick::Byte(byte) => byte as u8,
            Pick::Zero => ZERO,
            Pick::Any => ANY,
        }))
    }

    /// Moves `size` bytes of the first source from `from` to `to`, and defines no others.
    pub fn moving(size: u32, from: u32, to: u32) -> Pattern {
        Pattern::new(|byte| match byte.checked_sub(to) {
            Some(index) if index < size => Pick::Byte(from + index),
            _ => Pick::Any,
        })
    }

    /// Where a byte of the result comes from.
    pub fn pick(&self, byte: u32) -> Pick {
        match self.0[byte as usize] {
            ZERO => Pick::Zero,
            ANY => Pick::Any,
            source => Pick::Byte(source.into()),
        }
    }

    /// Each byte of the result with its source.
    pub fn picks(&self) -> impl Iterator<Item = (u32, Pick)> + '_ {
        (0..16).map(|byte| (byte, self.pick(byte)))
    }

    /// How many bytes there are up to the last that is defined.
    pub fn extent(&self) -> u32 {
        self.0.iter().rposition(|&source| source != ANY).map_or(0, |last| last as u32 + 1)
    }
}
