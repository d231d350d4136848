/* 64-bit division. */

typedef unsigned long long u64;
typedef struct { u64 quotient, remainder; } Division;

/* Long division in base 2, from the first place where the divisor can fit. */
__attribute__((noinline)) static Division divide(u64 a, u64 b) {
    /* This also halts on a divisor of zero. */
    if ((a | b) >> 32 == 0 || b == 0)
        return (Division){ (unsigned)a / (unsigned)b, (unsigned)a % (unsigned)b };
    if (a < b)
        return (Division){ 0, a };
    int places = __builtin_clzll(b) - __builtin_clzll(a);
    u64 quotient = 0;
    for (b <<= places; places >= 0; places--, b >>= 1) {
        int fits = a >= b;
        a = fits ? a - b : a;
        quotient = quotient << 1 | (u64)fits;
    }
    return (Division){ quotient, a };
}

static u64 negate_if(int condition, u64 value) { return condition ? -value : value; }
static u64 magnitude(long long value) { return negate_if(value < 0, (u64)value); }

u64 __udivdi3(u64 a, u64 b) { return divide(a, b).quotient; }
u64 __umoddi3(u64 a, u64 b) { return divide(a, b).remainder; }

long long __divdi3(long long a, long long b) {
    return (long long)negate_if((a ^ b) < 0, divide(magnitude(a), magnitude(b)).quotient);
}

long long __moddi3(long long a, long long b) {
    return (long long)negate_if(a < 0, divide(magnitude(a), magnitude(b)).remainder);
}
