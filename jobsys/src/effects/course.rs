//! What `spu/effect.c` works an effect out from.

use spu_data::SpuData;
use spu_data::glam::{Quat, Vec3A};

use super::Effect;

/// An effect as it was spawned, and how long ago that was. A rigid body's motion begins anew each time
/// that it meets the floor.
#[derive(SpuData)]
pub(super) struct Course {
    position: Vec3A,
    orientation: Quat,
    velocity: Vec3A,
    /// The unit vector that it spins about.
    axis: Vec3A,
    /// The sum of its time steps.
    age: f64,
    /// Its age when its motion began.
    begun: f64,
    spin_speed: f32,
    lifespan: f32,
    scale: f32,
    opacity: f32,
}

impl Course {
    pub fn of(effect: &Effect) -> Course {
        let (axis, spin_speed) = effect.spin.normalize_and_length();
        Course {
            position: effect.position,
            orientation: effect.orientation,
            velocity: effect.velocity,
            axis,
            age: 0.0,
            begun: 0.0,
            spin_speed,
            lifespan: effect.lifespan,
            scale: effect.scale,
            opacity: effect.colour.w,
        }
    }
}
