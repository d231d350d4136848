//! A group that is one job.

use std::num::NonZero;

use spu_jobs::{Access, FragmentTest, Group, SpuData, Stage, UpdateType};

use crate::{assert_refused, on_both_engines, updating};

fn running_total() -> UpdateType {
    let update = UpdateType::new("total").one_job().stream::<u32>("n", Access::ReadWrite);
    updating(update, "u32 *n", "static u32 sum; *n = sum += *n;")
}

#[test]
fn one_job_sees_every_instance_in_order_whatever_the_batch_size() {
    on_both_engines(|system| {
        let total = system.register(running_total().batch(3))?;
        system.set_batch(NonZero::new(2));
        for count in [0, 1, 25, 1025, 20_000] {
            let mut numbers = system.memory().alloc_from("n", &vec![1_u32; count])?;
            let mut stage = Stage::update();
            let stream = stage.add(&mut numbers);
            stage.add(Group::new(&total).stream("n", stream))?;
            assert_eq!(system.run(stage)?.jobs, 1);
            assert!(numbers.iter().eq(1..=count as u32));
        }
        Ok(())
    });
}

#[test]
fn a_type_without_streams_has_one_instance() {
    #[derive(SpuData, Debug, PartialEq)]
    struct Plan {
        goal: u32,
    }
    let plan = UpdateType::new("plan").table::<u32>("goals").command::<Plan>();
    let plan = updating(plan, "const u32 *goals", "send_Plan(self, (Plan){goals[1]});");
    let run = |update| FragmentTest::new(update).frames(2).table("goals", &[4_u32, 5]).run();
    assert_refused(run(plan.clone()), "or none and be `one_job`");
    let commands = run(plan.one_job()).unwrap().commands();
    assert_eq!(commands, [(0, Plan { goal: 5 }), (0, Plan { goal: 5 })]);
}

#[test]
fn a_group_too_large_for_one_job_is_refused() {
    let run = FragmentTest::new(running_total()).stream("n", &mut vec![0_u32; 30_000]).run();
    assert_refused(run, "a group of it has 30000 instances, and its one job has room for");
}
