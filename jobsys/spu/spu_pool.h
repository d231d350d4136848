/* Atomic pools: arrays in main memory that jobs allocate from, with getllar and putllc.

   A pool has two halves. This frame's is being filled while the last frame's is read, so an instance
   keeps its state by forwarding it to a fresh slot each frame, and frees it by not doing so. */
#ifndef SPU_POOL_H
#define SPU_POOL_H

#include <spu_fragment.h>

/* A pool's common block. */
typedef struct atomic_pool_t {
    u32 m_header;        /* the line that counts this frame's slots */
    u32 m_slots;         /* this frame's half */
    u32 m_previous;      /* the last frame's half */
    u32 m_previous_size; /* the bytes that were allocated in that */
    u32 m_capacity;
    u32 m_size; /* of a slot */
    u32 m_kept_header, m_kept_slots; /* where guppys_keep puts the guppys that a school has already */
} __attribute__((aligned(16))) atomic_pool_t;

/* Whether `ea` is among the slots that were allocated in the last frame. */
static inline __attribute__((always_inline)) int pool_holds(const atomic_pool_t *pool, u32 ea) {
    return ea - pool->m_previous < pool->m_previous_size;
}

/* Takes `count` consecutive slots, or as many as are left, and gives that number. `*ea` becomes the
   first one's address, or 0. The pool counts the slots that it refused. */
u32 pool_allocate(const atomic_pool_t *pool, u32 count, u32 *ea);

/* Starts to get slots of the last frame into an array: wait for the tag. Where an address is 0 the
   array stays as it is. Consecutive slots share one transfer. */
void pool_get(const atomic_pool_t *pool, void *dest, const u32 *addresses, u32 count, u32 tag);

/* A writer gathers slots in the local store, and then allocates and puts them all at once, so the pool
   has no holes. FOR_EACH_INSTANCE and FOR_EACH_BATCH make one for each pool, with tags 28 to 30. */
typedef struct pool_writer_t {
    const atomic_pool_t *pool;

    /* The rest is the writer's own. */
    u8 *next_, *end_;
    u32 size_;
    vec_uint4 *owner_, *owners_; /* for each forwarded slot, where its address goes and where it is */
    u8 *start_, *other_;
    u32 tag_;
    struct pool_writer_t *sibling_;
} __attribute__((aligned(16))) pool_writer_t;

/* Gives the number of bytes that the writer has taken from the start of `buffer`. */
u32 pool_begin(pool_writer_t *writer, const atomic_pool_t *pool, u8 *buffer, u32 size, u32 tag);
/* Sends the slots so far. */
void pool_flush(pool_writer_t *writer);
/* Flushes, and waits. Every writer needs this before the job ends. */
void pool_end(pool_writer_t *writer);

void pool_make_room_(pool_writer_t *writer, const u32 *address);

/* A new slot. Fill in all of it before asking any writer for another. */
static inline __attribute__((always_inline)) void *pool_add(pool_writer_t *writer) {
    if (__builtin_expect(writer->next_ == writer->end_, 0))
        pool_flush(writer);
    u8 *slot = writer->next_;
    writer->next_ = slot + writer->size_;
    return slot;
}

/* The same, in place of the slot at `*address`, which is 0 or from the last frame. The flush sets
   `*address` to the new slot's, or to 0 if the pool is full; until then it must stay where it is in the
   local store. The two macros flush before they write a batch of instances back. */
static inline __attribute__((always_inline)) void *pool_forward(pool_writer_t *writer, u32 *address) {
    const u32 old = *address;
    if (__builtin_expect((writer->next_ == writer->end_) | ((old != 0) & !pool_holds(writer->pool, old)), 0))
        pool_make_room_(writer, address);
    u8 *slot = writer->next_;
    vec_uint4 *owner = writer->owner_;
    writer->next_ = slot + writer->size_;
    writer->owner_ = owner + 1;
    *owner = (vec_uint4){(u32)address, (u32)slot};
    return slot;
}

/* Flushes if any address is waiting for that. */
static inline __attribute__((always_inline)) void pool_settle(pool_writer_t *writer) {
    if (writer->owner_ != writer->owners_)
        pool_flush(writer);
}

#endif
