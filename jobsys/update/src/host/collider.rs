//! What answers collision queries.

use crate::{Hit, SweptSphere};

/// The game's world, as `JobSystem::answer_queries` asks it.
///
/// A closure is a collider, and so is a pair `(&a, &b)`, which answers with the nearer hit. Queries come
/// on any host thread and in any order, and their numbers are always finite.
///
/// ```
/// # use spu_update::*;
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
