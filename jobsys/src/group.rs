//! Update groups: the instances that one update type runs on at once.

use std::any::{TypeId, type_name};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use spu_data::SpuData;

use crate::atomic_pool::{LentPool, PoolState};
use crate::bytes::bytes_of;
use crate::stage::Portion;
use crate::stream::{Shape, Source, Stream};
use crate::update_type::UpdateHandle;
use crate::worklist::Listing;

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
    Worklist(Listing),
}

/// What a group or a task says of its place in a graph.
#[derive(Debug, Default)]
pub(crate) struct Placement {
    pub name: Option<Arc<str>>,
    pub after: Vec<String>,
    pub priority: Option<i32>,
    /// What it reaches by address, and whether it writes that.
    pub portions: Vec<(Portion, bool)>,
}

/// A value for each of a type's common blocks, and a stream for each of its streams. Groups are
/// made anew each frame, so an instance can be in another one next time.
#[derive(Debug)]
#[must_use = "add it to a stage or a graph"]
pub struct Group<'a> {
    pub(crate) update_type: UpdateHandle,
    pub(crate) commons: Vec<Binding<Common<'a>>>,
    pub(crate) streams: Vec<Binding<Shape<'a>>>,
    /// The atomic pools among its common blocks, by name.
    pub(crate) pools: Vec<(String, PoolState)>,
    /// The buffers that those are allocated in.
    pub(crate) pool_buffers: Vec<u32>,
    pub(crate) placement: Placement,
    /// Set when it has ended well.
    pub(crate) ran: Option<Arc<AtomicBool>>,
    pub(crate) stopwatch: Option<Stopwatch>,
}

/// The sum of the time steps of some groups that have ended well.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stopwatch(Arc<AtomicU64>);

impl Stopwatch {
    pub fn seconds(&self) -> f64 {
        f64::from_bits(self.0.load(Ordering::Relaxed))
    }

    pub fn advance(&self, step: f32) {
        self.0.store((self.seconds() + f64::from(step)).to_bits(), Ordering::Relaxed);
    }
}

impl<'a> Group<'a> {
    /// A group with nothing bound yet.
    pub fn new(update_type: &UpdateHandle) -> Self {
        Group {
            update_type: update_type.clone(),
            commons: Vec::new(),
            streams: Vec::new(),
            pools: Vec::new(),
            pool_buffers: Vec::new(),
            placement: Placement::default(),
            ran: None,
            stopwatch: None,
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
        self.pool_buffers.extend(pool.info.written_buffers());
        self
    }

    /// Sets the stream `name`, to a [`Stream`] or to all of a [`Lent`](crate::Lent) buffer. All of a
    /// group's streams have the same count.
    pub fn stream<T: SpuData>(mut self, name: &str, stream: impl Into<Stream<'a, T>>) -> Self {
        self.streams.push(Binding::of::<T>(name, stream.into().shape));
        self
    }

    /// Lets the fragment get this by address, in a [`Graph`](crate::Graph) that may change it.
    pub fn reads(mut self, portion: impl Into<Portion>) -> Self {
        self.placement.portions.push((portion.into(), false));
        self
    }

    /// Lets it get and put this by address, and use atomic commands if the buffer was lent for them.
    pub fn writes(mut self, portion: impl Into<Portion>) -> Self {
        self.placement.portions.push((portion.into(), true));
        self
    }

    /// Sets what a graph calls it, in place of its type's name.
    pub fn named(mut self, name: &str) -> Self {
        self.placement.name = Some(name.into());
        self
    }

    /// Has it wait for all of its graph's earlier nodes with this name or, if there is none, for the
    /// later ones.
    pub fn after(mut self, name: &str) -> Self {
        self.placement.after.push(name.into());
        self
    }

    /// Has SPUs take its jobs, and those that it waits for, before any of a lower priority. The default
    /// is its graph's.
    pub fn priority(mut self, priority: i32) -> Self {
        self.placement.priority = Some(priority);
        self
    }

    /// Has it add its time step to `stopwatch`.
    pub(crate) fn timed_by(self, stopwatch: &Stopwatch) -> Self {
        Group { stopwatch: Some(stopwatch.clone()), ..self }
    }

    /// An address in each buffer that it is given.
    pub(crate) fn addresses(&self) -> impl Iterator<Item = u32> {
        let arrays = self.commons.iter().filter_map(|it| match &it.value {
            Common::Array(shape) => Some(shape),
            _ => None,
        });
        let shapes = self.streams.iter().map(|it| &it.value).chain(arrays);
        let of_shapes = shapes.flat_map(|shape| match &shape.source {
            Source::Direct { buffer, .. } => std::slice::from_ref(buffer),
            Source::Indirect { addresses, .. } => addresses,
            _ => &[],
        });
        let portions = self.placement.portions.iter().filter_map(|(portion, _)| portion.buffer());
        of_shapes.chain(&self.pool_buffers).copied().chain(portions)
    }
}
