//! What `spu/effect.c` works an effect out from.

use spu_data::SpuData;
use spu_data::glam::{Quat, Vec4};

use super::{Effect, Movement};

/// Courses begin anew, and their clock with them, once it has passed this many seconds.
pub(super) const LONGEST_COURSE: f64 = 1024.0;

/// A reading of a clock, as the sum of two floats. An SPU's doubles are slow, and its floats truncate.
#[derive(SpuData, Clone, Copy)]
pub(super) struct Moment {
    /// Whole 1/1024 s, so that the difference of two is exact.
    coarse: f32,
    fine: f32,
}

impl Moment {
    pub fn at(seconds: f64) -> Moment {
        let coarse = (seconds * 1024.0).floor() / 1024.0;
        Moment { coarse: coarse as f32, fine: (seconds - coarse) as f32 }
    }
}

/// An effect as it was spawned, and when. A rigid body's motion begins anew each time that it meets the
/// floor.
///
/// It fits in one line, since the bus takes as long over part of a line as over a whole one.
#[derive(SpuData)]
#[spu(align = 128)]
pub(super) struct Course {
    position: [f32; 3],
    floor: f32,
    orientation: Quat,
    velocity: [f32; 3],
    bounce: f32,
    acceleration: [f32; 3],
    moby_class: u32,
    spin: [f32; 3],
    spin_speed: f32,
    colour: Vec4,
    #[spu(any_bits)]
    lifespan: f32,
    scale: f32,
    growth: f32,
    fade: f32,
    born: Moment,
    /// When its motion began.
    begun: Moment,
}

impl Course {
    pub fn of(effect: &Effect, now: Moment) -> Course {
        let turns = matches!(effect.movement, Movement::Angular | Movement::RigidBody);
        let orientation = Vec4::from(effect.orientation);
        Course {
            position: effect.position.into(),
            floor: effect.floor,
            orientation: Quat::from_vec4(if turns {
                orientation.normalize_or_zero()
            } else {
                orientation
            }),
            velocity: effect.velocity.into(),
            bounce: effect.bounce,
            acceleration: effect.acceleration.into(),
            moby_class: effect.moby_class,
            spin: effect.spin.into(),
            spin_speed: effect.spin.as_dvec3().length().min(f32::MAX.into()) as f32,
            colour: effect.colour,
            lifespan: effect.lifespan,
            scale: effect.scale,
            growth: effect.growth,
            fade: effect.fade,
            born: now,
            begun: now,
        }
    }
}
