#include <simdmath.h>
#include <simdmath/_sqrtf4.h>
#include <stdio.h>

static int failures;

static vec_float4 sample(float low, float high) {
    static unsigned state = 1;
    vec_float4 lanes = {0};
    for (int i = 0; i < 4; i++) {
        state = state * 1664525 + 1013904223;
        lanes[i] = low + (high - low) * (float)(state >> 8) * 0x1p-24f;
    }
    return lanes;
}

static void compare(const char *name, double x, double got, double exact, double tolerance) {
    if (fabs(got - exact) > tolerance * ldexp(1, ilogb(exact) - 23)) {
        printf("%s(%.9g) is %.9g, not %.9g\n", name, x, got, exact);
        failures++;
    }
}

/* The tolerance is in units in the last place. */
#define CHECK(name, tolerance, low, high, ...) \
    for (int i = 0; i < 100; i++) { \
        vec_float4 x = sample(low, high), y = sample(-4, 4), got = name##f4(__VA_ARGS__); \
        for (int lane = 0; lane < 4; lane++) { \
            double exact = ({ \
                double wide_x = x[lane], wide_y = y[lane], x = wide_x, y = wide_y; \
                (void)y, name(__VA_ARGS__); \
            }); \
            compare(#name, x[lane], got[lane], exact, tolerance); \
        } \
    }

static double rsqrt(double x) {
    return 1 / sqrt(x);
}

/* Where the obvious formula overflows, flushes to zero or runs out of bits. */
static void extremes(void) {
    CHECK(sqrt, 0.5, 0x1p-126f, 0x1p-120f, x) CHECK(sqrt, 0.5, 0, 0x1p-90f, x)
    CHECK(sqrt, 0.5, 0, 0x1p-63f, x) CHECK(sqrt, 0.5, 0, 0x1p127f, x)
    CHECK(hypot, 2, 0, 0x1p120f, x, x * 0.5f) CHECK(hypot, 2, 0, 0x1p-100f, x * 0.5f, x)
    CHECK(fmod, 0, -1e9f, 1e9f, x, y) CHECK(fmod, 0, -1e38f, 1e38f, x, y * 0x1p-60f)
    CHECK(fmod, 0, -1e38f, 1e38f, x, y * 0x1p120f) CHECK(fmod, 0, -1e-20f, 1e-20f, x, y * 0x1p-90f)
    CHECK(sin, 4, -1e5f, 1e5f, x) CHECK(cos, 4, -1e5f, 1e5f, x)
    CHECK(pow, 4, 1, 1e9f, x, y) CHECK(pow, 4, 0.71f, 1.41f, x, y * 0x1p5f)
    CHECK(pow, 4, 0.99999f, 1.00001f, x, y * 0x1p20f)
    vec_float4 powers = powf4((vec_float4){0, 0, -2, -1}, (vec_float4){0, 2, 3, 0x1p40f});
    failures += powers[0] != 1 || powers[1] != 0 || powers[2] != -8 || powers[3] != 1;
}

int main(void) {
    CHECK(floor, 0, -9, 9, x) CHECK(ceil, 0, -9, 9, x) CHECK(round, 0, -9, 9, x)
    CHECK(trunc, 0, -1e10f, 1e10f, x) CHECK(fmod, 0, -90, 90, x, y) CHECK(fmin, 0, -4, 4, x, y)
    CHECK(sqrt, 0.5, 0, 1000, x) CHECK(rsqrt, 2, 0, 1000, x) CHECK(hypot, 2, -9, 9, x, y)
    CHECK(sin, 4, -100, 100, x) CHECK(cos, 4, -100, 100, x) CHECK(tan, 8, -100, 100, x)
    CHECK(asin, 6, -1, 1, x) CHECK(acos, 6, -1, 1, x) CHECK(atan2, 6, -9, 9, x, y)
    CHECK(exp, 4, -80, 80, x) CHECK(exp2, 4, -120, 120, x) CHECK(pow, 4, 0.1f, 9, x, y)
    CHECK(log, 6, 0, 3, x) CHECK(log2, 6, 0, 1e9f, x) CHECK(log10, 6, 0, 100, x)
    extremes();
    vec_double2 roots = sqrtd2((vec_double2){4, 9});
    return failures + (_sqrtf4(spu_splats(25.0f))[3] != 5) + (roots[1] != 3);
}
