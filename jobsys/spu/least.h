#ifndef LEAST_H
#define LEAST_H

static inline __attribute__((always_inline)) unsigned least(unsigned a, unsigned b) {
    return a < b ? a : b;
}

#endif
