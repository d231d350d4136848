//! What the passes need to know about a function. Nothing here changes its behaviour.

pub mod alias;
pub mod bits;
pub mod cfg;
pub mod counter;
pub mod dominators;
pub mod frequency;
pub mod frontier;
pub mod lifetimes;
pub mod loops;
pub mod neighbours;
pub mod pointers;
pub mod regions;
pub mod strides;
pub mod sweeps;
