/* Mathematics on vectors. The commonest functions are inline here, and the rest are in the library.
   Each is also inline as _NAME, in simdmath/NAME.h. */
#ifndef _SIMDMATH_H
#define _SIMDMATH_H

#include <math.h>
#include <spu_intrinsics.h>

#define __F4(value) spu_splats((float)(value))

static inline vec_float4 fabsf4(vec_float4 __x) {
    return __copysign4(__x, __F4(0));
}

static inline vec_float4 negatef4(vec_float4 __x) {
    return spu_xor(__x, (vec_float4)spu_splats(0x80000000u));
}

static inline vec_float4 copysignf4(vec_float4 __x, vec_float4 __sign) {
    return __copysign4(__x, __sign);
}

static inline vec_float4 fminf4(vec_float4 __x, vec_float4 __y) {
    return spu_sel(__x, __y, spu_cmpgt(__x, __y));
}

static inline vec_float4 fmaxf4(vec_float4 __x, vec_float4 __y) {
    return spu_sel(__x, __y, spu_cmpgt(__y, __x));
}

static inline vec_float4 fmaf4(vec_float4 __x, vec_float4 __y, vec_float4 __z) {
    return spu_madd(__x, __y, __z);
}

static inline vec_float4 truncf4(vec_float4 __x) {
    return __trunc4(__x);
}

static inline vec_float4 floorf4(vec_float4 __x) {
    return __floor4(__x);
}

static inline vec_float4 ceilf4(vec_float4 __x) {
    return __ceil4(__x);
}

/* Addition truncates, so adding a half never carries too far. */
static inline vec_float4 roundf4(vec_float4 __x) {
    return __trunc4(__x + __copysign4(__F4(0.5), __x));
}

static inline vec_float4 divf4(vec_float4 __x, vec_float4 __y) {
    return __x / __y;
}

static inline vec_float4 recipf4(vec_float4 __x) {
    return __F4(1) / __x;
}

static inline vec_float4 sqrtf4(vec_float4 __x) {
    return __sqrt4(__x);
}

static inline vec_float4 rsqrtf4(vec_float4 __x) {
    vec_float4 __y = spu_rsqrte(__x);
    return spu_madd(spu_nmsub(fabsf4(__x) * __y, __y, __F4(1)), __F4(0.5) * __y, __y);
}

/* Sides whose squares would overflow or flush to zero are scaled first. */
static inline vec_float4 hypotf4(vec_float4 __x, vec_float4 __y) {
    vec_float4 __side = spu_sel(__x, __y, spu_cmpabsgt(__y, __x));
    vec_uint4 __huge = spu_cmpabsgt(__side, __F4(0x1p40)), __tiny = spu_cmpabsgt(__F4(0x1p-40), __side);
    vec_float4 __scale = spu_sel(spu_sel(__F4(1), __F4(0x1p-80), __huge), __F4(0x1p80), __tiny);
    vec_float4 __back = spu_sel(spu_sel(__F4(1), __F4(0x1p80), __huge), __F4(0x1p-80), __tiny);
    __x *= __scale, __y *= __scale;
    return __sqrt4(__x * __x + __y * __y) * __back;
}

/* Each round takes off a multiple of y that has at most 20 bits, so that the rest is exact. */
static inline vec_float4 fmodf4(vec_float4 __x, vec_float4 __y) {
    vec_uint4 __divides = spu_cmpabsgt(__y, __F4(0)), __far;
    vec_float4 __rest = __x;
    do {
        vec_int4 __gap = spu_sub((vec_int4)fabsf4(__rest), (vec_int4)fabsf4(__y));
        __far = spu_and(spu_cmpgt(__gap, 20 << 23), __divides);
        vec_uint4 __octaves = spu_and(spu_and((vec_uint4)spu_add(__gap, -19 * (1 << 23)), 0x7F800000u), __far);
        vec_float4 __unit = (vec_float4)spu_add((vec_uint4)__y, __octaves);
        /* Near 1, no step of the division overflows or flushes to zero. */
        vec_uint4 __shift = spu_sub(spu_and((vec_uint4)__unit, 0x7F800000u), (vec_uint4)__F4(1));
        vec_float4 __top = (vec_float4)spu_sub((vec_uint4)__rest, __shift);
        vec_float4 __times = __trunc4(__top / (vec_float4)spu_sub((vec_uint4)__unit, __shift));
        __rest = spu_sel(spu_nmsub(__times, __unit, __rest), __rest, spu_cmpabsgt(__unit, __rest));
    } while (__builtin_expect(spu_extract(spu_gather(__far), 0), 0));
    return __copysign4(__rest, __x);
}

