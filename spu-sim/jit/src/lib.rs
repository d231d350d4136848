//! Compiles SPU code to x86-64 or 64-bit Arm code with Cranelift. This is plumbing for `spu-sim`.
//!
//! The simulator hands over a graph of [`Node`]s, each a block. It keeps what each [`Edge`] costs in a
//! table of [`Visits`], so this crate needs no timing model.
//!
//! Generated code does only what is common. At anything else it stops, and the interpreter goes
//! on from the instruction that the [`Stop`] names: an edge that is not in the graph or in the table,
//! the end of the cycle budget, a watched quadword, a halt, a failed test of the memory checker's, a float
//! that may raise a flag of the FPSCR. It calls no Rust code, and it never faults.
//!
//! It can be entered again just after an [interpreted](Node::interpreted) instruction, and after a
//! [request](is_request) to a channel, at which it charges for the block and returns.

mod access;
mod block;
mod bundles;
mod checks;
mod code;
mod double;
mod float;
mod frame;
mod graph;
mod host;
mod integer;
mod ir;
mod quadword;
mod region;
mod registers;
mod underflow;
mod visits;

pub use block::{is_request, supports};
pub use checks::supports_check;
pub use code::{Code, Compiler, Guest, Stop, Store, Unavailable};
pub use double::takes_doubles;
pub use float::{is_guarded, is_ordinary, is_tiny};
pub use frame::Frame;
pub use graph::{Charge, Edge, Node, Options};
pub use underflow::Margins;
pub use visits::Visits;
