/* Arithmetic on 128-bit integers, by their halves. */

typedef unsigned long long u64;
typedef union { __uint128_t whole; struct { u64 high, low; }; } Halves;

static u64 high(__uint128_t value) { return (Halves){ value }.high; }
static u64 low(__uint128_t value) { return (u64)value; }
static __uint128_t join(u64 high, u64 low) { return (__uint128_t)(__vector unsigned long long){ high, low }; }

__uint128_t __addti3(__uint128_t a, __uint128_t b) {
    return join(high(a) + high(b) + (low(a) + low(b) < low(a)), low(a) + low(b));
}

__uint128_t __subti3(__uint128_t a, __uint128_t b) {
    return join(high(a) - high(b) - (low(a) < low(b)), low(a) - low(b));
}

__uint128_t __ashlti3(__uint128_t a, int count) {
    __vector signed char places = si_from_int(count);
    return (__uint128_t)si_shlqbybi(si_shlqbi((__vector signed char)a, places), places);
}

__uint128_t __lshrti3(__uint128_t a, int count) {
    __vector signed char bits = si_rotqmbi((__vector signed char)a, si_from_int(-count));
    return (__uint128_t)si_rotqmby(bits, si_from_int(-(count >> 3)));
}

static int is_negative(__uint128_t a) { return (long long)high(a) < 0; }

__uint128_t __ashrti3(__uint128_t a, int count) { return is_negative(a) ? ~(~a >> count) : a >> count; }

/* These two give 0, 1 or 2 for less, equal or greater. */
int __ucmpti2(__uint128_t a, __uint128_t b) {
    return high(a) != high(b) ? 2 * (high(a) > high(b)) : 1 + (low(a) > low(b)) - (low(a) < low(b));
}

int __cmpti2(__uint128_t a, __uint128_t b) {
    return __ucmpti2(a ^ join(1ULL << 63, 0), b ^ join(1ULL << 63, 0));
}

__uint128_t __multi3(__uint128_t a, __uint128_t b) {
    u64 a0 = (unsigned)a, a1 = low(a) >> 32, b0 = (unsigned)b, b1 = low(b) >> 32;
    u64 middle = a1 * b0 + (a0 * b0 >> 32);
    u64 carried = a1 * b1 + (middle >> 32) + ((a0 * b1 + (unsigned)middle) >> 32);
    return join(carried + high(a) * low(b) + low(a) * high(b), low(a) * low(b));
}

static int leading_zeros(__uint128_t a) {
    return high(a) ? __builtin_clzll(high(a)) : 64 + __builtin_clzll(low(a));
}

__uint128_t __udivmodti4(__uint128_t a, __uint128_t b, __uint128_t *remainder) {
    __uint128_t quotient = 0;
    /* This also halts on a divisor of zero. */
    if (high(a | b) == 0 || !b) {
        quotient = low(a) / low(b);
        a = low(a) % low(b);
    }
    for (int place = leading_zeros(b) - leading_zeros(a); place >= 0; place--) {
        if (a >= b << place) {
            a -= b << place;
            quotient |= (__uint128_t)1 << place;
        }
    }
    if (remainder)
        *remainder = a;
    return quotient;
}

__uint128_t __udivti3(__uint128_t a, __uint128_t b) { return __udivmodti4(a, b, 0); }

__uint128_t __umodti3(__uint128_t a, __uint128_t b) {
    __uint128_t remainder;
    __udivmodti4(a, b, &remainder);
    return remainder;
}

static __uint128_t negate_if(int condition, __uint128_t a) { return condition ? -a : a; }
static __uint128_t magnitude(__uint128_t a) { return negate_if(is_negative(a), a); }

__uint128_t __divti3(__uint128_t a, __uint128_t b) { return negate_if(is_negative(a ^ b), magnitude(a) / magnitude(b)); }
__uint128_t __modti3(__uint128_t a, __uint128_t b) { return negate_if(is_negative(a), magnitude(a) % magnitude(b)); }

/* The top 64 bits, with a last one set if any below them is, round as the whole does. */
double __floatuntidf(__uint128_t a) {
    if (high(a) == 0)
        return (double)low(a);
    int dropped = 64 - __builtin_clzll(high(a));
    u64 top = low(a >> dropped) | (low(a) << (64 - dropped) != 0);
    return (double)top * si_to_double(si_from_ullong((1023ULL + dropped) << 52));
}

double __floattidf(__uint128_t a) { return is_negative(a) ? -__floatuntidf(-a) : __floatuntidf(a); }

__uint128_t __fixunsdfti(double value) {
    u64 upper = (u64)(value * 0x1p-64);
    return join(upper, (u64)(value - (double)upper * 0x1p64));
}

__uint128_t __fixdfti(double value) { return negate_if(value < 0, __fixunsdfti(__builtin_fabs(value))); }
