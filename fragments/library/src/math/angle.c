/* The inverse trigonometric functions. */

#include <private/libm.h>

/* atan(n/8) */
static const pair eighths[] = {
    {0, 0},
    {0x1.fd5ba9aac2f6ep-4, -0x1.cd37686760c17p-59},
    {0x1.f5b75f92c80ddp-3, 0x1.8ab6e3cf7afbdp-57},
    {0x1.6f61941e4def1p-2, -0x1.c63aae6f6e918p-56},
    {0x1.dac670561bb4fp-2, 0x1.a2b7f222f65e2p-56},
    {0x1.1e00babdefeb4p-1, -0x1.928df287a668fp-58},
    {0x1.4978fa3269ee1p-1, 0x1.2419a87f2a458p-56},
    {0x1.700a7c5784634p-1, -0x1.8c34d25aadef6p-56},
    {0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55},
};

/* The Taylor series of the arc tangent from x^3 on. */
static const double terms[] = {-1.0 / 3, 1.0 / 5, -1.0 / 7, 1.0 / 9, -1.0 / 11, 1.0 / 13, -1.0 / 15};

/* For t from 0 to 1: atan(t) = atan(c) + atan((t - c) / (1 + tc)), where c is the nearest eighth. */
static pair arc_tangent(pair t) {
    int n;
    pair c = exactly(0.125 * nearest(8 * t.hi, &n));
    pair u = n == 0 ? t : divide(add(t, negated(c)), add(exactly(1), multiply(t, c)));
    double z = u.hi * u.hi;
    return add(eighths[n], add(u, exactly(u.hi * z * polynomial(z, terms, COUNT(terms)))));
}

/* The angle of the point (x, y), or of (-x, y) if `leftwards`. Neither is negative or far over 1. */
static double angle(pair y, pair x, int leftwards) {
    pair result = y.hi > x.hi ? add(HALF_PI, negated(arc_tangent(divide(x, y))))
                  : y.hi > 0  ? arc_tangent(divide(y, x))
                              : exactly(0);
    return (leftwards ? add(scaled(HALF_PI, 2), negated(result)) : result).hi;
}

double atan2(double y, double x) {
    if (isnan(x) || isnan(y))
        return NOT_A_NUMBER;
    /* So small an angle is its tangent, and the low half of a pair might be denormal. */
    if (x > 0 && isnormal(y) && exponent_of(y) < exponent_of(x) - 60)
        return y / x;
    double rise = fabs(y), run = fabs(x);
    int octaves = exponent_of(fmax(rise, run));
    if (octaves == 1024)
        rise = isinf(y) != 0, run = isinf(x) != 0;
    else
        rise = ldexp(rise, -octaves), run = ldexp(run, -octaves);
    return copysign(angle(exactly(rise), exactly(run), signbit(x) != 0), y);
}

double atan(double x) {
    return is_tiny(x) ? x : atan2(x, 1);
}

/* sqrt(1 - x^2) */
static pair other_side(double x) {
    return __pair_sqrt(add(exactly(1), exact_product(x, -x)));
}

double asin(double x) {
    if (!(fabs(x) <= 1))
        return NOT_A_NUMBER;
    return is_tiny(x) ? x : copysign(angle(exactly(fabs(x)), other_side(x), 0), x);
}

double acos(double x) {
    return fabs(x) <= 1 ? angle(other_side(x), exactly(fabs(x)), x < 0) : NOT_A_NUMBER;
}

/* Plain doubles have bits enough for a float, and a float division is enough to choose the eighth. */
static float anglef(double y, double x) {
    int steep = fabs(y) > fabs(x);
    double rise = fabs(steep ? x : y), run = fabs(steep ? y : x), result = 0;
    if (rise > 0) {
        int n = (int)fminf((float)rise / (float)run * 8 + 0.5f, 8);
        double c = 0.125f * (float)n, u = fma(-c, run, rise) / fma(c, rise, run), z = u * u;
        result = eighths[n].hi + fma(u * z, polynomial(z, terms, 4), u);
    }
    result = steep ? M_PI_2 - result : result;
    return (float)copysign(signbit(x) ? M_PI - result : result, y);
}

float atan2f(float y, float x) {
    return anglef(y, x);
}

float atanf(float x) {
    return anglef(x, 1);
}

float asinf(float x) {
    return fabsf(x) > 1 ? NAN : anglef(x, sqrt(fma(-x, x, 1)));
}

float acosf(float x) {
    return fabsf(x) > 1 ? NAN : anglef(sqrt(fma(-x, x, 1)), x);
}
