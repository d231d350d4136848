/* Random accesses through caches of three shapes, beside the same ones to an array. */
#include <assert.h>
#include <spu_dma.h>
#include <stdlib.h>
#include <string.h>

#define CACHE_NAME small
#define CACHED_TYPE unsigned
#define CACHE_LOG2NSETS 1
#define CACHE_STATS
#include <cache-api.h>

static void forget_small(void) {
    for (int line = 0; line < CACHE_NSETS * CACHE_NWAY; line++)
        __cache_dir[line] &= ~CACHELINE_VALID;
}

#undef CACHE_NAME
#undef CACHE_STATS
#define CACHE_NAME direct
#define CACHE_LOG2NWAY 0
#define CACHELINE_LOG2SIZE 4
#define CACHE_SET_TAGID(set) (8 + (set))
#include <cache-api.h>

typedef struct {
    unsigned words[4];
} Row;

#undef CACHE_NAME
#undef CACHED_TYPE
#undef CACHE_LOG2NWAY
#define CACHE_NAME rows
#define CACHED_TYPE const Row
#define CACHE_TYPE CACHE_TYPE_RO
#define CACHE_LOG2NWAY 1
#include <cache-api.h>

#undef CACHE_NAME
#undef CACHED_TYPE
#define CACHE_NAME later
#define CACHED_TYPE unsigned
#include <cache-api.h>

enum { WORDS = 1024 };
static unsigned model[WORDS], memory[WORDS];

#define EXERCISE(cache) \
    for (int step = 0; step < 600; step++) { \
        unsigned i = rand() % WORDS, at = ea + 4 * i; \
        switch (rand() % 5) { \
        case 0: cache_wr(cache, at, model[i] = rand()); break; \
        case 1: *cache_rw(cache, at) += step, model[i] += step; break; \
        case 2: cache_touch(cache, at); break; \
        case 3: assert(cache_rd_x4(cache, ((vec_uint4){ea, ea + 512, at, ea + 1024}))[2] == model[i]); break; \
        default: assert(cache_rd(cache, at) == model[i]); \
        } \
    } \
    cache_flush(cache); \
    dma_read(memory, ea, sizeof memory, 20); \
    assert(memcmp(memory, model, sizeof model) == 0)

int main(uint64_t spu, uint64_t ea) {
    mfc_write_tag_mask(0x55);
    EXERCISE(small);
    EXERCISE(direct);
    EXERCISE(later);
    for (int i = 0; i < WORDS; i += 4)
        assert(cache_rd(rows, ea + 4 * i).words[3] == model[i + 3] && cache_rw(rows, ea)->words[1] == model[1]);
    cache_pr_stats(rows);

    forget_small();
    unsigned *pinned = cache_touch(small, ea + 8);
    cache_lock(small, pinned);
    cache_wait(small, pinned);
    EXERCISE(small);
    *pinned = 77;
    cache_unlock(small, pinned);
    cache_flush(small);
    dma_read(memory, ea, 16, 20);
    assert(memory[2] == 77 && mfc_read_tag_mask() == 0x55);
}
