/* Remainders, which are exact. */

#include <private/libm.h>

/* The remainder of the magnitudes by long division, and whether the quotient is odd. */
static double divide_magnitudes(double x, double y, int *odd) {
    *odd = 0;
    if (exponent_of(x) == 1024 || isnan(y) || is_zero(y))
        return NOT_A_NUMBER;
    if (to_bits(fabs(x)) < to_bits(fabs(y)))
        return fabs(x);
    int x_exponent, y_exponent;
    uint64_t rest = unpack(x, &x_exponent), divisor = unpack(y, &y_exponent);
    for (;; x_exponent--, rest <<= 1) {
        *odd = rest >= divisor;
        rest -= *odd ? divisor : 0;
        if (x_exponent == y_exponent)
            return ldexp((double)(int64_t)rest, y_exponent - 52);
    }
}

double fmod(double x, double y) {
    int odd;
    double rest = divide_magnitudes(x, y, &odd);
    return isnan(rest) ? rest : copysign(rest, x);
}

double remainder(double x, double y) {
    int odd;
    double rest = divide_magnitudes(x, y, &odd), to_go = fabs(y) - rest;
    if (rest > to_go || (rest == to_go && odd))
        rest = -to_go;
    return signbit(x) && !isnan(rest) ? -rest : rest;
}

/* Division truncates, so a quotient with all its whole bits leaves the exact remainder. */
float fmodf(float x, float y) {
    float quotient = x / y;
    if (y == 0 || fabsf(quotient) >= 0x1p23f)
        return (float)fmod(x, y);
    return copysignf(fmaf(-truncf(quotient), y, x), x);
}

FLOAT_VERSION_2(remainder)
