//! A prefix sum on the SPUs. One stage adds each block up, and the next gives each block its sums.

use spu_data::{Ea, SpuData};
use spu_sim::Buffer;

use super::blocks::{address, block_type, blocks, resize, stage};
use crate::error::{Error, Result};
use crate::group::Group;
use crate::system::JobSystem;
use crate::update_type::UpdateHandle;

#[derive(SpuData)]
struct SumBlock {
    values: Ea<u32>,
    count: u32,
    /// Where the block's total goes, or null in the second step.
    total: Ea<u64>,
    /// In the second step, the total of the blocks before.
    start: u32,
}

/// Turns any number of counts into offsets on the SPUs.
///
/// ```
/// # use spu_jobsys::*;
/// let mut system = JobSystem::new(Config::default())?;
/// let mut prefix_sum = PrefixSum::new(&mut system, "offsets")?;
/// let mut shots = system.memory().alloc_from("shots", &[2_u32, 0, 3, 1])?;
///
/// assert_eq!(prefix_sum.run(&system, &mut shots)?, 6);
/// assert_eq!(shots.to_vec(), [0, 2, 2, 5]);
/// system.end_frame(&mut ());
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct PrefixSum {
    name: String,
    update_type: UpdateHandle,
    /// One for each block.
    totals: Buffer<u64>,
}

impl PrefixSum {
    /// Registers its update type. `name` starts the names of its stages.
    pub fn new<G>(system: &mut JobSystem<G>, name: &str) -> Result<PrefixSum> {
        let source = include_str!("../../spu/prefix_sum.c");
        let update_type = system.register(block_type::<SumBlock>("prefix_sum", source))?;
        let totals = system.memory().alloc(&format!("{name} (totals)"), 0)?;
        Ok(PrefixSum { name: name.into(), update_type, totals })
    }

    /// Replaces each value with the sum of those before it, and gives the sum of all. It runs two stages,
    /// and waits for them. If a `u32` cannot hold the sum, that is an error and the values stay as they are.
    pub fn run<G>(&mut self, system: &JobSystem<G>, values: &mut Buffer<u32>) -> Result<u32> {
        let count = values.len();
        let first_address = address(values, 0).address();
        let block = |range: std::ops::Range<usize>| SumBlock {
            values: Ea::new(first_address + (range.start * u32::SIZE) as u32),
            count: range.len() as u32,
            total: Ea::NULL,
            start: 0,
        };
        resize(&mut self.totals, blocks(count).len(), system.memory())?;

        let mut adding = stage(&self.name, "add up");
        for (number, range) in blocks(count).enumerate() {
            let block = SumBlock { total: self.totals.address(number), ..block(range) };
            adding.add(Group::new(&self.update_type).common("block", &block))?;
        }
        adding.lend(values);
        adding.lend_mut(&mut self.totals);
        system.run(adding)?;
        let total: u64 = self.totals.iter().sum();
        let Ok(total) = u32::try_from(total) else {
            return Err(Error::SumOverflow { buffer: values.name().into(), total });
        };

        let mut summing = stage(&self.name, "prefix sum");
        let mut start = 0;
        for (range, own) in blocks(count).zip(self.totals.iter()) {
            let block = SumBlock { start, ..block(range) };
            summing.add(Group::new(&self.update_type).common("block", &block))?;
            start += own as u32;
        }
        summing.lend_mut(values);
        system.run(summing)?;
        Ok(total)
    }
}
