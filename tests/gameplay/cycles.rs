//! The simulated cycles of streaming, uploads and dispatch.
//!
//! `cargo test --test gameplay cycles -- --nocapture` shows the tables of `docs/job-system.md` and `docs/demos.md`.

use spu_jobs::{Access, Config, Group, JobSystem, Result, SpuData, Stage, UpdateType};

use crate::common::Desk;
use crate::fragment;

#[derive(SpuData)]
struct Unit {
    hp: u32,
    rest: [u32; 3],
}

/// The cycles of `hp++` on one SPU, for each of these units.
fn increment(indices: &[u32]) -> Result<f64> {
    let mut system = JobSystem::new(Config::default().spus(1))?;
    let heal = UpdateType::new("heal").stream::<Unit>("unit", Access::ReadWrite);
    let heal = system.register(heal.source("heal.c", &fragment("Unit *unit", "unit->hp++;")))?;
    let mut units = system.memory().alloc::<Unit>("units", 2 * indices.len())?;
    let mut stage = Stage::update();
    let stream = stage.add(&mut units).indexed(indices);
    stage.add(Group::new(&heal).stream("unit", stream))?;
    let cycles = system.run(stage)?.cycles;
    system.end_frame(&mut ());
    assert!(indices.iter().all(|&index| units.field(index as usize, Unit::HP) == 1));
    assert_eq!(units.iter().map(|unit| unit.hp as usize).sum::<usize>(), indices.len());
    Ok(cycles as f64 / indices.len() as f64)
}

#[test]
fn streaming_costs_little() -> Result<()> {
    const UNITS: usize = 12_000;
    let mut random = fastrand::Rng::with_seed(16);
    let packed: Vec<u32> = (0..).take(UNITS).collect();
    let holed = (0..).filter(|_| random.u32(..50) != 0).take(UNITS).collect();
    let mut shuffled = packed.clone();
    random.shuffle(&mut shuffled);
    for (order, indices, most) in
        [("packed", packed, 12.0), ("2% holes", holed, 25.0), ("shuffled", shuffled, 60.0)]
    {
        let cycles = increment(&indices)?;
        println!("{order:<9} {cycles:5.1} cycles an instance");
        assert!(cycles <= most, "{order}: {cycles}");
    }
    Ok(())
}

/// Each tuned demo, and the cycles that the first release took for it with no other flags.
const DEMOS: [(&str, f64); 6] = [
    ("truck --variant streamed", 1_294_163.0),
    ("pickup", 18_369_156.0),
    ("jets", 16_388_443.0),
    ("zombies", 59_322_591.0),
    ("drones", 14_159_299.0),
    ("effects", 13_506_734.0),
];

#[test]
fn the_demos_beat_the_first_release_and_wait_little_for_uploads() {
    let desk = Desk::new(&[]);
    let mut product = 1.0;
    for (demo, before) in DEMOS {
        desk.spu(0, &format!("demo {demo} --stats stats.json"));
        let stats = desk.json("stats.json");
        let cycles = stats["cycles"].as_f64().unwrap();
        let fragments = stats["profile"].as_array().unwrap().iter();
        let uploads: f64 = fragments.filter_map(|it| it["cycle_classes"]["upload"].as_f64()).sum();
        let (ratio, share) = (cycles / before, uploads / (6.0 * cycles));
        println!(
            "{demo:<24} {cycles:>9} cycles, {ratio:.2} of before, {:.1}% uploads",
            100.0 * share
        );
        assert!(ratio <= 1.0 && share > 0.0 && share <= 0.12, "{demo}");
        product *= ratio;
    }
    let mean = f64::powf(product, 1.0 / DEMOS.len() as f64);
    println!("geometric mean {mean:.3}");
    assert!(mean <= 0.72);
}
