//! What the parallel algorithms share: each of their jobs is a group of its own, for one block of an array.
//! It declares the ranges that it reads and writes, so it waits only for the jobs that make those.

use std::ops::Range;

use spu_data::SpuData;
use spu_fragments::Build;
use spu_sim::{Buffer, MainMemory, OutOfMemory};

use crate::error::Result;
use crate::graph::Graph;
use crate::group::Group;
use crate::stage::Check;
use crate::update_type::UpdateType;

/// A job count that divides evenly among 1, 2, 3, 4 or 6 SPUs. Twice as many would cost a sort another step.
const JOBS_PER_ROUND: usize = 12;
/// Less than this is not worth a job.
const SHORTEST: usize = 512;
/// Three blocks of pairs fit in [`WORK_BUFFER`], with what a merge fetches around them.
const LONGEST: usize = 4096;
const WORK_BUFFER: usize = 100 * 1024;
/// Blocks of words start at a line of main memory.
const WORDS_PER_LINE: usize = 32;

/// The length of all but the last block of an array. The number of SPUs has no say.
pub(super) fn block_length(count: usize) -> usize {
    let jobs = count.div_ceil(LONGEST).max(1).next_multiple_of(JOBS_PER_ROUND);
    count.div_ceil(jobs).next_multiple_of(WORDS_PER_LINE).max(SHORTEST)
}

pub(super) fn blocks(count: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    let length = block_length(count);
    (0..count).step_by(length).map(move |first| first..count.min(first + length))
}

/// A type whose one job is told of its block by the common block `block`, a `B`.
pub(super) fn block_type<B: SpuData>(name: &str, source: &str) -> UpdateType {
    let build = Build::new()
        .system_header("sort_step.h", include_str!("../../spu/sort_step.h"))
        .source(format!("{name}.c"), source);
    let update_type = UpdateType::new(name).common::<B>("block").one_job().fixed();
    update_type.stack(16 * 1024).work_buffer(WORK_BUFFER).build(build)
}

/// Adds one step's groups as a node, which ends with `check`.
pub(super) fn add_step<'g>(
    graph: &mut Graph<'_>,
    (owner, step): (&str, &str),
    groups: impl IntoIterator<Item = Group<'g>>,
    check: Option<Check>,
) -> Result<()> {
    graph.together(&format!("{owner}: {step}"), |stage| {
        stage.nodes.last_mut().expect("a node is open").check = check;
        groups.into_iter().try_for_each(|group| stage.add(group))
    })
}

/// Gives a buffer this length. Its elements may be lost.
pub(super) fn resize<T: SpuData>(
    buffer: &mut Buffer<T>,
    len: usize,
    memory: &MainMemory,
) -> Result<(), OutOfMemory> {
    if buffer.len() != len {
        *buffer = memory.alloc(buffer.name(), len)?;
    }
    Ok(())
}
