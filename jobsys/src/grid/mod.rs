//! A spatial grid, and the parallel sort and prefix sum that such things are built with.

mod blocks;
mod prefix_sum;
mod sort;

use spu_data::{Ea, Field, SpuData};
use spu_sim::Buffer;

use blocks::{address, block_type, blocks, stage};
pub use prefix_sum::PrefixSum;
pub use sort::Sorter;

use crate::error::{Error, Result};
use crate::group::Group;
use crate::stage::{Join, Stage};
use crate::stream::Stream;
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
    /// stages and buffers.
    pub fn new<G>(system: &mut JobSystem<G>, name: &str, cells: usize) -> Result<Grid> {
        // Main memory has no room for as many starts as `NO_CELL`.
        let starts = system.memory().alloc(&format!("{name} (starts)"), cells.saturating_add(1))?;
        let source = include_str!("../../spu/grid_starts.c");
        let grid_starts = system.register(block_type::<StartsBlock>("grid_starts", source))?;
        Ok(Grid { sorter: Sorter::new(system, name)?, grid_starts, starts })
    }

    /// Puts each object in its cell. It runs the stages for that, and waits for them. `cells` is whatever
    /// [`Stage::add`] makes a stream of `u32` from, such as `&buffer`.
    ///
    /// A cell that the grid does not have is an error. After any error the grid is empty.
    pub fn build<'a, G>(
        &mut self,
        system: &JobSystem<G>,
        cells: impl Join<'a, Output = Stream<'a, u32>>,
    ) -> Result<()> {
        self.build_stream(system, |stage| stage.add(cells))
    }

    /// The same by one field of each object. Of a `&mut pool`, only the members are put in.
    pub fn build_by<'a, G, T: SpuData>(
        &mut self,
        system: &JobSystem<G>,
        objects: impl Join<'a, Output = Stream<'a, T>>,
        cell: Field<T, u32>,
    ) -> Result<()> {
        self.build_stream(system, |stage| stage.add(objects).field(cell))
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

    fn cells(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    fn build_stream<'a, G>(
        &mut self,
        system: &JobSystem<G>,
        lend: impl FnOnce(&mut Stage<'a>) -> Stream<'a, u32>,
    ) -> Result<()> {
        let built = (self.sorter.sort_stream(system, self.cells(), lend))
            .and_then(|()| self.check_cells())
            .and_then(|()| self.find_starts(system));
        if built.is_err() {
            self.starts.copy_from(0, &vec![0; self.starts.len()]);
        }
        built
    }

    /// The sort has put those in no cell right after the last cell, so any wrong one is at the end.
    fn check_cells(&self) -> Result<()> {
        let keys = self.sorter.keys();
        let Some(last) = keys.len().checked_sub(1).filter(|&last| keys.get(last) > self.cells())
        else {
            return Ok(());
        };
        let key = keys.get(last);
        Err(Error::OutsideGrid {
            grid: self.sorter.name.clone(),
            cells: self.cells(),
            index: self.order().get(last),
            cell: if key <= NO_CELL { key - 1 } else { key },
        })
    }

    fn find_starts<G>(&mut self, system: &JobSystem<G>) -> Result<()> {
        let keys = self.sorter.keys();
        let mut stage = stage(&self.sorter.name, "starts");
        // Without any keys, one job still has to write the starts.
        for range in blocks(keys.len()).chain(keys.is_empty().then_some(0..0)) {
            let block = StartsBlock {
                keys: address(keys, 0),
                first: range.start as u32,
                count: range.len() as u32,
                is_last: range.end == keys.len(),
                cells: self.cells(),
                starts: address(&self.starts, 0),
            };
            stage.add(Group::new(&self.grid_starts).common("block", &block))?;
        }
        stage.lend(keys);
        stage.lend_mut(&mut self.starts);
        system.run(stage).map(drop)
    }
}
