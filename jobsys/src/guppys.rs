//! Guppys: light instances that live on the SPUs. `spu/spu_guppy.h` is the fragment's side.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use spu_data::glam::{Quat, Vec3A};
use spu_data::{Ea, SpuData, Word};
use spu_sim::MainMemory;

use crate::atomic_pool::{AtomicPool, LentPool, Slots};
use crate::error::Result;
use crate::group::Group;
use crate::stage::Stage;
use crate::update_type::{Access, UpdateHandle, UpdateType};

/// The names of a school's two pools in its update type.
pub(crate) const SCHOOL: &str = "school";
pub(crate) const DRAWS: &str = "draws";

/// One joint of an animated skeleton.
#[derive(SpuData, Clone, Copy, Debug, Default, PartialEq)]
pub struct Joint {
    /// Where it is, in its model's space.
    pub position: Vec3A,
    /// How it is turned there.
    pub orientation: Quat,
}

/// The one type of instance that every school has: 128 bytes.
#[derive(SpuData, Clone, Copy, Debug, Default, PartialEq)]
#[spu(align = 128)]
pub struct Guppy {
    /// Where its model's origin is.
    pub position: Vec3A,
    /// How its model is turned.
    pub orientation: Quat,
    /// The top two bits retire and hide it. The others are the game's.
    pub flags: u32,
    /// What the renderer draws for it.
    pub model: u16,
    /// How many entries of `remap` count.
    pub joint_count: u16,
    /// The first joint of the skeleton that it takes its own from.
    pub joints: Ea<Joint>,
    /// Direct data that decides its position and orientation, such as a rigid body, or null.
    pub body: Ea<()>,
    /// For each of its joints, which one of the skeleton's that is.
    pub remap: [u8; 16],
    /// The game's. The first word goes into the draw list.
    pub misc: [Word; 16],
}

impl Guppy {
    /// The flag of a guppy that leaves its school at the end of its update.
    pub const RETIRED: u32 = 1 << 31;
    /// The flag of a guppy that stays out of the draw list.
    pub const HIDDEN: u32 = 1 << 30;
}

/// What the renderer needs of a guppy.
#[derive(SpuData, Clone, Copy, Debug, PartialEq)]
pub struct GuppyDraw {
    /// Where its model's origin is.
    pub position: Vec3A,
    /// How its model is turned.
    pub orientation: Quat,
    /// The guppy's flags.
    pub flags: u32,
    /// What to draw.
    pub model: u16,
    /// How many entries of `remap` count.
    pub joint_count: u16,
    /// The first joint of the skeleton.
    pub joints: Ea<Joint>,
    /// The first word of the guppy's `misc`.
    pub user: Word,
    /// For each of its joints, which one of the skeleton's that is.
    pub remap: [u8; 16],
}

impl GuppyDraw {
    /// The addresses of its joints, through the remap table.
    pub fn joint_addresses(&self) -> impl Iterator<Item = Ea<Joint>> + '_ {
        let at = |&joint| self.joints.address().wrapping_add(u32::from(joint) * Joint::SIZE as u32);
        self.remap.iter().take(self.joint_count.into()).map(at).map(Ea::new)
    }
}

/// Guppys that share an update and the common data `C`.
///
/// Fragments spawn them by adding to the school's pool. Each update forwards those that are not
/// retired, and writes a draw list, so the PPU does nothing for any one guppy. Their order depends on
/// simulated time, and so on the number of SPUs.
///
/// ```
/// # use spu_jobsys::*;
/// let mut system = JobSystem::new(Config::default())?;
/// let rise = system.register(School::<f32>::update_type("rise").source("rise.c", r#"
///     #include "update_type.h"
///     static void update(const instance_t *self, const float *speed, Guppy *guppy, pool_writer_t *school) {
///         guppy->position[1] += *speed;
///         if (guppy->position[1] > 3)
///             guppy->flags |= GUPPY_RETIRED;
///     }
///     FOR_EACH_INSTANCE(update)
/// "#))?;
/// let mut bubbles = School::new(system.memory(), "bubbles", 100, 2.0_f32)?;
/// bubbles.spawn(&Guppy::default());
///
/// for heights in [vec![2.0], vec![]] {
///     let mut stage = Stage::update();
///     let (group, _) = bubbles.update(&mut stage, &rise);
///     stage.add(group)?;
///     system.run(stage)?;
///     system.end_frame(&mut ());
///     assert!(bubbles.draw_list().map(|draw| draw.position.y).eq(heights));
/// }
/// # Ok::<(), Error>(())
/// ```
pub struct School<C> {
    /// What its guppys share: the common block `common` of its update.
    pub common: C,
    guppys: AtomicPool<Guppy>,
    /// Those spawned since the last update began. The first of them join `guppys` when the next one
    /// begins, as far as there is room.
    newborn: Slots<Guppy>,
    draws: AtomicPool<GuppyDraw>,
    /// The last update ran, so the guppys from before it are done with. One that faulted or was
    /// abandoned leaves them for the next.
    updated: Arc<AtomicBool>,
    refused_earlier: usize,
}

