//! Cuts a group into jobs, and lays each one out in the local store.

use std::ops::Range;

use spu_data::SpuData;
use spu_isa::LOCAL_STORE_SIZE;
use spu_sim::batch::Task;
use spu_sim::profile::Area;

use crate::abi::{
    COMMAND_BUFFER, CommonInfo, FRAGMENT, JOB_DATA, JOB_MANAGER, JobInfo, Layout, StreamInfo, TAGS,
};
use crate::commands;
use crate::error::Result;
use crate::stage::{BoundGroup, BoundStream};
use crate::update_type::UpdateType;

/// A job count that divides evenly among most numbers of SPUs.
const JOBS_PER_ROUND: usize = 24;
/// Larger jobs would gain little, and balance worse.
const DEFAULT_BATCH: usize = 1024;
const LINE: usize = 128;

fn stack_limit(update: &UpdateType) -> usize {
    (LOCAL_STORE_SIZE as usize).saturating_sub(update.stack) / LINE * LINE
}

/// The most instances whose addresses and indices fit beside everything else.
pub(crate) fn capacity(update: &UpdateType) -> Result<usize> {
    let streams = update.streams.len();
    let commons: usize = update
        .commons
        .iter()
        .map(|slot| slot.ty.size().next_multiple_of(16) + slot.ty.align().saturating_sub(16))
        .sum();
    let tables =
        JobInfo::SIZE + 16 + CommonInfo::SIZE * update.commons.len() + StreamInfo::SIZE * streams;
    let padding = 16 * (streams + 1) + LINE;
    let per_instance = size_of::<u16>() + size_of::<u32>() * streams;
    let spare =
        stack_limit(update).saturating_sub(JOB_DATA as usize + tables + padding + per_instance);
    match spare.checked_sub(update.work_buffer).and_then(|room| room.checked_sub(commons)) {
        Some(room) => Ok((1 + room / per_instance).min(u16::MAX.into())),
        None => {
            let sizes: Vec<String> = update
                .commons
                .iter()
                .map(|slot| format!("`{}`: {}", slot.name, slot.ty.size()))
                .collect();
            Err(update.error(format!(
                "its common blocks ({}) and a work buffer of {} bytes do not fit in the {spare} bytes of local store that a \
                 stack of {} leaves; shrink one, or fetch large data by DMA",
                if sizes.is_empty() { "none".into() } else { sizes.join(", ") },
                update.work_buffer,
                update.stack,
            )))
        }
    }
}

/// The instances of each job. The number of SPUs has no say, so that results do not depend on it.
pub(crate) fn cut(count: usize, batch: Option<usize>, capacity: usize) -> Vec<Range<usize>> {
    let most = batch.unwrap_or(DEFAULT_BATCH).min(capacity);
    // Sixteen elements of any size are whole quadwords, so packed streams are cut between those.
    let unit = match batch {
        None if count >= 8 * JOBS_PER_ROUND && most >= 16 => 16,
        None => most.min(4),
        Some(_) => most,
    };
    let units = count.div_ceil(unit);
    let jobs = units.div_ceil(most / unit).next_multiple_of(JOBS_PER_ROUND).min(units);
    let boundary =
        |job: usize| ((units as u64 * job as u64 / jobs as u64) as usize * unit).min(count);
    (0..jobs).map(|job| boundary(job)..boundary(job + 1)).collect()
}

/// The bytes that go at [`JOB_DATA`].
#[derive(Default)]
struct JobData(Vec<u8>);

impl JobData {
    /// Adds whole quadwords for `size` bytes, and gives their address.
    fn reserve(&mut self, size: usize, align: usize) -> u32 {
        let start = (JOB_DATA as usize + self.0.len()).next_multiple_of(align);
        self.0.resize(start - JOB_DATA as usize + size.next_multiple_of(16), 0);
        start as u32
    }

    fn at(&mut self, address: u32) -> &mut [u8] {
        &mut self.0[(address - JOB_DATA) as usize..]
    }

