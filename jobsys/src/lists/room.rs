//! The local store that a group's jobs fetch their lists into, and what the checker is told of it.
//! `spu/lists.c` is the SPU's side.

use spu_data::SpuData;
use spu_sim::{Arranged, Call, Fault, FaultKind, WorkBuffer};

use super::ListHeader;
use crate::abi::MAX_STREAMS;
use crate::error::Result;
use crate::services::{Job, unknown_call};
use crate::stage::{BoundStream, Finder, Loans};
use crate::update_type::{Access, UpdateType};

/// The list helper's own data comes first, and then the items of two runs of instances.
pub(crate) const HELPER_SIZE: usize = 3584;
/// The most instances in a run. The gets of one and the puts of another fill the MFC's queue.
pub(crate) const LONGEST_RUN: usize = 8;
/// A longer run is not worth more bytes than this.
const MOST_FOR_LENGTH: u64 = 8 * 1024;
/// The helper multiplies in 16 bits.
const MOST_IN_RUN: usize = (1 << 16) - 16;
/// Numbers of arranged objects tell this many of a job's instances apart.
const NUMBERED_INSTANCES: usize = (Arranged::NUMBERS as usize) / MAX_STREAMS;

// Offsets in `list_batches_t`, which lists.c holds to.
const FIRST: u32 = 0;
const COUNT: u32 = 4;
const START: u32 = 8;
const END: u32 = 12;
const ELEMENTS: u32 = 16;

/// All zeros for a type without lists.
#[derive(Clone, Copy, Default)]
pub(crate) struct ListRoom {
    pub address: u32,
    /// Any `run_length` consecutive instances' lists fit in `run_size` bytes.
    pub run_length: u32,
    pub run_size: u32,
}

/// What one list takes of a run.
fn bytes_in_run(header: ListHeader, item_size: usize, access: Access) -> u64 {
    let items = if access.writes() { header.capacity } else { header.count };
    (u64::from(items) * item_size as u64).next_multiple_of(16) + 16
}

/// The most that this many consecutive values add up to.
fn largest_sum(values: &[u64], length: usize) -> u64 {
    let sums = values.windows(length.min(values.len()).max(1)).map(|run| run.iter().sum());
    sums.max().unwrap_or(0)
}

impl ListRoom {
    /// Finds the room for a group's lists, of at most `free` bytes. It has no address yet.
    pub fn new(
        update: &UpdateType,
        streams: &[BoundStream],
        loans: &Loans,
        free: usize,
    ) -> Result<ListRoom> {
        let mut finder = Finder::new(loans);
        let mut bytes_of = |stream: usize, instance: usize| {
            let (item, access) = update.streams[stream].0.list()?;
            let address = streams[stream].element(instance).start;
            let mut header = [0; ListHeader::SIZE];
            // A null address stands for an empty list.
            if let Some(loan) = finder.find(address) {
                loan.read(address, &mut header);
            }
            Some(bytes_in_run(ListHeader::read(&header), item.size(), access))
        };
        let lists: Vec<usize> =
            (0..streams.len()).filter(|&it| update.streams[it].0.list().is_some()).collect();
        if lists.is_empty() {
            return Ok(ListRoom::default());
        }
        let needs: Vec<u64> = (0..streams[0].objects.len())
            .map(|instance| lists.iter().filter_map(|&stream| bytes_of(stream, instance)).sum())
            .collect();

        let most = (free.saturating_sub(HELPER_SIZE) / 2 / 16 * 16).min(MOST_IN_RUN) as u64;
        let largest = largest_sum(&needs, 1);
        if largest > most || free < HELPER_SIZE {
            let instance = needs.iter().position(|&need| need == largest).unwrap_or(0);
            let of_instance =
                |&stream: &usize| needs.first().and_then(|_| bytes_of(stream, instance));
            let stream = lists.iter().copied().max_by_key(of_instance).unwrap_or(0);
            return Err(update.stream_error(
                stream,
                format!(
                    "the lists of instance {instance} take {largest} bytes of local store, and a job has room \
                     for {most}; lower the type's `work_buffer` or `stack`, or keep so many items in a \
                     buffer, and fetch parts of that with `dma_read`"
                ),
            ));
        }
        let lengths = std::iter::successors(Some(LONGEST_RUN), |length| Some(length / 2));
        let mut runs = lengths.map(|length| (length, largest_sum(&needs, length)));
        let (length, size) = runs
            .find(|&(_, size)| size <= most.min(largest + MOST_FOR_LENGTH))
            .expect("a run of one instance fits");
        Ok(ListRoom { address: 0, run_length: length as u32, run_size: size as u32 })
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        if self.run_length == 0 { 0 } else { HELPER_SIZE + 2 * self.run_size as usize }
    }
}

