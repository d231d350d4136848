//! The ways to say which of a pool's members is meant.

use spu_data::{Ea, SpuData, generation};
use spu_sim::occupancy::occupants;

use super::{Handle, Pool};
use crate::commands::Sender;

/// What finds a member of a [`Pool`]:
///
/// - its [`Handle`];
/// - its [address](Pool::address);
/// - the [`Sender`] of its command, if the pool is its type's first stream. A member that has taken
///   the sender's slot since is not mistaken for it.
pub trait PoolKey<T>: sealed::Find<T> {}

impl<T, K: sealed::Find<T>> PoolKey<T> for K {}

mod sealed {
    pub trait Find<T> {
        fn find_in(self, pool: &super::Pool<T>) -> Option<super::Handle<T>>;
    }
}

impl<T: SpuData> sealed::Find<T> for Handle<T> {
    fn find_in(self, pool: &Pool<T>) -> Option<Handle<T>> {
        pool.handle_at(self.index()).filter(|&live| self.names(live))
    }
}

impl<T: SpuData> sealed::Find<T> for Ea<T> {
    fn find_in(self, pool: &Pool<T>) -> Option<Handle<T>> {
        let index = pool.buffer.index_of(self)?;
        let occupant = occupants(&pool.buffer).get(index)?;
        pool.handle_at(index).filter(|_| occupant.answers_to(generation::of(self)))
    }
}

impl<T: SpuData> sealed::Find<T> for Sender<'_> {
    fn find_in(self, pool: &Pool<T>) -> Option<Handle<T>> {
        let handle = pool.handle_at(pool.buffer.index_of(self.address())?)?;
        (pool.slots[handle.index()].spawned < self.received).then_some(handle)
    }
}
