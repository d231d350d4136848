
/* GCC's built-in functions, as far as C can express them. Every translation unit starts with these. */

typedef struct __va_list_tag {
    void *__args __attribute__((__aligned__(16)));
    void *__skip __attribute__((__aligned__(16)));
} __builtin_va_list;
#define __builtin_va_end(list) ((void)(list))
#define __builtin_va_copy(to, from) ((void)((to) = (from)))

/* Library functions. A call of an undeclared one takes its type from here. */
void *__builtin_memcpy(void *, const void *, __SIZE_TYPE__) __asm__("memcpy");
void *__builtin_memmove(void *, const void *, __SIZE_TYPE__) __asm__("memmove");
void *__builtin_memset(void *, int, __SIZE_TYPE__) __asm__("memset");
void *__builtin_memchr(const void *, int, __SIZE_TYPE__) __asm__("memchr");
int __builtin_memcmp(const void *, const void *, __SIZE_TYPE__) __asm__("memcmp");
__SIZE_TYPE__ __builtin_strlen(const char *) __asm__("strlen");
int __builtin_strcmp(const char *, const char *) __asm__("strcmp");
int __builtin_strncmp(const char *, const char *, __SIZE_TYPE__) __asm__("strncmp");
char *__builtin_strcpy(char *, const char *) __asm__("strcpy");
char *__builtin_strncpy(char *, const char *, __SIZE_TYPE__) __asm__("strncpy");
char *__builtin_strcat(char *, const char *) __asm__("strcat");
char *__builtin_strncat(char *, const char *, __SIZE_TYPE__) __asm__("strncat");
char *__builtin_strchr(const char *, int) __asm__("strchr");
char *__builtin_strrchr(const char *, int) __asm__("strrchr");
char *__builtin_strstr(const char *, const char *) __asm__("strstr");
int __builtin_printf(const char *, ...) __asm__("printf");
int __builtin_sprintf(char *, const char *, ...) __asm__("sprintf");
int __builtin_snprintf(char *, __SIZE_TYPE__, const char *, ...) __asm__("snprintf");
int __builtin_puts(const char *) __asm__("puts");
int __builtin_putchar(int) __asm__("putchar");
void *__builtin_malloc(__SIZE_TYPE__) __asm__("malloc");
void *__builtin_calloc(__SIZE_TYPE__, __SIZE_TYPE__) __asm__("calloc");
void *__builtin_realloc(void *, __SIZE_TYPE__) __asm__("realloc");
void __builtin_free(void *) __asm__("free");
_Noreturn void __builtin_abort(void) __asm__("abort");
_Noreturn void __builtin_exit(int) __asm__("exit");
double __builtin_sqrt(double) __asm__("sqrt"), __builtin_pow(double, double) __asm__("pow");
double __builtin_sin(double) __asm__("sin"), __builtin_cos(double) __asm__("cos");
double __builtin_exp(double) __asm__("exp"), __builtin_log(double) __asm__("log");
double __builtin_floor(double) __asm__("floor"), __builtin_ceil(double) __asm__("ceil");
float __builtin_sqrtf(float) __asm__("sqrtf"), __builtin_powf(float, float) __asm__("powf");
float __builtin_sinf(float) __asm__("sinf"), __builtin_cosf(float) __asm__("cosf");
float __builtin_floorf(float) __asm__("floorf"), __builtin_ceilf(float) __asm__("ceilf");
#define __builtin_bzero(to, size) ((void)__builtin_memset(to, 0, size))

/* The routines behind the operators of `__int128`. */
typedef __int128 __int128_t;
typedef unsigned __int128 __uint128_t;
__int128_t __spu_routine_add(__int128_t, __int128_t) __asm__("__addti3"),
    __spu_routine_sub(__int128_t, __int128_t) __asm__("__subti3"),
    __spu_routine_mul(__int128_t, __int128_t) __asm__("__multi3"),
    __spu_routine_div(__int128_t, __int128_t) __asm__("__divti3"),
    __spu_routine_udiv(__int128_t, __int128_t) __asm__("__udivti3"),
    __spu_routine_rem(__int128_t, __int128_t) __asm__("__modti3"),
    __spu_routine_urem(__int128_t, __int128_t) __asm__("__umodti3"),
    __spu_routine_shl(__int128_t, int) __asm__("__ashlti3"),
    __spu_routine_shr(__int128_t, int) __asm__("__ashrti3"),
    __spu_routine_ushr(__int128_t, int) __asm__("__lshrti3"),
    __spu_routine_fix(double) __asm__("__fixdfti"), __spu_routine_ufix(double) __asm__("__fixunsdfti");
