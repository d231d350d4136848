/* Division of doubles as IEEE 754 has it, to nearest with ties to even, denormals included. */

typedef unsigned long long u64;
typedef union { double value; u64 bits; } Double;

#define SIGN (1ull << 63)
#define UNIT (1ull << 52)
#define INFINITE (0x7ffull << 52)
#define NOT_A_NUMBER (0xfffull << 51)

/* fraction * 2^(exponent - 1075), with the fraction from UNIT to 2 * UNIT. */
typedef struct { u64 fraction; int exponent; } Parts;

static Parts unpack(u64 bits) {
    if (bits >= UNIT)
        return (Parts){ (bits & (UNIT - 1)) | UNIT, (int)(bits >> 52) };
    int shift = __builtin_clzll(bits) - 11;
    return (Parts){ bits << shift, 1 - shift };
}

/* A fraction as a number from 1 to 2. */
static double real(u64 fraction) {
    return (Double){ .bits = (1023ull << 52) | (fraction & (UNIT - 1)) }.value;
}

/* a * 2^54 / b, with the lowest bit set if it is inexact. a is from b to 2 * b. */
static u64 divide_fractions(u64 a, u64 b, double a_real) {
    /* Two of Newton's steps take a float's reciprocal to within a few units of a double's last place. */
    double b_real = real(b), reciprocal = 1.0f / (float)b_real;
    reciprocal += reciprocal * (1 - b_real * reciprocal);
    reciprocal += reciprocal * (1 - b_real * reciprocal);
    Double estimate = { a_real * reciprocal };
    /* Start under the quotient. The remainder is then small, so its low 64 bits are all of it. */
    u64 quotient = estimate.bits - (1022ull << 52) - 8;
    u64 remainder = (a << 52) - quotient * b;
    for (int place = 3; place >= 0; place--) {
        int fits = remainder >= b << place;
        remainder -= fits ? b << place : 0;
        quotient += (u64)fits << place;
    }
    int half = 2 * remainder >= b;
    return quotient << 2 | (u64)half << 1 | (remainder != 0 && 2 * remainder != b);
}

static u64 divide_magnitudes(u64 x, u64 y) {
    if (__builtin_expect(x - 1 >= INFINITE - 1 || y - 1 >= INFINITE - 1, 0)) {
        if (x > INFINITE || y > INFINITE || x == y)
            return NOT_A_NUMBER;
        return x == INFINITE || y == 0 ? INFINITE : 0;
    }
    Parts a = unpack(x), b = unpack(y);
    int doubled = a.fraction < b.fraction;
    int exponent = a.exponent - b.exponent + 1023 - doubled;
    Double a_real = { real(a.fraction) };
    a_real.bits += (u64)doubled << 52;
    u64 quotient = divide_fractions(a.fraction << doubled, b.fraction, a_real.value);
    if (__builtin_expect(exponent < 1, 0)) {
        int shift = exponent < -58 ? 60 : 1 - exponent;
        quotient = quotient >> shift | (quotient << (64 - shift) != 0);
        exponent = 1;
    }
    /* The fraction's leading bit adds one to the exponent, and so may its rounding. */
    u64 rounded = (quotient + 1 + (quotient >> 2 & 1)) >> 2;
    return exponent > 2046 ? INFINITE : ((u64)(exponent - 1) << 52) + rounded;
}

double __divdf3(double a, double b) {
    u64 x = (Double){ a }.bits, y = (Double){ b }.bits;
    u64 magnitude = divide_magnitudes(x & ~SIGN, y & ~SIGN);
    return (Double){ .bits = magnitude == NOT_A_NUMBER ? magnitude : magnitude | ((x ^ y) & SIGN) }.value;
}
