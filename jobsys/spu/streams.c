/* The stream helper of spu_fragment.h.

   Three buffers go round: one is being fetched, one updated, and one written back, each under its own
   tag. Transfers cover an element's bytes exactly, because its neighbours may belong to another job. */
#include <private/dma.h>
#include <spu_fragment.h>
#include <string.h>

void __spu_fail(const char *format, ...);

/* The memory checker reads these members, also of fragments that were built long ago: see batches.rs. */
_Static_assert(__builtin_offsetof(stream_batches_t, elements) == 16, "");
_Static_assert(__builtin_offsetof(stream_batches_t, streams_) == 48, "");
_Static_assert(__builtin_offsetof(stream_batches_t, stream_count_) == 52, "");
_Static_assert(__builtin_offsetof(stream_batches_t, buffers_) == 72, "");

/* UpdateType::buffers and UpdateType::stream_batch define the STREAMS_OWN macros. */
#ifdef STREAMS_OWN_BUFFERS
enum { BUFFERS = STREAMS_OWN_BUFFERS };
#else
enum { BUFFERS = STREAMS_BUFFERS };
#endif

enum { LINE = 128, MOST_PIECES_AT_ENDS = 8 };

/* One stream's part of one of the three buffers. */
typedef struct stream_buffer_t {
    u8 *data; /* where transfers land */
    dma_element_t *list;
    void **elements;
    u8 *joined; /* where an element that came in pieces is put together */
    u32 list_size;
    u32 access; /* of this stream and of those that are the same; 0 in those */
} __attribute__((aligned(16))) stream_buffer_t;

static inline u32 round_up(u32 value, u32 unit) {
    return (value + unit - 1) & -unit;
}

static inline u32 least(u32 a, u32 b) {
    return a < b ? a : b;
}

/* Gives the buffers their places from `next` on, for batches of `batch`, and returns the end. */
static __UNCHECKED u32 lay_out(const stream_batches_t *b, u32 batch, u32 next) {
    stream_buffer_t *buffer = b->buffers_;
    for (u32 slot = 0; slot < BUFFERS; slot++) {
        for (u32 s = 0; s < b->stream_count_; s++, buffer++) {
            const instance_streams_t *stream = &b->streams_[s];
            buffer->access = 0;
            buffer[(int)(stream->m_same_as - s)].access |= stream->m_access;
            if (stream->m_same_as != s) {
                buffer->elements = buffer[(int)(stream->m_same_as - s)].elements;
                continue;
            }
            u32 padded = round_up(stream->m_size, 16), pieces = 1;
            u32 room = stream->m_layout == STREAM_PACKED ? stream->m_size : padded;
            buffer->joined = (u8 *)next;
            if (stream->m_layout == STREAM_RAGGED) {
                pieces += MOST_PIECES_AT_ENDS + stream->m_size / MFC_MAX_DMA_SIZE;
                room += 16 * MOST_PIECES_AT_ENDS;
                next += batch * padded;
            }
            buffer->elements = (void **)next;
            next += round_up(batch, 4) * sizeof(void *);
            buffer->list = (dma_element_t *)next;
            next = round_up(next + round_up(batch, 4) * pieces * sizeof(dma_element_t), LINE);
            buffer->data = (u8 *)next;
            next += round_up(batch * room, 16) + LINE;
        }
    }
    return next;
}

/* A packed batch is one range, at the same offset in its line on both sides. Its ragged ends share
   quadwords, so they are fenced. */
static __UNCHECKED void move_range(u8 *data, u32 ea, u32 size, u32 tag, u32 command) {
    for (u8 *ls = data + ea % LINE; size;) {
        u32 step = __dma_piece(ea, size);
        spu_mfcdma32(ls, ea, step, tag, step < 16 ? command | MFC_FENCE_ENABLE : command);
        ls += step, ea += step, size -= step;
    }
}

/* Points at `count` elements that lie `step` apart. */
static inline void point_at(void **elements, u32 count, u32 start, u32 step) {
    vec_uint4 next = (vec_uint4){0, step, 2 * step, 3 * step} + spu_splats(start);
    for (vec_uint4 *four = (vec_uint4 *)elements; (void **)four < elements + count; four++) {
        *four = next;
        next += spu_splats(4 * step);
    }
}

