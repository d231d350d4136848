//! A stable sort on the SPUs.
//!
//! One node cuts the keys into blocks, and sorts each within a local store. Each later node merges
//! neighbouring runs into runs of twice the length, with one job for each block of its output. So every
//! job has as much to do, whatever the keys are.

use std::ops::Range;

use spu_data::{Ea, Field, SpuData};
use spu_sim::{Buffer, MainMemory};

use super::NO_CELL;
use super::blocks::{add_step, block_length, block_type, blocks, resize};
use crate::error::{Error, Result};
use crate::graph::Graph;
use crate::group::Group;
use crate::stage::Join;
use crate::stream::{Lent, Selection, Stream};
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
    memory: MainMemory,
    /// Steps take turns to write these.
    runs: [Buffer<Pair>; 2],
    /// A copy of an indexed stream's indices.
    indices: Buffer<u32>,
    keys: Buffer<u32>,
    order: Buffer<u32>,
}

impl Sorter {
    /// Registers the sort's update types. `name` starts the names of its nodes and buffers.
    pub fn new<G>(system: &mut JobSystem<G>, name: &str) -> Result<Sorter> {
        let sort_block =
            block_type::<SortBlock>("sort_block", include_str!("../../spu/sort_block.c"));
        let sort_merge =
            block_type::<MergeBlock>("sort_merge", include_str!("../../spu/sort_merge.c"));
        let sort_block = system.register(sort_block.stream::<u32>("key", Access::Read))?;
        let sort_merge = system.register(sort_merge)?;
        let memory = system.memory();
        let runs = || memory.alloc(&format!("{name} (runs)"), 0);
        Ok(Sorter {
            name: name.into(),
            sort_block,
            sort_merge,
            memory: memory.clone(),
            runs: [runs()?, runs()?],
            indices: memory.alloc(&format!("{name} (indices)"), 0)?,
            keys: memory.alloc(&format!("{name} (keys)"), 0)?,
            order: memory.alloc(&format!("{name} (order)"), 0)?,
        })
    }

