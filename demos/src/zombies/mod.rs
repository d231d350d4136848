//! Zombies walk, and lose limbs that tumble over the terrain (the talk's slides 53, 63 and 67).
//!
//! A zombie's fragment spawns each limb as a guppy, with a rigid body in an atomic pool. From then on the
//! PPU does nothing for it but answer its swept spheres.

mod reference;
mod world;

use glam::{Quat, Vec3A};
use spu_data::SpuData;
use spu_harness::{Game, GameInfo, Options, Result, Source, System, Variant, source};
use spu_jobsys::{
    Access, AtomicPool, Buffer, Combine, Group, Guppy, JobSystem, Joint, School, Stage,
    TriangleMesh, UpdateHandle, UpdateType,
};
use spu_report::{Mark, Scene};

use self::world::{JOINTS, LIMBS, POSES, TRUNK, Yard};
use crate::random::Random;
use crate::{Plain, demo, vectors};

const SOURCES: &[Source] = &[
    source!("zombie.c"),
    source!("limb.c"),
    source!("limb.h"),
    source!("rotation.h"),
    vectors::HEADER,
];

pub(crate) const DEMO: GameInfo = demo::<Zombies>("zombies")
    .about("zombies lose limbs that bounce on terrain: guppys, direct data and swept spheres")
    .variants(&[
        Variant { name: "tuned", about: "fetches and allocates in batches", sources: SOURCES },
        Variant { name: "naive", about: "waits and allocates for each limb", sources: SOURCES },
    ])
    .instances(1000)
    .frames(240);

/// What answering one swept sphere costs the PPU.
const QUERY_CYCLES: u64 = 100;

#[derive(SpuData, Clone, Copy)]
struct Zombie {
    position: Vec3A,
    orientation: Quat,
    speed: f32,
    /// In radians a second.
    turn: f32,
    pose: u32,
    /// The frames until it loses a limb or, with none left, grows them all again.
    wound: u32,
    dice: u32,
    /// How many limbs it lacks.
    lost: u32,
    /// How many are not drawn with it. A new guppy is first drawn in the frame after it was spawned.
    hidden: u32,
}

/// A limb's rigid body.
#[derive(SpuData, Clone, Copy, Default)]
struct Body {
    position: Vec3A,
    /// Where its swept sphere ends.
    goal: Vec3A,
    velocity: Vec3A,
    orientation: Quat,
    spin: Vec3A,
    /// Where it is in the zombie's model.
    centre: Vec3A,
}

/// The school's common data: what has happened to limbs so far.
#[derive(SpuData, Clone, Copy, Debug, Default, PartialEq)]
struct Tally {
    bounces: u64,
    rested: u64,
    expired: u64,
}

impl Zombie {
    /// Its circle is at most 8 m across, so its limbs stay over the terrain.
    fn new(random: &mut Random) -> Zombie {
        let (sine, cosine) = random.angle(0.01);
        Zombie {
            position: random.point([-34.0, 0.0, -34.0], [34.0, 0.0, 34.0]),
            orientation: Quat::from_xyzw(0.0, sine, 0.0, cosine),
            speed: random.between(0.5, 1.0),
            turn: random.between(0.25, 0.5).copysign(random.between(-1.0, 1.0)),
            pose: random.below(POSES) as u32,
            wound: 2 + random.below(160) as u32,
            dice: random.word(),
            lost: 0,
            hidden: 0,
        }
    }
}

pub(crate) struct Zombies {
    system: JobSystem,
    walk: UpdateHandle,
    tumble: UpdateHandle,
    zombies: Buffer<Zombie>,
    limbs: School<Tally>,
    bodies: AtomicPool<Body>,
    poses: Buffer<Joint>,
    yard: Yard,
    terrain: TriangleMesh,
}

impl Zombies {
    fn play(&mut self, verify: bool) -> Result<u64> {
        let expected = verify.then(|| reference::frame(self));
        let Zombies { system, walk, tumble, zombies, limbs, bodies, poses, yard, .. } = self;

        let mut stage = Stage::update();
        stage.lend(poses);
        bodies.flip();
        let bodies = stage.add(bodies);
        let (school, new_limbs) = limbs.update(&mut stage, tumble);
        stage.add(school.pool("bodies", bodies))?;
        let zombies = stage.add(zombies);
        let walkers = Group::new(walk).common("yard", yard).stream("zombie", zombies);
        stage.add(walkers.pool("limbs", new_limbs).pool("bodies", bodies))?;
        let report = system.run(stage)?;
        report.combine(walk, "yard", yard)?;
        report.combine(tumble, "common", &mut limbs.common)?;

        let queries = system.answer_queries(&self.terrain)?;
        system.ppu_work("collision", QUERY_CYCLES * queries as u64);
        let cycles = system.end_frame(&mut ());
        if let Some(expected) = expected {
            expected.check(self, queries)?;
        }
        Ok(cycles)
    }

