//! Cuts a group into jobs, and lays each one out in the local store.

use std::ops::Range;
use std::sync::Arc;

use spu_data::SpuData;
use spu_isa::LOCAL_STORE_SIZE;
use spu_sim::Work;
use spu_sim::profile::{Helpers, StreamLayout, StreamShape, Workload};

use crate::abi::{
    ANNEX, COMMAND_BUFFER, FRAGMENTS, JOB_DATA, JOB_MANAGER, JobInfo, Layout, Method,
    OWN_STREAMS_BEGIN, SYSTEM_INFO, StreamInfo, SystemInfo,
};
use crate::error::Result;
use crate::preamble::Preamble;
use crate::services::Job;
use crate::slot::{Container, Slot};
use crate::stage::BoundStream;
use crate::update_type::{Access, UpdateType};

/// A job count that divides evenly among most numbers of SPUs.
pub(crate) const JOBS_PER_ROUND: usize = 24;
/// Larger jobs would gain little, and balance worse.
const DEFAULT_BATCH: usize = 1024;
const LINE: usize = 128;
/// The most that a job sets aside for the next one, of what its work buffer need not have.
const MOST_STAGING: u32 = 8 * 1024;
/// With more SPUs than this, main memory limits scattered streams sooner than an MFC's lists do.
const MOST_SPUS_FOR_COMMANDS: usize = 2;
/// An update of more bytes than this is likely to take longer than its lists do.
pub(crate) const MOST_BYTES_FOR_COMMANDS: usize = 32;
/// Our code within a fragment, which the profile tells from the game's.
const HELPERS: Helpers = Helpers {
    each_job: &["streams_begin", OWN_STREAMS_BEGIN, "lists_begin", "pool_begin", "pool_end"],
    each_batch: &["streams_next", "own_streams_next_", "lists_next", "pool_settle", "guppys_keep"],
    macros: &["FOR_EACH_INSTANCE", "FOR_EACH_BATCH"],
};

fn stack_limit(update: &UpdateType) -> usize {
    (LOCAL_STORE_SIZE as usize).saturating_sub(update.stack) / LINE * LINE
}

/// The libraries of its SPU APIs lie between here and the stack.
pub(crate) fn work_buffer_end(update: &UpdateType) -> usize {
    let libraries: usize = update.apis.iter().map(|library| library.size() as usize).sum();
    stack_limit(update).saturating_sub(libraries)
}

/// What an instance's addresses and index take of the local store.
pub(crate) fn bytes_per_instance(update: &UpdateType) -> usize {
    size_of::<u16>() + size_of::<u32>() * update.streams.len()
}

/// The most instances of a job that has this many bytes for those after the first.
pub(crate) fn capacity(update: &UpdateType, free: usize) -> usize {
    (1 + free / bytes_per_instance(update)).min(u16::MAX.into())
}

/// The local store that is left in a job of one instance.
pub(crate) fn free_bytes(update: &UpdateType) -> Result<usize> {
    let streams = update.streams.len();
    let preamble = Preamble::new(update);
    let commons: usize = preamble.blocks.iter().map(|block| block.ty.size()).sum();
    let tables = preamble.data.0.len() - commons + StreamInfo::SIZE * streams;
    let padding = 16 * (streams + 1) + LINE;
    let per_instance = bytes_per_instance(update);
    let spare =
        work_buffer_end(update).saturating_sub(JOB_DATA as usize + tables + padding + per_instance);
    match spare.checked_sub(update.work_buffer).and_then(|room| room.checked_sub(commons)) {
        Some(room) => Ok(room),
        None => {
            let sizes: Vec<String> = preamble
                .blocks
                .iter()
                .map(|block| format!("`{}`: {}", block.name, block.ty.size()))
                .collect();
            Err(update.error(format!(
                "its common blocks ({}) and a work buffer of {} bytes do not fit in the {spare} bytes of local store that a \
                 stack of {}{} leaves; shrink one, or fetch large data by DMA",
                if sizes.is_empty() { "none".into() } else { sizes.join(", ") },
                update.work_buffer,
                update.stack,
                if update.apis.is_empty() { "" } else { ", with its SPU APIs' code," },
            )))
        }
    }
}

