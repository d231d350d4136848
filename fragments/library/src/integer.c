/* The integer arithmetic of stdlib.h. */

#include <inttypes.h>
#include <stdlib.h>

int abs(int x) {
    return x < 0 ? -x : x;
}

long labs(long x) {
    return abs((int)x);
}

long long llabs(long long x) {
    return x < 0 ? -x : x;
}

intmax_t imaxabs(intmax_t x) {
    return llabs(x);
}

div_t div(int x, int y) {
    return (div_t){x / y, x % y};
}

ldiv_t ldiv(long x, long y) {
    return (ldiv_t){x / y, x % y};
}

lldiv_t lldiv(long long x, long long y) {
    return (lldiv_t){x / y, x % y};
}

imaxdiv_t imaxdiv(intmax_t x, intmax_t y) {
    return (imaxdiv_t){x / y, x % y};
}

static uint64_t random_state = 1;

void srand(unsigned seed) {
    random_state = seed;
}

/* A linear congruential generator, with the multiplier of Knuth's MMIX. */
int rand(void) {
    random_state = random_state * 6364136223846793005ULL + 1;
    return (int)(random_state >> 32) & RAND_MAX;
}
