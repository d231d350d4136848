//! Launchers fire effects of every kind (the talk's slides 55-56).
//!
//! Nobody updates an effect once it is spawned: the job system has a fragment for each movement. The
//! launchers ask for theirs from an SPU, and the PPU keeps a beacon, which it kills by name.

mod reference;

use glam::{Vec3A, Vec4};
use spu_data::SpuData;
use spu_harness::{Game, GameInfo, Options, Result, System, Variant, source};
use spu_jobsys::{
    Access, Buffer, Effect, EffectName, Effects, Group, JobSystem, Movement, Stage, UpdateHandle,
    UpdateType,
};
use spu_report::{Mark, Scene};

use crate::random::Random;
use crate::{Plain, demo, plain, vectors};

pub(crate) const DEMO: GameInfo = demo::<Fireworks>("effects")
    .about("launchers fire stationary, linear, angular and rigid-body effects, and forget them")
    .variants(&[Variant {
        name: "tuned",
        about: "a fragment asks for effects, and kills some by name",
        sources: &[source!("launcher.c"), vectors::HEADER],
    }])
    .instances(1000)
    .frames(120);

/// The game's number for the beacon's model.
const BEACON: u32 = 1;
const BEACON_FRAMES: u32 = 50;

#[derive(SpuData, Clone, Copy)]
struct Launcher {
    position: Vec3A,
    /// The frames until it fires.
    countdown: i32,
    dice: u32,
    launched: u32,
    /// The PPU fills this in once the effect exists.
    last_effect: EffectName,
}

pub(crate) struct Fireworks {
    /// Its commands are all about effects.
    system: JobSystem<Effects>,
    effects: Effects,
    launcher_type: UpdateHandle,
    launchers: Buffer<Launcher>,
    beacon: EffectName,
    random: Random,
    spawned: u64,
}

impl Fireworks {
    /// Slide 56: a stationary effect with a life of 20 seconds, and a name to kill it by.
    fn move_beacon(&mut self) -> Result<()> {
        self.effects.kill(self.beacon);
        let position = self.random.point([-40.0, 30.0, -40.0], [40.0, 40.0, 40.0]);
        let beacon = Effect::stationary(BEACON).at(position).lifespan(20.0);
        let beacon = beacon.scale(4.0, 0.0).colour(Vec4::new(0.25, 1.0, 0.5, 1.0), 0.0);
        self.beacon = self.effects.spawn(&beacon)?;
        self.spawned += 1;
        Ok(())
    }

    fn play(&mut self, verify: bool) -> Result<u64> {
        if self.system.frame().is_multiple_of(BEACON_FRAMES) {
            self.move_beacon()?;
        }
        let expected = verify.then(|| reference::frame(self));
        let Fireworks { system, effects, launcher_type, launchers, .. } = self;

        let mut stage = Stage::update();
        let all = stage.add(launchers);
        stage.add(Group::new(launcher_type).stream("launcher", all))?;
        stage.add(&mut *effects)?;
        system.run(stage)?;
        let commands = system.deliver(effects);
        system.ppu_work("spawn and kill", 100 * commands as u64);

        let verdict = expected.map(|expected| expected.check(self));
        for request in self.effects.requests() {
            self.launchers.set_field(request.sender, Launcher::LAST_EFFECT, &request.name.clone()?);
            self.spawned += 1;
        }
        let cycles = self.system.end_frame(&mut self.effects);
        verdict.transpose()?;
        Ok(cycles)
    }

    pub fn plain(&self) -> Box<dyn Plain> {
        let step = self.system.time_step();
        let mut effects = self.effects.iter();
        let with_an_effect = |launcher| (launcher, effects.next().map(|(_, effect)| effect));
        plain::over(
            self.launchers.iter().map(with_an_effect).collect(),
            move |(launcher, effect)| {
                *effect = effect.and_then(|effect| reference::update(step, effect, 0.0));
                reference::launch(launcher)
            },
        )
    }
}

impl Game for Fireworks {
    type Flags = ();

    fn start(options: &Options, (): ()) -> Result<Fireworks> {
        let mut system = options.job_system()?;
        // An effect lasts less than twice a launcher's pause, and the beacon is one more.
        let effects = Effects::new(&mut system, 2 * options.instances + 1, |effects| effects)?;
        let launcher_type = system.register(
            UpdateType::new("launcher")
                .stream::<Launcher>("launcher", Access::ReadWrite)
                .effects()
                .build(options.build("launcher.c")),
        )?;

        let mut random = Random(options.seed);
        let mut launchers = system.memory().alloc("launchers", options.instances)?;
        for index in 0..options.instances {
            let launcher = Launcher {
                position: random.point([-60.0, 1.0, -60.0], [60.0, 3.0, 60.0]),
                countdown: random.below(90) as i32,
                dice: random.word(),
                launched: index as u32,
                last_effect: EffectName::NULL,
            };
            launchers.set(index, &launcher);
        }
        Ok(Fireworks {
            system,
            effects,
            launcher_type,
            launchers,
            beacon: EffectName::NULL,
            random,
            spawned: 0,
        })
    }

    fn frame(&mut self) -> Result<u64> {
        self.play(false)
    }

    fn verified_frame(&mut self) -> Result<u64> {
        self.play(true)
    }

    fn score(&self) -> String {
        let launchers = self.launchers.len();
        let alive = self.effects.len();
        format!("{launchers} launchers and a beacon made {} effects; {alive} alive", self.spawned)
    }

    fn draw(&self, scene: &mut Scene) {
        draw(&self.effects, scene, |effect| match effect.movement {
            Movement::Stationary => "stationary",
            Movement::Linear => "linear",
            Movement::Angular => "angular",
            _ => "rigid bodies",
        });
        scene.counter("effects", self.effects.len() as f64);
    }

    fn system(&mut self) -> &mut dyn System {
        &mut self.system
    }
}

/// The renderer's side of the effects. `layer` names the one that each goes in.
pub(crate) fn draw(effects: &Effects, scene: &mut Scene, layer: fn(&Effect) -> &'static str) {
    for (name, effect) in effects.iter() {
        let mark = match effect.movement {
            Movement::Stationary | Movement::Linear => Mark::ball(effect.position, effect.scale),
            _ => Mark::cuboid(effect.position, [2.0 * effect.scale; 3]).rotated(effect.orientation),
        };
        let [red, green, blue, opacity] = effect.colour.to_array();
        let mark = mark.color([red, green, blue].map(|share| (share * 255.0) as u8));
        scene.add(layer(&effect), mark.opacity(opacity).id(1 << 32 | name.index() as u64));
    }
}
