//! Deferred collision queries: what a fragment asks, and what the game answers.

mod answers;
mod handles;
#[cfg(feature = "mesh")]
mod mesh;
mod queries;

pub use spu_update::{Collider, Hit, SweptSphere};

pub(crate) use answers::{OFFSET_TABLE, TableEntry};
pub(crate) use handles::{Age, Given, Handles, Quota};
#[cfg(feature = "mesh")]
pub use mesh::{MeshError, Triangle, TriangleMesh};
pub(crate) use queries::{Answered, Asked};
