//! How ordinary arithmetic is known to raise no new flag at the small end of the range.
//!
//! A single of at least 2^-40 is a multiple of 2^-63. So a product of two is a multiple of 2^-126,
//! the least normal single, and so is any sum of such numbers, truncated or not. None of them can
//! underflow. Generated code therefore tests only the operands whose [`Grain`] it does not know, and
//! leaves a segment with a smaller one to the interpreter.
//!
//! The spare lanes of scalar code often hold integers, which read as denormals and tiny numbers. The
//! FPSCR's flags are sticky, so a lane is only tested for what it has yet to raise.

use spu_isa::Quad;
use spu_isa::semantics::Fpscr;

// These are magnitudes shifted left by one, which drops the sign.
const LEAST_DENORMAL: u32 = 1 << 1;
const LEAST_NORMAL: u32 = 1 << 24;
const LEAST_FACTOR: u32 = (127 - 40) << 24;

/// What all four singles of a vector are multiples of, in the lanes that are tested.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Grain {
    #[default]
    Unknown,
    /// Nothing but that no lane at all is denormal, which is enough where the host's flags are read.
    Normal,
    /// 2^-126, so they can be added.
    Addend,
    /// 2^-63, so they can be multiplied too.
    Factor,
}

impl Grain {
    pub fn of_constant(singles: Quad) -> Grain {
        if Margins::new(Fpscr::default()).admit(singles) { Grain::Factor } else { Grain::Unknown }
    }

    /// Of integers that were divided by 2^`scale`, which is below 127.
    pub fn of_scaled_integers(scale: i32) -> Grain {
        if scale <= 63 { Grain::Factor } else { Grain::Addend }
    }
}

/// For each lane, the magnitudes that may raise a flag which is not up yet. They are a range from
/// `start` on, shifted left by one.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Margins {
    pub(crate) start: Quad,
    /// Half of its width, which leaves the sign bit free for a comparison.
    pub(crate) half_width: Quad,
}

impl Margins {
    /// Those that hold while the FPSCR has at least these flags.
    pub fn new(fpscr: Fpscr) -> Margins {
        let flags = fpscr.to_quad().words();
        let has = |lane: usize, wanted: u32| flags[lane] & wanted == wanted;
        let start = [0, 1, 2, 3]
            .map(|lane| if has(lane, Fpscr::DIFFERS) { LEAST_NORMAL } else { LEAST_DENORMAL });
        let half_width = [0, 1, 2, 3].map(|lane| {
            let has_both = has(lane, Fpscr::UNDERFLOW | Fpscr::DIFFERS);
            if has_both { 0 } else { (LEAST_FACTOR - start[lane]) / 2 }
        });
        Margins { start: Quad::from_words(start), half_width: Quad::from_words(half_width) }
    }

    /// Whether ordinary arithmetic takes these operands without stopping.
    pub fn admit(&self, singles: Quad) -> bool {
        let start = self.start.words();
        let half_width = self.half_width.words();
        let mut lanes = singles.words().into_iter().enumerate();
        lanes.all(|(lane, single)| (single << 1).wrapping_sub(start[lane]) / 2 >= half_width[lane])
    }
}