    pub fn plain(&self) -> Box<dyn Plain> {
        Box::new(reference::Horde::of(self))
    }
}

impl Game for Zombies {
    type Flags = ();

    fn start(options: &Options, (): ()) -> Result<Zombies> {
        let mut system = options.job_system()?;
        let walk = UpdateType::new("zombie")
            .common::<Yard>("yard")
            .combine("yard", Yard::CLEAVED, Combine::Add)
            .stream::<Zombie>("zombie", Access::ReadWrite)
            .pool::<Guppy>("limbs")
            .pool::<Body>("bodies");
        let walk = system.register(walk.build(options.build("zombie.c")))?;
        let tumble = School::<Tally>::update_type("limb")
            .combine("common", Tally::BOUNCES, Combine::Add)
            .combine("common", Tally::RESTED, Combine::Add)
            .combine("common", Tally::EXPIRED, Combine::Add)
            .pool::<Body>("bodies")
            .work_buffer(96 * 1024);
        let tumble = system.register(tumble.build(options.build("limb.c")))?;

        let memory = system.memory();
        let mut random = Random(options.seed);
        let poses = memory.alloc_from("poses", &world::walk())?;
        let yard = Yard::new(&mut random, poses.address(0));
        let mut zombies = memory.alloc("zombies", options.instances)?;
        for index in 0..zombies.len() {
            zombies.set(index, &Zombie::new(&mut random));
        }
        // A limb expires before its zombie has lost two more.
        let limbs = School::new(memory, "limbs", 2 * zombies.len(), Tally::default())?;
        let bodies = AtomicPool::new(memory, "bodies", 2 * zombies.len())?;
        let terrain = yard.terrain();
        Ok(Zombies { system, walk, tumble, zombies, limbs, bodies, poses, yard, terrain })
    }

    fn frame(&mut self) -> Result<u64> {
        self.play(false)
    }

    fn verified_frame(&mut self) -> Result<u64> {
        self.play(true)
    }

    fn score(&self) -> String {
        let zombies = self.zombies.len();
        let cleaved = self.yard.cleaved;
        let Tally { bounces, rested, expired } = self.limbs.common;
        let lost = match self.limbs.refused() {
            0 => String::new(),
            count => format!(", and {count} found the school full"),
        };
        format!(
            "{zombies} zombies lost {cleaved} limbs, which bounced {bounces} times; {rested} came to \
             rest and {expired} expired{lost}"
        )
    }

    fn draw(&self, scene: &mut Scene) {
        scene.mesh("terrain", self.yard.vertices(), Yard::triangles());
        scene.counter("rigid bodies in use", self.bodies.len() as f64);
        // A rod from each joint to the next. All of one thing's rods have its id, so they are kept together.
        let mut rods = |layer, id, at: Vec3A, turn: Quat, joints: Vec<usize>| {
            let joints = joints.into_iter().filter(|&joint| joint < self.poses.len());
            let points: Vec<_> = joints.map(|n| at + turn * self.poses.get(n).position).collect();
            for &[from, to] in points.array_windows() {
                scene.add(layer, Mark::rod(from, to, 0.1).id(id));
            }
        };
        for (id, zombie) in (0..).zip(self.zombies.iter()) {
            for part in TRUNK.iter().chain(LIMBS.iter().skip(zombie.hidden as usize)) {
                let joints = part.iter().map(|&n| zombie.pose as usize * JOINTS + usize::from(n));
                rods("zombies", id, zombie.position, zombie.orientation, joints.collect());
            }
        }
        for limb in self.limbs.draw_list() {
            let joints = limb.joint_addresses().filter_map(|joint| self.poses.index_of(joint));
            let id = u64::from(limb.user.as_u32() / 4);
            rods("loose limbs", id, limb.position, limb.orientation, joints.collect());
        }
    }

    fn system(&mut self) -> &mut dyn System {
        &mut self.system
    }
}
