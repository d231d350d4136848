//! Atomic allocators and direct data.

use spu_jobs::glam::UVec4;
use spu_jobs::{
    AtomicPool, Buffer, Config, Ea, Group, JobSystem, Result, SpuData, Stage, StageReport,
    UpdateHandle, UpdateType,
};

use crate::{assert_fault, assert_refused, each, over, run, system};

#[derive(SpuData, Clone, Copy, Debug, Default, PartialEq)]
#[spu(align = 16)]
struct State {
    owner: u32,
    age: u32,
}

/// Instances that each hold the address of a [`State`].
struct Owners {
    system: JobSystem,
    update_type: UpdateHandle,
    addresses: Buffer<Ea<State>>,
    pool: AtomicPool<State>,
}

fn owner_type(body: &str) -> UpdateType {
    let place = "#define place (self->info->m_first + self->index)";
    let update_type = over::<Ea<State>>().pool::<State>("pool");
    each(update_type, "u32 *it, pool_writer_t *pool", &format!("{place}\n---\n{body}"))
}

const FORWARD: &str = "State state = {place, 0};
    pool_get(pool->pool, &state, it, 1, self->tag); gt->dma_wait(self->tag);
    state.age++;
    *(State *)pool_forward(pool, it) = state;";

/// Slide 63, with an allocation for each instance.
const FORWARD_SINGLY: &str = "State state = {place, 0};
    if (*it) gt->dma_get(&state, *it, sizeof state, self->tag), gt->dma_wait(self->tag);
    state.age++;
    if (pool_allocate(pool->pool, 1, it)) gt->dma_put(&state, *it, sizeof state, self->tag), gt->dma_wait(self->tag);";

impl Owners {
    fn new(mut system: JobSystem, body: &str, count: usize, capacity: usize) -> Result<Owners> {
        let update_type = system.register(owner_type(body))?;
        let addresses = system.memory().alloc("addresses", count)?;
        let pool = AtomicPool::new(system.memory(), "states", capacity)?;
        Ok(Owners { system, update_type, addresses, pool })
    }

    fn frame(&mut self) -> Result<StageReport> {
        self.pool.flip();
        let mut stage = Stage::update();
        let group = Group::new(&self.update_type).pool("pool", self.pool.lend(&mut stage));
        let report = run(&mut self.system, stage, group, &mut self.addresses);
        self.system.end_frame(&mut ());
        report
    }

    /// Each instance's state, which must be its own.
    fn ages(&self) -> Vec<Option<u32>> {
        let age = |(address, owner): (Ea<State>, u32)| {
            let state = (!address.is_null()).then(|| self.pool.get(address).unwrap())?;
            assert_eq!(state.owner, owner);
            Some(state.age)
        };
        self.addresses.iter().zip(0..).map(age).collect()
    }
}

#[test]
fn state_moves_to_a_fresh_slot_each_frame() -> Result<()> {
    for (spus, body) in [(1, FORWARD), (8, FORWARD), (64, FORWARD), (8, FORWARD_SINGLY)] {
        let mut owners = Owners::new(system(spus), body, 1001, 1001)?;
        for age in 1..=3 {
            let before = owners.addresses.to_vec();
            owners.frame()?;
            assert_eq!(owners.ages(), [Some(age); 1001]);
            assert_eq!((owners.pool.len(), owners.pool.refused()), (1001, 0));
            assert!(before.iter().all(|&old| owners.pool.get(old).is_none()));
        }
    }
    Ok(())
}

#[test]
fn a_batch_at_a_time_is_faster_than_singly() -> Result<()> {
    let cycles =
        |body| Ok::<_, spu_jobs::Error>(Owners::new(system(6), body, 3000, 3000)?.frame()?.cycles);
    let (batched, single) = (cycles(FORWARD)?, cycles(FORWARD_SINGLY)?);
    assert!(4 * batched < single, "{batched}, {single}");
    Ok(())
}

