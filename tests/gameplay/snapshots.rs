//! Instances that read each other.

use spu_jobs::{Access, Config, Group, JobSystem, Result, Snapshot, Stage, Stream, UpdateType};

use crate::fragment;

const COUNT: u32 = 1500;

fn take_the_neighbours() -> UpdateType {
    UpdateType::new("ring")
        .stream::<u32>("own", Access::ReadWrite)
        .stream::<u32>("next", Access::Read)
        .source("ring.c", &fragment("u32 *own, const u32 *next", "*own = *next;"))
}

#[test]
fn each_sees_last_frames_neighbour_whoever_goes_first() -> Result<()> {
    for (spus, step) in [(1, 1), (1, COUNT - 1), (8, 1), (8, 700)] {
        let mut system = JobSystem::new(Config::default().spus(spus).threads(2))?;
        let ring = system.register(take_the_neighbours())?;
        let mut all = system.memory().alloc_from("ring", &Vec::from_iter(0..COUNT))?;
        let mut last_frame = Snapshot::new(system.memory(), "last frame", all.len())?;
        let rotated = |by: u32| Vec::from_iter((0..COUNT).map(|n| (n + by) % COUNT));
        let neighbours = rotated(step);
        for frame in 1..=3 {
            last_frame.capture(&all);
            let mut stage = Stage::update();
            let own = Stream::direct(stage.lend_mut(&mut all));
            let next = last_frame.stream(&mut stage).indexed(&neighbours);
            stage.add(Group::new(&ring).stream("own", own).stream("next", next))?;
            system.run(stage)?;
            system.end_frame(&mut ());
            assert_eq!(all.to_vec(), rotated(frame * step));
        }
    }
    Ok(())
}

#[test]
fn reading_the_neighbour_itself_is_refused() -> Result<()> {
    let mut system = crate::system::<()>();
    let ring = system.register(take_the_neighbours())?;
    let mut all = system.memory().alloc::<u32>("ring", 2)?;
    let mut stage = Stage::update();
    let own = Stream::direct(stage.lend_mut(&mut all));
    stage.add(Group::new(&ring).stream("next", own.clone().indexed(&[1, 0])).stream("own", own))?;
    let error = system.run(stage).unwrap_err().to_string();
    assert!(error.contains("`own`") && error.contains("`next`"), "{error}");
    Ok(())
}
