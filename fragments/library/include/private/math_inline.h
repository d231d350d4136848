/* The functions of math.h that cost less than a call. The library has copies for code that declares
   them itself or takes an address, and a program may define its own. */
#ifndef _PRIVATE_MATH_INLINE_H
#define _PRIVATE_MATH_INLINE_H

#include <private/float4.h>

#ifndef __SPU_MATH_LINKAGE
#define __SPU_MATH_LINKAGE extern inline __attribute__((__gnu_inline__, __always_inline__))
#endif

__SPU_MATH_LINKAGE float fabsf(float __x) {
    return __builtin_fabsf(__x);
}

__SPU_MATH_LINKAGE double fabs(double __x) {
    return __builtin_fabs(__x);
}

__SPU_MATH_LINKAGE float copysignf(float __x, float __sign) {
    return __builtin_copysignf(__x, __sign);
}

__SPU_MATH_LINKAGE double copysign(double __x, double __sign) {
    return __builtin_copysign(__x, __sign);
}

__SPU_MATH_LINKAGE float fminf(float __x, float __y) {
    return __x > __y ? __y : __x;
}

__SPU_MATH_LINKAGE float fmaxf(float __x, float __y) {
    return __y > __x ? __y : __x;
}

__SPU_MATH_LINKAGE float fmaf(float __x, float __y, float __z) {
    return spu_extract(spu_madd(spu_promote(__x, 0), spu_promote(__y, 0), spu_promote(__z, 0)), 0);
}

__SPU_MATH_LINKAGE double fma(double __x, double __y, double __z) {
    return spu_extract(spu_madd(spu_promote(__x, 0), spu_promote(__y, 0), spu_promote(__z, 0)), 0);
}

__SPU_MATH_LINKAGE float sqrtf(float __x) {
    return spu_extract(__sqrt4(spu_promote(__x, 0)), 0);
}

__SPU_MATH_LINKAGE float truncf(float __x) {
    return spu_extract(__trunc4(spu_promote(__x, 0)), 0);
}

__SPU_MATH_LINKAGE float floorf(float __x) {
    return spu_extract(__floor4(spu_promote(__x, 0)), 0);
}

__SPU_MATH_LINKAGE float ceilf(float __x) {
    return spu_extract(__ceil4(spu_promote(__x, 0)), 0);
}

#endif
