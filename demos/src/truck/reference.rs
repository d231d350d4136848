//! The truck's update in plain Rust, for `--verify`.

use glam::Vec3A;
use spu_data::SpuData;
use spu_harness::verify::{self, Mismatch};

use super::{Delivery, Moby, TruckCommon, TruckInfo, TruckUpdate, World};
use crate::vectors::{direction, inside, roll};

/// Coordinates reach 300, where a float's last place is 0.00003.
const TOLERANCE: f32 = 0.0005;

pub(super) fn depot(orders: u32) -> Vec3A {
    Vec3A::new((orders >> 8 & 255) as f32, 0.0, (orders >> 16 & 255) as f32)
}

/// A truck with its moby.
#[derive(SpuData)]
pub(super) struct Truck {
    info: TruckInfo,
    moby: Moby,
}

pub(super) fn update(common: &TruckCommon, truck: &mut Truck) -> Option<Delivery> {
    let Truck { info: truck, moby } = truck;
    if truck.wait_frame > common.frame {
        return None;
    }
    if inside(moby.position, truck.goal, common.yard) {
        let delivery = Delivery { cargo: truck.cargo };
        truck.orders = roll(truck.orders);
        truck.goal = depot(truck.orders);
        truck.velocity = Vec3A::ZERO;
        truck.cargo = 1 + (truck.orders >> 28);
        truck.wait_frame = common.frame + 8;
        return Some(delivery);
    }
    for _ in 0..4 {
        let desired = direction(truck.goal - moby.position) * truck.top_speed;
        truck.velocity += (desired - truck.velocity) * common.grip;
        moby.position += truck.velocity * common.substep;
    }
    moby.forward = direction(truck.velocity);
    moby.right = Vec3A::Y.cross(moby.forward);
    moby.centre = moby.position + moby.forward;
    None
}

pub(super) fn trucks(world: &World) -> impl Iterator<Item = Truck> {
    (0..world.trucks.len()).filter_map(|index| {
        let info = world.trucks.field(index, TruckUpdate::INFO);
        Some(Truck { info, moby: world.mobys.get(world.mobys.index_of(info.moby)?) })
    })
}

pub(super) struct Expected {
    trucks: Vec<Truck>,
    delivered: Vec<(usize, Delivery)>,
}

/// What the next frame should make of `world`.
pub(super) fn frame(common: &TruckCommon, world: &World) -> Expected {
    let mut trucks: Vec<Truck> = trucks(world).collect();
    let deliver = |(index, truck)| Some((index, update(common, truck)?));
    let delivered = trucks.iter_mut().enumerate().filter_map(deliver).collect();
    Expected { trucks, delivered }
}

impl Expected {
    pub fn check(self, world: &World) -> Result<(), Mismatch> {
        verify::instances("trucks", self.trucks, trucks(world), TOLERANCE)?;
        verify::events("delivery", &self.delivered, &world.delivered)
    }
}
