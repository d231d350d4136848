//! A collider made of triangles.

use std::fmt;

use parry3d::bounding_volume::{Aabb, BoundingVolume};
use parry3d::math::Vector;
use parry3d::partitioning::{Bvh, BvhBuildStrategy};
use parry3d::query::{PointQuery, Ray, RayCast};
use parry3d::shape;
use spu_data::glam::Vec3A;

use super::{Collider, Hit, SweptSphere, nearest};

/// One triangle of a [`TriangleMesh`]. Both of its sides are solid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Triangle {
    /// The indices of its vertices.
    pub corners: [u32; 3],
    /// What a hit on it reports.
    pub object: u32,
    /// A query with one of these passes through it, as does one with [`SweptSphere::IGNORE_TRIS`].
    pub flags: u32,
}

impl Triangle {
    /// A triangle of object 0, with no flags.
    pub fn new(corners: [u32; 3]) -> Self {
        Triangle { corners, object: 0, flags: 0 }
    }

    /// The same as part of another object.
    #[must_use]
    pub fn object(self, object: u32) -> Self {
        Triangle { object, ..self }
    }

    /// The same with other flags.
    #[must_use]
    pub fn flags(self, flags: u32) -> Self {
        Triangle { flags, ..self }
    }
}

/// Why triangles make no mesh.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MeshError {
    /// A corner is not among the vertices.
    #[error("triangle {triangle} has vertex {vertex}, and there are {vertices} vertices")]
    NoSuchVertex {
        /// The triangle's index.
        triangle: usize,
        /// The corner.
        vertex: u32,
        /// How many vertices there are.
        vertices: usize,
    },
    /// The vertex with this index is not a number, or so far out that distances would overflow.
    #[error("vertex {0} is not a point within {LARGEST} of the origin")]
    BadVertex(usize),
}

/// The fourth power of a coordinate must still be a float.
const LARGEST: f32 = 1e9;

/// Fixed triangles that answer swept spheres, through a bounding volume hierarchy.
///
/// A sphere that starts in touch with a triangle hits it, at fraction 0, only if it moves further in.
///
/// ```
/// # use spu_jobsys::*;
/// let vertices = [[0.0, 0.0, 0.0], [10.0, 0.0, 0.0], [0.0, 0.0, 10.0]];
/// let mesh = TriangleMesh::new(vertices, [Triangle::new([0, 1, 2]).object(7)])?;
/// let drop = SweptSphere::new([1.0, 5.0, 1.0], [1.0, -3.0, 1.0], 1.0);
/// assert_eq!(mesh.sweep(&drop).map(|hit| (hit.fraction, hit.object)), Some((0.5, 7)));
/// assert_eq!(mesh.sweep(&drop.ignoring(SweptSphere::IGNORE_TRIS)), None);
/// # Ok::<(), MeshError>(())
/// ```
#[derive(Clone)]
pub struct TriangleMesh {
    faces: Vec<(shape::Triangle, Triangle)>,
    hierarchy: Bvh,
}

/// `parry3d` has its own version of `glam`.
fn to_parry(vector: Vec3A) -> Vector {
    Vector::from_array(vector.to_array())
}

impl TriangleMesh {
    /// A mesh of these triangles. Those without area are left out.
    pub fn new(
        vertices: impl IntoIterator<Item = impl Into<Vec3A>>,
        triangles: impl IntoIterator<Item = Triangle>,
    ) -> Result<Self, MeshError> {
        let vertices: Vec<Vector> = vertices.into_iter().map(|at| to_parry(at.into())).collect();
        let is_near = |vertex: &Vector| vertex.abs().cmple(Vector::splat(LARGEST)).all();
        if let Some(index) = vertices.iter().position(|vertex| !is_near(vertex)) {
            return Err(MeshError::BadVertex(index));
        }
        let mut faces = Vec::new();
        for (index, triangle) in triangles.into_iter().enumerate() {
            let [a, b, c] = triangle.corners.map(|vertex| {
                let missing =
                    MeshError::NoSuchVertex { triangle: index, vertex, vertices: vertices.len() };
                vertices.get(vertex as usize).copied().ok_or(missing)
            });
            let face = shape::Triangle::new(a?, b?, c?);
            faces.extend((face.scaled_normal() != Vector::ZERO).then_some((face, triangle)));
        }
        let boxes: Vec<Aabb> = faces.iter().map(|(face, _)| face.local_aabb()).collect();
        Ok(TriangleMesh { hierarchy: Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes), faces })
    }
}

impl Collider for TriangleMesh {
    fn sweep(&self, query: &SweptSphere) -> Option<Hit> {
        if query.flags & SweptSphere::IGNORE_TRIS != 0 || !query.is_finite() {
            return None;
        }
        let (from, to, radius) = (to_parry(query.from), to_parry(query.to), query.radius.max(0.0));
        let path = Ray::new(from, to - from);
        let reach = radius + rounding([from, to]);
        let swept = Aabb::new(from.min(to), from.max(to)).loosened(reach);
        // The box around a long path holds far more than the path comes near.
        let is_short = path.dir.length_squared() <= 4.0 * radius * radius;
        let near = self.hierarchy.leaves(|node| {
            let bounds = node.aabb();
            bounds.intersects(&swept)
                && (is_short || bounds.loosened(reach).intersects_local_ray(&path, 1.0))
        });
        let solid = near
            .map(|index| &self.faces[index as usize])
            .filter(|(_, triangle)| triangle.flags & query.flags == 0);
        nearest(solid.filter_map(|(face, triangle)| touch(face, &path, radius, triangle.object)))
    }
}

impl fmt::Debug for TriangleMesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TriangleMesh({} triangles)", self.faces.len())
    }
}

/// How far rounding may move a point that is worked out from these.
fn rounding<const N: usize>(points: [Vector; N]) -> f32 {
    4.0 * f32::EPSILON * points.iter().map(|point| point.abs().max_element()).fold(0.0, f32::max)
}

/// Where a sphere on `path` first touches a triangle.
///
/// The distance to a triangle is convex along a line, so Newton's method from the start never passes
/// the contact, and reaches a face in one step. `parry3d`'s general shape cast may stop short or miss.
fn touch(face: &shape::Triangle, path: &Ray, radius: f32, object: u32) -> Option<Hit> {
    const MOST_STEPS: usize = 32;
    let tolerance = rounding([face.a, face.b, face.c, path.origin, path.point_at(1.0)]);
    let (mut fraction, mut normal) = (0.0, Vector::ZERO);
    for steps_left in (0..MOST_STEPS).rev() {
        let centre = path.point_at(fraction);
        let point = face.project_local_point(centre, true).point;
        let distance = centre.distance(point);
        // A ray ends on the surface, and keeps the direction that it had just before.
        if distance > tolerance {
            normal = (centre - point) / distance;
        }
        let (gap, closing) = (distance - radius, -normal.dot(path.dir));
        if closing <= 0.0 || closing.is_nan() {
            break;
        }
        if gap <= tolerance || steps_left == 0 {
            let is_sliding = fraction == 0.0 && gap >= -tolerance && closing <= tolerance;
            return (!is_sliding)
                .then(|| Hit::new(fraction, point.to_array(), normal.to_array(), object));
        }
        if gap - tolerance > closing * (1.0 - fraction) {
            break;
        }
        fraction = (fraction + gap / closing).min(1.0);
    }
    None
}
