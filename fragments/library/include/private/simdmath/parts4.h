/* Taking four floats apart, putting them together, rounding and comparing them. Float arithmetic
   always truncates, so the functions that round in the current direction do too. */
#ifndef _PRIVATE_SIMDMATH_PARTS4_H
#define _PRIVATE_SIMDMATH_PARTS4_H

#include <simdmath.h>

/* 0 for zero and denormals. */
static inline vec_int4 __biased_exponent4(vec_float4 __x) {
    return spu_and(spu_rlmask((vec_int4)__x, -23), 0xFF);
}

static inline vec_float4 __with_exponent4(vec_float4 __x, vec_int4 __biased) {
    return spu_sel(__x, (vec_float4)spu_sl(__biased, 23), spu_splats(0x7F800000u));
}

static inline vec_uint4 _is0denormf4(vec_float4 __x) {
    return spu_cmpeq(__biased_exponent4(__x), 0);
}

static inline vec_uint4 _isnormalf4(vec_float4 __x) {
    return ~_is0denormf4(__x);
}

/* Every float is a number, even with exponent 255. */
static inline vec_uint4 _isnanf4(vec_float4 __x) {
    return (void)__x, spu_splats(0u);
}

static inline vec_uint4 _isinff4(vec_float4 __x) {
    return _isnanf4(__x);
}

static inline vec_uint4 _isfinitef4(vec_float4 __x) {
    return ~_isnanf4(__x);
}

static inline vec_uint4 _isunorderedf4(vec_float4 __x, vec_float4 __y) {
    return _isnanf4(__x) | _isnanf4(__y);
}

static inline vec_uint4 _signbitf4(vec_float4 __x) {
    return spu_rlmaska((vec_uint4)__x, -31);
}

static inline vec_int4 _fpclassifyf4(vec_float4 __x) {
    vec_uint4 __zero = spu_cmpeq((vec_uint4)fabsf4(__x), 0u);
    vec_int4 __small = spu_sel(spu_splats(FP_SUBNORMAL), spu_splats(FP_ZERO), __zero);
    return spu_sel(spu_splats(FP_NORMAL), __small, _is0denormf4(__x));
}

static inline vec_uint4 _isequalf4(vec_float4 __x, vec_float4 __y) {
    return spu_cmpeq(__x, __y);
}

static inline vec_uint4 _isgreaterf4(vec_float4 __x, vec_float4 __y) {
    return spu_cmpgt(__x, __y);
}

static inline vec_uint4 _isgreaterequalf4(vec_float4 __x, vec_float4 __y) {
    return ~spu_cmpgt(__y, __x);
}

static inline vec_uint4 _islessf4(vec_float4 __x, vec_float4 __y) {
    return spu_cmpgt(__y, __x);
}

static inline vec_uint4 _islessequalf4(vec_float4 __x, vec_float4 __y) {
    return ~spu_cmpgt(__x, __y);
}

static inline vec_uint4 _islessgreaterf4(vec_float4 __x, vec_float4 __y) {
    return ~spu_cmpeq(__x, __y);
}

static inline vec_int4 _ilogbf4(vec_float4 __x) {
    return spu_sel(spu_add(__biased_exponent4(__x), -127), spu_splats(FP_ILOGB0), _is0denormf4(__x));
}

static inline vec_float4 _logbf4(vec_float4 __x) {
    return spu_or(spu_convtf(_ilogbf4(__x), 0), (vec_float4)_is0denormf4(__x));
}

static inline vec_float4 _frexpf4(vec_float4 __x, vec_int4 *__exponent) {
    vec_uint4 __zero = _is0denormf4(__x);
    *__exponent = spu_andc(spu_add(__biased_exponent4(__x), -126), (vec_int4)__zero);
    return spu_sel(__with_exponent4(__x, spu_splats(126)), __copysign4(__F4(0), __x), __zero);
}

static inline vec_float4 _ldexpf4(vec_float4 __x, vec_int4 __n) {
    vec_int4 __old = __biased_exponent4(__x);
    vec_uint4 __overflows = spu_cmpgt(__n, spu_sub(255, __old));
    vec_uint4 __vanishes = spu_or(spu_cmpgt(spu_sub(1, __old), __n), _is0denormf4(__x));
    vec_float4 __size = spu_or(__with_exponent4(__x, spu_add(__old, __n)), (vec_float4)__overflows);
    return __copysign4(spu_andc(__size, (vec_float4)__vanishes), __x);
}

