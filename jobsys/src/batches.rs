//! Tells the memory checker where the stream helper has put a batch.

use spu_data::SpuData;
use spu_sim::{Batch, WorkBuffer};

use crate::abi::StreamInfo;
use crate::update_type::{Access, UpdateType};

// Offsets in `stream_batches_t`, which stream_helper.h holds to.
const COUNT: u32 = 4;
const SPARE: u32 = 8;
const ELEMENTS: u32 = 16;
const STREAMS: u32 = 48;
const STREAM_COUNT: u32 = 52;
const BUFFERS: u32 = 72;

/// `batches` is the address of a `stream_batches_t`, just after `streams_next`.
pub(crate) fn arrange(update: &UpdateType, buffer: &mut WorkBuffer<'_>, batches: u32) {
    let [count, spare, streams, stream_count, buffers] =
        [COUNT, SPARE, STREAMS, STREAM_COUNT, BUFFERS]
            .map(|it| buffer.word(batches.wrapping_add(it)));
    if count == 0 {
        return buffer.give_back(buffers..spare);
    }
    buffer.reserve(buffers..spare);
    let stream_count = stream_count.min(update.streams.len() as u32);
    for stream in 0..stream_count {
        let field = |number: u32, offset: usize| {
            buffer.word(streams.wrapping_add(number * StreamInfo::SIZE as u32 + offset as u32))
        };
        // Streams that have the same elements share the first one's.
        let sharers =
            (0..stream_count).filter(|&it| field(it, StreamInfo::M_SAME_AS.offset()) == stream);
        let access = sharers.fold(0, |all, it| all | field(it, StreamInfo::M_ACCESS.offset()));
        if access == 0 {
            continue;
        }
        // A guppy is changed where it has landed, and leaves through its school's pool.
        let is_changed_in_place = update.is_school && stream == 0;
        let batch = Batch {
            stream: stream as usize,
            elements: buffer.word(batches.wrapping_add(ELEMENTS + 4 * stream)),
            count,
            is_read_only: access == Access::Read as u32 && !is_changed_in_place,
            is_unwritten: access == Access::Write as u32,
        };
        buffer.present(batch);
    }
}
