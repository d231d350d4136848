/* Rounding to whole numbers. */

#include <private/libm.h>

/* The bits of x that lie after its binary point, for exponents 0 to 51. */
static uint64_t fraction_mask(double x) {
    return FRACTION_BITS >> exponent_of(x);
}

double trunc(double x) {
    if (exponent_of(x) >= 52)
        return x + 0.0;
    return from_bits(to_bits(x) & (exponent_of(x) < 0 ? SIGN_BIT : ~fraction_mask(x)));
}

static double away_from_zero(double x) {
    double whole = trunc(x);
    return to_bits(whole) == to_bits(x) ? whole : whole + copysign(1, x);
}

double floor(double x) {
    return to_bits(x) & SIGN_BIT ? away_from_zero(x) : trunc(x);
}

double ceil(double x) {
    return to_bits(x) & SIGN_BIT ? trunc(x) : away_from_zero(x);
}

double round(double x) {
    double whole = trunc(x);
    return fabs(x - whole) >= 0.5 ? whole + copysign(1, x) : whole;
}

double rint(double x) {
    double shift = copysign(0x1p52, x);
    return exponent_of(x) >= 52 ? x + 0.0 : copysign(x + shift - shift, x);
}

double nearbyint(double x) {
    return rint(x);
}

double modf(double x, double *whole) {
    *whole = trunc(x);
    return copysign(isinf(x) ? 0 : x - *whole, x);
}

/* Float addition truncates, so adding a half never carries too far. */
float roundf(float x) {
    return truncf(x + copysignf(0.5f, x));
}

float modff(float x, float *whole) {
    *whole = truncf(x);
    return copysignf(x - *whole, x);
}

FLOAT_VERSION(rint)
FLOAT_VERSION(nearbyint)

#define TO_INTEGER(type, prefix, name) \
    type prefix##name(double x) { \
        return (type)name(x); \
    } \
    type prefix##name##f(float x) { \
        return (type)name##f(x); \
    }

TO_INTEGER(long, l, round)
TO_INTEGER(long long, ll, round)
TO_INTEGER(long, l, rint)
TO_INTEGER(long long, ll, rint)
