//! The index of the C library in `fragments/library`.

use super::Member;

macro_rules! headers {
    ($($name:literal)*; $($vector_function:ident)*) => {
        &[
            $(($name, include_str!(concat!("../../library/include/", $name))),)*
            $(vector_header!("simdmath/", $vector_function),)*
            $(vector_header!("simdmath/_", $vector_function),)*
        ]
    };
}

macro_rules! vector_header {
    ($prefix:literal, $function:ident) => {
        (
            concat!($prefix, stringify!($function), ".h"),
            concat!(
                "#include <simdmath.h>\n#define _",
                stringify!($function),
                " ",
                stringify!($function),
            ),
        )
    };
}

macro_rules! members {
    ($($name:literal: $($symbol:ident)*;)*) => {
        &[$((
            $name,
            &[$(stringify!($symbol)),*],
            include_str!(concat!("../../library/src/", $name)),
        )),*]
    };
}

/// Each header's name and text. As in IBM's SDK, a function of `simdmath.h` also has a header of its
/// own, where its name starts with `_`.
pub(crate) const HEADERS: &[(&str, &str)] = headers! {
    "alloca.h" "assert.h" "ctype.h" "errno.h" "float.h" "free_align.h" "inttypes.h" "iso646.h"
    "libmisc.h" "limits.h" "malloc.h" "malloc_align.h" "math.h" "memory.h" "setjmp.h" "simdmath.h"
    "spu_atomic.h" "spu_dma.h" "spu_internals.h" "spu_printf.h" "spu_profile.h" "spu_sort.h"
    "stdalign.h" "stdarg.h" "stdbool.h" "stddef.h" "stdint.h"
    "stdio.h" "stdlib.h" "stdnoreturn.h" "string.h" "strings.h" "time.h" "uchar.h" "unistd.h"
    "wchar.h" "cell/dma.h" "dma/spu_dma.h" "private/checks.h"
    "private/dma.h" "private/float4.h" "private/function.inc"
    "private/libm.h" "private/math_inline.h" "private/services.h" "sys/spu_event.h"
    "sys/spu_printf.h" "sys/spu_thread.h" "sys/types.h";
    fabsf4 negatef4 copysignf4 fminf4 fmaxf4 fmaf4 truncf4 floorf4 ceilf4 roundf4 divf4 recipf4
    sqrtf4 rsqrtf4 hypotf4 fmodf4 sincosf4 sinf4 cosf4 tanf4 atan2f4 atanf4 asinf4 acosf4 exp2f4
    expf4 logf4 log2f4 log10f4 powf4 divd2 recipd2 rsqrtd2 powd2 fabsd2 floord2 ceild2 truncd2
    roundd2 sqrtd2 sind2 cosd2 tand2 expd2 logd2
};

pub(super) const MEMBERS: &[Member] = members! {
    "exit.s": __exit_hook exit _Exit _exit abort __spu_fail;
    "print.s": printf spu_printf puts putchar;
    "services.s": __spu_vfprintf __spu_vsnprintf __spu_write __spu_grow_heap;
    "setjmp.s": setjmp longjmp;
    "start.s": _start;
    "thread.s": spu_thread_exit spu_thread_group_exit spu_thread_group_yield;
    "atexit.c": atexit;
    "atomic.c": __spu_atomic_reserve __spu_atomic_end;
    "ctype.c": isascii isdigit islower isupper isalpha isalnum isxdigit isblank isspace iscntrl
        isprint isgraph ispunct tolower toupper;
    "dma.c": __dma_get __dma_put __dma_wait dma_get_any dma_put_any dma_wait_tag dma_read dma_write;
    "errno.c": errno;
    "errors.c": strerror perror;
    "integer.c": abs labs llabs imaxabs div ldiv lldiv srand rand;
    "malloc.c": malloc free calloc realloc posix_memalign aligned_alloc memalign strdup strndup;
    "memory.c": memcpy memmove memset memcmp strlen;
    "radix.c": sort_pairs prefix_sum;
    "search.c": memchr strchr strrchr strstr strspn strcspn strpbrk strtok strtok_r;
    "sort.c": qsort bsearch;
    "stdio.c": vfprintf vsnprintf vprintf vsprintf fprintf sprintf snprintf fwrite fputs fputc putc
        fflush setvbuf setbuf write;
    "string.c": strnlen stpcpy strcpy strncpy strcat strncat strncmp strcmp strcoll strxfrm;
    "strings.c": strncasecmp strcasecmp mempcpy bcopy bzero bcmp ffs index rindex;
    "strtod.c": strtod strtof atof;
    "strtol.c": strtol strtoul strtoll strtoull strtoimax strtoumax atoi atol atoll;
    "wchar.c": wcslen wcsncmp wcscmp wmemcpy wmemset wcscpy wcscat wcschr;
    "math/angle.c": atan2 atan asin acos atan2f atanf asinf acosf;
    "math/exp.c": __pair_exp __exp_rounded exp exp2 __pair_expm1 expm1 expf exp2f expm1f;
    "math/hyperbolic.c": sinh cosh tanh asinh acosh atanh sinhf coshf tanhf asinhf acoshf atanhf;
    "math/inline.c": fabsf fabs copysignf copysign fminf fmaxf fmaf fma sqrtf truncf floorf ceilf;
    "math/log.c": __pair_log log log2 log10 log1p logf log2f log10f log1pf;
    "math/pair.c": __pair_add __pair_multiply __pair_divide __pair_sqrt;
    "math/parts.c": frexp ldexp scalbn ilogb logb nextafter nextafterf nan fmin fmax fdim frexpf
        ldexpf scalbnf ilogbf nanf logbf fdimf;
    "math/power.c": pow cbrt hypot hypotf powf cbrtf;
    "math/remainder.c": fmod remainder fmodf remainderf;
    "math/round.c": trunc floor ceil round rint nearbyint modf roundf modff rintf nearbyintf lround
        lroundf llround llroundf lrint lrintf llrint llrintf;
    "math/sqrt.c": sqrt;
    "math/trigonometric.c": sin cos tan sinf cosf tanf;
};
