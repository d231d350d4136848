/* The stream helper of spu_fragment.h. streams.c and own_streams.c each make one of this.

   Three buffers go round: one is being fetched, one updated, and one written back, each under its own
   tag. Transfers cover an element's bytes exactly, because its neighbours may belong to another job.
   How each stream moves is settled once for a job, as the choice of a function that fetches it.

   The including file defines EACH_STREAM, which has SHAPE(number, size, alignment, access) for each
   stream. Where those are constants, the compiler does most of the arithmetic, and leaves out what the
   streams cannot need. A stream may gain more access, by sharing another's elements. The file also defines
   STREAM_COUNT, and ALL_ARE_READ as 1 if that is known. */
#include <private/dma.h>
#include <spu_fragment.h>
#include <string.h>

#include "job_system.h"
#include "least.h"

__attribute__((noreturn)) void __spu_fail(const char *format, ...);

/* The memory checker reads these members, also of fragments that were built long ago: see batches.rs. */
_Static_assert(__builtin_offsetof(stream_batches_t, elements) == 16, "");
_Static_assert(__builtin_offsetof(stream_batches_t, streams_) == 48, "");
_Static_assert(__builtin_offsetof(stream_batches_t, stream_count_) == 52, "");
_Static_assert(__builtin_offsetof(stream_batches_t, helper_) == 72, "");

/* UpdateType::buffers and UpdateType::stream_batch define these STREAMS_OWN macros. */
#ifdef STREAMS_OWN_BUFFERS
enum { BUFFERS = STREAMS_OWN_BUFFERS };
#else
enum { BUFFERS = STREAMS_BUFFERS };
#endif
#ifdef STREAMS_OWN_BATCH
enum { OWN_BATCH = STREAMS_OWN_BATCH };
#else
enum { OWN_BATCH = 0 };
#endif

#define INLINE static inline __attribute__((always_inline))
#define OUTLINE static __UNCHECKED __attribute__((noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define QUADWORDS(address) ((vec_uint4 *)__builtin_assume_aligned((void *)(address), 16))

enum { LINE = 128, MOST_PIECES_AT_ENDS = 8 };
/* The bytes of a usual batch and of a large one, as powers of two; and the limits of a batch's instances. */
enum { USUAL_LOG = 12, LARGE_LOG = 13, FEWEST = 4, MOST_IF_PACKED = 512 };

/* A number with a quadword to itself, which takes one instruction to load or store. It is element 0. */
typedef vec_uint4 word_t;
#define WORD(value) spu_promote((u32)(value), 0)
/* Counts a word down. The compiler does not unroll such a loop, which has few rounds: that would only add code
   to load and branches to miss. */
#define GOES_ON(rounds) LIKELY((rounds = spu_add(rounds, -1))[0])

/* A batch, with the address and the tag of its buffer. */
typedef vec_uint4 batch_t;
enum { FIRST, COUNT, BUFFER, TAG };

/* The one command that puts a stream's part of a batch back, unless its opcode is BY_FUNCTION. It lies
   in the buffer, just before the pointers to the elements. */
enum { BY_FUNCTION = 1 };
typedef struct put_t {
    word_t opcode, ls, source, size;
} put_t;

typedef struct stream_t stream_t;
typedef void mover_t(const stream_t *stream, u32 buffer, u32 first, u32 count, u32 tag);

struct stream_t {
    /* Of type `mover_t *`. The second is for a batch that has no one command. */
    word_t fetch, put;
    /* Of this stream and of those that are the same; 0 in those. */
    word_t access;
    /* From the start of a buffer. Transfers land at `data`, and an element that came in pieces is put
       together at `joined`. */
    word_t elements, list, joined, data;
    /* The job's addresses, and that of its first element. */
    word_t objects, start;
    vec_uint4 size, offset; /* in every element */
};

typedef struct stream_helper_t {
    batch_t current, coming, leaving;
    /* The job's instances, and how many there are in its largest batch and in its first and last. */
    word_t total, most, fewest;
    word_t stream_count;
    stream_t streams[];
} helper_t;

INLINE u32 round_up(u32 value, u32 unit) {
    return (value + unit - 1) & -unit;
}

