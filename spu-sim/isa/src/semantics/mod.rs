//! What each register-to-register instruction computes, stated once.
//!
//! [`evaluate`] serves constant folding. An interpreter uses [`specialize`] instead, to compile one
//! handler per instruction for the host's [`Simd`] level.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod double;
mod fpscr;
mod operations;
mod simd;
mod single;

#[cfg(target_arch = "x86_64")]
pub use avx2::Avx2;
pub use fpscr::Fpscr;
pub use operations::specialize;
pub use simd::{Portable, Simd};
pub use single::widen as single_value;

use crate::{Instruction, Quad};

/// The inputs of one instruction. It ignores those that it does not read.
pub struct Operands<'a, S> {
    /// The value of `ra`.
    pub a: Quad,
    /// The value of `rb`.
    pub b: Quad,
    /// The value of `rc`.
    pub c: Quad,
    /// The old value of `rt`.
    pub t: Quad,
    /// [`Instruction::imm`].
    pub imm: i32,
    /// Rounding modes are read from here, and flags are raised here.
    pub fpscr: &'a mut Fpscr,
    /// The host instructions to use.
    pub simd: S,
}

/// One instruction's meaning, as a type.
pub trait Operation {
    /// The new value of `rt`.
    fn apply<S: Simd>(operands: Operands<'_, S>) -> Quad;
}

/// Makes something, usually a function pointer, out of an [`Operation`].
pub trait Specializer {
    /// What it makes.
    type Output;
    /// Makes it for `O`.
    fn make<O: Operation>() -> Self::Output;
}

/// The value that `instruction` leaves in `rt`, starting from a clear FPSCR. `None` if it writes no
/// register, or depends on more than its operands: the local store, a channel, the pc or the FPSCR.
pub fn evaluate(instruction: &Instruction, ra: Quad, rb: Quad, rc: Quad, rt: Quad) -> Option<Quad> {
    struct Pointer;
    impl Specializer for Pointer {
        type Output = for<'a> fn(Operands<'a, Portable>) -> Quad;
        fn make<O: Operation>() -> Self::Output {
            O::apply
        }
    }
    let apply = specialize::<Pointer>(instruction.opcode)?;
    let imm = instruction.imm;
    let fpscr = &mut Fpscr::default();
    Some(apply(Operands { a: ra, b: rb, c: rc, t: rt, imm, fpscr, simd: Portable }))
}
