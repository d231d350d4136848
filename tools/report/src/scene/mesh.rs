//! Scenery that does not move.

use std::collections::{BTreeSet, HashMap};

use glam::{IVec3, Vec3};

#[derive(Debug)]
pub(super) struct Mesh {
    pub name: String,
    pub vertices: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    /// How many triangles it was given with.
    pub given: usize,
}

impl Mesh {
    /// The mesh, coarsened to at most `limit` triangles, without those that have a bad corner.
    pub fn new(name: &str, vertices: &[Vec3], mut triangles: Vec<[u32; 3]>, limit: usize) -> Mesh {
        let given = triangles.len();
        let is_sound = |&index: &u32| vertices.get(index as usize).is_some_and(|it| it.is_finite());
        triangles.retain(|corners| corners.iter().all(is_sound));
        let corners = || triangles.iter().flatten().map(|&index| vertices[index as usize]);
        let low = corners().fold(Vec3::MAX, Vec3::min);
        let extent = (corners().fold(Vec3::MIN, Vec3::max) - low).max_element();

        let (mut kept, mut faces) = weld(vertices, &triangles, |index| index);
        let mut cells = (limit as f32).sqrt();
        while faces.len() > limit {
            let cell_of = |index: u32| -> IVec3 {
                ((vertices[index as usize] - low) / extent * cells).as_ivec3()
            };
            (kept, faces) = weld(vertices, &triangles, cell_of);
            cells *= 0.8;
        }
        Mesh { name: name.into(), vertices: kept, triangles: faces, given }
    }
}

/// Joins the vertices that have one key, and drops the triangles that collapse or repeat.
fn weld<K: Eq + std::hash::Hash>(
    vertices: &[Vec3],
    triangles: &[[u32; 3]],
    key: impl Fn(u32) -> K,
) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let mut numbers = HashMap::new();
    let mut kept = Vec::new();
    let mut faces = BTreeSet::new();
    for corners in triangles {
        let [a, b, c] = corners.map(&key);
        if a == b || b == c || a == c {
            continue;
        }
        let mut face = corners.map(|index| {
            *numbers.entry(key(index)).or_insert_with(|| {
                kept.push(vertices[index as usize]);
                kept.len() as u32 - 1
            })
        });
        // The page lights both sides alike, so the winding does not matter.
        face.sort_unstable();
        faces.insert(face);
    }
    (kept, faces.into_iter().collect())
}
