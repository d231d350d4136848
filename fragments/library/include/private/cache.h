/* What all the caches of cache-api.h share. */
#ifndef _PRIVATE_CACHE_H
#define _PRIVATE_CACHE_H

#include <spu_mfcio.h>

#define CACHE_TYPE_RO 0
#define CACHE_TYPE_RW 1

/* A line's entry in the directory is its effective address with these. */
#define CACHELINE_VALID 1u
#define CACHELINE_MODIFIED 2u
#define CACHELINE_LOCKED 4u
#define CACHELINE_STATE_MASK 7u

typedef struct {
    /* The tags of the transfers that have not been waited for. */
    uint32_t __pending;
    /* Counts the evictions, so that the ways take turns. */
    uint32_t __turn;
    uint32_t __accesses, __misses, __write_backs;
} __cache_state;

/* What the library needs to know of a cache. */
typedef struct {
    const char *__name;
    __cache_state *__state;
    uint32_t *__directory;
    char *__lines;
    uint32_t __log2_size, __log2_ways, __log2_sets;
    uint32_t (*__tag_of_set)(uint32_t);
} __cache_shape;

/* Starts to fetch the line of an address, and gives its number. */
uint32_t __softcache_miss(const __cache_shape *, uint32_t __at);
void __softcache_wait(const __cache_shape *, uint32_t __line);
/* The number of the line that a pointer is in. */
uint32_t __softcache_line_of(const __cache_shape *, const volatile void *);
void __softcache_flush(const __cache_shape *);
void __softcache_print(const __cache_shape *, int __counts_accesses);
_Noreturn void __softcache_straddles(const __cache_shape *, uint32_t __at, uint32_t __size);

#define __CACHE_PASTE(cache, part) __cache_##cache##_##part
#define __CACHE_PART(cache, part) __CACHE_PASTE(cache, part)
#define __CACHE(part) __CACHE_PART(CACHE_NAME, part)
#define __CACHE_QUOTE(cache) #cache
#define __CACHE_TEXT(cache) __CACHE_QUOTE(cache)

/* These are of the cache that CACHE_NAME names where they are used. */
#define CACHELINE_SIZE (1 << __CACHE(log2_size))
#define CACHELINE_MASK (CACHELINE_SIZE - 1)
#define CACHE_NWAY (1 << __CACHE(log2_ways))
#define CACHE_NSETS (1 << __CACHE(log2_sets))
#define __cache_dir __CACHE(directory)
#define __cache_mem __CACHE(lines)

#define cache_rd(cache, ea) __CACHE_PART(cache, read)((uint32_t)(ea))
#define cache_rw(cache, ea) __CACHE_PART(cache, find)((uint32_t)(ea), 1, 1)
#define cache_touch(cache, ea) __CACHE_PART(cache, find)((uint32_t)(ea), 1, 0)
#define cache_wr(cache, ea, ...) \
    ({ \
        _Static_assert(__CACHE_PART(cache, is_writable), "cache_wr needs a CACHE_TYPE of CACHE_TYPE_RW"); \
        __CACHE_PART(cache, write)((uint32_t)(ea), __VA_ARGS__); \
    })
#define cache_rd_x4(cache, eas) __CACHE_PART(cache, read_four)((vec_uint4)(eas))
#define cache_wait(cache, pointer) __softcache_wait(&__CACHE_PART(cache, shape), __CACHE_LINE(cache, pointer))
#define cache_lock(cache, pointer) ((void)(__CACHE_ENTRY(cache, pointer) |= CACHELINE_LOCKED))
#define cache_unlock(cache, pointer) ((void)(__CACHE_ENTRY(cache, pointer) &= ~CACHELINE_LOCKED))
#define cache_flush(cache) __softcache_flush(&__CACHE_PART(cache, shape))
#define cache_pr_stats(cache) __softcache_print(&__CACHE_PART(cache, shape), __CACHE_PART(cache, counts_accesses))

#define __CACHE_LINE(cache, pointer) __softcache_line_of(&__CACHE_PART(cache, shape), (const volatile void *)(pointer))
#define __CACHE_ENTRY(cache, pointer) __CACHE_PART(cache, directory)[__CACHE_LINE(cache, pointer)]

#endif
