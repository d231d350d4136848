//! The way that a query's centre takes, in double precision.

use spu_data::glam::{DVec3, Vec3A};

/// The part of a query's way that comes near the mesh. A time along it runs from 0 to 1.
pub(super) struct Path {
    pub start: DVec3,
    pub travel: DVec3,
    pub length: f64,
    /// The reciprocal of `travel`, with something huge for a zero.
    slowness: DVec3,
    /// The shares of the whole way that lie before this part, and in it.
    skipped: f64,
    share: f64,
}

impl Path {
    /// Cuts a way down to where it is within `reach` of the origin along its main axis, so that its
    /// length costs no precision. There is no path if none of it is left, or if it does not move.
    pub fn new(from: Vec3A, to: Vec3A, reach: f64) -> Option<Path> {
        let [from, to] = [from, to].map(|end| end.clamp(Vec3A::MIN, Vec3A::MAX).as_dvec3());
        let whole = to - from;
        let axis = whole.abs().max_position();
        let cut = |end: DVec3| {
            let place = end[axis].clamp(-reach, reach);
            let is_nearer_from = (place - from[axis]).abs() < (place - to[axis]).abs();
            let anchor = if is_nearer_from { from } else { to };
            let mut point = anchor + whole * ((place - anchor[axis]) / whole[axis]);
            point[axis] = place;
            point
        };
        let start = cut(from);
        let travel = cut(to) - start;
        (travel[axis] != 0.0).then(|| Path {
            start,
            travel,
            length: travel.length(),
            slowness: travel.recip().clamp(DVec3::MIN, DVec3::MAX),
            skipped: (start[axis] - from[axis]) / whole[axis],
            share: travel[axis] / whole[axis],
        })
    }

    pub fn at(&self, time: f64) -> DVec3 {
        self.start + self.travel * time
    }

    /// How much of the query's whole way is done at `time`.
    pub fn fraction(&self, time: f64) -> f32 {
        (self.skipped + self.share * time) as f32
    }

    /// Whether it passes through the box with these corners.
    pub fn crosses(&self, low: DVec3, high: DVec3) -> bool {
        let [at_low, at_high] = [low, high].map(|side| (side - self.start) * self.slowness);
        let enters = at_low.min(at_high).max_element().max(0.0);
        enters <= at_low.max(at_high).min_element().min(1.0)
    }
}