/* Lists four elements at a time. A job's indices count up from 0, so its addresses are in order. */
static __UNCHECKED void list_scattered(stream_buffer_t *buffer, const instance_streams_t *stream, u32 first, u32 count) {
    const vec_uchar16 low = {0, 1, 2, 3, 16, 17, 18, 19, 0, 1, 2, 3, 20, 21, 22, 23};
    const vec_uchar16 high = {0, 1, 2, 3, 24, 25, 26, 27, 0, 1, 2, 3, 28, 29, 30, 31};
    const vec_uint4 size = spu_splats(stream->m_size), offset = spu_splats(stream->m_offset);
    const vec_uint4 *objects = (const vec_uint4 *)(stream->m_ea_array + first);
    vec_uint4 *list = (vec_uint4 *)buffer->list, *elements = (vec_uint4 *)buffer->elements;
    point_at(buffer->elements, count, (u32)buffer->data, round_up(stream->m_size, 16));
    for (u32 i = 0; i < (count + 3) / 4; i++) {
        vec_uint4 ea = objects[i] + offset;
        list[2 * i] = spu_shuffle(size, ea, low);
        list[2 * i + 1] = spu_shuffle(size, ea, high);
        elements[i] += spu_and(ea, 15);
    }
    buffer->list_size = count * sizeof(dma_element_t);
}

static __UNCHECKED void list_ragged(stream_buffer_t *buffer, const instance_streams_t *stream, u32 first, u32 count) {
    dma_element_t *list = buffer->list;
    u8 *data = buffer->data, *joined = buffer->joined;
    for (u32 i = 0; i < count; i++, joined += round_up(stream->m_size, 16)) {
        u32 ea = stream_ea(stream, first + i), size = ea ? stream->m_size : 0;
        buffer->elements[i] = !ea ? 0 : __dma_piece(ea, size) == size ? data + ea % 16 : joined;
        while (size) {
            u32 step = __dma_piece(ea, size);
            *list++ = (dma_element_t){step, ea};
            data += round_up(step, 16), ea += step, size -= step;
        }
    }
    buffer->list_size = (u32)((u8 *)list - (u8 *)buffer->list);
}

/* A list gives each small piece a quadword of its own. This joins the pieces, or parts them again. */
static __UNCHECKED void copy_pieces(const stream_buffer_t *buffer, u32 size, u32 count, int join) {
    const dma_element_t *list = buffer->list;
    u8 *data = buffer->data;
    for (u32 i = 0; i < count; i++) {
        u8 *element = buffer->elements[i];
        for (u32 done = 0; element && done < size; list++) {
            u8 *part = data + list->m_ea % 16;
            if (part != element)
                memcpy(join ? element + done : part, join ? part : element + done, list->m_size);
            done += list->m_size, data += round_up(list->m_size, 16);
        }
    }
}

/* Does one of three things to every stream of the batch at `first`. */
enum step { FETCH, PRESENT, WRITE_BACK };

static inline __attribute__((always_inline)) void each_stream(stream_batches_t *b, u32 slot, u32 first, enum step step) {
    if (first >= b->total_)
        return;
    const u32 count = least(b->batch_, b->total_ - first), tag = b->tags_[slot], streams = b->stream_count_;
    stream_buffer_t *buffer = b->buffers_ + slot * streams;
    const instance_streams_t *stream = b->streams_;
    for (u32 s = 0; s < streams; s++, buffer++, stream++) {
        const u32 access = buffer->access, layout = stream->m_layout, size = stream->m_size;
        const u32 packed_ea = stream->m_ea_base + stream->m_offset + first * size;
        if (step == PRESENT) {
            b->elements[s] = buffer->elements;
            if (access == STREAM_WRITE && layout == STREAM_PACKED) {
                memset(buffer->elements[0], 0, count * size);
            } else if (access == STREAM_WRITE) {
                for (u32 i = 0; i < count; i++)
                    if (buffer->elements[i])
                        memset(buffer->elements[i], 0, size);
            } else if (access && layout == STREAM_RAGGED) {
                copy_pieces(buffer, size, count, 1);
            }
            continue;
        }
        if (step == FETCH && access) {
            if (layout == STREAM_PACKED)
                point_at(buffer->elements, count, (u32)buffer->data + packed_ea % LINE, size);
            else if (layout == STREAM_SCATTERED && first % 4 == 0)
                list_scattered(buffer, stream, first, count);
            else
                list_ragged(buffer, stream, first, count);
        }
        if (!(access & (step == FETCH ? STREAM_READ : STREAM_WRITE)))
            continue;
        const u32 command = step == FETCH ? MFC_GET_CMD : MFC_PUT_CMD;
        if (step == WRITE_BACK && layout == STREAM_RAGGED)
            copy_pieces(buffer, size, count, 0);
        if (layout == STREAM_PACKED)
            move_range(buffer->data, packed_ea, count * size, tag, command);
        else
            spu_mfcdma32(buffer->data, (u32)buffer->list, buffer->list_size, tag, command | MFC_LIST_ENABLE);
    }
}

