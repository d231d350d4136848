//! Pools and their handles.

use std::collections::HashMap;

use spu_jobs::{Ea, Group, Handle, JobSystem, Pool, Result, SpuData, Stage, Stream, UpdateHandle};

use crate::{each, system};

#[derive(SpuData)]
struct Split {
    half: u32,
}

fn run<G>(system: &mut JobSystem<G>, update: &UpdateHandle, pool: &mut Pool<u32>) -> Result<()> {
    let mut stage = Stage::update();
    let live = pool.stream(&mut stage);
    stage.add(Group::new(update).stream("it", live))?;
    system.run(stage).map(drop)
}

fn values(pool: &Pool<u32>) -> Vec<u32> {
    pool.iter().map(|(_, value)| value).collect()
}

#[test]
fn a_dead_handle_finds_nothing_when_its_slot_is_used_again() -> Result<()> {
    let mut pool = Pool::new(system::<()>().memory(), "one", 1)?;
    assert!(!pool.contains(Handle::NULL) && !pool.contains(Ea::NULL));
    let old = pool.spawn(&1u32)?;
    let address = pool.address(old);
    assert_eq!((pool.despawn(old), pool.get(address)), (Some(1), None));
    let new = pool.spawn(&2)?;
    assert_eq!((new.index(), pool.find(address)), (old.index(), None));
    assert_eq!((pool.get(old), pool.address(old)), (None, Ea::NULL));
    assert_eq!((pool.update(old, |it| *it = 9), pool.despawn(old)), (None, None));
    assert_eq!((pool.get(Handle::NULL), pool.get(new)), (None, Some(2)));
    Ok(())
}

#[test]
fn a_full_pool_says_so_and_overwrites_nothing() -> Result<()> {
    let mut pool = Pool::new(system::<()>().memory(), "bolts", 2)?;
    let first = pool.spawn(&1)?;
    pool.spawn(&2)?;
    let error = pool.spawn(&3).unwrap_err();
    assert_eq!(error.to_string(), "pool `bolts` is full: it holds 2 instances");
    assert_eq!(values(&pool), [1, 2]);
    pool.despawn(first);
    pool.spawn(&3)?;
    assert_eq!(values(&pool), [3, 2]);
    Ok(())
}

#[test]
fn the_stream_is_the_live_members_as_they_come_and_go() -> Result<()> {
    let mut system = system::<()>();
    let age = system.register(each::<u32>("u32", "++*it;"))?;
    let mut pool = Pool::new(system.memory(), "ages", 300)?;
    let (mut random, mut model) = (fastrand::Rng::with_seed(4), HashMap::new());
    // It starts empty, fills up, and drains.
    for (spawns, despawn_share) in [(0, 0), (300, 0), (0, 30), (50, 50), (1, 0), (0, 100), (7, 0)] {
        for _ in 0..spawns {
            let value = random.u32(..1000);
            model.insert(pool.spawn(&value)?, value);
        }
        let doomed: Vec<_> = pool.handles().filter(|_| random.u32(..100) < despawn_share).collect();
        let last: Vec<_> = doomed.iter().map(|&it| (it, pool.despawn(it))).collect();
        run(&mut system, &age, &mut pool)?;
        for (handle, value) in last {
            assert_eq!(model.remove(&handle), value);
            assert_eq!(Some(pool.buffer().get(handle.index())), value, "a dead slot is left alone");
        }
        model.values_mut().for_each(|value| *value += 1);
        assert_eq!(
            (pool.iter().collect::<HashMap<_, _>>(), pool.len()),
            (model.clone(), model.len())
        );
    }
    Ok(())
}

#[test]
fn command_handlers_spawn_and_despawn() -> Result<()> {
    let mut system = system();
    let body = "if (*it > 1) send_Split(self, (Split){*it / 2});";
    let split = system.register(each::<u32>("u32", body).command::<Split>())?;
    system.on_command(|pool: &mut Pool<u32>, sender, Split { half }| {
        assert_eq!(pool.despawn(sender), Some(2 * half));
        assert!(pool.spawn(&half).is_ok() && pool.spawn(&half).is_ok());
    });
    let mut pool = Pool::new(system.memory(), "rocks", 64)?;
    pool.spawn(&64)?;
    for count in [2, 4, 8, 16, 32, 64, 64] {
        run(&mut system, &split, &mut pool)?;
        system.end_frame(&mut pool);
        assert_eq!(values(&pool), vec![64 / count as u32; count]);
    }
    Ok(())
}

#[test]
fn a_dead_senders_command_does_not_reach_the_next_in_its_slot() -> Result<()> {
    let mut system = system();
    let body = "send_Split(self, (Split){*it + 10}); send_Split(self, (Split){99});";
    let twice = system.register(each::<u32>("u32", body).command::<Split>())?;
    system.on_command(|pool: &mut Pool<u32>, sender, Split { half }| {
        if pool.despawn(sender).is_some() {
            pool.spawn(&half).unwrap();
        }
    });
    let mut pool = Pool::new(system.memory(), "heirs", 3)?;
    let [_, gap, _] = [1, 2, 3].map(|value| pool.spawn(&value).unwrap());
    pool.despawn(gap);
    for expected in [[11, 13], [21, 23]] {
        run(&mut system, &twice, &mut pool)?;
        system.end_frame(&mut pool);
        assert_eq!(values(&pool), expected);
    }
    Ok(())
}

#[test]
fn a_handle_finds_nothing_in_any_other_pool() -> Result<()> {
    let system = system::<()>();
    let mut stored = system.memory().alloc::<Handle<u32>>("stored", 1)?;
    let new_pool = || Pool::<u32>::new(system.memory(), "pool", 1);
    let (mut pools, mut handles) = ([new_pool()?, new_pool()?], Vec::new());
    for round in 0..200 {
        if round % 50 == 49 {
            pools[0] = new_pool()?;
        }
        let pool = &mut pools[round % 3 % 2];
        pool.despawn(pool.handle_at(0).unwrap_or_default());
        let handle = pool.spawn(&1)?;
        assert!(handles.iter().all(|&earlier| pool.despawn(earlier).is_none()));
        stored.set(0, &handle);
        assert_eq!(pool.find(stored.get(0)), Some(handle));
        handles.extend([handle, stored.get(0)]);
    }
    Ok(())
}

#[test]
fn two_systems_make_the_same_handles_and_do_not_take_each_others() -> Result<()> {
    let [mut ours, mut theirs] =
        [(); 2].map(|()| Pool::<u32>::new(system::<()>().memory(), "pool", 1).unwrap());
    let (our, their) = (ours.spawn(&1)?, theirs.spawn(&2)?);
    assert_eq!(format!("{our:?}"), format!("{their:?}"), "runs are repeatable");
    assert_eq!((ours.despawn(their), ours.get(our)), (None, Some(1)));
    Ok(())
}

#[test]
fn a_loan_does_not_pass_for_another_buffer_at_its_address() -> Result<()> {
    let (mut ours, theirs) = (system::<()>(), system::<()>());
    let update = ours.register(each::<u32>("u32", "++*it;"))?;
    let mut buffer = ours.memory().alloc::<u32>("ours", 4)?;
    let mut foreign = theirs.memory().alloc::<u32>("theirs", 4)?;
    assert_eq!(buffer.address(0), foreign.address(0));
    let loan = Stage::update().lend_mut(&mut foreign);
    let mut stage = Stage::update();
    stage.lend_mut(&mut buffer);
    let error = stage.add(Group::new(&update).stream("it", Stream::direct(loan))).unwrap_err();
    assert!(error.to_string().contains("lent to another stage"), "{error}");
    Ok(())
}
