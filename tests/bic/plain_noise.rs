//! The noise of the reference material's `simplex.bic` in plain Rust, with that program's constants
//! and its way of taking a remainder.

use std::path::Path;

use spu_bic::Task;

const SKEW: f64 = 0.36603;
const UNSKEW: f64 = 0.21132;
const STEP: f64 = 0.0625;

pub struct Noise {
    hash: Vec<u8>,
    gradients: Vec<u8>,
}

/// A rectangle of samples, a sixteenth apart.
#[derive(Clone, Copy)]
pub struct Chunk {
    pub x: f64,
    pub y: f64,
    pub width: u32,
    pub height: u32,
}

impl Noise {
    /// Reads the tables that lie beside the program.
    pub fn open(folder: &Path) -> Noise {
        let read = |name| std::fs::read(folder.join(name)).unwrap();
        Noise { hash: read("hash.bin"), gradients: read("gradients.bin") }
    }

    pub fn task(&self, chunk: Chunk) -> Task {
        let tables = Task::new().port(1, &self.hash[..]).port(2, &self.gradients[..]);
        tables
            .port(3, chunk.x)
            .port(4, chunk.y)
            .port(5, STEP)
            .port(6, chunk.width)
            .port(7, chunk.height)
    }

    /// What the program leaves in port 0.
    pub fn bytes(&self, chunk: Chunk) -> Vec<u8> {
        let steps = |start, count| {
            std::iter::successors(Some(start), |at| Some(at + STEP)).take(count as usize)
        };
        let mut bytes = Vec::with_capacity(8 * (chunk.width * chunk.height) as usize);
        for y in steps(chunk.y, chunk.height) {
            for x in steps(chunk.x, chunk.width) {
                bytes.extend(self.sample(x, y).to_le_bytes());
            }
        }
        bytes
    }

    fn sample(&self, x: f64, y: f64) -> f64 {
        let skew = (x + y) * SKEW;
        let (column, row) = ((x + skew).floor(), (y + skew).floor());
        let unskew = (column + row) * UNSKEW;
        let (dx, dy) = (x - (column - unskew), y - (row - unskew));
        let (i, j) = (column as i64 as usize & 255, row as i64 as usize & 255);
        let (right, down) = if dx > dy { (1, 0) } else { (0, 1) };
        let first = self.corner(i, j, dx, dy);
        let middle =
            self.corner(i + right, j + down, dx - right as f64 + UNSKEW, dy - down as f64 + UNSKEW);
        let last = self.corner(i + 1, j + 1, 2.0 * UNSKEW + (dx - 1.0), 2.0 * UNSKEW + (dy - 1.0));
        (first + middle + last) * 70.0
    }

    fn corner(&self, i: usize, j: usize, dx: f64, dy: f64) -> f64 {
        let falloff = 0.5 - dx * dx - dy * dy;
        if falloff < 0.0 {
            return 0.0;
        }
        let hash = f64::from(self.hash[i + usize::from(self.hash[j])]);
        let index = if hash < 12.0 { hash } else { (hash / 12.0).fract() * 12.0 } as usize;
        let gradient =
            |axis: usize| f64::from_le_bytes(self.gradients.as_chunks().0[2 * index + axis]);
        let square = falloff * falloff;
        (gradient(0) * dx + gradient(1) * dy) * (square * square)
    }
}
