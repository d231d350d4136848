//! Trucks drive from depot to depot (the talk's slides 12-14, 34-39 and 46-50).
//!
//! Each truck's interesting data lies inside a larger PPU object, and points to a moby somewhere else.
//! The variants share one update, and differ only in how they move those two.

mod reference;

use glam::Vec3A;
use spu_data::{Ea, SpuData};
use spu_harness::{Game, GameInfo, Options, Result, Source, System, Variant, source};
use spu_jobsys::{Access, Buffer, Group, JobSystem, Stage, Stream, UpdateHandle, UpdateType};
use spu_report::{Mark, Scene};

use crate::random::Random;
use crate::{Plain, demo, first_source, plain};

const UPDATE: Source = source!("truck_update.h");

pub(crate) const DEMO: GameInfo = demo::<Trucks>("truck")
    .about("trucks drive between depots; the same update with four ways to move its data")
    .variants(&[
        Variant {
            name: "naive",
            about: "gets, waits for, updates and puts each truck and its moby",
            sources: &[source!("naive.c"), UPDATE],
        },
        Variant {
            name: "double-buffered",
            about: "prefetches the next truck, but still waits for its moby",
            sources: &[source!("double_buffered.c"), UPDATE],
        },
        Variant {
            name: "streamed",
            about: "prefetches both streams, a batch at a time",
            sources: &[source!("streamed.c"), UPDATE],
        },
        Variant {
            name: "assembly",
            about: "streamed, in assembly",
            sources: &[source!("streamed.s")],
        },
    ])
    .instances(1000)
    .frames(10);

/// What the renderer draws.
#[derive(SpuData, Clone, Copy, Debug)]
struct Moby {
    position: Vec3A,
    forward: Vec3A,
    right: Vec3A,
    /// Its bounding sphere's centre, a little ahead of it.
    centre: Vec3A,
}

/// The part of a truck that the SPUs update.
#[derive(SpuData, Clone, Copy, Debug)]
#[spu(align = 64)]
struct TruckInfo {
    velocity: Vec3A,
    /// The depot that it is driving to. Its coordinates are whole numbers.
    goal: Vec3A,
    /// It is being loaded until this frame.
    wait_frame: u32,
    /// Decides its next depot and cargo.
    orders: u32,
    cargo: u32,
    top_speed: f32,
    moby: Ea<Moby>,
}

/// A truck's update class. Only the PPU knows the rest of it.
#[derive(SpuData)]
struct TruckUpdate {
    deliveries: u32,
    info: TruckInfo,
}

/// What all trucks share.
#[derive(SpuData, Clone, Copy)]
struct TruckCommon {
    /// The length of one of a frame's four substeps.
    substep: f32,
    /// How much of the way to its desired velocity a truck gets in a substep.
    grip: f32,
    /// Half the side of a depot's yard.
    yard: f32,
    frame: u32,
}

/// A truck has reached its depot.
#[derive(SpuData, Clone, Copy, Debug, PartialEq)]
struct Delivery {
    cargo: u32,
}

/// The state that command handlers change.
struct World {
    trucks: Buffer<TruckUpdate>,
    mobys: Buffer<Moby>,
    tonnes: u64,
    /// This frame's deliveries, each with its truck.
    delivered: Vec<(usize, Delivery)>,
}

pub(crate) struct Trucks {
    system: JobSystem<World>,
    truck_type: UpdateHandle,
    world: World,
}

impl Trucks {
    fn common(&self) -> TruckCommon {
        let substep = self.system.time_step() / 4.0;
        let frame = self.system.frame();
        TruckCommon { substep, grip: 0.02, yard: 4.0, frame }
    }

    pub fn plain(&self) -> Box<dyn Plain> {
        let common = self.common();
        let trucks = reference::trucks(&self.world).collect();
        plain::over(trucks, move |truck| reference::update(&common, truck))
    }
}

impl Game for Trucks {
    type Flags = ();

    fn start(options: &Options, (): ()) -> Result<Trucks> {
        let mut system = options.job_system()?;
        let truck_type = system.register(
            UpdateType::new("truck")
                .common::<TruckCommon>("common")
                .stream::<TruckInfo>("truck", Access::ReadWrite)
                .stream::<Moby>("moby", Access::ReadWrite)
                .command::<Delivery>()
                .build(options.build(first_source(options))),
        )?;
        system.on_command(|world: &mut World, sender, delivery: Delivery| {
            world.trucks.update(sender.index, |truck| truck.deliveries += 1);
            world.tonnes += u64::from(delivery.cargo);
            world.delivered.push((sender.index, delivery));
        });

        let mut trucks = system.memory().alloc("trucks", options.instances)?;
        let mut mobys = system.memory().alloc("mobys", options.instances)?;
        let mut random = Random(options.seed);
        for (index, moby) in random.shuffled(options.instances).into_iter().enumerate() {
            let goal = reference::depot(random.word());
            let position =
                goal + Vec3A::new(random.between(-20.0, 20.0), 0.0, random.between(-20.0, 20.0));
            mobys.set(
                moby,
                &Moby { position, forward: Vec3A::Z, right: Vec3A::X, centre: position },
            );
            let info = TruckInfo {
                velocity: Vec3A::ZERO,
                goal,
                wait_frame: 0,
                orders: random.word(),
                cargo: 1 + random.below(16) as u32,
                top_speed: random.between(15.0, 30.0),
                moby: mobys.address(moby),
            };
            trucks.set(index, &TruckUpdate { deliveries: 0, info });
        }
        let world = World { trucks, mobys, tonnes: 0, delivered: Vec::new() };
        Ok(Trucks { system, truck_type, world })
    }

    fn frame(&mut self) -> Result<u64> {
        let common = self.common();
        let Trucks { system, truck_type, world } = self;

        let mut stage = Stage::update();
        let trucks = stage.lend_mut(&mut world.trucks);
        stage.lend_mut(&mut world.mobys);
        stage.add(
            Group::new(truck_type)
                .common("common", &common)
                .stream("truck", Stream::direct(trucks).field(TruckUpdate::INFO))
                .stream("moby", Stream::follow("truck", TruckInfo::MOBY)),
        )?;
        let mut running = system.kick(stage)?;
        running.ppu_work("input and audio", 10_000);
        running.wait()?;

        world.delivered.clear();
        let deliveries = system.deliver(world);
        system.ppu_work("deliveries", 50 * deliveries as u64);
        Ok(system.end_frame(world))
    }

    fn verified_frame(&mut self) -> Result<u64> {
        let expected = reference::frame(&self.common(), &self.world);
        let cycles = self.frame()?;
        expected.check(&self.world)?;
        Ok(cycles)
    }

    fn score(&self) -> String {
        let deliveries: u64 =
            self.world.trucks.iter().map(|truck| u64::from(truck.deliveries)).sum();
        format!(
            "{} trucks made {deliveries} deliveries of {} tonnes",
            self.world.trucks.len(),
            self.world.tonnes
        )
    }

    fn draw(&self, scene: &mut Scene) {
        for (id, moby) in (0..).zip(self.world.mobys.iter()) {
            let truck = Mark::cuboid(moby.position + Vec3A::Y, [2.0, 2.0, 5.0]);
            scene.add("trucks", truck.facing(moby.forward).id(id));
        }
        scene.counter("tonnes delivered", self.world.tonnes as f64);
    }

    fn system(&mut self) -> &mut dyn System {
        &mut self.system
    }
}
