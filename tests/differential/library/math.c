/* Prints each result as TOLERANCE~BITS. The tolerance of 1 allows for both libraries' rounding, and
   that of 2 or more for the host's own error. What the SPU cannot hold is printed as 0. */

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define SAMPLES 400

static uint64_t next(void) {
    static uint64_t state = 88172645463325252u;
    state ^= state << 13, state ^= state >> 7, state ^= state << 17;
    return state;
}

static double sample(int for_float) {
    static const double special[] = {
        0, 1, -1, 2, 0.5, -0.5, 1.5, 2.5, -3, 1000, 88.5, 709.78, 1e22, M_PI, M_PI_2, 8388607.5,
        /* The rest are not for floats. */
        -0.0, INFINITY, -INFINITY, NAN, 1e308, -1e-300, 0x1.234p849, 0.49999999999999994,
    };
    double unit = (double)(next() >> 11) * 0x1p-52 - 1;
    switch (next() % 7) {
    case 0: return unit;
    case 1: return unit * 10;
    case 2: return unit * 800;
    case 3: return 1 + ldexp(unit, -(int)(next() % 50));
    case 4: return ldexp(unit, for_float ? (int)(next() % 100) - 40 : (int)(next() % 1900) - 900);
    case 5: return (int)(unit * 40) * 0.5;
    default: return special[next() % (for_float ? 16 : 24)];
    }
}

static void show(const char *name, int tolerance, double x, double y, double result) {
    uint64_t bits;
    memcpy(&bits, &result, sizeof bits);
    bits = isnan(result) ? 0x7FF8ull << 48 : (bits >> 52 & 0x7FF) == 0 ? bits & 1ull << 63 : bits;
    printf("%s %a %a %d~%llx\n", name, x, y, tolerance, (unsigned long long)bits);
}

static void show_float(const char *name, int tolerance, float x, float y, float result) {
    uint32_t bits;
    memcpy(&bits, &result, sizeof bits);
    bits = (bits & 0x7FFFFFFF) > 0x7F800000 ? 0x7FC00000 : (bits >> 23 & 0xFF) == 0 ? 0 : bits;
    printf("%sf %a %a %d~%x\n", name, x, y, tolerance, (unsigned)bits);
}

#define CHECK(name, tolerance, ...) \
    for (int i = 0; i < SAMPLES; i++) { \
        { \
            double x = sample(0), y = sample(0); \
            show(#name, tolerance, x, y, name(__VA_ARGS__)); \
        } \
        { \
            float x = (float)sample(1), y = (float)sample(1); \
            show_float(#name, tolerance, x, y, name##f(__VA_ARGS__)); \
        } \
    }

int main(void) {
    CHECK(sqrt, 0, x < 0 ? -x : x)
    CHECK(floor, 0, x) CHECK(ceil, 0, x) CHECK(trunc, 0, x) CHECK(round, 0, x) CHECK(rint, 0, x)
    CHECK(fabs, 0, x) CHECK(logb, 0, x) CHECK(ldexp, 0, x, i % 100 - 50)
    CHECK(fmod, 0, x, y) CHECK(remainder, 0, x, y) CHECK(fdim, 0, x, y)
    CHECK(fmin, 0, x + 0, y + 0) CHECK(fmax, 0, x + 0, y + 0) CHECK(nextafter, 0, x == 0 ? 1 : x, y)
    CHECK(sin, 1, x) CHECK(cos, 1, x) CHECK(tan, 1, x)
    CHECK(asin, 1, x) CHECK(acos, 1, x) CHECK(atan, 1, x) CHECK(atan2, 1, x, y)
    CHECK(exp, 1, x) CHECK(exp2, 1, x) CHECK(expm1, 1, x) CHECK(pow, 1, x, y) CHECK(hypot, 1, x, y)
    CHECK(log, 1, x) CHECK(log2, 1, x) CHECK(log10, 2, x) CHECK(log1p, 1, x) CHECK(cbrt, 4, x)
    CHECK(sinh, 2, x) CHECK(cosh, 2, x) CHECK(tanh, 2, x)
    CHECK(asinh, 2, x) CHECK(acosh, 2, x) CHECK(atanh, 2, x)
    for (int i = 0; i < SAMPLES; i++) {
        double x = sample(1), whole;
        int exponent;
        show("frexp", 0, x, 0, frexp(x, &exponent));
        show("modf", 0, x, exponent, modf(x, &whole));
        show("sqrt", 0, whole, 0, sqrt(whole));
        if (fabs(x) < 0x1p62)
            printf("%lld %lld\n", llround(x), llrint(x));
    }
    return 0;
}
