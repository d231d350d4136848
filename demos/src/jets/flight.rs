//! What the game and its fragments share, and the three updates in Rust. Those are the `rust` variant's
//! fragments, and on the host they are what `--verify` holds every variant to.

use std::hint::cold_path;

use glam::{Vec3A, Vec4};
use spu_data::SpuData;
use spu_jobsys::{Effect, Flags};
use spu_update::Context;

use crate::vectors::{direction, inside};

pub const WAYPOINTS: u16 = 64;
const REACH: f32 = 24.0;
/// Per second, how far `forward` is drawn towards the heading, and `up` towards the lean.
const TURN: f32 = 2.5;
const ROLL: f32 = 3.0;

/// What a fragment tells the PPU. One jet's events arrive in this order.
#[derive(SpuData, Clone, Copy, Debug, PartialEq)]
pub enum JetEvent {
    Arrived = 1,
    Cleared = 2,
    OutOfFuel = 4,
    Crashed = 8,
}

/// The part of a jet that is packed for the SPUs.
#[derive(SpuData, Clone, Copy)]
pub struct Flight {
    pub position: Vec3A,
    pub forward: Vec3A,
    pub up: Vec3A,
    pub speed: f32,
    /// The frames that it can still fly.
    pub fuel: u32,
    pub waypoint: u16,
    /// The frames that it has yet to circle.
    pub holding: u16,
    pub events: Flags<JetEvent>,
}

/// What all jets share.
#[derive(SpuData, Clone, Copy)]
pub struct Sky {
    /// One route after another. Their coordinates are whole numbers.
    pub waypoints: [Vec3A; WAYPOINTS as usize],
    pub route_length: u16,
}

impl Flight {
    fn goal(&self, sky: &Sky) -> Vec3A {
        sky.waypoints[usize::from(self.waypoint % WAYPOINTS)]
    }

    fn fly(&mut self, step: f32, heading: Vec3A, lean: Vec3A) {
        let forward = (self.forward + heading * (TURN * step)).normalize();
        self.position += forward * (self.speed * step);
        self.forward = forward;
        self.up = (self.up + lean * (ROLL * step)).reject_from_normalized(forward).normalize();
    }

    /// Flies under power, banking into the turn.
    fn steer(&mut self, step: f32, heading: Vec3A) {
        self.fly(step, heading, Vec3A::Y + (heading - self.forward) * 2.0);
        self.fuel = self.fuel.wrapping_sub(1);
        if self.fuel == 0 {
            self.events.raise(JetEvent::OutOfFuel);
        }
    }
}

/// Flies from waypoint to waypoint, and tells the PPU when it has reached the last of its route.
pub fn jet_follow_path(cx: &Context, sky: &Sky, jet: &mut Flight) {
    let goal = jet.goal(sky);
    if inside(jet.position, goal, REACH) {
        cold_path();
        match jet.waypoint.wrapping_add(1) {
            next if next.is_multiple_of(sky.route_length) => jet.events.raise(JetEvent::Arrived),
            next => jet.waypoint = next,
        }
    }
    jet.steer(cx.time_step(), direction(goal - jet.position));
}

/// Circles its waypoint until its holding time is up.
pub fn jet_circle(cx: &Context, sky: &Sky, jet: &mut Flight) {
    let inward = jet.goal(sky) - jet.position;
    jet.steer(cx.time_step(), direction(Vec3A::Y.cross(inward) + inward * 0.75));
    jet.holding = jet.holding.wrapping_sub(1);
    if jet.holding == 0 {
        jet.events.raise(JetEvent::Cleared);
    }
}

/// Spins down to the ground, and asks for an explosion there.
pub fn jet_crash(cx: &Context, _: &Sky, jet: &mut Flight) {
    if jet.position.y > 0.0 {
        return jet.fly(cx.time_step(), Vec3A::Y * -0.5, jet.forward.cross(jet.up) * 2.0);
    }
    jet.events.raise(JetEvent::Crashed);
    let rising = Effect::linear(0, Vec3A::Y * 8.0).at(jet.position).lifespan(1.0);
    cx.send(rising.colour(Vec4::new(1.0, 0.5, 0.125, 1.0), 1.0).scale(1.0, 12.0));
}
