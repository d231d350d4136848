//! Pools: instances that come and go.

mod generations;
mod handle;
mod key;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use spu_data::{Ea, Field, SpuData, generation};
use spu_sim::occupancy::{Occupant, occupants, occupants_mut};
use spu_sim::{Buffer, MainMemory, OutOfMemory, identity};

use generations::Generations;
pub use handle::Handle;
pub use key::PoolKey;

use crate::commands::Moment;
use crate::flags::{Flags, UnknownFlag};
use crate::stage::Stage;
use crate::stream::Stream;

/// So many slots rest at most, which bounds how far a small population spreads over a large pool.
const MOST_RESTING: usize = 4096;

/// A pool has no free slot. Nothing was spawned.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("pool `{name}` is full: it holds {capacity} instances")]
#[non_exhaustive]
pub struct PoolFull {
    /// The pool's name.
    pub name: String,
    /// How many it holds.
    pub capacity: usize,
}

#[derive(Default)]
struct Slot {
    /// The generation of its latest member, or 0.
    generation: u32,
    alive: bool,
    spawned: Moment,
    /// [`Pool::address`] has given out that member's.
    is_addressed: AtomicBool,
}

/// A fixed number of slots in main memory, whose live members are a stream. A member never moves, so
/// its address holds until it is despawned.
///
/// ```
/// # use spu_jobsys::*;
/// # let mut system = JobSystem::new(Config::default())?;
/// # system.end_frame(&mut ());
/// let mut bolts = Pool::<u32>::new(system.memory(), "bolts", 100)?;
/// let first = bolts.spawn(&25)?;
/// assert_eq!(bolts.despawn(first), Some(25));
/// let second = bolts.spawn(&50)?;
/// assert_eq!((bolts.get(first), bolts.get(second)), (None, Some(50)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Pool<T> {
    buffer: Buffer<T>,
    /// The slots that have ever been used.
    slots: Vec<Slot>,
    /// The lowest is taken first, which keeps the members close together.
    free: BinaryHeap<Reverse<u32>>,
    /// Free slots whose last members' addresses may still be about, the oldest first. Those find nothing
    /// while the slot is vacant, so these are taken last.
    resting: VecDeque<u32>,
    generations: Generations,
    len: usize,
    /// The live slots in order, until the next spawn or despawn.
    live: OnceLock<Vec<u32>>,
}

impl<T: SpuData> Pool<T> {
    /// An empty pool. `name` appears in errors and faults.
    pub fn new(memory: &MainMemory, name: &str, capacity: usize) -> Result<Self, OutOfMemory> {
        let mut buffer = memory.alloc(name, capacity)?;
        occupants_mut(&mut buffer);
        Ok(Pool {
            buffer,
            slots: Vec::new(),
            free: BinaryHeap::new(),
            resting: VecDeque::new(),
            generations: Generations::new(memory),
            len: 0,
            live: OnceLock::new(),
        })
    }

    /// How many members are alive.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether none is alive.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// How many it can hold.
    pub fn capacity(&self) -> usize {
        self.buffer.len()
    }

    /// Adds a member.
    pub fn spawn(&mut self, value: &T) -> Result<Handle<T>, PoolFull> {
        let Some((index, generation)) = self.take_slot() else {
            return Err(PoolFull { name: self.buffer.name().into(), capacity: self.capacity() });
        };
        let slot = Slot { generation, alive: true, spawned: Moment::now(), ..Slot::default() };
        let earlier = std::mem::replace(&mut self.slots[index], slot);
        // The last free slot may not have rested at all.
        let is_stale = earlier.is_addressed.into_inner() && self.len + 1 == self.capacity();
        occupants_mut(&mut self.buffer)[index] =
            Occupant { generation, has_stale_address: is_stale.into() };
        self.buffer.set(index, value);
        self.len += 1;
        self.live.take();
        Ok(Handle::new(identity::of_buffer(&self.buffer), index as u32, generation))
    }

    /// A free slot and its next generation. A slot that has run out of generations is never used again,
    /// so no handle comes back to life.
    fn take_slot(&mut self) -> Option<(usize, u32)> {
        while let Some(index) = self.used_slot() {
            if let Some(generation) = self.generations.after(self.slots[index as usize].generation)
            {
                return Some((index as usize, generation));
            }
        }
        let index = self.slots.len();
        let generation = (index < self.capacity()).then(|| self.generations.after(0))??;
        self.slots.push(Slot::default());
        occupants_mut(&mut self.buffer).push(Occupant::default());
        Some((index, generation))
    }

    /// A free slot that has been used before, unless a new one is better.
    fn used_slot(&mut self) -> Option<u32> {
        let must_wake = self.slots.len() == self.capacity() || self.resting.len() > MOST_RESTING;
        let lowest = self.free.pop().map(|Reverse(index)| index);
        lowest.or_else(|| self.resting.pop_front_if(|_| must_wake))
    }

    /// Removes a member and gives its last value, or `None` if it is dead already.
    pub fn despawn(&mut self, key: impl PoolKey<T>) -> Option<T> {
        let handle = self.find(key)?;
        let slot = &mut self.slots[handle.index()];
        slot.alive = false;
        if *slot.is_addressed.get_mut() {
            self.resting.push_back(handle.index() as u32);
        } else {
            self.free.push(Reverse(handle.index() as u32));
        }
        occupants_mut(&mut self.buffer)[handle.index()] = Occupant::default();
        self.len -= 1;
        self.live.take();
        Some(self.buffer.get(handle.index()))
    }

