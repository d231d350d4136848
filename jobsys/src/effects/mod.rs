//! AsyncEffect: things that are spawned and forgotten, and need no fragment of the game's.

mod course;

use std::sync::{Arc, Weak};

use spu_data::SpuData;
use spu_data::glam::{Quat, Vec3A, Vec4};
use spu_fragments::Build;
use spu_sim::Buffer;
pub use spu_update::{Effect, Movement};

use course::{Course, LONGEST_COURSE, Moment};

use crate::error::{Error, Result};
use crate::group::Stopwatch;
use crate::pool::{Handle, Pool, PoolFull};
use crate::stage::Stage;
use crate::system::JobSystem;
use crate::update_type::{Access, UpdateHandle, UpdateType};
use crate::updater::{Instance, Updater};

/// Names one effect. A dead effect's name never hits a later one.
pub type EffectName = Handle<Effect>;

/// A fragment kills an effect.
#[derive(SpuData)]
struct KillEffect {
    name: EffectName,
}

/// An effect's time is up.
#[derive(SpuData)]
struct EffectExpired {
    moby_class: u32,
}

/// What came of a fragment's `send_Effect`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EffectRequest {
    /// The type of the instance that asked.
    pub update_type: UpdateHandle,
    /// That instance's [`Sender::index`](crate::Sender::index).
    pub sender: usize,
    /// The new effect, or why there is none.
    pub name: Result<EffectName, PoolFull>,
}

/// Fills in what a C initialiser has left out.
fn with_defaults(mut effect: Effect) -> Effect {
    fn fill<T: PartialEq>(value: &mut T, unset: T, default: T) {
        if *value == unset {
            *value = default;
        }
    }
    let default = match effect.movement {
        Movement::RigidBody => Effect::rigid_body(0, Vec3A::ZERO, Vec3A::ZERO),
        _ => Effect::stationary(0),
    };
    fill(&mut effect.orientation, Quat::from_vec4(Vec4::ZERO), default.orientation);
    fill(&mut effect.acceleration, Vec3A::ZERO, default.acceleration);
    fill(&mut effect.colour, Vec4::ZERO, default.colour);
    fill(&mut effect.lifespan, 0.0, default.lifespan);
    fill(&mut effect.scale, 0.0, default.scale);
    effect
}

impl UpdateType {
    /// Lets the fragment call `send_Effect(self, (Effect){...})` and
    /// `send_KillEffect(self, (KillEffect){name})`, which the system's [`Effects`] carry out.
    pub fn effects(self) -> Self {
        self.command::<Effect>().command::<KillEffect>()
    }
}

/// A game's effects. Each [`Movement`] has a fragment of its own, which also ends those whose time is
/// up.
///
/// ```
/// # use spu_jobsys::*;
/// # use spu_data::glam::Vec3A;
/// let mut system = JobSystem::new(Config::default())?;
/// let mut effects = Effects::new(&mut system, 100, |effects| effects)?;
/// let name = effects.spawn(&Effect::linear(7, Vec3A::X).lifespan(20.0))?;
///
/// let mut stage = Stage::update();
/// stage.add(&mut effects)?;
/// system.run(stage)?;
/// system.end_frame(&mut effects);
///
/// assert!(effects.get(name).unwrap().position.x > 0.0);
/// assert!(effects.kill(name) && effects.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Effects {
    pool: Pool<Effect>,
    /// One for each of the pool's slots.
    courses: Buffer<Course>,
    /// By movement, the clock that its courses go by.
    clocks: [Stopwatch; 4],
    /// It lives as long as the system has the command handlers that were set for these effects.
    handlers: Weak<()>,
    updater: Updater<Movement>,
    requests: Vec<EffectRequest>,
}