/* Taylor series, once the nearest multiple of pi/2 is taken off. For magnitudes up to about 1e5. */
static inline void sincosf4(vec_float4 __x, vec_float4 *__sin, vec_float4 *__cos) {
    vec_float4 __turns = roundf4(__x * __F4(M_2_PI));
    vec_float4 __r = spu_nmsub(__turns, __F4(0x1.921fb6p0), __x);
    __r = spu_nmsub(__turns, __F4(-0x1.777a5cp-25), __r);
    __r = spu_nmsub(__turns, __F4(-0x1.ee59dap-50), __r);
    vec_float4 __z = __r * __r;
    vec_float4 __s = __F4(-1.0 / 5040) + __z * __F4(1.0 / 362880);
    __s = __r + __r * __z * (__F4(-1.0 / 6) + __z * (__F4(1.0 / 120) + __z * __s));
    vec_float4 __c = __F4(-1.0 / 720) + __z * (__F4(1.0 / 40320) + __z * __F4(-1.0 / 3628800));
    __c = __F4(1) + __z * (__F4(-0.5) + __z * (__F4(1.0 / 24) + __z * __c));
    vec_uint4 __quadrant = (vec_uint4)spu_convts(__turns, 0);
    vec_uint4 __odd = spu_cmpeq(spu_and(__quadrant, 1u), 1u);
    vec_uint4 __sin_sign = spu_sl(spu_and(__quadrant, 2u), 30);
    vec_uint4 __cos_sign = spu_sl(spu_and(spu_add(__quadrant, 1u), 2u), 30);
    *__sin = spu_xor(spu_sel(__s, __c, __odd), (vec_float4)__sin_sign);
    *__cos = spu_xor(spu_sel(__c, __s, __odd), (vec_float4)__cos_sign);
}

static inline vec_float4 sinf4(vec_float4 __x) {
    vec_float4 __sin, __cos;
    sincosf4(__x, &__sin, &__cos);
    return __sin;
}

static inline vec_float4 cosf4(vec_float4 __x) {
    vec_float4 __sin, __cos;
    sincosf4(__x, &__sin, &__cos);
    return __cos;
}

static inline vec_float4 tanf4(vec_float4 __x) {
    vec_float4 __sin, __cos;
    sincosf4(__x, &__sin, &__cos);
    return __sin / __cos;
}

/* t + t^3/3 + t^5/5 + ... if z is t^2, or with alternating signs if z is -t^2; for |t| < 0.42. */
static inline vec_float4 __odd_series4(vec_float4 __t, vec_float4 __z) {
    vec_float4 __p = __F4(1.0 / 13) + __z * (__F4(1.0 / 15) + __z * __F4(1.0 / 17));
    __p = __F4(1.0 / 7) + __z * (__F4(1.0 / 9) + __z * (__F4(1.0 / 11) + __z * __p));
    return __t + __t * __z * (__F4(1.0 / 3) + __z * (__F4(1.0 / 5) + __z * __p));
}