    fn array<T: SpuData>(&mut self, values: impl ExactSizeIterator<Item = T>) -> u32 {
        let address = self.reserve(values.len() * T::SIZE, 16);
        values
            .zip(self.at(address).chunks_mut(T::SIZE))
            .for_each(|(value, bytes)| value.write(bytes));
        address
    }
}

fn layout(stream: &BoundStream, objects: &[u32]) -> Layout {
    let size = stream.size;
    let movable =
        size <= 16 * 1024 && (size.is_multiple_of(16) || size < 16 && size.is_power_of_two());
    let aligned = |&object: &u32| (object + stream.offset).is_multiple_of(size.min(16));
    if objects.contains(&0) {
        Layout::Ragged
    } else if objects.windows(2).all(|pair| pair[0] + size == pair[1]) {
        Layout::Packed
    } else if movable && objects.iter().all(aligned) {
        Layout::Scattered
    } else {
        Layout::Ragged
    }
}

/// The task for some of a group's instances. `info` says which frame, stage and job it is.
pub(crate) fn task(group: &BoundGroup, instances: Range<usize>, info: JobInfo) -> Task {
    let (registration, count) = (&*group.update_type.0, instances.len() as u32);
    let update = &registration.declaration;
    let mut data = JobData::default();
    let info = JobInfo {
        m_count: count,
        m_first: instances.start as u32,
        m_group_count: group.len() as u32,
        m_num_common_blocks: group.commons.len() as u32,
        m_num_streams: group.streams.len() as u32,
        ..info
    };
    let (info, tags) = (data.array([info].into_iter()), data.array(TAGS.into_iter()));

    let common = |(slot, bytes): (&crate::update_type::Slot, &Vec<u8>)| {
        let address = data.reserve(bytes.len(), slot.ty.align());
        data.at(address)[..bytes.len()].copy_from_slice(bytes);
        CommonInfo { m_data: address, m_size: bytes.len() as u32, m_reserved: [0; 2] }
    };
    let commons: Vec<CommonInfo> = update.commons.iter().zip(&group.commons).map(common).collect();
    let commons = data.array(commons.into_iter());

    // Each address array is in the job's own order, so one list of indices serves them all.
    let indices = data.array(0..count as u16);
    let stream = |stream: &BoundStream| {
        let objects = &stream.objects[instances.clone()];
        StreamInfo {
            m_ea_array: data.array(objects.iter().copied()),
            m_indices: indices,
            m_count: count,
            m_offset: stream.offset,
            m_stride: stream.stride,
            m_size: stream.size,
            m_ea_base: objects[0],
            m_access: stream.access as u32,
            m_layout: layout(stream, objects),
            m_same_as: stream.same_as as u32,
            m_reserved: [0; 6],
        }
    };
    let streams: Vec<StreamInfo> = group.streams.iter().map(stream).collect();
    let streams = data.array(streams.into_iter());

    let work_buffer = (JOB_DATA + data.0.len() as u32).next_multiple_of(LINE as u32);
    let mut task =
        Task::new(update.name.clone(), JOB_MANAGER.image.clone(), registration.image.clone());
    task.stack_limit = stack_limit(update) as u32;
    let (table, work_size) = (JOB_MANAGER.function_table, task.stack_limit - work_buffer);
    task.arguments =
        vec![table, info, commons, streams, work_buffer, work_size, tags, registration.image.entry];
    task.areas = vec![
        Area { name: "command buffer", addresses: COMMAND_BUFFER..FRAGMENT },
        Area { name: "job data", addresses: JOB_DATA..work_buffer },
        Area { name: "work buffer", addresses: work_buffer..task.stack_limit },
    ];
    task.inputs = vec![(JOB_DATA, data.0)];
    task.cycle_budget = update.cycle_budget;
    task.inspect_outbox = Some(commands::inspector(&group.update_type, count));
    task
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
    }
}
