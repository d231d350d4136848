//! The memory that generated code has for itself: what a call passes in and out, and tables.

use std::array::from_fn;

use spu_isa::semantics::Fpscr;
use spu_isa::{Instruction, LOCAL_STORE_SIZE, Opcode, Quad, Tag, evaluate};
use wide::u8x16;

use crate::host::FLAG_READER;
use crate::underflow::Margins;

pub(crate) const QUADS: usize = LOCAL_STORE_SIZE as usize / 16;
/// Where the two watches lie, from the start of the local store.
pub(crate) const LOAD_WATCH: usize = LOCAL_STORE_SIZE as usize;
pub(crate) const STORE_WATCH: usize = LOAD_WATCH + 4 * QUADS;
/// Where the memory checker's two tags for each quadword lie.
pub(crate) const OWNERS: usize = STORE_WATCH + 4 * QUADS;
pub(crate) const KEPT_TAGS: usize = OWNERS + 16 * QUADS;
/// The local store is 64 pages of this many bits.
pub(crate) const PAGE_BITS: u32 = 12;

/// The scratch memory of one SPU.
#[repr(C)]
pub struct Frame {
    /// All ones for each page that was stored to.
    pub(crate) dirty: [u8; 64],
    /// The address of the guest's [latches](crate::Guest::latches).
    pub(crate) latches: usize,
    /// A bit for each poisoned register.
    pub(crate) poisoned: [u32; 4],
    pub(crate) high_charge: i64,
    pub(crate) low_charge: i64,
    /// The address of the row of the visit that stopped, and how many of its instructions are complete.
    pub(crate) row: usize,
    pub(crate) completed: u32,
    /// One more than the node whose request led there, or 0.
    pub(crate) request: u32,
    pub(crate) stack_limit: u32,
    pub(crate) stack_in_use: u32,
    pub(crate) reports_tag_mask: u32,
    /// Not 0 unless both doubles round to nearest.
    pub(crate) rounding_modes: u32,
    /// The host's float flags, as `flag_reader` last stored them.
    pub(crate) host_flags: u32,
    pub(crate) flag_reader: Option<unsafe extern "C" fn()>,
    /// Where `frest` and `frsqest` take the lanes of a vector apart.
    pub(crate) lanes: Quad,
    /// The flags that this call has raised, laid out as in the FPSCR.
    pub(crate) raised: Quad,
    /// The two tags of these names.
    pub(crate) unknown: Tag,
    pub(crate) nowhere: Tag,
    pub(crate) margins: Margins,
    /// The FPSCR that `margins` were made for.
    margins_of: Fpscr,
    /// What each `hbr` of the present block found in its register, by its place in the block.
    pub(crate) hinted: [u32; 128],
    /// For `cbd`, `chd`, `cwd` and `cdd`, the result for each offset.
    pub(crate) insertions: [[Quad; 16]; 4],
    /// The `pshufb` control that turns a quadword round.
    pub(crate) reversal: Quad,
    /// `pshufb` controls for each count.
    pub(crate) rotations: [Quad; 16],
    pub(crate) left_shifts: [Quad; 32],
    pub(crate) right_shifts: [Quad; 32],
    /// The fraction of `frest` by bits 18 to 22 of its operand, and of `frsqest` by bits 18 to 23.
    pub(crate) reciprocals: [u32; 32],
    pub(crate) reciprocal_roots: [u32; 64],
}

impl Frame {
    /// A frame with its tables filled in.
    pub fn new() -> Box<Frame> {
        let insertion = |opcode| from_fn(|offset| result(opcode, Quad::splat(offset as u32)));
        let estimate = |opcode, index: usize| {
            result(opcode, Quad::splat(1 << 30 | (index as u32) << 18)).preferred() & 0x7F_FFFF
        };
        Box::new(Frame {
            dirty: [0; 64],
            latches: 0,
            poisoned: [0; 4],
            high_charge: 0,
            low_charge: 0,
            row: 0,
            completed: 0,
            request: 0,
            stack_limit: 0,
            stack_in_use: 0,
            reports_tag_mask: 0,
            rounding_modes: 0,
            host_flags: 0,
            flag_reader: FLAG_READER.map(|reader| reader.function),
            lanes: Quad::ZERO,
            raised: Quad::ZERO,
            unknown: Tag::UNKNOWN,
            nowhere: Tag::NOWHERE,
            margins: Margins::new(Fpscr::default()),
            margins_of: Fpscr::default(),
            hinted: [0; 128],
            insertions: [Opcode::Cbd, Opcode::Chd, Opcode::Cwd, Opcode::Cdd].map(insertion),
            reversal: bytes(|lane| 15 - lane as u8),
            rotations: from_fn(|count| rotation(count as u32)),
            left_shifts: from_fn(|count| left_shift(count as u32)),
            right_shifts: from_fn(|count| right_shift(count as u32)),
            reciprocals: from_fn(|index| estimate(Opcode::Frest, index)),
            reciprocal_roots: from_fn(|index| estimate(Opcode::Frsqest, index)),
        })
    }

    /// The value that the `hbr` at this place in the block that stopped found in its register.
    pub fn hinted(&self, index: usize) -> u32 {
        self.hinted[index]
    }

    /// Prepares for a call that starts with this FPSCR.
    #[inline]
    pub(crate) fn follow(&mut self, fpscr: Fpscr) {
        if fpscr != self.margins_of {
            self.margins = Margins::new(fpscr);
            self.rounding_modes = fpscr.to_quad().preferred() & Fpscr::ROUNDING_MODES;
            self.margins_of = fpscr;
        }
    }

    #[inline]
    pub(crate) fn take_out_of_range(&mut self) -> bool {
        let flags = std::mem::take(&mut self.host_flags);
        FLAG_READER.is_some_and(|reader| flags & reader.out_of_range != 0)
    }

    /// A bit for each page that was stored to since the last call.
    #[inline]
    pub(crate) fn take_dirty_pages(&mut self) -> u64 {
        let (groups, _) = self.dirty.as_chunks::<16>();
        let bits = |group: &[u8; 16]| u64::from(u8x16::from_array(*group).to_bitmask());
        let pages = groups.iter().rev().fold(0, |pages, group| pages << 16 | bits(group));
        self.dirty = [0; 64];
        pages
    }
}

fn result(opcode: Opcode, a: Quad) -> Quad {
    evaluate(&Instruction::new(opcode), a, Quad::ZERO, Quad::ZERO, Quad::ZERO).unwrap_or_default()
}

/// What makes `pshufb` give a zero.
pub(crate) const NO_PICK: u8 = 0x80;

/// The quadword with these bytes in host order, the rightmost first.
pub(crate) fn bytes(lane: impl FnMut(usize) -> u8) -> Quad {
    Quad::from_u128(u128::from_le_bytes(from_fn(lane)))
}

pub(crate) fn rotation(count: u32) -> Quad {
    bytes(|lane| (lane as u8).wrapping_sub(count as u8) & 15)
}

pub(crate) fn left_shift(count: u32) -> Quad {
    bytes(|lane| (lane as u8).checked_sub(count as u8).unwrap_or(NO_PICK))
}

pub(crate) fn right_shift(count: u32) -> Quad {
    bytes(|lane| Some(lane as u8 + count as u8).filter(|&pick| pick < 16).unwrap_or(NO_PICK))
}
