/* The first step of the parallel sort: a job pairs one block of keys with their indices, and sorts it. */
#include "sort_step.h"

/* Moves GRID_NO_CELL to just above the grid's cells, so that fewer bits differ. */
static inline u32 renumbered(u32 key, u32 cells) {
    return key == GRID_NO_CELL ? cells : key + ((key >= cells) & (key < GRID_NO_CELL));
}

void fragment_main(FRAGMENT_PARAMETERS) {
    const SortBlock block = *(const SortBlock *)common_blocks[COMMON_block].m_data;
    const u32 count = info->m_count, room = (count + 15) & -16u;
    sort_pair_t *const pairs = (sort_pair_t *)work_buffer, *const scratch = pairs + room;
    const u32 taken = 2 * room * sizeof *pairs;

    stream_batches_t batches;
    streams_begin(&batches, info, instance_streams, work_buffer + taken, buf_size - taken, tags);
    while (streams_next(&batches)) {
        const u32 *const *keys = (const u32 *const *)batches.elements[STREAM_key];
        const u32 first = batches.first, end = first + batches.count;
        for (u32 i = first; i < end; i++)
            pairs[i] = (sort_pair_t){renumbered(*keys[i - first], block.cells), block.first_index + i};
    }
    if (block.indices) {
        u32 *const indices = (u32 *)scratch;
        dma_read(indices, block.indices, count * sizeof *indices, tags[3]);
        for (u32 i = 0; i < count; i++)
            pairs[i].value = indices[i];
    }
    sort_pairs(pairs, count, scratch);
    send_sorted(&block.target, block.first, pairs, count, scratch, tags[3]);
}
