//! One updater for a type, with a fragment for each stage or AI state.

use spu_jobs::{Buffer, Instance, JobSystem, Result, Stage, Stream, UpdateHandle, Updater};

use crate::{each, system};

/// A fragment that appends `digit` to its instance.
fn append(system: &mut JobSystem, digit: u32) -> Result<UpdateHandle> {
    system.register(each::<u32>("u32", &format!("*it = *it * 10 + {digit};")))
}

fn bound<'a, S: Copy + Ord>(
    mut stage: Stage<'a>,
    updater: &Updater<S>,
    all: &'a mut Buffer<u32>,
) -> Result<Stage<'a>> {
    let all = Stream::direct(stage.lend_mut(all));
    updater.add_to(&mut stage, |group, it| group.stream("it", all.clone().indexed(it.indices)))?;
    Ok(stage)
}

#[test]
fn each_stage_and_state_gets_its_fragment() -> Result<()> {
    let mut system = system();
    let mut updater = Updater::new()
        .preupdate(append(&mut system, 1)?)
        .state('a', append(&mut system, 2)?)
        .update(append(&mut system, 3)?)
        .fragment("think", Some('c'), append(&mut system, 4)?)
        .postupdate(append(&mut system, 5)?);
    let mut all = system.memory().alloc("all", 4)?;
    for (states, expected) in [("abca", [125, 135, 1345, 125]), ("caab", [1345, 125, 125, 135])] {
        all.copy_from(0, &[0; 4]);
        updater.regroup(0, states.chars().enumerate().map(|(n, it)| Instance::in_state(n, it)));
        for stage in
            [Stage::preupdate(), Stage::update(), Stage::named("think"), Stage::postupdate()]
        {
            system.run(bound(stage, &updater, &mut all)?)?;
        }
        assert_eq!(all.to_vec(), expected);
    }
    Ok(())
}

#[test]
fn instances_are_grouped_by_state_and_sorted_by_key() -> Result<()> {
    let mut system = system::<()>();
    let place = system.register(each::<u32>("u32", "*it = self->info->m_first + self->index;"))?;
    let mut updater = Updater::new().update(place);
    let instances = [(1, 5), (0, 9), (1, 2), (0, 3), (1, 5), (1, 0)].into_iter().enumerate();
    updater
        .regroup(0, instances.map(|(n, (state, key))| Instance::in_state(n, state).sort_key(key)));
    let groups: Vec<_> = updater.groups().map(|it| (it.state, it.indices, it.packed)).collect();
    assert_eq!(groups, [(0, &[3, 1][..], 0..2), (1, &[5, 2, 0, 4][..], 2..6)]);

    let mut places = system.memory().alloc("places", 6)?;
    system.run(bound(Stage::update(), &updater, &mut places)?)?;
    assert_eq!(places.to_vec(), [2, 1, 1, 0, 3, 0]);
    Ok(())
}

#[test]
fn a_sleeper_costs_no_transfer_and_wakes_at_its_frame() -> Result<()> {
    // The instances after a frame, and the traffic that it took.
    let frame = |frame: u32, sleepers: usize| -> Result<_> {
        let mut system = system();
        let mut updater = Updater::new().update(append(&mut system, 1)?);
        let mut all = system.memory().alloc("all", 100 + sleepers)?;
        let wake_frame = |n| if n < 100 { 1 } else { 5 };
        updater
            .regroup(frame, (0..all.len()).map(|n| Instance::new(n).asleep_until(wake_frame(n))));
        system.run(bound(Stage::update(), &updater, &mut all)?)?;
        let traffic = system.simulator().stats().total();
        Ok((all.iter().sum::<u32>(), updater.asleep(), traffic.transfers, traffic.bytes))
    };
    assert_eq!(frame(0, 900)?, (0, 1000, 0, 0));
    let (_, _, transfers, bytes) = frame(4, 0)?;
    assert_eq!(frame(4, 900)?, (100, 900, transfers, bytes));
    let woken = frame(5, 900)?;
    assert!((woken.0, woken.1) == (1000, 0) && woken.3 > bytes);
    Ok(())
}

#[test]
fn the_ppu_updates_the_states_without_a_fragment_meanwhile() -> Result<()> {
    let mut system = system();
    let mut updater = Updater::new().state(true, append(&mut system, 1)?);
    let (mut all, mut scripted) = (system.memory().alloc("all", 3000)?, Vec::new());
    updater.regroup(0, (0..3000).map(|n| Instance::in_state(n, n % 1000 != 0)));

    let mut running = system.kick(bound(Stage::update(), &updater, &mut all)?)?;
    scripted.extend(updater.groups().filter(|it| !it.state).flat_map(|it| it.indices.to_vec()));
    running.ppu_work("scripts", 2000);
    let stage = running.wait()?;

    assert_eq!((scripted, all.iter().sum::<u32>()), (vec![0, 1000, 2000], 2997));
    assert!(stage.cycles > 2000);
    assert_eq!(system.end_frame(&mut ()), stage.cycles, "the PPU's work is hidden");
    Ok(())
}