/// The local store that a job should have after its data. The stream helper takes what three of the largest
/// elements need, whatever the type has asked for.
fn needed_buffer(update: &UpdateType) -> usize {
    update.work_buffer + 4 * instance_size(update)
}

/// The bytes of one element of each stream.
fn instance_size(update: &UpdateType) -> usize {
    update.streams.iter().map(|(slot, _)| slot.ty.size()).sum()
}

/// Whether a type's jobs lose nothing if they always keep their data below the [`ANNEX`].
pub(crate) fn fits_below_annex(update: &UpdateType) -> bool {
    let has_extras = update.slots().any(|slot| {
        matches!(
            slot.container(),
            Some(Container::Table | Container::LargeTable | Container::List(_))
        )
    });
    let batch = update.settings.batch.unwrap_or(0).max(DEFAULT_BATCH);
    let addresses = batch.saturating_mul(bytes_per_instance(update));
    let below = (ANNEX.start as usize).saturating_sub(Preamble::new(update).data.end() as usize);
    !has_extras
        && !update.is_one_job
        && work_buffer_end(update) >= ANNEX.end as usize
        && below.saturating_sub(addresses) >= needed_buffer(update) + MOST_STAGING as usize
}

/// The instances of each job. The number of SPUs has no say, so that results do not depend on it.
pub(crate) fn cut(count: usize, batch: Option<usize>, capacity: usize) -> Vec<Range<usize>> {
    let most = batch.unwrap_or(DEFAULT_BATCH).min(capacity);
    // Sixteen elements of any size are whole quadwords, so packed streams are cut between those.
    // Fewer would mostly cost more to start than to update.
    let unit = match batch {
        None if most >= 16 => 16,
        None => most.min(4),
        Some(_) => most,
    };
    let units = count.div_ceil(unit);
    let jobs = units.div_ceil(most / unit).next_multiple_of(JOBS_PER_ROUND).min(units);
    // Short jobs would be too uneven in such steps. Four elements of most sizes are whole quadwords too.
    let is_coarse = batch.is_none() && unit == 16 && (jobs + 1..8 * jobs).contains(&units);
    let (unit, units) = if is_coarse { (4, count.div_ceil(4)) } else { (unit, units) };
    let boundary =
        |job: usize| ((units as u64 * job as u64 / jobs as u64) as usize * unit).min(count);
    (0..jobs).map(|job| boundary(job)..boundary(job + 1)).collect()
}

/// How many jobs a group of up to `count` instances may have, if the local store is no limit.
pub(crate) fn most_jobs(count: usize, batch: Option<usize>) -> usize {
    count.div_ceil(batch.unwrap_or(DEFAULT_BATCH)).next_multiple_of(JOBS_PER_ROUND).min(count)
}

fn layout(stream: &BoundStream, objects: &[u32]) -> Layout {
    let size = stream.size;
    let movable =
        size <= 16 * 1024 && (size.is_multiple_of(16) || size < 16 && size.is_power_of_two());
    // None of these stops early, so each is a few SIMD instructions.
    let (has_null, bits) = (objects.iter())
        .fold((false, 0), |(null, bits), &it| (null | (it == 0), bits | (it + stream.offset)));
    let gaps =
        objects.iter().zip(objects.iter().skip(1)).fold(0, |gaps, (a, b)| gaps | (a + size) ^ b);
    if has_null {
        Layout::Ragged
    } else if size.is_multiple_of(16) && !bits.is_multiple_of(16) {
        // The stream helper puts these together in whole quadwords, which updates are compiled for.
        Layout::Ragged
    } else if gaps == 0 {
        Layout::Packed
    } else if movable && bits.is_multiple_of(size.min(16)) {
        Layout::Scattered
    } else {
        Layout::Ragged
    }
}