impl Effects {
    /// Room for `capacity` effects. A system has one `Effects`, the latest, which the game keeps in
    /// its state; `find` tells the command handlers where.
    pub fn new<G: 'static>(
        system: &mut JobSystem<G>,
        capacity: usize,
        find: fn(&mut G) -> &mut Effects,
    ) -> Result<Effects> {
        let pool = Pool::new(system.memory(), "effects", capacity)?;
        let courses = system.memory().alloc("effects (courses)", capacity)?;
        let mut updater = Updater::new();
        for (movement, name) in [
            (Movement::Stationary, "effect_stationary"),
            (Movement::Linear, "effect_linear"),
            (Movement::Angular, "effect_angular"),
            (Movement::RigidBody, "effect_rigid_body"),
        ] {
            let build = Build::new().source("effect.c", include_str!("../../spu/effect.c"));
            let update_type = UpdateType::new(name)
                .common::<Moment>("clock")
                .stream::<Effect>("effect", Access::Write)
                .stream::<Course>("course", Access::Read)
                .command::<EffectExpired>()
                .fixed()
                .build(build.define("MOVEMENT", movement as u32));
            updater = updater.state(movement, system.register(update_type)?);
        }
        system.on_command(move |game, sender, effect: Effect| {
            let effects = find(game);
            let name = effects.spawn(&with_defaults(effect));
            let update_type = sender.update_type.clone();
            effects.requests.push(EffectRequest { update_type, sender: sender.index, name });
        });
        system.on_command(move |game, _, KillEffect { name }| {
            find(game).kill(name);
        });
        let token = Arc::new(());
        let handlers = Arc::downgrade(&token);
        system.on_command(move |game, sender, _: EffectExpired| {
            let _kept_by_this_handler = &token;
            find(game).pool.despawn(sender);
        });
        let clocks = Default::default();
        Ok(Effects { pool, courses, clocks, handlers, updater, requests: Vec::new() })
    }

    /// Starts an effect.
    pub fn spawn(&mut self, effect: &Effect) -> Result<EffectName, PoolFull> {
        let name = self.pool.spawn(effect)?;
        let now = Moment::at(self.clocks[effect.movement as usize].seconds());
        self.courses.set(name.index(), &Course::of(effect, now));
        Ok(name)
    }

    /// Ends an effect, and says whether it was still alive.
    pub fn kill(&mut self, name: EffectName) -> bool {
        self.pool.despawn(name).is_some()
    }

    /// An effect as it is now, if it is alive.
    pub fn get(&self, name: EffectName) -> Option<Effect> {
        self.pool.get(name)
    }

    /// The live effects, for the renderer.
    pub fn iter(&self) -> impl Iterator<Item = (EffectName, Effect)> + '_ {
        self.pool.iter()
    }

    /// How many are alive.
    pub fn len(&self) -> usize {
        self.pool.len()
    }

    /// Whether none is.
    pub fn is_empty(&self) -> bool {
        self.pool.is_empty()
    }

    /// The fragments' requests that have been delivered since it was last added to a stage, in order.
    pub fn requests(&self) -> &[EffectRequest] {
        &self.requests
    }

    /// Adds every effect's update to `stage`. Call it once a frame, with any stage.
    pub fn add_to<'a>(&'a mut self, stage: &mut Stage<'a>) -> Result<()> {
        self.restart_old_courses();
        let Effects { pool, courses, clocks, handlers, updater, requests } = self;
        if handlers.strong_count() == 0 {
            return Err(Error::ReplacedEffects);
        }
        requests.clear();
        let by_movement =
            pool.indices().iter().map(|&index| index as usize).map(|index| {
                Instance::in_state(index, pool.buffer().field(index, Effect::MOVEMENT))
            });
        updater.regroup(0, by_movement);
        let all = pool.stream(stage);
        let courses = stage.add(courses);
        stage.together("effects", |stage| {
            updater.add_as("update", stage, |group, members| {
                let clock = &clocks[members.state as usize];
                let bounces = members.state == Movement::RigidBody;
                (if bounces { group.writes(courses.clone()) } else { group })
                    .timed_by(clock)
                    .common("clock", &Moment::at(clock.seconds()))
                    .stream("effect", all.clone().indexed(members.indices))
                    .stream("course", courses.clone().indexed(members.indices))
            })
        })
    }

    /// Keeps every age small enough for floats.
    fn restart_old_courses(&mut self) {
        for (movement, clock) in self.clocks.iter_mut().enumerate() {
            if clock.seconds() > LONGEST_COURSE {
                *clock = Stopwatch::default();
                for (name, effect) in self.pool.iter() {
                    if effect.movement as usize == movement {
                        self.courses.set(name.index(), &Course::of(&effect, Moment::at(0.0)));
                    }
                }
            }
        }
    }
}
