#include <assert.h>
#include <cell/dma.h>
#include <dma/spu_dma.h>
#include <libmisc.h>
#include <simdmath/sqrtf4.h>

#define SIZE 0x8810

int main(uint64_t spu, uint64_t ea) {
    unsigned char *out = malloc_align(SIZE, 7), *in = calloc_align(SIZE, 1, 7);
    assert((uintptr_t)out % 128 == 0 && (uintptr_t)in % 128 == 0 && !calloc_align(-1, 2, 4));
    for (int i = 0; i < SIZE; i++)
        out[i] = i % 251;
    cellDmaLargePut(out, ea, SIZE, 3, 0, 0);
    assert(cellDmaWaitTagStatusAll(1 << 3) == 1 << 3);
    spu_dma_large_get(in, ea, SIZE, 4, 0, 0);
    assert(spu_dma_wait_tag_status_any(1 << 4) == 1 << 4);
    assert(memcmp(in, out, SIZE) == 0 && cellDmaGetUint8(ea + SIZE, 0, 0, 0) == 0);

    spu_dma_put_uint16(0xABCD, ea + 6, 1, 0, 0);
    assert(cellDmaGetUint32(ea + 4, 1, 0, 0) == 0x0405ABCD);
    assert(spu_dma_get_uint64(ea + 8, 1, 0, 0) == 0x08090A0B0C0D0E0F);

    CellDmaListElement list[2] = {{.size = 16, .eal = ea + 64}, {.size = 16, .eal = ea + 32}};
    cellDmaListGet(in, ea, list, sizeof list, 2, 0, 0);
    cellDmaWaitTagStatusAll(1 << 2);
    assert(in[0] == 64 && in[16] == 32);

    /* A size that is no multiple of 16 ends in pieces of 8, 4, 2 and 1 bytes. */
    for (unsigned size = 0x4011; size < 0x4020; size++) {
        memset(in, 0xFF, 0x4030);
        spu_dma_large_get(in, ea + 16, size, 4, 0, 0);
        spu_dma_wait_tag_status_all(1 << 4);
        assert(memcmp(in, out + 16, size) == 0 && in[size] == 0xFF);
    }

    spu_dma_large_cmd((uintptr_t)in, ea + 32, 0x4021, 5, MFC_GET_CMD);
    mfc_write_tag_update_any();
    assert(spu_dma_cancel_and_wait_tag_status_all(1 << 5) == 1 << 5 && memcmp(in, out + 32, 0x4021) == 0);
    spu_dma_small_assert(in + 2, ea + 2, 2, 6);
    cellDmaAndWait(cellDmaEa2Ls(ea + 2, in), ea + 2, 2, 6, MFC_GET_CMD);
    assert(in[2] == 2 && in[4] == 36 && mfc_read_tag_mask() == 1 << 6);
    free_align(in);
    return _sqrtf4(spu_splats(4.0f))[0] != 2;
}
