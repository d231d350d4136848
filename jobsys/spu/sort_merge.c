/* The other steps of the parallel sort: a job makes one block of the merge of two sorted runs.

   It finds where its block starts in each run by a binary search, as in "Merge Path" (Odeh, Green,
   Mwassi, Shmueli and Birk, 2012). Of equal keys, the left run's come first. */
#include "sort_step.h"

static inline u32 least(u32 a, u32 b) {
    return a < b ? a : b;
}

/* Starts to get pairs into an aligned buffer, at the same place in their quadword, and points to them. */
static inline const sort_pair_t *get_pairs(void *buffer, u32 run, u32 first, u32 count, u32 tag) {
    const u32 ea = run + first * sizeof(sort_pair_t);
    sort_pair_t *pairs = (sort_pair_t *)((u8 *)buffer + ea % 16);
    dma_get_any(pairs, ea, count * sizeof *pairs, tag);
    return pairs;
}

/* How many of the merge's first `before` pairs come from the left run. */
static u32 taken_from_left(const MergeBlock *block, u32 tag) {
    const u32 before = block->before;
    u32 low = before - least(before, block->right_count), high = least(before, block->left_count);
    while (low < high) {
        const u32 middle = (low + high) / 2;
        vec_uint4 probes[2];
        const sort_pair_t *left = get_pairs(&probes[0], block->left, middle, 1, tag);
        const sort_pair_t *right = get_pairs(&probes[1], block->right, before - 1 - middle, 1, tag);
        dma_wait_tag(tag);
        if (left->key <= right->key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void merge(sort_pair_t *restrict out, u32 count, const sort_pair_t *left, u32 left_count,
                  const sort_pair_t *right, u32 right_count) {
    const sort_pair_t *const out_end = out + count, *const left_end = left + left_count, *const right_end = right + right_count;
    /* Neither run can end within `steps`, so the inner loop need not test for that. */
    for (u32 steps; (steps = least(out_end - out, least(left_end - left, right_end - right)));) {
        for (const sort_pair_t *stop = out + steps; out < stop; out++) {
            const u32 is_right = right->key < left->key;
            *out = *(is_right ? right : left);
            right += is_right;
            left += 1 - is_right;
        }
    }
    __builtin_memcpy(out, left < left_end ? left : right, (out_end - out) * sizeof *out);
}

void fragment_main(FRAGMENT_PARAMETERS) {
    const MergeBlock *block = common_blocks[COMMON_block].m_data;
    const u32 count = block->count, room = (count + 31) & -16u, tag = tags[0];
    sort_pair_t *const merged = (sort_pair_t *)work_buffer, *const spare = merged + room;

    const u32 left_first = taken_from_left(block, tag), right_first = block->before - left_first;
    const u32 left_count = least(count, block->left_count - left_first);
    const u32 right_count = least(count, block->right_count - right_first);
    const sort_pair_t *left = get_pairs(spare, block->left, left_first, left_count, tag);
    const sort_pair_t *right = get_pairs(spare + room, block->right, right_first, right_count, tag);
    dma_wait_tag(tag);
    merge(merged, count, left, left_count, right, right_count);
    send_sorted(&block->target, block->first, merged, count, spare, tag);
}
