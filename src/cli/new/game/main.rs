//! Enemies run between two walls, and die when they hit one for the third time.

mod enemy;

use enemy::{Died, Enemy, Moby};
use spu_jobs::glam::Vec3A;
use spu_jobs::{Config, Ea, Group, Hit, JobSystem, Pool, Result, Stage, Stream, SweptSphere};

struct World {
    enemies: Pool<Enemy>,
    mobys: Pool<Moby>,
    score: u32,
}

/// Answers swept spheres. The walls are at x = -5 and x = 5.
fn walls(sphere: &SweptSphere) -> Option<Hit> {
    let (from, to) = (sphere.from.x.abs(), sphere.to.x.abs());
    let normal = Vec3A::X * -sphere.to.x.signum();
    (to > from && to + sphere.radius > 5.0).then(|| Hit::new(1.0, sphere.to, normal, 0))
}

fn new_enemy(speed: f32, moby: Ea<Moby>) -> Enemy {
    Enemy { velocity: Vec3A::X * speed, moby, health: 3, query: 0 }
}

fn main() -> Result<()> {
    let mut system = JobSystem::new(Config::default())?;
    let enemy_type = system.register(enemy::update_type())?;
    system.write_editor_files(env!("CARGO_MANIFEST_DIR"))?;
    system.on_command(|world: &mut World, sender, died: Died| {
        if let Some(enemy) = world.enemies.despawn(sender) {
            world.mobys.despawn(enemy.moby);
            world.score += died.bounty;
        }
    });
    let enemies = Pool::new(system.memory(), "enemies", 1000)?;
    let mobys = Pool::new(system.memory(), "mobys", 1000)?;
    let mut world = World { enemies, mobys, score: 0 };

    for frame in 1..=300 {
        let moby = world.mobys.spawn(&Moby::default())?;
        world.enemies.spawn(&new_enemy(10.0 + (frame % 20) as f32, world.mobys.address(moby)))?;

        let mut stage = Stage::update();
        world.mobys.lend_mut(&mut stage);
        let group = Group::new(&enemy_type)
            .stream("enemy", stage.add(&mut world.enemies))
            .stream("moby", Stream::follow("enemy", Enemy::MOBY));
        stage.add(group)?;
        system.run(stage)?;
        system.answer_queries(&walls)?;
        let cycles = system.end_frame(&mut world);
        if frame % 60 == 0 {
            let alive = world.enemies.len();
            let score = world.score;
            println!("frame {frame}: {alive} enemies, score {score}, {cycles} cycles");
        }
    }
    Ok(())
}

#[test]
fn an_enemy_dies_at_its_third_wall() -> Result<()> {
    let mut enemies = [new_enemy(60.0, Ea::NULL)];
    let mut mobys = [Moby::default()];
    let test = spu_jobs::FragmentTest::new(enemy::update_type()).collider(walls).frames(30);
    let run = test.stream("enemy", &mut enemies).stream("moby", &mut mobys).run()?;
    assert_eq!((enemies[0].health, run.commands::<Died>().len()), (0, 1));
    Ok(())
}
