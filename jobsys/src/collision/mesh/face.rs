//! One triangle against one moving sphere, in closed form and double precision.

use spu_data::glam::DVec3;

use super::path::Path;

/// A triangle that has an area.
#[derive(Clone)]
pub(super) struct Face {
    pub corners: [DVec3; 3],
    /// Seen from its tip, the corners run anticlockwise.
    pub normal: DVec3,
}

/// The point of a face that is nearest to a sphere's centre.
#[derive(Clone, Copy)]
pub(super) struct Contact {
    /// Where on its path the centre is.
    pub time: f64,
    pub point: DVec3,
    /// The unit vector from the point to the centre.
    pub normal: DVec3,
    pub distance: f64,
}

impl Contact {
    fn between(point: DVec3, centre: DVec3, time: f64) -> Contact {
        let (normal, distance) = (centre - point).normalize_and_length();
        Contact { time, point, normal, distance }
    }
}

impl Face {
    pub fn new(corners: [DVec3; 3]) -> Option<Face> {
        let [a, b, c] = corners;
        Some(Face { corners, normal: (b - a).cross(c - a).try_normalize()? })
    }

    /// The largest magnitude of each coordinate.
    pub fn extent(&self) -> DVec3 {
        self.corners.into_iter().map(DVec3::abs).fold(DVec3::ZERO, DVec3::max)
    }

    /// Its width across its longest edge.
    pub fn width(&self) -> f64 {
        let [a, b, c] = self.corners;
        let longest = self.edges().map(|(_, edge)| edge.length()).into_iter().fold(0.0, f64::max);
        (b - a).cross(c - a).length() / longest
    }

    /// The signed distance from its plane.
    pub fn height(&self, point: DVec3) -> f64 {
        self.normal.dot(point - self.corners[0])
    }

    /// A bound on the rounding in this file's distances: some fifty units in a double's last place.
    pub fn tolerance(&self, path: &Path) -> f64 {
        1e-14 * (self.extent() + path.start.abs()).max_element()
    }

    /// The contact at the start of a path.
    pub fn nearest(&self, centre: DVec3) -> Contact {
        let is_inside =
            |(corner, edge): (DVec3, DVec3)| edge.cross(centre - corner).dot(self.normal) >= 0.0;
        if self.edges().into_iter().all(is_inside) {
            let height = self.height(centre);
            let point = centre - self.normal * height;
            let normal = self.normal * height.signum();
            return Contact { time: 0.0, point, normal, distance: height.abs() };
        }
        let [a, b, c] = self.edges().map(|(corner, edge)| {
            let along = edge.dot(centre - corner) / edge.length_squared();
            Contact::between(corner + edge * along.clamp(0.0, 1.0), centre, 0.0)
        });
        [b, c].into_iter().fold(a, |best, it| if it.distance < best.distance { it } else { best })
    }

    /// Where a sphere first touches it while moving towards it.
    pub fn touch(&self, path: &Path, radius: f64) -> Option<Contact> {
        let tolerance = self.tolerance(path);
        let height = self.height(path.start);
        let side = self.normal * height.signum();
        let gap = height.abs() - radius;
        let closing = -side.dot(path.travel);
        if gap > tolerance {
            if gap > closing {
                return None;
            }
            // Nothing of it can be touched before its plane is.
            let lowest = path.start - side * radius;
            if self.is_pierced(lowest, path, tolerance) {
                let time = gap / closing;
                let point = lowest + path.travel * time;
                let point = point - self.normal * self.height(point);
                return Some(Contact { time, point, normal: side, distance: radius });
            }
        } else if radius > tolerance {
            // The distance is convex along a line, so a sphere that is not closing in now never will.
            let contact = self.nearest(path.start);
            if contact.distance <= radius + tolerance {
                return (contact.normal.dot(path.travel) < 0.0).then_some(contact);
            }
        }
        self.touch_rim(path, radius, tolerance)
    }

    /// Each edge as its first corner and the vector to the next.
    fn edges(&self) -> [(DVec3, DVec3); 3] {
        let [a, b, c] = self.corners;
        [(a, b - a), (b, c - b), (c, a - c)]
    }

    /// Whether the line through `point` in the path's direction meets it. A line within `tolerance` of
    /// an edge does, so none slips between two faces.
    fn is_pierced(&self, point: DVec3, path: &Path, tolerance: f64) -> bool {
        let direction = path.travel * (self.normal.dot(path.travel).signum() / path.length);
        self.edges().into_iter().all(|(corner, edge)| {
            edge.cross(point - corner).dot(direction) >= -tolerance * edge.length()
        })
    }

    /// The first touch of an edge or a corner.
    fn touch_rim(&self, path: &Path, radius: f64, tolerance: f64) -> Option<Contact> {
        if radius <= tolerance {
            return None;
        }
        // When a point that starts at `offset` and moves by `travel` comes within the radius of zero.
        let entry = |offset: DVec3, travel: DVec3| {
            let closest = -offset.dot(travel) / travel.length_squared();
            let miss = (offset + travel * closest).length();
            let time = closest - ((radius - miss) * (radius + miss)).sqrt() / travel.length();
            (miss < radius - tolerance && (0.0..=1.0).contains(&time)).then_some(time)
        };
        let touches = self.edges().into_iter().flat_map(|(corner, edge)| {
            let offset = path.start - corner;
            let at_corner = entry(offset, path.travel).map(|time| (time, corner));
            let across = entry(offset.reject_from(edge), path.travel.reject_from(edge));
            let on_edge = across.and_then(|time| {
                let along = edge.dot(path.at(time) - corner) / edge.length_squared();
                (0.0..=1.0).contains(&along).then(|| (time, corner + edge * along))
            });
            at_corner.into_iter().chain(on_edge)
        });
        let (time, point) = touches.min_by(|(a, _), (b, _)| a.total_cmp(b))?;
        Some(Contact { distance: radius, ..Contact::between(point, path.at(time), time) })
    }
}
