/* Mathematics. Errors show in the result alone; errno is never set. */
#ifndef _MATH_H
#define _MATH_H

typedef float float_t;
typedef double double_t;

#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()
#define HUGE_VALL __builtin_huge_vall()
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define MATH_ERRNO 1
#define MATH_ERREXCEPT 2
#define math_errhandling 0
#define FP_ILOGB0 (-2147483647)
#define FP_ILOGBNAN 2147483647

#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isfinite(x) __builtin_isfinite(x)
#define isinf(x) __builtin_isinf(x)
#define isnan(x) __builtin_isnan(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)
#define isgreater(x, y) __builtin_isgreater(x, y)
#define isgreaterequal(x, y) __builtin_isgreaterequal(x, y)
#define isless(x, y) __builtin_isless(x, y)
#define islessequal(x, y) __builtin_islessequal(x, y)
#define islessgreater(x, y) __builtin_islessgreater(x, y)
#define isunordered(x, y) __builtin_isunordered(x, y)

/* Declares a function for double, for float with an f after its name, and for long double with an l.
   That is the same type as double in all but name. */
#define __SPU_UNARY(name) \
    double name(double); \
    long double name##l(long double) __asm__(#name); \
    float name##f(float)
#define __SPU_BINARY(name) \
    double name(double, double); \
    long double name##l(long double, long double) __asm__(#name); \
    float name##f(float, float)

__SPU_UNARY(sin);
__SPU_UNARY(cos);
__SPU_UNARY(tan);
__SPU_UNARY(asin);
__SPU_UNARY(acos);
__SPU_UNARY(atan);
__SPU_UNARY(sinh);
__SPU_UNARY(cosh);
__SPU_UNARY(tanh);
__SPU_UNARY(asinh);
__SPU_UNARY(acosh);
__SPU_UNARY(atanh);
__SPU_UNARY(exp);
__SPU_UNARY(exp2);
__SPU_UNARY(expm1);
__SPU_UNARY(log);
__SPU_UNARY(log2);
__SPU_UNARY(log10);
__SPU_UNARY(log1p);
__SPU_UNARY(logb);
__SPU_UNARY(cbrt);
__SPU_UNARY(round);
__SPU_UNARY(rint);
__SPU_UNARY(nearbyint);
__SPU_UNARY(erf);
__SPU_UNARY(erfc);
__SPU_UNARY(lgamma);
__SPU_UNARY(tgamma);
__SPU_BINARY(atan2);
__SPU_BINARY(pow);
__SPU_BINARY(hypot);
__SPU_BINARY(fmod);
__SPU_BINARY(remainder);
__SPU_BINARY(fdim);
__SPU_BINARY(nextafter);

double sqrt(double);
double floor(double);
double ceil(double);
double trunc(double);
double fmin(double, double);
double fmax(double, double);
long lround(double);
long lroundf(float);
long long llround(double);
long long llroundf(float);
long lrint(double);
long lrintf(float);
long long llrint(double);
long long llrintf(float);
double modf(double, double *);
float modff(float, float *);
double frexp(double, int *);
float frexpf(float, int *);
double ldexp(double, int);
float ldexpf(float, int);
double scalbn(double, int);
float scalbnf(float, int);
double scalbln(double, long);
float scalblnf(float, long);
double remquo(double, double, int *);
float remquof(float, float, int *);
double nexttoward(double, long double);
float nexttowardf(float, long double);
int ilogb(double);
int ilogbf(float);
double nan(const char *);
float nanf(const char *);

#define sqrtl(x) ((long double)sqrt(x))
#define floorl(x) ((long double)floor(x))
#define ceill(x) ((long double)ceil(x))
#define truncl(x) ((long double)trunc(x))
#define fabsl(x) __builtin_fabsl(x)
#define copysignl(x, sign) __builtin_copysignl(x, sign)
#define ldexpl(x, exponent) ((long double)ldexp(x, exponent))
#define frexpl(x, exponent) ((long double)frexp(x, exponent))
#define fminl(x, y) ((long double)fmin(x, y))
#define fmaxl(x, y) ((long double)fmax(x, y))
#define fmal(x, y, z) ((long double)fma(x, y, z))
#define modfl(x, whole) ((long double)modf(x, (double *)(whole)))
#define remquol(x, y, quotient) ((long double)remquo(x, y, quotient))
#define nanl(payload) ((long double)nan(payload))
#define scalbnl ldexpl
#define scalblnl ldexpl
#define nexttowardl nextafterl
#define ilogbl ilogb
#define lroundl lround
#define llroundl llround
#define lrintl lrint
#define llrintl llrint

#include <private/math_inline.h>

#if __STDC_HOSTED__ || defined _GNU_SOURCE
#include <private/more_math.h>
#endif

#endif
