/* What the two steps of the parallel sort share. jobsys/src/grid/sort.rs describes them. */
#include <spu_dma.h>
#include <spu_sort.h>

#include "update_type.h"

/* Sends a job's sorted pairs off: as they are, or after the last step as an array of keys and one of
   values. `spare` is aligned, and has room for four pairs more. */
static void send_sorted(const SortTarget *target, u32 first, const sort_pair_t *pairs, u32 count, void *spare, u32 tag) {
    if (target->pairs) {
        dma_write(pairs, target->pairs + first * sizeof *pairs, count * sizeof *pairs, tag);
        return;
    }
    const vec_uchar16 even = {0, 1, 2, 3, 8, 9, 10, 11, 16, 17, 18, 19, 24, 25, 26, 27};
    const vec_uchar16 odd = {4, 5, 6, 7, 12, 13, 14, 15, 20, 21, 22, 23, 28, 29, 30, 31};
    const u32 fours = (count + 3) / 4;
    const vec_uint4 *twos = (const vec_uint4 *)pairs;
    vec_uint4 *keys = spare, *values = keys + fours;
    for (u32 i = 0; i < fours; i++) {
        const vec_uint4 low = twos[2 * i], high = twos[2 * i + 1];
        keys[i] = spu_shuffle(low, high, even);
        values[i] = spu_shuffle(low, high, odd);
    }
    dma_put_any(keys, target->keys + first * sizeof(u32), count * sizeof(u32), tag);
    dma_write(values, target->values + first * sizeof(u32), count * sizeof(u32), tag);
}
