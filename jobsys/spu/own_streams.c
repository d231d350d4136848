/* The stream helper of FOR_EACH_INSTANCE and FOR_EACH_BATCH, made for one update type's streams. The update
   type defines STREAMS_OWN_SHAPES, and other builds have none. */
#ifdef STREAMS_OWN_SHAPES
#include <spu_fragment.h>

#define EACH_STREAM STREAMS_OWN_SHAPES
#define SHAPE(...) +1
enum { STREAM_COUNT = 0 EACH_STREAM };
#undef SHAPE
#define SHAPE(number, size, alignment, access) && (access & STREAM_READ)
enum { ALL_ARE_READ = 1 EACH_STREAM };
#undef SHAPE

#include "stream_helper.h"

__UNCHECKED void own_streams_begin_(stream_batches_t *batches, const update_set_info_t *info,
                                    const instance_streams_t *streams, u8 *work_buffer, u32 buf_size,
                                    const u32 tags[4], u32 has_cheap_batches) {
    begin(batches, info, streams, work_buffer, buf_size, tags, has_cheap_batches);
}

__UNCHECKED int own_streams_next_(stream_batches_t *batches, const global_funcs_t *gt) {
    return next(batches, gt);
}
#endif
