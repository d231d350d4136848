/* The transcendental functions of four floats that simdmath.h does not have inline. */
#ifndef _PRIVATE_SIMDMATH_SERIES4_H
#define _PRIVATE_SIMDMATH_SERIES4_H

#include <simdmath.h>

/* x = result + *n * log(2), for a whole *n. */
static inline vec_float4 __less_octaves4(vec_float4 __x, vec_float4 *__n) {
    *__n = roundf4(__x * __F4(M_LOG2E));
    return spu_nmsub(*__n, __F4(-0x1.05c61p-29), spu_nmsub(*__n, __F4(0x1.62e43p-1), __x));
}

/* e^x / 2, which is in range where e^x may not be. */
static inline vec_float4 __half_exp4(vec_float4 __x) {
    vec_float4 __n, __r = __less_octaves4(__x, &__n);
    return __exp_scaled4(__r, __n - __F4(1));
}

/* Where |x| is so small that a function which starts x + O(x^2) is x, gives that. */
static inline vec_float4 __unless_tiny4(vec_float4 __x, vec_float4 __result) {
    return spu_sel(__result, __x, spu_cmpabsgt(__F4(0x1p-26), __x));
}

static inline vec_float4 _expm1f4(vec_float4 __x) {
    vec_float4 __n, __r = __less_octaves4(fminf4(fmaxf4(__x, __F4(-30)), __F4(90)), &__n);
    vec_float4 __p = __F4(1.0 / 720) + __r * (__F4(1.0 / 5040) + __r * __F4(1.0 / 40320));
    __p = __F4(0.5) + __r * (__F4(1.0 / 6) + __r * (__F4(1.0 / 24) + __r * (__F4(1.0 / 120) + __r * __p)));
    vec_float4 __rise = spu_madd(__r * __r, __p, __r);
    vec_float4 __half = (vec_float4)spu_sl(spu_add(spu_convts(fminf4(__n, __F4(129)), 0), 126), 23);
    vec_float4 __result = spu_madd(__half, __rise, __half - __F4(0.5)) * __F4(2);
    __result = spu_sel(__result, (vec_float4)spu_splats(0x7FFFFFFFu), spu_cmpgt(__n, __F4(129)));
    return __unless_tiny4(__x, __result);
}

/* 1 + x is (1 + f) * 2^n. What truncation takes from that sum is put back into f. */
static inline vec_float4 _log1pf4(vec_float4 __x) {
    vec_float4 __sum = __x + __F4(1), __lost = __x - (__sum - __F4(1));
    vec_int4 __n = spu_rlmaska(spu_sub((vec_int4)__sum, (vec_int4)__F4(M_SQRT1_2)), -23);
    vec_float4 __m = (vec_float4)spu_sub((vec_int4)__sum, spu_sl(__n, 23));
    vec_float4 __f = spu_sel(spu_madd(__lost * spu_re(__sum), __m, __m - __F4(1)), __x, spu_cmpeq(__n, 0));
    vec_float4 __s = __f / spu_madd(__f, __F4(0.5), __F4(1));
    vec_float4 __log = spu_madd(spu_convtf(__n, 0), __F4(M_LN2), __odd_series4(__s, __s * __s * __F4(0.25)));
    return __unless_tiny4(__x, spu_or(__log, (vec_float4)~spu_cmpgt(__x, __F4(-1))));
}

/* A third of a float's bits is near a third of its logarithm. Newton's steps start from there. */
static inline vec_float4 _cbrtf4(vec_float4 __x) {
    vec_uint4 __biased = spu_and(spu_rlmask((vec_uint4)__x, -23), 0xFFu);
    vec_uint4 __thirds = spu_rlmask(spu_mulo((vec_ushort8)spu_add(__biased, 2u), (unsigned short)21846), -16);
    vec_uint4 __octaves = spu_sl(spu_add(__thirds, -43u), 23);
    vec_float4 __m = (vec_float4)((vec_uint4)fabsf4(__x) - __octaves - __octaves - __octaves);
    vec_float4 __third = __F4(1.0 / 3), __bits = spu_convtf((vec_int4)__m, 23);
    vec_float4 __inverse = (vec_float4)spu_convts(spu_nmsub(__bits, __third, __F4(126.95 * 4 / 3)), 23);
    for (int __step = 0; __step < 2; __step++) {
        vec_float4 __error = spu_nmsub(__m * __inverse, __inverse * __inverse, __F4(1));
        __inverse = spu_madd(__error, __inverse * __third, __inverse);
    }
    vec_float4 __square = __inverse * __inverse, __root = __m * __square;
    __root = spu_madd(spu_nmsub(__root * __root, __root, __m), __square * __third, __root);
    __root = (vec_float4)spu_andc(spu_add((vec_uint4)__root, __octaves), spu_cmpeq(__biased, 0u));
    return __copysign4(__root, __x);
}