#[test]
fn host_threads_do_not_change_who_gets_which_slot() -> Result<()> {
    let mut results = Vec::new();
    for threads in [1, 2, 5] {
        let system = JobSystem::new(Config::default().threads(threads))?;
        let mut owners = Owners::new(system, FORWARD_SINGLY, 300, 250)?;
        results.push((
            owners.frame()?.cycles,
            owners.frame()?.cycles,
            owners.system.memory().digest(),
        ));
    }
    assert!(results.iter().all(|result| *result == results[0]));
    Ok(())
}

#[test]
fn an_instance_whose_fragment_stops_is_freed() -> Result<()> {
    let mut owners = Owners::new(system(4), FORWARD, 100, 100)?;
    owners.frame()?;
    let all = owners.addresses.to_vec();
    owners.addresses = owners.system.memory().alloc_from("the first", &all[..30])?;
    owners.frame()?;
    assert_eq!((owners.pool.len(), owners.ages()), (30, vec![Some(2); 30]));

    owners.addresses.set(0, &all[99]);
    assert_fault(
        owners.frame(),
        "bad-call",
        Some(2),
        "not a slot that the pool gave out in the last frame",
    );
    Ok(())
}

#[test]
fn a_full_pool_is_reported_and_overwrites_nothing() -> Result<()> {
    for body in [FORWARD, FORWARD_SINGLY] {
        for capacity in [0, 1, 333] {
            let mut owners = Owners::new(system(6), body, 500, capacity)?;
            for _ in 0..2 {
                owners.frame()?;
                assert_eq!((owners.pool.len(), owners.pool.refused()), (capacity, 500 - capacity));
                assert_eq!(owners.ages().iter().flatten().count(), capacity);
            }
            assert_eq!(owners.pool.push(&State::default()), None);
            assert_eq!(owners.pool.refused(), 501 - capacity);
        }
    }
    Ok(())
}

#[test]
fn a_request_of_any_size_gets_what_is_left() -> Result<()> {
    let body = "u32 ea; assert(pool_allocate(pool->pool, 3, it) == 3 && pool_allocate(pool->pool, 0, &ea) == 0 && !ea);
        assert(pool_allocate(pool->pool, ~0u, &ea) == 7 && ea == *it + 3 * sizeof(State));
        assert(pool_allocate(pool->pool, ~0u, &ea) == 0 && !ea);";
    let mut owners = Owners::new(system(1), body, 1, 10)?;
    owners.frame()?;
    assert_eq!((owners.pool.len(), owners.pool.refused()), (10, u32::MAX as usize));
    Ok(())
}

#[test]
fn the_ppu_can_inject_and_patch_state() -> Result<()> {
    let mut owners = Owners::new(system(2), FORWARD, 2, 2)?;
    let address = owners.pool.push(&State { owner: 1, age: 50 }).unwrap();
    owners.addresses.set(1, &address);
    owners.frame()?;
    assert_eq!(owners.pool.update(owners.addresses.get(0), |state| state.age = 20), Some(()));
    owners.frame()?;
    assert_eq!(owners.ages(), [Some(21), Some(52)]);
    Ok(())
}

#[test]
fn a_faulted_frame_loses_no_state() -> Result<()> {
    let body = format!("{FORWARD} assert(frame != 1 || place != 150);");
    let mut owners = Owners::new(system(3), &body, 200, 200)?;
    owners.frame()?;
    assert_fault(owners.frame(), "halt", Some(4), "");
    owners.frame()?;
    assert_eq!(owners.ages(), [Some(2); 200]);
    Ok(())
}

#[test]
fn the_last_frames_half_is_read_only() -> Result<()> {
    let body = format!("if (*it) gt->dma_put(self->work_buffer, *it, 16, self->tag);\n{FORWARD}");
    let mut owners = Owners::new(system(1), &body, 1, 1)?;
    owners.frame()?;
    assert_fault(owners.frame(), "bad-address", Some(1), "states");
    Ok(())
}

