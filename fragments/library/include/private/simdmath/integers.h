/* The functions of simdmath.h on integers. */
#ifndef _PRIVATE_SIMDMATH_INTEGERS_H
#define _PRIVATE_SIMDMATH_INTEGERS_H

#include <simdmath.h>

static inline vec_int4 _negatei4(vec_int4 __x) {
    return spu_sub(0, __x);
}

static inline vec_int4 _absi4(vec_int4 __x) {
    return spu_sel(_negatei4(__x), __x, spu_cmpgt(__x, 0));
}

static inline vec_llong2 _negatell2(vec_llong2 __x) {
    return (vec_llong2)-(vec_ullong2)__x;
}

static inline vec_llong2 _llabsi2(vec_llong2 __x) {
    return spu_sel(__x, _negatell2(__x), (vec_ullong2)(__x >> 63));
}

#define __DIVISION(name, type) \
    static inline name##_t _##name(type __x, type __y) { \
        type __quotient = __x / __y; \
        return (name##_t){__quotient, __x - __quotient * __y}; \
    }

__DIVISION(divi4, vec_int4)
__DIVISION(divu4, vec_uint4)
__DIVISION(lldivi2, vec_llong2)
__DIVISION(lldivu2, vec_ullong2)

#endif