impl Job {
    /// Makes an object of each list of the run that `lists_next` is about to give. Between runs there are none.
    pub(crate) fn arrange_lists(&self, buffer: &mut WorkBuffer<'_>) {
        let helper = self.group.extras.lists.address;
        let [first, count, start, end] =
            [FIRST, COUNT, START, END].map(|it| buffer.word(helper + it));
        buffer.clear(start..end);
        for (stream, (slot, _)) in (0..).zip(&self.update().streams) {
            let Some((item, access)) = slot.list() else { continue };
            let views = buffer.word(helper + ELEMENTS + 4 * stream);
            for place in 0..count.min(LONGEST_RUN as u32) {
                let view = buffer.word(views.wrapping_add(4 * place));
                if view == 0 {
                    continue;
                }
                let [items, count, capacity] =
                    [0, 4, 8].map(|it| buffer.word(view.wrapping_add(it)));
                let bytes = |items: u32| items.saturating_mul(item.size() as u32);
                let instance = first.wrapping_add(place) % NUMBERED_INSTANCES as u32;
                buffer.arrange(Arranged {
                    number: instance * MAX_STREAMS as u32 + stream,
                    address: items,
                    size: bytes(if access.writes() { capacity } else { count }),
                    written: bytes(count),
                    is_read_only: !access.writes(),
                });
            }
        }
    }

    /// What faults call the list that was arranged with this number.
    pub(crate) fn arranged_list(&self, number: usize) -> Option<String> {
        let stream = number % MAX_STREAMS;
        if self.instances.len() <= NUMBERED_INSTANCES {
            return self.list_name(stream, number / MAX_STREAMS);
        }
        Some(format!("an instance's list `{}`", self.update().streams.get(stream)?.0.name))
    }

    /// The fault of `JobCall_LongList`.
    pub(crate) fn long_list(&self, call: &Call<'_>) -> Box<Fault> {
        let [_, stream, instance, count, capacity] = call.arguments();
        let Some(name) = self.list_name(stream as usize, instance as usize) else {
            return unknown_call(call);
        };
        let count = count as i32;
        let cause =
            format!("{name} is left with a `count` of {count}, and its capacity is {capacity}");
        let help = "change the count with `list_push` and `list_remove`, and make room with `Lists::reserve`";
        call.fault(FaultKind::BadPointer, cause, help)
    }

    /// `instance` counts from the job's first.
    fn list_name(&self, stream: usize, instance: usize) -> Option<String> {
        let (slot, _) = self.update().streams.get(stream)?;
        Some(format!("the list `{}` of instance {}", slot.name, self.instances.start + instance))
    }
}

/// The fault of `JobCall_NoSuchItem`.
pub(crate) fn no_such_item(call: &Call<'_>) -> Box<Fault> {
    let [_, index, count] = call.arguments();
    let cause =
        format!("`list_remove` is given index {}, and the list has {count} items", index as i32);
    call.fault(FaultKind::BadPointer, cause, "keep below the list's `count`")
}