INLINE u32 greatest(u32 a, u32 b) {
    return a > b ? a : b;
}

INLINE put_t *put_of(const stream_t *stream, u32 buffer) {
    return (put_t *)QUADWORDS(buffer + stream->elements[0]) - 1;
}

INLINE const u32 *objects_of(const stream_t *stream, u32 first) {
    return (const u32 *)stream->objects[0] + first;
}

/* What an update leaves of an element that is not fetched goes back as zeros. This clears whole lines,
   with one instruction for each quadword. */
INLINE void clear(u32 start, u32 end) {
    vec_uint4 *line = QUADWORDS(start & -LINE);
    word_t rounds = WORD((end - (u32)line + LINE) / LINE);
    do {
        line[0] = line[1] = line[2] = line[3] = line[4] = line[5] = line[6] = line[7] = spu_splats(0u);
        line += 8;
    } while (GOES_ON(rounds));
}

INLINE int is_read(const stream_t *stream) {
    return ALL_ARE_READ || LIKELY(stream->access[0] & STREAM_READ);
}

/* Starts a get, whose opcode is that of `put`. If the stream is not read, it clears the `bytes` instead. */
INLINE void get(const stream_t *stream, put_t *put, u32 opcode, u32 ls, u32 source, u32 size, u32 tag, u32 bytes) {
    *put = (put_t){WORD(opcode), WORD(ls), WORD(source), WORD(size)};
    if (is_read(stream))
        spu_mfcdma32((void *)ls, source, size, tag, opcode + (MFC_GET_CMD - MFC_PUT_CMD));
    else
        clear(ls, ls + bytes);
}

/* Points at `count` elements that lie side by side, and at up to 31 more. */
INLINE void point_at(const stream_t *stream, u32 buffer, u32 count, u32 start) {
    const vec_uint4 size = stream->size, two = size + size, four = two + two, eight = four + four;
    vec_uint4 even = spu_splats(start) + (size & (vec_uint4){0, ~0u, 0, ~0u}) + (two & (vec_uint4){0, 0, ~0u, ~0u});
    vec_uint4 odd = even + four, *next = QUADWORDS(buffer + stream->elements[0]);
    word_t rounds = WORD((count + 31) / 32);
    do {
        next[0] = even, next[1] = odd, even += eight, odd += eight;
        next[2] = even, next[3] = odd, even += eight, odd += eight;
        next[4] = even, next[5] = odd, even += eight, odd += eight;
        next[6] = even, next[7] = odd, even += eight, odd += eight;
        next += 8;
    } while (GOES_ON(rounds));
}

/* Packed streams. A range crosses the fewest lines if it has the same offset in its line on both sides. */

OUTLINE void move_in_pieces(u32 ls, u32 ea, u32 size, u32 tag, u32 opcode) {
    /* Its ragged ends share quadwords, so they are fenced. */
    for (u32 step; size; ls += step, ea += step, size -= step) {
        step = __dma_piece(ea, size);
        spu_mfcdma32((void *)ls, ea, step, tag, step < 16 ? opcode | MFC_FENCE_ENABLE : opcode);
    }
}

OUTLINE void put_range(const stream_t *stream, u32 buffer, u32 first, u32 count, u32 tag) {
    const put_t *put = put_of(stream, buffer);
    move_in_pieces(put->ls[0], put->source[0], put->size[0], tag, MFC_PUT_CMD);
}

/* `is_whole` says that the range is one transfer. */
INLINE void fetch_packed(const stream_t *stream, u32 buffer, u32 first, u32 count, u32 tag, int is_whole) {
    const u32 size = is_whole ? (u16)stream->size[0] : stream->size[0];
    const u32 ea = stream->start[0] + (u16)first * size, bytes = (u16)count * size;
    const u32 ls = buffer + stream->data[0] + ea % LINE;
    put_t *put = put_of(stream, buffer);
    if (is_whole) {
        get(stream, put, MFC_PUT_CMD, ls, ea, bytes, tag, bytes);
    } else {
        *put = (put_t){WORD(BY_FUNCTION), WORD(ls), WORD(ea), WORD(bytes)};
        if (is_read(stream))
            move_in_pieces(ls, ea, bytes, tag, MFC_GET_CMD);
        else
            clear(ls, ls + bytes);
    }
    point_at(stream, buffer, count, ls);
}