/// How to move the `objects` of one of a job's streams, if they are scattered.
fn method(job: &Job, stream: &BoundStream, objects: &[u32], spus: usize) -> Method {
    let size = stream.size;
    let pairs = objects.iter().zip(objects.iter().skip(1));
    let joined: u32 = pairs.map(|(a, b)| u32::from(a + size == *b)).sum();
    // Finding a run takes the SPU half as long as an element takes the MFC.
    if size.is_multiple_of(16) && 2 * joined as usize >= objects.len() {
        Method::Runs
    } else if spus <= MOST_SPUS_FOR_COMMANDS
        && instance_size(job.update()) <= MOST_BYTES_FOR_COMMANDS
    {
        Method::Commands
    } else {
        Method::List
    }
}

/// What the profile is told of a job, whose streams these are.
fn workload(job: &Job, streams: &[StreamInfo]) -> Workload {
    let declared = &job.update().streams;
    let shape = |((slot, access), stream): (&(Slot, Access), &StreamInfo)| StreamShape {
        name: slot.name.clone(),
        size: stream.m_size,
        stride: stream.m_stride,
        is_read: *access != Access::Write,
        is_written: access.writes(),
        has_lists: slot.list().is_some(),
        layout: match stream.m_layout {
            Layout::Packed => StreamLayout::Packed,
            Layout::Scattered => StreamLayout::Scattered,
            Layout::Ragged => StreamLayout::Ragged,
        },
    };
    let largest = job.group.linked.preamble.blocks.iter().max_by_key(|block| block.ty.size());
    Workload {
        instances: job.instances.len() as u64,
        most_instances: job.group.extras.capacity as u64,
        address_bytes: (job.instances.len() * bytes_per_instance(job.update())) as u64,
        is_whole_group: job.update().is_one_job,
        begins_group: job.instances.start == 0,
        streams: declared.iter().zip(streams).map(shape).collect(),
        largest_common: largest.map(|block| (block.name.clone(), block.ty.size() as u32)),
        helpers: HELPERS,
    }
}

