//! What never changes: the terrain, and the zombies' skeleton with its walk.

use std::array;

use glam::{Quat, Vec3A};
use spu_data::{Ea, SpuData};
use spu_jobsys::{Joint, Triangle, TriangleMesh};

use crate::random::Random;
use crate::terrain;

/// The terrain's vertices along each side, and the metres between them.
const SIDE: usize = 25;
const CELL: f32 = 4.0;

pub(super) const POSES: usize = 64;
pub(super) const JOINTS: usize = 11;
/// The joints of the parts that come off, in that order: two arms and the head.
pub(super) const LIMBS: [&[u8]; 3] = [&[3, 4, 5], &[6, 7, 8], &[1, 2]];
/// Those of the rest: the legs and the spine.
pub(super) const TRUNK: [&[u8]; 2] = [&[9, 0, 10], &[0, 1]];

/// A limb's remap table.
#[derive(SpuData, Clone, Copy)]
pub(super) struct Part {
    pub remap: [u8; 16],
    pub joint_count: u16,
}

/// What all zombies share.
#[derive(SpuData, Clone, Copy)]
pub(super) struct Yard {
    /// The terrain's first vertex.
    pub corner: Vec3A,
    pub cells_per_metre: f32,
    /// By z, and then x.
    pub heights: [[f32; SIDE]; SIDE],
    /// The walk, one pose after another.
    pub poses: Ea<Joint>,
    pub pose_count: u32,
    pub joints_per_pose: u32,
    pub parts: [Part; 3],
    /// The limbs that have come off so far.
    pub cleaved: u64,
}

impl Yard {
    pub fn new(random: &mut Random, poses: Ea<Joint>) -> Yard {
        let part = |joints: &[u8]| Part {
            remap: array::from_fn(|n| joints.get(n).copied().unwrap_or(0)),
            joint_count: joints.len() as u16,
        };
        Yard {
            corner: Vec3A::new(-0.5, 0.0, -0.5) * CELL * (SIDE - 1) as f32,
            cells_per_metre: 1.0 / CELL,
            heights: array::from_fn(|_| array::from_fn(|_| random.between(0.0, 1.5))),
            poses,
            pose_count: POSES as u32,
            joints_per_pose: JOINTS as u32,
            parts: LIMBS.map(part),
            cleaved: 0,
        }
    }

    pub fn vertices(&self) -> impl Iterator<Item = Vec3A> {
        let vertex = |(z, x): (usize, usize)| {
            self.corner + Vec3A::new(x as f32 * CELL, self.heights[z][x], z as f32 * CELL)
        };
        (0..SIDE * SIDE).map(move |n| vertex((n / SIDE, n % SIDE)))
    }

    pub fn triangles() -> impl Iterator<Item = [u32; 3]> {
        terrain::triangles(SIDE, SIDE)
    }

    pub fn terrain(&self) -> TriangleMesh {
        TriangleMesh::new(self.vertices(), Yard::triangles().map(Triangle::new))
            .expect("the grid has every vertex of its triangles")
    }

    /// The height of the terrain under a point.
    pub fn ground(&self, point: Vec3A) -> f32 {
        let grid = (point - self.corner) * self.cells_per_metre;
        let [x, z] = [grid.x, grid.z].map(|along| (along as usize).min(SIDE - 2));
        let (across, down) = (grid.x - x as f32, grid.z - z as f32);
        let (first, last) = (self.heights[z][x], self.heights[z + 1][x + 1]);
        let between = if across > down { self.heights[z][x + 1] } else { self.heights[z + 1][x] };
        first + across.max(down) * (between - first) + across.min(down) * (last - between)
    }
}

/// Every pose's joints: pelvis, neck, crown, two arms from shoulder to hand, and the feet.
pub(super) fn walk() -> Vec<Joint> {
    let pose = |number: usize| -> [[f32; 3]; JOINTS] {
        let swing = (4.0 * number as f32 / POSES as f32 - 2.0).abs() - 1.0;
        [
            [0.0, 0.9, 0.0],
            [0.0, 1.5, 0.1],
            [0.05 * swing, 1.8, 0.2],
            [0.2, 1.45, 0.1],
            [0.25, 1.35 + 0.05 * swing, 0.4],
            [0.2, 1.4 + 0.1 * swing, 0.75],
            [-0.2, 1.45, 0.1],
            [-0.25, 1.35 - 0.05 * swing, 0.4],
            [-0.2, 1.4 - 0.1 * swing, 0.75],
            [0.15, 0.0, 0.3 * swing],
            [-0.15, 0.0, -0.3 * swing],
        ]
    };
    let joint = |at: [f32; 3]| Joint { position: at.into(), orientation: Quat::IDENTITY };
    (0..POSES).flat_map(pose).map(joint).collect()
}
