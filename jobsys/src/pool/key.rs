//! The ways to say which of a pool's members is meant.

use spu_data::{Ea, SpuData};

use super::{Handle, Pool};
use crate::commands::Sender;

/// What finds a member of a [`Pool`]:
///
/// - its [`Handle`];
/// - its address, which finds whatever is there now;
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
        pool.handle_at(pool.buffer.index_of(self)?)
    }
}

impl<T: SpuData> sealed::Find<T> for Sender<'_> {
    fn find_in(self, pool: &Pool<T>) -> Option<Handle<T>> {
        let handle = self.address::<T>().find_in(pool)?;
        (pool.slots[handle.index()].spawned < self.received).then_some(handle)
    }
}
