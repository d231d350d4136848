/* Routines that code from GCC calls where ours has instructions in line. */

typedef unsigned long long u64;

long long __muldi3(long long a, long long b) { return (long long)((u64)a * (u64)b); }
int __clzdi2(u64 value) { return __builtin_clzll(value); }
int __ctzdi2(u64 value) { return __builtin_ctzll(value); }
int __popcountdi2(u64 value) { return __builtin_popcountll(value); }
long long __fixsfdi(float value) { return (long long)value; }
u64 __fixunssfdi(float value) { return (u64)value; }
int __ffsdi2(long long value) { return __builtin_ffsll(value); }
int __paritydi2(u64 value) { return __builtin_parityll(value); }
int __clrsbdi2(long long value) { return __builtin_clrsbll(value); }
int __clzsi2(unsigned value) { return __builtin_clz(value); }
int __ctzsi2(unsigned value) { return __builtin_ctz(value); }
int __popcountsi2(unsigned value) { return __builtin_popcount(value); }
int __paritysi2(unsigned value) { return __builtin_parity(value); }
unsigned __bswapsi2(unsigned value) { return __builtin_bswap32(value); }
u64 __bswapdi2(u64 value) { return __builtin_bswap64(value); }
long long __negdi2(long long value) { return (long long)-(u64)value; }
u64 __ashldi3(u64 value, int count) { return value << count; }
u64 __lshrdi3(u64 value, int count) { return value >> count; }
long long __ashrdi3(long long value, int count) { return value >> count; }
int __cmpdi2(long long a, long long b) { return 1 + (a > b) - (a < b); }
int __ucmpdi2(u64 a, u64 b) { return 1 + (a > b) - (a < b); }
int __unorddf2(double a, double b) { return __builtin_isunordered(a, b); }
double __floatsidf(int value) { return value; }
double __floatunsidf(unsigned value) { return value; }
double __floatdidf(long long value) { return (double)value; }
double __floatundidf(u64 value) { return (double)value; }
double __float_unssidf(unsigned value) { return value; }
double __float_unsdidf(u64 value) { return (double)value; }
__vector double __divv2df3(__vector double a, __vector double b) { return a / b; }

u64 __udivmoddi4(u64 a, u64 b, u64 *remainder) {
    u64 quotient = a / b;
    if (remainder)
        *remainder = a - quotient * b;
    return quotient;
}

#define POWER(name, type)                                                                 \
    type name(type base, int exponent) {                                                  \
        type product = 1;                                                                 \
        for (unsigned left = exponent < 0 ? -(unsigned)exponent : exponent; left; left >>= 1) { \
            product *= left & 1 ? base : 1;                                               \
            base *= base;                                                                 \
        }                                                                                 \
        return exponent < 0 ? 1 / product : product;                                      \
    }
POWER(__powidf2, double)
POWER(__powisf2, float)

/* A `_Complex double` comes back as a struct of two does. Infinite parts get no special care. */
typedef struct { double real, imaginary; } Complex;

Complex __muldc3(double a, double b, double c, double d) { return (Complex){ a * c - b * d, a * d + b * c }; }

/* The smaller part of the divisor is scaled by the larger, so that their squares cannot overflow. */
Complex __divdc3(double a, double b, double c, double d) {
    if (__builtin_fabs(c) < __builtin_fabs(d))
        return __divdc3(b, -a, d, -c);
    double ratio = d / c, divisor = c + d * ratio;
    return (Complex){ (a + b * ratio) / divisor, (b - a * ratio) / divisor };
}
