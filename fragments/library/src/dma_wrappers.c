/* The functions of dma/spu_dma.h that are not inline. */

#include <dma/spu_dma.h>

void spu_dma_and_wait(void *ls, uint64_t ea, uint32_t size, uint32_t tag, uint32_t command) {
    __mfc_command(ls, ea, size, tag, command);
    __dma_status(1u << tag, MFC_TAG_UPDATE_ALL);
}

void spu_dma_large_cmd(uintptr_t ls, uint64_t ea, uint32_t size, uint32_t tag, uint32_t command) {
    __dma_large((void *)ls, ea, size, tag, command);
}
