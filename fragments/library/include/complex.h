/* Complex numbers: their parts, their magnitude and angle, and the exponential. */
#ifndef _COMPLEX_H
#define _COMPLEX_H

#include <math.h>

#define complex _Complex
#define _Complex_I 1.0iF
#define I _Complex_I

#define __SPU_COMPLEX(type, f) \
    static inline type complex __spu_complex##f(type __re, type __im) { \
        type complex __z; \
        __real__ __z = __re, __imag__ __z = __im; \
        return __z; \
    } \
    static inline type creal##f(type complex __z) { return __real__ __z; } \
    static inline type cimag##f(type complex __z) { return __imag__ __z; } \
    static inline type complex conj##f(type complex __z) { return ~__z; } \
    static inline type cabs##f(type complex __z) { return hypot##f(__real__ __z, __imag__ __z); } \
    static inline type carg##f(type complex __z) { return atan2##f(__imag__ __z, __real__ __z); } \
    static inline type complex cexp##f(type complex __z) { \
        return exp(__real__ __z) * __spu_complex(cos(__imag__ __z), sin(__imag__ __z)); \
    }

__SPU_COMPLEX(double, )
__SPU_COMPLEX(float, f)
__SPU_COMPLEX(long double, l)

#define CMPLX __spu_complex
#define CMPLXF __spu_complexf
#define CMPLXL __spu_complexl

#endif
