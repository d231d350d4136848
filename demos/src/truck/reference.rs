//! The truck's update in plain Rust, for `--verify`.
//!
//! The SPU truncates where IEEE rounds, so each frame starts from the SPUs' state and vectors may
//! differ by [`TOLERANCE`]. Decisions compare exact values, so integers and deliveries must be equal.

use glam::Vec3A;

use super::{Delivery, Moby, TruckCommon, TruckInfo, TruckUpdate, World};

/// Coordinates reach 300, where a float's last place is 0.00003.
const TOLERANCE: f32 = 0.0005;

pub(super) fn depot(orders: u32) -> Vec3A {
    Vec3A::new((orders >> 8 & 255) as f32, 0.0, (orders >> 16 & 255) as f32)
}

fn direction(vector: Vec3A) -> Vec3A {
    vector / (vector.length_squared() + 0.25).sqrt()
}

fn update(common: &TruckCommon, truck: &mut TruckInfo, moby: &mut Moby) -> Option<Delivery> {
    if truck.wait_frame > common.frame {
        return None;
    }
    if moby.position.cmpgt(truck.goal - common.yard).all()
        && moby.position.cmplt(truck.goal + common.yard).all()
    {
        let delivery = Delivery { cargo: truck.cargo };
        truck.orders = truck.orders.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (truck.goal, truck.velocity) = (depot(truck.orders), Vec3A::ZERO);
        (truck.cargo, truck.wait_frame) = (1 + (truck.orders >> 28), common.frame + 8);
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

pub(super) struct Expected {
    trucks: Vec<(TruckInfo, Moby)>,
    delivered: Vec<(usize, Delivery)>,
}

fn state(world: &World, index: usize) -> Option<(TruckInfo, Moby)> {
    let truck = world.trucks.field(index, TruckUpdate::INFO);
    Some((truck, world.mobys.get(world.mobys.index_of(truck.moby)?)))
}

/// What the next frame should make of `world`.
pub(super) fn frame(common: &TruckCommon, world: &World) -> Expected {
    let mut trucks: Vec<_> =
        (0..world.trucks.len()).filter_map(|index| state(world, index)).collect();
    let updates = trucks.iter_mut().map(|(truck, moby)| update(common, truck, moby));
    let delivered =
        updates.enumerate().filter_map(|(index, delivery)| Some((index, delivery?))).collect();
    Expected { trucks, delivered }
}

impl Expected {
    pub fn difference(&self, world: &World) -> Option<String> {
        let vectors = |(t, m): &(TruckInfo, Moby)| {
            [t.velocity, t.goal, m.position, m.forward, m.right, m.centre]
        };
        let exact =
            |(t, _): &(TruckInfo, Moby)| (t.wait_frame, t.orders, t.cargo, t.top_speed, t.moby);
        let agree = |ours, theirs| {
            exact(ours) == exact(&theirs)
                && vectors(ours)
                    .iter()
                    .zip(vectors(&theirs))
                    .all(|(a, b)| a.abs_diff_eq(b, TOLERANCE))
        };
        let mut trucks = self
            .trucks
            .iter()
            .enumerate()
            .map(|(index, expected)| (index, expected, state(world, index)));
        if let Some((index, expected, found)) =
            trucks.find(|(_, expected, found)| !found.is_some_and(|found| agree(expected, found)))
        {
            return Some(format!("truck {index} is {found:?}, and should be {expected:?}"));
        }
        let mut deliveries = (0..self.delivered.len().max(world.delivered.len()))
            .map(|n| (world.delivered.get(n), self.delivered.get(n)));
        deliveries
            .find(|(found, expected)| found != expected)
            .map(|(found, expected)| format!("a delivery is {found:?}, and should be {expected:?}"))
    }
}
