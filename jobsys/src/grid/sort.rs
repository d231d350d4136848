//! A stable sort on the SPUs.
//!
//! One stage cuts the keys into blocks, and sorts each within a local store. Each later stage merges
//! neighbouring runs into runs of twice the length, with one job for each block of its output. So every
//! job has as much to do, whatever the keys are.

use spu_data::{Ea, Field, SpuData};
use spu_sim::Buffer;

use super::NO_CELL;
use super::blocks::{address, block_length, block_type, blocks, resize, stage};
use crate::error::Result;
use crate::group::Group;
use crate::stage::{Join, Stage};
use crate::stream::{Selection, Stream};
use crate::system::JobSystem;
use crate::update_type::{Access, UpdateHandle};

/// A key and an index, as a `sort_pair_t`.
type Pair = u64;

/// Where a step's output goes: to `pairs`, or if that is null to the other two.
#[derive(SpuData, Clone, Copy, Default)]
struct SortTarget {
    pairs: Ea<Pair>,
    keys: Ea<u32>,
    values: Ea<u32>,
}

#[derive(SpuData)]
struct SortBlock {
    target: SortTarget,
    first: u32,
    /// The indices of its keys, or if that is null the first of consecutive ones.
    indices: Ea<u32>,
    first_index: u32,
    /// What [`NO_CELL`] becomes. The keys from there up to it become one more.
    cells: u32,
}

#[derive(SpuData)]
struct MergeBlock {
    target: SortTarget,
    first: u32,
    count: u32,
    /// How many pairs of the two runs go before its own.
    before: u32,
    left: Ea<Pair>,
    left_count: u32,
    right: Ea<Pair>,
    right_count: u32,
}

/// Sorts any number of `u32` keys on the SPUs. The keys stay where they are, and the result is their
/// [order](Sorter::order). Equal keys keep theirs.
///
/// ```
/// # use spu_jobsys::*;
/// let mut system = JobSystem::new(Config::default())?;
/// let mut sorter = Sorter::new(&mut system, "by depth")?;
/// let depths = system.memory().alloc_from("depths", &[30_u32, 10, 20, 10])?;
///
/// sorter.sort(&system, &depths)?;
/// assert_eq!(sorter.order().to_vec(), [1, 3, 2, 0]);
/// assert_eq!(sorter.keys().to_vec(), [10, 10, 20, 30]);
/// system.end_frame(&mut ());
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Sorter {
    pub(super) name: String,
    sort_block: UpdateHandle,
    sort_merge: UpdateHandle,
    /// The last step's output, and room for the next one's.
    runs: Buffer<Pair>,
    merged: Buffer<Pair>,
    /// A copy of an indexed stream's indices.
    indices: Buffer<u32>,
    keys: Buffer<u32>,
    order: Buffer<u32>,
}

impl Sorter {
    /// Registers the sort's update types. `name` starts the names of its stages and buffers.
    pub fn new<G>(system: &mut JobSystem<G>, name: &str) -> Result<Sorter> {
        let sort_block =
            block_type::<SortBlock>("sort_block", include_str!("../../spu/sort_block.c"));
        let sort_merge =
            block_type::<MergeBlock>("sort_merge", include_str!("../../spu/sort_merge.c"));
        let sort_block = system.register(sort_block.stream::<u32>("key", Access::Read))?;
        let sort_merge = system.register(sort_merge)?;
        let memory = system.memory();
        Ok(Sorter {
            name: name.into(),
            sort_block,
            sort_merge,
            runs: memory.alloc(&format!("{name} (runs)"), 0)?,
            merged: memory.alloc(&format!("{name} (runs)"), 0)?,
            indices: memory.alloc(&format!("{name} (indices)"), 0)?,
            keys: memory.alloc(&format!("{name} (keys)"), 0)?,
            order: memory.alloc(&format!("{name} (order)"), 0)?,
        })
    }

