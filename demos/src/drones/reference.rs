//! The drone's update in plain Rust, for `--verify`.

use glam::Vec3A;
use spu_data::SpuData;
use spu_harness::verify::{self, Mismatch};

use super::{DroneInfo, DroneUpdate, Drones, HANGARS, Moby, SWARM};
use crate::vectors::direction;

/// Coordinates reach 250, where a float's last place is 0.000015.
const TOLERANCE: f32 = 0.0002;

/// A drone with its moby.
#[derive(SpuData)]
pub(super) struct Drone {
    pub info: DroneInfo,
    pub moby: Moby,
}

pub(super) fn update(frame: u32, step: f32, drone: &mut Drone, leader: Vec3A) {
    let Drone { info: drone, moby } = drone;
    if drone.wake_frame > frame {
        return;
    }
    drone.station = drone.station * SWARM.cosine + Vec3A::Y.cross(drone.station) * SWARM.sine;
    let desired = direction(leader - moby.position + drone.station) * 18.0;
    drone.velocity += (desired - drone.velocity) * 4.0 * step;
    moby.position += drone.velocity * step;
    moby.forward = direction(drone.velocity);
    drone.charge = drone.charge.wrapping_sub(1);
    if drone.charge == 0 {
        drone.velocity = Vec3A::ZERO;
        drone.charge = SWARM.full_charge;
        drone.wake_frame = frame + SWARM.charging_time;
    }
}

pub(super) fn drones(game: &Drones) -> impl Iterator<Item = Drone> {
    game.moby_of.iter().enumerate().map(|(n, &moby)| Drone {
        info: game.hangars[n % HANGARS].field(n / HANGARS, DroneUpdate::INFO),
        moby: game.mobys.get(moby as usize),
    })
}

/// Each drone, and where its leader is.
pub(super) fn with_leaders(game: &Drones) -> Vec<(Drone, Vec3A)> {
    let leaders = game.leader_of.iter().map(|&moby| game.mobys.get(moby as usize).position);
    drones(game).zip(leaders).collect()
}

/// What the next frame should make of the drones.
pub(super) fn frame(game: &Drones) -> Vec<Drone> {
    let updated = |(mut drone, leader)| {
        update(game.system.frame(), game.system.time_step(), &mut drone, leader);
        drone
    };
    with_leaders(game).into_iter().map(updated).collect()
}

pub(super) fn check(expected: Vec<Drone>, game: &Drones) -> Result<(), Mismatch> {
    verify::instances("drones", expected, drones(game), TOLERANCE)
}
