/* Atomic changes to main memory, under their names in PSL1GHT. Each takes a scratch line of 128 bytes,
   aligned to 128, and the address of a value of 32 or 64 bits. All give the old value, but that
   compare_and_swap gives the new one if it stores, and store_conditional gives 0 if it does. */
#ifndef _SYS_SPU_ATOMIC_H
#define _SYS_SPU_ATOMIC_H

#include <spu_mfcio.h>

_Noreturn void __spu_fail(const char *, ...);

/* The value's place in the line. */
static inline volatile void *__spu_atomic_slot(volatile void *__line, uint64_t __at, uint32_t __size) {
    if (__builtin_expect((uint32_t)__at % __size, 0))
        __spu_fail("an atomic value at %#llx is not aligned to %u bytes", __at, __size);
    return (volatile char *)__line + (uint32_t)__at % 128;
}

/* The body of a function that stores `result` if `stores` holds. Both may use `__old`. */
#define __SPU_LINE_BODY(n, stores, result) \
    { \
        uint##n##_t __old; \
        do \
            __old = spu_atomic_lock_line##n(__line, __at); \
        while ((stores) && spu_atomic_store_conditional##n(__line, __at, result)); \
        return __old; \
    }
#define __SPU_LINE_UNARY(name, n, stores, result) \
    static inline uint##n##_t spu_atomic_##name##n(volatile void *__line, uint64_t __at) \
        __SPU_LINE_BODY(n, stores, result)
#define __SPU_LINE_BINARY(name, n, result) \
    static inline uint##n##_t spu_atomic_##name##n(volatile void *__line, uint64_t __at, uint##n##_t __value) \
        __SPU_LINE_BODY(n, 1, result)

#define __SPU_LINE_ATOMICS(n) \
    static inline uint##n##_t spu_atomic_lock_line##n(volatile void *__line, uint64_t __at) { \
        volatile uint##n##_t *__slot = __spu_atomic_slot(__line, __at, n / 8); \
        mfc_getllar(__line, __at & -128ULL, 0, 0); \
        mfc_read_atomic_status(); \
        return *__slot; \
    } \
    static inline int spu_atomic_store_conditional##n(volatile void *__line, uint64_t __at, uint##n##_t __value) { \
        *(volatile uint##n##_t *)__spu_atomic_slot(__line, __at, n / 8) = __value; \
        mfc_putllc(__line, __at & -128ULL, 0, 0); \
        return mfc_read_atomic_status() & MFC_PUTLLC_STATUS; \
    } \
    __SPU_LINE_UNARY(nop, n, 0, __old) \
    __SPU_LINE_UNARY(incr, n, 1, __old + 1) \
    __SPU_LINE_UNARY(decr, n, 1, __old - 1) \
    __SPU_LINE_UNARY(test_and_decr, n, __old != 0, __old - 1) \
    __SPU_LINE_BINARY(add, n, __old + __value) \
    __SPU_LINE_BINARY(sub, n, __old - __value) \
    __SPU_LINE_BINARY(and, n, __old & __value) \
    __SPU_LINE_BINARY(or, n, __old | __value) \
    __SPU_LINE_BINARY(store, n, __value) \
    static inline uint##n##_t __spu_atomic_compare_exchange##n(volatile void *__line, uint64_t __at, \
                                                               uint##n##_t __expected, uint##n##_t __value) \
        __SPU_LINE_BODY(n, __old == __expected, __value) \
    static inline uint##n##_t spu_atomic_compare_and_swap##n(volatile void *__line, uint64_t __at, \
                                                             uint##n##_t __expected, uint##n##_t __value) { \
        uint##n##_t __old = __spu_atomic_compare_exchange##n(__line, __at, __expected, __value); \
        return __old == __expected ? __value : __old; \
    }

__SPU_LINE_ATOMICS(32)
__SPU_LINE_ATOMICS(64)

#endif
