/* DMA under its names in PSL1GHT. */
#ifndef _DMA_SPU_DMA_H
#define _DMA_SPU_DMA_H

#include <private/dma.h>
#include <private/dma_checks.h>

#define MAX_DMA_BLOCK_SIZE 16384

typedef mfc_list_element_t spu_dma_list_element;

#define spu_dma_get mfc_get
#define spu_dma_getf mfc_getf
#define spu_dma_getb mfc_getb
#define spu_dma_put mfc_put
#define spu_dma_putf mfc_putf
#define spu_dma_putb mfc_putb
#define spu_dma_small_get mfc_get
#define spu_dma_small_getf mfc_getf
#define spu_dma_small_getb mfc_getb
#define spu_dma_small_put mfc_put
#define spu_dma_small_putf mfc_putf
#define spu_dma_small_putb mfc_putb
#define spu_dma_list_get mfc_getl
#define spu_dma_list_getf mfc_getlf
#define spu_dma_list_getb mfc_getlb
#define spu_dma_list_put mfc_putl
#define spu_dma_list_putf mfc_putlf
#define spu_dma_list_putb mfc_putlb
#define spu_dma_getllar mfc_getllar
#define spu_dma_putllc mfc_putllc
#define spu_dma_putlluc mfc_putlluc
#define spu_dma_putqlluc mfc_putqlluc

#define spu_dma_large_get(ls, ea, size, tag, tid, rid) \
    __dma_large(ls, (uint64_t)(ea), size, tag, MFC_CMD_WORD(tid, rid, MFC_GET_CMD))
#define spu_dma_large_getf(ls, ea, size, tag, tid, rid) \
    __dma_large(ls, (uint64_t)(ea), size, tag, MFC_CMD_WORD(tid, rid, MFC_GETF_CMD))
#define spu_dma_large_getb(ls, ea, size, tag, tid, rid) \
    __dma_large(ls, (uint64_t)(ea), size, tag, MFC_CMD_WORD(tid, rid, MFC_GETB_CMD))
#define spu_dma_large_put(ls, ea, size, tag, tid, rid) \
    __dma_large(ls, (uint64_t)(ea), size, tag, MFC_CMD_WORD(tid, rid, MFC_PUT_CMD))
#define spu_dma_large_putf(ls, ea, size, tag, tid, rid) \
    __dma_large(ls, (uint64_t)(ea), size, tag, MFC_CMD_WORD(tid, rid, MFC_PUTF_CMD))
#define spu_dma_large_putb(ls, ea, size, tag, tid, rid) \
    __dma_large(ls, (uint64_t)(ea), size, tag, MFC_CMD_WORD(tid, rid, MFC_PUTB_CMD))

#define spu_dma_wait_tag_status_immediate(mask) __dma_status(mask, MFC_TAG_UPDATE_IMMEDIATE)
#define spu_dma_wait_tag_status_any(mask) __dma_status(mask, MFC_TAG_UPDATE_ANY)
#define spu_dma_wait_tag_status_all(mask) __dma_status(mask, MFC_TAG_UPDATE_ALL)
#define spu_cma_wait_tag_status_any spu_dma_wait_tag_status_any /* as PSL1GHT spells it */
#define spu_dma_wait_atomic_status mfc_read_atomic_status
#define spu_dma_cancel_tag_status_update() __DMA_CANCEL()
#define spu_dma_cancel_and_wait_tag_status_any(mask) (__DMA_CANCEL(), spu_dma_wait_tag_status_any(mask))
#define spu_dma_cancel_and_wait_tag_status_all(mask) (__DMA_CANCEL(), spu_dma_wait_tag_status_all(mask))

#define spu_dma_ea2ls(ea, ls) __DMA_PLACE(ea, ls)
/* One command, and a wait for its tag, which is left as the tag mask. */
void spu_dma_and_wait(void *__ls, uint64_t __at, uint32_t __size, uint32_t __tag, uint32_t __command);
/* As many commands as the size needs. */
void spu_dma_large_cmd(uintptr_t __ls, uint64_t __at, uint32_t __size, uint32_t __tag, uint32_t __command);

__DMA_INTEGER(uint8_t, spu_dma_get_uint8, spu_dma_put_uint8)
__DMA_INTEGER(uint16_t, spu_dma_get_uint16, spu_dma_put_uint16)
__DMA_INTEGER(uint32_t, spu_dma_get_uint32, spu_dma_put_uint32)
__DMA_INTEGER(uint64_t, spu_dma_get_uint64, spu_dma_put_uint64)

#ifdef NO_SPU_DMA_ASSERT
#define spu_dma_assert(condition, ...) ((void)0)
#else
#define spu_dma_assert(condition, ...) __DMA_ASSERT(condition, #condition)
#endif
#define spu_dma_normal_assert(ls, ea, size, tag) spu_dma_assert(__DMA_NORMAL_OK(ls, ea, size, tag))
#define spu_dma_small_assert(ls, ea, size, tag) spu_dma_assert(__DMA_SMALL_OK(ls, ea, size, tag))
#define spu_dma_list_assert(ls, ea, list, size, tag) spu_dma_assert(__DMA_LIST_OK(ls, list, size, tag))
#define spu_dma_atomic_assert(ls, ea) spu_dma_assert(__DMA_LINE_OK(ls, ea, 0))
#define spu_dma_putqlluc_assert(ls, ea, tag) spu_dma_assert(__DMA_LINE_OK(ls, ea, tag))
#define spu_dma_large_assert(ls, ea, tag) spu_dma_assert(__DMA_LARGE_OK(ls, ea, tag))

#endif
