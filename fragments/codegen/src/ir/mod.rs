//! The intermediate representation: a small SSA form over the SPU's registers.
//!
//! A [`Module`] holds symbols, each of which may be defined as [`Data`] or as a [`Function`]. The
//! front end makes functions with a [`Builder`]: every local lives in a stack [`Slot`], and the
//! optimiser brings into registers those that it can.
//!
//! Every [`Value`] is a whole register, of which a scalar occupies the preferred slot and leaves the
//! rest undefined. So there is no bit cast: any value may be used as any [`Type`]. There are no
//! 8- or 16-bit values either; they are held extended to 32 bits.
//!
//! The optimiser knows few operations ([`Op`]): 32-bit integer arithmetic, byte permutations, memory
//! accesses, calls, and the SPU's own instructions. The builder writes all else in terms of those.
//!
//! For the memory checker, a front end [claims](Function::claim) the pointers that it loads, receives
//! or casts, and says when its locals [begin](Builder::begin) and end. Without that its code is right,
//! and less of it is checked.

mod bits;
mod build;
mod emit;
mod function;
pub mod intrinsic;
mod module;
mod op;
mod pattern;
mod provenance;
mod region;
mod remark;
mod scope;

pub use bits::Bits;
pub use build::{
    Argument, Binary, Builder, Callee, Compare, Memory, Parameter, Returned, Scalar, Signature,
    Type,
};
pub use emit::Emit;
pub use function::{
    Block, BlockData, Edge, Exit, ExitKind, Function, Inlining, Inst, Line, Slot, SlotData, Value,
    Values,
};
pub use module::{Data, Definition, Linkage, Module, Relocation, Symbol, SymbolData, Variable};
pub use op::{Access, Asm, AsmInput, AsmPiece, Int, Op, Routine, Width};
pub use pattern::{Pattern, Pick};
pub use provenance::{Origin, Part};
pub use region::Region;
pub use remark::{Obstacle, Remark};
pub use scope::{Home, Scope};
pub use spu_isa::checks::{Cargo, Effect, Object};
pub use spu_isa::marks::{Mark, MarkKind, Number};

/// How many registers carry arguments and results: `$3` to `$74`.
pub(crate) const ARGUMENT_REGISTERS: u32 = 72;
/// Where the other arguments start, from the caller's stack pointer.
pub(crate) const STACK_ARGUMENTS: u32 = 32;