static inline vec_float4 atan2f4(vec_float4 __y, vec_float4 __x) {
    vec_float4 __small = fminf4(fabsf4(__x), fabsf4(__y)), __large = fmaxf4(fabsf4(__x), fabsf4(__y));
    vec_uint4 __wide = spu_cmpgt(__small, __large * __F4(M_SQRT2 - 1));
    vec_float4 __t = spu_sel(__small, __small - __large, __wide) /
                     spu_sel(fmaxf4(__large, __F4(0x1p-126)), __small + __large, __wide);
    vec_float4 __angle = __odd_series4(__t, negatef4(__t * __t)) + spu_sel(__F4(0), __F4(M_PI_4), __wide);
    __angle = spu_sel(__angle, __F4(M_PI_2) - __angle, spu_cmpabsgt(__y, __x));
    __angle = spu_sel(__angle, __F4(M_PI) - __angle, spu_cmpgt(__F4(0), __x));
    return __copysign4(__angle, __y);
}

static inline vec_float4 atanf4(vec_float4 __x) {
    return atan2f4(__x, __F4(1));
}

static inline vec_float4 asinf4(vec_float4 __x) {
    return atan2f4(__x, __sqrt4(spu_nmsub(__x, __x, __F4(1))));
}

static inline vec_float4 acosf4(vec_float4 __x) {
    return atan2f4(__sqrt4(spu_nmsub(__x, __x, __F4(1))), __x);
}

/* e^r * 2^n, for |r| < 0.35 and a whole n. */
static inline vec_float4 __exp_scaled4(vec_float4 __r, vec_float4 __n) {
    vec_float4 __p = __F4(1.0 / 120) + __r * (__F4(1.0 / 720) + __r * __F4(1.0 / 5040));
    __p = __F4(0.5) + __r * (__F4(1.0 / 6) + __r * (__F4(1.0 / 24) + __r * __p));
    vec_int4 __biased = spu_convts(fminf4(fmaxf4(__n, __F4(-127)), __F4(128)) + __F4(127), 0);
    vec_float4 __result = (__F4(1) + (__r + __r * __r * __p)) * (vec_float4)spu_sl(__biased, 23);
    return spu_sel(__result, (vec_float4)spu_splats(0x7FFFFFFFu), spu_cmpgt(__n, __F4(128)));
}

static inline vec_float4 exp2f4(vec_float4 __x) {
    vec_float4 __n = roundf4(__x);
    return __exp_scaled4((__x - __n) * __F4(M_LN2), __n);
}

static inline vec_float4 expf4(vec_float4 __x) {
    vec_float4 __n = roundf4(__x * __F4(M_LOG2E));
    vec_float4 __r = spu_nmsub(__n, __F4(0x1.62e43p-1), __x);
    return __exp_scaled4(spu_nmsub(__n, __F4(-0x1.05c61p-29), __r), __n);
}

/* Splits x into m * 2^n with m near 1, and gives n * per_octave + log(m) * per_unit. */
static inline vec_float4 __log_scaled4(vec_float4 __x, vec_float4 __per_octave, vec_float4 __per_unit) {
    vec_int4 __n = spu_rlmaska(spu_sub((vec_int4)__x, (vec_int4)__F4(M_SQRT1_2)), -23);
    vec_float4 __m = (vec_float4)spu_sub((vec_int4)__x, spu_sl(__n, 23));
    vec_float4 __s = (__m - __F4(1)) / (__m * __F4(0.5) + __F4(0.5));
    vec_float4 __log = __odd_series4(__s, __s * __s * __F4(0.25));
    vec_float4 __result = spu_madd(spu_convtf(__n, 0), __per_octave, __log * __per_unit);
    return spu_sel((vec_float4)spu_splats(0xFFFFFFFFu), __result, spu_cmpgt(__x, __F4(0)));
}

static inline vec_float4 logf4(vec_float4 __x) {
    return __log_scaled4(__x, __F4(M_LN2), __F4(1));
}

static inline vec_float4 log2f4(vec_float4 __x) {
    return __log_scaled4(__x, __F4(1), __F4(M_LOG2E));
}

