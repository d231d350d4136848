/* What a fragment is given by the job system. The names are those of the talk's slides 22 and 45-51.
   Later releases only add members at the end of the function table and in reserved words. */
#ifndef SPU_FRAGMENT_H
#define SPU_FRAGMENT_H

#include <private/checks.h>
#include <spu_intrinsics.h>

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef float f32;
typedef double f64;

/* One element of a DMA list. A list is 8-byte aligned. */
typedef struct dma_element_t {
    u32 m_size;
    u32 m_ea;
} __attribute__((aligned(8))) dma_element_t;

/* The answer to a swept sphere. After a miss m_fraction is 1 and the rest is 0. */
typedef struct coll_result_t {
    vec_float4 m_point;  /* where it touched */
    vec_float4 m_normal; /* from there towards its centre */
    u32 m_hit;
    f32 m_fraction; /* how much of the way it got */
    u32 m_object;
    u32 m_reserved;
} coll_result_t;

/* A query passes through whatever shares a flag with it. The other bits are the game's. */
enum { COLL_IGNORE_TRIS = 1 };

enum {
    COLL_NONE,    /* the handle is 0 */
    COLL_PENDING, /* from this frame */
    COLL_READY,   /* from the last frame */
    COLL_EXPIRED  /* from an earlier one */
};

/* The global function table. All but `print` are SPU code, and cost what they execute. */
typedef struct global_funcs_t {
    void (*print)(const char *format, ...);
    /* These start a transfer, under the MFC's rules for size and alignment. */
    void (*dma_get)(volatile void *ls, u32 ea, u32 size, u32 tag);
    void (*dma_put)(const volatile void *ls, u32 ea, u32 size, u32 tag);
    void (*dma_get_list)(volatile void *ls, const dma_element_t *list, u32 count, u32 tag);
    void (*dma_put_list)(const volatile void *ls, const dma_element_t *list, u32 count, u32 tag);
    /* Waits until every transfer with this tag is done. */
    void (*dma_wait)(u32 tag);
    /* The game's time at the start of this frame, and the frame's length, in seconds. */
    f32 (*get_current_time)(void);
    f32 (*get_time_step)(void);
    /* Counts down, once every 40 cycles on a PS3. */
    u32 (*read_decrementer)(void);
    /* Copies a command into the command buffer. `instance` counts from this job's first. */
    void (*send_command)(u32 command, u32 instance, const void *payload, u32 size);
    /* Asks what a sphere meets on its way from p0 to p1, and gives a handle for the next frame. The
       radius is p0's fourth float. A negative one is a fault, and so is any number above INFINITY. */
    u32 (*coll_swept_sphere)(qword p0, qword p1, u32 flags);
    /* These start the transfer of answers: wait for the tag. Handle 0 gives a miss, and any other that
       is not COLL_READY is a fault. Consecutive handles share one transfer. */
    void (*coll_get_result)(coll_result_t *dest, u32 handle, u32 tag);
    void (*coll_get_results)(coll_result_t *dest, const u32 *handles, u32 count, u32 tag);
    u32 (*coll_status)(u32 handle);
    /* The function table of an interface that the game has published. NAME_api.h declares it. */
    void *(*get_spu_api)(const char *name);
    /* The stream helper's own: does what the job's end does, while the last puts are on their way. */
    void (*end_commands_)(void);
} global_funcs_t;

static inline __attribute__((always_inline)) u32 sweep_sphere(const global_funcs_t *gt, vec_float4 from, vec_float4 to,
                                                              f32 radius, u32 flags) {
    return gt->coll_swept_sphere((qword)spu_insert(radius, from, 3), (qword)to, flags);
}

static inline __attribute__((always_inline)) int coll_expired(const global_funcs_t *gt, u32 handle) {
    return gt->coll_status(handle) == COLL_EXPIRED;
}

/* The cell of an object that is in no cell of its `Grid`. */
#define GRID_NO_CELL 0x80000000u

enum { STAGE_PREUPDATE, STAGE_UPDATE, STAGE_POSTUPDATE, STAGE_FIRST_CUSTOM };

/* The job. */
typedef struct update_set_info_t {
    u32 m_count;       /* its instances */
    u32 m_first;       /* the place of the first in its group */
    u32 m_group_count; /* the group's instances */
    u32 m_job;         /* its number in the stage */
    u32 m_frame;
    u32 m_stage;
    f32 m_time;
    f32 m_time_step;
    u32 m_num_common_blocks;
    u32 m_num_streams;
    const struct common_blocks_t *m_common_blocks;
    u32 m_list_room, m_list_run_length, m_list_run_size; /* for the list helper */
    u32 m_reserved[2];
} __attribute__((aligned(16))) update_set_info_t;

/* One common block. It is loaded already, and is this job's own copy. */
typedef struct common_blocks_t {
    void *m_data;
    u32 m_size;
    u32 m_reserved[2];
} __attribute__((aligned(16))) common_blocks_t;

enum { STREAM_READ = 1, STREAM_WRITE = 2 };