impl<C: SpuData> School<C> {
    /// An empty school with room for `capacity` guppys.
    pub fn new(memory: &MainMemory, name: &str, capacity: usize, common: C) -> Result<Self> {
        Ok(School {
            common,
            guppys: AtomicPool::with_two_halves(memory, name, capacity)?,
            newborn: Slots::new(memory, &format!("{name} (new guppys)"), capacity)?,
            draws: AtomicPool::with_two_halves(memory, &format!("{name} (draw list)"), capacity)?,
            updated: Arc::new(AtomicBool::new(true)),
            refused_earlier: 0,
        })
    }

    /// The declaration of an update for such a school: the common block `common`, the stream `guppy`,
    /// and the pool `school`, in which it can spawn more. Add a fragment, and whatever else it needs.
    pub fn update_type(name: &str) -> UpdateType {
        let mut update = UpdateType::new(name)
            .common::<C>("common")
            .stream::<Guppy>("guppy", Access::Read)
            .pool::<Guppy>(SCHOOL)
            .pool::<GuppyDraw>(DRAWS);
        update.is_school = true;
        update
    }

    /// Lends the school for its update. Gives the group to add to the stage, and the pool through
    /// which the stage's other groups can spawn guppys, whose first update is then the next one.
    pub fn update<'a>(
        &'a mut self,
        stage: &mut Stage<'a>,
        update_type: &UpdateHandle,
    ) -> (Group<'static>, LentPool<Guppy>) {
        if self.updated.load(Relaxed) {
            self.refused_earlier = self.refused();
            for guppy in self.newborn.buffer.iter().take(self.admitted()) {
                self.guppys.push(&guppy);
            }
            self.newborn.clear();
            self.guppys.swap_halves();
            self.draws.swap_halves();
            self.updated.store(false, Relaxed);
        }
        let kept = self.guppys.lend(stage);
        let mut guppys = self.newborn.lend(stage, kept.previous);
        guppys.info.keep_in(kept.info);
        let mut group = Group::new(update_type)
            .common("common", &self.common)
            .stream("guppy", guppys.previous())
            .pool(SCHOOL, guppys)
            .pool(DRAWS, self.draws.lend(stage));
        group.ran = Some(self.updated.clone());
        (group, guppys)
    }

    /// Lends the school to a stage that only spawns guppys in it.
    pub fn lend<'a>(&'a mut self, stage: &mut Stage<'a>) -> LentPool<Guppy> {
        let previous = self.guppys.lend(stage).previous;
        self.newborn.lend(stage, previous)
    }

    /// Spawns a guppy from the PPU, and says whether there was room.
    pub fn spawn(&mut self, guppy: &Guppy) -> bool {
        let has_room = self.len() < self.guppys.capacity();
        self.refused_earlier += usize::from(!has_room);
        has_room && self.newborn.push(guppy).is_some()
    }

    /// How many guppys it has.
    pub fn len(&self) -> usize {
        self.residents().len() + self.admitted()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many new guppys it has ever turned away because it was full. One that it has stays until it
    /// retires.
    pub fn refused(&self) -> usize {
        self.refused_earlier + self.newborn.refused() + self.newborn.len() - self.admitted()
    }

    /// Its guppys.
    pub fn iter(&self) -> impl Iterator<Item = Guppy> + '_ {
        self.residents().chain(self.newborn.buffer.iter().take(self.admitted()))
    }

    /// The guppys that the last update kept and did not hide.
    pub fn draw_list(&self) -> impl ExactSizeIterator<Item = GuppyDraw> + '_ {
        self.draws.half(!self.updated.load(Relaxed))
    }

    /// Its guppys apart from the newborn. An update that did not run has left them in the last frame's half.
    fn residents(&self) -> impl ExactSizeIterator<Item = Guppy> + '_ {
        self.guppys.half(!self.updated.load(Relaxed))
    }

    /// How many of the newborn it has room for.
    fn admitted(&self) -> usize {
        self.newborn.len().min(self.guppys.capacity() - self.residents().len())
    }
}

impl<C: SpuData> fmt::Debug for School<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("School").field("guppys", &self.guppys).finish_non_exhaustive()
    }
}