OUTLINE void fetch_range(const stream_t *stream, u32 buffer, u32 first, u32 count, u32 tag) {
    fetch_packed(stream, buffer, first, count, tag, 1);
}

OUTLINE void fetch_odd_range(const stream_t *stream, u32 buffer, u32 first, u32 count, u32 tag) {
    fetch_packed(stream, buffer, first, count, tag, 0);
}

/* Scattered streams. A job's indices count up from 0, so its addresses are in order. Batches start at
   multiples of four. */

/* Lists four elements at a time, and gives the bytes that each takes: whole quadwords of its own. */
INLINE u32 list_each(const stream_t *stream, u32 buffer, u32 first, u32 count) {
    const vec_uchar16 low = {0, 1, 2, 3, 16, 17, 18, 19, 0, 1, 2, 3, 20, 21, 22, 23};
    const vec_uchar16 high = {0, 1, 2, 3, 24, 25, 26, 27, 0, 1, 2, 3, 28, 29, 30, 31};
    const vec_uint4 size = stream->size, offset = stream->offset, step = spu_and(spu_add(size, 15), -16u);
    const vec_uint4 *objects = QUADWORDS(objects_of(stream, first)), stride = spu_sl(step, 2);
    vec_uint4 *list = QUADWORDS(buffer + stream->list[0]), *elements = QUADWORDS(buffer + stream->elements[0]);
    vec_uint4 next = spu_splats(buffer + stream->data[0]) + spu_mulo((vec_ushort8)step, (vec_ushort8)(vec_uint4){0, 1, 2, 3});
    vec_uint4 ea = *objects + offset;
    word_t rounds = WORD((count + 3) / 4);
    do {
        const vec_uint4 following = *++objects;
        list[0] = spu_shuffle(size, ea, low);
        list[1] = spu_shuffle(size, ea, high);
        *elements++ = next + spu_and(ea, 15);
        ea = following + offset, list += 2, next += stride;
    } while (GOES_ON(rounds));
    return step[0];
}

OUTLINE void fetch_by_list(const stream_t *stream, u32 buffer, u32 first, u32 count, u32 tag) {
    const u32 step = list_each(stream, buffer, first, count);
    get(stream, put_of(stream, buffer), MFC_PUTL_CMD, buffer + stream->data[0], buffer + stream->list[0],
        count * sizeof(dma_element_t), tag, (u16)count * (u16)step);
}

/* Moves the elements of a list from `first` on with a command each. */
INLINE void move_each(const stream_t *stream, u32 buffer, u32 first, u32 count, u32 tag, u32 opcode) {
    const u32 size = stream->size[0], *ls = (const u32 *)(buffer + stream->elements[0]) + first;
    const dma_element_t *element = (const dma_element_t *)(buffer + stream->list[0]) + first;
    for (u32 to = *ls, ea = element->m_ea, left = count - first; LIKELY(left); left--) {
        const u32 next_to = *++ls, next_ea = (++element)->m_ea;
        spu_mfcdma32((void *)to, ea, size, tag, opcode);
        to = next_to, ea = next_ea;
    }
}

OUTLINE void put_by_commands(const stream_t *stream, u32 buffer, u32 first, u32 count, u32 tag) {
    move_each(stream, buffer, 0, count, tag, MFC_PUT_CMD);
}

/* The MFC takes a command sooner than an element of a list, and works on both at once. The SPU must stay
   to issue commands, so it leaves some of the gets to a list, which goes on during the update. */
OUTLINE void fetch_by_commands(const stream_t *stream, u32 buffer, u32 first, u32 count, u32 tag) {
    const u32 step = list_each(stream, buffer, first, count), listed = count * 3 / 8;
    put_t *put = put_of(stream, buffer);
    get(stream, put, MFC_PUTL_CMD, buffer + stream->data[0], buffer + stream->list[0],
        listed * sizeof(dma_element_t), tag, (u16)count * (u16)step);
    put->opcode = WORD(BY_FUNCTION);
    if (is_read(stream))
        move_each(stream, buffer, listed, count, tag, MFC_GET_CMD);
}

