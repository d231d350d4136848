//! A hero runs about and draws in bolts and health (the talk's slides 10-14, 65 and 73-76).
//!
//! One updater has the five fragments of slide 11. A pickup raises a flag when it is taken, jobs add
//! to common fields without losing a change, and bolts are credited through the game's SPU API.

mod classes;
mod reference;

use glam::{Quat, Vec3A};
use spu_harness::{Game, GameInfo, Options, Result, Source, System, Variant, source};
use spu_jobsys::{
    Access, Combine, Flags, Instance, JobSystem, Pool, SpuApi, Stage, UpdateHandle, UpdateType,
    Updater,
};
use spu_report::{Mark, Scene};
use spu_update::Context;

use self::classes::{AddBolts, Class, Common, DerivedFrom, Pickup, PickupEvent};
use crate::random::Random;
use crate::{Plain, build, demo, plain, vectors};

const SOURCES: &[Source] = &[
    source!("pickupbolt_preupdate.c"),
    source!("pickupbolt_update.c"),
    source!("pickuphealth_preupdate.c"),
    source!("pickuphealth_update.c"),
    source!("pickuphealth_postupdate.c"),
    source!("pickup.inl"),
    source!("pickup_bolt.inl"),
    source!("pickup_health.inl"),
    source!("pickup_preupdate.inl"),
    source!("pickup_update.inl"),
    source!("rcf2.c"),
    crate::ONE_AT_A_TIME,
    vectors::HEADER,
];

pub(crate) const DEMO: GameInfo = demo::<Pickups>("pickup")
    .about("a hero draws in bolts and health: three stages, shared counters and an SPU API")
    .variants(&[
        Variant {
            name: "tuned",
            about: "streams in batches, skips sleepers, and works on the PPU meanwhile",
            sources: SOURCES,
        },
        Variant {
            name: "naive",
            about: "waits for each pickup, asleep or not, while the PPU waits too",
            sources: SOURCES,
        },
        Variant {
            name: "rust",
            about: "as tuned, with fragments in Rust",
            sources: &[source!("classes.rs"), source!("rcf2.c"), vectors::MODULE],
        },
    ])
    .instances(1000)
    .frames(120);

/// The frames until a health pack is back.
const RESPAWN_TIME: u32 = 180;
const FULL_HEALTH: u32 = 100;
/// What the hero's own update costs the PPU.
const HERO_CYCLES: u64 = 15_000;

/// The class that each is derived from.
const PARENTS: [Class; 5] = [Class::Moby, Class::Moby, Class::Hero, Class::Moby, Class::Moby];

const FRAGMENTS: [(Class, &str, &str); 5] = [
    (Class::PickupBolt, "pickupbolt", "preupdate"),
    (Class::PickupBolt, "pickupbolt", "update"),
    (Class::PickupHealth, "pickuphealth", "preupdate"),
    (Class::PickupHealth, "pickuphealth", "update"),
    (Class::PickupHealth, "pickuphealth", "postupdate"),
];

/// The state that command handlers change.
#[derive(Clone, Copy, Default)]
struct Wallet {
    credited: u64,
}

pub(crate) struct Pickups {
    system: JobSystem<Wallet>,
    wallet: Wallet,
    updater: Updater<Class>,
    update_types: Vec<UpdateHandle>,
    pickups: Pool<Pickup>,
    random: Random,
    health: u32,
    /// The worth of the bolts that were picked up, and the number of health packs.
    bolts_taken: u64,
    packs_taken: u64,
    is_naive: bool,
}

impl Pickup {
    fn dropped(class: Class, random: &mut Random) -> Pickup {
        Pickup {
            position: random.point([-32.0, 1.0, -32.0], [32.0, 3.0, 32.0]),
            velocity: Vec3A::ZERO,
            turn: random.between(0.0, 1.0),
            glow: 0.0,
            wake_frame: 0,
            class,
            value: [1, 5, 25][random.below(3)],
            is_attracted: false,
            flags: Flags::NONE,
        }
    }
}

impl Pickups {
    /// The hero runs to and fro across the field.
    fn common(&self) -> Common {
        let to_and_fro = |speed: u32| {
            let sixteenths = self.system.frame().wrapping_mul(speed).wrapping_add(448) % 1792;
            (448.0 - sixteenths.abs_diff(896) as f32) / 16.0
        };
        Common {
            hero: Vec3A::new(to_and_fro(3), 1.0, to_and_fro(2)),
            hero_class: Class::Ranger,
            hero_is_hurt: self.health < FULL_HEALTH * 3 / 4,
            active_bolt_delta: 0,
            healing: 0,
        }
    }

    /// Runs the three stages, and adds the jobs' changes to `common`.
    fn run_stages(&mut self, common: &mut Common) -> Result<()> {
        let Pickups { system, updater, pickups, is_naive, .. } = self;
        let instances = pickups.indices().iter().map(|&index| {
            let all = pickups.buffer();
            let index = index as usize;
            let wake_frame = if *is_naive { 0 } else { all.field(index, Pickup::WAKE_FRAME) };
            Instance::in_state(index, all.field(index, Pickup::CLASS)).asleep_until(wake_frame)
        });
        updater.regroup(system.frame(), instances);
        system.ppu_work("regroup", 4 * pickups.len() as u64);

        for mut stage in [Stage::preupdate(), Stage::update(), Stage::postupdate()] {
            let all = stage.add(&mut *pickups);
            updater.add_to(&mut stage, |group, members| {
                group
                    .common("common", common)
                    .stream("pickup", all.clone().indexed(members.indices))
            })?;
            let report = if *is_naive {
                system.ppu_work("hero", HERO_CYCLES / 3);
                system.run(stage)?
            } else {
                let mut running = system.kick(stage)?;
                running.ppu_work("hero", HERO_CYCLES / 3);
                running.wait()?
            };
            for update_type in &self.update_types {
                report.combine(update_type, "common", common)?;
            }
        }
        Ok(())
    }