    /// A member's handle, if it is alive.
    pub fn find(&self, key: impl PoolKey<T>) -> Option<Handle<T>> {
        key.find_in(self)
    }

    /// Whether this member is alive.
    pub fn contains(&self, key: impl PoolKey<T>) -> bool {
        self.find(key).is_some()
    }

    /// A member, if it is alive.
    pub fn get(&self, key: impl PoolKey<T>) -> Option<T> {
        Some(self.buffer.get(self.find(key)?.index()))
    }

    /// Changes a member, if it is alive.
    pub fn update<R>(
        &mut self,
        key: impl PoolKey<T>,
        change: impl FnOnce(&mut T) -> R,
    ) -> Option<R> {
        let index = self.find(key)?.index();
        Some(self.buffer.update(index, change))
    }

    /// A member's address, for other structs to hold. That of a dead one is null.
    ///
    /// Once the member is despawned its address finds nothing, and is an error in a stream. A copy that
    /// has been through main memory is only a number, so that holds for it while the slot rests: until
    /// the pool has no other, or 4096 more are resting.
    pub fn address(&self, key: impl PoolKey<T>) -> Ea<T> {
        let Some(index) = self.find(key).map(Handle::index) else { return Ea::NULL };
        let slot = &self.slots[index];
        slot.is_addressed.store(true, Relaxed);
        occupants(&self.buffer)[index].has_stale_address.store(false, Relaxed);
        generation::with(self.buffer.address(index), slot.generation)
    }

    /// The member in a slot, if it has one.
    pub fn handle_at(&self, index: usize) -> Option<Handle<T>> {
        let slot = self.slots.get(index).filter(|slot| slot.alive)?;
        Some(Handle::new(identity::of_buffer(&self.buffer), index as u32, slot.generation))
    }

    /// The live members' slots, in order.
    pub fn indices(&self) -> &[u32] {
        self.live.get_or_init(|| live_slots(&self.slots))
    }

    /// The live members' handles, in the order of their slots.
    pub fn handles(&self) -> impl Iterator<Item = Handle<T>> + '_ {
        (0..self.slots.len()).filter_map(|index| self.handle_at(index))
    }

    /// The live members, in the order of their slots.
    pub fn iter(&self) -> impl Iterator<Item = (Handle<T>, T)> + '_ {
        self.handles().map(|handle| (handle, self.buffer.get(handle.index())))
    }

    /// Every slot, dead ones too: to read one field, to lend read-only, or to take a
    /// [`Snapshot`](crate::Snapshot) of.
    pub fn buffer(&self) -> &Buffer<T> {
        &self.buffer
    }

    /// Lets a stage's jobs read and write the members, which other streams hold the addresses of.
    pub fn lend_mut<'a>(&'a mut self, stage: &mut Stage<'a>) {
        stage.lend_mut(&mut self.buffer);
    }

    /// Lends the pool to a stage for reading and writing, and gives its live members in the order of
    /// their slots. [`Stream::indexed`] picks others by [`Handle::index`].
    pub fn stream<'a>(&'a mut self, stage: &mut Stage<'a>) -> Stream<'a, T> {
        let all = stage.add(&mut self.buffer);
        if self.len == self.slots.len() {
            all.range(0..self.len)
        } else {
            all.indexed(self.live.get_or_init(|| live_slots(&self.slots)))
        }
    }

    /// Clears the live members' flags and lists them as events. A bit that is no variant of `E` is an
    /// error, and then nothing is cleared.
    pub fn take_events<E: SpuData>(
        &mut self,
        flags: Field<T, Flags<E>>,
    ) -> Result<Vec<(Handle<T>, E)>, UnknownFlag> {
        let slots = &self.slots;
        let live = (0..slots.len()).filter(|&index| slots[index].alive);
        let events = crate::flags::take(&mut self.buffer, live, flags)?;
        let pool = identity::of_buffer(&self.buffer);
        let handle = |index: usize| Handle::new(pool, index as u32, slots[index].generation);
        Ok(events.into_iter().map(|(index, event)| (handle(index), event)).collect())
    }
}

fn live_slots(slots: &[Slot]) -> Vec<u32> {
    (0..).zip(slots).filter_map(|(index, slot)| slot.alive.then_some(index)).collect()
}

impl<T> fmt::Debug for Pool<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pool({} alive in {:?})", self.len, self.buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Config, JobSystem};

    #[test]
    fn a_slot_is_retired_before_its_generation_wraps() {
        let system = JobSystem::<()>::new(Config::default().threads(1)).unwrap();
        let mut pool = Pool::<u32>::new(system.memory(), "worn", 2).unwrap();
        let first = pool.spawn(&1).unwrap();
        pool.despawn(first);
        // This leaves one block, of two generations.
        identity::unique_numbers(system.memory(), u32::MAX - 4).unwrap();
        let second = pool.spawn(&2).unwrap();
        pool.despawn(second);
        let last = pool.spawn(&2).unwrap();
        pool.despawn(last);
        assert_eq!((last.index(), pool.spawn(&3).unwrap().index()), (0, 1));
        assert!(pool.spawn(&4).is_err());
    }
}