/* A bit for each of up to 128 objects, from the top, which is set unless the next one lies `size` further. */
INLINE vec_uint4 ends_of_runs(const vec_uint4 *objects, u32 count, vec_uint4 size) {
    const vec_uchar16 later = {4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19};
    const vec_uchar16 odd = {1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31};
    const vec_uchar16 push = {2, 3, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29};
    word_t rounds = WORD((count + 15) / 16);
    const vec_uint4 *sixteen = objects + 4 * rounds[0];
    vec_uint4 joins = spu_splats(0u), e = joins;
    do {
        sixteen -= 4;
        const vec_uint4 a = sixteen[0], b = sixteen[1], c = sixteen[2], d = sixteen[3];
        const vec_uint4 ab = spu_shuffle(spu_cmpeq(a + size, spu_shuffle(a, b, later)),
                                         spu_cmpeq(b + size, spu_shuffle(b, c, later)), odd);
        const vec_uint4 cd = spu_shuffle(spu_cmpeq(c + size, spu_shuffle(c, d, later)),
                                         spu_cmpeq(d + size, spu_shuffle(d, e, later)), odd);
        joins = spu_shuffle(spu_gather((vec_uchar16)spu_shuffle(ab, cd, odd)), joins, push);
        e = a;
    } while (GOES_ON(rounds));
    return ~joins;
}

/* Lists each run of neighbours as one element. No batch has more bytes than that may have. */
OUTLINE void fetch_by_runs(const stream_t *stream, u32 buffer, u32 first, u32 count, u32 tag) {
    const u32 *object = objects_of(stream, first), size = stream->size[0], offset = stream->offset[0];
    const u32 list = buffer + stream->list[0], ls = buffer + stream->data[0] + (*object + offset) % LINE;
    vec_uint4 ends = ends_of_runs(QUADWORDS(object), count, stream->size);
    u64 *element = (u64 *)list;
    u32 left = count;
    do {
        const u32 empty_words = __builtin_clz(spu_gather(spu_cmpgt(ends, 0))[0]) - 28;
        const u32 length = least(32 * empty_words + spu_extract(spu_cntlz(ends), empty_words) + 1, left);
        *element++ = ((vec_ullong2)(vec_uint4){(u16)length * (u16)size, *object + offset})[0];
        ends = spu_slqwbytebc(spu_slqw(ends, length), length);
        object += length, left -= length;
    } while (left);
    get(stream, put_of(stream, buffer), MFC_PUTL_CMD, ls, list, (u32)element - list, tag, (u16)count * (u16)size);
    point_at(stream, buffer, count, ls);
}

/* Ragged streams. */

/* Leaves out the elements that are null, and cuts the others into what one transfer can move. */
OUTLINE void fetch_ragged(const stream_t *stream, u32 buffer, u32 first, u32 count, u32 tag) {
    const u32 *object = objects_of(stream, first), size = stream->size[0];
    const u32 list = buffer + stream->list[0], start = buffer + stream->data[0];
    dma_element_t *piece = (dma_element_t *)list;
    u32 *element = (u32 *)(buffer + stream->elements[0]), data = start, joined = buffer + stream->joined[0];
    for (const u32 *end = object + count; object < end; object++, joined += round_up(size, 16)) {
        u32 ea = *object + stream->offset[0], left = *object ? size : 0, at = *object ? joined : 0;
        for (u32 step; left; data += round_up(step, 16), ea += step, left -= step) {
            step = __dma_piece(ea, left);
            at = step == size ? data + ea % 16 : at;
            *piece++ = (dma_element_t){step, ea};
        }
        *element++ = at;
    }
    get(stream, put_of(stream, buffer), MFC_PUTL_CMD, start, list, (u32)piece - list, tag, data - start);
}

