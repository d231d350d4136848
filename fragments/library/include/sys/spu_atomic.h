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

#define __SPU_LINE_ATOMICS(n) \
    static inline uint##n##_t spu_atomic_lock_line##n(volatile void *__line, uint64_t __at) { \
        volatile uint##n##_t *__slot = (volatile uint##n##_t *)__spu_atomic_slot(__line, __at, n / 8); \
        mfc_getllar(__line, __at & -128ULL, 0, 0); \
        mfc_read_atomic_status(); \
        return *__slot; \
    } \
    static inline int spu_atomic_store_conditional##n(volatile void *__line, uint64_t __at, uint##n##_t __value) { \
        *(volatile uint##n##_t *)__spu_atomic_slot(__line, __at, n / 8) = __value; \
        mfc_putllc(__line, __at & -128ULL, 0, 0); \
        return mfc_read_atomic_status() & MFC_PUTLLC_STATUS; \
    } \
    __typeof__(uint##n##_t(uint##n##_t *, uint64_t)) spu_atomic_nop##n, spu_atomic_incr##n, spu_atomic_decr##n, \
        spu_atomic_test_and_decr##n; \
    __typeof__(uint##n##_t(uint##n##_t *, uint64_t, uint##n##_t)) spu_atomic_add##n, spu_atomic_sub##n, \
        spu_atomic_and##n, spu_atomic_or##n, spu_atomic_store##n; \
    __typeof__(uint##n##_t(uint##n##_t *, uint64_t, uint##n##_t __expected, uint##n##_t __value)) \
        spu_atomic_compare_and_swap##n, __spu_atomic_compare_exchange##n;

__SPU_LINE_ATOMICS(32)
__SPU_LINE_ATOMICS(64)

#endif
