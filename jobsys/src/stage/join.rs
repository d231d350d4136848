//! What a stage can be given.

use spu_data::SpuData;
use spu_sim::Buffer;

use super::Stage;
use crate::atomic_pool::{AtomicPool, LentPool};
use crate::effects::Effects;
use crate::error::Result;
use crate::group::Group;
use crate::guppys::{Guppy, School};
use crate::lists::{List, Lists};
use crate::packed::PackedArray;
use crate::pool::Pool;
use crate::snapshot::Snapshot;
use crate::stream::Stream;

/// What [`Stage::add`] and [`Graph::add`](crate::Graph::add) take: data to borrow, or work to run.
///
/// | add | and get |
/// | --- | --- |
/// | `&buffer`, `&snapshot` | a [`Stream`] of its elements, to read |
/// | `&mut buffer`, `&mut pool`, `&mut packed_array` | a [`Stream`] of its instances, to read and write |
/// | `&lists`, `&mut lists` | a [`Stream`] of the [`List`]s, to read or to change |
/// | `&mut atomic_pool`, `&mut school` | a [`LentPool`], in which jobs allocate |
/// | `&worklist`, `&mut worklist` | a [`LentWorklist`](crate::LentWorklist), to stream over or to fill anew |
/// | a [`Group`], `&mut effects`, `&mut bic_runner` | an error if the work is not well formed |
///
/// To go on using a variable that is a `&mut` already, add `&mut *variable`.
///
/// A system of the game's own can join stages in the same way:
///
/// ```
/// # use spu_jobsys::*;
/// struct Embers { heat: Buffer<f32>, cool: UpdateHandle }
///
/// impl<'a> Join<'a> for &'a mut Embers {
///     type Output = Result<()>;
///
///     fn join(self, stage: &mut Stage<'a>) -> Result<()> {
///         let heat = stage.add(&mut self.heat);
///         stage.add(Group::new(&self.cool).stream("heat", heat))
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be added to a stage",
    note = "a stage takes a `Group`, `&buffer` or `&snapshot`, or `&mut` of whatever its jobs change"
)]
pub trait Join<'a> {
    /// What [`Stage::add`] gives back.
    type Output;

    /// Lends its data to `stage`, and adds its work.
    fn join(self, stage: &mut Stage<'a>) -> Self::Output;
}

impl<'a> Join<'a> for Group<'_> {
    type Output = Result<()>;

    fn join(self, stage: &mut Stage<'a>) -> Result<()> {
        stage.add_group(self)
    }
}

impl<'a, T: SpuData> Join<'a> for &'a Buffer<T> {
    type Output = Stream<'a, T>;

    fn join(self, stage: &mut Stage<'a>) -> Stream<'a, T> {
        Stream::direct(stage.lend(self))
    }
}

impl<'a, T: SpuData> Join<'a> for &'a mut Buffer<T> {
    type Output = Stream<'a, T>;

    fn join(self, stage: &mut Stage<'a>) -> Stream<'a, T> {
        Stream::direct(stage.lend_mut(self))
    }
}

impl<'a, T: SpuData> Join<'a> for &'a Snapshot<T> {
    type Output = Stream<'a, T>;

    fn join(self, stage: &mut Stage<'a>) -> Stream<'a, T> {
        self.stream(stage)
    }
}

impl<'a, T: SpuData> Join<'a> for &'a mut Pool<T> {
    type Output = Stream<'a, T>;

    fn join(self, stage: &mut Stage<'a>) -> Stream<'a, T> {
        self.stream(stage)
    }
}

impl<'a, T: SpuData> Join<'a> for &'a mut PackedArray<T> {
    type Output = Stream<'a, T>;

    fn join(self, stage: &mut Stage<'a>) -> Stream<'a, T> {
        self.stream(stage)
    }
}

impl<'a, T: SpuData> Join<'a> for &'a Lists<T> {
    type Output = Stream<'a, List<T>>;

    fn join(self, stage: &mut Stage<'a>) -> Stream<'a, List<T>> {
        Stream::direct(self.lend(stage))
    }
}

impl<'a, T: SpuData> Join<'a> for &'a mut Lists<T> {
    type Output = Stream<'a, List<T>>;

    fn join(self, stage: &mut Stage<'a>) -> Stream<'a, List<T>> {
        Stream::direct(self.lend_mut(stage))
    }
}

impl<'a, T: SpuData> Join<'a> for &'a mut AtomicPool<T> {
    type Output = LentPool<T>;

    fn join(self, stage: &mut Stage<'a>) -> LentPool<T> {
        self.lend(stage)
    }
}

impl<'a, C: SpuData> Join<'a> for &'a mut School<C> {
    type Output = LentPool<Guppy>;

    fn join(self, stage: &mut Stage<'a>) -> LentPool<Guppy> {
        self.lend(stage)
    }
}

impl<'a> Join<'a> for &'a mut Effects {
    type Output = Result<()>;

    fn join(self, stage: &mut Stage<'a>) -> Result<()> {
        self.add_to(stage)
    }
}
