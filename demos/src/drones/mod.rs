//! Drones follow each other in swirling chains (the talk's slides 12-14 and 42-45).
//!
//! The drones are in several allocations, so their stream is indirect indexed. Their mobys are in one
//! array, and direct indexed. Each reads its leader from a snapshot, and one that is recharging is
//! left out of the indices, so it costs no transfer.

mod reference;

use glam::Vec3A;
use spu_data::{Ea, SpuData};
use spu_harness::{Game, GameInfo, Options, Result, System, Variant, source};
use spu_jobsys::{
    Access, Buffer, Instance, JobSystem, Snapshot, Stage, Stream, UpdateType, Updater,
};
use spu_report::{Mark, Scene};

use crate::random::Random;
use crate::{Plain, demo, first_source, plain, vectors};

pub(crate) const DEMO: GameInfo = demo::<Drones>("drones")
    .about(
        "drones follow each other and sleep: indirect and direct indexed streams, and a snapshot",
    )
    .variants(&[
        Variant {
            name: "streamed",
            about: "prefetches all three streams with DMA lists",
            sources: &[source!("streamed.c"), source!("drone.h"), vectors::HEADER],
        },
        Variant {
            name: "naive",
            about: "walks the address arrays, and waits for each drone",
            sources: &[source!("naive.c"), source!("drone.h"), vectors::HEADER],
        },
    ])
    .instances(1000)
    .frames(120);

const HANGARS: usize = 4;
const CHAIN_LENGTH: usize = 16;

/// What all drones share.
#[derive(SpuData, Clone, Copy)]
struct Swarm {
    /// Of the angle that a station turns by in a frame.
    sine: f32,
    cosine: f32,
    /// In frames.
    full_charge: u32,
    charging_time: u32,
}

const SWARM: Swarm =
    Swarm { sine: 0.016_665_895, cosine: 0.999_861_1, full_charge: 240, charging_time: 40 };

/// What the renderer draws.
#[derive(SpuData, Clone, Copy)]
struct Moby {
    position: Vec3A,
    forward: Vec3A,
}

/// The part of a drone that the SPUs update.
#[derive(SpuData, Clone, Copy)]
struct DroneInfo {
    velocity: Vec3A,
    /// Where it wants to be, seen from its leader. The first of a chain is its own leader.
    station: Vec3A,
    /// The frames that it can still fly.
    charge: u32,
    /// It hovers, recharging, until this frame.
    wake_frame: u32,
}

/// A drone's update class. Only the PPU knows the rest of it.
#[derive(SpuData)]
struct DroneUpdate {
    serial_number: u32,
    info: DroneInfo,
}

pub(crate) struct Drones {
    system: JobSystem,
    updater: Updater,
    /// Drone n is element n / [`HANGARS`] of hangar n % [`HANGARS`].
    hangars: Vec<Buffer<DroneUpdate>>,
    mobys: Buffer<Moby>,
    positions: Snapshot<Vec3A>,
    /// For each drone: its address, its moby's index, and that of its leader's moby.
    addresses: Vec<Ea<DroneUpdate>>,
    moby_of: Vec<u32>,
    leader_of: Vec<u32>,
    skipped: u64,
}

impl Drones {
    pub fn plain(&self) -> Box<dyn Plain> {
        let frame = self.system.frame();
        let step = self.system.time_step();
        plain::over(reference::with_leaders(self), move |(drone, leader)| {
            reference::update(frame, step, drone, *leader);
        })
    }
}

impl Game for Drones {
    type Flags = ();