/* A list gives each small piece a quadword of its own. This joins the pieces, or parts them again. */
OUTLINE void copy_pieces(const stream_t *stream, u32 buffer, u32 count, int join) {
    const dma_element_t *piece = (const dma_element_t *)(buffer + stream->list[0]);
    u8 *data = (u8 *)(buffer + stream->data[0]);
    for (u32 i = 0; i < count; i++) {
        u8 *element = ((u8 **)(buffer + stream->elements[0]))[i];
        for (u32 done = 0; element && done < stream->size[0]; piece++) {
            u8 *part = data + piece->m_ea % 16;
            if (part != element)
                memcpy(join ? element + done : part, join ? part : element + done, piece->m_size);
            done += piece->m_size, data += round_up(piece->m_size, 16);
        }
    }
}

/* If the stream is not read, it is pieces of zeros that are joined. */
OUTLINE void fetch_in_pieces(const stream_t *stream, u32 buffer, u32 first, u32 count, u32 tag) {
    fetch_ragged(stream, buffer, first, count, tag);
    put_of(stream, buffer)->opcode = WORD(BY_FUNCTION);
}

OUTLINE void put_in_pieces(const stream_t *stream, u32 buffer, u32 first, u32 count, u32 tag) {
    const put_t *put = put_of(stream, buffer);
    copy_pieces(stream, buffer, count, 0);
    spu_mfcdma32((void *)put->ls[0], put->source[0], put->size[0], tag, MFC_PUTL_CMD);
}

/* For a stream whose elements another one moves. */
OUTLINE void fetch_nothing(const stream_t *stream, u32 buffer, u32 first, u32 count, u32 tag) {}

/* Whether every element that is aligned as its type asks can move in one transfer. */
INLINE int is_whole(u32 size, u32 alignment) {
    return (size <= MFC_MAX_DMA_SIZE) & (alignment >= least(size, 16));
}

/* Settles how a stream moves in batches of `most`. Its part of a buffer starts at `next`, and this gives
   the end. */
INLINE u32 lay_out(helper_t *h, const instance_streams_t *streams, u32 bytes, u32 most, u32 next, u32 number, u32 size, u32 alignment) {
    const instance_streams_t *given = &streams[number];
    stream_t *stream = &h->streams[number];
    if (number && UNLIKELY(given->m_same_as != number)) {
        stream_t *same = &h->streams[given->m_same_as];
        same->access |= WORD(given->m_access);
        stream->access = WORD(0), stream->fetch = WORD(fetch_nothing), stream->elements = same->elements;
        return next;
    }
    const u32 layout = given->m_layout, method = given->m_method;
    /* Whether one transfer can move as many bytes as a batch has. `most` is rarely a constant. */
    const int is_short = (!OWN_BATCH & (size <= MFC_MAX_DMA_SIZE / 16)) | (most * size <= MFC_MAX_DMA_SIZE);
    const int has_runs = (size % 16 == 0) & (method == STREAM_BY_RUNS) & is_short;
    const int has_commands = (bytes <= MOST_BYTES_FOR_COMMANDS) & (method == STREAM_BY_COMMANDS);
    mover_t *fetch = has_runs ? fetch_by_runs : has_commands ? fetch_by_commands : fetch_by_list;
    fetch = (layout == STREAM_RAGGED) | (most % 4 != 0) ? fetch_ragged : fetch;
    /* Packed elements of whole quadwords are aligned. If the largest batch is a multiple of FEWEST, so are all
       but the last. */
    const u32 start = given->m_ea_base + given->m_offset;
    const u32 ends = size % 16 ? start | (most % FEWEST ? size : FEWEST * size) | given->m_count * size : 0;
    const int has_whole_ranges = (ends % 16 == 0) & is_short;
    fetch = layout != STREAM_PACKED ? fetch : has_whole_ranges ? fetch_range : fetch_odd_range;
    mover_t *put = has_commands ? put_by_commands : has_whole_ranges ? 0 : put_range;

    const u32 elements = next + sizeof(put_t), list = elements + round_up(most, 32) * sizeof(void *);
    const u32 list_size = round_up(most, 4) * sizeof(dma_element_t), padded = round_up(size, 16);
    u32 joined = list + list_size, data = joined, room = layout == STREAM_PACKED ? size : padded;
    if (!is_whole(size, alignment) && UNLIKELY(layout == STREAM_RAGGED)) {
        fetch = fetch_in_pieces, put = put_in_pieces;
        joined += list_size * (MOST_PIECES_AT_ENDS + size / MFC_MAX_DMA_SIZE);
        data = joined + most * padded;
        room += 16 * MOST_PIECES_AT_ENDS;
    }
    data = round_up(data, LINE);
    *stream = (stream_t){WORD(fetch), WORD(put), WORD(given->m_access), WORD(elements), WORD(list), WORD(joined), WORD(data),
                         WORD(given->m_ea_array), WORD(start), spu_splats(size), spu_splats(given->m_offset)};
    return data + round_up((u16)most * room, LINE) + LINE;
}

