//! A game's mistakes in Rust end in an error that names the fix, and each has a way to say it is meant.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

use spu_jobs::{
    Access, Buffer, Combine, Config, Ea, Group, Instance, JobSystem, Pool, Result, Snapshot,
    SpuData, Stage, StageReport, Stream, UpdateHandle, UpdateType, Updater,
};

use crate::{each, fragment, system};

#[track_caller]
fn refused(result: Result<impl Debug>, words: &[&str]) {
    let error = result.expect_err(words[0]).to_string();
    assert!(words.iter().all(|words| error.contains(words)), "{error}");
}

struct Counters {
    system: JobSystem,
    count: UpdateHandle,
    numbers: Buffer<u32>,
}

impl Counters {
    fn new(mut system: JobSystem) -> Result<Counters> {
        let count = system.register(each::<u32>("u32", "++*it;"))?;
        let numbers = system.memory().alloc("numbers", 100)?;
        Ok(Counters { system, count, numbers })
    }

    fn kick<'a>(&'a mut self, mut stage: Stage<'a>) -> Result<spu_jobs::Running<'a>> {
        let numbers = stage.add(&mut self.numbers).range(0..1);
        stage.add(Group::new(&self.count).stream("it", numbers))?;
        self.system.kick(stage)
    }

    fn run(&mut self, stage: Stage<'static>) -> Result<StageReport> {
        self.kick(stage)?.wait()
    }
}

#[test]
fn an_updater_must_have_work_for_its_stage() -> Result<()> {
    let Counters { count, numbers, .. } = Counters::new(system())?;
    let add = |updater: &Updater, stage: Stage<'static>| {
        let mut stage: Stage<'_> = stage;
        stage.lend(&numbers);
        updater.add_to(&mut stage, |group, _| group)
    };
    let mut updater = Updater::new().update(count.clone());
    refused(add(&updater, Stage::update()), &["`regroup`"]);
    updater.regroup(0, [Instance::new(0)]);
    refused(add(&updater, Stage::named("ai")), &["`ai`", "only for `update`", "fragment(\"ai\""]);
    assert!(!updater.serves(&Stage::named("ai")) && updater.serves(&Stage::update()));
    add(&updater, Stage::preupdate())?;

    let mut thinker = Updater::new().fragment("think", None, count);
    thinker.regroup(0, []);
    refused(add(&thinker, Stage::update()), &["only for `think`"]);
    add(&thinker, Stage::named("think"))
}

#[test]
fn a_dropped_kick_is_the_next_ones_error() -> Result<()> {
    let mut game = Counters::new(system())?;
    drop(game.kick(Stage::named("lost"))?);
    game.system.end_frame(&mut ());
    refused(game.run(Stage::update()), &["stage `lost`", "frame 0", "`wait`"]);
    game.kick(Stage::update())?.abandon();
    game.run(Stage::update())?;
    assert_eq!(game.numbers.get(0), 1);
    Ok(())
}

#[test]
fn a_mistake_of_the_last_frame_is_a_panic_unless_that_frame_never_ended() -> Result<()> {
    for ends_frame in [false, true] {
        let mut game = Counters::new(system())?;
        drop(game.kick(Stage::update())?);
        if ends_frame {
            game.system.end_frame(&mut ());
        }
        let panic = catch_unwind(AssertUnwindSafe(|| drop(game))).err();
        let message = panic.and_then(|panic| panic.downcast::<String>().ok());
        assert_eq!(message.is_some_and(|it| it.contains("then dropped")), ends_frame);
    }
    Ok(())
}

#[test]
fn a_report_must_be_combined_if_it_has_changes() -> Result<()> {
    #[derive(SpuData, Default)]
    struct Total {
        sum: u32,
    }
    let mut system = system::<()>();
    let declaration = UpdateType::new("sum").common::<Total>("odd").common::<Total>("even");
    let sum = declaration
        .combine("odd", Total::SUM, Combine::Add)
        .combine("even", Total::SUM, Combine::Add)
        .stream::<u32>("it", Access::Read)
        .source(
            "sum.c",
            &fragment(
                "Total *odd, Total *even, const u32 *it",
                "(*it & 1 ? odd : even)->sum += *it;",
            ),
        );
    let sum = system.register(sum)?;
    let run = |numbers: &[u32]| {
        let numbers = system.memory().alloc_from("numbers", numbers)?;
        let mut stage = Stage::update();
        let group =
            Group::new(&sum).common("odd", &Total::default()).common("even", &Total::default());
        let group = group.stream("it", stage.add(&numbers));
        stage.add(group)?;
        system.run(stage)
    };
    let mut total = Total::default();
    run(&[0])?;
    run(&[1, 2])?.discard();
    run(&[1])?.combine(&sum, "odd", &mut total)?;
    let kept = run(&[3])?.clone();
    run(&[1, 2])?.combine(&sum, "odd", &mut total)?;
    refused(run(&[0]), &["jobs of `sum`", "block `even`", "`StageReport::combine`"]);
    kept.combine(&sum, "odd", &mut total)?;
    drop(kept);
    run(&[0])?;
    assert_eq!(total.sum, 5);
    Ok(())
}

