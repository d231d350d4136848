//! The surfaces that a sphere starts on, and may slide along.
//!
//! A sphere that rests on a floor is nearly always a little way into it. Taken one at a time, the
//! floor's triangles would then stop it at the first edge ahead, although it gets no deeper there than it
//! is already. So each face that the sphere starts on and does not move into is a *support*, with a
//! plane through the contact. Whatever lies wholly behind that plane stops the sphere only where it
//! would get deeper than it is in the support. No triangle needs to know its neighbours, so this holds
//! for tiles that overlap or share no vertices too.
//!
//! A game can put its vertices and spheres only where there are floats, so on a slope "in the plane" and
//! "no deeper" must allow for their rounding.

use spu_data::glam::DVec3;

use super::face::{Contact, Face};
use super::path::Path;

/// How far a game's arithmetic may have moved a coordinate, as a share of it.
pub(super) const ROUNDING: f64 = 4.0 * f32::EPSILON as f64;
/// The nearest few are kept, so that a large sphere in a fine mesh does not take quadratic time.
const MOST_SUPPORTS: usize = 16;

struct Support {
    contact: Contact,
    /// The centre is in the face itself, so that neither side is the inside.
    is_embedded: bool,
    /// The largest coordinates of the face and the centre.
    extent: DVec3,
    /// The angle by which rounding may have tipped the face.
    tilt: f64,
}

pub(super) struct Supports<'a> {
    path: &'a Path,
    radius: f64,
    nearest_first: Vec<Support>,
}

impl<'a> Supports<'a> {
    pub fn among<'f>(faces: impl Iterator<Item = &'f Face>, path: &'a Path, radius: f64) -> Self {
        let mut touched: Vec<_> =
            faces.filter_map(|face| Some((Support::of(face, path, radius)?, face))).collect();
        touched.sort_by(|(a, _), (b, _)| a.contact.distance.total_cmp(&b.contact.distance));
        let mut nearest_first: Vec<Support> = Vec::new();
        for (support, face) in touched {
            if nearest_first.len() < MOST_SUPPORTS
                && !nearest_first.iter().any(|nearer| nearer.hides(face, path))
            {
                nearest_first.push(support);
            }
        }
        Supports { path, radius, nearest_first }
    }

    /// The radius at which `face` stops the sphere, if it can at all.
    pub fn radius_against(&self, face: &Face) -> Option<f64> {
        match self.nearest_first.iter().find(|support| support.hides(face, self.path)) {
            None => Some(self.radius),
            Some(support) if support.is_embedded => None,
            Some(support) => {
                let clearance = support.contact.distance.min(self.radius);
                let rounding = support.rounding(face, self.path);
                // Step by step the slack could sink a sphere through a floor, so it runs out while the
                // centre is still surely on its own side.
                let spare = (clearance - 2.0 * rounding).max(0.0);
                Some(clearance - rounding.min(self.path.length / 16.0).min(spare / 4.0))
            }
        }
    }
}

impl Support {
    fn of(face: &Face, path: &Path, radius: f64) -> Option<Support> {
        let extent = face.extent().max(path.start.abs());
        if face.height(path.start).abs() > radius + 2.0 * ROUNDING * extent.max_element() {
            return None;
        }
        let mut contact = face.nearest(path.start);
        // A ray from the point of an earlier hit starts in that face, as nearly as floats can say.
        let half_place = face.normal.abs().dot(path.start.abs()) * f64::from(f32::EPSILON) / 2.0;
        let thickness = face.tolerance(path) + if radius == 0.0 { half_place } else { 0.0 };
        let is_embedded = contact.distance <= thickness;
        if is_embedded {
            contact.normal = face.normal;
        }
        let rounding = rounding_along(contact.normal, extent, path);
        let tilt = (rounding / face.width()).min(1.0 / 64.0);
        let closing = -contact.normal.dot(path.travel);
        let slides = contact.distance <= radius + rounding
            && closing <= rounding.min(path.length / 16.0) + tilt * path.length;
        (is_embedded || slides).then_some(Support { contact, is_embedded, extent, tilt })
    }

    /// Whether all of `face` is in its plane or behind it.
    fn hides(&self, face: &Face, path: &Path) -> bool {
        let rounding = self.rounding(face, path) + face.tolerance(path);
        face.corners.into_iter().all(|corner| {
            let offset = corner - self.contact.point;
            let height = self.contact.normal.dot(offset);
            let height = if self.is_embedded { height.abs() } else { height };
            height <= rounding + self.tilt * offset.length()
        })
    }

    fn rounding(&self, face: &Face, path: &Path) -> f64 {
        rounding_along(self.contact.normal, self.extent.max(face.extent()), path)
    }
}

/// How far along `normal` rounding may have moved points with coordinates of this size.
///
/// A level floor has only the rounding of its height, however far out it is. One that is not quite level
/// may have been turned into place, and then has that of its other coordinates too. So much is allowed
/// only where it makes a tiny angle with the path.
fn rounding_along(normal: DVec3, extent: DVec3, path: &Path) -> f64 {
    let along = ROUNDING * normal.abs().dot(extent);
    let is_level = normal.cmpne(DVec3::ZERO).bitmask().count_ones() == 1;
    let of_any_coordinate = (ROUNDING * extent.max_element()).min(path.length / 4096.0);
    if is_level { along } else { along.max(of_any_coordinate) }
}