/* The largest power of two of instances of `size` that have no more than 2 to the `log` bytes. */
INLINE u32 instances_in(u32 log, u32 size, u32 at_least, u32 at_most) {
    return least(greatest((1u << log) >> (32 - __builtin_clz(size - 1)), at_least), at_most);
}

/* Starts to fetch the batch at `first` into the buffer of an `old` one.

   Nothing hides the time that a job's first get and its last put take. So batches may start small, grow
   as fast as the update of one can hide the get of the next, and shrink again at the end. */
INLINE batch_t fetch(const helper_t *h, const instance_streams_t *given, batch_t old, u32 first) {
    const u32 left = h->total[0] - first, fewest = h->fewest[0], most = h->most[0];
    const u32 before_end = (left <= 2 * fewest) | (fewest == most) ? left : (left - left / 4) & -fewest;
    const u32 count = least(least(most, first + fewest), before_end);
#define SHAPE(number, ...) ((mover_t *)h->streams[number].fetch[0])(&h->streams[number], old[BUFFER], first, count, old[TAG]);
    EACH_STREAM
#undef SHAPE
    return (batch_t){first, count, old[BUFFER], old[TAG]};
}

/* With `has_cheap_batches`, the caller has nothing to do for each batch but to loop over it. */
INLINE void begin(stream_batches_t *b, const update_set_info_t *info, const instance_streams_t *given, u8 *work_buffer,
                  u32 buf_size, const u32 tags[4], u32 has_cheap_batches) {
    helper_t *h = (helper_t *)round_up((u32)work_buffer, 16);
    const u32 stream_count = STREAM_COUNT, limit = (u32)work_buffer + buf_size;
    const u32 buffers = round_up((u32)&h->streams[stream_count], LINE);
    const char *const too_small = BUFFERS == 3 ? "three of each stream's elements do not fit in the work buffer, of %u bytes"
                                               : "the streams' buffers do not fit in the work buffer, of %u bytes";
    if (UNLIKELY(buffers > limit))
        __spu_fail(too_small, buf_size);
    h->stream_count = WORD(stream_count), h->total = WORD(info->m_count);
    b->streams_ = given, b->stream_count_ = stream_count, b->helper_ = h;

    u32 bytes = 0, listed = 0, layouts = STREAM_PACKED;
#define SHAPE(number, size, ...)                         \
    bytes += size, layouts |= given[number].m_layout; \
    listed += (given[number].m_layout == STREAM_PACKED) | (given[number].m_method != STREAM_BY_LIST) ? 0 : LINE;
    EACH_STREAM
#undef SHAPE
    /* A list element takes the MFC as long as three lines do. */
    u32 most = instances_in(USUAL_LOG, bytes + listed, 16, STREAMS_BATCH_MAX), fewest = most;
    if (has_cheap_batches) {
        most = instances_in(LARGE_LOG, bytes, 16, layouts == STREAM_PACKED ? MOST_IF_PACKED : STREAMS_BATCH_MAX);
        fewest = instances_in(USUAL_LOG, bytes + 3 * listed, FEWEST, STREAMS_BATCH_MAX);
    }
    if (OWN_BATCH)
        most = fewest = OWN_BATCH;
    u32 buffer_size;
    for (;;) {
        buffer_size = 0;
#define SHAPE(number, size, alignment, ...) buffer_size = lay_out(h, given, bytes, most, buffer_size, number, size, alignment);
        EACH_STREAM
#undef SHAPE
        if (LIKELY(buffers + BUFFERS * buffer_size <= limit))
            break;
        if (!(most /= 2))
            __spu_fail(too_small, buf_size);
    }
    h->most = WORD(most), h->fewest = WORD(least(fewest, most));
    h->leaving = (batch_t){0, 0, buffers, tags[0]};
    h->current = (batch_t){0, 0, buffers + (BUFFERS - 1) * buffer_size, tags[BUFFERS - 1]};
    const u32 end = buffers + BUFFERS * buffer_size;
    *(vec_uint4 *)b = (vec_uint4){0, 0, end, limit - end};
    h->coming = (batch_t){0, 0, buffers + (BUFFERS - 1) / 2 * buffer_size, tags[(BUFFERS - 1) / 2]};
    if (LIKELY(info->m_count))
        h->coming = fetch(h, given, h->coming, 0);
}

