//! AsyncEffect. The expected values come from the laws of motion, not from the fragment's steps.

use std::f32::consts::FRAC_PI_2;

use spu_jobs::glam::{Quat, Vec3A, Vec4};
use spu_jobs::{Effect, EffectName, Effects, Group, JobSystem, Result, Stage, Stream};

use crate::{each, system};

/// Frames are 1/64 s long, so that times are exact.
struct Show {
    system: JobSystem<Effects>,
    effects: Effects,
}

impl Show {
    fn new(capacity: usize) -> Result<Show> {
        let mut system = system();
        system.set_time_step(1.0 / 64.0);
        let effects = Effects::new(&mut system, capacity, |effects| effects)?;
        Ok(Show { system, effects })
    }

    fn play(&mut self, frames: u32) -> Result<()> {
        for _ in 0..frames {
            let mut stage = Stage::update();
            self.effects.add_to(&mut stage)?;
            self.system.run(stage)?;
            self.system.end_frame(&mut self.effects);
        }
        Ok(())
    }

    /// Runs `body` for an instance that holds `name`, in a frame of its own.
    fn ask(&mut self, name: EffectName, body: &str) -> Result<()> {
        let asker = self.system.register(each::<EffectName>("handle_t", body).effects())?;
        let mut names = self.system.memory().alloc_from("names", &[name])?;
        let mut stage = Stage::update();
        let names = Stream::direct(stage.lend_mut(&mut names));
        stage.add(Group::new(&asker).stream("it", names))?;
        self.effects.add_to(&mut stage)?;
        self.system.run(stage)?;
        self.system.end_frame(&mut self.effects);
        Ok(())
    }

    fn get(&self, name: EffectName) -> Effect {
        self.effects.get(name).expect("it is alive")
    }
}

#[test]
fn each_movement_does_what_it_says() -> Result<()> {
    let mut show = Show::new(3)?;
    let (start, velocity) = (Vec3A::new(1.0, 2.0, 3.0), Vec3A::new(4.0, 0.0, -2.0));
    let tilted = Quat::from_rotation_x(0.5);
    let [stationary, linear, angular] = [
        Effect::stationary(7),
        Effect::linear(7, velocity).acceleration(Vec3A::Y * 6.0),
        Effect::angular(7, velocity, Vec3A::Y * FRAC_PI_2),
    ]
    .map(|effect| show.effects.spawn(&effect.at(start).orientation(tilted)).unwrap());
    show.play(64)?;

    assert_eq!(show.get(stationary), Effect::stationary(7).at(start).orientation(tilted));
    let (linear, angular) = (show.get(linear), show.get(angular));
    assert!(linear.position.abs_diff_eq(start + velocity + Vec3A::Y * 3.0, 1e-5), "{linear:?}");
    assert_eq!((linear.orientation, angular.position), (tilted, start + velocity));
    let turned = Quat::from_rotation_y(FRAC_PI_2) * tilted;
    assert!(angular.orientation.abs_diff_eq(turned, 0.001), "{angular:?}");
    Ok(())
}

#[test]
fn a_rigid_body_falls_bounces_and_comes_to_rest() -> Result<()> {
    let mut show = Show::new(1)?;
    let body = Effect::rigid_body(0, Vec3A::X, Vec3A::Z * 3.0).at(Vec3A::Y * 7.0).floor(2.0, 0.5);
    let body = show.effects.spawn(&body)?;
    let mut heights = Vec::new();
    for _ in 0..300 {
        show.play(1)?;
        heights.push(show.get(body).position.y - 2.0);
    }
    // Five metres take a second to fall, and half the speed reaches a quarter of the height.
    let landing = heights.windows(2).position(|pair| pair[1] > pair[0]).unwrap();
    let rebound = heights[landing..].iter().copied().fold(0.0, f32::max);
    assert!((62..=66).contains(&landing) && (rebound - 1.25).abs() < 0.001, "{landing}, {rebound}");
    assert!(heights.iter().all(|&height| height >= 0.0));
    let body = show.get(body);
    assert!(body.position.y == 2.0 && (body.velocity.abs() + body.spin.abs()).length() < 0.001);
    assert!(body.orientation.is_normalized() && !body.orientation.is_near_identity());
    Ok(())
}

