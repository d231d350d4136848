//! Update groups: the instances that one update type runs on in one stage.

use std::any::{TypeId, type_name};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use spu_data::SpuData;

use crate::atomic_pool::{LentPool, PoolState};
use crate::bytes::bytes_of;
use crate::stream::{Shape, Stream};
use crate::update_type::UpdateHandle;

/// What a game gives for one of its type's common blocks or streams.
#[derive(Debug)]
pub(crate) struct Binding<V> {
    pub name: String,
    pub id: TypeId,
    pub type_name: &'static str,
    pub value: V,
}

impl<V> Binding<V> {
    pub fn of<T: 'static>(name: &str, value: V) -> Self {
        Binding { name: name.into(), id: TypeId::of::<T>(), type_name: type_name::<T>(), value }
    }
}

/// What a group gives for a common block.
#[derive(Debug)]
pub(crate) enum Common<'a> {
    Value(Vec<u8>),
    /// The elements of a table or of atomics.
    Array(Shape<'a>),
}

/// A value for each of a type's common blocks, and a stream for each of its streams. Groups are
/// made anew each frame, so an instance can be in another one next time.
#[derive(Debug)]
#[must_use = "add it to a stage"]
pub struct Group<'a> {
    pub(crate) update_type: UpdateHandle,
    pub(crate) commons: Vec<Binding<Common<'a>>>,
    pub(crate) streams: Vec<Binding<Shape<'a>>>,
    /// The atomic pools among its common blocks, by name.
    pub(crate) pools: Vec<(String, PoolState)>,
    /// Set when its stage has ended well.
    pub(crate) ran: Option<Arc<AtomicBool>>,
}

impl<'a> Group<'a> {
    /// A group with nothing bound yet.
    pub fn new(update_type: &UpdateHandle) -> Self {
        Group {
            update_type: update_type.clone(),
            commons: Vec::new(),
            streams: Vec::new(),
            pools: Vec::new(),
            ran: None,
        }
    }

    /// Sets the common block `name` to a copy of `value`.
    pub fn common<T: SpuData>(mut self, name: &str, value: &T) -> Self {
        self.commons.push(Binding::of::<T>(name, Common::Value(bytes_of(value))));
        self
    }

    /// Sets the atomic pool `name`.
    pub fn pool<T: SpuData>(mut self, name: &str, pool: LentPool<T>) -> Self {
        self.commons.push(Binding::of::<LentPool<T>>(name, Common::Value(bytes_of(&pool.info))));
        self.pools.push((name.into(), pool.state));
        self
    }

    /// Sets the stream `name`. All of a group's streams have the same count.
    pub fn stream<T: SpuData>(mut self, name: &str, stream: Stream<'a, T>) -> Self {
        self.streams.push(Binding::of::<T>(name, stream.shape));
        self
    }
}