int __spu_routine_cmp(__int128_t, __int128_t) __asm__("__cmpti2"),
    __spu_routine_ucmp(__int128_t, __int128_t) __asm__("__ucmpti2");
double __spu_routine_float(__int128_t) __asm__("__floattidf"),
    __spu_routine_ufloat(__int128_t) __asm__("__floatuntidf");

/* The quotient of two complex numbers, from their parts. */
_Complex double __spu_routine_complex_div(double, double, double, double) __asm__("__divdc3");

/* Hints. */
#define __builtin_prefetch(address, ...) ((void)(address))
#define __builtin_object_size(address, kind) ((kind) & 2 ? (__SIZE_TYPE__)0 : (__SIZE_TYPE__)-1)
#define __builtin_expect_with_probability(value, likely, probability) __builtin_expect(value, likely)
#define __builtin_trap() (__builtin_si_heqi(__builtin_si_from_int(0), 0), __builtin_unreachable())

/* Integers. */
__SPU_INLINE int __builtin_abs(int x) { return x < 0 ? -x : x; }
__SPU_INLINE long __builtin_labs(long x) { return x < 0 ? -x : x; }
__SPU_INLINE long long __builtin_llabs(long long x) { return x < 0 ? -x : x; }
__SPU_INLINE int __builtin_clz(unsigned x) { return si_to_int(si_clz(si_from_uint(x))); }
__SPU_INLINE int __builtin_ctz(unsigned x) { return 32 - __builtin_clz(~x & (x - 1)); }
__SPU_INLINE int __builtin_ffs(int x) { return 32 - __builtin_clz(x & -(unsigned)x); }
__SPU_INLINE int __builtin_clrsb(int x) { return __builtin_clz(x ^ x >> 31) - 1; }
__SPU_INLINE int __builtin_popcount(unsigned x) {
    __vector signed char counts = si_cntb(si_from_uint(x));
    return si_to_ushort(si_sumb(counts, counts));
}
__SPU_INLINE int __builtin_parity(unsigned x) { return __builtin_popcount(x) & 1; }
#define __builtin_clzl(x) __builtin_clz(x)
#define __builtin_ctzl(x) __builtin_ctz(x)
#define __builtin_ffsl(x) __builtin_ffs(x)
#define __builtin_clrsbl(x) __builtin_clrsb(x)
#define __builtin_popcountl(x) __builtin_popcount(x)
#define __builtin_parityl(x) __builtin_parity(x)
__SPU_INLINE int __builtin_clzll(unsigned long long x) {
    return x >> 32 ? __builtin_clz(x >> 32) : 32 + __builtin_clz(x);
}
__SPU_INLINE int __builtin_ctzll(unsigned long long x) { return 64 - __builtin_clzll(~x & (x - 1)); }
__SPU_INLINE int __builtin_ffsll(long long x) { return 64 - __builtin_clzll(x & (0ULL - x)); }
__SPU_INLINE int __builtin_clrsbll(long long x) { return __builtin_clzll(x ^ x >> 63) - 1; }
__SPU_INLINE int __builtin_popcountll(unsigned long long x) {
    return __builtin_popcount(x >> 32) + __builtin_popcount(x);
}
__SPU_INLINE int __builtin_parityll(unsigned long long x) { return __builtin_parity(x >> 32 ^ x); }
__SPU_INLINE unsigned short __builtin_bswap16(unsigned short x) { return x << 8 | x >> 8; }
__SPU_INLINE unsigned __builtin_bswap32(unsigned x) {
    __vector signed char bytes = si_from_uint(x);
    return si_to_uint(si_shufb(bytes, bytes, (__vector signed char){ 3, 2, 1, 0 }));
}
__SPU_INLINE unsigned long long __builtin_bswap64(unsigned long long x) {
    __vector signed char bytes = si_from_ullong(x);
    return si_to_ullong(si_shufb(bytes, bytes, (__vector signed char){ 7, 6, 5, 4, 3, 2, 1, 0 }));
}

