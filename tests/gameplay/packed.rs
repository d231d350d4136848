//! Packed arrays, and the flags that become events.

use spu_jobs::{
    Flags, Group, JobSystem, Pack, PackedArray, Pool, Result, SpuData, Stage, UpdateHandle,
};

use crate::{each, system};

#[derive(SpuData, Clone, Copy, Debug, PartialEq)]
enum Alarm {
    Even = 1,
    Large = 1 << 9,
}

#[derive(SpuData, Clone, Copy, Debug, PartialEq)]
struct Gauge {
    level: u32,
    alarms: Flags<Alarm>,
}

/// It holds its level in a form that no SPU could use.
struct Tank {
    level: String,
    unpacked: u32,
}

impl Pack for Tank {
    type Packed = Gauge;

    fn pack(&self) -> Gauge {
        Gauge { level: self.level.parse().unwrap(), alarms: Flags::NONE }
    }

    fn unpack(&mut self, gauge: Gauge) {
        *self = Tank { level: gauge.level.to_string(), unpacked: self.unpacked + 1 };
    }
}

const FILL: &str = "it->level++;
    if (it->level % 2 == 0) it->alarms |= Alarm_Even;
    if (it->level > 100) it->alarms |= Alarm_Large;
    if (it->level == 666) it->alarms |= 4;";

fn tanks(levels: impl IntoIterator<Item = u32>) -> Vec<Tank> {
    levels.into_iter().map(|level| Tank { level: level.to_string(), unpacked: 0 }).collect()
}

fn rig() -> Result<(JobSystem, UpdateHandle, PackedArray<Gauge>)> {
    let mut system = system();
    let fill = system.register(each::<Gauge>("Gauge", FILL))?;
    let packed = PackedArray::new(system.memory(), "tanks")?;
    Ok((system, fill, packed))
}

fn run(system: &mut JobSystem, fill: &UpdateHandle, packed: &mut PackedArray<Gauge>) -> Result<()> {
    let mut stage = Stage::update();
    let gauges = packed.stream(&mut stage);
    stage.add(Group::new(fill).stream("it", gauges))?;
    system.run(stage).map(drop)
}

#[test]
fn the_hooks_run_once_for_each_object_that_is_packed() -> Result<()> {
    let (mut system, fill, mut packed) = rig()?;
    let (mut tanks, mut random) = (tanks(0..2000), fastrand::Rng::with_seed(1));
    let (mut order, mut times) = (Vec::from_iter(0..2000), vec![0; 2000]);
    for count in [0, 1, 1500, 3, 2000] {
        random.shuffle(&mut order);
        packed.pack(&tanks, &order[..count])?;
        assert_eq!((packed.len(), packed.object(count)), (count, None));
        run(&mut system, &fill, &mut packed)?;
        packed.unpack(&mut tanks);
        order[..count].iter().for_each(|&n| times[n as usize] += 1);
        for ((start, tank), &times) in (0..).zip(&tanks).zip(&times) {
            assert_eq!((tank.pack().level, tank.unpacked), (start + times, times));
        }
    }
    Ok(())
}

#[test]
fn flags_become_events_once_at_unpacking() -> Result<()> {
    let (mut system, fill, mut packed) = rig()?;
    let mut tanks = tanks([1, 2, 101, 102]);
    packed.pack(&tanks, &[3, 2, 1, 0])?;
    run(&mut system, &fill, &mut packed)?;
    let events = packed.unpack_events(&mut tanks, Gauge::ALARMS)?;
    assert_eq!(events, [(3, Alarm::Large), (2, Alarm::Even), (2, Alarm::Large), (0, Alarm::Even)]);
    assert_eq!(tanks[3].level, "103");
    assert_eq!(packed.unpack_events(&mut tanks, Gauge::ALARMS)?, []);
    Ok(())
}

#[test]
fn a_bit_that_is_no_event_is_an_error_and_unpacks_nothing() -> Result<()> {
    let (mut system, fill, mut packed) = rig()?;
    let mut tanks = tanks([1, 665]);
    packed.pack(&tanks, &[0, 1])?;
    run(&mut system, &fill, &mut packed)?;
    let error = packed.unpack_events(&mut tanks, Gauge::ALARMS).unwrap_err().to_string();
    assert_eq!(error, "element 1 of `tanks` has the bit 0x4 set in `alarms`, which is no `Alarm`");
    assert!(tanks.iter().all(|tank| tank.unpacked == 0));
    Ok(())
}

#[test]
fn a_pools_flags_become_events_of_its_live_members() -> Result<()> {
    let (system, fill, _) = rig()?;
    let mut pool = Pool::new(system.memory(), "gauges", 3)?;
    let [even, dead, _] =
        [1, 3, 4].map(|level| pool.spawn(&Gauge { level, alarms: Flags::NONE }).unwrap());
    let mut stage = Stage::update();
    let gauges = pool.stream(&mut stage);
    stage.add(Group::new(&fill).stream("it", gauges))?;
    system.run(stage)?;
    pool.despawn(dead);
    assert_eq!(pool.take_events(Gauge::ALARMS)?, [(even, Alarm::Even)]);
    assert_eq!(pool.get(even), Some(Gauge { level: 2, alarms: Flags::NONE }));
    Ok(())
}

#[test]
fn results_that_are_never_unpacked_are_an_error() -> Result<()> {
    let (mut system, fill, mut packed) = rig()?;
    let tanks = tanks([1, 2]);
    packed.pack(&tanks, &[0, 1])?;
    packed.pack(&tanks, &[0, 1])?;
    run(&mut system, &fill, &mut packed)?;
    packed.pack(&tanks, &[0, 1])?;
    let error = run(&mut system, &fill, &mut packed).unwrap_err().to_string();
    assert!(error.contains("packed array `tanks`") && error.contains("`unpack`"), "{error}");
    Ok(())
}

#[test]
fn a_stream_cannot_reach_what_an_earlier_packing_left() -> Result<()> {
    let (_system, fill, mut packed) = rig()?;
    let tanks = tanks([1, 2]);
    packed.pack(&tanks, &[0, 1])?;
    packed.pack(&tanks, &[1])?;
    let mut stage = Stage::update();
    let both = stage.add(&mut packed).range(0..2);
    let error = stage.add(Group::new(&fill).stream("it", both)).unwrap_err().to_string();
    assert!(error.contains("not within its 1 objects"), "{error}");
    Ok(())
}
