/* The functions of two doubles that simdmath.h does not have inline. Most are those of math.h, lane by lane. */
#ifndef _PRIVATE_SIMDMATH_DOUBLE2_H
#define _PRIVATE_SIMDMATH_DOUBLE2_H

#include <simdmath.h>

#define __D2_UNARY(name) \
    static inline vec_double2 _##name##d2(vec_double2 __x) { \
        return (vec_double2){name(__x[0]), name(__x[1])}; \
    }
#define __D2_BINARY(name) \
    static inline vec_double2 _##name##d2(vec_double2 __x, vec_double2 __y) { \
        return (vec_double2){name(__x[0], __y[0]), name(__x[1], __y[1])}; \
    }
#define __D2_INTEGER(name) \
    static inline vec_llong2 _##name##d2(vec_double2 __x) { \
        return (vec_llong2){name(__x[0]), name(__x[1])}; \
    }
#define __D2_CLASS(name) \
    static inline vec_ullong2 _##name##d2(vec_double2 __x) { \
        return (vec_ullong2){name(__x[0]) ? ~0ULL : 0, name(__x[1]) ? ~0ULL : 0}; \
    }
#define __D2_COMPARISON(name) \
    static inline vec_ullong2 _##name##d2(vec_double2 __x, vec_double2 __y) { \
        return (vec_ullong2){name(__x[0], __y[0]) ? ~0ULL : 0, name(__x[1], __y[1]) ? ~0ULL : 0}; \
    }

__D2_UNARY(asin) __D2_UNARY(acos) __D2_UNARY(atan) __D2_UNARY(exp2) __D2_UNARY(log2)
__D2_UNARY(log10) __D2_UNARY(cbrt) __D2_UNARY(expm1) __D2_UNARY(log1p) __D2_UNARY(logb)
__D2_UNARY(sinh) __D2_UNARY(cosh) __D2_UNARY(tanh) __D2_UNARY(asinh) __D2_UNARY(acosh)
__D2_UNARY(atanh) __D2_UNARY(erf) __D2_UNARY(erfc) __D2_UNARY(lgamma) __D2_UNARY(tgamma)
__D2_BINARY(fmin) __D2_BINARY(fmax) __D2_BINARY(fmod) __D2_BINARY(hypot)
__D2_BINARY(atan2) __D2_BINARY(fdim) __D2_BINARY(remainder) __D2_BINARY(nextafter)
__D2_INTEGER(ilogb) __D2_INTEGER(fpclassify) __D2_INTEGER(llround)
__D2_CLASS(isnan) __D2_CLASS(isinf) __D2_CLASS(isfinite) __D2_CLASS(isnormal) __D2_CLASS(signbit)
__D2_COMPARISON(isgreater) __D2_COMPARISON(isgreaterequal) __D2_COMPARISON(isless)
__D2_COMPARISON(islessequal) __D2_COMPARISON(islessgreater) __D2_COMPARISON(isunordered)

static inline vec_ullong2 _isequald2(vec_double2 __x, vec_double2 __y) {
    return spu_cmpeq(__x, __y);
}

static inline vec_ullong2 _is0denormd2(vec_double2 __x) {
    return spu_cmpabsgt(spu_splats(0x1p-1022), __x);
}

static inline vec_double2 _copysignd2(vec_double2 __x, vec_double2 __sign) {
    return spu_sel(__x, __sign, spu_splats(1ULL << 63));
}

static inline vec_double2 _negated2(vec_double2 __x) {
    return spu_xor(__x, (vec_double2)spu_splats(1ULL << 63));
}

static inline vec_double2 _fmad2(vec_double2 __x, vec_double2 __y, vec_double2 __z) {
    return spu_madd(__x, __y, __z);
}

/* Each lane has a rounding direction of its own. From 2^52 on, there is no fraction. */
static inline vec_double2 _rintd2(vec_double2 __x) {
    vec_ullong2 __small = spu_cmpabsgt(spu_splats(0x1p52), __x);
    vec_double2 __shift = _copysignd2(spu_and(spu_splats(0x1p52), (vec_double2)__small), __x);
    return _copysignd2(__x + __shift - __shift, __x);
}

static inline vec_double2 _nearbyintd2(vec_double2 __x) {
    return _rintd2(__x);
}

static inline vec_llong2 _llrintd2(vec_double2 __x) {
    vec_double2 __whole = _rintd2(__x);
    return (vec_llong2){(long long)__whole[0], (long long)__whole[1]};
}

static inline void _sincosd2(vec_double2 __x, vec_double2 *__sin, vec_double2 *__cos) {
    *__sin = sind2(__x), *__cos = cosd2(__x);
}

static inline vec_double2 _modfd2(vec_double2 __x, vec_double2 *__whole) {
    double __first, __second;
    vec_double2 __fraction = {modf(__x[0], &__first), modf(__x[1], &__second)};
    *__whole = (vec_double2){__first, __second};
    return __fraction;
}

static inline vec_double2 _frexpd2(vec_double2 __x, vec_llong2 *__exponent) {
    int __first, __second;
    vec_double2 __mantissa = {frexp(__x[0], &__first), frexp(__x[1], &__second)};
    *__exponent = (vec_llong2){__first, __second};
    return __mantissa;
}

static inline vec_double2 _remquod2(vec_double2 __x, vec_double2 __y, vec_llong2 *__quotient) {
    int __first, __second;
    vec_double2 __rest = {remquo(__x[0], __y[0], &__first), remquo(__x[1], __y[1], &__second)};
    *__quotient = (vec_llong2){__first, __second};
    return __rest;
}

static inline double __ldexp_long(double __x, long long __n) {
    return ldexp(__x, __n > 4000 ? 4000 : __n < -4000 ? -4000 : (int)__n);
}

static inline vec_double2 _ldexpd2(vec_double2 __x, vec_llong2 __n) {
    return (vec_double2){__ldexp_long(__x[0], __n[0]), __ldexp_long(__x[1], __n[1])};
}

static inline vec_double2 _scalbllnd2(vec_double2 __x, vec_llong2 __n) {
    return _ldexpd2(__x, __n);
}

#endif
