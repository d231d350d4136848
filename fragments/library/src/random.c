/* POSIX's random numbers. It lays down the 48-bit generator, so these give what any system's do. */

#define _GNU_SOURCE
#include <stdint.h>
#include <stdlib.h>

/* The low part comes first. */
static unsigned short shared[3] = {0x330E, 0xABCD, 0x1234};

static uint64_t advance(unsigned short state[3]) {
    uint64_t bits = (uint64_t)state[2] << 32 | (uint32_t)state[1] << 16 | state[0];
    bits = (bits * 0x5DEECE66D + 11) & 0xFFFFFFFFFFFF;
    state[0] = bits, state[1] = bits >> 16, state[2] = bits >> 32;
    return bits;
}

double erand48(unsigned short state[3]) {
    return advance(state) * 0x1p-48;
}

long nrand48(unsigned short state[3]) {
    return advance(state) >> 17;
}

long jrand48(unsigned short state[3]) {
    return (int32_t)(advance(state) >> 16);
}

double drand48(void) {
    return erand48(shared);
}

long lrand48(void) {
    return nrand48(shared);
}

long mrand48(void) {
    return jrand48(shared);
}

void srand48(long seed) {
    shared[0] = 0x330E, shared[1] = seed, shared[2] = seed >> 16;
}

unsigned short *seed48(unsigned short seed[3]) {
    static unsigned short before[3];
    for (int i = 0; i < 3; i++) {
        const unsigned short part = seed[i];
        before[i] = shared[i], shared[i] = part;
    }
    return before;
}

/* The state's low bits have short periods, so its high ones are mixed in. */
int rand_r(unsigned *state) {
    *state = *state * 1664525 + 1013904223;
    return (*state ^ *state >> 16) * 0x9E3779B1 >> 1;
}
