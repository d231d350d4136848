use spu_jobs::glam::Vec3A;
use spu_jobs::{SpuData, update::Context};

#[derive(SpuData, Clone, Default)]
pub struct Turret {
    pub position: Vec3A,
    pub aim: Vec3A,
    pub reload: f32,
}

#[derive(SpuData)]
pub struct Shot {
    pub velocity: Vec3A,
}

pub fn update(cx: &Context, target: &Vec3A, turret: &mut Turret) {
    let wanted = (*target - turret.position).normalize_or_zero();
    turret.aim = turret.aim.move_towards(wanted, 4.0 * cx.time_step());
    turret.reload -= cx.time_step();
    if turret.reload <= 0.0 && turret.aim.dot(wanted) > 0.99 {
        turret.reload = 2.0;
        cx.send(Shot { velocity: turret.aim * 30.0 });
    }
}

#[test]
fn a_turret_aims_and_then_fires_once() {
    let (mut cx, mut turret) = (Context::new(), Turret::default());
    for _ in 0..60 {
        update(&cx, &Vec3A::X, &mut turret);
    }
    assert_eq!(cx.take_commands::<Shot>().len(), 1);
}
