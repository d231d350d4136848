/* The gamma function, by way of its logarithm. */

#define _GNU_SOURCE
#include <private/libm.h>

#define HALF_LOG_TWO_PI ((pair){0x1.d67f1c864beb5p-1, -0x1.65b5a1b7ff5dfp-55})
/* From here on, Stirling's series has bits enough. */
#define LARGE 12

/* log(gamma(2 + t)) / t for |t| <= 1/2: a Chebyshev fit. */
static const pair near_first[PAIRED_TERMS] = {
    {0x1.b0ee6072093cep-2, 0x1.6ca9a43c86afdp-58},
    {0x1.4a34cc4a60fa6p-2, 0x1.1875b0e5765e3p-56},
    {-0x1.13e001a557606p-4, -0x1.ca6d52f09fbc7p-58},
    {0x1.51322ac7d8483p-6, 0x1.402f75e671204p-60},
};
static const double near_rest[] = {
    -0x1.e404fc218f683p-8,  0x1.7add6eadb6cbbp-9,  -0x1.38ac5c2bf00bfp-10, 0x1.0b36af8630f5fp-11,
    -0x1.d3fd4c7f9fa26p-13, 0x1.a127b0f9ee692p-14, -0x1.78de594a1f5d8p-15, 0x1.580dcc735f957p-16,
    -0x1.3cbd0c34c2671p-17, 0x1.259814c96e3bdp-18, -0x1.11a54bc3cfe3cp-19, 0x1.0057bc58baf67p-20,
    -0x1.e46267845840ap-22, 0x1.c959188a8539dp-23, -0x1.98152dabaf411p-24, 0x1.8367966486352p-25,
    -0x1.0cfcd77c3ec5fp-25, 0x1.01127da9788f9p-26,
};

/* Stirling's series from 1/x^3 on. */
static const double stirling[] = {
    -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188, -691.0 / 360360, 1.0 / 156, -3617.0 / 122400, 43867.0 / 244188,
};

int signgam;

static pair subtract(pair a, pair b) {
    return add(a, negated(b));
}

/* log(gamma(2 + t)) */
static pair near_two(double t) {
    return multiply(exactly(t), pair_polynomial(exactly(t), near_first, near_rest, COUNT(near_rest)));
}

/* log(gamma(1 + t)) */
static pair near_one(double t) {
    return subtract(near_two(t), __pair_log(exact_sum(1, t)));
}

/* Stirling's formula, as x (log(x) - 1) and the rest, so that no part overflows before the sum does. */
static pair of_large(double x) {
    pair log_x = __pair_log(exactly(x));
    pair rest = add(HALF_LOG_TWO_PI, scaled(log_x, -0.5));
    if (x < 0x1p60) {
        double inverse = 1 / x, square = inverse * inverse;
        double tail = inverse * square * polynomial(square, stirling, COUNT(stirling));
        rest = add(rest, add(divide(exactly(1), exact_product(12, x)), exactly(tail)));
    }
    pair half = multiply(exactly(0.5 * x), add(log_x, exactly(-1)));
    return half.hi < 0x1p1023 ? add(scaled(half, 2), rest) : exactly(HUGE_VAL);
}

static pair of_positive(double x) {
    if (x < 0.5)
        return subtract(near_one(x), __pair_log(exactly(x)));
    if (x < 1.5)
        return near_one(x - 1);
    if (x >= LARGE)
        return of_large(x);
    pair product = exactly(1);
    while (x > 2.5)
        product = multiply(product, exactly(x -= 1));
    return add(near_two(x - 2), __pair_log(product));
}

/* If x is t from a whole number, |gamma(x) gamma(1 - x)| = pi / sin(pi t) = gamma(t) gamma(1 - t). */
static pair log_gamma(double x, int *sign) {
    *sign = 1;
    if (!signbit(x))
        return of_positive(x);
    *sign = trunc(0.5 * x) == 0.5 * trunc(x) ? -1 : 1;
    double t = fabs(x - round(x));
    pair mirrored = add(of_positive(-x), __pair_log(exactly(-x)));
    return subtract(add(of_positive(t), near_one(-t)), mirrored);
}

static int is_pole(double x) {
    return is_zero(x) || (x < 0 && trunc(x) == x);
}

double lgamma_r(double x, int *sign) {
    *sign = is_zero(x) && signbit(x) ? -1 : 1;
    if (isnan(x))
        return x;
    return isinf(x) || is_pole(x) ? HUGE_VAL : log_gamma(x, sign).hi;
}

double lgamma(double x) {
    return lgamma_r(x, &signgam);
}

double tgamma(double x) {
    if (is_pole(x))
        return is_zero(x) ? copysign(HUGE_VAL, x) : NOT_A_NUMBER;
    if (exponent_of(x) == 1024)
        return x;
    int sign;
    double magnitude = __exp_rounded(log_gamma(x, &sign));
    return copysign(magnitude, sign);
}

float lgammaf_r(float x, int *sign) {
    return (float)lgamma_r(x, sign);
}

FLOAT_VERSION(lgamma)
FLOAT_VERSION(tgamma)