static inline vec_float4 log10f4(vec_float4 __x) {
    return __log_scaled4(__x, __F4(M_LN2 / M_LN10), __F4(M_LOG10E));
}

/* log2(x) for x > 0, to some 30 bits: the sum of the result and *low. With s = (m - 1) / (m + 1), that
   of the mantissa m is s * (2 + 2 s^2 / 3 + 2 s^4 / 5 + ...) / log(2). Each name that ends in _low is
   what truncation took from the one before it. */
static inline vec_float4 __log2_pair4(vec_float4 __x, vec_float4 *__low) {
    vec_int4 __octaves = spu_rlmaska(spu_sub((vec_int4)__x, (vec_int4)__F4(M_SQRT1_2)), -23);
    vec_float4 __m = (vec_float4)spu_sub((vec_int4)__x, spu_sl(__octaves, 23));
    vec_float4 __less = __m - __F4(1), __more = __m + __F4(1), __more_low = __m - (__more - __F4(1));
    vec_float4 __s = __less / __more;
    vec_float4 __s_low = spu_nmsub(__s, __more_low, spu_nmsub(__s, __more, __less)) * spu_re(__more);
    vec_float4 __z = __s * __s, __z_low = spu_madd(__s + __s, __s_low, spu_msub(__s, __s, __z));
    vec_float4 __p = __F4(M_LOG2E * 2 / 9) + __z * (__F4(M_LOG2E * 2 / 11) + __z * __F4(M_LOG2E * 2 / 13));
    __p = __F4(M_LOG2E * 2 / 3) + __z * (__F4(M_LOG2E * 2 / 5) + __z * (__F4(M_LOG2E * 2 / 7) + __z * __p));
    vec_float4 __first = __F4(0x1.715476p1), __w = spu_madd(__z, __p, __first);
    vec_float4 __w_low = spu_madd(__z, __p, __first - __w) + spu_madd(__z_low, __p, __F4(M_LOG2E * 2 - 0x1.715476p1));
    vec_float4 __log = spu_mul(__s, __w);
    vec_float4 __log_low = spu_msub(__s, __w, __log) + spu_madd(__s, __w_low, __s_low * __w);
    vec_float4 __whole = spu_convtf(__octaves, 0), __sum = __whole + __log;
    *__low = __whole - __sum + __log + __log_low;
    return __sum;
}

/* A negative x is meant to have a whole y. */
static inline vec_float4 powf4(vec_float4 __x, vec_float4 __y) {
    vec_float4 __low, __log = __log2_pair4(fabsf4(__x), &__low);
    __log = spu_sel((vec_float4)spu_splats(0xFFFFFFFFu), __log, spu_cmpabsgt(__x, __F4(0)));
    vec_float4 __n = roundf4(__y * __log), __fraction = spu_madd(__y, __low, spu_msub(__y, __log, __n));
    vec_uint4 __odd = spu_and(spu_sl((vec_uint4)spu_convts(__y, 0), 31), spu_cmpabsgt(__F4(0x1p24), __y));
    return spu_or(__exp_scaled4(__fraction * __F4(M_LN2), __n), spu_and(__x, (vec_float4)__odd));
}

#define __SPU_EACH_DOUBLE(name) \
    static inline vec_double2 name##d2(vec_double2 __x) { \
        return (vec_double2){name(__x[0]), name(__x[1])}; \
    }

__SPU_EACH_DOUBLE(fabs)
__SPU_EACH_DOUBLE(floor)
__SPU_EACH_DOUBLE(ceil)
__SPU_EACH_DOUBLE(trunc)
__SPU_EACH_DOUBLE(round)
__SPU_EACH_DOUBLE(sqrt)
__SPU_EACH_DOUBLE(sin)
__SPU_EACH_DOUBLE(cos)
__SPU_EACH_DOUBLE(tan)
__SPU_EACH_DOUBLE(exp)
__SPU_EACH_DOUBLE(log)

static inline vec_double2 divd2(vec_double2 __x, vec_double2 __y) {
    return __x / __y;
}