/* How a job's elements lie in main memory. */
enum {
    STREAM_PACKED,    /* one after another, with no gap */
    STREAM_SCATTERED, /* apart, and each can move in one transfer */
    STREAM_RAGGED     /* apart, and some need several transfers or are null */
};

/* The quickest way to move scattered elements. */
enum {
    STREAM_BY_LIST,    /* a list with an element for each */
    STREAM_BY_RUNS,    /* a list with an element for each run of neighbours, which are whole quadwords */
    STREAM_BY_COMMANDS /* partly a list, and partly a command for each */
};

/* One instance stream. Whatever its addressing mode, the element of instance i is at
   m_ea_array[m_indices[i]] + m_offset. A followed address that is null is 0 in m_ea_array. */
typedef struct instance_streams_t {
    u32 *m_ea_array;
    u16 *m_indices;
    u32 m_count;
    u32 m_offset;
    u32 m_stride;  /* the size of the object that holds an element */
    u32 m_size;    /* the size of an element */
    u32 m_ea_base; /* the first object; in a direct stream the others follow at m_stride */
    u32 m_access;  /* STREAM_READ, STREAM_WRITE or both */
    u32 m_layout;
    u32 m_same_as; /* the first stream with these very elements, usually this one */
    u32 m_item_size, m_item_access, m_item_has_enum; /* if the elements are the headers of lists */
    u32 m_method;
    u32 m_reserved[2];
} __attribute__((aligned(16))) instance_streams_t;

/* The parameters of a fragment's entry: `void fragment_main(FRAGMENT_PARAMETERS)`. */
#define FRAGMENT_PARAMETERS                                                                        \
    global_funcs_t *gt, update_set_info_t *info, common_blocks_t *common_blocks,                   \
        instance_streams_t *instance_streams, u8 *work_buffer, u32 buf_size, u32 tags[4]
#ifdef __cplusplus
extern "C" void fragment_main(FRAGMENT_PARAMETERS);
#endif

/* The address of instance i's element, or 0 if it has none. */
static inline __attribute__((always_inline)) u32 stream_ea(const instance_streams_t *stream, u32 i) {
    u32 object = stream->m_ea_array[stream->m_indices[i]];
    return object ? object + stream->m_offset : 0;
}

/* The stream helper. It fetches the next batches of instances and writes the last one back while the
   current one is updated:

       stream_batches_t batches;
       streams_begin(&batches, info, instance_streams, work_buffer, buf_size, tags);
       while (streams_next(&batches))
           for (u32 i = 0; i < batches.count; i++)
               update(batches.elements[0][i], batches.elements[1][i]);

   The loop must run to its end. The helper uses tags[0] to tags[2], and the work buffer up to
   `spare`. FOR_EACH_INSTANCE, in update_type.h, writes all of this. */

enum { STREAMS_MAX = 8, STREAMS_BUFFERS = 3, STREAMS_BATCH_MAX = 128 };

typedef struct stream_batches_t {
    u32 first; /* the current batch's first instance, counting from the job's */
    u32 count;
    u8 *spare; /* what the helper leaves of the work buffer */
    u32 spare_size;
    /* For each stream, the batch's elements. One is null if its followed address is. */
    void **elements[STREAMS_MAX];

    /* The rest is the helper's own. */
    const instance_streams_t *streams_;
    u32 stream_count_, unused_[4];
    struct stream_helper_t *helper_; /* at the start of its part of the work buffer */
} __attribute__((aligned(16))) stream_batches_t;

void streams_begin(stream_batches_t *batches, const update_set_info_t *info,
                   const instance_streams_t *streams, u8 *work_buffer, u32 buf_size, const u32 tags[4]);
int streams_next(stream_batches_t *batches);

/* For the macros of update_type.h. Where an update type builds its own fragment for speed, they get a helper
   that is made for its streams. */
void own_streams_begin_(stream_batches_t *batches, const update_set_info_t *info, const instance_streams_t *streams,
                        u8 *work_buffer, u32 buf_size, const u32 tags[4], u32 has_cheap_batches);
int own_streams_next_(stream_batches_t *batches, const global_funcs_t *gt);
#define ANY_STREAMS_BEGIN_(batches, info, streams, buffer, size, tags, ...) \
    streams_begin(batches, info, streams, buffer, size, tags)
#if defined STREAMS_OWN_SHAPES && defined __OPTIMIZE__ && !defined __OPTIMIZE_SIZE__
#define OWN_STREAMS_BEGIN_ own_streams_begin_
#define OWN_STREAMS_NEXT_ own_streams_next_
#else
#define OWN_STREAMS_BEGIN_ ANY_STREAMS_BEGIN_
#define OWN_STREAMS_NEXT_(batches, gt) streams_next(batches)
#endif

/* What FOR_EACH_INSTANCE tells an update about the instance and its job. FOR_EACH_BATCH tells the same
   of a batch's first instance. */
typedef struct instance_t {
    global_funcs_t *gt;
    const update_set_info_t *info;
    const instance_streams_t *streams;
    u32 index; /* counting from the job's first; info->m_first + index is its place in the group */
    u32 tag;   /* free for the update's own transfers */
    u8 *work_buffer;
    u32 buf_size;
} instance_t;

#endif
