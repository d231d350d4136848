/* DMA under its names in Sony's SDK. */
#ifndef _CELL_DMA_H
#define _CELL_DMA_H

#include <private/dma.h>
#include <private/dma_checks.h>

typedef mfc_list_element_t CellDmaListElement;

#define cellDmaGet mfc_get
#define cellDmaGetf mfc_getf
#define cellDmaGetb mfc_getb
#define cellDmaPut mfc_put
#define cellDmaPutf mfc_putf
#define cellDmaPutb mfc_putb
#define cellDmaSmallGet mfc_get
#define cellDmaSmallGetf mfc_getf
#define cellDmaSmallGetb mfc_getb
#define cellDmaSmallPut mfc_put
#define cellDmaSmallPutf mfc_putf
#define cellDmaSmallPutb mfc_putb
#define cellDmaListGet mfc_getl
#define cellDmaListGetf mfc_getlf
#define cellDmaListGetb mfc_getlb
#define cellDmaListPut mfc_putl
#define cellDmaListPutf mfc_putlf
#define cellDmaListPutb mfc_putlb
#define cellDmaGetllar mfc_getllar
#define cellDmaPutllc mfc_putllc
#define cellDmaPutlluc mfc_putlluc
#define cellDmaPutqlluc mfc_putqlluc

#define cellDmaLargeGet(ls, ea, size, tag, tid, rid) \
    __dma_large(ls, (uint64_t)(ea), size, tag, MFC_CMD_WORD(tid, rid, MFC_GET_CMD))
#define cellDmaLargeGetf(ls, ea, size, tag, tid, rid) \
    __dma_large(ls, (uint64_t)(ea), size, tag, MFC_CMD_WORD(tid, rid, MFC_GETF_CMD))
#define cellDmaLargeGetb(ls, ea, size, tag, tid, rid) \
    __dma_large(ls, (uint64_t)(ea), size, tag, MFC_CMD_WORD(tid, rid, MFC_GETB_CMD))
#define cellDmaLargePut(ls, ea, size, tag, tid, rid) \
    __dma_large(ls, (uint64_t)(ea), size, tag, MFC_CMD_WORD(tid, rid, MFC_PUT_CMD))
#define cellDmaLargePutf(ls, ea, size, tag, tid, rid) \
    __dma_large(ls, (uint64_t)(ea), size, tag, MFC_CMD_WORD(tid, rid, MFC_PUTF_CMD))
#define cellDmaLargePutb(ls, ea, size, tag, tid, rid) \
    __dma_large(ls, (uint64_t)(ea), size, tag, MFC_CMD_WORD(tid, rid, MFC_PUTB_CMD))

#define cellDmaWaitTagStatusImmediate(mask) __dma_status(mask, MFC_TAG_UPDATE_IMMEDIATE)
#define cellDmaWaitTagStatusAny(mask) __dma_status(mask, MFC_TAG_UPDATE_ANY)
#define cellDmaWaitTagStatusAll(mask) __dma_status(mask, MFC_TAG_UPDATE_ALL)
#define cellDmaWaitAtomicStatus mfc_read_atomic_status
#define cellDmaCancelTagStatusUpdate() __DMA_CANCEL()
#define cellDmaCancelAndWaitTagStatusAny(mask) (__DMA_CANCEL(), cellDmaWaitTagStatusAny(mask))
#define cellDmaCancelAndWaitTagStatusAll(mask) (__DMA_CANCEL(), cellDmaWaitTagStatusAll(mask))

#define cellDmaEa2Ls(ea, ls) __DMA_PLACE(ea, ls)
void cellDmaAndWait(const volatile void *, uint64_t, uint32_t, uint32_t, uint32_t) __asm__("spu_dma_and_wait");
void cellDmaLargeCmd(uintptr_t, uint64_t, uint32_t, uint32_t, uint32_t) __asm__("spu_dma_large_cmd");

__DMA_INTEGER(uint8_t, cellDmaGetUint8, cellDmaPutUint8)
__DMA_INTEGER(uint16_t, cellDmaGetUint16, cellDmaPutUint16)
__DMA_INTEGER(uint32_t, cellDmaGetUint32, cellDmaPutUint32)
__DMA_INTEGER(uint64_t, cellDmaGetUint64, cellDmaPutUint64)

#ifdef NO_CELL_DMA_ASSERT
#define cellDmaAssert(condition, ...) ((void)0)
#else
#define cellDmaAssert(condition, ...) __DMA_ASSERT(condition, #condition)
#endif
#define cellDmaNormalAssert(ls, ea, size, tag) cellDmaAssert(__DMA_NORMAL_OK(ls, ea, size, tag))
#define cellDmaSmallAssert(ls, ea, size, tag) cellDmaAssert(__DMA_SMALL_OK(ls, ea, size, tag))
#define cellDmaListAssert(ls, ea, list, size, tag) cellDmaAssert(__DMA_LIST_OK(ls, list, size, tag))
#define cellDmaAtomicAssert(ls, ea) cellDmaAssert(__DMA_LINE_OK(ls, ea, 0))
#define cellDmaPutqllucAssert(ls, ea, tag) cellDmaAssert(__DMA_LINE_OK(ls, ea, tag))
#define cellDmaLargeAssert(ls, ea, tag) cellDmaAssert(__DMA_LARGE_OK(ls, ea, tag))

#endif