INLINE void write_back(const stream_t *stream, batch_t batch, u32 likely_access) {
    const put_t command = *put_of(stream, batch[BUFFER]);
    const u32 opcode = (stream->access[0] & STREAM_WRITE) && batch[COUNT] ? command.opcode[0] : 0;
    if (!(likely_access & STREAM_WRITE) && LIKELY(!opcode))
        return;
    if (LIKELY(opcode > BY_FUNCTION))
        spu_mfcdma32((void *)command.ls[0], command.source[0], command.size[0], batch[TAG], opcode);
    else if (opcode)
        ((mover_t *)stream->put[0])(stream, batch[BUFFER], batch[FIRST], batch[COUNT], batch[TAG]);
}

INLINE void wait_for(u32 mask) {
    mfc_write_tag_mask(mask);
    mfc_read_tag_status_all();
}

/* With `gt`, nothing will send a command after the last batch. */
INLINE int next(stream_batches_t *b, const global_funcs_t *gt) {
    helper_t *h = (helper_t *)QUADWORDS(b->helper_);
    const instance_streams_t *given = b->streams_;
    const batch_t done = h->current;
    batch_t batch = h->coming, spare = BUFFERS == 3 ? h->leaving : done;
    const u32 total = h->total[0], first = done[FIRST] + done[COUNT];
#define SHAPE(number, size, alignment, access) write_back(&h->streams[number], done, access);
    EACH_STREAM
#undef SHAPE
    if (UNLIKELY(first == total)) {
        if (gt)
            gt->end_commands_();
        h->current = (batch_t){first, 0, done[BUFFER], done[TAG]};
        b->first = first, b->count = 0;
        wait_for(1u << done[TAG] | 1u << batch[TAG] | 1u << spare[TAG]);
        __ARRANGES(b);
        return 0;
    }

    if (BUFFERS == 1 && first) {
        wait_for(1u << done[TAG]);
        batch = fetch(h, given, batch, first);
    }
    const u32 ahead = first + batch[COUNT];
    const int has_more = BUFFERS > 1 && ahead < total;
    /* With three buffers, the spare one was sent off a whole batch ago. */
    if (has_more && spare[COUNT])
        wait_for(1u << spare[TAG]);
    /* The answer is on its way while the next batch is asked for. */
    mfc_write_tag_mask(1u << batch[TAG]);
    mfc_write_tag_update_all();
    if (has_more)
        spare = fetch(h, given, spare, ahead);
    h->current = batch, h->coming = spare, h->leaving = done;
    *(vec_uint4 *)b = spu_sel(*(vec_uint4 *)b, batch, (vec_uint4){~0u, ~0u});
#define SHAPE(number, ...) b->elements[number] = (void **)(batch[BUFFER] + h->streams[number].elements[0]);
    EACH_STREAM
#undef SHAPE
    mfc_read_tag_status();
#define SHAPE(number, size, alignment, ...)                                                      \
    if (!is_whole(size, alignment) && UNLIKELY(h->streams[number].fetch[0] == (u32)fetch_in_pieces)) \
        copy_pieces(&h->streams[number], batch[BUFFER], batch[COUNT], 1);
    EACH_STREAM
#undef SHAPE
    __ARRANGES(b);
    return 1;
}
