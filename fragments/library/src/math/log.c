/* Logarithms. */

#include <private/libm.h>

#define TWO_THIRDS ((pair){0x1.5555555555555p-1, 0x1.5555555555555p-55})
#define LOG2_E ((pair){0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56})
#define LOG10_E ((pair){0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57})

/* log(m) = 2s + 2s^3/3 + 2s^5/5 + ..., where s = (m - 1) / (m + 1). */
static const double series[] = {
    2.0 / 5,  2.0 / 7,  2.0 / 9,  2.0 / 11, 2.0 / 13, 2.0 / 15,
    2.0 / 17, 2.0 / 19, 2.0 / 21, 2.0 / 23, 2.0 / 25, 2.0 / 27,
};

pair __pair_log(pair x) {
    int octaves;
    double m = mantissa_of(x.hi, &octaves);
    if (m > M_SQRT2)
        m *= 0.5, octaves++;
    double low = ldexp(x.lo, -octaves);
    pair s = divide(exact_sum(m - 1, low), add(exact_sum(m, 1), exactly(low)));
    pair square = multiply(s, s);
    double tail = square.hi * polynomial(square.hi, series, COUNT(series));
    pair cubic = multiply(multiply(square, s), add(TWO_THIRDS, exactly(tail)));
    return add(multiply(exactly(octaves), LN_2), add(scaled(s, 2), cubic));
}

static double scaled_log(pair x, pair factor) {
    if (is_zero(x.hi))
        return -HUGE_VAL;
    if (to_bits(x.hi) >= INFINITY_BITS)
        return x.hi > 0 ? x.hi : NOT_A_NUMBER;
    return multiply(__pair_log(x), factor).hi;
}

double log(double x) {
    return scaled_log(exactly(x), exactly(1));
}

double log2(double x) {
    return scaled_log(exactly(x), LOG2_E);
}

double log10(double x) {
    return scaled_log(exactly(x), LOG10_E);
}

double log1p(double x) {
    return is_tiny(x) ? x : scaled_log(exact_sum(1, x), exactly(1));
}

/* Plain doubles have bits enough for a float. */
static float scaled_logf(float x, double factor) {
    double wide = x;
    if (!(x > 0) || exponent_of(wide) == 1024)
        return x == 0 ? -HUGE_VALF : x > 0 ? x : NAN;
    int octaves = exponent_of(wide * M_SQRT2);
    double m = wide * power_of_two(-octaves);
    double s = (m - 1) / (m + 1), square = s * s;
    double sum = s * fma(fma(polynomial(square, series, 5), square, 2.0 / 3), square, 2);
    return (float)(fma(octaves, M_LN2, sum) * factor);
}

float logf(float x) {
    return scaled_logf(x, 1);
}

float log2f(float x) {
    return scaled_logf(x, M_LOG2E);
}

float log10f(float x) {
    return scaled_logf(x, M_LOG10E);
}

FLOAT_VERSION(log1p)
