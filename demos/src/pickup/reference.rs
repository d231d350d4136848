//! The pickups' five fragments in plain Rust, for `--verify`.

use glam::Vec3A;
use spu_harness::verify::{self, Mismatch};

use super::{Class, Common, Pickup, PickupEvent, Pickups};
use crate::vectors::{direction, inside};

/// Coordinates and speeds reach 32, where a float's last place is 0.000004.
const TOLERANCE: f32 = 0.000_05;

/// All three stages of one pickup.
pub(super) fn update(common: &Common, frame: u32, step: f32, pickup: &mut Pickup) {
    let is_bolt = pickup.class == Class::PickupBolt;
    if pickup.wake_frame > frame {
        return;
    }
    if inside(pickup.position, common.hero, 6.0) {
        pickup.is_attracted |= is_bolt || common.hero_is_hurt;
    }
    if pickup.is_attracted && inside(pickup.position, common.hero, 1.0) {
        pickup.flags.raise(PickupEvent::PickedUp);
    }

    pickup.turn = pickup.turn.fract() + step;
    if pickup.is_attracted {
        let desired = direction(common.hero - pickup.position) * 25.0;
        pickup.velocity += (desired - pickup.velocity) * 12.0 * step;
    } else if !is_bolt {
        pickup.velocity.y += (1.5 - pickup.position.y) * 8.0 * step;
    } else if pickup.position.y <= 0.0 && pickup.velocity.y <= 0.0 {
        pickup.velocity *= -0.5;
    } else {
        pickup.velocity -= Vec3A::Y * 10.0 * step;
    }
    pickup.position += pickup.velocity * step;

    if !is_bolt {
        pickup.glow = 1.0 / (pickup.position.distance_squared(common.hero) / 64.0 + 1.0).sqrt();
    }
}

pub(super) struct Expected {
    pickups: Vec<Pickup>,
    common: Common,
    /// The worth of all the bolts that have been picked up, this frame's too.
    bolts_taken: u64,
}

/// What the next frame should make of the pickups, before those that were taken are replaced.
pub(super) fn frame(game: &Pickups, common: Common) -> Expected {
    let mut expected = Expected { pickups: Vec::new(), common, bolts_taken: game.bolts_taken };
    for (_, mut pickup) in game.pickups.iter() {
        update(&common, game.system.frame(), game.system.time_step(), &mut pickup);
        match pickup.class {
            _ if pickup.flags.is_empty() => {}
            Class::PickupBolt => {
                expected.common.active_bolt_delta -= 1;
                expected.bolts_taken += u64::from(pickup.value);
            }
            _ => expected.common.healing += u32::from(pickup.value),
        }
        expected.pickups.push(pickup);
    }
    expected
}

impl Expected {
    pub fn check(self, game: &Pickups, common: Common) -> Result<(), Mismatch> {
        let pickups = game.pickups.iter().map(|(_, pickup)| pickup);
        verify::instances("pickups", self.pickups, pickups, TOLERANCE)?;
        verify::instances("common", [self.common], [common], 0.0)?;
        verify::equal("the sum of bolts credited", self.bolts_taken, game.wallet.credited)
    }
}
