//! Runs the pickups' updates on the host, for `--verify`.

use spu_harness::verify::{self, Mismatch};
use spu_update::Context;

use super::{AddBolts, Class, Common, DerivedFrom, PARENTS, Pickup, Pickups, classes};

/// Coordinates and speeds reach 32, where a float's last place is 0.000004.
const TOLERANCE: f32 = 0.000_05;

/// All three stages of one pickup.
pub(super) fn update(cx: &Context, common: &mut Common, pickup: &mut Pickup) {
    if pickup.wake_frame > cx.frame() {
        return;
    }
    if pickup.class == Class::PickupBolt {
        classes::pickupbolt_preupdate(cx, common, pickup);
        classes::pickupbolt_update(cx, common, pickup);
    } else {
        classes::pickuphealth_preupdate(cx, common, pickup);
        classes::pickuphealth_update(cx, common, pickup);
        classes::pickuphealth_postupdate(cx, common, pickup);
    }
}

/// Gives a context what `rcf2.c` does.
pub(super) fn with_api(mut cx: Context) -> Context {
    cx.on_call(|DerivedFrom { mut update_class, base_class }| {
        while update_class != base_class && update_class != Class::Moby {
            update_class = PARENTS[update_class as usize];
        }
        u32::from(update_class == base_class)
    });
    cx
}

pub(super) struct Expected {
    pickups: Vec<Pickup>,
    common: Common,
    /// The worth of all the bolts that have been picked up, this frame's too.
    bolts_taken: u64,
}

/// What the next frame should make of the pickups, before those that were taken are replaced.
pub(super) fn frame(game: &Pickups, common: Common) -> Expected {
    let mut cx = with_api(game.system.context());
    let mut expected = Expected { pickups: Vec::new(), common, bolts_taken: game.bolts_taken };
    for (_, mut pickup) in game.pickups.iter() {
        update(&cx, &mut expected.common, &mut pickup);
        expected.pickups.push(pickup);
    }
    let credits = cx.take_commands::<AddBolts>();
    expected.bolts_taken += credits.iter().map(|(_, it)| u64::from(it.value)).sum::<u64>();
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
