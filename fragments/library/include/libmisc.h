/* IBM's libmisc. Its aligned allocators take the alignment's logarithm. */
#ifndef _LIBMISC_H
#define _LIBMISC_H

#include <private/ibm/misc_names.h>
#include <stdlib.h>
#include <string.h>

static inline void *malloc_align(size_t __size, unsigned __log2) {
    return memalign((size_t)1 << __log2, __size);
}

static inline void *calloc_align(size_t __count, size_t __size, unsigned __log2) {
    size_t __bytes;
    if (__builtin_mul_overflow(__count, __size, &__bytes))
        return NULL;
    void *__block = malloc_align(__bytes, __log2);
    return __block ? memset(__block, 0, __bytes) : NULL;
}

/* Any block with room will do for realloc, so the bytes may have to move twice. */
static inline void *realloc_align(void *__old, size_t __size, unsigned __log2) {
    void *__block = malloc_align(__size, __log2), *__grown = __block ? realloc(__old, __size) : NULL;
    if (__grown)
        memcpy(__block, __grown, __size);
    free(__grown ? __grown : __block);
    return __grown ? __block : NULL;
}

static inline __vector unsigned char load_vec_unaligned(const void *__from) {
    __vector unsigned char __bytes;
    memcpy(&__bytes, __from, 16);
    return __bytes;
}

static inline void store_vec_unaligned(void *__to, __vector unsigned char __bytes) {
    memcpy(__to, &__bytes, 16);
}

#define free_align free
#define _malloc_align malloc_align
#define _calloc_align calloc_align
#define _realloc_align realloc_align
#define _free_align free_align
#define _load_vec_unaligned load_vec_unaligned
#define _store_vec_unaligned store_vec_unaligned

#endif