static __UNCHECKED __attribute__((noinline)) void fetch(stream_batches_t *b, u32 slot, u32 first) {
    each_stream(b, slot, first, FETCH);
}

static inline void wait_for(u32 mask) {
    mfc_write_tag_mask(mask);
    mfc_read_tag_status_all();
}

static inline u32 after(u32 slot) {
    return slot == BUFFERS - 1 ? 0 : slot + 1;
}

__UNCHECKED void streams_begin(stream_batches_t *b, const update_set_info_t *info, const instance_streams_t *streams,
                   u8 *work_buffer, u32 buf_size, const u32 tags[4]) {
    const u32 start = round_up((u32)work_buffer, 16), limit = (u32)work_buffer + buf_size;
    u32 bytes = 0, batch = STREAMS_BATCH_MAX, end;
    b->streams_ = streams, b->stream_count_ = info->m_num_streams, b->total_ = info->m_count;
    b->tags_ = tags, b->buffers_ = (stream_buffer_t *)start;
    b->first = b->count = 0, b->slot_ = BUFFERS - 1;

    /* Nothing can be done until the first batch has come, so batches are no larger than it takes to
       make their own cost small. A list element takes the MFC as long as three lines do. */
    for (u32 s = 0; s < b->stream_count_; s++)
        bytes += streams[s].m_size + (streams[s].m_layout == STREAM_PACKED ? 0 : LINE);
    while (batch > 16 && batch * bytes > 4096)
        batch /= 2;
#ifdef STREAMS_OWN_BATCH
    batch = STREAMS_OWN_BATCH;
#endif
    const u32 buffers_end = (u32)(b->buffers_ + BUFFERS * b->stream_count_);
    while (batch && buffers_end <= limit && (end = lay_out(b, batch, buffers_end)) > limit)
        batch /= 2;
    if (!batch || buffers_end > limit)
        __spu_fail(BUFFERS == 3 ? "three of each stream's elements do not fit in the work buffer, of %u bytes"
                                : "the streams' buffers do not fit in the work buffer, of %u bytes", buf_size);
    b->batch_ = batch, b->spare = (u8 *)end, b->spare_size = limit - end;
    fetch(b, 0, 0);
}

__UNCHECKED int streams_next(stream_batches_t *b) {
    const u32 *tags = b->tags_;
    const u32 done = b->slot_, slot = after(done), ahead = after(slot), first = b->first + b->count;
    if (b->count)
        each_stream(b, done, b->first, WRITE_BACK);
    b->first = first, b->count = least(b->batch_, b->total_ - first), b->slot_ = slot;
    if (!b->count) {
        wait_for(1u << tags[0] | 1u << tags[1] | 1u << tags[2]);
        __ARRANGES(b);
        return 0;
    }
    /* The buffer ahead was sent off a whole batch ago, and this one was asked for then. With fewer
       than three buffers, it is the one that has only just been sent off. */
    wait_for(1u << tags[slot] | 1u << tags[ahead]);
    if (BUFFERS > 1) {
        fetch(b, ahead, first + b->count);
    } else if (first) {
        fetch(b, slot, first);
        wait_for(1u << tags[slot]);
    }
    each_stream(b, slot, first, PRESENT);
    __ARRANGES(b);
    return 1;
}
