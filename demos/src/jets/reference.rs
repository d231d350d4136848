//! Runs the jets' updates on the host, for `--verify`.

use std::mem;

use spu_harness::verify::{self, Mismatch};
use spu_jobsys::{Effect, Flags};
use spu_update::Context;

use super::{Flight, Jet, JetEvent, Jets, Sky, State, flight};

/// Coordinates reach 500, where a float's last place is 0.00003.
const TOLERANCE: f32 = 0.0002;

pub(super) fn update(cx: &Context, sky: &Sky, jet: &mut Jet) {
    match jet.state {
        State::FollowPath => flight::jet_follow_path(cx, sky, &mut jet.flight),
        State::Circle => flight::jet_circle(cx, sky, &mut jet.flight),
        State::Crash => flight::jet_crash(cx, sky, &mut jet.flight),
    }
}

pub(super) struct Expected {
    explosions: Vec<(usize, Effect)>,
    flights: Vec<Flight>,
    events: Vec<(usize, JetEvent)>,
}

/// What the next frame should make of the jets, before their events are handled.
pub(super) fn frame(game: &Jets) -> Expected {
    let mut cx = game.system.context();
    let mut expected = Expected { explosions: Vec::new(), flights: Vec::new(), events: Vec::new() };
    for (index, mut jet) in game.jets.iter().copied().enumerate() {
        update(&cx, &game.sky, &mut jet);
        let events = mem::replace(&mut jet.flight.events, Flags::NONE);
        expected.events.extend(events.iter().map(|event| (index, event)));
        expected.flights.push(jet.flight);
    }
    Expected { explosions: cx.take_commands(), ..expected }
}

impl Expected {
    pub fn check(self, game: &Jets, events: &[(usize, JetEvent)]) -> Result<(), Mismatch> {
        let mut events = events.to_vec();
        events.sort_by_key(|&(jet, _)| jet);
        verify::events("event", &self.events, &events)?;

        let explosions = self.explosions.into_iter().map(|(_, effect)| effect);
        let requests = game.effects.requests().iter();
        let spawned = requests.filter_map(|request| game.effects.get(request.name.clone().ok()?));
        verify::instances("explosions", explosions, spawned, 0.0)?;
        verify::instances("jets", self.flights, game.jets.iter().map(|jet| jet.flight), TOLERANCE)
    }
}
