/* The macros with which accuracy.rs tries a function on COUNT arguments. The SPU prints the bits of each
   result. The host prints those of x, of the exact result as a double, and of what that leaves out as a
   share of it. Its result is a NaN where nothing is claimed. */

#define _GNU_SOURCE
#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static uint64_t state;

static uint64_t next(void) {
    state ^= state << 13, state ^= state >> 7, state ^= state << 17;
    return state;
}

/* One of six kinds, of which the last has any exponent up to `octaves`. */
static __attribute__((noinline)) double sample(int octaves) {
    const double unit = (double)(int64_t)(next() >> 11) * 0x1p-52 - 1;
    const int kind = (uint32_t)next() % 6, other = (uint32_t)next() >> 1;
    switch (kind) {
    case 0: return unit;
    case 1: return unit * 4;
    case 2: return unit * 30;
    case 3: return unit * (octaves > 127 ? 750 : 130);
    case 4: return (other % 5 - 2) + ldexp(unit, -(other / 5 % 30));
    default: return ldexp(unit + copysign(1, unit), other % (2 * octaves - 1) - octaves + 1);
    }
}

static __attribute__((noinline)) void show(double value) {
    unsigned long long bits;
    memcpy(&bits, &value, sizeof bits);
    printf("%llx ", bits);
}

#define TRY(claim, type, lanes, ...) \
    static __attribute__((noinline)) void claim(void) { \
        state = 88172645463325252u; \
        for (int i = 0; i < COUNT; i += lanes) { \
            _Alignas(16) type xs[lanes], ys[lanes]; \
            for (int lane = 0; lane < lanes; lane++) \
                xs[lane] = sample(sizeof(type) == 4 ? 127 : 1023), ys[lane] = sample(sizeof(type) == 4 ? 127 : 1023); \
            __VA_ARGS__ \
        } \
        puts(""); \
    }

#ifdef __SPU__
#include <simdmath.h>

#define SCALAR(claim, type, call) TRY(claim, type, 1, type x = xs[0], y = ys[0]; show(call);)
#define VECTOR(claim, type, lanes, call) \
    TRY(claim, type, lanes, vector type x = *(vector type *)xs, y = *(vector type *)ys, result = call; \
        for (int lane = 0; lane < lanes; lane++) show(result[lane]);)
#define FLOAT(claim, name, condition, ...) SCALAR(claim, float, name##f(__VA_ARGS__))
#define DOUBLE(claim, name, condition, ...) SCALAR(claim, double, name(__VA_ARGS__))
#define F4(claim, name, condition, ...) VECTOR(claim, float, 4, name##f4(__VA_ARGS__))
#define D2(claim, name, condition, ...) VECTOR(claim, double, 2, name##d2(__VA_ARGS__))
#else
#define cexp cexpl
#define EXACT(claim, type, limits, name, condition, ...) \
    TRY(claim, type, 1, long double x = xs[0], y = ys[0], exact = name##l(__VA_ARGS__); \
        int is_claimed = fabsl(exact) >= 2 * limits##_MIN && fabsl(exact) <= limits##_MAX && (condition); \
        show(x); show(is_claimed ? exact : NAN); show((exact - (double)exact) / exact);)
#define FLOAT(claim, ...) EXACT(claim, float, FLT, __VA_ARGS__)
#define DOUBLE(claim, ...) EXACT(claim, double, DBL, __VA_ARGS__)
#define F4 FLOAT
#define D2 DOUBLE
#endif
