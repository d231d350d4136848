/* The functions of math.h that are seldom used, and are short in terms of the others. */

#define _GNU_SOURCE
#include <private/libm.h>

#define LN_10 ((pair){0x1.26bb1bbb55516p+1, -0x1.f48ad494ea3e9p-53})

/* The remainder by 8y keeps the quotient's last three bits. */
double remquo(double x, double y, int *quotient) {
    double rest = remainder(x, y);
    *quotient = 0;
    if (isnan(rest) || isinf(y))
        return rest;
    int octaves = -ilogb(y);
    double unit = ldexp(fabs(y), octaves), part = ldexp(fabs(fmod(x, ldexp(y, 3))), octaves);
    int times = (int)round((part - ldexp(signbit(x) ? -rest : rest, octaves)) / unit) & 7;
    *quotient = signbit(x) != signbit(y) ? -times : times;
    return rest;
}

float remquof(float x, float y, int *quotient) {
    return (float)remquo(x, y, quotient);
}

double scalbln(double x, long n) {
    return ldexp(x, n);
}

float scalblnf(float x, long n) {
    return ldexpf(x, n);
}

double nexttoward(double x, long double towards) {
    return nextafter(x, towards);
}

float nexttowardf(float x, long double towards) {
    if (isnan(towards) || x == towards)
        return (float)towards;
    return nextafterf(x, x < towards ? HUGE_VALF : -HUGE_VALF);
}

double exp10(double x) {
    return fabs(x) < 1000 ? __exp_rounded(multiply(exactly(x), LN_10)) : exp(x);
}

FLOAT_VERSION(exp10)

void sincos(double x, double *sine, double *cosine) {
    *sine = sin(x), *cosine = cos(x);
}

void sincosf(float x, float *sine, float *cosine) {
    *sine = sinf(x), *cosine = cosf(x);
}
