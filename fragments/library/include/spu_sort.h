/* Sorting and prefix sums within the local store. */
#ifndef _SPU_SORT_H
#define _SPU_SORT_H

#include <stdint.h>

typedef struct sort_pair_t {
    uint32_t key;
    uint32_t value;
} __attribute__((__aligned__(8))) sort_pair_t;

/* Sorts by key. Pairs with equal keys keep their order. `scratch` has room for as many pairs. It takes
   4 KiB of stack, and a pass for every 8 bits in which the keys differ. */
void sort_pairs(sort_pair_t *__pairs, uint32_t __count, sort_pair_t *__scratch);

/* Replaces each value with `start` plus those before it, and gives `start` plus all. Sums wrap. */
uint32_t prefix_sum(uint32_t *__values, uint32_t __count, uint32_t __start);

#endif
