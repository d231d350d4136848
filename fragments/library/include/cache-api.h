/* A software cache of main memory, with the names of IBM's SDK. Each inclusion makes one, from the
   macros that are set: CACHE_NAME, CACHED_TYPE and the options below. */

#include <private/cache.h>

#if !defined CACHE_NAME || !defined CACHED_TYPE
#error "define CACHE_NAME and CACHED_TYPE before including cache-api.h"
#else

typedef CACHED_TYPE __CACHE(type);

enum {
#ifdef CACHE_TYPE
    __CACHE(is_writable) = CACHE_TYPE != CACHE_TYPE_RO,
#else
    __CACHE(is_writable) = 1,
#endif
#ifdef CACHELINE_LOG2SIZE
    __CACHE(log2_size) = CACHELINE_LOG2SIZE,
#else
    __CACHE(log2_size) = 7,
#endif
#ifdef CACHE_LOG2NSETS
    __CACHE(log2_sets) = CACHE_LOG2NSETS,
#else
    __CACHE(log2_sets) = 6,
#endif
#ifdef CACHE_LOG2NWAY
    __CACHE(log2_ways) = CACHE_LOG2NWAY,
#else
    __CACHE(log2_ways) = 2,
#endif
#ifdef CACHE_STATS
    __CACHE(counts_accesses) = 1,
#else
    __CACHE(counts_accesses) = 0,
#endif
};

_Static_assert(__CACHE(log2_size) >= 4 && __CACHE(log2_size) <= 12, "CACHELINE_LOG2SIZE must be from 4 to 12");
_Static_assert(__CACHE(log2_sets) >= 0 && __CACHE(log2_sets) <= 12, "CACHE_LOG2NSETS must be from 0 to 12");
_Static_assert(__CACHE(log2_ways) >= 0 && __CACHE(log2_ways) <= 2, "CACHE_LOG2NWAY must be from 0 to 2");
_Static_assert(sizeof(__CACHE(type)) <= CACHELINE_SIZE, "CACHED_TYPE is larger than a line: raise CACHELINE_LOG2SIZE");

static __cache_state __CACHE(state);
static uint32_t __cache_dir[CACHE_NSETS * CACHE_NWAY] __attribute__((__aligned__(16)));
static char __cache_mem[CACHE_NSETS * CACHE_NWAY * CACHELINE_SIZE] __attribute__((__aligned__(128)));

static inline uint32_t __CACHE(tag_of_set)(uint32_t __set) {
#ifdef CACHE_SET_TAGID
    return (void)__set, CACHE_SET_TAGID(__set);
#else
    return __set & 31;
#endif
}

static const __cache_shape __CACHE(shape) = {
    __CACHE_TEXT(CACHE_NAME), &__CACHE(state),    __cache_dir,        __cache_mem,
    __CACHE(log2_size),       __CACHE(log2_ways), __CACHE(log2_sets), __CACHE(tag_of_set),
};

/* The place in the cache of the `__size` bytes at an address. */
__SPU_INLINE void *__CACHE(place)(uint32_t __at, uint32_t __size, int __writes, int __waits) {
    const uint32_t __offset = __at & CACHELINE_MASK, __wanted = (__at - __offset) | CACHELINE_STATE_MASK;
    const uint32_t __first = (__at >> __CACHE(log2_size) & (CACHE_NSETS - 1)) * CACHE_NWAY;
    if (__builtin_expect(__offset + __size > CACHELINE_SIZE, 0))
        __softcache_straddles(&__CACHE(shape), __at, __size);
    __CACHE(state).__accesses += __CACHE(counts_accesses);

    uint32_t __way = 0;
    if (CACHE_NWAY == 4) {
        vec_uint4 __entries = spu_or(*(vec_uint4 *)&__cache_dir[__first], CACHELINE_MODIFIED | CACHELINE_LOCKED);
        __way = spu_cntlz(spu_gather(spu_cmpeq(__entries, __wanted)))[0] - 28;
    } else {
        while (__way < CACHE_NWAY && (__cache_dir[__first + __way] | CACHELINE_MODIFIED | CACHELINE_LOCKED) != __wanted)
            __way++;
    }
    uint32_t __line = __first + __way;
    if (__builtin_expect(__way == CACHE_NWAY, 0))
        __line = __softcache_miss(&__CACHE(shape), __at);
    if (__waits && __builtin_expect(__CACHE(state).__pending, 0))
        __softcache_wait(&__CACHE(shape), __line);
    if (__writes && __CACHE(is_writable))
        __cache_dir[__line] |= CACHELINE_MODIFIED;
    return __cache_mem + __line * CACHELINE_SIZE + __offset;
}

__SPU_INLINE __CACHE(type) *__CACHE(find)(uint32_t __at, int __writes, int __waits) {
    return (__CACHE(type) *)__CACHE(place)(__at, sizeof(__CACHE(type)), __writes, __waits);
}

static inline __CACHE(type) __CACHE(read)(uint32_t __at) {
    return *__CACHE(find)(__at, 0, 1);
}

static inline void __CACHE(write)(uint32_t __at, __CACHE(type) __value) {
    *(__typeof__((void)0, __value) *)__CACHE(find)(__at, 1, 1) = __value;
}

static inline vec_uint4 __CACHE(read_four)(vec_uint4 __addresses) {
    vec_uint4 __words = {0};
    for (int __lane = 0; __lane < 4; __lane++)
        __words[__lane] = *(uint32_t *)__CACHE(place)(__addresses[__lane], 4, 0, 1);
    return __words;
}

/* A later cache would lose its stores if it became read-only unawares. */
#undef CACHE_TYPE

#endif
