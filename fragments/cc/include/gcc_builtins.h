
/* The further built-ins that code written for GCC may count on. */

#define __builtin_inff() __FLT_MAX__

/* A call of one of these has the right type even if its header was not included. */
#define __spu_unary(n) \
    double __builtin_##n(double) __asm__(#n); float __builtin_##n##f(float) __asm__(#n "f");
#define __spu_binary(n, second, single) \
    double __builtin_##n(double, second) __asm__(#n); float __builtin_##n##f(float, single) __asm__(#n "f");
__spu_unary(acos) __spu_unary(acosh) __spu_unary(asin) __spu_unary(asinh) __spu_unary(atan)
__spu_unary(atanh) __spu_unary(cbrt) __spu_unary(cosh) __spu_unary(exp) __spu_unary(exp2)
__spu_unary(expm1) __spu_unary(log) __spu_unary(log10) __spu_unary(log1p) __spu_unary(log2)
__spu_unary(logb) __spu_unary(nearbyint) __spu_unary(rint) __spu_unary(round) __spu_unary(sinh)
__spu_unary(tan) __spu_unary(tanh) __spu_unary(trunc)
__spu_binary(atan2, double, float) __spu_binary(fdim, double, float) __spu_binary(fmax, double, float)
__spu_binary(fmin, double, float) __spu_binary(fmod, double, float) __spu_binary(hypot, double, float)
__spu_binary(nextafter, double, float) __spu_binary(remainder, double, float)
__spu_binary(frexp, int *, int *) __spu_binary(modf, double *, float *)
__spu_binary(ldexp, int, int) __spu_binary(scalbn, int, int)
#undef __spu_unary
#undef __spu_binary
double __builtin_fma(double, double, double) __asm__("fma");
float __builtin_fmaf(float, float, float) __asm__("fmaf");
long __builtin_lround(double) __asm__("lround"), __builtin_lroundf(float) __asm__("lroundf");
long __builtin_lrint(double) __asm__("lrint"), __builtin_lrintf(float) __asm__("lrintf");
#define __builtin_finite(x) __builtin_isfinite(x)
#define __builtin_finitef(x) __builtin_isfinite(x)
double __builtin_powi(double, int) __asm__("__powidf2");
float __builtin_powif(float, int) __asm__("__powisf2");
char *__builtin_stpcpy(char *, const char *) __asm__("stpcpy");
char *__builtin_strdup(const char *) __asm__("strdup");
void *__builtin_mempcpy(void *, const void *, __SIZE_TYPE__) __asm__("mempcpy");
int __builtin_vprintf(const char *, __builtin_va_list) __asm__("vprintf");
int __builtin_vsnprintf(char *, __SIZE_TYPE__, const char *, __builtin_va_list) __asm__("vsnprintf");

/* The stack, by its back chain. To name the link register as a clobber has the prologue save it. */
#define __builtin_frame_address(level) ({                                     \
        void *__frame;                                                        \
        __asm__("lr %0, $sp" : "=r"(__frame) : : "lr");                       \
        for (unsigned __left = (level); __left > 0; __left--)                 \
            __asm__("lqd %0, 0(%0)" : "+r"(__frame));                         \
        __frame;                                                              \
    })
#define __builtin_return_address(level) ({                                    \
        void *__address = __builtin_frame_address((level) + 1);               \
        __asm__("lqd %0, 16(%0)" : "+r"(__address));                          \
        __address;                                                            \
    })
#define __builtin_extract_return_addr(address) (address)
#define __builtin___clear_cache(start, end) ((void)(start), (void)(end), __builtin_si_sync())

/* Only its own SPU runs code on a local store, so these need no more than to stay in their places. */
#define __sync_synchronize() ({ __asm__("dsync"); })
#define __spu_sync(pointer, value, update, result) ({                         \
        __auto_type __at = (pointer);                                         \
        __auto_type __value = (value);                                        \
        __asm__("");                                                          \
        __auto_type __old = *__at;                                            \
        __typeof__(__old) __new = update;                                     \
        *__at = __new;                                                        \
        __asm__("");                                                          \
        result;                                                               \
    })
#define __sync_fetch_and_add(p, v) __spu_sync(p, v, __old + __value, __old)
#define __sync_fetch_and_sub(p, v) __spu_sync(p, v, __old - __value, __old)
#define __sync_fetch_and_or(p, v) __spu_sync(p, v, __old | __value, __old)
#define __sync_fetch_and_and(p, v) __spu_sync(p, v, __old & __value, __old)
#define __sync_fetch_and_xor(p, v) __spu_sync(p, v, __old ^ __value, __old)
#define __sync_fetch_and_nand(p, v) __spu_sync(p, v, ~(__old & __value), __old)
#define __sync_add_and_fetch(p, v) __spu_sync(p, v, __old + __value, __new)
#define __sync_sub_and_fetch(p, v) __spu_sync(p, v, __old - __value, __new)
#define __sync_or_and_fetch(p, v) __spu_sync(p, v, __old | __value, __new)
#define __sync_and_and_fetch(p, v) __spu_sync(p, v, __old & __value, __new)
#define __sync_xor_and_fetch(p, v) __spu_sync(p, v, __old ^ __value, __new)
#define __sync_nand_and_fetch(p, v) __spu_sync(p, v, ~(__old & __value), __new)
#define __sync_lock_test_and_set(p, v) __spu_sync(p, v, __value, __old)
#define __sync_lock_release(p) ((void)__spu_sync(p, 0, __value, 0))
#define __spu_compare_and_swap(p, expected, v, result) ({                     \
        __auto_type __expected = (__typeof__(*(p)))(expected);                \
        __spu_sync(p, v, __old == __expected ? __value : __old, result);      \
    })
#define __sync_val_compare_and_swap(p, expected, v) __spu_compare_and_swap(p, expected, v, __old)
#define __sync_bool_compare_and_swap(p, expected, v) __spu_compare_and_swap(p, expected, v, __old == __expected)

/* What a project's own copy of GCC's `spu_intrinsics.h` is made of, beside the intrinsics that we know. */
#define __builtin_spu_align_hint(pointer, base, offset) ((void)0)
#define __builtin_spu_maskb(bits) ((__vector unsigned char)__builtin_si_fsmb(__builtin_si_from_uint(bits)))
#define __builtin_spu_maskh(bits) ((__vector unsigned short)__builtin_si_fsmh(__builtin_si_from_uint(bits)))
#define __builtin_spu_maskw(bits) ((__vector unsigned)__builtin_si_fsm(__builtin_si_from_uint(bits)))
#define __builtin_spu_idisable() ({ __asm__("brsl $75, .+4\n\tai $75, $75, 8\n\tbid $75"); })
#define __builtin_spu_ienable() ({ __asm__("brsl $75, .+4\n\tai $75, $75, 8\n\tbie $75"); })
#define __builtin_si_syncc() ({ __asm__("syncc"); })
