//! What one effect is.

use spu_data::SpuData;
use spu_data::glam::{Quat, Vec3A, Vec4};

const GRAVITY: Vec3A = Vec3A::new(0.0, -9.81, 0.0);

/// How an effect moves, which chooses its fragment.
#[derive(SpuData, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Movement {
    /// It stays as it was placed.
    Stationary,
    /// It has a velocity and an acceleration.
    Linear,
    /// It also spins.
    Angular,
    /// It also bounces on a level floor, slows there, and comes to rest.
    RigidBody,
}

/// One effect: 128 bytes, made by a constructor for its movement and the setters after it. Y is up,
/// and rates are per second.
///
/// In C, a request may leave `orientation`, `colour`, `lifespan`, `scale` and a rigid body's
/// `acceleration` zero, for their defaults.
#[derive(SpuData, Clone, Copy, Debug, PartialEq)]
#[spu(align = 128)]
#[non_exhaustive]
#[must_use]
pub struct Effect {
    /// Where it is.
    pub position: Vec3A,
    /// Which way it faces.
    pub orientation: Quat,
    /// How fast it moves.
    pub velocity: Vec3A,
    /// Gravity for a rigid body, and otherwise zero, by default.
    pub acceleration: Vec3A,
    /// The axis that it turns about, as long as its speed in radians.
    pub spin: Vec3A,
    /// Red, green, blue and opacity.
    pub colour: Vec4,
    /// How it moves.
    pub movement: Movement,
    /// The game's number for what to draw.
    pub moby_class: u32,
    /// The seconds that it has left. By default it lasts until it is killed.
    #[spu(any_bits)]
    pub lifespan: f32,
    /// Its size.
    pub scale: f32,
    /// How fast its size changes. It never falls below zero.
    pub growth: f32,
    /// Its opacity falls to zero over this many of its last seconds.
    pub fade: f32,
    /// The least height of a rigid body.
    pub floor: f32,
    /// The share of its falling speed that a rigid body keeps in a bounce.
    pub bounce: f32,
}

impl Effect {
    /// An effect that stays where it is put: white, of size 1, at the origin.
    #[inline]
    pub fn stationary(moby_class: u32) -> Self {
        Effect {
            position: Vec3A::ZERO,
            orientation: Quat::IDENTITY,
            velocity: Vec3A::ZERO,
            acceleration: Vec3A::ZERO,
            spin: Vec3A::ZERO,
            colour: Vec4::ONE,
            movement: Movement::Stationary,
            moby_class,
            lifespan: f32::MAX,
            scale: 1.0,
            growth: 0.0,
            fade: 0.0,
            floor: 0.0,
            bounce: 0.0,
        }
    }

    /// One that moves.
    #[inline]
    pub fn linear(moby_class: u32, velocity: Vec3A) -> Self {
        Effect { movement: Movement::Linear, velocity, ..Effect::stationary(moby_class) }
    }

    /// One that moves and spins.
    #[inline]
    pub fn angular(moby_class: u32, velocity: Vec3A, spin: Vec3A) -> Self {
        Effect { movement: Movement::Angular, spin, ..Effect::linear(moby_class, velocity) }
    }

    /// One that tumbles and falls to a floor at height 0.
    #[inline]
    pub fn rigid_body(moby_class: u32, velocity: Vec3A, spin: Vec3A) -> Self {
        let tumbling = Effect::angular(moby_class, velocity, spin);
        Effect { movement: Movement::RigidBody, acceleration: GRAVITY, ..tumbling }
    }

    /// Sets where it starts.
    #[inline]
    pub fn at(self, position: Vec3A) -> Self {
        Effect { position, ..self }
    }

    /// Sets which way it faces at first.
    #[inline]
    pub fn orientation(self, orientation: Quat) -> Self {
        Effect { orientation, ..self }
    }

    /// Sets its acceleration.
    #[inline]
    pub fn acceleration(self, acceleration: Vec3A) -> Self {
        Effect { acceleration, ..self }
    }

    /// Has it end by itself after this many seconds.
    #[inline]
    pub fn lifespan(self, seconds: f32) -> Self {
        // To an SPU, a NaN would be the longest life of all.
        Effect { lifespan: seconds.max(0.0), ..self }
    }

    /// Sets its colour, and over how many of its last seconds it fades out.
    #[inline]
    pub fn colour(self, colour: Vec4, fade: f32) -> Self {
        Effect { colour, fade, ..self }
    }

    /// Sets its size, and how fast that changes.
    #[inline]
    pub fn scale(self, scale: f32, growth: f32) -> Self {
        Effect { scale, growth, ..self }
    }

    /// Sets a rigid body's floor, and how well it bounces there, from 0 to 1.
    #[inline]
    pub fn floor(self, floor: f32, bounce: f32) -> Self {
        Effect { floor, bounce, ..self }
    }
}
