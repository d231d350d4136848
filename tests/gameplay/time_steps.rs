//! Effects at time steps from zero up, against the laws of motion in double precision.

use spu_jobs::glam::{DQuat, Quat, Vec3A, Vec4};
use spu_jobs::{Effect, Effects, Movement, Result, Stage};

use crate::system;

/// The effects that are left after frames of these lengths.
fn play(cast: &[Effect], steps: impl IntoIterator<Item = f32>) -> Result<Vec<Effect>> {
    let mut system = system();
    let mut effects = Effects::new(&mut system, cast.len(), |effects| effects)?;
    for effect in cast {
        effects.spawn(effect)?;
    }
    for step in steps {
        system.set_time_step(step);
        let mut stage = Stage::update();
        effects.add_to(&mut stage)?;
        system.run(stage)?;
        system.end_frame(&mut effects);
    }
    Ok(effects.iter().map(|(_, effect)| effect).collect())
}

fn cast() -> Vec<Effect> {
    let (sideways, spin) = (Vec3A::new(6.0, 0.0, -1.0), Vec3A::new(9.0, -20.0, 4.0));
    let body = Effect::rigid_body(0, sideways, spin).orientation(Quat::from_rotation_x(1.0));
    vec![
        Effect::stationary(0).lifespan(2.25).colour(Vec4::splat(0.5), 0.7).scale(1.0, 3.0),
        Effect::linear(0, sideways).acceleration(Vec3A::new(1.0, -9.0, 2.0)),
        Effect::linear(0, Vec3A::X * -0.01).at(Vec3A::X * 10_000.0).lifespan(100_000.0),
        Effect::angular(0, sideways, spin),
        body,
        body.at(Vec3A::Y * -3.0),
        body.at(Vec3A::Y * 0.3).floor(0.0, 0.5),
        body.at(Vec3A::Y * 3.0).floor(1.0, 0.8).acceleration(Vec3A::new(2.0, -9.0, 0.0)),
        body.at(Vec3A::Y * 0.1).floor(0.0, 1.0),
        body.acceleration(Vec3A::Y * 2.0),
    ]
}

/// Where an effect is after so many seconds, and how it is turned, by the manual's rules in tiny steps.
fn reference(effect: &Effect, seconds: f64) -> (Vec3A, Quat) {
    const STEPS: u32 = 2_000_000;
    let step = seconds / f64::from(STEPS);
    let [mut position, mut velocity, acceleration, mut spin] =
        [effect.position, effect.velocity, effect.acceleration, effect.spin].map(Vec3A::as_dvec3);
    let is_body = effect.movement == Movement::RigidBody;
    let floor = if is_body { effect.floor.into() } else { f64::MIN };
    let (mut angle, drag) = (spin * 0.0, 0.75_f64.powf(60.0 * step));
    for _ in 0..STEPS {
        if position.y <= floor && velocity.y < -0.5 {
            velocity = (velocity * 0.75).with_y(-velocity.y * f64::from(effect.bounce));
            spin *= 0.75;
        }
        position.y = position.y.max(floor);
        let before = velocity;
        if position.y == floor && velocity.y <= 0.0 && acceleration.y <= 0.0 {
            velocity = velocity.with_y(0.0) * drag;
            spin *= drag;
        } else {
            velocity += acceleration * step;
        }
        position += before.midpoint(velocity) * step;
        angle += spin * step;
    }
    (position.as_vec3a(), DQuat::from_scaled_axis(angle).as_quat() * effect.orientation)
}

#[test]
fn two_seconds_are_the_same_however_they_are_cut() -> Result<()> {
    let cast = cast();
    let expected: Vec<_> = cast.iter().map(|effect| reference(effect, 2.0)).collect();
    let mut cuts = Vec::from([1, 7, 60, 1200].map(|frames| vec![2.0 / frames as f32; frames]));
    cuts.push(vec![0.0, 1e-9, 0.3, 0.0, 1e-30, 1.5, 0.000_1, 0.199_9]);
    for steps in cuts {
        let (frames, found) = (steps.len(), play(&cast, steps)?);
        assert_eq!(found.len(), cast.len());
        for (effect, &(position, orientation)) in found.iter().zip(&expected) {
            let is_right = effect.position.abs_diff_eq(position, 0.001)
                && effect.orientation.abs_diff_eq(orientation, 0.001);
            assert!(is_right, "{frames} frames: {effect:?} is not at {position}, {orientation}");
        }
        let looks = Vec3A::new(found[0].lifespan, found[0].scale, found[0].colour.w);
        assert!(looks.abs_diff_eq(Vec3A::new(0.25, 7.0, 0.5 * 0.25 / 0.7), 1e-5), "{looks}");
        assert_eq!(found[2].lifespan, 99_998.0);
    }
    Ok(())
}

#[test]
fn a_pause_changes_nothing() -> Result<()> {
    assert_eq!(play(&cast(), [0.0; 5])?, cast());
    assert_eq!(play(&cast(), [0.1, 0.0, 0.0, 0.0])?, play(&cast(), [0.1])?);
    Ok(())
}

#[test]
fn a_very_long_frame_leaves_bodies_at_rest_or_still_bouncing() -> Result<()> {
    let bodies = &cast()[6..9];
    for step in [3600.0, 1e30] {
        let [half, most, all] = play(bodies, [step])?[..] else { panic!("none expires") };
        for (body, start) in [half, most].iter().zip(bodies) {
            assert!(body.position.abs_diff_eq(reference(start, 10.0).0, 0.002), "{body:?}");
            assert_eq!((body.velocity, body.spin), (Vec3A::ZERO, Vec3A::ZERO));
        }
        let energy = all.position.y + all.velocity.y.powi(2) / (2.0 * 9.81);
        assert!((energy - 0.1).abs() < 0.001 && all.orientation.is_normalized(), "{all:?}");
    }
    Ok(())
}

#[test]
fn a_step_that_is_no_length_of_time_is_refused() {
    for step in [-0.1, f32::NAN, f32::INFINITY] {
        let error = play(&cast(), [step]).unwrap_err().to_string();
        assert!(error.contains(&format!("the time step is {step} seconds")), "{error}");
    }
}

#[test]
fn effects_keep_their_course_for_hours() -> Result<()> {
    let cast = [
        Effect::linear(0, Vec3A::X * 0.25).lifespan(8000.0).colour(Vec4::ONE, 4000.0),
        Effect::angular(0, Vec3A::ZERO, Vec3A::Y * 0.5).scale(1.0, 0.125),
    ];
    let steps = [[700.0, 0.25]; 10].concat();
    let seconds: f32 = steps.iter().sum();
    let [linear, angular] = play(&cast, steps)?[..] else { panic!("neither expires") };
    let found = Vec4::new(linear.position.x, linear.lifespan, linear.colour.w, angular.scale);
    let left = 8000.0 - seconds;
    let expected = Vec4::new(seconds / 4.0, left, left / 4000.0, 1.0 + seconds / 8.0);
    assert!(found.abs_diff_eq(expected, 0.002), "{found} is not {expected}");
    let turned = DQuat::from_rotation_y(f64::from(seconds) / 2.0).as_quat();
    assert!(angular.orientation.abs_diff_eq(turned, 0.001), "{angular:?} is not {turned}");
    Ok(())
}
