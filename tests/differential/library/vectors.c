/* The functions of simdmath.h that have one right answer, against the host's scalar ones. Each is tried
   on all pairs of some awkward values, with a different pair in each lane. */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const double values[] = {
    1, -1, 0.5, -0.5, 1.5, -2.5, 3, 7, -0.1f, 100.75, -12345.678f, 8388607.5, 0x1p31, -0x1.8p40,
    0x1.8p-100, 0x1.fffffep127, -0x1.4p126, 0x1.cp125, 0,
    /* The rest are not for floats. */
    -0.0, INFINITY, -INFINITY, NAN, 1e308, -1e-290, 0.49999999999999994, 0x1p52 + 1,
};
static const int shifts[] = {0, 1, -1, 20, -130, 200, -2000, 0x7FFFFFFF, -0x7FFFFFFF - 1};
enum { FLOATS = 19, DOUBLES = 27, SHIFTS = 9 };

/* Floats have no -0, NaN or denormal, and their largest stands for infinity. */
static void showf4(double x) {
    printf(" %a", fabs(x) < 0x1p-126 ? 0 : isnan(x) ? INFINITY : fabs(x) > 0x1.fffffep127 ? INFINITY : x);
}

static void showd2(double x) {
    printf(" %a", isnan(x) ? NAN : fabs(x) < 0x1p-1022 ? copysign(0, x) : x);
}

#ifdef __SPU__
#include <simdmath.h>
typedef vec_float4 realf4;
typedef vec_double2 reald2;
typedef vec_int4 wholef4;
typedef vec_llong2 wholed2;
#define LANE(value) (value)[lane]
#define CALL(name, form, ...) name##form(__VA_ARGS__)
#define CLASS(name, form, ...) name##form(__VA_ARGS__)
#define MASK(name, form, ...) (signed char)name##form(__VA_ARGS__)[lane]
#define ONLY(ours, theirs) ours
#else
typedef float realf4;
typedef double reald2;
typedef int wholef4, wholed2;
#define LANE(value) (value)
#define f4(name) name##f
#define d2(name) name
#define CALL(name, form, ...) form(name)(__VA_ARGS__)
#define CLASS(name, form, ...) name(__VA_ARGS__)
#define MASK(name, form, ...) -!!name(__VA_ARGS__)
#define ONLY(ours, theirs) theirs
#define isequal(x, y) ((x) == (y))
#define is0denorm(x) (fpclassify(x) == FP_ZERO || fpclassify(x) == FP_SUBNORMAL)
#define negate(x) -(x)
#endif

static int class_number(int class) {
    return class == FP_NAN ? 0 : class == FP_INFINITE ? 1 : class == FP_ZERO ? 2 : class == FP_NORMAL ? 3 : 4;
}

#define BOTH_FORMS(form, lanes, count, ...) \
    static void try_##form(int pair) { \
        int lane = pair % lanes; \
        double first = values[pair / count], second = values[pair % count]; \
        real##form x = {3}, y = {5}, part; \
        whole##form n = {0}, small; \
        LANE(x) = first, LANE(y) = second, LANE(n) = shifts[pair % SHIFTS]; \
        printf("%s %a %a:", #form, first, second); \
        printf(" %d %d %d %d %d %d", MASK(isnan, form, x), MASK(isinf, form, x), MASK(isfinite, form, x), \
               MASK(isnormal, form, x), MASK(is0denorm, form, x), MASK(signbit, form, x)); \
        printf(" %d %d %d %d", MASK(isequal, form, x, y), MASK(isgreater, form, x, y), \
               MASK(isgreaterequal, form, x, y), MASK(isless, form, x, y)); \
        printf(" %d %d %d %d", MASK(islessequal, form, x, y), MASK(islessgreater, form, x, y), \
               MASK(isunordered, form, x, y), class_number(LANE(CLASS(fpclassify, form, x)))); \
        show##form(LANE(CALL(ldexp, form, x, n))); \
        show##form(LANE(CALL(logb, form, x))); \
        show##form(LANE(CALL(nextafter, form, x, y)) * (first != 0)); \
        show##form(LANE(CALL(modf, form, x, &part))), show##form(LANE(part)); \
        show##form(LANE(CALL(frexp, form, x, &small))); \
        if (isnormal(first)) \
            printf(" %d %d", (int)LANE(small), (int)LANE(CALL(ilogb, form, x))); \
        if (second != 0) { \
            show##form(LANE(CALL(remainder, form, x, y))); \
            show##form(LANE(CALL(remquo, form, x, y, &small))); \
            printf(" %d", isfinite(first) && !isnan(second) ? (int)LANE(small) % 8 : 0); \
        } \
        __VA_ARGS__ \
        puts(""); \
    }