/// A job as work for an SPU. `info` has its number, its stage and the time, and `place` says where in the
/// frame it is. The machine has so many `spus`.
pub(crate) fn work(
    job: &Arc<Job>,
    info: JobInfo,
    offset_table: u32,
    place: &str,
    spus: usize,
) -> Work {
    let instances = &job.instances;
    let linked = &job.group.linked;
    let count = instances.len() as u32;
    let update = job.group.update_type.declaration();
    let preamble = &linked.preamble;
    let streams = &job.group.streams;
    let extras = &job.group.extras;
    let mut data = preamble.data.clone();
    data.0.reserve(instances.len() * bytes_per_instance(update) + LINE * (streams.len() + 1));
    let info = JobInfo {
        m_count: count,
        m_first: instances.start as u32,
        m_group_count: job.group.len() as u32,
        m_num_common_blocks: update.commons.len() as u32,
        m_num_streams: streams.len() as u32,
        m_common_blocks: preamble.commons,
        m_list_room: extras.lists.address,
        m_list_run_length: extras.lists.run_length,
        m_list_run_size: extras.lists.run_size,
        ..info
    };
    let system = SystemInfo {
        next_query: job.quota.first(),
        query_limit: job.quota.first() + job.quota.count,
        offset_table,
        ..preamble.system
    };
    info.write(data.at(JOB_DATA));
    system.write(data.at(SYSTEM_INFO));
    for (block, bytes) in preamble.blocks.iter().zip(&job.group.commons) {
        data.at(block.address)[..bytes.len()].copy_from_slice(bytes);
    }

    // Each address array is in the job's own order, so one list of indices serves them all.
    let indices = data.array(0..count as u16);
    let stream = |(stream, (slot, _)): (&BoundStream, &(Slot, _))| {
        let objects = &stream.objects[instances.clone()];
        let layout = layout(stream, objects);
        StreamInfo {
            m_ea_array: data.array(objects.iter().copied()),
            m_indices: indices,
            m_count: count,
            m_offset: stream.offset,
            m_stride: stream.stride,
            m_size: stream.size,
            m_ea_base: objects.first().copied().unwrap_or(0),
            m_access: stream.access as u32,
            m_layout: layout,
            m_same_as: stream.same_as as u32,
            m_item_size: slot.list().map_or(0, |(item, _)| item.size() as u32),
            m_item_access: slot.list().map_or(0, |(_, access)| access as u32),
            m_item_has_enum: slot.contents.as_ref().is_some_and(|it| it.check.has_enum()).into(),
            m_method: match layout {
                Layout::Scattered => method(job, stream, objects, spus),
                Layout::Packed | Layout::Ragged => Method::List,
            },
            m_reserved: [0; 2],
        }
    };
    let streams: Vec<StreamInfo> = streams.iter().zip(&update.streams).map(stream).collect();
    let workload = workload(job, &streams);
    let streams = data.array(streams.into_iter());

    let mut rest = data.end().next_multiple_of(LINE as u32)..extras.addresses.start;
    let needed = needed_buffer(update);
    if linked.spares_annex && (rest.start..ANNEX.start).len() >= needed + MOST_STAGING as usize {
        rest.end = rest.end.min(ANNEX.start);
    }
    let spare = rest.len().saturating_sub(needed) / LINE * LINE;
    let buffer = rest.start..rest.end - (spare as u32).min(MOST_STAGING);
    let arguments = [
        JOB_MANAGER.function_table,
        JOB_DATA,
        preamble.commons,
        streams,
        buffer.start,
        buffer.end - buffer.start,
        preamble.tags,
        linked.image.entry,
    ];
    let label = format!(
        "frame {}, {place}, job {}: {} instances {instances:?}",
        info.m_frame, info.m_job, update.name
    );
    let work = Work::isolated(update.name.clone(), linked.image.clone())
        .label(label)
        .workload(workload)
        .resident("job manager", JOB_MANAGER.image.clone())
        .input(JOB_DATA, data.0)
        .area("command buffer", COMMAND_BUFFER..FRAGMENTS.start)
        .area("job data", JOB_DATA..buffer.start)
        .staging(buffer.end..rest.end)
        .work_buffer(buffer)
        .stack_limit(stack_limit(update) as u32)
        .cycle_budget(update.cycle_budget)
        .services(job.clone());
    arguments.into_iter().fold(extras.add_to(work), Work::argument_u32)
}

#[cfg(test)]
mod tests {
    use super::cut;

    #[test]
    fn jobs_cover_the_group_and_keep_to_their_limits() {
        for count in (0..300).chain([4000, 24_577, 1_000_000]) {
            for (batch, capacity) in
                [(None, 9000), (None, 37), (None, 3), (Some(7), 9000), (Some(5000), 100)]
            {
                let jobs = cut(count, batch, capacity);
                let end = jobs.iter().fold(0, |next, job| {
                    assert!(
                        job.start == next
                            && (1..=batch.unwrap_or(1024).min(capacity)).contains(&job.len())
                    );
                    job.end
                });
                assert_eq!(end, count);
            }
        }
    }

    #[test]
    fn default_jobs_are_even() {
        let jobs = cut(4000, None, 9000);
        assert_eq!(jobs.len(), 24);
        assert!(jobs.iter().all(|job| [160, 176].contains(&job.len())));
        assert!(cut(1000, None, 9000).iter().all(|job| [40, 44].contains(&job.len())));
    }

    #[test]
    fn a_small_group_has_few_jobs() {
        assert_eq!(cut(30, None, 9000), [0..16, 16..30]);
        assert_eq!(cut(30, Some(4), 9000).len(), 8);
    }
}
