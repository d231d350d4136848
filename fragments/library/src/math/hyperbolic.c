/* The hyperbolic functions and their inverses. */

#include <private/libm.h>

/* From here on, e^-x is lost in rounding beside e^x, and 1 beside x^2. */
#define LARGE 40
#define VAST 0x1p40

static double half_exp(double x) {
    return x < 1000 ? __exp_rounded(add(exactly(x), negated(LN_2))) : exp(x);
}

double sinh(double x) {
    if (is_tiny(x))
        return x;
    if (!(fabs(x) < LARGE))
        return copysign(half_exp(fabs(x)), x);
    pair rise = __pair_expm1(fabs(x));
    return copysign(0.5 * add(rise, divide(rise, add(rise, exactly(1)))).hi, x);
}

double cosh(double x) {
    if (!(fabs(x) < LARGE))
        return half_exp(fabs(x));
    pair power = add(__pair_expm1(fabs(x)), exactly(1));
    return 0.5 * add(power, divide(exactly(1), power)).hi;
}

double tanh(double x) {
    if (is_tiny(x) || isnan(x))
        return x;
    pair rise = __pair_expm1(2 * fmin(fabs(x), LARGE));
    return copysign(divide(rise, add(rise, exactly(2))).hi, x);
}

/* log(x + sqrt(x^2 + offset)), for x >= 0. */
static double area(double x, double offset) {
    if (exponent_of(x) == 1024)
        return x;
    if (x > VAST)
        return add(__pair_log(exactly(x)), LN_2).hi;
    return __pair_log(add(exactly(x), __pair_sqrt(add(exact_product(x, x), exactly(offset))))).hi;
}

double asinh(double x) {
    return exponent_of(x) < -28 ? x : copysign(area(fabs(x), 1), x);
}

double acosh(double x) {
    return x < 1 ? NOT_A_NUMBER : area(x, -1);
}

double atanh(double x) {
    if (!(fabs(x) < 1))
        return fabs(x) == 1 ? copysign(HUGE_VAL, x) : NOT_A_NUMBER;
    return exponent_of(x) < -28 ? x : 0.5 * __pair_log(divide(exact_sum(1, x), exact_sum(1, -x))).hi;
}

FLOAT_VERSION(sinh)
FLOAT_VERSION(cosh)
FLOAT_VERSION(tanh)
FLOAT_VERSION(asinh)
FLOAT_VERSION(acosh)
FLOAT_VERSION(atanh)
