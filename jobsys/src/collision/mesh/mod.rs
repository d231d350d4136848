//! A collider made of triangles.

mod face;
mod path;
mod support;

use std::fmt;

use parry3d::bounding_volume::Aabb;
use parry3d::math::Vector;
use parry3d::partitioning::{Bvh, BvhBuildStrategy};
use spu_data::glam::{DVec3, Vec3A};

use super::{Collider, Hit, SweptSphere};
use face::Face;
use path::Path;
use support::{ROUNDING, Supports};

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

    /// This triangle, as part of another object.
    #[must_use]
    pub fn object(self, object: u32) -> Self {
        Triangle { object, ..self }
    }

    /// This triangle, with other flags.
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
    /// The vertex with this index is not a number, or too far out.
    #[error("vertex {0} is not a point within {LARGEST} of the origin")]
    BadVertex(usize),
}

/// The hierarchy works with the volumes of boxes, which must still be floats.
const LARGEST: f32 = 1e9;

/// Fixed triangles that answer swept spheres, through a bounding volume hierarchy.
///
/// A sphere that starts in touch with a surface hits it, at fraction 0, only if it moves further in, and
/// slides over the edges between its triangles. A ray that starts on a surface leaves it on either side.
/// An infinite coordinate counts as the largest float, and a query with a NaN is nowhere, so it misses.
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
    faces: Vec<(Face, Triangle)>,
    hierarchy: Bvh,
    /// The largest magnitude of any coordinate.
    extent: f64,
}

impl TriangleMesh {
    /// A mesh of these triangles. Those without area are left out.
    pub fn new(
        vertices: impl IntoIterator<Item = impl Into<Vec3A>>,
        triangles: impl IntoIterator<Item = Triangle>,
    ) -> Result<Self, MeshError> {
        let vertices: Vec<Vec3A> = vertices.into_iter().map(Into::into).collect();
        let is_near = |vertex: &Vec3A| vertex.abs().cmple(Vec3A::splat(LARGEST)).all();
        if let Some(index) = vertices.iter().position(|vertex| !is_near(vertex)) {
            return Err(MeshError::BadVertex(index));
        }
        let mut faces = Vec::new();
        for (index, triangle) in triangles.into_iter().enumerate() {
            let [a, b, c] = triangle.corners.map(|vertex| {
                let missing =
                    MeshError::NoSuchVertex { triangle: index, vertex, vertices: vertices.len() };
                vertices.get(vertex as usize).map(|it| it.as_dvec3()).ok_or(missing)
            });
            faces.extend(Face::new([a?, b?, c?]).map(|face| (face, triangle)));
        }
        // `parry3d` has its own version of `glam`.
        let to_parry = |corner: DVec3| Vector::from_array(corner.as_vec3().to_array());
        let boxes: Vec<Aabb> =
            faces.iter().map(|(face, _)| Aabb::from_points(face.corners.map(to_parry))).collect();
        let hierarchy = Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes);
        let extent = faces.iter().map(|(face, _)| face.extent().max_element()).fold(0.0, f64::max);
        Ok(TriangleMesh { faces, hierarchy, extent })
    }

    /// The faces whose boxes come within `reach` of a path.
    fn near(&self, path: &Path, reach: f64) -> impl Iterator<Item = &(Face, Triangle)> {
        let widen = |corner: Vector| DVec3::from_array(corner.to_array().map(f64::from));
        let leaves = self.hierarchy.leaves(move |node| {
            let bounds = node.aabb();
            path.crosses(widen(bounds.mins) - reach, widen(bounds.maxs) + reach)
        });
        leaves.map(|index| &self.faces[index as usize])
    }
}

impl Collider for TriangleMesh {
    fn sweep(&self, query: &SweptSphere) -> Option<Hit> {
        let has_nan = query.from.is_nan() || query.to.is_nan() || query.radius.is_nan();
        if query.flags & SweptSphere::IGNORE_TRIS != 0 || has_nan {
            return None;
        }
        let radius = f64::from(query.radius.clamp(0.0, f32::MAX));
        let path = Path::new(query.from, query.to, 2.0 * (self.extent + radius))?;
        let reach = radius + ROUNDING * (path.start.abs().max_element() + path.length);
        let is_solid = |(_, triangle): &&(Face, Triangle)| triangle.flags & query.flags == 0;
        let near: Vec<_> = self.near(&path, reach).filter(is_solid).collect();

        let supports = Supports::among(near.iter().map(|(face, _)| face), &path, radius);
        let contacts = near.iter().filter_map(|(face, triangle)| {
            Some((face.touch(&path, supports.radius_against(face)?)?, triangle.object))
        });
        // Of the faces that it starts in, the one that it is deepest in has the surface's normal.
        let (first, object) = contacts.min_by(|(a, _), (b, _)| {
            a.time.total_cmp(&b.time).then(a.distance.total_cmp(&b.distance))
        })?;
        let fraction = path.fraction(first.time);
        Some(Hit::new(fraction, first.point.as_vec3a(), first.normal.as_vec3a(), object))
    }
}

impl fmt::Debug for TriangleMesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TriangleMesh({} triangles)", self.faces.len())
    }
}
