/* The floating-point environment, with newlib's names and values. Doubles have a rounding direction
   for each lane, and floats always truncate. Each lane has flags of its own; a scalar's are lane 0's. */
#ifndef _FENV_H
#define _FENV_H

#include <spu_intrinsics.h>

/* The flags, with the two rounding directions above them. */
typedef unsigned fenv_t;
typedef unsigned fexcept_t;

/* Bits 11-10 or 9-8 say which lane is meant, so that one call can set both. */
#define FE_TONEAREST 0xC00
#define FE_TOWARDZERO 0xC04
#define FE_UPWARD 0xC08
#define FE_DOWNWARD 0xC0C
#define FE_TONEAREST_1 0x300
#define FE_TOWARDZERO_1 0x301
#define FE_UPWARD_1 0x302
#define FE_DOWNWARD_1 0x303

#define FE_OVERFLOW_SNGL 0x08000000
#define FE_UNDERFLOW_SNGL 0x04000000
#define FE_DIFF_SNGL 0x02000000
#define FE_DIVBYZERO_SNGL 0x00000040
#define FE_OVERFLOW_SNGL_1 0x00040000
#define FE_UNDERFLOW_SNGL_1 0x00020000
#define FE_DIFF_SNGL_1 0x00010000
#define FE_DIVBYZERO_SNGL_1 0x00000020
#define FE_OVERFLOW_SNGL_2 0x00000200
#define FE_UNDERFLOW_SNGL_2 0x00000100
#define FE_DIFF_SNGL_2 0x00000080
#define FE_DIVBYZERO_SNGL_2 0x00000010
#define FE_OVERFLOW_SNGL_3 0x00000004
#define FE_UNDERFLOW_SNGL_3 0x00000002
#define FE_DIFF_SNGL_3 0x00000001
#define FE_DIVBYZERO_SNGL_3 0x00000008

#define FE_OVERFLOW_DBL 0x01000000
#define FE_UNDERFLOW_DBL 0x00800000
#define FE_INEXACT_DBL 0x00400000
#define FE_INVALID_DBL 0x00200000
#define FE_NC_NAN_DBL 0x00100000
#define FE_NC_DENORM_DBL 0x00080000
#define FE_OVERFLOW_DBL_1 0x00008000
#define FE_UNDERFLOW_DBL_1 0x00004000
#define FE_INEXACT_DBL_1 0x00002000
#define FE_INVALID_DBL_1 0x00001000
#define FE_NC_NAN_DBL_1 0x00000800
#define FE_NC_DENORM_DBL_1 0x00000400

/* These cover every lane. */
#define FE_OVERFLOW 0x09048204
#define FE_UNDERFLOW 0x04824102
#define FE_DIVBYZERO 0x00000078
#define FE_INEXACT 0x00402000
#define FE_INVALID 0x00201000
#define FE_NC_NAN 0x00100800
#define FE_NC_DENORM 0x00080400
#define FE_ALL_EXCEPT 0x0FFFFFFF

extern const fenv_t __fe_default;
#define FE_DFL_ENV (&__fe_default)

/* Where the parts of each word of the FPSCR lie in a fenv_t: how far its low three bits move left, and
   how far those from bit 8 on. */
#define __FE_LOW_SHIFTS ((vec_uint4){25, 16, 7, 0})
#define __FE_HIGH_SHIFTS ((vec_uint4){28, 19, 10, 3})
#define __FE_HIGH_MASKS ((vec_uint4){0xF, 0x3F, 0x3F, 0xF})

__SPU_INLINE fenv_t __fe_read(void) {
    vec_uint4 __fpscr = spu_mffpscr(), __high = spu_and(spu_rlmask(__fpscr, -8), __FE_HIGH_MASKS);
    return spu_orx(spu_or(spu_sl(spu_and(__fpscr, 7u), __FE_LOW_SHIFTS), spu_sl(__high, __FE_HIGH_SHIFTS)))[0];
}

__SPU_INLINE void __fe_write(fenv_t __env) {
    vec_uint4 __all = spu_splats(__env), __high = spu_and(__all >> __FE_HIGH_SHIFTS, __FE_HIGH_MASKS);
    spu_mtfpscr(spu_or(spu_and(__all >> __FE_LOW_SHIFTS, 7u), spu_sl(__high, 8)));
}

/* These are inline so that the compiler sees the FPSCR in use, and keeps arithmetic in its place. */
#ifndef __SPU_FENV_LINKAGE
#define __SPU_FENV_LINKAGE extern inline __attribute__((__gnu_inline__, __always_inline__))
#endif

__SPU_FENV_LINKAGE int fetestexcept(int __flags) {
    return __fe_read() & __flags & FE_ALL_EXCEPT;
}

__SPU_FENV_LINKAGE void feclearexcept(int __flags) {
    __fe_write(__fe_read() & ~(__flags & FE_ALL_EXCEPT));
}

__SPU_FENV_LINKAGE void feraiseexcept(int __flags) {
    __fe_write(__fe_read() | (__flags & FE_ALL_EXCEPT));
}

__SPU_FENV_LINKAGE void fegetexceptflag(fexcept_t *__saved, int __flags) {
    *__saved = __fe_read() & __flags & FE_ALL_EXCEPT;
}

__SPU_FENV_LINKAGE void fesetexceptflag(const fexcept_t *__saved, int __flags) {
    fenv_t __changed = __flags & FE_ALL_EXCEPT;
    __fe_write((__fe_read() & ~__changed) | (*__saved & __changed));
}

/* That of lane 0. */
__SPU_FENV_LINKAGE int fegetround(void) {
    return FE_TONEAREST | (__fe_read() >> 28 & 0xC);
}

/* Gives 0, or 1 if that is no direction. */
__SPU_FENV_LINKAGE int fesetround(int __direction) {
    unsigned __lanes = (unsigned)__direction >> 8, __modes = __direction & 0xFF;
    if ((__lanes != 0xC && __lanes != 0x3 && __lanes != 0xF) || __modes & ~__lanes)
        return 1;
    __fe_write((__fe_read() & ~(__lanes << 28)) | __modes << 28);
    return 0;
}

__SPU_FENV_LINKAGE void fegetenv(fenv_t *__env) {
    *__env = __fe_read();
}

__SPU_FENV_LINKAGE void fesetenv(const fenv_t *__env) {
    __fe_write(*__env);
}

__SPU_FENV_LINKAGE int feholdexcept(fenv_t *__env) {
    *__env = __fe_read();
    __fe_write(*__env & ~FE_ALL_EXCEPT);
    return 0;
}

__SPU_FENV_LINKAGE void feupdateenv(const fenv_t *__env) {
    __fe_write(*__env | (__fe_read() & FE_ALL_EXCEPT));
}

#endif
