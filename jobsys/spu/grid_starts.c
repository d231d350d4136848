/* The last step of building a grid. A cell's start is the number of keys below it. A job has one block of
   the sorted keys, and makes the starts of the cells after the last block's last key, up to its own. */
#include <spu_dma.h>
#include <spu_sort.h>
#include <string.h>

#include "least.h"
#include "update_type.h"

/* How many cells it does at a time. */
enum { WINDOW = 4096 };

void fragment_main(FRAGMENT_PARAMETERS) {
    const StartsBlock block = *(const StartsBlock *)common_blocks[COMMON_block].m_data;
    const u32 count = block.count, cells = block.cells, tag = tags[0];
    u32 *const window = (u32 *)work_buffer, *const keys = window + WINDOW + 32;

    const u32 overlap = block.first > 0;
    dma_read(keys - overlap, block.keys + (block.first - overlap) * sizeof *keys, (count + overlap) * sizeof *keys, tag);
    const u32 first_cell = overlap ? least(keys[-1], cells) + 1 : 0;
    const u32 end_cell = (block.is_last ? cells : least(keys[count - 1], cells)) + 1;

    u32 next = 0;
    while (next < count && keys[next] < first_cell)
        next++;
    for (u32 cell = first_cell; cell < end_cell; cell += WINDOW) {
        const u32 length = least(WINDOW, end_cell - cell), before = block.first + next;
        u32 *const counts = window + cell % 4;
        memset(window, 0, (length + 7) / 4 * 16);
        for (; next < count && keys[next] - cell < length; next++)
            counts[keys[next] - cell]++;
        prefix_sum(counts, length, before);
        dma_write(counts, block.starts + cell * sizeof *counts, length * sizeof *counts, tag);
    }
}
