/* What the mathematical functions share: the bits of a double, and pairs of doubles. */
#ifndef _PRIVATE_LIBM_H
#define _PRIVATE_LIBM_H

#include <math.h>
#include <stdint.h>

#define SIGN_BIT (1ULL << 63)
#define FRACTION_BITS ((1ULL << 52) - 1)
#define INFINITY_BITS (0x7FFULL << 52)
#define NOT_A_NUMBER from_bits(0x7FF8ULL << 48)
#define COUNT(array) (int)(sizeof(array) / sizeof(array)[0])

/* Defines the float version of a function as the double one, rounded. */
#define FLOAT_VERSION(name) \
    float name##f(float x) { \
        return (float)name(x); \
    }
#define FLOAT_VERSION_2(name) \
    float name##f(float x, float y) { \
        return (float)name(x, y); \
    }

static inline uint64_t to_bits(double x) {
    return (union { double value; uint64_t bits; }){.value = x}.bits;
}

static inline double from_bits(uint64_t bits) {
    return (union { double value; uint64_t bits; }){.bits = bits}.value;
}

/* -1023 for zero and denormals, 1024 for infinities and NaNs. */
static inline int exponent_of(double x) {
    return (int)(to_bits(x) >> 52 & 0x7FF) - 1023;
}

/* For n from -1022 to 1023. */
static inline double power_of_two(int n) {
    return from_bits((uint64_t)(n + 1023) << 52);
}

/* Splits the magnitude of a finite x other than zero into result * 2^(*exponent - 52), where the
   result's top bit is bit 52. Unlike the SPU's arithmetic, this can read a denormal. */
static inline uint64_t unpack(double x, int *exponent) {
    uint64_t fraction = to_bits(x) & FRACTION_BITS;
    *exponent = exponent_of(x);
    if (*exponent > -1023)
        return fraction | 1ULL << 52;
    int shift = __builtin_clzll(fraction) - 11;
    *exponent = -1022 - shift;
    return fraction << shift;
}

/* The same magnitude as a double from 1 to 2. */
static inline double mantissa_of(double x, int *exponent) {
    return from_bits(unpack(x, exponent) + (1022ULL << 52));
}

static inline int is_zero(double x) {
    return (to_bits(x) & ~SIGN_BIT) == 0;
}

/* Whether x is so small that a function which starts x + O(x^2) rounds to x. */
static inline int is_tiny(double x) {
    return exponent_of(x) < -60;
}

/* Rounds x, which is under 2^31 in magnitude, to the nearest whole number; gives that as an int too. */
static inline double nearest(double x, int *whole) {
    double shifted = x + 0x1.8p52;
    *whole = (int)to_bits(shifted);
    return shifted - 0x1.8p52;
}

/* terms[0] + terms[1] x + terms[2] x^2 + ... */
static inline double polynomial(double x, const double *terms, int count) {
    double sum = terms[--count];
    while (count > 0)
        sum = fma(sum, x, terms[--count]);
    return sum;
}

/* hi + lo, where hi is that sum rounded: a number of about 106 bits. */
typedef struct {
    double hi, lo;
} pair;

#define HALF_PI ((pair){0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54})
#define LN_2 ((pair){0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56})

static inline pair exactly(double x) {
    return (pair){x, 0};
}

static inline pair negated(pair a) {
    return (pair){-a.hi, -a.lo};
}

/* By a power of two. */
static inline pair scaled(pair a, double factor) {
    return (pair){a.hi * factor, a.lo * factor};
}

static inline pair exact_product(double a, double b) {
    double product = a * b;
    return (pair){product, fma(a, b, -product)};
}

static inline pair exact_sum(double a, double b) {
    double sum = a + b, b_part = sum - a;
    return (pair){sum, (a - (sum - b_part)) + (b - b_part)};
}

/* As exact_sum, if |large| >= |small|. */
static inline pair ordered_sum(double large, double small) {
    double sum = large + small;
    return (pair){sum, small - (sum - large)};
}

pair __pair_add(pair a, pair b);
pair __pair_multiply(pair a, pair b);
pair __pair_divide(pair a, pair b);
pair __pair_sqrt(pair a);
/* Gives r such that e^x = (1 + r) * 2^*octaves, for |x| < 2^20. */
pair __pair_exp(pair x, int *octaves);
/* e^x - 1, for |x| < 700. */
pair __pair_expm1(double x);
double __exp_rounded(pair x);
/* For a finite x above zero. */
pair __pair_log(pair x);

#define add __pair_add
#define multiply __pair_multiply
#define divide __pair_divide

#define PAIRED_TERMS 4

/* A polynomial whose first terms need pairs, and whose others are small enough for doubles. */
static inline pair pair_polynomial(pair x, const pair *first, const double *rest, int count) {
    pair sum = exactly(polynomial(x.hi, rest, count));
    for (int i = PAIRED_TERMS - 1; i >= 0; i--)
        sum = add(multiply(sum, x), first[i]);
    return sum;
}

#endif
