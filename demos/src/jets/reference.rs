//! The jets' three fragments in plain Rust, for `--verify`.

use std::mem;

use glam::{Vec3A, Vec4};
use spu_harness::verify::{self, Mismatch};
use spu_jobsys::{Effect, Flags};

use super::{Flight, Jet, JetEvent, Jets, Sky, State, WAYPOINTS};
use crate::vectors::{direction, inside};

/// Coordinates reach 500, where a float's last place is 0.00003.
const TOLERANCE: f32 = 0.0002;

fn fly(jet: &mut Flight, step: f32, heading: Vec3A, lean: Vec3A) {
    let forward = (jet.forward + heading * 2.5 * step).normalize();
    jet.position += forward * jet.speed * step;
    jet.forward = forward;
    jet.up = (jet.up + lean * 3.0 * step).reject_from_normalized(forward).normalize();
}

fn steer(jet: &mut Flight, step: f32, heading: Vec3A) {
    fly(jet, step, heading, Vec3A::Y + (heading - jet.forward) * 2.0);
    jet.fuel = jet.fuel.wrapping_sub(1);
    if jet.fuel == 0 {
        jet.events.raise(JetEvent::OutOfFuel);
    }
}

pub(super) fn update(sky: &Sky, step: f32, jet: &mut Jet) {
    let Jet { flight: jet, state, .. } = jet;
    let goal = sky.waypoints[usize::from(jet.waypoint % WAYPOINTS)];
    let inward = goal - jet.position;
    match state {
        State::FollowPath => {
            if inside(jet.position, goal, 24.0) {
                match jet.waypoint + 1 {
                    next if next % sky.route_length == 0 => jet.events.raise(JetEvent::Arrived),
                    next => jet.waypoint = next,
                }
            }
            steer(jet, step, direction(inward));
        }
        State::Circle => {
            steer(jet, step, direction(Vec3A::Y.cross(inward) + inward * 0.75));
            jet.holding = jet.holding.wrapping_sub(1);
            if jet.holding == 0 {
                jet.events.raise(JetEvent::Cleared);
            }
        }
        State::Crash if jet.position.y > 0.0 => {
            fly(jet, step, Vec3A::Y * -0.5, jet.forward.cross(jet.up) * 2.0);
        }
        State::Crash => jet.events.raise(JetEvent::Crashed),
    }
}

fn explosion(position: Vec3A) -> Effect {
    let rising = Effect::linear(0, Vec3A::Y * 8.0).at(position).lifespan(1.0);
    rising.colour(Vec4::new(1.0, 0.5, 0.125, 1.0), 1.0).scale(1.0, 12.0)
}

pub(super) struct Expected {
    flights: Vec<Flight>,
    events: Vec<(usize, JetEvent)>,
}

/// What the next frame should make of the jets, before their events are handled.
pub(super) fn frame(game: &Jets) -> Expected {
    let mut expected = Expected { flights: Vec::new(), events: Vec::new() };
    for (index, mut jet) in game.jets.iter().copied().enumerate() {
        update(&game.sky, game.system.time_step(), &mut jet);
        let events = mem::replace(&mut jet.flight.events, Flags::NONE);
        expected.events.extend(events.iter().map(|event| (index, event)));
        expected.flights.push(jet.flight);
    }
    expected
}

impl Expected {
    pub fn check(self, game: &Jets, events: &[(usize, JetEvent)]) -> Result<(), Mismatch> {
        let mut events = events.to_vec();
        events.sort_by_key(|&(jet, _)| jet);
        verify::events("event", &self.events, &events)?;

        let crashes = events.iter().filter(|(_, event)| *event == JetEvent::Crashed);
        let explosions = crashes.map(|&(jet, _)| explosion(self.flights[jet].position));
        let requests = game.effects.requests().iter();
        let spawned = requests.filter_map(|request| game.effects.get(request.name.clone().ok()?));
        verify::instances("explosions", explosions, spawned, 0.0)?;
        verify::instances("jets", self.flights, game.jets.iter().map(|jet| jet.flight), TOLERANCE)
    }
}