    /// Runs the sort's stages, and waits for them. `keys` is whatever [`Stage::add`] makes a stream of
    /// `u32` from, such as `&buffer`.
    pub fn sort<'a, G>(
        &mut self,
        system: &JobSystem<G>,
        keys: impl Join<'a, Output = Stream<'a, u32>>,
    ) -> Result<()> {
        self.sort_stream(system, NO_CELL, |stage| stage.add(keys))
    }

    /// The same by one field of each object. Of a `&mut pool`, only the members are sorted.
    pub fn sort_by<'a, G, T: SpuData>(
        &mut self,
        system: &JobSystem<G>,
        objects: impl Join<'a, Output = Stream<'a, T>>,
        key: Field<T, u32>,
    ) -> Result<()> {
        self.sort_stream(system, NO_CELL, |stage| stage.add(objects).field(key))
    }

    /// The last sort's keys, from the lowest up.
    pub fn keys(&self) -> &Buffer<u32> {
        &self.keys
    }

    /// For each of those, the index in the buffer or pool that it came from.
    pub fn order(&self) -> &Buffer<u32> {
        &self.order
    }

    /// `cells` is as in [`SortBlock`].
    pub(super) fn sort_stream<'a, G>(
        &mut self,
        system: &JobSystem<G>,
        cells: u32,
        lend: impl FnOnce(&mut Stage<'a>) -> Stream<'a, u32>,
    ) -> Result<()> {
        let mut stage = stage(&self.name, "sort");
        let keys = lend(&mut stage);
        let count = keys.shape.len();
        let mut run = block_length(count);
        let memory = system.memory();
        resize(&mut self.keys, count, memory)?;
        resize(&mut self.order, count, memory)?;
        resize(&mut self.runs, count, memory)?;
        resize(&mut self.merged, count, memory)?;
        if let Selection::Indices(indices) = keys.shape.selection {
            resize(&mut self.indices, count, memory)?;
            self.indices.copy_from(0, indices);
        }

        self.sort_blocks(system, stage, &keys, cells)?;
        while run < count {
            std::mem::swap(&mut self.runs, &mut self.merged);
            self.merge_runs(system, run)?;
            run *= 2;
        }
        Ok(())
    }

    fn sort_blocks<'a, G>(
        &'a mut self,
        system: &JobSystem<G>,
        mut stage: Stage<'a>,
        keys: &Stream<'_, u32>,
        cells: u32,
    ) -> Result<()> {
        let Sorter { sort_block, indices, merged, keys: sorted, order, .. } = self;
        let count = sorted.len();
        let target = lend_target(&mut stage, count <= block_length(count), merged, sorted, order);
        stage.lend(indices);
        for range in blocks(count) {
            let first = range.start;
            let (indices, first_index) = match &keys.shape.selection {
                Selection::All => (Ea::NULL, first),
                Selection::Range(all) => (Ea::NULL, all.start + first),
                Selection::Indices(_) => (address(indices, first), 0),
            };
            let first_index = first_index as u32;
            let block = SortBlock { target, first: first as u32, indices, first_index, cells };
            let group = Group::new(sort_block).common("block", &block);
            stage.add(group.stream("key", keys.clone().part(range)))?;
        }
        system.run(stage).map(drop)
    }

    /// Merges each two runs of this length.
    fn merge_runs<G>(&mut self, system: &JobSystem<G>, run: usize) -> Result<()> {
        let Sorter { name, sort_merge, runs, merged, keys, order, .. } = self;
        let count = runs.len();
        let mut stage = stage(name, "merge");
        let target = lend_target(&mut stage, count <= 2 * run, merged, keys, order);
        stage.lend(runs);
        for range in blocks(count) {
            let left = range.start - range.start % (2 * run);
            let right = count.min(left + run);
            let end = count.min(right + run);
            let block = MergeBlock {
                target,
                first: range.start as u32,
                count: range.len() as u32,
                before: (range.start - left) as u32,
                left: address(runs, left),
                left_count: (right - left) as u32,
                right: address(runs, right),
                right_count: (end - right) as u32,
            };
            stage.add(Group::new(sort_merge).common("block", &block))?;
        }
        system.run(stage).map(drop)
    }
}

fn lend_target<'a>(
    stage: &mut Stage<'a>,
    is_last_step: bool,
    pairs: &'a mut Buffer<Pair>,
    keys: &'a mut Buffer<u32>,
    values: &'a mut Buffer<u32>,
) -> SortTarget {
    if is_last_step {
        let keys = Ea::new(stage.lend_mut(keys).address());
        SortTarget { pairs: Ea::NULL, keys, values: Ea::new(stage.lend_mut(values).address()) }
    } else {
        SortTarget { pairs: Ea::new(stage.lend_mut(pairs).address()), ..SortTarget::default() }
    }
}
