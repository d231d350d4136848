//! What never changes: the field's size and its hills.
//!
//! The field has a plot for each two companies that face each other. Plots lie side by side in fronts,
//! and a large battle has several fronts, so the fighting is as dense at any size.

use glam::{FloatExt, Vec3A, Vec4};
use spu_jobsys::{Triangle, TriangleMesh};

use super::data::{Camera, Field};
use crate::random::Random;
use crate::terrain;

/// In metres: the sides of a cell of the grid, of a patch of terrain and of a hill.
pub(super) const CELL: usize = 4;
pub(super) const PATCH: usize = 8;
const HILL: usize = 32;
const HILL_HEIGHT: f32 = 9.0;
/// A plot's extent along x, which is the way that its companies face, and along z.
const PLOT_DEPTH: usize = 96;
const PLOT_WIDTH: usize = 40;
/// The room beyond each end of a front.
const FLANK: usize = 12;

pub(super) struct Map {
    pub plots: usize,
    pub plots_per_front: usize,
    pub field: Field,
    /// The terrain's vertices, row after row, and how many make a row.
    pub vertices: Vec<Vec3A>,
    columns: usize,
}

impl Map {
    pub fn new(plots: usize, random: &mut Random) -> Map {
        let fronts = (plots / 4).isqrt().max(1);
        let plots_per_front = plots.div_ceil(fronts);
        let depth = fronts * PLOT_DEPTH;
        let width = plots_per_front * PLOT_WIDTH + 2 * FLANK;
        let field = Field {
            corner: Vec3A::new(depth as f32 - 1.0, 0.0, width as f32 - 1.0),
            columns: (depth / CELL) as u16,
            rows: (width / CELL) as u16,
            patch_columns: (depth / PATCH) as u16,
        };
        let vertices = hills(depth, width, random);
        Map { plots, plots_per_front, field, vertices, columns: depth / PATCH + 1 }
    }

    /// The middle of a plot, and the way that army 0 faces there. Neighbouring fronts are mirrored, so
    /// that an army has its own kind at its back.
    pub fn plot(&self, plot: usize) -> (Vec3A, Vec3A) {
        let front = plot / self.plots_per_front;
        let x = front * PLOT_DEPTH + PLOT_DEPTH / 2;
        let z = FLANK + plot % self.plots_per_front * PLOT_WIDTH + PLOT_WIDTH / 2;
        let forward = if front.is_multiple_of(2) { Vec3A::X } else { Vec3A::NEG_X };
        (Vec3A::new(x as f32, 0.0, z as f32), forward)
    }

    pub fn triangles(&self) -> impl Iterator<Item = [u32; 3]> {
        terrain::triangles(self.columns, self.vertices.len() / self.columns)
    }

    pub fn mesh(&self) -> TriangleMesh {
        TriangleMesh::new(self.vertices.iter().copied(), self.triangles().map(Triangle::new))
            .expect("the terrain has every vertex of its triangles")
    }

    /// The heights at the corners of every patch, row after row.
    pub fn patches(&self) -> Vec<Vec4> {
        let rows = 0..self.vertices.len() / self.columns - 1;
        rows.flat_map(|row| (0..self.columns - 1).map(move |column| self.patch(column, row)))
            .collect()
    }

    fn patch(&self, column: usize, row: usize) -> Vec4 {
        let first = row * self.columns + column;
        Vec4::from([0, 1, self.columns, self.columns + 1].map(|step| self.vertices[first + step].y))
    }

    /// The point of the terrain that is above or below a point of the field.
    pub fn on_ground(&self, point: Vec3A) -> Vec3A {
        let along = point / PATCH as f32;
        let corners = self.patch(along.x as usize, along.z as usize);
        point.with_y(blend(corners.to_array(), along.x.fract(), along.z.fract()))
    }

    /// The camera sees about a third of the units, and drifts to and fro along the fronts.
    pub fn camera(&self, frame: u32) -> Camera {
        let middle = self.field.corner / 2.0;
        let drift = 32.0 - (frame.wrapping_add(256) % 1024).abs_diff(512) as f32 / 8.0;
        let reach = ((middle.x * middle.z).sqrt() / 2.0).floor().max(16.0);
        Camera { focus: middle + Vec3A::Z * drift, reach }
    }
}

fn blend([near_left, near_right, far_left, far_right]: [f32; 4], x: f32, z: f32) -> f32 {
    near_left.lerp(near_right, x).lerp(far_left.lerp(far_right, x), z)
}

/// Vertices on smooth slopes between random heights.
fn hills(depth: usize, width: usize, random: &mut Random) -> Vec<Vec3A> {
    let columns = depth / HILL + 2;
    let heights: Vec<f32> =
        (0..columns * (width / HILL + 2)).map(|_| random.between(0.0, HILL_HEIGHT)).collect();
    let eased = |metres: usize| {
        let share = (metres % HILL) as f32 / HILL as f32;
        share * share * (3.0 - 2.0 * share)
    };
    let mut vertices = Vec::new();
    for z in (0..=width).step_by(PATCH) {
        for x in (0..=depth).step_by(PATCH) {
            let first = z / HILL * columns + x / HILL;
            let corners = [0, 1, columns, columns + 1].map(|step| heights[first + step]);
            vertices.push(Vec3A::new(x as f32, blend(corners, eased(x), eased(z)), z as f32));
        }
    }
    vertices
}
