/* Atomic changes to main memory, with getllar and putllc.

   For each SUFFIX of u32, i32, u64 and i64 there are these. All but the store give the old value.

       atomic_load_SUFFIX(ea)
       atomic_store_SUFFIX(ea, value)
       atomic_exchange_SUFFIX(ea, value)
       atomic_add_SUFFIX(ea, value), and sub, and, or, xor, min and max; sums wrap
       atomic_compare_exchange_SUFFIX(ea, expected, value)

   Any other change to a struct within one 128-byte line is this loop:

       Mine *mine;
       do {
           mine = atomic_reserve(Mine, ea);
           mine->gold -= mine->gold > 0;
       } while (!atomic_commit(ea)); */
#ifndef _SPU_ATOMIC_H
#define _SPU_ATOMIC_H

#include <stdint.h>

void *__spu_atomic_reserve(uint32_t __at, uint32_t __size, uint32_t __align);
/* Gives 0 if the line was to be stored, and something else has stored it first. */
int __spu_atomic_end(uint32_t __at, int __stores);

/* Points to a copy of the value, which lasts until the next atomic. */
#define atomic_reserve(type, ea) ((type *)__spu_atomic_reserve(ea, sizeof(type), _Alignof(type)))
/* Stores the copy and gives 1, unless something else has stored its line since it was reserved. */
#define atomic_commit(ea) __spu_atomic_end(ea, 1)

/* The body of a function that stores `result` if `stores` holds. Both may use `__old`. */
#define __SPU_ATOMIC_BODY(type, stores, result) \
    { \
        type __old; \
        do { \
            type *__place = atomic_reserve(type, __at); \
            __old = *__place; \
            *__place = (type)(result); \
        } while (!__spu_atomic_end(__at, stores)); \
        return __old; \
    }

/* `bits` is the unsigned type of the same size. */
#define __SPU_ATOMICS(suffix, type, bits) \
    static inline type atomic_load_##suffix(uint32_t __at) __SPU_ATOMIC_BODY(type, 0, __old) \
    static inline type atomic_exchange_##suffix(uint32_t __at, type __value) __SPU_ATOMIC_BODY(type, 1, __value) \
    static inline type atomic_add_##suffix(uint32_t __at, type __value) __SPU_ATOMIC_BODY(type, 1, (bits)__old + __value) \
    static inline type atomic_sub_##suffix(uint32_t __at, type __value) __SPU_ATOMIC_BODY(type, 1, (bits)__old - __value) \
    static inline type atomic_and_##suffix(uint32_t __at, type __value) __SPU_ATOMIC_BODY(type, 1, __old & __value) \
    static inline type atomic_or_##suffix(uint32_t __at, type __value) __SPU_ATOMIC_BODY(type, 1, __old | __value) \
    static inline type atomic_xor_##suffix(uint32_t __at, type __value) __SPU_ATOMIC_BODY(type, 1, __old ^ __value) \
    static inline type atomic_min_##suffix(uint32_t __at, type __value) __SPU_ATOMIC_BODY(type, __value < __old, __value) \
    static inline type atomic_max_##suffix(uint32_t __at, type __value) __SPU_ATOMIC_BODY(type, __value > __old, __value) \
    static inline type atomic_compare_exchange_##suffix(uint32_t __at, type __expected, type __value) \
        __SPU_ATOMIC_BODY(type, __old == __expected, __value) \
    static inline void atomic_store_##suffix(uint32_t __at, type __value) { \
        atomic_exchange_##suffix(__at, __value); \
    }

__SPU_ATOMICS(u32, uint32_t, uint32_t)
__SPU_ATOMICS(i32, int32_t, uint32_t)
__SPU_ATOMICS(u64, uint64_t, uint64_t)
__SPU_ATOMICS(i64, int64_t, uint64_t)

#endif