static inline vec_float4 _sinhf4(vec_float4 __x) {
    vec_float4 __half = __half_exp4(fabsf4(__x)), __z = __x * __x;
    vec_float4 __p = __F4(1.0 / 5040) + __z * (__F4(1.0 / 362880) + __z * __F4(1.0 / 39916800));
    vec_float4 __near = spu_madd(__x * __z, __F4(1.0 / 6) + __z * (__F4(1.0 / 120) + __z * __p), __x);
    return spu_sel(__near, __copysign4(__half - __F4(0.25) / __half, __x), spu_cmpgt(__z, __F4(1.5)));
}

static inline vec_float4 _coshf4(vec_float4 __x) {
    vec_float4 __half = __half_exp4(fabsf4(__x));
    return __half + __F4(0.25) / __half;
}

static inline vec_float4 _tanhf4(vec_float4 __x) {
    vec_float4 __rise = _expm1f4(fminf4(fabsf4(__x), __F4(10)) * __F4(2));
    vec_float4 __size = spu_sel(__rise / (__rise + __F4(2)), __F4(1), spu_cmpabsgt(__x, __F4(9)));
    return __unless_tiny4(__x, __copysign4(__size, __x));
}

/* log(1 + rise), or log(2x) where x is so large that those are the same. */
static inline vec_float4 __area4(vec_float4 __x, vec_float4 __rise) {
    vec_uint4 __vast = spu_cmpgt(__x, __F4(0x1p30));
    return _log1pf4(spu_sel(__rise, __x, __vast)) + spu_and(__F4(M_LN2), (vec_float4)__vast);
}

static inline vec_float4 _asinhf4(vec_float4 __x) {
    vec_float4 __size = fabsf4(__x), __root = __sqrt4(spu_madd(__x, __x, __F4(1)));
    return __copysign4(__area4(__size, spu_madd(__size, __size / (__root + __F4(1)), __size)), __x);
}

static inline vec_float4 _acoshf4(vec_float4 __x) {
    vec_float4 __less = __x - __F4(1);
    return __area4(__x, __less + __sqrt4(spu_madd(__less, __less, __less + __less)));
}

static inline vec_float4 _atanhf4(vec_float4 __x) {
    vec_float4 __size = fabsf4(__x), __far = _log1pf4((__size + __size) / (__F4(1) - __size)) * __F4(0.5);
    __far = spu_or(__far, (vec_float4)~spu_cmpgt(__F4(1), __size));
    return spu_sel(__odd_series4(__x, __x * __x), __copysign4(__far, __x), spu_cmpgt(__size, __F4(0.4)));
}

/* For x >= 0. The polynomial is a Chebyshev fit to (1 + 2x) e^(x^2) erfc(x) - 1. */
static inline vec_float4 __far_erfc4(vec_float4 __size) {
    vec_float4 __x = fminf4(__size, __F4(10)), __u = (__x - __F4(2)) / (__x + __F4(2));
    vec_float4 __p = __F4(-0.00125184416) + __u * (__F4(-0.000375897872) + __u * __F4(2.03195885e-05));
    __p = __F4(-0.00804855225) + __u * (__F4(0.00864051179) + __u * (__F4(0.00128473429) + __u * __p));
    __p = __F4(-0.16603127) + __u * (__F4(0.164053699) + __u * (__F4(-0.054206034) + __u * __p));
    __p = __F4(0.276978391) + __u * (__F4(-0.0927639181) + __u * __p);
    vec_float4 __square = spu_mul(__x, __x), __n, __r = __less_octaves4(negatef4(__square), &__n);
    vec_float4 __bell = __exp_scaled4(__r - spu_msub(__x, __x, __square), __n + __F4(64));
    return spu_madd(__bell, __p, __bell) / spu_madd(__x, __F4(2), __F4(1)) * __F4(0x1p-64);
}

/* The polynomial is a Chebyshev fit to erf(x) / x - 1, for |x| up to 1. */
static inline vec_float4 _erff4(vec_float4 __x) {
    vec_float4 __z = __x * __x;
    vec_float4 __p = __F4(0.00518908742) + __z * (__F4(-0.000801686429) + __z * __F4(7.87587506e-05));
    __p = __F4(-0.376126267) + __z * (__F4(0.112835947) + __z * (__F4(-0.026854212) + __z * __p));
    vec_float4 __far = spu_sel(__F4(1) - __far_erfc4(fabsf4(__x)), __F4(1), spu_cmpabsgt(__x, __F4(4)));
    vec_float4 __near = spu_madd(__x, __F4(0.128379166) + __z * __p, __x);
    return spu_sel(__near, __copysign4(__far, __x), spu_cmpgt(__z, __F4(1)));
}

static inline vec_float4 _erfcf4(vec_float4 __x) {
    vec_float4 __tail = __far_erfc4(fabsf4(__x));
    return spu_sel(__tail, __F4(2) - __tail, spu_cmpgt(__F4(0), __x));
}

/* These two need more bits than a float has, so they work in double precision, lane by lane. */

static inline vec_float4 _lgammaf4(vec_float4 __x) {
    return (vec_float4){lgammaf(__x[0]), lgammaf(__x[1]), lgammaf(__x[2]), lgammaf(__x[3])};
}

static inline vec_float4 _tgammaf4(vec_float4 __x) {
    return (vec_float4){tgammaf(__x[0]), tgammaf(__x[1]), tgammaf(__x[2]), tgammaf(__x[3])};
}

#endif
