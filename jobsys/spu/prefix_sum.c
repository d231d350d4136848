/* The two steps of the parallel prefix sum. A job either adds one block up, or replaces it with its sums. */
#include <spu_dma.h>
#include <spu_sort.h>

#include "update_type.h"

/* Each value's halves are summed apart, so that no lane overflows. */
static u64 total(const u32 *values, u32 count) {
    vec_uint4 highs = spu_splats(0u), lows = highs;
    for (u32 i = 0; i < count / 4; i++) {
        const vec_uint4 four = ((const vec_uint4 *)values)[i];
        highs += spu_rlmask(four, -16);
        lows += four & spu_splats(0xFFFFu);
    }
    u64 sum = 0;
    for (u32 lane = 0; lane < 4; lane++)
        sum += ((u64)spu_extract(highs, lane) << 16) + spu_extract(lows, lane);
    for (u32 i = count & -4u; i < count; i++)
        sum += values[i];
    return sum;
}

void fragment_main(FRAGMENT_PARAMETERS) {
    const SumBlock *block = common_blocks[COMMON_block].m_data;
    const u32 count = block->count, tag = tags[0];
    u32 *const values = (u32 *)work_buffer;
    dma_read(values, block->values, count * sizeof *values, tag);
    if (block->total) {
        const u64 sum = total(values, count);
        const u64 both[2] = {sum, sum};
        dma_write(&both[block->total / sizeof sum % 2], block->total, sizeof sum, tag);
    } else {
        prefix_sum(values, count, block->start);
        dma_write(values, block->values, count * sizeof *values, tag);
    }
}