#[test]
fn an_effect_grows_fades_and_ends_on_time() -> Result<()> {
    let mut show = Show::new(3)?;
    let smoke = Effect::stationary(9).lifespan(1.0).scale(2.0, 4.0).colour(Vec4::splat(0.5), 0.5);
    let smoke = show.effects.spawn(&smoke)?;
    let lasting = show.effects.spawn(&Effect::stationary(0).scale(1.0, -8.0))?;
    let stillborn = show.effects.spawn(&Effect::stationary(0).lifespan(f32::NAN))?;
    show.play(32)?;
    assert_eq!((show.get(smoke).scale, show.get(smoke).colour), (4.0, Vec4::splat(0.5)));
    assert_eq!((show.get(lasting).scale, show.effects.get(stillborn)), (0.0, None));
    show.play(16)?;
    assert!(show.get(smoke).colour.abs_diff_eq(Vec4::new(0.5, 0.5, 0.5, 0.25), 0.001));
    show.play(15)?;
    assert_eq!(show.get(smoke).moby_class, 9);
    show.play(1)?;
    assert_eq!(show.effects.iter().map(|(name, _)| name).collect::<Vec<_>>(), [lasting]);
    Ok(())
}

#[test]
fn a_dead_effects_name_never_hits_a_new_one() -> Result<()> {
    let mut show = Show::new(1)?;
    let killed = show.effects.spawn(&Effect::stationary(1))?;
    assert!(show.effects.kill(killed));
    let expired = show.effects.spawn(&Effect::stationary(2).lifespan(0.0))?;
    show.play(1)?;
    let heir = show.effects.spawn(&Effect::stationary(3))?;
    for name in [killed, expired, EffectName::NULL] {
        assert!(!show.effects.kill(name));
        show.ask(name, "send_KillEffect(self, (KillEffect){*it});")?;
        assert_eq!(show.get(heir).moby_class, 3);
    }
    show.ask(heir, "send_KillEffect(self, (KillEffect){*it});")?;
    assert!(show.effects.is_empty());
    Ok(())
}

#[test]
fn an_effect_that_is_killed_as_it_expires_takes_no_other_with_it() -> Result<()> {
    let mut show = Show::new(1)?;
    let old = show.effects.spawn(&Effect::stationary(1).lifespan(0.0))?;
    show.ask(
        old,
        "send_KillEffect(self, (KillEffect){*it}); send_Effect(self, (Effect){.moby_class = 2});",
    )?;
    assert_eq!(show.effects.iter().map(|(_, it)| it).collect::<Vec<_>>(), [Effect::stationary(2)]);
    Ok(())
}

#[test]
fn a_fragments_request_gets_the_defaults_or_hears_that_there_is_no_room() -> Result<()> {
    let mut show = Show::new(1)?;
    let request = "send_Effect(self, (Effect){.movement = Movement_RigidBody, .moby_class = 4});";
    show.ask(EffectName::NULL, &request.repeat(2))?;
    let [first, second] = show.effects.requests() else { panic!("there were two requests") };
    assert_eq!(show.get(first.name.clone()?), Effect::rigid_body(4, Vec3A::ZERO, Vec3A::ZERO));
    assert_eq!(second.name.as_ref().unwrap_err().name, "effects");
    Ok(())
}

#[test]
fn a_request_for_no_known_movement_is_a_fault() -> Result<()> {
    let error = Show::new(1)?.ask(EffectName::NULL, "send_Effect(self, (Effect){.movement = 9});");
    let error = error.unwrap_err();
    assert!(error.fault().is_some() && error.to_string().contains("Movement"), "{error}");
    Ok(())
}

#[test]
fn later_effects_replace_earlier_ones_and_do_not_answer_to_their_names() -> Result<()> {
    let mut show = Show::new(1)?;
    let old_name = show.effects.spawn(&Effect::stationary(1))?;
    let later = Effects::new(&mut show.system, 1, |effects| effects)?;
    let mut earlier = std::mem::replace(&mut show.effects, later);
    let name = show.effects.spawn(&Effect::stationary(2))?;
    show.ask(old_name, "send_KillEffect(self, (KillEffect){*it});")?;
    assert_eq!(show.get(name).moby_class, 2);
    let error = earlier.add_to(&mut Stage::update()).unwrap_err();
    assert!(error.to_string().contains("a later `Effects`"), "{error}");
    Ok(())
}
