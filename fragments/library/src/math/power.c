/* Powers, cube roots and hypotenuses. */

#include <private/libm.h>

/* For x >= 0, where neither is a NaN. */
static double power_of_magnitude(double x, double y) {
    if (x == 1)
        return 1;
    if (is_zero(x) || isinf(x) || fabs(y) > 0x1p64)
        return (x > 1) == (y > 0) ? HUGE_VAL : 0;
    return __exp_rounded(multiply(__pair_log(exactly(x)), exactly(y)));
}

double pow(double x, double y) {
    if (y == 0 || x == 1)
        return 1;
    if (isnan(x) || isnan(y))
        return NOT_A_NUMBER;
    if (y == 2)
        return x * x;
    if (!signbit(x))
        return power_of_magnitude(x, y);
    int whole = trunc(y) == y, odd = whole && trunc(0.5 * y) != 0.5 * y;
    if (!whole && !is_zero(x) && !isinf(x))
        return NOT_A_NUMBER;
    double magnitude = power_of_magnitude(-x, y);
    return odd ? -magnitude : magnitude;
}

double cbrt(double x) {
    if (is_zero(x) || exponent_of(x) == 1024)
        return x;
    return copysign(__exp_rounded(divide(__pair_log(exactly(fabs(x))), exactly(3))), x);
}

double hypot(double x, double y) {
    if (isinf(x) || isinf(y))
        return HUGE_VAL;
    if (isnan(x) || isnan(y))
        return NOT_A_NUMBER;
    int octaves = exponent_of(fmax(fabs(x), fabs(y)));
    x = ldexp(x, -octaves), y = ldexp(y, -octaves);
    return ldexp(__pair_sqrt(add(exact_product(x, x), exact_product(y, y))).hi, octaves);
}

float hypotf(float x, float y) {
    return (float)sqrt((double)x * x + (double)y * y);
}

FLOAT_VERSION_2(pow)
FLOAT_VERSION(cbrt)
