/* The atomic pools of spu_pool.h. */
#include <spu_mfcio.h>
#include <spu_pool.h>

#include "job_system.h"
#include "least.h"

/* A writer fills one buffer of at most this size, or of one slot, while its other one is put. */
enum { LINE = 128, WRITER_BYTES = 8192, WRITER_SLOTS = 128 };

/* The job's writers. */
static pool_writer_t *writers;

static inline void transfer(u8 *ls, u32 ea, u32 size, u32 tag, u32 command) {
    for (u32 step; size; ls += step, ea += step, size -= step) {
        step = least(size, MFC_MAX_DMA_SIZE);
        spu_mfcdma32(ls, ea, step, tag, command);
    }
}

static inline void wait_for(u32 tag) {
    mfc_write_tag_mask(1u << tag);
    mfc_read_tag_status_all();
}

__UNCHECKED u32 pool_allocate(const atomic_pool_t *pool, u32 count, u32 *ea) {
    static volatile vec_uint4 line[LINE / 16] __attribute__((aligned(LINE)));
    const u32 header = pool->m_header, capacity = pool->m_capacity;
    u32 used, granted;
    do {
        mfc_getllar(line, header, 0, 0);
        mfc_read_atomic_status();
        const vec_uint4 counts = line[0];
        const u32 refused = spu_extract(counts, 1);
        used = least(spu_extract(counts, 0), capacity);
        granted = least(count, capacity - used);
        line[0] = (vec_uint4){used + granted, refused + least(count - granted, ~refused)};
        mfc_putllc(line, header, 0, 0);
    } while (__builtin_expect(mfc_read_atomic_status() & MFC_PUTLLC_STATUS, 0));
    *ea = granted ? pool->m_slots + used * pool->m_size : 0;
    return granted;
}

__UNCHECKED void pool_get(const atomic_pool_t *pool, void *dest, const u32 *addresses, u32 count, u32 tag) {
    const u32 size = pool->m_size;
    u8 *ls = dest;
    for (const u32 *end = addresses + count; addresses < end;) {
        const u32 ea = *addresses++;
        u32 bytes = size;
        if (ea) {
            while (addresses < end && *addresses == ea + bytes)
                addresses++, bytes += size;
            if (__builtin_expect(!pool_holds(pool, ea) | !pool_holds(pool, ea + bytes - size), 0))
                __job_call(JobCall_FreedSlot, pool_holds(pool, ea) ? ea + bytes - size : ea);
            transfer(ls, ea, bytes, tag, MFC_GET_CMD);
        }
        ls += bytes;
    }
}

__UNCHECKED u32 pool_begin(pool_writer_t *w, const atomic_pool_t *pool, u8 *buffer, u32 size, u32 tag) {
    const u32 slots = pool->m_size > WRITER_BYTES ? 1 : least(WRITER_BYTES / pool->m_size, WRITER_SLOTS);
    const u32 bytes = slots * pool->m_size, padded = (bytes + LINE - 1) & -LINE;
    u8 *start = (u8 *)(((u32)buffer + LINE - 1) & -LINE);
    vec_uint4 *owners = (vec_uint4 *)(start + 2 * padded);
    const u32 taken = (u8 *)(owners + slots) - buffer;
    if (taken > size)
        __job_call(JobCall_SmallBuffer, taken);
    *w = (pool_writer_t){pool, start, start + bytes, pool->m_size, owners, owners, start, start + padded, tag, writers};
    writers = w;
    return taken;
}

static __UNCHECKED int has_owner_in(const pool_writer_t *w, const u8 *start, u32 bytes) {
    for (const vec_uint4 *owner = w->owners_; owner < w->owner_; owner++)
        if (spu_extract(*owner, 0) - (u32)start < bytes)
            return 1;
    return 0;
}

__UNCHECKED void pool_flush(pool_writer_t *w) {
    u8 *const start = w->start_;
    const u32 bytes = w->next_ - start;
    if (!bytes)
        return;
    u32 ea;
    const u32 granted = pool_allocate(w->pool, bytes / w->size_, &ea) * w->size_;
    for (const vec_uint4 *owner = w->owners_, *end = w->owner_; owner < end; owner++) {
        const u32 offset = spu_extract(*owner, 1) - (u32)start;
        *(u32 *)spu_extract(*owner, 0) = offset < granted ? ea + offset : 0;
    }
    w->owner_ = w->owners_;
    /* These slots may be waiting for addresses from another pool. */
    for (pool_writer_t *other = writers; other; other = other->sibling_)
        if (has_owner_in(other, start, bytes))
            pool_flush(other);

    wait_for(w->tag_);
    transfer(start, ea, granted, w->tag_, MFC_PUT_CMD);
    w->end_ = w->other_ + (w->end_ - start);
    w->next_ = w->start_ = w->other_;
    w->other_ = start;
}

__UNCHECKED void pool_make_room_(pool_writer_t *w, const u32 *address) {
    if (*address && !pool_holds(w->pool, *address))
        __job_call(JobCall_FreedSlot, *address);
    pool_flush(w);
    for (const pool_writer_t *any = writers; any; any = any->sibling_)
        if ((u32)address - (u32)any->other_ < (u32)(any->end_ - any->start_))
            __job_call(JobCall_SentSlot, 0);
}

__UNCHECKED void pool_end(pool_writer_t *w) {
    pool_flush(w);
    wait_for(w->tag_);
    pool_writer_t **link = &writers;
    while (*link && *link != w)
        link = &(*link)->sibling_;
    if (*link)
        *link = w->sibling_;
}
