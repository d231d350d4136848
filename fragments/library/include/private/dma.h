/* What the library's transfers, and the DMA wrappers of Sony's SDK and of PSL1GHT, add to spu_mfcio.h. */
#ifndef _PRIVATE_DMA_H
#define _PRIVATE_DMA_H

#include <spu_mfcio.h>

/* The functions behind spu_dma.h. */
void __dma_get(void *__ls, uint32_t __at, uint32_t __size, uint32_t __tag);
void __dma_put(const void *__ls, uint32_t __at, uint32_t __size, uint32_t __tag);
void __dma_wait(uint32_t __tag);

/* The largest transfer that can start a range of at least one byte. */
static inline uint32_t __dma_piece(uint32_t __at, uint32_t __size) {
    if (__at % 16 == 0 && __size >= 16)
        return (__size & -16u) < MFC_MAX_DMA_SIZE ? __size & -16u : MFC_MAX_DMA_SIZE;
    uint32_t __aligned = (__at | 8) & -(__at | 8), __fitting = 0x80000000u >> __builtin_clz(__size);
    return __aligned < __fitting ? __aligned : __fitting;
}

/* A transfer of any size: commands of the largest, then the whole quadwords that are left, then 8,
   4, 2 and 1 bytes as needed. */
__SPU_INLINE void __dma_large(const volatile void *__ls, uint64_t __at, uint32_t __size,
                              uint32_t __tag, uint32_t __command) {
    for (uint32_t __done = 0, __piece; __done < __size; __done += __piece) {
        uint32_t __left = __size - __done;
        __piece = __left >= MFC_MAX_DMA_SIZE ? MFC_MAX_DMA_SIZE
                  : __left >= 16             ? __left & ~15u
                                             : 0x80000000u >> __builtin_clz(__left);
        __mfc_command((const volatile char *)__ls + __done, __at + __done, __piece, __tag, __command);
    }
}

__SPU_INLINE uint32_t __dma_status(uint32_t __mask, uint32_t __mode) {
    mfc_write_tag_mask(__mask);
    return spu_mfcstat(__mode);
}

/* Ends a request for the tag status, if there is one. */
#define __DMA_CANCEL() \
    ({ \
        mfc_write_tag_update_immediate(); \
        while (!mfc_stat_tag_update()) {} \
        (void)mfc_read_tag_status(); \
    })

/* Where in an aligned buffer a small transfer from this address goes. */
#define __DMA_PLACE(ea, ls) ((void *)((char *)(ls) + ((uint32_t)(ea) & 15)))

/* Declares the functions that move one integer, and wait for it. */
#define __DMA_INTEGER(type, get, put) \
    static inline type get(uint64_t __at, uint32_t __tag, uint32_t __tid, uint32_t __rid) { \
        _Alignas(16) type __line[16 / sizeof(type)]; \
        type *__slot = &__line[__at % 16 / sizeof(type)]; \
        mfc_get(__slot, __at, sizeof(type), __tag, __tid, __rid); \
        __dma_status(1u << __tag, MFC_TAG_UPDATE_ALL); \
        return *__slot; \
    } \
    static inline void put(type __value, uint64_t __at, uint32_t __tag, uint32_t __tid, \
                           uint32_t __rid) { \
        _Alignas(16) type __line[16 / sizeof(type)]; \
        type *__slot = &__line[__at % 16 / sizeof(type)]; \
        *__slot = __value; \
        mfc_put(__slot, __at, sizeof(type), __tag, __tid, __rid); \
        __dma_status(1u << __tag, MFC_TAG_UPDATE_ALL); \
    }

#endif
