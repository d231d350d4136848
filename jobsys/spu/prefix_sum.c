/* The three steps of the parallel prefix sum. jobsys/src/grid/prefix_sum.rs describes them. */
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

/* Replaces each block's total with that of the blocks before it, and gives that of all. */
static u64 find_starts(u32 ea, u32 count, u64 *totals, u32 tag) {
    enum { MOST = 4096 };
    u64 sum = 0;
    for (u32 length; count; ea += length * sizeof sum, count -= length) {
        length = count < MOST ? count : MOST;
        dma_read(totals, ea, length * sizeof sum, tag);
        for (u32 i = 0; i < length; i++) {
            const u64 own = totals[i];
            totals[i] = sum;
            sum += own;
        }
        dma_write(totals, ea, length * sizeof sum, tag);
    }
    return sum;
}

void fragment_main(FRAGMENT_PARAMETERS) {
    const SumBlock *block = common_blocks[COMMON_block].m_data;
    const u32 count = block->count, tag = tags[0];
    u32 *const values = (u32 *)work_buffer;
    /* The total moves at the same place in its quadword on both sides. */
    u64 both[2] __attribute__((aligned(16)));
    u64 *const sum = &both[block->total / sizeof *sum % 2];
    if (block->step == SumStep_Sum) {
        dma_get_any(sum, block->total, sizeof *sum, tag);
        dma_read(values, block->values, count * sizeof *values, tag);
        prefix_sum(values, count, *sum);
        dma_write(values, block->values, count * sizeof *values, tag);
        return;
    }
    if (block->step == SumStep_AddUp) {
        dma_read(values, block->values, count * sizeof *values, tag);
        both[0] = both[1] = total(values, count);
    } else {
        both[0] = both[1] = find_starts(block->values, count, (u64 *)work_buffer, tag);
    }
    dma_write(sum, block->total, sizeof *sum, tag);
}
