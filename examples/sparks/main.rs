//! The tutorial's sparks, which fall and bounce, as a game with no harness.

use std::error::Error;
use std::fs::File;

use spu_jobs::glam::Vec3A;
use spu_jobs::{Access, Config, Group, JobSystem, SpuData, Stage, UpdateType};

/// An instance.
#[derive(SpuData, Clone, Copy)]
struct Spark {
    position: Vec3A,
    velocity: Vec3A,
}

/// What all instances share.
#[derive(SpuData)]
struct Weather {
    gravity: Vec3A,
}

/// A command, from a spark to the game.
#[derive(SpuData)]
struct Bounce {
    speed: f32,
}

const EARTH: Weather = Weather { gravity: Vec3A::new(0.0, -9.8, 0.0) };

fn spark_type() -> UpdateType {
    UpdateType::new("spark")
        .common::<Weather>("weather")
        .stream::<Spark>("spark", Access::ReadWrite)
        .command::<Bounce>()
        .source("spark.c", include_str!("spark.c"))
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut system = JobSystem::new(Config::default())?;
    system.simulator_mut().start_trace(File::create("trace.json")?);
    let spark_type = system.register(spark_type())?;
    system.on_command(|noise: &mut f32, _sender, bounce: Bounce| *noise += bounce.speed);

    let start = |n| Spark { position: Vec3A::Y * (n as f32 / 1000.0), velocity: Vec3A::X };
    let sparks: Vec<Spark> = (0..10_000).map(start).collect();
    let mut sparks = system.memory().alloc_from("sparks", &sparks)?;

    let mut noise = 0.0;
    for frame in 0..10 {
        let mut stage = Stage::update();
        let stream = stage.add(&mut sparks);
        stage.add(Group::new(&spark_type).common("weather", &EARTH).stream("spark", stream))?;
        system.run(stage)?;
        let cycles = system.end_frame(&mut noise);
        println!("frame {frame}: {cycles} cycles, noise {noise:.1}");
    }
    Ok(system.simulator_mut().finish_trace()?)
}

#[test]
fn a_spark_bounces() -> spu_jobs::Result<()> {
    let mut sparks = [Spark { position: Vec3A::ZERO, velocity: Vec3A::NEG_Y }];
    let run = spu_jobs::FragmentTest::new(spark_type())
        .common("weather", &EARTH)
        .stream("spark", &mut sparks)
        .run()?;
    assert!(sparks[0].velocity.y > 0.0);
    assert!(matches!(run.commands()[..], [(0, Bounce { speed })] if speed > 1.0));
    assert!(run.cycles < 10_000);
    Ok(())
}
