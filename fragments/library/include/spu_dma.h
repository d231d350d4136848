/* Transfers of any size, between addresses of any alignment. They move exactly the bytes that are
   named, so the neighbouring ones may belong to another job, and they leave the tag mask as it is. */
#ifndef _SPU_DMA_H
#define _SPU_DMA_H

#include <stdint.h>

/* These have finished when they return, as has every other transfer of the tag. */
void dma_read(void *__ls, uint32_t __at, uint32_t __size, uint32_t __tag);
void dma_write(const void *__ls, uint32_t __at, uint32_t __size, uint32_t __tag);

/* These start the transfer: wait for the tag. The MFC can do the work alone only if the two addresses
   have the same low four bits. Otherwise the SPU copies the bytes through 4 KiB of its stack, and
   returns when that is done. */
void dma_get_any(void *__ls, uint32_t __at, uint32_t __size, uint32_t __tag);
void dma_put_any(const void *__ls, uint32_t __at, uint32_t __size, uint32_t __tag);

/* Waits until every transfer with this tag is done. */
void dma_wait_tag(uint32_t __tag);

#endif
