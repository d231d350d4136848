/* Exponentials. */

#include <private/libm.h>

/* 1/3!, 1/4!, ... */
static const double taylor[] = {
    1.0 / 6,        1.0 / 24,        1.0 / 120,        1.0 / 720,
    1.0 / 5040,     1.0 / 40320,     1.0 / 362880,     1.0 / 3628800,
    1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800, 1.0 / 87178291200,
};

pair __pair_exp(pair x, int *octaves) {
    double n = nearest(x.hi * M_LOG2E, octaves);
    pair r = exact_sum(fma(-n, LN_2.hi, x.hi), fma(-n, LN_2.lo, x.lo));
    pair square = exact_product(r.hi, r.hi);
    double tail = square.hi * r.hi * polynomial(r.hi, taylor, COUNT(taylor));
    pair sum = ordered_sum(r.hi, 0.5 * square.hi);
    return ordered_sum(sum.hi, sum.lo + (tail + fma(r.lo, sum.hi, r.lo) + 0.5 * square.lo));
}

double __exp_rounded(pair x) {
    if (!(fabs(x.hi) < 1000))
        return x.hi < 0 ? 0 : x.hi * HUGE_VAL;
    int octaves;
    pair fraction = __pair_exp(x, &octaves);
    return ldexp(add(exactly(1), fraction).hi, octaves);
}

double exp(double x) {
    return __exp_rounded(exactly(x));
}

double exp2(double x) {
    return fabs(x) < 2000 ? __exp_rounded(multiply(exactly(x), LN_2)) : exp(x);
}

pair __pair_expm1(double x) {
    int octaves;
    pair fraction = __pair_exp(exactly(x), &octaves);
    double scale = power_of_two(octaves);
    return add(exact_sum(scale, -1), scaled(fraction, scale));
}

double expm1(double x) {
    if (is_tiny(x))
        return x;
    return fabs(x) < 700 ? __pair_expm1(x).hi : exp(x) - 1;
}

/* Plain doubles have bits enough for a float. */
float expf(float x) {
    int octaves;
    double wide = fmaxf(fminf(x, 200), -200);
    double r = fma(-nearest(wide * M_LOG2E, &octaves), M_LN2, wide);
    double sum = fma(fma(fma(polynomial(r, taylor, 7), r, 0.5), r, 1), r, 1);
    return (float)(sum * power_of_two(octaves));
}

FLOAT_VERSION(exp2)
FLOAT_VERSION(expm1)
