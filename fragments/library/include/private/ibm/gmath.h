/* Trigonometry under its names in IBM's libgmath, where a name's number is the bits of accuracy that
   it promises. All are the functions of simdmath.h, which have more. */
#ifndef _PRIVATE_IBM_GMATH_H
#define _PRIVATE_IBM_GMATH_H

#include <simdmath.h>

#define __GMATH(name, bits) \
    static inline vec_float4 _##name##bits##_v(vec_float4 __radians) { \
        return name##f4(__radians); \
    } \
    static inline float _##name##bits(float __radians) { \
        return name##f4(spu_splats(__radians))[0]; \
    }

__GMATH(sin, 8) __GMATH(sin, 14) __GMATH(sin, 18)
__GMATH(cos, 8) __GMATH(cos, 14) __GMATH(cos, 18)
__GMATH(tan, 8) __GMATH(tan, 14) __GMATH(tan, 18)

#endif
