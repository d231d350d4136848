//! What a collision query asks, and what it is answered.

use spu_data::SpuData;
use spu_data::glam::Vec3A;

/// The handle of a query, for an instance to keep until the next frame. In C it is a `u32`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Query(pub u32);

impl Query {
    /// No query. Its answer is a miss.
    pub const NONE: Query = Query(0);
}

/// A sphere on its way from one point to another: what a query asks about.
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
    #[inline]
    pub fn new(from: impl Into<Vec3A>, to: impl Into<Vec3A>, radius: f32) -> Self {
        SweptSphere { from: from.into(), to: to.into(), radius, flags: 0 }
    }

    /// This query, with these flags.
    #[must_use]
    #[inline]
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
    #[inline]
    pub fn new(
        fraction: f32,
        point: impl Into<Vec3A>,
        normal: impl Into<Vec3A>,
        object: u32,
    ) -> Self {
        Hit { fraction, point: point.into(), normal: normal.into(), object }
    }
}

/// A query's answer as it lies in memory: `coll_result_t` in C.
#[derive(SpuData, Clone, Copy, Debug)]
pub struct Answer {
    point: Vec3A,
    normal: Vec3A,
    hit: u32,
    fraction: f32,
    object: u32,
}

impl Answer {
    /// That of a hit, or of a miss.
    #[inline]
    pub fn new(hit: Option<Hit>) -> Self {
        let miss = Hit::new(1.0, Vec3A::ZERO, Vec3A::ZERO, 0);
        let Hit { fraction, point, normal, object } = hit.unwrap_or(miss);
        Answer { point, normal, hit: hit.is_some().into(), fraction, object }
    }

    /// What the sphere has met, if anything.
    #[inline]
    pub fn hit(&self) -> Option<Hit> {
        (self.hit != 0).then(|| Hit::new(self.fraction, self.point, self.normal, self.object))
    }
}
