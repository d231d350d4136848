/* The stream helper of spu_fragment.h, for any streams. */
#define EACH_STREAM \
    for (u32 s = 0, end = h->stream_count[0]; s < end; s++) { SHAPE(s, given[s].m_size, 1, STREAM_READ | STREAM_WRITE) }
#define STREAM_COUNT info->m_num_streams
#define ALL_ARE_READ 0

#include "stream_helper.h"

__UNCHECKED void streams_begin(stream_batches_t *batches, const update_set_info_t *info,
                               const instance_streams_t *streams, u8 *work_buffer, u32 buf_size, const u32 tags[4]) {
    begin(batches, info, streams, work_buffer, buf_size, tags, 0);
}

__UNCHECKED int streams_next(stream_batches_t *batches) {
    return next(batches, 0);
}