static inline vec_float4 _scalbnf4(vec_float4 __x, vec_int4 __n) {
    return _ldexpf4(__x, __n);
}

static inline vec_float4 _modff4(vec_float4 __x, vec_float4 *__whole) {
    *__whole = __copysign4(__trunc4(__x), __x);
    return __copysign4(__x - *__whole, __x);
}

/* The neighbours of zero are the least normal numbers. */
static inline vec_float4 _nextafterf4(vec_float4 __x, vec_float4 __towards) {
    vec_uint4 __shrinks = spu_xor(spu_cmpgt(__x, __towards), _signbitf4(__x));
    vec_float4 __next = (vec_float4)spu_add((vec_uint4)__x, spu_or(__shrinks, 1u));
    __next = spu_sel(__next, __copysign4(__F4(0), __x), _is0denormf4(__next));
    __next = spu_sel(__next, __copysign4(__F4(0x1p-126), __towards), _is0denormf4(__x));
    return spu_sel(__next, __towards, spu_cmpeq(__x, __towards));
}

static inline vec_float4 _fdimf4(vec_float4 __x, vec_float4 __y) {
    return fmaxf4(__x - __y, __F4(0));
}

/* The remainder by 8y keeps the quotient's last three bits. Each subtraction is exact. */
static inline vec_float4 _remquof4(vec_float4 __x, vec_float4 __y, vec_int4 *__quotient) {
    vec_float4 __unit = fabsf4(__y), __rest = fabsf4(__x);
    vec_uint4 __vast = spu_cmpgt(__biased_exponent4(__y), 252);
    __rest = fmodf4(__rest, spu_andc(__unit * __F4(8), (vec_float4)__vast));
    __rest = spu_sel(__rest, fabsf4(__x), __vast);
    vec_uint4 __times = spu_splats(0u);
    for (int __bit = 4; __bit > 0; __bit >>= 1) {
        vec_float4 __less = spu_nmsub(__unit, __F4(__bit), __rest);
        vec_uint4 __fits = _isgreaterequalf4(__less, __F4(0));
        __fits = spu_andc(__fits, spu_cmpgt(__unit * __F4(__bit), __rest));
        __rest = spu_sel(__rest, __less, __fits);
        __times = spu_or(__times, spu_and(__fits, (unsigned)__bit));
    }
    vec_uint4 __odd = spu_cmpeq(spu_and(__times, 1u), 1u);
    vec_uint4 __up = spu_or(spu_cmpgt(__rest + __rest, __unit), spu_and(spu_cmpeq(__rest + __rest, __unit), __odd));
    vec_uint4 __negative = _signbitf4(spu_xor(__x, __y));
    *__quotient = (vec_int4)spu_sub(spu_xor(spu_and(spu_sub(__times, __up), 7u), __negative), __negative);
    return spu_xor(spu_sel(__rest, __rest - __unit, __up), __copysign4(__F4(0), __x));
}

static inline vec_float4 _remainderf4(vec_float4 __x, vec_float4 __y) {
    vec_int4 __quotient;
    return _remquof4(__x, __y, &__quotient);
}

static inline vec_float4 _rintf4(vec_float4 __x) {
    return __trunc4(__x);
}

static inline vec_float4 _nearbyintf4(vec_float4 __x) {
    return __trunc4(__x);
}

static inline vec_int4 _irintf4(vec_float4 __x) {
    return spu_convts(__x, 0);
}

static inline vec_int4 _iroundf4(vec_float4 __x) {
    return spu_convts(roundf4(__x), 0);
}

static inline llroundf4_t _llrintf4(vec_float4 __x) {
    return (llroundf4_t){{{(long long)__x[0], (long long)__x[1]}, {(long long)__x[2], (long long)__x[3]}}};
}

static inline llroundf4_t _llroundf4(vec_float4 __x) {
    return _llrintf4(roundf4(__x));
}

#endif