/* Arithmetic that reports overflow. A number is `high * 2^64 + low`, with `high` 1 if too large. */
typedef struct { int high; unsigned long long low; } __spu_exact;
__SPU_INLINE __spu_exact __spu_exact_add(__spu_exact a, __spu_exact b) {
    return (__spu_exact){ a.high + b.high + (a.low + b.low < a.low), a.low + b.low };
}
__SPU_INLINE __spu_exact __spu_exact_sub(__spu_exact a, __spu_exact b) {
    return (__spu_exact){ a.high - b.high - (a.low < b.low), a.low - b.low };
}
static __inline__ __spu_exact __spu_exact_mul(__spu_exact a, __spu_exact b) {
    unsigned long long x = a.high ? -a.low : a.low, y = b.high ? -b.low : b.low;
    int too_large = (x | y) >> 32 && x && x * y / x != y;
    return (__spu_exact){ too_large ? 1 : -(a.high != b.high && x && y), a.low * b.low };
}
#define __spu_exact_of(x) ({                                                       \
        __auto_type __x = (x);                                                     \
        _Static_assert(sizeof __x <= 8, "checked arithmetic on `__int128` is not supported"); \
        (__spu_exact){ -(__x < 0), __x };                                          \
    })
#define __spu_overflow(op, a, b, result) ({                                        \
        __spu_exact __exact = __spu_exact_##op(__spu_exact_of(a), __spu_exact_of(b)); \
        __spu_exact __kept = __spu_exact_of(*(result) = __exact.low);              \
        (_Bool)(__kept.high != __exact.high || __kept.low != __exact.low);         \
    })
#define __builtin_add_overflow(a, b, result) __spu_overflow(add, a, b, result)
#define __builtin_sub_overflow(a, b, result) __spu_overflow(sub, a, b, result)
#define __builtin_mul_overflow(a, b, result) __spu_overflow(mul, a, b, result)
#define __builtin_add_overflow_p(a, b, like) __spu_overflow(add, a, b, &(__typeof__(like)){ like })
#define __builtin_sub_overflow_p(a, b, like) __spu_overflow(sub, a, b, &(__typeof__(like)){ like })
#define __builtin_mul_overflow_p(a, b, like) __spu_overflow(mul, a, b, &(__typeof__(like)){ like })
#define __spu_typed_overflow(op, type, a, b, r) __spu_overflow(op, (type)(a), (type)(b), r)
#define __builtin_sadd_overflow(a, b, r) __spu_typed_overflow(add, int, a, b, r)
#define __builtin_saddl_overflow(a, b, r) __spu_typed_overflow(add, long, a, b, r)
#define __builtin_saddll_overflow(a, b, r) __spu_typed_overflow(add, long long, a, b, r)
#define __builtin_uadd_overflow(a, b, r) __spu_typed_overflow(add, unsigned, a, b, r)
#define __builtin_uaddl_overflow(a, b, r) __spu_typed_overflow(add, unsigned long, a, b, r)
#define __builtin_uaddll_overflow(a, b, r) __spu_typed_overflow(add, unsigned long long, a, b, r)
#define __builtin_ssub_overflow(a, b, r) __spu_typed_overflow(sub, int, a, b, r)
#define __builtin_ssubl_overflow(a, b, r) __spu_typed_overflow(sub, long, a, b, r)
#define __builtin_ssubll_overflow(a, b, r) __spu_typed_overflow(sub, long long, a, b, r)
#define __builtin_usub_overflow(a, b, r) __spu_typed_overflow(sub, unsigned, a, b, r)
#define __builtin_usubl_overflow(a, b, r) __spu_typed_overflow(sub, unsigned long, a, b, r)
#define __builtin_usubll_overflow(a, b, r) __spu_typed_overflow(sub, unsigned long long, a, b, r)
#define __builtin_smul_overflow(a, b, r) __spu_typed_overflow(mul, int, a, b, r)
#define __builtin_smull_overflow(a, b, r) __spu_typed_overflow(mul, long, a, b, r)
#define __builtin_smulll_overflow(a, b, r) __spu_typed_overflow(mul, long long, a, b, r)
#define __builtin_umul_overflow(a, b, r) __spu_typed_overflow(mul, unsigned, a, b, r)
#define __builtin_umull_overflow(a, b, r) __spu_typed_overflow(mul, unsigned long, a, b, r)
#define __builtin_umulll_overflow(a, b, r) __spu_typed_overflow(mul, unsigned long long, a, b, r)

