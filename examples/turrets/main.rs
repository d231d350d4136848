//! Turrets track a target, with an update in Rust. It needs `rustup target add powerpc-unknown-linux-gnu`.

mod turret;

use spu_jobs::glam::Vec3A;
use spu_jobs::{Access, Config, Group, JobSystem, Stage, UpdateType};
use turret::{Shot, Turret};

fn main() -> spu_jobs::Result<()> {
    let mut system = JobSystem::new(Config::default())?;
    let turret_type = system.register(
        UpdateType::new("turret")
            .common::<Vec3A>("target")
            .stream::<Turret>("turret", Access::ReadWrite)
            .command::<Shot>()
            .source("turret.rs", include_str!("turret.rs")),
    )?;
    system.on_command(|shots: &mut Vec<Vec3A>, _, shot: Shot| shots.push(shot.velocity));
    let at = |x: u16| Turret { position: Vec3A::X * f32::from(x), ..Turret::default() };
    let mut on_host: Vec<Turret> = (0..1000).map(at).collect();
    let mut turrets = system.memory().alloc_from("turrets", &on_host)?;

    let (target, mut shots) = (Vec3A::new(500.0, 80.0, 0.0), Vec::new());
    for _ in 0..60 {
        let cx = system.context();
        on_host.iter_mut().for_each(|turret| turret::update(&cx, &target, turret));

        let mut stage = Stage::update();
        let stream = stage.add(&mut turrets);
        stage.add(Group::new(&turret_type).common("target", &target).stream("turret", stream))?;
        system.run(stage)?;
        system.end_frame(&mut shots);
    }
    assert!(turrets.iter().zip(on_host).all(|(spu, host)| spu.aim.abs_diff_eq(host.aim, 1e-5)));
    println!("{} shots", shots.len());
    Ok(())
}
