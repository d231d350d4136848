
/* Where GCC 9's macros for the SPU differ from ours, and those that other C libraries build on. */

#define __GNUC__ 9
#define __GNUC_MINOR__ 2
#define __GNUC_PATCHLEVEL__ 0
#define __VERSION__ "9.2.0 (spu cc)"
#define __STDC_VERSION__ 201710L
#define __STDC_HOSTED__ 1
#define __USING_SJLJ_EXCEPTIONS__ 1
#define __REGISTER_PREFIX__
#ifndef __OPTIMIZE__
#define __NO_INLINE__ 1
#endif

/* A float has one more binade than IEEE's, and no infinity or NaN. */
#define __FLT_MAX__ 0x1.fffffep128F
#define __FLT_MAX_EXP__ 129
#define __FLT_HAS_DENORM__ 0
#define __FLT_HAS_INFINITY__ 0
#define __FLT_HAS_QUIET_NAN__ 0
#define __DBL_HAS_DENORM__ 1
#define __DBL_HAS_INFINITY__ 1
#define __DBL_HAS_QUIET_NAN__ 1
#define __LDBL_HAS_DENORM__ 1
#define __LDBL_HAS_INFINITY__ 1
#define __LDBL_HAS_QUIET_NAN__ 1
#define __FINITE_MATH_ONLY__ 0
#define __FP_FAST_FMA 1
#define __FP_FAST_FMAF 1

#define __INTPTR_TYPE__ long
#define __INTPTR_MAX__ 0x7fffffffL
#define __UINTPTR_TYPE__ unsigned long
#define __UINTPTR_MAX__ 0xffffffffUL
#define __SIG_ATOMIC_TYPE__ int
#define __SIG_ATOMIC_MAX__ __INT_MAX__
#define __SIG_ATOMIC_MIN__ (-__INT_MAX__ - 1)
#define __WINT_MIN__ 0U
#define __INT8_C(value) value
#define __INT16_C(value) value
#define __INT32_C(value) value
#define __INT64_C(value) value##LL
#define __INTMAX_C(value) value##LL
#define __UINT8_C(value) value
#define __UINT16_C(value) value
#define __UINT32_C(value) value##U
#define __UINT64_C(value) value##ULL
#define __UINTMAX_C(value) value##ULL
#define __INT_LEAST8_MAX__ __INT8_MAX__
#define __INT_LEAST16_MAX__ __INT16_MAX__
#define __INT_LEAST32_MAX__ __INT32_MAX__
#define __INT_LEAST64_MAX__ __INT64_MAX__
#define __UINT_LEAST8_MAX__ __UINT8_MAX__
#define __UINT_LEAST16_MAX__ __UINT16_MAX__
#define __UINT_LEAST32_MAX__ __UINT32_MAX__
#define __UINT_LEAST64_MAX__ __UINT64_MAX__
#define __INT_FAST8_TYPE__ int
#define __INT_FAST16_TYPE__ int
#define __INT_FAST32_TYPE__ int
#define __INT_FAST64_TYPE__ long long
#define __UINT_FAST8_TYPE__ unsigned int
#define __UINT_FAST16_TYPE__ unsigned int
#define __UINT_FAST32_TYPE__ unsigned int
#define __UINT_FAST64_TYPE__ unsigned long long
#define __INT_FAST8_MAX__ __INT32_MAX__
#define __INT_FAST16_MAX__ __INT32_MAX__
#define __INT_FAST32_MAX__ __INT32_MAX__
#define __INT_FAST64_MAX__ __INT64_MAX__
#define __UINT_FAST8_MAX__ __UINT32_MAX__
#define __UINT_FAST16_MAX__ __UINT32_MAX__
#define __UINT_FAST32_MAX__ __UINT32_MAX__
#define __UINT_FAST64_MAX__ __UINT64_MAX__
#define __SCHAR_WIDTH__ 8
#define __SHRT_WIDTH__ 16
#define __INT_WIDTH__ 32
#define __LONG_WIDTH__ 32
#define __LONG_LONG_WIDTH__ 64
#define __WCHAR_WIDTH__ 32
#define __WINT_WIDTH__ 32
#define __PTRDIFF_WIDTH__ 32
#define __SIZE_WIDTH__ 32
#define __INTMAX_WIDTH__ 64
#define __INTPTR_WIDTH__ 32
#define __SIG_ATOMIC_WIDTH__ 32