static inline vec_double2 recipd2(vec_double2 __x) {
    return spu_splats(1.0) / __x;
}

static inline vec_double2 rsqrtd2(vec_double2 __x) {
    return recipd2(sqrtd2(__x));
}

static inline vec_double2 powd2(vec_double2 __x, vec_double2 __y) {
    return (vec_double2){pow(__x[0], __y[0]), pow(__x[1], __y[1])};
}

typedef struct { vec_llong2 vll[2]; } llroundf4_t;
typedef struct { vec_int4 quot, rem; } divi4_t;
typedef struct { vec_uint4 quot, rem; } divu4_t;
typedef struct { vec_llong2 quot, rem; } lldivi2_t;
typedef struct { vec_ullong2 quot, rem; } lldivu2_t;

/* Each list is of functions of the type before it. A test gives all ones or 0 in each lane. */
__typeof__(fabsf4) rintf4, nearbyintf4, logbf4, cbrtf4, expm1f4, log1pf4, sinhf4, coshf4, tanhf4, asinhf4, acoshf4,
    atanhf4, erff4, erfcf4, lgammaf4, tgammaf4;
__typeof__(divf4) fdimf4, remainderf4, nextafterf4;
__typeof__(vec_uint4(vec_float4)) isnanf4, isinff4, isfinitef4, isnormalf4, is0denormf4, signbitf4;
__typeof__(vec_uint4(vec_float4, vec_float4)) isequalf4, isgreaterf4, isgreaterequalf4, islessf4, islessequalf4,
    islessgreaterf4, isunorderedf4;
__typeof__(vec_int4(vec_float4)) ilogbf4, fpclassifyf4, irintf4, iroundf4;
__typeof__(llroundf4_t(vec_float4)) llrintf4, llroundf4;
__typeof__(vec_float4(vec_float4, vec_int4)) ldexpf4, scalbnf4;
vec_float4 modff4(vec_float4, vec_float4 *), frexpf4(vec_float4, vec_int4 *), remquof4(vec_float4, vec_float4, vec_int4 *);

__typeof__(fabsd2) negated2, rintd2, nearbyintd2, logbd2, cbrtd2, exp2d2, expm1d2, log2d2, log10d2, log1pd2, asind2,
    acosd2, atand2, sinhd2, coshd2, tanhd2, asinhd2, acoshd2, atanhd2, erfd2, erfcd2, lgammad2, tgammad2;
__typeof__(divd2) copysignd2, fmind2, fmaxd2, fdimd2, fmodd2, remainderd2, nextafterd2, hypotd2, atan2d2;
__typeof__(vec_ullong2(vec_double2)) isnand2, isinfd2, isfinited2, isnormald2, is0denormd2, signbitd2;
__typeof__(vec_ullong2(vec_double2, vec_double2)) isequald2, isgreaterd2, isgreaterequald2, islessd2, islessequald2,
    islessgreaterd2, isunorderedd2;
__typeof__(vec_llong2(vec_double2)) ilogbd2, fpclassifyd2, llrintd2, llroundd2;
__typeof__(vec_double2(vec_double2, vec_llong2)) ldexpd2, scalbllnd2;
vec_double2 modfd2(vec_double2, vec_double2 *), frexpd2(vec_double2, vec_llong2 *),
    remquod2(vec_double2, vec_double2, vec_llong2 *), fmad2(vec_double2, vec_double2, vec_double2);
void sincosd2(vec_double2, vec_double2 *, vec_double2 *);

vec_int4 absi4(vec_int4), negatei4(vec_int4);
vec_llong2 llabsi2(vec_llong2), negatell2(vec_llong2);
divi4_t divi4(vec_int4, vec_int4);
divu4_t divu4(vec_uint4, vec_uint4);
lldivi2_t lldivi2(vec_llong2, vec_llong2);
lldivu2_t lldivu2(vec_ullong2, vec_ullong2);

#endif