    /// Runs the sort, and waits for it. `keys` is whatever [`Graph::add`] makes a stream of
    /// `u32` from, such as `&buffer`.
    pub fn sort<'a, G>(
        &mut self,
        system: &JobSystem<G>,
        keys: impl Join<'a, Output = Stream<'a, u32>>,
    ) -> Result<()> {
        self.run(system, keys, |keys| keys)
    }

    /// The same by one field of each object. Of a `&mut pool`, only the members are sorted.
    pub fn sort_by<'a, G, T: SpuData>(
        &mut self,
        system: &JobSystem<G>,
        objects: impl Join<'a, Output = Stream<'a, T>>,
        key: Field<T, u32>,
    ) -> Result<()> {
        self.run(system, objects, |objects| objects.field(key))
    }

    /// Adds the sort's steps to a graph, whose earlier nodes may write the keys. Their number must be
    /// known, so no worklist may choose them.
    pub fn add_to<'a, 's>(
        &'a mut self,
        graph: &mut Graph<'a>,
        keys: impl Into<Stream<'s, u32>>,
    ) -> Result<LentOrder> {
        self.add_steps(graph, &keys.into(), NO_CELL)
    }

    fn run<'a, G, T>(
        &mut self,
        system: &JobSystem<G>,
        objects: impl Join<'a, Output = Stream<'a, T>>,
        keys_of: impl FnOnce(Stream<'a, T>) -> Stream<'a, u32>,
    ) -> Result<()> {
        let mut graph = Graph::new(&self.name).repeated();
        let keys = keys_of(graph.add(objects));
        // This shortens its lifetime, so that it can borrow `self` too.
        let mut graph = graph;
        self.add_to(&mut graph, keys)?;
        system.run(graph).map(drop)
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
    pub(super) fn add_steps<'a>(
        &'a mut self,
        graph: &mut Graph<'a>,
        keys: &Stream<'_, u32>,
        cells: u32,
    ) -> Result<LentOrder> {
        let Sorter { name, sort_block, sort_merge, memory, runs, indices, keys: sorted, order } =
            self;
        if keys.shape.listings().next().is_some() {
            let problem = format!(
                "a list in main memory chooses the keys of `{name}`; sort a buffer or a pool, and give \
                 those that are to be left out the highest key"
            );
            return Err(Error::Graph { graph: graph.name.clone(), problem });
        }
        let count = keys.shape.len();
        resize(sorted, count, memory)?;
        resize(order, count, memory)?;
        for run in &mut *runs {
            resize(run, count, memory)?;
        }
        if let Selection::Indices(given) = &keys.shape.selection {
            resize(indices, count, memory)?;
            indices.copy_from(0, given);
        }
        let indices = graph.lend(indices);
        let [mut input, mut output] = runs.each_mut().map(|run| graph.lend_mut(run));
        let result = LentOrder { keys: graph.lend_mut(sorted), order: graph.lend_mut(order) };
        let target = |length: usize, pairs| {
            if length < count { Target::Pairs(pairs) } else { Target::Result(result) }
        };

        let mut run = block_length(count);
        let first_target = target(run, input);
        let sort = blocks(count).map(|range| {
            let first = range.start;
            let (indices, first_index) = match &keys.shape.selection {
                Selection::Indices(_) => (indices.element(first), 0),
                Selection::Range(all) => (Ea::NULL, (all.start + first) as u32),
                _ => (Ea::NULL, first as u32),
            };
            let block = SortBlock {
                target: first_target.addresses(),
                first: first as u32,
                indices,
                first_index,
                cells,
            };
            let group = Group::new(sort_block)
                .common("block", &block)
                .stream("key", keys.part(range.clone()));
            first_target.written_by(group, range)
        });
        add_step(graph, (name, "sort"), sort, None)?;
        while run < count {
            let merge = blocks(count)
                .map(|range| merge(sort_merge, input, run, target(2 * run, output), range));
            add_step(graph, (name, "merge"), merge, None)?;
            std::mem::swap(&mut input, &mut output);
            run *= 2;
        }
        Ok(result)
    }
}

/// What a [`Sorter`] makes in a graph, for its later nodes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LentOrder {
    /// As [`Sorter::keys`].
    pub keys: Lent<u32>,
    /// As [`Sorter::order`].
    pub order: Lent<u32>,
}

/// Where a step's output goes.
#[derive(Clone, Copy)]
enum Target {
    Pairs(Lent<Pair>),
    Result(LentOrder),
}

impl Target {
    fn addresses(self) -> SortTarget {
        match self {
            Target::Pairs(pairs) => SortTarget { pairs: pairs.element(0), ..SortTarget::default() },
            Target::Result(LentOrder { keys, order }) => {
                SortTarget { pairs: Ea::NULL, keys: keys.element(0), values: order.element(0) }
            }
        }
    }

    fn written_by(self, group: Group<'_>, block: Range<usize>) -> Group<'_> {
        match self {
            Target::Pairs(pairs) => group.writes(pairs.stream().range(block)),
            Target::Result(LentOrder { keys, order }) => {
                group.writes(keys.stream().range(block.clone())).writes(order.stream().range(block))
            }
        }
    }
}

/// The group that makes one block of the merge of each two runs of this length.
fn merge(
    sort_merge: &UpdateHandle,
    runs: Lent<Pair>,
    run: usize,
    target: Target,
    block: Range<usize>,
) -> Group<'static> {
    let left = block.start - block.start % (2 * run);
    let right = runs.len().min(left + run);
    let end = runs.len().min(right + run);
    let common = MergeBlock {
        target: target.addresses(),
        first: block.start as u32,
        count: block.len() as u32,
        before: (block.start - left) as u32,
        left: runs.element(left),
        left_count: (right - left) as u32,
        right: runs.element(right),
        right_count: (end - right) as u32,
    };
    let group = Group::new(sort_merge).common("block", &common);
    target.written_by(group.reads(runs.stream().range(left..end)), block)
}