BOTH_FORMS(f4, 4, FLOATS,
    showf4(ONLY(rintf4(x)[lane], truncf(x))), showf4(ONLY(nearbyintf4(x)[lane], truncf(x)));
    showf4(LANE(CALL(scalbn, f4, x, n)));
    if (fabs(first) < 0x1p31)
        printf(" %d %d", ONLY(irintf4(x)[lane], (int)x), ONLY(iroundf4(x)[lane], (int)lroundf(x)));
    if (fabs(first) < 0x1p63)
        printf(" %lld %lld", ONLY(llrintf4(x).vll[lane / 2][lane % 2], (long long)x),
               ONLY(llroundf4(x).vll[lane / 2][lane % 2], llroundf(x)));
)

BOTH_FORMS(d2, 2, DOUBLES,
    showd2(LANE(CALL(rint, d2, x))), showd2(LANE(CALL(nearbyint, d2, x))), showd2(LANE(CLASS(negate, d2, x)));
    showd2(LANE(CALL(copysign, d2, x, y))), showd2(LANE(CALL(fmod, d2, x, y)));
    showd2(LANE(CALL(fmin, d2, x, y)) + 0), showd2(LANE(CALL(fmax, d2, x, y)) + 0);
    showd2(LANE(CALL(fma, d2, x, y, x))), showd2(ONLY(scalbllnd2(x, n << 20)[lane], scalbln(x, n * 0x100000LL)));
    if (fabs(first) < 0x1p63)
        printf(" %lld %lld", LANE(CALL(llrint, d2, x)), LANE(CALL(llround, d2, x)));
)

static void try_integers(int pair) {
    static const long long numbers[] = {1, -1, 7, -100, 0x7FFFFFFF, -0x123456789AB, 0x7FFFFFFFFFFFFFF3};
    long long a = numbers[pair / 7], b = numbers[pair % 7];
#ifdef __SPU__
    int lane = pair % 4, half = pair % 2;
    vec_int4 i = spu_insert(a, spu_splats(9), lane), j = spu_insert(b, spu_splats(2), lane);
    vec_llong2 l = spu_insert(a, spu_splats(9LL), half), m = spu_insert(b, spu_splats(2LL), half);
    printf("%d %d %lld %lld ", absi4(i)[lane], negatei4(i)[lane], llabsi2(l)[half], negatell2(l)[half]);
    divu4_t words = divu4((vec_uint4)i, (vec_uint4)j);
    lldivu2_t longs = lldivu2((vec_ullong2)l, (vec_ullong2)m);
    printf("%d %d %u %u ", divi4(i, j).quot[lane], divi4(i, j).rem[lane], words.quot[lane], words.rem[lane]);
    printf("%lld %lld %llu %llu\n", lldivi2(l, m).quot[half], lldivi2(l, m).rem[half], longs.quot[half], longs.rem[half]);
#else
    printf("%d %d %lld %lld ", abs((int)a), -(int)a, llabs(a), -a);
    printf("%d %d %u %u ", (int)a / (int)b, (int)a % (int)b, (unsigned)a / (unsigned)b, (unsigned)a % (unsigned)b);
    printf("%lld %lld %llu %llu\n", a / b, a % b, a / (unsigned long long)b, a % (unsigned long long)b);
#endif
}

int main(void) {
    for (int pair = 0; pair < FLOATS * FLOATS; pair++)
        try_f4(pair);
    for (int pair = 0; pair < DOUBLES * DOUBLES; pair++)
        try_d2(pair);
    for (int pair = 0; pair < 7 * 7; pair++)
        try_integers(pair);
}
