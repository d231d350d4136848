/* The transfers of spu_dma.h. */

#include <private/checks.h>
#include <private/dma.h>
#include <private/services.h>
#include <spu_dma.h>
#include <string.h>

/* Bytes whose two addresses differ in their low bits go through a ring of two chunks. One is in flight
   while the other is copied. A byte's place in the ring follows from its effective address. */
enum { CHUNK = 2048, RING = 2 * CHUNK, LINE = 128 };

/* How many of the bytes lie in the first one's chunk. */
static inline uint32_t in_chunk(uint32_t ea, uint32_t size) {
    const uint32_t room = CHUNK - ea % CHUNK;
    return size < room ? size : room;
}

/* The two addresses have the same low four bits. */
static __UNCHECKED void start(const char *ls, uint32_t ea, uint32_t size, uint32_t tag, uint32_t command) {
    while (size > 0) {
        const uint32_t piece = __dma_piece(ea, size);
        spu_mfcdma32(ls, ea, piece, tag, command);
        ls += piece, ea += piece, size -= piece;
    }
}

/* Whether one command can move the bytes, which is the usual case. */
static inline __attribute__((always_inline)) int is_one_piece(const void *ls, uint32_t ea, uint32_t size) {
    return __builtin_expect((((uintptr_t)ls | ea | size) % 16 == 0) & (size - 1 < MFC_MAX_DMA_SIZE), 1);
}

void __dma_wait(uint32_t tag) {
    if (__builtin_expect(tag > 31, 0))
        __spu_fail("a wait was given tag %u, and tags go from 0 to 31", tag);
    const uint32_t mask = mfc_read_tag_mask();
    __dma_status(1u << tag, MFC_TAG_UPDATE_ALL);
    mfc_write_tag_mask(mask);
}

static __UNCHECKED __attribute__((noinline)) void get_by_copy(char *ls, uint32_t ea, uint32_t size, uint32_t tag) {
    char ring[RING] __attribute__((aligned(LINE)));
    uint32_t count = in_chunk(ea, size);
    start(ring + ea % RING, ea, count, tag, MFC_GET_CMD);
    while (size > 0) {
        const uint32_t next_ea = ea + count;
        const uint32_t next_count = in_chunk(next_ea, size - count);
        __dma_wait(tag);
        start(ring + next_ea % RING, next_ea, next_count, tag, MFC_GET_CMD);
        memcpy(ls, ring + ea % RING, count);
        ls += count, size -= count;
        ea = next_ea, count = next_count;
    }
}

static __UNCHECKED __attribute__((noinline)) void put_by_copy(const char *ls, uint32_t ea, uint32_t size, uint32_t tag) {
    char ring[RING] __attribute__((aligned(LINE)));
    while (size > 0) {
        const uint32_t count = in_chunk(ea, size);
        memcpy(ring + ea % RING, ls, count);
        __dma_wait(tag);
        start(ring + ea % RING, ea, count, tag, MFC_PUT_CMD);
        ls += count, ea += count, size -= count;
    }
    __dma_wait(tag);
}

__UNCHECKED void __dma_get(void *ls, uint32_t ea, uint32_t size, uint32_t tag) {
    __FILLS(ls, size);
    if (is_one_piece(ls, ea, size))
        spu_mfcdma32(ls, ea, size, tag, MFC_GET_CMD);
    else if (((uintptr_t)ls ^ ea) % 16 == 0)
        start(ls, ea, size, tag, MFC_GET_CMD);
    else
        get_by_copy(ls, ea, size, tag);
}

__UNCHECKED void __dma_put(const void *ls, uint32_t ea, uint32_t size, uint32_t tag) {
    __READS(ls, size);
    if (is_one_piece(ls, ea, size))
        spu_mfcdma32(ls, ea, size, tag, MFC_PUT_CMD);
    else if (((uintptr_t)ls ^ ea) % 16 == 0)
        start(ls, ea, size, tag, MFC_PUT_CMD);
    else
        put_by_copy(ls, ea, size, tag);
}

/* A program may have functions of its own with these names, so the library calls none of them. */

void dma_get_any(void *ls, uint32_t ea, uint32_t size, uint32_t tag) {
    __dma_get(ls, ea, size, tag);
}

void dma_put_any(const void *ls, uint32_t ea, uint32_t size, uint32_t tag) {
    __dma_put(ls, ea, size, tag);
}

void dma_wait_tag(uint32_t tag) {
    __dma_wait(tag);
}

void dma_read(void *ls, uint32_t ea, uint32_t size, uint32_t tag) {
    __dma_get(ls, ea, size, tag);
    __dma_wait(tag);
}

void dma_write(const void *ls, uint32_t ea, uint32_t size, uint32_t tag) {
    __dma_put(ls, ea, size, tag);
    __dma_wait(tag);
}