    fn start(options: &Options, (): ()) -> Result<Drones> {
        let mut system = options.job_system()?;
        let update_type = UpdateType::new("drone")
            .common::<Swarm>("swarm")
            .stream::<DroneInfo>("drone", Access::ReadWrite)
            .stream::<Moby>("moby", Access::ReadWrite)
            .stream::<Vec3A>("leader", Access::Read)
            .build(options.build(first_source(options)));
        let updater = Updater::new().update(system.register(update_type)?);

        let memory = system.memory();
        let count = options.instances;
        let hangar = |n| memory.alloc(&format!("hangar {n}"), count.div_ceil(HANGARS));
        let mut hangars: Vec<_> = (0..HANGARS).map(hangar).collect::<Result<_, _>>()?;
        let mut mobys = memory.alloc("mobys", count)?;
        let positions = Snapshot::new(memory, "last positions", count)?;

        let mut random = Random(options.seed);
        let moby_of: Vec<u32> = random.shuffled(count).into_iter().map(|n| n as u32).collect();
        let mut addresses = Vec::new();
        let mut leader_of = Vec::new();
        let mut position = Vec3A::ZERO;
        for (n, &moby) in moby_of.iter().enumerate() {
            let leader = if n % CHAIN_LENGTH == 0 { n } else { n - 1 };
            if leader == n {
                position = random.point([-100.0, 10.0, -100.0], [100.0, 50.0, 100.0]);
            }
            position += random.point([-2.0; 3], [2.0; 3]);
            mobys.set(moby as usize, &Moby { position, forward: Vec3A::Z });
            let info = DroneInfo {
                velocity: Vec3A::ZERO,
                station: random.point([-3.0, 0.0, -3.0], [3.0, 0.0, 3.0]),
                charge: 1 + random.below(SWARM.full_charge as usize) as u32,
                wake_frame: 0,
            };
            hangars[n % HANGARS].set(n / HANGARS, &DroneUpdate { serial_number: n as u32, info });
            addresses.push(hangars[n % HANGARS].address(n / HANGARS));
            leader_of.push(moby_of[leader]);
        }
        Ok(Drones {
            system,
            updater,
            hangars,
            mobys,
            positions,
            addresses,
            moby_of,
            leader_of,
            skipped: 0,
        })
    }

    fn frame(&mut self) -> Result<u64> {
        let Drones { system, updater, hangars, mobys, positions, addresses, .. } = self;

        let wake_frame = DroneUpdate::INFO.then(DroneInfo::WAKE_FRAME);
        let drones = (0..addresses.len()).map(|n| {
            let wake_frame = hangars[n % HANGARS].field(n / HANGARS, wake_frame);
            Instance::new(n).asleep_until(wake_frame).sort_key((n % HANGARS) as u32)
        });
        updater.regroup(system.frame(), drones);
        let pick = |of: &[u32]| updater.order().iter().map(|&n| of[n as usize]).collect::<Vec<_>>();
        let moby_indices = pick(&self.moby_of);
        let leader_indices = pick(&self.leader_of);
        positions.capture_field(mobys, Moby::POSITION);
        system.ppu_work("indices and snapshot", 8 * addresses.len() as u64);

        let mut stage = Stage::update();
        for hangar in hangars {
            stage.lend_mut(hangar);
        }
        let mobys = stage.lend_mut(mobys);
        let positions = stage.add(&*positions);
        updater.add_to(&mut stage, |group, awake| {
            let drones = Stream::indirect(addresses).indexed(awake.indices);
            group
                .common("swarm", &SWARM)
                .stream("drone", drones.field(DroneUpdate::INFO))
                .stream("moby", Stream::direct(mobys).indexed(&moby_indices))
                .stream("leader", positions.clone().indexed(&leader_indices))
        })?;
        system.run(stage)?;

        self.skipped += updater.asleep() as u64;
        Ok(self.system.end_frame(&mut ()))
    }

    fn verified_frame(&mut self) -> Result<u64> {
        let expected = reference::frame(self);
        let cycles = self.frame()?;
        reference::check(expected, self)?;
        Ok(cycles)
    }

    fn score(&self) -> String {
        let updates = self.addresses.len() as u64 * u64::from(self.system.frame());
        format!("{} drones slept through {} of {updates} updates", self.mobys.len(), self.skipped)
    }

    fn draw(&self, scene: &mut Scene) {
        for (n, drone) in reference::drones(self).enumerate() {
            let is_asleep = drone.info.wake_frame > self.system.frame();
            let mark = Mark::dart(drone.moby.position, 2.5).facing(drone.moby.forward);
            scene.add(if is_asleep { "asleep" } else { "flying" }, mark.id(n as u64));
        }
        scene.counter("updates skipped", self.updater.asleep() as f64);
    }

    fn system(&mut self) -> &mut dyn System {
        &mut self.system
    }
}
