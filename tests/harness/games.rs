//! The games that the tests play.

use std::process::ExitCode;

use spu_jobs::harness::{
    self, Game, GameInfo, Options, Result, Session, SessionFlags, System, Variant, clap, verify,
};
use spu_jobs::{
    Access, Buffer, Build, Config, Group, JobSystem, Mark, Scene, SpuData, Stage, UpdateHandle,
    UpdateType,
};

pub const VILLAGER_C: &str = r#"#include "update_type.h"

static u32 older(u32 age) {
    return age + 1;
}

static void update(const instance_t *self, Villager *villager) {
    u32 age = older(villager->age);
    villager->age = age;
    villager->purse[1] += 2;
#ifdef VARIANT_LOUD
    if (self->info->m_first + self->index == 0)
        self->gt->print("the eldest is %u\n", age);
#endif
    if (age == 1000)
        self->gt->dma_get(self->work_buffer, 1, 16, self->tag);
}

FOR_EACH_INSTANCE(update)
"#;

const VILLAGE: GameInfo = GameInfo::new::<Village>("village")
    .about("Everyone grows older")
    .variants(&[
        Variant { name: "quiet", about: "says nothing", sources: &[] },
        Variant { name: "loud", about: "prints", sources: &[] },
    ])
    .sources(&[("villager.c", VILLAGER_C)])
    .instances(200)
    .frames(3);

pub fn main(name: &str) -> ExitCode {
    match name {
        "village" => harness::main(VILLAGE),
        "odd-variant" => {
            harness::main(VILLAGE.variants(&[Variant { name: "=a,b", about: "", sources: &[] }]))
        }
        "bare" => harness::main(GameInfo::new::<Bare<()>>("bare")),
        "clash" => harness::main(GameInfo::new::<Bare<Clash>>("clash")),
        "letter" => harness::main(GameInfo::new::<Bare<Letter>>("letter")),
        "struct" => harness::main(GameInfo::new::<Bare<CommonArgs>>("struct")),
        "mill" => harness::main(GameInfo::new::<crate::tuning::Mill>("mill").frames(3)),
        "farm" => harness::main(GameInfo::new::<crate::graphs::Farm>("farm").frames(3)),
        "own-loop" => own_loop().unwrap(),
        _ => panic!("there is no game `{name}`"),
    }
}

#[derive(SpuData, Clone, Default)]
struct Villager {
    age: u32,
    purse: [u32; 3],
}

#[derive(clap::Args)]
struct VillageFlags {
    /// How old everyone starts
    #[arg(long, default_value_t = 0)]
    age: u32,
}

struct Village {
    system: JobSystem,
    villager_type: UpdateHandle,
    villagers: Buffer<Villager>,
    is_loud: bool,
}

impl Village {
    fn new(mut system: JobSystem, build: Build, age: u32, count: usize) -> Result<Village> {
        let villager_type =
            UpdateType::new("villager").stream::<Villager>("villager", Access::ReadWrite);
        let villager_type = system.register(villager_type.build(build))?;
        let villagers = vec![Villager { age, ..Villager::default() }; count];
        let villagers = system.memory().alloc_from("villagers", &villagers)?;
        Ok(Village { system, villager_type, villagers, is_loud: false })
    }
}

impl Game for Village {
    type Flags = VillageFlags;

    fn start(options: &Options, flags: VillageFlags) -> Result<Village> {
        let build = options.build("villager.c");
        let village = Village::new(options.job_system()?, build, flags.age, options.instances)?;
        Ok(Village { is_loud: options.variant == "loud", ..village })
    }

    fn system(&mut self) -> &mut dyn System {
        &mut self.system
    }

    fn frame(&mut self) -> Result<u64> {
        if self.is_loud {
            println!("a new day");
        }
        let mut stage = Stage::update();
        let villagers = stage.add(&mut self.villagers);
        stage.add(Group::new(&self.villager_type).stream("villager", villagers))?;
        self.system.run(stage)?;
        Ok(self.system.end_frame(&mut ()))
    }

    fn verified_frame(&mut self) -> Result<u64> {
        let older = |it: Villager| Villager { age: it.age + 1, purse: [0, it.purse[1] + 2, 0] };
        let expected: Vec<Villager> = self.villagers.iter().map(older).collect();
        let cycles = self.frame()?;
        verify::instances("villagers", expected, self.villagers.iter(), 0.0)?;
        Ok(cycles)
    }

    fn score(&self) -> String {
        format!("{} years", self.villagers.iter().map(|it| it.age).sum::<u32>())
    }

    fn draw(&self, scene: &mut Scene) {
        scene.add("the well", Mark::ball([0.0; 3], 1.0));
    }
}

#[derive(clap::Args)]
struct Clash {
    #[arg(long = "frames")]
    count: u32,
}

#[derive(clap::Args)]
struct Letter {
    #[arg(short)]
    health: u32,
}

#[derive(clap::Args)]
struct CommonArgs {
    #[arg(long)]
    health: u32,
}

/// A game that makes its own job system, which no flag reaches.
struct Bare<Flags>(JobSystem, Flags);

impl<Flags: clap::Args + 'static> Game for Bare<Flags> {
    type Flags = Flags;

    fn start(_: &Options, flags: Flags) -> Result<Self> {
        Ok(Bare(JobSystem::new(Config::default())?, flags))
    }

    fn system(&mut self) -> &mut dyn System {
        &mut self.0
    }

    fn frame(&mut self) -> Result<u64> {
        Ok(self.0.end_frame(&mut ()))
    }
}

/// The village's three frames, in a loop of its own.
fn own_loop() -> Result<ExitCode> {
    #[derive(clap::Parser)]
    struct Flags {
        #[command(flatten)]
        own: VillageFlags,
        #[command(flatten)]
        session: SessionFlags,
    }
    let flags: Flags = clap::Parser::parse();
    let (mut session, system) = Session::start("own loop", &flags.session)?;
    let build = Build::new().source("villager.c", VILLAGER_C);
    let mut village = Village::new(system, build, flags.own.age, 200)?;
    let played = (0..3).try_for_each(|_| {
        session.add_frame(village.frame()?);
        session.draw(|scene| village.draw(scene));
        Ok(())
    });
    Ok(session.finish(&mut village.system, played))
}
