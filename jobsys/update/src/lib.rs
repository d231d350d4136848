//! What an update in Rust is given, on an SPU and on the host.
//!
//! ```
//! use spu_data::{SpuData, glam::Vec3A};
//! use spu_update::Context;
//!
//! #[derive(SpuData)]
//! pub struct Bullet { position: Vec3A, velocity: Vec3A }
//!
//! pub fn update(cx: &Context, bullet: &mut Bullet) {
//!     bullet.position += bullet.velocity * cx.time_step();
//! }
//!
//! let mut bullet = Bullet { position: Vec3A::ZERO, velocity: Vec3A::X * 60.0 };
//! update(&Context::new(), &mut bullet);
//! assert!(bullet.position.abs_diff_eq(Vec3A::X, 1e-6));
//! ```
//!
//! Cargo builds this crate for the host. The job system builds the same files for the SPU, with
//! `cfg(spu)` and without `std`. There `spu_jobs` and `glam` are parts of it, so that one file
//! compiles both ways.

#![cfg_attr(spu, no_std)]

#[cfg(spu)]
extern crate self as spu_data;
#[cfg(spu)]
extern crate self as spu_update;
#[cfg(spu)]
#[macro_use]
extern crate spu_macros;

#[cfg(not(spu))]
mod host;
#[cfg(spu)]
#[macro_use]
mod spu;

mod collision;
mod context;
mod dma;
mod effect;
pub mod si;

#[cfg(not(spu))]
use host as platform;
#[cfg(spu)]
use spu as platform;

pub use collision::{Answer, Hit, Query, SweptSphere};
pub use context::Context;
pub use dma::{Dma, Transfer};
pub use effect::{Effect, Movement};
#[cfg(not(spu))]
pub use host::{Collider, MACROS, SOURCES};
pub use platform::{Atomics, LargeTable, List};

#[cfg(spu)]
pub use {
    spu::data::{Ea, Field, Flags, Handle, SpuData, Word},
    spu::{glam, glue},
    spu_macros::{SpuData, derive},
};

/// As in `spu_jobs`.
#[cfg(spu)]
pub mod update {
    pub use crate::{Atomics, Context, Dma, LargeTable, List, Query, Transfer, si};
}

#[cfg(spu)]
const DECLARED: glue::Declared = glue::Declared { layouts: &[], entries: &[] };
