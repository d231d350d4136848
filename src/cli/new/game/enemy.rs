//! What Rust and enemy.c share.

use spu_jobs::glam::Vec3A;
use spu_jobs::{Access, Ea, Hit, SpuData, SweptSphere, UpdateType};

/// What the renderer draws.
#[derive(SpuData, Default)]
pub struct Moby {
    pub position: Vec3A,
}

#[derive(SpuData)]
pub struct Enemy {
    pub velocity: Vec3A,
    pub moby: Ea<Moby>,
    pub health: u32,
    /// Last frame's swept sphere, or 0.
    pub query: u32,
}

/// A command from the SPUs to the game.
#[derive(SpuData)]
pub struct Died {
    pub bounty: u32,
}

pub fn update_type() -> UpdateType {
    UpdateType::new("enemy")
        .stream::<Enemy>("enemy", Access::ReadWrite)
        .stream::<Moby>("moby", Access::ReadWrite)
        .command::<Died>()
}

impl Enemy {
    pub fn new(speed: f32, health: u32, moby: Ea<Moby>) -> Enemy {
        Enemy { velocity: Vec3A::X * speed, moby, health, query: 0 }
    }
}

/// Answers swept spheres. The walls are at x = -5 and x = 5.
pub fn walls(sphere: &SweptSphere) -> Option<Hit> {
    let (from, to) = (sphere.from.x.abs(), sphere.to.x.abs());
    let normal = Vec3A::X * -sphere.to.x.signum();
    (to > from && to + sphere.radius > 5.0).then(|| Hit::new(1.0, sphere.to, normal, 0))
}

/// enemy.c in plain Rust, for `--verify`: the moby after one frame, unless its enemy dies.
pub fn reference(enemy: &Enemy, moby: &Moby, step: f32) -> Option<Moby> {
    let x = moby.position.x;
    let has_hit = x * enemy.velocity.x > 0.0 && x.abs() + 0.5 > 5.0;
    let velocity = if has_hit { -enemy.velocity } else { enemy.velocity };
    let dies = has_hit && enemy.health == 1;
    (!dies).then(|| Moby { position: moby.position + velocity * step })
}