#[test]
fn slots_may_be_larger_than_a_transfer_and_hold_each_others_addresses() -> Result<()> {
    type Large = [UVec4; 1100];
    let body = "vec_uint4 *slot = pool_add(large);
        slot[0] = spu_splats(0u), slot[1099] = spu_splats(*it);
        *(State *)pool_forward(small, (u32 *)slot) = (State){*it};";
    let declaration = over::<u32>().pool::<Large>("large").pool::<State>("small");
    let mut system = system::<()>(3);
    let parameters = "u32 *it, pool_writer_t *large, pool_writer_t *small";
    let update_type = system.register(each(declaration, parameters, body))?;
    let mut numbers = system.memory().alloc_from("numbers", &Vec::from_iter(0..50_u32))?;
    let mut large = AtomicPool::<Large>::new(system.memory(), "large", 50)?;
    let mut small = AtomicPool::<State>::new(system.memory(), "small", 50)?;

    let mut stage = Stage::update();
    let group = Group::new(&update_type).pool("large", large.lend(&mut stage));
    let group = group.pool("small", small.lend(&mut stage));
    run(&mut system, stage, group, &mut numbers)?;
    assert_eq!(large.len(), 50);
    assert!(large.iter().all(|slot| small.get(Ea::new(slot[0].x)).unwrap().owner == slot[1099].x));
    Ok(())
}

#[test]
fn a_missing_or_mistyped_pool_is_refused() -> Result<()> {
    let Owners { mut system, update_type, mut addresses, .. } =
        Owners::new(system(1), FORWARD, 1, 1)?;
    assert_refused(crate::update(&mut system, &update_type, &mut addresses), "`pool`");
    let mut other = AtomicPool::<UVec4>::new(system.memory(), "other", 1)?;
    let mut stage = Stage::update();
    let group = Group::new(&update_type).pool("pool", other.lend(&mut stage));
    assert_refused(run(&mut system, stage, group, &mut addresses), "AtomicPool<State>");
    Ok(())
}

#[test]
fn an_address_that_has_slept_is_a_fault_and_not_anothers_slot() -> Result<()> {
    let mut owners = Owners::new(system(1), FORWARD, 2, 2)?;
    owners.frame()?;
    let old = owners.addresses.get(0);
    for _ in 0..100 {
        owners.frame()?;
        let current = owners.addresses.get(1);
        assert_eq!(owners.pool.get(old), None);
        owners.addresses.set(1, &old);
        assert_fault(owners.frame(), "bad-call", Some(2), "not a slot that the pool gave out");
        owners.addresses.set(1, &current);
    }
    Ok(())
}

#[test]
fn a_large_pool_rests_its_halves_too() -> Result<()> {
    let mut owners = Owners::new(system(1), FORWARD, 2, 600_000)?;
    owners.frame()?;
    let old = owners.addresses.get(0);
    for _ in 0..12 {
        owners.frame()?;
        assert_eq!(owners.pool.get(old), None);
    }
    Ok(())
}

#[test]
fn a_pool_that_is_not_flipped_is_refused_unless_it_is_kept() -> Result<()> {
    let Owners { mut system, update_type, mut addresses, mut pool } =
        Owners::new(system(1), "*(State *)pool_add(pool) = (State){1, 2};", 1, 9)?;
    let mut frame = |pool: &mut AtomicPool<State>| {
        let mut stage = Stage::update();
        let group = Group::new(&update_type).pool("pool", pool.lend(&mut stage));
        let report = run(&mut system, stage, group, &mut addresses);
        system.end_frame(&mut ());
        report
    };
    frame(&mut pool)?;
    assert_refused(
        frame(&mut pool),
        "atomic pool `states` is used in frame 1, and has had no `flip`",
    );
    pool.keep();
    frame(&mut pool)?;
    frame(&mut pool)?;
    assert_eq!(pool.len(), 3);
    Ok(())
}

#[test]
fn a_loan_from_an_earlier_frame_is_refused() -> Result<()> {
    let Owners { mut system, update_type, mut addresses, mut pool } =
        Owners::new(system(1), FORWARD, 1, 1)?;
    let mut stage = Stage::update();
    let old = pool.lend(&mut stage);
    run(&mut system, stage, Group::new(&update_type).pool("pool", old), &mut addresses)?;
    pool.flip();
    let mut stage = Stage::update();
    pool.lend(&mut stage);
    let result =
        run(&mut system, stage, Group::new(&update_type).pool("pool", old), &mut addresses);
    assert_refused(result, "pool `pool` was lent to another stage");
    Ok(())
}
