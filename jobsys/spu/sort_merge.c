/* The other steps of the parallel sort: a job makes one block of the merge of two sorted runs.

   It finds where its block starts in each run by a binary search, as in "Merge Path" (Odeh, Green,
   Mwassi, Shmueli and Birk, 2012). Of equal keys, the left run's come first. It then merges a piece at a
   time, while the next comes in and the last goes out. */
#include "least.h"
#include "sort_step.h"

enum {
    PER_LINE = 16, /* pairs in 128 bytes */
    NEAR = 128,    /* the search ends in the local store, once it has no more places than this left */
    PIECE = 256
};

/* The part of a run that a job may need, from a whole line on. */
typedef struct run_t {
    u32 ea;
    sort_pair_t *pairs;
    u32 length, asked_for;
    u32 next; /* the first that has not been merged */
} run_t;

/* Of a run of `length` pairs at `ea`, the job may need `most` from `first` on. */
static inline run_t part_of(u32 ea, u32 length, u32 first, u32 most, sort_pair_t *pairs) {
    const u32 next = first % PER_LINE, start = first - next;
    return (run_t){ea + start * sizeof *pairs, pairs, least(length - start, next + most), 0, next};
}

/* Starts to get all up to `ahead` pairs after the next. */
static void ask_for(run_t *run, u32 ahead, u32 tag) {
    const u32 first = run->asked_for, end = least((run->next + ahead + PER_LINE - 1) & -PER_LINE, run->length);
    if (end > first) {
        dma_get_any(run->pairs + first, run->ea + first * sizeof *run->pairs, (end - first) * sizeof *run->pairs, tag);
        run->asked_for = end;
    }
}

/* Starts to get one pair, at the same place in a quadword as it has, and points to it. */
static inline const sort_pair_t *probe(vec_uint4 *quadword, u32 run, u32 index, u32 tag) {
    sort_pair_t *pair = (sort_pair_t *)quadword + index % 2;
    dma_get_any(pair, run + index * sizeof *pair, sizeof *pair, tag);
    return pair;
}

/* Gives the two runs, each at the block's start, with a piece of each there already. */
static void find_start(const MergeBlock *block, run_t *left, run_t *right, sort_pair_t *room, u32 room_for_one, u32 tag) {
    /* Of the merge's first `before` pairs, from `low` to `high` come from the left run. */
    const u32 before = block->before;
    u32 low = before - least(before, block->right_count), high = least(before, block->left_count);
    while (high - low > NEAR) {
        const u32 middle = (low + high) / 2;
        vec_uint4 probes[2];
        const sort_pair_t *of_left = probe(&probes[0], block->left, middle, tag);
        const sort_pair_t *of_right = probe(&probes[1], block->right, before - 1 - middle, tag);
        dma_wait_tag(tag);
        if (of_left->key <= of_right->key)
            low = middle + 1;
        else
            high = middle;
    }

    const u32 places = high - low;
    *left = part_of(block->left, block->left_count, low, places + block->count, room);
    *right = part_of(block->right, block->right_count, before - high, places + block->count, room + room_for_one);
    ask_for(left, places + PIECE, tag);
    ask_for(right, places + PIECE, tag);
    dma_wait_tag(tag);
    u32 taken = 0;
    for (u32 most = places; taken < most;) {
        const u32 middle = (taken + most) / 2;
        if (left->pairs[left->next + middle].key <= right->pairs[right->next + places - 1 - middle].key)
            taken = middle + 1;
        else
            most = middle;
    }
    left->next += taken;
    right->next += places - taken;
}

static void merge(sort_pair_t *restrict out, u32 count, run_t *left_run, run_t *right_run) {
    const sort_pair_t *left = left_run->pairs + left_run->next, *const left_end = left_run->pairs + left_run->length;
    const sort_pair_t *right = right_run->pairs + right_run->next, *const right_end = right_run->pairs + right_run->length;
    const sort_pair_t *const out_end = out + count;
    /* Neither run can end within `steps`, so the inner loop need not test for that. */
    for (u32 steps; (steps = least(out_end - out, least(left_end - left, right_end - right)));) {
        for (const sort_pair_t *stop = out + steps; out < stop; out++) {
            const u32 is_right = right->key < left->key;
            *out = *(is_right ? right : left);
            right += is_right;
            left += 1 - is_right;
        }
    }
    const u32 rest = out_end - out, is_left = left < left_end;
    __builtin_memcpy(out, is_left ? left : right, rest * sizeof *out);
    left_run->next = left - left_run->pairs + (is_left ? rest : 0);
    right_run->next = right - right_run->pairs + (is_left ? 0 : rest);
}

void fragment_main(FRAGMENT_PARAMETERS) {
    const MergeBlock *block = common_blocks[COMMON_block].m_data;
    const u32 count = block->count, target = block->target.pairs, get_tag = tags[0], put_tag = tags[1];
    const u32 room = (count + NEAR + 2 * PER_LINE) & -PER_LINE;
    sort_pair_t *const merged = (sort_pair_t *)work_buffer, *const spare = merged + room;

    run_t left, right;
    find_start(block, &left, &right, spare, room, get_tag);
    for (u32 done = 0; done < count; done += PIECE) {
        const u32 length = least(PIECE, count - done);
        ask_for(&left, 2 * PIECE, get_tag);
        ask_for(&right, 2 * PIECE, get_tag);
        merge(merged + done, length, &left, &right);
        if (target)
            dma_put_any(merged + done, target + (block->first + done) * sizeof *merged, length * sizeof *merged, put_tag);
        dma_wait_tag(get_tag);
    }
    if (target)
        dma_wait_tag(put_tag);
    else
        send_sorted(&block->target, block->first, merged, count, spare, put_tag);
}
