/* The slow paths of cache-api.h. All the transfers of a set have one tag and a fence, so they keep their
   order, whether they share a line in the local store or in main memory. */

#include <private/cache.h>
#include <private/dma.h>
#include <private/services.h>
#include <stdio.h>

static uint32_t tag_of(const __cache_shape *cache, uint32_t line) {
    return cache->__tag_of_set(line >> cache->__log2_ways);
}

static void transfer(const __cache_shape *cache, uint32_t line, uint32_t command) {
    const uint32_t tag = tag_of(cache, line), ea = cache->__directory[line] & ~CACHELINE_STATE_MASK;
    spu_mfcdma32(cache->__lines + (line << cache->__log2_size), ea, 1u << cache->__log2_size, tag, command);
    cache->__state->__pending |= 1u << tag;
}

static void write_back(const __cache_shape *cache, uint32_t line) {
    const uint32_t both = CACHELINE_VALID | CACHELINE_MODIFIED;
    if ((cache->__directory[line] & both) == both) {
        transfer(cache, line, MFC_PUTF_CMD);
        cache->__state->__write_backs++;
    }
}

/* An empty line of the set, or else the next in turn that is not locked. */
static uint32_t choose_line(const __cache_shape *cache, uint32_t ea) {
    const uint32_t ways = 1u << cache->__log2_ways;
    const uint32_t first = (ea >> cache->__log2_size & ((1u << cache->__log2_sets) - 1)) << cache->__log2_ways;
    for (uint32_t line = first; line < first + ways; line++)
        if (!(cache->__directory[line] & CACHELINE_VALID))
            return line;
    for (uint32_t tries = 0; tries < ways; tries++) {
        const uint32_t line = first + (cache->__state->__turn++ & (ways - 1));
        if (!(cache->__directory[line] & CACHELINE_LOCKED))
            return line;
    }
    __spu_fail("the cache %s has no line for %#x, since all %u of its set are locked", cache->__name, ea, ways);
}

uint32_t __softcache_miss(const __cache_shape *cache, uint32_t ea) {
    const uint32_t line = choose_line(cache, ea);
    write_back(cache, line);
    cache->__directory[line] = (ea & -(1u << cache->__log2_size)) | CACHELINE_VALID;
    transfer(cache, line, MFC_GETF_CMD);
    cache->__state->__misses++;
    return line;
}

static void wait_for_tag(__cache_state *state, uint32_t tag) {
    if (state->__pending >> tag & 1)
        __dma_wait(tag);
    state->__pending &= ~(1u << tag);
}

void __softcache_wait(const __cache_shape *cache, uint32_t line) {
    wait_for_tag(cache->__state, tag_of(cache, line));
}

static uint32_t line_count(const __cache_shape *cache) {
    return 1u << (cache->__log2_sets + cache->__log2_ways);
}

uint32_t __softcache_line_of(const __cache_shape *cache, const volatile void *pointer) {
    const uint32_t line = ((uintptr_t)pointer - (uintptr_t)cache->__lines) >> cache->__log2_size;
    if (line >= line_count(cache))
        __spu_fail("%p does not point into the cache %s", pointer, cache->__name);
    return line;
}

/* A locked line stays modified, since the program may write through its pointer again. */
void __softcache_flush(const __cache_shape *cache) {
    for (uint32_t line = 0; line < line_count(cache); line++) {
        write_back(cache, line);
        if (!(cache->__directory[line] & CACHELINE_LOCKED))
            cache->__directory[line] &= ~CACHELINE_MODIFIED;
    }
    while (cache->__state->__pending)
        wait_for_tag(cache->__state, __builtin_ctz(cache->__state->__pending));
}

void __softcache_print(const __cache_shape *cache, int counts_accesses) {
    const __cache_state *state = cache->__state;
    printf("cache %s: ", cache->__name);
    if (counts_accesses)
        printf("%u hits, ", state->__accesses - state->__misses);
    printf("%u misses, %u lines written back\n", state->__misses, state->__write_backs);
}

void __softcache_straddles(const __cache_shape *cache, uint32_t ea, uint32_t size) {
    __spu_fail("the %u bytes at %#x do not lie within one %u-byte line of the cache %s", size, ea,
               1u << cache->__log2_size, cache->__name);
}
