//! `vectors.h`, and what it has that glam lacks, for the Rust versions.

use glam::Vec3A;
#[cfg(not(spu))]
use spu_harness::{Source, source};

#[cfg(not(spu))]
pub(crate) const HEADER: Source = source!("vectors.h");
#[cfg(not(spu))]
pub(crate) const MODULE: Source = source!("vectors.rs");

pub(crate) fn direction(vector: Vec3A) -> Vec3A {
    vector * vector.extend(0.5).length_recip()
}

pub(crate) fn inside(point: Vec3A, centre: Vec3A, reach: f32) -> bool {
    (point.cmpgt(centre - reach) & point.cmplt(centre + reach)).all()
}

pub(crate) fn roll(dice: u32) -> u32 {
    dice.wrapping_mul(1_664_525).wrapping_add(1_013_904_223)
}
