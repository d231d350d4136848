/* Taking numbers apart, putting them together, and comparing them. */

#include <private/libm.h>

static int is_special(double x) {
    return is_zero(x) || exponent_of(x) == 1024;
}

double frexp(double x, int *exponent) {
    *exponent = 0;
    if (is_special(x))
        return x;
    double mantissa = mantissa_of(x, exponent);
    ++*exponent;
    return copysign(0.5 * mantissa, x);
}

double ldexp(double x, int n) {
    if (is_special(x))
        return x;
    int exponent;
    double mantissa = copysign(mantissa_of(x, &exponent), x);
    exponent += n > 4000 ? 4000 : n < -4000 ? -4000 : n;
    if (exponent > 1023)
        return copysign(HUGE_VAL, x);
    if (exponent >= -1022)
        return mantissa * power_of_two(exponent);
    /* Only the last product may be denormal, since an operand that is one reads as zero. */
    return mantissa * 0x1p-1022 * power_of_two(exponent < -1100 ? -100 : exponent + 1022);
}

double scalbn(double x, int n) {
    return ldexp(x, n);
}

int ilogb(double x) {
    if (is_special(x))
        return is_zero(x) ? FP_ILOGB0 : FP_ILOGBNAN;
    int exponent;
    unpack(x, &exponent);
    return exponent;
}

double logb(double x) {
    return is_zero(x) ? -HUGE_VAL : is_special(x) ? fabs(x) : ilogb(x);
}

double nextafter(double x, double towards) {
    if (isnan(x) || isnan(towards))
        return NOT_A_NUMBER;
    if (x == towards)
        return towards;
    if (is_zero(x))
        return copysign(from_bits(1), towards);
    return from_bits((x < towards) == !signbit(x) ? to_bits(x) + 1 : to_bits(x) - 1);
}

/* Floats have no denormals, so the neighbours of zero are the least normal numbers. */
float nextafterf(float x, float towards) {
    if (x == towards)
        return towards;
    if (x == 0)
        return copysignf(0x1p-126f, towards);
    union { float value; uint32_t bits; } next = {x};
    next.bits += (x < towards) == (x > 0) ? 1 : -1;
    return next.value;
}

double nan(const char *payload) {
    (void)payload;
    return NOT_A_NUMBER;
}

double fmin(double x, double y) {
    return isnan(x) || y < x ? y : x;
}

double fmax(double x, double y) {
    return isnan(x) || y > x ? y : x;
}

double fdim(double x, double y) {
    return x <= y ? 0 : x - y;
}

float frexpf(float x, int *exponent) {
    return (float)frexp(x, exponent);
}

float ldexpf(float x, int n) {
    return (float)ldexp(x, n);
}

float scalbnf(float x, int n) {
    return ldexpf(x, n);
}

int ilogbf(float x) {
    return ilogb(x);
}

float nanf(const char *payload) {
    return (float)nan(payload);
}

FLOAT_VERSION(logb)
FLOAT_VERSION_2(fdim)
