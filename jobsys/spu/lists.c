/* The list helper of spu_list.h.

   The element of a list's stream is its header. Once the stream helper has brought a batch of those, the
   items are fetched in runs of a few instances. Two runs take turns, each under its own tag: one is being
   updated while the other is written back and then fetched again. The PPU has seen that any run fits, and
   that no list has 64 KiB, so 16-bit multiplications are enough. */
#include <private/dma.h>
#include <private/services.h>
#include <spu_list.h>
#include <string.h>

#include "job_system.h"

/* A `NAME_list_t`, and Rust's `ListHeader`. Both have these words. A view's last is its header's address. */
typedef vec_uint4 view_t, header_t;
enum { ITEMS, COUNT, CAPACITY, HEADER };

/* One of the job's streams of lists. */
typedef struct list_stream_t {
    vec_uint4 item_size; /* in every word */
    header_t kept;       /* masks the count out of a header if the lists start empty */
    u32 number, is_written, has_enum;
    view_t views[2][LIST_RUN];
    vec_uint4 pointers[2][LIST_RUN / 4]; /* to those */
} list_stream_t;

/* It lies at the start of the job's room for lists, and the items of the two runs follow. */
typedef struct helper_t {
    list_batches_t current;
    stream_batches_t *batches;
    u32 run_length, run_size;
    u32 place; /* of the current run in its batch */
    u32 turn;  /* which run that is */
    list_stream_t *written_end, *end;
    /* For each run and stream, the pointers to its views, or 0 if it has no lists. */
    vec_uint4 own_elements[2][STREAMS_MAX / 4];
    list_stream_t streams[STREAMS_MAX]; /* the written ones come first */
} helper_t;

_Static_assert(sizeof(helper_t) <= LIST_HELPER_SIZE, "");
/* The memory checker reads these members, also of fragments that were built long ago: see lists/room.rs. */
_Static_assert(__builtin_offsetof(helper_t, current.start_) == 8, "");
_Static_assert(__builtin_offsetof(helper_t, current.elements) == 16, "");

#define INLINE static inline __attribute__((always_inline))

/* The bytes of a list's count, and of its capacity. */
INLINE vec_uint4 bytes_of(vec_uint4 list, vec_uint4 item_size) {
    return spu_mulo((vec_ushort8)list, (vec_ushort8)item_size);
}

INLINE vec_uint4 whole_quadwords(vec_uint4 bytes) {
    return spu_and(spu_add(bytes, 15), -16u);
}

INLINE u32 items_of(const helper_t *h, u32 turn) {
    return (u32)h + LIST_HELPER_SIZE + (turn ? h->run_size : 0);
}

INLINE u32 run_length(const helper_t *h, u32 place) {
    const u32 left = h->batches->count - place;
    return left < h->run_length ? left : h->run_length;
}

/* Starts to fetch the lists of the run at `place` in the batch. A spare quadword follows each, so that
   even an empty one has an address of its own. */
static __UNCHECKED __attribute__((noinline)) void fetch(helper_t *h, u32 turn, u32 place) {
    const u32 count = run_length(h, place), tag = LIST_TAG + turn;
    u32 next = items_of(h, turn);
    /* The first get waits for the puts of the run that was here, and holds the other gets back. */
    u32 command = MFC_GETB_CMD;
    for (list_stream_t *stream = h->streams, *end = h->end; stream < end; stream++) {
        const header_t *const *headers = (const header_t *const *)h->batches->elements[stream->number] + place;
        const vec_uint4 item_size = stream->item_size, kept = stream->kept;
        const u32 is_written = stream->is_written;
        view_t *view = stream->views[turn];
        u32 *pointer = (u32 *)stream->pointers[turn];
        for (const view_t *last = view + count; view < last; view++) {
            const header_t *const at = *headers++;
            const header_t header = __builtin_expect(at != 0, 1) ? *at & kept : spu_splats(0u);
            const vec_uint4 bytes = whole_quadwords(bytes_of(header, item_size));
            const u32 ea = spu_extract(header, ITEMS), size = spu_extract(bytes, COUNT);
            *pointer++ = at ? (u32)view : 0;
            *view = spu_insert((u32)at, spu_insert(next, header, ITEMS), HEADER);
            if (__builtin_expect(size > MFC_MAX_DMA_SIZE, 0)) {
                __dma_wait(tag);
                __dma_get((void *)next, ea, size, tag);
            } else if (size) {
                spu_mfcdma32((void *)next, ea, size, tag, command);
                command = MFC_GET_CMD;
            }
            next += (is_written ? spu_extract(bytes, CAPACITY) : size) + 16;
        }
    }
}

