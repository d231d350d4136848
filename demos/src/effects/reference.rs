//! The launcher and the job system's effects in plain Rust, for `--verify`.

use std::collections::HashSet;

use glam::{Quat, Vec3A, Vec4};
use spu_jobsys::{Effect, EffectName, Movement};

use super::{Fireworks, Launcher};
use crate::vectors::roll;
use crate::verify::{self, Verdict};

/// Coordinates reach 100, where a float's last place is 0.000008.
const TOLERANCE: f32 = 0.0001;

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
    (launcher.dice, launcher.countdown) = (dice, 90 + (dice >> 26) as i32);
    launcher.launched += 1;
    let effect = effect.at(launcher.position).lifespan(2.0 + spread(21) / 8.0);
    let killed = (dice >> 25 & 1 == 1).then_some(launcher.last_effect);
    Some((effect.colour(colour.into(), 0.5), killed))
}

/// An effect one frame on, unless its time is up.
pub(super) fn update(step: f32, mut effect: Effect) -> Option<Effect> {
    let left = effect.lifespan;
    if left <= step {
        return None;
    }
    effect.lifespan -= step;
    if left <= effect.fade {
        effect.colour.w *= effect.lifespan / left;
    }
    effect.scale = (effect.scale + effect.growth * step).max(0.0);
    if effect.movement != Movement::Stationary {
        fly(step, &mut effect);
    }
    Some(effect)
}

fn fly(step: f32, effect: &mut Effect) {
    let (is_body, falling) = (effect.movement == Movement::RigidBody, -effect.velocity.y);
    if is_body && effect.position.y <= effect.floor && falling >= 0.0 {
        (effect.velocity, effect.spin) = (effect.velocity * 0.75, effect.spin * 0.75);
        effect.velocity.y = if falling > 0.5 { falling * effect.bounce } else { 0.0 };
    } else {
        effect.velocity += effect.acceleration * step;
    }
    effect.position += effect.velocity * step;
    if is_body {
        effect.position.y = effect.position.y.max(effect.floor);
    }
    if effect.movement != Movement::Linear {
        let turn = Quat::from_vec4(Vec4::from((effect.spin * step / 2.0, 1.0))).normalize();
        effect.orientation = (turn * effect.orientation).normalize();
    }
}

#[derive(Default)]
pub(super) struct Expected {
    launchers: Vec<Launcher>,
    /// The new effects, and the launchers that ask for them.
    launched: Vec<Effect>,
    senders: Vec<usize>,
    survivors: Vec<(EffectName, Effect)>,
}

/// What the next frame should make of the launchers and the effects.
pub(super) fn frame(game: &Fireworks) -> Expected {
    let (mut expected, mut killed) = (Expected::default(), HashSet::new());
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
    expected.survivors.extend(spared.filter_map(|(name, it)| Some((name, update(step, it)?))));
    expected
}

impl Expected {
    pub fn check(self, game: &Fireworks) -> Verdict {
        let (effects, requests) = (&game.effects, game.effects.requests());
        verify::instances("launchers", self.launchers, game.launchers.iter(), 0.0)?;
        let senders: Vec<usize> = requests.iter().map(|request| request.sender).collect();
        verify::events("the launcher of request", &self.senders, &senders)?;
        let alive = self.survivors.len() + self.launched.len();
        verify::equal("the number of effects", alive, effects.len())?;

        let launched = requests.iter().filter_map(|it| effects.get(it.name.clone().ok()?));
        verify::instances("new effects", self.launched, launched, TOLERANCE)?;
        let found = self.survivors.iter().filter_map(|(name, _)| effects.get(*name));
        verify::instances("effects", self.survivors.iter().map(|(_, it)| *it), found, TOLERANCE)
    }
}
