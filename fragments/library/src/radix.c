/* The radix sort and the prefix sum of spu_sort.h. */

#include <spu_intrinsics.h>
#include <spu_sort.h>
#include <string.h>

enum { DIGIT_BITS = 8, FEW_PAIRS = 16 };

static void insertion_sort(sort_pair_t *pairs, uint32_t count) {
    for (uint32_t i = 1; i < count; i++) {
        const sort_pair_t pair = pairs[i];
        uint32_t place = i;
        for (; place > 0 && pairs[place - 1].key > pair.key; place--)
            pairs[place] = pairs[place - 1];
        pairs[place] = pair;
    }
}

/* Copies the pairs in the order of the digit `key >> shift & mask`. Each counter has a quadword of its
   own, which takes one instruction to load or store. */
static void distribute(sort_pair_t *restrict to, const sort_pair_t *restrict from, uint32_t count, uint32_t shift,
                       uint32_t mask) {
    vec_uint4 counters[1 << DIGIT_BITS];
    for (uint32_t digit = 0; digit <= mask; digit++)
        counters[digit] = spu_splats(0u);
    for (uint32_t i = 0; i < count; i++)
        counters[from[i].key >> shift & mask] += spu_splats(1u);
    vec_uint4 before = spu_splats(0u);
    for (uint32_t digit = 0; digit <= mask; digit++) {
        const vec_uint4 own = counters[digit];
        counters[digit] = before;
        before += own;
    }
    for (uint32_t i = 0; i < count; i++) {
        vec_uint4 *counter = &counters[from[i].key >> shift & mask];
        const vec_uint4 place = *counter;
        *counter = place + spu_splats(1u);
        to[spu_extract(place, 0)] = from[i];
    }
}

void sort_pairs(sort_pair_t *pairs, uint32_t count, sort_pair_t *scratch) {
    if (count <= FEW_PAIRS) {
        insertion_sort(pairs, count);
        return;
    }
    const uint32_t first_key = pairs[0].key;
    uint32_t unsorted_bits = 0;
    for (uint32_t i = 1; i < count; i++)
        unsorted_bits |= pairs[i].key ^ first_key;

    sort_pair_t *from = pairs, *to = scratch;
    while (unsorted_bits != 0) {
        const uint32_t shift = __builtin_ctz(unsorted_bits);
        const uint32_t mask = unsorted_bits >> shift & ((1 << DIGIT_BITS) - 1);
        distribute(to, from, count, shift, mask);
        unsorted_bits ^= mask << shift;
        sort_pair_t *const sorted = to;
        to = from, from = sorted;
    }
    if (from != pairs)
        memcpy(pairs, from, count * sizeof *pairs);
}

static inline uint32_t sum_one_by_one(uint32_t *values, uint32_t count, uint32_t sum) {
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t value = values[i];
        values[i] = sum;
        sum += value;
    }
    return sum;
}

uint32_t prefix_sum(uint32_t *values, uint32_t count, uint32_t start) {
    const uint32_t unaligned = -(uintptr_t)values % 16 / sizeof *values;
    const uint32_t head = unaligned < count ? unaligned : count;
    const uint32_t quadwords = (count - head) / 4;
    vec_uint4 *const fours = (vec_uint4 *)(values + head);
    vec_uint4 before = spu_splats(sum_one_by_one(values, head, start));
    for (uint32_t i = 0; i < quadwords; i++) {
        const vec_uint4 own = fours[i];
        const vec_uint4 of_two = own + spu_rlmaskqwbyte(own, -4);
        const vec_uint4 inclusive = of_two + spu_rlmaskqwbyte(of_two, -8);
        fours[i] = before + inclusive - own;
        before += spu_splats(spu_extract(inclusive, 3));
    }
    const uint32_t done = head + 4 * quadwords;
    return sum_one_by_one(values + done, count - done, spu_extract(before, 0));
}
