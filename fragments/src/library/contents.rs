//! The index of the C library in `fragments/library`.

use super::Member;

/// Each header's name and text.
pub(super) const HEADERS: &[(&str, &str)] = headers! {
    in "library":
    "alloca.h" "assert.h" "cache-api.h" "cbe_mfc.h" "cell.h" "complex.h"
    "ctype.h" "errno.h" "fcntl.h" "fenv.h" "float.h"
    "free_align.h" "inttypes.h" "iso646.h" "libmisc.h" "libsim.h" "limits.h" "locale.h" "malloc.h"
    "malloc_align.h" "math.h" "memory.h" "profile.h"
    "setjmp.h" "signal.h" "simdmath.h" "spu_atomic.h"
    "spu_dma.h" "spu_internals.h" "spu_mfcio_gcc.h" "spu_printf.h" "spu_profile.h" "spu_sort.h"
    "spu_timer.h" "stdalign.h" "stdarg.h" "stdbool.h" "stddef.h" "stdint.h" "stdio.h" "stdlib.h"
    "stdnoreturn.h" "string.h" "strings.h" "tgmath.h" "time.h" "uchar.h" "unistd.h" "vec_literal.h"
    "wchar.h" "wctype.h" "cell/atomic.h" "cell/dma.h" "cell/error.h" "dma/spu_dma.h"
    "machine/endian.h" "private/cache.h" "private/checks.h" "private/dma.h" "private/dma_checks.h"
    "private/float4.h" "private/function.inc" "private/host.h" "private/libm.h"
    "private/math_inline.h" "private/more_math.h" "private/services.h" "sys/cdefs.h" "sys/errno.h"
    "sys/fcntl.h" "sys/integertypes.h" "sys/param.h" "sys/return_code.h"
    "sys/spu_atomic.h" "sys/spu_event.h" "sys/spu_printf.h"
    "sys/spu_thread.h" "sys/stat.h" "sys/sys_fixed_addr.h" "sys/syscall.h" "sys/time.h"
    "sys/types.h" "sys/unistd.h"
};

pub(super) const MEMBERS: &[Member] = members! {
    in "library":
    "exit.s": __exit_hook exit _Exit _exit abort __spu_fail;
    "interrupt.s": __spu_interrupt;
    "print.s": printf spu_printf puts putchar;
    "services.s": __spu_vfprintf __spu_vsnprintf __spu_write __spu_format_float __spu_grow_heap;
    "setjmp.s": setjmp longjmp;
    "start.s": _start __spu_start_with_command_line;
    "init.s": _init _fini;
    "construct.c": __spu_construct __spu_destruct __spu_construct_and_run __spu_construct_and_enter;
    "thread.s": spu_thread_exit spu_thread_group_exit spu_thread_group_yield;
    "atexit.c": atexit;
    "atomic.c": __spu_atomic_reserve __spu_atomic_end;
    "calendar.c": clock gmtime_r gmtime mktime difftime strftime asctime ctime;
    "ctype.c": isascii isdigit islower isupper isalpha isalnum isxdigit isblank isspace iscntrl
        isprint isgraph ispunct tolower toupper;
    "dma.c": __dma_get __dma_put __dma_wait dma_get_any dma_put_any dma_wait_tag dma_read dma_write;
    "dma_wrappers.c": spu_dma_and_wait spu_dma_large_cmd;
    "errno.c": errno;
    "errors.c": strerror perror;
    "fenv.c": fetestexcept feclearexcept feraiseexcept fegetexceptflag fesetexceptflag fegetround
        fesetround fegetenv fesetenv feholdexcept feupdateenv __fe_default;
    "file.c": fopen freopen tmpfile tmpnam fclose fflush fileno feof ferror clearerr ftell fgetpos
        fseek fsetpos rewind fgetc getc getchar ungetc fgets gets fread vfscanf vsscanf vscanf fscanf
        sscanf scanf remove rename;
    "host.c": __send_to_ppe __spu_host_call;
    "integer.c": abs labs llabs imaxabs div ldiv lldiv imaxdiv srand rand;
    "line_atomics.c": spu_atomic_nop32 spu_atomic_incr32 spu_atomic_decr32
        spu_atomic_test_and_decr32 spu_atomic_add32 spu_atomic_sub32 spu_atomic_and32
        spu_atomic_or32 spu_atomic_store32 spu_atomic_compare_and_swap32 spu_atomic_nop64
        spu_atomic_incr64 spu_atomic_decr64 spu_atomic_test_and_decr64 spu_atomic_add64
        spu_atomic_sub64 spu_atomic_and64 spu_atomic_or64 spu_atomic_store64
        spu_atomic_compare_and_swap64 __spu_atomic_compare_exchange32
        __spu_atomic_compare_exchange64;
    "locale.c": getenv setlocale localeconv mbtowc mblen wctomb mbstowcs wcstombs;
    "malloc.c": malloc free calloc realloc posix_memalign aligned_alloc memalign sbrk strdup
        strndup;
    "memory.c": memcpy memmove memset memcmp strlen;
    "more_strings.c": memccpy memrchr memmem stpncpy strlcpy strlcat strsep strcasestr strlwr
        strupr;
    "posix.c": open creat close dup dup2 read write pread pwrite lseek fsync ftruncate truncate fstat
        stat lstat access unlink mkdir rmdir chdir getcwd getpagesize isatty time gettimeofday
        nanosleep usleep sleep;
    "radix.c": sort_pairs prefix_sum;
    "random.c": erand48 nrand48 jrand48 drand48 lrand48 mrand48 srand48 seed48 rand_r;
    "search.c": memchr strchr strrchr strstr strspn strcspn strpbrk strtok strtok_r;
    "signal.c": signal raise;
    "softcache.c": __softcache_miss __softcache_wait __softcache_line_of __softcache_flush
        __softcache_print __softcache_straddles;
    "sort.c": qsort bsearch;
    "stdio.c": vfprintf vsnprintf vprintf vsprintf fprintf sprintf snprintf fwrite fputs fputc putc
        setvbuf setbuf;
    "string.c": strnlen stpcpy strcpy strncpy strcat strncat strncmp strcmp strcoll strxfrm;
    "strings.c": strncasecmp strcasecmp mempcpy bcopy bzero bcmp ffs index rindex;
    "strtod.c": strtod strtof atof;
    "strtol.c": strtol strtoul strtoll strtoull strtoimax strtoumax atoi atol atoll;
    "timer.c": spu_slih_register __spu_handle_events spu_clock_slih spu_clock_start spu_clock_stop
        spu_clock_read spu_timebase spu_timer_alloc spu_timer_free spu_timer_start spu_timer_stop;
    "wchar.c": wcslen wcsncmp wcscmp wmemcpy wmemset wcscpy wcscat wcschr;
    "wide_search.c": wmemcmp wmemchr wmemmove wcsncpy wcsncat wcsrchr wcsstr wcsspn wcscspn wcspbrk
        wcstok;
    "math/angle.c": atan2 atan asin acos atan2f atanf asinf acosf;
    "math/error.c": erf erfc erff erfcf;
    "math/exp.c": __pair_exp __exp_rounded exp exp2 __pair_expm1 expm1 expf exp2f expm1f;
    "math/extras.c": remquo remquof scalbln scalblnf nexttoward nexttowardf exp10 exp10f sincos
        sincosf;
    "math/gamma.c": signgam lgamma_r lgamma tgamma lgammaf_r lgammaf tgammaf;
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
