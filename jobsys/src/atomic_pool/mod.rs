//! Atomic allocators and direct data. `spu/spu_pool.h` is the fragment's side.

mod slots;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fmt, mem};

use spu_data::{Ea, SpuData};
use spu_sim::{Buffer, MainMemory};

pub(crate) use slots::{PoolInfo, PoolState, Slots};

use crate::error::Result;
use crate::frame_check::{Age, Renewal};
use crate::stage::Stage;
use crate::stream::{Lent, Stream};

/// A pool rests its freed halves before it fills them again. An address in one of those is a fault,
/// where it would otherwise lead to another's slot. These are the choices of how many, each with the
/// bytes that they must fit in. With the two in use each makes a prime, which no usual sleep is a
/// multiple of.
const RESTING: [(usize, usize); 7] = [
    (249, 8 << 20),
    (125, 8 << 20),
    (59, 8 << 20),
    (29, 8 << 20),
    (11, 128 << 20),
    (5, 512 << 20),
    (1, 1 << 30),
];

/// A double-buffered array that jobs allocate from, with `getllar` and `putllc`.
///
/// Jobs read the last frame's half and fill this frame's, without holes. An instance keeps a slot's
/// contents by forwarding them each frame, and frees the slot by not doing so. Which slot it gets
/// depends on simulated time, and so on the number of SPUs.
///
/// ```
/// # use spu_jobsys::*;
/// # use spu_data::glam::Vec4;
/// let mut system = JobSystem::new(Config::default())?;
/// let emit = UpdateType::new("emit").stream::<f32>("x", Access::Read).pool::<Vec4>("sparks");
/// let emit = system.register(emit.source("emit.c", r#"
///     #include "update_type.h"
///     static void update(const instance_t *self, const float *x, pool_writer_t *sparks) {
///         if (*x > 0)
///             *(vec_float4 *)pool_add(sparks) = spu_splats(*x);
///     }
///     FOR_EACH_INSTANCE(update)
/// "#))?;
/// let xs = system.memory().alloc_from("xs", &[1f32, -1.0, 2.0, 3.0])?;
/// let mut sparks = AtomicPool::<Vec4>::new(system.memory(), "sparks", 2)?;
///
/// let mut stage = Stage::update();
/// let group = Group::new(&emit).stream("x", stage.add(&xs));
/// let group = group.pool("sparks", stage.add(&mut sparks));
/// stage.add(group)?;
/// system.run(stage)?;
/// system.end_frame(&mut ());
/// assert_eq!((sparks.len(), sparks.refused()), (2, 1));
/// # Ok::<(), Error>(())
/// ```
pub struct AtomicPool<T> {
    current: Slots<T>,
    previous: Buffer<T>,
    previous_len: usize,
    /// Freed halves, the oldest first.
    resting: VecDeque<Buffer<T>>,
    /// If it has been lent since the last flip, whether any of those stages ended well.
    used: Option<Arc<AtomicBool>>,
    renewal: Arc<Renewal>,
}

impl<T: SpuData> AtomicPool<T> {
    /// An empty pool with `capacity` slots in each half. `T` must be whole quadwords, as
    /// `#[spu(align = 16)]` makes it.
    pub fn new(memory: &MainMemory, name: &str, capacity: usize) -> Result<Self> {
        let mut pool = Self::with_two_halves(memory, name, capacity)?;
        let fits = |&(halves, bytes): &(usize, usize)| capacity * T::SIZE <= bytes / halves;
        let halves = RESTING.into_iter().find(fits).map_or(0, |(halves, _)| halves);
        pool.resting.extend((0..halves).map_while(|_| memory.alloc_sparse(name, capacity).ok()));
        pool.renewal.set(Age::Renewed(None));
        Ok(pool)
    }

    /// A pool that rests no halves, for slots whose addresses nobody keeps. Its owner swaps the two.
    pub(crate) fn with_two_halves(
        memory: &MainMemory,
        name: &str,
        capacity: usize,
    ) -> Result<Self> {
        const {
            assert!(
                T::SIZE > 0 && T::SIZE.is_multiple_of(16),
                "a pool's slots must be whole quadwords: give the struct `#[spu(align = 16)]`"
            );
        }
        Ok(AtomicPool {
            current: Slots::new(memory, name, capacity)?,
            previous: memory.alloc(name, capacity)?,
            previous_len: 0,
            resting: VecDeque::new(),
            used: None,
            renewal: Renewal::new(format!("atomic pool `{name}`"), "flip", Age::Kept),
        })
    }

