//! `Stage::add` takes every kind of data.

use spu_jobs::{Access, Config, Group, JobSystem, Pool, Result, Snapshot, Stage, UpdateType};

const SUM: &str = r#"
    #include "update_type.h"
    static void update(const instance_t *self, const u32 *a, const u32 *b, u32 *sum, u32 *copy) {
        *copy = *sum += *a + *b;
    }
    FOR_EACH_INSTANCE(update)
"#;

#[test]
fn data_is_lent_as_it_was_borrowed_and_gives_its_live_instances() -> Result<()> {
    let mut system = JobSystem::new(Config::default())?;
    let declaration = UpdateType::new("sum")
        .stream::<u32>("a", Access::Read)
        .stream::<u32>("b", Access::Read)
        .stream::<u32>("sum", Access::ReadWrite)
        .stream::<u32>("copy", Access::Write);
    let sum_type = system.register(declaration.source("sum.c", SUM))?;
    let terms = system.memory().alloc_from("terms", &[1_u32, 2])?;
    let mut copies = system.memory().alloc_from("copies", &[10_u32, 20])?;
    let mut earlier = Snapshot::new(system.memory(), "earlier", 2)?;
    earlier.capture(&copies);
    let mut sums = Pool::<u32>::new(system.memory(), "sums", 8)?;
    let handles = [sums.spawn(&100)?, sums.spawn(&0)?, sums.spawn(&200)?];
    sums.despawn(handles[1]);

    for lends_mutably in [false, true] {
        let mut stage = Stage::update();
        let copy = if lends_mutably { stage.add(&mut copies) } else { stage.add(&copies) };
        let group = Group::new(&sum_type)
            .stream("a", stage.add(&terms))
            .stream("b", stage.add(&earlier))
            .stream("sum", stage.add(&mut sums))
            .stream("copy", copy);
        assert_eq!(stage.add(group).is_ok(), lends_mutably);
        system.run(stage)?;
        system.end_frame(&mut ());
    }
    assert_eq!(copies.to_vec(), [111, 222]);
    assert_eq!(handles.map(|handle| sums.get(handle)), [Some(111), None, Some(222)]);
    Ok(())
}
