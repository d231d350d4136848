/* Floating constants, arithmetic and conversions. The compiler must fold as the SPU computes. */
#include "check.h"

static unsigned single(float f) { return (union { float f; unsigned bits; }){ f }.bits; }
static long long twice(double d) { return (union { double d; long long bits; }){ d }.bits; }

#define SINGLE(wanted, a, op, b) (EQ(wanted, single((a) op (b))), EQ(wanted, single(HIDE(a) op HIDE(b))))
#define DOUBLE(wanted, a, op, b) (EQ(wanted, twice((a) op (b))), EQ(wanted, twice(HIDE(a) op HIDE(b))))
#define CAST(wanted, bits, type, a) (EQ(wanted, bits((type)(a))), EQ(wanted, bits((type)HIDE(a))))

static float passed(f) float f; { return f; }

int main(void) {
    EQ(0x3DCCCCCD, single(0.1f));
    EQ(0x3F800001, single(0x1.0000010000000000000000001p0f));
    EQ(0x3F800000, single(0x1.000001p0f));
    EQ(0x3F800002, single(0x1.000003p0f));
    EQ(0x3FB999999999999A, twice(.1));
    EQ(1, twice(0x1p-1074));
    EQ(0x7FEFFFFFFFFFFFFF, twice(__DBL_MAX__));
    TRUE(0x.8p1 == 1e0 && 5.e-1L == 0.5f);
    TYPE(float, 1.f + 1LL);
    TYPE(double, 1.f + 1.);
    TYPE(long double, 1.L + 1.);

    DOUBLE(0x3FD3333333333334, 0.1, +, 0.2);
    DOUBLE(0x3FE5555555555555, 2.0, /, 3);
    DOUBLE(0x7FF0000000000000, 1e308, *, 10);
    SINGLE(0x40F00000, 2.5f, *, 3);
    EQ(1LL << 63, twice(-HIDE(0.0)));
    TRUE(!HIDE(-0.0) && HIDE(0.5f) && !(_Bool)-0.0f && (_Bool)HIDE(0.1));
    double nan = HIDE(__builtin_nan(""));
    TRUE(nan != nan && !(nan == nan) && !(nan < 1) && !(nan >= 1) && nan);
    TRUE(HIDE(-2.0) < HIDE(-1.0) && HIDE(0.0) == HIDE(-0.0) && HIDE(1.5f) >= 1.5);

    CAST(-3, +, int, -3.99f);
    CAST(4000000000, +, unsigned, 4e9);
    CAST(200, +, unsigned char, 200.7f);
    CAST(-1000000000000, +, long long, -1e12);
    CAST(1ULL << 63, +, unsigned long long, 0x1p63f);
    CAST(0x43F0000000000000, twice, double, -1ULL);
    CAST(0x41EFFFFFFFE00000, twice, double, -1u);
    CAST(0xBFF0000000000000, twice, double, (signed char)-1);
    CAST(0x3DCCCCCD, single, float, 0.1);
    float f = 1.5f;
    TRUE(f++ == 1.5f && --f == 1.5f && (f /= 2) == 0.75f && passed(f) == 0.75);

#ifdef __SPU__
    SINGLE(0x3F7FFFFF, 1.0f, -, 0x1p-59f);
    SINGLE(0x3EAAAAAA, 1.0f, /, 3.0f);
    SINGLE(0xBF2AAAAA, -2.0f, /, 3.0f);
    SINGLE(0x7F800000, 0x1p127f, *, 2.0f);
    SINGLE(0x7FFFFFFF, 0x1p127f, *, 8.0f);
    SINGLE(0x7FFFFFFF, 1.0f, /, 0.0f);
    SINGLE(0, 0x1p-126f, *, 0.5f);
    SINGLE(0, -1.0f, *, 0.0f);
    EQ(0x7FC00000, single(0x1.8p128f));
    CAST(0x4EFFFFFF, single, float, 0x7FFFFFFF);
    CAST(0x5F7FFFFF, single, float, -1ULL);
    CAST(0x7FFFFFFF, +, int, 1e20f);
    TRUE(0x1.8p128f > 0x1p128f && HIDE(0x1.8p128f) > 0x1p128f);
#endif
}