    /// The PPU's shim: a bolt that was taken makes way for a new one, and a health pack sleeps.
    fn replace_taken(&mut self, common: &Common) -> Result<()> {
        for (handle, PickupEvent::PickedUp) in self.pickups.take_events(Pickup::FLAGS)? {
            let Some(taken) = self.pickups.despawn(handle) else { continue };
            let mut next = Pickup::dropped(taken.class, &mut self.random);
            if taken.class == Class::PickupBolt {
                self.bolts_taken += u64::from(taken.value);
            } else {
                self.packs_taken += 1;
                next.wake_frame = self.system.frame() + RESPAWN_TIME;
            }
            self.pickups.spawn(&next)?;
        }
        self.health = self.health.saturating_add(common.healing).clamp(1, FULL_HEALTH) - 1;
        Ok(())
    }

    fn play(&mut self, verify: bool) -> Result<u64> {
        let mut common = self.common();
        let expected = verify.then(|| reference::frame(self, common));
        let outcome = self.run_stages(&mut common);
        self.system.deliver(&mut self.wallet);
        let verdict = expected.map(|expected| expected.check(self, common));
        // Even if a later stage has faulted, what the preupdate took must not be taken again.
        self.replace_taken(&common)?;
        outcome?;
        let cycles = self.system.end_frame(&mut self.wallet);
        verdict.transpose()?;
        Ok(cycles)
    }

    pub fn plain(&self) -> Box<dyn Plain> {
        let common = self.common();
        let pickups = self.pickups.iter().map(|(_, pickup)| pickup).collect();
        let (frame, step) = (self.system.frame(), self.system.time_step());
        let context = move || reference::with_api(Context::at(frame, 0.0, step));
        plain::in_context(pickups, context, move |cx, pickup| {
            reference::update(cx, &mut { common }, pickup)
        })
    }
}

impl Game for Pickups {
    type Flags = ();

    fn start(options: &Options, (): ()) -> Result<Pickups> {
        let mut system = options.job_system()?;
        system.publish(
            SpuApi::new("rcf2")
                .common("parents", &PARENTS)
                .build(options.build("rcf2.c"))
                .code::<DerivedFrom, u32>("derived_from")
                .command::<AddBolts>("add_bolts"),
        )?;
        system.on_api_command(|wallet: &mut Wallet, AddBolts { value, .. }| {
            wallet.credited += u64::from(value);
        });

        let mut updater = Updater::new();
        let mut update_types = Vec::new();
        for (class, leaf, stage) in FRAGMENTS {
            let name = format!("{leaf}_{stage}");
            let update_type = system.register(
                UpdateType::new(&name)
                    .common::<Common>("common")
                    .combine("common", Common::ACTIVE_BOLT_DELTA, Combine::Add)
                    .combine("common", Common::HEALING, Combine::Add)
                    .stream::<Pickup>("pickup", Access::ReadWrite)
                    .build(build(options, "classes.rs", &name)),
            )?;
            updater = updater.fragment(stage, Some(class), update_type.clone());
            update_types.push(update_type);
        }

        let mut random = Random(options.seed);
        let mut pickups = Pool::new(system.memory(), "pickups", options.instances)?;
        let bolts = options.instances - options.instances / 10;
        for index in 0..options.instances {
            let class = if index < bolts { Class::PickupBolt } else { Class::PickupHealth };
            pickups.spawn(&Pickup::dropped(class, &mut random))?;
        }
        Ok(Pickups {
            system,
            wallet: Wallet::default(),
            updater,
            update_types,
            pickups,
            random,
            health: FULL_HEALTH / 2,
            bolts_taken: 0,
            packs_taken: 0,
            is_naive: options.variant == "naive",
        })
    }

    fn frame(&mut self) -> Result<u64> {
        self.play(false)
    }

    fn verified_frame(&mut self) -> Result<u64> {
        self.play(true)
    }

    fn score(&self) -> String {
        format!(
            "of {} pickups the hero took {} bolts and {} health packs, and was credited {} bolts",
            self.pickups.len(),
            self.bolts_taken,
            self.packs_taken,
            self.wallet.credited
        )
    }

    fn draw(&self, scene: &mut Scene) {
        let hero = self.common().hero;
        let frame = self.system.frame();
        scene.add("hero", Mark::ball(hero, 1.0).id(0).trail());
        scene.add("hero", Mark::ring(hero, 6.0).id(0));
        for (handle, pickup) in self.pickups.iter().filter(|(_, it)| it.wake_frame <= frame) {
            let spin = Quat::from_rotation_y(pickup.turn * std::f32::consts::TAU);
            let (layer, mark) = match pickup.class {
                Class::PickupBolt => ("bolts", Mark::cuboid(pickup.position, [0.6, 0.3, 0.3])),
                _ => ("health packs", Mark::ball(pickup.position, 0.25 + pickup.glow / 2.0)),
            };
            scene.add(layer, mark.rotated(spin).id(handle.index() as u64));
        }
        scene.counter("bolts credited", self.wallet.credited as f64);
        scene.counter("the hero's health", self.health.into());
    }

    fn system(&mut self) -> &mut dyn System {
        &mut self.system
    }
}
