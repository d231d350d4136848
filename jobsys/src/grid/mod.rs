//! A spatial grid, and the parallel sort and prefix sum that such things are built with.

mod blocks;
mod prefix_sum;
mod sort;

use spu_data::{Ea, Field, SpuData};
use spu_sim::Buffer;

use blocks::{add_step, block_type, blocks};
pub use prefix_sum::PrefixSum;
pub use sort::{LentOrder, Sorter};

use crate::error::{Error, Result};
use crate::graph::Graph;
use crate::group::Group;
use crate::stage::{Join, Loans};
use crate::stream::{Lent, Stream};
use crate::system::JobSystem;
use crate::update_type::UpdateHandle;

/// `GRID_NO_CELL` in C. It is not -1, which a wrong coordinate can give.
const NO_CELL: u32 = 1 << 31;

#[derive(SpuData)]
struct StartsBlock {
    keys: Ea<u32>,
    first: u32,
    count: u32,
    is_last: bool,
    cells: u32,
    starts: Ea<u32>,
}

/// Which objects are in each cell of a grid. The game says what a cell is, by giving each object a number.
///
/// ```
/// # use spu_jobsys::*;
/// let mut system = JobSystem::new(Config::default())?;
/// let mut grid = Grid::new(&mut system, "units", 4)?;
/// let cells = system.memory().alloc_from("cells", &[3, 0, Grid::NO_CELL, 3, 1])?;
///
/// grid.build(&system, &cells)?;
/// assert_eq!(grid.starts().to_vec(), [0, 1, 2, 2, 4]);
/// assert_eq!(grid.order().to_vec(), [1, 4, 0, 3, 2]);
/// assert!(grid.members(3).eq([0, 3]));
/// system.end_frame(&mut ());
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Grid {
    sorter: Sorter,
    grid_starts: UpdateHandle,
    starts: Buffer<u32>,
}

impl Grid {
    /// The cell of an object that is in none, such as a dead one. In C it is `GRID_NO_CELL`.
    pub const NO_CELL: u32 = NO_CELL;

    /// An empty grid of this many cells. It registers its update types. `name` starts the names of its
    /// nodes and buffers.
    pub fn new<G>(system: &mut JobSystem<G>, name: &str, cells: usize) -> Result<Grid> {
        // Main memory has no room for as many starts as `NO_CELL`.
        let starts = system.memory().alloc(&format!("{name} (starts)"), cells.saturating_add(1))?;
        let source = include_str!("../../spu/grid_starts.c");
        let grid_starts = system.register(block_type::<StartsBlock>("grid_starts", source))?;
        Ok(Grid { sorter: Sorter::new(system, name)?, grid_starts, starts })
    }

    /// Puts each object in its cell. It runs a graph for that, and waits for it. `cells` is whatever
    /// [`Graph::add`] makes a stream of `u32` from, such as `&buffer`.
    ///
    /// A cell that the grid does not have is an error. After any error the grid is empty.
    pub fn build<'a, G>(
        &mut self,
        system: &JobSystem<G>,
        cells: impl Join<'a, Output = Stream<'a, u32>>,
    ) -> Result<()> {
        self.run(system, cells, |cells| cells)
    }

    /// The same by one field of each object. Of a `&mut pool`, only the members are put in.
    pub fn build_by<'a, G, T: SpuData>(
        &mut self,
        system: &JobSystem<G>,
        objects: impl Join<'a, Output = Stream<'a, T>>,
        cell: Field<T, u32>,
    ) -> Result<()> {
        self.run(system, objects, |objects| objects.field(cell))
    }

    /// Adds the steps of a build to a graph, whose earlier nodes may write the cells. A cell that the grid
    /// does not have makes the last of them fail.
    pub fn add_to<'a, 's>(
        &'a mut self,
        graph: &mut Graph<'a>,
        cells: impl Into<Stream<'s, u32>>,
    ) -> Result<LentGrid> {
        let count = self.cells();
        let name = self.sorter.name.clone();
        let cells = cells.into();
        if cells.shape.len() != self.order().len() {
            // Should the graph fail, these must not lead outside the new order.
            self.clear();
        }
        let sorted = self.sorter.add_steps(graph, &cells, count)?;
        let LentOrder { keys, order } = sorted;
        let starts = graph.lend_mut(&mut self.starts);

        // Without any keys, one job still has to write the starts.
        let groups = blocks(keys.len()).chain((keys.len() == 0).then_some(0..0)).map(|range| {
            let block = StartsBlock {
                keys: keys.element(0),
                first: range.start as u32,
                count: range.len() as u32,
                is_last: range.end == keys.len(),
                cells: count,
                starts: starts.element(0),
            };
            let with_last_before = range.start.saturating_sub(1)..range.end;
            let group = Group::new(&self.grid_starts).common("block", &block).writes(starts);
            group.reads(keys.stream().range(with_last_before)).reads(order.stream().range(range))
        });
        let grid = name.clone();
        let check = Box::new(move |loans: &Loans| check_cells(&grid, count, sorted, loans));
        add_step(graph, (&name, "starts"), groups, Some(check))?;
        Ok(LentGrid { order, starts })
    }

    /// The objects' indices, cell after cell. Within a cell they are as they were given. Those that are
    /// in no cell come last.
    pub fn order(&self) -> &Buffer<u32> {
        self.sorter.order()
    }

    /// Where each cell starts in [`Grid::order`]. One more element says where the last cell ends.
    pub fn starts(&self) -> &Buffer<u32> {
        &self.starts
    }

    /// The indices of the objects in one cell.
    ///
    /// # Panics
    /// If the grid has no such cell.
    #[track_caller]
    pub fn members(&self, cell: usize) -> impl ExactSizeIterator<Item = usize> + '_ {
        let places = self.starts.get(cell)..self.starts.get(cell + 1);
        places.map(|place| self.order().get(place as usize) as usize)
    }

    fn clear(&mut self) {
        self.starts.write_bytes(0, &vec![0; self.starts.len() * u32::SIZE]);
    }

    fn cells(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    fn run<'a, G, T>(
        &mut self,
        system: &JobSystem<G>,
        objects: impl Join<'a, Output = Stream<'a, T>>,
        cells_of: impl FnOnce(Stream<'a, T>) -> Stream<'a, u32>,
    ) -> Result<()> {
        let mut graph = Graph::new(&self.sorter.name).repeated();
        let cells = cells_of(graph.add(objects));
        // This shortens its lifetime, so that it can borrow `self` too.
        let mut graph = graph;
        let built = self.add_to(&mut graph, cells).and_then(|_| system.run(graph));
        if built.is_err() {
            self.clear();
        }
        built.map(drop)
    }
}

/// What a [`Grid`] makes in a graph, for its later nodes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LentGrid {
    /// As [`Grid::order`].
    pub order: Lent<u32>,
    /// As [`Grid::starts`].
    pub starts: Lent<u32>,
}

/// The sort has put those in no cell right after the last cell, so any wrong one is at the end.
fn check_cells(grid: &str, cells: u32, sorted: LentOrder, loans: &Loans) -> Result<()> {
    let Some(last) = sorted.keys.len().checked_sub(1) else { return Ok(()) };
    let key = sorted.keys.get(last, loans);
    if key <= cells {
        return Ok(());
    }
    Err(Error::OutsideGrid {
        grid: grid.into(),
        cells,
        index: sorted.order.get(last, loans),
        cell: if key <= NO_CELL { key - 1 } else { key },
    })
}
