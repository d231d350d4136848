//! A prefix sum on the SPUs. One node adds each block up, one job turns those totals into the blocks'
//! starts, and a last node gives each block its sums.

use spu_data::{Ea, SpuData};
use spu_sim::{Buffer, MainMemory};

use super::blocks::{add_step, block_type, blocks, resize};
use crate::error::{Error, Result};
use crate::graph::Graph;
use crate::group::Group;
use crate::stage::Loans;
use crate::stream::Lent;
use crate::system::JobSystem;
use crate::update_type::UpdateHandle;

#[derive(SpuData, Clone, Copy)]
enum SumStep {
    AddUp,
    FindStarts,
    Sum,
}

#[derive(SpuData)]
struct SumBlock {
    step: SumStep,
    /// A block of the values, and its one of the totals. In the second step, all the totals and their sum.
    values: u32,
    count: u32,
    total: Ea<u64>,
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
    memory: MainMemory,
    /// For each block, its total and then that of those before it.
    totals: Buffer<u64>,
    /// The one sum of all.
    total: Buffer<u64>,
}

impl PrefixSum {
    /// Registers its update type. `name` starts the names of its nodes.
    pub fn new<G>(system: &mut JobSystem<G>, name: &str) -> Result<PrefixSum> {
        let source = include_str!("../../spu/prefix_sum.c");
        let update_type = system.register(block_type::<SumBlock>("prefix_sum", source))?;
        let totals = system.memory().alloc(&format!("{name} (totals)"), 0)?;
        let total = system.memory().alloc(&format!("{name} (total)"), 1)?;
        Ok(PrefixSum {
            name: name.into(),
            update_type,
            memory: system.memory().clone(),
            totals,
            total,
        })
    }

    /// Replaces each value with the sum of those before it, and gives the sum of all. It runs a graph, and
    /// waits for it. If a `u32` cannot hold the sum, that is an error and the values stay as they are.
    pub fn run<G>(&mut self, system: &JobSystem<G>, values: &mut Buffer<u32>) -> Result<u32> {
        let mut graph = Graph::new(&self.name).repeated();
        let values = graph.lend_mut(values);
        self.add_to(&mut graph, values)?;
        system.run(graph)?;
        Ok(self.total())
    }

    /// Adds its steps to a graph, whose earlier nodes may write the values. It gives a buffer whose one
    /// element becomes their sum.
    pub fn add_to<'a>(&'a mut self, graph: &mut Graph<'a>, values: Lent<u32>) -> Result<Lent<u64>> {
        let PrefixSum { name, update_type, memory, totals, total } = self;
        resize(totals, blocks(values.len()).len(), memory)?;
        let totals = graph.lend_mut(totals);
        let total = graph.lend_mut(total);
        let group = |step, values: u32, count: usize, total| {
            Group::new(update_type)
                .common("block", &SumBlock { step, values, count: count as u32, total })
        };
        let each_block = |step| {
            blocks(values.len()).enumerate().map(move |(number, range)| {
                let group = group(
                    step,
                    values.element(range.start).address(),
                    range.len(),
                    totals.element(number),
                );
                (group, values.stream().range(range), totals.stream().range(number..number + 1))
            })
        };

        let add_up = each_block(SumStep::AddUp)
            .map(|(group, block, total)| group.reads(block).writes(total));
        add_step(graph, (name, "add up"), add_up, None)?;

        let find_starts =
            group(SumStep::FindStarts, totals.address(), totals.len(), total.element(0));
        let check = Box::new(move |loans: &Loans| match total.get(0, loans) {
            total if total <= u32::MAX.into() => Ok(()),
            total => Err(Error::SumOverflow {
                buffer: loans[&values.address()].region().name.to_string(),
                total,
            }),
        });
        add_step(graph, (name, "starts"), [find_starts.writes(totals).writes(total)], Some(check))?;

        let sum =
            each_block(SumStep::Sum).map(|(group, block, start)| group.writes(block).reads(start));
        add_step(graph, (name, "prefix sum"), sum, None)?;
        Ok(total)
    }

    /// The sum of all the values that it was last given.
    pub fn total(&self) -> u32 {
        self.total.get(0) as u32
    }
}
