/* Copies, limits and random numbers, under their names in IBM's libmisc. */
#ifndef _PRIVATE_IBM_MISC_H
#define _PRIVATE_IBM_MISC_H

#include <private/dma.h>
#include <stdlib.h>

_Noreturn void __spu_fail(const char *, ...);

static inline uint32_t __misc_address(uint64_t __at) {
    if (__builtin_expect(__at >> 32, 0))
        __spu_fail("a copy at %#llx lies outside main memory", __at);
    return (uint32_t)__at;
}

/* Both copies take any size and any addresses, and wait on tag 0. */

static inline size_t _copy_to_ls(uint32_t __to, uint64_t __from, size_t __size) {
    __dma_get((void *)__to, __misc_address(__from), __size, 0);
    __dma_wait(0);
    return __size;
}

static inline size_t _copy_from_ls(uint64_t __to, uint32_t __from, size_t __size) {
    __dma_put((void *)__from, __misc_address(__to), __size, 0);
    __dma_wait(0);
    return __size;
}

#define __EXTREMES(element, type) \
    static inline type _min_##element##_v(type __a, type __b) { \
        return spu_sel(__a, __b, spu_cmpgt(__a, __b)); \
    } \
    static inline type _max_##element##_v(type __a, type __b) { \
        return spu_sel(__b, __a, spu_cmpgt(__a, __b)); \
    }

__EXTREMES(float, vec_float4)
__EXTREMES(int, vec_int4)

#define __CLAMP(name, low) \
    static inline vec_float4 _clamp_##name##_v(vec_float4 __x) { \
        return _min_float_v(_max_float_v(__x, spu_splats(low)), spu_splats(1.0f)); \
    } \
    static inline float _clamp_##name(float __x) { \
        return _clamp_##name##_v(spu_splats(__x))[0]; \
    } \
    static inline float _rand_##name(void) { \
        return low + (1 - low) * ((rand() >> 8) * 0x1p-23f); \
    } \
    static inline vec_float4 _rand_##name##_v(void) { \
        return (vec_float4){_rand_##name(), _rand_##name(), _rand_##name(), _rand_##name()}; \
    }

__CLAMP(0_to_1, 0.0f)
__CLAMP(minus1_to_1, -1.0f)

#endif