#[test]
fn a_snapshot_must_be_this_frames() -> Result<()> {
    let Counters { system, mut numbers, .. } = Counters::new(system())?;
    let mut snapshot = Snapshot::new(system.memory(), "last", numbers.len())?;
    let frame = |snapshot: &Snapshot<u32>| {
        let stages =
            [Stage::update(), Stage::postupdate()].into_iter().try_for_each(|mut stage| {
                let _ = stage.add(snapshot);
                system.run(stage).map(drop)
            });
        system.end_frame(&mut ());
        stages
    };
    refused(frame(&snapshot), &["snapshot `last`", "no `capture` yet"]);
    snapshot.capture(&numbers);
    frame(&snapshot)?;
    frame(&snapshot)?;
    numbers.set(99, &1);
    refused(frame(&snapshot), &["in frame 3", "since its use in frame 2"]);
    snapshot.keep();
    frame(&snapshot)?;
    frame(&snapshot)
}

#[test]
fn a_frame_must_end() -> Result<()> {
    let mut game = Counters::new(system())?;
    for (stage, most) in [(Stage::update as fn() -> _, 32), (|| Stage::named("think"), 512)] {
        for _ in 0..2 {
            for _ in 0..most {
                game.run(stage())?;
            }
            refused(game.run(stage()), &["never ends", "`JobSystem::end_frame`"]);
            game.run(stage().repeated())?;
            game.system.end_frame(&mut ());
        }
    }
    // Other instances are no repeat.
    for first in 0..100 {
        let mut stage = Stage::update();
        let one = stage.add(&mut game.numbers).range(first..first + 1);
        stage.add(Group::new(&game.count).stream("it", one))?;
        game.system.run(stage)?;
    }
    Ok(())
}

#[test]
fn without_checks_a_kick_refuses_none_of_these() -> Result<()> {
    let mut game = Counters::new(JobSystem::new(Config::default().threads(1).check(false))?)?;
    drop(game.kick(Stage::update())?);
    for _ in 0..40 {
        game.run(Stage::update())?;
    }
    assert_eq!(game.numbers.get(0), 40);
    Ok(())
}

#[derive(SpuData)]
struct Hunter {
    prey: Ea<u32>,
}

#[test]
fn a_stream_may_not_follow_a_despawned_member() -> Result<()> {
    let mut system = system::<()>();
    let hunt = UpdateType::new("hunt").stream::<Hunter>("hunter", Access::Read);
    let hunt = hunt.stream::<u32>("prey", Access::Read);
    let hunt = system
        .register(hunt.source("hunt.c", &fragment("const Hunter *h, const u32 *prey", "")))?;
    // The slot is vacant, or others have been spawned since: with room to spare, and without.
    for (capacity, spawns) in [(2, 0), (9, 5), (2, 1)] {
        let mut herd = Pool::<u32>::new(system.memory(), "herd", capacity)?;
        let [spared, doomed] = [herd.spawn(&1)?, herd.spawn(&2)?];
        let hunters = [herd.address(spared), Ea::NULL, herd.address(doomed)];
        let hunters =
            system.memory().alloc_from("hunters", &hunters.map(|prey| Hunter { prey }))?;
        let run = |herd: &mut Pool<u32>, is_read_only| {
            let mut stage = Stage::named("hunt");
            if is_read_only {
                stage.lend(herd.buffer());
            } else {
                herd.lend_mut(&mut stage);
            }
            let group = Group::new(&hunt).stream("hunter", stage.add(&hunters));
            stage.add(group.stream("prey", Stream::follow("hunter", Hunter::PREY)))?;
            system.run(stage)
        };
        run(&mut herd, false)?;
        herd.despawn(doomed);
        for _ in 0..spawns {
            herd.spawn(&3)?;
        }
        for is_read_only in [false, true] {
            refused(
                run(&mut herd, is_read_only),
                &["stream `prey`", "instance 2", "pool `herd`", "despawned"],
            );
        }
        assert_eq!([0, 2].map(|n| herd.get(hunters.get(n).prey)), [Some(1), None]);
    }
    Ok(())
}

#[test]
fn a_dead_members_address_or_index_is_nobody_elses() -> Result<()> {
    let Counters { system, count, .. } = Counters::new(system())?;
    let mut pool = Pool::<u32>::new(system.memory(), "one", 1)?;
    let first = pool.spawn(&1)?;
    let dead = pool.address(first);
    pool.despawn(first);
    let run = |pool: &mut Pool<u32>, address: Option<Ea<u32>>| {
        let mut stage = Stage::update();
        let by_index = stage.add(pool).indexed(&[0]);
        let stream = address.map_or(by_index, |address| Stream::indirect(&[address]));
        stage.add(Group::new(&count).stream("it", stream))?;
        system.run(stage)
    };
    refused(run(&mut pool, None), &["pool `one`", "`regroup`"]);

    let second = pool.spawn(&2)?;
    let live = pool.address(second);
    assert_eq!((live.address(), pool.despawn(dead)), (dead.address(), None));
    refused(run(&mut pool, Some(dead)), &["despawned"]);
    run(&mut pool, Some(live))?;
    assert_eq!(pool.get(Ea::new(live.address())), Some(3));
    Ok(())
}
