//! What the simulator asks to have compiled.

use spu_isa::checks::BlockCheck;
use spu_isa::{Instruction, Quad};
use wide::{u16x8, u32x8};

/// One block.
#[derive(Clone, Debug)]
pub struct Node {
    /// The address of its first instruction.
    pub start: u32,
    /// Its first instructions, at most 128. Only the last may be a branch or a [request](crate::is_request).
    pub instructions: Box<[Instruction]>,
    /// Their checks in order.
    pub checks: Box<[BlockCheck]>,
    /// Bit n says that the code stops at instruction n, and has an entry after it. That must be so for each
    /// that [`supports`](crate::supports) or [`supports_check`](crate::supports_check) refuses, and for no branch or request.
    pub interpreted: u128,
    /// Bit n says that instruction n meets floats that are not [ordinary](crate::is_ordinary), or that
    /// the [margins](crate::Margins) do not admit, and so takes the long way in place of a guard.
    pub extreme: u128,
    /// Bit n says that instruction n is a sum or a difference whose operands are ordinary, though the margins
    /// do not admit them. It works out its flags, unless it is extreme too.
    pub tiny_sums: u128,
    /// The control that some `shufb`s, by their places, are expected to have. Another one stops the code.
    pub controls: Box<[(u8, Quad)]>,
    /// A bit for each register that the block reads or writes, or may pass on.
    pub registers: u128,
    /// Execution often starts here. Nodes where paths join can be entered in any case.
    pub entry: bool,
    /// The ways on, likeliest first. There are none unless `instructions` is the whole block.
    pub edges: Vec<Edge>,
}

impl Node {
    /// Whether the instruction at this place is [`Node::interpreted`].
    #[inline]
    pub fn is_interpreted(&self, index: usize) -> bool {
        self.interpreted.unbounded_shr(index as u32) & 1 != 0
    }
}

/// One way out of a [`Node`].
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// The node's branch is taken.
    pub taken: bool,
    /// The target that the node's last hint must have named, if that is an `hbr` or an `hbra`.
    pub hinted: Option<u32>,
    /// The node that follows, by its place in the graph.
    pub to: usize,
}

/// What holds for a whole graph.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Writes of `$1` are held against the stack.
    pub checks_stack: bool,
    /// Gets may be in flight, so loads must look at their watch.
    pub watches_loads: bool,
    /// Registers may be poisoned, and a node that touches one of those stops at its start.
    pub heeds_poison: bool,
    /// Long runs of arithmetic look at the host's own flags for overflow and underflow, which is cheaper
    /// than guards. But those flags stop them for any lane, even one whose FPSCR flags are up already.
    pub reads_host_flags: bool,
    /// The code counts how often it takes each edge from each visit.
    pub counts_edges: bool,
    /// The code can run at other addresses, which costs a few additions.
    pub movable: bool,
}

/// The cost of some instructions: eight counts, of which the last is their cycles and none is above twice that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Charge(pub [u32; 8]);

/// Generated code sums charges in two words of 16-bit fields. The high one stays in a register, with
/// the cycles on top, starting from minus the budget: its sign says whether any is left.
impl Charge {
    /// The most cycles in one edge, and in one call. Two instructions a cycle then fit a field.
    pub const MOST_CYCLES: u32 = 30_000;

    pub(crate) fn cycles(&self) -> u32 {
        self.0[7]
    }

    /// The low word and the high one.
    pub(crate) fn to_words(self) -> [i64; 2] {
        bytemuck::cast(self.0.map(|count| count as u16))
    }

    #[inline(always)]
    pub(crate) fn from_words(words: [i64; 2]) -> Charge {
        Charge(u32x8::from(bytemuck::cast::<_, u16x8>(words)).to_array())
    }
}
