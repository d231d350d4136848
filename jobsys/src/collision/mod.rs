//! Deferred collision queries: what a fragment asks, and what the game answers.

mod answers;
mod handles;
#[cfg(feature = "mesh")]
mod mesh;
mod queries;

use spu_data::glam::Vec3A;

pub(crate) use answers::{OFFSET_TABLE, TableEntry};
pub(crate) use handles::{Age, Given, Handles, Quota};
#[cfg(feature = "mesh")]
pub use mesh::{MeshError, Triangle, TriangleMesh};
pub(crate) use queries::{Answered, Asked};

/// A sphere on its way from one point to another: what `coll_swept_sphere` asks about.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SweptSphere {
    /// Its centre at the start.
    pub from: Vec3A,
    /// Its centre at the end.
    pub to: Vec3A,
    /// Its radius; 0 makes it a ray.
    pub radius: f32,
    /// It passes through whatever shares one of these.
    pub flags: u32,
}

impl SweptSphere {
    /// The flag that every triangle of a mesh has: `COLL_IGNORE_TRIS` in C. The others are the game's.
    pub const IGNORE_TRIS: u32 = 1;

    /// A query that ignores nothing.
    pub fn new(from: impl Into<Vec3A>, to: impl Into<Vec3A>, radius: f32) -> Self {
        SweptSphere { from: from.into(), to: to.into(), radius, flags: 0 }
    }

    /// This query, with these flags.
    #[must_use]
    pub fn ignoring(self, flags: u32) -> Self {
        SweptSphere { flags, ..self }
    }
}

/// The first thing that a [`SweptSphere`] meets.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// How much of its way the sphere got, from 0 to 1.
    pub fraction: f32,
    /// Where it touched.
    pub point: Vec3A,
    /// The unit vector from there towards its centre.
    pub normal: Vec3A,
    /// The game's number for what it touched.
    pub object: u32,
}

impl Hit {
    /// A hit with these fields.
    pub fn new(
        fraction: f32,
        point: impl Into<Vec3A>,
        normal: impl Into<Vec3A>,
        object: u32,
    ) -> Self {
        Hit { fraction, point: point.into(), normal: normal.into(), object }
    }
}

/// The game's world, as [`JobSystem::answer_queries`](crate::JobSystem::answer_queries) asks it.
///
/// A closure is a collider, and so is a pair `(&a, &b)`, which answers with the nearer hit. Queries come
/// on any host thread and in any order, and their numbers are always finite.
///
/// ```
/// # use spu_jobsys::*;
/// # use spu_data::glam::Vec3A;
/// let floor = |query: &SweptSphere| {
///     let (start, end) = (query.from.y - query.radius, query.to.y - query.radius);
///     let fraction = start / (start - end);
///     let point = query.from.lerp(query.to, fraction).with_y(0.0);
///     (start >= 0.0 && end < 0.0).then(|| Hit::new(fraction, point, Vec3A::Y, 1))
/// };
/// let hit = floor.sweep(&SweptSphere::new([0.0, 3.0, 0.0], [0.0, -1.0, 0.0], 1.0));
/// assert_eq!(hit.map(|hit| hit.fraction), Some(0.5));
/// ```
pub trait Collider: Sync {
    /// The first thing in the sphere's way that has none of its flags.
    fn sweep(&self, query: &SweptSphere) -> Option<Hit>;
}

impl<F: Fn(&SweptSphere) -> Option<Hit> + Sync> Collider for F {
    fn sweep(&self, query: &SweptSphere) -> Option<Hit> {
        self(query)
    }
}

impl<A: Collider, B: Collider> Collider for (&A, &B) {
    fn sweep(&self, query: &SweptSphere) -> Option<Hit> {
        let (first, second) = self;
        let hits = [first.sweep(query), second.sweep(query)];
        hits.into_iter().flatten().min_by(|a, b| a.fraction.total_cmp(&b.fraction))
    }
}
