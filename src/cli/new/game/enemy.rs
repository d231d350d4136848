//! What Rust and enemy.c share.

use spu_jobs::glam::Vec3A;
use spu_jobs::{Access, Ea, SpuData, UpdateType};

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
        .file(concat!(env!("CARGO_MANIFEST_DIR"), "/src/cli/new/game/enemy.c"))
}
