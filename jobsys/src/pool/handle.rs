//! Names for a pool's members that outlive them safely.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use spu_data::{SpuData, Type};

/// A slot, and which of the instances that it has held is meant.
#[derive(SpuData, Clone, Copy, PartialEq, Eq, Hash)]
#[spu(name = "handle_t")]
struct Name {
    #[spu(name = "m_index")]
    index: u32,
    #[spu(name = "m_generation")]
    generation: u32,
}

/// Names one member of a [`Pool`](crate::Pool). It finds nothing in any other pool, and nothing once
/// that member is despawned, even if its slot is used again. An instance can hold one; in C it is a
/// `handle_t`, and zero is null.
pub struct Handle<T> {
    name: Name,
    /// The serial number of its pool's buffer, or 0 once it has been through main memory. A name is
    /// unique in its job system, and this tells those of two systems apart.
    pool: u64,
    member: PhantomData<fn() -> T>,
}

impl<T> Handle<T> {
    /// A handle that names nothing.
    pub const NULL: Self = Handle::new(0, 0, 0);

    pub(super) const fn new(pool: u64, index: u32, generation: u32) -> Self {
        Handle { name: Name { index, generation }, pool, member: PhantomData }
    }

    /// Its slot: an index into the pool's buffer, or into an array that the game keeps beside it.
    pub fn index(self) -> usize {
        self.name.index as usize
    }

    /// Whether it names the same member as `live`, which has come straight from a pool.
    pub(super) fn names(self, live: Self) -> bool {
        self.name == live.name && (self.pool == 0 || self.pool == live.pool)
    }
}

impl<T: 'static> SpuData for Handle<T> {
    const SIZE: usize = Name::SIZE;
    const ALIGN: usize = Name::ALIGN;

    fn read(bytes: &[u8]) -> Self {
        Handle { name: Name::read(bytes), pool: 0, member: PhantomData }
    }

    fn write(&self, bytes: &mut [u8]) {
        self.name.write(bytes);
    }

    fn describe() -> Type {
        Name::describe()
    }
}

// Deriving these would ask the same of `T`.

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> Default for Handle<T> {
    fn default() -> Self {
        Handle::NULL
    }
}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl<T> Eq for Handle<T> {}

impl<T> Hash for Handle<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Handle({}, generation {})", self.name.index, self.name.generation)
    }
}