/* Makes the run that has come the current one. What an update leaves of a new item goes back as zeros. */
INLINE void present(helper_t *h, u32 turn, u32 place) {
    const stream_batches_t *batches = h->batches;
    const u32 count = run_length(h, place), start = items_of(h, turn);
    *(vec_uint4 *)&h->current = (vec_uint4){batches->first + place, count, start, start + h->run_size};
    for (u32 i = 0; i < STREAMS_MAX / 4; i++) {
        const vec_uint4 plain = ((const vec_uint4 *)batches->elements)[i] + spu_splats(place * 4);
        const vec_uint4 own = h->own_elements[turn][i];
        ((vec_uint4 *)h->current.elements)[i] = spu_sel(own, plain, spu_cmpeq(own, 0));
    }
    for (const list_stream_t *stream = h->streams, *end = h->written_end; stream < end; stream++) {
        const vec_uint4 item_size = stream->item_size;
        for (const view_t *view = stream->views[turn], *last = view + count; view < last; view++) {
            const vec_uint4 bytes = whole_quadwords(bytes_of(*view, item_size));
            const u32 items = spu_extract(*view, ITEMS);
            vec_uint4 *quadword = (vec_uint4 *)(items + spu_extract(bytes, COUNT));
            const vec_uint4 *spare = (vec_uint4 *)(items + spu_extract(bytes, CAPACITY));
            do
                *quadword = spu_splats(0u);
            while (quadword++ < spare);
        }
    }
}

/* One put is the quickest, with zeros up to the end of its last quadword. But 0 may be no value of an enum. */
INLINE void write_back(helper_t *h, u32 turn, u32 count) {
    const u32 tag = LIST_TAG + turn;
    for (const list_stream_t *stream = h->streams, *end = h->written_end; stream < end; stream++) {
        const vec_uint4 item_size = stream->item_size;
        const u32 most_at_once = stream->has_enum ? 0 : MFC_MAX_DMA_SIZE;
        for (u32 i = 0; i < count; i++) {
            const view_t view = stream->views[turn][i];
            header_t *const at = (header_t *)spu_extract(view, HEADER);
            if (__builtin_expect(!at, 0))
                continue;
            const header_t header = *at;
            const u32 items = spu_extract(view, COUNT), capacity = spu_extract(header, CAPACITY);
            if (__builtin_expect(items > capacity, 0))
                __job_call(JobCall_LongList, stream->number, h->current.first + i, items, capacity);
            *at = spu_insert(items, header, COUNT);
            const u32 ls = spu_extract(view, ITEMS), ea = spu_extract(header, ITEMS);
            const u32 size = spu_extract(bytes_of(view, item_size), COUNT);
            if (__builtin_expect(size > most_at_once, 0)) {
                __dma_put((void *)ls, ea, size, tag);
            } else if (size) {
                *(vec_uchar16 *)(ls + (size & -16u)) &= spu_maskb(0xFFFF0000u >> size % 16);
                spu_mfcdma32((void *)ls, ea, (size + 15) & -16u, tag, MFC_PUT_CMD);
            }
        }
    }
}

/* Adds the streams of lists that are written, or those that are not. */
static __UNCHECKED void add_streams(helper_t *h, u32 is_written) {
    const instance_streams_t *given = h->batches->streams_;
    for (u32 number = 0; number < h->batches->stream_count_; number++, given++) {
        if (!given->m_item_size || !!(given->m_item_access & STREAM_WRITE) != is_written)
            continue;
        list_stream_t *stream = h->end++;
        stream->item_size = spu_splats(given->m_item_size);
        stream->kept = (header_t){~0u, given->m_item_access & STREAM_READ ? ~0u : 0, ~0u};
        stream->number = number, stream->is_written = is_written, stream->has_enum = given->m_item_has_enum;
        for (u32 turn = 0; turn < 2; turn++)
            ((u32 *)h->own_elements[turn])[number] = (u32)stream->pointers[turn];
    }
}

__UNCHECKED list_batches_t *lists_begin(stream_batches_t *batches, const update_set_info_t *info) {
    helper_t *h = (helper_t *)info->m_list_room;
    if (!h)
        __spu_fail("lists_begin was called, and the update type declares no list");
    memset(h, 0, __builtin_offsetof(helper_t, streams));
    h->batches = batches, h->run_length = info->m_list_run_length, h->run_size = info->m_list_run_size;
    h->end = h->streams;
    add_streams(h, 1);
    h->written_end = h->end;
    add_streams(h, 0);
    return &h->current;
}

__UNCHECKED int lists_next(list_batches_t *lists) {
    helper_t *h = (helper_t *)lists;
    const u32 done = lists->count, turn = h->turn ^ 1;
    u32 place = h->place + done;
    write_back(h, turn ^ 1, done);
    lists->count = 0;
    __ARRANGES(h);
    if (__builtin_expect(place == h->batches->count, 0)) {
        if (!streams_next(h->batches)) {
            __dma_status(3u << LIST_TAG, MFC_TAG_UPDATE_ALL);
            return 0;
        }
        place = 0;
        fetch(h, turn, place);
    }
    h->place = place, h->turn = turn;
    fetch(h, turn ^ 1, place + run_length(h, place));
    __dma_status(1u << (LIST_TAG + turn), MFC_TAG_UPDATE_ALL);
    present(h, turn, place);
    __ARRANGES(h);
    return 1;
}

void list_remove_(void *items, u32 count, u32 size, u32 index) {
    if (__builtin_expect(index >= count, 0))
        __job_call(JobCall_NoSuchItem, index, count);
    u8 *item = (u8 *)items + index * size;
    memmove(item, item + size, (count - 1 - index) * size);
}
