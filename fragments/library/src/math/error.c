/* The error function and its complement. The polynomials are Chebyshev fits, good to 63 bits. */

#include <private/libm.h>

/* erf(x) / x as a polynomial in x^2, for x up to 1/2. */
static const pair near_first[PAIRED_TERMS] = {
    {0x1.20dd750429b6dp+0, 0x1.1a70f6f39063dp-56},
    {-0x1.812746b0379e6p-2, -0x1.a2804cb75735fp-56},
    {0x1.ce2f21a042b29p-4, -0x1.c104f65d6964fp-59},
    {-0x1.b82ce3127f739p-6, -0x1.72c85ac802cafp-60},
};
static const double near_rest[] = {
    0x1.565bcd0aa6349p-8,   -0x1.c02db23d41138p-11, 0x1.f9a2a6635fe79p-14,
    -0x1.f4bb9f7301dedp-17, 0x1.b776442df3041p-20,  -0x1.39fb524e9c1f7p-23,
};

/* (1 + 2x) e^(x^2) erfc(x) as a polynomial in (x - 4) / (x + 4), for x from 1/2 to 28. */
static const pair far_first[PAIRED_TERMS] = {
    {0x1.3ba5916e9fd7fp+0, -0x1.aa13ddc3d6c60p-55},
    {-0x1.1df1ad154a28ep-3, -0x1.41da9cc4d769cp-57},
    {0x1.f7f5df66fd7afp-7, -0x1.ba40ff298253dp-61},
    {0x1.16ecefcfa539ep-4, 0x1.c645e2d023597p-60},
};
static const double far_rest[] = {
    -0x1.9ddb23c3e906ep-4,  0x1.7fee004e123d8p-4,   -0x1.0fb06dfe49e43p-4,  0x1.3079edf686180p-5,
    -0x1.09623884f6f33p-6,  0x1.49c6728507cedp-8,   -0x1.8d4a99f8e1195p-11, -0x1.a1df24798004cp-13,
    0x1.3be03d6974a4ap-13,  -0x1.9959675eea675p-16, -0x1.78845bcfdb3adp-17, 0x1.7f2a83b6f787fp-18,
    0x1.395e32dae2924p-22,  -0x1.bb34490220bd6p-21, 0x1.4b57365b768b8p-24,  0x1.dad8579df16dep-24,
    -0x1.5313af02c6ce7p-26, -0x1.f93d763641f71p-27, 0x1.4b285becdf595p-29,  0x1.a258258de60bbp-30,
};

static pair near_erf(double x) {
    return multiply(exactly(x), pair_polynomial(exact_product(x, x), near_first, near_rest, COUNT(near_rest)));
}

/* erfc(x) is the result * 2^*octaves. */
static pair far_erfc(double x, int *octaves) {
    pair ratio = divide(exact_sum(x, -4), exact_sum(x, 4));
    pair factor = divide(pair_polynomial(ratio, far_first, far_rest, COUNT(far_rest)), exact_sum(1, 2 * x));
    return multiply(factor, add(exactly(1), __pair_exp(exact_product(x, -x), octaves)));
}

/* whole - erfc(x), for x >= 1/2. */
static double less_erfc(double whole, double x) {
    if (x > 7)
        return whole;
    int octaves;
    pair rest = far_erfc(x, &octaves);
    return add(exactly(whole), scaled(rest, -power_of_two(octaves))).hi;
}

double erf(double x) {
    if (isnan(x) || is_zero(x))
        return x;
    /* The low half of so small a product would be denormal. */
    if (exponent_of(x) < -900)
        return ldexp(near_erf(ldexp(x, 200)).hi, -200);
    return fabs(x) < 0.5 ? near_erf(x).hi : copysign(less_erfc(1, fabs(x)), x);
}

double erfc(double x) {
    if (isnan(x))
        return x;
    if (fabs(x) < 0.5)
        return add(exactly(1), negated(near_erf(x))).hi;
    if (x < 0)
        return less_erfc(2, -x);
    if (x > 28)
        return 0;
    int octaves;
    double scaled_up = far_erfc(x, &octaves).hi;
    return ldexp(scaled_up, octaves);
}

FLOAT_VERSION(erf)
FLOAT_VERSION(erfc)
