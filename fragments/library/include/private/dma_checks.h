/* The MFC's rules as conditions, for the assertions of cell/dma.h and dma/spu_dma.h. The wrappers
   there do not use them, since the simulator itself stops at a command that breaks one. */
#ifndef _PRIVATE_DMA_CHECKS_H
#define _PRIVATE_DMA_CHECKS_H

#define __DMA_LARGE_OK(ls, ea, tag) (((uintptr_t)(ls) | (uint32_t)(ea)) % 16 == 0 && (uint32_t)(tag) < 32)
#define __DMA_NORMAL_OK(ls, ea, size, tag) \
    (__DMA_LARGE_OK(ls, ea, tag) && (size) % 16 == 0 && (uint32_t)(size) <= MFC_MAX_DMA_SIZE)
#define __DMA_SMALL_OK(ls, ea, size, tag) \
    (((size) == 1 || (size) == 2 || (size) == 4 || (size) == 8) && ((uint32_t)(ea) & ((size) - 1)) == 0 && \
     ((uintptr_t)(ls) ^ (uint32_t)(ea)) % 16 == 0 && (uint32_t)(tag) < 32)
#define __DMA_LIST_OK(ls, list, size, tag) \
    (__DMA_LARGE_OK(ls, 0, tag) && ((uintptr_t)(list) | (size)) % 8 == 0 && (uint32_t)(size) <= MFC_MAX_DMA_LIST_SIZE)
#define __DMA_LINE_OK(ls, ea, tag) (((uintptr_t)(ls) | (uint32_t)(ea)) % 128 == 0 && (uint32_t)(tag) < 32)

_Noreturn void __spu_fail(const char *, ...);
#define __DMA_ASSERT(condition, text) ((condition) ? (void)0 : __spu_fail("DMA assertion failed: %s", text))

#endif
