//! What the passes need to know about a function. Nothing here changes its behaviour.

pub mod alias;
pub mod bits;
pub mod cfg;
pub mod counter;
pub mod frequency;
pub mod loops;
