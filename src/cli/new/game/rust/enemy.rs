//! An enemy's data and its update. This file is compiled twice: into the game, and for the SPUs.

use spu_jobs::glam::Vec3A;
use spu_jobs::update::{Context, Query};
use spu_jobs::{Ea, Hit, SpuData, SweptSphere};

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
    /// Last frame's swept sphere.
    pub query: Query,
}

/// A command from the SPUs to the game.
#[derive(SpuData)]
pub struct Died {
    pub bounty: u32,
}

/// Runs on the SPUs, once for each enemy.
pub fn update(cx: &Context, enemy: &mut Enemy, moby: &mut Moby) {
    if cx.answer(enemy.query).is_some() {
        enemy.velocity = -enemy.velocity;
        enemy.health -= 1;
        if enemy.health == 0 {
            cx.send(Died { bounty: 25 });
        }
    }

    let next = moby.position + enemy.velocity * cx.time_step();
    enemy.query = cx.sweep(SweptSphere::new(moby.position, next, 0.5));
    moby.position = next;
}

#[cfg(not(spu))]
pub fn update_type() -> spu_jobs::UpdateType {
    use spu_jobs::{Access, UpdateType};
    UpdateType::new("enemy")
        .stream::<Enemy>("enemy", Access::ReadWrite)
        .stream::<Moby>("moby", Access::ReadWrite)
        .command::<Died>()
}

impl Enemy {
    pub fn new(speed: f32, health: u32, moby: Ea<Moby>) -> Enemy {
        Enemy { velocity: Vec3A::X * speed, moby, health, query: Query::NONE }
    }
}

/// Answers swept spheres. The walls are at x = -5 and x = 5.
pub fn walls(sphere: &SweptSphere) -> Option<Hit> {
    let (from, to) = (sphere.from.x.abs(), sphere.to.x.abs());
    let normal = Vec3A::X * -sphere.to.x.signum();
    (to > from && to + sphere.radius > 5.0).then(|| Hit::new(1.0, sphere.to, normal, 0))
}

/// The update on the host, for `--verify`: the moby after one frame, unless its enemy dies.
pub fn reference(cx: &Context, mut enemy: Enemy, mut moby: Moby) -> Option<Moby> {
    update(cx, &mut enemy, &mut moby);
    (enemy.health > 0).then_some(moby)
}

#[test]
fn an_enemy_turns_at_a_wall() {
    let mut cx = Context::new();
    let (mut enemy, mut moby) = (Enemy::new(60.0, 3, Ea::NULL), Moby::default());
    for _ in 0..6 {
        update(&cx, &mut enemy, &mut moby);
        cx.end_frame(&walls);
    }
    assert_eq!((enemy.velocity.x, enemy.health), (-60.0, 2));
}
