//! The launcher and the job system's effects in plain Rust, for `--verify`.

use std::collections::HashSet;

use glam::{Quat, Vec3A};
use spu_harness::verify::{self, Mismatch};
use spu_jobsys::{Effect, EffectName, Movement};

use super::{Fireworks, Launcher};
use crate::vectors::roll;

/// Coordinates reach 100, where a float's last place is 0.000008.
const TOLERANCE: f32 = 0.0001;
/// The doubts under which a frame's outcomes are all right.
const DOUBTS: [f32; 3] = [0.0, -0.00001, 0.00001];
/// What a body keeps of its sliding and spinning in a bounce, or in 1/60 s on the floor.
const FRICTION: f32 = 0.75;

/// The effect that a launcher asks for, and the one that it kills first.
pub(super) fn launch(launcher: &mut Launcher) -> Option<(Effect, Option<EffectName>)> {
    launcher.countdown -= 1;
    if launcher.countdown >= 0 {
        return None;
    }
    let dice = roll(launcher.dice);
    let spread = |shift: u32| (dice >> shift & 15) as f32 - 8.0;
    let outward = Vec3A::new(spread(17), 8.0, spread(13));
    let (effect, colour) = match launcher.launched % 4 {
        0 => (Effect::stationary(0).scale(1.0, 0.5), [1.0, 0.75, 0.25, 1.0]),
        1 => (Effect::linear(0, outward).acceleration(Vec3A::Y * 10.0), [1.0, 0.25, 0.25, 1.0]),
        2 => {
            (Effect::angular(0, outward, Vec3A::Y * 8.0).scale(1.0, -0.25), [0.25, 0.75, 1.0, 1.0])
        }
        _ => (
            Effect::rigid_body(0, outward / 2.0, Vec3A::Y.cross(outward)).floor(0.0, 0.5),
            [1.0; 4],
        ),
    };
    launcher.dice = dice;
    launcher.countdown = 90 + (dice >> 26) as i32;
    launcher.launched += 1;
    let effect = effect.at(launcher.position).lifespan(2.0 + spread(21) / 8.0);
    let killed = (dice >> 25 & 1 == 1).then_some(launcher.last_effect);
    Some((effect.colour(colour.into(), 0.5), killed))
}

/// An effect one frame on, unless its time is up.
///
/// Whether a body lands within the frame, and whether it then bounces, may hang on rounding. `doubt` is
/// added to the time and the speed that decide.
pub(super) fn update(step: f32, mut effect: Effect, doubt: f32) -> Option<Effect> {
    let left = effect.lifespan;
    if left <= step {
        return None;
    }
    effect.lifespan -= step;
    if effect.lifespan < effect.fade {
        effect.colour.w *= effect.lifespan / left.min(effect.fade);
    }
    effect.scale = (effect.scale + effect.growth * step).max(0.0);
    match effect.movement {
        Movement::Stationary => {}
        Movement::RigidBody => tumble(step, &mut effect, doubt),
        _ => fly(step, &mut effect),
    }
    Some(effect)
}

fn fly(seconds: f32, effect: &mut Effect) {
    effect.position += (effect.velocity + effect.acceleration * seconds / 2.0) * seconds;
    effect.velocity += effect.acceleration * seconds;
    turn(seconds, effect);
}

fn turn(seconds: f32, effect: &mut Effect) {
    if effect.movement != Movement::Linear {
        let turn = Quat::from_scaled_axis((effect.spin * seconds).into());
        effect.orientation = (turn * effect.orientation).normalize();
    }
}

/// The demo's bodies all have gravity.
fn tumble(mut seconds: f32, body: &mut Effect, doubt: f32) {
    while body.position.y > body.floor || body.velocity.y != 0.0 {
        let height = body.position.y - body.floor;
        let gravity = -body.acceleration.y;
        let speed = (body.velocity.y.powi(2) + 2.0 * gravity * height).sqrt();
        let landing = (body.velocity.y + speed) / gravity;
        if landing > seconds + doubt {
            return fly(seconds, body);
        }
        fly(landing, body);
        seconds -= landing;
        body.position.y = body.floor;
        body.velocity.y = 0.0;
        if speed > 0.5 + doubt {
            body.velocity = (body.velocity * FRICTION).with_y(speed * body.bounce);
            body.spin *= FRICTION;
        }
    }
    let kept = FRICTION.powf(60.0 * seconds);
    let undragged = (kept - 1.0) / (60.0 * FRICTION.ln());
    body.position += body.velocity * undragged;
    turn(undragged, body);
    body.velocity *= kept;
    body.spin *= kept;
}

#[derive(Default)]
pub(super) struct Expected {
    launchers: Vec<Launcher>,
    /// The new effects, and the launchers that ask for them.
    launched: Vec<Effect>,
    senders: Vec<usize>,
    /// As they are before the frame.
    survivors: Vec<(EffectName, Effect)>,
}

/// What the next frame should make of the launchers and the effects.
pub(super) fn frame(game: &Fireworks) -> Expected {
    let mut expected = Expected::default();
    let mut killed = HashSet::new();
    for (index, mut launcher) in game.launchers.iter().enumerate() {
        if let Some((effect, victim)) = launch(&mut launcher) {
            expected.launched.push(effect);
            expected.senders.push(index);
            killed.extend(victim);
        }
        expected.launchers.push(launcher);
    }
    let spared = game.effects.iter().filter(|(name, _)| !killed.contains(name));
    let step = game.system.time_step();
    expected.survivors.extend(spared.filter(|(_, effect)| effect.lifespan > step));
    expected
}

impl Expected {
    pub fn check(self, game: &Fireworks) -> Result<(), Mismatch> {
        let effects = &game.effects;
        let requests = game.effects.requests();
        verify::instances("launchers", self.launchers, game.launchers.iter(), 0.0)?;
        let senders: Vec<usize> = requests.iter().map(|request| request.sender).collect();
        verify::events("the launcher of request", &self.senders, &senders)?;
        let alive = self.survivors.len() + self.launched.len();
        verify::equal("the number of effects", alive, effects.len())?;

        let launched = requests.iter().filter_map(|it| effects.get(it.name.clone().ok()?));
        verify::instances("new effects", self.launched, launched, TOLERANCE)?;
        let found = self.survivors.iter().filter_map(|(name, _)| effects.get(*name));
        let step = game.system.time_step();
        let likeliest = self.survivors.iter().filter_map(|&(name, before)| {
            let velocity = effects.get(name).unwrap_or(before).velocity;
            let error = |effect: &Effect| effect.velocity.distance_squared(velocity);
            let outcomes = DOUBTS.into_iter().filter_map(|doubt| update(step, before, doubt));
            outcomes.min_by(|a, b| error(a).total_cmp(&error(b)))
        });
        verify::instances("effects", likeliest, found, TOLERANCE)
    }
}