    /// Starts a frame: the slots so far become the last frame's, and the ones before them are freed.
    /// Call it once a frame, before the first stage that uses the pool: to kick one without that is
    /// an error.
    ///
    /// If every stage that borrowed it since the last flip faulted or was abandoned, it stays as it is,
    /// since instances still hold the addresses that they had.
    pub fn flip(&mut self) {
        if self.used.take().is_none_or(|used| used.load(Relaxed)) {
            self.swap_halves();
        }
        self.renewal.set(Age::Renewed(None));
    }

    /// Lets any number of frames go on filling the same half, until the next flip.
    pub fn keep(&mut self) {
        self.renewal.set(Age::Kept);
    }

    pub(crate) fn swap_halves(&mut self) {
        self.previous_len = self.len();
        mem::swap(&mut self.current.buffer, &mut self.previous);
        if let Some(rested) = self.resting.pop_front() {
            self.resting.push_back(mem::replace(&mut self.current.buffer, rested));
        }
        self.current.clear();
    }

    /// Lets a stage's jobs allocate this frame's slots, and read the last frame's.
    pub fn lend<'a>(&'a mut self, stage: &mut Stage<'a>) -> LentPool<T> {
        let used = self.used.get_or_insert_default().clone();
        stage.renewals.push(self.renewal.clone());
        let previous = stage.lend(&self.previous).truncated(self.previous_len);
        let pool = self.current.lend(stage, previous);
        stage.on_write.insert(pool.info.written_buffers()[0], used.clone());
        stage.ran.push(used);
        pool
    }

    /// The most slots that one frame can allocate.
    pub fn capacity(&self) -> usize {
        self.current.buffer.len()
    }

    /// The slots allocated since the last flip.
    pub fn len(&self) -> usize {
        self.current.len()
    }

    /// Whether none has been.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many slots were asked for since the last flip and not given, because the pool was full.
    pub fn refused(&self) -> usize {
        self.current.refused()
    }

    /// The contents of the slots allocated since the last flip.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = T> + '_ {
        self.half(false)
    }

    /// Allocates a slot on the PPU. If the pool is full that counts as refused, and gives `None`.
    pub fn push(&mut self, value: &T) -> Option<Ea<T>> {
        self.current.push(value)
    }

    /// The slot at `address`, if it has been allocated since the last flip.
    pub fn get(&self, address: Ea<T>) -> Option<T> {
        self.index_of(address).map(|index| self.current.buffer.get(index))
    }

    /// Changes such a slot in place.
    pub fn update<R>(&mut self, address: Ea<T>, change: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.index_of(address).map(|index| self.current.buffer.update(index, change))
    }

    /// The contents of the last frame's slots, or of this frame's.
    pub(crate) fn half(&self, is_previous: bool) -> impl ExactSizeIterator<Item = T> + '_ {
        if is_previous {
            self.previous.iter().take(self.previous_len)
        } else {
            self.current.buffer.iter().take(self.len())
        }
    }

    fn index_of(&self, address: Ea<T>) -> Option<usize> {
        self.current.buffer.index_of(address).filter(|&index| index < self.len())
    }
}

impl<T: SpuData> fmt::Debug for AtomicPool<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "AtomicPool({:?}, {} of {})", self.previous.name(), self.len(), self.capacity())
    }
}

/// An [`AtomicPool`] that is lent to a stage, for [`Group::pool`](crate::Group::pool).
pub struct LentPool<T> {
    pub(crate) info: PoolInfo,
    pub(crate) state: PoolState,
    pub(crate) slots: Lent<T>,
    pub(crate) previous: Lent<T>,
}

impl<T: SpuData> LentPool<T> {
    /// The last frame's slots as a read-only stream.
    pub fn previous(self) -> Stream<'static, T> {
        Stream::direct(self.previous)
    }
}

impl<T> Clone for LentPool<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for LentPool<T> {}

impl<T> fmt::Debug for LentPool<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LentPool").field(&self.info).finish()
    }
}
