/* The aligned allocators of IBM's SDK. They take the alignment's logarithm. */
#ifndef _LIBMISC_H
#define _LIBMISC_H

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

#define free_align free
#define _malloc_align malloc_align
#define _calloc_align calloc_align
#define _free_align free_align

#endif
