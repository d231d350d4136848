//! Enemies run between two walls, and die when they hit one for the third time.

mod enemy;

use std::process::ExitCode;

use enemy::{Died, Enemy, Moby};
use spu_jobs::glam::Vec3A;
use spu_jobs::harness::{self, Game, GameInfo, Options, Result, System, clap, source, verify};
use spu_jobs::{Group, JobSystem, Mark, Pool, Scene, Stage, Stream, UpdateHandle};

fn main() -> ExitCode {
    let game = GameInfo::new::<Arena>(env!("CARGO_PKG_NAME"))
        .about("Enemies run between two walls")
        .sources(&[source!("enemy.c")])
        .package(env!("CARGO_MANIFEST_DIR"))
        .instances(500)
        .frames(90);
    harness::main(game)
}

/// The game's own flags, beside the harness's.
#[derive(clap::Args)]
struct Flags {
    /// How many walls an enemy can hit
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    health: u32,
}

/// What the handlers of commands may change.
struct World {
    enemies: Pool<Enemy>,
    mobys: Pool<Moby>,
    score: u32,
}

struct Arena {
    system: JobSystem<World>,
    enemy_type: UpdateHandle,
    world: World,
    flags: Flags,
    dice: u64,
}

impl Game for Arena {
    type Flags = Flags;

    fn start(options: &Options, flags: Flags) -> Result<Arena> {
        let mut system = options.job_system()?;
        let enemy_type = system.register(enemy::update_type().build(options.build("enemy.c")))?;
        system.on_command(|world: &mut World, sender, died: Died| {
            if let Some(enemy) = world.enemies.despawn(sender) {
                world.mobys.despawn(enemy.moby);
                world.score += died.bounty;
            }
        });
        let enemies = Pool::new(system.memory(), "enemies", options.instances)?;
        let mobys = Pool::new(system.memory(), "mobys", 2 * options.instances)?;
        let world = World { enemies, mobys, score: 0 };
        Ok(Arena { system, enemy_type, world, flags, dice: options.seed })
    }

    fn system(&mut self) -> &mut dyn System {
        &mut self.system
    }

    fn frame(&mut self) -> Result<u64> {
        self.replace_the_dead()?;
        let mut stage = Stage::update();
        self.world.mobys.lend_mut(&mut stage);
        let group = Group::new(&self.enemy_type)
            .stream("enemy", stage.add(&mut self.world.enemies))
            .stream("moby", Stream::follow("enemy", Enemy::MOBY));
        stage.add(group)?;
        self.system.run(stage)?;
        self.system.answer_queries(&enemy::walls)?;
        Ok(self.system.end_frame(&mut self.world))
    }

    fn verified_frame(&mut self) -> Result<u64> {
        self.replace_the_dead()?;
        let step = self.system.time_step();
        let survivor = |(enemy, moby)| enemy::reference(&enemy, &moby, step);
        let expected: Vec<Moby> = self.enemies().filter_map(survivor).collect();
        let cycles = self.frame()?;
        verify::instances("mobys", expected, self.enemies().map(|(_, moby)| moby), 0.0001)?;
        Ok(cycles)
    }

    fn score(&self) -> String {
        format!("{} enemies, score {}", self.world.enemies.len(), self.world.score)
    }

    fn draw(&self, scene: &mut Scene) {
        for (handle, moby) in self.world.mobys.iter() {
            scene.add("enemies", Mark::ball(moby.position, 0.5).id(handle.index() as u64));
        }
        scene.counter("score", self.world.score.into());
    }
}

impl Arena {
    fn enemies(&self) -> impl Iterator<Item = (Enemy, Moby)> {
        let World { enemies, mobys, .. } = &self.world;
        enemies.iter().filter_map(|(_, enemy)| mobys.get(enemy.moby).map(|moby| (enemy, moby)))
    }

    fn replace_the_dead(&mut self) -> Result<()> {
        let World { enemies, mobys, .. } = &mut self.world;
        while enemies.len() < enemies.capacity() {
            self.dice = self.dice.wrapping_mul(6364136223846793005).wrapping_add(1);
            let [speed, lane, ..] = self.dice.to_be_bytes().map(f32::from);
            let moby = mobys.spawn(&Moby { position: Vec3A::Z * lane / 4.0 })?;
            enemies.spawn(&Enemy::new(
                10.0 + speed / 8.0,
                self.flags.health,
                mobys.address(moby),
            ))?;
        }
        Ok(())
    }
}

#[test]
fn an_enemy_dies_at_its_third_wall() -> Result<()> {
    let mut enemies = [Enemy::new(60.0, 3, spu_jobs::Ea::NULL)];
    let mut mobys = [Moby::default()];
    let update_type = enemy::update_type().source("enemy.c", include_str!("enemy.c"));
    let test = spu_jobs::FragmentTest::new(update_type).collider(enemy::walls).frames(30);
    let run = test.stream("enemy", &mut enemies).stream("moby", &mut mobys).run()?;
    assert_eq!((enemies[0].health, run.commands::<Died>().len()), (0, 1));
    Ok(())
}