/* Floating point. The classes of a `float` are those that it has once it is a `double`. */
#define __builtin_inf() (1.0 / 0.0)
#define __builtin_inff() ((float)__builtin_inf())
#define __builtin_infl() ((long double)__builtin_inf())
#define __builtin_huge_val() __builtin_inf()
#define __builtin_huge_valf() __builtin_inff()
#define __builtin_huge_vall() __builtin_infl()
#define __builtin_nan(payload) (0.0 / 0.0)
#define __builtin_nanf(payload) ((float)__builtin_nan(payload))
#define __builtin_nanl(payload) ((long double)__builtin_nan(payload))
__SPU_INLINE float __builtin_copysignf(float x, float sign) {
    return si_to_float(si_selb(si_from_float(x), si_from_float(sign), si_ilhu(0x8000)));
}
__SPU_INLINE double __builtin_copysign(double x, double sign) {
    return si_to_double(si_selb(si_from_double(x), si_from_double(sign), si_from_ullong(1ULL << 63)));
}
__SPU_INLINE float __builtin_fabsf(float x) { return si_to_float(si_andc(si_from_float(x), si_ilhu(0x8000))); }
__SPU_INLINE double __builtin_fabs(double x) {
    return si_to_double(si_andc(si_from_double(x), si_from_ullong(1ULL << 63)));
}
#define __builtin_fabsl(x) ((long double)__builtin_fabs(x))
#define __builtin_copysignl(x, sign) ((long double)__builtin_copysign(x, sign))
__SPU_INLINE unsigned long long __spu_magnitude(double x) { return si_to_ullong(si_from_double(x)) << 1; }
__SPU_INLINE int __builtin_signbit(double x) { return si_to_int(si_from_double(x)) < 0; }
__SPU_INLINE int __builtin_isnan(double x) { return __spu_magnitude(x) > 0x7FFULL << 53; }
__SPU_INLINE int __builtin_isinf(double x) { return __spu_magnitude(x) == 0x7FFULL << 53; }
__SPU_INLINE int __builtin_isfinite(double x) { return __spu_magnitude(x) < 0x7FFULL << 53; }
__SPU_INLINE int __builtin_isnormal(double x) { return (__spu_magnitude(x) >> 53) - 1 < 0x7FE; }
__SPU_INLINE int __builtin_isinf_sign(double x) { return __builtin_isinf(x) ? 1 - 2 * __builtin_signbit(x) : 0; }
__SPU_INLINE int __builtin_fpclassify(int nan, int infinite, int normal, int subnormal, int zero, double x) {
    if (!__builtin_isfinite(x))
        return __builtin_isnan(x) ? nan : infinite;
    return __builtin_isnormal(x) ? normal : __spu_magnitude(x) ? subnormal : zero;
}
__SPU_INLINE int __builtin_isunordered(double a, double b) { return __builtin_isnan(a) | __builtin_isnan(b); }
__SPU_INLINE int __builtin_islessgreater(double a, double b) { return a < b || a > b; }
#define __builtin_isinff(x) __builtin_isinf(x)
#define __builtin_isinfl(x) __builtin_isinf(x)
#define __builtin_isnanf(x) __builtin_isnan(x)
#define __builtin_isnanl(x) __builtin_isnan(x)
#define __builtin_signbitf(x) __builtin_signbit(x)
#define __builtin_signbitl(x) __builtin_signbit(x)
#define __builtin_isgreater(a, b) ((a) > (b))
#define __builtin_isgreaterequal(a, b) ((a) >= (b))
#define __builtin_isless(a, b) ((a) < (b))
#define __builtin_islessequal(a, b) ((a) <= (b))
